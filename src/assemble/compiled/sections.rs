//! Gathers a file's sections into text and data, and drops those that the program never sees.

use std::collections::HashMap;

use super::{Origin, slots};
use crate::directives::{Directive, Segment};
use crate::source::Span;
use crate::statement::{Body, Expression, Item, Statement};

/// The priority of a constructor or destructor that has none, which is after all that do.
const LAST_PRIORITY: u32 = 65536;

/// One entry of the table of constructors, or of destructors.
pub struct Hook<'s> {
    pub is_constructor: bool,
    pub priority: u32,
    pub statement: Statement<'s>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Kept(Segment),
    Hooks { are_constructors: bool, priority: u32 },
    Dropped,
}

/// What `.section NAME, "FLAGS"` switches to.
fn section(items: &[Item]) -> Section {
    let name = items.first().map_or("", Item::word);
    let hooks = |prefix: &str, are_constructors| {
        let priority = name.strip_prefix(prefix)?.trim_start_matches('.').parse().unwrap_or(LAST_PRIORITY);
        Some(Section::Hooks { are_constructors, priority })
    };
    let is_dropped = [".debug", ".mdebug", ".note", ".eh_frame", ".comment", ".gcc_except", ".llvm", ".GCC"];
    match () {
        () if is_dropped.iter().any(|prefix| name.starts_with(prefix)) => Section::Dropped,
        () if name.starts_with(".text") || items.get(1).is_some_and(|flags| flags.word().starts_with("ax")) => {
            Section::Kept(Segment::Text)
        }
        () => hooks(".init_array", true).or(hooks(".fini_array", false)).unwrap_or(Section::Kept(Segment::Data)),
    }
}

struct Gatherer<'s> {
    /// The statements of each named section, in order of first use.
    sections: Vec<(Section, Vec<Statement<'s>>)>,
    by_name: HashMap<String, usize>,
    current: usize,
    previous: usize,
}

impl Gatherer<'_> {
    fn switch(&mut self, name: &str, kind: Section) {
        let position = *self.by_name.entry(name.to_owned()).or_insert(self.sections.len());
        if position == self.sections.len() {
            self.sections.push((kind, Vec::new()));
        }
        self.previous = std::mem::replace(&mut self.current, position);
    }

    fn switch_to_segment(&mut self, segment: Segment) {
        self.switch(&format!("{segment:?}"), Section::Kept(segment));
    }
}

/// Makes each `.loc` hold its `FILE:LINE`, and drops the directives that nothing after this needs.
fn resolve_lines(statements: &mut Vec<Statement>) {
    let mut files: HashMap<String, String> = HashMap::new();
    statements.retain_mut(|statement| match &mut statement.body {
        Body::Directive(Directive::File, items) => {
            // clang writes the folder before the name, and a checksum after it.
            let name = items.iter().take_while(|item| item.value.name().is_none()).skip(1).last();
            files.extend(name.map(|name| (items[0].word().to_owned(), name.word().to_owned())));
            false
        }
        Body::Directive(Directive::Line, items) => {
            let place = match &items[..] {
                // Line 0 marks code that belongs to no one line.
                [_, line, ..] if line.word() == "0" => return false,
                [file, line, ..] => files.get(file.word()).map(|file| format!("{file}:{}", line.word())),
                _ => None,
            };
            let text = place.map(|place| Expression::Text(Box::new(place.into())));
            *statement = Statement::directive(Directive::Line, text, statement.span);
            true
        }
        Body::Directive(Directive::Function, _) => {
            *statement = Statement::directive(Directive::Line, [], statement.span);
            true
        }
        Body::Directive(Directive::Align, items) if items.len() > 1 => {
            *items = std::mem::take(items).into_iter().take(1).collect();
            true
        }
        Body::Directive(Directive::Descriptive | Directive::GlobalPointer, _) => false,
        _ => true,
    });
}

/// A listing has lost its section directives, so each label goes where the statement after it belongs.
fn restore_segments(statements: Vec<Statement>) -> Vec<Statement> {
    let (mut restored, mut labels) = (Vec::new(), Vec::new());
    for statement in statements {
        let span: Span = statement.span;
        match &statement.body {
            Body::Label(_) => {
                labels.push(statement);
                continue;
            }
            Body::Directive(directive, _) if directive.is_data() && !labels.is_empty() => {
                restored.push(Statement::directive(Directive::Switch(Segment::Data), [], span));
                restored.push(Statement::directive(Directive::Align, [Expression::Number(3)], span));
            }
            Body::Instruction(..) => restored.push(Statement::directive(Directive::Switch(Segment::Text), [], span)),
            _ => {}
        }
        restored.append(&mut labels);
        restored.push(statement);
    }
    restored.extend(labels);
    restored
}

/// The statements of the sections that are kept. Constructors and destructors are added to `hooks`.
pub fn gather<'s>(mut statements: Vec<Statement<'s>>, origin: Origin, hooks: &mut Vec<Hook<'s>>) -> Vec<Statement<'s>> {
    slots::settle_modes(&mut statements);
    resolve_lines(&mut statements);
    if origin == Origin::Listing {
        statements = restore_segments(statements);
    }
    let mut gatherer = Gatherer { sections: Vec::new(), by_name: HashMap::new(), current: 0, previous: 0 };
    gatherer.switch_to_segment(Segment::Text);
    // Statements about symbols count even in a section that is dropped.
    let mut gathered = Vec::new();
    for statement in statements {
        match &statement.body {
            Body::Directive(Directive::Switch(segment), items) if items.is_empty() => {
                gatherer.switch_to_segment(*segment)
            }
            Body::Directive(Directive::Section, items) => {
                gatherer.switch(items.first().map_or("", Item::word), section(items))
            }
            Body::Directive(Directive::Previous, _) => std::mem::swap(&mut gatherer.current, &mut gatherer.previous),
            Body::Directive(Directive::Global | Directive::Weak | Directive::Common | Directive::LocalCommon, _) => {
                gathered.push(statement)
            }
            Body::Constant(_, value) if value.first_name().is_none_or(|name| name.text != ".") => {
                gathered.push(statement)
            }
            _ => gatherer.sections[gatherer.current].1.push(statement),
        }
    }
    let declarations = std::mem::take(&mut gathered);
    for (kind, statements) in gatherer.sections {
        match (kind, statements.first()) {
            (Section::Kept(segment), Some(first)) => {
                gathered.push(Statement::directive(Directive::Switch(segment), [], first.span));
                gathered.extend(statements);
            }
            (Section::Hooks { are_constructors, priority }, _) => {
                let words = statements.into_iter().filter(
                    |statement| matches!(statement.body, Body::Directive(directive, _) if directive.takes_list()),
                );
                hooks.extend(words.map(|statement| Hook { is_constructor: are_constructors, priority, statement }));
            }
            _ => {}
        }
    }
    gathered.extend(declarations);
    gathered
}
