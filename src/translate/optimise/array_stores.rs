//! Guards a store to `label + index` against reaching the stack, in loops that read the stack.
//!
//! ```text
//! b0:                         │ b0:
//!   goto b1                   │   goto b1
//! b1:                         │ b1:
//!   v1 = load.word 0x7fffe000 │   v1 = load.word 0x7fffe000
//!   v2 = add v1, 0x10010000   │   v2 = add v1, 0x10010000
//!   store.word v2, 0          │   guard within v2, 0x80000000, 0x7bfefff0 else restart
//!   goto b1                   │   store.word v2, 0
//!                             │   goto b1
//! ```
//!
//! Unless its index is known to be small, such a store spoils every stack slot. But while the index is itself
//! in a spoiled slot, it cannot be known to be small. One comparison breaks that circle.

use mipsc_core::isa::{self, Op, Reg};

use super::ranges::{Fact, Reach};
use crate::translate::ir::{Check, Failure, Function, Inst, Target, Type};

/// Whether the access at `address` is based on `$sp` or `$fp`.
fn is_through_frame(target: &Target, address: u32) -> bool {
    let op = target.program.index_of(address).map(|index| isa::decode(target.program.text[index].bits, address));
    op.and_then(Op::address).is_some_and(|address| matches!(address.base, Reg::SP | Reg::FP))
}

/// Whether any guard was added.
pub fn guard(function: &mut Function, target: &Target, reach: &Reach) -> bool {
    let Some(stack) = target.assumed_stack.filter(|_| !target.faults_resume) else { return false };
    let (order, on_stack) = (function.order(), Fact::range(stack.start as i64, stack.end as i64));
    let (mut is_worth_it, mut has_guarded) = (vec![false; function.blocks.len()], false);
    // An inner loop's header comes later, and overrules the loops around it.
    let loops = order.loops();
    for body in loops.all.iter().map(|each| loops.body(each)) {
        let mut insts = body.iter().flat_map(|&block| &function.blocks[block].insts);
        let reads_stack = insts.any(|&value| {
            matches!(function[value].inst, Inst::Load { .. })
                && (reach.of(value).is_within(on_stack) || is_through_frame(target, function[value].address))
        });
        body.iter().for_each(|&block| is_worth_it[block] = reads_stack);
    }
    for block in (0..function.blocks.len()).filter(|&block| is_worth_it[block]) {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            if let Inst::Store { address, .. } = function[value].inst
                && target.program.layout.data.contains(function.split(address).1)
                && reach.of(value).overlaps(on_stack)
            {
                // Signed, so that most wild addresses pass, and go on to fault as usual.
                let check = Check::Within(address, i32::MIN as u32, stack.start as u32 - 16);
                function.append(block, Inst::Guard(check, Failure::Restart), Type::I32, function[value].address);
                has_guarded = true;
            }
            function.blocks[block].insts.push(value);
        }
    }
    has_guarded
}
