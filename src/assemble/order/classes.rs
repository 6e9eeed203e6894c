//! Signs in the masks that glibc's `isspace` and its kin test, whose two bytes are swapped to suit the order.
//!
//! A third of the masks exist in one order only. Each of the rest stands for one class of characters in one order and
//! for another in the other, so the reading with the likelier classes is taken.

use mipsc_core::isa::{Alu, Width};
use mipsc_core::order::ByteOrder;
use mipsc_core::program::Program;

use super::values::{Function, Origin};
use super::{Sign, Weight};

/// The classes in the order of their big-endian bits: a word for each, and roughly how often programs test it.
const CLASSES: [(&str, u32); 12] = [
    ("upper", 3),
    ("lower", 3),
    ("alpha", 4),
    ("digit", 4),
    ("xdigit", 2),
    ("space", 4),
    ("print", 2),
    ("graph", 1),
    ("blank", 0),
    ("control", 0),
    ("punct", 2),
    ("alnum", 3),
];
/// A class is this much likelier if the program's names or strings have its word in them.
const WHEN_NAMED: u32 = 4;

/// The bits of the table of classes that a function tests, each with the position of the instruction.
pub(super) fn tested_bits(function: &Function) -> Vec<(u32, usize)> {
    let is_table =
        |target: u32| function.program.symbol_before(target).is_some_and(|symbol| symbol.name == "__ctype_b_loc");
    if !function.calls.iter().any(|call| is_table(call.target)) {
        return Vec::new();
    }
    let bits = function.steps.iter().filter_map(|step| {
        let field = function.nodes[*step.written.first()?].field?;
        let Origin::Loaded((entry, 0), Width::Half) = function.nodes[field.unit].origin else { return None };
        let is_indexed = matches!(function.nodes[entry].origin, Origin::Alu(Alu::Add, ..));
        (is_indexed && field.bits.is_power_of_two()).then_some((field.bits.trailing_zeros(), step.word))
    });
    bits.collect()
}

fn is_named(program: &Program, word: &str) -> bool {
    let has_word = |text: &[u8]| text.windows(word.len()).any(|piece| piece.eq_ignore_ascii_case(word.as_bytes()));
    let own = program.symbols.iter().filter(|symbol| !program.is_startup(symbol.address));
    own.map(|symbol| symbol.name.as_bytes()).chain(program.data.iter().map(|chunk| &chunk.bytes[..])).any(has_word)
}

/// The one sign in all the bits that a program tests.
pub(super) fn sign(program: &Program, mut tested: Vec<(u32, usize)>) -> Option<Sign> {
    tested.sort_unstable();
    tested.dedup_by_key(|(bit, _)| *bit);
    let word = tested.first()?.1;
    let likelihood = |swap: u32| -> Option<u32> {
        let classes = tested.iter().map(|&(bit, _)| CLASSES.get((bit ^ swap) as usize));
        classes.map(|class| class.map(|&(word, usual)| usual + WHEN_NAMED * u32::from(is_named(program, word)))).sum()
    };
    let (order, weight) = match [8, 0].map(likelihood) {
        [Some(_), None] => (ByteOrder::Little, Weight::Sure),
        [None, Some(_)] => (ByteOrder::Big, Weight::Sure),
        // Most programs are little-endian, so the other order needs a lead.
        [Some(little), Some(big)] if big > little + 1 => (ByteOrder::Big, Weight::Guess),
        _ => (ByteOrder::Little, Weight::Hint),
    };
    Some(Sign { order, weight, word })
}
