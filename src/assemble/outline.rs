//! What a file includes and defines, for callers that must choose among files before assembling them.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use mipsc_core::dialect::Simulator;

use crate::dialect::Syntax;
use crate::directives::Directive;
use crate::parse;
use crate::problem::Problems;
use crate::read::{Preprocessor, tidy};
use crate::source::Source;
use crate::statement::{Body, Statement};

pub struct Outline {
    pub includes: Vec<PathBuf>,
    pub labels: BTreeSet<String>,
    pub exported: BTreeSet<String>,
}

impl Outline {
    /// Reads one file by itself, as far as it can be read. Nothing that it includes is opened.
    pub fn new(source: &Source) -> Outline {
        let mut includes = Vec::new();
        let mut includer = |path: &Path| -> io::Result<Vec<u8>> {
            includes.push(tidy(path));
            Ok(Vec::new())
        };
        let mut reader = Preprocessor::new(&mut includer);
        let tokens = reader.unit(&source.path, &source.bytes, false).unwrap_or_default();
        let statements =
            parse::parse(&tokens, &reader.sources, &Syntax::union(Simulator::Mars), &mut Problems::default());
        let label = |statement: &Statement| match statement.body {
            Body::Label(name) if name.scope == 0 => Some(name.text.to_owned()),
            _ => None,
        };
        let labels = statements.iter().filter_map(label).collect();
        let globals = statements.iter().filter_map(|statement| statement.items_of(Directive::Global)).flatten();
        let exported = globals.map(|item| item.word().to_owned()).collect();
        Outline { includes, labels, exported }
    }

    pub fn exports(&self, label: &str) -> bool {
        self.defines(label) && self.exported.contains(label)
    }

    pub fn defines(&self, label: &str) -> bool {
        self.labels.contains(label)
    }
}
