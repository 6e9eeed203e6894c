//! The blocks and functions of a program, for `--emit blocks`.

use std::fmt::Write;

use mipsc_core::isa;
use mipsc_inspect::blocks::Blocks;

use super::graph::{Callee, Graph};

pub fn describe(blocks: &Blocks, graphs: &[Graph]) -> String {
    let program = blocks.program;
    let name = |callee: &Callee| match *callee {
        Callee::Block(block) => program.name_of(blocks.all[block].address),
        Callee::Pointer => "a pointer".to_owned(),
    };
    let mut text = String::new();
    for (number, graph) in graphs.iter().enumerate() {
        let _ = writeln!(text, "{} {number}", if graph.is_region() { "region" } else { "function" });
        for (id, node) in graph.nodes.iter().enumerate() {
            let block = &blocks.all[node.block];
            let entry = if graph.entries.contains(&id) { ", entry" } else { "" };
            let place = program.locate(block.address);
            let _ = writeln!(text, "  block {id}: {} ({place}{entry})", program.name_of(block.address));
            for word in &program.text[block.words.start..][..block.size()] {
                let _ = writeln!(text, "    {:#010x}  {}", word.address, isa::disassemble(word.bits, word.address));
            }
            let mut next: Vec<String> = node.edges.iter().map(|edge| format!("block {}", edge.1)).collect();
            next.extend(node.calls.iter().map(|callee| format!("a call of {}", name(callee))));
            next.extend(node.back.map(|back| format!("then block {back}")));
            next.extend(node.landing_pad.map(|pad| format!("or after an exception, block {pad}")));
            next.extend(node.tail_calls.iter().map(|callee| format!("a jump to {}", name(callee))));
            next.extend(node.returns.then(|| "the caller".to_owned()));
            let _ = writeln!(text, "    -> {}", if next.is_empty() { "out".to_owned() } else { next.join(", ") });
        }
    }
    text
}
