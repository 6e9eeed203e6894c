//! Deletes the stores that are overwritten unseen. A course compiler pushes every temporary, and
//! once the pops are forwarded, most of the pushes are of this kind.
//!
//! A service or an exit sees all of memory. A trap sees none, but only a store that cannot fault
//! is deleted, so the same instruction faults first.

use super::ranges::Reach;
use super::slots::{self, Slots, overlapping, slot_of};
use crate::translate::ir::{End, Function, Inst, Order, Value};
use crate::translate::planted::{Bug, planted};

/// What an instruction does to the set of slots that will be overwritten unseen.
#[derive(Clone, Copy, Default)]
struct Effect {
    seen: Slots,
    overwritten: Slots,
}

pub fn remove(function: &mut Function, reach: &Reach) {
    let order = Order::new(function);
    let is_deletable = |inst| matches!(inst, Inst::Store { proven, .. } if proven.is_mapped);
    let slots = slots::most_used(function, &order, reach, is_deletable, |_, accesses| accesses > 1);
    if slots.is_empty() {
        return;
    }
    // Above its base's definition, a slot is some other place.
    let mut effects = vec![Effect::default(); function.values.len()];
    for (number, base) in slots.iter().enumerate().filter_map(|(number, (slot, _))| Some((number, slot.base?))) {
        effects[base.index()].seen |= 1 << number;
    }
    for &value in order.blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
        let effect = &mut effects[value.index()];
        match (function[value].inst, slot_of(function, value)) {
            (Inst::Load { .. }, Some(loaded)) if !planted(Bug::DeadStores) => {
                effect.seen |= overlapping(&slots, loaded, reach.of(value))
            }
            (Inst::Store { .. }, stored) => {
                effect.overwritten =
                    slots.iter().position(|(slot, _)| Some(*slot) == stored).map_or(0, |number| 1 << number)
            }
            (inst, _) if inst.shows_memory() => effect.seen = !0,
            _ => {}
        }
    }
    let before =
        |dead: Slots, value: &Value| (dead | effects[value.index()].overwritten) & !effects[value.index()].seen;
    let after = |dead: &[Slots], end: &End| {
        if matches!(end, End::Leave(..)) { 0 } else { end.successors().fold(!0, |all, next| all & dead[next]) }
    };
    let (mut dead, mut is_changing) = (vec![!0; function.blocks.len()], true);
    while std::mem::take(&mut is_changing) {
        for &id in order.blocks.iter().rev() {
            let block = &function.blocks[id];
            let at_start = block.parameters.iter().chain(&block.insts).rev().fold(after(&dead, &block.end), before);
            is_changing |= std::mem::replace(&mut dead[id], at_start) != at_start;
        }
    }
    for &id in &order.blocks {
        let (mut here, mut kept) = (after(&dead, &function.blocks[id].end), Vec::new());
        for value in function.blocks[id].insts.iter().rev() {
            kept.extend(
                (here & effects[value.index()].overwritten == 0 || !is_deletable(function[*value].inst))
                    .then_some(*value),
            );
            here = before(here, value);
        }
        kept.reverse();
        function.blocks[id].insts = kept;
    }
}
