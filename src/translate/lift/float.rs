//! Coprocessor 1.

use mipsc_core::isa::{FloatBinary, FloatOp, FloatTest, FloatUnary, Format, Reg};

use super::Lifter;
use crate::translate::ir::{Binary, Check, Inst, Style, Type, Unary, Value};

/// True unless either side is a NaN, when both sides are the same.
const EQUAL: FloatTest = FloatTest(2);

impl Lifter<'_> {
    fn read_float(&mut self, ty: Type, register: Reg) -> Value {
        if ty == Type::F64 { self.get(register) } else { self.read_single(register) }
    }

    fn float_unary(&mut self, op: Unary, source: Value) -> Value {
        self.emit(Inst::Unary(op, source), self.function[source].ty)
    }

    pub(super) fn float(&mut self, format: Format, op: FloatOp) {
        let (ty, other, one) = match format {
            Format::Single => (Type::F32, Type::F64, 1f32.to_bits().into()),
            Format::Double => (Type::F64, Type::F32, 1f64.to_bits()),
        };
        let (dest, result, is_arithmetic) = match op {
            FloatOp::Binary { op, dest, left, right } => {
                let (left, right) = (self.read_float(ty, left), self.read_float(ty, right));
                (dest, self.binary(Binary::Float(op), left, right), true)
            }
            FloatOp::Unary { op, dest, source } => {
                let (source, one) = (self.read_float(ty, source), self.function.constant(ty, one));
                let result = match op {
                    FloatUnary::Move => source,
                    FloatUnary::Abs => self.float_unary(Unary::Abs, source),
                    FloatUnary::Neg => self.float_unary(Unary::Neg, source),
                    FloatUnary::Sqrt => self.float_unary(Unary::Sqrt, source),
                    FloatUnary::Reciprocal => self.binary(Binary::Float(FloatBinary::Div), one, source),
                    FloatUnary::ReciprocalSqrt => {
                        let root = self.float_unary(Unary::Sqrt, source);
                        self.binary(Binary::Float(FloatBinary::Div), one, root)
                    }
                };
                (dest, result, !matches!(op, FloatUnary::Move | FloatUnary::Abs | FloatUnary::Neg))
            }
            FloatOp::MultiplyAdd { op, negate, dest, addend, left, right } => {
                let [addend, left, right] = [addend, left, right].map(|register| self.read_float(ty, register));
                let product = self.binary(Binary::Float(FloatBinary::Mul), left, right);
                let sum = self.binary(Binary::Float(op), product, addend);
                (dest, if negate { self.float_unary(Unary::Neg, sum) } else { sum }, true)
            }
            FloatOp::MoveIf { dest, source, condition } => {
                let (test, new, old) =
                    (self.condition(condition), self.read_float(ty, source), self.read_float(ty, dest));
                (dest, self.select(test, new, old), false)
            }
            FloatOp::Resize { dest, source } => {
                let source = self.read_float(other, source);
                (dest, self.emit(Inst::Unary(Unary::ToFloat, source), ty), true)
            }
            FloatOp::FromWord { dest, source } => {
                let source = self.read(source);
                (dest, self.emit(Inst::Unary(Unary::ToFloat, source), ty), false)
            }
            FloatOp::ToWord { rounding, dest, source } => {
                let source = self.read_float(ty, source);
                let word = self.emit(Inst::Unary(Unary::ToWord(rounding), source), Type::I32);
                return self.write(dest, word);
            }
            FloatOp::Compare { test, flag, left, right } => {
                let (left, right) = (self.read_float(ty, left), self.read_float(ty, right));
                for side in
                    [left, right].into_iter().filter(|_| test.signals() && self.target.rules.nan_comparison_faults)
                {
                    let is_number = self.binary(Binary::FloatCompare(EQUAL), side, side);
                    self.require(Check::NonZero(is_number));
                }
                let result = self.binary(Binary::FloatCompare(test), left, right);
                return self.write(flag, result);
            }
        };
        // C shows a single's NaN only once it has been made a double, which gives it the dialect's bits.
        let is_unseen = self.target.style == Style::Conventional && ty == Type::F32;
        let result = if is_arithmetic && !is_unseen { self.float_unary(Unary::Canonical, result) } else { result };
        if ty == Type::F64 { self.set(dest, result) } else { self.write(dest, result) }
    }
}
