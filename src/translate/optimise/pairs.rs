//! Copies two neighbouring words at once, as when a structure is assigned.
//!
//! ```text
//! # optimistic                │
//! b0:                         │ b0:
//!   v1 = get $a0              │   v1 = get $a0
//!   v2 = add v1, 4            │   v2 = add v1, 4
//!   v3 = load.word v1         │   v3 = add v1, 0
//!   v4 = load.word v2         │   v4:f64 = load.double v3
//!   store.word 0x10010000, v3 │   v5 = add 0, 0x10010000
//!   store.word 0x10010004, v4 │   store.double v5, v4
//!   unreachable               │   unreachable
//! ```
//!
//! Only optimistic code does this. If the wider access faults, it is not known which half is to blame, so the
//! run starts again.

use mipsc_core::isa::Width;
use rustc_hash::FxHashMap;

use super::slots::{Slot, slot_of};
use crate::translate::ir::{Binary, BlockId, Check, Function, Inst, Proven, Target, Type, Value};

/// The two stores, and the two loads, are looked for within this many instructions of one another.
const WIDEST_GAP: usize = 16;

/// A word that is loaded only to be stored: the positions and the slots of the load and of the store.
#[derive(Clone, Copy)]
struct Copied {
    positions: [usize; 2],
    slots: [Slot; 2],
}

/// Whether the later of two accesses may be done with the earlier: nothing between them can end the run or touch it.
fn can_meet(function: &Function, insts: &[Value], [first, second]: [usize; 2], later: Slot, is_store: bool) -> bool {
    let is_apart = |other: Slot| {
        other.base == later.base
            && other.offset.wrapping_sub(later.offset) >= 4
            && later.offset.wrapping_sub(other.offset) >= other.width as u32
    };
    let is_harmless = |&value: &Value| match function[value].inst {
        Inst::Load { .. } if !is_store => true,
        Inst::Guard(Check::Aligned(..) | Check::Clear(..), _) | Inst::Set(..) | Inst::Alias(_) => true,
        inst => inst.is_pure() || slot_of(function, value).is_some_and(is_apart),
    };
    second - first <= WIDEST_GAP && insts[first + 1..second].iter().all(is_harmless)
}

fn join(function: &mut Function, insts: &[Value], low: Copied, high: Copied) -> Option<[(Value, Value); 2]> {
    let spans = [0, 1]
        .map(|side| [low.positions[side].min(high.positions[side]), low.positions[side].max(high.positions[side])]);
    let later =
        |side: usize| if low.positions[side] > high.positions[side] { low.slots[side] } else { high.slots[side] };
    let can_join =
        spans[0][1] < spans[1][0] && (0..2).all(|side| can_meet(function, insts, spans[side], later(side), side == 1));
    can_join.then_some(())?;
    // The earlier of each pair becomes the wide access, with an address of its own, and the later goes.
    let [load, store] = spans.map(|span| insts[span[0]]);
    let places = [(load, low.slots[0]), (store, low.slots[1])].map(|(access, slot)| {
        let (offset, zero) = (function.word(slot.offset), function.word(0));
        (
            access,
            function.define(
                Inst::Binary(Binary::Add, slot.base.unwrap_or(zero), offset),
                Type::I32,
                function[access].address,
            ),
        )
    });
    let (width, proven) = (Width::Double, Proven::default());
    (function[load].inst, function[load].ty) =
        (Inst::Load { width, signed: false, address: places[0].1, proven }, Type::F64);
    function[store].inst = Inst::Store { width, address: places[1].1, value: load, proven };
    spans.into_iter().for_each(|span| function[insts[span[1]]].inst = Inst::Alias(function.word(0)));
    Some(places)
}

fn pair_block(function: &mut Function, block: BlockId, uses: &[u32]) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let positions: FxHashMap<Value, usize> = insts.iter().copied().zip(0..).collect();
    let copied = |(at, &store): (usize, &Value)| {
        let Inst::Store { width: Width::Word, value: load, .. } = function[store].inst else { return None };
        let (slots, loaded_at) = ([slot_of(function, load)?, slot_of(function, store)?], *positions.get(&load)?);
        let is_plain = uses[load.index()] == 1 && slots[0].width == Width::Word && slots[0].ty == Type::I32;
        is_plain.then_some(Copied { positions: [loaded_at, at], slots })
    };
    let mut copies: Vec<Copied> = insts.iter().enumerate().filter_map(copied).collect();
    copies.sort_by_key(|copy| (copy.slots[1].base, copy.slots[1].offset as i32));
    let (mut addresses, mut rest) = (FxHashMap::default(), &copies[..]);
    while let [low, high, ..] = *rest {
        let follows = |side: usize| {
            high.slots[side] == Slot { offset: low.slots[side].offset.wrapping_add(4), ..low.slots[side] }
        };
        let joined = (follows(0) && follows(1)).then(|| join(function, &insts, low, high)).flatten();
        rest = &rest[1 + usize::from(joined.is_some())..];
        addresses.extend(joined.into_iter().flatten());
    }
    function.blocks[block].insts =
        insts.into_iter().flat_map(|value| addresses.get(&value).copied().into_iter().chain([value])).collect();
}

pub fn copy_in_pairs(function: &mut Function, target: &Target) {
    let (order, mut uses) = (function.order(), vec![0; function.values.len()]);
    let ends = order.blocks.iter().flat_map(|&block| function.blocks[block].end.operands().iter().copied());
    let operands = function.insts_of(&order.blocks).flat_map(|value| function[value].inst.operands());
    operands.chain(ends).for_each(|operand| uses[operand.index()] += 1);
    for &block in order.blocks.iter().filter(|_| target.is_optimistic) {
        pair_block(function, block, &uses);
    }
}
