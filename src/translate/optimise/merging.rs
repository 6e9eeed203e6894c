//! Merges a block's checks of one value into the first of them, in optimistic code.
//!
//! ```text
//! # optimistic                                  │
//! b0:                                           │ b0:
//!   v1 = get $a0                                │   v1 = get $a0
//!   guard aligned v1, 4 else trap               │   guard clear v1, 0xc0000003 else restart
//!   guard within v1, 0, 0x7bfe0000 else restart │   v2 = load.word v1
//!   v2 = load.word v1                           │   leave.jump v2
//!   leave.jump v2                               │
//! ```
//!
//! The merged check may be stricter than its parts, because failing it only makes the run start again. So one
//! test of a pointer's highest and lowest bits shows both that it is aligned and that it is far from the stack.

use rustc_hash::FxHashMap;

use crate::translate::ir::{Check, Failure, Function, Inst, LOW_MEMORY, Target, Value};

/// A check of a range of signed words, as a check of the base that the value is a sum of.
fn range(function: &Function, check: Check) -> Option<(Value, i32, i32)> {
    let Check::Within(value, low, high) = check else { return None };
    let ((base, offset), (low, high)) = (function.split(value), (low as i32, high as i32));
    let ends = [low, high].map(|end| i64::from(end) - i64::from(offset as i32));
    let (low, high) = (ends[0].max(i32::MIN.into()), ends[1].min(i32::MAX.into()));
    (low <= high).then_some((base?, low as i32, high as i32))
}

/// One check that passes only if both do.
fn merged(function: &Function, target: &Target, first: Check, second: Check) -> Option<Check> {
    let is_for_low_memory = |check| {
        range(function, check)
            .is_some_and(|(_, low, high)| low == 0 && high >= LOW_MEMORY as i32 - 1 && high < i32::MAX)
    };
    match (first, second) {
        (Check::Aligned(value, unit), other) | (other, Check::Aligned(value, unit)) => {
            let mask = !(LOW_MEMORY - 1) | u32::from(unit - 1);
            (is_for_low_memory(other) && !target.habits.uses_high_memory).then_some(Check::Clear(value, mask))
        }
        _ => {
            let ((base, first_low, first_high), (_, low, high)) = (range(function, first)?, range(function, second)?);
            let (low, high) = (low.max(first_low), high.min(first_high));
            (low <= high).then_some(Check::Within(base, low as u32, high as u32))
        }
    }
}

pub fn merge_checks(function: &mut Function, target: &Target) {
    for block in function.order().blocks.into_iter().filter(|_| target.is_optimistic) {
        let (mut firsts, mut insts) =
            (FxHashMap::<Value, Value>::default(), std::mem::take(&mut function.blocks[block].insts));
        insts.retain(|&value| {
            let Inst::Guard(check, Failure::Trap | Failure::Restart) = function[value].inst else { return true };
            let subject = if let Check::Aligned(subject, _) = check {
                Some(subject)
            } else {
                range(function, check).map(|it| it.0)
            };
            let Some(first) =
                subject.map(|subject| *firsts.entry(subject).or_insert(value)).filter(|&first| first != value)
            else {
                return true;
            };
            let Inst::Guard(earlier, _) = function[first].inst else { return true };
            let both = merged(function, target, earlier, check);
            both.inspect(|&both| function[first].inst = Inst::Guard(both, Failure::Restart)).is_none()
        });
        function.blocks[block].insts = insts;
    }
}
