//! The source lines that a program keeps, for its fault reports.

use std::collections::HashMap;

use mipsc_core::program::Place;

use crate::encoding::displayed;
use crate::source::{LIBRARY_NAME, Sources, Span, Via};

const LONGEST_LINE: usize = 160;

#[derive(Default)]
pub(super) struct Places {
    pub all: Vec<Place>,
    /// The place of each macro call so far, by its expansion.
    calls: HashMap<u32, u32>,
}

impl Places {
    /// Keeps the line that holds `span`, and gives its index. `compiled_from` is its line of C.
    pub fn add(&mut self, sources: &Sources, span: Span, compiled_from: Option<&str>) -> u32 {
        let span = sources.visible(span);
        let caller = sources.site_of(span).filter(|(via, _)| *via == Via::Macro).map(|(_, site)| {
            let place = self.calls.get(&span.expansion).copied().unwrap_or_else(|| self.add(sources, site, None));
            self.calls.insert(span.expansion, place);
            place
        });
        let file = sources.file(span);
        let line = file.line_at(span.start).0;
        let text = displayed(file.line(line), LONGEST_LINE).trim().to_owned();
        let compiled_from = compiled_from.map(|place| displayed(place, LONGEST_LINE));
        let line = if file.name == LIBRARY_NAME && file.is_startup { 0 } else { line };
        self.all.push(Place { file: (!file.is_startup).then_some(span.file), line, text, caller, compiled_from });
        self.all.len() as u32 - 1
    }
}
