//! Routines. Hand-written code has no declared functions: one label falls into the next, and several share
//! an ending. So a *routine* here is a group of blocks that reach the same returns.
//!
//! A block's *heat* estimates how often it runs: the number of loops around it, and around the calls that
//! lead to it.

use std::cmp::Reverse;

use mipsc_core::isa::RegSet;
use rustc_hash::FxHashSet;

use super::blocks::{Blocks, Ending};
use crate::translate::analysis::{Direction, Loops, Order, Sets, solve};

const HOTTEST: u32 = 6;
/// A return compares `$ra` with the address after each call of its routine. Past this many callers, that is
/// mispredicted so often that far calls are quicker.
const MOST_NEAR_CALLERS: usize = 48;

pub struct Routines<'a> {
    pub blocks: &'a Blocks<'a>,
    /// The loops among the blocks, taking every call to return.
    pub(super) loops: Loops,
    /// For each block, the lowest block of its routine, which names the routine.
    pub(super) owner: Vec<usize>,
    /// By routine: the blocks that probably call it, hottest first.
    pub(super) callers: Vec<Vec<usize>>,
    /// By routine: whether it may hand its return over to some unknown routine, by a tail call.
    pub(super) is_open: Vec<bool>,
    /// By routine: every register that it uses, or that anything it calls uses.
    pub(super) touched: Vec<RegSet>,
    /// For each block, whether its author moved it out of the usual path.
    pub(super) is_aside: Vec<bool>,
    /// By routine: the heat of its hottest caller.
    heat: Vec<u32>,
}

/// The blocks that follow one in its own routine, taking every call to return.
pub(super) fn successors<'a>(blocks: &'a Blocks, id: usize) -> impl DoubleEndedIterator<Item = usize> + 'a {
    let block = &blocks.all[id];
    let (direct, cases): (_, &[u32]) = match block.ending {
        Ending::Branch { target, may_fall } => ([may_fall.then_some(block.next), target], &[]),
        Ending::Call { .. } | Ending::IndirectCall => ([Some(block.next), None], &[]),
        Ending::Indirect(_) | Ending::Table | Ending::Out => ([None, None], &block.targets),
    };
    let addresses = direct.into_iter().flatten().chain(cases.iter().copied());
    addresses.filter_map(|address| blocks.at(address)).chain(block.table)
}

/// Joins blocks along their edges, except that an error exit does not join the routines that share it.
fn owners(blocks: &Blocks, order: &Order) -> Vec<usize> {
    let returns = solve(order, Direction::Backward, false, |id, returns| {
        matches!(blocks.all[id].ending, Ending::Indirect(_)) || order.successors[id].iter().any(|&next| returns[next])
    });
    let mut sets = Sets::new(blocks.all.len());
    for &id in &order.blocks {
        let before = &order.predecessors[id];
        for &other in before.iter().filter(|&&other| returns[id] || !returns[other] || before.len() == 1) {
            sets.unite(id, other);
        }
    }
    (0..blocks.all.len()).map(|id| sets.find(id)).collect()
}

impl<'a> Routines<'a> {
    pub fn new(blocks: &'a Blocks<'a>) -> Routines<'a> {
        let count = blocks.all.len();
        let starts = [&blocks.program.entry].into_iter().chain(blocks.all.iter().flat_map(|block| block.callees()));
        let roots = starts.filter_map(|&address| blocks.at(address)).chain(0..count);
        let order = Order::new(count, roots, |id| successors(blocks, id));
        let mut routines = Routines {
            blocks,
            loops: order.loops(),
            owner: owners(blocks, &order),
            callers: vec![Vec::new(); count],
            is_open: vec![false; count],
            touched: Vec::new(),
            is_aside: vec![false; count],
            heat: vec![0; count],
        };
        routines.follow_calls();
        routines.find_asides();
        routines
    }

    /// Compilers put unlikely code after the rest of its routine, from where it jumps back. Such a run of blocks is
    /// not fallen into, and neither holds a loop nor closes one.
    fn find_asides(&mut self) {
        let (blocks, loops, mut first) = (self.blocks, &self.loops, 0);
        // A run that starts at one of these is wanted for its own sake.
        let usual = blocks.all.iter().flat_map(|block| block.usual.iter().chain(block.callees()));
        let wanted: FxHashSet<u32> = usual.chain(&blocks.taken).copied().collect();
        let is_header = |id: usize| loops.around(id).is_some_and(|around| around.header == id);
        for (id, block) in blocks.all.iter().enumerate() {
            match block.ending {
                Ending::Branch { may_fall: true, .. } | Ending::Call { .. } | Ending::IndirectCall => continue,
                Ending::Branch { target: Some(target), .. } if let Some(back) = blocks.at(target) => {
                    let is_aside = back < first
                        && self.owner[back] == self.owner[first]
                        && !wanted.contains(&blocks.all[first].address)
                        && !(first..=id).chain([back]).any(is_header);
                    self.is_aside[first..=id].fill(is_aside);
                }
                _ => {}
            }
            first = id + 1;
        }
    }

    /// Records who calls whom, and passes heat down the calls and registers up.
    fn follow_calls(&mut self) {
        let (blocks, count) = (self.blocks, self.blocks.all.len());
        let (mut own, mut callees) = (vec![RegSet::EMPTY; count], vec![Vec::new(); count]);
        for (id, block) in blocks.all.iter().enumerate() {
            own[self.owner[id]] |= block.usage.reads | block.usage.writes;
            self.is_open[self.owner[id]] |= block.is_open && block.ending != Ending::IndirectCall;
            for callee in block.callees().iter().filter_map(|&address| blocks.at(address)) {
                callees[self.owner[id]].push(self.owner[callee]);
                self.callers[self.owner[callee]].push(id);
            }
        }
        let calls = Order::new(count, 0..count, |routine| callees[routine].iter().copied());
        self.touched = solve(&calls, Direction::Backward, RegSet::EMPTY, |routine, touched| {
            callees[routine].iter().fold(own[routine], |all, &callee| all | touched[callee])
        });
        self.heat = solve(&calls, Direction::Forward, 0, |routine, heat| {
            let of_call = |&site: &usize| {
                heat[self.owner[site]] + self.loops.depth(site) + u32::from(self.owner[site] == routine)
            };
            self.callers[routine].iter().map(of_call).max().unwrap_or(0).min(HOTTEST)
        });
        let mut callers = std::mem::take(&mut self.callers);
        for sites in &mut callers {
            sites.dedup();
            sites.sort_by_key(|&site| Reverse(self.heat_of(site)));
        }
        self.callers = callers;
    }

    /// Where each routine starts, for reports: whatever is called, and the start of each text segment.
    pub fn starts(&self) -> Vec<u32> {
        let (blocks, program) = (&self.blocks.all, self.blocks.program);
        let is_apart = |&id: &usize| {
            id == 0
                || program.is_startup(blocks[id - 1].address) != program.is_startup(blocks[id].address)
                || blocks[id - 1].next < blocks[id].address
        };
        let written = (0..blocks.len()).filter(|&id| blocks[id].ending != Ending::Table);
        let mut starts: Vec<u32> = written.filter(is_apart).map(|id| blocks[id].address).collect();
        starts.extend(blocks.iter().flat_map(|block| block.callees()).copied().chain(program.symbol("main")));
        if blocks.iter().any(|block| block.ending == Ending::IndirectCall) {
            starts.extend(&self.blocks.callable);
        }
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// The calls that a routine's return has edges for. Of very many, only the hottest few are kept.
    pub(super) fn near_callers(&self, routine: usize) -> &[usize] {
        let callers = &self.callers[routine];
        let hottest = || callers.partition_point(|&site| self.heat_of(site) == self.heat_of(callers[0]));
        match callers.len() {
            _ if self.is_open[routine] => &[],
            ..=MOST_NEAR_CALLERS => callers,
            _ if hottest() <= MOST_NEAR_CALLERS / 4 => &callers[..hottest()],
            _ => &[],
        }
    }

    pub(super) fn heat_of(&self, id: usize) -> u32 {
        (self.heat[self.owner[id]] + self.loops.depth(id)).min(HOTTEST)
    }
}
