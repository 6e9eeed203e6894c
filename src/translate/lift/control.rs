//! Blocks, branches and jumps within a function.

use mipsc_core::isa::{Comparison, Op, Reg};
use mipsc_native::contract::{Exit, JUMP_TARGET};

use super::unaligned::{Joined, join_halves};
use super::{Lifter, Scope, no_variables};
use crate::translate::flow::{self, Callee, Ending, NodeId};
use crate::translate::ir::fold::negated;
use crate::translate::ir::{Binary, BlockId, End, Inst, Mode, Style, Type, Value};

impl<'a> Lifter<'a> {
    pub(super) fn block_of(&self, id: NodeId) -> &'a flow::Block {
        &self.scope.blocks.all[self.scope.graph.nodes[id].block]
    }

    fn is_table(&self, id: NodeId) -> bool {
        self.block_of(id).ending == Ending::Table
    }

    /// Whether there is more than one way into a node.
    fn is_join(&self, id: NodeId) -> bool {
        let Scope { graph, .. } = self.scope;
        let before = &self.order.predecessors[id];
        let is_entry = graph.entries.binary_search(&id).is_ok();
        before.len() + usize::from(is_entry) > 1
            || graph.landings.contains(&id)
            || before.iter().any(|&caller| graph.nodes[caller].calls.len() > 1)
    }

    /// Whether a node checks the step limit. Every cycle passes through one that does.
    fn is_latch(&self, id: NodeId) -> bool {
        // A shared table has no instruction to stop at, so the jumps to it check instead.
        self.order.successors[id].iter().any(|&next| self.order.is_backward(id, next) || self.is_table(next))
    }

    pub(super) fn finish(&mut self, end: End) {
        let block = &mut self.function.blocks[self.block];
        block.end = end;
        block.address = self.address;
    }

    /// Lifts one way out of the current block, in a block of its own.
    pub(super) fn arm(&mut self, lift: impl FnOnce(&mut Self)) -> BlockId {
        let arm = self.function.add_block(self.address);
        self.function.blocks[arm].is_cold = self.function.blocks[self.block].is_cold;
        let block = std::mem::replace(&mut self.block, arm);
        let variables = self.variables.clone();
        let place = [self.address, self.restart];
        lift(self);
        self.block = block;
        self.variables = variables;
        [self.address, self.restart] = place;
        arm
    }

    pub(super) fn goto(&mut self, id: NodeId) {
        if !self.is_join(id) {
            return self.pending.push((id, self.block, self.variables.clone()));
        }
        let carried = self.registers.carried[id];
        let join = self.joins[id].unwrap_or_else(|| {
            let address = self.block_of(id).address;
            let block = self.function.add_block(address);
            let mut variables = no_variables();
            let changed = self.changed();
            for variable in carried.iter() {
                let parameter = self.function.add_parameter(block, self.target.type_of(variable));
                variables[variable.index()] = Some(parameter);
                if changed.contains(variable) {
                    self.function.append(block, Inst::Set(variable, parameter), Type::I32, address);
                }
            }
            self.joins[id] = Some(block);
            self.pending.push((id, block, variables));
            block
        });
        let arguments = carried.iter().map(|variable| self.get(variable)).collect();
        self.finish(End::Goto(join, arguments));
    }

    /// Goes on at a known address.
    fn jump(&mut self, address: u32) {
        let Scope { blocks, graph, .. } = self.scope;
        let node = &graph.nodes[self.node];
        let target = self.word(address);
        match (node.edges.iter().find(|edge| edge.0 == address), blocks.at(address).map(Callee::Block)) {
            (Some(&(_, next)), _) => self.goto(next),
            (_, Some(callee)) if node.calls.contains(&callee) => self.call(callee, target),
            (_, Some(callee)) if node.tail_calls.contains(&callee) => self.tail_call(callee, target),
            // An address with no code may be the end of the program, which the interpreter has to judge.
            _ if blocks.program.index_of(address).is_none() && !node.returns => self.leave(Exit::Jump, target),
            _ => self.jump_elsewhere(target),
        }
    }

    /// Records which jump this is, for the report if it leads nowhere.
    pub(super) fn note_jump(&mut self) {
        // The jumps that share a table have each recorded themselves, except in compiler output, whose tables hold.
        if !self.is_table(self.node) || self.target.style == Style::Conventional {
            let jump = self.word(self.restart);
            self.effect(Inst::Set(Reg::LAST_JUMP, jump));
        }
    }

    /// Gives control to the runtime, to go on at an address.
    fn leave(&mut self, exit: Exit, address: Value) {
        // Optimistic code leaves only to end the run, and only its first function has a caller that would know.
        if self.target.is_optimistic() && !(exit == Exit::Jump && self.function.returns_status) {
            return self.finish(End::Restart);
        }
        if exit != Exit::Step {
            self.note_jump();
        }
        self.finish(End::Leave(exit, address));
    }

    /// Goes to an address that is none of those that the node expects.
    fn jump_elsewhere(&mut self, address: Value) {
        let node = &self.scope.graph.nodes[self.node];
        match () {
            () if node.calls.contains(&Callee::Pointer) => self.call(Callee::Pointer, address),
            () if node.tail_calls.contains(&Callee::Pointer) => self.tail_call(Callee::Pointer, address),
            () if node.returns => self.return_to(address),
            () => {
                if !self.block_of(self.node).may_stray {
                    self.forget_scratch();
                }
                self.leave(Exit::Missed, address)
            }
        }
    }

    fn jump_indirectly(&mut self, address: Value) {
        let Scope { blocks, graph, .. } = self.scope;
        let node = &graph.nodes[self.node];
        let block = self.block_of(self.node);
        if block.table.is_some() {
            if self.target.style != Style::Conventional {
                self.note_jump();
            }
            self.set(JUMP_TARGET, address);
            return self.goto(node.edges[0].1);
        }
        // The proof of the frames has shown where a return goes.
        if block.may_return && self.target.is_optimistic() {
            return match node.edges.first() {
                Some(&(_, back)) => self.goto(back),
                None if node.returns => self.return_to(address),
                None => self.finish(End::Restart),
            };
        }
        if let Some(known) = self.function.bits(address) {
            return self.jump(known as u32);
        }
        let start = |callee: &Callee| if let Callee::Block(at) = *callee { Some(blocks.all[at].address) } else { None };
        let outside = if block.is_call() { &node.calls } else { &node.tail_calls };
        let mut cases: Vec<(u32, BlockId)> = Vec::new();
        cases.extend(node.edges.iter().map(|&(case, next)| (case, self.arm(|this| this.goto(next)))));
        cases.extend(outside.iter().filter_map(start).map(|case| (case, self.arm(|this| this.jump(case)))));
        if cases.is_empty() {
            return self.jump_elsewhere(address);
        }
        // A guess about a call through a pointer is often wrong. Any other is seldom so.
        let default = self.arm(|this| {
            this.function.blocks[this.block].is_cold |= !node.calls.contains(&Callee::Pointer);
            this.jump_elsewhere(address)
        });
        self.function.case_tables.extend(block.case_table.map(|table| (self.address, table)));
        self.finish(End::Switch(address, cases, default));
    }

    pub(super) fn lift_node(&mut self, id: NodeId) {
        let Scope { blocks, graph, .. } = self.scope;
        let block = self.block_of(id);
        self.node = id;
        self.move_to(block.address);
        self.function.blocks[self.block].is_cold = graph.nodes[id].is_cold;
        if block.ending == Ending::Table {
            let address = self.get(JUMP_TARGET);
            return self.jump_indirectly(address);
        }
        // A region has too many entries to check at each of them.
        if graph.is_region() && !graph.nodes[id].calls.is_empty() {
            self.check_host_room();
        }
        if self.target.mode == Mode::Profile {
            self.effect(Inst::Count(block.words.start as u32));
        }
        let budget = self.budget().filter(|_| self.is_latch(id));
        let may_join = self.target.style != Style::Exact;
        let joined =
            if may_join { join_halves(&blocks.ops[block.words.clone()], blocks.program.order) } else { Vec::new() };
        for index in block.words.clone() {
            self.move_to(blocks.program.text[index].address);
            let is_last = index + 1 == block.words.end;
            // Checking late means that the temporaries of the previous turn need not be kept for the exit.
            if is_last {
                self.check_budget(budget, if self.target.mode == Mode::Profile { Exit::Step } else { Exit::Jump });
            }
            match blocks.ops[index] {
                _ if block.is_stepped && is_last => {
                    self.count();
                    let address = self.word(self.address);
                    return self.leave(Exit::Step, address);
                }
                op @ (Op::Branch { .. } | Op::JumpRegister { .. }) => return self.transfer(block, op),
                Op::ReturnFromException => return self.return_from_exception(),
                Op::Syscall => {
                    self.service();
                    if block.ending == Ending::Out {
                        // The service was an exit, which never returns.
                        return self.finish(End::Unreachable);
                    }
                }
                op => self.straight(match joined.get(index - block.words.start) {
                    Some(&Some(Joined::Whole(whole))) => whole,
                    Some(Some(Joined::Nothing)) => Op::Nop,
                    _ => op,
                }),
            }
        }
        self.count();
        self.jump(block.next);
    }

    pub(super) fn move_to(&mut self, address: u32) {
        self.address = address;
        self.restart = address;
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
        let status = self.read(Reg::STATUS);
        let address = self.read(Reg::EPC);
        let cleared = self.with(Binary::And, status, !2);
        self.write(Reg::STATUS, cleared);
        self.uncounted += 1;
        self.count();
        self.leave(Exit::Jump, address);
    }

    /// A branch or a jump, with its delay slot. An exit from the slot starts again at the jump.
    fn transfer(&mut self, block: &flow::Block, op: Op) {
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
        if block.may_return && self.scope.graph.nodes[self.node].is_inlined && self.target.style == Style::Conventional
        {
            let pointer = self.get(Reg::SP);
            self.effect(Inst::Release(pointer));
        }
        let Op::Branch { target, .. } = op else { return self.jump_indirectly(test) };
        if target == block.next || self.function.bits(test).is_some() {
            return self.jump(if self.function.bits(test) == Some(0) { block.next } else { target });
        }
        let [yes, no] = [(true, target), (false, block.next)].map(|(is_taken, address)| {
            self.arm(|this| {
                this.function.blocks[this.block].is_usual = this.scope.graph.nodes[this.node].usual == Some(address);
                this.settle(tested, test, is_taken);
                this.jump(address);
            })
        });
        self.finish(End::Branch(test, yes, no));
    }

    /// After `slt` and a branch on it, the register is a constant, and the comparison need not be kept.
    fn settle(&mut self, register: Reg, test: Value, is_taken: bool) {
        let Some(held) = self.variables[register.index()] else { return };
        let is_same = match (self.function[held].inst, self.function[test].inst) {
            (Inst::Binary(Binary::Compare(_) | Binary::FloatCompare(_), ..), _) if held == test => true,
            (Inst::Binary(Binary::FloatCompare(_), ..), Inst::Binary(Binary::Compare(Comparison::Eq), left, right))
                if left == held && self.function.bits(right) == Some(0) =>
            {
                false
            }
            (Inst::Binary(Binary::Compare(comparison), left, right), other)
                if other == Inst::Binary(Binary::Compare(negated(comparison)), left, right) =>
            {
                false
            }
            _ => return,
        };
        let known = self.word((is_same == is_taken).into());
        self.set(register, known);
    }
}
