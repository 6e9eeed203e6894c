//! Keeps stack slots and globals in values: a load of what is already known becomes that value.
//!
//! Stores all stay, so memory is always exact. A slot is a base value plus a constant, and a store
//! spoils the slots that its range of addresses may overlap. A global that a loop reads and
//! nothing in the loop spoils is loaded once before it.

use mipsc_core::services;
use rustc_hash::FxHashMap;

use super::ranges::{Fact, Reach};
use super::slots::{self, Slot, Slots, members, overlapping, slot_of};
use crate::translate::ir::{BlockId, End, Function, Inst, Order, Proven, Target, Value};

/// What an instruction does to the slots.
#[derive(Clone, Copy, Default)]
struct Effect {
    spoiled: Slots,
    /// The slot whose contents it loads or stores.
    slot: Option<usize>,
    is_load: bool,
}

/// The same for a block.
#[derive(Clone, Copy, Default)]
struct Summary {
    spoiled: Slots,
    /// Known at the end, whatever was at the start.
    known: Slots,
    /// Loaded before anything else happens to them.
    wanted: Slots,
    loaded: Slots,
}

struct Forwarder {
    order: Order,
    /// With the hull of the addresses that each was accessed at.
    slots: Vec<(Slot, Fact)>,
    effects: FxHashMap<Value, Effect>,
}

/// Whether any load was replaced.
pub fn forward(function: &mut Function, target: &Target, reach: &Reach) -> bool {
    let order = Order::new(function);
    // A global is worth a slot even if it is loaded in one place, as that may be in a loop.
    let slots = slots::most_used(
        function,
        &order,
        reach,
        |inst| matches!(inst, Inst::Load { .. }),
        |slot, accesses| accesses > 1 || slot.base.is_none(),
    );
    let mut forwarder = Forwarder { order, slots, effects: FxHashMap::default() };
    if forwarder.slots.is_empty() {
        return false;
    }
    let summaries = forwarder.summarise(function, reach);
    let wanted = forwarder.wanted(function, &summaries);
    let preloads = forwarder.preloads(target, &summaries);
    let available = forwarder.available(&summaries, &preloads);
    let carried: Vec<Slots> = available.into_iter().zip(wanted).map(|(available, wanted)| available & wanted).collect();
    forwarder.rewrite(function, &carried)
}

impl Forwarder {
    fn effect(&self, function: &Function, reach: &Reach, value: Value) -> Option<Effect> {
        let writes_anywhere = match function[value].inst {
            Inst::Service { number, .. } => {
                number.and_then(|number| services::find(number.into())).is_none_or(|service| service.writes_memory)
            }
            inst => matches!(inst, Inst::FarCall { .. }),
        };
        if writes_anywhere {
            return Some(Effect { spoiled: !0, ..Effect::default() });
        }
        let accessed = slot_of(function, value)?;
        let slot = self.slots.iter().position(|(slot, _)| *slot == accessed);
        if matches!(function[value].inst, Inst::Load { .. }) {
            return Some(Effect { spoiled: 0, slot, is_load: true });
        }
        // A narrow store keeps only part of its value.
        Some(Effect {
            spoiled: overlapping(&self.slots, accessed, reach.of(value)),
            slot: slot.filter(|_| accessed.width as u8 >= 4),
            is_load: false,
        })
    }

    fn summarise(&mut self, function: &Function, reach: &Reach) -> Vec<Summary> {
        let mut summaries = vec![Summary::default(); function.blocks.len()];
        for &block in &self.order.blocks {
            let summary = &mut summaries[block];
            for &value in &function.blocks[block].insts {
                let Some(effect) = self.effect(function, reach, value) else { continue };
                let bit = effect.slot.map_or(0, |slot| 1 << slot);
                if effect.is_load {
                    summary.wanted |= bit & !summary.spoiled;
                    summary.loaded |= bit;
                }
                summary.spoiled |= effect.spoiled;
                summary.known = summary.known & !effect.spoiled | bit;
                self.effects.insert(value, effect);
            }
        }
        summaries
    }

    /// For each block, the slots that may be loaded from its start on before they are spoiled.
    fn wanted(&self, function: &Function, summaries: &[Summary]) -> Vec<Slots> {
        let (mut wanted, mut is_changing) = (vec![0; summaries.len()], true);
        while std::mem::take(&mut is_changing) {
            for &block in self.order.blocks.iter().rev() {
                let after = function.blocks[block].end.successors().fold(0, |all, next| all | wanted[next]);
                let before = summaries[block].wanted | after & !summaries[block].spoiled;
                is_changing |= std::mem::replace(&mut wanted[block], before) != before;
            }
        }
        wanted
    }

    /// For each loop's header, the globals that it reads and that can be loaded early without a fault.
    fn preloads(&self, target: &Target, summaries: &[Summary]) -> Vec<Slots> {
        let is_safe = |Slot { base, offset, width, .. }: Slot| {
            base.is_none()
                && target
                    .program
                    .layout
                    .plain()
                    .any(|area| area.contains(offset) && u64::from(offset) + width as u64 <= area.end)
        };
        let safe: Slots =
            (0..self.slots.len()).filter(|&number| is_safe(self.slots[number].0)).map(|number| 1 << number).sum();
        let mut preloads = vec![0; summaries.len()];
        for header in self.order.headers().filter(|_| safe != 0) {
            preloads[header] =
                safe & self.order.loop_of(header).into_iter().fold(0, |all, block| all | summaries[block].loaded);
        }
        preloads
    }

    /// For each block, the slots that are known on every path to it.
    fn available(&self, summaries: &[Summary], preloads: &[Slots]) -> Vec<Slots> {
        let (mut available, mut is_changing) = (vec![!0; summaries.len()], true);
        available[0] = 0;
        while std::mem::take(&mut is_changing) {
            for &block in &self.order.blocks[1..] {
                let common = self.order.predecessors[block].iter().fold(!0, |all, &before| {
                    let preloaded = if self.order.is_backward(before, block) { 0 } else { preloads[block] };
                    all & (available[before] & !summaries[before].spoiled | summaries[before].known | preloaded)
                });
                is_changing |= std::mem::replace(&mut available[block], common) != common;
            }
        }
        available
    }

    fn rewrite(&self, function: &mut Function, carried: &[Slots]) -> bool {
        let mut at_end: Vec<Vec<(usize, Value)>> = vec![Vec::new(); function.blocks.len()];
        let mut has_forwarded = false;
        for &block in &self.order.blocks {
            let mut known: Vec<(usize, Value)> = match self.order.predecessors[block][..] {
                [only] => at_end[only].iter().filter(|(slot, _)| carried[block] >> slot & 1 != 0).copied().collect(),
                _ => members(carried[block])
                    .map(|slot| (slot, function.add_parameter(block, self.slots[slot].0.ty)))
                    .collect(),
            };
            for value in function.blocks[block].insts.clone() {
                let Some(effect) = self.effects.get(&value) else { continue };
                known.retain(|(slot, _)| effect.spoiled >> slot & 1 == 0);
                match (effect.slot, function[value].inst) {
                    (None, _) => {}
                    (Some(slot), Inst::Store { value: stored, .. }) => known.push((slot, stored)),
                    (Some(slot), _) => match known.iter().find(|held| held.0 == slot) {
                        Some(&(_, held)) => (function[value].inst, has_forwarded) = (Inst::Alias(held), true),
                        None => known.push((slot, value)),
                    },
                }
            }
            at_end[block] = known;
        }
        for &block in &self.order.blocks {
            let End::Goto(next, _) = function.blocks[block].end else { continue };
            for slot in members(carried[next]).filter(|_| self.order.predecessors[next].len() > 1) {
                let held = at_end[block].iter().find(|held| held.0 == slot).map(|held| held.1);
                let argument = held.unwrap_or_else(|| self.preload(function, block, slot));
                if let End::Goto(_, arguments) = &mut function.blocks[block].end {
                    arguments.push(argument);
                }
            }
        }
        has_forwarded
    }

    fn preload(&self, function: &mut Function, block: BlockId, slot: usize) -> Value {
        let Slot { base, offset, width, signed, ty } = self.slots[slot].0;
        assert!(base.is_none(), "only a global can be available without being known");
        let load = Inst::Load {
            width,
            signed,
            address: function.word(offset),
            proven: Proven { is_mapped: true, ..Proven::default() },
        };
        function.append(block, load, ty, function.blocks[block].address)
    }
}
