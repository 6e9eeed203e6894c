//! What a named dialect accepts although its simulator would not.
//!
//! One loose grammar and one set of expansions serve every dialect, so each takes more than its simulator does. These
//! checks warn of the difference: [`spelling`] in how a statement is written, and [`forms`] in which operands an
//! instruction has. `tests/forms` holds both to the simulators themselves.

pub mod forms;
pub mod spelling;

use mipsc_core::dialect::Simulator;

use crate::diagnostic::Diagnostic;
use crate::options::{Dialect, Options};
use crate::read::Includer;
use crate::source::Source;

/// A simulator's name, as its makers write it.
pub fn title(simulator: Simulator) -> &'static str {
    match simulator {
        Simulator::Mars => "MARS",
        Simulator::Spim => "SPIM",
        Simulator::Mipsy => "mipsy",
    }
}

/// The warning for a program that none of the simulators would take, with the first thing that each would stop at.
pub fn without_a_simulator(files: &[Source], options: &Options, includer: Includer) -> Option<Diagnostic> {
    let dialects = [Dialect::Mars, Dialect::Spim, Dialect::Mipsy];
    let mut objections = Vec::new();
    for (dialect, simulator) in dialects.into_iter().zip(Simulator::ALL) {
        let found = crate::assemble(files, &options.clone().dialect(dialect), includer)
            .map_or_else(|all| all, |assembly| assembly.warnings);
        objections
            .push((title(simulator), found.into_iter().find(|found| found.is_error() || crate::is_refusal(found))?));
    }
    Some(Diagnostic::of_objections(objections))
}
