//! The graph of one host function. Its nodes are copies of blocks, and its edges are the jumps that stay within it.
//!
//! A call is either *inlined*, and is then an edge to nodes that are the caller's own, or it is a call on the host's
//! stack. A jump that leaves the function is a tail call, or else a return.

use mipsc_inspect::blocks::{Block, Ending};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::Frames;
use super::inlining::Inlining;
use super::routines::Routines;
use crate::translate::analysis::Order;

pub type NodeId = usize;

/// Once a function has this many words, nothing more is inlined into it.
const MOST_INLINED_WORDS: usize = 6000;
/// A recursive routine is inlined into itself up to this depth, and until it has this many words. That is worth more
/// where its frames can be dropped.
const RECURSIVE_COPIES: usize = 4;
const MOST_RECURSIVE_WORDS: usize = 600;

/// Where a call or a tail call goes.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Callee {
    /// To the function that starts at this block.
    Block(usize),
    /// To whatever the runtime's table has for the address.
    Pointer,
}

#[derive(Clone, Default)]
pub struct Node {
    pub block: usize,
    /// For each address that control is expected to reach next, where to go on. Likeliest first.
    pub edges: Vec<(u32, NodeId)>,
    /// The functions that it may call, and the node that they return to, if that is in this function.
    pub calls: Vec<Callee>,
    pub back: Option<NodeId>,
    /// The node that an exception out of those calls comes to.
    pub landing_pad: Option<NodeId>,
    /// The functions that it may jump to.
    pub tail_calls: Vec<Callee>,
    /// Whether a jump that matches nothing else is the function's return.
    pub returns: bool,
    /// With [`Frames`]: how far `$sp` at the start of its routine lies from `$sp` at the start of the function.
    pub depth: i32,
    pub is_inlined: bool,
    /// Whether it is thought to run seldom.
    pub is_cold: bool,
    /// For a branch: where it was mostly seen to go.
    pub usual: Option<u32>,
}

impl Node {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.edges.iter().map(|edge| edge.1).chain(self.back).chain(self.landing_pad)
    }
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The nodes that the function can be started at. A function with several is a *region*.
    pub entries: Vec<NodeId>,
    /// The nodes that a `longjmp` out of any of its calls may come to.
    pub landings: Vec<NodeId>,
    /// Whether it is part of the code that has an entry at every block.
    pub is_general: bool,
    /// With [`Frames`]: the address of a global that its callers pass it, and that it gives back.
    pub counter: Option<u32>,
}

/// One inlined copy of a routine.
#[derive(Clone, Copy)]
struct Context {
    routine: usize,
    /// The block that calls it, and the copy that this block belongs to.
    site: usize,
    parent: Option<usize>,
    depth: i32,
}

pub(super) struct Builder<'a, 'b> {
    routines: &'a Routines<'a>,
    frames: Option<&'a Frames>,
    inlining: Option<&'b mut Inlining<'a>>,
    /// Whether a block is the function's own.
    holds: &'b dyn Fn(usize) -> bool,
    /// Whether code of other routines may be copied in place of a jump to it.
    inlines_tails: bool,
    graph: Graph,
    contexts: Vec<Context>,
    /// The context of each node, which is `None` for the function's own.
    context_of: Vec<Option<usize>>,
    ids: FxHashMap<(Option<usize>, usize), NodeId>,
    words: usize,
}

impl Graph {
    pub fn order(&self) -> Order {
        Order::new(self.nodes.len(), self.entries.iter().copied(), |id| self.nodes[id].successors())
    }

    pub fn is_region(&self) -> bool {
        self.entries.len() > 1 || self.is_general
    }

    /// The functions that it may call or jump to.
    pub fn callees(&self) -> impl Iterator<Item = Callee> {
        self.nodes.iter().flat_map(|node| node.calls.iter().chain(&node.tail_calls)).copied()
    }
}

impl<'a, 'b> Builder<'a, 'b> {
    pub fn new(routines: &'a Routines<'a>, frames: Option<&'a Frames>, holds: &'b dyn Fn(usize) -> bool) -> Self {
        Builder {
            routines,
            frames,
            inlining: None,
            holds,
            inlines_tails: false,
            graph: Graph::default(),
            contexts: Vec::new(),
            context_of: Vec::new(),
            ids: FxHashMap::default(),
            words: 0,
        }
    }

    pub fn inlining(self, inlining: &'b mut Inlining<'a>, inlines_tails: bool) -> Self {
        Builder { inlining: Some(inlining), inlines_tails, ..self }
    }

    /// Gives each node its edges, which makes more nodes, until all have them.
    pub fn build(mut self, entries: &[usize]) -> Graph {
        self.graph.entries = entries.iter().map(|&block| self.node(None, block)).collect();
        let mut id = 0;
        while id < self.graph.nodes.len() {
            self.connect(id);
            id += 1;
        }
        self.graph
    }

    /// A context's copy of a block.
    fn node(&mut self, context: Option<usize>, block: usize) -> NodeId {
        let id = *self.ids.entry((context, block)).or_insert(self.graph.nodes.len());
        if id == self.graph.nodes.len() {
            let own = &self.routines.blocks.all[block];
            let profile = self.inlining.as_ref().map(|inlining| &inlining.profile);
            self.graph.nodes.push(Node {
                block,
                depth: context.map_or(0, |context| self.contexts[context].depth),
                is_inlined: context.is_some(),
                is_cold: self.routines.is_aside[block] && !profile.is_some_and(|profile| profile.is_hot(own)),
                usual: profile.map_or(own.usual, |profile| profile.usual_target(own)),
                ..Node::default()
            });
            self.context_of.push(context);
            self.words += self.routines.blocks.all[block].size();
        }
        id
    }

    /// Whether control that goes to a block, outside any inlined routine, stays in this function.
    fn stays(&self, block: usize) -> bool {
        let is_shared_table = self.routines.blocks.all[block].ending == Ending::Table;
        let is_copied = || {
            self.ids.contains_key(&(None, self.routines.owner[block]))
                || self.inlining.as_ref().is_some_and(|inlining| inlining.inlines_tail(block))
        };
        is_shared_table || (self.holds)(block) || (self.inlines_tails && is_copied())
    }

    /// Adds a jump from a node to a context's copy of a block, or else to the function that starts there.
    fn jump(&mut self, from: NodeId, context: Option<usize>, block: usize) {
        if context.is_some() || self.stays(block) {
            let edge = (self.routines.blocks.all[block].address, self.node(context, block));
            self.graph.nodes[from].edges.push(edge);
        } else {
            self.graph.nodes[from].tail_calls.push(Callee::Block(block));
        }
    }

    fn connect(&mut self, id: NodeId) {
        let blocks = self.routines.blocks;
        let context = self.context_of[id];
        let site = self.graph.nodes[id].block;
        let block = &blocks.all[site];
        if block.is_call() {
            return self.connect_call(id, block);
        }
        // The frames' analysis has shown that what may be a return is one.
        let is_return = block.may_return && self.frames.is_some();
        let mut successors: Vec<usize> = blocks.successors(site).filter(|_| !is_return).collect();
        if matches!(block.ending, Ending::Branch { .. }) {
            successors.reverse();
            successors.dedup();
        }
        successors.into_iter().for_each(|next| self.jump(id, context, next));
        match context.map(|context| self.contexts[context]) {
            Some(Context { site, parent, .. }) if block.may_return => {
                let is_new = self.graph.nodes[id].edges.iter().all(|edge| edge.0 != blocks.all[site].next);
                blocks.return_point(site).into_iter().filter(|_| is_new).for_each(|back| self.jump(id, parent, back));
            }
            _ if block.is_open && !is_return => self.graph.nodes[id].tail_calls.push(Callee::Pointer),
            _ => self.graph.nodes[id].returns = block.may_return,
        }
    }

    fn inlines(&mut self, site: usize, callee: usize, context: Option<usize>) -> bool {
        let Some(inlining) = self.inlining.as_mut().filter(|_| self.words <= MOST_INLINED_WORDS) else { return false };
        let around =
            std::iter::successors(context.map(|at| self.contexts[at]), |inner| Some(self.contexts[inner.parent?]));
        let copies = around.filter(|context| context.routine == callee).count();
        if callee == self.graph.nodes[0].block {
            let has_room = copies < RECURSIVE_COPIES && self.words < MOST_RECURSIVE_WORDS && self.frames.is_some();
            return (copies == 0 || (has_room && !inlining.has_loop(callee))) && inlining.inlines_recursively(callee);
        }
        copies == 0 && inlining.inlines(site, callee)
    }

    /// An exception stops at the pad of the innermost call that has one, inlined or not.
    fn connect_landing_pad(&mut self, id: NodeId, site: usize, context: Option<usize>) {
        match (self.routines.blocks.landing_pad(site), context) {
            (Some(pad), None) if !self.stays(pad) => self.graph.nodes[id].tail_calls.push(Callee::Block(pad)),
            (Some(pad), _) => {
                let pad = self.node(context, pad);
                self.graph.nodes[pad].is_cold = true;
                self.graph.nodes[id].landing_pad = Some(pad);
            }
            (None, Some(inner)) => self.connect_landing_pad(id, self.contexts[inner].site, self.contexts[inner].parent),
            (None, None) => {}
        }
    }

    fn connect_call(&mut self, id: NodeId, block: &Block) {
        let blocks = self.routines.blocks;
        let parent = self.context_of[id];
        let Node { block: site, depth, .. } = self.graph.nodes[id];
        let mut seen = FxHashSet::default();
        let addresses =
            self.inlining.as_ref().map_or_else(|| block.callees().to_vec(), |it| it.profile.callees(blocks, block));
        for callee in
            addresses.into_iter().filter_map(|address| blocks.at(address)).filter(|&callee| seen.insert(callee))
        {
            if self.inlines(site, callee, parent) {
                let depth = depth + self.frames.map_or(0, |frames| frames.depth_at_call(block));
                self.contexts.push(Context { routine: callee, site, parent, depth });
                self.jump(id, Some(self.contexts.len() - 1), callee);
            } else {
                self.graph.nodes[id].calls.push(Callee::Block(callee));
            }
        }
        if block.is_open {
            self.graph.nodes[id].calls.push(Callee::Pointer);
        }
        if !self.graph.nodes[id].calls.is_empty() {
            self.connect_landing_pad(id, site, parent);
        }
        let Some(next) = blocks.return_point(site) else { return };
        if blocks.calls_conditionally(block) && blocks.callees(site).all(|callee| callee != next) {
            self.jump(id, parent, next);
        }
        if self.graph.nodes[id].calls.is_empty() {
            return;
        }
        if parent.is_none() && !self.stays(next) {
            return self.graph.nodes[id].tail_calls.push(Callee::Block(next));
        }
        let back = self.node(parent, next);
        self.graph.nodes[id].back = Some(back);
        self.graph.landings.extend(self.routines.precedes_landing(site).then_some(back));
    }
}
