//! Removes the values that nothing needs. Cranelift would keep the loads and the divisions among them.
//!
//! ```text
//! b0:                                │ b0:
//!   v1 = get $t0                     │   v1 = get $t0
//!   v2 = mul v1, v1                  │   set $t1, v1
//!   v3 = load.word 0x10010000 mapped │   leave.jump 0x400000
//!   set $t1, v1                      │
//!   leave.jump 0x400000              │
//! ```

use crate::translate::analysis::Order;
use crate::translate::ir::{End, Function, Inst, Value};

fn has_effect(inst: Inst) -> bool {
    match inst {
        Inst::Load { proven, .. } => !proven.is_mapped,
        Inst::Set(..)
        | Inst::Store { .. }
        | Inst::Bulk { .. }
        | Inst::Guard(..)
        | Inst::Service { .. }
        | Inst::Argument(..)
        | Inst::Call { .. }
        | Inst::Release(_)
        | Inst::Forget(_)
        | Inst::Count(_) => true,
        _ => false,
    }
}

/// For each value, whether an effect that `counts`, or the end of a block, depends on it.
pub fn needed_values(function: &Function, order: &Order, counts: fn(Inst) -> bool) -> Vec<bool> {
    let mut pending: Vec<Value> = function.flushes.values().flatten().map(|flush| flush.1).collect();
    let mut parameter_of = vec![None; function.values.len()];
    for &id in &order.blocks {
        let block = &function.blocks[id];
        pending.extend(
            block.insts.iter().filter(|&&value| has_effect(function[value].inst) && counts(function[value].inst)),
        );
        block
            .parameters
            .iter()
            .enumerate()
            .for_each(|(position, parameter)| parameter_of[parameter.index()] = Some((id, position)));
        if !matches!(block.end, End::Goto(..)) {
            pending.extend(block.end.operands());
        }
    }
    let mut is_live = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_live[value.index()], true) {
            continue;
        }
        pending.extend(function[value].inst.operands());
        if let Some((block, position)) = parameter_of[value.index()] {
            pending.extend(
                order.predecessors[block].iter().map(|&before| function.blocks[before].end.arguments()[position]),
            );
        }
    }
    is_live
}

pub fn remove(function: &mut Function) {
    let order = function.order();
    let is_live = needed_values(function, &order, |_| true);
    for &block in &order.blocks {
        function.blocks[block].insts.retain(|value| is_live[value.index()]);
        function.retain_parameters(block, &order.predecessors[block], |parameter| is_live[parameter.index()]);
    }
}
