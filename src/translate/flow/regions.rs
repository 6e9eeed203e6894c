//! Regions: the parts of the graph that each become one host function.
//!
//! The time to compile a function grows faster than its size. So a large graph is cut into regions of a
//! bounded size, between routines if possible and along its coldest edges, and the total grows in proportion.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Blocks, Ending};
use super::graph::{Graph, Node, NodeId};
use super::routines::Routines;
use crate::translate::analysis::{Order, Sets};

/// The most words of guest code in a region.
pub const REGION_WORDS: usize = 6000;
/// A jump with more edges than this keeps none to other regions, and finds those through the runtime's table.
const MOST_FOREIGN_CASES: usize = 16;
/// A loop costs about as much to compile as this many instructions, for each loop around it up to a limit.
const LOOP_COST: usize = 2;
const DEEPEST_CHARGE: usize = 50;

#[derive(Default)]
pub struct Region {
    pub nodes: Vec<NodeId>,
    /// The nodes that it can be started at. The program's start comes first.
    pub entries: Vec<NodeId>,
    /// Where each node is in `nodes`.
    pub positions: FxHashMap<NodeId, usize>,
}

impl Region {
    /// The order of the region's own edges. Its numbers are positions in [`Region::nodes`].
    pub fn order(&self, graph: &Graph) -> Order {
        let successors =
            |at: usize| graph.nodes[self.nodes[at]].successors().filter_map(|id| self.positions.get(&id).copied());
        Order::new(self.nodes.len(), self.entries.iter().map(|id| self.positions[id]), successors)
    }
}

/// What a node adds to a region, in words.
fn cost(node: &Node, routines: &Routines) -> usize {
    let block = &routines.blocks.all[node.block];
    let started = routines.loops.around(node.block).filter(|around| around.header == node.block);
    let of_loop = started.map_or(0, |started| LOOP_COST * DEEPEST_CHARGE.min(started.depth as usize));
    // The edge to a case is counted with the case.
    block.size() + 1 + of_loop + if block.may_return { node.edges.len() } else { 0 }
}

/// Joins nodes while they fit: first within routines, then callers to callees, the hottest first.
/// Gives the groups, and the size of each at its first node.
fn group(nodes: &[Node], routines: &Routines, most_words: usize) -> (Sets, Vec<usize>) {
    let returned_to: FxHashSet<NodeId> = nodes.iter().filter_map(|node| node.back).collect();
    let mut links = Vec::new();
    for (from, node) in nodes.iter().enumerate() {
        let is_return = |to| routines.blocks.all[node.block].may_return && returned_to.contains(&to);
        let is_near_call = |to: NodeId| node.back.is_some() && !nodes[to].is_copy;
        links.extend(node.back.map(|back| (false, from, back)));
        links.extend(node.edges.iter().map(|&(_, to)| (is_near_call(to) || is_return(to), from, to)));
    }
    links.sort_by_key(|&(leaves_routine, from, to)| {
        let is_choice = nodes[from].edges.len() > 2 || routines.blocks.all[nodes[to].block].ending == Ending::Table;
        (leaves_routine, Reverse(nodes[from].heat.min(nodes[to].heat)), is_choice)
    });
    let mut sizes: Vec<usize> = nodes.iter().map(|node| cost(node, routines)).collect();
    let mut sets = Sets::new(nodes.len());
    for (_, from, to) in links {
        let (first, second) = (sets.find(from), sets.find(to));
        if first != second && sizes[first] + sizes[second] <= most_words {
            sizes[sets.unite(first, second)] = sizes[first] + sizes[second];
        }
    }
    (sets, sizes)
}

/// Makes each near call from one group to another far, and takes away the edge of its return.
fn make_calls_far(graph: &mut Graph, routines: &Routines, groups: &mut Sets) {
    let mut far_returns = FxHashSet::default();
    for id in 0..graph.nodes.len() {
        let Some(back) = graph.nodes[id].back else { continue };
        for (address, callee) in std::mem::take(&mut graph.nodes[id].edges) {
            if graph.nodes[callee].is_copy || groups.find(id) == groups.find(callee) {
                graph.nodes[id].edges.push((address, callee));
            } else {
                (graph.nodes[id].is_far, graph.nodes[callee].is_resumable) = (true, true);
                far_returns.insert((routines.owner[graph.nodes[callee].block], back));
            }
        }
    }
    for (id, node) in graph.nodes.iter_mut().enumerate() {
        if routines.blocks.all[node.block].may_return && !node.is_copy {
            let routine = routines.owner[node.block];
            node.edges
                .retain(|edge| !far_returns.contains(&(routine, edge.1)) || groups.find(id) == groups.find(edge.1));
        }
    }
}

/// Gives each node's region. Groups share regions, except those that far calls go to: a function with one
/// entry starts more quickly than one that must choose.
fn pack(graph: &Graph, groups: &mut Sets, sizes: &[usize], most_words: usize) -> Vec<usize> {
    let nodes = &graph.nodes;
    let called: FxHashSet<NodeId> =
        (0..nodes.len()).filter(|&id| nodes[id].is_resumable && !graph.is_general).map(|id| groups.find(id)).collect();
    let (mut region_of, mut count, mut shared, mut room) = (vec![0; nodes.len()], 0, 0, 0);
    for id in 0..nodes.len() {
        let first = groups.find(id);
        if first == id && called.contains(&id) {
            (region_of[id], count) = (count, count + 1);
        } else if first == id {
            if sizes[id] > room {
                (shared, room, count) = (count, most_words, count + 1);
            }
            (region_of[id], room) = (shared, room.saturating_sub(sizes[id]));
        }
        region_of[id] = region_of[first];
    }
    region_of
}

/// Leaves each large table with the cases in its own region, and gives every region that uses a shared one its own.
fn split_tables(graph: &mut Graph, blocks: &Blocks, region_of: &mut Vec<usize>) {
    let is_shared = |node: &Node| blocks.all[node.block].ending == Ending::Table;
    let mut cases = FxHashMap::<(NodeId, usize), Vec<(u32, NodeId)>>::default();
    let count = graph.nodes.len();
    for id in 0..count {
        let node = &graph.nodes[id];
        let is_large = is_shared(node) || (node.edges.len() > MOST_FOREIGN_CASES && !blocks.all[node.block].may_return);
        if is_large && !node.is_copy && node.edges.iter().any(|edge| region_of[edge.1] != region_of[id]) {
            for edge in std::mem::take(&mut graph.nodes[id].edges) {
                graph.nodes[edge.1].is_resumable |= is_shared(&graph.nodes[id]) || region_of[edge.1] != region_of[id];
                cases.entry((id, region_of[edge.1])).or_default().push(edge);
            }
            graph.nodes[id].edges = cases.remove(&(id, region_of[id])).unwrap_or_default();
            graph.nodes[id].may_leave = true;
        }
    }
    let mut copies = FxHashMap::default();
    for id in 0..count {
        let &[(_, table)] = &graph.nodes[id].edges[..] else { continue };
        if is_shared(&graph.nodes[table]) && region_of[table] != region_of[id] {
            let key = (table, region_of[id]);
            graph.nodes[id].edges[0].1 = *copies.entry(key).or_insert_with(|| {
                let mut copy = Node { edges: cases.remove(&key).unwrap_or_default(), ..graph.nodes[table].clone() };
                if !copy.may_leave {
                    copy.edges = graph.nodes[table].edges.clone();
                }
                graph.nodes.push(copy);
                region_of.push(key.1);
                graph.nodes.len() - 1
            });
        }
    }
}

/// Marks the returns that may have no edge to go by: those of the first routine, and of all that far calls reach.
fn mark_far_returns(graph: &mut Graph, routines: &Routines) {
    let entered = graph.nodes.iter().enumerate().filter(|(id, node)| *id == 0 || node.is_resumable);
    let entered: FxHashSet<usize> = entered.map(|(_, node)| routines.owner[node.block]).collect();
    for node in graph.nodes.iter_mut().filter(|node| !node.is_copy && routines.blocks.all[node.block].may_return) {
        node.may_leave |= entered.contains(&routines.owner[node.block]);
    }
}

/// The regions, the first of which holds the first node. The graph's calls and tables are changed to suit them.
pub fn partition(graph: &mut Graph, routines: &Routines, most_words: usize) -> Vec<Region> {
    let (mut groups, sizes) = group(&graph.nodes, routines, most_words);
    make_calls_far(graph, routines, &mut groups);
    let mut region_of = pack(graph, &mut groups, &sizes, most_words);
    split_tables(graph, routines.blocks, &mut region_of);
    mark_far_returns(graph, routines);

    let nodes = &graph.nodes;
    let mut is_entry: Vec<bool> = nodes.iter().enumerate().map(|(id, node)| id == 0 || node.is_resumable).collect();
    for (from, node) in nodes.iter().enumerate() {
        node.successors().filter(|&to| region_of[from] != region_of[to]).for_each(|to| is_entry[to] = true);
    }
    let mut regions = Vec::new();
    regions.resize_with(region_of.iter().max().map_or(0, |last| last + 1), Region::default);
    for (id, &number) in region_of.iter().enumerate() {
        let region = &mut regions[number];
        region.positions.insert(id, region.nodes.len());
        region.nodes.push(id);
        region.entries.extend(is_entry[id].then_some(id));
    }
    regions.retain(|region| !region.entries.is_empty());
    regions
}
