//! Keeps stack slots and globals in values: a load of something that is already known becomes that value.
//!
//! ```text
//! b0:                 │ b0:
//!   v1 = get $sp      │   v1 = get $sp
//!   store.word v1, 0  │   store.word v1, 0
//!   goto b1           │   goto b1(0)
//! b1:                 │ b1(v2):
//!   v2 = load.word v1 │   v3 = add v2, 1
//!   v3 = add v2, 1    │   store.word v1, v3
//!   store.word v1, v3 │   goto b1(v3)
//!   goto b1           │
//! ```
//!
//! The stores all stay, so memory is still exact. A store *spoils* every slot that it may overlap, which then
//! has to be loaded again. A global that a loop reads, and that nothing in the loop spoils, is loaded before it.

use mipsc_core::services;
use rustc_hash::FxHashMap;

use super::ranges::Reach;
use super::slots::{Slot, Slots, slot_of};
use crate::translate::analysis::{Bits, Direction, Loops, Order, solve};
use crate::translate::ir::{BlockId, End, Function, Inst, Proven, Target, Value};

/// If a loop reads more globals than this, they would not fit in the host's registers, so they stay in memory.
const MOST_GLOBALS: usize = 8;

/// What an instruction does to the slots.
#[derive(Clone, Copy, Default)]
struct Effect {
    spoiled: Bits,
    /// The slot whose contents it loads or stores.
    slot: Option<usize>,
    is_load: bool,
}

/// The same for a block.
#[derive(Clone, Copy, Default)]
struct Summary {
    spoiled: Bits,
    /// Known at the end, whatever was known at the start.
    known: Bits,
    /// Loaded before anything else happens to them.
    wanted: Bits,
    loaded: Bits,
    /// Loaded on the way in, if the block starts a loop.
    preloaded: Bits,
    /// Not passed in as parameters, even if they are known.
    refused: Bits,
}

struct Forwarder {
    order: Order,
    slots: Slots,
    effects: FxHashMap<Value, Effect>,
}

/// Says whether any load was replaced.
pub fn forward(function: &mut Function, target: &Target, reach: &Reach) -> bool {
    let order = function.order();
    let (loops, is_load) = (order.loops(), |value: Value| matches!(function[value].inst, Inst::Load { .. }));
    // A global is worth following even if it is loaded in only one place, as that may be in a loop.
    let slots =
        Slots::most_used(function, (&order, &loops), reach, is_load, |slot, uses| uses > 1 || slot.base.is_none());
    if slots.all.is_empty() {
        return false;
    }
    let mut forwarder = Forwarder { order, slots, effects: FxHashMap::default() };
    let mut summaries = forwarder.summarise(function, target, reach);
    forwarder.plan_globals(target, &loops, &mut summaries);
    let carried = forwarder.carried(&summaries);
    forwarder.rewrite(function, &carried)
}

impl Forwarder {
    fn effect(&self, function: &Function, target: &Target, reach: &Reach, value: Value) -> Option<Effect> {
        let writes_anywhere = match function[value].inst {
            Inst::Service { number, .. } => {
                number.and_then(|number| services::find(number.into())).is_none_or(|service| service.writes_memory)
            }
            inst => matches!(inst, Inst::Call { .. }),
        };
        if writes_anywhere {
            let spoiled = self.slots.reached_by(function, target, function[value].inst, true);
            return Some(Effect { spoiled, ..Effect::default() });
        }
        let accessed = slot_of(function, value)?;
        let slot = self.slots.number(accessed);
        if matches!(function[value].inst, Inst::Load { .. }) {
            return Some(Effect { spoiled: Bits::NONE, slot: Some(slot?), is_load: true });
        }
        // A store of a byte or a half keeps only part of its value, so a load would not give that value back.
        Some(Effect {
            spoiled: self.slots.overlapping(accessed, reach.of(value)),
            slot: slot.filter(|_| accessed.width as u8 >= 4),
            is_load: false,
        })
    }

    fn summarise(&mut self, function: &Function, target: &Target, reach: &Reach) -> Vec<Summary> {
        let mut summaries = vec![Summary::default(); function.blocks.len()];
        for &block in &self.order.blocks {
            let summary = &mut summaries[block];
            for &value in &function.blocks[block].insts {
                let Some(effect) = self.effect(function, target, reach, value) else { continue };
                let own: Bits = effect.slot.into_iter().collect();
                if effect.is_load {
                    summary.wanted |= own - summary.spoiled;
                    summary.loaded |= own;
                }
                summary.spoiled |= effect.spoiled;
                summary.known = summary.known - effect.spoiled | own;
                self.effects.insert(value, effect);
            }
        }
        summaries
    }

    /// Decides, for each loop, whether its globals are loaded before it or are left in memory.
    fn plan_globals(&self, target: &Target, loops: &Loops, summaries: &mut [Summary]) {
        let globals =
            self.slots.filter(|slot, _| slot.base.is_none() && !target.program.layout.stack.contains(slot.offset));
        let cannot_fault = self.slots.filter(|Slot { offset, width, .. }, _| {
            target
                .program
                .layout
                .plain()
                .any(|area| area.contains(offset) && u64::from(offset) + width as u64 <= area.end)
        });
        // An inner loop comes later, and overrules those around it.
        for each in loops.all.iter().filter(|_| globals != Bits::NONE) {
            let loaded =
                globals & loops.body(each).iter().fold(Bits::NONE, |all, &block| all | summaries[block].loaded);
            let refused = if loaded.len() > MOST_GLOBALS { globals } else { Bits::NONE };
            summaries[each.header].preloaded = loaded & cannot_fault;
            for &block in loops.body(each).iter().filter(|&&block| self.order.predecessors[block].len() > 1) {
                summaries[block].refused = refused;
            }
        }
    }

    /// For each block, the slots that are known on every path to it, and that may be loaded from there on.
    fn carried(&self, summaries: &[Summary]) -> Vec<Bits> {
        let order = &self.order;
        let wanted = solve(order, Direction::Backward, Bits::NONE, |block, wanted| {
            let after = order.successors[block].iter().fold(Bits::NONE, |all, &next| all | wanted[next]);
            summaries[block].wanted | after - summaries[block].spoiled
        });
        let available = solve(order, Direction::Forward, Bits::ALL, |block, available| {
            let arriving = order.predecessors[block].iter().map(|&before| {
                let preloaded = if order.is_backward(before, block) { Bits::NONE } else { summaries[block].preloaded };
                available[before] - summaries[before].spoiled | summaries[before].known | preloaded
            });
            arriving.reduce(|all, more| all & more).unwrap_or(Bits::NONE) - summaries[block].refused
        });
        available.into_iter().zip(wanted).map(|(available, wanted)| available & wanted).collect()
    }

    fn rewrite(&self, function: &mut Function, carried: &[Bits]) -> bool {
        let mut at_end: Vec<Vec<(usize, Value)>> = vec![Vec::new(); function.blocks.len()];
        let held = |known: &[(usize, Value)], slot: usize| known.iter().find(|held| held.0 == slot).map(|held| held.1);
        let (mut passed, mut has_forwarded) = (Vec::new(), false);
        for &block in &self.order.blocks {
            let mut known = Vec::new();
            for slot in carried[block].iter() {
                let mut arriving = self.order.predecessors[block].iter().map(|&before| held(&at_end[before], slot));
                let agreed = arriving.next().flatten().filter(|&first| arriving.all(|other| other == Some(first)));
                passed.extend(agreed.is_none().then_some((block, slot)));
                known.push((slot, agreed.unwrap_or_else(|| function.add_parameter(block, self.slots.all[slot].0.ty))));
            }
            for value in function.blocks[block].insts.clone() {
                let Some(effect) = self.effects.get(&value) else { continue };
                known.retain(|&(slot, _)| !effect.spoiled.contains(slot));
                match (effect.slot, function[value].inst) {
                    (None, _) => {}
                    (Some(slot), Inst::Store { value: stored, .. }) => known.push((slot, stored)),
                    (Some(slot), _) => match held(&known, slot) {
                        Some(held) => (function[value].inst, has_forwarded) = (Inst::Alias(held), true),
                        None => known.push((slot, value)),
                    },
                }
            }
            at_end[block] = known;
        }
        for (block, slot) in passed {
            for &before in &self.order.predecessors[block] {
                let argument = held(&at_end[before], slot).unwrap_or_else(|| self.preload(function, before, slot));
                if let End::Goto(_, arguments) = &mut function.blocks[before].end {
                    arguments.push(argument);
                }
            }
        }
        has_forwarded
    }

    fn preload(&self, function: &mut Function, block: BlockId, slot: usize) -> Value {
        let Slot { base, offset, width, signed, ty } = self.slots.all[slot].0;
        assert!(base.is_none(), "only a global can be available without being known");
        let (address, proven) = (function.word(offset), Proven { is_mapped: true, ..Proven::default() });
        function.append(block, Inst::Load { width, signed, address, proven }, ty, function.blocks[block].address)
    }
}
