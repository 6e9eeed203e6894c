//! Finishes a call that its native code cannot, without disturbing the callers.
//!
//! A function of compiler output that meets something unexpected, or has yet to be compiled, calls this in place of
//! leaving. The interpreter goes on
//! with it, and runs its own calls in native code. When it returns, so does this, and the callers, whose frames are
//! still on the host's stack, go on in fast code.

use mipsc_core::interpret::Interpreter;
use mipsc_core::isa::{Op, Reg};
use mipsc_core::machine::Machine;
use mipsc_core::stop::Stop;

use super::Dispatcher;
use crate::contract::{Exit, PASSED_ON};
use crate::os::{self, native_convention};

/// After this many instructions, it is worth making the interpreter's threaded code.
const WARM_UP: u64 = 20_000;

native_convention!(type Resume = fn(&mut Dispatcher, u64, u32) -> u64);

native_convention! {
    fn resume(dispatcher: &mut Dispatcher, status: u64, first_pointer: u32) -> u64 {
        // Code that can go on from any block is faster than the interpreter, even if it has yet to be compiled.
        let has_better = dispatcher.version.defers_recovery && dispatcher.native.fallback.is_some();
        if has_better || (&raw const status).addr() <= dispatcher.machine.memory.state().stack_floor {
            return status;
        }
        dispatcher.finish_call(status, first_pointer).unwrap_or_else(|stop| {
            dispatcher.machine.pending = Some(stop);
            Exit::Stop.status(dispatcher.machine.pc)
        })
    }
}

pub(super) fn entry_point() -> usize {
    resume as Resume as usize
}

impl<'p> Dispatcher<'_, 'p> {
    /// Where the interpreter has much to do, runs it at full speed up to the next call, return or entry at most.
    pub(super) fn hurry(&mut self) {
        let steps = match &self.profiler {
            Some(profiler) => profiler.unwatched_steps(self.machine),
            None if self.version.is_exact || self.machine.interpreted < WARM_UP => return,
            None => WARM_UP,
        };
        let (interpreter, machine) = self.pausing_interpreter();
        interpreter.run_to_pause(machine, steps);
    }

    /// The interpreter, set to pause at each call, return and entry.
    pub(super) fn pausing_interpreter(&mut self) -> (&mut Interpreter, &mut Machine<'p>) {
        let interpreter = self.interpreter.get_or_insert_with(|| Interpreter::new(self.machine));
        if interpreter.pause_at_calls() {
            self.version.entries.iter().for_each(|entry| interpreter.add_pause(self.machine, entry.word as usize));
        }
        (interpreter, self.machine)
    }

    /// Interprets one instruction with its delay slot, and says what it was.
    fn step_whole(&mut self) -> Result<Op, Stop> {
        os::check_interruption()?;
        let (interpreter, machine) = self.interpreter();
        let op = interpreter.fetch(machine).unwrap_or(Op::Nop);
        self.step()?;
        while self.machine.delayed_jump.is_some() {
            self.step()?;
        }
        Ok(op)
    }

    /// Goes on from a status until the function that began with `first_pointer` in `$sp` has been left.
    fn finish_call(&mut self, mut status: u64, first_pointer: u32) -> Result<u64, Stop> {
        // A function with no frame of its own has the same `$sp` at its callee's return as at its own.
        let mut is_in_call = false;
        loop {
            let exit = Exit::of(status).0;
            self.machine.pc = Exit::of(status).1;
            let pointer = self.machine.memory.get(Reg::SP);
            if Exit::is_return(status) && pointer >= first_pointer {
                if pointer > first_pointer {
                    return Ok(status | PASSED_ON);
                } else if !std::mem::take(&mut is_in_call) {
                    return Ok(status);
                }
            } else if !matches!(exit, Exit::Return | Exit::Missed | Exit::Step | Exit::Cold) {
                return Ok(status);
            }
            self.count(status);
            let mut must_step = exit == Exit::Step;
            status = loop {
                if let Some(entry) = self.entry().filter(|_| !must_step) {
                    break self.call(entry);
                }
                must_step = false;
                self.sample()?;
                let op = self.step_whole()?;
                // The callers' code rounds only to the nearest, so they have to give way too.
                if !self.machine.rounds_to_nearest() {
                    return Ok(Exit::Jump.status(self.machine.pc));
                }
                is_in_call |= op.is_call() && self.machine.memory.get(Reg::SP) >= first_pointer;
                if op.is_return() {
                    break Exit::Return.status(self.machine.pc);
                }
                self.hurry();
            };
        }
    }
}
