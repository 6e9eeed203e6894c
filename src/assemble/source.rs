//! Source files, and places in them.

use std::sync::Arc;

use std::path::PathBuf;

use crate::encoding;

/// The name under which the source of the C library is read.
pub const LIBRARY_NAME: &str = "C library";

/// A file that the user named.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// A range of bytes in a file, as reached through some expansion.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
    /// Which macro call, inclusion or `.eqv` use brought the text in, counting from 1. It is 0 for
    /// text that stands directly in a file that the user named.
    pub expansion: u32,
}

impl Span {
    /// This span extended to the end of `last`, if the two are in one stretch of text.
    pub fn through(self, last: Span) -> Span {
        let is_joined = (self.file, self.expansion) == (last.file, last.expansion) && last.end >= self.start;
        if is_joined { Span { end: last.end, ..self } } else { self }
    }
}

/// The ways in which text is brought into another place.
#[derive(Clone, Copy, PartialEq)]
pub enum Via {
    Macro,
    Include,
    Equivalence,
}

#[derive(Clone)]
pub struct File {
    pub name: String,
    pub text: Arc<str>,
    /// Whether mipsc supplied it: it is start-up code or the C library.
    pub is_startup: bool,
    line_starts: Arc<[u32]>,
}

impl File {
    /// The number, from 1, of the line that holds `offset`, and where that line starts.
    pub fn line_at(&self, offset: u32) -> (u32, u32) {
        let number = self.line_starts.partition_point(|&start| start <= offset);
        (number as u32, self.line_starts[number - 1])
    }

    /// A line, numbered from 1, without its ending.
    pub fn line(&self, number: u32) -> &str {
        let end = self.line_starts.get(number as usize).map_or(self.text.len(), |&next| next as usize);
        self.text[self.line_starts[number as usize - 1] as usize..end].trim_end_matches(['\r', '\n'])
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32 - u32::from(self.line_starts.last() == Some(&(self.text.len() as u32)))
    }
}

#[derive(Clone, Default)]
pub struct Sources {
    pub files: Vec<File>,
    expansions: Vec<(Via, Span)>,
}

impl Sources {
    pub fn add(&mut self, name: String, text: String, is_startup: bool) -> u32 {
        let bytes = text.as_bytes();
        let ends_line = |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
        let line_starts = [0].into_iter().chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1)).collect();
        self.files.push(File { name, text: text.into(), is_startup, line_starts });
        self.files.len() as u32 - 1
    }

    /// Records an expansion at `site`, and gives the number that its spans carry.
    pub fn expand(&mut self, via: Via, site: Span) -> u32 {
        self.expansions.push((via, site));
        self.expansions.len() as u32
    }

    /// How and where the text at `span` was brought in.
    pub fn site_of(&self, span: Span) -> Option<(Via, Span)> {
        Some(self.expansions[span.expansion.checked_sub(1)? as usize])
    }

    /// Where the user sees `span`: the use of an `.eqv` name rather than its definition.
    pub fn visible(&self, mut span: Span) -> Span {
        while let Some((Via::Equivalence, site)) = self.site_of(span) {
            span = site;
        }
        span
    }

    pub fn file(&self, span: Span) -> &File {
        &self.files[span.file as usize]
    }

    /// The whole of a line.
    pub fn line_span(&self, file: Option<u32>, line: u32) -> Option<Span> {
        let source = &self.files[file? as usize];
        let start = source.line_starts[line as usize - 1];
        Some(Span { file: file?, start, end: start + source.line(line).len() as u32, expansion: 0 })
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span).text[span.start as usize..span.end as usize]
    }

    /// The text of `span` for a message: printable, and not too long.
    pub fn quote(&self, span: Span) -> String {
        encoding::displayed(self.text(span), 60)
    }
}
