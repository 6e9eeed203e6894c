//! The graph that is compiled. Its nodes are copies of blocks, and its edges are the jumps that are expected.
//!
//! A call is made in one of three ways. If the routine is *copied*, the call leads into nodes that are the
//! caller's own, whose return has one edge. A *near* call is an edge to the routine's original nodes, whose
//! return has an edge for each near caller. A *far* call has no edge: it is a call on the host's stack.

use mipsc_core::isa::RegSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Block, Ending};
use super::cloning::Cloning;
use super::routines::Routines;

pub type NodeId = usize;

/// Copies may add this many words to any program, and half its size again.
const SPARE_WORDS: usize = 4000;
/// How many times the limits on copies are lowered before the graph is built without any.
const MOST_THRIFT: u32 = 5;

#[derive(Clone)]
pub struct Node {
    pub block: usize,
    /// For each address that control is expected to reach next, where to go on. Likeliest first.
    pub edges: Vec<(u32, NodeId)>,
    /// Where the return from its call is expected, unless all that it calls is copied.
    pub back: Option<NodeId>,
    /// Whether it calls far when the address matches no edge.
    pub is_far: bool,
    /// Whether it is expected to jump to resumable nodes, or to return from far calls, with no edge for that.
    pub may_leave: bool,
    pub heat: u32,
    /// The registers that are worth keeping out of memory here.
    pub touched: RegSet,
    /// Whether the runtime may send a jump to the block's address here.
    pub is_resumable: bool,
    /// Whether it belongs to one caller's copy of a routine.
    pub is_copy: bool,
    /// Whether it is thought to run seldom.
    pub is_cold: bool,
}

impl Node {
    /// The nodes that can run next, apart from those inside a far call.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.edges.iter().map(|edge| edge.1).chain(self.back.filter(|_| self.is_far))
    }
}

#[derive(Default)]
pub struct Graph {
    /// The first is the program's start, if it has one.
    pub nodes: Vec<Node>,
    /// Whether it is made by [`Graph::general`].
    pub is_general: bool,
}

/// One copy of a routine.
#[derive(Clone, Copy)]
struct Context {
    return_address: u32,
    /// The copy that it returns to, or `None` for the originals.
    parent: Option<usize>,
    heat: u32,
    touched: RegSet,
}

struct Builder<'a> {
    routines: &'a Routines<'a>,
    cloning: Option<Cloning<'a>>,
    nodes: Vec<Node>,
    contexts: Vec<Context>,
    /// The context of each node.
    homes: Vec<Option<usize>>,
    ids: FxHashMap<(Option<usize>, usize), NodeId>,
    /// Whether everything that a pointer may lead to is resumable already.
    has_callables: bool,
    words: usize,
}

impl Graph {
    /// What runs from the program's start, with as many routines copied as there is room for.
    pub fn specialised(routines: &Routines) -> Graph {
        let most = SPARE_WORDS + routines.blocks.ops.len() * 3 / 2;
        let attempt = |cloning: Option<Cloning>, most| {
            let mut builder = Builder::new(routines, cloning);
            builder.node_at(None, routines.blocks.program.entry);
            builder.finish(most)
        };
        let cloned = (0..MOST_THRIFT).find_map(|thrift| attempt(Some(Cloning::new(routines, thrift)), most));
        cloned.or_else(|| attempt(None, usize::MAX)).unwrap_or_default()
    }

    /// Every block once, and each of them resumable.
    pub fn general(routines: &Routines) -> Graph {
        let mut builder = Builder::new(routines, None);
        builder.make_resumable(routines.blocks.program.entry);
        routines.blocks.all.iter().for_each(|block| builder.make_resumable(block.address));
        Graph { is_general: true, ..builder.finish(usize::MAX).unwrap_or_default() }
    }
}

impl<'a> Builder<'a> {
    fn new(routines: &'a Routines<'a>, cloning: Option<Cloning<'a>>) -> Builder<'a> {
        let (nodes, contexts, homes, ids) = Default::default();
        Builder { routines, cloning, nodes, contexts, homes, ids, has_callables: false, words: 0 }
    }

    /// Gives each node its edges, which makes more nodes, until all have them or the graph is too large.
    fn finish(mut self, most_words: usize) -> Option<Graph> {
        for id in 0.. {
            if id == self.nodes.len() || self.words > most_words {
                break;
            }
            let mut seen = FxHashSet::default();
            self.nodes[id].edges = self.edges(id).into_iter().filter(|(address, _)| seen.insert(*address)).collect();
        }
        (self.words <= most_words).then_some(Graph { nodes: self.nodes, is_general: false })
    }

    /// The edge to a context's copy of a block.
    fn node(&mut self, context: Option<usize>, block: usize) -> (u32, NodeId) {
        let routines = self.routines;
        let id = *self.ids.entry((context, block)).or_insert(self.nodes.len());
        if id == self.nodes.len() {
            let (heat, touched) = match context.map(|context| self.contexts[context]) {
                Some(Context { heat, touched, .. }) => (heat + routines.loops.depth(block), touched),
                None => (routines.heat_of(block), routines.touched[routines.owner[block]]),
            };
            self.nodes.push(Node {
                block,
                edges: Vec::new(),
                back: None,
                is_far: false,
                may_leave: false,
                heat,
                touched,
                is_resumable: false,
                is_copy: context.is_some(),
                is_cold: routines.is_aside[block],
            });
            self.homes.push(context);
            self.words += routines.blocks.all[block].size();
        }
        (routines.blocks.all[block].address, id)
    }

    fn node_at(&mut self, context: Option<usize>, address: u32) -> Option<(u32, NodeId)> {
        Some(self.node(context, self.routines.blocks.at(address)?))
    }

    fn make_resumable(&mut self, address: u32) {
        if let Some((_, id)) = self.node_at(None, address) {
            self.nodes[id].is_resumable = true;
        }
    }

    fn edges(&mut self, id: NodeId) -> Vec<(u32, NodeId)> {
        let (routines, context, site) = (self.routines, self.homes[id], self.nodes[id].block);
        let block = &routines.blocks.all[site];
        if block.is_open && !std::mem::replace(&mut self.has_callables, true) {
            routines.blocks.callable.iter().for_each(|&address| self.make_resumable(address));
        }
        match block.ending {
            Ending::Branch { target, may_fall } => [target, may_fall.then_some(block.next)]
                .into_iter()
                .flatten()
                .filter_map(|address| self.node_at(context, address))
                .collect(),
            Ending::Call { .. } | Ending::IndirectCall => self.calls(id, block),
            Ending::Indirect(_) if let Some(table) = block.table => vec![self.node(context, table)],
            Ending::Indirect(_) | Ending::Table => {
                self.nodes[id].may_leave = block.is_open;
                let mut edges: Vec<_> = block.targets.iter().filter_map(|&case| self.node_at(context, case)).collect();
                if block.may_return {
                    edges.extend(self.returns(context, routines.owner[site]));
                }
                edges
            }
            Ending::Out => Vec::new(),
        }
    }

    fn is_copied(&mut self, site: usize, callee: usize, is_in_copy: bool) -> bool {
        self.cloning.as_mut().is_some_and(|cloning| cloning.copies(site, callee, is_in_copy))
    }

    /// The edges of a node that ends with a call.
    fn calls(&mut self, caller: NodeId, block: &Block) -> Vec<(u32, NodeId)> {
        let (&Node { block: site, heat, touched, .. }, parent) = (&self.nodes[caller], self.homes[caller]);
        let (routines, is_conditional) = (self.routines, self.routines.blocks.calls_conditionally(block));
        let can_be_far = !is_conditional && routines.blocks.at(block.next).is_some();
        let (mut edges, mut is_far, mut is_near) = (Vec::new(), block.is_open && can_be_far, false);
        for callee in block.callees().iter().filter_map(|&address| routines.blocks.at(address)) {
            if self.is_copied(site, callee, parent.is_some()) {
                self.contexts.push(Context { return_address: block.next, parent, heat, touched });
                edges.push(self.node(Some(self.contexts.len() - 1), callee));
            } else if !can_be_far || routines.near_callers(routines.owner[callee]).contains(&site) {
                is_near = true;
                edges.push(self.node(None, callee));
            } else {
                is_far = true;
                self.make_resumable(routines.blocks.all[callee].address);
            }
        }
        if is_conditional {
            edges.extend(self.node_at(parent, block.next));
        } else if is_near || is_far {
            let back = self.node_at(parent.filter(|_| !is_near), block.next);
            (self.nodes[caller].back, self.nodes[caller].is_far) = (back.map(|edge| edge.1), is_far);
        }
        edges
    }

    /// The edges of a return: to the one caller of a copy, or else to each near caller.
    fn returns(&mut self, context: Option<usize>, routine: usize) -> Vec<(u32, NodeId)> {
        if let Some(Context { return_address, parent, .. }) = context.map(|context| self.contexts[context]) {
            return self.node_at(parent, return_address).into_iter().collect();
        }
        let (routines, blocks) = (self.routines, self.routines.blocks);
        let edge = |&site: &usize| {
            let callees = blocks.all[site].callees().iter().filter_map(|&address| blocks.at(address));
            let mut entries = callees.filter(|&callee| routines.owner[callee] == routine);
            // A caller that has its own copy never comes here.
            entries
                .any(|callee| !self.is_copied(site, callee, true))
                .then(|| self.node_at(None, blocks.all[site].next))?
        };
        routines.near_callers(routine).iter().filter_map(edge).collect()
    }
}
