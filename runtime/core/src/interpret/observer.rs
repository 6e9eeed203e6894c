//! The one way to watch the interpreter at work. The sanitizer and the search for endless loops both use it.

use super::calls::Transfer;
use crate::isa::Op;
use crate::machine::Machine;
use crate::stop::Stop;

/// An instruction that is being run.
#[derive(Clone, Copy)]
pub struct Step {
    pub pc: u32,
    pub op: Op,
    /// Its position in the program's text, if it is still the word that was assembled there.
    pub index: Option<usize>,
}

/// An error from any method ends the run.
pub trait Observer {
    /// The instruction is about to run, so its operands are intact.
    fn before(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop>;

    /// The instruction has run, or a handler has taken its fault.
    fn after(&mut self, _machine: &mut Machine, _step: &Step) -> Result<(), Stop> {
        Ok(())
    }

    /// The jump at `from` has arrived at `machine.pc`. Its delay slot, if it has one, has run.
    fn arrive(&mut self, _machine: &mut Machine, _from: u32, _transfer: Transfer) -> Result<(), Stop> {
        Ok(())
    }
}
