//! Entries, blocks, branches and jumps.

use mipsc_core::isa::{Comparison, Op, Reg, RegSet};
use mipsc_native::contract::Exit;

use super::unaligned::{Joined, join_halves};
use super::{Lifter, Scope, no_registers};
use crate::translate::flow::{self, Ending, JUMP_TARGET, NodeId};
use crate::translate::ir::fold::negated;
use crate::translate::ir::{Binary, BlockId, End, Inst, Mode, Type, Value};

impl Lifter<'_> {
    fn is_table(&self, id: NodeId) -> bool {
        self.scope.blocks.all[self.scope.graph.nodes[id].block].ending == Ending::Table
    }

    /// Whether there is more than one way into the node at this position.
    fn is_join(&self, at: usize) -> bool {
        let Scope { region, .. } = self.scope;
        self.order.predecessors[at].len() + usize::from(region.entries.binary_search(&region.nodes[at]).is_ok()) > 1
    }

    /// Whether a node checks the step limit. Every cycle passes through one that does.
    fn is_latch(&self, id: NodeId) -> bool {
        let Scope { region, .. } = self.scope;
        let at = region.positions[&id];
        // A shared table has no instruction to stop at, so the jumps to it check instead.
        self.order.successors[at]
            .iter()
            .any(|&next| self.order.is_backward(at, next) || self.is_table(region.nodes[next]))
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
        self.function.blocks[arm].is_cold = self.function.blocks[self.block].is_cold;
        let (block, registers) = (std::mem::replace(&mut self.block, arm), self.registers.clone());
        lift(self);
        (self.block, self.registers) = (block, registers);
        arm
    }

    pub(super) fn entries(&mut self) {
        let Scope { blocks, graph, region, .. } = *self.scope;
        self.address = blocks.all[graph.nodes[region.nodes[0]].block].address;
        self.block = self.function.add_block(self.address);
        let number = self.emit(Inst::Entry, Type::I32);
        let mut cases: Vec<(u32, BlockId)> = Vec::new();
        for (position, &id) in region.entries.iter().enumerate() {
            cases.push((position as u32, self.arm(|this| this.arrive(id))));
        }
        let default = self.arm(|_| {});
        self.finish(if let [(_, only)] = cases[..] {
            End::Goto(only, Vec::new())
        } else {
            End::Switch(number, cases, default)
        });
    }

    /// Goes to a node from outside the region, with nothing known.
    fn arrive(&mut self, id: NodeId) {
        self.address = self.scope.blocks.all[self.scope.graph.nodes[id].block].address;
        self.restart = self.address;
        let budget = self.budget();
        self.check_budget(budget, Exit::Jump);
        let at = self.scope.region.positions.get(&id).copied();
        if self.target.assumed_stack.is_some() && at.is_some_and(|at| self.carried[at].contains(Reg::SP)) {
            let pointer = self.get(Reg::SP);
            self.assume_on_stack(pointer);
            if id == 0 && at.is_some_and(|at| !self.is_join(at)) && !self.scope.graph.nodes[0].is_resumable {
                self.assume_first_frame(pointer);
            }
        }
        self.assume_constants(id);
        self.goto(id);
    }

    /// Gives the registers that a node of this region needs the constants that they are guessed to hold.
    fn assume_constants(&mut self, id: NodeId) {
        let Scope { constants, graph, region, .. } = *self.scope;
        for register in region.positions.get(&id).map_or(RegSet::EMPTY, |&at| self.carried[at]).iter() {
            constants.held(graph.nodes[id].block, register).inspect(|&guess| self.assume_holds(register, guess));
        }
    }

    fn goto(&mut self, id: NodeId) {
        let Some(&at) = self.scope.region.positions.get(&id) else {
            return self.leave(Exit::Enter, self.scope.entry_numbers[&id]);
        };
        if !self.is_join(at) {
            return self.pending.push((id, self.block, self.registers.clone()));
        }
        let carried = self.carried[at];
        let join = self.joins[at].unwrap_or_else(|| {
            let address = self.scope.blocks.all[self.scope.graph.nodes[id].block].address;
            let (block, mut registers) = (self.function.add_block(address), no_registers());
            for variable in carried.iter() {
                let parameter = self.function.add_parameter(block, self.target.type_of(variable));
                registers[variable.index()] = Some(parameter);
                if self.written.contains(variable) {
                    self.function.append(block, Inst::Set(variable, parameter), Type::I32, address);
                }
            }
            self.joins[at] = Some(block);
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
                // An address with no code may be the end of the program, which the interpreter has to judge.
                let (is_end, address) = (self.target.program.index_of(address).is_none(), self.word(address));
                if is_end { self.jump_out(address) } else { self.miss(from, address) }
            }
        }
    }

    /// Records which jump this is, for the report if it leads nowhere.
    fn note_jump(&mut self) {
        let jump = self.word(self.restart);
        self.effect(Inst::Set(Reg::LAST_JUMP, jump));
    }

    fn jump_out(&mut self, address: Value) {
        self.note_jump();
        self.finish(End::Leave(Exit::Jump, address));
    }

    /// Goes to an address that the node has no edge for.
    fn miss(&mut self, from: NodeId, address: Value) {
        let node = &self.scope.graph.nodes[from];
        match node.back {
            Some(back) if node.is_far => self.call_far(address, back),
            _ if self.target.is_optimistic && !node.may_leave => self.finish(End::Restart),
            _ if self.is_table(from) => self.finish(End::Leave(Exit::Jump, address)),
            _ => self.jump_out(address),
        }
    }

    fn call_far(&mut self, target: Value, back: NodeId) {
        let resumes_at = self.scope.blocks.all[self.scope.graph.nodes[back].block].address;
        let (address, restart) = (self.address, self.restart);
        self.note_jump();
        self.effect(Inst::FarCall { target, resumes_at });
        self.registers = no_registers();
        self.arrive(back);
        (self.address, self.restart) = (address, restart);
    }

    fn jump_indirectly(&mut self, from: NodeId, address: Value) {
        if let [(_, table)] = self.scope.graph.nodes[from].edges[..]
            && !self.is_table(from)
            && self.is_table(table)
        {
            self.note_jump();
            self.set(JUMP_TARGET, address);
            return self.goto(table);
        }
        if let Some(known) = self.function.bits(address) {
            return self.jump(from, known as u32);
        }
        let edges = &self.scope.graph.nodes[from].edges;
        let cases = edges.iter().map(|&(case, next)| (case, self.arm(|this| this.goto(next)))).collect();
        let default = self.arm(|this| this.miss(from, address));
        self.finish(End::Switch(address, cases, default));
    }

    pub(super) fn node(&mut self, id: NodeId) {
        let blocks = self.scope.blocks;
        let block = &blocks.all[self.scope.graph.nodes[id].block];
        (self.address, self.restart) = (block.address, block.address);
        self.function.blocks[self.block].is_cold = self.scope.graph.nodes[id].is_cold;
        if block.ending == Ending::Table {
            let address = self.get(JUMP_TARGET);
            return self.jump_indirectly(id, address);
        }
        if self.follows_call.contains(&id) {
            self.assume_constants(id);
        }
        if self.target.mode == Mode::Profile {
            self.effect(Inst::Count(block.words.start as u32));
        }
        let budget = self.budget().filter(|_| self.is_latch(id));
        let joined = if self.target.is_optimistic { join_halves(&blocks.ops[block.words.clone()]) } else { Vec::new() };
        for index in block.words.clone() {
            self.address = blocks.program.text[index].address;
            self.restart = self.address;
            // Checking late means that the temporaries of the previous turn need not be kept for the exit.
            if index + 1 == block.words.end {
                self.check_budget(budget, if self.target.mode == Mode::Profile { Exit::Step } else { Exit::Jump });
            }
            match blocks.ops[index] {
                _ if block.is_stepped && index + 1 == block.words.end => {
                    return if self.target.is_optimistic {
                        self.finish(End::Restart)
                    } else {
                        self.leave(Exit::Step, self.address)
                    };
                }
                op @ (Op::Branch { .. } | Op::JumpRegister { .. }) => return self.transfer(id, block, op),
                Op::ReturnFromException => return self.return_from_exception(id),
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

    fn return_from_exception(&mut self, id: NodeId) {
        let (status, address) = (self.read(Reg::STATUS), self.read(Reg::EPC));
        let cleared = self.with(Binary::And, status, !2);
        self.write(Reg::STATUS, cleared);
        self.uncounted += 1;
        self.count();
        self.miss(id, address);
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
        if let Some(pointer) = self.registers[Reg::SP.index()].filter(|_| block.may_return && self.target.is_optimistic)
        {
            self.effect(Inst::Release(pointer));
        }
        let Op::Branch { target, .. } = op else { return self.jump_indirectly(id, test) };
        if target == block.next || self.function.bits(test).is_some() {
            return self.jump(id, if self.function.bits(test) == Some(0) { block.next } else { target });
        }
        let [yes, no] = [(true, target), (false, block.next)].map(|(is_taken, address)| {
            self.arm(|this| {
                this.function.blocks[this.block].is_usual = block.usual == Some(address);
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
