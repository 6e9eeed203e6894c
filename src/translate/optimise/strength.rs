//! Strength reduction: an address that is worked out from a loop's counter becomes a counter of its own.
//!
//! ```text
//! b0:                │ b0:
//!   v1 = get $a0     │   v1 = get $a0
//!   goto b1(0)       │   goto b1(0, v1)
//! b1(v2):            │ b1(v2, v3):
//!   v3 = mul v2, 100 │   v4 = mul v2, 100
//!   v4 = add v3, v1  │   store.word v3, 0
//!   store.word v4, 0 │   v5 = add v2, 1
//!   v5 = add v2, 1   │   v6 = add v3, 100
//!   goto b1(v5)      │   goto b1(v5, v6)
//! ```
//!
//! The new counter costs an addition and a register, so it must replace at least two operations.

use rustc_hash::FxHashMap;

use crate::translate::ir::{Binary, BlockId, End, Function, Inst, Target, Type, Value};

/// A loop gets no more new counters than this, and none if it is longer than that, as registers run short.
const MOST_COUNTERS: usize = 3;
const LONGEST_LOOP: usize = 40;

/// How a value changes from one turn to the next.
#[derive(Clone, Copy)]
struct Progress {
    step: u32,
    /// How many operations lead to it from a counter.
    cost: u32,
}

/// The progress of each word that a loop defines, or `None` for one whose step is not constant.
type Progresses = FxHashMap<Value, Option<Progress>>;

fn progress(function: &Function, known: &Progresses, value: Value) -> Option<Progress> {
    let Inst::Binary(op, left, right) = function[value].inst else { return None };
    let of = |operand| known.get(&operand).copied().unwrap_or(Some(Progress { step: 0, cost: 0 }));
    let (first, second, constant) = (of(left)?, of(right)?, function.bits(right).map(|bits| bits as u32));
    let step = match op {
        Binary::Add => first.step.wrapping_add(second.step),
        Binary::Sub => first.step.wrapping_sub(second.step),
        Binary::Mul if second.step == 0 && first.step == 0 => 0,
        Binary::Mul => first.step.wrapping_mul(constant?),
        Binary::ShiftLeft => first.step << (constant? & 31),
        _ => return None,
    };
    // The host adds a constant, or shifts by a little, as part of another addition.
    let is_free = step == 0 || (op == Binary::Add && constant.is_some()) || function.scaled(value).is_some();
    (function[value].ty == Type::I32).then_some(Progress { step, cost: first.cost + second.cost + u32::from(!is_free) })
}

/// A value as it is in the first turn, computed at the end of the block before the loop.
fn first_value(
    function: &mut Function,
    known: &Progresses,
    firsts: &mut FxHashMap<Value, Value>,
    before: BlockId,
    value: Value,
) -> Value {
    if let Some(&first) = firsts.get(&value).or((!known.contains_key(&value)).then_some(&value)) {
        return first;
    }
    let mut inst = function[value].inst;
    inst.for_operands(|operand| *operand = first_value(function, known, firsts, before, *operand));
    *firsts.entry(value).insert_entry(function.append_folded(before, inst, Type::I32, function[value].address)).get()
}

fn reduce_loop(function: &mut Function, target: &Target, body: &[BlockId], before: BlockId, latch: BlockId) {
    let (header, mut known) = (body[0], Progresses::default());
    known.extend(body.iter().flat_map(|&block| &function.blocks[block].parameters).map(|&parameter| (parameter, None)));
    let parameters = &function.blocks[header].parameters;
    for (&parameter, &next) in parameters.iter().zip(function.blocks[latch].end.arguments()) {
        let (base, step) = function.split(next);
        known.insert(
            parameter,
            (base == Some(parameter) && function[next].ty == Type::I32).then_some(Progress { step, cost: 0 }),
        );
    }
    let mut firsts = parameters.iter().copied().zip(function.blocks[before].end.arguments().iter().copied()).collect();
    let mut chosen = Vec::new();
    for value in function.insts_of(body) {
        known.insert(value, progress(function, &known, value));
        if let Inst::Load { address, proven, .. } | Inst::Store { address, proven, .. } = function[value].inst
            && let Some(index) = target.address_parts(function, address, proven).index
            && let Some(&Some(Progress { step: step @ 1.., cost: 2.. })) = known.get(&index)
            && !chosen.contains(&(index, step))
        {
            chosen.push((index, step));
        }
    }
    chosen.truncate(MOST_COUNTERS);
    let starts: Vec<Value> =
        chosen.iter().map(|&(index, _)| first_value(function, &known, &mut firsts, before, index)).collect();
    for ((index, step), first) in chosen.into_iter().zip(starts) {
        // The value itself becomes the parameter, so what was proven of it still holds.
        body.iter().for_each(|&block| function.blocks[block].insts.retain(|&value| value != index));
        function[index].inst = Inst::Parameter;
        function.blocks[header].parameters.push(index);
        let stepped = Inst::Binary(Binary::Add, index, function.word(step));
        let next = function.append(latch, stepped, Type::I32, function[index].address);
        for (block, argument) in [(before, first), (latch, next)] {
            if let End::Goto(_, arguments) = &mut function.blocks[block].end {
                arguments.push(argument);
            }
        }
    }
}

pub fn reduce(function: &mut Function, target: &Target) {
    let order = function.order();
    let (loops, tree) = (order.loops(), order.dominators());
    for each in loops.innermost() {
        if let (Some(before), &[one, other]) =
            (function.preheader(&order, &tree, each), &order.predecessors[each.header])
            && function.insts_of(loops.body(each)).count() <= LONGEST_LOOP
        {
            reduce_loop(function, target, loops.body(each), before, if one == before { other } else { one });
        }
    }
}
