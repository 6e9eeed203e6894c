//! Makes a jump through a table one lookup. Otherwise the program would look its index up to get a guest address,
//! and the code would look that up to get a host address.
//!
//! ```text
//! # optimistic                                        │
//! b0:                                                 │ b0:
//!   v1 = get $a0                                      │   v1 = get $a0
//!   v2 = shift_left v1, 2                             │   v2 = shift_left v1, 2
//!   v3 = add v2, 0x10011000                           │   v3 = add v2, 0x10011000
//!   v4 = load.word v3                                 │   v4 = load.word v3
//!   switch v4, 0x400000 -> b1, 0x400004 -> b2 else b3 │   switch v1, 0 -> b1, 1 -> b2, 2 -> b5 else b8
//! b1:                                                 │ b1:
//!   leave.jump 1                                      │   goto b6
//! b2:                                                 │ b2:
//!   leave.jump 2                                      │   goto b3
//! b3:                                                 │ b3:
//!   restart                                           │   guard within v4, 0x400004, 0x400004 else restart
//!                                                     │   goto b4
//!                                                     │ b4:
//!                                                     │   leave.jump 2
//!                                                     │ b5:
//!                                                     │   goto b6
//!                                                     │ b6:
//!                                                     │   guard within v4, 0x400000, 0x400000 else restart
//!                                                     │   goto b7
//!                                                     │ b7:
//!                                                     │   leave.jump 1
//!                                                     │ b8 cold:
//!                                                     │   goto b9
//!                                                     │ b9 cold:
//!                                                     │   restart
//! ```
//!
//! The switch is on the index, and goes where the table pointed when the program was assembled. The program may
//! have changed the table since, so each case still checks the loaded address, but nothing waits for that.

use mipsc_core::isa::Comparison;
use mipsc_core::program::Program;
use rustc_hash::FxHashMap;

use crate::translate::analysis::Order;
use crate::translate::ir::{Binary, BlockId, Check, End, Failure, Function, Inst, Target, Type, Value};

/// A table may start with this many words that are no cases, if its first index is not 0.
const MOST_UNUSED: usize = 4;
/// Past this many entries for each case, comparing addresses is as good.
const MOST_ENTRIES_PER_CASE: usize = 64;

/// The table that a value is loaded from, and the offset within it.
fn entry_of(function: &Function, value: Value) -> Option<(u32, Value)> {
    let Inst::Load { address, .. } = function[value].inst else { return None };
    let (offset, table) = function.split(address);
    Some((table, offset?))
}

/// The words from an address on, for as long as they look like a table of code addresses.
fn contents(program: &Program, table: u32, most: usize) -> Vec<u32> {
    let word = |position: usize| {
        let address = table.checked_add(4 * position as u32)?;
        let bytes = program
            .data
            .iter()
            .find_map(|chunk| chunk.bytes.get(address.checked_sub(chunk.address)? as usize..)?.first_chunk());
        let bits = bytes.map_or(0, |&bytes| u32::from_le_bytes(bytes));
        (position < MOST_UNUSED || bits == 0 || program.index_of(bits).is_some()).then_some(bits)
    };
    (0..most).map_while(word).collect()
}

fn index(function: &mut Function, block: BlockId, offset: Value) -> Value {
    let (two, address) = (function.word(2), function.blocks[block].address);
    match function.scaled(offset) {
        Some((index, 2)) => index,
        _ => function.append(block, Inst::Binary(Binary::ShiftRight, offset, two), Type::I32, address),
    }
}

fn convert(function: &mut Function, order: &Order, program: &Program, block: BlockId) -> Option<()> {
    let End::Switch(loaded, cases, default) = function.blocks[block].end.clone() else { return None };
    // Where several jumps share the switch, each passes on what it has loaded.
    let position = function.blocks[block].parameters.iter().position(|&parameter| parameter == loaded);
    let sources: Vec<(BlockId, Value)> = match position {
        Some(position) => order.predecessors[block]
            .iter()
            .map(|&before| Some((before, *function.blocks[before].end.arguments().get(position)?)))
            .collect::<Option<_>>()?,
        None => vec![(block, loaded)],
    };
    let entries: Vec<(u32, Value)> =
        sources.iter().map(|source| entry_of(function, source.1)).collect::<Option<_>>()?;
    let (table, blocks) = (entries[0].0, cases.iter().copied().collect::<FxHashMap<u32, BlockId>>());
    let words = contents(program, table, MOST_ENTRIES_PER_CASE * cases.len());
    let mut checks: FxHashMap<u32, BlockId> =
        words.iter().filter(|word| blocks.contains_key(word)).map(|&word| (word, 0)).collect();
    (cases.len() > 1 && checks.len() == cases.len() && entries.iter().all(|entry| entry.0 == table)).then_some(())?;

    let chosen = match position {
        None => index(function, block, entries[0].1),
        Some(_) => {
            for (&(before, _), (_, offset)) in sources.iter().zip(entries) {
                let argument = index(function, before, offset);
                if let End::Goto(_, arguments) = &mut function.blocks[before].end {
                    arguments.push(argument);
                }
            }
            function.add_parameter(block, Type::I32)
        }
    };
    let address = function.blocks[block].address;
    let detour = |function: &mut Function, to: BlockId| {
        let arm = function.add_block(address);
        (function.blocks[arm].end, function.blocks[arm].is_cold) = (End::Goto(to, Vec::new()), to == default);
        arm
    };
    function.blocks[default].is_cold = true;
    for &(case, next) in &cases {
        let check = function.add_block(address);
        function.blocks[check].end = if matches!(function.blocks[default].end, End::Restart) {
            function.append(
                check,
                Inst::Guard(Check::Within(loaded, case, case), Failure::Restart),
                Type::I32,
                address,
            );
            End::Goto(next, Vec::new())
        } else {
            let differs = Inst::Binary(Binary::Compare(Comparison::Ne), loaded, function.word(case));
            End::Branch(function.append(check, differs, Type::I32, address), detour(function, default), next)
        };
        checks.insert(case, check);
    }
    let arms =
        (0..).zip(&words).filter_map(|(index, word)| Some((index, detour(function, *checks.get(word)?)))).collect();
    function.blocks[block].end = End::Switch(chosen, arms, detour(function, default));
    Some(())
}

pub fn index_directly(function: &mut Function, target: &Target) {
    let order = function.order();
    for &block in &order.blocks {
        convert(function, &order, target.program, block);
    }
}
