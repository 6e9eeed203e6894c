//! Guesses where each `jr` and `jalr` goes, from how its register was filled.
//!
//! ```text
//! sll $t0, $t0, 2
//! lw  $t0, cases($t0)     # $t0 is an entry of the table `cases`,
//! jr  $t0                 # so this goes to one of the labels listed there
//! ```

use std::collections::BTreeSet;
use std::sync::Arc;

use mipsc_core::isa::{Op, Reg, RegSet, Source, Usage};
use mipsc_inspect::blocks::Addresses;
use mipsc_inspect::blocks::{Block, Blocks, Ending};
use mipsc_native::contract::JUMP_TARGET;
use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::{Origin, Origins};

/// A call is compared with at most this many targets before it is looked up.
const MOST_CALLEES: usize = 10;
/// A compiler has inlined the calls that are worth it, so there only the surest guesses repay their comparisons.
const MOST_COMPILED_CALLEES: usize = 2;
/// If a table's cases lie further apart than this many words, one function could not hold them all, and each becomes a
/// routine of its own.
const WIDEST_SWITCH: u32 = 30_000;
/// A table with no more cases than this is a switch however far apart they lie.
const FEW_CASES: usize = 256;
/// Several `jr`s share their table if it has more cases than this.
const LARGEST_COPIED_TABLE: usize = 8;
/// Two code addresses that lie further apart in the data than this are not of one table.
const WIDEST_ENTRY: u32 = 64;
/// A table whose first index is not 0 is addressed from up to this far before its start.
const GREATEST_BIAS: u32 = 16;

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
    words: &'a [(u32, u32)],
    labels: &'a [u32],
    /// The addresses that `jal` goes to and the declared functions, in order.
    entries: Vec<u32>,
}

impl<'a> Guesser<'a> {
    fn new(blocks: &'a Blocks<'a>) -> Guesser<'a> {
        let Addresses { words, labels, functions, .. } = &blocks.addresses;
        let entries: BTreeSet<u32> = blocks.all.iter().flat_map(Block::callees).chain(functions).copied().collect();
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
        matches!(block.ending, Ending::Indirect(register) if register != Reg::RA || matches!(self.choice(block, origin), Choice::Table(_)) || self.loads_case(block))
    }

    /// Whether a block of an executable gets `$ra` from somewhere other than a frame, and is no `longjmp`.
    fn loads_case(&self, block: &Block) -> bool {
        let ops = self.blocks.ops_of(block);
        let is_case = match ops.iter().rev().find(|op| op.usage().writes.contains(Reg::RA)) {
            Some(Op::Load { address, .. }) => !matches!(address.base, Reg::SP | Reg::FP),
            Some(Op::Alu { left: Reg::RA, .. } | Op::Alu { right: Source::Imm(0x1_0000..), .. }) => true,
            _ => false,
        };
        is_case && self.blocks.program.executable.is_some() && !block.usage.writes.contains(Reg::SP)
    }

    /// Which stretch between two entries an address is in.
    fn span_of(&self, address: u32) -> usize {
        self.entries.partition_point(|&entry| entry <= address)
    }

    fn choice(&self, block: &Block, origin: Origin) -> Choice {
        let table = if let Origin::Entry(address) = origin { self.table_at(address) } else { None };
        table.unwrap_or_else(|| Choice::Nearby(self.span_of(block.address)))
    }

    fn members(&self, choice: Choice) -> Vec<u32> {
        match choice {
            Choice::Table(first) => {
                let next_label = self.labels.get(self.labels.partition_point(|&label| label <= self.words[first].0));
                // An executable's labels are not all known, but a switch's cases follow one another in one function.
                let is_switch = self.blocks.program.executable.is_some() && !self.is_entry(self.words[first].1);
                let continues = |pair: &&[(u32, u32)]| {
                    let is_apart = pair[1].0 - pair[0].0 > 4 || self.span_of(pair[1].1) != self.span_of(pair[0].1);
                    pair[1].0 - pair[0].0 <= WIDEST_ENTRY
                        && next_label.is_none_or(|&label| pair[1].0 < label)
                        && !(is_switch && is_apart)
                };
                let length = 1 + self.words[first..].windows(2).take_while(continues).count();
                distinct(self.words[first..][..length].iter().map(|word| word.1))
            }
            Choice::Nearby(after) => {
                let start = after.checked_sub(1).map_or(0, |at| self.entries[at] + 1);
                let (end, taken) = (self.entries.get(after).copied().unwrap_or(u32::MAX), &self.blocks.addresses.taken);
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
        let table = blocks.offset_table.as_ref();
        let fresh = |id: usize| Origins::at_start(blocks.all[id].address, table.filter(|_| blocks.is_declared(id)));
        pending.iter().for_each(|&id| at_start[id] = Some(fresh(id)));
        // Code that is not called may still be reached through a pointer. Any other is dead, and must not blur the rest.
        let mut unvisited = blocks.addresses.taken.iter().filter_map(|&address| blocks.at(address));
        while let Some(id) = pending.pop_first().or_else(|| unvisited.find(|&id| at_start[id].is_none())) {
            let (block, mut origins) = (&blocks.all[id], at_start[id].get_or_insert_with(|| fresh(id)).clone());
            for &op in blocks.ops_of(block) {
                if let Op::JumpRegister { target, .. } = op {
                    found[id] = origins.of(Source::Reg(target));
                }
                origins.step(op, table);
            }
            let next = match block.ending {
                Ending::Branch { target, may_fall } => {
                    target.into_iter().chain(may_fall.then_some(block.next)).collect()
                }
                Ending::Call { .. } | Ending::IndirectCall => {
                    origins.forget_results();
                    [block.next].into_iter().chain(block.landing_pad).collect()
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
            // A function of an executable starts as the convention says, whatever falls or jumps into it.
            let next = next.into_iter().filter_map(|address| blocks.at(address));
            for next in next.filter(|&next| table.is_none() || !blocks.is_declared(next)) {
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
        let is_executable = self.blocks.program.executable.is_some();
        self.blocks
            .addresses
            .taken
            .iter()
            .copied()
            .filter(|&address| !(is_executable || cases.contains(&address)) || self.is_entry(address))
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
            if callable.len() <= MOST_CALLEES && !is_certain {
                likely.extend(callable);
            } else if is_compiled && likely.len() > MOST_COMPILED_CALLEES {
                likely.clear();
            }
            block.targets = distinct(likely).into();
        }
    }

    /// Whether a jump in an executable is sure to go to one of its cases, or else to a function.
    fn is_complete(&self, choice: Choice, cases: &[u32], is_through_callee: bool) -> bool {
        let Choice::Table(first) = choice else { return is_through_callee && cases.is_empty() };
        // A label may have been taken for the table's end, or a case for a function, when it was nothing of the kind.
        let rest =
            self.words[first..].iter().zip(0..).take_while(|(word, index)| word.0 == self.words[first].0 + 4 * index);
        let mut beyond = rest.map(|(word, _)| word).skip_while(|word| cases.contains(&word.1));
        let is_cut =
            beyond.next().is_some_and(|word| !self.is_entry(word.1) && self.labels.binary_search(&word.0).is_err());
        !is_cut && (is_through_callee || !cases.iter().any(|&case| self.is_entry(case)))
    }

    /// Gives a group's jumps their targets, and adds a block for their table if they are to share one.
    fn guess_jumps(&self, all: &mut Vec<Block>, group: Group, callable: &[u32]) {
        let Group { choice, mut users, mut cases } = group;
        let is_compiled = self.blocks.is_compiler_output(&all[users[0]]);
        let case_table = if let Choice::Table(first) = choice { Some(self.words[first].0) } else { None };
        // With no table in sight and few labels around it, a hand-written `jr` is likely a return or a tail call.
        let is_vague = !is_compiled && case_table.is_none() && cases.len() <= LARGEST_COPIED_TABLE;
        let may_return = is_vague && cases.len() < 2;
        let is_tail_call = |id: &usize| all[*id].ending == Ending::Indirect(Reg::T9);
        let is_executable = self.blocks.program.executable.is_some();
        let is_of_routines = cases.len() > MOST_CALLEES
            && cases.iter().all(|&case| self.is_entry(case))
            && (!is_executable || users.iter().all(is_tail_call));
        let may_stray = is_executable && !self.is_complete(choice, &cases, users.iter().all(is_tail_call));
        // Compiler output makes its tail calls through `$t9`, so with that a jump may be one whatever else it seems.
        let may_be_call = cases.is_empty() || users.iter().any(is_tail_call);
        let mut is_open =
            is_compiled && ((case_table.is_none() && may_be_call) || cases.iter().any(|&case| self.is_entry(case)));
        if is_too_wide(&cases) || is_of_routines || (is_vague && callable.len() > MOST_CALLEES) {
            is_open = true;
            cases.retain(|_| is_vague);
        } else if is_vague {
            cases = distinct(cases.into_iter().chain(callable.iter().copied()));
        }
        // A tail call has nothing to do with the switches that happen to be in its function.
        let pops_frame = |id: usize| !is_executable || all[id].usage.writes.contains(Reg::SP);
        if is_compiled && case_table.is_none() && !cases.is_empty() && users.len() <= LARGEST_COPIED_TABLE {
            let listed: FxHashSet<u32> = self.words.iter().map(|word| word.1).collect();
            if cases.iter().all(|case| listed.contains(case)) {
                for id in users.extract_if(.., |id| is_tail_call(id) && pops_frame(*id)).collect::<Vec<_>>() {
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
            block.may_stray = may_stray;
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
pub fn guess_targets(blocks: &mut Blocks) {
    if blocks.addresses.taken.is_empty() && blocks.program.executable.is_none() {
        return;
    }
    let guesser = Guesser::new(blocks);
    let origins = guesser.trace();
    let groups = guesser.groups(&origins);
    let callable = guesser.callable(&groups);
    let mut all = blocks.all.clone();
    guesser.guess_calls(&mut all, &origins, &callable);
    groups.into_iter().for_each(|group| guesser.guess_jumps(&mut all, group, &callable));
    blocks.all = all;
    blocks.callable = callable;
}
