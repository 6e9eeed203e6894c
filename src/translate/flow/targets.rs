//! Guesses where each `jr` and `jalr` goes, from how its register was filled.
//!
//! ```text
//! sll $t0, $t0, 2
//! lw  $t0, cases($t0)     # $t0 is an entry of the table `cases`,
//! jr  $t0                 # so this goes to one of the labels listed there
//! ```

use std::collections::BTreeSet;
use std::sync::Arc;

use mipsc_assemble::Assembly;
use mipsc_core::isa::{Address, Alu, Op, Reg, RegSet, Source, Usage, Width};
use mipsc_native::contract::JUMP_TARGET;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Block, Blocks, Ending};

/// A call is compared with at most this many targets before it is looked up.
const MOST_CALLEES: usize = 10;
/// A compiler has inlined the calls that are worth it, so there only the surest guesses repay their comparisons.
const MOST_COMPILED_CALLEES: usize = 2;
/// If a table's cases lie further apart than this many words, one function could not hold them all, and each becomes a
/// routine of its own.
const WIDEST_SWITCH: u32 = 30_000;
/// A table with no more cases than this is a switch however far apart they lie.
const FEW_CASES: usize = 256;
/// `$t9`, through which compiler output calls a function.
const CALLEE: Reg = Reg(25);
/// Several `jr`s share their table if it has more cases than this.
const LARGEST_COPIED_TABLE: usize = 8;
/// Two code addresses that lie further apart in the data than this are not of one table.
const WIDEST_ENTRY: u32 = 64;
/// A table whose first index is not 0 is addressed from up to this far before its start.
const GREATEST_BIAS: u32 = 16;

/// What is known of a register.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Unknown,
    Constant(u32),
    /// This constant plus something unknown.
    Offset(u32),
    /// Loaded from this constant plus something unknown.
    Entry(u32),
    /// Loaded from this very address.
    Variable(u32),
}

#[derive(Clone, PartialEq)]
struct Origins {
    registers: [Origin; 32],
    /// Compilers keep the addresses of tables on the stack too, at these offsets from `$sp` or `$fp`.
    slots: Vec<(Address, Origin)>,
}

impl Origins {
    const UNKNOWN: Origins = Origins { registers: [Origin::Unknown; 32], slots: Vec::new() };
    const MOST_SLOTS: usize = 24;

    fn of(&self, source: Source) -> Origin {
        match source {
            Source::Imm(bits) => Origin::Constant(bits),
            Source::Reg(Reg::ZERO) => Origin::Constant(0),
            Source::Reg(register) => self.registers.get(register.index()).copied().unwrap_or(Origin::Unknown),
        }
    }

    fn sum(&self, left: Reg, right: Source) -> Origin {
        use Origin::{Constant, Offset};
        match (self.of(Source::Reg(left)), self.of(right)) {
            (Constant(left), Constant(right)) => Constant(left.wrapping_add(right)),
            (Constant(left) | Offset(left), Constant(right) | Offset(right)) => Offset(left.wrapping_add(right)),
            (Constant(0), other) | (other, Constant(0)) => other,
            (Constant(known) | Offset(known), _) | (_, Constant(known) | Offset(known)) => Offset(known),
            _ => Origin::Unknown,
        }
    }

    fn loaded(&self, address: Address) -> Origin {
        if matches!(address.base, Reg::SP | Reg::FP) {
            return self.slots.iter().find(|slot| slot.0 == address).map_or(Origin::Unknown, |slot| slot.1);
        }
        match self.sum(address.base, address.offset) {
            Origin::Constant(address) => Origin::Variable(address),
            Origin::Offset(offset) => Origin::Entry(offset),
            _ => Origin::Entry(0),
        }
    }

    fn step(&mut self, op: Op) {
        let origin = match op {
            Op::Move { source, .. } => self.of(source),
            Op::Alu { op: Alu::Add | Alu::AddTrapping | Alu::Or, left, right, .. } => self.sum(left, right),
            Op::Load { width: Width::Word, address, .. } => self.loaded(address),
            Op::Store { source, address, .. } if matches!(address.base, Reg::SP | Reg::FP) => {
                self.slots.retain(|slot| slot.0 != address);
                let origin = self.of(Source::Reg(source));
                let is_address = matches!(
                    origin,
                    Origin::Constant(0x10000..) | Origin::Offset(0x10000..) | Origin::Entry(0x10000..)
                );
                return self
                    .slots
                    .extend((is_address && self.slots.len() < Self::MOST_SLOTS).then_some((address, origin)));
            }
            Op::Syscall => return self.registers[Reg::V0.index()] = Origin::Unknown,
            _ => Origin::Unknown,
        };
        op.usage()
            .writes
            .iter()
            .filter(|written| written.is_integer())
            .for_each(|written| self.registers[written.index()] = origin);
    }

    /// Keeps what `other` agrees with, and says whether that changed anything.
    fn merge(&mut self, other: &Origins) -> bool {
        let mut has_changed = false;
        for (own, &theirs) in self.registers.iter_mut().zip(&other.registers) {
            has_changed |= *own != theirs && std::mem::replace(own, Origin::Unknown) != Origin::Unknown;
        }
        has_changed | (self.slots.extract_if(.., |slot| !other.slots.contains(slot)).count() > 0)
    }
}

/// The set of addresses that a `jr` is taken to choose from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Choice {
    /// The table that starts at this one of [`Guesser::words`].
    Table(usize),
    /// The taken addresses that lie before this one of [`Guesser::entries`] and after the one before it.
    Nearby(usize),
}

struct Guesser<'a> {
    blocks: &'a Blocks<'a>,
    /// The words of data that hold code addresses: where each is, and what it holds.
    words: Vec<(u32, u32)>,
    /// The labels that something refers to. Each starts a new table.
    labels: Vec<u32>,
    /// The addresses that `jal` goes to and the declared functions, in order.
    entries: Vec<u32>,
}

impl<'a> Guesser<'a> {
    fn new(blocks: &'a Blocks<'a>, assembly: &Assembly) -> Guesser<'a> {
        let mut words = Vec::new();
        for chunk in &blocks.program.data {
            let skipped = chunk.address.wrapping_neg() % 4;
            let aligned = chunk.bytes.get(skipped as usize..).unwrap_or_default().as_chunks().0.iter();
            let held = aligned
                .enumerate()
                .map(|(at, &bytes)| (chunk.address + skipped + 4 * at as u32, u32::from_le_bytes(bytes)));
            words.extend(held.filter(|word| word.1 != 0 && blocks.taken.binary_search(&word.1).is_ok()));
        }
        words.sort_unstable();
        let symbols = blocks.program.symbols.iter().map(|symbol| symbol.address);
        let labels = symbols.filter(|address| assembly.taken_addresses.binary_search(address).is_ok()).collect();
        let entries: BTreeSet<u32> =
            blocks.all.iter().flat_map(Block::callees).chain(&blocks.declared).copied().collect();
        Guesser { blocks, words, labels, entries: entries.into_iter().collect() }
    }

    fn word_at(&self, address: u32) -> Option<u32> {
        Some(self.words[self.words.binary_search_by_key(&address, |word| word.0).ok()?].1)
    }

    fn table_at(&self, address: u32) -> Option<Choice> {
        let first = self.words.partition_point(|word| word.0 < address);
        (self.words.get(first)?.0 - address <= GREATEST_BIAS).then_some(Choice::Table(first))
    }

    /// Whether a block ends with a `jr` that is not plainly a return. gcc may use `$ra` for a jump table too.
    fn is_jump(&self, block: &Block, origin: Origin) -> bool {
        matches!(block.ending, Ending::Indirect(register) if register != Reg::RA || matches!(self.choice(block, origin), Choice::Table(_)))
    }

    fn choice(&self, block: &Block, origin: Origin) -> Choice {
        let table = if let Origin::Entry(address) = origin { self.table_at(address) } else { None };
        table.unwrap_or_else(|| Choice::Nearby(self.entries.partition_point(|&entry| entry <= block.address)))
    }

    fn members(&self, choice: Choice) -> Vec<u32> {
        match choice {
            Choice::Table(first) => {
                let next_label = self.labels.get(self.labels.partition_point(|&label| label <= self.words[first].0));
                let continues = |pair: &&[(u32, u32)]| {
                    pair[1].0 - pair[0].0 <= WIDEST_ENTRY && next_label.is_none_or(|&label| pair[1].0 < label)
                };
                let length = 1 + self.words[first..].windows(2).take_while(continues).count();
                distinct(self.words[first..][..length].iter().map(|word| word.1))
            }
            Choice::Nearby(after) => {
                let start = after.checked_sub(1).map_or(0, |at| self.entries[at] + 1);
                let (end, taken) = (self.entries.get(after).copied().unwrap_or(u32::MAX), &self.blocks.taken);
                taken[taken.partition_point(|&at| at < start)..taken.partition_point(|&at| at < end)].to_vec()
            }
        }
    }

    /// For each block that ends with `jr` or `jalr`, the origin of the register that it goes to.
    fn trace(&self) -> Vec<Origin> {
        let (blocks, count) = (self.blocks, self.blocks.all.len());
        let (mut at_start, mut found) = (vec![None::<Origins>; count], vec![Origin::Unknown; count]);
        let mut at_choices = FxHashMap::<Choice, Origins>::default();
        let called = self.entries.iter().chain([&blocks.program.entry]).filter_map(|&address| blocks.at(address));
        let mut pending: BTreeSet<usize> = called.collect();
        pending.iter().for_each(|&id| at_start[id] = Some(Origins::UNKNOWN));
        // Code that is not called may still be reached through a pointer. Any other is dead, and must not blur the rest.
        let mut unvisited = blocks.taken.iter().filter_map(|&address| blocks.at(address));
        while let Some(id) = pending.pop_first().or_else(|| unvisited.find(|&id| at_start[id].is_none())) {
            let (block, mut origins) = (&blocks.all[id], at_start[id].get_or_insert(Origins::UNKNOWN).clone());
            for &op in blocks.ops_of(block) {
                if let Op::JumpRegister { target, .. } = op {
                    found[id] = origins.of(Source::Reg(target));
                }
                origins.step(op);
            }
            let next = match block.ending {
                Ending::Branch { target, may_fall } => {
                    target.into_iter().chain(may_fall.then_some(block.next)).collect()
                }
                Ending::Call { .. } | Ending::IndirectCall => {
                    origins.registers[Reg::V0.index()..=Reg::A0.index()].fill(Origin::Unknown);
                    vec![block.next]
                }
                Ending::Indirect(_) if self.is_jump(block, found[id]) => {
                    let (choice, mut is_new) = (self.choice(block, found[id]), false);
                    let shared = at_choices.entry(choice).or_insert_with(|| {
                        is_new = true;
                        origins.clone()
                    });
                    if !shared.merge(&origins) && !is_new {
                        continue;
                    }
                    origins = shared.clone();
                    self.members(choice)
                }
                _ => continue,
            };
            for next in next.into_iter().filter_map(|address| blocks.at(address)) {
                if at_start[next].as_mut().is_none_or(|known| known.merge(&origins)) {
                    at_start[next].get_or_insert_with(|| origins.clone());
                    pending.insert(next);
                }
            }
        }
        found
    }

    /// The routines that a pointer with this origin probably leads to, if they are few.
    fn callees(&self, origin: Origin) -> Vec<u32> {
        let likely = match origin {
            Origin::Constant(address) => vec![address],
            Origin::Variable(address) => self.word_at(address).into_iter().collect(),
            Origin::Entry(address) if let Some(table) = self.table_at(address) => self.members(table),
            // A virtual call: the methods at this offset in every class's table.
            Origin::Entry(offset) => distinct(self.labels.iter().filter_map(|&label| {
                let place = label.wrapping_add(offset);
                let is_in_table = self
                    .labels
                    .get(self.labels.partition_point(|&other| other <= label))
                    .is_none_or(|&next| place < next);
                self.word_at(place).filter(|_| is_in_table)
            })),
            Origin::Unknown | Origin::Offset(_) => Vec::new(),
        };
        if likely.len() <= MOST_CALLEES { likely } else { Vec::new() }
    }
}

fn is_too_wide(cases: &[u32]) -> bool {
    let ends = cases.iter().min().zip(cases.iter().max());
    cases.len() > FEW_CASES && ends.is_some_and(|(first, last)| (last - first) / 4 > WIDEST_SWITCH)
}

fn distinct(addresses: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut seen = FxHashSet::default();
    addresses.into_iter().filter(|&address| seen.insert(address)).collect()
}

/// The `jr`s that share one [`Choice`], and the addresses in it.
struct Group {
    choice: Choice,
    users: Vec<usize>,
    cases: Vec<u32>,
}

impl Guesser<'_> {
    fn is_entry(&self, address: u32) -> bool {
        self.entries.binary_search(&address).is_ok()
    }

    fn groups(&self, origins: &[Origin]) -> Vec<Group> {
        let all = &self.blocks.all;
        let jumps = (0..all.len()).filter(|&id| self.is_jump(&all[id], origins[id]));
        let mut jumps: Vec<(Choice, usize)> = jumps.map(|id| (self.choice(&all[id], origins[id]), id)).collect();
        jumps.sort_unstable();
        let group = |same: &[(Choice, usize)]| Group {
            choice: same[0].0,
            users: same.iter().map(|jump| jump.1).collect(),
            cases: self.members(same[0].0),
        };
        jumps.chunk_by(|first, second| first.0 == second.0).map(group).collect()
    }

    /// The taken addresses, without those that are only the cases of some jump.
    fn callable(&self, groups: &[Group]) -> Vec<u32> {
        let is_compiled = |group: &Group| self.blocks.is_compiler_output(&self.blocks.all[group.users[0]]);
        let is_switch = |group: &&Group| matches!(group.choice, Choice::Table(_)) || is_compiled(group);
        let switches = groups.iter().filter(is_switch).filter(|group| !is_too_wide(&group.cases));
        let cases: FxHashSet<u32> = switches.flat_map(|group| &group.cases).copied().collect();
        self.blocks
            .taken
            .iter()
            .copied()
            .filter(|&address| !cases.contains(&address) || self.is_entry(address))
            .collect()
    }

    /// A pointer of unknown origin has most likely been passed as an argument. The routines that exist for that are
    /// in no table, and are never called by name.
    fn callbacks(&self, origins: &[Origin], callable: &[u32]) -> Vec<u32> {
        let known = origins.iter().filter_map(|origin| if let Origin::Constant(to) = origin { Some(to) } else { None });
        let named = self.blocks.all.iter().flat_map(Block::callees);
        let has_other_use: FxHashSet<&u32> = self.words.iter().map(|word| &word.1).chain(named).chain(known).collect();
        let callbacks: Vec<u32> = callable.iter().copied().filter(|address| !has_other_use.contains(address)).collect();
        if callbacks.len() <= MOST_CALLEES { callbacks } else { Vec::new() }
    }

    fn guess_calls(&self, all: &mut [Block], origins: &[Origin], callable: &[u32]) {
        let callbacks = self.callbacks(origins, callable);
        let mut methods = FxHashMap::default();
        for (block, &origin) in all.iter_mut().zip(origins).filter(|(block, _)| block.ending == Ending::IndirectCall) {
            let mut likely = match origin {
                Origin::Entry(offset) => methods.entry(offset).or_insert_with(|| self.callees(origin)).clone(),
                Origin::Unknown => callbacks.clone(),
                _ => self.callees(origin),
            };
            // Compiler output may have no code to go on in after a wrong guess, so its calls are ready for anything.
            let is_compiled = self.blocks.is_compiler_output(block);
            let is_certain = matches!(origin, Origin::Constant(_));
            block.is_open = is_compiled || (!is_certain && callable.len() > MOST_CALLEES);
            if !block.is_open && !is_certain {
                likely.extend(callable);
            } else if is_compiled && likely.len() > MOST_COMPILED_CALLEES && callable.len() > MOST_CALLEES {
                likely.clear();
            }
            block.targets = distinct(likely).into();
        }
    }

    /// Gives a group's jumps their targets, and adds a block for their table if they are to share one.
    fn guess_jumps(&self, all: &mut Vec<Block>, group: Group, callable: &[u32]) {
        let Group { choice, mut users, mut cases } = group;
        let is_compiled = self.blocks.is_compiler_output(&all[users[0]]);
        let case_table = if let Choice::Table(first) = choice { Some(self.words[first].0) } else { None };
        // With no table in sight and few labels around it, a hand-written `jr` is likely a return or a tail call.
        let is_vague = !is_compiled && case_table.is_none() && cases.len() <= LARGEST_COPIED_TABLE;
        let may_return = is_vague && cases.len() < 2;
        let is_of_routines = cases.len() > MOST_CALLEES && cases.iter().all(|&case| self.is_entry(case));
        // Compiler output makes its tail calls through `$t9`, so with that a jump may be one whatever else it seems.
        let may_be_call = cases.is_empty() || users.iter().any(|&id| all[id].ending == Ending::Indirect(CALLEE));
        let mut is_open =
            is_compiled && ((case_table.is_none() && may_be_call) || cases.iter().any(|&case| self.is_entry(case)));
        if is_too_wide(&cases) || is_of_routines || (is_vague && callable.len() > MOST_CALLEES) {
            is_open = true;
            cases.retain(|_| is_vague);
        } else if is_vague {
            cases = distinct(cases.into_iter().chain(callable.iter().copied()));
        }
        // A tail call has nothing to do with the switches that happen to be in its function.
        let is_tail_call = |id: &mut usize| all[*id].ending == Ending::Indirect(CALLEE);
        if is_compiled && case_table.is_none() && !cases.is_empty() && users.len() <= LARGEST_COPIED_TABLE {
            let listed: FxHashSet<u32> = self.words.iter().map(|word| word.1).collect();
            if cases.iter().all(|case| listed.contains(case)) {
                for id in users.extract_if(.., is_tail_call).collect::<Vec<_>>() {
                    all[id].is_open = true;
                    all[id].may_return = false;
                }
            }
        }
        let targets: Arc<[u32]> = cases.into();
        let table = (!is_vague && users.len() > 1 && targets.len() > LARGEST_COPIED_TABLE).then_some(all.len());
        for &id in &users {
            let block = &mut all[id];
            block.may_return = may_return;
            block.table = table;
            block.case_table = case_table;
            block.is_open = is_open && table.is_none();
            block.targets = if table.is_some() { Arc::default() } else { targets.clone() };
            block.usage.writes |= table.map(|_| JUMP_TARGET).into_iter().collect();
        }
        if table.is_some() {
            let first = &all[users[0]];
            all.push(Block {
                ending: Ending::Table,
                words: first.words.end..first.words.end,
                has_slot: false,
                usage: Usage { reads: RegSet::of(&[JUMP_TARGET]), writes: RegSet::EMPTY },
                targets,
                is_open,
                table: None,
                ..first.clone()
            });
        }
    }
}

/// Fills in the targets of each block, and adds a block for each table that is shared.
pub fn guess_targets(blocks: &mut Blocks, assembly: &Assembly) {
    if blocks.taken.is_empty() {
        return;
    }
    let guesser = Guesser::new(blocks, assembly);
    let origins = guesser.trace();
    let groups = guesser.groups(&origins);
    let callable = guesser.callable(&groups);
    let mut all = blocks.all.clone();
    guesser.guess_calls(&mut all, &origins, &callable);
    groups.into_iter().for_each(|group| guesser.guess_jumps(&mut all, group, &callable));
    blocks.all = all;
    blocks.callable = callable;
}
