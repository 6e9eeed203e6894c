//! Guest registers as values.

use mipsc_core::isa::{Condition, Reg, Source};

use super::Lifter;
use crate::translate::ir::{Binary, Inst, Type, Unary, Value};

impl Lifter<'_> {
    pub(super) fn get(&mut self, variable: Reg) -> Value {
        if variable == Reg::ZERO {
            return self.word(0);
        }
        let value = self.registers[variable.index()]
            .unwrap_or_else(|| self.emit(Inst::Get(variable), self.target.type_of(variable)));
        *self.registers[variable.index()].insert(value)
    }

    pub(super) fn set(&mut self, variable: Reg, value: Value) {
        if variable != Reg::ZERO {
            let value = self.cast(value, self.target.type_of(variable));
            self.registers[variable.index()] = Some(value);
            self.effect(Inst::Set(variable, value));
        }
    }

    /// The 32 bits of any register.
    pub(super) fn read(&mut self, register: Reg) -> Value {
        let whole = self.get(self.target.variable(register));
        if self.function[whole].ty != Type::F64 {
            return self.cast(whole, Type::I32);
        }
        let bits = self.cast(whole, Type::I64);
        self.emit(Inst::Unary(if register == register.pair() { Unary::Low } else { Unary::High }, bits), Type::I32)
    }

    /// Writes 32 bits, of either type, to any register.
    pub(super) fn write(&mut self, register: Reg, value: Value) {
        let variable = self.target.variable(register);
        if self.target.type_of(variable) != Type::F64 {
            if register == Reg::SP {
                self.keep_stack_assumption(value);
            }
            return self.set(variable, value);
        }
        let (bits, other) = (self.cast(value, Type::I32), self.read(Reg(register.0 ^ 1)));
        let pair = if register == variable {
            self.binary(Binary::Pair, bits, other)
        } else {
            self.binary(Binary::Pair, other, bits)
        };
        self.set(variable, pair);
    }

    pub(super) fn source(&mut self, source: Source) -> Value {
        match source {
            Source::Reg(register) => self.read(register),
            Source::Imm(bits) => self.word(bits),
        }
    }

    pub(super) fn condition(&mut self, condition: Condition) -> Value {
        let (left, right) = (self.read(condition.left), self.source(condition.right));
        self.binary(Binary::Compare(condition.comparison), left, right)
    }
}
