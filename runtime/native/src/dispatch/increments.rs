//! Code that grows while it runs.
//!
//! A call of a function that has not been compiled goes through the table of targets, which leads to the interpreter
//! until an increment brings that function. So no code is ever patched.

use std::io;

use mipsc_core::interpret::Interpreter;
use mipsc_core::machine::{Machine, out_of_memory};
use mipsc_core::stop::Stop;

use super::{Dispatcher, Ended, Native};
use crate::contract::{Increment, MOST_CODE, Tables, Version};
use crate::os::Mapping;
use crate::tiers::{Answer, Profiler};

impl Native {
    /// Runs a machine from where it stands, with more code whenever the profiler's compiler has some.
    ///
    /// # Safety
    /// The increments must be mipsc's translations of the machine's program.
    pub(crate) unsafe fn run_incrementally(
        machine: &mut Machine,
        interpreter: Interpreter,
        profiler: Profiler,
        first: Increment,
        wrong_guesses: &mut u64,
    ) -> io::Result<Ended> {
        let room = Mapping::for_code(MOST_CODE)?;
        let version = Version { entries: Vec::new(), ..first.version.clone() };
        let native = Native {
            code: room.code(),
            size: MOST_CODE,
            tables: Tables::default(),
            memory: Some(room),
            fallback: None,
        };
        let mut dispatcher = Dispatcher::new(&native, &version, machine, wrong_guesses);
        dispatcher.interpreter = Some(interpreter);
        dispatcher.profiler = Some(profiler);
        dispatcher.install(first)?;
        dispatcher.on_native_stack(crate::services::table(false), Dispatcher::run)
    }
}

impl Dispatcher<'_, '_> {
    fn install(&mut self, increment: Increment) -> io::Result<()> {
        let room = self.native.memory.as_ref().expect("code that grows has memory of its own");
        // SAFETY: each increment starts at a page after the end of the last.
        unsafe { room.load_code(increment.offset, &increment.code)? };
        let tables = self.tables.to_mut();
        tables.lines.extend(increment.lines);
        tables.reserve = tables.reserve.max(increment.reserve);
        for entry in &increment.version.entries {
            self.targets[entry.word as usize] = self.native.code.addr() + entry.offset as usize;
            let (interpreter, machine) = self.pausing_interpreter();
            interpreter.add_pause(machine, entry.word as usize);
        }
        Ok(())
    }

    /// The offset of the function that an increment has brought for the instruction at `pc`.
    #[inline]
    pub(super) fn installed_entry(&self) -> Option<u32> {
        let offset = (self.targets[self.machine.program.index_of(self.machine.pc)?] - self.native.code.addr()) as u32;
        (Some(offset) != self.version.no_target).then_some(offset)
    }

    /// If a sample is due, takes it, and installs any code that has come.
    pub(super) fn sample(&mut self) -> Result<(), Stop> {
        if let Some(profiler) = &mut self.profiler
            && profiler.sample(self.machine)
            && let Answer::Increment(increment) = profiler.exchange()?
        {
            self.install(increment).map_err(out_of_memory)?;
        }
        Ok(())
    }
}
