//! Calls and returns in Cranelift's IR, and the trampoline through which the runtime calls translated code.
//!
//! Every function has the same signature, so any of them can be called through the runtime's table, or end with a
//! tail call of any other. A caller leaves out the last arguments if its callee ignores them.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    self as clif, AbiParam, ExtFuncData, ExternalName, InstBuilder, MemFlagsData, Signature, UserExternalName, types,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use mipsc_core::isa::Reg;
use mipsc_core::memory::State;
use mipsc_native::contract::{ARGUMENTS, Exit, PASSED_ON, Returned, ServiceEntry};
use rustc_hash::FxHashMap;

use super::emit::{Emitter, home, runtime_signature};
use super::translation::Base;
use crate::translate::ir::{Type, Value};

/// The types of the results, in the order of [`Returned`].
const RESULTS: [clif::Type; 3] = [types::I32, types::I64, types::I32];

pub(super) fn signature(arguments: usize, has_all_results: bool) -> Signature {
    let results = if has_all_results { &RESULTS[..] } else { &RESULTS[..1] };
    Signature {
        params: vec![AbiParam::new(types::I32); arguments],
        returns: results.iter().copied().map(AbiParam::new).collect(),
        call_conv: CallConv::Tail,
    }
}

pub(super) struct Calls {
    /// The function's arguments, or the results of the latest call.
    received: Vec<clif::Value>,
    /// The arguments so far for the next call or return.
    arguments: Vec<Option<Value>>,
    pub first_pointer: clif::Value,
    /// The block that passes on the results of a call, and the one that leaves with a status, once they are needed.
    passing_on: Option<clif::Block>,
    leaving: Option<clif::Block>,
    /// The one that has the runtime finish the call.
    resuming: Option<clif::Block>,
    /// The functions that have been declared, by their numbers and how many arguments they get.
    declared: FxHashMap<(usize, usize), clif::FuncRef>,
}

impl Calls {
    pub fn new(parameters: &[clif::Value]) -> Calls {
        Calls {
            received: parameters.to_vec(),
            arguments: Vec::new(),
            first_pointer: parameters[0],
            passing_on: None,
            leaving: None,
            resuming: None,
            declared: FxHashMap::default(),
        }
    }

    pub fn received(&self, position: u8) -> clif::Value {
        self.received[usize::from(position)]
    }

    pub fn add_argument(&mut self, position: u8, value: Value) {
        self.arguments.resize(self.arguments.len().max(usize::from(position) + 1), None);
        self.arguments[usize::from(position)] = Some(value);
    }
}

impl Emitter<'_> {
    fn take_arguments(&mut self) -> Vec<clif::Value> {
        let arguments = std::mem::take(&mut self.calls.arguments);
        arguments.into_iter().map(|given| self.value_or_zero(given)).collect()
    }

    fn value_or_zero(&mut self, value: Option<Value>) -> clif::Value {
        match value {
            Some(value) => self.value(value),
            None => self.constant(Type::I32, 0),
        }
    }

    fn callee_signature(&mut self, arguments: usize) -> clif::SigRef {
        self.builder.import_signature(signature(arguments, true))
    }

    fn declare(&mut self, function: usize, arguments: usize) -> clif::FuncRef {
        if let Some(&declared) = self.calls.declared.get(&(function, arguments)) {
            return declared;
        }
        let name = self.builder.func.declare_imported_user_function(UserExternalName::new(0, function as u32));
        let signature = self.callee_signature(arguments);
        let data = ExtFuncData { name: ExternalName::user(name), signature, colocated: true, patchable: false };
        let declared = self.builder.import_function(data);
        self.calls.declared.insert((function, arguments), declared);
        declared
    }

    /// The code for a guest address, from the runtime's table. Its last entry is for any address outside the text.
    fn look_up(&mut self, target: Value) -> clif::Value {
        let text = &self.target.program.text;
        let address = self.value(target);
        let first = self.constant(Type::I32, text[0].address.into());
        let distance = self.builder.ins().isub(address, first);
        // Rotating takes an unaligned address out of the table's range.
        let word = self.builder.ins().rotr_imm_u(distance, 2);
        let is_inside = self.compare_word(IntCC::UnsignedLessThan, word, self.target.unbroken_words);
        let last = self.constant(Type::I32, text.len() as u64);
        let index = self.builder.ins().select(is_inside, word, last);
        let index = self.builder.ins().uextend(types::I64, index);
        let offset = self.builder.ins().ishl_imm_u(index, i64::from(size_of::<usize>().ilog2()));
        let table = self.load_state(offset_of!(State, targets));
        let place = self.builder.ins().iadd(table, offset);
        self.builder.ins().load(types::I64, MemFlagsData::trusted(), place, 0)
    }

    pub fn call(&mut self, site: u32, target: Value) {
        let arguments = self.take_arguments();
        let call = match self.function.calls[site as usize].callee {
            Some(function) => {
                let callee = self.declare(function, arguments.len());
                self.builder.ins().call(callee, &arguments)
            }
            None => {
                let signature = self.callee_signature(arguments.len());
                let code = self.look_up(target);
                self.builder.ins().call_indirect(signature, code, &arguments)
            }
        };
        self.calls.received = self.builder.inst_results(call).to_vec();
    }

    pub fn call_service(&mut self, entry: ServiceEntry, operand: Value) -> clif::Value {
        let is_short_cut = matches!(entry, ServiceEntry::ShortCut(_));
        let mut signature = runtime_signature(types::I32, if is_short_cut { types::I64 } else { types::I32 });
        if is_short_cut {
            self.calls.arguments.resize(3, None);
            signature.params.extend([AbiParam::new(types::I32); 3]);
        }
        let mut arguments = self.take_arguments();
        arguments.push(self.value(operand));
        arguments.insert(0, self.load_state(offset_of!(State, machine)));
        let signature = self.builder.import_signature(signature);
        let callee = self.load_state(entry.offset());
        let call = self.builder.ins().call_indirect(signature, callee, &arguments);
        self.builder.inst_results(call)[0]
    }

    pub fn tail_call(&mut self, site: u32, target: Value) {
        let arguments = self.take_arguments();
        match self.function.calls[site as usize].callee {
            Some(function) => {
                let callee = self.declare(function, arguments.len());
                self.builder.ins().return_call(callee, &arguments);
            }
            None => {
                let signature = self.callee_signature(arguments.len());
                let code = self.look_up(target);
                self.builder.ins().return_call_indirect(signature, code, &arguments);
            }
        }
    }

    pub fn return_with(&mut self, status: Value) {
        let given = std::mem::take(&mut self.calls.arguments);
        let mut results = vec![self.value_or_zero(given.first().copied().flatten())];
        if self.function.returns_status || self.function.returns_counter {
            results.push(self.value(status));
            results.push(self.value_or_zero(given.get(Returned::StackPointer as usize).copied().flatten()));
        }
        self.builder.ins().return_(&results);
    }

    /// A cold block that takes values of these types.
    fn exit_block(&mut self, types: &[clif::Type]) -> clif::Block {
        let block = self.builder.create_block();
        types.iter().for_each(|&ty| _ = self.builder.append_block_param(block, ty));
        self.builder.set_cold_block(block);
        block
    }

    /// Goes on if the test holds, and otherwise returns what the latest call has.
    pub fn pass_on_unless(&mut self, test: clif::Value) {
        let passing_on = self.calls.passing_on.unwrap_or_else(|| self.exit_block(&RESULTS));
        self.calls.passing_on = Some(passing_on);
        let results: Vec<clif::BlockArg> = self.calls.received.iter().map(|&result| result.into()).collect();
        let rest = self.builder.create_block();
        self.builder.ins().brif(test, rest, &[], passing_on, &results);
        self.continue_in(rest);
    }

    /// Returns a status for the runtime, with every register in its home.
    pub fn leave(&mut self, exit: Exit, status: clif::Value) {
        let leaving = self.calls.leaving.unwrap_or_else(|| self.exit_block(&[types::I64]));
        self.calls.leaving = Some(leaving);
        let mut next = leaving;
        if self.function.is_resumed && matches!(exit, Exit::Missed | Exit::Step | Exit::Cold) {
            next = self.calls.resuming.unwrap_or_else(|| self.exit_block(&[types::I64]));
            self.calls.resuming = Some(next);
        }
        self.builder.ins().jump(next, &[status.into()]);
    }

    fn resume(&mut self, status: clif::Value) -> clif::Value {
        let mut signature = runtime_signature(types::I64, types::I64);
        signature.params.push(AbiParam::new(types::I32));
        let signature = self.builder.import_signature(signature);
        let arguments = [self.load_state(offset_of!(State, dispatcher)), status, self.calls.first_pointer];
        let callee = self.load_state(offset_of!(State, resume));
        let call = self.builder.ins().call_indirect(signature, callee, &arguments);
        self.builder.inst_results(call)[0]
    }

    /// Fills the blocks that [`Emitter::pass_on_unless`] and [`Emitter::leave`] have led to.
    pub fn finish_exits(&mut self) {
        if let Some(passing_on) = self.calls.passing_on {
            self.builder.switch_to_block(passing_on);
            let mut results = self.builder.block_params(passing_on).to_vec();
            let status = &mut results[Returned::Status as usize];
            *status = self.builder.ins().bor_imm_u(*status, PASSED_ON as i64);
            self.builder.ins().return_(&results);
        }
        if let Some((resuming, leaving)) = self.calls.resuming.zip(self.calls.leaving) {
            self.builder.switch_to_block(resuming);
            let status = self.resume(self.builder.block_params(resuming)[0]);
            self.builder.ins().jump(leaving, &[status.into()]);
        }
        if let Some(leaving) = self.calls.leaving {
            self.builder.switch_to_block(leaving);
            let status = self.builder.block_params(leaving)[0];
            let [value, pointer] = [Reg::V0, Reg::SP].map(|register| self.load_register(register, Type::I32));
            self.builder.ins().return_(&[value, status, pointer]);
        }
    }
}

/// The function that the runtime calls. It takes the base and a function's code, and gives that function's status.
pub(super) fn trampoline(isa: &dyn TargetIsa, kind: Base) -> clif::Function {
    let mut output = clif::Function::with_name_signature(Default::default(), runtime_signature(types::I64, types::I64));
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut output, &mut context);
    let start = builder.create_block();
    builder.append_block_params_for_function_params(start);
    builder.switch_to_block(start);
    let &[base, code] = builder.block_params(start) else { unreachable!("the signature has two parameters") };
    // The pinned register belongs to the runtime's code too, which expects to get it back.
    let pinned = (kind == Base::PinnedRegister).then(|| builder.ins().get_pinned_reg(types::I64));
    pinned.inspect(|_| _ = builder.ins().set_pinned_reg(base));
    let flags = MemFlagsData::trusted();
    let arguments = ARGUMENTS.map(|register| builder.ins().load(types::I32, flags, base, home(register)));
    let signature = builder.import_signature(signature(ARGUMENTS.len(), true));
    let call = builder.ins().call_indirect(signature, code, &arguments);
    let results = builder.inst_results(call).to_vec();
    for (register, result) in [(Reg::V0, Returned::Value), (Reg::SP, Returned::StackPointer)] {
        builder.ins().store(flags, results[result as usize], base, home(register));
    }
    pinned.inspect(|&pinned| _ = builder.ins().set_pinned_reg(pinned));
    builder.ins().return_(&[results[Returned::Status as usize]]);
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
    output
}
