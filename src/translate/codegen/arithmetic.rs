//! Pure operations in Cranelift's IR. None needs a library call on any host, even the plainest x86-64.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use mipsc_core::dialect::Conversions;
use mipsc_core::isa::{Comparison, FloatBinary, FloatTest, Rounding, Width};
use mipsc_core::services::random;

use super::emit::{Emitter, clif_type};
use crate::translate::ir::fold::negated;
use crate::translate::ir::{Binary, Inst, Type, Unary, Value};

fn integer_condition(comparison: Comparison) -> IntCC {
    match comparison {
        Comparison::Eq => IntCC::Equal,
        Comparison::Ne => IntCC::NotEqual,
        Comparison::Lt => IntCC::SignedLessThan,
        Comparison::Ge => IntCC::SignedGreaterThanOrEqual,
        Comparison::Le => IntCC::SignedLessThanOrEqual,
        Comparison::Gt => IntCC::SignedGreaterThan,
        Comparison::Below => IntCC::UnsignedLessThan,
        Comparison::NotBelow => IntCC::UnsignedGreaterThanOrEqual,
    }
}

fn float_condition(test: FloatTest) -> Option<FloatCC> {
    Some(match (test.less(), test.equal(), test.unordered()) {
        (false, false, false) => return None,
        (false, false, true) => FloatCC::Unordered,
        (false, true, false) => FloatCC::Equal,
        (false, true, true) => FloatCC::UnorderedOrEqual,
        (true, false, false) => FloatCC::LessThan,
        (true, false, true) => FloatCC::UnorderedOrLessThan,
        (true, true, false) => FloatCC::LessThanOrEqual,
        (true, true, true) => FloatCC::UnorderedOrLessThanOrEqual,
    })
}

impl Emitter<'_> {
    /// The comparison of floats that a value is the opposite of.
    fn negated_float_test(&self, value: Value) -> Option<Value> {
        let Inst::Binary(Binary::Compare(Comparison::Eq), test, zero) = self.function[value].inst else { return None };
        let is_float_test = matches!(self.function[test].inst, Inst::Binary(Binary::FloatCompare(_), ..));
        (is_float_test && self.function.bits(zero) == Some(0)).then_some(test)
    }

    /// A value that is nonzero when this one is, in the form that a branch can merge with.
    pub fn truth(&mut self, value: Value) -> clif::Value {
        match self.function[value].inst {
            _ if let Some(test) = self.negated_float_test(value) => self.falsehood(test),
            Inst::Binary(op @ (Binary::Compare(_) | Binary::FloatCompare(_)), left, right) => {
                self.compare(op, left, right)
            }
            _ => self.value(value),
        }
    }

    /// The opposite of [`Emitter::truth`].
    pub fn falsehood(&mut self, value: Value) -> clif::Value {
        match self.function[value].inst {
            _ if let Some(test) = self.negated_float_test(value) => self.truth(test),
            Inst::Binary(Binary::Compare(comparison), left, right) => {
                self.compare(Binary::Compare(negated(comparison)), left, right)
            }
            Inst::Binary(Binary::FloatCompare(test), left, right) if let Some(condition) = float_condition(test) => {
                let (left, right) = (self.value(left), self.value(right));
                self.builder.ins().fcmp(condition.complement(), left, right)
            }
            _ => {
                let word = self.value(value);
                self.builder.ins().icmp_imm_u(IntCC::Equal, word, 0)
            }
        }
    }

    fn compare(&mut self, op: Binary, left: Value, right: Value) -> clif::Value {
        let (left, right) = (self.value(left), self.value(right));
        match op {
            Binary::Compare(comparison) => self.builder.ins().icmp(integer_condition(comparison), left, right),
            Binary::FloatCompare(test) if let Some(condition) = float_condition(test) => {
                self.builder.ins().fcmp(condition, left, right)
            }
            _ => self.builder.ins().iconst(types::I8, 0),
        }
    }

    /// The lesser or the greater of two floats, in the form that Cranelift makes one instruction of.
    pub fn extreme(&mut self, [first, second, chosen]: [Value; 3]) -> clif::Value {
        let (left, right) = (self.value(first), self.value(second));
        let is_less = self.builder.ins().fcmp(FloatCC::LessThan, left, right);
        let (yes, no) = if chosen == first { (left, right) } else { (right, left) };
        self.builder.ins().select(is_less, yes, no)
    }

    pub fn binary(&mut self, op: Binary, first: Value, second: Value) -> clif::Value {
        if let Some(constant) = self.function.bits(second)
            && (self.function[first].ty == Type::I32 || (op == Binary::Mul && constant <= 10))
            && let Some(result) = self.by_constant(op, first, constant)
        {
            return result;
        }
        let (left, right) = (self.value(first), self.value(second));
        let builder = self.builder.ins();
        match op {
            Binary::Add => builder.iadd(left, right),
            Binary::Sub => builder.isub(left, right),
            Binary::Mul => builder.imul(left, right),
            // The host's own high multiply ties up two particular registers.
            Binary::MulHigh { signed } | Binary::Product { signed } => {
                let [left, right] = [left, right].map(|side| {
                    if signed {
                        self.builder.ins().sextend(types::I64, side)
                    } else {
                        self.builder.ins().uextend(types::I64, side)
                    }
                });
                let product = self.builder.ins().imul(left, right);
                if matches!(op, Binary::Product { .. }) { product } else { self.word_at(product, 32) }
            }
            Binary::Div { signed: true } => builder.sdiv(left, right),
            Binary::Div { signed: false } | Binary::DivPositive => builder.udiv(left, right),
            Binary::And => builder.band(left, right),
            Binary::Or => builder.bor(left, right),
            Binary::Xor => builder.bxor(left, right),
            Binary::ShiftLeft => builder.ishl(left, right),
            Binary::ShiftRight => builder.ushr(left, right),
            Binary::ShiftRightSigned => builder.sshr(left, right),
            Binary::RotateRight => builder.rotr(left, right),
            Binary::Compare(_) | Binary::FloatCompare(_) => {
                let truth = self.compare(op, first, second);
                self.builder.ins().uextend(types::I32, truth)
            }
            Binary::Pair if self.function.bits(second) == Some(0) => self.widened(first),
            Binary::Pair => {
                let (low, high) = (self.widened(first), self.widened(second));
                let high = self.builder.ins().ishl_imm_u(high, 32);
                self.builder.ins().bor(low, high)
            }
            Binary::Float(FloatBinary::Add) => builder.fadd(left, right),
            Binary::Float(FloatBinary::Sub) => builder.fsub(left, right),
            Binary::Float(FloatBinary::Mul) => builder.fmul(left, right),
            Binary::Float(FloatBinary::Div) => builder.fdiv(left, right),
            Binary::Advance => self.advance(left, right),
        }
    }

    /// Cheaper ways to multiply, and to divide a word. The multipliers are Granlund and Montgomery's.
    fn by_constant(&mut self, op: Binary, operand: Value, constant: u64) -> Option<clif::Value> {
        let size = u64::from((constant as i32).unsigned_abs());
        let shift = 31 + size.next_power_of_two().ilog2();
        let shifted_left = |this: &mut Self, power: u64| {
            let word = this.value(operand);
            (this.builder.ins().ishl_imm_u(word, i64::from(power.ilog2())), word)
        };
        Some(match op {
            _ if constant < 2 => return None,
            Binary::Mul if constant.is_power_of_two() => shifted_left(self, constant).0,
            Binary::Mul if matches!(constant, 3 | 5 | 9) => {
                let (shifted, word) = shifted_left(self, constant - 1);
                self.builder.ins().iadd(word, shifted)
            }
            Binary::Mul if matches!(constant, 6 | 10) => {
                let (shifted, word) = shifted_left(self, constant / 2 - 1);
                let half = self.builder.ins().iadd(word, shifted);
                self.builder.ins().iadd(half, half)
            }
            Binary::Mul if (constant + 1).is_power_of_two() && constant < 1 << 31 => {
                let (shifted, word) = shifted_left(self, constant + 1);
                self.builder.ins().isub(shifted, word)
            }
            Binary::DivPositive | Binary::Div { signed: false } if constant.is_power_of_two() => {
                let word = self.value(operand);
                self.builder.ins().ushr_imm_u(word, i64::from(constant.ilog2()))
            }
            Binary::DivPositive => {
                let dividend = self.widened(operand);
                let product = self.builder.ins().imul_imm_u(dividend, (1u64 << shift).div_ceil(size) as i64);
                self.word_at(product, shift)
            }
            Binary::Div { signed: false } => {
                let (dividend, multiplier) = (self.widened(operand), self.constant(Type::I64, u64::MAX / constant + 1));
                let quotient = self.builder.ins().umulhi(dividend, multiplier);
                self.builder.ins().ireduce(types::I32, quotient)
            }
            Binary::Div { signed: true } => {
                let word = self.value(operand);
                if size == 1 {
                    return Some(self.builder.ins().ineg(word));
                }
                if size.is_power_of_two() && constant as i32 > 0 {
                    // A negative dividend is first rounded up, so that the quotient is rounded towards zero.
                    let sign = self.builder.ins().sshr_imm_u(word, 31);
                    let bias = self.builder.ins().ushr_imm_u(sign, i64::from(32 - size.ilog2()));
                    let rounded = self.builder.ins().iadd(word, bias);
                    return Some(self.builder.ins().sshr_imm_u(rounded, i64::from(size.ilog2())));
                }
                let dividend = self.builder.ins().sextend(types::I64, word);
                let product = self.builder.ins().imul_imm_u(dividend, ((1u64 << shift) / size + 1) as i64);
                let floor = self.builder.ins().sshr_imm_u(product, i64::from(shift));
                let (floor, sign) =
                    (self.builder.ins().ireduce(types::I32, floor), self.builder.ins().sshr_imm_u(word, 31));
                if constant as i32 > 0 {
                    self.builder.ins().isub(floor, sign)
                } else {
                    self.builder.ins().isub(sign, floor)
                }
            }
            _ => return None,
        })
    }

    /// The 32 bits of a long value that start at `position`.
    fn word_at(&mut self, long: clif::Value, position: u32) -> clif::Value {
        let shifted = self.builder.ins().ushr_imm_u(long, i64::from(position));
        self.builder.ins().ireduce(types::I32, shifted)
    }

    /// Steps a stream once inline. The loop for a rejected draw is cold, and apart from the hot path.
    fn advance(&mut self, state: clif::Value, limit: clif::Value) -> clif::Value {
        let (retry, done) = (self.builder.create_block(), self.builder.create_block());
        let current = self.local(state);
        for next in [retry, done] {
            let from = self.builder.use_var(current);
            let product = self.builder.ins().imul_imm_u(from, random::MULTIPLIER as i64);
            let stepped = self.builder.ins().iadd_imm_u(product, random::INCREMENT as i64);
            self.builder.def_var(current, stepped);
            let draw = self.word_at(stepped, 64 - 31);
            let is_fair = self.builder.ins().icmp(IntCC::UnsignedLessThan, draw, limit);
            self.builder.ins().brif(is_fair, done, &[], retry, &[]);
            self.builder.switch_to_block(next);
        }
        self.builder.set_cold_block(retry);
        self.builder.use_var(current)
    }

    pub fn unary(&mut self, op: Unary, operand: Value, ty: Type) -> clif::Value {
        let (source, from, to) = (self.value(operand), self.function[operand].ty, clif_type(ty));
        let builder = self.builder.ins();
        match op {
            Unary::LeadingZeros => builder.clz(source),
            Unary::SwapBytes => builder.bswap(source),
            Unary::SignExtend(width) => {
                let narrow = builder.ireduce(if width == Width::Byte { types::I8 } else { types::I16 }, source);
                self.builder.ins().sextend(to, narrow)
            }
            Unary::Low => builder.ireduce(to, source),
            Unary::High => self.word_at(source, 32),
            Unary::Bitcast => builder.bitcast(to, MemFlagsData::new(), source),
            Unary::Narrow | Unary::Widen => {
                let [from, lanes] =
                    if op == Unary::Narrow { [types::F64X2, types::F32X4] } else { [types::F32X4, types::F64X2] };
                let vector = builder.scalar_to_vector(from, source);
                let flags = MemFlagsData::new().with_endianness(clif::Endianness::Little);
                let vector = self.builder.ins().bitcast(lanes, flags, vector);
                self.builder.ins().extractlane(vector, 0)
            }
            Unary::Abs => builder.fabs(source),
            Unary::Neg => builder.fneg(source),
            Unary::Sqrt => builder.sqrt(source),
            Unary::ToFloat if from == Type::I32 => builder.fcvt_from_sint(to, source),
            Unary::ToFloat if from == Type::F32 => builder.fpromote(to, source),
            Unary::ToFloat => builder.fdemote(to, source),
            Unary::ToWord(rounding) => {
                let double = if from == Type::F32 { builder.fpromote(types::F64, source) } else { source };
                self.round(rounding, double)
            }
            Unary::Canonical => self.canonical(source, ty),
        }
    }

    /// Replaces any NaN by the dialect's. x86-64 has no select for floats, and a branch that is never taken is cheap.
    fn canonical(&mut self, value: clif::Value, ty: Type) -> clif::Value {
        let (replace, done, (single, double)) =
            (self.builder.create_block(), self.builder.create_block(), self.target.rules.nan);
        let is_nan = self.builder.ins().fcmp(FloatCC::Unordered, value, value);
        if self.is_cold() {
            self.builder.set_cold_block(done);
        }
        let result = self.local(value);
        self.builder.ins().brif(is_nan, replace, &[], done, &[]);
        self.begin_cold(replace);
        let nan = self.constant(ty, if ty == Type::F32 { single.into() } else { double });
        self.builder.def_var(result, nan);
        self.builder.ins().jump(done, &[]);
        self.builder.switch_to_block(done);
        self.builder.use_var(result)
    }

    fn compare_with(&mut self, condition: FloatCC, value: clif::Value, constant: f64) -> clif::Value {
        let constant = self.builder.ins().f64const(constant);
        self.builder.ins().fcmp(condition, value, constant)
    }

    /// Truncates, and then steps up or down by what was cut off.
    fn round(&mut self, rounding: Rounding, value: clif::Value) -> clif::Value {
        let conversions = self.target.rules.converts_reals_as;
        if (conversions, rounding) == (Conversions::Java, Rounding::Convert) {
            return self.builder.ins().fcvt_to_sint_sat(types::I32, value);
        }
        if (conversions, rounding) == (Conversions::Manual, Rounding::Truncate) {
            // What is too large saturates to the right value already. This test fails for a NaN too.
            let fits = self.compare_with(FloatCC::GreaterThan, value, f64::from(i32::MIN) - 1.0);
            let word = self.builder.ins().fcvt_to_sint_sat(types::I32, value);
            let otherwise = self.constant(Type::I32, i32::MAX as u64);
            return self.builder.ins().select(fits, word, otherwise);
        }
        // A program that can change the rounding mode leaves `cvt.w` to the interpreter.
        let is_by_mode = (conversions, rounding) == (Conversions::Manual, Rounding::Convert);
        let rounding = if is_by_mode { Rounding::Nearest } else { rounding };
        let mut whole = self.builder.ins().fcvt_to_sint_sat(types::I64, value);
        let back = self.builder.ins().fcvt_from_sint(types::F64, whole);
        let (fraction, parity) = (self.builder.ins().fsub(value, back), self.builder.ins().band_imm_u(whole, 1));
        for (sign, beyond, direction) in
            [(1, FloatCC::GreaterThan, Rounding::Ceiling), (-1, FloatCC::LessThan, Rounding::Floor)]
        {
            let half = f64::from(sign) / 2.0;
            let steps = match rounding {
                Rounding::Nearest => {
                    let (is_past, is_tie) =
                        (self.compare_with(beyond, fraction, half), self.compare_with(FloatCC::Equal, fraction, half));
                    let is_odd = self.builder.ins().ireduce(types::I8, parity);
                    let breaks_tie =
                        if conversions != Conversions::C { self.builder.ins().band(is_tie, is_odd) } else { is_tie };
                    self.builder.ins().bor(is_past, breaks_tie)
                }
                _ if rounding == direction => self.compare_with(beyond, fraction, 0.0),
                _ => continue,
            };
            let stepped = self.builder.ins().iadd_imm_s(whole, i64::from(sign));
            whole = self.builder.ins().select(steps, stepped, whole);
        }
        // Java tests the value before it is rounded, and the others the result.
        let rounded = self.builder.ins().fcvt_from_sint(types::F64, whole);
        let tested = if conversions == Conversions::Java { value } else { rounded };
        let otherwise = if conversions == Conversions::C { i32::MIN } else { i32::MAX };
        let above = self.compare_with(FloatCC::GreaterThanOrEqual, tested, i32::MIN.into());
        let below = self.compare_with(FloatCC::LessThanOrEqual, tested, i32::MAX.into());
        let is_number = self.builder.ins().fcmp(FloatCC::Ordered, value, value);
        let is_between = self.builder.ins().band(above, below);
        let fits = self.builder.ins().band(is_between, is_number);
        let (word, otherwise) =
            (self.builder.ins().ireduce(types::I32, whole), self.constant(Type::I32, otherwise as u64));
        self.builder.ins().select(fits, word, otherwise)
    }
}
