//! Stores that run out of one block of the heap and into the next.

use std::collections::{BTreeMap, HashMap};

use crate::program::Program;
use crate::warning::{Check, Note, Warning};

const MOST_REMEMBERED: usize = 1 << 18;

/// A program may grow an array with one `sbrk` after another. So a store past a block is reported only if what it
/// overwrote was stored, and is then loaded, through the address of another block.
#[derive(Default)]
pub(super) struct Heap {
    /// By the start of each block: its end, how many bytes were asked for, and the `syscall` that asked.
    blocks: BTreeMap<u32, (u32, u32, u32)>,
    /// For each word that was overwritten from outside: the block that the store was meant for, and the store.
    spills: HashMap<u32, (u32, u32)>,
}

impl Heap {
    pub fn note_block(&mut self, start: u32, end: u32, asked: u32, pc: u32) {
        if self.blocks.len() < MOST_REMEMBERED {
            self.blocks.insert(start, (end, asked, pc));
        }
    }

    pub fn note_store(&mut self, block: u32, address: u32, pc: u32, overwrites: bool) {
        let is_outside = self.blocks.get(&block).is_some_and(|&(end, ..)| address >= end);
        if is_outside && overwrites && self.spills.len() < MOST_REMEMBERED {
            self.spills.insert(address & !3, (block, pc));
        } else if !self.spills.is_empty() {
            self.spills.remove(&(address & !3));
        }
    }

    pub fn check_load(&self, program: &Program, block: u32, address: u32) -> Option<Warning> {
        let &(meant, store) = self.spills.get(&(address & !3)).filter(|(meant, _)| *meant != block)?;
        let &(_, asked, request) = self.blocks.get(&meant)?;
        let warning = Warning::at(
            program,
            store,
            Check::OutOfBounds,
            "this stores past the end of a block from `sbrk`, and overwrites the next",
        )?;
        Some(warning.tip("`sbrk` counts bytes, and a word takes 4").note(Note::at(
            program,
            request,
            format!("the block is made here, with {asked} bytes"),
        )))
    }
}
