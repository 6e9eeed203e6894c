//! The solver for questions of the kind "which registers may be read from here on?", where each node's
//! answer is a set that follows from its neighbours' answers.

use std::collections::VecDeque;

use super::order::Order;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// A node's set follows from its predecessors'.
    Forward,
    /// A node's set follows from its successors'.
    Backward,
}

/// Starts every node at `initial`, and works a node out again from all the sets so far whenever a neighbour's
/// has changed. This ends provided that the sets only grow, or only shrink.
pub fn solve<Set: Copy + PartialEq>(
    order: &Order,
    direction: Direction,
    initial: Set,
    work_out: impl Fn(usize, &[Set]) -> Set,
) -> Vec<Set> {
    let (mut sets, mut is_pending) = (vec![initial; order.position.len()], vec![true; order.position.len()]);
    let (mut pending, dependents): (VecDeque<usize>, _) = match direction {
        Direction::Forward => (order.blocks.iter().copied().collect(), &order.successors),
        Direction::Backward => (order.blocks.iter().copied().rev().collect(), &order.predecessors),
    };
    while let Some(node) = pending.pop_front() {
        is_pending[node] = false;
        let set = work_out(node, &sets);
        if std::mem::replace(&mut sets[node], set) != set {
            pending.extend(dependents[node].iter().filter(|&&other| !std::mem::replace(&mut is_pending[other], true)));
        }
    }
    sets
}
