//! Guest registers as values.

use mipsc_core::isa::{Condition, Op, Reg, Source};

use super::Lifter;
use crate::translate::ir::{Binary, Inst, Style, Type, Unary, Value};

impl Lifter<'_> {
    pub(super) fn get(&mut self, variable: Reg) -> Value {
        if variable == Reg::ZERO {
            return self.word(0);
        }
        if variable == Reg::GP && !self.target.habits.writes_global_pointer && !self.target.keeps_state {
            return self.word(self.target.program.layout.global_pointer);
        }
        let value = self.variables[variable.index()]
            .unwrap_or_else(|| self.emit(Inst::Get(variable), self.target.type_of(variable)));
        *self.variables[variable.index()].insert(value)
    }

    pub(super) fn set(&mut self, variable: Reg, value: Value) {
        if variable != Reg::ZERO {
            let value = self.cast(value, self.target.type_of(variable));
            self.variables[variable.index()] = Some(value);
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

    /// The single in a floating-point register.
    pub(super) fn read_single(&mut self, register: Reg) -> Value {
        let whole = self.get(self.target.variable(register));
        if self.function[whole].ty == Type::F64 && register == register.pair() {
            return self.emit(Inst::Unary(Unary::Narrow, whole), Type::F32);
        }
        let bits = if self.function[whole].ty == Type::F64 { self.read(register) } else { whole };
        self.cast(bits, Type::F32)
    }

    /// Whether nothing reads what a register holds after the instruction that is being lifted. It has to be one that
    /// the function writes somewhere, or a caller may be counting on its home.
    fn is_dead(&self, register: Reg) -> bool {
        let block = self.block_of(self.node);
        let done = (self.address - block.address) as usize / 4 + 1;
        let mut rest = self.scope.blocks.ops_of(block)[done..].iter();
        let next_use = rest.find(|op| **op == Op::Syscall || (op.usage().reads | op.usage().writes).contains(register));
        let is_live = match next_use {
            Some(op) => *op == Op::Syscall || op.usage().reads.contains(register),
            None => self.registers.live_at_end[self.node].contains(register),
        };
        !is_live && self.written.contains(register) && self.target.style != Style::Exact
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
        if register == variable && self.is_dead(register.next()) {
            let single = self.cast(value, Type::F32);
            let whole = self.emit(Inst::Unary(Unary::Widen, single), Type::F64);
            return self.set(variable, whole);
        }
        let bits = self.cast(value, Type::I32);
        let other = self.read(Reg(register.0 ^ 1));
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
