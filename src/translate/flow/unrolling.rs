//! Unrolling: a short loop of one block gets a second copy of that block, so that it jumps back half as often.
//!
//! ```text
//! top: addu $t0, $t0, $t1              top: addu $t0, $t0, $t1
//!      blt $t0, $t2, top       →            bge $t0, $t2, out
//!                                           addu $t0, $t0, $t1
//!                                           blt $t0, $t2, top
//! ```
//!
//! Both copies keep their test, so the number of turns need not be known. The optimiser then folds the two steps of
//! a counter into one, and makes the checks that the copies share only once.

use mipsc_core::isa::Op;
use mipsc_inspect::blocks::{Block, Blocks, Ending};

use super::graph::Graph;

/// In a longer loop, the jump back is too small a part to matter.
const LONGEST: usize = 16;

/// Whether a block stores only what it has loaded or what it does not change. Such a loop is better left to be
/// done a vector at a time.
fn may_fill_or_copy(blocks: &Blocks, block: &Block) -> bool {
    let ops = blocks.ops_of(block);
    let mut stored = ops.iter().filter_map(|op| if let Op::Store { source, .. } = *op { Some(source) } else { None });
    let is_computed = |register| ops.iter().any(|op| op.address().is_none() && op.usage().writes.contains(register));
    matches!((stored.next(), stored.next()), (Some(only), None) if !is_computed(only))
}

pub fn unroll(graph: &mut Graph, blocks: &Blocks) {
    for id in 0..graph.nodes.len() {
        let block = &blocks.all[graph.nodes[id].block];
        if let Some(backward) = graph.nodes[id].edges.iter().position(|edge| edge.1 == id)
            && matches!(block.ending, Ending::Branch { .. })
            && block.size() <= LONGEST
            && !may_fill_or_copy(blocks, block)
        {
            let copy = graph.nodes[id].clone();
            graph.nodes[id].edges[backward].1 = graph.nodes.len();
            graph.nodes.push(copy);
        }
    }
}
