//! Signs in the parts of a word that the code reaches.

use mipsc_core::isa::{Alu, Op, Reg, Side, Source, Width};
use mipsc_core::order::ByteOrder;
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

/// glibc swaps the bytes of the masks that `isspace` and its kin test, to suit the order. Half of the masks are also
/// those of other classes in the other order, so the commoner class is taken to be meant.
fn sign_of_mask(function: &Function, step: &Step) -> Option<(ByteOrder, Weight)> {
    let Op::Alu { op: Alu::And, right: Source::Imm(mask), .. } = step.op else { return None };
    let Origin::Loaded((entry, 0), Width::Half) = function.nodes[*step.read.first()?].origin else { return None };
    matches!(function.nodes[entry].origin, Origin::Alu(Alu::Add, ..)).then_some(())?;
    match mask {
        0x1000 | 0x2000 | 0x4000 | 0x8000 => Some((ByteOrder::Little, Weight::Strong)),
        0x10 | 0x20 | 0x40 | 0x80 => Some((ByteOrder::Big, Weight::Strong)),
        0x100 | 0x200 | 0x400 | 0x800 => Some((ByteOrder::Little, Weight::Hint)),
        0x1 | 0x2 | 0x4 | 0x8 => Some((ByteOrder::Big, Weight::Hint)),
        _ => None,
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

pub(super) fn signs(function: &Function) -> Vec<Sign> {
    let accessed = |is_word: bool| -> FxHashSet<Sum> {
        let has_width = |step: &&Step| matches!(step.op, Op::Load { width, .. } | Op::Store { width, .. } if (width == Width::Word) == is_word);
        function.steps.iter().filter(has_width).filter_map(|step| step.address).collect()
    };
    let [words, others] = [true, false].map(accessed);
    let is_classifier =
        |target: u32| function.program.symbol_before(target).is_some_and(|symbol| symbol.name == "__ctype_b_loc");
    let has_masks = function.calls.iter().any(|call| is_classifier(call.target));
    let sign = |(index, step): (usize, &Step)| {
        let (order, weight) = order_of_unaligned(&function.steps, index)
            .map(|order| (order, Weight::Sure))
            .or_else(|| sign_of_narrow(step, &words, &others))
            .or_else(|| sign_of_mask(function, step).filter(|_| has_masks))
            .or_else(|| pads_argument(function, step).then_some((ByteOrder::Big, Weight::Strong)))
            .or_else(|| order_of_field(function, step).map(|order| (order, Weight::Hint)))?;
        Some(Sign { order, weight, word: step.word })
    };
    function.steps.iter().enumerate().filter_map(sign).collect()
}
