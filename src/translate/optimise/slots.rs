//! Places in guest memory that the passes can tell apart: a base value plus a constant.

use mipsc_core::isa::Width;
use rustc_hash::FxHashMap;

use super::ranges::{Fact, Reach};
use crate::translate::ir::{Function, Inst, Order, Type, Value};
use crate::translate::planted::{Bug, planted};

/// A set of slots, by number. Only the most used ones get a number.
pub type Slots = u128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    pub base: Option<Value>,
    pub offset: u32,
    pub width: Width,
    pub signed: bool,
    pub ty: Type,
}

pub fn members(slots: Slots) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(slots), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

pub fn slot_of(function: &Function, value: Value) -> Option<Slot> {
    let (width, signed, address, ty) = match function[value].inst {
        Inst::Load { width, signed, address, .. } => (width, signed, address, function[value].ty),
        Inst::Store { width, address, value, .. } => (width, false, address, function[value].ty),
        _ => return None,
    };
    let (base, offset) = function.split(address);
    Some(Slot { base, offset, width, signed, ty })
}

/// Whether two slots may share a byte, given what is known of their addresses.
pub fn may_overlap((first, first_fact): (Slot, Fact), (second, second_fact): (Slot, Fact)) -> bool {
    if first.base == second.base {
        return second.offset.wrapping_sub(first.offset) < first.width as u32
            || first.offset.wrapping_sub(second.offset) < second.width as u32;
    }
    !planted(Bug::Forwarding)
        && first_fact.extended(first.width as i64 - 1).overlaps(second_fact.extended(second.width as i64 - 1))
}

/// The slots that an access may touch.
pub fn overlapping(slots: &[(Slot, Fact)], accessed: Slot, addresses: Fact) -> Slots {
    (0..slots.len()).filter(|&number| may_overlap(slots[number], (accessed, addresses))).map(|number| 1 << number).sum()
}

/// The slots with the most accesses that `count`, weighted by loops, among those that qualify by
/// their number of accesses. Each comes with the hull of the addresses that it was accessed at.
pub fn most_used(
    function: &Function,
    order: &Order,
    reach: &Reach,
    counts: fn(Inst) -> bool,
    qualifies: fn(Slot, usize) -> bool,
) -> Vec<(Slot, Fact)> {
    let (depths, mut uses) = (order.loop_depths(), FxHashMap::<Slot, (u64, usize, Fact, Value)>::default());
    for &block in &order.blocks {
        for &value in &function.blocks[block].insts {
            let Some(slot) = slot_of(function, value) else { continue };
            let fact = reach.of(value);
            let (weight, accesses, hull, _) = uses.entry(slot).or_insert((0, 0, fact, value));
            *weight += u64::from(counts(function[value].inst)) << (2 * depths[block].min(8));
            (*accesses, *hull) = (*accesses + 1, hull.join(fact));
        }
    }
    let mut ranked: Vec<_> =
        uses.into_iter().filter(|&(slot, (weight, accesses, ..))| weight > 0 && qualifies(slot, accesses)).collect();
    ranked.sort_by_key(|(_, (weight, _, _, first))| (std::cmp::Reverse(*weight), *first));
    ranked.into_iter().take(Slots::BITS as usize).map(|(slot, (_, _, hull, _))| (slot, hull)).collect()
}
