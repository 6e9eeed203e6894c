//! The calling convention: temporaries across calls, saved registers, and `$ra`.

use std::collections::VecDeque;

use super::Finding;
use crate::isa::{Op, Reg, RegSet};
use crate::machine::Machine;

/// Older calls go unchecked, which bounds the memory that runaway recursion takes.
const MOST_FRAMES: usize = 1 << 18;
const DEEPEST_RETURN: usize = 64;

/// `$s0` to `$s7`, `$gp`, `$sp` and `$fp`.
pub const SAVED: [Reg; 11] =
    [Reg(16), Reg(17), Reg(18), Reg(19), Reg(20), Reg(21), Reg(22), Reg(23), Reg::GP, Reg::SP, Reg::FP];
/// `$a0` to `$a3` and `$t0` to `$t9`.
#[rustfmt::skip]
const TEMPORARY: RegSet = RegSet::of(&[
    Reg(4), Reg(5), Reg(6), Reg(7), Reg(8), Reg(9), Reg(10), Reg(11), Reg(12), Reg(13), Reg(14), Reg(15), Reg(24), Reg(25),
]);

struct Frame {
    call: u32,
    routine: u32,
    return_address: u32,
    saved: [u32; SAVED.len()],
    /// The temporaries at the call.
    before: [u32; 32],
    /// Registers that the caller had set, and those that this call has.
    callers: RegSet,
    written: RegSet,
}

#[derive(Default)]
pub(super) struct Convention {
    frames: VecDeque<Frame>,
    /// The registers that the current routine has set itself.
    own: RegSet,
    /// Temporaries that the caller had set and a call then changed, with the line that did it.
    pub clobbered: RegSet,
    last_writer: [u32; 32],
    /// The jump that is under way, and its address.
    jump: Option<(Op, u32)>,
    last_jump: u32,
}

impl Convention {
    pub fn last_jump(&self) -> u32 {
        self.last_jump
    }

    #[inline]
    pub fn check(&mut self, machine: &Machine, uses: RegSet, findings: &mut Vec<Finding>) {
        for register in (uses & self.clobbered).iter() {
            let writer = self.last_writer[register.index()];
            let message = format!(
                "{register} is read after a call that overwrote it; keep the value in an $s register or on the stack"
            );
            let cause = Some((format!("it was overwritten here, in {}", self.routine_of(machine, writer)), writer));
            findings.push(Finding { message, cause, is_uninitialised: false });
        }
    }

    fn routine_of(&self, machine: &Machine, address: u32) -> String {
        machine
            .program
            .symbol_before(address)
            .map_or_else(|| "the call".to_owned(), |symbol| format!("`{}`", symbol.name))
    }

    pub fn before(&mut self, machine: &Machine, op: Op, results: RegSet) {
        if op.has_delay_slot() {
            self.jump = Some((op, machine.pc));
        }
        self.note_writes(machine.pc, results);
    }

    #[inline]
    pub fn note_writes(&mut self, pc: u32, results: RegSet) {
        self.own |= results;
        self.clobbered = self.clobbered - results;
        if let Some(frame) = self.frames.back_mut() {
            frame.written |= results;
        }
        for register in results.iter().take_while(|register| register.is_integer()) {
            self.last_writer[register.index()] = pc;
        }
    }

    /// A jump, with its delay slot, has just finished.
    pub fn arrive(&mut self, machine: &Machine, findings: &mut Vec<Finding>) {
        let Some((op, pc)) = self.jump.take() else { return };
        self.last_jump = pc;
        let return_address = pc.wrapping_add(if machine.program.delay_slots { 8 } else { 4 });
        match op {
            Op::Branch { condition, link, .. }
                if link != Reg::ZERO && (condition.is_always() || machine.memory.holds(condition)) =>
            {
                self.call(machine, pc, return_address);
            }
            Op::JumpRegister { link, .. } if link != Reg::ZERO => self.call(machine, pc, return_address),
            Op::JumpRegister { target, .. } => self.leave(machine, target, findings),
            _ => {}
        }
    }

    fn call(&mut self, machine: &Machine, call: u32, return_address: u32) {
        if self.frames.len() == MOST_FRAMES {
            self.frames.pop_front();
        }
        self.frames.push_back(Frame {
            call,
            routine: machine.pc,
            return_address,
            saved: SAVED.map(|register| machine.memory.get(register)),
            before: std::array::from_fn(|number| machine.memory.get(Reg(number as u8))),
            callers: std::mem::take(&mut self.own),
            written: RegSet::EMPTY,
        });
        self.clobbered = RegSet::EMPTY;
    }

    fn leave(&mut self, machine: &Machine, through: Reg, findings: &mut Vec<Finding>) {
        let skipped =
            self.frames.iter().rev().take(DEEPEST_RETURN).position(|frame| frame.return_address == machine.pc);
        let name = |frame: &Frame| machine.program.name_of(frame.routine);
        let Some(skipped) = skipped else {
            if let Some(frame) = self.frames.back().filter(|_| through == Reg::RA) {
                let message = format!(
                    "`{}` does not return to its caller at {}: $ra was lost",
                    name(frame),
                    machine.program.locate(frame.call)
                );
                let cause = Some(("$ra was last set here".to_owned(), self.last_writer[Reg::RA.index()]));
                findings.push(Finding { message, cause, is_uninitialised: false });
            }
            return;
        };
        let written =
            self.frames.drain(self.frames.len() - skipped..).fold(RegSet::EMPTY, |all, frame| all | frame.written);
        let Some(frame) = self.frames.pop_back() else { return };
        let written = written | frame.written;
        // Nothing runs after `main` that could suffer.
        if !machine.program.is_startup(frame.call) {
            for (register, _) in
                SAVED.into_iter().zip(frame.saved).filter(|&(register, saved)| machine.memory.get(register) != saved)
            {
                let message = format!("`{}` returns with {register} changed; a routine must restore it", name(&frame));
                let cause = Some((format!("{register} was last set here"), self.last_writer[register.index()]));
                findings.push(Finding { message, cause, is_uninitialised: false });
            }
        }
        // A temporary that the caller never set is a result, and one that is as it was did no harm.
        let has_changed = |register: &Reg| machine.memory.get(*register) != frame.before[register.index()];
        self.clobbered = (written & frame.callers & TEMPORARY).iter().filter(has_changed).collect();
        self.own = frame.callers;
        if let Some(caller) = self.frames.back_mut() {
            caller.written |= written;
        }
    }
}
