//! A plan that grows, with functions only where the interpreter has been found to spend its time.
//!
//! A function at a routine's start serves its next call. An interpreter that is already inside the routine needs one
//! that starts at the head of a loop, and has the rest of the routine from there on.

use mipsc_native::tiers::Jumps;

use super::graph::{Builder, Callee};
use super::inlining::{Inlining, NO_MOVES};
use super::plan::Plan;
use super::routines::Routines;

impl<'a> Plan<'a> {
    pub fn partial(routines: &'a Routines<'a>, region_words: usize) -> Plan<'a> {
        let mut plan = Plan::empty(routines, region_words);
        plan.inlining = Inlining::new(routines, NO_MOVES + 1);
        plan.members = routines.members();
        plan.is_partial = true;
        plan
    }

    /// Takes note of more jumps, for the functions that are still to be planned.
    pub fn learn_from(&mut self, jumps: Jumps) {
        self.inlining.profile.add(jumps);
    }

    /// The heads of the loops around a block, the outermost first.
    fn heads_around(&self, block: usize) -> impl Iterator<Item = usize> {
        let Routines { loops, owner, blocks, .. } = self.routines;
        let heads = loops.all_around(block).map(|around| around.header);
        heads.filter(move |&head| owner[head] == owner[block] && blocks.all[head].size() > 0)
    }

    /// Where a function should start, to take over from an interpreter that has been found in a block.
    pub fn entry_for(&self, block: usize) -> Option<usize> {
        let routine = self.routines.owner[block];
        let is_called = self.inlining.profile.has_reached(self.routines.blocks.all[routine].address);
        let first = (is_called || self.is_huge(routine)).then_some(routine);
        let mut entries = first.into_iter().chain(self.heads_around(block)).chain([routine, block]);
        entries.find(|&entry| self.function_at(entry).is_none() && self.routines.blocks.all[entry].size() > 0)
    }

    /// Roughly what a function at a block takes to compile, in words.
    pub fn cost_of_entry(&self, block: usize) -> usize {
        let routine = self.routines.owner[block];
        if block != routine && self.is_huge(routine) { self.region_words } else { self.routines.sizes[routine].cost }
    }

    pub fn add_entry(&mut self, entry: usize) {
        let routines = self.routines;
        let routine = routines.owner[entry];
        if entry == routine || self.is_huge(routine) {
            self.add_routine(routine);
        }
        if self.function_at(entry).is_some() {
            return;
        }
        let mut held = self.members[&routine].clone();
        if self.is_huge(routine) {
            held = self.cut(held.into_iter()).into_iter().find(|run| run.contains(&entry)).unwrap_or_default();
        }
        // Code that is entered in an inner loop is poorer, so it gives way at the head of an outer one.
        let better: Vec<usize> = self.heads_around(entry).filter(|&head| self.function_at(head).is_some()).collect();
        let holds = |id: usize| held.binary_search(&id).is_ok() && !better.contains(&id);
        let graph = Builder::new(routines, None, &holds).inlining(&mut self.inlining, false).build(&[entry]);
        self.add(graph);
    }

    /// Adds the routines that the functions from `first` on may jump to with their frames still open. The interpreter can take
    /// the place of a whole call without disturbing the callers, but not of part of one.
    pub fn add_continuations(&mut self, mut first: usize) {
        while let Some(graph) = self.graphs.get(first) {
            let jumps: Vec<Callee> = graph.nodes.iter().flat_map(|node| &node.tail_calls).copied().collect();
            for jump in jumps {
                if let Callee::Block(block) = jump
                    && self.routines.owner[block] == block
                    && !self.routines.blocks.is_declared(block)
                {
                    self.add_entry(block);
                }
            }
            first += 1;
        }
    }
}
