//! How a run ended.

use crate::interpret::CallStack;
use crate::machine::Machine;
use crate::stop::Stop;
use crate::warning::Blame;

pub struct Outcome<'p> {
    pub stop: Stop,
    /// Its `pc` is the instruction that stopped the run.
    pub machine: Machine<'p>,
    /// Whether the machine's registers are right. A trap in native code loses them, until a replay
    /// in the interpreter finds them again.
    pub is_exact: bool,
    pub calls: Option<CallStack>,
    pub blame: Option<Blame>,
    /// Instructions that the interpreter ran, apart from any replay that only explained a fault.
    pub interpreted: u64,
    pub ran_natively: bool,
    /// How often native code met something that the translator had not expected.
    pub wrong_guesses: u64,
}

/// A stop and the state at it, which is all that explaining it takes.
pub struct Scene<'a> {
    pub stop: &'a Stop,
    pub machine: &'a Machine<'a>,
    pub is_exact: bool,
    pub calls: Option<&'a CallStack>,
}

impl<'p> Outcome<'p> {
    pub fn scene(&self) -> Scene<'_> {
        Scene { stop: &self.stop, machine: &self.machine, is_exact: self.is_exact, calls: self.calls.as_ref() }
    }

    /// The outcome of a run that the interpreter did alone.
    pub fn interpreted(stop: Stop, machine: Machine<'p>) -> Outcome<'p> {
        Outcome {
            stop,
            interpreted: machine.interpreted,
            machine,
            is_exact: true,
            calls: None,
            blame: None,
            ran_natively: false,
            wrong_guesses: 0,
        }
    }
}
