//! The dispatcher, which runs translated code, and the contract between the two.
//!
//! A region is a function of the memory base and an entry number. It returns an [`Exit`] with
//! every register in the [`State`], or it traps and leaves them undefined.
//! One region may also call another, and then passes on any exit but the return that it expects.

use std::sync::atomic::{AtomicPtr, Ordering};

use crate::codec_struct;
use crate::host::check_interruption;
use crate::interpret::Interpreter;
use crate::isa::{Op, Reg};
use crate::machine::Machine;
use crate::memory::State;
use crate::platform::{self, Unwound};
use crate::stop::{Access, Fault, Stop, Trap};

/// Far calls leave this much of the host stack for services and signal handlers.
const SPARE_STACK: usize = 1 << 20;

/// Why a region returned. It is the high half of the result, above a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Exit {
    /// Go on at this one of [`Tables::entries`].
    Enter,
    /// Go on at this address.
    Jump,
    /// The instruction at this address has not run, and is for the interpreter.
    Step,
    /// The service at this address failed, or ended the program.
    Service,
    /// The store at this address broke an assumption, and the registers are lost.
    Restart,
    /// An assumption failed: go on at this address, and keep to general code from now on.
    General,
}

/// The functions that native code calls, in the order of the state's table. Each takes the machine
/// and one operand, and returns nonzero on failure.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ServiceEntry {
    /// Takes its number and operands from the state.
    Any,
    PrintInt,
    PrintString,
    PrintChar,
}

#[derive(Clone, Copy, PartialEq, Debug)]
#[repr(C)]
pub struct Entry {
    /// Where the region starts in the code.
    pub offset: u32,
    /// Its own number for this entry.
    pub number: u32,
}

/// The code from `offset` up to the next line's comes from the instruction at `address`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Line {
    pub offset: u32,
    pub address: u32,
}

/// How to find one's way in translated code.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Tables {
    /// The first is the program's start.
    pub entries: Vec<Entry>,
    /// For each word of text, the entry that can resume there, or [`Tables::NO_ENTRY`].
    pub resume: Vec<u32>,
    /// The same, of general code alone.
    pub general: Vec<u32>,
    pub lines: Vec<Line>,
    /// With a step limit, native code runs only while the budget is above this.
    pub reserve: u64,
}

impl Tables {
    pub const NO_ENTRY: u32 = u32::MAX;
}

codec_struct!(Entry: offset, number);
codec_struct!(Line: offset, address);
codec_struct!(Tables: entries, resume, general, lines, reserve);

/// Translated code, ready to run.
pub struct Native {
    code: *const u8,
    size: usize,
    tables: Tables,
    _owner: Option<platform::Mapping>,
}

/// How a native run ended.
pub(crate) enum Ended {
    Exactly(Stop),
    /// By a trap, which loses the registers.
    Trapped(Stop),
    /// With no fault, but with the registers lost: only a replay can go on.
    Restart,
}

/// Where a debugger finds the guest's registers.
#[cfg_attr(mipsc_embedded, unsafe(export_name = "mipsc_registers"))]
pub static REGISTERS: AtomicPtr<State> = AtomicPtr::new(std::ptr::null_mut());

type Region = unsafe extern "C" fn(*mut u8, u32) -> u64;

fn report(machine: &mut Machine, service: impl FnOnce(&mut Machine) -> Result<(), Stop>) -> u32 {
    let Err(stop) = service(machine) else { return 0 };
    machine.pending = Some(stop);
    1
}

extern "C" fn any_service(machine: &mut Machine, _: u32) -> u32 {
    report(machine, |machine| machine.syscall())
}

extern "C" fn print_int(machine: &mut Machine, value: u32) -> u32 {
    report(machine, |machine| machine.print_int(value))
}

extern "C" fn print_string(machine: &mut Machine, address: u32) -> u32 {
    report(machine, |machine| machine.print_string(address))
}

extern "C" fn print_char(machine: &mut Machine, value: u32) -> u32 {
    report(machine, |machine| machine.print_char(value))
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
        Native { code: code.as_ptr(), size: code.len(), tables, _owner: None }
    }

    /// Copies `code` to executable memory.
    ///
    /// # Safety
    /// `code` and `tables` must be mipsc's translation of the program that they are run with.
    pub unsafe fn load(code: &[u8], tables: Tables) -> std::io::Result<Native> {
        let mapping = platform::Mapping::executable(code)?;
        Ok(Native { code: mapping.start(), size: code.len(), tables, _owner: Some(mapping) })
    }

    /// Runs a new machine to its end.
    pub(crate) fn run(&self, machine: &mut Machine) -> Ended {
        let (mut interpreter, mut entry) = (None, self.tables.entries.first().map(|_| 0));
        let mut resume = &self.tables.resume[..];
        loop {
            let mut must_step = entry.is_none() || !self.has_budget(machine);
            if let (Some(entry), false) = (entry, must_step) {
                let (exit, number) = match self.dispatch(machine, resume, entry) {
                    Ok(exit) => exit,
                    Err(unwound) => {
                        let stop = self.explain(machine, unwound);
                        return if is_text_store(machine, &stop) { Ended::Restart } else { Ended::Trapped(stop) };
                    }
                };
                machine.pc = number;
                if exit == Exit::Restart {
                    return Ended::Restart;
                }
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
                let stepped = check_interruption().and_then(|()| interpreter.step(machine));
                if let Err(stop) = stepped {
                    return Ended::Exactly(stop);
                }
                if machine.text_is_modified || !self.has_budget(machine) {
                    return Ended::Exactly(interpreter.finish(machine));
                }
            }
            entry = entry_at(resume, machine, machine.pc).filter(|_| machine.delayed_jump.is_none());
        }
    }

    #[inline]
    fn has_budget(&self, machine: &Machine) -> bool {
        machine.memory.get_long(Reg::BUDGET) > self.tables.reserve
    }

    /// Runs regions for as long as one leads to another.
    fn dispatch(&self, machine: &mut Machine, resume: &[u32], mut entry: u32) -> Result<(Exit, u32), Unwound> {
        machine.is_native = true;
        REGISTERS.store(machine.memory.state_mut(), Ordering::Relaxed);
        let services: [extern "C" fn(&mut Machine, u32) -> u32; 4] = [any_service, print_int, print_string, print_char];
        let (stack, state) = (machine.memory.host_stack(), machine.memory.state_mut());
        state.services = services.map(|service| service as usize);
        (state.code, state.entries, state.resume) = (self.code, self.tables.entries.as_ptr(), resume.as_ptr());
        state.stack_floor = stack.start.addr() + SPARE_STACK;
        let (base, mut exit) = (machine.memory.base(), (Exit::Jump, 0));
        let body = || loop {
            machine.memory.state_mut().machine = (&raw mut *machine).cast();
            let Entry { offset, number } = self.tables.entries[entry as usize];
            // SAFETY: by the constructors' contract there is a region at this offset, and it
            // touches only the reservation around `base` and, through the services, the machine.
            let result =
                unsafe { std::mem::transmute::<*const u8, Region>(self.code.add(offset as usize))(base, number) };
            exit = (
                [Exit::Enter, Exit::Jump, Exit::Step, Exit::Service, Exit::Restart, Exit::General]
                    [(result >> 32) as usize],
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
        // SAFETY: `body` holds only plain numbers and references, and nothing else uses that stack.
        let result = unsafe { platform::call_guarded(self.code.addr()..self.code.addr() + self.size, stack.end, body) };
        machine.is_native = false;
        result.map(|()| exit)
    }

    /// Finds the instruction at which a signal ended native code, and the reason.
    fn explain(&self, machine: &mut Machine, unwound: Unwound) -> Stop {
        let (offset, lines) = ((unwound.instruction - self.code.addr()) as u32, &self.tables.lines);
        if let Some(line) = lines.get(lines.partition_point(|line| line.offset <= offset).saturating_sub(1)) {
            machine.pc = line.address;
        }
        let guest_address = |host: usize| host.wrapping_sub(machine.memory.base().addr()) as u32;
        let trap = unwound.address.map_or(Trap::Check, |host| Trap::Memory(guest_address(host)));
        let known = machine.pending.take().or(unwound.interruption.map(Stop::from));
        known.unwrap_or(Fault::Unexplained(trap).into())
    }
}

#[inline]
fn entry_at(resume: &[u32], machine: &Machine, address: u32) -> Option<u32> {
    resume.get(machine.program.index_of(address)?).copied().filter(|&entry| entry != Tables::NO_ENTRY)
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
