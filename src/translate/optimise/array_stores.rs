//! Guards a store to `label + index` against reaching the stack, in loops that read the stack.
//!
//! Unless the index is known to be small, such a store spoils every stack slot; and while the
//! index is itself in a slot, it cannot be known to be small. One comparison breaks that circle.
//! No real program fails it, so failing keeps no state: the run starts again in the interpreter.

use mipsc_core::isa::{self, Op, Reg};

use super::ranges::{Fact, Reach};
use crate::translate::ir::{Check, Failure, Function, Inst, Order, Target, Type};

/// Whether the access at `address` is based on `$sp` or `$fp`.
fn is_through_frame(target: &Target, address: u32) -> bool {
    let op = target.program.index_of(address).map(|index| isa::decode(target.program.text[index].bits, address));
    op.and_then(Op::address).is_some_and(|address| matches!(address.base, Reg::SP | Reg::FP))
}

/// Whether any guard was added.
pub fn guard(function: &mut Function, target: &Target, reach: &Reach) -> bool {
    let Some(stack) = target.assumed_stack.filter(|_| !target.faults_resume) else { return false };
    let (order, on_stack) = (Order::new(function), Fact::range(stack.start as i64, stack.end as i64));
    let (mut is_worth_it, mut has_guarded) = (vec![false; function.blocks.len()], false);
    // An inner loop's header comes later, and overrules the loops around it.
    for header in order.headers() {
        let body = order.loop_of(header);
        let mut insts = body.iter().flat_map(|&block| &function.blocks[block].insts);
        let reads_stack = insts.any(|&value| {
            matches!(function[value].inst, Inst::Load { .. }) && is_through_frame(target, function[value].address)
        });
        body.into_iter().for_each(|block| is_worth_it[block] = reads_stack);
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
