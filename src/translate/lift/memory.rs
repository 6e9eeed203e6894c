//! Loads and stores.

use mipsc_core::isa::{Address, Op, Side, Width};
use mipsc_core::memory::{READABLE, WRITABLE};

use super::Lifter;
use crate::translate::ir::{Binary, Check, Inst, Proven, Type, Value};

impl Lifter<'_> {
    /// Whether the instruction being lifted may reach any address: it is compiler output, or an `lwl` or its kin.
    fn may_be_unaligned(&self) -> bool {
        let program = self.target.program;
        matches!(self.target.op_at(self.address), Some(Op::LoadPart { .. } | Op::StorePart { .. }))
            || program.index_of(self.address).is_some_and(|index| program.is_compiler_output(index))
    }

    /// In optimistic code, where in the frame the access that is being lifted goes, if it goes there.
    fn frame_offset(&self) -> Option<u64> {
        let offset = self.scope.frames?.offset_of(self.target.program.index_of(self.address)?)?;
        Some((self.scope.graph.nodes[self.node].depth + offset) as u64)
    }

    /// Forms an access's address, and checks it.
    fn locate(&mut self, address: Address, width: Width, needed: u8) -> Value {
        if let (Some(frame), Some(offset)) = (self.function.frame, self.frame_offset()) {
            // The proof of the frames has shown that words are aligned.
            if width == Width::Double {
                let guest_address = self.with(Binary::Add, self.first_pointer, offset);
                self.check_access(guest_address, width, needed);
            }
            return self.with(Binary::Add, frame, offset);
        }
        let sum = self.sum(address);
        self.check_access(sum, width, needed);
        sum
    }

    fn sum(&mut self, address: Address) -> Value {
        let base = self.read(address.base);
        let offset = self.source(address.offset);
        self.binary(Binary::Add, base, offset)
    }

    /// Checks alignment. Whether the address is mapped is left to the host's page protection, unless the
    /// program may go on after the fault, which needs its registers.
    fn check_access(&mut self, address: Value, width: Width, needed: u8) {
        let alignment = if width == Width::Double { self.target.rules.double_alignment as u8 } else { width as u8 };
        // A check of the page table covers only an aligned access, so the interpreter has to complete any other.
        if alignment > 1 && (self.target.faults_resume || !self.may_be_unaligned()) {
            self.require(Check::Aligned(address, alignment));
        }
        if self.target.faults_resume {
            for offset in (0..width as u64).step_by(alignment.into()) {
                let part = self.with(Binary::Add, address, offset);
                self.require(Check::Mapped(part, needed));
            }
        }
    }

    pub(super) fn load(&mut self, address: Value, width: Width, signed: bool, ty: Type) -> Value {
        self.emit(Inst::Load { width, signed, address, proven: Proven::default() }, ty)
    }

    pub(super) fn store(&mut self, address: Value, width: Width, value: Value) {
        self.effect(Inst::Store { width, address, value, proven: Proven::default() });
    }

    pub(super) fn access(&mut self, op: Op, address: Address) {
        match op {
            Op::Load { width, signed, dest, .. } => {
                let address = self.locate(address, width, READABLE);
                if width == Width::Double {
                    let value = self.load(address, width, false, Type::F64);
                    return self.set(dest, value);
                }
                let value = self.load(address, width, signed, if dest.is_float() { Type::F32 } else { Type::I32 });
                self.write(dest, value);
            }
            Op::Store { width, source, .. } => {
                let address = self.locate(address, width, WRITABLE);
                let is_single = source.is_float() && width != Width::Double;
                let value = if is_single { self.read_single(source) } else { self.get(source) };
                self.store(address, width, value);
            }
            Op::StoreConditional { source, .. } => {
                let address = self.locate(address, Width::Word, WRITABLE);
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
    fn enclosing_word(&mut self, address: Address, side: Side, needed: u8) -> (Value, Value, Value) {
        let address = self.sum(address);
        let (start, within) = (self.with(Binary::And, address, !3), self.with(Binary::And, address, 3));
        self.check_access(start, Width::Word, needed);
        let bytes = self.with(
            Binary::Xor,
            within,
            if (side == Side::Left) != self.target.program.order.is_big() { 3 } else { 0 },
        );
        (start, self.load(start, Width::Word, false, Type::I32), self.with(Binary::ShiftLeft, bytes, 3))
    }

    /// `new` shifted, with the bits that the shift vacates taken from `old`.
    fn merge(&mut self, shift: Binary, distance: Value, new: Value, old: Value) -> Value {
        let ones = self.word(!0);
        let (mask, shifted) = (self.binary(shift, ones, distance), self.binary(shift, new, distance));
        self.blend(mask, shifted, old)
    }
}
