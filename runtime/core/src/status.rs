//! Exit statuses. They are part of the command-line contract.

pub const DIFFERENCE: u8 = 1;
pub const USAGE: u8 = 2;
pub const REJECTED: u8 = 65;
pub const UNREADABLE: u8 = 66;
pub const NO_LINKER: u8 = 69;
pub const FAULT: u8 = 70;
/// The system refused memory or a process, or mipsc itself went wrong.
pub const SYSTEM: u8 = 71;
pub const UNWRITABLE: u8 = 73;
pub const OUTPUT_FAILED: u8 = 74;
pub const LIMIT: u8 = 124;
/// What a shell shows for a process ended by Ctrl-C.
pub const INTERRUPTED: u8 = 130;
/// What a shell shows for a process ended by a closed pipe.
pub const PIPE_CLOSED: u8 = 141;
/// A C program called `abort`. This is what a shell reports for a process that does.
pub const ABORTED: u8 = 134;
