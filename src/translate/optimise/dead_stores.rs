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
//! A slot is *seen* by a load that may overlap it, by calls and most services, and by leaving the function. A trap
//! and a restart see nothing, and unless the code is exact, a return does not see its own frame. Only a store that cannot fault is deleted, so the same instruction still faults first.

use mipsc_native::contract::ServiceEntry;

use super::ranges::{Fact, Reach};
use super::slots::{Slots, slot_of};
use crate::translate::analysis::{Bits, Direction, solve};
use crate::translate::ir::{Block, End, Function, Inst, Target, Value};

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
    let order = function.order();
    let stack = Fact::of_area(target.program.layout.stack);
    let is_deletable = |value: Value| is_mapped(function[value].inst);
    let slots = Slots::most_used(function, (&order, &order.loops()), reach, is_deletable, |_, uses| {
        uses > 1 || !target.keeps_state
    });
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
            (Inst::Release(pointer), _) => Effect { overwritten: slots.below(function, pointer), ..Effect::default() },
            (inst, _) if inst.shows_memory() => {
                Effect { seen: slots.reached_by(function, target, inst, false), ..Effect::default() }
            }
            _ => Effect::default(),
        };
        // Before its base is defined, a slot's name means some other place: that of the loop's previous turn.
        effect.seen |= slots.based_on(value);
        effect
    };
    let seen_by_end = |id: usize| match function.blocks[id].end {
        End::Return(_) => Bits::ALL - function.frame.map_or(Bits::NONE, |frame| slots.below(function, frame)),
        // Optimistic code leaves only to end the run.
        End::Leave(..) if target.is_optimistic() => Bits::NONE,
        End::Leave(..) | End::TailCall(..) => Bits::ALL,
        _ => Bits::NONE,
    };
    let effects =
        |block: &Block| block.parameters.iter().chain(&block.insts).map(|&value| effect(value)).collect::<Vec<_>>();
    let mut summaries = vec![Effect::default(); function.blocks.len()];
    for &id in &order.blocks {
        let last = seen_by_end(id);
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
        let mut here = seen_by_end(id) | after(id, &seen);
        for &value in block.insts.iter().rev() {
            let effect = effect(value);
            dead.extend((effect.overwritten - here != Bits::NONE && is_deletable(value)).then_some(value));
            here = effect.before(here);
        }
    }
    // Nothing after this pass has a use for a `release`.
    let is_release = |&value: &Value| matches!(function[value].inst, Inst::Release(_));
    dead.extend(function.insts_of(&order.blocks).filter(is_release));
    let nothing = Inst::Alias(function.word(0));
    dead.into_iter().for_each(|value| function[value].inst = nothing);
}
