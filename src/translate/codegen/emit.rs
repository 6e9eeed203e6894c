//! A [`Function`] to Cranelift's IR: its blocks, the state, guest memory and services.

use std::mem::offset_of;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData, Signature, types};
use cranelift_codegen::isa::CallConv;
use mipsc_core::isa::{Reg, Width};
use mipsc_core::memory::{STATE_OFFSET, State};
use mipsc_native::contract::ServiceEntry;

use super::origins::Origins;
use crate::translate::ir::{AddressParts, Function, Inst, Order, Proven, Target, Type, Value};

pub(super) struct Emitter<'a> {
    pub function: &'a Function,
    pub target: &'a Target<'a>,
    pub cursor: FuncCursor<'a>,
    pub blocks: Vec<clif::Block>,
    pub loop_depths: Vec<u32>,
    pub values: Vec<Option<clif::Value>>,
    /// Addresses and arguments are kept widened, which saves a move at each use.
    wide: Vec<Option<clif::Value>>,
    /// The host address of guest address 0.
    pub base: clif::Value,
    /// The sum that the block's last overflow check made, which need not be made again.
    pub last_checked: Option<(Value, clif::Value)>,
    entry_number: clif::Value,
    service_signature: clif::SigRef,
    pub region_signature: clif::SigRef,
    pub origins: Origins,
}

pub(super) fn clif_type(ty: Type) -> clif::Type {
    match ty {
        Type::I32 => types::I32,
        Type::I64 => types::I64,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
    }
}

fn signature(convention: CallConv, result: clif::Type) -> Signature {
    Signature {
        params: [types::I64, types::I32].map(AbiParam::new).into(),
        returns: vec![AbiParam::new(result)],
        call_conv: convention,
    }
}

pub fn emit(function: &Function, target: &Target, convention: CallConv) -> (clif::Function, Origins) {
    let order = Order::new(function);
    let mut output = clif::Function::with_name_signature(Default::default(), signature(convention, types::I64));
    let start = output.dfg.make_block();
    let (mut blocks, values) = (vec![start; function.blocks.len()], vec![None; function.values.len()]);
    order.blocks[1..].iter().for_each(|&id| blocks[id] = output.dfg.make_block());
    let [base, entry_number] = [types::I64, types::I32].map(|ty| output.dfg.append_block_param(start, ty));
    let service_signature = output.import_signature(signature(convention, types::I32));
    let region_signature = output.import_signature(signature(convention, types::I64));
    let cursor = FuncCursor::new(&mut output);
    let mut emitter = Emitter {
        function,
        target,
        cursor,
        blocks,
        loop_depths: order.loop_depths(),
        wide: values.clone(),
        values,
        last_checked: None,
        base,
        entry_number,
        service_signature,
        region_signature,
        origins: Origins::default(),
    };
    let is_widened = widened_values(function, target, &order);
    emitter.locate(function.blocks[0].address);
    for &id in &order.blocks {
        emitter.begin(emitter.blocks[id]);
        emitter.last_checked = None;
        function.blocks[id].parameters.iter().for_each(|&parameter| emitter.receive(emitter.blocks[id], parameter));
        for &value in &function.blocks[id].insts {
            emitter.locate(function[value].address);
            if is_widened[value.index()] {
                emitter.define_wide(value);
            } else {
                emitter.values[value.index()] = emitter.instruction(value);
            }
        }
        emitter.locate(function.blocks[id].address);
        emitter.end(id);
    }
    let origins = emitter.origins;
    (output, origins)
}

/// Which words are used as addresses, or passed between blocks.
fn widened_values(function: &Function, target: &Target, order: &Order) -> Vec<bool> {
    let mut is_widened = vec![false; function.values.len()];
    for block in order.blocks.iter().map(|&block| &function.blocks[block]) {
        let indices = block.insts.iter().filter_map(|&value| match function[value].inst {
            Inst::Load { address, proven, .. } | Inst::Store { address, proven, .. } => {
                target.address_parts(function, address, proven).index
            }
            _ => None,
        });
        indices
            .chain(block.end.arguments().iter().copied())
            .for_each(|value| is_widened[value.index()] = function[value].ty == Type::I32);
    }
    is_widened
}

fn state_offset(offset: usize) -> i32 {
    STATE_OFFSET + offset as i32
}

fn home(register: Reg) -> i32 {
    state_offset(offset_of!(State, registers) + 4 * register.index())
}

impl Emitter<'_> {
    fn locate(&mut self, address: u32) {
        if self.origins.addresses.last() != Some(&address) {
            self.start_position(address);
        }
    }

    pub fn start_position(&mut self, address: u32) {
        self.cursor.set_srcloc(self.origins.add(address));
    }

    pub fn new_block(&mut self) -> clif::Block {
        self.cursor.func.dfg.make_block()
    }

    pub fn begin(&mut self, block: clif::Block) {
        self.cursor.func.layout.append_block(block);
        self.cursor.goto_bottom(block);
    }

    pub fn begin_cold(&mut self, block: clif::Block) {
        self.begin(block);
        self.cursor.func.layout.set_cold(block);
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> clif::Value {
        match ty {
            Type::I32 => self.cursor.ins().iconst(types::I32, i64::from(bits as u32)),
            Type::I64 => self.cursor.ins().iconst(types::I64, bits as i64),
            Type::F32 => self.cursor.ins().f32const(Ieee32::with_bits(bits as u32)),
            Type::F64 => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
        }
    }

    pub fn value(&mut self, value: Value) -> clif::Value {
        match self.function[value].inst {
            Inst::Const(bits) => self.constant(self.function[value].ty, bits),
            // A pure value that is in no block is computed at each use.
            inst => self.values[value.index()]
                .or_else(|| inst.is_pure().then(|| self.instruction(value))?)
                .expect("a value is defined before it is used"),
        }
    }

    /// The word as an unsigned 64-bit number.
    pub fn widened(&mut self, value: Value) -> clif::Value {
        if let Some(bits) = self.function.bits(value) {
            return self.constant(Type::I64, bits);
        }
        self.wide[value.index()].unwrap_or_else(|| {
            let word = self.value(value);
            self.cursor.ins().uextend(types::I64, word)
        })
    }

    /// A value as an argument of a block.
    pub fn passed(&mut self, value: Value) -> clif::Value {
        if self.function[value].ty == Type::I32 { self.widened(value) } else { self.value(value) }
    }

    fn receive(&mut self, block: clif::Block, parameter: Value) {
        let ty = self.function[parameter].ty;
        let received =
            self.cursor.func.dfg.append_block_param(block, if ty == Type::I32 { types::I64 } else { clif_type(ty) });
        if ty == Type::I32 {
            self.keep_wide(parameter, received)
        } else {
            self.values[parameter.index()] = Some(received)
        }
    }

    fn define_wide(&mut self, word: Value) {
        let wide = if let Inst::Load { width, signed: false, address, proven } = self.function[word].inst {
            self.load(width, false, address, proven, types::I64)
        } else {
            self.values[word.index()] = self.instruction(word);
            self.widened(word)
        };
        self.keep_wide(word, wide);
    }

    fn keep_wide(&mut self, word: Value, wide: clif::Value) {
        self.wide[word.index()] = Some(wide);
        self.values[word.index()] = Some(self.cursor.ins().ireduce(types::I32, wide));
    }

    pub fn store_register(&mut self, register: Reg, value: Value) {
        let value = self.value(value);
        self.cursor.ins().store(MemFlagsData::trusted(), value, self.base, home(register));
    }

    pub fn load_state(&mut self, offset: usize) -> clif::Value {
        self.cursor.ins().load(types::I64, MemFlagsData::trusted(), self.base, state_offset(offset))
    }

    /// The one place that forms a host address: a pointer, a displacement, and the access's flags.
    fn place(&mut self, address: Value, proven: Proven) -> (MemFlagsData, clif::Value, i32) {
        let mut flags = MemFlagsData::new().with_notrap();
        if !proven.is_mapped {
            flags = flags.with_trap_code(Some(self.origins.note_access()));
        }
        let AddressParts { index, scale, offset } = self.target.address_parts(self.function, address, proven);
        let Some(index) = index else { return (flags, self.base, offset) };
        let index = self.widened(index);
        let scaled = if scale == 0 { index } else { self.cursor.ins().ishl_imm_u(index, i64::from(scale)) };
        (flags, self.cursor.ins().iadd(self.base, scaled), offset)
    }

    fn load(&mut self, width: Width, signed: bool, address: Value, proven: Proven, ty: clif::Type) -> clif::Value {
        let (flags, pointer, offset) = self.place(address, proven);
        let builder = self.cursor.ins();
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
    pub fn narrowed(&mut self, value: Value, width: Width) -> clif::Value {
        let ty = match width {
            Width::Byte => types::I8,
            Width::Half => types::I16,
            Width::Word | Width::Double => return self.value(value),
        };
        if let Some(bits) = self.function.bits(value) {
            return self.cursor.ins().iconst(ty, (bits % (1 << ty.bits())) as i64);
        }
        let word = self.value(value);
        self.cursor.ins().ireduce(ty, word)
    }

    fn store(&mut self, width: Width, address: Value, value: Value, proven: Proven) {
        let (value, (flags, pointer, offset)) = (self.narrowed(value, width), self.place(address, proven));
        self.cursor.ins().store(flags, value, pointer, offset);
    }

    fn call_service(&mut self, entry: ServiceEntry, operand: Value) -> clif::Value {
        let callee = self.load_state(offset_of!(State, services) + size_of::<usize>() * entry as usize);
        let arguments = [self.load_state(offset_of!(State, machine)), self.value(operand)];
        let call = self.cursor.ins().call_indirect(self.service_signature, callee, &arguments);
        self.cursor.func.dfg.first_result(call)
    }

    fn count_block(&mut self, word: u32) {
        let (counts, offset) = (self.load_state(offset_of!(State, block_counts)), 8 * word as i32);
        let count = self.cursor.ins().load(types::I64, MemFlagsData::trusted(), counts, offset);
        let count = self.cursor.ins().iadd_imm_s(count, 1);
        self.cursor.ins().store(MemFlagsData::trusted(), count, counts, offset);
    }

    fn instruction(&mut self, value: Value) -> Option<clif::Value> {
        let ty = self.function[value].ty;
        match self.function[value].inst {
            Inst::Const(_) | Inst::Parameter => unreachable!("constants and parameters are not in blocks"),
            Inst::Entry => return Some(self.entry_number),
            Inst::Alias(other) => return Some(self.value(other)),
            _ if let Some((_, sum)) = self.last_checked.filter(|checked| checked.0 == value) => return Some(sum),
            Inst::Binary(op, left, right) => return Some(self.binary(op, left, right)),
            Inst::Unary(op, source) => return Some(self.unary(op, source, ty)),
            Inst::Select(condition, yes, no) => {
                let (condition, yes, no) = (self.truth(condition), self.value(yes), self.value(no));
                return Some(self.cursor.ins().select(condition, yes, no));
            }
            Inst::Get(register) => {
                return Some(self.cursor.ins().load(clif_type(ty), MemFlagsData::trusted(), self.base, home(register)));
            }
            Inst::Load { width, signed, address, proven } => {
                return Some(self.load(width, signed, address, proven, clif_type(ty)));
            }
            Inst::Service { entry, operand, .. } => return Some(self.call_service(entry, operand)),
            Inst::Set(register, new) => self.store_register(register, new),
            Inst::Store { width, address, value, proven } => self.store(width, address, value, proven),
            Inst::Bulk { kind, rises, to, source, bytes } => self.bulk(kind, rises, to, source, bytes),
            Inst::Guard(check, failure) => self.guard(value, check, failure),
            Inst::FarCall { target, resumes_at } => self.far_call(target, resumes_at),
            Inst::Count(word) => self.count_block(word),
        }
        None
    }
}
