//! Loads and stores.

use mipsc_core::isa::{Address, Op, Side, Width};
use mipsc_core::memory::{READABLE, WRITABLE};

use super::Lifter;
use crate::translate::ir::{Binary, Check, Inst, Proven, Type, Value};

impl Lifter<'_> {
    /// Whether the instruction being lifted is an `lwl` or one of its kin, which never fault for their alignment.
    fn is_in_unaligned_access(&self) -> bool {
        matches!(self.target.op_at(self.address), Some(Op::LoadPart { .. } | Op::StorePart { .. }))
    }

    /// Checks alignment. Whether the address is mapped is left to the host's page protection, unless the
    /// program may go on after the fault, which needs its registers.
    fn check_access(&mut self, address: Value, width: Width, needed: u8) {
        let alignment = if width == Width::Double { self.target.rules.double_alignment as u8 } else { width as u8 };
        if alignment > 1 && !self.is_in_unaligned_access() {
            self.require(Check::Aligned(address, alignment));
        }
        if self.target.faults_resume {
            for offset in (0..width as u64).step_by(alignment.into()) {
                let part = self.with(Binary::Add, address, offset);
                self.require(Check::Mapped(part, needed));
            }
        }
    }

    fn load(&mut self, address: Value, width: Width, signed: bool, ty: Type) -> Value {
        self.emit(Inst::Load { width, signed, address, proven: Proven::default() }, ty)
    }

    pub(super) fn store(&mut self, address: Value, width: Width, value: Value) {
        self.effect(Inst::Store { width, address, value, proven: Proven::default() });
    }

    pub(super) fn access(&mut self, op: Op, address: Address) {
        let (base, offset) = (self.read(address.base), self.source(address.offset));
        let address = self.binary(Binary::Add, base, offset);
        match op {
            Op::Load { width, signed, dest, .. } => {
                self.check_access(address, width, READABLE);
                if width == Width::Double {
                    let value = self.load(address, width, false, Type::F64);
                    return self.set(dest, value);
                }
                let mut value = self.load(address, width, signed, if dest.is_float() { Type::F32 } else { Type::I32 });
                if let Some(guess) = self.scope.constants.loaded(self.address).filter(|_| !dest.is_float()) {
                    value = self.assume_equal(value, guess);
                }
                self.write(dest, value);
            }
            Op::Store { width, source, .. } => {
                self.check_access(address, width, WRITABLE);
                let is_whole = width == Width::Double || self.target.type_of(self.target.variable(source)) != Type::F64;
                let value = if is_whole { self.get(source) } else { self.read(source) };
                self.store(address, width, value);
            }
            Op::StoreConditional { source, .. } => {
                self.check_access(address, Width::Word, WRITABLE);
                let (value, one) = (self.read(source), self.word(1));
                self.store(address, Width::Word, value);
                self.set(source, if self.target.rules.sc_reports_success { one } else { value });
            }
            Op::LoadPart { side, dest, .. } => {
                let (_, word, distance) = self.enclosing_word(address, side, READABLE);
                let old = self.read(dest);
                let merged = self.merge(
                    if side == Side::Left { Binary::ShiftLeft } else { Binary::ShiftRight },
                    distance,
                    word,
                    old,
                );
                self.write(dest, merged);
            }
            Op::StorePart { side, source, .. } => {
                let (start, word, distance) = self.enclosing_word(address, side, WRITABLE);
                let new = self.read(source);
                let merged = self.merge(
                    if side == Side::Left { Binary::ShiftRight } else { Binary::ShiftLeft },
                    distance,
                    new,
                    word,
                );
                self.store(start, Width::Word, merged);
            }
            _ => unreachable!("{op:?} has no address"),
        }
    }

    /// For an unaligned access: its word's address and contents, and how many bits its data shifts.
    fn enclosing_word(&mut self, address: Value, side: Side, needed: u8) -> (Value, Value, Value) {
        let (start, within) = (self.with(Binary::And, address, !3), self.with(Binary::And, address, 3));
        self.check_access(start, Width::Word, needed);
        let bytes = self.with(Binary::Xor, within, if side == Side::Left { 3 } else { 0 });
        (start, self.load(start, Width::Word, false, Type::I32), self.with(Binary::ShiftLeft, bytes, 3))
    }

    /// `new` shifted, with the bits that the shift vacates taken from `old`.
    fn merge(&mut self, shift: Binary, distance: Value, new: Value, old: Value) -> Value {
        let ones = self.word(!0);
        let (mask, shifted) = (self.binary(shift, ones, distance), self.binary(shift, new, distance));
        self.blend(mask, shifted, old)
    }
}
