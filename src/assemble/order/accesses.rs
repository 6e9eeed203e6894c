//! Signs in the parts of a word that the code reaches.

use std::collections::BTreeMap;

use mipsc_core::isa::{Alu, Op, Reg, Side, Source, Width};
use mipsc_core::order::ByteOrder;
use mipsc_core::program::Contents;
use rustc_hash::FxHashSet;

use super::values::{FRAME, Function, Origin, STACK_ARGUMENTS, Step, Sum};
use super::{Sign, Weight};

/// How many instructions apart the two halves of an unaligned access may be.
const NEAR: usize = 24;

/// The left part of an unaligned word is at its highest address if the code is little-endian.
fn order_of_halves(left: &Step, right: &Step) -> Option<ByteOrder> {
    let register = |step: &Step, wanted: Side| match step.op {
        Op::LoadPart { side, dest: register, .. } | Op::StorePart { side, source: register, .. } if side == wanted => {
            Some(register)
        }
        _ => None,
    };
    let is_pair = register(left, Side::Left)? == register(right, Side::Right)? && left.address?.0 == right.address?.0;
    match left.address?.1.wrapping_sub(right.address?.1) as i32 {
        3 if is_pair => Some(ByteOrder::Little),
        -3 if is_pair => Some(ByteOrder::Big),
        _ => None,
    }
}

/// Compilers access the two halves in one way only, so the nearest partner is the right one.
fn order_of_unaligned(steps: &[Step], index: usize) -> Option<ByteOrder> {
    matches!(steps[index].op, Op::LoadPart { side: Side::Left, .. } | Op::StorePart { side: Side::Left, .. })
        .then_some(())?;
    let near = (1..NEAR).flat_map(|distance| [index + distance, index.wrapping_sub(distance)]);
    near.filter_map(|other| steps.get(other)).find_map(|other| order_of_halves(&steps[index], other))
}

/// The order in which a byte or a half at this offset is the low part of its word.
fn order_of_narrow(offset: u32, width: Width) -> Option<ByteOrder> {
    match offset % 4 {
        0 => Some(ByteOrder::Little),
        within => (within + width as u32 == 4).then_some(ByteOrder::Big),
    }
}

/// The sign in a load of part of a word. A narrow argument on the stack is the low part of its word, and the low part
/// of any other word is wanted more often than the high part.
fn sign_of_narrow(step: &Step, words: &FxHashSet<Sum>, others: &FxHashSet<Sum>) -> Option<(ByteOrder, Weight)> {
    let Op::Load { width: width @ (Width::Byte | Width::Half), .. } = step.op else { return None };
    let (base, offset) = step.address?;
    let order = order_of_narrow(offset, width)?;
    let is_alone =
        (0..4).map(|within| offset & !3 | within).all(|other| other == offset || !others.contains(&(base, other)));
    match words.contains(&(base, offset & !3)) {
        _ if !is_alone => None,
        true => Some((order, Weight::Hint)),
        false => (base == FRAME && offset as i32 >= STACK_ARGUMENTS as i32).then_some((order, Weight::Likely)),
    }
}

/// A big-endian caller shifts a structure that is smaller than a word to the top of its register. gcc does that last
/// of all, even to a constant, which it would otherwise have shifted itself.
fn pads_argument(function: &Function, step: &Step) -> bool {
    let Op::Alu { op: Alu::ShiftLeft, dest, left, right: Source::Imm(8 | 16 | 24) } = step.op else { return false };
    let is_constant = step.read.first().and_then(|&value| function.constant(value)).is_some_and(|bits| bits != 0);
    let is_passed = function.nodes[step.written[0]].places.iter().any(|place| place.is_written);
    dest == left && (Reg::A0..=Reg::A3).contains(&dest) && is_constant && is_passed
}

/// The first bit-field of a structure is at the bottom of its unit if the code is little-endian, and else at the top.
fn order_of_field(function: &Function, step: &Step) -> Option<ByteOrder> {
    let Op::Insert { mask, .. } = step.op else { return None };
    let bits = step.read.iter().find_map(|&value| {
        if let Origin::Loaded(_, width) = function.nodes[value].origin { Some(8 * width as u32) } else { None }
    })?;
    if mask & 1 != 0 { Some(ByteOrder::Little) } else { (mask >> (bits - 1) == 1).then_some(ByteOrder::Big) }
}

/// gcc and clang both write the first contents of bit-fields as bytes. In the right order, the bits that are set lie
/// among the fields that the code reads, and the padding is clear.
fn signs_of_initial_fields(function: &Function) -> Vec<Sign> {
    let mut units: BTreeMap<(u32, usize), (Vec<u32>, usize)> = BTreeMap::new();
    for step in &function.steps {
        if let Some(field) = step.written.first().and_then(|&value| function.nodes[value].field)
            && let Origin::Loaded(address, width) = function.nodes[field.unit].origin
            && let Some(address) = function.first_address(address)
            && field.is_isolated()
            && !field.bits.count_ones().is_multiple_of(8)
        {
            units.entry((address, width as usize)).or_insert((Vec::new(), step.word)).0.push(field.bits);
        }
    }
    let sign = |((address, size), (fields, word)): ((u32, usize), (Vec<u32>, usize))| {
        let bytes = [Contents::Bytes, Contents::Mixed].into_iter().find_map(|form| function.data_at(address, form))?;
        // Zeros at the end of the data are not stored.
        let bytes: Vec<u8> = bytes.iter().copied().chain([0; 3]).take(size).collect();
        let read = fields.iter().fold(0, |all, bits| all | bits);
        let span = u32::MAX >> read.leading_zeros() & u32::MAX << read.trailing_zeros();
        let fits = |order: ByteOrder| order.decode(&bytes) as u32 & !span == 0;
        let is_telling =
            fields.iter().any(|&bits| bits != fields[0]) && fits(ByteOrder::Big) != fits(ByteOrder::Little);
        let order = if fits(ByteOrder::Big) { ByteOrder::Big } else { ByteOrder::Little };
        is_telling.then_some(Sign { order, weight: Weight::Guess, word })
    };
    units.into_iter().filter_map(sign).collect()
}

pub(super) fn signs(function: &Function) -> Vec<Sign> {
    let accessed = |is_word: bool| -> FxHashSet<Sum> {
        let has_width = |step: &&Step| matches!(step.op, Op::Load { width, .. } | Op::Store { width, .. } if (width == Width::Word) == is_word);
        function.steps.iter().filter(has_width).filter_map(|step| step.address).collect()
    };
    let [words, others] = [true, false].map(accessed);
    let sign = |(index, step): (usize, &Step)| {
        let (order, weight) = order_of_unaligned(&function.steps, index)
            .map(|order| (order, Weight::Sure))
            .or_else(|| sign_of_narrow(step, &words, &others))
            .or_else(|| pads_argument(function, step).then_some((ByteOrder::Big, Weight::Strong)))
            .or_else(|| order_of_field(function, step).map(|order| (order, Weight::Hint)))?;
        Some(Sign { order, weight, word: step.word })
    };
    function.steps.iter().enumerate().filter_map(sign).chain(signs_of_initial_fields(function)).collect()
}
