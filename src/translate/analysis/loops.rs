//! The loop finder.
//!
//! A loop is a *header*, which a backward edge leads to, with the later nodes that can reach such an edge.
//! Inner loops are found first and then count as one node, so the time does not depend on how deep they nest.

use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::ops::Range;

use super::order::{Lists, Order};
use super::sets::Sets;

pub struct Loop {
    pub header: usize,
    /// 1 if no other loop holds it.
    pub depth: u32,
    /// Whether it holds no other loop.
    pub is_innermost: bool,
    /// The smallest other loop that holds it.
    parent: Option<usize>,
    /// Its part of [`Loops::nodes`].
    span: Range<usize>,
}

pub struct Loops {
    /// Each comes before those that it holds.
    pub all: Vec<Loop>,
    /// The nodes, arranged so that those of each loop lie together.
    nodes: Vec<usize>,
    /// Where each node is in `nodes`.
    place: Vec<usize>,
    /// For each node, the smallest loop that holds it.
    smallest: Vec<Option<usize>>,
}

/// For each node, the header of the smallest loop that holds it, other than one that it starts itself.
fn enclosing_headers(order: &Order) -> Vec<Option<usize>> {
    // The sets are of positions in the order, so a loop's set is named by its header.
    let (mut sets, mut enclosing) = (Sets::new(order.blocks.len()), vec![None; order.position.len()]);
    let sources = |node: usize| order.predecessors[node].iter().map(|&before| order.position[before]);
    // For each loop so far, the positions outside it that lead into it. Hand-written code may jump into the middle
    // of a loop, so these are more than the predecessors of its header.
    let mut ways_in: Vec<Option<BinaryHeap<usize>>> = vec![None; order.blocks.len()];
    for header in order.headers().rev() {
        let (first, mut pending) = (order.position[header], sources(header).collect::<BinaryHeap<usize>>());
        while let Some(source) = pending.peek_mut().filter(|latest| **latest >= first).map(PeekMut::pop) {
            let outermost = sets.find(source);
            if outermost > first {
                sets.unite(first, outermost);
                enclosing[order.blocks[outermost]] = Some(header);
                match ways_in[outermost].take() {
                    Some(mut inner) => pending.append(&mut inner),
                    None => pending.extend(sources(order.blocks[outermost])),
                }
            }
        }
        ways_in[first] = Some(pending);
    }
    enclosing
}

impl Order {
    pub fn loops(&self) -> Loops {
        let (enclosing, count) = (enclosing_headers(self), self.position.len());
        let members = Lists::new(count + 1, self.blocks.iter().map(|&node| (enclosing[node].unwrap_or(count), node)));
        let mut loops =
            Loops { all: Vec::new(), nodes: Vec::new(), place: vec![usize::MAX; count], smallest: vec![None; count] };
        let mut open: Vec<(Option<usize>, _)> = vec![(None, members[count].iter())];
        while let Some((current, rest)) = open.last_mut() {
            let (current, at) = (*current, loops.nodes.len());
            let Some(&node) = rest.next() else {
                current.into_iter().for_each(|number| loops.all[number].span.end = at);
                open.pop();
                continue;
            };
            loops.nodes.push(node);
            (loops.place[node], loops.smallest[node]) = (at, current);
            if self.is_header(node) {
                current.into_iter().for_each(|number| loops.all[number].is_innermost = false);
                loops.smallest[node] = Some(loops.all.len());
                loops.all.push(Loop {
                    header: node,
                    depth: open.len() as u32,
                    is_innermost: true,
                    parent: current,
                    span: at..at,
                });
                open.push((loops.smallest[node], members[node].iter()));
            }
        }
        loops
    }
}

impl Loops {
    /// The nodes of a loop, header first. Those of an innermost loop are in reverse postorder.
    pub fn body(&self, of: &Loop) -> &[usize] {
        &self.nodes[of.span.clone()]
    }

    pub fn contains(&self, of: &Loop, node: usize) -> bool {
        self.place.get(node).is_some_and(|place| of.span.contains(place))
    }

    /// The smallest loop that holds a node.
    pub fn around(&self, node: usize) -> Option<&Loop> {
        Some(&self.all[(*self.smallest.get(node)?)?])
    }

    /// How many loops hold a node.
    /// The loops that hold a node, the outermost first.
    pub fn all_around(&self, node: usize) -> impl Iterator<Item = &Loop> {
        let outer = |inner: &&Loop| inner.parent.map(|parent| &self.all[parent]);
        std::iter::successors(self.around(node), outer).collect::<Vec<_>>().into_iter().rev()
    }

    pub fn depth(&self, node: usize) -> u32 {
        self.around(node).map_or(0, |around| around.depth)
    }

    pub fn innermost(&self) -> impl Iterator<Item = &Loop> {
        self.all.iter().filter(|each| each.is_innermost)
    }
}

#[cfg(test)]
mod tests {
    use super::Order;

    fn bodies(edges: &[&[usize]]) -> Vec<(Vec<usize>, u32, bool)> {
        let loops = Order::new(edges.len(), [0], |node| edges[node].iter().copied()).loops();
        loops.all.iter().map(|each| (loops.body(each).to_vec(), each.depth, each.is_innermost)).collect()
    }

    #[test]
    fn loops_nest_and_follow_one_another() {
        let edges: [&[usize]; 7] = [&[1], &[2], &[3], &[2, 4], &[1, 5], &[5, 6], &[]];
        assert_eq!(bodies(&edges), [(vec![1, 2, 3, 4], 1, false), (vec![2, 3], 2, true), (vec![5], 1, true)]);
    }

    #[test]
    fn a_cycle_with_two_ways_in_is_one_loop() {
        assert_eq!(bodies(&[&[1, 2], &[2], &[1, 3], &[]]), [(vec![2, 1], 1, true)]);
    }

    /// The definition, followed literally: search backwards from each header, through later nodes only.
    #[test]
    fn each_loop_holds_every_later_node_that_leads_back_to_its_header() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let edges: Vec<Vec<usize>> =
                (0..12).map(|_| (0..rng.usize(1..3)).map(|_| rng.usize(1..12)).collect()).collect();
            let order = Order::new(edges.len(), [0], |node| edges[node].iter().copied());
            let loops = order.loops();
            for each in &loops.all {
                let (mut body, mut pending) = (std::collections::BTreeSet::new(), vec![each.header]);
                while let Some(node) = pending.pop() {
                    if order.position[node] >= order.position[each.header] && body.insert(node) {
                        pending.extend(&order.predecessors[node]);
                    }
                }
                assert!(body.iter().all(|&node| loops.contains(each, node)), "{edges:?}");
            }
        }
    }

    #[test]
    fn a_very_deep_nest_has_every_depth() {
        const DEPTH: usize = 100_000;
        let successors =
            |node: usize| [node + 1, (2 * DEPTH - 1 - node).min(node)].into_iter().filter(|&to| to < 2 * DEPTH);
        let loops = Order::new(2 * DEPTH, [0], successors).loops();
        assert!((0..DEPTH).all(|node| loops.depth(node) as usize == node + 1));
    }
}
