//! Makes a jump through a table one lookup. Otherwise the program would look its index up to get a guest address,
//! and the code would look that up to get a host address.
//!
//! ```text
//! b0:                                                 │ b0:
//!   v1 = get $a0                                      │   v1 = get $a0
//!   v2 = shift_left v1, 2                             │   v2 = shift_left v1, 2
//!   v3 = add v2, 0x10011000                           │   v3 = add v2, 0x10011000
//!   v4 = load.word v3                                 │   v4 = load.word v3
//!   switch v4, 0x400000 -> b1, 0x400004 -> b2 else b3 │   goto b1(v1)
//! b1:                                                 │ b1(v5):
//!   leave.jump 1                                      │   switch v5, 0 -> b2, 1 -> b3, 2 -> b7 else b11
//! b2:                                                 │ b2:
//!   leave.jump 2                                      │   goto b8
//! b3:                                                 │ b3:
//!   leave.missed v4                                   │   goto b4
//!                                                     │ b4:
//!                                                     │   v6 = ne v4, 0x400004
//!                                                     │   branch v6, b5, b6
//!                                                     │ b5 cold:
//!                                                     │   goto b12
//!                                                     │ b6:
//!                                                     │   leave.jump 2
//!                                                     │ b7:
//!                                                     │   goto b8
//!                                                     │ b8:
//!                                                     │   v7 = ne v4, 0x400000
//!                                                     │   branch v7, b9, b10
//!                                                     │ b9 cold:
//!                                                     │   goto b12
//!                                                     │ b10:
//!                                                     │   leave.jump 1
//!                                                     │ b11 cold:
//!                                                     │   goto b12
//!                                                     │ b12 cold:
//!                                                     │   switch v4, 0x400000 -> b13, 0x400004 -> b14 else b15
//!                                                     │ b13 cold:
//!                                                     │   goto b1(0)
//!                                                     │ b14 cold:
//!                                                     │   goto b1(1)
//!                                                     │ b15:
//!                                                     │   leave.missed v4
//! ```
//!
//! The switch is on the index, and goes where the table pointed when the program was assembled. The program may
//! have changed the table since, so each case still checks the loaded address, but nothing waits for that. If that
//! check fails, cold code finds an index that does have the address, and switches again.

use mipsc_core::isa::Comparison;
use mipsc_core::program::Program;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::translate::analysis::Order;
use crate::translate::ir::{Binary, BlockId, End, Function, Inst, Target, Type, Value};

/// A table may start with this many words that are no cases, if its first index is not 0.
const MOST_UNUSED: usize = 4;
/// Past this many entries for each case, comparing addresses is as good.
const MOST_ENTRIES_PER_CASE: usize = 64;

/// The address that a value is loaded from, and the constant that is then added to it. The tables of
/// position-independent code hold distances from `$gp`.
fn source_of(function: &Function, value: Value) -> Option<(Value, u32)> {
    let (loaded, bias) = function.split(value);
    if let Inst::Load { address, .. } = function[loaded?].inst { Some((address, bias)) } else { None }
}

/// Where the words from an address on lead, for as long as they look like a table of code addresses.
fn contents(program: &Program, table: u32, bias: u32, most: usize) -> Vec<u32> {
    let word = |position: usize| {
        let bits = program.initial_word(table.checked_add(4 * position as u32)?).unwrap_or(0);
        let target = bits.wrapping_add(bias);
        (position < MOST_UNUSED || bits == 0 || program.index_of(target).is_some()).then_some(target)
    };
    (0..most).map_while(word).collect()
}

/// The position in a table of the entry at an address. The checks in the cases make any answer safe.
fn index(function: &mut Function, block: BlockId, entry: Value, table: u32) -> Value {
    let address = function.blocks[block].address;
    let opposite = function.word(table.wrapping_neg());
    let offset = function.append_folded(block, Inst::Binary(Binary::Add, entry, opposite), Type::I32, address);
    // Where the table's address is in a register, the index is the other term.
    let terms =
        if let Inst::Binary(Binary::Add, left, right) = function[entry].inst { vec![left, right] } else { Vec::new() };
    let scaled = |term: Value| function.scaled(term).filter(|scaled| scaled.1 == 2);
    match scaled(offset).or_else(|| terms.into_iter().find_map(scaled)) {
        Some((index, _)) => index,
        None => {
            let two = function.word(2);
            function.append(block, Inst::Binary(Binary::ShiftRight, offset, two), Type::I32, address)
        }
    }
}

/// A new block that only goes on to another.
fn edge_to(function: &mut Function, next: BlockId, address: u32, is_cold: bool) -> BlockId {
    let edge = function.add_block(address);
    function.blocks[edge].end = End::Goto(next, Vec::new());
    function.blocks[edge].is_cold = is_cold;
    edge
}

fn convert(function: &mut Function, order: &Order, program: &Program, block: BlockId) -> Option<()> {
    let End::Switch(loaded, cases, default) = function.blocks[block].end.clone() else { return None };
    let address = function.blocks[block].address;
    // Where several jumps share the switch, each passes on what it has loaded.
    let position = function.blocks[block].parameters.iter().position(|&parameter| parameter == loaded);
    let passed = |&before: &BlockId| Some((before, *function.blocks[before].end.arguments().get(position?)?));
    let jumps: Vec<(BlockId, Value)> = if position.is_some() {
        order.predecessors[block].iter().map(passed).collect::<Option<_>>()?
    } else {
        vec![(block, loaded)]
    };
    let (entries, biases): (Vec<Value>, Vec<u32>) =
        jumps.iter().map(|jump| source_of(function, jump.1)).collect::<Option<_>>()?;
    // A table that the code names is addressed from its first index, which may lie a little before its first word.
    let named = function.split(entries[0]).1;
    let table = match function.case_tables.get(&address) {
        Some(&guessed) if guessed.wrapping_sub(named) > 4 * MOST_UNUSED as u32 => guessed,
        _ => named,
    };
    let words = contents(program, table, biases[0], MOST_ENTRIES_PER_CASE * cases.len());
    let listed: FxHashSet<u32> = words.iter().copied().collect();
    (cases.len() > 1 && cases.iter().all(|case| listed.contains(&case.0))).then_some(())?;

    let indices: Vec<Value> =
        jumps.iter().zip(entries).map(|(jump, entry)| index(function, jump.0, entry, table)).collect();
    let head = if position.is_some() { block } else { function.add_block(address) };
    let mut again = function.blocks[head].parameters.clone();
    let chosen = function.add_parameter(head, Type::I32);
    for (&(before, _), index) in jumps.iter().zip(indices) {
        match &mut function.blocks[before].end {
            End::Goto(_, arguments) => arguments.push(index),
            end => *end = End::Goto(head, vec![index]),
        }
    }
    // Going back to the switch, and not straight to the case, leaves each case one way in.
    let by_address = function.add_block(address);
    let mut positions = FxHashMap::default();
    (0..).zip(&words).for_each(|(position, &word)| _ = positions.entry(word).or_insert(position));
    let mut retries = Vec::new();
    for &(case, _) in &cases {
        again.push(function.word(positions[&case]));
        let retry = edge_to(function, head, address, true);
        function.blocks[retry].end = End::Goto(head, again.clone());
        retries.push((case, retry));
        again.pop();
    }
    function.blocks[by_address].end = End::Switch(loaded, retries, default);
    function.blocks[by_address].is_cold = true;
    let mut checks = FxHashMap::default();
    for &(case, next) in &cases {
        let check = function.add_block(address);
        let differs = Inst::Binary(Binary::Compare(Comparison::Ne), loaded, function.word(case));
        let differs = function.append(check, differs, Type::I32, address);
        function.blocks[check].end = End::Branch(differs, edge_to(function, by_address, address, true), next);
        checks.insert(case, check);
    }
    let arm = |(index, word): (u32, &u32)| Some((index, edge_to(function, *checks.get(word)?, address, false)));
    let arms = (0..).zip(&words).filter_map(arm).collect();
    function.blocks[head].end = End::Switch(chosen, arms, edge_to(function, by_address, address, true));
    function.blocks[head].is_cold = function.blocks[block].is_cold;
    Some(())
}

pub fn index_directly(function: &mut Function, target: &Target) {
    let order = function.order();
    for &block in &order.blocks {
        convert(function, &order, target.program, block);
    }
}
