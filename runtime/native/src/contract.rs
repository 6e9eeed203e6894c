//! The contract between the translator and the dispatcher, which runs its code.
//!
//! The code starts with a *trampoline*, which takes the base of guest memory and the address of one of the other
//! functions. It calls that with the guest's registers, and returns its *status*: an [`Exit`] above a guest address.
//! The registers are then in their homes in the machine's `State`. Or the code traps, and they are lost.
//!
//! Functions call one another directly. A caller goes on only if the status is the return that it expects. It passes
//! on any other, so the host's stack holds nothing that the guest's does not, and can be emptied at any time.

use std::mem::offset_of;

use mipsc_core::isa::Reg;
use mipsc_core::memory::State;
use serde::{Deserialize, Serialize};

/// The registers that a function may take in host registers, in order.
pub const ARGUMENTS: [Reg; 6] = [Reg::SP, Reg::RA, Reg::A0, Reg::A1, Reg::A2, Reg::A3];

/// The results of a function, in order.
#[derive(Clone, Copy)]
pub enum Returned {
    /// `$v0`.
    Value,
    Status,
    StackPointer,
}

/// Holds the guest address that is being jumped to, for code that has more than one to choose from.
pub const JUMP_TARGET: Reg = Reg::DISCARD;

/// The bit that a caller sets in a status that it did not expect.
pub const PASSED_ON: u64 = 1 << 40;

/// The most bytes of code that increments may add up to. A direct call on AArch64 reaches no further.
pub const MOST_CODE: usize = 1 << 27;

/// Why a function returned.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Exit {
    /// The guest has jumped to this address, most likely to return.
    Return,
    /// Go on at this address.
    Jump,
    /// The instruction at this address has not run, and is for the interpreter.
    Step,
    /// The service at this address failed, or ended the program.
    Service,
    /// The same, and the registers are lost.
    Stop,
    /// A wrong guess: a jump has gone to this address, which was not expected.
    Missed,
    /// A wrong guess: something that was assumed does not hold, so this instruction is for the interpreter.
    Failed,
    /// A call or a jump has gone to this address, which has not been compiled yet.
    Cold,
}

impl Exit {
    const ALL: [Exit; 8] =
        [Exit::Return, Exit::Jump, Exit::Step, Exit::Service, Exit::Stop, Exit::Missed, Exit::Failed, Exit::Cold];

    pub fn status(self, address: u32) -> u64 {
        (self as u64) << 32 | u64::from(address)
    }

    /// Whether the guest has returned, to the expected place or not.
    pub fn is_return(status: u64) -> bool {
        Exit::of(status & !PASSED_ON).0 == Exit::Return
    }

    /// A return that some caller did not expect is a jump that was missed.
    pub fn of(status: u64) -> (Exit, u32) {
        match Exit::ALL[((status & !PASSED_ON) >> 32) as usize] {
            Exit::Return if status & PASSED_ON != 0 => (Exit::Missed, status as u32),
            exit => (exit, status as u32),
        }
    }
}

/// The functions that native code calls. Each takes the machine and one operand, and returns nonzero on failure.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ServiceEntry {
    /// Takes its number and operands from the state.
    Any,
    /// The same, for a function of the C library.
    Library,
    PrintInt,
    PrintString,
    PrintChar,
    /// This one of the library's short cuts. It takes three arguments before its operand, which is the function's
    /// number, and returns its failure above its result.
    ShortCut(u8),
}

impl ServiceEntry {
    /// Whether it is passed all that it needs, and so leaves the registers' homes alone.
    pub fn takes_operands(self) -> bool {
        !matches!(self, ServiceEntry::Any | ServiceEntry::Library)
    }

    /// Where its address is in the machine's `State`.
    pub fn offset(self) -> usize {
        let (table, position) = match self {
            ServiceEntry::Any => (offset_of!(State, services), 0),
            ServiceEntry::Library => (offset_of!(State, services), 1),
            ServiceEntry::PrintInt => (offset_of!(State, services), 2),
            ServiceEntry::PrintString => (offset_of!(State, services), 3),
            ServiceEntry::PrintChar => (offset_of!(State, services), 4),
            ServiceEntry::ShortCut(position) => (offset_of!(State, short_cuts), position.into()),
        };
        table + size_of::<usize>() * position
    }
}

/// The function at `offset` in the code can be started at this word of text.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub word: u32,
    pub offset: u32,
}

/// The code from `offset` up to the next line's comes from the instruction at `address`.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Line {
    pub offset: u32,
    pub address: u32,
}

/// One translation of the whole program.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
pub struct Version {
    /// Where the dispatcher can start the code, in order.
    pub entries: Vec<Entry>,
    /// Where a jump or a call through a pointer can lead, and the offset of the code for any other address.
    pub targets: Vec<Entry>,
    pub no_target: Option<u32>,
    /// Whether every call is expected to return, so that the host's stack should have room for all that the guest's has.
    pub has_deep_calls: bool,
    /// Whether every register is right when the code leaves, and not only those that the program will read.
    pub is_exact: bool,
    /// Whether the code for going on after a wrong guess has been left to be compiled when it is needed.
    pub defers_recovery: bool,
}

/// How to find one's way in translated code.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
pub struct Tables {
    /// Code that can only run from the start, and that needs the stack out of the guest's reach.
    pub optimistic: Option<Version>,
    /// Code that can leave and be entered again.
    pub exact: Option<Version>,
    pub lines: Vec<Line>,
    /// The offsets, in order, at which a trap in optimistic code is no fault but makes the run start again.
    pub restarts: Vec<u32>,
    /// Whether any fault there does so, because the program may survive it.
    pub faults_restart: bool,
    /// With a step limit, native code runs only while the budget is above this.
    pub reserve: u64,
}

/// Some more functions for a program that is running.
pub struct Increment {
    /// Where its code goes. That is the start of a page, after all the code so far.
    pub offset: usize,
    pub code: Vec<u8>,
    pub lines: Vec<Line>,
    /// Its entries are only the new ones, and a pointer can lead to any of them.
    pub version: Version,
    pub reserve: u64,
}
