//! A cache, which also says why each miss happened.
//!
//! A miss is *compulsory* if its block has never been in the cache. It is a *capacity* miss if the *ideal* cache misses
//! too: one of the same size that is fully associative and replaces its least recently used block. The rest are *conflicts*.

use std::ops::{AddAssign, Range};

use fastrand::Rng;
use mipsc_core::program::Program;
use mipsc_core::stop::Access;
use serde::Serialize;

use super::recency::Recency;
use super::shape::{CacheShape, Replacement};

/// The directory has a page for each group of this many blocks that has been touched.
const PAGE_BLOCKS: u32 = 1 << 13;
const ABSENT: u32 = u32::MAX;
const NEVER_HELD: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Default, PartialEq, Debug, Serialize)]
pub struct Misses {
    pub compulsory: u64,
    pub capacity: u64,
    pub conflict: u64,
}

impl Misses {
    pub fn total(self) -> u64 {
        self.compulsory + self.capacity + self.conflict
    }
}

impl AddAssign for Misses {
    fn add_assign(&mut self, other: Misses) {
        self.compulsory += other.compulsory;
        self.capacity += other.capacity;
        self.conflict += other.conflict;
    }
}

#[derive(Clone, Copy)]
pub struct Line {
    block: u32,
    set: u32,
    pub is_dirty: bool,
}

/// Where one block of memory is: its line in the cache and its line in the ideal one, or else [`ABSENT`].
#[derive(Clone, Copy)]
struct Entry {
    line: u32,
    ideal: u32,
}

#[derive(Clone)]
pub struct Cache {
    pub shape: CacheShape,
    /// An address shifted right by this is the number of its block.
    shift: u32,
    pub lines: Vec<Line>,
    recency: Recency,
    ideal_blocks: Vec<u32>,
    ideal_recency: Recency,
    /// For each group of blocks, where its entries start, plus one. A search thus takes no longer with more ways.
    pages: Vec<u32>,
    entries: Vec<Entry>,
    /// The block of the last access and its line, if it is the newest in both caches.
    newest: (u32, u32),
    /// The value of `accesses` just after the last miss.
    last_miss: u64,
    rng: Rng,
    pub accesses: u64,
    pub misses: Misses,
    /// The blocks that were written back, and the stores that went straight to memory.
    pub memory_writes: u64,
    pub misses_by_word: Vec<Misses>,
    /// One for each of the program's variables, and then the stack, the heap and all else.
    pub misses_by_place: Vec<Misses>,
}

/// The position in [`Cache::misses_by_place`] for an address.
fn place_of(program: &Program, address: u32) -> usize {
    let Program { variables, layout, .. } = program;
    let before = variables.partition_point(|variable| variable.address <= address).checked_sub(1);
    match before.filter(|&at| address - variables[at].address < variables[at].size) {
        Some(variable) => variable,
        None if layout.stack.contains(address) => variables.len(),
        None if layout.heap.contains(address) => variables.len() + 1,
        None => variables.len() + 2,
    }
}

impl Cache {
    pub fn new(shape: CacheShape, program: &Program) -> Cache {
        let shift = shape.words.ilog2() + 2;
        Cache {
            shape,
            shift,
            lines: (0..shape.blocks)
                .map(|line| Line { block: ABSENT, set: line / shape.ways, is_dirty: false })
                .collect(),
            recency: Recency::new(shape.blocks / shape.ways, shape.ways),
            ideal_blocks: vec![ABSENT; shape.blocks as usize],
            ideal_recency: Recency::new(1, shape.blocks),
            pages: vec![0; ((u32::MAX >> shift) / PAGE_BLOCKS + 1) as usize],
            entries: Vec::new(),
            newest: (ABSENT, ABSENT),
            last_miss: 0,
            rng: Rng::with_seed(0),
            accesses: 0,
            misses: Misses::default(),
            memory_writes: 0,
            misses_by_word: vec![Misses::default(); program.text.len()],
            misses_by_place: vec![Misses::default(); program.variables.len() + 3],
        }
    }

    /// The first address of what a line holds, unless it is empty.
    pub fn address_in(&self, line: &Line) -> Option<u32> {
        (line.block != ABSENT).then(|| line.block << self.shift)
    }

    /// The line of the last access if it has one, and whether that was a hit.
    pub fn last_access(&self) -> Option<(usize, bool)> {
        (self.newest.1 != ABSENT).then_some((self.newest.1 as usize, self.last_miss != self.accesses))
    }

    #[inline(always)]
    fn entry(&mut self, block: u32) -> &mut Entry {
        let page = &mut self.pages[(block / PAGE_BLOCKS) as usize];
        if *page == 0 {
            *page = add_page(&mut self.entries);
        }
        &mut self.entries[(*page - 1 + block % PAGE_BLOCKS) as usize]
    }

    /// `word` is the position in the text of the instruction to blame for a miss.
    #[inline(always)]
    pub fn access(&mut self, program: &Program, word: Option<usize>, address: u32, access: Access) {
        self.accesses += 1;
        let block = address >> self.shift;
        if block != self.newest.0 {
            let entry = *self.entry(block);
            if entry.line != ABSENT && entry.ideal < NEVER_HELD {
                self.ideal_recency.touch(0, entry.ideal);
                self.touch(entry.line);
                self.newest = (block, entry.line);
            } else {
                self.miss_in_either(program, word, address, access, entry);
            }
        }
        if access == Access::Store {
            match self.lines.get_mut(self.newest.1 as usize).filter(|_| !self.shape.writes_through) {
                Some(line) => line.is_dirty = true,
                None => self.memory_writes += 1,
            }
        }
    }

    /// Fetches some words that lie one after another.
    #[inline]
    pub fn fetch(&mut self, program: &Program, mut words: Range<usize>) {
        let mut address = program.text[words.start].address;
        while !words.is_empty() {
            let count = words.len().min((self.shape.words - (address / 4 & (self.shape.words - 1))) as usize);
            self.access(program, Some(words.start), address, Access::Load);
            self.accesses += count as u64 - 1;
            words.start += count;
            address += 4 * count as u32;
        }
    }

    #[inline(always)]
    fn touch(&mut self, line: u32) {
        if self.shape.ways > 1 && self.shape.replacement == Replacement::LeastRecentlyUsed {
            self.recency.touch(self.lines[line as usize].set, line);
        }
    }

    #[inline(never)]
    fn miss_in_either(&mut self, program: &Program, word: Option<usize>, address: u32, access: Access, old: Entry) {
        let block = address >> self.shift;
        let allocates = access == Access::Load || self.shape.allocates_on_store;
        let mut new = old;
        if old.ideal < NEVER_HELD {
            self.ideal_recency.touch(0, old.ideal);
        } else if allocates {
            new.ideal = self.fill_ideal(block);
        }
        if old.line != ABSENT {
            self.touch(old.line);
        } else {
            let cause = Misses {
                compulsory: (old.ideal == NEVER_HELD).into(),
                capacity: (old.ideal == ABSENT).into(),
                conflict: (old.ideal < NEVER_HELD).into(),
            };
            self.misses += cause;
            self.misses_by_place[place_of(program, address)] += cause;
            word.into_iter().for_each(|word| self.misses_by_word[word] += cause);
            self.last_miss = self.accesses;
            new.line = if allocates { self.fill(block) } else { ABSENT };
        }
        *self.entry(block) = new;
        let is_in_both = new.line != ABSENT && new.ideal < NEVER_HELD;
        self.newest = (if is_in_both { block } else { ABSENT }, new.line);
    }

    fn fill_ideal(&mut self, block: u32) -> u32 {
        let line = self.ideal_recency.oldest(0);
        self.ideal_recency.touch(0, line);
        let evicted = std::mem::replace(&mut self.ideal_blocks[line as usize], block);
        if evicted != ABSENT {
            self.entry(evicted).ideal = ABSENT;
        }
        line
    }

    fn fill(&mut self, block: u32) -> u32 {
        let CacheShape { blocks, ways, replacement, .. } = self.shape;
        let set = block % (blocks / ways);
        let mut line = self.recency.oldest(set);
        if replacement == Replacement::Random && self.lines[line as usize].block != ABSENT {
            line = set * ways + self.rng.u32(..ways);
        }
        self.recency.touch(set, line);
        let evicted = std::mem::replace(&mut self.lines[line as usize], Line { block, set, is_dirty: false });
        if evicted.block != ABSENT {
            self.entry(evicted.block).line = ABSENT;
            self.memory_writes += u64::from(evicted.is_dirty);
        }
        line
    }
}

#[cold]
fn add_page(entries: &mut Vec<Entry>) -> u32 {
    let start = entries.len();
    entries.resize(start + PAGE_BLOCKS as usize, Entry { line: ABSENT, ideal: NEVER_HELD });
    start as u32 + 1
}
