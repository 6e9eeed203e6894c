//! Loop rotation: a loop that tests at the top gets a second copy of that test at the bottom.
//!
//! ```text
//! top: beq $t0, $t1, out              beq $t0, $t1, out
//!      addiu $t0, $t0, 1       →      body: addiu $t0, $t0, 1
//!      j top                          bne $t0, $t1, body
//! ```
//!
//! Each turn then takes one branch instead of two, and the loop is known to run once it is entered.

use mipsc_inspect::blocks::Ending;

use super::graph::{Graph, NodeId};
use super::routines::Routines;

/// The most words that a test may have and still be copied.
const LARGEST_TEST: usize = 40;

pub fn rotate(graph: &mut Graph, routines: &Routines) {
    let Routines { blocks, loops, .. } = routines;
    let count = graph.nodes.len();
    let block_of: Vec<usize> = graph.nodes.iter().map(|node| node.block).collect();
    let is_branch = |id: NodeId| matches!(blocks.all[block_of[id]].ending, Ending::Branch { .. });
    let loop_from = |id: NodeId| loops.around(block_of[id]).filter(|around| around.header == block_of[id]);
    let is_backward = |from: NodeId, to: NodeId| {
        is_branch(from) && loop_from(to).is_some_and(|around| loops.contains(around, block_of[from]))
    };
    let mut copies = vec![None; count];
    for id in 0..count {
        let &[(_, header)] = &graph.nodes[id].edges[..] else { continue };
        let (Some(around), test) = (loop_from(header), &graph.nodes[header]) else { continue };
        let stays = |edge: &(u32, NodeId)| loops.contains(around, block_of[edge.1]);
        // A jump through a table is taken anyway, so the test before it is best left to fall into it.
        let guards_table =
            |edge: &(u32, NodeId)| stays(edge) && matches!(blocks.all[block_of[edge.1]].ending, Ending::Indirect(_));
        if is_backward(id, header)
            && copies[header].is_none()
            && is_branch(header)
            && blocks.all[test.block].size() <= LARGEST_TEST
            && !test.edges.iter().all(stays)
            && !test.edges.iter().any(guards_table)
        {
            copies[header] = Some(graph.nodes.len());
            graph.nodes.push(test.clone());
        }
    }
    // Every jump back to one test shares its copy, so that the loop keeps one header.
    for (id, node) in graph.nodes[..count].iter_mut().enumerate() {
        for (_, next) in &mut node.edges {
            *next = copies[*next].filter(|_| is_backward(id, *next)).unwrap_or(*next);
        }
    }
}
