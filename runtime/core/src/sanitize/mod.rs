//! The sanitizer watches the interpreter for mistakes that the simulators let pass.
//!
//! It has two parts. `Provenance` follows where each value came from, and warns only when a doubtful value changes
//! what the program does. A plain `run` uses it for the first instructions. `Validity` applies mipsy's stricter rule,
//! that no register or byte may be read before it is written, and `--sanitize` adds it for the whole run.

mod bounds;
mod convention;
mod discards;
mod files;
mod heap;
mod provenance;
mod shadow;
mod validity;

use crate::interpret::{Interpreter, Observer, Step, Transfer};
use crate::machine::{Launch, Machine};
use crate::mistakes::Survey;
use crate::stop::Stop;
pub use convention::SAVED;
pub(crate) use provenance::Provenance;
use validity::Validity;

/// How much of a run to check, and for what.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// `--sanitize`.
    Everything,
    /// Only what mipsy stops for, and only for this many instructions.
    Fatal(u64),
}

struct Both<'a>(Validity<'a>, Provenance<'a>);

impl Observer for Both<'_> {
    fn before(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        self.0.before(machine, step).and_then(|()| self.1.before(machine, step))
    }

    fn after(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        self.0.after(machine, step).and_then(|()| self.1.after(machine, step))
    }

    fn arrive(&mut self, machine: &mut Machine, from: u32, transfer: Transfer) -> Result<(), Stop> {
        self.1.arrive(machine, from, transfer)
    }
}

/// The observer for `--sanitize`, which has to see every instruction of a new machine.
pub fn observer<'a>(survey: &'a Survey<'a>, machine: &Machine, launch: &Launch) -> Box<dyn Observer + 'a> {
    let validity = Validity::new(survey, machine, launch);
    // A compiler keeps to the conventions, and reaches its data in ways that would look like mistakes.
    if machine.program.is_compiled {
        return Box::new(validity);
    }
    Box::new(Both(validity, Provenance::from_start(survey, machine, launch)))
}

/// Runs a new machine until it stops or the scope ends.
pub fn run(interpreter: &mut Interpreter, machine: &mut Machine, launch: &Launch, scope: Scope) -> Result<(), Stop> {
    let survey = Survey::new(machine.program);
    match scope {
        Scope::Fatal(steps) => {
            let mut validity = Validity::new(&survey, machine, launch);
            interpreter.observe(machine, &mut validity, steps)
        }
        Scope::Everything => {
            let mut observer = observer(&survey, machine, launch);
            interpreter.observe(machine, &mut *observer, u64::MAX)
        }
    }
}
