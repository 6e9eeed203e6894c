//! Removes the block parameters that always hold the same thing.
//!
//! ```text
//! b0:                │ b0:
//!   v1 = get $sp     │   v1 = get $sp
//!   goto b1(v1)      │   goto b1
//! b1(v2):            │ b1:
//!   v3 = add v2, -4  │   v2 = add v1, -4
//!   store.word v3, 0 │   store.word v2, 0
//!   v4 = add v3, 4   │   v3 = add v2, 4
//!   goto b1(v4)      │   goto b1
//! ```
//!
//! Values are compared as a base plus a constant, so `$sp` is seen to be the same after a push and a pop.
//! A loop's parameter is taken to keep its first value until a backward edge shows otherwise.

use crate::translate::ir::{Binary, Function, Inst, Type, Value};

/// After this many rounds, the parameters of every loop are kept.
const MOST_ROUNDS: usize = 30;

type Sum = (Option<Value>, u64);

fn sum_of(function: &Function, sums: &[Sum], value: Value) -> Sum {
    let value = function.resolve(value);
    match function[value].inst {
        Inst::Const(bits) => (None, bits),
        _ => sums[value.index()],
    }
}

pub fn remove_redundant(function: &mut Function) {
    let order = function.order();
    let itself = |value: Value| (Some(value), 0);
    let mut sums: Vec<Sum> = (0..function.values.len() as u32).map(Value).map(itself).collect();
    let mut is_needed = vec![false; sums.len()];
    for round in 0.. {
        let incoming = |sums: &[Sum], before: usize, position: usize| {
            sum_of(function, sums, function.blocks[before].end.arguments()[position])
        };
        for &block in &order.blocks {
            for (position, &parameter) in function.blocks[block].parameters.iter().enumerate() {
                let forward = order.predecessors[block].iter().filter(|&&before| !order.is_backward(before, block));
                let mut arriving = forward.map(|&before| incoming(&sums, before, position));
                let first = arriving.next();
                is_needed[parameter.index()] |=
                    arriving.any(|other| Some(other) != first) || (round == MOST_ROUNDS && order.is_header(block));
                sums[parameter.index()] = first.filter(|_| !is_needed[parameter.index()]).unwrap_or(itself(parameter));
            }
            for &value in &function.blocks[block].insts {
                if let (Inst::Binary(Binary::Add, left, right), Type::I32) = (function[value].inst, function[value].ty)
                {
                    sums[value.index()] = match (sum_of(function, &sums, left), function.bits(function.resolve(right)))
                    {
                        ((base, offset), Some(bits)) => (base, offset + bits & 0xffff_ffff),
                        _ => itself(value),
                    };
                }
            }
        }
        let mut is_settled = true;
        for &block in &order.blocks {
            for &before in order.predecessors[block].iter().filter(|&&before| order.is_backward(before, block)) {
                for (position, &parameter) in function.blocks[block].parameters.iter().enumerate() {
                    let (arriving, assumed) = (incoming(&sums, before, position), sums[parameter.index()]);
                    if arriving != assumed {
                        is_settled &= std::mem::replace(&mut is_needed[parameter.index()], true);
                    }
                }
            }
        }
        if is_settled {
            break;
        }
    }
    for &block in &order.blocks {
        for parameter in
            function.blocks[block].parameters.clone().into_iter().filter(|parameter| !is_needed[parameter.index()])
        {
            let ty = function[parameter].ty;
            function[parameter].inst = match sums[parameter.index()] {
                (None, bits) => Inst::Alias(function.constant(ty, bits)),
                (Some(base), 0) => Inst::Alias(base),
                (Some(base), offset) => {
                    function.blocks[block].insts.insert(0, parameter);
                    Inst::Binary(Binary::Add, base, function.constant(ty, offset))
                }
            };
        }
        function.retain_parameters(block, &order.predecessors[block], |parameter| is_needed[parameter.index()]);
    }
}
