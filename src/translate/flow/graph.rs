//! The graph that is compiled: copies of blocks, joined by every jump that is expected.

use mipsc_core::isa::{Op, Reg, RegSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cloning::Cloning;
use super::{Block, Ending, Routines, rotation};
use crate::translate::planted::{Bug, planted};

pub type NodeId = usize;

/// Copies may add this many words to any program, and half its size again.
const SPARE_WORDS: usize = 3000;
const MOST_THRIFT: u32 = 5;

/// How the call that ends a node is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    /// There is none, or it is only a jump.
    None,
    /// As a jump to the routine, whose return is expected to come to this node.
    Near(NodeId),
    /// On the host's stack, by way of the dispatcher's tables. The one edge is the return.
    Far,
}

#[derive(Clone)]
pub struct Node {
    pub block: usize,
    /// For each address that control is expected to reach next, where to go on. Likeliest first.
    pub edges: Vec<(u32, NodeId)>,
    pub call: Call,
    pub heat: u32,
    /// The registers that are worth keeping out of memory here.
    pub touched: RegSet,
    /// Whether the dispatcher may send a jump to the block's address here.
    pub is_resumable: bool,
}

impl Node {
    pub fn near_return(&self) -> Option<NodeId> {
        if let Call::Near(back) = self.call { Some(back) } else { None }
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
    /// Whether all that `jalr` may call is resumable already.
    has_callables: bool,
    words: usize,
}

impl Graph {
    /// What runs from the program's start, with routines cloned and loops rotated.
    pub fn specialised(routines: &Routines) -> Graph {
        let most = SPARE_WORDS + routines.blocks.ops.len() * 3 / 2;
        let attempt = |cloning: Option<Cloning>, most| {
            let mut builder = Builder::new(routines, cloning);
            builder.node(None, routines.blocks.program.entry);
            builder.finish(most)
        };
        let cloned = (0..MOST_THRIFT).find_map(|thrift| attempt(Some(Cloning::new(routines, thrift)), most));
        let mut graph = cloned.or_else(|| attempt(None, usize::MAX)).unwrap_or_default();
        rotation::rotate(&mut graph, routines.blocks);
        graph
    }

    /// Every block once, and each of them resumable.
    pub fn general(routines: &Routines) -> Graph {
        let mut builder = Builder::new(routines, None);
        let addresses = routines.blocks.all.iter().map(|block| block.address);
        [routines.blocks.program.entry]
            .into_iter()
            .chain(addresses)
            .for_each(|address| builder.make_resumable(address));
        Graph { is_general: true, ..builder.finish(usize::MAX).unwrap_or_default() }
    }
}

impl<'a> Builder<'a> {
    fn new(routines: &'a Routines<'a>, cloning: Option<Cloning<'a>>) -> Builder<'a> {
        let (nodes, contexts, homes, ids) = Default::default();
        Builder { routines, cloning, nodes, contexts, homes, ids, has_callables: false, words: 0 }
    }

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

    /// The edge to a context's copy of the block at `address`.
    fn node(&mut self, context: Option<usize>, address: u32) -> Option<(u32, NodeId)> {
        let (routines, block) = (self.routines, self.routines.blocks.at(address)?);
        let id = *self.ids.entry((context, block)).or_insert(self.nodes.len());
        if id == self.nodes.len() {
            let (heat, touched) = match context.map(|context| self.contexts[context]) {
                Some(Context { heat, touched, .. }) => (heat + routines.blocks.all[block].loop_depth, touched),
                None => (routines.heat_of(block), routines.touched[routines.owner[block]]),
            };
            self.nodes.push(Node { block, edges: Vec::new(), call: Call::None, heat, touched, is_resumable: false });
            self.homes.push(context);
            self.words += routines.blocks.all[block].size();
        }
        Some((address, id))
    }

    fn make_resumable(&mut self, address: u32) {
        if let Some((_, id)) = self.node(None, address) {
            self.nodes[id].is_resumable = true;
        }
    }

    fn edges(&mut self, id: NodeId) -> Vec<(u32, NodeId)> {
        let (routines, context, site) = (self.routines, self.homes[id], self.nodes[id].block);
        let block = &routines.blocks.all[site];
        match block.ending {
            Ending::Branch { target, may_fall } => [target, may_fall.then_some(block.next)]
                .into_iter()
                .flatten()
                .filter_map(|address| self.node(context, address))
                .collect(),
            Ending::Call { .. } | Ending::IndirectCall if let Some(edge) = self.far_call(id) => vec![edge],
            Ending::Call { .. } | Ending::IndirectCall => {
                let mut edges: Vec<_> =
                    routines.callees(site).iter().filter_map(|&callee| self.call(id, callee)).collect();
                edges.extend(self.is_conditional(site).then(|| self.node(context, block.next)).flatten());
                edges
            }
            Ending::Indirect(register) => {
                let table = routines.table_of(site);
                let mut edges: Vec<_> = table.iter().filter_map(|&address| self.node(context, address)).collect();
                if register == Reg::RA || table.len() < 2 {
                    edges.extend(self.returns(context, routines.owner[site]));
                }
                edges
            }
            Ending::Out => Vec::new(),
        }
    }

    fn is_conditional(&self, site: usize) -> bool {
        let blocks = self.routines.blocks;
        matches!(blocks.ops[blocks.all[site].words.end - 1], Op::Branch { condition, .. } if !condition.is_always())
    }

    fn is_copied(&mut self, site: usize, address: u32, is_in_copy: bool) -> bool {
        let choice = self.cloning.as_mut().zip(self.routines.blocks.at(address));
        choice.is_some_and(|(cloning, callee)| cloning.decide(site, callee, is_in_copy).is_some())
    }

    /// Makes a call far if the routine's return has no edge for it, and then gives the call's one edge.
    fn far_call(&mut self, caller: NodeId) -> Option<(u32, NodeId)> {
        let (routines, site, context) = (self.routines, self.nodes[caller].block, self.homes[caller]);
        let block = &routines.blocks.all[site];
        let callees = match &block.ending {
            _ if routines.is_near(site) || self.is_conditional(site) => return None,
            Ending::Call { target } if self.is_copied(site, *target, context.is_some()) => return None,
            Ending::Call { target } => std::slice::from_ref(target),
            _ if std::mem::replace(&mut self.has_callables, true) => &[],
            _ => &routines.callable[..],
        };
        callees.iter().for_each(|&address| self.make_resumable(address));
        let edge = self.node(context, block.next)?;
        self.nodes[caller].call = Call::Far;
        Some(edge)
    }

    fn call(&mut self, caller: NodeId, address: u32) -> Option<(u32, NodeId)> {
        let (&Node { block: site, heat, touched, .. }, parent) = (&self.nodes[caller], self.homes[caller]);
        let (blocks, callee) = (self.routines.blocks, self.routines.blocks.at(address)?);
        let return_address = blocks.all[site].next;
        if !self.is_copied(site, address, parent.is_some()) {
            let back = self.node(None, return_address).filter(|_| !self.is_conditional(site));
            self.nodes[caller].call = back.map_or(Call::None, |(_, back)| Call::Near(back));
            return self.node(None, address);
        }
        self.contexts.push(Context { return_address, parent, heat, touched });
        let start = if planted(Bug::Cloning) { blocks.all[callee].next } else { address };
        self.node(Some(self.contexts.len() - 1), start).map(|(_, id)| (address, id))
    }

    fn returns(&mut self, context: Option<usize>, routine: usize) -> Vec<(u32, NodeId)> {
        if let Some(Context { return_address, parent, .. }) = context.map(|context| self.contexts[context]) {
            return self.node(parent, return_address).into_iter().collect();
        }
        let routines = self.routines;
        let edge = |site: usize| match routines.blocks.all[site] {
            // That call has a copy of its own.
            Block { ending: Ending::Call { target }, .. } if self.is_copied(site, target, true) => None,
            Block { next, .. } => self.node(None, next),
        };
        routines.near_callers(routine).filter_map(edge).collect()
    }
}
