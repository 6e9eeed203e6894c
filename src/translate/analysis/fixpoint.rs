//! The solver for questions of the kind "which registers may be read from here on?", where each node's
//! answer is a set that follows from its neighbours' answers.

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
    let count = order.blocks.len();
    // A node's rank is its turn in a sweep, in which most nodes come after those that their sets follow from.
    let flipped = |place: usize| if direction == Direction::Forward { place } else { count - 1 - place };
    let dependents = if direction == Direction::Forward { &order.successors } else { &order.predecessors };
    let mut sets = vec![initial; order.position.len()];
    // There is a bit for each rank.
    let mut pending = vec![0_u64; count.div_ceil(64)];
    let mark = |pending: &mut [u64], rank: usize| pending[rank / 64] |= 1 << (rank % 64);
    (0..count).for_each(|rank| mark(&mut pending, rank));
    let mut first = 0;
    while first < pending.len() {
        for word in std::mem::replace(&mut first, usize::MAX)..pending.len() {
            while pending[word] != 0 {
                let node = order.blocks[flipped(64 * word + pending[word].trailing_zeros() as usize)];
                pending[word] &= pending[word] - 1;
                let set = work_out(node, &sets);
                if std::mem::replace(&mut sets[node], set) == set {
                    continue;
                }
                for rank in dependents[node].iter().map(|&other| flipped(order.position[other])) {
                    mark(&mut pending, rank);
                    if rank / 64 < word {
                        first = first.min(rank / 64);
                    }
                }
            }
        }
    }
    sets
}
