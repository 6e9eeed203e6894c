//! Slots: the places in guest memory that the passes can tell apart, such as a global or a word of a stack frame.
//!
//! A slot's address is a base value plus a constant. Two slots with the same base overlap only if their
//! constants say so. Slots with different bases are apart only if the ranges of their addresses are.

use std::cmp::Reverse;
use std::ops::Range;

use mipsc_core::isa::Width;
use rustc_hash::FxHashMap;

use super::ranges::{Fact, Reach};
use crate::translate::analysis::{Bits, Loops, Order};
use crate::translate::ir::{Function, Inst, Target, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    /// `None` for a global, whose address is constant.
    pub base: Option<Value>,
    pub offset: u32,
    pub width: Width,
    pub signed: bool,
    pub ty: Type,
}

/// The slot that an instruction loads or stores.
pub fn slot_of(function: &Function, value: Value) -> Option<Slot> {
    let (width, signed, address, ty) = match function[value].inst {
        Inst::Load { width, signed, address, .. } => (width, signed && (width as u8) < 4, address, function[value].ty),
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
    first_fact.extended(first.width as i64 - 1).overlaps(second_fact.extended(second.width as i64 - 1))
}

/// The slots that share a base.
struct Family {
    base: Option<Value>,
    numbers: Range<usize>,
    members: Bits,
    /// Covers every byte of them all.
    bytes: Fact,
}

/// The slots that a pass keeps track of, numbered so that a set of them is a [`Bits`].
pub struct Slots {
    /// Each with a range that covers all the addresses that it was accessed at.
    pub all: Vec<(Slot, Fact)>,
    numbers: FxHashMap<Slot, usize>,
    families: Vec<Family>,
}

impl Slots {
    /// Chooses the slots with the most accesses that `count`, weighted by loops, among those that qualify by
    /// their number of accesses.
    pub fn most_used(
        function: &Function,
        (order, loops): (&Order, &Loops),
        reach: &Reach,
        counts: impl Fn(Value) -> bool,
        qualifies: impl Fn(Slot, usize) -> bool,
    ) -> Slots {
        let mut uses = FxHashMap::<Slot, (u64, usize, Fact, Value)>::default();
        for &block in &order.blocks {
            for &value in &function.blocks[block].insts {
                let Some(slot) = slot_of(function, value) else { continue };
                let fact = reach.of(value);
                let (weight, accesses, hull, _) = uses.entry(slot).or_insert((0, 0, fact, value));
                *weight += u64::from(counts(value)) << (2 * loops.depth(block).min(8));
                (*accesses, *hull) = (*accesses + 1, hull.join(fact));
            }
        }
        let mut ranked: Vec<_> = uses
            .into_iter()
            .filter(|&(slot, (weight, accesses, ..))| weight > 0 && qualifies(slot, accesses))
            .collect();
        ranked.sort_by_key(|(_, (weight, _, _, first))| (Reverse(*weight), *first));
        ranked.truncate(Bits::CAPACITY);
        ranked.sort_by_key(|(slot, _)| slot.base);
        let all: Vec<(Slot, Fact)> = ranked.into_iter().map(|(slot, (_, _, hull, _))| (slot, hull)).collect();
        let mut families: Vec<Family> = Vec::new();
        for members in all.chunk_by(|first, second| first.0.base == second.0.base) {
            let start = families.last().map_or(0, |last| last.numbers.end);
            let bytes = members.iter().map(|(slot, fact)| fact.extended(slot.width as i64 - 1)).reduce(Fact::join);
            let numbers = start..start + members.len();
            families.push(Family {
                base: members[0].0.base,
                members: numbers.clone().collect(),
                numbers,
                bytes: bytes.unwrap_or(Fact::ANY),
            });
        }
        Slots { numbers: all.iter().map(|slot| slot.0).zip(0..).collect(), all, families }
    }

    pub fn number(&self, slot: Slot) -> Option<usize> {
        self.numbers.get(&slot).copied()
    }

    pub fn filter(&self, keep: impl Fn(Slot, Fact) -> bool) -> Bits {
        (0..self.all.len()).filter(|&number| keep(self.all[number].0, self.all[number].1)).collect()
    }

    pub fn based_on(&self, base: Value) -> Bits {
        let found = self.families.binary_search_by_key(&Some(base), |family| family.base);
        found.map_or(Bits::NONE, |at| self.families[at].members)
    }

    /// The slots of the function's frame that reach into a range of offsets.
    fn in_frame(&self, function: &Function, offsets: Range<i32>) -> Bits {
        let Some(family) = self.families.iter().find(|family| family.base.is_some() && family.base == function.frame)
        else {
            return Bits::NONE;
        };
        let is_inside = |&number: &usize| {
            let Slot { offset, width, .. } = self.all[number].0;
            (offset as i32) < offsets.end && (offset as i32).saturating_add(width as i32) > offsets.start
        };
        family.numbers.clone().filter(is_inside).collect()
    }

    /// The slots that a call or a service may read, or if `writes`, those that it may write. In optimistic code the
    /// only ones of the frame are a call's arguments, and those that its callee's frame will take.
    pub fn reached_by(&self, function: &Function, target: &Target, inst: Inst, writes: bool) -> Bits {
        let arguments = match inst {
            Inst::Call { site, .. } => function.calls[site as usize].arguments.clone(),
            Inst::Service { .. } if target.is_optimistic() => Some(i32::MIN..i32::MIN),
            _ => None,
        };
        let Some(Range { start, end }) = arguments else { return Bits::ALL };
        let reached = self.in_frame(function, if writes { i32::MIN } else { start }..end);
        Bits::ALL - self.in_frame(function, i32::MIN..i32::MAX) | reached
    }

    /// The slots that lie below a value of `$sp`.
    pub fn below(&self, function: &Function, pointer: Value) -> Bits {
        let top = function.frame_offset(pointer).unwrap_or(i32::MIN);
        self.in_frame(function, i32::MIN..top) - self.in_frame(function, top..i32::MAX)
    }

    /// The slots that an access may touch.
    pub fn overlapping(&self, accessed: Slot, addresses: Fact) -> Bits {
        let (mut touched, bytes) = (Bits::NONE, addresses.extended(accessed.width as i64 - 1));
        for family in &self.families {
            if family.base != accessed.base && family.bytes.is_within(bytes) {
                touched |= family.members;
            } else if family.base == accessed.base || family.bytes.overlaps(bytes) {
                let overlaps = |&number: &usize| may_overlap(self.all[number], (accessed, addresses));
                family.numbers.clone().filter(overlaps).for_each(|number| touched.insert(number));
            }
        }
        touched
    }
}
