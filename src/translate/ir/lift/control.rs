//! Entries, blocks, branches and jumps.

use mipsc_core::isa::{Comparison, Op, Reg};
use mipsc_native::contract::Exit;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lifter, Scope, no_registers};
use crate::translate::flow::{self, Call, Ending, Graph, NodeId, Region};
use crate::translate::ir::fold::negated;
use crate::translate::ir::{Binary, BlockId, End, Inst, Mode, Type, Value};
use crate::translate::planted::{Bug, planted};

/// The nodes that several edges lead to, and the nodes with an edge that closes a cycle.
pub(super) fn joins_and_latches(
    graph: &Graph,
    region: &Region,
) -> (FxHashMap<NodeId, Option<BlockId>>, FxHashSet<NodeId>) {
    let inside: FxHashSet<NodeId> = region.nodes.iter().copied().collect();
    let (mut joins, mut latches, mut seen, mut open) =
        (FxHashMap::default(), FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    let mut stack: Vec<(NodeId, bool)> = region.entries.iter().map(|&id| (id, true)).collect();
    while let Some((id, is_arrival)) = stack.pop() {
        if !is_arrival {
            open.remove(&id);
        } else if seen.insert(id) {
            open.insert(id);
            let successors = || graph.nodes[id].edges.iter().map(|edge| edge.1).filter(|next| inside.contains(next));
            latches.extend(successors().any(|next| open.contains(&next)).then_some(id));
            stack.push((id, false));
            stack.extend(successors().map(|next| (next, true)));
        } else {
            joins.insert(id, None);
        }
    }
    (joins, latches)
}

impl Lifter<'_> {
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
        if self.target.assumed_stack.is_some() && self.carried.get(&id).is_some_and(|live| live.contains(Reg::SP)) {
            let pointer = self.get(Reg::SP);
            self.assume_on_stack(pointer);
            if id == 0 && !self.joins.contains_key(&id) {
                self.assume_first_frame(pointer);
            }
        }
        self.goto(id);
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

    /// For the report, should the jump lead nowhere.
    fn note_jump(&mut self) {
        let jump = self.word(self.restart);
        self.effect(Inst::Set(Reg::LAST_JUMP, jump));
    }

    fn miss(&mut self, address: Value) {
        self.note_jump();
        self.finish(End::Leave(Exit::Jump, address));
    }

    fn call_far(&mut self, from: NodeId, target: Value) {
        let (resumes_at, next) = self.scope.graph.nodes[from].edges[0];
        self.note_jump();
        self.effect(Inst::FarCall { target, resumes_at });
        if !planted(Bug::FarCalls) {
            self.registers = no_registers();
        }
        self.arrive(next);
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

    pub(super) fn node(&mut self, id: NodeId) {
        let blocks = self.scope.blocks;
        let block = &blocks.all[self.scope.graph.nodes[id].block];
        (self.address, self.restart) = (block.address, block.address);
        if self.target.mode == Mode::Profile {
            self.effect(Inst::Count(block.words.start as u32));
        }
        let budget = self.budget().filter(|_| self.latches.contains(&id));
        for index in block.words.clone() {
            self.address = blocks.program.text[index].address;
            self.restart = self.address;
            // By the end of a turn, the temporaries of the turn before are overwritten.
            if index + 1 == block.words.end {
                self.check_budget(budget, if self.target.mode == Mode::Profile { Exit::Step } else { Exit::Jump });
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
        if self.scope.graph.nodes[id].call == Call::Far {
            let target = if let Op::Branch { target, .. } = op { self.word(target) } else { test };
            return self.call_far(id, target);
        }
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
