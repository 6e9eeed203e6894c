//! The blocks and regions of a program, for `--emit blocks`.

use std::fmt::Write;

use mipsc_core::isa;

use super::{Blocks, Call, Graph, REGION_WORDS, Routines, partition};
use mipsc_assemble::Assembly;

pub fn describe(assembly: &Assembly) -> String {
    let (blocks, program, mut text) = (Blocks::new(assembly), &assembly.program, String::new());
    let mut graph = Graph::specialised(&Routines::new(&blocks));
    for (number, region) in partition(&mut graph, &blocks, REGION_WORDS).iter().enumerate() {
        let _ = writeln!(text, "region {number}");
        for &id in &region.nodes {
            let (node, block) = (&graph.nodes[id], &blocks.all[graph.nodes[id].block]);
            let entry = if region.entries.contains(&id) { ", entry" } else { "" };
            let _ = writeln!(
                text,
                "  block {id}: {} ({}{entry})",
                program.name_of(block.address),
                program.locate(block.address)
            );
            for word in &program.text[block.words.start..][..block.size()] {
                let _ = writeln!(text, "    {:#010x}  {}", word.address, isa::disassemble(word.bits, word.address));
            }
            let next: Vec<String> = node.edges.iter().map(|edge| format!("block {}", edge.1)).collect();
            let far = if node.call == Call::Far { "a far call, then " } else { "" };
            let _ = writeln!(text, "    -> {far}{}", if next.is_empty() { "out".to_owned() } else { next.join(", ") });
        }
    }
    text
}
