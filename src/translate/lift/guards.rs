//! The ways to leave in the middle of a block: faults, the step budget, and assumptions about `$sp`.

use mipsc_core::isa::{Comparison, Reg};
use mipsc_native::contract::Exit;

use super::Lifter;
use crate::translate::ir::{Binary, Check, Failure, Inst, Value};

/// Specialised code takes a program's arguments to need no more stack than this.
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

    /// A check whose failure is no fault, but is more than specialised code can take.
    fn assume(&mut self, check: Check) {
        let leave = Failure::Leave(Exit::General, self.restart);
        self.guard(check, if self.target.is_optimistic { Failure::Restart } else { leave });
    }

    /// Checks that a value is what it was guessed to be, and gives the constant.
    pub(super) fn assume_equal(&mut self, value: Value, guess: u32) -> Value {
        self.assume(Check::Within(value, guess, guess));
        self.word(guess)
    }

    pub(super) fn assume_holds(&mut self, register: Reg, guess: u32) {
        let value = self.get(register);
        self.registers[register.index()] = Some(self.assume_equal(value, guess));
    }

    /// Leaves unless `$sp` may take this value in specialised code.
    pub(super) fn assume_on_stack(&mut self, pointer: Value) {
        let Some(stack) = self.target.assumed_stack else { return };
        for check in [Check::Within(pointer, stack.start as u32, i32::MAX as u32), Check::Aligned(pointer, 4)] {
            self.assume(check);
        }
    }

    /// At the start `$sp` is near its usual value. Knowing that proves that the frames of copied routines are mapped.
    pub(super) fn assume_first_frame(&mut self, pointer: Value) {
        let layout = &self.target.program.layout;
        let (usual, global) = (layout.stack_pointer, layout.global_pointer);
        let Some(first) = self.target.first_stack_pointer() else {
            return self.assume(Check::Within(pointer, usual - ARGUMENTS_SIZE, usual));
        };
        self.assume_holds(Reg::SP, first);
        self.assume_holds(Reg::GP, global);
    }

    /// Checks a new value of `$sp`, unless it is the old one plus a constant. The range analysis follows those.
    pub(super) fn keep_stack_assumption(&mut self, pointer: Value) {
        let base = |value| self.function.split(value).0;
        if self.registers[Reg::SP.index()].map(base) != Some(base(pointer)) {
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
