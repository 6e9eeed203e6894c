//! A proof that a program keeps its stack frames private, on which optimistic code rests.
//!
//! ```text
//! f:  addiu $sp, $sp, -8      # $sp is 8 below where it was on entry,
//!     sw    $ra, 4($sp)       # so this is the slot at −4, and it holds the return address.
//!     jal   g                 # g's summary says that it touches nothing from −8 up,
//!     lw    $ra, 4($sp)
//!     addiu $sp, $sp, 8
//!     jr    $ra               # so this is sure to be the return.
//! ```
//!
//! The proof follows each routine with what its registers and slots hold, in terms of the values on entry. It
//! succeeds if every access to the stack is at a known offset, no slot is read before it is written, and every return
//! goes back to its call. It takes for granted that no other access reaches the stack, which the runtime enforces by
//! leaving the stack's own addresses unmapped.

use std::collections::{BTreeMap, BTreeSet};

use mipsc_core::isa::{Address, Alu, Op, Reg, RegSet, Source, Width};
use mipsc_core::services;
use mipsc_inspect::blocks::{Block, Blocks, Ending, service_number};
use rustc_hash::FxHashMap;

use super::graph::Callee;
use crate::translate::analysis::Order;

/// The proof gives up after following this many instructions for each in the program.
const EFFORT: usize = 60;
/// It gives up on a frame, or a list of arguments, that is larger than this.
const LARGEST_FRAME: i32 = 1 << 15;
/// It gives up on a routine of more words than this, which would have to be cut into regions.
const LARGEST_ROUTINE: usize = 16_000;

/// What a register or a word of the stack holds.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    /// What `$sp` held on entry, plus this.
    Frame(i32),
    /// What this register held on entry.
    Entry(Reg),
    /// Anything, which may be made of what these registers held on entry.
    Other(RegSet),
}

const UNKNOWN: Held = Held::Other(RegSet::EMPTY);
/// Among the sources of a slot, this marks a register that some callee has saved there. Optimistic code does not pass
/// a callee what it only saves, so nothing may read such a slot.
const DROPPED: Reg = Reg::DISCARD;

impl Held {
    fn sources(self) -> RegSet {
        match self {
            Held::Frame(_) => RegSet::of(&[Reg::SP]),
            Held::Entry(register) => RegSet::of(&[register]),
            Held::Other(sources) => sources,
        }
    }

    fn join(self, other: Held) -> Held {
        if self == other { self } else { Held::Other(self.sources() | other.sources()) }
    }
}

/// The integer and floating-point registers, which are all that a program can save.
const TRACKED: usize = Reg::float(31).0 as usize + 1;

#[derive(Clone, PartialEq)]
struct State {
    registers: Vec<Held>,
    /// The words of the stack that have been written on some path, by their offsets. Each has a bit for every byte
    /// that has been written on all paths.
    slots: BTreeMap<i32, (Held, u8)>,
}

/// What a call of a routine does, as its caller sees it.
#[derive(Clone, PartialEq, Default)]
pub struct FrameSummary {
    /// How far it moves `$sp`, or `None` if no return has been found.
    pub movement: Option<i32>,
    /// The registers that have their old values when it returns.
    pub preserves: RegSet,
    /// Those of them whose values it does nothing with but save and restore.
    pub only_saves: RegSet,
    /// The registers whose values on entry it uses.
    uses: RegSet,
    /// The bytes of its caller's frame that it may read before writing them, by word.
    arguments: BTreeMap<i32, u8>,
    /// The words there that it may write, with the bytes that it is sure to.
    results: BTreeMap<i32, u8>,
    /// Those of them that may hold what some register did on entry.
    saves: BTreeSet<i32>,
    /// It touches nothing from this offset up.
    pub reach: i32,
}

#[derive(Default)]
pub struct Frames {
    summaries: FxHashMap<usize, FrameSummary>,
    of_pointer: FrameSummary,
    /// By word of text: the offset that an access to the stack uses, or `None` for any other access.
    offsets: FxHashMap<usize, Option<i32>>,
    /// By the address of a block that ends with a call: the offset of `$sp` there.
    depths: FxHashMap<u32, i32>,
}

/// The proof for one routine. Each method gives `None` if it fails.
struct Prover<'a> {
    blocks: &'a Blocks<'a>,
    frames: &'a Frames,
    /// The registers that the program keeps the addresses of frames in.
    frame_registers: RegSet,
    summary: FrameSummary,
    at_returns: Option<State>,
    offsets: FxHashMap<usize, Option<i32>>,
    depths: FxHashMap<u32, i32>,
    callees: BTreeSet<usize>,
}

/// The bytes of each word that an access covers.
fn parts(offset: i32, width: Width) -> impl Iterator<Item = (i32, u8)> {
    let bytes = ((1u8 << (width as u8).min(4)) - 1) << (offset & 3);
    (0..(width as i32 + 3) / 4).map(move |word| ((offset & !3) + 4 * word, bytes))
}

impl State {
    fn get(&self, register: Reg) -> Held {
        self.registers.get(register.index()).copied().filter(|_| register != Reg::ZERO).unwrap_or(UNKNOWN)
    }

    fn set(&mut self, register: Reg, held: Held) {
        self.registers.get_mut(register.index()).into_iter().for_each(|own| *own = held);
    }

    fn sources(&self, registers: RegSet) -> RegSet {
        registers.iter().fold(RegSet::EMPTY, |all, register| all | self.get(register).sources())
    }

    /// Keeps what holds in `other` too, and says whether that changed anything.
    fn merge(&mut self, other: &State) -> bool {
        let old = self.clone();
        self.registers.iter_mut().zip(&other.registers).for_each(|(own, &theirs)| *own = own.join(theirs));
        for (&offset, &(held, _)) in &other.slots {
            self.slots.entry(offset).or_insert((held, 0));
        }
        for (offset, slot) in &mut self.slots {
            let (held, written) = other.slots.get(offset).copied().unwrap_or((slot.0, 0));
            *slot = (slot.0.join(held), slot.1 & written);
        }
        *self != old
    }
}

impl Prover<'_> {
    fn note_reach(&mut self, word: i32) -> Option<()> {
        self.summary.reach = self.summary.reach.max(word + 4);
        (word.abs() < LARGEST_FRAME).then_some(())
    }

    fn load(&mut self, state: &State, word: i32, bytes: u8) -> Option<Held> {
        self.note_reach(word)?;
        let (held, written) = state.slots.get(&word).copied().unwrap_or((UNKNOWN, 0));
        (!held.sources().contains(DROPPED)).then_some(())?;
        if bytes & !written != 0 {
            // What lies below the caller's `$sp` was left by some earlier routine, and optimistic code has dropped it.
            (word >= 0).then_some(())?;
            *self.summary.arguments.entry(word).or_default() |= bytes & !written;
        }
        Some(if bytes == 0xf && written == 0xf { held } else { Held::Other(held.sources()) })
    }

    fn store(&mut self, state: &mut State, word: i32, bytes: u8, held: Held) -> Option<()> {
        self.note_reach(word)?;
        let (old, written) = state.slots.get(&word).copied().unwrap_or((UNKNOWN, 0));
        let new = if bytes == 0xf { held } else { Held::Other(held.sources() | old.sources()) };
        state.slots.insert(word, (new, written | bytes));
        Some(())
    }

    /// The offset of an access to the stack. The outer `None` is a failure.
    fn locate(&mut self, state: &State, index: usize, address: Address, width: Width) -> Option<Option<i32>> {
        let offset = match (state.get(address.base), address.offset) {
            (Held::Frame(base), Source::Imm(offset)) => Some(base.wrapping_add(offset as i32)),
            _ => None,
        };
        self.offsets.insert(index, offset);
        match offset {
            Some(offset) => (offset % (width as i32).min(4) == 0).then_some(Some(offset)),
            None => (state.sources(address.reads()) & self.frame_registers).is_empty().then_some(None),
        }
    }

    fn step(&mut self, state: &mut State, index: usize) -> Option<()> {
        let op = self.blocks.ops[index];
        let usage = op.usage();
        match op {
            Op::Load { width, dest, address, .. }
                if let Some(offset) = self.locate(state, index, address, width)? =>
            {
                for (number, (word, bytes)) in parts(offset, width).enumerate() {
                    let held = self.load(state, word, bytes)?;
                    state.set(Reg(dest.0 + number as u8), held);
                }
            }
            Op::Store { width, source, address } if let Some(offset) = self.locate(state, index, address, width)? => {
                for (number, (word, bytes)) in parts(offset, width).enumerate() {
                    let held = state.get(Reg(source.0 + number as u8));
                    self.store(state, word, bytes, held)?;
                }
            }
            Op::Move { dest, source: Source::Reg(source) }
            | Op::Alu {
                op: Alu::Add | Alu::AddTrapping | Alu::Or,
                dest,
                left: Reg::ZERO,
                right: Source::Reg(source),
            }
            | Op::Alu {
                op: Alu::Add | Alu::AddTrapping | Alu::Or,
                dest,
                left: source,
                right: Source::Reg(Reg::ZERO) | Source::Imm(0),
            } => state.set(dest, state.get(source)),
            Op::Alu { op: Alu::Add | Alu::AddTrapping | Alu::Sub | Alu::SubTrapping, dest, left, right }
                if let (Held::Frame(base), Some(step)) = (state.get(left), self.constant(index, right)) =>
            {
                let subtracts = matches!(op, Op::Alu { op: Alu::Sub | Alu::SubTrapping, .. });
                let offset = if subtracts { base.wrapping_sub(step) } else { base.wrapping_add(step) };
                (offset.unsigned_abs() < LARGEST_FRAME as u32).then_some(())?;
                state.set(dest, Held::Frame(offset));
            }
            _ => {
                if let Some(address) = op.address() {
                    self.locate(state, index, address, Width::Byte)?.is_none().then_some(())?;
                }
                // Every use of a value counts as one here, so a result has to remember only that it points into the stack.
                let sources = state.sources(usage.reads);
                self.summary.uses |= sources;
                let is_stored = op.address().is_some() && usage.writes.is_empty();
                (!is_stored || !sources.contains(Reg::SP)).then_some(())?;
                usage.writes.iter().for_each(|written| state.set(written, Held::Other(sources & self.frame_registers)));
            }
        }
        Some(())
    }

    /// The value of an operand, if it is a constant or the instructions just before have made it one. The simulators
    /// expand `subu $sp, $sp, 8` in that way.
    fn constant(&self, index: usize, operand: Source) -> Option<i32> {
        let register = match operand {
            Source::Imm(bits) => return Some(bits as i32),
            Source::Reg(Reg::ZERO) => return Some(0),
            Source::Reg(register) => register,
        };
        let is_entered = self.blocks.at(self.blocks.program.text[index].address).is_some();
        let before = index.checked_sub(1).filter(|_| !is_entered)?;
        match self.blocks.ops[before] {
            Op::Move { dest, source } if dest == register => self.constant(before, source),
            Op::Alu { op: op @ (Alu::Add | Alu::AddTrapping | Alu::Or), dest, left, right } if dest == register => {
                let [left, right] = [self.constant(before, Source::Reg(left))?, self.constant(before, right)?];
                Some(if op == Alu::Or { left | right } else { left.wrapping_add(right) })
            }
            _ => None,
        }
    }

    fn service(&mut self, state: &mut State, block: &Block) -> Option<()> {
        let number = service_number(self.blocks.ops_of(block));
        for service in services::possible(number) {
            let sources = state.sources(service.reads | RegSet::of(&[Reg::V0]));
            (number.is_none() || !sources.contains(Reg::SP)).then_some(())?;
            self.summary.uses |= sources;
            service.writes.iter().for_each(|written| state.set(written, state.get(written).join(UNKNOWN)));
        }
        Some(())
    }

    /// Applies a callee's summary, and says whether the callee is known to return.
    fn call(&mut self, state: &mut State, depth: i32, callee: &FrameSummary) -> Option<bool> {
        for register in callee.uses.iter().filter(|&register| register != Reg::SP) {
            // The start-up code passes `main` the address of its arguments, which nearly every `main` ignores.
            (!state.get(register).sources().contains(Reg::SP)).then_some(())?;
            self.summary.uses |= state.get(register).sources();
        }
        for (&word, &bytes) in &callee.arguments {
            let sources = self.load(state, depth + word, bytes)?.sources();
            (!sources.contains(Reg::SP)).then_some(())?;
            self.summary.uses |= sources;
        }
        self.note_reach(depth + (callee.reach - 4).max(0))?;
        let Some(movement) = callee.movement else { return Some(false) };
        state.slots = state.slots.split_off(&depth);
        for (&word, &bytes) in &callee.results {
            let (old, written) = state.slots.get(&(depth + word)).copied().unwrap_or((UNKNOWN, 0));
            let dropped: RegSet = callee.saves.contains(&word).then_some(DROPPED).into_iter().collect();
            let kept = if bytes == 0xf { RegSet::EMPTY } else { old.sources() };
            state.slots.insert(depth + word, (Held::Other(kept | dropped), written | bytes));
        }
        for register in (0..TRACKED as u8).map(Reg).filter(|&register| !callee.preserves.contains(register)) {
            state.set(register, Held::Other(state.get(register).sources()));
        }
        state.set(Reg::SP, Held::Frame(depth + movement));
        Some(true)
    }

    /// Follows a block, and gives the state for each of its successors, if any can be reached.
    fn visit(&mut self, id: usize, mut state: State) -> Option<Option<State>> {
        let blocks = self.blocks;
        let block = &blocks.all[id];
        let mut target = UNKNOWN;
        for index in block.words.start..block.words.start + block.size() {
            match blocks.ops[index] {
                Op::JumpRegister { target: register, link } => {
                    target = state.get(register);
                    state.set(link, UNKNOWN);
                }
                Op::Syscall => self.service(&mut state, block)?,
                _ => self.step(&mut state, index)?,
            }
        }
        if block.may_return {
            (target == Held::Entry(Reg::RA)).then_some(())?;
            self.at_returns.get_or_insert_with(|| state.clone()).merge(&state);
            return Some(None);
        }
        self.summary.uses |= target.sources();
        if !block.is_call() {
            return (!block.is_open).then_some(Some(state));
        }
        let links = matches!(
            blocks.ops[block.words.end - 1],
            Op::Branch { link: Reg::RA, .. } | Op::JumpRegister { link: Reg::RA, .. }
        );
        let is_changed = block.has_slot && blocks.ops[block.words.end].usage().writes.contains(Reg::RA);
        let Held::Frame(depth) = state.get(Reg::SP) else { return None };
        (links && !is_changed && !blocks.calls_conditionally(block) && depth % 4 == 0).then_some(())?;
        self.depths.insert(block.address, depth);
        self.callees.extend(blocks.callees(id).chain(blocks.callable_blocks().filter(|_| block.is_open)));
        let mut after: Option<State> = None;
        for callee in blocks.callees(id).map(Callee::Block).chain(block.is_open.then_some(Callee::Pointer)) {
            let mut returned = state.clone();
            if self.call(&mut returned, depth, self.frames.summary(callee))? {
                after.get_or_insert_with(|| returned.clone()).merge(&returned);
            }
        }
        Some(after)
    }

    fn follow(&mut self, entry: usize, effort: &mut usize) -> Option<()> {
        let mut start =
            State { registers: (0..TRACKED as u8).map(Reg).map(Held::Entry).collect(), slots: BTreeMap::new() };
        start.set(Reg::SP, Held::Frame(0));
        let mut states = FxHashMap::from_iter([(entry, start)]);
        let mut pending = BTreeSet::from([entry]);
        while let Some(id) = pending.pop_first() {
            *effort = effort.checked_sub(self.blocks.all[id].size() + 1 + states[&id].slots.len() / 16)?;
            let Some(state) = self.visit(id, states[&id].clone())? else { continue };
            for next in self.blocks.successors(id) {
                if states.get_mut(&next).is_none_or(|known| known.merge(&state)) {
                    states.entry(next).or_insert_with(|| state.clone());
                    pending.insert(next);
                }
            }
        }
        (states.keys().map(|&id| self.blocks.all[id].size()).sum::<usize>() <= LARGEST_ROUTINE).then_some(())?;
        self.at_returns.take().map_or(Some(()), |state| self.summarise(&state))
    }

    fn summarise(&mut self, state: &State) -> Option<()> {
        let Held::Frame(movement) = state.get(Reg::SP) else { return None };
        let summary = &mut self.summary;
        summary.movement = Some(movement);
        for register in (0..TRACKED as u8).map(Reg).filter(|&register| register != Reg::SP) {
            match state.get(register) {
                Held::Entry(same) if same == register => summary.preserves.insert(register),
                // The caller takes it that a register holds either its own old value or something new.
                other => summary.uses |= other.sources() - RegSet::of(&[register]),
            }
        }
        for (&word, &(held, written)) in state.slots.range(0..) {
            summary.results.insert(word, written);
            summary.saves.extend((!held.sources().is_empty()).then_some(word));
        }
        summary.only_saves = (summary.preserves | RegSet::of(&[Reg::RA])) - summary.uses;
        Some(())
    }
}

impl FrameSummary {
    /// One summary for a call that may go to either routine, if they move `$sp` alike.
    fn either(mut self, other: &FrameSummary) -> Option<FrameSummary> {
        self.uses |= other.uses;
        self.reach = self.reach.max(other.reach);
        self.saves.extend(&other.saves);
        other.arguments.iter().for_each(|(&word, &bytes)| *self.arguments.entry(word).or_default() |= bytes);
        let Some(movement) = other.movement else { return Some(self) };
        match self.movement.replace(movement) {
            None => Some(FrameSummary { preserves: other.preserves, results: other.results.clone(), ..self }),
            Some(own) => {
                other.results.keys().for_each(|&word| _ = self.results.entry(word).or_default());
                self.results.iter_mut().for_each(|(word, bytes)| *bytes &= other.results.get(word).unwrap_or(&0));
                (own == movement).then_some(FrameSummary { preserves: self.preserves & other.preserves, ..self })
            }
        }
    }
}

/// Adds what one routine has found of some instructions, unless another that shares them has found otherwise.
fn record<Key: Eq + std::hash::Hash, Fact: PartialEq + Copy>(
    all: &mut FxHashMap<Key, Fact>,
    found: FxHashMap<Key, Fact>,
) -> Option<()> {
    found.into_iter().all(|(key, fact)| *all.entry(key).or_insert(fact) == fact).then_some(())
}

impl Frames {
    /// `frame_registers` are `$sp`, and `$fp` if the program uses it as a frame pointer.
    pub fn prove(blocks: &Blocks, frame_registers: RegSet) -> Option<Frames> {
        let start = blocks.at(blocks.program.entry)?;
        let has_pointers = blocks.all.iter().any(|block| block.is_open && block.ending == Ending::IndirectCall);
        let mut frames = Frames::default();
        let mut effort = EFFORT * (blocks.ops.len() + 100);
        let mut findings = FxHashMap::default();
        // A routine is taken not to return until its summary says how, and its callers are followed again then. So
        // starting with the callees saves following a long routine once for each of its calls.
        let order = Order::new(blocks.all.len(), [start], |id| blocks.successors(id).chain(blocks.callees(id)));
        let called = order.blocks.iter().flat_map(|&id| blocks.callees(id));
        let mut callers: FxHashMap<usize, BTreeSet<usize>> =
            called.chain([start]).map(|entry| (entry, BTreeSet::new())).collect();
        let mut pending: Vec<usize> = order.blocks.iter().copied().filter(|id| callers.contains_key(id)).collect();
        while let Some(entry) = pending.pop() {
            let mut prover = Prover {
                blocks,
                frames: &frames,
                frame_registers,
                summary: FrameSummary::default(),
                at_returns: None,
                offsets: FxHashMap::default(),
                depths: FxHashMap::default(),
                callees: BTreeSet::new(),
            };
            prover.follow(entry, &mut effort)?;
            let Prover { summary, offsets, depths, callees, .. } = prover;
            findings.insert(entry, (offsets, depths));
            for callee in callees {
                pending.extend((!callers.contains_key(&callee)).then_some(callee));
                callers.entry(callee).or_default().insert(entry);
            }
            if frames.summaries.insert(entry, summary.clone()).as_ref() != Some(&summary) {
                let again: Vec<usize> =
                    callers[&entry].iter().copied().filter(|caller| !pending.contains(caller)).collect();
                pending.splice(0..0, again);
                if has_pointers && blocks.callable.binary_search(&blocks.all[entry].address).is_ok() {
                    frames.of_pointer = frames.of_pointer.either(&summary)?;
                }
            }
        }
        for (offsets, depths) in findings.into_values() {
            record(&mut frames.offsets, offsets)?;
            record(&mut frames.depths, depths)?;
        }
        (frames.summaries[&start].movement.is_none() && callers[&start].is_empty()).then_some(frames)
    }

    pub fn summary(&self, callee: Callee) -> &FrameSummary {
        static NOT_YET_KNOWN: FrameSummary = FrameSummary {
            movement: None,
            preserves: RegSet::EMPTY,
            only_saves: RegSet::EMPTY,
            uses: RegSet::EMPTY,
            arguments: BTreeMap::new(),
            results: BTreeMap::new(),
            saves: BTreeSet::new(),
            reach: 0,
        };
        match callee {
            Callee::Block(entry) => self.summaries.get(&entry).unwrap_or(&NOT_YET_KNOWN),
            Callee::Pointer => &self.of_pointer,
        }
    }

    /// Where the access at this position in the text goes, from `$sp` at the start of its routine, if to the stack.
    pub fn offset_of(&self, index: usize) -> Option<i32> {
        *self.offsets.get(&index)?
    }

    /// Where `$sp` is at a block's call, from where it was at the start of the routine.
    pub fn depth_at_call(&self, block: &Block) -> i32 {
        self.depths.get(&block.address).copied().unwrap_or(0)
    }
}
