//! Liveness. A register is *live* at a node if some path from there reads it before writing it.

use mipsc_core::isa::{Op, Reg, RegSet, Usage};
use mipsc_core::services;

use super::blocks::{Block, Blocks, service_number};
use super::graph::Graph;
use super::regions::Region;
use crate::translate::analysis::{Direction, Order, solve};

/// For each of a region's nodes, the registers that are passed to it as values. The others wait in memory.
///
/// Any choice gives right code. This one passes what the region will read, except through a routine that
/// has no use for it.
pub fn carried_registers(graph: &Graph, blocks: &Blocks, region: &Region, order: &Order) -> Vec<RegSet> {
    let live = solve(order, Direction::Backward, RegSet::EMPTY, |at, live| {
        let node = &graph.nodes[region.nodes[at]];
        let inside = node.edges.iter().filter_map(|edge| region.positions.get(&edge.1));
        let (after, usage) = (inside.fold(RegSet::EMPTY, |all, &next| all | live[next]), blocks.all[node.block].usage);
        usage.reads | (after - usage.writes)
    });
    live.into_iter().zip(&region.nodes).map(|(live, &id)| live & graph.nodes[id].touched).collect()
}

/// All that a block may read, and only what it is sure to write.
fn certain_usage(blocks: &Blocks, block: &Block) -> Usage {
    let ops = blocks.ops_of(block);
    ops.iter().fold(Usage::default(), |all, &op| {
        let Usage { reads, writes } = match op {
            Op::Syscall => {
                let number = service_number(ops);
                let possible = services::SERVICES.iter().filter(|service| number.is_none_or(|it| it == service.number));
                let reads = possible.fold(RegSet::of(&[Reg::V0]), |all, service| all | service.reads | service.writes);
                Usage { reads, writes: RegSet::EMPTY }
            }
            // Dividing by zero leaves HI and LO as they were, and a call that is not made may not link.
            Op::Divide { .. } => Usage { writes: RegSet::EMPTY, ..op.usage() },
            Op::Branch { condition, .. } if !condition.is_always() => Usage { writes: RegSet::EMPTY, ..op.usage() },
            _ => op.usage(),
        };
        Usage { reads: all.reads | (reads - all.writes), writes: all.writes | writes }
    })
}

/// For each region, the registers that may be read once control has left it, provided that every jump is one
/// that the graph expects. Optimistic code stores no others, so this must never leave one out.
pub fn needed_outside(graph: &Graph, blocks: &Blocks, regions: &[Region]) -> Vec<RegSet> {
    // One extra node stands for the runtime, which leads to every node that is reached without an edge.
    let (nodes, runtime) = (&graph.nodes, graph.nodes.len());
    let mut successors: Vec<Vec<usize>> = nodes
        .iter()
        .map(|node| node.successors().chain((node.is_far || node.may_leave).then_some(runtime)).collect())
        .collect();
    let far_returns = nodes.iter().filter(|node| node.is_far).filter_map(|node| node.back);
    successors.push((0..runtime).filter(|&id| nodes[id].is_resumable).chain(far_returns).collect());
    let mut usages: Vec<Usage> = nodes.iter().map(|node| certain_usage(blocks, &blocks.all[node.block])).collect();
    usages.push(Usage::default());
    let order = Order::new(runtime + 1, 0..=runtime, |id| successors[id].iter().copied());
    let live = solve(&order, Direction::Backward, RegSet::EMPTY, |id, live| {
        let after = successors[id].iter().fold(RegSet::EMPTY, |all, &next| all | live[next]);
        usages[id].reads | (after - usages[id].writes)
    });
    let streams: RegSet = (0..).map_while(Reg::stream).collect();
    let needed = |region: &Region| {
        let next = region.nodes.iter().flat_map(|&id| &successors[id]);
        next.filter(|id| !region.positions.contains_key(id)).fold(streams, |all, &id| all | live[id])
    };
    regions.iter().map(needed).collect()
}
