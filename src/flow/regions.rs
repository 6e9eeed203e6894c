//! Regions: the parts of the graph that each become one host function.
//!
//! Compile time grows faster than a function's size, so a large graph is cut, along its coldest edges.

use std::cmp::Reverse;

use super::sets::Sets;
use super::{Blocks, Graph, NodeId};

/// The most words of guest code in a region.
pub const REGION_WORDS: usize = 2500;

#[derive(Default)]
pub struct Region {
    pub nodes: Vec<NodeId>,
    /// The nodes that the dispatcher can start at. The program's start comes first.
    pub entries: Vec<NodeId>,
}

/// The regions, the first of which holds the first node.
pub fn partition(graph: &Graph, blocks: &Blocks, most_words: usize) -> Vec<Region> {
    let nodes = &graph.nodes;
    let mut edges: Vec<(NodeId, NodeId)> =
        (0..nodes.len()).flat_map(|from| nodes[from].edges.iter().map(move |edge| (from, edge.1))).collect();
    edges.sort_by_key(|&(from, to)| (Reverse(nodes[from].heat.min(nodes[to].heat)), nodes[from].edges.len() > 2));
    // An edge costs about as much to compile as an instruction.
    let mut sizes: Vec<usize> =
        nodes.iter().map(|node| blocks.all[node.block].size() + node.edges.len().saturating_sub(2)).collect();
    let mut sets = Sets::new(nodes.len());
    for &(from, to) in &edges {
        let (first, second) = (sets.find(from), sets.find(to));
        if first != second && sizes[first] + sizes[second] <= most_words {
            sizes[sets.unite(first, second)] = sizes[first] + sizes[second];
        }
    }
    let (mut regions, mut region_of, mut room) = (Vec::<Region>::new(), vec![0; nodes.len()], 0);
    for id in 0..nodes.len() {
        let first = sets.find(id);
        if first == id {
            if sizes[id] > room {
                regions.push(Region::default());
                room = most_words;
            }
            room = room.saturating_sub(sizes[id]);
            region_of[id] = regions.len() - 1;
        }
        region_of[id] = region_of[first];
        regions[region_of[id]].nodes.push(id);
    }
    let mut is_entry: Vec<bool> = nodes.iter().enumerate().map(|(id, node)| id == 0 || node.is_resumable).collect();
    edges.into_iter().filter(|&(from, to)| region_of[from] != region_of[to]).for_each(|(_, to)| is_entry[to] = true);
    (0..nodes.len()).filter(|&id| is_entry[id]).for_each(|id| regions[region_of[id]].entries.push(id));
    regions
}
