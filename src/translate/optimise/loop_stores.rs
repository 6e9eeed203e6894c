//! Stores a loop's variables once, as the loop ends, rather than on each turn.
//!
//! ```text
//! b0:                                │ b0:
//!   goto b1(9)                       │   goto b1(9)
//! b1(v1):                            │ b1(v1):
//!   v2 = add v1, -1                  │   v2 = add v1, -1
//!   store.word 0x10010000, v2 mapped │   store.word 0x10010000, v2 mapped
//!   branch v2, b2, b3                │   branch v2, b2, b3
//! b2:                                │ b2:
//!   goto b1(v2)                      │   goto b1(v2)
//! b3:                                │ b3:
//!   leave.jump 0x400000              │   store.word 0x10010000, v2 mapped
//!                                    │   leave.jump 0x400000
//! ```
//!
//! Each exit stores the value that the slot already holds. That changes nothing, but it makes the stores
//! inside the loop dead, and the next pass deletes them. To find that value, each exit first gets a load of
//! the slot, for forwarding to replace.

use rustc_hash::{FxHashMap, FxHashSet};

use super::forwarding;
use super::ranges::Reach;
use super::slots::{Slot, may_overlap, slot_of};
use crate::translate::ir::{BlockId, Check, End, Failure, Function, Inst, Target, Type, Value};

/// Each exit gets its own copy of the stores.
const MOST_EXITS: usize = 6;
/// Each slot's value takes a register for some of the loop.
const MOST_SLOTS: usize = 8;

/// Each store is compared with every access of its loop, so only this many are considered.
const MOST_STORES: usize = 200;

fn is_safe_store(inst: Inst) -> bool {
    matches!(inst, Inst::Store { width, proven, .. } if proven.is_mapped && width as u8 >= 4)
}

/// The instructions of a loop that may show all of memory, with their blocks.
fn viewers(function: &Function, body: &[BlockId]) -> impl Iterator<Item = (BlockId, Value)> {
    let insts = body.iter().flat_map(|&block| function.blocks[block].insts.iter().map(move |&value| (block, value)));
    insts.filter(|&(_, value)| function[value].inst.shows_memory())
}

/// The slots that a loop stores to, and that no other access in it may touch.
fn unseen_slots(function: &Function, reach: &Reach, body: &[BlockId]) -> Vec<Slot> {
    let blocks = || body.iter().map(|&block| &function.blocks[block]);
    let defined: FxHashSet<Value> =
        blocks().flat_map(|block| block.parameters.iter().chain(&block.insts)).copied().collect();
    let accesses: Vec<(Value, Slot)> =
        blocks().flat_map(|block| &block.insts).filter_map(|&value| Some((value, slot_of(function, value)?))).collect();
    let mut slots = Vec::new();
    for &(store, slot) in accesses.iter().filter(|(value, _)| is_safe_store(function[*value].inst)).take(MOST_STORES) {
        let is_harmless = |&(value, other): &(Value, Slot)| {
            (other == slot && is_safe_store(function[value].inst))
                || !may_overlap((slot, reach.of(store)), (other, reach.of(value)))
        };
        let is_fixed = slot.base.is_none_or(|base| !defined.contains(&base));
        if is_fixed && slots.len() < MOST_SLOTS && !slots.contains(&slot) && accesses.iter().all(is_harmless) {
            slots.push(slot);
        }
    }
    slots
}

/// Where one guard, such as the step limit's, is all that keeps a loop's stores, makes it an exit like any other.
fn turn_guards_into_exits(function: &mut Function, reach: &Reach) {
    let loops = function.order().loops();
    for body in loops.innermost().map(|each| loops.body(each)) {
        let [(block, guard)] = viewers(function, body).take(2).collect::<Vec<_>>()[..] else { continue };
        let Inst::Guard(Check::NonZero(passes), Failure::Leave(exit, number)) = function[guard].inst else { continue };
        if unseen_slots(function, reach, body).is_empty() {
            continue;
        }
        let (rest, out) = (function.split_at(block, guard), function.add_block(function[guard].address));
        function.blocks[out].end = End::Leave(exit, function.word(number));
        function.blocks[block].end = End::Branch(passes, rest, out);
    }
}

/// Adds the loads, and gives each with its block and the store that shows its address to be safe.
fn add_loads(function: &mut Function, reach: &mut Reach) -> Vec<(BlockId, Value, Value)> {
    let order = function.order();
    let (dominators, mut stores, mut loads) = (order.dominators(), FxHashMap::<Slot, Vec<_>>::default(), Vec::new());
    for &block in &order.blocks {
        for &value in function.blocks[block].insts.iter().filter(|&&value| is_safe_store(function[value].inst)) {
            stores.entry(slot_of(function, value).expect("a store has a slot")).or_default().push((block, value));
        }
    }
    let loops = order.loops();
    for each in loops.innermost() {
        let body = loops.body(each);
        let successors = body.iter().flat_map(|&block| function.blocks[block].end.successors());
        let exits: Vec<BlockId> = successors.filter(|&next| !loops.contains(each, next)).take(MOST_EXITS + 1).collect();
        if exits.len() > MOST_EXITS || viewers(function, body).next().is_some() {
            continue;
        }
        for slot in unseen_slots(function, reach, body) {
            let witness = |exit: BlockId| {
                let is_before = |block| slot.base.is_none() || (block != exit && dominators.dominates(block, exit));
                stores[&slot].iter().find(|store| is_before(store.0)).map(|store| (exit, store.1))
            };
            for (exit, store) in exits.iter().copied().map(witness).collect::<Option<Vec<_>>>().unwrap_or_default() {
                let Inst::Store { width, address, proven, .. } = function[store].inst else { continue };
                let load = function.define(
                    Inst::Load { width, signed: false, address, proven },
                    slot.ty,
                    function[store].address,
                );
                function.blocks[exit].insts.insert(0, load);
                reach.copy(store, load);
                loads.push((exit, load, store));
            }
        }
    }
    loads
}

pub fn sink(function: &mut Function, target: &Target, reach: &mut Reach) {
    turn_guards_into_exits(function, reach);
    let loads = add_loads(function, reach);
    if loads.is_empty() {
        return;
    }
    forwarding::forward(function, target, reach);
    for (exit, load, store) in loads {
        if let (Inst::Alias(_), Inst::Store { width, address, proven, .. }) =
            (function[load].inst, function[store].inst)
        {
            let again = function.define(
                Inst::Store { width, address, value: load, proven },
                Type::I32,
                function[store].address,
            );
            let insts = &mut function.blocks[exit].insts;
            insts.insert(insts.iter().position(|&other| other == load).map_or(0, |at| at + 1), again);
        }
    }
}
