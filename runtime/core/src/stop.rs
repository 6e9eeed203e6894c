//! Why a program stopped.

use crate::isa::Invalid;
use crate::status;

#[derive(Clone, PartialEq, Debug)]
pub enum Stop {
    Exit(u8),
    Fault(Fault),
    Limit(Limit),
    /// Nothing reads the output any more.
    PipeClosed,
    OutputFailed(String),
    Interrupted,
    /// The system refused something that the run needs.
    System(String),
    /// A replay asked the host for something other than what was recorded.
    Diverged,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Limit {
    Steps,
    Time,
    Output,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Access {
    Load,
    Store,
}

/// Something that the program did wrong.
#[derive(Clone, PartialEq, Debug)]
pub enum Fault {
    Overflow,
    Unaligned {
        access: Access,
        address: u32,
        alignment: u32,
    },
    Unmapped {
        access: Access,
        address: u32,
    },
    DivisionByZero,
    Break,
    Trap,
    NanComparison,
    Invalid(Invalid),
    /// Control went to `target`, where there is no instruction.
    BadJump {
        target: u32,
    },
    RanOffTheEnd,
    UnknownService(u32),
    BadInput {
        expected: &'static str,
        found: String,
    },
    EndOfInput,
    HeapExhausted {
        requested: i32,
    },
    BadBound(i32),
    /// The launch's script of random numbers has no fitting answer, for the reason given.
    Unscripted(String),
    /// A function of the C library met this fault.
    InLibrary {
        function: String,
        cause: Box<Fault>,
    },
    /// A call broke the C library's rules, in the way described.
    Misuse(String),
    /// The program ended itself, as C's `abort` does, for the reason given.
    Aborted(String),
    /// Found by `--sanitize`, with the instruction that caused it if that is known.
    Sanitizer {
        message: String,
        cause: Option<(String, u32)>,
    },
    /// Only a replay could go on from this store, and the run has outgrown its journal.
    CannotReplay,
    /// Native code trapped, and no replay has said more.
    Unexplained(Trap),
}

/// All that is known of a fault in native code.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Trap {
    /// One of the instruction's own checks failed.
    Check,
    /// It touched this unmapped address.
    Memory(u32),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

impl Stop {
    pub fn status(&self) -> u8 {
        match self {
            Stop::Exit(status) => *status,
            Stop::Fault(Fault::InLibrary { cause, .. }) if matches!(**cause, Fault::Aborted(_)) => status::ABORTED,
            Stop::Fault(Fault::Aborted(_)) => status::ABORTED,
            Stop::Fault(_) => status::FAULT,
            Stop::Limit(_) => status::LIMIT,
            Stop::PipeClosed => status::PIPE_CLOSED,
            Stop::OutputFailed(_) => status::OUTPUT_FAILED,
            Stop::Interrupted => status::INTERRUPTED,
            Stop::System(_) | Stop::Diverged => status::SYSTEM,
        }
    }
}
