//! Routines. Hand-written code declares no functions: one label falls into the next, and several share an ending.
//! So a *routine* here is a block that is called, with all that can be reached only through it. Code that several
//! routines share is a routine of its own, which they jump to.
//!
//! A block's *heat* estimates how often it runs: the number of loops around it, and around the calls that
//! lead to it.

use mipsc_core::isa::{Op, Reg, Source};
use mipsc_inspect::blocks::{Blocks, Ending};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::translate::analysis::{Direction, Loops, Order, solve};

const HOTTEST: u32 = 6;
/// `setjmp` has saved its caller's context within this many blocks.
const LONGEST_SETJMP: usize = 6;

/// A loop costs about as much to compile as this many instructions, for each loop around it up to a limit.
const LOOP_COST: usize = 2;
const DEEPEST_CHARGE: usize = 50;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// The time that it takes to compile, in words.
    pub cost: usize,
    /// The most targets that any of its jumps has.
    pub widest_switch: usize,
}

pub struct Routines<'a> {
    pub blocks: &'a Blocks<'a>,
    /// The loops among the blocks, taking every call to return.
    pub(super) loops: Loops,
    /// For each block, the first block of its routine, which names the routine.
    pub(super) owner: Vec<usize>,
    /// By routine: the blocks that probably call it.
    pub(super) callers: Vec<Vec<usize>>,
    /// For each block, whether its author moved it out of the usual path.
    pub(super) is_aside: Vec<bool>,
    /// By routine: the heat of its hottest caller.
    heat: Vec<u32>,
    /// By routine.
    pub(super) sizes: Vec<Size>,
}

/// Finds the calls of code that never returns. In hand-written code such a `jal` is only a jump that sets `$ra`, and
/// may well close a loop.
pub fn find_gotos(blocks: &mut Blocks) {
    let count = blocks.all.len();
    let order = Order::new(count, 0..count, |id| blocks.successors(id).chain(blocks.callees(id)));
    let callee_returns = |id: usize, returns: &[bool]| {
        blocks.all[id].ending == Ending::IndirectCall
            || blocks.calls_conditionally(&blocks.all[id])
            || blocks.callees(id).any(|callee| returns[callee])
    };
    let returns = solve(&order, Direction::Backward, false, |id, returns| {
        let block = &blocks.all[id];
        if !block.is_call() {
            return blocks.successors(id).any(|next| returns[next])
                || block.may_return
                || block.is_open
                || block.is_stepped
                || block.may_stray;
        }
        let goes_on = |next: Option<usize>| next.is_some_and(|next| returns[next]);
        (goes_on(blocks.return_point(id)) && callee_returns(id, returns)) || goes_on(blocks.landing_pad(id))
    });
    let dead_ends: Vec<usize> =
        (0..count).filter(|&id| blocks.all[id].is_call() && !callee_returns(id, &returns)).collect();
    for id in dead_ends {
        let is_compiled = blocks.is_compiler_output(&blocks.all[id]);
        let block = &mut blocks.all[id];
        block.continues = false;
        if let (Ending::Call { target }, false) = (block.ending, is_compiled) {
            block.ending = Ending::Branch { target: Some(target), may_fall: false };
        }
    }
}

/// Makes each call by name a jump, and has each return choose among its routine's callers. A debugger then steps
/// from line to line within one host frame.
pub fn flatten_calls(blocks: &mut Blocks) {
    let Routines { owner, callers, .. } = Routines::new(blocks);
    let is_named = |site: &&usize| matches!(blocks.all[**site].ending, Ending::Call { .. });
    let returns: Vec<Vec<u32>> = callers
        .iter()
        .map(|sites| sites.iter().filter(is_named).map(|&site| blocks.all[site].next).collect())
        .collect();
    for (id, routine) in owner.into_iter().enumerate() {
        let may_fall = blocks.all[id].is_call() && blocks.calls_conditionally(&blocks.all[id]);
        let block = &mut blocks.all[id];
        match block.ending {
            Ending::Call { target } => block.ending = Ending::Branch { target: Some(target), may_fall },
            _ if block.may_return && block.targets.is_empty() => block.targets = returns[routine][..].into(),
            _ => {}
        }
    }
}

/// Each block belongs to the outermost block that dominates it, if every entry is taken to follow one root.
fn owners(blocks: &Blocks, entries: &[usize]) -> Vec<usize> {
    let root = blocks.all.len();
    let order = Order::new(root + 1, [root], |id| {
        let own = (id != root).then(|| blocks.successors(id)).into_iter().flatten();
        own.chain(if id == root { entries } else { &[] }.iter().copied())
    });
    let parents = order.dominators().parent;
    let mut owner: Vec<usize> = (0..root).collect();
    for &id in order.blocks[1..].iter().filter(|&&id| parents[id] != root) {
        owner[id] = owner[parents[id]];
    }
    owner
}

impl<'a> Routines<'a> {
    pub fn new(blocks: &'a Blocks<'a>) -> Routines<'a> {
        let count = blocks.all.len();
        let program = blocks.program;
        let named = [&program.entry, &program.layout.handler].into_iter().chain(&blocks.addresses.functions);
        let mut entries: Vec<usize> = named.filter_map(|&address| blocks.at(address)).collect();
        entries.extend((0..count).flat_map(|id| blocks.callees(id)));
        if blocks.all.iter().any(|block| block.is_open) {
            entries.extend(blocks.callable_blocks());
        }
        let order = Order::new(count, entries.iter().copied().chain(0..count), |id| blocks.successors(id));
        let mut routines = Routines {
            blocks,
            loops: order.loops(),
            owner: owners(blocks, &entries),
            callers: vec![Vec::new(); count],
            is_aside: vec![false; count],
            heat: Vec::new(),
            sizes: vec![Size::default(); count],
        };
        routines.find_heat();
        routines.find_asides();
        routines.find_sizes();
        routines
    }

    /// Compilers put unlikely code after the rest of its routine, from where it jumps back. Such a run of blocks is
    /// not fallen into, and neither holds a loop nor closes one.
    fn find_asides(&mut self) {
        let Routines { blocks, loops, .. } = &*self;
        // A run that starts at one of these is wanted for its own sake.
        let usual = blocks.all.iter().flat_map(|block| block.usual.iter().chain(block.callees()));
        let wanted: FxHashSet<u32> = usual.chain(&blocks.addresses.taken).copied().collect();
        let is_header = |id: usize| loops.around(id).is_some_and(|around| around.header == id);
        let mut is_aside = vec![false; blocks.all.len()];
        let mut first = 0;
        for (id, block) in blocks.all.iter().enumerate() {
            match block.ending {
                Ending::Branch { may_fall: true, .. } => continue,
                Ending::Call { .. } | Ending::IndirectCall if block.continues => continue,
                Ending::Branch { target: Some(target), .. } if let Some(back) = blocks.at(target) => {
                    let jumps_back = back < first
                        && self.owner[back] == self.owner[first]
                        && !wanted.contains(&blocks.all[first].address)
                        && !(first..=id).chain([back]).any(is_header);
                    is_aside[first..=id].fill(jumps_back);
                }
                _ => {}
            }
            first = id + 1;
        }
        self.is_aside = is_aside;
    }

    /// Records who calls whom, and passes heat down the calls and the jumps between routines.
    fn find_heat(&mut self) {
        let blocks = self.blocks;
        let count = blocks.all.len();
        let mut reached = vec![Vec::new(); count];
        let mut sources = vec![Vec::new(); count];
        for id in 0..count {
            blocks.callees(id).for_each(|callee| self.callers[callee].push(id));
            let jumps = blocks.successors(id).filter(|&next| self.owner[next] != self.owner[id]);
            for next in jumps.chain(blocks.callees(id)) {
                reached[self.owner[id]].push(next);
                sources[next].push(id);
            }
        }
        let calls = Order::new(count, 0..count, |routine| reached[routine].iter().copied());
        self.heat = solve(&calls, Direction::Forward, 0, |routine, heat| {
            let of_source = |&site: &usize| {
                let depth = if blocks.all[site].is_call() { self.loops.depth(site) } else { 0 };
                heat[self.owner[site]] + depth + u32::from(self.owner[site] == routine)
            };
            sources[routine].iter().map(of_source).max().unwrap_or(0).min(HOTTEST)
        });
    }

    pub fn owner(&self, id: usize) -> usize {
        self.owner[id]
    }

    /// Whether a block starts a routine that is called, by name or through a pointer.
    pub fn is_called(&self, id: usize) -> bool {
        !self.callers[id].is_empty() || self.blocks.is_declared(id)
    }

    /// The blocks of each routine, in order.
    pub(super) fn members(&self) -> FxHashMap<usize, Vec<usize>> {
        let mut members = FxHashMap::<usize, Vec<usize>>::default();
        self.owner.iter().enumerate().for_each(|(id, &owner)| members.entry(owner).or_default().push(id));
        members
    }

    /// What a block adds to the time of compiling a function, in words.
    pub(super) fn cost(&self, id: usize) -> usize {
        let started = self.loops.around(id).filter(|around| around.header == id);
        let of_loop = started.map_or(0, |started| LOOP_COST * DEEPEST_CHARGE.min(started.depth as usize));
        self.blocks.all[id].size() + 1 + of_loop
    }

    fn find_sizes(&mut self) {
        for (id, block) in self.blocks.all.iter().enumerate() {
            let cost = self.cost(id);
            let size = &mut self.sizes[self.owner[id]];
            size.cost += cost;
            size.widest_switch = size.widest_switch.max(block.targets.len());
        }
    }

    pub(super) fn heat_of(&self, id: usize) -> u32 {
        (self.heat[self.owner[id]] + self.loops.depth(id)).min(HOTTEST)
    }

    /// Whether the code from a block on saves both `$ra` and `$sp`, as `setjmp` does, so that its caller may be returned
    /// to again. glibc's passes `$sp` on to another function, which saves them.
    pub(super) fn saves_context(&self, id: usize) -> bool {
        let blocks = self.blocks;
        let only_successor = |&id: &usize| match blocks.all[id].ending {
            Ending::Branch { target: Some(target), may_fall: false } => blocks.at(target),
            Ending::Branch { target: None, .. } => blocks.at(blocks.all[id].next),
            _ => None,
        };
        let straight = std::iter::successors(Some(id), only_successor).take(LONGEST_SETJMP);
        let ops = straight
            .flat_map(|id| blocks.ops_of(&blocks.all[id]))
            .take_while(|op| !op.usage().writes.contains(Reg::RA));
        let saves_link = |op: &Op| matches!(*op, Op::Store { source: Reg::RA, address, .. } if address.base != Reg::SP);
        let saves_pointer = |op: &Op| {
            matches!(
                op,
                Op::Store { source: Reg::SP, .. }
                    | Op::Alu { dest: Reg::A2, left: Reg::SP, right: Source::Reg(Reg::ZERO), .. }
            )
        };
        ops.clone().any(saves_link) && ops.clone().any(saves_pointer)
    }

    /// Whether a block ends with a call whose return is a *landing*: a place that a `longjmp` may come to.
    pub(super) fn precedes_landing(&self, id: usize) -> bool {
        self.blocks.all[id].continues && self.blocks.callees(id).any(|callee| self.saves_context(callee))
    }
}
