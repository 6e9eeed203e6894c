//! `.include`, `.eqv` and macros, which work on lines of tokens before any dialect is chosen.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lexer::Lexer;
use super::macros::{Macro, split_arguments};
use super::{Kind, Token};
use crate::problem::{Problem, Problems};
use crate::source::{Sources, Span, Via};
use crate::{encoding, limits, mnemonics};

/// Reads a file for `.include`.
pub type Includer<'a> = &'a mut dyn FnMut(&Path) -> io::Result<Vec<u8>>;

/// A limit was passed, and reading on would only make things worse.
pub struct Abandoned;

/// A macro whose `.end_macro` has not come yet.
struct Draft {
    name: Token,
    parameters: Vec<Token>,
    body: Vec<Token>,
}

/// What belongs to one file named by the user, with all that it includes.
#[derive(Default)]
struct Unit {
    equivalences: FxHashMap<String, Rc<[Token]>>,
    /// By name, then by the number of parameters.
    macros: FxHashMap<String, BTreeMap<usize, Rc<Macro>>>,
    draft: Option<Draft>,
    output: Vec<Token>,
    /// The parts of `output` that came from macro calls, in order.
    expanded: Vec<Range<usize>>,
}

pub struct Preprocessor<'a> {
    pub sources: Sources,
    pub problems: Problems,
    /// The first `.include`, `.eqv` or `.macro`. Only MARS has them.
    pub first_directive: Option<Span>,
    /// The text that each `.eqv` name stands for, in the first file that defines it.
    pub equivalences: BTreeMap<String, String>,
    includer: Includer<'a>,
    unit: Unit,
    open_files: Vec<PathBuf>,
    depth: usize,
    bytes_read: usize,
    tokens_made: usize,
}

/// `path` without the `.` and `name/..` that hide a file including itself.
pub fn tidy(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part != Component::ParentDir || parts.pop_if(|last| matches!(last, Component::Normal(_))).is_none() {
            parts.push(part);
        }
    }
    parts.iter().collect()
}

impl<'a> Preprocessor<'a> {
    pub fn new(includer: Includer<'a>) -> Preprocessor<'a> {
        Preprocessor {
            sources: Sources::default(),
            problems: Problems::default(),
            first_directive: None,
            equivalences: BTreeMap::new(),
            includer,
            unit: Unit::default(),
            open_files: Vec::new(),
            depth: 0,
            bytes_read: 0,
            tokens_made: 0,
        }
    }

    /// The tokens of a file that the user named, or of start-up code.
    pub fn unit(&mut self, path: &Path, bytes: &[u8], is_startup: bool) -> Result<Vec<Token>, Abandoned> {
        self.file(path, bytes, None, is_startup)?;
        self.substitute_late_names()?;
        let unit = std::mem::take(&mut self.unit);
        for (name, tokens) in unit.equivalences {
            let whole = tokens[0].span.through(tokens[tokens.len() - 1].span);
            self.equivalences.entry(name).or_insert_with(|| self.sources.text(whole).to_owned());
        }
        if let Some(draft) = unit.draft {
            self.problems.report(draft.name.span, Problem::UnclosedMacro);
        }
        Ok(unit.output)
    }

    /// MARS expands macros after it has read the whole file, so an expansion also sees the `.eqv`
    /// names that are defined below the call.
    fn substitute_late_names(&mut self) -> Result<(), Abandoned> {
        if self.unit.equivalences.is_empty() || self.unit.expanded.is_empty() {
            return Ok(());
        }
        let (tokens, mut output, mut done) = (std::mem::take(&mut self.unit.output), Vec::new(), 0);
        for range in std::mem::take(&mut self.unit.expanded) {
            output.extend(&tokens[done..range.start]);
            done = range.end;
            for &token in &tokens[range] {
                if token.scope == 0 { self.substitute(token, &mut output)? } else { output.push(token) }
            }
        }
        output.extend(&tokens[done..]);
        self.unit.output = output;
        Ok(())
    }

    fn abandon(&mut self, span: Option<Span>, problem: Problem) -> Abandoned {
        self.problems.report_at(span, problem);
        Abandoned
    }

    fn file(&mut self, path: &Path, bytes: &[u8], site: Option<Span>, is_startup: bool) -> Result<(), Abandoned> {
        let name = path.to_string_lossy().into_owned();
        // Opening a file costs something too, however small it is.
        self.bytes_read += bytes.len().max(if site.is_some() { 1024 } else { 0 });
        if self.bytes_read > limits::SOURCE_BYTES && !is_startup {
            return Err(self.abandon(site, Problem::SourceTooLarge(name)));
        }
        let Some(text) = encoding::decode(bytes) else { return Err(self.abandon(site, Problem::BinaryFile(name))) };
        let file = self.sources.add(name, text, is_startup);
        let mut lexer = Lexer::new(file, site.map_or(0, |site| self.sources.expand(Via::Include, site)));
        self.open_files.push(path.to_owned());
        while let Some(line) = lexer.line(&self.sources.files[file as usize].text, limits::TOKENS, &mut self.problems) {
            if line.len() > 1 {
                self.spend(line.len(), line[0].span)?;
                self.source_line(line)?;
            }
        }
        self.open_files.pop();
        Ok(())
    }

    fn spend(&mut self, tokens: usize, span: Span) -> Result<(), Abandoned> {
        self.tokens_made += tokens;
        if self.tokens_made > limits::TOKENS { Err(self.abandon(Some(span), Problem::TooManyTokens)) } else { Ok(()) }
    }

    fn nested(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<(), Abandoned>) -> Result<(), Abandoned> {
        if self.depth == limits::NESTING {
            return Err(self.abandon(Some(span), Problem::NestedTooDeeply));
        }
        self.depth += 1;
        work(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn is_directive(&mut self, token: &Token, name: &str) -> bool {
        let is_it = token.kind == Kind::Word && self.sources.text(token.span).eq_ignore_ascii_case(name);
        if is_it {
            self.first_directive.get_or_insert(token.span);
        }
        is_it
    }

    /// A line as it stands in a file. Like MARS, this replaces `.eqv` names before macros see them.
    fn source_line(&mut self, mut line: Vec<Token>) -> Result<(), Abandoned> {
        let labels = label_length(&line);
        if self.is_directive(&line[labels], ".eqv") {
            self.define_equivalence(&line[labels..]);
            line.drain(labels..line.len() - 1);
        }
        if !self.unit.equivalences.is_empty() {
            for token in std::mem::take(&mut line) {
                self.substitute(token, &mut line)?;
            }
        }
        let (labels, rest) = line.split_at(label_length(&line));
        if self.is_directive(&rest[0], ".include") {
            self.line(&[labels, &rest[rest.len() - 1..]].concat())?;
            return self.include(rest);
        }
        self.line(&line)
    }

    fn define_equivalence(&mut self, line: &[Token]) {
        let [_, name @ Token { kind: Kind::Word, .. }, value @ .., _] = line else {
            return self.problems.report(line[0].span, Problem::DirectiveForm(".eqv NAME text"));
        };
        let value = if value.first().is_some_and(|first| first.is(b',')) { &value[1..] } else { value };
        let texts = |tokens: &[Token]| tokens.iter().map(|token| self.sources.text(token.span)).collect::<Vec<&str>>();
        let key = self.sources.text(name.span);
        match self.unit.equivalences.get(key) {
            _ if value.is_empty() => self.problems.report(name.span, Problem::DirectiveForm(".eqv NAME text")),
            Some(old) if texts(old) != texts(value) => {
                self.problems
                    .report(name.span, Problem::Redefined { name: self.sources.quote(name.span), first: old[0].span });
            }
            _ => drop(self.unit.equivalences.insert(key.to_owned(), value.into())),
        }
    }

    fn substitute(&mut self, token: Token, line: &mut Vec<Token>) -> Result<(), Abandoned> {
        let found =
            (token.kind == Kind::Word).then(|| self.unit.equivalences.get(self.sources.text(token.span))).flatten();
        let Some(value) = found.cloned() else {
            line.push(token);
            return Ok(());
        };
        self.spend(value.len(), token.span)?;
        let expansion = self.sources.expand(Via::Equivalence, token.span);
        self.nested(token.span, |this| {
            value.iter().enumerate().try_for_each(|(position, part)| {
                let is_spaced = if position == 0 { token.is_spaced } else { part.is_spaced };
                this.substitute(Token { span: Span { expansion, ..part.span }, is_spaced, ..*part }, line)
            })
        })
    }

    fn include(&mut self, line: &[Token]) -> Result<(), Abandoned> {
        let [_, name @ Token { kind: Kind::String, .. }, _] = line else {
            self.problems.report(line[0].span, Problem::DirectiveForm(".include \"file\""));
            return Ok(());
        };
        let written = self.sources.text(name.span).trim_matches('"').replace('\\', "/");
        let path = self.open_files.last().and_then(|file| file.parent()).unwrap_or(Path::new("")).join(written);
        if self.open_files.iter().any(|open| tidy(open) == tidy(&path)) {
            return Err(self.abandon(Some(name.span), Problem::IncludesItself));
        }
        match (self.includer)(&path) {
            Ok(bytes) => self.nested(name.span, |this| this.file(&path, &bytes, Some(name.span), false)),
            // Without the file, every other error would be noise.
            Err(error) => Err(self
                .abandon(Some(name.span), Problem::CannotInclude { path, why: mipsc_core::explain::reason(&error) })),
        }
    }

    /// A line from a file or from a macro's body.
    fn line(&mut self, line: &[Token]) -> Result<(), Abandoned> {
        let (labels, rest) = line.split_at(label_length(line));
        let (head, operands) = (&rest[0], rest.get(1..rest.len() - 1).unwrap_or_default());
        let is_end = self.is_directive(head, ".end_macro");
        if self.is_directive(head, ".macro") {
            self.begin_macro(head, operands);
        } else if let Some(draft) = &mut self.unit.draft {
            draft.body.extend(if is_end { labels } else { &line[..line.len() - 1] });
            draft.body.extend(line.last());
            if let Some(Draft { name, parameters, body }) = self.unit.draft.take_if(|_| is_end) {
                let overloads = self.unit.macros.entry(self.sources.text(name.span).to_owned()).or_default();
                overloads.insert(parameters.len(), Rc::new(Macro::new(&parameters, &body, &self.sources)));
            }
        } else if is_end {
            self.problems.report(head.span, Problem::EndWithoutMacro);
        } else if !self.call(labels, rest)? {
            self.unit.output.extend(line);
        }
        Ok(())
    }

    fn begin_macro(&mut self, head: &Token, operands: &[Token]) {
        let parameters = split_arguments(operands.get(1..).unwrap_or_default());
        let is_parameter =
            |tokens: &&[Token]| tokens.len() == 1 && self.sources.text(tokens[0].span).starts_with(['%', '$']);
        let name = operands.first().filter(|name| name.kind == Kind::Word);
        if name.is_none() || !parameters.iter().all(is_parameter) {
            self.problems.report(head.span, Problem::DirectiveForm(".macro name (%first, %second)"));
        }
        let draft = Draft {
            name: *name.unwrap_or(head),
            parameters: parameters.iter().map(|tokens| tokens[0]).collect(),
            body: Vec::new(),
        };
        if let Some(outer) = self.unit.draft.replace(draft) {
            self.problems.report(outer.name.span, Problem::UnclosedMacro);
        }
    }

    /// Expands the statement if it is a macro call.
    fn call(&mut self, labels: &[Token], statement: &[Token]) -> Result<bool, Abandoned> {
        let [head @ Token { kind: Kind::Word, .. }, operands @ .., end] = statement else { return Ok(false) };
        let name = self.sources.text(head.span);
        let Some(overloads) = self.unit.macros.get(name) else { return Ok(false) };
        let arguments = split_arguments(operands);
        let definition = overloads.get(&arguments.len()).cloned();
        if definition.is_none() && mnemonics::is_mnemonic(&name.to_ascii_lowercase()) {
            return Ok(false);
        }
        self.unit.output.extend(labels.iter().chain([end]));
        let Some(definition) = definition else {
            let counts = overloads.keys().copied().take(10).collect();
            self.problems.report(
                head.span,
                Problem::MacroArguments { name: self.sources.quote(head.span), given: arguments.len(), counts },
            );
            return Ok(true);
        };
        let expansion = self.sources.expand(Via::Macro, head.span);
        let body: Vec<Token> = definition.expand(&arguments, expansion).take(limits::TOKENS + 1).collect();
        self.spend(body.len(), head.span)?;
        let (start, earlier_calls) = (self.unit.output.len(), self.unit.expanded.len());
        self.nested(head.span, |this| {
            body.split_inclusive(|token| token.kind == Kind::LineEnd).try_for_each(|line| this.line(line))
        })?;
        // This call's range takes the place of those of the calls inside it.
        self.unit.expanded.truncate(earlier_calls);
        self.unit.expanded.push(start..self.unit.output.len());
        Ok(true)
    }
}

/// How many tokens at the start of a line are labels and their colons.
fn label_length(line: &[Token]) -> usize {
    2 * line.chunks_exact(2).take_while(|pair| pair[1].is(b':')).count()
}
