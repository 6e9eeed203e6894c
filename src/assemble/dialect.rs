//! How each disputed point of syntax and layout goes. Run-time behaviour is in the runtime's `Rules`.

use mipsc_core::dialect::Simulator;
use mipsc_core::isa::Reg;

use super::expand::{self, Expansions};

// Sets of simulators, for the syntax that each owns.
pub const MARS: u8 = 1 << Simulator::Mars as u8;
pub const SPIM: u8 = 1 << Simulator::Spim as u8;
pub const MIPSY: u8 = 1 << Simulator::Mipsy as u8;
pub const EVERY: u8 = MARS | SPIM | MIPSY;
/// What compilers emit, and only `auto` takes.
pub const COMPILERS: u8 = 0;

#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    Mars,
    Spim,
    Mipsy,
    C,
}

/// The code that calls `main`.
#[derive(Clone, Copy, PartialEq)]
pub enum Startup {
    None,
    /// Nine words at the start of text. The status is 0.
    Spim,
    /// The same, but the status is `main`'s result.
    C,
    /// In kernel text. The status is `main`'s result.
    Mipsy,
}

#[derive(Clone, Copy)]
pub struct Syntax {
    pub simulator: Simulator,
    /// Whether the other simulators' syntax is accepted too.
    pub is_union: bool,
    pub zero_starts_octal: bool,
    pub escapes: Escapes,
    /// In a list, `5 -1` is two values.
    pub signs_start_values: bool,
    pub ignores_unknown_directives: bool,
    /// Labels belong to their file unless `.globl`.
    pub labels_are_local: bool,
    /// Padding moves every label at the old address, not only those just before it.
    pub padding_moves_all_labels: bool,
    pub align_zero_stops_alignment: bool,
    pub truncates_data: bool,
    /// A label already defined is sized by its address, and a constant not yet defined as a label.
    pub sizes_in_one_pass: bool,
    /// `N` takes a longer form than `5` where the field is signed.
    pub names_are_unsigned: bool,
    /// A branch may give its distance as a number.
    pub branches_take_numbers: bool,
    /// An instruction in a data segment is stored there, with a warning.
    pub data_takes_instructions: bool,
    pub startup: Startup,
    pub expansions: &'static Expansions,
}

impl Syntax {
    pub fn faithful(simulator: Simulator) -> Syntax {
        let mars = Syntax {
            simulator,
            is_union: false,
            zero_starts_octal: true,
            escapes: Escapes::Mars,
            signs_start_values: true,
            ignores_unknown_directives: true,
            labels_are_local: true,
            padding_moves_all_labels: true,
            align_zero_stops_alignment: true,
            truncates_data: true,
            sizes_in_one_pass: false,
            names_are_unsigned: false,
            branches_take_numbers: false,
            data_takes_instructions: false,
            startup: Startup::None,
            expansions: &expand::MARS,
        };
        let shared = Syntax {
            ignores_unknown_directives: false,
            labels_are_local: false,
            padding_moves_all_labels: false,
            ..mars
        };
        match simulator {
            Simulator::Mars => mars,
            Simulator::Spim => Syntax {
                zero_starts_octal: false,
                escapes: Escapes::Spim,
                sizes_in_one_pass: true,
                data_takes_instructions: true,
                startup: Startup::Spim,
                expansions: &expand::SPIM,
                ..shared
            },
            Simulator::Mipsy => Syntax {
                escapes: Escapes::Mipsy,
                signs_start_values: false,
                align_zero_stops_alignment: false,
                truncates_data: false,
                names_are_unsigned: true,
                branches_take_numbers: true,
                startup: Startup::Mipsy,
                expansions: &expand::MIPSY,
                ..shared
            },
        }
    }

    pub fn union(simulator: Simulator) -> Syntax {
        Syntax {
            is_union: true,
            names_are_unsigned: false,
            data_takes_instructions: false,
            branches_take_numbers: true,
            ignores_unknown_directives: true,
            labels_are_local: true,
            truncates_data: true,
            ..Syntax::faithful(simulator)
        }
    }

    /// For the output of gcc, which follows the GNU assembler and C.
    pub fn compiled() -> Syntax {
        Syntax {
            zero_starts_octal: true,
            escapes: Escapes::C,
            sizes_in_one_pass: false,
            startup: Startup::C,
            ..Syntax::union(Simulator::Spim)
        }
    }

    /// Whether syntax that the `owners` have is allowed.
    pub fn accepts(&self, owners: u8) -> bool {
        self.is_union || owners & 1 << self.simulator as u8 != 0
    }

    /// The register written `$name`.
    pub fn register(&self, name: &str) -> Option<Reg> {
        Reg::named(name).or_else(|| match name {
            "s8" if self.accepts(SPIM) => Some(Reg::FP),
            "kt0" if self.accepts(SPIM) => Some(Reg::K0),
            "kt1" if self.accepts(SPIM) => Some(Reg::K1),
            _ => Reg::named(&name.to_ascii_lowercase()).filter(|_| self.accepts(MIPSY)),
        })
    }
}

impl Startup {
    /// The source of the start-up code that calls `entry`.
    pub fn source(self, entry: &str, delay_slots: bool) -> String {
        let arguments = "lw $a0, 0($sp)\n addiu $a1, $sp, 4\n addiu $a2, $a1, 4\n sll $v0, $a0, 2\n addu $a2, $a2, $v0";
        let exit_with_result = "move $a0, $v0\n li $v0, 17\n syscall";
        match self {
            Startup::None => String::new(),
            Startup::Spim => format!("__start: {arguments}\n jal {entry}\n nop\n li $v0, 10\n syscall"),
            // C's callers leave room for their callee to store its four arguments.
            Startup::C => format!("{arguments}\n addiu $sp, $sp, -16\n jal {entry}\n nop\n {exit_with_result}"),
            Startup::Mipsy => {
                let slot = if delay_slots { "nop" } else { "" };
                format!(".ktext\n la $k0, {entry}\n jalr $k0\n {slot}\n {exit_with_result}")
            }
        }
    }
}
