//! The addresses that a program takes as values: its functions, its labels and its tables.
//!
//! The assembler knows them all. An executable may have lost its symbols, so there they are found in the code and in
//! the data. Whatever is missed is still reached, through the interpreter.

use mipsc_assemble::Hints;
use mipsc_core::isa::{Alu, Op, Reg, Source, Width};
use mipsc_core::program::Program;

use super::offset_table::OffsetTable;

/// The table holds the upper halves of local addresses, which lead to no place in particular.
const UPPER_HALF: u32 = 1 << 16;

/// Each of these is in order.
#[derive(Default)]
pub struct Addresses {
    /// The addresses in the text that the program takes as values.
    pub taken: Vec<u32>,
    /// Where the functions of compiler output start. Hand-written code declares none.
    pub functions: Vec<u32>,
    /// The words of data that lead into the text: where each is, and where it leads.
    pub words: Vec<(u32, u32)>,
    /// The addresses that something refers to. Each may start a table.
    pub labels: Vec<u32>,
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// Each aligned word of the initialised data, with its address.
fn data_words(program: &Program) -> impl Iterator<Item = (u32, u32)> {
    program.data.iter().flat_map(move |chunk| {
        let skipped = chunk.address.wrapping_neg() % 4;
        let aligned = chunk.bytes.get(skipped as usize..).unwrap_or_default().as_chunks().0.iter();
        aligned.zip(0..).map(move |(&bytes, index)| (chunk.address + skipped + 4 * index, program.order.word(bytes)))
    })
}

/// The constants that the code forms, and those of them that it calls. This reads straight down the text.
fn formed_constants(ops: &[Op], table: Option<&OffsetTable>) -> [Vec<u32>; 2] {
    let mut formed = Vec::new();
    let mut called = Vec::new();
    let mut held = [None::<u32>; 32];
    // Whether `$t9` has been set since the last jump, so that no other value can be in it.
    let mut is_fresh = false;
    for op in ops {
        let of = |register: Reg| held.get(register.index()).copied().flatten();
        let value = match *op {
            Op::Move { source: Source::Imm(bits), .. } => Some(bits),
            Op::Alu { op: Alu::Add | Alu::Or, left, right: Source::Reg(Reg::ZERO), .. } => of(left),
            Op::Alu { op: Alu::Add, left, right: Source::Imm(low), .. } => {
                of(left).filter(|high| high % UPPER_HALF == 0).map(|high| high.wrapping_add(low))
            }
            Op::Load { width: Width::Word, address, .. } if let Source::Imm(offset) = address.offset => {
                of(address.base).and_then(|base| table?.entry(base.wrapping_add(offset)))
            }
            Op::JumpRegister { target: Reg::T9, .. } if is_fresh => {
                called.extend(of(Reg::T9));
                None
            }
            _ => None,
        };
        formed.extend(value.filter(|value| value % UPPER_HALF != 0));
        let writes = op.usage().writes;
        is_fresh = (is_fresh && !op.has_delay_slot()) || writes.contains(Reg::T9);
        writes.iter().filter(|written| written.is_integer()).for_each(|written| held[written.index()] = value);
    }
    [formed, called]
}

/// For each word, whether it is sure not to start a function: it lies within one, or between the two ends of a branch.
fn inner_words(program: &Program, hints: &Hints, ops: &[Op], starts: &[u32]) -> Vec<bool> {
    let branches = ops.iter().zip(&program.text).filter_map(|(op, word)| match *op {
        Op::Branch { condition, target, link: Reg::ZERO, .. } if !condition.is_always() => {
            Some([word.address.min(target), word.address.max(target)])
        }
        _ => None,
    });
    let start_before = |address: u32| starts.partition_point(|&start| start <= address);
    let within_one = branches.filter(|&[first, last]| start_before(first) == start_before(last));
    let extents =
        hints.functions.iter().filter(|it| it.end >= it.start + 4).map(|it| [it.start as u32, (it.end - 4) as u32]);
    let mut changes = vec![0_i32; ops.len() + 1];
    for [first, last] in within_one.chain(extents) {
        if let Some((first, last)) = program.index_of(first).zip(program.index_of(last)) {
            changes[first + 1] += 1;
            changes[last + 1] -= 1;
        }
    }
    let add = |depth: &mut i32, change: &i32| {
        *depth += change;
        Some(*depth > 0)
    };
    changes.iter().scan(0, add).collect()
}

/// Whether control cannot fall into a word from the one before it. Padding between functions is made of `nop`s.
fn follows_an_end(ops: &[Op], index: usize) -> bool {
    let is_padding = |op: &Op| *op == Op::Nop || matches!(op, Op::Alu { dest: Reg::ZERO, .. });
    let padding = ops[..index].iter().rev().take_while(|op| is_padding(op)).count();
    let is_end = |op: &Op| match *op {
        Op::Branch { condition, link, .. } => condition.is_always() && link == Reg::ZERO,
        Op::JumpRegister { link, .. } => link == Reg::ZERO,
        _ => false,
    };
    let last = &ops[..index - padding];
    match last {
        [] | [.., Op::Break | Op::Trap(_)] => true,
        [.., jump] if is_end(jump) => padding > 0,
        // A call that is followed by more than its delay slot's `nop` was not expected to return.
        [.., jump] if jump.has_delay_slot() => padding > 1,
        [.., jump, _] => is_end(jump) || (jump.has_delay_slot() && padding > 0),
        [_] => false,
    }
}

impl Addresses {
    pub fn of_source(program: &Program, hints: &Hints) -> Addresses {
        let is_taken = |address: &u32| hints.taken_addresses.binary_search(address).is_ok();
        let taken: Vec<u32> =
            hints.taken_addresses.iter().copied().filter(|&it| program.index_of(it).is_some()).collect();
        let words = data_words(program).take_while(|_| !taken.is_empty());
        Addresses {
            words: sorted(words.filter(|word| word.1 != 0 && taken.binary_search(&word.1).is_ok())),
            taken,
            functions: hints.functions.iter().map(|function| function.start as u32).collect(),
            labels: program.symbols.iter().map(|symbol| symbol.address).filter(is_taken).collect(),
        }
    }

    pub fn of_executable(program: &Program, hints: &Hints, ops: &[Op], table: Option<&OffsetTable>) -> Addresses {
        let is_code = |address: &u32| program.index_of(*address).is_some();
        let [formed, called] = formed_constants(ops, table);
        let by_name = ops.iter().zip(&program.text).filter_map(|(op, word)| match *op {
            // A call of the next instruction is a way to learn its address.
            Op::Branch { target, link: Reg::RA, .. } if target != word.address + 8 => Some(target),
            _ => None,
        });
        let named = hints.functions.iter().map(|function| function.start as u32).chain([program.entry]);
        let users = table.iter().flat_map(|table| &table.users).copied();
        let certain = sorted(named.chain(by_name).chain(called).chain(users).filter(is_code));

        let is_upper_half = |&(place, bits): &(u32, u32)| {
            table.is_some_and(|table| table.contains(place))
                && bits % UPPER_HALF == 0
                && certain.binary_search(&bits).is_err()
        };
        let pointers: Vec<(u32, u32)> =
            data_words(program).filter(|word| is_code(&word.1) && !is_upper_half(word)).collect();
        let from_table = |(place, bits): (u32, u32)| {
            Some((place, bits.wrapping_add(table?.pointer))).filter(|word| is_code(&word.1))
        };
        let cases: Vec<(u32, u32)> = data_words(program).filter_map(from_table).collect();

        let is_inner = inner_words(program, hints, ops, &certain);
        let seems_a_start = |&address: &u32| {
            program.index_of(address).is_some_and(|index| !is_inner[index] && follows_an_end(ops, index))
        };
        let candidates = pointers.iter().map(|word| word.1).chain(formed.iter().copied().filter(is_code));
        Addresses {
            functions: sorted(candidates.clone().filter(seems_a_start).chain(certain.iter().copied())),
            taken: sorted(candidates.chain(cases.iter().map(|word| word.1))),
            words: sorted(pointers.iter().copied().chain(cases)),
            labels: sorted(formed.iter().copied().filter(|address| !is_code(address))),
        }
    }
}
