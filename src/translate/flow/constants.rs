//! Guesses the constants that a C compiler keeps in registers and in stack slots.
//!
//! ```text
//! la  $v0, total
//! sw  $v0, 24($sp)    # gcc forms a global's address once, before a loop,
//! jal update
//! lw  $v0, 24($sp)    # so this gives `total`, whatever the call has stored
//! ```
//!
//! The passes cannot prove that, and they know nothing at a region's entry. This takes the calling convention on
//! trust instead. Optimistic code compares each value with its guess, and from there on uses the constant.

use std::collections::BTreeSet;

use mipsc_core::isa::{Address, Alu, Op, Reg, RegSet, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Block, Ending};
use super::routines::{Routines, successors};
use crate::translate::ir::leaks;

const MOST_SLOTS: usize = 128;
/// A smaller constant is no address, and to check it would cost more than it saves.
const LOWEST_ADDRESS: u32 = 0x10000;

#[derive(Clone, Default)]
struct Known {
    registers: [Option<u32>; 32],
    /// Offsets from `$sp`, with what is there.
    slots: Vec<(u32, u32)>,
}

fn frame_offset(address: Address) -> Option<u32> {
    if let (Reg::SP, Source::Imm(offset)) = (address.base, address.offset) { Some(offset) } else { None }
}

impl Known {
    fn of(&self, source: Source) -> Option<u32> {
        match source {
            Source::Imm(bits) => Some(bits),
            Source::Reg(Reg::ZERO) => Some(0),
            Source::Reg(register) => *self.registers.get(register.index())?,
        }
    }

    fn result(&self, op: Op) -> Option<u32> {
        match op {
            Op::Move { source, .. } => self.of(source),
            Op::Alu { op: Alu::Add, left, right, .. } => {
                Some(self.of(Source::Reg(left))?.wrapping_add(self.of(right)?))
            }
            Op::Alu { op: Alu::Or, left, right, .. } => Some(self.of(Source::Reg(left))? | self.of(right)?),
            Op::Load { width, address, .. } if width as u8 == 4 => {
                self.slots.iter().find(|slot| Some(slot.0) == frame_offset(address)).map(|slot| slot.1)
            }
            _ => None,
        }
    }

    /// Slots are followed only in a frame that is private, which means that no pointer leads into it.
    fn step(&mut self, op: Op, is_private: bool) {
        let (result, writes) = (self.result(op), op.usage().writes);
        match (op, op.address().and_then(frame_offset)) {
            (Op::Store { width, source, .. }, Some(offset)) => {
                self.slots.retain(|slot| slot.0.wrapping_sub(offset & !3) >= (width as u32).max(4));
                let has_room = is_private && width as u8 == 4 && self.slots.len() < MOST_SLOTS;
                let address = self.of(Source::Reg(source)).filter(|&bits| has_room && bits >= LOWEST_ADDRESS);
                self.slots.extend(address.map(|address| (offset, address)));
            }
            (Op::StorePart { .. }, Some(offset)) => self.slots.retain(|slot| slot.0 != offset & !3),
            (Op::Syscall, _) => self.call(),
            _ if writes.contains(Reg::SP) => self.slots.clear(),
            _ => {}
        }
        writes.iter().filter(|it| it.is_integer()).for_each(|written| self.registers[written.index()] = result);
    }

    /// A callee has to preserve `$s0` to `$s7`, and `$fp`.
    fn call(&mut self) {
        (0..32).filter(|number| !matches!(number, 16..=23 | 30)).for_each(|number| self.registers[number] = None);
    }

    /// Keeps what `other` agrees with, and says whether that changed anything.
    fn merge(&mut self, other: &Known) -> bool {
        let differing = self.registers.iter_mut().zip(&other.registers).filter(|(own, theirs)| *own != *theirs);
        let lost = differing.filter_map(|(own, _)| own.take()).count();
        lost + self.slots.extract_if(.., |slot| !other.slots.contains(slot)).count() > 0
    }
}

#[derive(Default)]
pub struct Constants {
    at_start: Vec<Option<Known>>,
    /// What each load from a slot gives, by the address of the instruction.
    loaded: FxHashMap<u32, u32>,
}

impl Constants {
    pub fn guess(routines: &Routines) -> Constants {
        let blocks = routines.blocks;
        let leaks_frame = |block: &Block| blocks.ops_of(block).iter().any(|&op| leaks(op, RegSet::of(&[Reg::SP])));
        let leaking: FxHashSet<usize> =
            blocks.all.iter().zip(&routines.owner).filter(|it| leaks_frame(it.0)).map(|it| *it.1).collect();
        let called = blocks.all.iter().flat_map(Block::callees).chain(&blocks.callable).chain([&blocks.program.entry]);
        let mut pending: BTreeSet<usize> = called.filter_map(|&address| blocks.at(address)).collect();
        let (mut at_start, mut loaded) = (vec![None; blocks.all.len()], FxHashMap::default());
        pending.iter().for_each(|&id| at_start[id] = Some(Known::default()));
        while let Some(id) = pending.pop_first() {
            let (block, mut known) = (&blocks.all[id], at_start[id].clone().unwrap_or_default());
            for (&op, word) in blocks.ops_of(block).iter().zip(&blocks.program.text[block.words.start..]) {
                match (op, known.result(op)) {
                    (Op::Load { .. }, Some(bits)) => drop(loaded.insert(word.address, bits)),
                    (Op::Load { .. }, None) => drop(loaded.remove(&word.address)),
                    _ => {}
                }
                known.step(op, !leaking.contains(&routines.owner[id]));
            }
            if matches!(block.ending, Ending::Call { .. } | Ending::IndirectCall) {
                known.call();
            }
            for next in successors(blocks, id) {
                if at_start[next].as_mut().is_none_or(|earlier| earlier.merge(&known)) {
                    at_start[next].get_or_insert_with(|| known.clone());
                    pending.insert(next);
                }
            }
        }
        Constants { at_start, loaded }
    }

    /// What a register holds at the start of a block.
    pub fn held(&self, block: usize, register: Reg) -> Option<u32> {
        *self.at_start.get(block)?.as_ref()?.registers.get(register.index())?
    }

    /// What the instruction at this address loads.
    pub fn loaded(&self, address: u32) -> Option<u32> {
        self.loaded.get(&address).copied()
    }
}
