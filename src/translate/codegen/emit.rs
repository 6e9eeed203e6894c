//! A [`Function`] to Cranelift's IR: its blocks, the registers' homes and services.
//!
//! Guest words are 32 bits and host addresses are 64. A word that indexes memory is *widened* once, where
//! it is defined, rather than at each use.

use std::mem::offset_of;

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData, Signature, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use mipsc_core::isa::Reg;
use mipsc_core::memory::{STATE_OFFSET, State};
use mipsc_native::contract::ARGUMENTS;

use super::calls::{self, Calls};
use super::live_ranges::{Current, LoopCopies};
use super::origins::Origins;
use super::translation::Base;
use crate::translate::analysis::{Loops, Order};
use crate::translate::ir::{BlockId, End, Function, Inst, Style, Target, Type, Value};

const LONGEST_SHORT_LEAF: usize = 80;

pub(super) struct Emitter<'a> {
    pub function: &'a Function,
    pub target: &'a Target<'a>,
    pub builder: FunctionBuilder<'a>,
    pub blocks: Vec<clif::Block>,
    pub loops: Loops,
    /// Each parameter of a block is a variable, which the builder turns into a parameter of its own.
    variables: Vec<Option<Variable>>,
    is_widened: Vec<bool>,
    pub values: Vec<Option<clif::Value>>,
    /// The same values as 64 bits, for those that are widened.
    pub wide: Vec<Option<clif::Value>>,
    base: Base,
    /// The sum that the block's last overflow check made, which need not be made again.
    pub last_checked: Option<(Value, clif::Value)>,
    /// In a big-endian program, what the block's loads gave before their bytes were reversed.
    pub unswapped: Vec<(Value, clif::Value)>,
    pub calls: Calls,
    puts_frame_away: bool,
    /// In compiler output: the place on the host's stack that holds the frame's address.
    frame_slot: Option<clif::StackSlot>,
    pub origins: Origins,
    copies: LoopCopies,
}

pub(super) fn clif_type(ty: Type) -> clif::Type {
    match ty {
        Type::I32 => types::I32,
        Type::I64 => types::I64,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
    }
}

/// The runtime and the code call one another by the System V convention on every system, Windows included.
pub(super) fn runtime_signature(second: clif::Type, result: clif::Type) -> Signature {
    Signature {
        params: [types::I64, second].map(AbiParam::new).into(),
        returns: vec![AbiParam::new(result)],
        call_conv: CallConv::SystemV,
    }
}

pub fn emit(function: &Function, target: &Target, isa: &dyn TargetIsa, base: Base) -> (clif::Function, Origins) {
    let order = function.order();
    let count = function.values.len();
    let signature = calls::signature(ARGUMENTS.len(), function.returns_status || function.returns_counter);
    let mut output = clif::Function::with_name_signature(Default::default(), signature);
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut output, &mut context);
    let start = builder.create_block();
    let mut blocks = vec![start; function.blocks.len()];
    order.blocks[1..].iter().for_each(|&id| blocks[id] = builder.create_block());
    builder.append_block_params_for_function_params(start);
    let loops = order.loops();
    let mut emitter = Emitter {
        function,
        target,
        blocks,
        copies: LoopCopies::plan(function, target, &order, &loops),
        loops,
        variables: vec![None; count],
        is_widened: widened_values(function, target, &order),
        wide: vec![None; count],
        values: vec![None; count],
        last_checked: None,
        unswapped: Vec::new(),
        base,
        calls: Calls::new(builder.block_params(start)),
        puts_frame_away: target.style == Style::Conventional && !is_short_leaf(function, &order),
        frame_slot: None,
        origins: Origins::default(),
        builder,
    };
    emitter.locate(function.blocks[0].address);
    order.blocks.iter().for_each(|&id| emitter.block(id));
    emitter.finish_exits();
    let Emitter { mut builder, origins, .. } = emitter;
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
    (output, origins)
}

/// Whether a function makes no calls, and is too short to run out of registers.
fn is_short_leaf(function: &Function, order: &Order) -> bool {
    let mut insts = function.insts_of(&order.blocks).enumerate();
    insts.all(|(position, value)| position < LONGEST_SHORT_LEAF && !function[value].inst.is_call())
}

/// Which words index memory, or are passed on to a parameter that does.
fn widened_values(function: &Function, target: &Target, order: &Order) -> Vec<bool> {
    let (mut is_widened, mut sources) = (vec![false; function.values.len()], vec![Vec::new(); function.values.len()]);
    for end in order.blocks.iter().map(|&block| &function.blocks[block].end) {
        let End::Goto(next, arguments) = end else { continue };
        function.blocks[*next].parameters.iter().zip(arguments).for_each(|(to, &from)| sources[to.index()].push(from));
    }
    let index = |value| match function[value].inst {
        Inst::Load { address, proven, .. } | Inst::Store { address, proven, .. } => {
            target.address_parts(function, address, proven).index
        }
        _ => None,
    };
    let mut pending: Vec<Value> = function.insts_of(&order.blocks).filter_map(index).collect();
    while let Some(value) = pending.pop() {
        is_widened[value.index()] = true;
        pending.append(&mut sources[value.index()]);
    }
    is_widened
}

pub(super) fn state_offset(offset: usize) -> i32 {
    STATE_OFFSET + offset as i32
}

pub(super) fn home(register: Reg) -> i32 {
    state_offset(offset_of!(State, registers) + 4 * register.index())
}

impl Emitter<'_> {
    fn block(&mut self, id: BlockId) {
        let (function, block) = (self.function, &self.function.blocks[id]);
        self.builder.switch_to_block(self.blocks[id]);
        if block.is_cold && id != 0 {
            self.builder.set_cold_block(self.blocks[id]);
        }
        self.last_checked = None;
        self.unswapped.clear();
        self.exchange_copies(id);
        if self.loops.around(id).is_none_or(|around| !self.copies.has_frame(around.header, function)) {
            self.forget_frame();
        }
        // All the variables are read before any instruction is added, as the builder needs.
        let variables: Vec<Variable> = block.parameters.iter().map(|&parameter| self.variable(parameter)).collect();
        let received: Vec<clif::Value> = variables.into_iter().map(|variable| self.builder.use_var(variable)).collect();
        for (&parameter, received) in block.parameters.iter().zip(received) {
            if self.is_widened[parameter.index()] {
                self.keep_wide(parameter, received);
            } else {
                self.values[parameter.index()] = Some(received);
            }
        }
        for &value in &block.insts {
            self.locate(function[value].address);
            if self.is_widened[value.index()] {
                self.define_wide(value);
            } else {
                self.values[value.index()] = self.instruction(value);
            }
            if function[value].inst.is_call() {
                self.forget_frame();
            } else if Some(value) == function.frame && self.puts_frame_away {
                self.put_frame_away(value);
            }
        }
        self.locate(block.address);
        self.end(id);
        self.exchange_copies(id);
    }

    /// The frame's address is wanted all through a function, which the register allocator deals with worst. So it is
    /// kept in memory, and each block that wants it loads it once.
    fn put_frame_away(&mut self, frame: Value) {
        let slot =
            self.builder.create_sized_stack_slot(clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, 8, 3));
        let wide = self.widened(frame);
        self.builder.ins().stack_store(types::I64, wide, slot, 0);
        self.frame_slot = Some(slot);
    }

    fn forget_frame(&mut self) {
        if let Some(frame) = self.function.frame.filter(|_| self.frame_slot.is_some()) {
            self.values[frame.index()] = None;
            self.wide[frame.index()] = None;
        }
    }

    /// Makes sure that a value has its host values, if it is the frame's address.
    fn fetch_frame(&mut self, value: Value) {
        if let Some(slot) =
            self.frame_slot.filter(|_| Some(value) == self.function.frame && self.wide[value.index()].is_none())
        {
            let wide = self.builder.ins().stack_load(types::I64, types::I64, slot, 0);
            self.keep_wide(value, wide);
        }
    }

    pub fn copy_for_loop(&mut self, from: BlockId, to: BlockId) {
        if let Some(frame) = self.function.frame.filter(|_| self.copies.has_frame(to, self.function)) {
            self.fetch_frame(frame);
        }
        let current = Current { values: &mut self.values, wide: &mut self.wide };
        self.copies.make((from, to), &mut self.builder, current);
    }

    fn exchange_copies(&mut self, block: BlockId) {
        if let Some(around) = self.loops.around(block) {
            let current = Current { values: &mut self.values, wide: &mut self.wide };
            self.copies.exchange(around.header, current);
        }
    }

    fn locate(&mut self, address: u32) {
        if self.origins.addresses.last() != Some(&address) {
            self.start_position(address);
        }
    }

    pub fn start_position(&mut self, address: u32) {
        self.builder.set_srcloc(self.origins.add(address));
    }

    pub fn is_cold(&self) -> bool {
        self.builder.current_block().is_some_and(|block| self.builder.func.layout.is_cold(block))
    }

    /// Goes on in a block that is as hot or as cold as the current one.
    pub fn continue_in(&mut self, block: clif::Block) {
        if self.is_cold() { self.begin_cold(block) } else { self.builder.switch_to_block(block) }
    }

    pub fn begin_cold(&mut self, block: clif::Block) {
        self.builder.switch_to_block(block);
        self.builder.set_cold_block(block);
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> clif::Value {
        match ty {
            Type::I32 => self.builder.ins().iconst(types::I32, i64::from(bits as u32)),
            Type::I64 => self.builder.ins().iconst(types::I64, bits as i64),
            Type::F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            Type::F64 => self.builder.ins().f64const(Ieee64::with_bits(bits)),
        }
    }

    pub fn value(&mut self, value: Value) -> clif::Value {
        self.fetch_frame(value);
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
        self.fetch_frame(value);
        self.wide[value.index()].unwrap_or_else(|| {
            let word = self.value(value);
            self.builder.ins().uextend(types::I64, word)
        })
    }

    fn variable(&mut self, parameter: Value) -> Variable {
        let ty = if self.is_widened[parameter.index()] { types::I64 } else { clif_type(self.function[parameter].ty) };
        *self.variables[parameter.index()].get_or_insert_with(|| self.builder.declare_var(ty))
    }

    /// Gives a parameter its value for the jump that follows.
    pub fn pass(&mut self, parameter: Value, argument: Value) {
        let passed = if self.is_widened[parameter.index()] { self.widened(argument) } else { self.value(argument) };
        let variable = self.variable(parameter);
        self.builder.def_var(variable, passed);
    }

    /// A variable for a loop or a choice within the code of one instruction, with its first value.
    pub fn local(&mut self, first: clif::Value) -> Variable {
        let variable = self.builder.declare_var(self.builder.func.dfg.value_type(first));
        self.builder.def_var(variable, first);
        variable
    }

    fn define_wide(&mut self, word: Value) {
        let wide = if let Inst::Load { signed: false, .. } = self.function[word].inst {
            self.load(word, types::I64)
        } else if self.function[word].inst == Inst::Frame {
            let pointer = self.builder.ins().uextend(types::I64, self.calls.first_pointer);
            let distance = self.load_state(offset_of!(State, private_stack));
            self.builder.ins().iadd(pointer, distance)
        } else {
            self.values[word.index()] = self.instruction(word);
            self.widened(word)
        };
        self.keep_wide(word, wide);
    }

    fn keep_wide(&mut self, word: Value, wide: clif::Value) {
        self.wide[word.index()] = Some(wide);
        self.values[word.index()] = Some(self.builder.ins().ireduce(types::I32, wide));
    }

    /// The host address of guest address 0. Asking afresh at each use lets the x86 pass drop the copy.
    pub fn base(&mut self) -> clif::Value {
        match self.base {
            Base::FramePointer => self.builder.ins().get_frame_pointer(types::I64),
            Base::PinnedRegister => self.builder.ins().get_pinned_reg(types::I64),
        }
    }

    /// The host address at this distance from the base.
    pub fn past_base(&mut self, distance: clif::Value) -> clif::Value {
        let base = self.base();
        self.builder.ins().iadd(base, distance)
    }

    pub fn store_register(&mut self, register: Reg, value: Value) {
        let (value, base) = (self.value(value), self.base());
        self.builder.ins().store(MemFlagsData::trusted(), value, base, home(register));
    }

    pub fn load_register(&mut self, register: Reg, ty: Type) -> clif::Value {
        let base = self.base();
        self.builder.ins().load(clif_type(ty), MemFlagsData::trusted(), base, home(register))
    }

    pub fn load_state(&mut self, offset: usize) -> clif::Value {
        let base = self.base();
        self.builder.ins().load(types::I64, MemFlagsData::trusted(), base, state_offset(offset))
    }

    fn count_block(&mut self, word: u32) {
        let (counts, offset) = (self.load_state(offset_of!(State, block_counts)), 8 * word as i32);
        let count = self.builder.ins().load(types::I64, MemFlagsData::trusted(), counts, offset);
        let count = self.builder.ins().iadd_imm_s(count, 1);
        self.builder.ins().store(MemFlagsData::trusted(), count, counts, offset);
    }

    fn instruction(&mut self, value: Value) -> Option<clif::Value> {
        let ty = self.function[value].ty;
        match self.function[value].inst {
            Inst::Const(_) | Inst::Parameter => unreachable!("constants and parameters are not in blocks"),
            Inst::Received(position) => return Some(self.calls.received(position)),
            Inst::Frame => return Some(self.calls.first_pointer),
            Inst::Alias(other) => return Some(self.value(other)),
            _ if let Some((_, sum)) = self.last_checked.filter(|checked| checked.0 == value) => return Some(sum),
            Inst::Binary(op, left, right) => return Some(self.binary(op, left, right)),
            Inst::Unary(op, source) => return Some(self.unary(op, source, ty)),
            Inst::Select(condition, yes, no) if let Some(sides) = self.function.extreme(condition, yes, no) => {
                return Some(self.extreme(sides));
            }
            Inst::Select(condition, yes, no) => {
                let (condition, yes, no) = (self.truth(condition), self.value(yes), self.value(no));
                return Some(self.builder.ins().select(condition, yes, no));
            }
            Inst::Get(register) => return Some(self.load_register(register, ty)),
            Inst::Load { .. } => return Some(self.load(value, clif_type(ty))),
            Inst::Service { entry, operand, .. } => return Some(self.call_service(entry, operand)),
            Inst::Set(register, new) => self.store_register(register, new),
            Inst::Store { width, address, value, proven } => self.store(width, address, value, proven),
            Inst::Bulk { kind, rises, to, source, bytes } => self.bulk(kind, rises, to, source, bytes),
            Inst::Guard(check, failure) => self.guard(value, check, failure),
            Inst::Argument(position, argument) => self.calls.add_argument(position, argument),
            Inst::Call { site, target } => self.call(site, target),
            Inst::Release(_) | Inst::Forget(_) => {}
            Inst::Count(word) => self.count_block(word),
        }
        None
    }
}
