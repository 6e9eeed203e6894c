//! What a walk found: whether it confirms its assumptions, and the changes that it allows.

use mipsc_core::isa::Comparison;

use super::{Fact, Reach};
use crate::translate::ir::{Binary, BlockId, Check, End, Failure, Function, Inst, Type, Value};

/// What edges of one kind bring to each parameter, and which blocks they reach.
#[derive(Clone)]
pub struct Arrivals {
    pub facts: Vec<Option<Fact>>,
    pub blocks: Vec<bool>,
}

impl Arrivals {
    pub fn new(function: &Function) -> Arrivals {
        Arrivals { facts: vec![None; function.values.len()], blocks: vec![false; function.blocks.len()] }
    }
}

pub enum Change {
    Constant(u32),
    Inst(Inst),
    /// A guard that passes when a comparison holds.
    Compare(Comparison, Value, Option<Value>, Failure),
}

/// The result of a walk.
pub struct Findings {
    /// What forward edges bring. The walk used these facts, joined with the assumed ones.
    pub forward: Arrivals,
    pub backward: Arrivals,
    pub assumed_facts: Vec<Option<Fact>>,
    pub visited: Vec<bool>,
    pub changes: Vec<(BlockId, Value, Change)>,
    /// The blocks that control was found never to leave.
    pub dead_ends: Vec<(BlockId, Value)>,
    pub reach: Reach,
}

pub fn either(first: Option<Fact>, second: Option<Fact>) -> Option<Fact> {
    first.zip(second).map(|(first, second)| first.join(second)).or(first).or(second)
}

impl Findings {
    pub fn used(&self, parameter: Value) -> Option<Fact> {
        either(self.forward.facts[parameter.index()], self.assumed_facts[parameter.index()])
    }

    /// What a parameter must be assumed to hold, if that is more than the walk assumed.
    pub fn outgrown(&self, parameter: Value) -> Option<Fact> {
        let (found, used) = (self.backward.facts[parameter.index()]?, self.used(parameter));
        either(used, Some(found)).filter(|_| !used.is_some_and(|used| found.implies(used)))
    }

    pub fn confirms(&self, parameters: &[Value]) -> bool {
        let has_missed_a_block =
            self.backward.blocks.iter().zip(&self.visited).any(|(reached, visited)| *reached && !visited);
        !has_missed_a_block && parameters.iter().all(|&parameter| self.outgrown(parameter).is_none())
    }

    pub fn rewrite(self, function: &mut Function) -> Reach {
        for (block, value, change) in self.changes {
            function[value].inst = match change {
                Change::Constant(bits) => Inst::Alias(function.word(bits)),
                Change::Inst(inst) => inst,
                Change::Compare(comparison, left, right, failure) => {
                    let right = right.unwrap_or_else(|| function.word(0));
                    let test = function.define(
                        Inst::Binary(Binary::Compare(comparison), left, right),
                        Type::I32,
                        function[value].address,
                    );
                    let insts = &mut function.blocks[block].insts;
                    insts.insert(insts.iter().position(|&other| other == value).unwrap_or(0), test);
                    Inst::Guard(Check::NonZero(test), failure)
                }
            };
        }
        for (block, last) in self.dead_ends {
            let block = &mut function.blocks[block];
            block
                .insts
                .truncate(block.insts.iter().position(|&value| value == last).map_or(0, |position| position + 1));
            block.end = End::Unreachable;
        }
        for block in
            function.blocks.iter_mut().zip(&self.visited).filter(|(_, visited)| **visited).map(|(block, _)| block)
        {
            if let End::Switch(_, cases, _) = &mut block.end {
                cases.retain(|case| self.visited[case.1]);
            }
            let live: Vec<BlockId> = block.end.successors().filter(|&next| self.visited[next]).collect();
            match (&block.end, &live[..]) {
                (End::Branch(..) | End::Switch(..), &[only]) => block.end = End::Goto(only, Vec::new()),
                (End::Branch(..) | End::Switch(..), []) => block.end = End::Unreachable,
                _ => {}
            }
        }
        function
            .blocks
            .iter_mut()
            .zip(&self.visited)
            .filter(|(_, visited)| !**visited)
            .for_each(|(block, _)| *block = Default::default());
        self.reach
    }
}
