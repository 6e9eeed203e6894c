//! The dispatcher, which runs translated code and hands the interpreter whatever that cannot do.

use std::io;
use std::sync::atomic::{AtomicPtr, Ordering};

use mipsc_core::interpret::Interpreter;
use mipsc_core::isa::{Op, Reg};
use mipsc_core::machine::Machine;
use mipsc_core::memory::{AddressSpace, State};
use mipsc_core::stop::{Access, Fault, Stop, Trap};

use crate::contract::{Entry, Exit, Style, Tables};
use crate::os::{self, Mapping, NativeStack, Unwound, native_convention};

/// Where in a run native code takes over.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Start {
    Beginning,
    /// Wherever the machine stands. This needs general code for every block.
    Anywhere,
}

/// Translated code, ready to run.
pub struct Native {
    code: *const u8,
    size: usize,
    tables: Tables,
    _owner: Option<Mapping>,
    /// Optimistic code that comes without general code has this instead. It compiles exact code when that is needed.
    pub fallback: Option<Fallback>,
}

pub type Fallback = Box<dyn Fn() -> Result<Native, Stop> + Send + Sync>;

// SAFETY: the code never changes once it is loaded, and a mapping belongs to no thread.
unsafe impl Send for Native {}
// SAFETY: as for `Send`. All that a run changes is in its own machine.
unsafe impl Sync for Native {}

/// How a native run ended.
pub(crate) enum Ended {
    Exactly(Stop),
    /// By a trap or in optimistic code, which loses the registers.
    Inexactly(Stop),
    /// By a wrong guess. The registers are lost, so the run has to start again in other code.
    Restart,
    /// By a store to text, after which only the interpreter can run the program. It has to start again too.
    TextStore,
}

/// Where a debugger finds the guest's registers.
#[unsafe(export_name = "mipsc_registers")]
static REGISTERS: AtomicPtr<State> = AtomicPtr::new(std::ptr::null_mut());

native_convention!(type Region = fn(*mut u8, u32) -> u64);
native_convention!(type Service = fn(&mut Machine, u32) -> u32);

/// Runs a service for native code, and leaves any failure in the machine for the dispatcher.
fn report(machine: &mut Machine, service: impl FnOnce(&mut Machine) -> Result<(), Stop>) -> u32 {
    let Err(stop) = service(machine) else { return 0 };
    machine.pending = Some(stop);
    1
}

/// A nudge ends only translated code, so a loop that is mostly inside a service would seldom meet one.
fn serve(machine: &mut Machine) -> Result<(), Stop> {
    machine.syscall().and_then(|()| os::check_interruption())
}

native_convention! {
    fn any_service(machine: &mut Machine, _: u32) -> u32 {
        report(machine, serve)
    }
}

// Optimistic code depends on being able to start again, so it is stopped while the journal still allows that.
native_convention! {
    fn any_service_with_journal(machine: &mut Machine, _: u32) -> u32 {
        report(machine, serve) | u32::from(machine.host.journal.is_overfull())
    }
}

native_convention! {
    fn print_int(machine: &mut Machine, value: u32) -> u32 {
        report(machine, |machine| machine.print_int(value))
    }
}

native_convention! {
    fn print_string(machine: &mut Machine, address: u32) -> u32 {
        report(machine, |machine| machine.print_string(address))
    }
}

native_convention! {
    fn print_char(machine: &mut Machine, value: u32) -> u32 {
        report(machine, |machine| machine.print_char(value))
    }
}

/// Whether this is native code's way of meeting a store to writable text.
fn is_text_store(machine: &Machine, stop: &Stop) -> bool {
    match *stop {
        Stop::Fault(Fault::Unmapped { access: Access::Store, address } | Fault::Unexplained(Trap::Memory(address))) => {
            machine.is_writable_text(address)
        }
        _ => false,
    }
}

impl Native {
    /// # Safety
    /// `code` must be executable, and it and `tables` must be mipsc's translation of the program
    /// that they are run with.
    pub unsafe fn linked(code: &'static [u8], tables: Tables) -> Native {
        Native { code: code.as_ptr(), size: code.len(), tables, _owner: None, fallback: None }
    }

    /// Copies `code` to executable memory.
    ///
    /// # Safety
    /// `code` and `tables` must be mipsc's translation of the program that they are run with.
    pub unsafe fn load(code: &[u8], tables: Tables) -> io::Result<Native> {
        let mapping = Mapping::executable(code)?;
        Ok(Native { code: mapping.start(), size: code.len(), tables, _owner: Some(mapping), fallback: None })
    }

    /// Runs a machine to its end. The error is for a system that has no room for the code's stack.
    pub(crate) fn run(&self, machine: &mut Machine, start: Start) -> io::Result<Ended> {
        let is_optimistic = self.tables.style != Style::Exact && start == Start::Beginning;
        machine.host.journal.may_overfill = is_optimistic;
        let any: Service = if is_optimistic { any_service_with_journal } else { any_service };
        let services: [Service; 4] = [any, print_int, print_string, print_char];
        let state = machine.memory.state_mut();
        state.services = services.map(|service| service as usize);
        (state.code, state.entries) = (self.code, self.tables.entries.as_ptr().cast());
        REGISTERS.store(state, Ordering::Relaxed);
        os::with_native_stack(|stack| {
            machine.memory.state_mut().stack_floor = stack.floor();
            if is_optimistic { self.run_optimistically(stack, machine) } else { self.run_on(stack, machine, start) }
        })
    }

    /// Optimistic code runs once. Whatever makes it return, it cannot be entered again.
    fn run_optimistically(&self, stack: &mut NativeStack, machine: &mut Machine) -> Ended {
        let stop = match self.dispatch(stack, machine, &self.tables.resume, 0) {
            Err(unwound) => self.explain(machine, unwound),
            Ok((Exit::Service, address)) => {
                machine.pc = address;
                machine.pending.take()
            }
            // Running off the end is one way to finish, and the interpreter needs no registers to judge that.
            Ok((Exit::Jump, address)) if machine.program.index_of(address).is_none() => {
                machine.pc = address;
                Interpreter::new(machine).step(machine).err().filter(|stop| matches!(stop, Stop::Exit(_)))
            }
            Ok(_) => None,
        };
        match stop {
            Some(Stop::Fault(_)) if self.tables.style == Style::Unchecked => Ended::Restart,
            // A fault in the C library is blamed on its caller, which only the registers tell.
            Some(Stop::Fault(_)) if machine.program.is_library(machine.pc) => Ended::Restart,
            _ => ended_without_registers(machine, stop),
        }
    }

    fn run_on(&self, stack: &mut NativeStack, machine: &mut Machine, start: Start) -> Ended {
        let mut interpreter = None;
        // With no entry, the interpreter steps until it comes to one.
        let (mut resume, mut entry) = match start {
            Start::Beginning => (&self.tables.resume[..], self.tables.entries.first().map(|_| 0)),
            Start::Anywhere => (&self.tables.general[..], entry_to_resume(&self.tables.general, machine)),
        };
        loop {
            let mut must_step = entry.is_none() || !self.has_budget(machine);
            if let (Some(entry), false) = (entry, must_step) {
                let (exit, number) = match self.dispatch(stack, machine, resume, entry) {
                    Ok(exit) => exit,
                    Err(unwound) => {
                        let stop = self.explain(machine, unwound);
                        return ended_without_registers(machine, stop);
                    }
                };
                machine.pc = number;
                if exit == Exit::General {
                    resume = &self.tables.general;
                }
                must_step = !matches!(exit, Exit::Service | Exit::General);
                if exit == Exit::Step {
                    note_departure(machine);
                }
                if let Some(stop) = machine.pending.take() {
                    if is_text_store(machine, &stop) {
                        must_step = true;
                        take_back_service(machine);
                    } else if let Err(stop) = machine.raise(stop, Op::Syscall) {
                        return Ended::Exactly(stop);
                    }
                }
            }
            if must_step {
                let interpreter = interpreter.get_or_insert_with(|| Interpreter::new(machine));
                let stepped = os::check_interruption().and_then(|()| interpreter.step(machine));
                if let Err(stop) = stepped {
                    return Ended::Exactly(stop);
                }
                // The interpreter runs out the budget. That ends the run at a step limit, or else begins a new slice.
                while !self.has_budget(machine) && !machine.text_is_modified {
                    if let Err(stop) = interpreter.run(machine, machine.memory.get_long(Reg::BUDGET) + 1) {
                        return Ended::Exactly(stop);
                    }
                }
                if machine.text_is_modified {
                    return Ended::Exactly(interpreter.finish(machine));
                }
            }
            entry = entry_to_resume(resume, machine);
        }
    }

    #[inline]
    fn has_budget(&self, machine: &Machine) -> bool {
        machine.memory.get_long(Reg::BUDGET) > self.tables.reserve
    }

    /// Runs regions for as long as one leads to another.
    fn dispatch(
        &self,
        stack: &mut NativeStack,
        machine: &mut Machine,
        resume: &[u32],
        mut entry: u32,
    ) -> Result<(Exit, u32), Unwound> {
        machine.is_native = true;
        machine.memory.state_mut().resume = resume.as_ptr();
        let (base, mut exit) = (machine.memory.base(), (Exit::Jump, 0));
        let body = || loop {
            machine.memory.state_mut().machine = (&raw mut *machine).cast();
            let Entry { offset, number } = self.tables.entries[entry as usize];
            // SAFETY: by the constructors' contract there is a region at this offset, and it
            // touches only the reservation around `base` and, through the services, the machine.
            let result =
                unsafe { std::mem::transmute::<*const u8, Region>(self.code.add(offset as usize))(base, number) };
            exit = (
                [Exit::Enter, Exit::Jump, Exit::Step, Exit::Service, Exit::General][(result >> 32) as usize],
                result as u32,
            );
            entry = match exit {
                (Exit::Enter, next) => next,
                (Exit::Jump, address) if self.has_budget(machine) => match entry_at(resume, machine, address) {
                    Some(next) => next,
                    None => return,
                },
                _ => return,
            };
        };
        // SAFETY: `body` holds only plain numbers and references, which need no dropping.
        let result = unsafe { stack.call(self.code.addr()..self.code.addr() + self.size, body) };
        machine.is_native = false;
        result.map(|()| exit)
    }

    /// Finds the instruction at which a signal ended native code, and the reason. A wrong guess has none.
    fn explain(&self, machine: &mut Machine, unwound: Unwound) -> Option<Stop> {
        let (offset, lines) = ((unwound.instruction - self.code.addr()) as u32, &self.tables.lines);
        if let Some(line) = lines.get(lines.partition_point(|line| line.offset <= offset).saturating_sub(1)) {
            machine.pc = line.address;
        }
        let guest_address = |host: usize| host.wrapping_sub(machine.memory.base().addr()) as u32;
        let trap = unwound.address.map_or(Trap::Check, |host| Trap::Memory(guest_address(host)));
        let known = machine.pending.take().or(unwound.interruption.map(Stop::from));
        known.or_else(|| self.tables.restarts.binary_search(&offset).is_err().then(|| Fault::Unexplained(trap).into()))
    }
}

#[inline]
fn entry_at(resume: &[u32], machine: &Machine, address: u32) -> Option<u32> {
    resume.get(machine.program.index_of(address)?).copied().filter(|&entry| entry != Tables::NO_ENTRY)
}

fn entry_to_resume(resume: &[u32], machine: &Machine) -> Option<u32> {
    entry_at(resume, machine, machine.pc).filter(|_| machine.delayed_jump.is_none())
}

fn ended_without_registers(machine: &Machine, stop: Option<Stop>) -> Ended {
    match stop {
        Some(stop) if is_text_store(machine, &stop) => Ended::TextStore,
        Some(stop) => Ended::Inexactly(stop),
        None => Ended::Restart,
    }
}

fn note_departure(machine: &mut Machine) {
    if let (Some(counts), Some(index)) = (&mut machine.counts, machine.program.index_of(machine.pc)) {
        counts.left[index] += 1;
    }
}

/// Undoes the count of a service that the interpreter has to run again.
fn take_back_service(machine: &mut Machine) {
    note_departure(machine);
    if machine.program.settings.counts_steps() {
        machine.memory.set_long(Reg::BUDGET, machine.memory.get_long(Reg::BUDGET) + 1);
    }
}
