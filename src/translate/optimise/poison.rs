//! Frees a loop from storing its temporaries, in optimistic code.
//!
//! ```text
//! # optimistic                                           │
//! b0:                                                    │ b0:
//!   v1 = get $sp                                         │   v1 = get $sp
//!   guard within v1, 0x7f000000, 0x7fff0000 else restart │   guard within v1, 0x7f000000, 0x7fff0000 else restart
//!   goto b1                                              │   goto b1
//! b1:                                                    │ b1:
//!   v2 = add v1, -4                                      │   v2 = add v1, -4
//!   store.word v2, 5                                     │   store.word v2, 5
//!   v3 = load.word 0x10010000                            │   v3 = load.word 0x10010000
//!   branch v3, b2, b3                                    │   branch v3, b2, b3
//! b2:                                                    │ b2:
//!   goto b1                                              │   goto b1
//! b3:                                                    │ b3:
//!   release v1                                           │   guard within v1, 0x7c001000, 0x7fffffff else restart
//!   v4 = get $fp                                         │   guard aligned v1, 4 else restart
//!   v5 = load.word v4                                    │   v4 = add v1, -4
//!   unreachable                                          │   store.word v4, 0xa7c359e1 mapped
//!                                                        │   v5 = get $fp
//!                                                        │   v6 = load.word v5
//!                                                        │   v7 = ne v6, 0xa7c359e1
//!                                                        │   guard nonzero v7 else restart
//!                                                        │   unreachable
//! ```
//!
//! When a routine returns, its frame is left below `$sp`. No sound program reads it again, but with recursion that
//! cannot be proven, so every store to it would have to stay. Instead the return overwrites those slots with a
//! *poison* value, which makes the loop's stores dead. Each load that might come upon such a slot is checked, and
//! if it finds the poison, the run starts again.

use mipsc_core::isa::{Comparison, Op, Width};
use mipsc_native::contract::ServiceEntry;

use super::ranges::{Fact, Reach};
use super::slots::{Slot, slot_of};
use crate::translate::analysis::Order;
use crate::translate::ir::{Binary, BlockId, Check, Failure, Function, Inst, Proven, Target, Type, Value};

/// A word that programs are unlikely to hold. One that does hold it only runs more slowly.
const POISON: u32 = 0xa7c3_59e1;
/// A frame is taken to be no larger than this.
const LARGEST_FRAME: u32 = 1 << 12;

/// No slot is poisoned at more returns than this.
const MOST_RETURNS: usize = 4;

/// A `release` with its block, and the slots that it is to poison.
type Plan = (BlockId, Value, Vec<Slot>);

/// Whether poison could escape here unnoticed: by a service, or by an access to only part of a word.
fn is_blind(function: &Function, target: &Target, reach: &Reach, value: Value) -> bool {
    let may_reach_stack = || reach.of(value).overlaps(Fact::of_area(target.program.layout.stack));
    let is_unaligned =
        || matches!(target.op_at(function[value].address), Some(Op::LoadPart { .. } | Op::StorePart { .. }));
    match (function[value].inst, slot_of(function, value)) {
        (_, Some(slot)) => may_reach_stack() && (slot.width != Width::Word || slot.ty != Type::I32 || is_unaligned()),
        (Inst::Service { entry: ServiceEntry::PrintString, .. }, _) => may_reach_stack(),
        (inst, _) => inst.shows_memory(),
    }
}

fn plan(function: &Function, order: &Order, stack: Fact, reach: &Reach) -> Vec<Plan> {
    let (loops, tree, mut stores, mut plans) = (order.loops(), order.dominators(), Vec::new(), Vec::new());
    for each in loops.innermost() {
        let is_to_stack =
            |&value: &Value| matches!(function[value].inst, Inst::Store { .. }) && reach.of(value).is_within(stack);
        let own = function.insts_of(loops.body(each)).filter(is_to_stack);
        stores.extend(own.filter_map(|value| Some((slot_of(function, value)?, each, Vec::new()))));
    }
    for &block in &order.blocks {
        for &value in &function.blocks[block].insts {
            let Inst::Release(pointer) = function[value].inst else { continue };
            let (base, top) = function.split(pointer);
            let depth = |slot: &Slot| top.wrapping_sub(slot.offset);
            let mut slots = Vec::new();
            // The return that frees a slot comes after its loop, and after no other that has freed it already.
            for (slot, around, freed_in) in &mut stores {
                if slot.base == base
                    && (1..LARGEST_FRAME).contains(&depth(slot))
                    && depth(slot).is_multiple_of(4)
                    && !loops.contains(around, block)
                    && !tree.dominates(block, around.header)
                    && freed_in.len() < MOST_RETURNS
                    && !freed_in.iter().any(|&earlier| tree.dominates(earlier, block))
                {
                    freed_in.push(block);
                    slots.push(*slot);
                }
            }
            slots.sort_by_key(depth);
            slots.dedup();
            plans.extend((!slots.is_empty()).then_some((block, value, slots)));
        }
    }
    plans
}

fn poison_frame(function: &mut Function, target: &Target, reach: &mut Reach, (block, release, slots): &Plan) {
    let (Inst::Release(pointer), address) = (function[*release].inst, function[*release].address) else { return };
    let (stack, mut added) = (target.program.layout.stack, Vec::new());
    // The loop may have skipped its stores, so nothing has shown yet that these cannot fault.
    for check in
        [Check::Within(pointer, stack.start as u32 + LARGEST_FRAME, stack.end as u32 - 1), Check::Aligned(pointer, 4)]
    {
        added.push(function.define(Inst::Guard(check, Failure::Restart), Type::I32, address));
    }
    for slot in slots {
        let (mut place, value) = (function.word(slot.offset), function.word(POISON));
        if let Some(base) = slot.base {
            place = function.define(Inst::Binary(Binary::Add, base, place), Type::I32, address);
            added.push(place);
        }
        let proven = Proven { is_mapped: true, ..Proven::default() };
        added.push(function.define(
            Inst::Store { width: Width::Word, address: place, value, proven },
            Type::I32,
            address,
        ));
        reach.set(added[added.len() - 1], slot.base.map_or(Fact::constant(slot.offset), |_| Fact::of_area(stack)));
    }
    let insts = &mut function.blocks[*block].insts;
    let at = insts.iter().position(|value| value == release).unwrap_or(0);
    insts.splice(at..at, added);
}

/// Also removes every `release`, which no later pass needs. `fewest` is how many slots make the checks worth while.
pub fn poison_frames(function: &mut Function, target: &Target, reach: &mut Reach, fewest: usize) {
    let (order, stack) = (function.order(), Fact::of_area(target.program.layout.stack));
    let is_shown = order.blocks.iter().any(|&block| target.shows_state(function, &function.blocks[block].end))
        || function.insts_of(&order.blocks).any(|value| is_blind(function, target, reach, value));
    let mut plans = if is_shown || !target.is_optimistic { Vec::new() } else { plan(function, &order, stack, reach) };
    // If every access to the stack has a constant address, the stores are found to be dead without help.
    let is_vague = |value: Value| {
        matches!(function[value].inst, Inst::Load { .. })
            && reach.of(value).overlaps(stack)
            && reach.of(value).single().is_none()
    };
    let has_vague_loads = function.insts_of(&order.blocks).any(is_vague);
    plans.retain(|plan| has_vague_loads && plan.2.len() >= fewest);
    plans.iter().for_each(|plan| poison_frame(function, target, reach, plan));
    for &block in &order.blocks {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let (inst, address) = (function[value].inst, function[value].address);
            function.blocks[block].insts.extend((!matches!(inst, Inst::Release(_))).then_some(value));
            if !plans.is_empty() && matches!(inst, Inst::Load { .. }) && reach.of(value).overlaps(stack) {
                let differs = Inst::Binary(Binary::Compare(Comparison::Ne), value, function.word(POISON));
                let is_sound = function.append(block, differs, Type::I32, address);
                function.append(block, Inst::Guard(Check::NonZero(is_sound), Failure::Restart), Type::I32, address);
            }
        }
    }
}
