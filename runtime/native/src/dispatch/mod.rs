//! The dispatcher, which starts translated code and hands the interpreter whatever that cannot do.

mod increments;
mod resume;

use std::borrow::Cow;
use std::io;
use std::sync::atomic::{AtomicPtr, Ordering};

use mipsc_core::interpret::Interpreter;
use mipsc_core::isa::{Op, Reg};
use mipsc_core::machine::Machine;
use mipsc_core::memory::{AddressSpace, GUARD, State};
use mipsc_core::stop::{Access, Fault, Stop, Trap};

use crate::contract::{Exit, JUMP_TARGET, Tables, Version};
use crate::os::{self, Mapping, NativeStack, Unwound, native_convention};
use crate::services;
use crate::tiers::Profiler;

/// A `jal` that is only a jump makes a host call that never returns. Emptying the host's stack whenever those have
/// filled this much of it costs next to nothing.
const SHALLOW_STACK: usize = 16 << 20;
/// A host frame is seldom more than this many times the size of the guest's.
const FRAME_GROWTH: usize = 4;
const DEEPEST_STACK: usize = 1 << 30;

/// Where in a run native code takes over.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Start {
    Beginning,
    /// Wherever the machine stands.
    Anywhere,
}

/// Translated code, ready to run.
pub struct Native {
    code: *const u8,
    size: usize,
    tables: Tables,
    memory: Option<Mapping>,
    /// Compiles code that can take over anywhere, if this comes without any.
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
    /// By a trap, or in code that does not keep every register.
    Inexactly(Stop),
    /// At a place where this code has no entry, and its fallback would.
    Stranded,
    /// Optimistic code cannot go on, so the run has to start again in exact code.
    Restart,
    /// By a store to text, after which only the interpreter can run the program. It has to start again too.
    TextStore,
}

/// Where a debugger finds the guest's registers.
#[unsafe(export_name = "mipsc_registers")]
static REGISTERS: AtomicPtr<State> = AtomicPtr::new(std::ptr::null_mut());

native_convention!(type Trampoline = fn(*mut u8, *const u8) -> u64);

/// One run of one version of the code.
struct Dispatcher<'a, 'p> {
    native: &'a Native,
    /// They are the code's own until an increment adds to them.
    tables: Cow<'a, Tables>,
    version: &'a Version,
    /// For each word of text and then for any other address, the code that a pointer to it leads to.
    targets: Vec<usize>,
    machine: &'a mut Machine<'p>,
    wrong_guesses: &'a mut u64,
    /// It is made when it is first needed.
    interpreter: Option<Interpreter>,
    /// There is one if the code is compiled in increments.
    profiler: Option<Profiler>,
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

/// Moves the stack to where only optimistic code's own accesses find it. Any other then faults.
fn hide_stack(machine: &mut Machine) -> io::Result<Mapping> {
    let stack = machine.program.layout.stack;
    let size = ((stack.end - stack.start) as usize).next_multiple_of(GUARD);
    let mut copy = Mapping::reserve(size)?;
    copy.allow(0, size as u64, true)?;
    let pointer = machine.memory.get(Reg::SP);
    let used = machine.memory.bytes(pointer, stack.end.saturating_sub(pointer.into()) as usize).unwrap_or_default();
    // SAFETY: the copy is writable and as large as the stack, of which these bytes are the last.
    unsafe { copy.start().add((stack.end - stack.start) as usize - used.len()).copy_from(used.as_ptr(), used.len()) };
    let own = machine.memory.base().addr() + stack.start as usize;
    machine.memory.state_mut().private_stack = copy.start().addr().wrapping_sub(own);
    machine.memory.unmap(stack).map(|()| copy)
}

impl Native {
    /// # Safety
    /// `code` must be executable, and it and `tables` must be mipsc's translation of the program
    /// that they are run with.
    pub unsafe fn linked(code: &'static [u8], tables: Tables) -> Native {
        Native { code: code.as_ptr(), size: code.len(), tables, memory: None, fallback: None }
    }

    /// Copies `code` to executable memory.
    ///
    /// # Safety
    /// `code` and `tables` must be mipsc's translation of the program that they are run with.
    pub unsafe fn load(code: &[u8], tables: Tables) -> io::Result<Native> {
        let mapping = Mapping::for_code(code.len())?;
        // SAFETY: the mapping is new.
        unsafe { mapping.load_code(0, code)? };
        Ok(Native { code: mapping.code(), size: code.len(), tables, memory: Some(mapping), fallback: None })
    }

    /// Whether a run of this code may come to need its fallback.
    pub fn may_need_fallback(&self) -> bool {
        self.tables.exact.as_ref().map_or(self.tables.optimistic.is_some(), |exact| exact.defers_recovery)
    }

    /// Runs a machine for as long as this code can. The error is for a system that has no room for the code's stacks.
    pub(crate) fn run(&self, machine: &mut Machine, start: Start, wrong_guesses: &mut u64) -> io::Result<Ended> {
        let optimistic = self.tables.optimistic.as_ref().filter(|_| start == Start::Beginning);
        machine.host.journal.may_overfill = optimistic.is_some();
        let _private_stack = optimistic.map(|_| hide_stack(machine)).transpose()?;
        let no_code = Version { is_exact: true, ..Version::default() };
        let version = optimistic.or(self.tables.exact.as_ref()).unwrap_or(&no_code);
        let dispatcher = Dispatcher::new(self, version, machine, wrong_guesses);
        let work = if optimistic.is_some() { Dispatcher::run_optimistically } else { Dispatcher::run };
        dispatcher.on_native_stack(services::table(optimistic.is_some()), work)
    }
}

/// The offset of the code that can be started at an address.
#[inline]
fn entry_at(version: &Version, machine: &Machine, address: u32) -> Option<u32> {
    let word = machine.program.index_of(address)? as u32;
    Some(version.entries[version.entries.binary_search_by_key(&word, |entry| entry.word).ok()?].offset)
}

impl<'a, 'p> Dispatcher<'a, 'p> {
    fn new(native: &'a Native, version: &'a Version, machine: &'a mut Machine<'p>, wrong_guesses: &'a mut u64) -> Self {
        let address = |offset: u32| native.code.addr() + offset as usize;
        let words = machine.program.text.len();
        let mut targets = version.no_target.map_or(Vec::new(), |offset| vec![address(offset); words + 1]);
        version.targets.iter().for_each(|entry| targets[entry.word as usize] = address(entry.offset));
        let tables = Cow::Borrowed(&native.tables);
        Dispatcher { native, tables, version, targets, machine, wrong_guesses, interpreter: None, profiler: None }
    }

    /// Gives the code its stack and its ways into the runtime, for as long as `work` takes.
    fn on_native_stack(
        mut self,
        services: [usize; 5],
        work: fn(&mut Self, &mut NativeStack) -> Ended,
    ) -> io::Result<Ended> {
        let state = self.machine.memory.state_mut();
        state.services = services;
        state.short_cuts = services::short_cuts();
        state.targets = self.targets.as_ptr();
        state.resume = resume::entry_point();
        REGISTERS.store(state, Ordering::Relaxed);
        let guest_stack = self.machine.program.layout.stack;
        let deep = (FRAME_GROWTH * (guest_stack.end - guest_stack.start) as usize).clamp(SHALLOW_STACK, DEEPEST_STACK);
        os::with_native_stack(if self.version.has_deep_calls { deep } else { SHALLOW_STACK }, |stack| {
            self.machine.memory.state_mut().stack_floor = stack.floor();
            work(&mut self, stack)
        })
    }

    /// Optimistic code runs once. Whatever makes it return, it cannot be entered again.
    fn run_optimistically(&mut self, stack: &mut NativeStack) -> Ended {
        let entry = entry_at(self.version, self.machine, self.machine.program.entry);
        let Some(entry) = entry.filter(|_| self.machine.pc == self.machine.program.entry) else {
            return Ended::Restart;
        };
        let stop = match self.enter(stack, entry) {
            Err(unwound) => self.explain(unwound),
            Ok(Exit::Stop) => self.machine.pending.take(),
            // Running off the end is one way to finish, and the interpreter needs no registers to judge that.
            Ok(_) => {
                Interpreter::new(self.machine).step(self.machine).err().filter(|stop| matches!(stop, Stop::Exit(_)))
            }
        };
        let machine = &*self.machine;
        match stop {
            // This stops the code by a trap too.
            Some(Stop::Fault(Fault::Unexplained(_))) if machine.host.journal.is_overfull() => Ended::Restart,
            Some(Stop::Fault(_)) if self.tables.faults_restart => Ended::Restart,
            Some(Stop::Fault(Fault::Unexplained(Trap::Memory(address)) | Fault::Unmapped { address, .. }))
                if machine.program.layout.stack.contains(address) =>
            {
                Ended::Restart
            }
            _ => self.without_registers(stop),
        }
    }

    fn run(&mut self, stack: &mut NativeStack) -> Ended {
        let is_exact = self.version.is_exact;
        let stop = loop {
            let mut must_step = true;
            if let Some(entry) = self.entry() {
                let exit = match self.enter(stack, entry) {
                    Ok(Exit::Stop) => {
                        let stop = self.machine.pending.take();
                        return self.without_registers(stop);
                    }
                    Err(unwound) => {
                        let stop = self.explain(unwound);
                        return self.without_registers(stop);
                    }
                    Ok(exit) => exit,
                };
                must_step = matches!(exit, Exit::Step | Exit::Failed);
                if exit == Exit::Step {
                    note_departure(self.machine);
                }
                if let Some(stop) = self.machine.pending.take() {
                    if is_text_store(self.machine, &stop) {
                        must_step = true;
                        take_back_service(self.machine);
                    } else if let Err(stop) = self.machine.raise(stop, Op::Syscall) {
                        break stop;
                    }
                }
            } else if self.is_stranded() {
                return Ended::Stranded;
            }
            if must_step && let Err(stop) = self.interpret() {
                break stop;
            }
        };
        if is_exact { Ended::Exactly(stop) } else { Ended::Inexactly(stop) }
    }

    /// Whether the run has more to do at a place that only the fallback has code for.
    fn is_stranded(&self) -> bool {
        let has_code = self.machine.program.index_of(self.machine.pc).is_some();
        self.version.defers_recovery && self.native.fallback.is_some() && has_code && self.has_budget()
    }

    /// Has the interpreter run one instruction, or as many as native code cannot.
    fn interpret(&mut self) -> Result<(), Stop> {
        os::check_interruption()?;
        self.step()?;
        self.hurry();
        self.sample()?;
        let reserve = self.tables.reserve;
        let (interpreter, machine) = self.interpreter();
        // The interpreter runs out the budget. That ends the run at a step limit, or else begins a new slice.
        while machine.memory.get_long(Reg::BUDGET) <= reserve && !machine.text_is_modified {
            interpreter.run(machine, machine.memory.get_long(Reg::BUDGET) + 1)?;
        }
        if machine.text_is_modified { Err(interpreter.finish(machine)) } else { Ok(()) }
    }

    fn interpreter(&mut self) -> (&mut Interpreter, &mut Machine<'p>) {
        (self.interpreter.get_or_insert_with(|| Interpreter::new(self.machine)), self.machine)
    }

    fn step(&mut self) -> Result<(), Stop> {
        let interpreter = self.interpreter.get_or_insert_with(|| Interpreter::new(self.machine));
        match &mut self.profiler {
            Some(profiler) => profiler.step(interpreter, self.machine),
            None => interpreter.step(self.machine),
        }
    }

    /// The offset of the code that can go on from where the machine stands, if it may do so now.
    #[inline]
    fn entry(&self) -> Option<u32> {
        let may_enter = self.machine.delayed_jump.is_none() && self.has_budget() && self.machine.rounds_to_nearest();
        let entry = match self.profiler {
            Some(_) => self.installed_entry(),
            None => entry_at(self.version, self.machine, self.machine.pc),
        };
        entry.filter(|_| may_enter)
    }

    #[inline]
    fn has_budget(&self) -> bool {
        self.machine.memory.get_long(Reg::BUDGET) > self.tables.reserve
    }

    /// Calls the function at an offset, and gives its status. `pc` is left where it has stopped.
    fn call(&mut self, entry: u32) -> u64 {
        let code = self.native.code;
        let base = self.machine.memory.base();
        self.machine.memory.set(JUMP_TARGET, self.machine.pc);
        let state: *mut State = self.machine.memory.state_mut();
        // SAFETY: the state is mapped for as long as the machine lives. By the constructors' contract the code starts
        // with the trampoline and has a function at this offset, and they touch only the reservation around `base` and,
        // through these two pointers, the machine and the dispatcher.
        let status = unsafe {
            (*state).machine = (&raw mut *self.machine).cast();
            (*state).dispatcher = (&raw mut *self).cast();
            std::mem::transmute::<*const u8, Trampoline>(code)(base, code.add(entry as usize))
        };
        self.machine.pc = Exit::of(status).1;
        status
    }

    /// Counts a status that is a wrong guess or a call of cold code.
    fn count(&mut self, status: u64) {
        let (exit, address) = Exit::of(status);
        if let Some(profiler) = &mut self.profiler {
            if exit == Exit::Cold {
                profiler.note_cold_call();
            }
            // A `longjmp` or an exception has passed the native frames on its way to an interpreted one.
            if Exit::is_return(status) {
                return;
            }
        }
        let has_code = self.machine.program.index_of(address).is_some();
        *self.wrong_guesses += u64::from(matches!(exit, Exit::Missed | Exit::Failed) && has_code);
    }

    /// Runs native code for as long as it goes on at places that have entries, and leaves `pc` where it has stopped.
    fn enter(&mut self, stack: &mut NativeStack, mut entry: u32) -> Result<Exit, Unwound> {
        let code = self.native.code.addr()..self.native.code.addr() + self.native.size;
        self.machine.is_native = true;
        let mut exit = Exit::Jump;
        let body = || loop {
            let status = self.call(entry);
            self.count(status);
            exit = Exit::of(status).0;
            match self.entry() {
                Some(next) if matches!(exit, Exit::Return | Exit::Jump | Exit::Missed | Exit::Cold) => entry = next,
                _ => return,
            }
        };
        // SAFETY: `body` holds only plain numbers and references, which need no dropping, and so does `resume`.
        let result = unsafe { stack.call(code, body) };
        self.machine.is_native = false;
        result.map(|()| exit)
    }

    /// Finds the instruction at which a signal ended native code, and the reason. A wrong guess has none.
    fn explain(&mut self, unwound: Unwound) -> Option<Stop> {
        let Tables { lines, restarts, .. } = &*self.tables;
        let machine = &mut *self.machine;
        let offset = (unwound.instruction - self.native.code.addr()) as u32;
        if let Some(line) = lines.get(lines.partition_point(|line| line.offset <= offset).saturating_sub(1)) {
            machine.pc = line.address;
        }
        let guest_address = |host: usize| host.wrapping_sub(machine.memory.base().addr()) as u32;
        let trap = unwound.address.map_or(Trap::Check, |host| Trap::Memory(guest_address(host)));
        let known = machine.pending.take().or(unwound.interruption.map(Stop::from));
        known.or_else(|| restarts.binary_search(&offset).is_err().then(|| Fault::Unexplained(trap).into()))
    }

    fn without_registers(&mut self, stop: Option<Stop>) -> Ended {
        match stop {
            Some(stop) if is_text_store(self.machine, &stop) => Ended::TextStore,
            // The C library keeps `$ra` in its home, so that its caller can be blamed.
            Some(stop @ Stop::Fault(Fault::InLibrary { .. })) => {
                Ended::Inexactly(self.machine.raise(stop.clone(), Op::Syscall).err().unwrap_or(stop))
            }
            Some(stop) => Ended::Inexactly(stop),
            None => Ended::Restart,
        }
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
