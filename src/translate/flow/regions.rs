//! Regions: the parts of the graph that each become one host function.
//!
//! Compile time grows faster than a function's size, so a large graph is cut: between routines if
//! possible, and along its coldest edges.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::graph::Node;
use super::sets::Sets;
use super::{Blocks, Call, Ending, Graph, NodeId};

/// The most words of guest code in a region.
pub const REGION_WORDS: usize = 2500;

#[derive(Default)]
pub struct Region {
    pub nodes: Vec<NodeId>,
    /// The nodes that the dispatcher can start at. The program's start comes first.
    pub entries: Vec<NodeId>,
}

/// Joins nodes while they fit: first within routines, then callers to callees, the hottest first.
/// Gives the groups, and the size of each at its first node.
fn group(nodes: &[Node], blocks: &Blocks, most_words: usize) -> (Sets, Vec<usize>) {
    let returned_to: FxHashSet<NodeId> = nodes.iter().filter_map(Node::near_return).collect();
    let mut links = Vec::new();
    for (from, node) in nodes.iter().enumerate() {
        let is_return = |to| matches!(blocks.all[node.block].ending, Ending::Indirect(_)) && returned_to.contains(&to);
        links.extend(node.near_return().map(|back| (false, from, back)));
        links.extend(node.edges.iter().map(|&(_, to)| (node.near_return().is_some() || is_return(to), from, to)));
    }
    links.sort_by_key(|&(leaves_routine, from, to)| {
        (leaves_routine, Reverse(nodes[from].heat.min(nodes[to].heat)), nodes[from].edges.len() > 2)
    });
    // An edge costs about as much to compile as an instruction.
    let mut sizes: Vec<usize> =
        nodes.iter().map(|node| blocks.all[node.block].size() + node.edges.len().saturating_sub(2)).collect();
    let mut sets = Sets::new(nodes.len());
    for (_, from, to) in links {
        let (first, second) = (sets.find(from), sets.find(to));
        if first != second && sizes[first] + sizes[second] <= most_words {
            sizes[sets.unite(first, second)] = sizes[first] + sizes[second];
        }
    }
    (sets, sizes)
}

/// Makes each direct call from one group to another far, and takes away its return's edges.
fn make_calls_far(graph: &mut Graph, blocks: &Blocks, groups: &mut Sets) {
    let mut returned_to = FxHashSet::default();
    for id in 0..graph.nodes.len() {
        let (node, block) = (&graph.nodes[id], &blocks.all[graph.nodes[id].block]);
        if let (Some(back), Ending::Call { .. }, &[(_, callee)]) = (node.near_return(), block.ending, &node.edges[..])
            && groups.find(id) != groups.find(callee)
        {
            (graph.nodes[id].call, graph.nodes[id].edges) = (Call::Far, vec![(block.next, back)]);
            graph.nodes[callee].is_resumable = true;
            returned_to.insert(back);
        }
    }
    for (id, node) in graph.nodes.iter_mut().enumerate() {
        if matches!(blocks.all[node.block].ending, Ending::Indirect(_)) {
            node.edges.retain(|edge| !returned_to.contains(&edge.1) || groups.find(id) == groups.find(edge.1));
        }
    }
}

/// The regions, the first of which holds the first node.
pub fn partition(graph: &mut Graph, blocks: &Blocks, most_words: usize) -> Vec<Region> {
    let (mut groups, sizes) = group(&graph.nodes, blocks, most_words);
    make_calls_far(graph, blocks, &mut groups);
    let nodes = &graph.nodes;
    // Groups share regions, but for those that far calls go to: one entry is quicker than a choice of them.
    let called: FxHashSet<NodeId> =
        (0..nodes.len()).filter(|&id| nodes[id].is_resumable && !graph.is_general).map(|id| groups.find(id)).collect();
    let (mut regions, mut region_of, mut shared, mut room) = (Vec::<Region>::new(), vec![0; nodes.len()], 0, 0);
    for id in 0..nodes.len() {
        let first = groups.find(id);
        if first == id && called.contains(&id) {
            region_of[id] = regions.len();
            regions.push(Region::default());
        } else if first == id {
            if sizes[id] > room {
                (shared, room) = (regions.len(), most_words);
                regions.push(Region::default());
            }
            (region_of[id], room) = (shared, room.saturating_sub(sizes[id]));
        }
        region_of[id] = region_of[first];
        regions[region_of[id]].nodes.push(id);
    }
    let mut is_entry: Vec<bool> = nodes.iter().enumerate().map(|(id, node)| id == 0 || node.is_resumable).collect();
    for (from, node) in nodes.iter().enumerate() {
        node.edges.iter().filter(|edge| region_of[from] != region_of[edge.1]).for_each(|edge| is_entry[edge.1] = true);
    }
    (0..nodes.len()).filter(|&id| is_entry[id]).for_each(|id| regions[region_of[id]].entries.push(id));
    regions.retain(|region| !region.entries.is_empty());
    regions
}
