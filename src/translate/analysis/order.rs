//! A graph's edges, and an order of its nodes in which each comes after those that lead to it, loops apart.

use std::ops::Index;

const UNREACHED: usize = usize::MAX;

/// A list of nodes for each node, all in one allocation.
pub struct Lists {
    starts: Vec<usize>,
    members: Vec<usize>,
}

impl Lists {
    /// Groups pairs by their first halves, keeping their order.
    pub(super) fn new(count: usize, pairs: impl DoubleEndedIterator<Item = (usize, usize)> + Clone) -> Lists {
        let mut starts = vec![0; count + 1];
        pairs.clone().for_each(|(owner, _)| starts[owner] += 1);
        (0..count).for_each(|owner| starts[owner + 1] += starts[owner]);
        let mut members = vec![0; starts[count]];
        for (owner, member) in pairs.rev() {
            starts[owner] -= 1;
            members[starts[owner]] = member;
        }
        Lists { starts, members }
    }
}

impl Index<usize> for Lists {
    type Output = [usize];
    fn index(&self, node: usize) -> &[usize] {
        &self.members[self.starts[node]..self.starts[node + 1]]
    }
}

/// Nodes that cannot be reached from a root are left out of everything here.
pub struct Order {
    /// The nodes in reverse postorder.
    pub blocks: Vec<usize>,
    pub predecessors: Lists,
    pub successors: Lists,
    /// Where each node is in `blocks`.
    pub(super) position: Vec<usize>,
}

impl Order {
    /// Searches from each root in turn. A node's first successor comes earliest in the order.
    pub fn new<I: DoubleEndedIterator<Item = usize>>(
        count: usize,
        roots: impl IntoIterator<Item = usize>,
        successors: impl Fn(usize) -> I,
    ) -> Order {
        let (mut blocks, mut position, mut stack) = (Vec::new(), vec![UNREACHED; count], Vec::new());
        let mut is_new = |node: usize| std::mem::replace(&mut position[node], 0) == UNREACHED;
        for root in roots {
            stack.extend(is_new(root).then(|| (root, successors(root))));
            while let Some((node, rest)) = stack.last_mut() {
                match rest.next_back() {
                    Some(next) => stack.extend(is_new(next).then(|| (next, successors(next)))),
                    None => {
                        blocks.push(*node);
                        stack.pop();
                    }
                }
            }
        }
        blocks.reverse();
        let mut edges = Vec::new();
        for (at, &node) in blocks.iter().enumerate() {
            position[node] = at;
            edges.extend(successors(node).map(|next| (node, next)));
        }
        let predecessors = Lists::new(count, edges.iter().map(|&(from, to)| (to, from)));
        Order { blocks, predecessors, successors: Lists::new(count, edges.iter().copied()), position }
    }

    /// Whether an edge closes a cycle. Every cycle has such an edge.
    pub fn is_backward(&self, from: usize, to: usize) -> bool {
        self.position[to] <= self.position[from]
    }

    /// Whether a node starts a loop, which is so if a backward edge leads to it.
    pub fn is_header(&self, node: usize) -> bool {
        self.predecessors[node].iter().any(|&before| self.is_backward(before, node))
    }

    /// The nodes that start loops, outer ones first.
    pub fn headers(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.blocks.iter().copied().filter(|&node| self.is_header(node))
    }
}
