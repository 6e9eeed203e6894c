//! Guards accesses through pointers against reaching the stack, in code that makes much use of the stack.
//!
//! ```text
//! b0:                         │ b0:
//!   goto b1                   │   goto b1
//! b1:                         │ b1:
//!   v1 = load.word 0x7fffe000 │   v1 = load.word 0x7fffe000
//!   v2 = add v1, 0x10010000   │   v2 = add v1, 0x10010000
//!   store.word v2, 0          │   guard within v1, 0x80000000, 0x6bfd7ff8 else restart
//!   goto b1                   │   store.word v2, 0
//!                             │   goto b1
//! ```
//!
//! A store that may reach the stack spoils every slot there, and a load that may do so keeps every store to it
//! alive. Often a range cannot rule that out, because the index is itself in a spoiled slot. One comparison
//! breaks the circle. It is made only where it should never fail: the address is a label plus an index, or the
//! program keeps pointers to the stack in `$sp` and `$fp` alone.

use mipsc_core::isa::Op;
use mipsc_native::contract::ServiceEntry;

use super::ranges::{Fact, Reach};
use crate::translate::ir::{Binary, Check, Failure, Function, Inst, Target, Type, Value};

/// The most that an access adds to a pointer, and its own size.
const LARGEST_OFFSET: u32 = (1 << 15) + 8;

/// Whether a sum has the address of some data among its terms.
fn has_label(function: &Function, target: &Target, sum: Value, depth: u32) -> bool {
    match function[sum].inst {
        Inst::Const(bits) => target.program.layout.data.contains(bits as u32),
        Inst::Binary(Binary::Add, left, right) if depth > 0 => {
            [left, right].into_iter().any(|term| has_label(function, target, term, depth - 1))
        }
        _ => false,
    }
}

/// Says whether any guard was added.
pub fn guard(function: &mut Function, target: &Target, reach: &Reach) -> bool {
    let Some(stack) = target.assumed_stack.filter(|_| !target.faults_resume) else { return false };
    let (order, habits, on_stack) = (function.order(), target.habits, Fact::of_area(stack));
    let (mut in_frame, mut doubtful) = (vec![0; function.blocks.len()], vec![Vec::new(); function.blocks.len()]);
    for &block in &order.blocks {
        for &value in &function.blocks[block].insts {
            let address = match function[value].inst {
                Inst::Load { address, .. } | Inst::Store { address, .. } => address,
                Inst::Service { entry: ServiceEntry::PrintString, operand, .. } => operand,
                _ => continue,
            };
            let base = target.op_at(function[value].address).and_then(Op::address).map(|address| address.base);
            if reach.of(value).is_within(on_stack) || base.is_some_and(|base| habits.frame_registers.contains(base)) {
                in_frame[block] += 1;
            } else if reach.of(value).overlaps(on_stack) {
                // Exact code can afford to start again only for what no real program does.
                let has_no_leaks = !habits.leaks_stack && !target.program.is_startup(function[value].address);
                let is_sure = target.is_optimistic && has_no_leaks && !habits.uses_high_memory;
                let is_of_use = target.is_optimistic || matches!(function[value].inst, Inst::Store { .. });
                doubtful[block].extend(
                    (is_of_use && (is_sure || has_label(function, target, address, 3))).then_some((value, address)),
                );
            }
        }
    }
    // An inner loop comes later, and overrules what is around it.
    let (loops, mut is_worth_it) = (order.loops(), vec![false; function.blocks.len()]);
    let whole = target.is_optimistic.then_some(&order.blocks[..]);
    for scope in whole.into_iter().chain(loops.all.iter().map(|each| loops.body(each))) {
        let pays = scope.iter().map(|&block| in_frame[block] - doubtful[block].len() as isize).sum::<isize>() >= 0;
        scope.iter().for_each(|&block| is_worth_it[block] = pays);
    }
    let mut has_guarded = false;
    for &block in order.blocks.iter().filter(|&&block| is_worth_it[block] && !doubtful[block].is_empty()) {
        let mut accesses = doubtful[block].iter().peekable();
        for value in std::mem::take(&mut function.blocks[block].insts) {
            if let Some(&(_, address)) = accesses.next_if(|access| access.0 == value) {
                let last = stack.start as u32 - LARGEST_OFFSET;
                let check = match function.split(address) {
                    (Some(index), label) if target.program.layout.data.contains(label) => {
                        Check::Within(index, i32::MIN as u32, last - label)
                    }
                    (Some(pointer), offset) if (offset as i32).unsigned_abs() <= 1 << 15 => {
                        Check::Within(pointer, 0, last)
                    }
                    _ => Check::Within(address, 0, last),
                };
                function.append(block, Inst::Guard(check, Failure::Restart), Type::I32, function[value].address);
                has_guarded = true;
            }
            function.blocks[block].insts.push(value);
        }
    }
    has_guarded
}
