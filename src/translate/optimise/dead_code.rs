//! Removes the values that nothing needs. Cranelift would keep unused loads and divisions.

use crate::translate::ir::{End, Function, Inst, Order, Value};
use crate::translate::planted::{Bug, planted};

fn has_effect(inst: Inst) -> bool {
    match inst {
        Inst::Load { proven, .. } => !proven.is_mapped && !planted(Bug::DeadCode),
        Inst::Set(..)
        | Inst::Store { .. }
        | Inst::Bulk { .. }
        | Inst::Guard(..)
        | Inst::Service { .. }
        | Inst::FarCall { .. }
        | Inst::Count(_) => true,
        _ => false,
    }
}

pub fn remove(function: &mut Function) {
    let order = Order::new(function);
    let mut pending: Vec<Value> = function.flushes.values().flatten().map(|flush| flush.1).collect();
    let mut parameter_of = vec![None; function.values.len()];
    for &id in &order.blocks {
        let block = &function.blocks[id];
        pending.extend(block.insts.iter().filter(|&&value| has_effect(function[value].inst)));
        block
            .parameters
            .iter()
            .enumerate()
            .for_each(|(position, parameter)| parameter_of[parameter.index()] = Some((id, position)));
        if let End::Branch(value, ..) | End::Switch(value, ..) | End::Leave(_, value) = block.end {
            pending.push(value);
        }
    }
    let mut is_live = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_live[value.index()], true) {
            continue;
        }
        function[value].inst.for_operands(|operand| pending.push(*operand));
        if let Some((block, position)) = parameter_of[value.index()] {
            pending.extend(
                order.predecessors[block].iter().map(|&before| function.blocks[before].end.arguments()[position]),
            );
        }
    }
    for &block in &order.blocks {
        function.blocks[block].insts.retain(|value| is_live[value.index()]);
        function.retain_parameters(block, &order.predecessors[block], |parameter| is_live[parameter.index()]);
    }
}
