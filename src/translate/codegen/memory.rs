//! Loads and stores of guest memory in Cranelift's IR. Only here does the program's byte order show.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use mipsc_core::isa::{Op, Width};

use super::emit::Emitter;
use super::origins::GUESS_FAILED;
use crate::translate::ir::{AddressParts, Inst, Proven, Value};

fn integer_type(width: Width) -> clif::Type {
    match width {
        Width::Byte => types::I8,
        Width::Half => types::I16,
        Width::Word => types::I32,
        Width::Double => types::I64,
    }
}

impl Emitter<'_> {
    /// The one place that forms a host address: a pointer, a displacement, and the access's flags.
    fn place(&mut self, address: Value, proven: Proven) -> (MemFlagsData, clif::Value, i32) {
        let mut flags = MemFlagsData::new().with_notrap();
        if !proven.is_mapped {
            // An access that stands for two instructions cannot say which of them has faulted.
            let op = self.origins.addresses.last().and_then(|&address| self.target.op_at(address));
            let is_joined = !matches!(op, Some(Op::Load { .. } | Op::Store { .. })) && self.target.is_optimistic();
            flags = flags.with_trap_code(Some(if is_joined { GUESS_FAILED } else { self.origins.note_access() }));
        }
        let AddressParts { index, scale, offset } = self.target.address_parts(self.function, address, proven);
        let Some(index) = index else { return (flags, self.base(), offset) };
        let index = self.widened(index);
        let scaled = if scale == 0 { index } else { self.builder.ins().ishl_imm_u(index, i64::from(scale)) };
        (flags, self.past_base(scaled), offset)
    }

    /// Does the load that defines a value, and gives it as this type.
    pub fn load(&mut self, value: Value, ty: clif::Type) -> clif::Value {
        let Inst::Load { width, signed, address, proven } = self.function[value].inst else {
            unreachable!("only loads are passed here")
        };
        let (flags, pointer, offset) = self.place(address, proven);
        if self.is_swapped(width) {
            let bytes = self.builder.ins().load(integer_type(width), flags, pointer, offset);
            self.unswapped.push((value, bytes));
            let number = self.builder.ins().bswap(bytes);
            return match ty {
                types::F32 | types::F64 => self.builder.ins().bitcast(ty, MemFlagsData::new(), number),
                _ if ty == integer_type(width) => number,
                _ if signed => self.builder.ins().sextend(ty, number),
                _ => self.builder.ins().uextend(ty, number),
            };
        }
        let builder = self.builder.ins();
        match (width, signed) {
            (Width::Byte, true) => builder.sload8(ty, flags, pointer, offset),
            (Width::Byte, false) => builder.uload8(ty, flags, pointer, offset),
            (Width::Half, true) => builder.sload16(ty, flags, pointer, offset),
            (Width::Half, false) => builder.uload16(ty, flags, pointer, offset),
            (Width::Word, _) if ty == types::I64 => builder.uload32(flags, pointer, offset),
            (Width::Word | Width::Double, _) => builder.load(ty, flags, pointer, offset),
        }
    }

    /// As much of a value as is stored at this width. A constant stays one, for the store to hold.
    fn narrowed(&mut self, value: Value, width: Width) -> clif::Value {
        let ty = match width {
            Width::Byte => types::I8,
            Width::Half => types::I16,
            Width::Word | Width::Double => return self.value(value),
        };
        if let Some(bits) = self.function.bits(value) {
            return self.builder.ins().iconst(ty, (bits % (1 << ty.bits())) as i64);
        }
        let word = self.value(value);
        self.builder.ins().ireduce(ty, word)
    }

    /// Whether an access has to reverse its bytes. Every host is little-endian.
    fn is_swapped(&self, width: Width) -> bool {
        self.target.program.order.is_big() && width != Width::Byte
    }

    /// What the host has to store so that guest memory holds a value.
    pub fn stored_form(&mut self, value: Value, width: Width) -> clif::Value {
        if !self.is_swapped(width) {
            return self.narrowed(value, width);
        }
        let ty = integer_type(width);
        if let Some(bits) = self.function.bits(value) {
            return self.builder.ins().iconst(ty, (bits.swap_bytes() >> (64 - ty.bits())) as i64);
        }
        // What is only being copied need not be swapped at all.
        let is_same =
            |loaded: &&(Value, clif::Value)| loaded.0 == value && self.builder.func.dfg.value_type(loaded.1) == ty;
        if let Some(&(_, bytes)) = self.unswapped.iter().rev().find(is_same) {
            return bytes;
        }
        let mut number = self.narrowed(value, width);
        if self.builder.func.dfg.value_type(number) != ty {
            number = self.builder.ins().bitcast(ty, MemFlagsData::new(), number);
        }
        self.builder.ins().bswap(number)
    }

    pub fn store(&mut self, width: Width, address: Value, value: Value, proven: Proven) {
        let value = self.stored_form(value, width);
        let (flags, pointer, offset) = self.place(address, proven);
        self.builder.ins().store(flags, value, pointer, offset);
    }
}
