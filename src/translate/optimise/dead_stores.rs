//! Deletes the stores that nothing looks at. A course compiler stores every temporary in the stack frame,
//! and once the loads have been forwarded, most of those stores are of this kind.
//!
//! ```text
//! b0:                       │ b0:
//!   v1 = get $sp            │   v1 = get $sp
//!   store.word v1, 1 mapped │   store.word v1, 2 mapped
//!   store.word v1, 2 mapped │   leave.jump 0x400000
//!   leave.jump 0x400000     │
//! ```
//!
//! A slot is *seen* by a load that may overlap it, by most services, and by leaving the region. A trap and a
//! restart see nothing. Only a store that cannot fault is deleted, so the same instruction still faults first.

use mipsc_native::contract::ServiceEntry;
use rustc_hash::FxHashMap;

use super::ranges::{Fact, Reach};
use super::slots::{Slots, slot_of};
use crate::translate::analysis::{Bits, Direction, solve};
use crate::translate::ir::{Block, Check, Failure, Function, Inst, Target, Value};

/// What an instruction or a block does to the slots that will be seen after it.
#[derive(Clone, Copy, Default)]
struct Effect {
    seen: Bits,
    overwritten: Bits,
}

impl Effect {
    fn before(&self, after: Bits) -> Bits {
        after - self.overwritten | self.seen
    }
}

fn is_mapped(inst: Inst) -> bool {
    matches!(inst, Inst::Store { proven, .. } if proven.is_mapped)
}

pub fn remove(function: &mut Function, target: &Target, reach: &Reach) {
    let (order, stack) = (function.order(), Fact::of_area(target.program.layout.stack));
    // Optimistic code can check a whole frame at once, in place of the stores that would have faulted.
    let is_in_frame = |value: Value| target.is_optimistic && reach.of(value).is_within(stack);
    let is_deletable = |value: Value| {
        is_mapped(function[value].inst) || (matches!(function[value].inst, Inst::Store { .. }) && is_in_frame(value))
    };
    let slots = Slots::most_used(function, (&order, &order.loops()), reach, is_deletable, |_, uses| {
        uses > 1 || target.is_optimistic
    });
    if slots.all.is_empty() {
        return;
    }
    let off_stack = slots.filter(|_, addresses| !addresses.is_within(stack));
    let effect = |value: Value| {
        let mut effect = match (function[value].inst, slot_of(function, value)) {
            (Inst::Load { .. }, Some(slot)) => {
                Effect { seen: slots.overlapping(slot, reach.of(value)), ..Effect::default() }
            }
            (_, Some(slot)) => Effect { overwritten: slots.number(slot).into_iter().collect(), ..Effect::default() },
            // A string that starts off the stack cannot run on to it, as there is a gap before the stack.
            (Inst::Service { entry: ServiceEntry::PrintString, .. }, _)
                if target.assumed_stack.is_some() && !reach.of(value).overlaps(stack) =>
            {
                Effect { seen: off_stack, ..Effect::default() }
            }
            (inst, _) => Effect { seen: if inst.shows_memory() { Bits::ALL } else { Bits::NONE }, ..Effect::default() },
        };
        // Before its base is defined, a slot's name means some other place: that of the loop's previous turn.
        effect.seen |= slots.based_on(value);
        effect
    };
    let effects =
        |block: &Block| block.parameters.iter().chain(&block.insts).map(|&value| effect(value)).collect::<Vec<_>>();
    let mut summaries = vec![Effect::default(); function.blocks.len()];
    for &id in &order.blocks {
        let last = if target.shows_state(function, &function.blocks[id].end) { Bits::ALL } else { Bits::NONE };
        summaries[id] =
            effects(&function.blocks[id]).iter().rev().fold(Effect { seen: last, ..Effect::default() }, |rest, one| {
                Effect { seen: one.before(rest.seen), overwritten: rest.overwritten | one.overwritten }
            });
    }
    let after = |id: usize, seen: &[Bits]| order.successors[id].iter().fold(Bits::NONE, |all, &next| all | seen[next]);
    let seen = solve(&order, Direction::Backward, Bits::NONE, |id, seen| summaries[id].before(after(id, seen)));
    let mut dead = Vec::new();
    for &id in &order.blocks {
        let block = &function.blocks[id];
        let mut here = if target.shows_state(function, &block.end) { Bits::ALL } else { after(id, &seen) };
        for &value in block.insts.iter().rev() {
            let effect = effect(value);
            dead.extend((effect.overwritten - here != Bits::NONE && is_deletable(value)).then_some(value));
            here = effect.before(here);
        }
    }
    delete(function, target, &dead);
}

/// Each store that might have faulted becomes a guard that covers all such stores from its base. Equal guards are
/// merged later, so a frame needs only one.
fn delete(function: &mut Function, target: &Target, dead: &[Value]) {
    let unproven = |function: &Function, value: Value| {
        let slot = slot_of(function, value).filter(|_| !is_mapped(function[value].inst))?;
        Some((slot.base?, slot.offset as i32))
    };
    let mut extents = FxHashMap::<Value, (i32, i32)>::default();
    for (base, offset) in dead.iter().filter_map(|&value| unproven(function, value)) {
        let extent = extents.entry(base).or_insert((offset, offset));
        *extent = (extent.0.min(offset), extent.1.max(offset));
    }
    let (stack, nothing) = (target.program.layout.stack, Inst::Alias(function.word(0)));
    for &value in dead {
        function[value].inst = match unproven(function, value).map(|(base, _)| (base, extents[&base])) {
            None if is_mapped(function[value].inst) => nothing,
            Some((base, (least, most))) if u64::from(most.abs_diff(least)) + 8 < stack.end - stack.start => {
                let (low, high) = (stack.start as i64 - i64::from(least), stack.end as i64 - 8 - i64::from(most));
                // Stopping at the greatest positive word lets one comparison do.
                let high = if low <= i32::MAX.into() { high.min(i32::MAX.into()) } else { high };
                Inst::Guard(Check::Within(base, low as u32, high as u32), Failure::Restart)
            }
            _ => continue,
        };
    }
}
