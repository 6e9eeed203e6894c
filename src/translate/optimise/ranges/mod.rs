//! Finds the range and the lowest bits of every word, to prove checks needless and to tell memory apart.
//!
//! ```text
//! b0:                                  │ b0:
//!   goto b1(0)                         │   goto b1(0)
//! b1(v1):                              │ b1(v1):
//!   v2 = add v1, 0x10010000            │   v2 = add v1, 0x10010000
//!   guard aligned v2, 4 else trap      │   store.word v2, 0 mapped
//!   store.word v2, 0                   │   v3 = add v1, 4
//!   v3 = add v1, 4                     │   v4 = lt v3, 400
//!   guard add_fits v1, 4, v3 else trap │   branch v4, b2, b3
//!   v4 = lt v3, 400                    │ b2:
//!   branch v4, b2, b3                  │   goto b1(v3)
//! b2:                                  │ b3:
//!   goto b1(v3)                        │   leave.jump v3
//! b3:                                  │
//!   leave.jump v3                      │
//! ```
//!
//! A [`walk`] over the function finds a [`Fact`] for every word. It meets each loop's header before the
//! backward edges, so it has to assume what they bring. The assumptions are *widened* until a walk confirms
//! them, and then *narrowed* for as long as a walk still does. Only a walk that confirms them is acted on.

mod fact;
mod findings;
#[cfg(test)]
mod tests;
mod walk;

use mipsc_core::isa::Op;
use rustc_hash::FxHashMap;

pub use fact::Fact;

use crate::translate::analysis::Order;
use crate::translate::ir::{Binary, Function, Inst, Target, Value};
use fact::{MAX, MIN};
use findings::Arrivals;
use walk::Walk;

/// After this many walks, a range that still grows is taken to cover every word.
const PATIENT_WALKS: usize = 10;
const LAST_WALK: usize = 24;
const NARROWING_WALKS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Early,
    /// Checks may now take forms that run faster, but from which a later walk would learn less.
    Last,
}

/// The addresses that each load and store may use.
#[derive(Default)]
pub struct Reach(FxHashMap<Value, Fact>);

impl Reach {
    pub fn of(&self, access: Value) -> Fact {
        self.0.get(&access).copied().unwrap_or(Fact::ANY)
    }

    /// Notes a new access to the same address as an old one.
    pub fn copy(&mut self, old: Value, new: Value) {
        self.0.insert(new, self.of(old));
    }
}

/// For each value, the constants that it is compared with: likely ends of its range.
fn limits(function: &Function, order: &Order) -> FxHashMap<Value, Vec<i64>> {
    let mut limits = FxHashMap::<Value, Vec<i64>>::default();
    for &value in order.blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
        if let Inst::Binary(Binary::Compare(_), left, right) = function[value].inst
            && let ((Some(base), offset), Some(limit)) = (function.split(left), function.bits(right))
        {
            let limit = i64::from((limit as u32).wrapping_sub(offset) as i32);
            limits.entry(base).or_default().extend([limit - 1, limit, limit + 1]);
        }
    }
    limits
}

/// A fact that covers `grown`, with each end that has moved pushed out to the next likely one.
fn widen(old: Fact, grown: Fact, limits: &[i64], target: &Target) -> Fact {
    /// Stopping short of the very end lets a counter step without wrapping, and so be narrowed again.
    const MARGIN: i64 = 1 << 20;
    let stack = target
        .assumed_stack
        .map(|stack| [stack.start as i64, MAX, stack.end as i64])
        .filter(|stack| old.low >= stack[0]);
    let usual = [MIN, MIN + 1, MIN + MARGIN, -1, 0, MAX - MARGIN, MAX - 1, MAX];
    let ends = || stack.iter().flatten().chain(usual.iter().chain(limits).filter(|_| stack.is_none())).copied();
    let low = if grown.low < old.low { ends().filter(|&end| end <= grown.low).max() } else { Some(grown.low) };
    let high = if grown.high > old.high { ends().filter(|&end| end >= grown.high).min() } else { Some(grown.high) };
    low.zip(high).map_or(grown.with_range(MIN, MAX), |(low, high)| grown.with_range(low, high))
}

/// Whether no pointer leads into the frame, and every access that goes through a frame register is known to be based
/// on it. One that goes through a `$fp` which has been saved and restored is not, until that has been forwarded.
fn has_private_frame(function: &Function, target: &Target, order: &Order) -> bool {
    let is_accounted_for = |value: Value| {
        let (Inst::Load { address, .. } | Inst::Store { address, .. }) = function[value].inst else { return true };
        let base = target.op_at(function[value].address).and_then(Op::address).map(|address| address.base);
        function.frame_offset(address).is_some()
            || base.is_none_or(|base| !target.habits.frame_registers.contains(base))
    };
    function.hides_frame && (target.is_optimistic() || function.insts_of(&order.blocks).all(is_accounted_for))
}

pub fn apply(function: &mut Function, target: &Target, stage: Stage) -> Reach {
    let order = function.order();
    let (visits, limits) = (order.dominator_walk(), limits(function, &order));
    let parameters: Vec<Value> = order.headers().flat_map(|block| function.blocks[block].parameters.clone()).collect();
    let has_private_frame = has_private_frame(function, target, &order);
    let walk = |assumed: &Arrivals| Walk::new(function, target, &order, assumed, stage, has_private_frame).run(&visits);
    let mut assumed = Arrivals::new(function);
    let mut confirmed = walk(&assumed);
    for round in 0.. {
        if confirmed.confirms(&parameters) {
            break;
        }
        // Each walk may reach only one loop further into a deep nest, so in the end nothing is assumed at all.
        if round == LAST_WALK {
            parameters.iter().for_each(|parameter| assumed.facts[parameter.index()] = Some(Fact::ANY));
            order.headers().for_each(|header| assumed.blocks[header] = true);
        }
        for &parameter in &parameters {
            let Some(grown) = confirmed.outgrown(parameter) else { continue };
            let old = confirmed.used(parameter).unwrap_or(grown);
            let widened = match round {
                0..PATIENT_WALKS => widen(old, grown, limits.get(&parameter).map_or(&[], Vec::as_slice), target),
                _ if round < 2 * PATIENT_WALKS && !grown.is_within(old) => grown.with_range(MIN, MAX),
                _ => Fact::ANY,
            };
            assumed.facts[parameter.index()] = Some(widened);
        }
        assumed.blocks.iter_mut().zip(&confirmed.backward.blocks).for_each(|(assumed, found)| *assumed |= found);
        confirmed = walk(&assumed);
    }
    for _ in 0..NARROWING_WALKS {
        let is_exact = |parameter: &Value| {
            confirmed.backward.facts[parameter.index()] == confirmed.assumed_facts[parameter.index()]
        };
        let Some(narrowed) = (!parameters.iter().all(is_exact))
            .then(|| walk(&confirmed.backward))
            .filter(|narrowed| narrowed.confirms(&parameters))
        else {
            break;
        };
        confirmed = narrowed;
    }
    confirmed.rewrite(function)
}
