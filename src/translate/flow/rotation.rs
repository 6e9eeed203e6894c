//! Loop rotation. Jumps back to a loop's test go to a copy of it, so that each turn takes one
//! branch, and the temporaries of the last turn need not be kept for an exit at the top.

use super::graph::Node;
use super::{Blocks, Ending, Graph, NodeId};
use crate::translate::planted::{Bug, planted};

const LARGEST_TEST: usize = 40;

pub(super) fn rotate(graph: &mut Graph, blocks: &Blocks) {
    let block = |id: NodeId| &blocks.all[graph.nodes[id].block];
    let is_backward = |from: NodeId, to: NodeId| {
        matches!(block(from).ending, Ending::Branch { .. }) && block(to).address <= block(from).address
    };
    let (mut copies, mut added) = (vec![None; graph.nodes.len()], Vec::new());
    for (id, node) in graph.nodes.iter().enumerate() {
        let &[(_, header)] = &node.edges[..] else { continue };
        let test = block(header);
        let leaves_loop = |&(address, _): &(u32, NodeId)| !(test.address..=block(id).address).contains(&address);
        let is_test = matches!(test.ending, Ending::Branch { .. }) && graph.nodes[header].edges.iter().any(leaves_loop);
        // A table jump is taken anyway, so the test before it is best left to fall into it.
        let guards_table = graph.nodes[header]
            .edges
            .iter()
            .any(|edge| !leaves_loop(edge) && matches!(block(edge.1).ending, Ending::Indirect(_)));
        if is_backward(id, header)
            && is_test
            && !guards_table
            && test.size() <= LARGEST_TEST
            && copies[header].is_none()
        {
            copies[header] = Some(graph.nodes.len() + added.len());
            let mut copy = graph.nodes[header].clone();
            copy.is_resumable = false;
            if planted(Bug::Rotation) {
                copy.edges.iter_mut().for_each(|edge| edge.1 = graph.nodes[header].edges[0].1);
            }
            added.push(copy);
        }
    }
    graph.nodes.extend(added);
    enter_through_copies(graph, blocks);
    copies.resize(graph.nodes.len(), None);
    // Every jump back to one test shares its copy, so that the loop keeps one header.
    for id in 0..graph.nodes.len() {
        let from = &blocks.all[graph.nodes[id].block];
        for (address, next) in graph.nodes[id].edges.iter_mut().filter(|_| matches!(from.ending, Ending::Branch { .. }))
        {
            *next = copies[*next].filter(|_| *address <= from.address).unwrap_or(*next);
        }
    }
}

/// Compilers put the test at the bottom, and jump to it first. That jump gets the copy.
fn enter_through_copies(graph: &mut Graph, blocks: &Blocks) {
    for id in 0..graph.nodes.len() {
        let (from, &[(address, bottom)]) = (&blocks.all[graph.nodes[id].block], &graph.nodes[id].edges[..]) else {
            continue;
        };
        let test = &blocks.all[graph.nodes[bottom].block];
        // gcc leaves a `nop` between the jump and the loop.
        let closes_loop = matches!(test.ending, Ending::Branch { target: Some(top), may_fall: true }
            if top == from.next || top == from.next.wrapping_add(4));
        if matches!(from.ending, Ending::Branch { .. })
            && address > from.next
            && closes_loop
            && test.size() <= LARGEST_TEST
        {
            graph.nodes[id].edges[0].1 = graph.nodes.len();
            graph.nodes.push(Node { is_resumable: false, ..graph.nodes[bottom].clone() });
        }
    }
}
