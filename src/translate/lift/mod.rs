//! The lifter, which turns a region of the graph into IR. This is where each operation gets its meaning in
//! native code; the interpreter has a separate definition, so that comparing the two proves something.
//!
//! [`control`] follows the graph, [`registers`] and [`guards`] serve every operation, and the other
//! files take one kind of operation each.

mod control;
mod float;
mod guards;
mod integer;
mod memory;
mod registers;
mod service;
mod unaligned;

use mipsc_core::isa::{Reg, RegSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::translate::analysis::Order;
use crate::translate::flow::{self, Blocks, Constants, Graph, NodeId, Region};
use crate::translate::ir::{Binary, BlockId, Function, Inst, Mode, Target, Type, Unary, Value};

/// The part of the translation that one region needs to see.
pub struct Scope<'a> {
    pub target: &'a Target<'a>,
    pub blocks: &'a Blocks<'a>,
    pub constants: &'a Constants,
    pub graph: &'a Graph,
    pub region: &'a Region,
    /// The dispatcher's number for each node that is an entry of its region.
    pub entry_numbers: &'a FxHashMap<NodeId, u32>,
    /// With a step limit, the budget at which code must leave.
    pub reserve: u64,
    /// The registers that may be read once control has left the region.
    pub needed_outside: RegSet,
}

/// The current value of each variable, or `None` if it has to be read from its home.
type Registers = Box<[Option<Value>; Reg::COUNT]>;

struct Lifter<'a> {
    scope: &'a Scope<'a>,
    target: &'a Target<'a>,
    function: Function,
    /// This and the next two are indexed by a node's position in the region.
    order: Order,
    /// The variables that are passed to each node as values.
    carried: Vec<RegSet>,
    /// The block of each node that several edges lead to, once it has one.
    joins: Vec<Option<BlockId>>,
    /// The variables that anything in the region writes.
    written: RegSet,
    /// The nodes that near calls return to.
    follows_call: FxHashSet<NodeId>,
    /// The nodes that are still to be lifted, each with its block and the values that it starts with.
    pending: Vec<(NodeId, BlockId, Registers)>,
    block: BlockId,
    registers: Registers,
    /// The instruction being lifted, and the one to start again at if it cannot be finished.
    address: u32,
    restart: u32,
    /// Instructions done but not yet taken from the budget.
    uncounted: u64,
}

pub fn lift(scope: &Scope) -> Function {
    let Scope { target, blocks, graph, region, .. } = *scope;
    let counters = counters(target);
    let order = region.order(graph);
    let mut carried = flow::carried_registers(graph, blocks, region, &order);
    for registers in &mut carried {
        *registers = if target.mode == Mode::Debug { RegSet::EMPTY } else { target.variables(*registers) | counters }
    }
    let written = region.nodes.iter().fold(counters, |all, &id| all | blocks.all[graph.nodes[id].block].usage.writes);
    let mut lifter = Lifter {
        scope,
        target,
        function: Function::default(),
        order,
        carried,
        written: target.variables(written),
        follows_call: region.nodes.iter().filter_map(|&id| graph.nodes[id].back).collect(),
        joins: vec![None; region.nodes.len()],
        pending: Vec::new(),
        block: 0,
        registers: no_registers(),
        address: 0,
        restart: 0,
        uncounted: 0,
    };
    lifter.function.unneeded = RegSet::ALL - target.variables(scope.needed_outside);
    lifter.entries();
    while let Some((id, block, registers)) = lifter.pending.pop() {
        (lifter.block, lifter.registers) = (block, registers);
        lifter.node(id);
    }
    lifter.function
}

fn no_registers() -> Registers {
    Box::new([None; Reg::COUNT])
}

fn counters(target: &Target) -> RegSet {
    target.program.settings.counts_steps().then_some(Reg::BUDGET).into_iter().collect()
}

impl Lifter<'_> {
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
