//! Guards, branches and exits in Cranelift's IR.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData, MemFlagsData, types};
use mipsc_core::memory::{PAGE, PAGE_TABLE_OFFSET, State};
use mipsc_native::contract::Exit;

use super::emit::Emitter;
use super::origins::{CHECK_FAILED, GUESS_FAILED};
use crate::translate::ir::{BlockId, Check, End, Failure, Type, Value};

/// This many cases are tested one by one, likeliest first.
const LONGEST_CHAIN: usize = 8;
/// A jump table may have this many entries for each case.
const SPARSEST_TABLE: usize = 128;

type Case = (u32, clif::Block);

impl Emitter<'_> {
    pub fn compare_word(&mut self, condition: IntCC, value: clif::Value, constant: u32) -> clif::Value {
        let constant = self.constant(Type::I32, constant.into());
        self.builder.ins().icmp(condition, value, constant)
    }

    /// A value, and whether the check passes when it is nonzero or when it is zero.
    fn test(&mut self, check: Check) -> (clif::Value, bool) {
        match check {
            Check::NonZero(value) => (self.truth(value), true),
            Check::NoOverflow { subtracts, left, right, result } => {
                let (left, right) = (self.value(left), self.value(right));
                let builder = self.builder.ins();
                let (sum, overflows) =
                    if subtracts { builder.ssub_overflow(left, right) } else { builder.sadd_overflow(left, right) };
                self.last_checked = Some((result, sum));
                (overflows, false)
            }
            Check::Aligned(address, alignment) => {
                let address = self.value(address);
                (self.builder.ins().band_imm_u(address, i64::from(alignment - 1)), false)
            }
            Check::HostRoom => {
                let pointer = self.builder.ins().get_stack_pointer(types::I64);
                let floor = self.load_state(offset_of!(State, stack_floor));
                (self.builder.ins().icmp(IntCC::UnsignedGreaterThan, pointer, floor), true)
            }
            Check::Mapped(address, needed) => {
                let address = self.value(address);
                let page = self.builder.ins().ushr_imm_u(address, i64::from(PAGE.ilog2()));
                let page = self.builder.ins().uextend(types::I64, page);
                let entry = self.past_base(page);
                let permissions =
                    self.builder.ins().uload8(types::I32, MemFlagsData::trusted(), entry, PAGE_TABLE_OFFSET);
                (self.builder.ins().band_imm_u(permissions, i64::from(needed)), true)
            }
            Check::Within(value, low, high) => {
                let value = self.value(value);
                let is_within = match (low as i32, high as i32) {
                    _ if low == high => self.compare_word(IntCC::Equal, value, low),
                    (i32::MIN, _) => self.compare_word(IntCC::SignedLessThanOrEqual, value, high),
                    (_, i32::MAX) => self.compare_word(IntCC::SignedGreaterThanOrEqual, value, low),
                    (0, _) => self.compare_word(IntCC::UnsignedLessThanOrEqual, value, high),
                    _ => {
                        let low_bound = self.constant(Type::I32, low.into());
                        let distance = self.builder.ins().isub(value, low_bound);
                        self.compare_word(IntCC::UnsignedLessThanOrEqual, distance, high.wrapping_sub(low))
                    }
                };
                (is_within, true)
            }
        }
    }

    pub fn guard(&mut self, guard: Value, check: Check, failure: Failure) {
        let address = self.function[guard].address;
        let (test, passes_if_nonzero) = self.test(check);
        let (exit, number) = match failure {
            Failure::Leave(exit, number) => (exit, number),
            Failure::Stop => (Exit::Stop, address),
            Failure::PassOn => return self.pass_on_unless(test),
            Failure::Trap | Failure::Restart => {
                let code = if failure == Failure::Trap { CHECK_FAILED } else { GUESS_FAILED };
                if passes_if_nonzero {
                    self.builder.ins().trapz(test, code)
                } else {
                    self.builder.ins().trapnz(test, code)
                };
                return self.start_position(address);
            }
        };
        let was_cold = self.is_cold();
        let (passed, failed) = (self.builder.create_block(), self.builder.create_block());
        let (nonzero, zero) = if passes_if_nonzero { (passed, failed) } else { (failed, passed) };
        self.builder.ins().brif(test, nonzero, &[], zero, &[]);
        self.start_position(address);
        self.begin_cold(failed);
        let frame =
            self.function.frame.map(|frame| (frame.index(), self.values[frame.index()], self.wide[frame.index()]));
        for &(register, value) in self.function.flushes.get(&guard).into_iter().flatten() {
            self.store_register(register, value);
        }
        let status = self.constant(Type::I64, exit.status(number));
        self.leave(exit, status);
        // What the way out has loaded is not there for the code that goes on.
        if let Some((frame, word, wide)) = frame {
            self.values[frame] = word;
            self.wide[frame] = wide;
        }
        self.builder.switch_to_block(passed);
        if was_cold {
            self.builder.set_cold_block(passed);
        }
    }

    fn likelihood(&self, block: BlockId) -> impl Ord {
        (!self.function.blocks[block].is_cold, self.loops.depth(block), self.function.blocks[block].is_usual)
    }

    pub fn end(&mut self, id: BlockId) {
        match &self.function.blocks[id].end {
            End::Goto(next, arguments) => {
                for (&parameter, &argument) in self.function.blocks[*next].parameters.iter().zip(arguments) {
                    self.pass(parameter, argument);
                }
                self.copy_for_loop(id, *next);
                self.builder.ins().jump(self.blocks[*next], &[]);
            }
            // Cranelift puts a branch's second target next, so that should be the likelier one.
            &End::Branch(condition, yes, no) if self.likelihood(yes) > self.likelihood(no) => {
                let opposite = self.falsehood(condition);
                self.builder.ins().brif(opposite, self.blocks[no], &[], self.blocks[yes], &[]);
            }
            &End::Branch(condition, yes, no) => {
                let condition = self.truth(condition);
                self.builder.ins().brif(condition, self.blocks[yes], &[], self.blocks[no], &[]);
            }
            End::Switch(value, cases, default) => {
                let (value, default) = (self.value(*value), self.blocks[*default]);
                self.switch(value, cases.iter().map(|&(case, block)| (case, self.blocks[block])).collect(), default);
            }
            &End::Leave(exit, number) => {
                let number = self.widened(number);
                let status = self.builder.ins().bor_imm_u(number, exit.status(0) as i64);
                self.leave(exit, status);
            }
            &End::Return(status) => self.return_with(status),
            &End::TailCall(site, target) => self.tail_call(site, target),
            End::Restart => drop(self.builder.ins().trap(GUESS_FAILED)),
            End::Unreachable => drop(self.builder.ins().trap(CHECK_FAILED)),
        }
    }

    /// Goes to `target` if the test holds, and otherwise goes on in a new block.
    pub fn branch_off(&mut self, test: clif::Value, target: clif::Block) {
        let rest = self.builder.create_block();
        self.builder.ins().brif(test, target, &[], rest, &[]);
        self.continue_in(rest);
    }

    /// Tests the cases in turn.
    fn chain(&mut self, value: clif::Value, cases: &[Case], default: clif::Block) {
        for &(case, block) in cases {
            let is_case = self.compare_word(IntCC::Equal, value, case);
            self.branch_off(is_case, block);
        }
        self.builder.ins().jump(default, &[]);
    }

    /// A binary search among sorted cases. Cranelift's own would not know that its blocks are cold.
    fn search(&mut self, value: clif::Value, cases: &[Case], default: clif::Block) {
        if cases.len() <= LONGEST_CHAIN {
            return self.chain(value, cases, default);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let upper_half = self.builder.create_block();
        let is_upper = self.compare_word(IntCC::UnsignedGreaterThanOrEqual, value, upper[0].0);
        self.branch_off(is_upper, upper_half);
        self.search(value, lower, default);
        self.continue_in(upper_half);
        self.search(value, upper, default);
    }

    fn switch(&mut self, value: clif::Value, mut cases: Vec<Case>, default: clif::Block) {
        let is_index = cases.iter().all(|case| case.0 < 2 * cases.len() as u32);
        if cases.len() <= if is_index { LONGEST_CHAIN / 2 } else { LONGEST_CHAIN } {
            return self.chain(value, &cases, default);
        }
        cases.sort_by_key(|case| case.0);
        let (first, last) = (if is_index { 0 } else { cases[0].0 }, cases[cases.len() - 1].0);
        let shift = if cases.iter().all(|case| case.0 % 4 == 0) { 2 } else { 0 };
        let size = (last - first >> shift) as usize + 1;
        if size > SPARSEST_TABLE * cases.len() || (self.is_cold() && !is_index) {
            return self.search(value, &cases, default);
        }
        let mut table = vec![default; size];
        cases.into_iter().for_each(|(case, block)| table[(case - first >> shift) as usize] = block);
        let mut index = value;
        if first != 0 {
            let first = self.constant(Type::I32, first.into());
            index = self.builder.ins().isub(index, first);
        }
        if shift != 0 {
            // Rotating takes an unaligned address out of the table's range.
            index = self.builder.ins().rotr_imm_u(index, i64::from(shift));
        }
        let dfg = &mut self.builder.func.dfg;
        let calls: Vec<_> = table.into_iter().map(|block| dfg.block_call(block, &[])).collect();
        let table = JumpTableData::new(dfg.block_call(default, &[]), &calls);
        let table = self.builder.create_jump_table(table);
        self.builder.ins().br_table(index, table);
    }
}
