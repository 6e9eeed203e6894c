//! The interpreter. It shares the decoder and the services with native code, and no arithmetic.
//!
//! [`Interpreter::step`] runs any instruction, and is the definition of what it does.
//! [`Interpreter::run`] takes the common cases through faster, threaded code.

mod calls;
mod control;
mod decoded;
mod execute;
mod float;
mod observer;
mod slices;
mod threaded;

pub use calls::{CallStack, Frame, MOST_FRAMES, Transfer};
pub use observer::{Event, Interests, Meter, Observer, Step};

use crate::isa::{self, Alu, Op, Reg};
use crate::library;
use crate::machine::{Call, Machine};
use crate::program::Program;
use crate::stop::{Fault, Limit, Stop};
use decoded::Decoded;
use threaded::{Pauses, Threaded};

/// How many instructions run between looks at the clock and at Ctrl-C.
const SLICE: u64 = 1 << 16;

/// How the last instruction ended.
#[derive(Clone, Copy, PartialEq)]
enum Completion {
    Done,
    Faulted,
    /// A service was interrupted. It has been counted, but has not done all its work.
    CutShort,
}

pub struct Interpreter {
    ops: Decoded,
    /// Built when first needed.
    threaded: Option<Threaded>,
    /// Kept only if asked for, as calls are slower then.
    pub calls: Option<CallStack>,
    /// The address of the last jump taken and what it did to `calls`, until an observer has been told.
    transfer: Option<(u32, Transfer)>,
    pauses: Pauses,
    completion: Completion,
}

impl Interpreter {
    pub fn new(machine: &Machine) -> Interpreter {
        let ops = Decoded::new(machine.program);
        Interpreter {
            ops,
            threaded: None,
            calls: None,
            transfer: None,
            pauses: Pauses::default(),
            completion: Completion::Done,
        }
    }

    pub fn tracing_calls(machine: &Machine) -> Interpreter {
        Interpreter { calls: Some(CallStack::default()), ..Interpreter::new(machine) }
    }

    /// Makes `add`, `addi` and `sub` wrap, as they do in a processor that has no exceptions.
    pub fn ignore_overflow(&mut self, program: &Program) {
        for (index, word) in program.text.iter().enumerate() {
            if let Op::Alu { op: op @ (Alu::AddTrapping | Alu::SubTrapping), dest, left, right } =
                isa::decode(word.bits, word.address)
            {
                let op = if op == Alu::AddTrapping { Alu::Add } else { Alu::Sub };
                self.ops.replace(program, index, Op::Alu { op, dest, left, right });
            }
        }
        self.threaded = None;
    }

    /// Whether the last instruction was a service that an interruption ended early. This forgets that it was.
    pub fn take_cut_short(&mut self) -> bool {
        std::mem::replace(&mut self.completion, Completion::Done) == Completion::CutShort
    }

    /// Takes back the count of a service that was cut short, so that it runs again.
    pub fn uncount(machine: &mut Machine) {
        machine.interpreted -= 1;
        machine.memory.set_long(Reg::BUDGET, machine.memory.get_long(Reg::BUDGET) + 1);
    }

    /// The next instruction, if there is one.
    #[inline(always)]
    pub fn fetch(&self, machine: &Machine) -> Option<Op> {
        let pc = machine.pc;
        if let Some(index) = machine.program.index_of(pc) {
            return Some(
                self.ops.get(index).copied().unwrap_or_else(|| isa::decode(machine.program.text[index].bits, pc)),
            );
        }
        // In text, zeros are where nothing was ever put.
        let is_code =
            |bits| if machine.is_writable_text(pc) { bits != 0 } else { machine.program.layout.data_is_executable };
        let bits = machine.memory.word(pc).ok().filter(|&bits| pc.is_multiple_of(4) && is_code(bits))?;
        Some(isa::decode(bits, pc))
    }

    /// Runs one instruction. If that ends the run, `pc` is left at the instruction to blame.
    pub fn step(&mut self, machine: &mut Machine) -> Result<(), Stop> {
        prepare_step(machine)?;
        self.run_instruction(machine)?;
        self.transfer.take_if(|_| machine.delayed_jump.is_none());
        finish_step(machine)
    }

    /// The same, under an observer.
    pub fn step_observed(
        &mut self,
        machine: &mut Machine,
        observer: &mut (impl Observer + ?Sized),
    ) -> Result<(), Stop> {
        self.run_observed(machine, observer)?;
        finish_step(machine)
    }

    #[inline(always)]
    fn run_observed(&mut self, machine: &mut Machine, observer: &mut (impl Observer + ?Sized)) -> Result<(), Stop> {
        prepare_step(machine)?;
        let Some(op) = self.fetch(machine) else { return self.step(machine) };
        let index = machine.program.index_of(machine.pc).filter(|_| !machine.text_is_modified);
        let step = Step { pc: machine.pc, op, index };
        observer.before(machine, &step)?;
        self.run_instruction(machine)?;
        if self.completion == Completion::Faulted {
            observer.fault();
        }
        observer.after(machine, &step)?;
        match self.transfer.take_if(|_| machine.delayed_jump.is_none()) {
            Some((from, transfer)) => observer.arrive(machine, from, transfer),
            None => Ok(()),
        }
    }

    fn run_instruction(&mut self, machine: &mut Machine) -> Result<(), Stop> {
        let (pc, budget) = (machine.pc, machine.memory.get_long(Reg::BUDGET));
        let op = machine.program.index_of(pc).map(|index| {
            self.ops.prepare(machine.program, index);
            self.ops[index]
        });
        let Some(op) = op.or_else(|| self.fetch(machine)) else {
            return if machine.survive_unaligned_jump()? { Ok(()) } else { Err(no_instruction(machine)) };
        };
        machine.memory.set_long(Reg::BUDGET, budget - 1);
        machine.interpreted += 1;
        if machine.program.layout.kernel_text.contains(pc) {
            machine.memory.set_long(Reg::KERNEL_STEPS, machine.memory.get_long(Reg::KERNEL_STEPS) + 1);
        }
        if let Some(counts) = &mut machine.counts
            && let Some(index) = machine.program.index_of(pc)
        {
            counts.interpreted[index] += 1;
        }
        let result = match execute::execute(machine, op) {
            Ok(next) => {
                if let (Some(calls), execute::Next::Jump(target)) = (&mut self.calls, next) {
                    self.transfer = Some((
                        pc,
                        calls.note_jump(op, pc, target, machine.memory.get(Reg::SP), machine.program.delay_slots),
                    ));
                }
                self.completion = Completion::Done;
                execute::advance(machine, op, next);
                Ok(())
            }
            Err(stop) => {
                let is_cut_short = matches!(stop, Stop::Interrupted | Stop::Limit(Limit::Time));
                self.completion = if is_cut_short { Completion::CutShort } else { Completion::Faulted };
                machine.raise(stop, op)
            }
        };
        if !machine.stale_text.is_empty() {
            self.decode_again(machine);
        }
        result
    }

    /// Runs `steps` instructions under an observer, or fewer if the program stops. It keeps `calls` from now on.
    pub fn observe(
        &mut self,
        machine: &mut Machine,
        observer: &mut (impl Observer + ?Sized),
        steps: u64,
    ) -> Result<(), Stop> {
        self.calls.get_or_insert_default();
        self.transfer = None;
        for count in 0..steps {
            if count % 1024 == 0 {
                machine.host.check_interruption()?;
            }
            self.run_observed(machine, observer)?;
        }
        Ok(())
    }

    /// Takes notice of what has been written to text.
    #[cold]
    pub fn decode_again(&mut self, machine: &mut Machine) {
        for address in std::mem::take(&mut machine.stale_text).into_iter().flat_map(|range| range.step_by(4)) {
            if let (Some(index), Ok(bits)) = (machine.program.index_of(address), machine.memory.word(address)) {
                self.ops.replace(machine.program, index, isa::decode(bits, address));
                if let Some(threaded) = &mut self.threaded {
                    threaded.refresh(machine.program, &self.ops, &self.pauses, index);
                }
            }
        }
    }

    /// Runs until the program stops, or until it has run `steps` instructions or a few more.
    pub fn run(&mut self, machine: &mut Machine, steps: u64) -> Result<(), Stop> {
        let end = machine.interpreted.saturating_add(steps);
        while machine.interpreted < end {
            machine.host.check_interruption()?;
            let slice_end = end.min(machine.interpreted + SLICE);
            while machine.interpreted < slice_end {
                if machine.counts.is_none() {
                    self.run_threaded(machine, slice_end - machine.interpreted, None);
                }
                self.step(machine)?;
            }
        }
        Ok(())
    }

    fn run_threaded(&mut self, machine: &mut Machine, steps: u64, meter: Option<&mut dyn Meter>) {
        let traces_calls = self.calls.is_some();
        let interests = meter.as_ref().map(|meter| meter.interests()).unwrap_or_default();
        self.threaded.take_if(|threaded| threaded.traces_calls != traces_calls || threaded.interests != interests);
        let (Some(index), None) = (machine.program.index_of(machine.pc), machine.delayed_jump) else { return };
        let threaded = self.threaded.get_or_insert_with(|| Threaded::new(machine.program, traces_calls, interests));
        self.ops.prepare(machine.program, index);
        threaded.prepare(machine.program, &self.ops, &self.pauses, index);
        threaded.run(machine, index, &self.ops, self.calls.as_mut(), steps, meter);
    }

    /// Sets, for each word of text, whether threaded code pauses before it.
    pub fn pause_at(&mut self, words: Vec<bool>) {
        if words != self.pauses.words {
            self.pauses.words = words;
            self.threaded = None;
        }
    }

    pub fn add_pause(&mut self, machine: &Machine, index: usize) {
        self.pauses.words.resize(machine.program.text.len(), false);
        self.pauses.words[index] = true;
        if let Some(threaded) = &mut self.threaded {
            threaded.refresh(machine.program, &self.ops, &self.pauses, index);
        }
    }

    /// Has threaded code pause before each call and return too. Says whether that is new.
    pub fn pause_at_calls(&mut self) -> bool {
        let is_new = !std::mem::replace(&mut self.pauses.at_calls, true);
        self.threaded.take_if(|_| is_new);
        is_new
    }

    /// Runs a stretch of the commonest instructions, which ends at any pause.
    pub fn run_to_pause(&mut self, machine: &mut Machine, steps: u64) {
        if steps > 0 {
            self.run_threaded(machine, steps, None);
        }
    }

    /// Runs until exactly `end` instructions have run in all, or until a word that `pause_at` named is next. If the
    /// host wants control, that is an interruption.
    pub fn run_to(&mut self, machine: &mut Machine, end: u64, mut meter: Option<&mut dyn Meter>) -> Result<(), Stop> {
        let mut next_look = machine.interpreted;
        while machine.interpreted < end {
            if machine.interpreted >= next_look {
                machine.host.check_interruption()?;
                next_look = machine.interpreted + SLICE;
            }
            if machine.host.wants_control() {
                return Err(Stop::Interrupted);
            }
            let steps = (end - machine.interpreted).saturating_sub(threaded::OVERRUN + 1).min(SLICE);
            self.run_threaded(machine, steps, meter.as_mut().map(|meter| &mut **meter as _));
            if machine.program.index_of(machine.pc).is_some_and(|index| self.pauses.words.get(index) == Some(&true)) {
                break;
            }
            match &mut meter {
                Some(meter) => self.step_observed(machine, *meter),
                None => self.step(machine),
            }?;
        }
        Ok(())
    }

    /// Runs until the program stops.
    pub fn finish(&mut self, machine: &mut Machine) -> Stop {
        loop {
            if let Err(stop) = self.run(machine, u64::MAX) {
                return stop;
            }
        }
    }
}

/// Does what comes before the next instruction. That may end the run, or move `pc` to the handler of an interrupt.
#[inline]
fn prepare_step(machine: &mut Machine) -> Result<(), Stop> {
    if machine.is_call && machine.pc == Call::RETURN_ADDRESS {
        return Err(Stop::Exit(0));
    }
    if machine.memory.get_long(Reg::BUDGET) == 0 { slices::renew(machine) } else { Ok(()) }
}

/// An interrupt is taken now and not before the next step, so that a debugger can pause at its handler.
#[inline]
fn finish_step(machine: &mut Machine) -> Result<(), Stop> {
    let is_due = machine.memory.get_long(Reg::BUDGET) == 0 && machine.steps() < machine.step_limit();
    if is_due { slices::renew(machine) } else { Ok(()) }
}

/// Why the run ends when there is no instruction at `pc`.
#[cold]
fn no_instruction(machine: &mut Machine) -> Stop {
    let (program, target) = (machine.program, machine.pc);
    let is_text =
        target % 4 == 0 && (program.layout.text.contains(target) || program.layout.kernel_text.contains(target));
    if is_text && machine.rules.running_off_the_end_exits {
        // MARS counts the fetch.
        if program.layout.text.contains(target) {
            machine.memory.set_long(Reg::BUDGET, machine.memory.get_long(Reg::BUDGET) - 1);
        }
        return library::flush(machine).err().unwrap_or(Stop::Exit(0));
    }
    let before = target.wrapping_sub(4);
    if program.index_of(before).is_some() {
        machine.pc = before;
        return Fault::RanOffTheEnd.into();
    }
    machine.pc = machine.memory.get(Reg::LAST_JUMP);
    Fault::BadJump { target }.into()
}
