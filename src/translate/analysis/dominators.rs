//! Dominators. One node dominates another if every path from the root to the second passes through the first.

use super::order::{Lists, Order};

/// One step of a walk over the dominator tree.
#[derive(Clone, Copy)]
pub enum Visit {
    Enter(usize),
    /// The latest node entered and not yet left is done, with all that it dominates.
    Leave,
}

/// The tree in which each node's parent is its nearest dominator.
pub struct Dominators {
    pub parent: Vec<usize>,
    pub depth: Vec<u32>,
}

impl Dominators {
    /// The latest node that dominates both.
    pub fn common(&self, mut first: usize, mut second: usize) -> usize {
        while first != second {
            if self.depth[first] > self.depth[second] {
                first = self.parent[first]
            } else {
                second = self.parent[second]
            }
        }
        first
    }

    pub fn dominates(&self, first: usize, mut second: usize) -> bool {
        while self.depth[second] > self.depth[first] {
            second = self.parent[second];
        }
        first == second
    }
}

impl Order {
    /// By the method of Cooper, Harvey and Kennedy, for a graph with one root.
    pub fn dominators(&self) -> Dominators {
        const UNKNOWN: usize = usize::MAX;
        let mut dominators = vec![UNKNOWN; self.blocks.len()];
        dominators[0] = 0;
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for (at, &node) in self.blocks.iter().enumerate().skip(1) {
                let positions = self.predecessors[node].iter().rev().map(|&before| self.position[before]);
                let common =
                    positions.filter(|&before| dominators[before] != UNKNOWN).reduce(|mut first, mut second| {
                        while first != second {
                            if first > second { first = dominators[first] } else { second = dominators[second] }
                        }
                        first
                    });
                let common = common.unwrap_or(0);
                is_changing |= std::mem::replace(&mut dominators[at], common) != common;
            }
        }
        let parent: Vec<usize> =
            self.position.iter().map(|&at| dominators.get(at).map_or(0, |&parent| self.blocks[parent])).collect();
        let mut depth = vec![0; parent.len()];
        self.blocks.iter().for_each(|&node| depth[node] = depth[parent[node]] + 1);
        Dominators { parent, depth }
    }

    /// A walk over the dominator tree that enters each node after all its forward predecessors.
    pub fn dominator_walk(&self) -> Vec<Visit> {
        let parents = self.dominators().parent;
        let children = Lists::new(parents.len(), self.blocks[1..].iter().map(|&node| (parents[node], node)));
        let (mut walk, mut stack) = (Vec::new(), vec![Some(self.blocks[0])]);
        while let Some(next) = stack.pop() {
            walk.push(next.map_or(Visit::Leave, Visit::Enter));
            if let Some(node) = next {
                stack.push(None);
                stack.extend(children[node].iter().rev().copied().map(Some));
            }
        }
        walk
    }
}
