//! Finds the global that a recursive function keeps changing, such as a count of its calls.
//!
//! Each call would wait for the one before to store that word, and then load it. So the word also travels in a host
//! register, into the function and back out. Memory stays up to date, so any choice gives right code.

use mipsc_core::isa::{Op, Source, Width};
use mipsc_inspect::blocks::Blocks;

use super::graph::{Callee, Graph};

/// The address of the word that the second operation loads or stores, if the first has made its base a constant.
fn global_access(pair: &[Op]) -> Option<(u32, bool)> {
    let &[Op::Move { dest, source: Source::Imm(base) }, access] = pair else { return None };
    let (address, is_store) = match access {
        Op::Load { width: Width::Word, address, .. } => (address, false),
        Op::Store { width: Width::Word, address, .. } => (address, true),
        _ => return None,
    };
    let Source::Imm(offset) = address.offset else { return None };
    (address.base == dest).then_some((base.wrapping_add(offset), is_store))
}

/// A call through a pointer could not pass the word, so a function whose address is taken has no counter.
pub(super) fn counter_of(graph: &Graph, blocks: &Blocks) -> Option<u32> {
    let entry = graph.nodes.first()?.block;
    let is_recursive = graph.callees().any(|callee| callee == Callee::Block(entry));
    if !is_recursive || blocks.callable.binary_search(&blocks.all[entry].address).is_ok() {
        return None;
    }
    let pairs = graph.nodes.iter().flat_map(|node| blocks.ops_of(&blocks.all[node.block]).windows(2));
    let accesses: Vec<(u32, bool)> = pairs.filter_map(global_access).collect();
    let is_counter = |address: u32| {
        address.is_multiple_of(4)
            && blocks.program.layout.data.contains(address)
            && accesses.contains(&(address, false))
    };
    accesses.iter().find(|&&(address, is_store)| is_store && is_counter(address)).map(|access| access.0)
}
