//! Signs in the constants of 64 bits that a program passes between its own functions and variables.
//!
//! Two words side by side may be one number or two. They are one if they end up as a wide argument of the library, if
//! the source declares them so, or if one keeps repeating the other's sign. This file traces such *wide* pairs back to
//! the constants that they start as.

use mipsc_core::isa::{Op, Width};
use mipsc_core::order::ByteOrder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::{Call, FRAME, Function, Origin, STACK_ARGUMENTS, Slot, Value};
use super::{Sign, Weight, pairs};
use crate::Hints;

/// It takes this many different constants to show that one word repeats the sign of another.
const FEWEST_EXTENDED: usize = 4;

/// A pair of words is named by the slot of its first.
#[derive(Default)]
pub(super) struct Flows {
    wide: FxHashSet<Slot>,
    /// For each pair, those that are copied into it.
    sources: FxHashMap<Slot, Vec<Slot>>,
    candidates: FxHashMap<Slot, Vec<Candidate>>,
}

/// A sign that holds if its pair is wide.
struct Candidate {
    sign: Sign,
    /// What the pair holds, in the order of the sign.
    number: Option<i64>,
}

/// Two words that a function leaves side by side.
struct Delivery {
    slot: Slot,
    words: [Value; 2],
    /// The position in the text of the instruction that does it.
    word: usize,
}

fn source_of_word(function: &Function, value: Value) -> Option<Slot> {
    match function.nodes[value].origin {
        Origin::Received(slot) => Some(slot),
        Origin::Loaded((FRAME, offset), Width::Word) if offset as i32 >= STACK_ARGUMENTS as i32 => {
            Some(Slot::Argument { function: function.address, position: offset / 4 })
        }
        Origin::Loaded(address, Width::Word) => Some(Slot::Data { address: function.first_address(address)? }),
        _ => None,
    }
}

fn slot_after(slot: Slot) -> Slot {
    match slot {
        Slot::Argument { function, position } => Slot::Argument { function, position: position + 1 },
        Slot::Result { function, position } => Slot::Result { function, position: position + 1 },
        Slot::Data { address } => Slot::Data { address: address.wrapping_add(4) },
    }
}

/// The pair of which two words are an unchanged copy.
fn source_of_pair(function: &Function, words: [Value; 2]) -> Option<Slot> {
    let [first, second] = words.map(|value| source_of_word(function, value));
    first.filter(|&first| second == Some(slot_after(first)))
}

fn passed_pairs(call: &Call) -> impl Iterator<Item = Delivery> {
    (0..call.arguments.len()).step_by(2).filter_map(|position| {
        let slot = Slot::Argument { function: call.target, position: position as u32 };
        Some(Delivery { slot, words: call.pair_at(position)?, word: call.word })
    })
}

fn stored_pairs(function: &Function) -> Vec<Delivery> {
    let mut unpaired: FxHashMap<u32, Value> = FxHashMap::default();
    let pairs = function.steps.iter().filter_map(|step| {
        let value = step.stored.filter(|_| matches!(step.op, Op::Store { width: Width::Word, .. }))?;
        let address = function.first_address(step.address?)?;
        let Some(partner) = unpaired.remove(&(address ^ 4)) else {
            unpaired.insert(address, value);
            return None;
        };
        let words = if address & 4 == 0 { [value, partner] } else { [partner, value] };
        Some(Delivery { slot: Slot::Data { address: address & !4 }, words, word: step.word })
    });
    pairs.collect()
}

/// Whether the constants in a pair are like positive and negative numbers that have been extended into the same word.
fn repeats_sign(candidates: &[Candidate]) -> bool {
    let telling: Vec<&Candidate> = candidates.iter().filter(|candidate| candidate.sign.weight > Weight::Hint).collect();
    let numbers: FxHashSet<i64> = telling.iter().filter_map(|candidate| candidate.number).collect();
    let is_unanimous = telling.iter().all(|candidate| candidate.sign.order == telling[0].sign.order);
    let is_extended = numbers.iter().all(|&number| number >= i32::MIN.into());
    let has_both_signs = numbers.iter().any(|&number| number < 0) && numbers.iter().any(|&number| number > 0);
    numbers.len() >= FEWEST_EXTENDED && is_unanimous && is_extended && has_both_signs
}

fn number_in(function: &Function, words: [Value; 2], order: ByteOrder) -> Option<i64> {
    let [low, high] = if order.is_big() { [words[1], words[0]] } else { words };
    Some(i64::from(function.likely_constant(high)?) << 32 | i64::from(function.likely_constant(low)?))
}

impl Flows {
    pub(super) fn add(&mut self, function: &Function, hints: &Hints) {
        for call in &function.calls {
            let wide = pairs::wide_arguments(function, call).unwrap_or_default();
            let integers = wide.into_iter().filter(|(_, is_double)| !is_double);
            self.wide.extend(integers.filter_map(|(position, _)| source_of_pair(function, call.pair_at(position)?)));
        }
        let is_own = |call: &&Call| call.target != Call::INDIRECT && !function.program.is_library(call.target);
        let passed = function.calls.iter().filter(is_own).flat_map(passed_pairs);
        let result = Slot::Result { function: function.address, position: 0 };
        let returned =
            function.returns.iter().map(|exit| Delivery { slot: result, words: exit.results, word: exit.word });
        let is_declared = |slot: Slot| matches!(slot, Slot::Data { address } if hints.has_wide_integer_at(address));
        for Delivery { slot, words, word } in passed.chain(returned).chain(stored_pairs(function)) {
            let source = source_of_pair(function, words);
            if is_declared(slot) || source.is_some_and(is_declared) {
                self.wide.insert(slot);
            }
            if let Some(source) = source {
                self.sources.entry(slot).or_default().push(source);
            }
            if let Some((order, weight)) = pairs::sign_of_integer(function, words) {
                let number = number_in(function, words, order);
                let sign = Sign { order, weight, word };
                self.candidates.entry(slot).or_default().push(Candidate { sign, number });
            }
        }
    }

    pub(super) fn signs(mut self) -> Vec<Sign> {
        self.wide.extend(self.candidates.iter().filter(|(_, all)| repeats_sign(all)).map(|(slot, _)| slot));
        // Width spreads only backwards, as a function may leave a wide pair in its registers at a call that takes
        // something else.
        let mut pending: Vec<Slot> = self.wide.iter().copied().collect();
        while let Some(slot) = pending.pop() {
            let sources = self.sources.remove(&slot).unwrap_or_default();
            pending.extend(sources.into_iter().filter(|&source| self.wide.insert(source)));
        }
        let candidates = self.wide.iter().filter_map(|slot| self.candidates.get(slot)).flatten();
        let mut signs: Vec<Sign> = candidates.map(|candidate| candidate.sign).collect();
        signs.sort_by_key(|sign| sign.word);
        signs
    }
}
