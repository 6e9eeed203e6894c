//! The lifter, which turns a function's graph into IR. This is where each operation gets its meaning in
//! native code; the interpreter has a separate definition, so that comparing the two proves something.
//!
//! [`control`] follows the graph and [`calls`] leaves it, [`registers`] and [`guards`] serve every operation, and the
//! other files take one kind of operation each.

mod calls;
mod control;
mod float;
mod guards;
mod integer;
mod library;
mod memory;
mod registers;
mod service;
mod unaligned;

use mipsc_core::isa::{Reg, RegSet};
use mipsc_native::contract::ARGUMENTS;

use crate::translate::analysis::Order;
use crate::translate::flow::{Blocks, Frames, Graph, NodeId, Plan, Registers, Summaries};
use crate::translate::ir::{Binary, BlockId, Function, Inst, Mode, Target, Type, Unary, Value};

/// The part of the translation that one function needs to see.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub target: &'a Target<'a>,
    pub blocks: &'a Blocks<'a>,
    pub summaries: &'a Summaries<'a>,
    pub frames: Option<&'a Frames>,
    pub plan: &'a Plan<'a>,
    pub graph: &'a Graph,
    /// With a step limit, the budget at which code must leave.
    pub reserve: u64,
}

/// The current value of each variable, or `None` if it has to be read from its home.
type Variables = Box<[Option<Value>; Reg::COUNT]>;

struct Lifter<'a> {
    scope: Scope<'a>,
    target: &'a Target<'a>,
    function: Function,
    order: Order,
    registers: Registers,
    /// The block of each node that several edges lead to, once it has one.
    joins: Vec<Option<BlockId>>,
    /// The registers that the function's own instructions write.
    written: RegSet,
    /// The nodes that are still to be lifted, each with its block and the values that it starts with.
    pending: Vec<(NodeId, BlockId, Variables)>,
    /// The value of `$sp` at the function's start.
    first_pointer: Value,
    /// Whether any access goes through `$sp` or a frame pointer.
    uses_stack: bool,
    node: NodeId,
    block: BlockId,
    variables: Variables,
    /// The instruction being lifted, and the one to start again at if it cannot be finished.
    address: u32,
    restart: u32,
    /// Instructions done but not yet taken from the budget.
    uncounted: u64,
}

pub fn lift(scope: Scope) -> Function {
    let Scope { target, blocks, summaries, graph, .. } = scope;
    let order = graph.order();
    let mut registers = Registers::new(graph, &order, blocks, summaries, target);
    let counters: RegSet = target.program.settings.counts_steps().then_some(Reg::BUDGET).into_iter().collect();
    for carried in &mut registers.carried {
        *carried = if target.mode == Mode::Debug { RegSet::EMPTY } else { target.variables(*carried) | counters };
    }
    let own_blocks = || graph.nodes.iter().map(|node| &blocks.all[node.block]);
    let mut addresses = own_blocks().flat_map(|block| blocks.ops_of(block)).filter_map(|op| op.address());
    let mut function = Function::default();
    let mut lifter = Lifter {
        scope,
        target,
        first_pointer: function.word(0),
        function,
        order,
        registers,
        written: own_blocks().fold(counters, |all, block| all | block.usage.writes),
        joins: vec![None; graph.nodes.len()],
        pending: Vec::new(),
        uses_stack: addresses.any(|address| target.habits.frame_registers.contains(address.base)),
        node: 0,
        block: 0,
        variables: no_variables(),
        address: target.program.entry,
        restart: 0,
        uncounted: 0,
    };
    lifter.start();
    while let Some((id, block, variables)) = lifter.pending.pop() {
        lifter.block = block;
        lifter.variables = variables;
        lifter.lift_node(id);
    }
    lifter.function
}

fn no_variables() -> Variables {
    Box::new([None; Reg::COUNT])
}

impl Lifter<'_> {
    /// The variables whose homes may be out of date somewhere in the function.
    fn changed(&self) -> RegSet {
        let received = RegSet::of(&ARGUMENTS) | RegSet::of(&[Reg::V0]);
        if self.target.is_optimistic() { RegSet::ALL } else { self.target.variables(self.written | received) }
    }

    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        self.function.append_folded(self.block, inst, ty, self.address)
    }

    fn effect(&mut self, inst: Inst) {
        self.emit(inst, Type::I32);
    }

    fn word(&mut self, bits: u32) -> Value {
        self.function.word(bits)
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.emit(Inst::Binary(op, left, right), op.result_type(self.function[left].ty))
    }

    /// An operation with a constant of the same type.
    fn with(&mut self, op: Binary, left: Value, right: u64) -> Value {
        let right = self.function.constant(self.function[left].ty, right);
        self.binary(op, left, right)
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Inst::Select(condition, yes, no), self.function[yes].ty)
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.function[value].ty == ty { value } else { self.emit(Inst::Unary(Unary::Bitcast, value), ty) }
    }
}
