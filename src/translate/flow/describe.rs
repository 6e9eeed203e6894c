//! The blocks and regions of a program, for `--emit blocks`.

use std::fmt::Write;

use mipsc_core::isa;

use super::blocks::Blocks;
use super::graph::Graph;
use super::regions::Region;

pub fn describe(blocks: &Blocks, graph: &Graph, regions: &[Region]) -> String {
    let (program, mut text) = (blocks.program, String::new());
    for (number, region) in regions.iter().enumerate() {
        let _ = writeln!(text, "region {number}");
        for &id in &region.nodes {
            let (node, block) = (&graph.nodes[id], &blocks.all[graph.nodes[id].block]);
            let entry = if region.entries.binary_search(&id).is_ok() { ", entry" } else { "" };
            let _ = writeln!(
                text,
                "  block {id}: {} ({}{entry})",
                program.name_of(block.address),
                program.locate(block.address)
            );
            for word in &program.text[block.words.start..][..block.size()] {
                let _ = writeln!(text, "    {:#010x}  {}", word.address, isa::disassemble(word.bits, word.address));
            }
            let mut next: Vec<String> = node.edges.iter().map(|edge| format!("block {}", edge.1)).collect();
            next.extend(node.back.filter(|_| node.is_far).map(|back| format!("a far call, then block {back}")));
            let _ = writeln!(text, "    -> {}", if next.is_empty() { "out".to_owned() } else { next.join(", ") });
        }
    }
    text
}
