//! The calling convention: which registers a call changed under its caller, and whether each return goes back.

use std::collections::VecDeque;

use crate::interpret::{Frame, MOST_FRAMES, Transfer};
use crate::isa::{Op, Reg, RegSet};
use crate::machine::Machine;
use crate::mistakes::{BadReturn, Detour, Imbalance, Kind, Survey, Value};
use crate::warning::{Check, Note, Warning};

/// `$s0` to `$s7`, `$gp`, `$sp` and `$fp`.
pub const SAVED: [Reg; 11] =
    [Reg(16), Reg(17), Reg(18), Reg(19), Reg(20), Reg(21), Reg(22), Reg(23), Reg::GP, Reg::SP, Reg::FP];
const ARGUMENTS: RegSet = RegSet::of(&[Reg::A0, Reg::A1, Reg::A2, Reg::A3]);
/// `$a0` to `$a3` and `$t0` to `$t9`.
#[rustfmt::skip]
const TEMPORARY: RegSet = RegSet::of(&[
    Reg(4), Reg(5), Reg(6), Reg(7), Reg(8), Reg(9), Reg(10), Reg(11), Reg(12), Reg(13), Reg(14), Reg(15), Reg(24), Reg(25),
]);

/// How a routine has used the registers so far.
#[derive(Clone, Copy, Default)]
struct Activity {
    /// What it has set itself.
    own: RegSet,
    /// What it, or anything that it called, has set.
    written: RegSet,
    /// What it read before setting, and so took from its caller.
    taken: RegSet,
    /// What it set to a value that does not come from the register's own earlier value.
    replaced: RegSet,
    detour: Option<Detour>,
    imbalance: Option<Imbalance>,
}

/// The state of a caller at one call in progress. The interpreter's call stack decides when these come and go.
struct Caller {
    frame: Frame,
    registers: [u32; 32],
    unread: RegSet,
    activity: Activity,
    /// Where on the stack the routine that it called has saved the way back.
    saved_at: Option<u32>,
    /// The instruction that has since stored something else there.
    overwriter: Option<u32>,
}

pub struct Convention {
    callers: VecDeque<Caller>,
    activity: Activity,
    /// Whether every call so far has been seen, so that a return that matches none is surely wrong.
    knows_calls: bool,
    /// The registers whose values nothing has read yet.
    pub unread: RegSet,
    /// The registers in which a call has destroyed a value that its caller had put there.
    clobbered: RegSet,
    /// For each of those, the call.
    culprits: [Option<Frame>; 32],
    /// For each register, the instruction that last set it.
    pub writers: [u32; 32],
    /// The last instruction that was run, to tell when control runs on into a routine.
    previous: u32,
    /// The first return that went astray.
    pub bad_return: Option<Warning>,
}

impl Convention {
    pub(super) fn new(knows_calls: bool) -> Convention {
        Convention {
            callers: VecDeque::new(),
            activity: Activity::default(),
            knows_calls,
            unread: RegSet::EMPTY,
            clobbered: RegSet::EMPTY,
            culprits: [None; _],
            writers: [Value::UNKNOWN.made; _],
            previous: Value::UNKNOWN.made,
            bad_return: None,
        }
    }

    pub(super) fn is_clobbered(&self, registers: RegSet) -> bool {
        !(registers & self.clobbered).is_empty()
    }

    /// The warning for an instruction that reads a register that a call has clobbered.
    #[inline]
    pub(super) fn check(&mut self, survey: &Survey, pc: u32, op: Op, reads: RegSet) -> Option<Warning> {
        if self.previous.wrapping_add(4) == pc {
            self.activity.detour = Detour::between(survey, self.previous, pc, false).or(self.activity.detour);
        }
        // After a call $v0 is its result, unless it is taken for the number of a service.
        let register = (reads & self.clobbered).iter().find(|&register| register != Reg::V0 || op == Op::Syscall)?;
        self.warn_of_clobber(survey, pc, register)
    }

    #[cold]
    fn warn_of_clobber(&self, survey: &Survey, pc: u32, register: Reg) -> Option<Warning> {
        let (program, name) = (survey.program, survey.label(self.culprits[register.index()]?.routine));
        let (check, message, tip) = match register {
            Reg::V0 => (
                Check::ServiceNumber,
                format!("the service's number in $v0 was overwritten by the call of {name}"),
                "load the number with `li $v0` just before each `syscall`".to_owned(),
            ),
            _ if TEMPORARY.contains(register) => (
                Check::Clobbered,
                format!("{register} is read after a call that overwrote it"),
                "keep the value in an $s register or on the stack".to_owned(),
            ),
            _ => (
                Check::NotRestored,
                format!("{register} is read after a call of {name}, which changed it and did not restore it"),
                format!(
                    "a routine that uses {register} must save it on the stack first, and restore it before returning"
                ),
            ),
        };
        let note = Note::at(
            program,
            self.writers[register.index()],
            format!("it was overwritten here, during the call of {name}"),
        );
        Some(Warning::at(program, pc, check, message)?.tip(tip).note(note))
    }

    #[inline]
    pub(super) fn note_step(&mut self, pc: u32, reads: RegSet, writes: RegSet) {
        let activity = &mut self.activity;
        activity.taken |= reads - activity.written;
        activity.own |= writes;
        activity.written |= writes;
        activity.replaced |= writes - reads;
        self.unread = (self.unread - reads) | writes;
        self.clobbered = self.clobbered - writes;
        self.previous = pc;
        for register in writes.iter().take_while(|register| register.is_integer()) {
            self.writers[register.index()] = pc;
        }
    }

    /// Follows a store, which may save a return address or destroy one that was saved.
    pub(super) fn note_store(&mut self, machine: &Machine, pc: u32, address: u32, size: u32) {
        /// A stray store seldom reaches further than this many frames.
        const REACH: usize = 4;
        if !machine.program.layout.stack.contains(address) {
            return;
        }
        for (depth, caller) in self.callers.iter_mut().rev().take(REACH).enumerate() {
            let holds_link = |address: u32| machine.memory.word(address) == Ok(caller.frame.return_address);
            if depth == 0 && size == 4 && holds_link(address) {
                caller.saved_at = Some(address);
                caller.overwriter = None;
            } else if caller
                .saved_at
                .is_some_and(|saved| address < saved + 4 && saved < address.saturating_add(size) && !holds_link(saved))
            {
                caller.overwriter.get_or_insert(pc);
            }
        }
    }

    /// Follows a jump. `ra` is the value in `$ra`, and the load that put it there. Only `--sanitize` has warnings here.
    pub(super) fn arrive(
        &mut self,
        survey: &Survey,
        machine: &Machine,
        from: u32,
        transfer: Transfer,
        ra: (Value, Option<u32>),
    ) -> Vec<Warning> {
        self.previous = Value::UNKNOWN.made;
        match transfer {
            Transfer::Call(frame) => self.call(machine, frame),
            Transfer::Return { skipped, .. } => return self.leave(survey, machine, from, skipped),
            Transfer::Jump => {
                self.activity.detour = Detour::between(survey, from, machine.pc, true).or(self.activity.detour)
            }
            // A program may put any address that it likes in `$ra`, as it does to make a call by hand.
            Transfer::StrayReturn if ra.0.kind != Kind::Link && survey.at(machine.pc).is_some() => {}
            Transfer::StrayReturn if self.knows_calls && self.bad_return.is_none() => {
                let frame = self.callers.back().map(|caller| caller.frame);
                let Activity { detour, imbalance, .. } = self.activity;
                let is_top_level = frame.is_none_or(|frame| survey.program.is_startup(frame.call));
                let routine = frame.map(|frame| frame.routine);
                let overwriter = self.callers.back().and_then(|caller| caller.overwriter);
                let bad = BadReturn {
                    jump: from,
                    value: ra.0,
                    routine,
                    is_top_level,
                    detour,
                    imbalance,
                    load: ra.1,
                    overwriter,
                };
                self.bad_return = bad.warning(survey);
                return self.bad_return.iter().filter(|_| survey.program.settings.sanitize).cloned().collect();
            }
            Transfer::StrayReturn => {}
        }
        Vec::new()
    }

    fn call(&mut self, machine: &Machine, frame: Frame) {
        if self.callers.len() == MOST_FRAMES {
            self.callers.pop_front();
        }
        let registers = std::array::from_fn(|number| machine.memory.get(Reg(number as u8)));
        self.callers.push_back(Caller {
            frame,
            registers,
            unread: self.unread,
            activity: std::mem::take(&mut self.activity),
            saved_at: None,
            overwriter: None,
        });
    }

    fn leave(&mut self, survey: &Survey, machine: &Machine, jump: u32, skipped: usize) -> Vec<Warning> {
        let mut callee = self.activity;
        for inner in self.callers.drain(self.callers.len().saturating_sub(skipped)..).rev() {
            callee = inner.activity.including(callee);
        }
        let Some(caller) = self.callers.pop_back() else { return Vec::new() };
        let (program, routine) = (survey.program, caller.frame.routine);
        self.activity = caller.activity.including(callee);
        let has_changed = |register: &Reg| {
            register.is_integer() && machine.memory.get(*register) != caller.registers[register.index()]
        };
        let changed: RegSet = callee.written.iter().filter(has_changed).collect();
        if changed.contains(Reg::SP) {
            let bytes = machine.memory.get(Reg::SP).wrapping_sub(caller.registers[Reg::SP.index()]) as i32;
            self.activity.imbalance = Some(Imbalance { routine, jump, bytes });
        }

        // Programs that work often return results in any register, or share one as a global variable. A result is a value
        // that the routine leaves unread, and a shared variable is one whose old value it reads. What is left is scratch.
        let callers_own = changed & (caller.activity.own | ARGUMENTS & caller.activity.taken) & callee.replaced;
        let scratch = callers_own - self.unread - (callee.taken - ARGUMENTS);
        let lost = callers_own & caller.unread - callee.taken;
        let doubtful = scratch & (TEMPORARY | RegSet::of(&SAVED[..8])) | lost & RegSet::of(&[Reg::V0]);
        // A routine that calls itself changes its own arguments, even if it only counts them down.
        let is_recursive = self.callers.back().is_some_and(|outer| outer.frame.routine == routine);
        let doubtful = if is_recursive {
            doubtful | changed & ARGUMENTS & caller.activity.own | lost & TEMPORARY
        } else {
            doubtful
        };
        let is_strict = program.settings.sanitize;
        let clobbered = if is_strict {
            changed & caller.activity.own & TEMPORARY | doubtful & RegSet::of(&[Reg::V0])
        } else {
            doubtful
        };
        (clobbered - self.clobbered).iter().for_each(|register| self.culprits[register.index()] = Some(caller.frame));
        self.clobbered = (self.clobbered - callee.written) | clobbered;

        // Nothing runs after `main` that could suffer.
        let unrestored = if is_strict && !program.is_startup(caller.frame.call) {
            changed & RegSet::of(&SAVED)
        } else {
            RegSet::EMPTY
        };
        let warn = |register: Reg| {
            let message =
                format!("{} returns with {register} changed; a routine must restore it", survey.label(routine));
            let note = Note::at(program, self.writers[register.index()], format!("{register} was last set here"));
            let check = if register == Reg::SP { Check::UnbalancedStack } else { Check::NotRestored };
            Some(Warning::at(program, jump, check, message)?.note(note))
        };
        unrestored.iter().filter_map(warn).collect()
    }
}

impl Activity {
    /// The same, after a call that did what `callee` says.
    fn including(self, callee: Activity) -> Activity {
        Activity {
            taken: self.taken | (callee.taken - self.written),
            written: self.written | callee.written,
            replaced: self.replaced | callee.replaced,
            ..self
        }
    }
}
