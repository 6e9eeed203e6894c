//! The choice of host functions.
//!
//! Each routine that is reached and not inlined becomes one function. The time to compile a function grows faster
//! than its size, so a huge routine is cut into *regions*: stretches of its text, each with an entry wherever the
//! others lead into it.
//!
//! After a wrong guess the run may have to go on anywhere. For that there is *general* code: regions that cover the
//! whole text, with an entry at every block. It is slower, so it goes back to fast code at each call, and at the head
//! of each outermost loop, which gets a function of its own.

use mipsc_inspect::blocks::Ending;
use rustc_hash::{FxHashMap, FxHashSet};

use super::counters::counter_of;
use super::frames::Frames;
use super::graph::{Builder, Callee, Graph};
use super::inlining::{Inlining, MOST_THRIFT, NO_MOVES};
use super::routines::Routines;

/// The most words of guest code in a region.
pub const REGION_WORDS: usize = 6000;
/// A compiler's function, or a routine with a large switch, stays whole up to this many regions' worth, since it may
/// well be one hot loop.
const WHOLE_REGIONS: usize = 7;
const LARGE_SWITCH: usize = 64;
/// With more targets for pointers than this, a copy of their shared ending in each would outgrow the caches.
const MOST_COPIED_ENDINGS: usize = 2000;
/// Inlining may add this many words to any program, and half its size again.
const SPARE_WORDS: usize = 4000;
/// A larger program is mostly cold, so little is inlined in it, and its loops get no functions of their own.
const SMALL_PROGRAM: usize = 20_000;

pub struct Plan<'a> {
    pub(super) routines: &'a Routines<'a>,
    pub frames: Option<&'a Frames>,
    pub(super) inlining: Inlining<'a>,
    pub(super) region_words: usize,
    pub graphs: Vec<Graph>,
    /// For each block that a function can be started at, that function.
    starts: FxHashMap<usize, usize>,
    /// The blocks of each routine, in order.
    pub(super) members: FxHashMap<usize, Vec<usize>>,
    /// Whether there is a function for everything that a pointer may lead to.
    has_callables: bool,
    words: usize,
    /// Whether a routine may be left without a function, for the interpreter to run.
    pub is_partial: bool,
}

impl<'a> Plan<'a> {
    /// A plan with no functions yet.
    pub fn empty(routines: &'a Routines<'a>, region_words: usize) -> Plan<'a> {
        Plan {
            routines,
            frames: None,
            inlining: Inlining::new(routines, MOST_THRIFT),
            region_words,
            graphs: Vec::new(),
            starts: FxHashMap::default(),
            members: FxHashMap::default(),
            has_callables: false,
            words: 0,
            is_partial: false,
        }
    }

    /// The functions that run from the program's start, with as much inlined as there is room for.
    pub fn new(routines: &'a Routines<'a>, frames: Option<&'a Frames>, region_words: usize) -> Plan<'a> {
        let blocks = routines.blocks;
        let mut members = routines.members();
        let is_large_and_compiled = blocks.ops.len() > SMALL_PROGRAM && blocks.program.is_compiled;
        let mut thrift = if is_large_and_compiled { NO_MOVES + 1 } else { 0 };
        loop {
            let inlining = Inlining::new(routines, thrift);
            let mut plan = Plan { frames, inlining, members, ..Plan::empty(routines, region_words) };
            let most_words = if thrift < MOST_THRIFT { SPARE_WORDS + blocks.ops.len() * 3 / 2 } else { usize::MAX };
            blocks.at(blocks.program.entry).into_iter().for_each(|entry| plan.add_routine(entry));
            if plan.add_callees(most_words) {
                return plan;
            }
            members = plan.members;
            thrift += 1;
        }
    }

    /// The function that can be started at a block.
    pub fn function_at(&self, block: usize) -> Option<usize> {
        self.starts.get(&block).copied()
    }

    pub fn words_of(&self, graph: &Graph) -> usize {
        graph.nodes.iter().map(|node| self.routines.blocks.all[node.block].size()).sum()
    }

    /// The blocks that the functions from `first` on can be started at, in order, each with its function.
    pub fn entries_from(&self, first: usize) -> Vec<(usize, usize)> {
        let blocks =
            self.graphs[first..].iter().flat_map(|graph| graph.entries.iter().map(|&id| graph.nodes[id].block));
        let mut entries: Vec<(usize, usize)> = blocks.map(|block| (block, self.starts[&block])).collect();
        entries.retain(|&(block, function)| function >= first && self.routines.blocks.all[block].size() > 0);
        entries.sort_unstable();
        entries.dedup();
        entries
    }

    pub(super) fn add(&mut self, graph: Graph) {
        for &entry in &graph.entries {
            self.starts.entry(graph.nodes[entry].block).or_insert(self.graphs.len());
        }
        self.words += self.words_of(&graph);
        self.graphs.push(graph);
    }

    /// Adds all that the functions may lead to, unless that takes too many words.
    fn add_callees(&mut self, most_words: usize) -> bool {
        let mut next = 0;
        while next < self.graphs.len() && self.words <= most_words {
            for callee in self.graphs[next].callees().collect::<Vec<_>>() {
                match callee {
                    Callee::Block(block) => self.add_routine(block),
                    Callee::Pointer if std::mem::replace(&mut self.has_callables, true) => {}
                    Callee::Pointer => self.routines.blocks.callable_blocks().for_each(|block| self.add_routine(block)),
                }
            }
            next += 1;
        }
        self.words <= most_words
    }

    /// Whether a routine has to be cut into regions.
    pub(super) fn is_huge(&self, routine: usize) -> bool {
        let size = self.routines.sizes[routine];
        let may_be_one_loop = self.routines.blocks.is_declared(routine) || size.widest_switch > LARGE_SWITCH;
        size.cost > self.region_words * if may_be_one_loop { WHOLE_REGIONS } else { 1 }
    }

    pub(super) fn add_routine(&mut self, entry: usize) {
        if self.starts.contains_key(&entry) {
            return;
        }
        let routines = self.routines;
        let owner = routines.owner[entry];
        let is_declared = routines.blocks.is_declared(owner);
        if self.frames.is_none() && entry == owner && self.is_huge(owner) {
            return self.add_regions(owner);
        }
        // A frame's offsets count from its routine's start, so code with private frames makes no tail calls.
        let holds = |id: usize| routines.owner[id] == owner || self.frames.is_some();
        let inlines_tails = is_declared || routines.blocks.callable.len() <= MOST_COPIED_ENDINGS;
        let builder = Builder::new(routines, self.frames, &holds).inlining(&mut self.inlining, inlines_tails);
        let graph = builder.build(&[entry]);
        let counter = self.frames.and_then(|_| counter_of(&graph, routines.blocks));
        self.add(Graph { counter, ..graph });
    }

    /// Cuts some blocks, in order, into runs that each fit in a region.
    pub(super) fn cut(&self, ids: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut runs = Vec::new();
        let mut room = 0;
        for id in ids.filter(|&id| self.routines.blocks.all[id].ending != Ending::Table) {
            if self.routines.cost(id) > room {
                runs.push(Vec::new());
                room = self.region_words;
            }
            room = room.saturating_sub(self.routines.cost(id));
            runs.last_mut().into_iter().for_each(|run| run.push(id));
        }
        runs
    }

    fn add_regions(&mut self, routine: usize) {
        let blocks = self.routines.blocks;
        let members = self.members[&routine].clone();
        let runs = self.cut(members.iter().copied());
        let run_of: FxHashMap<usize, usize> =
            runs.iter().enumerate().flat_map(|(number, run)| run.iter().map(move |&id| (id, number))).collect();
        let mut entered = FxHashSet::from_iter([routine]);
        for &id in &members {
            entered.extend(blocks.successors(id).filter(|next| run_of.get(next) != run_of.get(&id)));
        }
        for (number, run) in runs.iter().enumerate() {
            let entries: Vec<usize> = run.iter().copied().filter(|id| entered.contains(id)).collect();
            let holds = |id: usize| run_of.get(&id) == Some(&number);
            if !entries.is_empty() {
                let graph =
                    Builder::new(self.routines, None, &holds).inlining(&mut self.inlining, false).build(&entries);
                self.add(graph);
            }
        }
    }

    /// Adds the code that can go on from any block.
    pub fn add_general_code(&mut self) {
        let routines = self.routines;
        let blocks = routines.blocks;
        let is_wanted = !self.graphs.is_empty() && blocks.ops.len() <= SMALL_PROGRAM;
        for each in routines.loops.all.iter().filter(|each| is_wanted && each.depth == 1) {
            let body = routines.loops.body(each);
            let is_new = !self.starts.contains_key(&each.header) && blocks.all[each.header].ending != Ending::Table;
            if is_new && body.iter().map(|&id| self.routines.cost(id)).sum::<usize>() <= self.region_words {
                let holds = |id: usize| routines.loops.contains(each, id);
                let builder = Builder::new(routines, None, &holds).inlining(&mut self.inlining, false);
                let graph = builder.build(&[each.header]);
                self.add(graph);
            }
        }
        let rest = (0..blocks.all.len()).filter(|id| !self.starts.contains_key(id));
        for run in self.cut(rest) {
            let holds = |id: usize| run.binary_search(&id).is_ok();
            let graph = Builder::new(routines, None, &holds).build(&run);
            self.add(Graph { is_general: true, ..graph });
        }
    }
}
