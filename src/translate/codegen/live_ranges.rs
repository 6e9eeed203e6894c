//! Gives each innermost loop its own copies of the values that it uses.
//!
//! Cranelift's register allocator splits a value's life only twice, and after that reloads it at every use. In a
//! large function that befalls the values that live longest, such as `$sp`. A copy that lives
//! only within one loop is a new value, and keeps its register.

use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::translate::analysis::{Loops, Order};
use crate::translate::ir::{BlockId, Check, Function, Inst, Target, Type, Value};

/// A function with fewer instructions than this seldom runs short of registers.
const CROWDED: usize = 250;

type WordAndWidened = [Option<clif::Value>; 2];

struct Copies {
    preheader: BlockId,
    /// The values from outside that the loop uses.
    used: Vec<Value>,
    /// Once the preheader is done: the copy of each value.
    made: Option<Vec<WordAndWidened>>,
}

/// Cranelift's values for each of ours, as a word and widened.
pub struct Current<'a> {
    pub values: &'a mut [Option<clif::Value>],
    pub wide: &'a mut [Option<clif::Value>],
}

/// By the header of each loop that gets copies.
pub struct LoopCopies(FxHashMap<BlockId, Copies>);

/// The operands that the code for a value reads.
fn operands(function: &Function, target: &Target, value: Value) -> Vec<Value> {
    match function[value].inst {
        Inst::Load { address, proven, .. } => {
            target.address_parts(function, address, proven).index.into_iter().collect()
        }
        Inst::Store { address, proven, value, .. } => {
            target.address_parts(function, address, proven).index.into_iter().chain([value]).collect()
        }
        Inst::Guard(Check::NoOverflow { left, right, .. }, _) => vec![left, right],
        inst => inst.operands().collect(),
    }
}

impl LoopCopies {
    pub fn plan(function: &Function, target: &Target, order: &Order, loops: &Loops) -> LoopCopies {
        let mut planned = FxHashMap::default();
        if function.insts_of(&order.blocks).count() < CROWDED {
            return LoopCopies(planned);
        }
        let blocks_of = function.defining_blocks(order);
        let tree = order.dominators();
        for each in loops.innermost() {
            let mut latches = order.predecessors[each.header].iter().filter(|&&block| loops.contains(each, block));
            let seldom_turns = latches.all(|&latch| function.blocks[latch].is_cold);
            if seldom_turns || function.insts_of(loops.body(each)).any(|value| function[value].inst.is_call()) {
                continue;
            }
            let Some(preheader) = function.preheader(order, &tree, each) else { continue };
            let ends = loops.body(each).iter().flat_map(|&block| function.blocks[block].end.operands().iter().copied());
            let mut pending: Vec<Value> = function.insts_of(loops.body(each)).chain(ends).collect();
            let (mut seen, mut used) = (FxHashSet::default(), Vec::new());
            while let Some(value) = pending.pop() {
                match blocks_of.get(&value) {
                    _ if !seen.insert(value) => {}
                    Some(&block) if !loops.contains(each, block) => {
                        used.extend(matches!(function[value].ty, Type::I32 | Type::I64).then_some(value))
                    }
                    _ => pending.extend(operands(function, target, value)),
                }
            }
            planned.insert(each.header, Copies { preheader, used, made: None });
        }
        LoopCopies(planned)
    }

    /// Whether the loop that starts at a block has its own copy of the frame's address.
    pub fn has_frame(&self, header: BlockId, function: &Function) -> bool {
        self.0.get(&header).is_some_and(|copies| function.frame.is_some_and(|frame| copies.used.contains(&frame)))
    }

    /// Makes the copies, if this is the edge into a loop that gets them.
    pub fn make(&mut self, (from, to): (BlockId, BlockId), builder: &mut FunctionBuilder, current: Current) {
        let Some(copies) = self.0.get_mut(&to).filter(|copies| copies.preheader == from) else { return };
        // Cranelift has no instruction that only copies, and would see through an addition of 0.
        let copy = |value: &Value| match (current.values[value.index()], current.wide[value.index()]) {
            (_, Some(wide)) => {
                let wide = builder.ins().imul_imm_u(wide, 1);
                [Some(builder.ins().ireduce(clif::types::I32, wide)), Some(wide)]
            }
            (word, None) => [word.map(|word| builder.ins().imul_imm_u(word, 1)), None],
        };
        copies.made = Some(copies.used.iter().map(copy).collect());
    }

    /// Puts a loop's copies in place of the originals. Doing it again puts the originals back.
    pub fn exchange(&mut self, header: BlockId, current: Current) {
        let Some(Copies { used, made: Some(made), .. }) = self.0.get_mut(&header) else { return };
        for (value, [word, wide]) in used.iter().zip(made) {
            std::mem::swap(&mut current.values[value.index()], word);
            std::mem::swap(&mut current.wide[value.index()], wide);
        }
    }
}
