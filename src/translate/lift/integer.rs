//! Operations on integer registers.

use mipsc_core::isa::{self, Accumulate, Alu, Comparison, Op, Reg, Width};
use mipsc_native::contract::Exit;

use super::Lifter;
use crate::translate::ir::{Binary, Check, Failure, Inst, Style, Type, Unary, Value};

/// The bit of the floating-point control register that shows a condition flag.
fn flag_position(flag: u32) -> u64 {
    23 + u64::from(flag) + u64::from(flag > 0)
}

impl Lifter<'_> {
    pub(super) fn integer(&mut self, op: Op) {
        let (dest, result) = match op {
            Op::Move { dest, source } => (dest, self.source(source)),
            Op::MoveIf { dest, source, condition } => {
                let (test, new, old) = (self.condition(condition), self.read(source), self.read(dest));
                (dest, self.select(test, new, old))
            }
            Op::Alu { op, dest, left, right } => {
                let (left, right) = (self.read(left), self.source(right));
                (dest, self.alu(op, left, right))
            }
            Op::Unary { op, dest, source } => {
                let source = self.read(source);
                (dest, self.unary(op, source))
            }
            Op::Extract { dest, source, position, mask } => {
                let source = self.read(source);
                let shifted = self.with(Binary::ShiftRight, source, position.into());
                (dest, self.with(Binary::And, shifted, mask.into()))
            }
            Op::Insert { dest, source, position, mask } => {
                let (source, old, mask) = (self.read(source), self.read(dest), self.word(mask));
                let shifted = self.with(Binary::ShiftLeft, source, position.into());
                (dest, self.blend(mask, shifted, old))
            }
            Op::Multiply { signed, accumulate, dest, left, right } => {
                return self.multiply(signed, accumulate, dest, left, right);
            }
            Op::Divide { signed, left, right } => return self.divide(signed, left, right),
            Op::ReadFloatControl { dest } => (dest, self.read_float_control()),
            Op::WriteFloatControl { source } => return self.write_float_control(source),
            Op::WriteStatus { source } => {
                let (rules, source) = (self.target.rules, self.read(source));
                let written = self.with(Binary::And, source, rules.status_bits_writable.into());
                (Reg::STATUS, self.with(Binary::Or, written, rules.status_bits_fixed.into()))
            }
            Op::RestoreStatus => {
                let (status, mask) = (self.read(Reg::STATUS), self.word(0xf));
                let older = self.with(Binary::ShiftRight, status, 2);
                (Reg::STATUS, self.blend(mask, older, status))
            }
            Op::Break | Op::Trap(_) if self.target.rules.traps_are_ignored => return,
            Op::Break | Op::Trap(_) => {
                let holds =
                    self.condition(if let Op::Trap(condition) = op { condition } else { isa::Condition::ALWAYS });
                let passes = self.with(Binary::Compare(Comparison::Eq), holds, 0);
                return self.require(Check::NonZero(passes));
            }
            Op::Nop => return,
            Op::Load { .. }
            | Op::Store { .. }
            | Op::StoreConditional { .. }
            | Op::LoadPart { .. }
            | Op::StorePart { .. }
            | Op::Branch { .. }
            | Op::JumpRegister { .. }
            | Op::Float(..)
            | Op::ReadControl { .. }
            | Op::WriteControl { .. }
            | Op::Syscall
            | Op::ReturnFromException
            | Op::Invalid(_) => unreachable!("{op:?} is lifted elsewhere"),
        };
        self.write(dest, result);
    }

    /// The bits of `new` that are in `mask`, and the rest of `old`.
    pub(super) fn blend(&mut self, mask: Value, new: Value, old: Value) -> Value {
        let difference = self.binary(Binary::Xor, new, old);
        let change = self.binary(Binary::And, difference, mask);
        self.binary(Binary::Xor, old, change)
    }

    fn alu(&mut self, op: Alu, left: Value, right: Value) -> Value {
        let binary = match op {
            Alu::Add | Alu::AddTrapping => Binary::Add,
            Alu::Sub | Alu::SubTrapping => Binary::Sub,
            Alu::And => Binary::And,
            Alu::Or | Alu::Nor => Binary::Or,
            Alu::Xor => Binary::Xor,
            Alu::Less => Binary::Compare(Comparison::Lt),
            Alu::LessUnsigned => Binary::Compare(Comparison::Below),
            Alu::ShiftLeft => Binary::ShiftLeft,
            Alu::ShiftRight => Binary::ShiftRight,
            Alu::ShiftRightSigned => Binary::ShiftRightSigned,
            Alu::RotateRight => Binary::RotateRight,
        };
        let result = self.binary(binary, left, right);
        if matches!(op, Alu::AddTrapping | Alu::SubTrapping) {
            self.require(Check::NoOverflow { subtracts: binary == Binary::Sub, left, right, result });
        }
        if op == Alu::Nor { self.with(Binary::Xor, result, !0) } else { result }
    }

    fn unary(&mut self, op: isa::Unary, source: Value) -> Value {
        let (op, source) = match op {
            isa::Unary::LeadingZeros => (Unary::LeadingZeros, source),
            isa::Unary::LeadingOnes => (Unary::LeadingZeros, self.with(Binary::Xor, source, !0)),
            isa::Unary::ExtendByte => (Unary::SignExtend(Width::Byte), source),
            isa::Unary::ExtendHalf => (Unary::SignExtend(Width::Half), source),
            isa::Unary::SwapBytesInHalves => {
                let reversed = self.emit(Inst::Unary(Unary::SwapBytes, source), Type::I32);
                return self.with(Binary::RotateRight, reversed, 16);
            }
        };
        self.emit(Inst::Unary(op, source), Type::I32)
    }

    fn multiply(&mut self, signed: bool, accumulate: Accumulate, dest: Reg, left: Reg, right: Reg) {
        let (left, right) = (self.read(left), self.read(right));
        // Each high half comes before its low half, which the pass that joins them relies on.
        let mut high = self.binary(Binary::MulHigh { signed }, left, right);
        let mut low = self.binary(Binary::Mul, left, right);
        if accumulate != Accumulate::Replace {
            let (old_low, old_high) = (self.read(Reg::LO), self.read(Reg::HI));
            let (old, product) = (self.binary(Binary::Pair, old_low, old_high), self.binary(Binary::Pair, low, high));
            let op = if accumulate == Accumulate::Add { Binary::Add } else { Binary::Sub };
            let sum = self.binary(op, old, product);
            high = self.emit(Inst::Unary(Unary::High, sum), Type::I32);
            // LO is worked out apart, so that it costs no wide arithmetic where HI goes unread.
            low = self.binary(op, old_low, low);
        }
        self.write(dest, low);
        self.write(Reg::LO, low);
        self.write(Reg::HI, high);
    }

    /// The host cannot divide by zero, or −2³¹ by −1. In those cases this divides by 1 and selects the result
    /// that the dialect wants, all of which folds away if the divisor is known.
    fn divide(&mut self, signed: bool, left: Reg, right: Reg) {
        let (rules, left, right) = (self.target.rules, self.read(left), self.read(right));
        let mut is_done = self.with(Binary::Compare(Comparison::Ne), right, 0);
        if rules.division_by_zero_faults {
            self.require(Check::NonZero(is_done));
            is_done = self.word(1);
        }
        let mut is_plain = is_done;
        if signed {
            let sides =
                [(left, 1 << 31), (right, !0)].map(|(side, odd)| self.with(Binary::Compare(Comparison::Ne), side, odd));
            let fits = self.binary(Binary::Or, sides[0], sides[1]);
            is_plain = self.binary(Binary::And, is_done, fits);
            is_done = if rules.overflowing_division_is_skipped { is_plain } else { is_done };
        }
        let one = self.word(1);
        let divisor = self.select(is_plain, right, one);
        let quotient = self.binary(Binary::Div { signed }, left, divisor);
        let remainder = self.remainder(left, divisor, quotient);
        for (register, new) in [(Reg::LO, quotient), (Reg::HI, remainder)] {
            // The manual leaves the result of a division by zero undefined, so no compiler reads it.
            let old = if self.target.style == Style::Conventional { new } else { self.read(register) };
            let result = self.select(is_done, new, old);
            self.write(register, result);
        }
    }

    pub(super) fn remainder(&mut self, dividend: Value, divisor: Value, quotient: Value) -> Value {
        let whole = self.binary(Binary::Mul, quotient, divisor);
        self.binary(Binary::Sub, dividend, whole)
    }

    fn read_float_control(&mut self) -> Value {
        (0..8).fold(self.read(Reg::FLOAT_CONTROL), |word, flag| {
            let value = self.read(Reg::flag(flag));
            let bit = self.with(Binary::ShiftLeft, value, flag_position(flag));
            self.binary(Binary::Or, word, bit)
        })
    }

    fn write_float_control(&mut self, source: Reg) {
        let word = self.read(source);
        // Native code always rounds to the nearest, so the interpreter runs the program while it asks for anything else.
        if self.target.rules.has_rounding_modes() {
            let mode = self.with(Binary::And, word, 3);
            let is_nearest = self.with(Binary::Compare(Comparison::Eq), mode, 0);
            self.guard(Check::NonZero(is_nearest), Failure::Leave(Exit::Step, self.restart));
        }
        for flag in 0..8 {
            let shifted = self.with(Binary::ShiftRight, word, flag_position(flag));
            let value = self.with(Binary::And, shifted, 1);
            self.write(Reg::flag(flag), value);
        }
        let rest = self.with(Binary::And, word, !(0..8).map(|flag| 1 << flag_position(flag)).sum::<u64>());
        self.write(Reg::FLOAT_CONTROL, rest);
    }
}
