//! Decides where each pure value is computed: outside as many loops as it can be, and then as late as it can be.
//! This is Click's global code motion.
//!
//! ```text
//! b0:                 │ b0:
//!   v1 = get $a0      │   v1 = get $a0
//!   goto b1(0)        │   v2 = mul v1, v1
//! b1(v2):             │   goto b1(0)
//!   v3 = mul v1, v1   │ b1(v3):
//!   v4 = add v2, v3   │   v4 = add v3, v2
//!   v5 = xor v4, 1    │   branch v4, b2, b3
//!   branch v4, b2, b3 │ b2:
//! b2:                 │   goto b1(v4)
//!   goto b1(v4)       │ b3:
//! b3:                 │   v5 = xor v4, 1
//!   leave.jump v5     │   leave.jump v5
//! ```
//!
//! Cranelift's own placement is turned off. It sinks a loop's step onto the backward edge, which costs a second
//! jump each turn, and it computes invariant sums again inside the loop.
//!
//! A value that is only stored to a register's home, or only tested, is put in no block. The code generator
//! computes it at each use, which is mostly on some cold way out. The IR's text shows it in parentheses.

use crate::translate::analysis::{Loop, Order};
use crate::translate::ir::{Binary, BlockId, Check, End, Function, Inst, Target, Unary, Value};

/// How many values in a row may be computed again at each use.
const DEEPEST_RECOMPUTATION: u8 = 4;

/// Cheap values are not moved out of a loop with more instructions than this.
const LONG_LOOP: usize = 100;

/// How an instruction uses an operand.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// It has to be in a host register.
    Plain,
    /// It may be computed on the spot.
    Passing,
}

fn as_condition(function: &Function, value: Value) -> Use {
    if matches!(function[value].inst, Inst::Binary(Binary::Compare(_) | Binary::FloatCompare(_), ..)) {
        Use::Passing
    } else {
        Use::Plain
    }
}

/// The operands as the code generator will use them: an address's constant part is free.
fn uses(function: &Function, target: &Target, value: Value, mut visit: impl FnMut(Value, Use)) {
    match function[value].inst {
        Inst::Set(_, stored) => visit(stored, Use::Passing),
        Inst::Load { address, proven, .. } | Inst::Store { address, proven, .. } => {
            target
                .address_parts(function, address, proven)
                .index
                .into_iter()
                .for_each(|index| visit(index, Use::Plain));
            if let Inst::Store { value: stored, .. } = function[value].inst {
                visit(stored, Use::Plain);
            }
        }
        Inst::Guard(Check::NonZero(condition), _) => visit(condition, as_condition(function, condition)),
        Inst::Guard(Check::NoOverflow { left, right, .. }, _) => {
            [left, right].into_iter().for_each(|side| visit(side, Use::Plain))
        }
        Inst::Select(condition, yes, no) => {
            visit(condition, as_condition(function, condition));
            [yes, no].into_iter().for_each(|side| visit(side, Use::Plain));
        }
        mut inst => inst.for_operands(|operand| visit(*operand, Use::Plain)),
    }
    function.flushes.get(&value).into_iter().flatten().for_each(|flush| visit(flush.1, Use::Passing));
}

fn end_uses(function: &Function, block: BlockId, mut visit: impl FnMut(Value, Use)) {
    match &function.blocks[block].end {
        End::Branch(condition, ..) => visit(*condition, as_condition(function, *condition)),
        End::Switch(value, ..) | End::Leave(_, value) | End::Return(value) | End::TailCall(_, value) => {
            visit(*value, Use::Plain)
        }
        end => end.arguments().iter().for_each(|argument| visit(*argument, Use::Plain)),
    }
}

/// Whether a value may be computed anywhere that its operands are known.
fn floats(function: &Function, value: Value) -> bool {
    match function[value].inst {
        Inst::Binary(Binary::Div { .. } | Binary::DivPositive, _, divisor) => {
            function.bits(divisor).is_some_and(|bits| bits != 0)
        }
        Inst::Binary(Binary::Advance, ..) => false,
        inst => inst.is_pure(),
    }
}

/// What is known so far of a value's uses.
#[derive(Clone, Copy, Default)]
struct Demand {
    /// The latest block that dominates them all.
    latest: Option<BlockId>,
    is_plain: bool,
    /// How many recomputed values lead from it to a use.
    distance: u8,
}

pub fn place(function: &mut Function, target: &Target) {
    let order = function.order();
    let (tree, loops) = (order.dominators(), order.loops());
    let mut long_loops = vec![None; function.blocks.len()];
    // A value that is kept across a call has to be saved, so a loop with a call counts as long too.
    let is_long = |each: &&Loop| {
        let is_call = |value: Value| function[value].inst.is_call();
        function.insts_of(loops.body(each)).enumerate().any(|(count, value)| count == LONG_LOOP || is_call(value))
    };
    for each in loops.all.iter().filter(is_long) {
        loops.body(each).iter().for_each(|&block| long_loops[block] = Some(each));
    }
    let mut earliest = vec![0; function.values.len()];
    for &block in &order.blocks {
        for &value in function.blocks[block].parameters.iter().chain(&function.blocks[block].insts) {
            let mut deepest = if floats(function, value) { 0 } else { block };
            uses(function, target, value, |operand, _| {
                deepest = std::cmp::max_by_key(deepest, earliest[operand.index()], |&block| tree.depth[block])
            });
            earliest[value.index()] = deepest;
        }
    }

    // Code on a backward edge would put a jump after the loop's branch. A case of a switch has its jump anyway.
    let is_backward_edge = |block: BlockId| {
        let is_empty = function.blocks[block].insts.iter().all(|&value| floats(function, value))
            && matches!(order.predecessors[block][..], [only] if matches!(function.blocks[only].end, End::Branch(..)));
        is_empty && matches!(function.blocks[block].end, End::Goto(next, _) if order.is_backward(block, next))
    };
    let mut demands = vec![Demand::default(); function.values.len()];
    let note = |demands: &mut [Demand], operand: Value, how: Use, block: BlockId, distance: u8| {
        let demand = &mut demands[operand.index()];
        demand.latest = Some(demand.latest.map_or(block, |latest| tree.common(latest, block)));
        demand.is_plain |= how == Use::Plain;
        demand.distance = demand.distance.max(distance);
    };
    let mut placed = vec![Vec::new(); function.blocks.len()];
    for &block in order.blocks.iter().rev() {
        end_uses(function, block, |operand, how| note(&mut demands, operand, how, block, 0));
        for &value in function.blocks[block].insts.iter().rev() {
            let (demand, mut chosen) = (demands[value.index()], block);
            if floats(function, value) {
                let Some(latest) = demand.latest else { continue };
                // An address in the frame is cheaper to form again than to keep.
                let is_cheap = !target.is_optimistic() && function.frame_offset(value).is_some();
                if is_cheap || (!demand.is_plain && demand.distance < DEEPEST_RECOMPUTATION) {
                    // A comparison is on the hot path, so its operands must be there too.
                    let is_test = as_condition(function, value) == Use::Passing;
                    uses(function, target, value, |operand, _| {
                        note(
                            &mut demands,
                            operand,
                            if is_test { Use::Plain } else { Use::Passing },
                            latest,
                            demand.distance + 1,
                        )
                    });
                    continue;
                }
                let first = earliest[value.index()];
                let path = std::iter::successors(Some(latest), |&block| (block != first).then(|| tree.parent[block]));
                // A value that is kept through a long loop takes a register, and a cheap one is not worth that.
                let is_costly = matches!(
                    function[value].inst,
                    Inst::Binary(Binary::Div { .. } | Binary::DivPositive | Binary::Float(_), ..)
                        | Inst::Unary(Unary::Sqrt | Unary::ToFloat, _)
                );
                let long_loop = long_loops[latest].filter(|_| !is_costly);
                let path = path.take_while(|&block| long_loop.is_none_or(|long| loops.contains(long, block)));
                chosen = path.min_by_key(|&block| (loops.depth(block), is_backward_edge(block))).unwrap_or(block);
                placed[chosen].push(value);
            }
            uses(function, target, value, |operand, how| note(&mut demands, operand, how, chosen, 0));
        }
    }
    arrange(function, target, &order, &placed);
    function.is_scheduled = true;
}

/// The instructions of a block that keep their order. A load that cannot fault may wait, so it is listed only
/// just before the next thing that may change memory, or else among those that are left at the end.
fn fixed_order(function: &Function, block: BlockId) -> (Vec<Value>, Vec<Value>) {
    let (mut fixed, mut waiting) = (Vec::new(), Vec::new());
    for &value in function.blocks[block].insts.iter().filter(|&&value| !floats(function, value)) {
        match function[value].inst {
            _ if can_wait(function, value) => waiting.push(value),
            Inst::Store { .. } | Inst::Bulk { .. } | Inst::Service { .. } | Inst::Call { .. } => {
                let stored =
                    if let Inst::Store { value: stored, .. } = function[value].inst { Some(stored) } else { None };
                // What the store needs is worked out first, which uses up some of the waiting loads.
                fixed.extend(
                    stored
                        .filter(|&stored| floats(function, stored))
                        .into_iter()
                        .chain(waiting.drain(..))
                        .chain([value]),
                );
            }
            _ => fixed.push(value),
        }
    }
    (fixed, waiting)
}

fn can_wait(function: &Function, value: Value) -> bool {
    matches!(function[value].inst, Inst::Load { proven, .. } if proven.is_mapped)
}

/// Puts each value just before its first use in its block, or else at the end. Compilers for MIPS load early and
/// interleave their work, as they have registers to spare. The host has not, so it does one expression at a time.
fn arrange(function: &mut Function, target: &Target, order: &Order, placed: &[Vec<Value>]) {
    let (mut block_of, mut is_used_at_home) = (vec![None; function.values.len()], vec![false; function.values.len()]);
    for &block in &order.blocks {
        let waiting = function.blocks[block].insts.iter().filter(|&&value| can_wait(function, value));
        placed[block].iter().chain(waiting).for_each(|value| block_of[value.index()] = Some(block));
    }
    // The longer of an operation's operands goes first, so that the other is not kept waiting in a register.
    let mut heights = vec![0u32; function.values.len()];
    for value in function.insts_of(&order.blocks) {
        let home = block_of[value.index()];
        uses(function, target, value, |operand, _| {
            if home.is_some() && block_of[operand.index()] == home {
                is_used_at_home[operand.index()] = true;
                heights[value.index()] = heights[value.index()].max(heights[operand.index()] + 1);
            }
        });
    }
    let mut seen_in = vec![None; function.values.len()];
    for &block in &order.blocks {
        let is_due = |value: Value| match block_of[value.index()] {
            Some(home) => home == block,
            None => floats(function, value),
        };
        let (mut fixed, waiting) = fixed_order(function, block);
        fixed.retain(|&value| !floats(function, value) || is_due(value));
        let last = placed[block].iter().rev().copied().filter(|value| !is_used_at_home[value.index()]);
        let all = fixed.into_iter().chain(last).chain(placed[block].iter().rev().copied()).chain(waiting);
        let (mut stack, mut arranged): (Vec<(Value, bool)>, _) =
            (all.rev().map(|value| (value, false)).collect(), Vec::new());
        while let Some((value, is_ready)) = stack.pop() {
            if is_ready {
                arranged.push(value);
            } else if seen_in[value.index()].replace(block) != Some(block) {
                if !floats(function, value) || block_of[value.index()].is_some() {
                    stack.push((value, true));
                }
                let first = stack.len();
                uses(function, target, value, |operand, _| stack.extend(is_due(operand).then_some((operand, false))));
                stack[first..].sort_by_key(|(operand, _)| heights[operand.index()]);
            }
        }
        function.blocks[block].insts = arranged;
    }
}
