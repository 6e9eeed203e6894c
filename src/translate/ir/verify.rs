//! The verifier. Tests run it after every pass, so that a broken function is blamed on the pass that broke it.
//!
//! Of the blocks that can be reached, it checks that:
//! - each value is defined in one place, and constants are in no block;
//! - a value's definition dominates each of its uses;
//! - operands have the types that their instruction needs;
//! - a `goto` passes one argument of the right type for each parameter;
//! - any other end leads to blocks that have no parameters and no other way in, so every edge has a place for code;
//! - an address in a private frame is never an argument, since a parameter is taken for a guest's address;
//! - nothing leads back to the first block.

use super::{Binary, BlockId, Check, End, Function, Inst, Type, Value};
use crate::translate::analysis::{Dominators, Order};

/// A block, and a position among its parameters and instructions.
type Place = (BlockId, usize);

struct Verifier<'a> {
    function: &'a Function,
    order: Order,
    dominators: Dominators,
    places: Vec<Option<Place>>,
}

fn require(holds: bool, complaint: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(complaint) }
}

impl Verifier<'_> {
    fn is_available(&self, value: Value, (block, position): Place) -> bool {
        let (function, value) = (self.function, self.function.resolve(value));
        let inst = function[value].inst;
        let is_defined = self.places[value.index()].is_some_and(|(home, at)| {
            if home == block { at < position } else { self.dominators.dominates(home, block) }
        });
        is_defined
            || matches!(inst, Inst::Const(_))
            || (function.is_scheduled
                && inst.is_pure()
                && inst.operands().all(|it| self.is_available(it, (block, position))))
    }

    fn has_right_types(&self, value: Value) -> bool {
        let (own, ty) = (self.function[value].ty, |operand: Value| self.function[operand].ty);
        match self.function[value].inst {
            Inst::Binary(Binary::Advance, state, limit) => {
                (own, ty(state), ty(limit)) == (Type::I64, Type::I64, Type::I32)
            }
            Inst::Binary(op, left, right) => ty(left) == ty(right) && own == op.result_type(ty(left)),
            Inst::Select(condition, yes, no) => (ty(condition), ty(yes), ty(no)) == (Type::I32, own, own),
            Inst::Alias(other) => ty(other) == own,
            Inst::Load { address, .. } | Inst::Store { address, .. } => ty(address) == Type::I32,
            Inst::Guard(Check::NonZero(_), _) => true,
            guard @ Inst::Guard(..) => guard.operands().all(|operand| ty(operand) == Type::I32),
            _ => true,
        }
    }

    fn instruction(&self, value: Value, place: Place) -> Result<(), &'static str> {
        let inst = self.function[value].inst;
        require(
            !matches!(inst, Inst::Const(_) | Inst::Parameter),
            "a constant or a parameter is listed as an instruction",
        )?;
        let flushed = self.function.flushes.get(&value).into_iter().flatten().map(|flush| flush.1);
        require(
            inst.operands().chain(flushed).all(|it| self.is_available(it, place)),
            "a value is used where it is not defined",
        )?;
        require(self.has_right_types(value), "an operand has the wrong type")
    }

    fn block(&self, id: BlockId) -> Result<(), &'static str> {
        let (function, block) = (self.function, &self.function.blocks[id]);
        require(
            block.parameters.iter().all(|&it| function[it].inst == Inst::Parameter),
            "a parameter has a definition",
        )?;
        for (position, &value) in block.insts.iter().enumerate() {
            self.instruction(value, (id, block.parameters.len() + position))?;
        }
        require(
            block.end.operands().iter().all(|&it| self.is_available(it, (id, usize::MAX))),
            "its end uses an undefined value",
        )?;
        let is_private = |&value: &Value| {
            function.frame_offset(value).is_some()
                && function.frame.is_some_and(|frame| function[frame].inst == Inst::Frame)
        };
        require(!block.end.operands().iter().any(is_private), "an address in a private frame is passed on")?;
        let types = |values: &[Value]| values.iter().map(|&value| function[value].ty).collect::<Vec<_>>();
        for next in block.end.successors() {
            require(next != 0, "it leads to the first block")?;
            require(
                types(block.end.arguments()) == types(&function.blocks[next].parameters),
                "arguments do not match parameters",
            )?;
            require(
                matches!(block.end, End::Goto(..)) || self.order.predecessors[next].len() == 1,
                "a branch leads to a join",
            )?;
        }
        Ok(())
    }
}

/// Says what is wrong, if anything is. Blocks are numbered as in the function's text.
pub fn verify(function: &Function) -> Result<(), String> {
    let (order, mut places) = (function.order(), vec![None; function.values.len()]);
    for (number, &id) in order.blocks.iter().enumerate() {
        let block = &function.blocks[id];
        for (position, value) in block.parameters.iter().chain(&block.insts).enumerate() {
            if places[value.index()].replace((id, position)).is_some() {
                return Err(format!("b{number}: a value is defined twice"));
            }
        }
    }
    let verifier = Verifier { function, dominators: order.dominators(), order, places };
    let mut blocks = verifier.order.blocks.iter().enumerate();
    blocks.try_for_each(|(number, &id)| verifier.block(id).map_err(|complaint| format!("b{number}: {complaint}")))
}

#[cfg(test)]
mod tests {
    use crate::translate::ir::parse::parse;

    #[test]
    fn each_broken_rule_is_named() {
        for (text, complaint) in [
            ("b0:;v1 = get $t0;v1 = get $t1;leave.jump v1", "defined twice"),
            ("b0:;v1 = add v2, 1;v2 = get $t0;leave.jump v1", "not defined"),
            ("b0:;branch 1, b1, b2;b1:;v1 = get $t0;restart;b2:;leave.jump v1", "undefined value"),
            ("b0:;v1 = get $t0;v2 = add v1, 1:i64;restart", "wrong type"),
            ("b0:;goto b1(1, 2);b1(v1):;restart", "do not match"),
            ("b0:;branch 1, b1, b2;b1:;goto b2;b2:;restart", "leads to a join"),
            ("b0:;goto b0", "first block"),
        ] {
            let found = super::verify(&parse(&text.replace(';', "\n"))).unwrap_err();
            assert!(found.contains(complaint), "{text}: {found}");
        }
    }
}
