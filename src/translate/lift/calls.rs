//! The ways into and out of a host function: its start, its calls and its returns.
//!
//! A call passes the registers of [`ARGUMENTS`] in host registers, and the others in their homes. A return gives
//! back `$v0`, `$sp`, and the address that the guest has jumped to, which the caller compares with what it expects.

use mipsc_core::isa::{Comparison, Reg, RegSet, Width};
use mipsc_native::contract::{ARGUMENTS, Exit, JUMP_TARGET, PASSED_ON, Returned};

use super::{Lifter, Scope, no_variables};
use crate::translate::flow::{Callee, NodeId, SCRATCH};
use crate::translate::ir::{Binary, CallSite, Check, End, Failure, Inst, Style, Type, Value, leaks};

/// The registers that a return gives back in host registers.
const RESULTS: RegSet = RegSet::of(&[Reg::V0, Reg::SP]);
/// Optimistic code has no use for the places of `$ra` among the arguments and of `$sp` among the results.
const COUNTER_ARGUMENT: u8 = 1;
const COUNTER_RESULT: u8 = Returned::StackPointer as u8;
/// Each call is followed by a test for each landing, so only this many have one.
const MOST_LANDINGS: usize = 8;

impl Lifter<'_> {
    pub(super) fn start(&mut self) {
        let Scope { blocks, graph, plan, .. } = self.scope;
        let first = graph.entries.first().map(|&id| graph.nodes[id].block);
        first.inspect(|&block| self.move_to(blocks.all[block].address));
        self.block = self.function.add_block(self.address);
        self.function.returned = self.target.variables(self.registers.returned) - RESULTS;
        let is_first = first.is_some() && first == blocks.at(blocks.program.entry) && !graph.is_region();
        self.function.returns_status = is_first || !self.target.is_optimistic();
        let parameters =
            first.and_then(|block| plan.function_at(block)).map_or(RegSet::of(&ARGUMENTS), |it| self.parameters(it));
        for (position, register) in ARGUMENTS.into_iter().enumerate().filter(|it| parameters.contains(it.1)) {
            let value = self.emit(Inst::Received(position as u8), Type::I32);
            self.set(register, value);
        }
        self.first_pointer = self.get(Reg::SP);
        if let Some(counter) = self.counter(first.and_then(|block| plan.function_at(block))) {
            self.function.returns_counter = true;
            self.receive_counter(counter, COUNTER_ARGUMENT);
        }
        match graph.entries[..] {
            [] => self.pass_back(),
            [only] if !graph.is_region() => self.start_at(only, is_first),
            _ => self.choose_entry(),
        }
    }

    /// The function with no entries is what the runtime's table has for an address that starts no function. It
    /// returns that address, as if the guest had jumped there, for some caller or the runtime to go on from. In
    /// compiler output it has the runtime run what is there.
    fn pass_back(&mut self) {
        if self.target.is_optimistic() {
            return self.finish(End::Restart);
        }
        self.function.returned = RegSet::ALL - RESULTS;
        let address = self.get(JUMP_TARGET);
        self.function.is_resumed = self.target.style == Style::Conventional;
        if self.scope.plan.is_partial {
            return self.finish(End::Leave(Exit::Cold, address));
        } else if self.function.is_resumed {
            return self.finish(End::Leave(Exit::Missed, address));
        }
        let status = self.status(address);
        self.give(status);
    }

    fn start_at(&mut self, id: NodeId, is_first: bool) {
        let Scope { blocks, graph, .. } = self.scope;
        if graph.nodes.iter().any(|node| !node.calls.is_empty()) {
            self.check_host_room();
        }
        match self.target.style {
            Style::Exact if is_first => self.assume_first_frame(),
            Style::Exact => {}
            Style::Conventional => {
                let mut ops = graph.nodes.iter().flat_map(|node| blocks.ops_of(&blocks.all[node.block]));
                self.function.frame = Some(self.first_pointer);
                // Code that starts in the middle of a function finds a frame that may have leaked already.
                let is_whole = blocks.is_declared(graph.nodes[id].block);
                self.function.is_resumed = is_whole;
                self.function.hides_frame = is_whole && !ops.any(|&op| leaks(op, self.target.habits.frame_registers));
            }
            Style::Optimistic => {
                self.check_frame_fits(is_first);
                self.function.frame = Some(self.emit(Inst::Frame, Type::I32));
                self.function.hides_frame = true;
            }
        }
        self.arrive(id);
    }

    fn choose_entry(&mut self) {
        let address = self.get(JUMP_TARGET);
        let entries = self.scope.graph.entries.iter();
        let cases = entries.map(|&id| (self.block_of(id).address, self.arm(|this| this.arrive(id)))).collect();
        let default = self.arm(|this| this.function.blocks[this.block].is_cold = true);
        self.finish(End::Switch(address, cases, default));
    }

    /// Goes to a node from other code, which may have used up the budget or moved `$sp` anywhere.
    fn arrive(&mut self, id: NodeId) {
        self.move_to(self.block_of(id).address);
        let budget = self.budget();
        self.check_budget(budget, Exit::Jump);
        if self.uses_stack {
            let pointer = self.get(Reg::SP);
            self.assume_on_stack(pointer);
        }
        self.goto(id);
    }

    /// The registers that a function of the plan takes in host registers.
    fn parameters(&self, function: usize) -> RegSet {
        let graph = &self.scope.plan.graphs[function];
        if graph.is_region() { RegSet::of(&ARGUMENTS) } else { self.scope.summaries.parameters(graph.nodes[0].block) }
    }

    fn counter(&self, function: Option<usize>) -> Option<u32> {
        let function = function.filter(|&function| !self.parameters(function).contains(Reg::RA))?;
        self.scope.plan.graphs[function].counter
    }

    fn pass_counter(&mut self, counter: u32, position: u8) {
        let address = self.word(counter);
        let value = self.load(address, Width::Word, false, Type::I32);
        self.effect(Inst::Argument(position, value));
    }

    /// The store changes nothing, but tells the passes what the word holds.
    fn receive_counter(&mut self, counter: u32, position: u8) {
        let value = self.emit(Inst::Received(position), Type::I32);
        let address = self.word(counter);
        self.store(address, Width::Word, value);
    }

    /// Passes a callee its arguments. Gives its number if that is known, and the registers that it is sure to take.
    fn pass_arguments(&mut self, callee: Callee, target: Value) -> (Option<usize>, RegSet) {
        let Scope { plan, summaries, .. } = self.scope;
        let function = if let Callee::Block(block) = callee { plan.function_at(block) } else { None };
        if function.is_none_or(|function| plan.graphs[function].is_region()) && !self.target.is_optimistic() {
            self.set(JUMP_TARGET, target);
        }
        if function.is_none() {
            self.note_jump();
            // Translated code has no use for a function's own address, but the interpreter finds the table by it.
            if matches!(callee, Callee::Block(block) if self.scope.blocks.reads_own_address(block)) {
                self.set(Reg::T9, target);
            }
        }
        if let Some(counter) = self.counter(function) {
            self.pass_counter(counter, COUNTER_ARGUMENT);
        }
        let links = RegSet::of(&[Reg::SP, Reg::RA]);
        let passed = match function {
            Some(function) => self.parameters(function),
            // The way to the interpreter puts each of these in its home, so none may be left undefined.
            None if self.target.style == Style::Exact || plan.is_partial => RegSet::of(&ARGUMENTS),
            None => (summaries.live_at(callee) | links) & RegSet::of(&ARGUMENTS),
        };
        let values: Vec<_> =
            (0..).zip(ARGUMENTS).filter(|it| passed.contains(it.1)).map(|it| (it.0, self.get(it.1))).collect();
        values.into_iter().for_each(|(position, value)| self.effect(Inst::Argument(position, value)));
        // In exact code the home of an argument that the callee ignores has to be right all the same.
        (function, if function.is_none() && self.target.style == Style::Exact { links } else { passed })
    }

    /// The homes that a callee may read only if it is interpreted. A function in an executable, and the code that gcc
    /// writes on the stack for a nested function, both find themselves through `$t9`.
    fn for_interpreter(&self, callee: Callee, function: Option<usize>) -> RegSet {
        let reads_address = match callee {
            Callee::Pointer => true,
            Callee::Block(block) => function.is_none() && self.scope.blocks.reads_own_address(block),
        };
        reads_address.then_some(Reg::T9).into_iter().collect()
    }

    /// The homes that a callee reads for its own purposes, whatever the guest's code does.
    fn bookkeeping(&self, function: Option<usize>) -> RegSet {
        match function {
            _ if self.target.is_optimistic() => RegSet::EMPTY,
            Some(function) if !self.scope.plan.graphs[function].is_region() => RegSet::EMPTY,
            _ => RegSet::of(&[JUMP_TARGET, Reg::LAST_JUMP]),
        }
    }

    fn add_site(&mut self, site: CallSite) -> u32 {
        self.function.calls.push(site);
        self.function.calls.len() as u32 - 1
    }

    pub(super) fn tail_call(&mut self, callee: Callee, target: Value) {
        let (function, taken) = self.pass_arguments(callee, target);
        let needed = match (self.target.style, callee) {
            (Style::Exact, _) => RegSet::ALL,
            (_, Callee::Pointer) if self.block_of(self.node).may_stray => RegSet::ALL,
            (_, Callee::Block(_)) => self.scope.summaries.live_at(callee) | self.for_interpreter(callee, function),
            // The address may be any of the node's other targets too, if its table has been changed.
            (_, Callee::Pointer) => self.registers.live_at_end[self.node] | self.for_interpreter(callee, function),
        };
        let reads = self.target.variables(needed - taken) | self.bookkeeping(function);
        let site = self.add_site(CallSite { callee: function, reads, ..CallSite::default() });
        self.finish(End::TailCall(site, target));
    }

    pub(super) fn call(&mut self, callee: Callee, target: Value) {
        let Scope { graph, frames, summaries, .. } = self.scope;
        let node = &graph.nodes[self.node];
        let block = self.block_of(self.node);
        let summary = summaries.of(callee);
        let after = self.registers.live_after_call[self.node];
        let writes = self.target.variables(summary.writes);
        // These stay in host registers across the call.
        let mut kept = summary.preserves & self.registers.kept[self.node] & (after | RegSet::of(&[Reg::SP]));
        if !self.target.is_optimistic() {
            kept = kept.iter().filter(|it| it.is_integer() && self.variables[it.index()].is_some()).collect();
        }
        let values: Vec<(Reg, Value)> = kept.iter().map(|register| (register, self.get(register))).collect();
        let (function, taken) = self.pass_arguments(callee, target);
        let needed = match self.target.style {
            Style::Exact => RegSet::ALL - taken,
            // If the call does not return here, other code goes on from its return, with the registers in their homes.
            Style::Conventional => {
                (summary.before(after) - (taken - after) - RegSet::of(&[Reg::SP]))
                    | self.for_interpreter(callee, function)
            }
            // The other half of a double may be wanted although the callee has written this one.
            Style::Optimistic => {
                let halves = (after - summary.writes).iter().filter(|&it| writes.contains(self.target.variable(it)));
                (summary.reads - taken) | halves.collect()
            }
        };
        let restores = self.target.style == Style::Conventional && graph.landings.is_empty();
        let restored = if restores { summary.preserves - RegSet::of(&[Reg::SP]) } else { RegSet::EMPTY };
        let frame = frames.map(|frames| (node.depth + frames.depth_at_call(block), frames.summary(callee)));
        let site = self.add_site(CallSite {
            callee: function,
            reads: self.target.variables(needed) | self.bookkeeping(function),
            writes,
            leaves_homes: (RegSet::ALL - writes - RegSet::of(&ARGUMENTS)) | restored,
            arguments: frame.map(|(depth, summary)| depth..depth + summary.reach),
        });
        self.effect(Inst::Call { site, target });
        writes.iter().for_each(|variable| self.variables[variable.index()] = None);
        self.evict();
        let value = self.emit(Inst::Received(Returned::Value as u8), Type::I32);
        let mut results = vec![(Reg::V0, value)];
        match frame {
            Some((depth, summary)) => {
                let Some(movement) = summary.movement else { return self.finish(End::Restart) };
                if let Some(counter) = self.counter(function) {
                    self.receive_counter(counter, COUNTER_RESULT);
                }
                let pointer = self.with(Binary::Add, self.first_pointer, (depth + movement) as u64);
                self.set(Reg::SP, pointer);
            }
            None => {
                results.push((Reg::SP, self.emit(Inst::Received(Returned::StackPointer as u8), Type::I32)));
                if !self.expect_return(block.continues.then_some(block.next), &results) {
                    return;
                }
            }
        }
        for (register, value) in results.into_iter().filter(|result| (writes - kept).contains(result.0)) {
            self.set(register, value);
        }
        for (register, value) in values {
            if restored.contains(register) {
                self.variables[register.index()] = Some(value)
            } else {
                self.set(register, value)
            }
        }
        match node.back {
            Some(back) => self.arrive(back),
            None => self.go_on_elsewhere(block.next),
        }
    }

    /// Forgets the values of the registers that are to be loaded afresh after a call.
    pub(super) fn evict(&mut self) {
        let evicted = self.target.evicted - self.registers.kept[self.node];
        evicted.iter().for_each(|register| self.variables[register.index()] = None);
    }

    /// Says that nothing will read the scratch registers that are not live here, whatever code runs next.
    pub(super) fn forget_scratch(&mut self) {
        if self.target.style == Style::Conventional {
            let live = self.target.variables(self.registers.live_at_end[self.node]);
            let site = self.add_site(CallSite { writes: SCRATCH - live, ..CallSite::default() });
            self.effect(Inst::Forget(site));
        }
    }

    /// Goes on after a call, in another function.
    fn go_on_elsewhere(&mut self, address: u32) {
        let Some(block) = self.scope.blocks.at(address).filter(|_| !self.target.is_optimistic()) else {
            return self.finish(End::Restart);
        };
        let target = self.word(address);
        self.tail_call(Callee::Block(block), target);
    }

    /// Deals with every status of a call but the return to `expected`, and says whether there is such a return.
    fn expect_return(&mut self, expected: Option<u32>, results: &[(Reg, Value)]) -> bool {
        let status = self.emit(Inst::Received(Returned::Status as u8), Type::I64);
        let Some(expected) = expected else {
            self.catch(status, results);
            return false;
        };
        let is_expected = self.with(Binary::Compare(Comparison::Eq), status, expected.into());
        if self.landings().next().is_none() {
            self.effect(Inst::Guard(Check::NonZero(is_expected), Failure::PassOn));
        } else {
            let strayed = self.arm(|this| this.catch(status, results));
            self.go_on_unless(is_expected, strayed, false);
        }
        true
    }

    /// Branches to `elsewhere` if a condition has this truth, and otherwise goes on in a new block.
    fn go_on_unless(&mut self, condition: Value, elsewhere: usize, truth: bool) {
        let rest = self.arm(|_| {});
        self.finish(if truth {
            End::Branch(condition, elsewhere, rest)
        } else {
            End::Branch(condition, rest, elsewhere)
        });
        self.block = rest;
    }

    /// The nodes that an exception or a `longjmp` out of the call that is being lifted may come to.
    fn landings(&self) -> impl Iterator<Item = NodeId> {
        let graph = self.scope.graph;
        graph.nodes[self.node].landing_pad.into_iter().chain(graph.landings.iter().copied().take(MOST_LANDINGS))
    }

    /// Goes to one of the function's landings if that is where a callee has jumped, and otherwise passes that on.
    fn catch(&mut self, status: Value, results: &[(Reg, Value)]) {
        self.function.blocks[self.block].is_cold = true;
        self.variables = no_variables();
        results.iter().for_each(|&(register, value)| self.set(register, value));
        let passed = self.with(Binary::Or, status, PASSED_ON);
        for landing in self.landings().collect::<Vec<NodeId>>() {
            // A recursive function has the same landing in each of its frames, so `$sp` has to say which is meant.
            let pointer = self.get(Reg::SP);
            let is_this_frame = self.binary(Binary::Compare(Comparison::Below), pointer, self.first_pointer);
            let address = u64::from(self.block_of(landing).address);
            let is_this_place = self.with(Binary::Compare(Comparison::Eq), passed, PASSED_ON | address);
            let lands = self.binary(Binary::And, is_this_frame, is_this_place);
            let landed = self.arm(|this| this.arrive(landing));
            self.go_on_unless(lands, landed, true);
        }
        self.give(passed);
    }

    /// The status for a jump to an address.
    fn status(&mut self, address: Value) -> Value {
        let high = self.word(Exit::Return as u32);
        self.binary(Binary::Pair, address, high)
    }

    fn give(&mut self, status: Value) {
        let value = self.get(Reg::V0);
        let pointer = self.get(Reg::SP);
        self.effect(Inst::Argument(Returned::Value as u8, value));
        self.effect(Inst::Argument(Returned::StackPointer as u8, pointer));
        self.finish(End::Return(status));
    }

    pub(super) fn return_to(&mut self, address: Value) {
        if !self.target.is_optimistic() {
            self.function.returned.insert(Reg::LAST_JUMP);
            self.note_jump();
            let status = self.status(address);
            return self.give(status);
        }
        if let Some(counter) = self.scope.graph.counter.filter(|_| self.function.returns_counter) {
            self.pass_counter(counter, COUNTER_RESULT);
        }
        if self.registers.returned.contains(Reg::V0) {
            let value = self.get(Reg::V0);
            self.effect(Inst::Argument(Returned::Value as u8, value));
        }
        let unread = self.function.constant(Type::I64, 0);
        self.finish(End::Return(unread));
    }
}
