//! A region of the graph to a [`Function`]: this is the native engine's meaning of each operation.
//!
//! This file follows the control flow and keeps the registers; the others take the operations.

mod float;
mod integer;
mod memory;
mod service;

use mipsc_runtime::isa::{Comparison, Condition, Op, Reg, RegSet, Source};
use mipsc_runtime::native::Exit;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binary, BlockId, Check, End, Failure, Function, Inst, Mode, Target, Type, Unary, Value};
use crate::flow::{self, Blocks, Ending, Graph, NodeId, Region};
use crate::optimise::fold::{Folded, fold};

/// Specialised code takes a program's arguments to need no more stack than this.
const ARGUMENTS_SIZE: u32 = 32 << 10;

/// The part of the translation that one region needs to see.
pub struct Scope<'a> {
    pub target: &'a Target<'a>,
    pub blocks: &'a Blocks<'a>,
    pub graph: &'a Graph,
    pub region: &'a Region,
    /// The dispatcher's number for each node that is an entry of its region.
    pub entry_numbers: &'a FxHashMap<NodeId, u32>,
    /// With a step limit, the budget at which code must leave.
    pub reserve: u64,
}

/// The value of each variable that is not known to be only in the state.
type Registers = Box<[Option<Value>; Reg::COUNT]>;

struct Lifter<'a> {
    scope: &'a Scope<'a>,
    target: &'a Target<'a>,
    function: Function,
    carried: FxHashMap<NodeId, RegSet>,
    /// The variables that anything in the region writes.
    written: RegSet,
    /// The nodes that several edges lead to, with their blocks once those exist.
    joins: FxHashMap<NodeId, Option<BlockId>>,
    /// Every cycle passes through one of these.
    headers: FxHashSet<NodeId>,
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
    let mut carried = flow::carried_registers(graph, blocks, region);
    carried.values_mut().for_each(|registers| {
        *registers = if target.mode == Mode::Debug { RegSet::EMPTY } else { target.variables(*registers) | counters }
    });
    let written = region.nodes.iter().fold(counters, |all, &id| all | blocks.all[graph.nodes[id].block].usage.writes);
    let (joins, headers) = joins_and_headers(graph, region);
    let mut lifter = Lifter {
        scope,
        target,
        function: Function::default(),
        carried,
        written: target.variables(written),
        joins,
        headers,
        pending: Vec::new(),
        block: 0,
        registers: no_registers(),
        address: 0,
        restart: 0,
        uncounted: 0,
    };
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

fn joins_and_headers(graph: &Graph, region: &Region) -> (FxHashMap<NodeId, Option<BlockId>>, FxHashSet<NodeId>) {
    let inside: FxHashSet<NodeId> = region.nodes.iter().copied().collect();
    let (mut joins, mut headers, mut seen, mut open) =
        (FxHashMap::default(), FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    let mut stack: Vec<(NodeId, bool)> = region.entries.iter().map(|&id| (id, true)).collect();
    while let Some((id, is_arrival)) = stack.pop() {
        if !is_arrival {
            open.remove(&id);
        } else if seen.insert(id) {
            open.insert(id);
            stack.push((id, false));
            stack.extend(
                graph.nodes[id].edges.iter().filter(|edge| inside.contains(&edge.1)).map(|edge| (edge.1, true)),
            );
        } else {
            joins.insert(id, None);
            headers.extend(open.contains(&id).then_some(id));
        }
    }
    (joins, headers)
}

impl Lifter<'_> {
    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        match fold(&mut self.function, inst, ty) {
            Folded::Value(value) => value,
            Folded::Inst(inst) => self.function.append(self.block, inst, ty, self.address),
        }
    }

    fn effect(&mut self, inst: Inst) {
        self.emit(inst, Type::I32);
    }

    fn word(&mut self, bits: u32) -> Value {
        self.function.word(bits)
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let ty = match op {
            Binary::Compare(_) | Binary::FloatCompare(_) => Type::I32,
            Binary::Pair => Type::I64,
            _ => self.function[left].ty,
        };
        self.emit(Inst::Binary(op, left, right), ty)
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

    fn get(&mut self, variable: Reg) -> Value {
        if variable == Reg::ZERO {
            return self.word(0);
        }
        let value = self.registers[variable.index()]
            .unwrap_or_else(|| self.emit(Inst::Get(variable), self.target.type_of(variable)));
        *self.registers[variable.index()].insert(value)
    }

    fn set(&mut self, variable: Reg, value: Value) {
        if variable != Reg::ZERO {
            let value = self.cast(value, self.target.type_of(variable));
            self.registers[variable.index()] = Some(value);
            self.effect(Inst::Set(variable, value));
        }
    }

    /// The 32 bits of any register.
    fn read(&mut self, register: Reg) -> Value {
        let whole = self.get(self.target.variable(register));
        if self.function[whole].ty != Type::F64 {
            return self.cast(whole, Type::I32);
        }
        let bits = self.cast(whole, Type::I64);
        self.emit(Inst::Unary(if register == register.pair() { Unary::Low } else { Unary::High }, bits), Type::I32)
    }

    /// Writes 32 bits, of either type, to any register.
    fn write(&mut self, register: Reg, value: Value) {
        let variable = self.target.variable(register);
        if self.target.type_of(variable) != Type::F64 {
            if register == Reg::SP {
                self.keep_stack_assumption(value);
            }
            return self.set(variable, value);
        }
        let (bits, other) = (self.cast(value, Type::I32), self.read(Reg(register.0 ^ 1)));
        let pair = if register == variable {
            self.binary(Binary::Pair, bits, other)
        } else {
            self.binary(Binary::Pair, other, bits)
        };
        self.set(variable, pair);
    }

    fn source(&mut self, source: Source) -> Value {
        match source {
            Source::Reg(register) => self.read(register),
            Source::Imm(bits) => self.word(bits),
        }
    }

    fn condition(&mut self, condition: Condition) -> Value {
        let (left, right) = (self.read(condition.left), self.source(condition.right));
        self.binary(Binary::Compare(condition.comparison), left, right)
    }

    /// Takes the instructions done so far from the budget.
    fn count(&mut self) {
        let steps = std::mem::take(&mut self.uncounted);
        if steps > 0 && self.target.program.settings.counts_steps() {
            let is_kernel = self.target.program.layout.kernel_text.contains(self.address);
            for (counter, change) in [(Reg::BUDGET, steps.wrapping_neg()), (Reg::KERNEL_STEPS, steps)]
                .into_iter()
                .take(1 + usize::from(is_kernel))
            {
                let old = self.get(counter);
                let new = self.with(Binary::Add, old, change);
                self.set(counter, new);
            }
        }
    }

    fn guard(&mut self, check: Check, failure: Failure) {
        if failure != Failure::Trap {
            self.count();
        }
        self.effect(Inst::Guard(check, failure));
    }

    /// A check whose failure is the instruction's fault. It comes before any of its effects.
    fn require(&mut self, check: Check) {
        self.guard(
            check,
            if self.target.faults_resume { Failure::Leave(Exit::Step, self.restart) } else { Failure::Trap },
        );
    }

    /// The exit for an assumption that fails. A jump must not lead straight back into specialised code.
    fn to_general_code(&self) -> Failure {
        Failure::Leave(
            if self.scope.graph.resumable.contains(&self.restart) { Exit::Step } else { Exit::Jump },
            self.restart,
        )
    }

    /// Leaves unless `$sp` may take this value in specialised code.
    fn assume_on_stack(&mut self, pointer: Value) {
        let Some(stack) = self.target.assumed_stack else { return };
        for check in [Check::Within(pointer, stack.start as u32, i32::MAX as u32), Check::Aligned(pointer, 4)] {
            self.guard(check, self.to_general_code());
        }
    }

    /// At the start `$sp` is near its usual value, which proves the slots of all cloned calls mapped.
    fn assume_first_frame(&mut self, pointer: Value) {
        let usual = self.target.program.layout.stack_pointer;
        self.guard(Check::Within(pointer, usual - ARGUMENTS_SIZE, usual), self.to_general_code());
    }

    /// A small step needs no guard: the accesses around it show that it stays on the stack.
    fn keep_stack_assumption(&mut self, pointer: Value) {
        let base = |value| self.function.split(value).0;
        if self.registers[Reg::SP.index()].map(base) != Some(base(pointer)) {
            self.assume_on_stack(pointer);
        }
    }

    fn check_budget(&mut self, exit: Exit) {
        if self.target.program.settings.max_steps.is_some() {
            self.count();
            let budget = self.get(Reg::BUDGET);
            let has_enough = self.with(Binary::Compare(Comparison::Gt), budget, self.scope.reserve);
            self.guard(Check::NonZero(has_enough), Failure::Leave(exit, self.restart));
        }
    }

    fn finish(&mut self, end: End) {
        let block = &mut self.function.blocks[self.block];
        (block.end, block.address) = (end, self.address);
    }

    fn leave(&mut self, exit: Exit, number: u32) {
        self.count();
        let number = self.word(number);
        self.finish(End::Leave(exit, number));
    }

    /// Lifts one way out of the current block, in a block of its own.
    fn arm(&mut self, lift: impl FnOnce(&mut Self)) -> BlockId {
        let arm = self.function.add_block(self.address);
        let (block, registers) = (std::mem::replace(&mut self.block, arm), self.registers.clone());
        lift(self);
        (self.block, self.registers) = (block, registers);
        arm
    }

    fn entries(&mut self) {
        let Scope { blocks, graph, region, .. } = *self.scope;
        self.address = blocks.all[graph.nodes[region.nodes[0]].block].address;
        self.block = self.function.add_block(self.address);
        let number = self.emit(Inst::Entry, Type::I32);
        let mut cases: Vec<(u32, BlockId)> = Vec::new();
        for (position, &id) in region.entries.iter().enumerate() {
            let arm = self.arm(|this| {
                this.address = blocks.all[graph.nodes[id].block].address;
                this.restart = this.address;
                this.check_budget(Exit::Jump);
                if this.target.assumed_stack.is_some() && this.carried[&id].contains(Reg::SP) {
                    let pointer = this.get(Reg::SP);
                    this.assume_on_stack(pointer);
                    if id == 0 && !this.joins.contains_key(&id) {
                        this.assume_first_frame(pointer);
                    }
                }
                this.goto(id);
            });
            cases.push((position as u32, arm));
        }
        let default = self.arm(|_| {});
        self.finish(if let [(_, only)] = cases[..] {
            End::Goto(only, Vec::new())
        } else {
            End::Switch(number, cases, default)
        });
    }

    fn goto(&mut self, id: NodeId) {
        let Some(&carried) = self.carried.get(&id) else {
            return self.leave(Exit::Enter, self.scope.entry_numbers[&id]);
        };
        let Some(&join) = self.joins.get(&id) else {
            return self.pending.push((id, self.block, self.registers.clone()));
        };
        let join = join.unwrap_or_else(|| {
            let address = self.scope.blocks.all[self.scope.graph.nodes[id].block].address;
            let (block, mut registers) = (self.function.add_block(address), no_registers());
            for variable in carried.iter() {
                let parameter = self.function.add_parameter(block, self.target.type_of(variable));
                registers[variable.index()] = Some(parameter);
                if self.written.contains(variable) {
                    self.function.append(block, Inst::Set(variable, parameter), Type::I32, address);
                }
            }
            self.joins.insert(id, Some(block));
            self.pending.push((id, block, registers));
            block
        });
        let arguments = carried.iter().map(|variable| self.get(variable)).collect();
        self.finish(End::Goto(join, arguments));
    }

    /// Goes on at a known address.
    fn jump(&mut self, from: NodeId, address: u32) {
        match self.scope.graph.nodes[from].edges.iter().find(|edge| edge.0 == address) {
            Some(&(_, next)) => self.goto(next),
            None => {
                let address = self.word(address);
                self.miss(address);
            }
        }
    }

    fn miss(&mut self, address: Value) {
        let jump = self.word(self.restart);
        self.effect(Inst::Set(Reg::LAST_JUMP, jump));
        self.finish(End::Leave(Exit::Jump, address));
    }

    fn jump_indirectly(&mut self, from: NodeId, address: Value) {
        if let Some(known) = self.function.bits(address) {
            return self.jump(from, known as u32);
        }
        let edges = &self.scope.graph.nodes[from].edges;
        let cases = edges.iter().map(|&(case, next)| (case, self.arm(|this| this.goto(next)))).collect();
        let default = self.arm(|this| this.miss(address));
        self.finish(End::Switch(address, cases, default));
    }

    fn node(&mut self, id: NodeId) {
        let blocks = self.scope.blocks;
        let block = &blocks.all[self.scope.graph.nodes[id].block];
        (self.address, self.restart) = (block.address, block.address);
        if self.target.mode == Mode::Profile {
            self.effect(Inst::Count(block.words.start as u32));
        }
        for index in block.words.clone() {
            self.address = blocks.program.text[index].address;
            self.restart = self.address;
            // By the block's end, the temporaries of the loop's last turn are mostly overwritten.
            if index + 1 == block.words.end && self.headers.contains(&id) {
                self.check_budget(if self.target.mode == Mode::Profile { Exit::Step } else { Exit::Jump });
            }
            match blocks.ops[index] {
                _ if block.is_stepped && index + 1 == block.words.end => return self.leave(Exit::Step, self.address),
                op @ (Op::Branch { .. } | Op::JumpRegister { .. }) => return self.transfer(id, block, op),
                Op::ReturnFromException => return self.return_from_exception(),
                Op::Syscall => {
                    self.service();
                    if block.ending == Ending::Out {
                        // The service was an exit, which never returns.
                        return self.finish(End::Unreachable);
                    }
                }
                op => self.straight(op),
            }
        }
        self.count();
        self.jump(id, block.next);
    }

    /// An operation that goes on to the next.
    fn straight(&mut self, op: Op) {
        if self.target.mode == Mode::Debug {
            // Gives the line some code of its own to stop at, whatever it does.
            let address = self.word(self.address);
            self.effect(Inst::Set(Reg::DISCARD, address));
        }
        match op {
            Op::Float(format, op) => self.float(format, op),
            _ if let Some(address) = op.address() => self.access(op, address),
            _ => self.integer(op),
        }
        self.uncounted += u64::from(self.address == self.restart);
    }

    fn return_from_exception(&mut self) {
        let (status, address) = (self.read(Reg::STATUS), self.read(Reg::EPC));
        let cleared = self.with(Binary::And, status, !2);
        self.write(Reg::STATUS, cleared);
        self.uncounted += 1;
        self.count();
        self.miss(address);
    }

    /// A branch or a jump, with its delay slot. An exit from the slot starts again at the jump.
    fn transfer(&mut self, id: NodeId, block: &flow::Block, op: Op) {
        let (test, link, tested) = match op {
            Op::Branch { condition, link, .. } => (self.condition(condition), link, condition.left),
            Op::JumpRegister { target, link } => (self.read(target), link, target),
            _ => unreachable!("only jumps are passed here"),
        };
        let mut return_address = self.word(block.next);
        if link != Reg::ZERO
            && matches!(op, Op::Branch { .. })
            && self.target.rules.links_only_when_taken
            && self.function.bits(test) != Some(1)
        {
            let old = self.read(link);
            return_address = self.select(test, return_address, old);
        }
        self.set(link, return_address);
        if block.has_slot {
            self.address += 4;
            self.straight(self.scope.blocks.ops[block.words.end]);
            self.address = self.restart;
        }
        self.uncounted += 1 + u64::from(block.has_slot);
        self.count();
        let Op::Branch { target, .. } = op else { return self.jump_indirectly(id, test) };
        if target == block.next || self.function.bits(test).is_some() {
            return self.jump(id, if self.function.bits(test) == Some(0) { block.next } else { target });
        }
        let [yes, no] = [(true, target), (false, block.next)].map(|(is_taken, address)| {
            self.arm(|this| {
                this.settle(tested, test, is_taken);
                this.jump(id, address);
            })
        });
        self.finish(End::Branch(test, yes, no));
    }

    /// After `slt` and a branch on it, the register is a constant, and the comparison need not be kept.
    fn settle(&mut self, register: Reg, test: Value, is_taken: bool) {
        let Some(held) = self.registers[register.index()] else { return };
        let is_same = match (self.function[held].inst, self.function[test].inst) {
            (Inst::Binary(Binary::Compare(_) | Binary::FloatCompare(_), ..), _) if held == test => true,
            (Inst::Binary(Binary::FloatCompare(_), ..), Inst::Binary(Binary::Compare(Comparison::Eq), left, right))
                if left == held && self.function.bits(right) == Some(0) =>
            {
                false
            }
            (Inst::Binary(Binary::Compare(comparison), left, right), other)
                if other == Inst::Binary(Binary::Compare(crate::optimise::fold::negated(comparison)), left, right) =>
            {
                false
            }
            _ => return,
        };
        let known = self.word((is_same == is_taken).into());
        self.set(register, known);
    }
}
