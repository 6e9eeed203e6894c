//! The ways to watch the interpreter at work. An [`Observer`] sees every instruction, with the whole machine. A
//! [`Meter`] wants only addresses, and so lets most instructions run in threaded code.

use super::calls::Transfer;
use crate::isa::Op;
use crate::machine::Machine;
use crate::stop::{Access, Stop};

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

    /// The instruction has faulted, and a handler has taken that. `after` is called next.
    fn fault(&mut self) {}

    /// The instruction has run, or a handler has taken its fault.
    fn after(&mut self, _machine: &mut Machine, _step: &Step) -> Result<(), Stop> {
        Ok(())
    }

    /// The jump at `from` has arrived at `machine.pc`. Its delay slot, if it has one, has run.
    fn arrive(&mut self, _machine: &mut Machine, _from: u32, _transfer: Transfer) -> Result<(), Stop> {
        Ok(())
    }
}

/// Which events a meter wants.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Interests {
    pub accesses: bool,
    pub jumps: bool,
}

/// Something that threaded code has done. A `word` is a position in the program's text.
#[derive(Clone, Copy)]
pub enum Event {
    /// A doubleword is two of these.
    Access {
        word: u32,
        address: u32,
        access: Access,
    },
    /// A jump, or a branch that was taken. Any delay slot has run, and its own event comes next.
    Jump {
        word: u32,
        target: u32,
    },
    NotTaken {
        word: u32,
    },
}

/// An observer that is shown only the instructions which threaded code leaves, and is told of the rest in batches.
pub trait Meter: Observer {
    fn interests(&self) -> Interests;

    /// Threaded code has run from the word `first` until the word `next` was next.
    fn take(&mut self, first: usize, events: &[Event], next: usize);
}
