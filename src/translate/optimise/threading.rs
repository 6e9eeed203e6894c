//! Sends control straight on where a join only tests which way it came. That is what becomes of a routine that
//! returns 0 or 1, once it is copied into a caller that branches on the result.
//!
//! ```text
//! b0:                 │ b0:
//!   v1 = get $a0      │   v1 = get $a0
//!   branch v1, b1, b2 │   branch v1, b1, b4
//! b1:                 │ b1:
//!   goto b3(1)        │   goto b2(1)
//! b2:                 │ b2(v2):
//!   goto b3(0)        │   goto b3(v2)
//! b3(v2):             │ b3(v3):
//!   branch v2, b4, b5 │   leave.jump v3
//! b4:                 │ b4:
//!   leave.jump v2     │   goto b5(0)
//! b5:                 │ b5(v4):
//!   restart           │   goto b6(v4)
//!                     │ b6(v5):
//!                     │   restart
//! ```
//!
//! The join is split in two, one for each outcome. Its values then have two definitions, so the blocks after it
//! receive them as parameters, of which later passes remove the needless ones.

use rustc_hash::FxHashMap;

use crate::translate::analysis::Order;
use crate::translate::ir::fold::evaluate;
use crate::translate::ir::{Binary, Block, BlockId, Definition, End, Function, Inst, Type, Value};

/// A join with more instructions than this is not worth copying.
const LONGEST_JOIN: usize = 16;
/// Each split looks over the whole function, so their number is bounded to keep compile time in proportion.
const MOST_SPLITS: usize = 32;

/// Which way a join branches when it is reached from this block, if that is known.
fn outcome(function: &Function, join: BlockId, before: BlockId) -> Option<bool> {
    let End::Branch(condition, ..) = function.blocks[join].end else { return None };
    let passed = |value: Value| {
        let position = function.blocks[join].parameters.iter().position(|&parameter| parameter == value);
        let word = position.map_or(value, |position| function.blocks[before].end.arguments()[position]);
        Some(function.bits(word).filter(|_| function[word].ty == Type::I32)? as u32)
    };
    match function[condition].inst {
        Inst::Binary(op @ Binary::Compare(_), left, right) => Some(evaluate(op, passed(left)?, passed(right)?)? != 0),
        _ => Some(passed(condition)? != 0),
    }
}

/// The blocks from which a join takes its second arm, if it is to be split.
fn leading_to_second_arm(function: &Function, order: &Order, join: BlockId) -> Option<Vec<BlockId>> {
    (function.blocks[join].insts.len() <= LONGEST_JOIN && !order.is_header(join)).then_some(())?;
    let mut found = Vec::new();
    for &before in &order.predecessors[join] {
        found.extend((!outcome(function, join, before)?).then_some(before));
    }
    (1..order.predecessors[join].len()).contains(&found.len()).then_some(found)
}

/// The values that a block defines for others to use.
fn results(function: &Function, block: BlockId) -> Vec<Value> {
    let Block { parameters, insts, .. } = &function.blocks[block];
    parameters.iter().chain(insts).copied().filter(|&value| function[value].inst.has_result()).collect()
}

fn rename(function: &mut Function, block: BlockId, names: &FxHashMap<Value, Value>) {
    let replace = |operand: &mut Value| *operand = names.get(operand).copied().unwrap_or(*operand);
    let Function { blocks, values, .. } = function;
    blocks[block].insts.iter().for_each(|value| values[value.index()].inst.for_operands(replace));
    blocks[block].end.operands_mut().iter_mut().for_each(replace);
}

fn copy(function: &mut Function, block: BlockId) -> BlockId {
    let (mut twin, mut names) = (function.blocks[block].clone(), FxHashMap::default());
    for value in twin.parameters.iter_mut().chain(&mut twin.insts) {
        let Definition { inst, ty, address } = function[*value];
        let new = function.define(inst, ty, address);
        names.insert(std::mem::replace(value, new), new);
    }
    function.blocks.push(twin);
    rename(function, function.blocks.len() - 1, &names);
    function.blocks.len() - 1
}

/// Makes each block whose nearest dominator is the join take the join's values as parameters. It and the blocks
/// that it dominates then use those.
fn pass_values_on(function: &mut Function, order: &Order, join: BlockId) {
    let (tree, values) = (order.dominators(), results(function, join));
    let (mut receivers, mut names_in) = (Vec::new(), vec![None; function.blocks.len()]);
    for &block in &order.blocks[1..] {
        names_in[block] = names_in[tree.parent[block]];
        if tree.parent[block] == join {
            let received = |&value: &Value| (value, function.add_parameter(block, function[value].ty));
            names_in[block] = Some(receivers.len());
            receivers.push(values.iter().map(received).collect::<FxHashMap<_, _>>());
        }
        if let Some(receiver) = names_in[block] {
            if let End::Goto(next, arguments) = &mut function.blocks[block].end
                && tree.parent[*next] == join
            {
                arguments.extend(&values);
            }
            rename(function, block, &receivers[receiver]);
        }
    }
}

fn split(function: &mut Function, order: &Order, join: BlockId, to_second_arm: &[BlockId]) {
    let End::Branch(_, first_arm, second_arm) = function.blocks[join].end else { return };
    function.hoist_frame_addresses(join);
    pass_values_on(function, order, join);
    let twin = copy(function, join);
    for (half, arm) in [(join, first_arm), (twin, second_arm)] {
        function.blocks[half].end = End::Goto(arm, results(function, half));
    }
    for &before in to_second_arm {
        if let End::Goto(next, _) = &mut function.blocks[before].end {
            *next = twin;
        }
    }
}

/// Whether any join was split.
pub fn thread_jumps(function: &mut Function) -> bool {
    let (mut order, mut splits) = (function.order(), 0);
    for join in order.blocks.clone() {
        if splits < MOST_SPLITS
            && let Some(to_second_arm) = leading_to_second_arm(function, &order, join)
        {
            split(function, &order, join, &to_second_arm);
            (order, splits) = (function.order(), splits + 1);
        }
    }
    splits > 0
}
