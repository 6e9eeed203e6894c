//! How each run-time behaviour that the simulators dispute goes.

use std::fmt;

/// A simulator whose programs mipsc runs.
#[derive(Clone, Copy, PartialEq, Eq, Debug, serde::Serialize, serde::Deserialize)]
pub enum Simulator {
    Mars,
    Spim,
    Mipsy,
}

impl Simulator {
    pub const ALL: [Simulator; 3] = [Simulator::Mars, Simulator::Spim, Simulator::Mipsy];
}

impl fmt::Display for Simulator {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Simulator::Mars => "mars",
            Simulator::Spim => "spim",
            Simulator::Mipsy => "mipsy",
        })
    }
}

/// How the reading services divide the input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// Each takes a whole line, and bad input is a fault.
    Lines,
    /// C's readers over one stream of bytes; no input is bad.
    Stream,
    /// Numbers and characters are blank-separated words, and bad input is asked for again.
    Words,
}

/// Whose library a service imitates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    Java,
    C,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arguments {
    /// No program name, and nothing at all without arguments.
    Mars,
    /// The program's name comes first, and an empty environment follows.
    Unix,
    /// In `$a0` and `$a1` only.
    Mipsy,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub reader: Reader,
    /// Decides how floats print and convert, and the flags of `open`.
    pub library: Library,
    pub arguments: Arguments,
    /// Bit `n` is set if service `n` is allowed.
    pub services: u128,
    /// Without a handler, an exception is reported on standard output and skipped.
    pub exceptions_resume: bool,
    /// Handlers see unmapped addresses as cause 7, failed loads give 0, and services cannot be caught.
    pub bus_errors: bool,
    pub division_by_zero_faults: bool,
    /// −2³¹ / −1 leaves HI and LO alone.
    pub overflowing_division_is_skipped: bool,
    pub traps_are_ignored: bool,
    pub nan_comparison_faults: bool,
    pub running_off_the_end_exits: bool,
    pub links_only_when_taken: bool,
    pub double_alignment: u32,
    /// `sbrk` neither rounds nor refuses to shrink.
    pub heap_is_exact: bool,
    pub uninitialised_is_fatal: bool,
    pub initial_status: u32,
}

const fn numbers(first: u32, last: u32) -> u128 {
    !0 >> (127 - last) & !0 << first
}

const MARS: Rules = Rules {
    reader: Reader::Lines,
    library: Library::Java,
    arguments: Arguments::Mars,
    services: numbers(1, 17) | numbers(30, 36) | numbers(40, 44) | numbers(50, 59),
    exceptions_resume: false,
    bus_errors: false,
    division_by_zero_faults: false,
    overflowing_division_is_skipped: false,
    traps_are_ignored: false,
    nan_comparison_faults: false,
    running_off_the_end_exits: true,
    links_only_when_taken: true,
    double_alignment: 8,
    heap_is_exact: false,
    uninitialised_is_fatal: false,
    initial_status: 0x0000_ff11,
};

const SPIM: Rules = Rules {
    reader: Reader::Stream,
    library: Library::C,
    arguments: Arguments::Unix,
    services: numbers(1, 17),
    exceptions_resume: true,
    bus_errors: true,
    overflowing_division_is_skipped: true,
    nan_comparison_faults: true,
    running_off_the_end_exits: false,
    links_only_when_taken: false,
    double_alignment: 4,
    initial_status: 0x3000_ff10,
    ..MARS
};

const MIPSY: Rules = Rules {
    reader: Reader::Words,
    library: Library::C,
    arguments: Arguments::Mipsy,
    services: numbers(1, 1) | numbers(4, 5) | numbers(8, 12) | numbers(17, 17),
    division_by_zero_faults: true,
    traps_are_ignored: true,
    running_off_the_end_exits: false,
    links_only_when_taken: false,
    double_alignment: 4,
    heap_is_exact: true,
    uninitialised_is_fatal: true,
    initial_status: 0,
    ..MARS
};

impl Rules {
    /// The rules of a named dialect.
    pub fn faithful(simulator: Simulator) -> Rules {
        match simulator {
            Simulator::Mars => MARS,
            Simulator::Spim => SPIM,
            Simulator::Mipsy => MIPSY,
        }
    }

    /// The rules of `auto`: every service exists, and no fault passes unhandled.
    pub fn detected(simulator: Simulator) -> Rules {
        Rules {
            services: !0,
            exceptions_resume: false,
            traps_are_ignored: false,
            nan_comparison_faults: false,
            uninitialised_is_fatal: false,
            ..Rules::faithful(simulator)
        }
    }

    pub fn has_service(&self, number: u32) -> bool {
        number < u128::BITS && self.services >> number & 1 != 0
    }

    /// The bits of a NaN that arithmetic produces, as a single and as a double.
    pub fn nan(&self) -> (u32, u64) {
        match self.library {
            Library::Java => (0x7fc0_0000, 0x7ff8 << 48),
            Library::C => (0xffc0_0000, 0xfff8 << 48),
        }
    }
}
