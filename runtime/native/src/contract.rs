//! The contract between the translator and the dispatcher, which runs its code.
//!
//! The translator cuts a program into *regions*, and makes one host function of each. A region's
//! arguments are the base of guest memory and the number of one of its entries. It returns an [`Exit`],
//! with every guest register stored in the machine's `State`. Or it traps, and the registers are lost.
//! *Optimistic* code stores only the registers that its own paths go on to read. See [`Style`].
//!
//! One region may call another directly. It then passes on any exit but the return that it expects.

use serde::{Deserialize, Serialize};

/// Why a region returned. It is the high half of the 64-bit result, and the low half is its operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Exit {
    /// Go on at this one of [`Tables::entries`].
    Enter,
    /// Go on at this address.
    Jump,
    /// The instruction at this address has not run, and is for the interpreter.
    Step,
    /// The service at this address failed, or ended the program.
    Service,
    /// An assumption failed: go on at this address, and keep to general code from now on.
    General,
}

/// The functions that native code calls, in the order of the state's table. Each takes the machine
/// and one operand, and returns nonzero on failure.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ServiceEntry {
    /// Takes its number and operands from the state.
    Any,
    PrintInt,
    PrintString,
    PrintChar,
}

#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Entry {
    /// Where the region starts in the code.
    pub offset: u32,
    /// The region's own number for this entry.
    pub number: u32,
}

/// The code from `offset` up to the next line's comes from the instruction at `address`.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Line {
    pub offset: u32,
    pub address: u32,
}

/// How much the specialised code keeps, and so what can be done when it meets something unexpected.
#[derive(Clone, Copy, PartialEq, Debug, Default, Serialize, Deserialize)]
pub enum Style {
    /// Registers and memory are right at every exit, so general code or the interpreter can carry on.
    #[default]
    Exact,
    /// They are not, so the run has to start again.
    Optimistic,
    /// The same, for a program that may survive a fault or reach a device. The code does not check for those,
    /// so every fault makes the run start again too.
    Unchecked,
}

/// How to find one's way in translated code.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
pub struct Tables {
    /// The first is the program's start.
    pub entries: Vec<Entry>,
    /// For each word of text, the entry that can resume there, or [`Tables::NO_ENTRY`].
    pub resume: Vec<u32>,
    /// The same table for general code alone, which assumes nothing about the registers.
    pub general: Vec<u32>,
    pub lines: Vec<Line>,
    /// The offsets, in order, at which a trap is no fault but a wrong guess. The run then starts again.
    pub restarts: Vec<u32>,
    pub style: Style,
    /// With a step limit, native code runs only while the budget is above this.
    pub reserve: u64,
}

impl Tables {
    pub const NO_ENTRY: u32 = u32::MAX;
}
