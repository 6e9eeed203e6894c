//! Tells the byte order of compiler output, which no directive states.
//!
//! The program is first assembled as little-endian, and its code is read for *signs*: things that a compiler does in
//! one way for each order. [`values`] follows what the registers hold, and the other files each know one family of
//! signs. Most programs that show none run the same in both orders.

mod accesses;
mod classes;
mod flows;
mod pairs;
mod text;
mod values;

use mipsc_core::order::ByteOrder;
use mipsc_core::program::Program;

use crate::Hints;
use crate::source::Sources;
use values::Function;

/// Once one order leads by this much, the rest of the program is not read.
const DECISIVE_LEAD: i32 = 40;

/// How surely a sign shows its order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Weight {
    /// Code for the other order often has it too, so it never decides. It shows that the order may matter.
    Hint = 0,
    /// It decides if nothing else does, but leaves the order in doubt.
    Guess = 1,
    Likely = 2,
    Strong = 4,
    /// Code for the other order cannot have it.
    Sure = 40,
}

#[derive(Clone, Copy)]
struct Sign {
    order: ByteOrder,
    weight: Weight,
    /// The position in the text of the instruction that shows it.
    word: usize,
}

pub struct Verdict {
    pub order: ByteOrder,
    pub is_settled: bool,
    /// If it is not, and the signs lean to big-endian, the position in the text of an instruction that shows one.
    pub doubt: Option<usize>,
}

/// With `-g`, gcc records its flags.
fn stated_order(sources: &Sources) -> Option<ByteOrder> {
    sources.files.iter().find_map(|file| {
        let flags = file.text.split_once("\"GNU C")?.1.lines().next()?;
        // A long string is split over several directives, so only the flags near its start can be relied on.
        [(" -meb", ByteOrder::Big), (" -mel", ByteOrder::Little)]
            .into_iter()
            .find(|(flag, _)| flags.contains(flag))
            .map(|found| found.1)
    })
}

fn weigh(signs: &[Sign], order: ByteOrder) -> i32 {
    signs.iter().filter(|sign| sign.order == order).map(|sign| sign.weight as i32).sum()
}

pub fn detect(program: &Program, hints: &Hints, sources: &Sources) -> Verdict {
    if let Some(order) = stated_order(sources) {
        return Verdict { order, is_settled: true, doubt: None };
    }
    let starts: Vec<usize> =
        hints.functions.iter().filter_map(|function| program.index_of(function.start as u32)).collect();
    let literals = text::Literals::new(program);
    let mut signs: Vec<Sign> = Vec::new();
    let mut class_bits = Vec::new();
    let mut flows = flows::Flows::default();
    let mut lead = 0;
    for (number, &start) in
        starts.iter().enumerate().filter(|(_, start)| !program.is_startup(program.text[**start].address))
    {
        let function = Function::follow(program, start..starts.get(number + 1).copied().unwrap_or(program.text.len()));
        let found = [pairs::signs(&function), accesses::signs(&function), text::signs(&function, &literals)].concat();
        lead += weigh(&found, ByteOrder::Big) - weigh(&found, ByteOrder::Little);
        signs.extend(found);
        class_bits.extend(classes::tested_bits(&function));
        flows.add(&function, hints);
        if lead.abs() >= DECISIVE_LEAD {
            break;
        }
    }
    signs.extend(classes::sign(program, class_bits));
    signs.extend(flows.signs());
    let [little, big] = [ByteOrder::Little, ByteOrder::Big].map(|order| weigh(&signs, order));
    let count = |order: ByteOrder| signs.iter().filter(|sign| sign.order == order).count();
    let is_shown_big = signs.iter().any(|sign| sign.order.is_big() && sign.weight > Weight::Guess);
    let is_settled = little > 2 * big || (big > 2 * little && is_shown_big);
    let leans_big = big > 0 || count(ByteOrder::Big) > count(ByteOrder::Little);
    let doubt = signs.iter().find(|sign| sign.order.is_big() && leans_big && !is_settled).map(|sign| sign.word);
    Verdict { order: if big > little { ByteOrder::Big } else { ByteOrder::Little }, is_settled, doubt }
}
