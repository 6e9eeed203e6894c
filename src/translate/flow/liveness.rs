//! Which registers are carried as values into each node. The others wait in the state.
//!
//! Any choice is right. A good one carries what will be read, except across a routine that has
//! no use for it.

use mipsc_core::isa::RegSet;
use rustc_hash::FxHashMap;

use super::{Blocks, Call, Graph, NodeId, Region};

pub fn carried_registers(graph: &Graph, blocks: &Blocks, region: &Region) -> FxHashMap<NodeId, RegSet> {
    let mut live: FxHashMap<NodeId, RegSet> = region.nodes.iter().map(|&id| (id, RegSet::EMPTY)).collect();
    let mut predecessors: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
    for &id in &region.nodes {
        graph.nodes[id].edges.iter().for_each(|edge| predecessors.entry(edge.1).or_default().push(id));
    }
    let mut pending = region.nodes.clone();
    while let Some(id) = pending.pop() {
        let node = &graph.nodes[id];
        let usage = blocks.all[node.block].usage;
        let carrying = node.edges.iter().filter(|_| node.call != Call::Far);
        let after = carrying.filter_map(|edge| live.get(&edge.1)).fold(RegSet::EMPTY, |all, next| all | *next);
        let before = usage.reads | (after - usage.writes);
        if live.insert(id, before) != Some(before) {
            pending.extend(predecessors.get(&id).into_iter().flatten());
        }
    }
    live.iter_mut().for_each(|(id, live)| *live = *live & graph.nodes[*id].touched);
    live
}
