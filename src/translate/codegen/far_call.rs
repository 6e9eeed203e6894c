//! A call from one region to another on the host's stack, where the processor predicts its return.
//!
//! The code looks its target up in the runtime's tables, as the dispatcher would. The guest's registers are in
//! their homes by then, so if anything unusual happens it can simply return, and so can its callers in turn.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use mipsc_core::memory::State;
use mipsc_native::contract::{Entry, Exit, Tables};

use super::emit::Emitter;
use crate::translate::ir::{Type, Value};

impl Emitter<'_> {
    /// The address of an element of one of the state's tables.
    fn element<T>(&mut self, table: usize, index: clif::Value) -> clif::Value {
        const { assert!(size_of::<T>().is_power_of_two()) };
        let (start, index) = (self.load_state(table), self.builder.ins().uextend(types::I64, index));
        let offset = self.builder.ins().ishl_imm_u(index, i64::from(size_of::<T>().ilog2()));
        self.builder.ins().iadd(start, offset)
    }

    /// The position in the text of a guest address. If it has none, this goes to `refused`.
    fn word_of_text(&mut self, address: clif::Value, refused: clif::Block) -> clif::Value {
        let first = self.constant(Type::I32, self.target.program.text[0].address.into());
        let distance = self.builder.ins().isub(address, first);
        let word = self.builder.ins().rotr_imm_u(distance, 2);
        let is_outside = self.compare_word(IntCC::UnsignedGreaterThanOrEqual, word, self.target.unbroken_words);
        self.branch_off(is_outside, refused);
        word
    }

    /// The entry at a position in the text. If there is none, this goes to `refused`.
    fn find_entry(&mut self, word: clif::Value, refused: clif::Block) -> clif::Value {
        let place = self.element::<u32>(offset_of!(State, resume), word);
        let entry = self.builder.ins().load(types::I32, MemFlagsData::trusted(), place, 0);
        let is_missing = self.compare_word(IntCC::Equal, entry, Tables::NO_ENTRY);
        self.branch_off(is_missing, refused);
        entry
    }

    fn call_entry(&mut self, entry: clif::Value) -> clif::Value {
        let (place, flags) = (self.element::<Entry>(offset_of!(State, entries), entry), MemFlagsData::trusted());
        let offset = self.builder.ins().uload32(flags, place, offset_of!(Entry, offset) as i32);
        let number = self.builder.ins().load(types::I32, flags, place, offset_of!(Entry, number) as i32);
        let code = self.load_state(offset_of!(State, code));
        let region = self.builder.ins().iadd(code, offset);
        let base = self.base();
        let call = self.builder.ins().call_indirect(self.region_signature, region, &[base, number]);
        self.builder.inst_results(call)[0]
    }

    pub fn far_call(&mut self, target: Value, resumes_at: u32) {
        let [refused, calling, strayed, passing_on, returned] = [(); 5].map(|()| self.builder.create_block());
        let (pointer, floor) =
            (self.builder.ins().get_stack_pointer(types::I64), self.load_state(offset_of!(State, stack_floor)));
        let is_too_deep = self.builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, pointer, floor);
        self.branch_off(is_too_deep, refused);
        let word = match self.function.bits(target).and_then(|address| self.target.program.index_of(address as u32)) {
            Some(word) => self.constant(Type::I32, word as u64),
            None => {
                let address = self.value(target);
                self.word_of_text(address, refused)
            }
        };
        let first = self.find_entry(word, refused);
        let wanted = self.local(first);
        self.builder.ins().jump(calling, &[]);

        self.builder.switch_to_block(calling);
        let entry = self.builder.use_var(wanted);
        let result = self.call_entry(entry);
        let expected = self.constant(Type::I64, (Exit::Jump as u64) << 32 | u64::from(resumes_at));
        let is_expected = self.builder.ins().icmp(IntCC::Equal, result, expected);
        self.builder.ins().brif(is_expected, returned, &[], strayed, &[]);

        // A routine that is split between regions goes on in the next of them.
        self.begin_cold(strayed);
        let (exit, next) = (self.builder.ins().ushr_imm_u(result, 32), self.builder.ins().ireduce(types::I32, result));
        let enter = self.constant(Type::I64, Exit::Enter as u64);
        let goes_on = self.builder.ins().icmp(IntCC::Equal, exit, enter);
        self.builder.def_var(wanted, next);
        self.builder.ins().brif(goes_on, calling, &[], passing_on, &[]);
        self.begin_cold(passing_on);
        if self.target.is_optimistic {
            // So does one that ends with a tail call, or a jump through a table that is split between regions.
            let (jump, looking, unknown) =
                (self.constant(Type::I64, Exit::Jump as u64), self.builder.create_block(), self.builder.create_block());
            let is_jump = self.builder.ins().icmp(IntCC::Equal, exit, jump);
            self.builder.ins().brif(is_jump, looking, &[], unknown, &[]);
            self.begin_cold(looking);
            let word = self.word_of_text(next, unknown);
            let entry = self.find_entry(word, unknown);
            self.builder.def_var(wanted, entry);
            self.builder.ins().jump(calling, &[]);
            self.begin_cold(unknown);
        }
        self.builder.ins().return_(&[result]);

        self.begin_cold(refused);
        let address = self.widened(target);
        self.leave(Exit::Jump, address);
        self.builder.switch_to_block(returned);
    }
}
