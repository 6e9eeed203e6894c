//! Finds the `lwl` and `lwr`, or the `swl` and `swr`, that together move one unaligned word. The host can do
//! that in one access.
//!
//! Exact code does not join them. The register is whole one instruction too early, and if the access faults, only
//! a replay can say which half is to blame.

use mipsc_core::isa::{Address, Op, Reg, Side, Source, Width};
use mipsc_core::order::ByteOrder;

/// Compilers schedule other work between the halves, but not more than this.
const WIDEST_GAP: usize = 24;

#[derive(Clone, Copy, PartialEq)]
struct Half {
    is_store: bool,
    register: Reg,
    base: Reg,
    /// The offset of the whole word's first byte.
    start: u32,
}

fn half(op: Op, order: ByteOrder) -> Option<(Half, Side)> {
    let (Op::LoadPart { side, dest: register, address } | Op::StorePart { side, source: register, address }) = op
    else {
        return None;
    };
    let Source::Imm(offset) = address.offset else { return None };
    let (is_store, start) = (
        matches!(op, Op::StorePart { .. }),
        offset.wrapping_sub(if (side == Side::Left) != order.is_big() { 3 } else { 0 }),
    );
    Some((Half { is_store, register, base: address.base, start }, side))
}

/// Whether the second half may be done before this operation instead of after it.
fn is_independent(op: Op, word: Half, order: ByteOrder) -> bool {
    let usage = op.usage();
    let is_load = matches!(op, Op::Load { .. } | Op::LoadPart { .. });
    let bytes = match (half(op, order), op) {
        (Some((other, _)), _) => Some((other.base, other.start, 4)),
        (_, Op::Load { width, address, .. } | Op::Store { width, address, .. })
            if let Source::Imm(offset) = address.offset =>
        {
            Some((address.base, offset, width as u32))
        }
        _ => None,
    };
    let is_apart = bytes.is_some_and(|(base, start, size)| {
        base == word.base && start.wrapping_sub(word.start) >= 4 && word.start.wrapping_sub(start) >= size
    });
    !usage.writes.contains(word.base)
        && !usage.writes.contains(word.register)
        && (word.is_store || !usage.reads.contains(word.register))
        && (op.address().is_none() || (is_load && !word.is_store) || is_apart)
}

/// What to do in place of each operation of a block that is half of a pair.
#[derive(Clone, Copy)]
pub enum Joined {
    Whole(Op),
    /// The first half has done it all.
    Nothing,
}

pub fn join_halves(ops: &[Op], order: ByteOrder) -> Vec<Option<Joined>> {
    let mut joined = vec![None; ops.len()];
    for (first, &op) in ops.iter().enumerate() {
        let Some((word, side)) = half(op, order).filter(|_| joined[first].is_none()) else { continue };
        let is_partner = |op: Op| half(op, order).is_some_and(|(other, its_side)| other == word && its_side != side);
        let stop = (first + 1..ops.len().min(first + WIDEST_GAP)).find(|&at| !is_independent(ops[at], word, order));
        if let Some(second) = stop.filter(|&at| is_partner(ops[at]) && (word.is_store || word.register != word.base)) {
            let (width, address) = (Width::Word, Address { base: word.base, offset: Source::Imm(word.start) });
            let whole = match word.is_store {
                true => Op::Store { width, source: word.register, address },
                false => Op::Load { width, signed: false, dest: word.register, address },
            };
            (joined[first], joined[second]) = (Some(Joined::Whole(whole)), Some(Joined::Nothing));
        }
    }
    joined
}
