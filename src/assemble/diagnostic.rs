//! Problems as the user sees them: located, with carets, or as JSON.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use crate::encoding::displayed;
use crate::problem::Problem;
use crate::source::{Sources, Span, Via};

/// How much of a long line is shown on each side of the caret.
const CONTEXT: usize = 200;
const MOST_NOTES: usize = 8;
const REMARK_TIP: &str = "if this is a comment, start it with `#`: a `;` only separates two statements";

/// An error or a warning about a source file. It displays with its source line and carets.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    severity: &'static str,
    message: String,
    #[serde(flatten)]
    location: Option<Location>,
    tip: Option<String>,
    notes: Vec<Note>,
    /// The name that is not defined, if that is what is wrong.
    #[serde(skip)]
    undefined: Option<String>,
    /// Whether it says that the dialect's simulator would not accept the program.
    #[serde(skip)]
    is_refusal: bool,
    #[serde(skip)]
    pub(crate) doubts_order: bool,
}

#[derive(Clone, Debug, Serialize)]
struct Note {
    message: String,
    #[serde(flatten)]
    location: Location,
}

/// Lines and columns count from 1, in characters; the end column is just past the end.
#[derive(Clone, Debug, Serialize)]
struct Location {
    file: String,
    line: u32,
    column: usize,
    end_column: usize,
    source: String,
    #[serde(skip)]
    marked: std::ops::Range<usize>,
}

impl Location {
    fn new(sources: &Sources, span: Span) -> Location {
        let file = sources.file(span);
        let (line, line_start) = file.line_at(span.start);
        let text = file.line(line);
        let (before, rest) = text.split_at(((span.start - line_start) as usize).min(text.len()));
        let (inside, after) = rest.split_at(((span.end - span.start) as usize).min(rest.len()));
        let column = before.chars().count() + 1;
        let before = displayed(&before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..], CONTEXT);
        let shown = displayed(inside, CONTEXT);
        Location {
            file: file.name.clone(),
            line,
            column,
            end_column: column + inside.chars().count(),
            marked: before.len()..before.len() + shown.len(),
            source: format!("{before}{shown}{}", displayed(after, CONTEXT)),
        }
    }

    fn snippet(&self) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        let snippet = Snippet::source(&self.source)
            .path(mipsc_core::program::printable(&self.file))
            .line_start(self.line as usize);
        snippet.annotation(AnnotationKind::Primary.span(self.marked.clone()))
    }
}

/// Whether a `;` starts the text at `span`, or comes before it on its line and outside quotes.
fn follows_semicolon(sources: &Sources, span: Span) -> bool {
    let file = sources.file(span);
    let before = &file.text[file.line_at(span.start).1 as usize..span.start as usize];
    sources.text(span).starts_with(';')
        || before.replace("';'", "").split('"').step_by(2).any(|code| code.contains(';'))
}

impl Diagnostic {
    /// The warning that each of these simulators has its objection to the program.
    pub(crate) fn of_objections(objections: Vec<(&str, Diagnostic)>) -> Diagnostic {
        let mut notes = Vec::new();
        let mut unplaced = Vec::new();
        for (simulator, objection) in objections {
            let message = if objection.message.to_lowercase().contains(&simulator.to_lowercase()) {
                objection.message
            } else {
                format!("for {simulator}, {}", objection.message)
            };
            match objection.location {
                Some(location) => notes.push(Note { message, location }),
                None => unplaced.push(message),
            }
        }
        unplaced.push("`mipsc check --dialect NAME` lists all that one simulator would refuse".to_owned());
        Diagnostic {
            severity: "warning",
            message: "none of MARS, SPIM and mipsy would accept the whole of this program".to_owned(),
            location: None,
            tip: Some(unplaced.join("\n")),
            notes,
            undefined: None,
            is_refusal: true,
            doubts_order: false,
        }
    }

    pub(crate) fn new(sources: &Sources, span: Option<Span>, problem: &Problem) -> Diagnostic {
        let span = span.map(|span| sources.visible(span)).filter(|span| !sources.file(*span).is_startup);
        let outward = |(_, span): &(Via, Span)| sources.site_of(*span).map(|(via, site)| (via, sources.visible(site)));
        let chain = std::iter::successors(span.and_then(|span| outward(&(Via::Include, span))), outward);
        let mut notes: Vec<(&str, Span)> = chain
            .map(|(via, site)| {
                (if via == Via::Macro { "in the macro called here" } else { "in the file included here" }, site)
            })
            .collect();
        if notes.len() > MOST_NOTES {
            notes.drain(MOST_NOTES - 1..notes.len() - 1);
        }
        notes.extend(problem.related().map(|(message, span)| (message, sources.visible(span))));
        let is_in_remark = !problem.is_warning() && span.is_some_and(|span| follows_semicolon(sources, span));
        Diagnostic {
            severity: if problem.is_warning() { "warning" } else { "error" },
            message: problem.message(),
            location: span.map(|span| Location::new(sources, span)),
            tip: if is_in_remark { Some(REMARK_TIP.to_owned()) } else { problem.tip() },
            is_refusal: matches!(problem, Problem::Refused { .. }),
            doubts_order: matches!(problem, Problem::UnknownOrder(_)),
            undefined: match problem {
                Problem::Undefined { name, .. } | Problem::NotInLibrary(name) => Some(name.clone()),
                _ => None,
            },
            notes: notes
                .into_iter()
                .map(|(message, span)| Note { message: message.to_owned(), location: Location::new(sources, span) })
                .collect(),
        }
    }

    /// Whether this stops the program from assembling. If not, it is a warning.
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }

    /// What is wrong, in one sentence.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The file, line and column, unless the problem is with the program as a whole.
    pub fn location(&self) -> Option<(&str, u32, usize)> {
        self.location.as_ref().map(|location| (location.file.as_str(), location.line, location.column))
    }

    fn render(&self, in_colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut main = Group::with_title(level.primary_title(&self.message))
            .elements(self.location.as_ref().map(Location::snippet));
        if let Some(tip) = &self.tip {
            main = main.element(Level::HELP.with_name("tip").message(tip));
        }
        let notes =
            self.notes.iter().map(|note| Level::NOTE.secondary_title(&note.message).element(note.location.snippet()));
        let renderer = if in_colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[main].into_iter().chain(notes).collect::<Vec<Group>>())
    }
}

// `Diagnostic` is part of the `mipsc` crate's API, so what only mipsc needs is in free functions.

/// A diagnostic as a terminal shows it.
pub fn render(diagnostic: &Diagnostic, in_colour: bool) -> String {
    diagnostic.render(in_colour)
}

/// Whether a diagnostic says that a simulator would not accept what mipsc does.
pub fn is_refusal(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_refusal
}

/// The name that a diagnostic says is not defined.
pub fn undefined_name(diagnostic: &Diagnostic) -> Option<&str> {
    diagnostic.undefined.as_deref()
}

pub fn replace_tip(diagnostic: &mut Diagnostic, tip: String) {
    diagnostic.tip = Some(tip);
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}
