//! What can be wrong with a source file: the facts, a message and a tip.

use std::path::PathBuf;

use mipsc_core::dialect::Simulator;
use mipsc_core::isa::Reg;
use mipsc_core::order::ByteOrder;
use mipsc_core::program::printable;

use crate::elf::Refusal;
use crate::encoding::look_alike;
use crate::limits;
use crate::source::Span;
use crate::strict::title;

#[derive(Clone, PartialEq, Debug)]
pub enum Problem {
    SourceTooLarge(String),
    BinaryFile(String),
    TooManyTokens,
    NestedTooDeeply,
    StrayCharacter(char),
    Unclosed(char),
    UnclosedMacro,
    EndWithoutMacro,
    MacroArguments {
        name: String,
        given: usize,
        counts: Vec<usize>,
    },
    IncludesItself,
    CannotInclude {
        path: PathBuf,
        why: String,
    },
    Expected {
        what: &'static str,
        found: String,
    },
    BadNumber(String),
    BadCharacter,
    ExpressionTooComplex,
    /// The dialect lacks this.
    Foreign {
        what: String,
        simulator: Simulator,
    },
    /// A warning: the dialect takes this, and its simulator would not.
    Refused {
        what: String,
        simulator: Simulator,
    },
    /// This file is in Linux's format for executables, but mipsc cannot run it.
    NotLoadable(String, Refusal),
    /// A warning: nothing settles the byte order of compiler output, and this one has been taken.
    UnknownOrder(ByteOrder),
    FailsInOtherOrder(ByteOrder),
    /// This file is a C program.
    NotCompiled(String),
    UnknownMnemonic {
        name: String,
        near: Vec<String>,
        stands_alone: bool,
    },
    UnknownRegister {
        name: String,
        near: Vec<String>,
    },
    Undefined {
        name: String,
        near: Vec<String>,
    },
    /// A warning, where a label may be undefined as long as nothing that uses it runs.
    Unresolved(String),
    /// Compiler output needs this, and neither the program nor the C library defines it.
    NotInLibrary(String),
    /// Compiler output for a machine that mipsc does not run, with the flags to use instead.
    OtherMachine {
        what: &'static str,
        flags: &'static str,
    },
    RelocationOutsideCompiledCode,
    LabelAsNumber(String),
    /// A warning: under `.set nomacro`, an instruction became several.
    SeveralWords(usize),
    NotExported {
        name: String,
        definition: Span,
    },
    Ambiguous(String),
    Redefined {
        name: String,
        first: Span,
    },
    CircularConstant(String),
    NotYetKnown(String),
    DivisionByZero,
    OutOfRange {
        value: i64,
        low: i64,
        high: i64,
    },
    FloatOutOfRange,
    WrongOperands {
        name: String,
        forms: Vec<String>,
    },
    PseudoInstruction(String),
    TargetOutOfReach,
    /// A warning.
    JumpGoesAstray,
    /// A warning.
    LabelMeansAddress(String),
    InstructionInData,
    /// A warning.
    InstructionAsData,
    DataInText,
    DirectiveForm(&'static str),
    OutsideSegment {
        segment: &'static str,
        start: u64,
        end: u64,
    },
    TooMuchData,
    TooMuchText,
    Overlap(u32),
    NoInstructions,
    NoEntry {
        name: String,
        near: Vec<String>,
    },
    UnknownDirective {
        name: String,
        near: Vec<String>,
    },
    /// A warning.
    IgnoredDirective {
        name: String,
        near: Vec<String>,
    },
    /// A warning.
    IgnoredWord(String),
    /// A warning.
    Truncated {
        value: i64,
        bytes: usize,
    },
}

/// The candidates that `name` may be a slip for, likeliest first.
pub fn near_matches<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let (wanted, reach) = (name.to_lowercase(), 1 + name.len() / 6);
    let is_comparable =
        |candidate: &&str| name.len() <= 64 && candidate.len().abs_diff(name.len()) <= reach && *candidate != name;
    let distance = |candidate: &'a str| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate);
    let mut scored: Vec<(usize, &str)> =
        candidates.into_iter().take(20_000).filter(is_comparable).map(distance).collect();
    scored.sort_unstable();
    scored.dedup();
    let best = scored.first().map_or(0, |(distance, _)| reach.min(*distance));
    scored.into_iter().take_while(|(distance, _)| *distance <= best).take(4).map(|(_, near)| near.to_owned()).collect()
}

fn did_you_mean(near: &[String]) -> Option<String> {
    (!near.is_empty()).then(|| format!("did you mean `{}`?", near.join("` or `")))
}

const MIPS64_TIP: &str = "the program seems to be for a simulator of MIPS64, such as WinMIPS64 or EduMIPS64";

/// Whether a mnemonic is one of those for doublewords, or the `halt` of the simulators that have them.
fn is_of_mips64(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let stem = name.trim_end_matches("32").trim_end_matches(['i', 'u', 'v']);
    ["dadd", "dsub", "dmul", "dmult", "dsll", "dsrl", "dsra", "dmfc1", "dmtc1", "halt"].contains(&stem)
        || ["ddiv", "ddivu", "lwu"].contains(&&*name)
}

fn is_register_of_mips64(name: &str) -> bool {
    name.strip_prefix(['r', 'R']).is_some_and(|number| number.parse().is_ok_and(|number: u8| number < 32))
}

/// The tip for what looks like a hexadecimal number without its prefix. A short word such as `face` does not.
fn hexadecimal_tip(text: &str) -> Option<String> {
    let digits = text.strip_suffix(['h', 'H']).unwrap_or(text);
    let is_word = digits.len() < 6
        && !digits.contains(|part: char| part.is_ascii_digit())
        && !digits.eq_ignore_ascii_case("ffff");
    let is_hexadecimal = u32::from_str_radix(digits, 16).is_ok() && !is_word;
    is_hexadecimal.then(|| format!("a hexadecimal number starts with `0x`, as in `0x{digits}`"))
}

impl Problem {
    pub fn is_warning(&self) -> bool {
        matches!(
            self,
            Problem::IgnoredDirective { .. }
                | Problem::Refused { .. }
                | Problem::IgnoredWord(_)
                | Problem::Unresolved(_)
                | Problem::SeveralWords(_)
                | Problem::JumpGoesAstray
                | Problem::LabelMeansAddress(_)
                | Problem::Truncated { .. }
                | Problem::InstructionAsData
                | Problem::UnknownOrder(_)
                | Problem::FailsInOtherOrder(_)
        )
    }

    pub fn message(&self) -> String {
        match self {
            Problem::SourceTooLarge(name) => {
                format!("{name} takes the source past its limit of {} MiB", limits::SOURCE_BYTES >> 20)
            }
            Problem::BinaryFile(name) => format!("{name} is a binary file, not assembly source"),
            Problem::TooManyTokens => format!("the program expands past its limit of {} tokens", limits::TOKENS),
            Problem::NestedTooDeeply => {
                format!("macros, includes and `.eqv` names nest past their limit of {}", limits::NESTING)
            }
            Problem::StrayCharacter(character) if character.is_control() => {
                format!("unexpected character U+{:04X}", u32::from(*character))
            }
            Problem::StrayCharacter(character) => {
                format!("unexpected character `{character}` (U+{:04X})", u32::from(*character))
            }
            Problem::Unclosed(quote) => format!("this {quote} is not closed on its line"),
            Problem::UnclosedMacro => "this macro has no `.end_macro`".into(),
            Problem::EndWithoutMacro => "`.end_macro` has no `.macro` before it".into(),
            Problem::MacroArguments { name, given, counts } => {
                let counts: Vec<String> = counts.iter().map(usize::to_string).collect();
                format!("macro `{name}` takes {} argument(s), not {given}", counts.join(" or "))
            }
            Problem::IncludesItself => "this file ends up including itself".into(),
            Problem::CannotInclude { path, why } => format!("cannot include {}: {why}", path.display()),
            Problem::Expected { what, found } if found.is_empty() => {
                format!("expected {what} before the end of the line")
            }
            Problem::Expected { what, found } => format!("expected {what}, not `{found}`"),
            Problem::BadNumber(text) => format!("`{text}` is not a valid number"),
            Problem::BadCharacter => "a character literal holds exactly one character".into(),
            Problem::ExpressionTooComplex => {
                format!(
                    "this expression is past the limit of {} levels or {} operators",
                    limits::EXPRESSION_DEPTH,
                    limits::EXPRESSION_SIZE
                )
            }
            Problem::Foreign { what, simulator } => format!("the {simulator} dialect does not have {what}"),
            Problem::Refused { what, simulator } => format!("{} itself would not accept {what}", title(*simulator)),
            Problem::UnknownOrder(order) => {
                format!("this depends on the byte order, which the code does not settle, so it is taken to be {order}")
            }
            Problem::FailsInOtherOrder(order) => {
                format!("the code does not show its byte order, and is taken to be {order} because it fails otherwise")
            }
            Problem::NotLoadable(name, refusal) => format!("{} {}", printable(name), refusal.what),
            Problem::NotCompiled(name) => format!("{} is C or C++, and mipsc takes assembly", printable(name)),
            Problem::UnknownMnemonic { name, .. } if is_of_mips64(name) => {
                format!("`{name}` is an instruction of MIPS64, and mipsc runs MIPS32")
            }
            Problem::UnknownMnemonic { name, .. } => format!("there is no instruction `{name}`"),
            Problem::UnknownRegister { name, .. } => format!("there is no register `{name}`"),
            Problem::Undefined { name, .. } => format!("`{name}` is not defined"),
            Problem::Unresolved(name) => format!("`{name}` is not defined, so the program stops if this is reached"),
            Problem::NotInLibrary(name) => format!("`{name}` is not defined, and mipsc's C library does not have it"),
            Problem::OtherMachine { what, .. } => format!("this is {what} code, which mipsc does not run"),
            Problem::RelocationOutsideCompiledCode => "this operator is taken only where a compiler puts it".into(),
            Problem::LabelAsNumber(name) => format!("`{name}` is a label, but a register or a number belongs here"),
            Problem::SeveralWords(count) => format!("this becomes {count} instructions, despite `.set nomacro`"),
            Problem::NotExported { name, .. } => format!("`{name}` is private to another file"),
            Problem::Ambiguous(name) => format!("`{name}` is defined in more than one other file"),
            Problem::Redefined { name, .. } => format!("`{name}` is defined twice"),
            Problem::CircularConstant(name) => {
                format!("`{name}` depends on itself, or on more than {} levels of constants", limits::EXPRESSION_DEPTH)
            }
            Problem::NotYetKnown(name) => format!("`{name}` is needed here, before its address is known"),
            Problem::DivisionByZero => "division by zero".into(),
            Problem::OutOfRange { value, low, high } => {
                format!("{value} is out of range: it must be from {low} to {high}")
            }
            Problem::FloatOutOfRange => "this number is too large for a float".into(),
            Problem::WrongOperands { name, .. } => format!("these operands do not fit `{name}`"),
            Problem::PseudoInstruction(name) => {
                format!("this form of `{name}` is a pseudo-instruction, and those are turned off")
            }
            Problem::TargetOutOfReach => "the target is out of this instruction's reach".into(),
            Problem::JumpGoesAstray => "this jump cannot leave its segment, so it will miss its target".into(),
            Problem::LabelMeansAddress(name) => {
                format!("`{name}` stands for its address here, and not for what is stored there")
            }
            Problem::InstructionInData => "this instruction is in a data segment".into(),
            Problem::InstructionAsData => "this instruction is in a data segment, where it cannot run".into(),
            Problem::DataInText => "this directive is in a text segment".into(),
            Problem::DirectiveForm(form) => format!("this directive is written `{form}`"),
            Problem::OutsideSegment { segment, start, end } => {
                format!("this does not fit in {segment}, which runs from {start:#010x} to {end:#010x}")
            }
            Problem::TooMuchData => {
                format!("initialised data is past its limit of {} MiB", limits::INITIALISED_BYTES >> 20)
            }
            Problem::TooMuchText => format!("the program is past its limit of {} instructions", limits::TEXT_WORDS),
            Problem::Overlap(address) => format!("there is already an instruction at {address:#010x}"),
            Problem::NoInstructions => "the program is empty: it has no instructions".into(),
            Problem::NoEntry { name, .. } => format!("the program has no label `{name}` to start at"),
            Problem::UnknownDirective { name, .. } => format!("there is no directive `{name}`"),
            Problem::IgnoredDirective { name, .. } => format!("there is no directive `{name}`, so it is ignored"),
            Problem::IgnoredWord(word) => format!("`{word}` is not a number, so it is ignored"),
            Problem::Truncated { value, bytes } => {
                format!("{value} does not fit in {} bits, and is cut short", 8 * bytes)
            }
        }
    }

    pub fn tip(&self) -> Option<String> {
        Some(match self {
            Problem::StrayCharacter(character) => format!("type {} instead", look_alike(*character)?),
            Problem::TooManyTokens | Problem::NestedTooDeeply => "look for a macro or a name that uses itself".into(),
            Problem::Expected { found, .. } if found == "/" => "comments start with `#`".into(),
            Problem::BadCharacter => "a string takes double quotes".into(),
            Problem::Foreign { .. } => "without `--dialect`, the syntax of all three simulators is accepted".into(),
            Problem::UnknownOrder(_) | Problem::FailsInOtherOrder(_) => "use `--endian big` for output of `mips-linux-gnu-gcc`, and `--endian little` for that of `mipsel-linux-gnu-gcc`".into(),
            Problem::NotLoadable(_, refusal) => refusal.tip.into(),
            Problem::NotCompiled(name) => {
                format!(
                    "compile it first, with `mipsel-linux-gnu-gcc -O2 -S {}`, and name the .s file",
                    printable(name)
                )
            }
            Problem::UnknownMnemonic { name, .. } if is_of_mips64(name) => MIPS64_TIP.into(),
            Problem::UnknownRegister { name, .. } | Problem::Undefined { name, .. } if is_register_of_mips64(name) => {
                format!("a register starts with `$`. With names such as `{name}`, {MIPS64_TIP}")
            }
            Problem::BadNumber(text) => hexadecimal_tip(text)?,
            Problem::Undefined { name, near } if near.is_empty() => hexadecimal_tip(name)?,
            Problem::UnknownMnemonic { near, stands_alone: true, name } if near.is_empty() => {
                format!("a label needs a colon: `{name}:`")
            }
            Problem::UnknownMnemonic { near, .. }
            | Problem::UnknownRegister { near, .. }
            | Problem::Undefined { near, .. }
            | Problem::NoEntry { near, .. }
            | Problem::UnknownDirective { near, .. }
            | Problem::IgnoredDirective { near, .. } => did_you_mean(near)?,
            Problem::NotExported { name, .. } | Problem::Ambiguous(name) => {
                format!("export it there with `.globl {name}`")
            }
            Problem::NotInLibrary(_) => "if another file defines it, name that file too".into(),
            Problem::OtherMachine { flags, .. } => format!("compile it {flags}"),
            Problem::LabelAsNumber(_) | Problem::LabelMeansAddress(_) => {
                "first load its value with `lw`, or its address with `la`".into()
            }
            Problem::WrongOperands { forms, .. } => format!("it is written\n{}", forms.join("\n")),
            Problem::TargetOutOfReach | Problem::JumpGoesAstray => {
                "a branch reaches 32,767 instructions and a jump stays within its segment; `la` and `jr` reach anywhere"
                    .into()
            }
            Problem::InstructionInData | Problem::InstructionAsData => "put `.text` before it".into(),
            Problem::DataInText => "put `.data` before it".into(),
            Problem::TooMuchData => "`.space` reserves zeros without storing them".into(),
            _ => return None,
        })
    }

    /// Another place that the reader needs to see.
    pub fn related(&self) -> Option<(&'static str, Span)> {
        match self {
            Problem::Redefined { first, .. } => Some(("it is first defined here", *first)),
            Problem::NotExported { definition, .. } => Some(("it is defined here", *definition)),
            _ => None,
        }
    }
}

/// The problems found so far, up to the limit.
#[derive(Default, Clone)]
pub struct Problems {
    pub found: Vec<(Option<Span>, Problem)>,
    errors: usize,
}

impl Problems {
    pub fn report(&mut self, span: Span, problem: Problem) {
        self.report_at(Some(span), problem);
    }

    pub fn report_at(&mut self, span: Option<Span>, problem: Problem) {
        let like_it = if problem.is_warning() { self.found.len() - self.errors } else { self.errors };
        if like_it < limits::DIAGNOSTICS && !self.found.iter().any(|(at, earlier)| *at == span && *earlier == problem) {
            self.errors += usize::from(!problem.is_warning());
            self.found.push((span, problem));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether looking for more errors, and for near matches, is a waste.
    pub fn is_full(&self) -> bool {
        self.errors == limits::DIAGNOSTICS
    }

    pub fn has_room_for_warnings(&self) -> bool {
        self.found.len() - self.errors < limits::DIAGNOSTICS
    }
}

/// The error for a name that is used as a register.
pub fn unknown_register(name: &str) -> Problem {
    let names: Vec<String> = (0..32)
        .flat_map(|number| [Reg(number), Reg::float(number.into())])
        .map(|register| register.to_string())
        .collect();
    Problem::UnknownRegister { name: name.to_owned(), near: near_matches(name, names.iter().map(String::as_str)) }
}
