//! Routines, as far as hand-written code has any: the blocks that share their returns.

use std::cmp::Reverse;

use mipsc_core::isa::{Reg, RegSet};

use super::sets::Sets;
use super::{Blocks, Ending};

/// Loops and calls from loops count towards a block's heat, up to this.
const HOTTEST: u32 = 6;
/// Past this many callers, a return's table is mispredicted so often that far calls are quicker.
/// Only the hottest stay near, if they are few.
const MOST_CHOICES: usize = 48;
/// If there are more pairs of a `jalr` and a routine that it may call, every `jalr` is far.
const MOST_PAIRS: usize = 96;
const LARGEST_TABLE: usize = 300;

pub struct Routines<'a> {
    pub blocks: &'a Blocks<'a>,
    /// The addresses that `jal` goes to, in order.
    pub entries: Vec<u32>,
    /// Taken addresses that are not the cases of a jump table: what `jalr` may call.
    pub(super) callable: Vec<u32>,
    /// For each block, the lowest block of its routine.
    pub(super) owner: Vec<usize>,
    /// By routine: the blocks that call it directly, hottest first.
    pub(super) callers: Vec<Vec<usize>>,
    /// By routine: whether `jalr` may call it.
    pub(super) is_callable: Vec<bool>,
    /// The blocks that end in `jalr`, hottest first.
    indirect_callers: Vec<usize>,
    /// By routine: every register that it, or anything that it calls, uses.
    pub(super) touched: Vec<RegSet>,
    /// By routine: the heat of its hottest caller.
    heat: Vec<u32>,
}

impl<'a> Routines<'a> {
    pub fn new(blocks: &'a Blocks<'a>) -> Routines<'a> {
        let count = blocks.all.len();
        let targets = blocks
            .all
            .iter()
            .filter_map(|block| if let Ending::Call { target } = block.ending { Some(target) } else { None });
        let mut entries: Vec<u32> = targets.collect();
        entries.sort_unstable();
        entries.dedup();
        let mut routines = Routines {
            blocks,
            entries,
            callable: Vec::new(),
            owner: Vec::new(),
            callers: vec![Vec::new(); count],
            is_callable: vec![false; count],
            indirect_callers: (0..count).filter(|&id| blocks.all[id].ending == Ending::IndirectCall).collect(),
            touched: vec![RegSet::EMPTY; count],
            heat: vec![0; count],
        };
        routines.group();
        routines.link();
        routines
    }

    /// Where each routine starts, for reports: whatever is called, and the start of each text segment.
    pub fn starts(&self) -> Vec<u32> {
        let (blocks, program) = (&self.blocks.all, self.blocks.program);
        let is_apart = |id: usize| {
            id == 0
                || program.is_startup(blocks[id - 1].address) != program.is_startup(blocks[id].address)
                || blocks[id - 1].next < blocks[id].address
        };
        let called = self.callable.iter().filter(|_| !self.indirect_callers.is_empty());
        let mut starts: Vec<u32> = (0..blocks.len()).filter(|&id| is_apart(id)).map(|id| blocks[id].address).collect();
        starts.extend(self.entries.iter().chain(called).copied().chain(program.symbol("main")));
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// Where a block that ends in `jr` may go without returning: the taken addresses around it.
    pub(super) fn table_of(&self, id: usize) -> &[u32] {
        let (block, taken) = (&self.blocks.all[id], &self.blocks.taken);
        if !matches!(block.ending, Ending::Indirect(register) if register != Reg::RA) {
            return &[];
        }
        let after = self.entries.partition_point(|&entry| entry <= block.address);
        let (start, end) = (
            after.checked_sub(1).map_or(0, |at| self.entries[at]),
            self.entries.get(after).copied().unwrap_or(u32::MAX),
        );
        let near =
            &taken[taken.partition_point(|&address| address < start)..taken.partition_point(|&address| address < end)];
        let table = if near.is_empty() && taken.len() <= MOST_CHOICES { taken } else { near };
        &table[..table.len().min(LARGEST_TABLE)]
    }

    /// The blocks that follow one in its own routine, taking every call to return.
    pub(super) fn successors(&self, id: usize) -> impl Iterator<Item = usize> {
        let block = &self.blocks.all[id];
        let direct = match block.ending {
            Ending::Branch { target, may_fall } => [target, may_fall.then_some(block.next)],
            Ending::Call { .. } | Ending::IndirectCall => [Some(block.next), None],
            Ending::Indirect(_) | Ending::Out => [None, None],
        };
        direct
            .into_iter()
            .flatten()
            .chain(self.table_of(id).iter().copied())
            .filter_map(|address| self.blocks.at(address))
    }

    /// The addresses that a block may call.
    pub(super) fn callees(&self, id: usize) -> &[u32] {
        match &self.blocks.all[id].ending {
            Ending::Call { target } => std::slice::from_ref(target),
            Ending::IndirectCall => &self.callable[..self.callable.len().min(MOST_CHOICES)],
            _ => &[],
        }
    }

    fn has_few_indirect_calls(&self) -> bool {
        let (sites, callees) = (self.indirect_callers.len(), self.callable.len());
        sites.max(callees) <= MOST_CHOICES && sites * callees <= MOST_PAIRS
    }

    /// The calls that a routine's return has edges for.
    pub(super) fn near_callers(&self, routine: usize) -> impl Iterator<Item = usize> {
        let direct = &self.callers[routine];
        let hottest = || direct.partition_point(|&site| self.heat_of(site) == self.heat_of(direct[0]));
        let kept = match direct.len() {
            all @ ..=MOST_CHOICES => all,
            _ if hottest() <= MOST_CHOICES / 4 => hottest(),
            _ => 0,
        };
        let is_called_indirectly = self.is_callable[routine] && self.has_few_indirect_calls();
        direct[..kept].iter().chain(if is_called_indirectly { &self.indirect_callers[..] } else { &[] }).copied()
    }

    /// Whether a call is among the near callers of all that it may call.
    pub(super) fn is_near(&self, site: usize) -> bool {
        let Ending::Call { target } = self.blocks.all[site].ending else { return self.has_few_indirect_calls() };
        self.blocks.at(target).is_none_or(|callee| self.near_callers(self.owner[callee]).any(|near| near == site))
    }

    pub(super) fn heat_of(&self, id: usize) -> u32 {
        (self.heat[self.owner[id]] + self.blocks.all[id].loop_depth).min(HOTTEST)
    }

    /// Joins blocks along their edges. A shared error exit does not join the routines that use it.
    fn group(&mut self) {
        let count = self.blocks.all.len();
        let mut predecessors = vec![Vec::new(); count];
        (0..count).for_each(|id| self.successors(id).for_each(|next| predecessors[next].push(id)));
        let mut returns: Vec<bool> =
            self.blocks.all.iter().map(|block| matches!(block.ending, Ending::Indirect(_))).collect();
        let mut pending: Vec<usize> = (0..count).filter(|&id| returns[id]).collect();
        while let Some(id) = pending.pop() {
            pending.extend(predecessors[id].iter().filter(|&&before| !std::mem::replace(&mut returns[before], true)));
        }
        let mut sets = Sets::new(count);
        for (id, before) in predecessors.iter().enumerate() {
            for &other in before.iter().filter(|&&other| returns[id] || !returns[other] || before.len() == 1) {
                sets.unite(id, other);
            }
        }
        self.owner = (0..count).map(|id| sets.find(id)).collect();
        let is_case = |address: &u32| {
            let is_reached_by_jr = |&before: &usize| matches!(self.blocks.all[before].ending, Ending::Indirect(_));
            self.blocks.at(*address).is_some_and(|id| predecessors[id].iter().any(is_reached_by_jr))
        };
        // Cases come last, as a label near a table may be called too.
        let (cases, others): (Vec<u32>, Vec<u32>) = self.blocks.taken.iter().partition(|address| is_case(address));
        self.callable =
            if others.len() + cases.len() <= 8 || others.is_empty() { [others, cases].concat() } else { others };
    }

    /// Records who calls whom, and passes heat down the calls and registers up.
    fn link(&mut self) {
        let mut calls = Vec::new();
        for (id, block) in self.blocks.all.iter().enumerate() {
            self.touched[self.owner[id]] |= block.usage.reads | block.usage.writes;
            let callees = self.callees(id).iter().filter_map(|&address| self.blocks.at(address));
            calls.extend(callees.map(|callee| (id, self.owner[callee])));
        }
        let mut is_changing = true;
        // Both are estimates, so a chain of calls deeper than this may stay unfinished.
        for _ in 0..16 {
            if !std::mem::take(&mut is_changing) {
                break;
            }
            for &(site, callee) in calls.iter().chain(calls.iter().rev()) {
                let caller = self.owner[site];
                let heat = (self.heat_of(site) + u32::from(caller == callee)).clamp(self.heat[callee], HOTTEST);
                let touched = self.touched[caller] | self.touched[callee];
                is_changing |= heat != self.heat[callee] || touched != self.touched[caller];
                (self.heat[callee], self.touched[caller]) = (heat, touched);
            }
        }
        calls.sort_by_key(|&(site, _)| Reverse(self.heat_of(site)));
        for (site, callee) in
            calls.into_iter().filter(|&(site, _)| self.blocks.all[site].ending != Ending::IndirectCall)
        {
            self.callers[callee].push(site);
        }
        for id in self.callable.iter().filter_map(|&address| self.blocks.at(address)) {
            self.is_callable[self.owner[id]] = true;
        }
        let mut indirect = std::mem::take(&mut self.indirect_callers);
        indirect.sort_by_key(|&site| Reverse(self.heat_of(site)));
        self.indirect_callers = indirect;
    }
}
