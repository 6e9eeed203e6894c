//! Proof that the random programs reach every pass.
//!
//! A saboteur watches the translator, and damages whatever one chosen step has just changed. If the tester
//! then finds a difference, random programs must both make that step do something and run the result.

use std::cell::{Cell, RefCell};

use crate::translate::flow::Graph;
use crate::translate::ir::{Binary, Block, Check, End, Failure, Function, Inst, Type, Value};
use crate::translate::request::Observer;

thread_local! {
    /// The function as the previous step left it.
    static BEFORE: RefCell<Function> = RefCell::default();
    static NODES_BEFORE: Cell<usize> = Cell::default();
}

pub struct Saboteur(pub &'static str);

/// The first position at which a block's instructions differ from what they were, if anything in it differs.
fn first_change(before: &Function, after: &Function, block: usize) -> Option<usize> {
    let (Some(old), new) = (before.blocks.get(block), &after.blocks[block]) else { return Some(0) };
    let is_same = |&(&old, &new): &(&Value, &Value)| old == new && before[old].inst == after[new].inst;
    let same = old.insts.iter().zip(&new.insts).take_while(is_same).count();
    let has_same_frame = old.parameters == new.parameters && format!("{:?}", old.end) == format!("{:?}", new.end);
    (same < old.insts.len().max(new.insts.len()) || !has_same_frame).then_some(same)
}

/// The position in a block after the first thing of a kind that only some programs make the lifter produce.
fn after_lifted(function: &Function, block: usize, kind: &str) -> Option<usize> {
    let Block { insts, end, is_cold, .. } = &function.blocks[block];
    let stores = insts.iter().filter(|&&value| matches!(function[value].inst, Inst::Store { .. }));
    let is_of_kind = |&value: &Value| match (kind, function[value].inst) {
        ("calls", Inst::Call { .. }) | ("private_frames", Inst::Frame) => true,
        ("library_in_line", Inst::Store { .. }) => {
            stores.clone().filter(|&&other| function[other].address == function[value].address).count() > 2
        }
        _ => false,
    };
    let is_landing = || {
        let is_test = |value: Value| matches!(function[value].inst, Inst::Binary(Binary::Compare(_), left, _) if function[left].ty == Type::I64);
        let tests_status = |&before: &&Block| matches!(before.end, End::Branch(test, yes, _) if yes == block && function[test].inst.operands().any(is_test));
        *is_cold && function.blocks.iter().any(|before| tests_status(&before))
    };
    match kind {
        "tail_calls" => matches!(end, End::TailCall(..)).then_some(0),
        "landings" => is_landing().then_some(0),
        _ => insts.iter().position(is_of_kind).map(|at| at + 1),
    }
}

impl Observer for Saboteur {
    /// Each node that the step added comes to lead back to its function's start.
    fn graph(&self, step: &'static str, graph: &mut Graph) {
        let known = NODES_BEFORE.replace(graph.nodes.len());
        for (id, node) in graph.nodes.iter_mut().enumerate().filter(|_| step == self.0) {
            let is_added = if step == "inlining" { node.is_inlined } else { id >= known };
            if is_added {
                node.edges.iter_mut().for_each(|edge| edge.1 = 0);
            }
        }
    }

    /// A pass gets a trap wherever it changed something. The lifter gets `or` for `xor`, which is subtler.
    fn function(&self, step: &'static str, function: &mut Function) {
        if (step, self.0) == ("lift", "lift") {
            for value in &mut function.values {
                if let Inst::Binary(op @ Binary::Xor, ..) = &mut value.inst {
                    *op = Binary::Or;
                }
            }
        }
        for block in function.order().blocks {
            let position = match (step, self.0) {
                ("lift", "calls" | "tail_calls" | "landings" | "private_frames" | "library_in_line") => {
                    after_lifted(function, block, self.0)
                }
                _ if step == self.0 && step != "lift" => {
                    BEFORE.with_borrow(|before| first_change(before, function, block))
                }
                _ => None,
            };
            if let Some(position) = position {
                let failing = Inst::Guard(Check::NonZero(function.word(0)), Failure::Trap);
                let trap = function.define(failing, Type::I32, function.blocks[block].address);
                function.blocks[block].insts.insert(position, trap);
            }
        }
        BEFORE.set(function.clone());
    }
}
