//! Instructions and services whose operands are of the wrong kind.

use super::kind::{Kind, Registers, copied};
use super::survey::Survey;
use crate::isa::{Alu, Comparison, FloatBinary, FloatOp, FloatUnary, Format, Op, Reg, RegSet, Source, Usage, Width};
use crate::memory::Memory;
use crate::program::Contents;
use crate::services;
use crate::warning::{Check, Note, Warning};

const F12: Reg = Reg::float(12);
/// The registers that pass values to routines and back.
const PASSED: RegSet = RegSet::of(&[Reg::V0, Reg::V1, Reg::A0, Reg::A1, Reg::A2, Reg::A3]);

/// The registers whose values an instruction depends on, given the service's number if it is a `syscall`. What a store
/// stores is not among them, because saving and restoring a register is not a use of it.
pub fn uses(op: Op, usage: Usage, service: Option<u32>) -> RegSet {
    match op {
        Op::Syscall => {
            let operands = match service {
                // An unset status is 0, and the mode of a file is optional.
                None | Some(services::EXIT_WITH_STATUS) => RegSet::EMPTY,
                Some(13) => RegSet::of(&[Reg::A0, Reg::A1]),
                Some(number) => services::find(number).map(|service| service.reads).unwrap_or_default(),
            };
            operands | RegSet::of(&[Reg::V0])
        }
        Op::MoveIf { condition, .. } | Op::Float(_, FloatOp::MoveIf { condition, .. }) => condition.reads(),
        Op::Insert { source, .. } => RegSet::of(&[source]),
        Op::ReadFloatControl { .. } => RegSet::EMPTY,
        _ => op.address().map_or(usage.reads, |address| address.reads()),
    }
}

/// The register in which a service takes an address, and what it expects to find there.
pub fn pointer_of_service(number: u32) -> Option<(Reg, &'static str)> {
    match number {
        services::PRINT_STRING | 13 | 50..=59 => Some((Reg::A0, "a string")),
        services::READ_STRING => Some((Reg::A0, "a buffer")),
        services::READ_FILE | 15 => Some((Reg::A1, "a buffer")),
        _ => None,
    }
}

/// An instruction, with all that is known of its operands.
pub struct Instruction<'a> {
    pub survey: &'a Survey<'a>,
    pub registers: &'a Registers,
    /// The real registers and memory, during a run.
    pub actual: Option<&'a Memory>,
    pub pc: u32,
    pub op: Op,
    pub uses: RegSet,
    pub service: Option<u32>,
}

impl Instruction<'_> {
    /// What is wrong with the instruction's operands, if anything.
    #[inline]
    pub fn misuse(&self) -> Option<Warning> {
        if let Some(warning) = self.uses.iter().find_map(|register| self.unset(register)) {
            return Some(warning);
        }
        if self.uses.contains(Reg::AT)
            && let Some(warning) = self.assemblers_register()
        {
            return Some(warning);
        }
        match self.op {
            Op::Syscall => self.service_number().or_else(|| self.service_argument()),
            _ if self.uses.contains(Reg::V0)
                && let Some(warning) = self.number_as_result() =>
            {
                Some(warning)
            }
            Op::Multiply { left, right, .. } => self.either_address(left, right, "multiplies"),
            Op::Divide { left, right, .. } => {
                self.zero_divisor(right).or_else(|| self.either_address(left, right, "divides with"))
            }
            Op::Alu { op: Alu::Add | Alu::AddTrapping, left, right: Source::Reg(right), .. } => {
                self.sum_of_addresses(left, right)
            }
            Op::Alu { op: Alu::Less | Alu::LessUnsigned, left, right, .. } => self.comparison(left, right, true),
            Op::Branch { condition, .. } => self.comparison(
                condition.left,
                condition.right,
                !matches!(condition.comparison, Comparison::Eq | Comparison::Ne),
            ),
            Op::Float(format, op) => self.float_operands(format, op),
            _ => None,
        }
    }

    fn kind(&self, register: Reg) -> Kind {
        self.registers[register].kind
    }

    /// A warning on this instruction, with a note on the one that made the value in `register`.
    #[cold]
    fn warn(&self, check: Check, register: Reg, message: String, tip: impl Into<String>) -> Option<Warning> {
        let program = self.survey.program;
        let note = Note::at(program, self.registers[register].made, format!("the value in {register} was made here"));
        Some(Warning::at(program, self.pc, check, message)?.tip(tip).note(note))
    }

    /// Registers start at zero in most simulators, and many working programs rely on that. So this reports only those
    /// uses of an unset register for which zero makes no sense.
    #[inline]
    fn unset(&self, register: Reg) -> Option<Warning> {
        let Kind::Unset(original) = self.kind(register) else { return None };
        let (survey, is_hi_or_lo) = (self.survey, matches!(original, Reg::HI | Reg::LO));
        let is_wrong = match self.op {
            Op::JumpRegister { .. } => false,
            _ if is_hi_or_lo => matches!(self.op, Op::Move { .. }),
            _ if copied(self.op).is_some() => false,
            _ if self.actual.is_some()
                && PASSED.contains(original)
                && !survey.counters.contains(original)
                && self.op != Op::Syscall =>
            {
                true
            }
            // Random streams and the MIDI services are content with zeros.
            Op::Syscall
                if register == Reg::A0 && self.service.is_some_and(|number| services::RANDOM.contains(&number)) =>
            {
                false
            }
            Op::Syscall if register == original && self.service != Some(services::PRINT_INT) => true,
            Op::Syscall if register != original && PASSED.contains(original) && !survey.counters.contains(original) => {
                self.actual.is_some()
            }
            Op::Syscall if register == original || survey.written.contains(original) => {
                !survey.may_start_at_zero.contains(original)
            }
            Op::Multiply { .. } | Op::Float(..) if survey.written.contains(original) => {
                !survey.may_start_at_zero.contains(original)
            }
            _ if self.actual.is_none() || survey.written.contains(original) => false,
            // An address that is wrong will fault, and zero plus a constant is a way to load that constant.
            _ if self.op.address().is_some() => false,
            Op::Alu { op: Alu::Add | Alu::AddTrapping | Alu::Or, right: Source::Imm(_), .. } => false,
            Op::Syscall => self.unused_like(original).is_some() || survey.stored.contains(original),
            // A register that nothing sets is often used as another name for zero, so this takes a second sign of a slip.
            Op::Trap(_)
            | Op::Alu { op: Alu::Add | Alu::AddTrapping | Alu::Or, .. }
            | Op::Float(_, FloatOp::Binary { op: FloatBinary::Add, .. } | FloatOp::Compare { .. }) => {
                self.unused_like(original).is_some()
                    || survey.stored.contains(original)
                    || survey.has_unused_number && original.is_integer()
            }
            _ => true,
        };
        if is_wrong { self.warn_of_unset(register, original) } else { None }
    }

    fn unused_like(&self, register: Reg) -> Option<Reg> {
        self.survey
            .unused
            .iter()
            .find(|unused| if register.is_float() { unused.is_float() } else { unused.is_integer() })
    }

    #[cold]
    fn warn_of_unset(&self, register: Reg, original: Reg) -> Option<Warning> {
        let subject =
            if register == original { format!("{register}") } else { format!("{register}, a copy of {original}") };
        let (message, tip) = match (self.op, self.service) {
            _ if matches!(original, Reg::HI | Reg::LO) => (
                format!("{original} is read before any `mult` or `div` has set it"),
                "`mflo` and `mfhi` only fetch the result of an earlier `mult` or `div`".to_owned(),
            ),
            (Op::Syscall, _) if register == Reg::V0 => (
                format!("`syscall` takes the number of its service from {subject}, which was never set"),
                "load the number with `li $v0`".to_owned(),
            ),
            (Op::Syscall, Some(number)) if register == original => (
                format!("service {number} reads {subject}, which was never set"),
                format!("set {register} before the `syscall`"),
            ),
            _ if original == Reg::flag(0) => (
                "this tests the floating-point flag, which was never set".to_owned(),
                "a comparison such as `c.lt.s` must come first".to_owned(),
            ),
            _ if PASSED.contains(original) => (
                format!("this uses {subject}, which was never set"),
                "arguments go in $a0 to $a3, in order, and a result comes back in $v0".to_owned(),
            ),
            _ if self.survey.written.contains(original) => {
                (format!("this uses {subject}, which was never set"), "a product has to start at 1".to_owned())
            }
            _ => (
                format!("this uses {subject}, which was never set"),
                match self.unused_like(original) {
                    Some(unused) => format!("no instruction sets {original}, while {unused} is set and never used"),
                    None => format!("no instruction sets {original}"),
                },
            ),
        };
        self.warn(Check::Unset, register, message, tip)
    }

    /// A pseudo-instruction keeps its working value in `$at`, and no other line should see that.
    fn assemblers_register(&self) -> Option<Warning> {
        let (program, made) = (self.survey.program, self.registers[Reg::AT].made);
        let place = |address: u32| Some(program.text[program.index_of(address)?].place);
        let sets_it = self.survey.at(made)?.usage.writes.contains(Reg::AT);
        let last = (made..).step_by(4).take_while(|&address| place(address) == place(made)).last()?;
        if !sets_it
            || place(made) == place(self.pc)
            || self.survey.at(last)?.usage.writes.contains(Reg::AT)
            || program.has_handler()
        {
            return None;
        }
        let message = "$at is read after a pseudo-instruction that overwrote it".to_owned();
        self.warn(Check::Clobbered, Reg::AT, message, "$at belongs to the assembler, so use another register")
    }

    fn is_from_bytes(&self, register: Reg) -> bool {
        matches!(
            self.survey.at(self.registers[register].made).map(|word| word.op),
            Some(Op::Load { width: Width::Byte, .. })
        )
    }

    fn service_number(&self) -> Option<Warning> {
        let what = match self.kind(Reg::V0) {
            Kind::Input(service) => format!("the result of service {service}, which overwrote it"),
            Kind::Address(id) => format!("the address of {}", self.survey.name(id)),
            _ => return None,
        };
        let message = format!("`syscall` takes the number of its service from $v0, but $v0 holds {what}");
        self.warn(Check::ServiceNumber, Reg::V0, message, "load the number with `li $v0` just before each `syscall`")
    }

    /// `$v0` carries both the results of routines and the numbers of services, so one is easily lost under the other.
    fn number_as_result(&self) -> Option<Warning> {
        let Kind::Constant(number) = self.kind(Reg::V0) else { return None };
        self.survey.at(self.registers[Reg::V0].made).filter(|word| word.is_service_number)?;
        let message = format!("this reads $v0, which holds the number of service {number} and not a result");
        let mut between =
            (self.registers[Reg::V0].made..self.pc).step_by(4).filter_map(|address| self.survey.at(address));
        let service = services::find(number as u32).filter(|_| between.any(|word| word.op == Op::Syscall));
        let tip = match service.and_then(|service| service.writes.iter().next()) {
            Some(result) => format!("service {number} leaves its result in {result}"),
            None if service.is_some_and(|service| service.writes_memory) => {
                format!("service {number} leaves what it read in the buffer")
            }
            None => "a result in $v0 must be copied elsewhere before the next `li $v0`".to_owned(),
        };
        self.warn(Check::ServiceNumber, Reg::V0, message, tip)
    }

    fn service_argument(&self) -> Option<Warning> {
        let number = self.service?;
        if let Some((register, what)) = pointer_of_service(number) {
            return self.not_a_pointer(number, register, what);
        }
        match (number, self.kind(Reg::A0)) {
            (2, _) => self.float_operand(F12, Format::Single),
            (3, _) => self.float_operand(F12, Format::Double),
            (services::PRINT_INT, Kind::Single) if self.actual.is_some_and(|memory| memory.get(Reg::A0) != 0) => {
                let message = "service 1 prints an integer, but $a0 holds the bits of a float".to_owned();
                self.warn(
                    Check::FloatBits,
                    Reg::A0,
                    message,
                    "service 2 prints the float in $f12, and `cvt.w.s` makes an integer of one",
                )
            }
            (services::PRINT_CHAR, Kind::Integer | Kind::Input(5))
                if let Some(code @ (1..=6 | 14..=26)) = self.actual.map(|memory| memory.get(Reg::A0))
                    && !self.is_from_bytes(Reg::A0)
                    && !self.survey.reads_characters() =>
            {
                let message =
                    format!("service 11 prints a character, and the code {code} in $a0 is not one that shows");
                self.warn(Check::ServiceArgument, Reg::A0, message, "service 1 prints a number")
            }
            (services::PRINT_INT | services::PRINT_CHAR | services::SBRK, Kind::Address(id)) => {
                let (name, is_text) =
                    (self.survey.name(id), matches!(self.survey.variable(id).contents, Contents::Text { .. }));
                let wanted = if number == services::PRINT_CHAR { "a character" } else { "a number" };
                let tip = match number {
                    _ if is_text => {
                        format!("service 4 prints a string; for service {number}, put {wanted} in $a0 first")
                    }
                    services::PRINT_CHAR => {
                        "`la` gives a label's address, and `lb` loads the character that is there".to_owned()
                    }
                    _ => "`la` gives a label's address, and `lw` loads the value that is there".to_owned(),
                };
                let message = format!("service {number} takes {wanted} in $a0, but $a0 holds the address of {name}");
                self.warn(Check::ServiceArgument, Reg::A0, message, tip)
            }
            _ => None,
        }
    }

    fn not_a_pointer(&self, number: u32, register: Reg, what: &str) -> Option<Warning> {
        // In MARS's compact layouts, a small number may well be an address.
        let has_low_data = self.survey.program.layout.data.start < 1 << 16;
        let is_mapped = self.actual.is_some_and(|memory| memory.bytes(memory.get(register), 1).is_ok());
        let (held, tip) = match self.kind(register) {
            _ if has_low_data || is_mapped => return None,
            Kind::Characters(id) => (
                format!("the first characters of {}", self.survey.name(id)),
                "`lw` loads what is at a label; `la` gives its address",
            ),
            // Only a run can tell whether a computed number is an address.
            Kind::Integer if self.actual.is_none() => return None,
            kind if !kind.is_integer() => return None,
            _ if self.survey.at(self.registers[register].made).is_some_and(|word| word.variable.is_some()) => (
                "a number that was loaded from memory".to_owned(),
                if number == services::PRINT_STRING {
                    "to print a number use service 1, and to get a label's address use `la`"
                } else {
                    "`lw` loads what is at a label; `la` gives its address"
                },
            ),
            _ if number == services::PRINT_STRING => {
                ("a number".to_owned(), "service 1 prints a number, and service 11 prints a character")
            }
            _ => ("a number".to_owned(), "`la` gives a label's address"),
        };
        let message =
            format!("service {number} takes the address of {what} in {register}, but {register} holds {held}");
        self.warn(Check::ServiceArgument, register, message, tip)
    }

    fn address_as_number(&self, register: Reg, verb: &str) -> Option<Warning> {
        let Kind::Address(id) = self.kind(register) else { return None };
        let message = format!("this {verb} the address of {}, not the value that is there", self.survey.name(id));
        self.warn(Check::AddressAsNumber, register, message, "`la` gives a label's address, and `lw` loads its value")
    }

    fn either_address(&self, left: Reg, right: Reg, verb: &str) -> Option<Warning> {
        self.address_as_number(left, verb).or_else(|| self.address_as_number(right, verb))
    }

    /// The sum of two addresses in one array is fine: halving it gives the middle.
    fn sum_of_addresses(&self, left: Reg, right: Reg) -> Option<Warning> {
        let (Kind::Address(first), Kind::Address(second)) = (self.kind(left), self.kind(right)) else { return None };
        let smaller = if self.survey.variable(first).size < self.survey.variable(second).size { left } else { right };
        (first != second).then(|| self.address_as_number(smaller, "adds"))?
    }

    /// Comparing an address with zero is fine: it is the test for a null pointer.
    fn comparison(&self, left: Reg, right: Source, is_ordering: bool) -> Option<Warning> {
        let (address, other) = match (self.kind(left), right) {
            (Kind::Address(_), _) => (left, right),
            (_, Source::Reg(right)) if matches!(self.kind(right), Kind::Address(_)) => (right, Source::Reg(left)),
            _ => return None,
        };
        let number = match (other, self.actual, self.registers.kind_of(other)) {
            (_, _, Kind::Constant(number)) => number,
            (Source::Reg(other), Some(memory), kind) if kind.is_integer() => memory.get(other) as i32,
            _ => return None,
        };
        let is_wrong = (1..1 << 16).contains(&number) && self.survey.program.layout.data.start >= 1 << 16;
        (is_wrong && (is_ordering || number > 1)).then(|| self.address_as_number(address, "compares a number with"))?
    }

    fn zero_divisor(&self, divisor: Reg) -> Option<Warning> {
        self.actual.filter(|memory| memory.get(divisor) == 0)?;
        let message = format!("this divides by zero: {divisor} is 0");
        self.warn(Check::ZeroDivisor, divisor, message, "such a division has no result, so test the divisor first")
    }

    fn float_operands(&self, format: Format, op: FloatOp) -> Option<Warning> {
        let other = if format == Format::Double { Format::Single } else { Format::Double };
        match op {
            FloatOp::Binary { left, right, .. }
            | FloatOp::Compare { left, right, .. }
            | FloatOp::MultiplyAdd { left, right, .. } => {
                self.float_operand(left, format).or_else(|| self.float_operand(right, format))
            }
            FloatOp::Unary { op: FloatUnary::Move, .. } | FloatOp::MoveIf { .. } => None,
            FloatOp::Unary { source, .. } | FloatOp::ToWord { source, .. } => self.float_operand(source, format),
            FloatOp::Resize { source, .. } => self.float_operand(source, other),
            FloatOp::FromWord { source, .. } => {
                let is_zero = self.actual.is_some_and(|memory| memory.get(source) == 0);
                (self.kind(source) == Kind::Single && !is_zero).then(|| {
                    let message = format!("this converts {source} from an integer, but it already holds a float");
                    self.warn(
                        Check::FloatBits,
                        source,
                        message,
                        "in `cvt.s.w`, the first letter is the result's format and the second the operand's",
                    )
                })?
            }
        }
    }

    fn float_operand(&self, register: Reg, format: Format) -> Option<Warning> {
        let is_double = format == Format::Double;
        // Zero has the same bits in every format, and the bits of a real float make a huge integer.
        let bits = self.actual.map(|memory| memory.get(register) as i32);
        let is_small = |number: i32| number != 0 && number.unsigned_abs() < 1 << 23;
        let (held, from) = match self.kind(register) {
            _ if bits == Some(0) && !is_double => return None,
            Kind::Single if is_double && bits != Some(0) => ("a single", 's'),
            Kind::Double if !is_double => ("half of a double", 'd'),
            // A double may be built by hand from two words.
            _ if is_double
                && self.registers[register].made != self.registers[register.next()].made
                && !matches!(self.kind(register.next()), Kind::Unset(_) | Kind::Double | Kind::Single) =>
            {
                return None;
            }
            Kind::Constant(number) if is_small(number) => ("an integer", 'w'),
            Kind::Input(_) | Kind::Integer if bits.is_some_and(is_small) => ("an integer", 'w'),
            Kind::Input(_) if bits.is_none() => ("an integer", 'w'),
            _ => return None,
        };
        let (wanted, to) = if is_double { ("a double", 'd') } else { ("a single-precision float", 's') };
        let message = format!("{register} is used as {wanted}, but holds the bits of {held}");
        self.warn(
            Check::FloatBits,
            register,
            message,
            format!("moving or loading does not convert a value; `cvt.{to}.{from}` does"),
        )
    }
}
