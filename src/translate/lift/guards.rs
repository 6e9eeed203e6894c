//! The ways to leave in the middle of a block: faults, the step budget, and assumptions about `$sp`.

use mipsc_core::isa::{Comparison, Reg};
use mipsc_native::contract::Exit;

use super::{Lifter, Scope};
use crate::translate::flow::{Callee, Node};
use crate::translate::ir::{Binary, Check, Failure, Inst, Style, Value};

/// Exact code takes a program's arguments to need no more stack than this.
const ARGUMENTS_SIZE: u32 = 32 << 10;

impl Lifter<'_> {
    /// Subtracts the instructions lifted since the last count from the *budget*: the steps that may still run.
    pub(super) fn count(&mut self) {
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

    pub(super) fn guard(&mut self, check: Check, failure: Failure) {
        if failure != Failure::Trap {
            self.count();
        }
        self.effect(Inst::Guard(check, failure));
    }

    /// A check whose failure is the instruction's fault. It comes before any of its effects.
    pub(super) fn require(&mut self, check: Check) {
        self.guard(
            check,
            if self.target.faults_resume { Failure::Leave(Exit::Step, self.restart) } else { Failure::Trap },
        );
    }

    /// A check whose failure is no fault, but a wrong guess.
    pub(super) fn assume(&mut self, check: Check) {
        let leave = Failure::Leave(Exit::Failed, self.restart);
        self.guard(check, if self.target.is_optimistic() { Failure::Restart } else { leave });
    }

    /// Calls may nest deeper than the host's stack has room for. Leaving empties that stack, and the guest's own
    /// still says where each return goes.
    pub(super) fn check_host_room(&mut self) {
        let leave = Failure::Leave(Exit::Jump, self.restart);
        self.guard(Check::HostRoom, if self.target.is_optimistic() { Failure::Restart } else { leave });
    }

    /// Leaves unless `$sp` may take this value in exact code.
    pub(super) fn assume_on_stack(&mut self, pointer: Value) {
        let Some(stack) = self.target.assumed_stack.filter(|_| self.target.style == Style::Exact) else { return };
        for check in [Check::Within(pointer, stack.start as u32, i32::MAX as u32), Check::Aligned(pointer, 4)] {
            self.assume(check);
        }
    }

    /// At the start `$sp` is near its usual value. Knowing that proves that the frames of inlined routines are mapped.
    pub(super) fn assume_first_frame(&mut self) {
        let usual = self.target.program.layout.stack_pointer;
        // A start that is called or jumped to may have any `$sp`.
        let start = Callee::Block(self.scope.graph.nodes[0].block);
        let is_reached = self.scope.plan.graphs.iter().any(|graph| graph.callees().any(|callee| callee == start));
        if self.target.assumed_stack.is_some() && self.uses_stack && !is_reached {
            self.assume(Check::Within(self.first_pointer, usual - ARGUMENTS_SIZE, usual));
        }
    }

    /// Optimistic code may drop the store that would have run off the stack, so it checks its whole frame at once.
    /// The first function also checks all that any other may reach above its own frame.
    pub(super) fn check_frame_fits(&mut self, is_first: bool) {
        let Scope { blocks, graph, frames: Some(frames), .. } = self.scope else { return };
        let lowest_of = |node: &Node| {
            let block = &blocks.all[node.block];
            let accesses = (block.words.start..block.words.start + block.size()).filter_map(|at| frames.offset_of(at));
            node.depth + accesses.fold(frames.depth_at_call(block), i32::min)
        };
        let lowest = graph.nodes.iter().map(lowest_of).fold(0, i32::min);
        let stack = self.target.program.layout.stack;
        let reach = if is_first { frames.summary(Callee::Block(graph.nodes[0].block)).reach } else { 0 };
        let highest = if is_first { (stack.end - reach.max(4) as u64) as u32 } else { i32::MAX as u32 };
        self.assume(Check::Within(self.first_pointer, (stack.start as u32).wrapping_sub(lowest as u32), highest));
    }

    /// Checks a new value of `$sp`, unless it is the old one plus a constant. The range analysis follows those.
    pub(super) fn keep_stack_assumption(&mut self, pointer: Value) {
        let base = |value| self.function.split(value).0;
        if self.variables[Reg::SP.index()].map(base) != Some(base(pointer)) {
            self.assume_on_stack(pointer);
        }
    }

    /// The budget, if there is a step limit. Code leaves while a reserve remains, so it need not check each step.
    pub(super) fn budget(&mut self) -> Option<Value> {
        self.target.program.settings.has_budget().then(|| self.get(Reg::BUDGET))
    }

    pub(super) fn check_budget(&mut self, budget: Option<Value>, exit: Exit) {
        if let Some(budget) = budget {
            let has_enough = self.with(Binary::Compare(Comparison::Gt), budget, self.scope.reserve);
            self.guard(Check::NonZero(has_enough), Failure::Leave(exit, self.restart));
        }
    }
}
