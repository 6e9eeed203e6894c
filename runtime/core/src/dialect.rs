//! How each run-time behaviour that the simulators dispute goes.
//!
//! Each field of [`Rules`] names one behaviour. Code that depends on a dialect asks for that
//! behaviour, and never for which simulator it is.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A simulator whose programs mipsc runs.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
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

/// The services through which a program's C library reaches the host. The first passes only the
/// integer registers that hold arguments, and the second also `$sp` and the floating-point ones.
pub const SIMPLE_LIBRARY_CALL: u32 = 126;
pub const GENERAL_LIBRARY_CALL: u32 = 127;

/// The numbers of Linux's system calls, in the o32 convention.
pub const LINUX_CALLS: std::ops::Range<u32> = 4000..5000;

/// How the reading services divide the input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// Each takes a whole line, and bad input is a fault.
    Lines,
    /// They share one stream of bytes, as C's functions do, and no input is bad.
    Stream,
    /// Numbers and characters are words with blanks between them, and bad input is asked for again.
    Words,
}

/// Whose way of printing a real number is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Java,
    C,
}

/// Whose way of converting a real number to a word is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversions {
    Java,
    C,
    /// The MIPS manual's: `cvt.w` follows the rounding mode, and whatever does not fit once rounded becomes 2³¹ − 1.
    Manual,
}

/// What the flags of the `open` service mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OpenFlags {
    /// 0 reads, 1 writes and 9 appends.
    Mars,
    Linux,
    /// MARS's three values mean what they do there, and any other is Linux's.
    MarsOrLinux,
}

/// How a program gets its command line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arguments {
    /// There is no program name, and without arguments nothing at all is set.
    Mars,
    /// The program's name comes first, and an empty environment follows.
    Unix,
    /// They are in `$a0` and `$a1` only.
    Mipsy,
}

/// How the keyboard and the console are connected.
#[derive(Clone, Copy)]
pub struct Wiring {
    /// The bits of Cause with which they ask for interrupts.
    pub keyboard: u32,
    pub console: u32,
    /// How many instructions the console takes to print a byte.
    pub console_delay: u64,
    /// A request shows in Cause at once, and Status must allow its bit. Otherwise it shows only when it is taken.
    pub requests_wait_in_cause: bool,
    /// Enabling a device that is ready asks for an interrupt.
    pub enabling_interrupts: bool,
    /// A program can store the ready bit and the key.
    pub device_words_are_writable: bool,
    /// Whether the program has a handler for interrupts to go to.
    pub has_handler: bool,
}

#[derive(Clone, Copy)]
pub struct Rules {
    // Services.
    /// Bit `n` is set if service `n` is allowed.
    pub services: u128,
    pub has_linux_calls: bool,
    pub reader: Reader,
    /// How many reads after the last line give nothing, as in SPIM, before the next is a fault.
    pub forgiven_reads: u32,
    pub prints_reals_as: Language,
    pub open_flags: OpenFlags,
    pub close_gives_result: bool,
    /// `sbrk` neither rounds its size nor refuses to shrink.
    pub heap_is_exact: bool,
    pub arguments: Arguments,

    // Instructions.
    /// How a tie is rounded, and what a number out of range becomes.
    pub converts_reals_as: Conversions,
    /// The bits of a NaN that arithmetic produces, as a single and as a double.
    pub nan: (u32, u64),
    pub nan_comparison_faults: bool,
    pub division_by_zero_faults: bool,
    /// −2³¹ / −1 leaves HI and LO alone.
    pub overflowing_division_is_skipped: bool,
    /// `break` and the trap instructions do nothing.
    pub traps_are_ignored: bool,
    pub running_off_the_end_exits: bool,
    /// `bgezal` and `bltzal` leave `$ra` alone unless they branch.
    pub links_only_when_taken: bool,
    /// `sc` sets its register to 1, to say that it stored. SPIM leaves the register alone.
    pub sc_reports_success: bool,
    pub double_alignment: u32,
    /// Using a value that was never set ends the run.
    pub uninitialised_is_fatal: bool,
    /// HI and LO count as never set after `mul`.
    pub mul_spoils_hi_and_lo: bool,
    /// Without `sbrk` the heap's addresses are not the program's to use.
    pub heap_needs_sbrk: bool,

    // Exceptions.
    /// Without a handler, an exception is reported on standard output and its instruction is skipped.
    pub exceptions_resume: bool,
    /// A handler sees an unmapped address as cause 7, and not as 4 or 5.
    pub unmapped_is_bus_error: bool,
    /// A jump into the middle of an instruction is an exception, with cause 6, and need not end the run.
    pub unaligned_jumps_are_exceptions: bool,
    /// A load that raises an exception sets its register to 0.
    pub failed_loads_give_zero: bool,
    // No handler sees any of these four.
    pub service_faults_are_fatal: bool,
    pub undefined_words_are_fatal: bool,
    pub stack_overflow_is_fatal: bool,
    pub unused_device_addresses_are_fatal: bool,
    /// For an exception in a delay slot, EPC is the jump's address and Cause has its top bit set.
    pub blames_jump_for_slot: bool,
    /// After an exception in a delay slot the jump is still made, so the handler does not run.
    pub slot_exceptions_miss_handler: bool,
    /// An exception inside a handler leaves EPC alone.
    pub nested_exceptions_keep_epc: bool,
    /// The bits of Cause that an exception leaves as they were.
    pub cause_bits_kept: u32,

    // Coprocessor 0.
    pub initial_status: u32,
    /// The bits of Status that `mtc0` can set, and those that stay set whatever it writes.
    pub status_bits_writable: u32,
    pub status_bits_fixed: u32,
    /// The Count register rises with the time.
    pub count_register_ticks: bool,
    pub wiring: Wiring,
}

/// The set of services from `first` to `last`.
const fn numbers(first: u32, last: u32) -> u128 {
    !0 >> (127 - last) & !0 << first
}

const LIBRARY_SERVICES: u128 = numbers(SIMPLE_LIBRARY_CALL, GENERAL_LIBRARY_CALL);

const MARS: Rules = Rules {
    services: numbers(1, 17) | numbers(30, 36) | numbers(40, 44) | numbers(50, 59),
    has_linux_calls: false,
    reader: Reader::Lines,
    forgiven_reads: 0,
    prints_reals_as: Language::Java,
    open_flags: OpenFlags::Mars,
    close_gives_result: false,
    heap_is_exact: false,
    arguments: Arguments::Mars,
    converts_reals_as: Conversions::Java,
    nan: (0x7fc0_0000, 0x7ff8 << 48),
    nan_comparison_faults: false,
    division_by_zero_faults: false,
    overflowing_division_is_skipped: false,
    traps_are_ignored: false,
    running_off_the_end_exits: true,
    links_only_when_taken: true,
    sc_reports_success: true,
    double_alignment: 8,
    uninitialised_is_fatal: false,
    mul_spoils_hi_and_lo: false,
    heap_needs_sbrk: false,
    exceptions_resume: false,
    unmapped_is_bus_error: false,
    unaligned_jumps_are_exceptions: false,
    failed_loads_give_zero: false,
    service_faults_are_fatal: false,
    undefined_words_are_fatal: false,
    stack_overflow_is_fatal: false,
    unused_device_addresses_are_fatal: false,
    blames_jump_for_slot: false,
    slot_exceptions_miss_handler: true,
    nested_exceptions_keep_epc: false,
    cause_bits_kept: 0xffff_fc83,
    initial_status: 0x0000_ff11,
    status_bits_writable: !0,
    status_bits_fixed: 0,
    count_register_ticks: false,
    wiring: Wiring {
        keyboard: 1 << 8,
        console: 1 << 9,
        console_delay: 5,
        requests_wait_in_cause: false,
        enabling_interrupts: false,
        device_words_are_writable: true,
        has_handler: false,
    },
};

/// What SPIM and mipsy have in common, where it is not as in MARS.
const OTHERS: Rules = Rules {
    prints_reals_as: Language::C,
    open_flags: OpenFlags::Linux,
    close_gives_result: true,
    converts_reals_as: Conversions::C,
    nan: (0xffc0_0000, 0xfff8 << 48),
    running_off_the_end_exits: false,
    links_only_when_taken: false,
    double_alignment: 4,
    ..MARS
};

const SPIM: Rules = Rules {
    services: numbers(1, 17),
    reader: Reader::Stream,
    arguments: Arguments::Unix,
    nan_comparison_faults: true,
    overflowing_division_is_skipped: true,
    sc_reports_success: false,
    exceptions_resume: true,
    unmapped_is_bus_error: true,
    unaligned_jumps_are_exceptions: true,
    failed_loads_give_zero: true,
    service_faults_are_fatal: true,
    undefined_words_are_fatal: true,
    stack_overflow_is_fatal: true,
    unused_device_addresses_are_fatal: true,
    blames_jump_for_slot: true,
    slot_exceptions_miss_handler: false,
    nested_exceptions_keep_epc: true,
    cause_bits_kept: 0x0000_ff00,
    initial_status: 0x3000_ff10,
    status_bits_writable: 0xf000_ff13,
    status_bits_fixed: 0x3000_0010,
    count_register_ticks: true,
    wiring: Wiring {
        keyboard: 1 << 11,
        console: 1 << 10,
        console_delay: 10_100,
        requests_wait_in_cause: true,
        enabling_interrupts: true,
        device_words_are_writable: false,
        has_handler: false,
    },
    ..OTHERS
};

const MIPSY: Rules = Rules {
    services: numbers(1, 1) | numbers(4, 5) | numbers(8, 12) | numbers(17, 17),
    reader: Reader::Words,
    heap_is_exact: true,
    arguments: Arguments::Mipsy,
    division_by_zero_faults: true,
    traps_are_ignored: true,
    uninitialised_is_fatal: true,
    mul_spoils_hi_and_lo: true,
    heap_needs_sbrk: true,
    initial_status: 0,
    ..OTHERS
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

    /// The rules of `auto`. Every service exists and no fault passes unhandled. Where the simulator
    /// would fail and another would not, the program gets the other's behaviour.
    pub fn detected(simulator: Simulator) -> Rules {
        let own = Rules::faithful(simulator);
        Rules {
            services: !LIBRARY_SERVICES,
            has_linux_calls: true,
            open_flags: if own.open_flags == OpenFlags::Mars { OpenFlags::MarsOrLinux } else { own.open_flags },
            nan_comparison_faults: false,
            traps_are_ignored: false,
            sc_reports_success: true,
            uninitialised_is_fatal: false,
            mul_spoils_hi_and_lo: false,
            exceptions_resume: false,
            slot_exceptions_miss_handler: false,
            unused_device_addresses_are_fatal: false,
            wiring: Wiring { device_words_are_writable: true, ..own.wiring },
            ..own
        }
    }

    /// For a program that was taken for MARS's but could be SPIM's: what MARS would stop at goes as in SPIM.
    pub fn also_for_spim(self) -> Rules {
        // A menu that is never told to quit must still end, so the patience has a limit.
        Rules { forgiven_reads: 100, double_alignment: SPIM.double_alignment, ..self }
    }

    /// For compiled code, which expects a real processor. Apart from conversions, MARS's arithmetic is that.
    pub fn for_compiled_code(self) -> Rules {
        let Rules { nan, overflowing_division_is_skipped, .. } = MARS;
        Rules { converts_reals_as: Conversions::Manual, nan, overflowing_division_is_skipped, ..self }
    }

    /// For a Linux executable, which is compiled code that knows nothing of the simulators.
    pub fn for_executable(self, has_legacy_nans: bool) -> Rules {
        let nan = if has_legacy_nans { (0x7fbf_ffff, 0x7ff7_ffff_ffff_ffff) } else { self.nan };
        Rules { services: 0, nan, running_off_the_end_exits: false, links_only_when_taken: false, ..self }
    }

    /// Whether arithmetic follows the rounding mode. The simulators take no notice of it.
    pub fn has_rounding_modes(&self) -> bool {
        self.converts_reals_as == Conversions::Manual
    }

    pub fn with_library(self) -> Rules {
        Rules { services: self.services | LIBRARY_SERVICES, ..self }
    }

    pub fn has_service(&self, number: u32) -> bool {
        if number < u128::BITS {
            self.services >> number & 1 != 0
        } else {
            self.has_linux_calls && LINUX_CALLS.contains(&number)
        }
    }
}
