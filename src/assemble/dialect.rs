//! How each point of syntax and layout that the simulators dispute goes.
//!
//! Each field of [`Syntax`] names one behaviour. What differs at run time is in the core's `Rules`.

use mipsc_core::dialect::Simulator;
use mipsc_core::isa::Reg;

// Sets of simulators, which say who has a mnemonic, a directive or a piece of syntax.
pub const MARS: u8 = 1 << Simulator::Mars as u8;
pub const SPIM: u8 = 1 << Simulator::Spim as u8;
pub const MIPSY: u8 = 1 << Simulator::Mipsy as u8;
pub const EVERY: u8 = MARS | SPIM | MIPSY;
/// No simulator has it. Compilers emit it, and only `auto` takes it.
pub const COMPILERS: u8 = 0;

/// Whose backslash escapes a string has.
#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    Mars,
    Spim,
    Mipsy,
    C,
}

/// Whose instructions a pseudo-instruction becomes.
#[derive(Clone, Copy, PartialEq)]
pub enum Expansions {
    Mars,
    Spim,
    Mipsy,
    Gnu,
}

/// The code that calls `main`.
#[derive(Clone, Copy, PartialEq)]
pub enum Startup {
    None,
    /// Nine words at the start of text. The exit status is 0.
    Spim,
    /// At the start of text too, but the exit status is `main`'s result.
    C,
    /// In kernel text, where it moves none of the program's addresses. The status is `main`'s result.
    Mipsy,
    /// In kernel text too. It gives a MARS program's `main` somewhere to return to, with status 0.
    Catch,
}

/// Which of the values that `main` may return are its exit status. Any other gives 0.
pub enum Status {
    Unless(Vec<u32>),
    OnlyOf(Vec<u32>),
}

impl Status {
    pub const ANY: Status = Status::Unless(Vec::new());

    /// The source that puts the status in `$a0`.
    fn source(&self) -> String {
        let (usual, values, special) = match self {
            Status::Unless(values) => ("$v0", values, "$zero"),
            Status::OnlyOf(values) => ("$zero", values, "$v0"),
        };
        let test = |value: &u32| format!("\n li $k0, {value}\n xor $k0, $k0, $v0\n movz $a0, {special}, $k0");
        format!("move $a0, {usual}{}", values.iter().map(test).collect::<String>())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Syntax {
    pub simulator: Simulator,
    /// The other simulators' syntax is accepted too.
    pub is_union: bool,
    pub zero_starts_octal: bool,
    /// A decimal may be as large as 2⁶⁴ − 1, which `.8byte` needs.
    pub decimals_may_be_unsigned: bool,
    pub escapes: Escapes,
    /// A backslash and three octal digits are one byte, whatever `escapes` says.
    pub takes_octal_escapes: bool,
    /// In a list, `5 -1` is two values.
    pub signs_start_values: bool,
    /// Only a line's end or a `;` ends a statement, so a symbol may be spelt like a mnemonic anywhere.
    pub statements_are_lines: bool,
    /// `.set NAME, value` defines a symbol.
    pub set_defines_symbols: bool,
    /// `1:` is a label, which `1f` and `1b` refer to.
    pub takes_numeric_labels: bool,
    pub ignores_unknown_directives: bool,
    /// Labels belong to their file unless they are `.globl`.
    pub labels_are_local: bool,
    /// Padding moves every label at the old address, and not only those just before it.
    pub padding_moves_all_labels: bool,
    pub align_zero_stops_alignment: bool,
    pub text_ignores_align: bool,
    /// A value too wide for `.byte` or `.half` is cut short, with a warning.
    pub truncates_data: bool,
    /// An instruction's size depends on the address of a label that is defined above it.
    pub sizes_in_one_pass: bool,
    /// A constant's name never counts as fitting a signed field, so `N` may take more words than `5`.
    pub names_are_unsigned: bool,
    /// A label may stand for its address where a number belongs, as in `add $t0, $t0, label`.
    pub labels_are_numbers: bool,
    /// A branch may give its distance as a number.
    pub branches_take_numbers: bool,
    /// A branch may go further than its 16 bits reach.
    pub branches_reach_anywhere: bool,
    /// A jump into another segment, which it cannot reach, is only a warning.
    pub forgives_far_jumps: bool,
    /// With pseudo-instructions off, a basic mnemonic still takes any operands that it usually does.
    pub only_names_are_pseudo: bool,
    /// An instruction in a data segment is stored there, with a warning.
    pub data_takes_instructions: bool,
    pub startup: Startup,
    pub expansions: Expansions,
}

impl Syntax {
    /// The syntax of a dialect that the user named.
    pub fn faithful(simulator: Simulator) -> Syntax {
        let mars = Syntax {
            simulator,
            is_union: false,
            zero_starts_octal: true,
            decimals_may_be_unsigned: false,
            escapes: Escapes::Mars,
            takes_octal_escapes: false,
            signs_start_values: true,
            statements_are_lines: false,
            set_defines_symbols: false,
            takes_numeric_labels: false,
            ignores_unknown_directives: true,
            labels_are_local: true,
            padding_moves_all_labels: true,
            align_zero_stops_alignment: true,
            text_ignores_align: false,
            truncates_data: true,
            sizes_in_one_pass: false,
            names_are_unsigned: false,
            labels_are_numbers: false,
            branches_take_numbers: false,
            branches_reach_anywhere: true,
            forgives_far_jumps: false,
            only_names_are_pseudo: false,
            data_takes_instructions: false,
            startup: Startup::None,
            expansions: Expansions::Mars,
        };
        let others = Syntax {
            ignores_unknown_directives: false,
            labels_are_local: false,
            padding_moves_all_labels: false,
            labels_are_numbers: true,
            branches_reach_anywhere: false,
            ..mars
        };
        match simulator {
            Simulator::Mars => mars,
            Simulator::Spim => Syntax {
                zero_starts_octal: false,
                escapes: Escapes::Spim,
                takes_octal_escapes: true,
                text_ignores_align: true,
                sizes_in_one_pass: true,
                forgives_far_jumps: true,
                only_names_are_pseudo: true,
                data_takes_instructions: true,
                startup: Startup::Spim,
                expansions: Expansions::Spim,
                ..others
            },
            Simulator::Mipsy => Syntax {
                escapes: Escapes::Mipsy,
                signs_start_values: false,
                align_zero_stops_alignment: false,
                truncates_data: false,
                names_are_unsigned: true,
                branches_take_numbers: true,
                startup: Startup::Mipsy,
                expansions: Expansions::Mipsy,
                ..others
            },
        }
    }

    /// The syntax of `auto`, once it has taken the program for this simulator's.
    pub fn union(simulator: Simulator) -> Syntax {
        Syntax {
            is_union: true,
            takes_octal_escapes: true,
            takes_numeric_labels: true,
            names_are_unsigned: false,
            labels_are_numbers: true,
            data_takes_instructions: false,
            branches_take_numbers: true,
            branches_reach_anywhere: true,
            forgives_far_jumps: false,
            ignores_unknown_directives: true,
            labels_are_local: true,
            truncates_data: true,
            ..Syntax::faithful(simulator)
        }
    }

    /// The syntax of gcc's and clang's output, which is the GNU assembler's.
    pub fn compiled() -> Syntax {
        Syntax {
            zero_starts_octal: true,
            decimals_may_be_unsigned: true,
            escapes: Escapes::C,
            signs_start_values: false,
            statements_are_lines: true,
            set_defines_symbols: true,
            text_ignores_align: false,
            sizes_in_one_pass: false,
            startup: Startup::C,
            expansions: Expansions::Gnu,
            ..Syntax::union(Simulator::Spim)
        }
    }

    /// Whether syntax that the `owners` have is allowed.
    pub fn accepts(&self, owners: u8) -> bool {
        self.is_union || owners & 1 << self.simulator as u8 != 0
    }

    /// The register written `$name`.
    pub fn register(&self, name: &str) -> Option<Reg> {
        /// A compiler's labels start with `$` too, and most are longer than this.
        const LONGEST_NAME: usize = 4;
        if name.len() > LONGEST_NAME && !name.starts_with(['0', 'f', 'F']) {
            return None;
        }
        Reg::named(name).or_else(|| match name {
            "s8" if self.accepts(SPIM) => Some(Reg::FP),
            "kt0" if self.accepts(SPIM) => Some(Reg::K0),
            "kt1" if self.accepts(SPIM) => Some(Reg::K1),
            _ => Reg::named(&name.to_ascii_lowercase()).filter(|_| self.accepts(MIPSY)),
        })
    }
}

impl Startup {
    /// The source of the start-up code that calls `entry`. If `has_hooks`, a C program has
    /// constructors or exit handlers, which the C library runs.
    pub fn source(self, entry: &str, delay_slots: bool, has_hooks: bool, status: &Status) -> String {
        let arguments = "lw $a0, 0($sp)\n addiu $a1, $sp, 4\n addiu $a2, $a1, 4\n sll $v0, $a0, 2\n addu $a2, $a2, $v0";
        let exit_with_result = "move $a0, $v0\n li $v0, 17\n syscall";
        let slot = if delay_slots { "nop" } else { "" };
        // A caller in C leaves room on the stack for its callee to store four arguments.
        let room = "addiu $sp, $sp, -16";
        match self {
            Startup::None => String::new(),
            Startup::Spim => format!("__start: {arguments}\n jal {entry}\n nop\n li $v0, 10\n syscall"),
            Startup::C if has_hooks => format!(
                "{arguments}\n {room}\n jal .libc.start.up\n nop\n jal {entry}\n nop\n move $a0, $v0\n jal .libc.exit\n nop"
            ),
            Startup::C => format!("{arguments}\n {room}\n jal {entry}\n nop\n {exit_with_result}"),
            Startup::Mipsy => {
                format!(".ktext\n la $k0, {entry}\n jalr $k0\n {slot}\n {}\n li $v0, 17\n syscall", status.source())
            }
            Startup::Catch => format!(".ktext\n la $at, {entry}\n jalr $at\n {slot}\n li $v0, 10\n syscall"),
        }
    }
}
