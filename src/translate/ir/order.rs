//! The shape of a function: the order of its blocks, their dominators and their loops.

use super::{BlockId, Function};

const UNREACHED: usize = usize::MAX;

pub struct Order {
    /// The reachable blocks in reverse postorder.
    pub blocks: Vec<BlockId>,
    pub predecessors: Vec<Vec<BlockId>>,
    position: Vec<usize>,
}

/// One step of a walk over the dominator tree.
#[derive(Clone, Copy)]
pub enum Visit {
    Enter(BlockId),
    /// The latest block entered and not yet left is done, with all that it dominates.
    Leave,
}

/// The dominator tree.
pub struct Dominators {
    pub parent: Vec<BlockId>,
    pub depth: Vec<u32>,
}

impl Dominators {
    /// The latest block that dominates both.
    pub fn common(&self, mut first: BlockId, mut second: BlockId) -> BlockId {
        while first != second {
            if self.depth[first] > self.depth[second] {
                first = self.parent[first]
            } else {
                second = self.parent[second]
            }
        }
        first
    }

    pub fn dominates(&self, first: BlockId, second: BlockId) -> bool {
        self.common(first, second) == first
    }
}

impl Order {
    pub fn new(function: &Function) -> Order {
        let count = function.blocks.len();
        let (mut blocks, mut position) = (Vec::new(), vec![UNREACHED; count]);
        let mut stack = vec![(0, function.blocks[0].end.successors())];
        position[0] = 0;
        while let Some((block, successors)) = stack.last_mut() {
            match successors.next_back() {
                Some(next) if std::mem::replace(&mut position[next], 0) == UNREACHED => {
                    stack.push((next, function.blocks[next].end.successors()))
                }
                Some(_) => {}
                None => {
                    blocks.push(*block);
                    stack.pop();
                }
            }
        }
        blocks.reverse();
        let mut predecessors = vec![Vec::new(); count];
        for (at, &block) in blocks.iter().enumerate() {
            position[block] = at;
            function.blocks[block].end.successors().for_each(|next| predecessors[next].push(block));
        }
        Order { blocks, predecessors, position }
    }

    /// Whether an edge closes a cycle. Every cycle has such an edge.
    pub fn is_backward(&self, from: BlockId, to: BlockId) -> bool {
        self.position[to] <= self.position[from]
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.predecessors[block].iter().any(|&before| self.is_backward(before, block))
    }

    /// The blocks that start loops, outer ones first.
    pub fn headers(&self) -> impl Iterator<Item = BlockId> {
        self.blocks.iter().copied().filter(|&block| self.is_header(block))
    }

    /// The blocks of each loop that holds no other, header first.
    pub fn innermost_loops(&self) -> impl Iterator<Item = Vec<BlockId>> {
        self.headers()
            .map(|header| self.loop_of(header))
            .filter(|body| !body[1..].iter().any(|&block| self.is_header(block)))
    }

    /// The blocks of the loop that `header` starts. This is approximate if it has other entries.
    pub fn loop_of(&self, header: BlockId) -> Vec<BlockId> {
        let (mut body, mut seen, mut done) = (vec![header], rustc_hash::FxHashSet::from_iter([header]), 0);
        while let Some(&block) = body.get(done) {
            body.extend(
                self.predecessors[block]
                    .iter()
                    .filter(|&&before| self.is_backward(before, header) && seen.insert(before)),
            );
            done += 1;
        }
        body
    }

    /// For each block, how many loops hold it.
    pub fn loop_depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.position.len()];
        for header in self.headers() {
            self.loop_of(header).into_iter().for_each(|block| depths[block] += 1);
        }
        depths
    }

    /// By the method of Cooper, Harvey and Kennedy.
    pub fn dominators(&self) -> Dominators {
        let mut dominators = vec![UNREACHED; self.blocks.len()];
        dominators[0] = 0;
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for (at, &block) in self.blocks.iter().enumerate().skip(1) {
                let known = self.predecessors[block]
                    .iter()
                    .map(|&before| self.position[before])
                    .filter(|&before| dominators[before] != UNREACHED);
                let common = known.reduce(|mut first, mut second| {
                    while first != second {
                        if first > second { first = dominators[first] } else { second = dominators[second] }
                    }
                    first
                });
                let common = common.unwrap_or(0);
                is_changing |= std::mem::replace(&mut dominators[at], common) != common;
            }
        }
        let parent: Vec<BlockId> =
            self.position.iter().map(|&at| dominators.get(at).map_or(0, |&parent| self.blocks[parent])).collect();
        let mut depth = vec![0; parent.len()];
        self.blocks.iter().for_each(|&block| depth[block] = depth[parent[block]] + 1);
        Dominators { parent, depth }
    }

    /// A walk over the dominator tree that enters each block after all its forward predecessors.
    pub fn dominator_walk(&self) -> Vec<Visit> {
        let mut children = vec![Vec::new(); self.position.len()];
        let parents = self.dominators().parent;
        self.blocks[1..].iter().for_each(|&block| children[parents[block]].push(block));
        let (mut walk, mut stack) = (Vec::new(), vec![Some(0)]);
        while let Some(next) = stack.pop() {
            walk.push(next.map_or(Visit::Leave, Visit::Enter));
            if let Some(block) = next {
                stack.push(None);
                stack.extend(children[block].iter().rev().copied().map(Some));
            }
        }
        walk
    }
}
