//! How a run ended.

use crate::interpret::CallStack;
use crate::machine::Machine;
use crate::stop::Stop;

pub struct Outcome<'p> {
    pub stop: Stop,
    /// Its `pc` is the instruction that stopped the run.
    pub machine: Machine<'p>,
    /// Whether the machine's registers are right. A trap in native code loses them, until a replay
    /// in the interpreter finds them again.
    pub is_exact: bool,
    pub calls: Option<CallStack>,
    /// Instructions that the interpreter ran, apart from any replay that only explained a fault.
    pub interpreted: u64,
    pub ran_natively: bool,
}

impl<'p> Outcome<'p> {
    /// The outcome of a run that the interpreter did alone.
    pub fn interpreted(stop: Stop, machine: Machine<'p>) -> Outcome<'p> {
        Outcome { stop, interpreted: machine.interpreted, machine, is_exact: true, calls: None, ran_natively: false }
    }
}
