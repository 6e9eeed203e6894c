//! Folds every instruction, shares equal values and checks, and removes the branches whose outcome is known.
//!
//! ```text
//! b0:                 │ b0:
//!   v1 = get $t0      │   v1 = get $t0
//!   v2 = add v1, 4    │   v2 = add v1, 4
//!   v3 = add v2, -4   │   goto b1
//!   v4 = eq v1, v3    │ b1:
//!   branch v4, b1, b2 │   leave.jump v1
//! b1:                 │
//!   leave.jump v3     │
//! b2:                 │
//!   restart           │
//! ```

use rustc_hash::FxHashMap;

use crate::translate::analysis::Visit;
use crate::translate::ir::fold::{Folded, fold};
use crate::translate::ir::{Block, BlockId, Check, End, Failure, Function, Inst, Type, Value};

/// Whether any edge was removed. No live instruction uses an alias afterwards.
pub fn simplify(function: &mut Function) -> bool {
    merge_chains(function);
    let (mut known, mut added, mut marks) = (FxHashMap::<(Inst, Type), Value>::default(), Vec::new(), Vec::new());
    let mut has_pruned = false;
    for visit in function.order().dominator_walk() {
        let Visit::Enter(block) = visit else {
            for key in added.drain(marks.pop().unwrap_or(0)..) {
                known.remove(&key);
            }
            continue;
        };
        marks.push(added.len());
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&value| {
            let (mut inst, ty) = (function[value].inst, function[value].ty);
            inst.for_operands(|operand| *operand = function.resolve(*operand));
            let inst = match fold(function, inst, ty) {
                Folded::Value(other) => Inst::Alias(other),
                Folded::Inst(inst) => inst,
            };
            let key = if let Inst::Guard(check, _) = inst {
                Some(Inst::Guard(check, Failure::Trap))
            } else {
                inst.is_pure().then_some(inst)
            };
            let first = key.map_or(value, |key| {
                *known.entry((key, ty)).or_insert_with(|| {
                    added.push((key, ty));
                    value
                })
            });
            function[value].inst = if first == value { inst } else { Inst::Alias(first) };
            !matches!(function[value].inst, Inst::Alias(_))
        });
        function.blocks[block].insts = insts;
        has_pruned |= decide(function, block);
    }
    has_pruned
}

/// Replaces a block's branch with a `Goto` if its outcome is known.
fn decide(function: &mut Function, block: BlockId) -> bool {
    let mut end = std::mem::take(&mut function.blocks[block].end);
    end.operands_mut().iter_mut().for_each(|operand| *operand = function.resolve(*operand));
    let only = match &end {
        End::Branch(condition, yes, no) => function.bits(*condition).map(|bits| if bits != 0 { *yes } else { *no }),
        End::Switch(_, cases, default) if cases.is_empty() => Some(*default),
        End::Switch(value, cases, default) => function
            .bits(*value)
            .map(|bits| cases.iter().find(|case| u64::from(case.0) == bits).map_or(*default, |case| case.1)),
        _ => None,
    };
    // A jump with one expected target needs only a guard, and its block can be merged with the next.
    let only = only.or_else(|| {
        let End::Switch(value, cases, default) = &end else { return None };
        let (&[(case, next)], Block { insts, end: End::Restart, .. }) = (&cases[..], &function.blocks[*default]) else {
            return None;
        };
        insts.is_empty().then_some(())?;
        let guard = Inst::Guard(Check::Within(*value, case, case), Failure::Restart);
        function.append(block, guard, Type::I32, function.blocks[block].address);
        Some(next)
    });
    function.blocks[block].end = only.map_or(end, |only| End::Goto(only, Vec::new()));
    only.is_some()
}

/// Appends each block that has one way in, by a `Goto`, to the block before it.
fn merge_chains(function: &mut Function) {
    let order = function.order();
    for &block in &order.blocks {
        while let End::Goto(next, arguments) = &function.blocks[block].end
            && order.predecessors[*next].len() == 1
        {
            let (next, arguments) = (*next, arguments.clone());
            let next = std::mem::take(&mut function.blocks[next]);
            next.parameters
                .into_iter()
                .zip(arguments)
                .for_each(|(parameter, argument)| function[parameter].inst = Inst::Alias(argument));
            let merged = &mut function.blocks[block];
            merged.insts.extend(next.insts);
            (merged.end, merged.address) = (next.end, next.address);
        }
    }
}
