//! Moves checks out of loops, in optimistic code.
//!
//! ```text
//! # optimistic                    │
//! b0:                             │ b0:
//!   v1 = get $a0                  │   v1 = get $a0
//!   goto b1(v1)                   │   guard aligned v1, 4 else restart
//! b1(v2):                         │   goto b1(v1)
//!   guard aligned v2, 4 else trap │ b1(v2):
//!   store.word v2, 0              │   store.word v2, 0
//!   v3 = add v2, 4                │   v3 = add v2, 4
//!   goto b1(v3)                   │   goto b1(v3)
//! ```
//!
//! A check made early cannot say which instruction is at fault, or even that one is. So when it fails, the run
//! starts again in exact code, which finds out. Only a check that each turn makes is moved.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::translate::analysis::{Loop, Loops, Order};
use crate::translate::ir::{Binary, BlockId, Check, Failure, Function, Inst, Target, Type, Value};

/// How many values are looked at, at most, to decide on one check.
const LONGEST_SEARCH: usize = 40;

struct Hoister<'a> {
    function: &'a mut Function,
    order: &'a Order,
    loops: &'a Loops,
    blocks_of: FxHashMap<Value, BlockId>,
}

impl Hoister<'_> {
    fn is_inside(&self, value: Value, of: &Loop) -> bool {
        self.blocks_of.get(&value).is_some_and(|&block| self.loops.contains(of, block))
    }

    fn is_invariant(&self, value: Value, of: &Loop, depth: u32) -> bool {
        let inst = self.function[value].inst;
        let can_move = inst.is_pure()
            && !matches!(inst, Inst::Binary(Binary::Div { .. } | Binary::DivPositive | Binary::Advance, ..));
        !self.is_inside(value, of)
            || (depth > 0 && can_move && inst.operands().all(|it| self.is_invariant(it, of, depth - 1)))
    }

    /// The same value as an invariant one, computed at the end of the block before the loop.
    fn copied(&mut self, value: Value, of: &Loop, before: BlockId) -> Value {
        if !self.is_inside(value, of) {
            return value;
        }
        let (mut inst, ty, address) =
            (self.function[value].inst, self.function[value].ty, self.function[value].address);
        inst.for_operands(|operand| *operand = self.copied(*operand, of, before));
        let copy = self.function.append(before, inst, ty, address);
        self.blocks_of.insert(copy, before);
        copy
    }

    /// The values from outside a loop that a pointer is made from, if the loop only steps it by whole units.
    fn origins(&self, pointer: Value, unit: u8, of: &Loop) -> Option<Vec<Value>> {
        let (mut origins, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![pointer]);
        while let Some(value) = pending.pop() {
            match (self.function.split(value), self.function[value].inst) {
                _ if !seen.insert(value) => {}
                _ if seen.len() > LONGEST_SEARCH => return None,
                _ if !self.is_inside(value, of) => origins.push(value),
                ((Some(base), step @ 1..), _) if step % u32::from(unit) == 0 => pending.push(base),
                (_, Inst::Parameter) => {
                    let join = self.blocks_of[&value];
                    let position = self.function.blocks[join].parameters.iter().position(|&other| other == value)?;
                    let before = self.order.predecessors[join].iter();
                    pending.extend(before.map(|&before| self.function.blocks[before].end.arguments()[position]));
                }
                _ => return None,
            }
        }
        Some(origins)
    }

    /// The checks to make before a loop that leave one in it needless.
    fn replacements(&mut self, check: Check, of: &Loop, before: BlockId) -> Option<Vec<Check>> {
        let mut guard = Inst::Guard(check, Failure::Restart);
        if guard.operands().all(|operand| self.is_invariant(operand, of, 3)) {
            guard.for_operands(|operand| *operand = self.copied(*operand, of, before));
            return if let Inst::Guard(check, _) = guard { Some(vec![check]) } else { None };
        }
        let Check::Aligned(pointer, unit) = check else { return None };
        Some(self.origins(pointer, unit, of)?.into_iter().map(|origin| Check::Aligned(origin, unit)).collect())
    }

    fn add_guard(&mut self, block: BlockId, check: Check, address: u32) {
        self.function.append(block, Inst::Guard(check, Failure::Restart), Type::I32, address);
    }

    /// If a pointer that is not negative plus an index overflows, the sum is negative, which no address is. So
    /// the sum needs only its sign checked, and the host can form it in one instruction.
    fn split_overflow_check(&mut self, guard: Value, of: &Loop, before: BlockId, addresses: &FxHashSet<Value>) {
        let Inst::Guard(Check::NoOverflow { subtracts: false, left, right, result }, _) = self.function[guard].inst
        else {
            return;
        };
        let is_index = |value: Value| self.function.scaled(value).is_some();
        let pointer = if is_index(right) { left } else { right };
        if addresses.contains(&result) && is_index(left) != is_index(right) && self.is_invariant(pointer, of, 3) {
            let (pointer, address) = (self.copied(pointer, of, before), self.function[guard].address);
            self.add_guard(before, Check::Within(pointer, 0, i32::MAX as u32), address);
            self.function[guard].inst = Inst::Guard(Check::Within(result, 0, i32::MAX as u32), Failure::Restart);
        }
    }
}

/// Says whether any check was moved.
pub fn hoist(function: &mut Function, target: &Target) -> bool {
    if !target.is_optimistic() {
        return false;
    }
    let order = function.order();
    let (loops, tree, mut has_moved) = (order.loops(), order.dominators(), false);
    let uses_high_memory = target.program.data.iter().any(|chunk| chunk.address > i32::MAX as u32);
    let base = |value: Value| match function[value].inst {
        Inst::Load { address, .. } | Inst::Store { address, .. } if !uses_high_memory => function.split(address).0,
        _ => None,
    };
    let addresses: FxHashSet<Value> = function.insts_of(&order.blocks).filter_map(base).collect();
    let mut hoister = Hoister { blocks_of: function.defining_blocks(&order), function, order: &order, loops: &loops };
    // Inner loops go first, so that a check can move out of one loop after another.
    for each in loops.all.iter().rev() {
        let Some(before) = hoister.function.preheader(&order, &tree, each) else { continue };
        let latches = order.predecessors[each.header].iter().copied().filter(|&latch| latch != before);
        let last = latches.reduce(|first, second| tree.common(first, second)).unwrap_or(each.header);
        for &block in loops.body(each).iter().filter(|&&block| loops.depth(block) == each.depth) {
            let is_in_each_turn = tree.dominates(block, last);
            for value in hoister.function.blocks[block].insts.clone() {
                hoister.split_overflow_check(value, each, before, &addresses);
                if let Inst::Guard(check, Failure::Trap | Failure::Restart) = hoister.function[value].inst
                    && is_in_each_turn
                    && check != Check::HostRoom
                    && let Some(checks) = hoister.replacements(check, each, before)
                {
                    let address = hoister.function[value].address;
                    checks.into_iter().for_each(|check| hoister.add_guard(before, check, address));
                    hoister.function.blocks[block].insts.retain(|&other| other != value);
                    has_moved = true;
                }
            }
        }
    }
    has_moved
}
