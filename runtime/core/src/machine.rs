//! The state of one run, which both engines work on.

use std::io;
use std::ops::Range;

use crate::devices::Devices;
use crate::dialect::{Arguments, Rules};
use crate::host::{JournalledHost, Moment, Sight};
use crate::isa::Reg;
use crate::linux;
use crate::memory::{Memory, PAGE, READABLE, WATCHED, WRITABLE};
use crate::picture::Picture;
use crate::program::{Area, Chunk, Program};
use crate::rounding::Direction;
use crate::service_state::ServiceState;
use crate::stop::{Access, Fault, Stop};

/// What one run of a program starts with: its arguments, its seed and where it begins.
#[derive(Clone, Default)]
pub struct Launch {
    pub arguments: Vec<Vec<u8>>,
    /// Overrides the program's own setting.
    pub seed: Option<u64>,
    pub call: Option<Call>,
    /// What the random services give, in order. Only the interpreter follows this, as native code draws inline.
    pub random: Option<Vec<f64>>,
}

/// A call of one routine, in place of the program's entry. Its return is an exit with status 0.
#[derive(Clone, Default)]
pub struct Call {
    pub routine: u32,
    pub registers: Vec<(Reg, u32)>,
    pub memory: Vec<Chunk>,
}

impl Call {
    /// The return address that the routine is given. Nothing is ever there.
    pub const RETURN_ADDRESS: u32 = 0xfffe_fff0;
}

/// How often each word of text ran.
pub struct Counts {
    /// How often native code began a block at this word.
    pub entered: Vec<u64>,
    /// How often it left a block early, just before this word.
    pub left: Vec<u64>,
    pub interpreted: Vec<u64>,
}

pub struct Machine<'p> {
    pub program: &'p Program,
    pub rules: Rules,
    pub memory: Memory,
    pub host: JournalledHost,
    pub pc: u32,
    /// Where to go after this instruction, which is then in a delay slot.
    pub delayed_jump: Option<u32>,
    /// It is boxed because a machine is often moved, and each copy on the stack would cost start-up time.
    pub services: Box<ServiceState>,
    /// How many instructions the interpreter has run.
    pub interpreted: u64,
    pub counts: Option<Counts>,
    /// Once text is written, its translation no longer holds.
    pub text_is_modified: bool,
    /// Text written since the interpreter last decoded it.
    pub(crate) stale_text: Vec<Range<u32>>,
    /// Native code is running, so text must not change under it.
    pub is_native: bool,
    /// Why a service called from native code failed.
    pub pending: Option<Stop>,
    /// The run is a [`Call`] of one routine.
    pub(crate) is_call: bool,
}

pub fn out_of_memory(error: io::Error) -> Stop {
    Stop::System(format!(
        "cannot reserve the program's 4 GiB of address space: {error}; if `ulimit -v` or `ulimit -d` is set, raise it"
    ))
}

impl<'p> Machine<'p> {
    /// A machine at the program's first instruction.
    pub fn new(program: &'p Program, launch: &Launch, host: JournalledHost) -> Result<Machine<'p>, Stop> {
        let memory = Memory::new(|size| host.reserve(size), program.layout.is_fine_grained(), program.order);
        let mut machine = Machine {
            program,
            rules: program.rules(),
            memory: memory.map_err(out_of_memory)?,
            host,
            pc: program.entry,
            delayed_jump: None,
            services: Box::default(),
            interpreted: 0,
            counts: None,
            text_is_modified: false,
            stale_text: Vec::new(),
            is_native: false,
            pending: None,
            is_call: launch.call.is_some(),
        };
        machine.services.heap_break = program.layout.heap.start as u32;
        machine.services.streams.script = launch.random.clone().map(Into::into);
        machine.rules.wiring.has_handler = program.has_handler();
        machine.services.devices = Devices::new(&program.layout, &machine.rules);
        machine.load_image()?;
        machine.set_registers();
        machine.seed_streams(launch.seed.or(program.settings.seed))?;
        let too_long = |_| Stop::System("the arguments do not fit on the program's stack".to_owned());
        match program.executable {
            Some(executable) => linux::start(&mut machine, executable, &launch.arguments).map_err(too_long)?,
            None => machine.pass_arguments(&launch.arguments).map_err(too_long)?,
        }
        if let Some(call) = &launch.call {
            machine.prepare_call(call)?;
        }
        Ok(machine)
    }

    fn load_image(&mut self) -> Result<(), Stop> {
        let (program, layout) = (self.program, &self.program.layout);
        self.memory.allocate(layout.data).map_err(out_of_memory)?;
        for area in layout.plain().filter(|area| *area != layout.data) {
            self.memory.map(area, READABLE | WRITABLE).map_err(out_of_memory)?;
        }
        for &area in &layout.read_only {
            self.memory.map(area, READABLE | WRITABLE).map_err(out_of_memory)?;
        }
        if layout.text_is_writable || program.executable.is_some() {
            self.load_text()?;
        }
        for chunk in &program.data {
            if self.write(chunk.address, &chunk.bytes).is_err() {
                self.load_device_data(chunk);
            }
        }
        layout.read_only.iter().try_for_each(|&area| self.memory.map(area, READABLE)).map_err(out_of_memory)
    }

    /// Puts the instructions in memory, where the program can read them.
    fn load_text(&mut self) -> Result<(), Stop> {
        let Program { layout, text, order, .. } = self.program;
        self.memory.map(layout.text, READABLE | WRITABLE).map_err(out_of_memory)?;
        for run in text.chunk_by(|word, next| word.address + 4 == next.address) {
            let inside = &run[..run.partition_point(|word| layout.text.contains(word.address))];
            let bytes = self.memory.bytes_mut(run[0].address, 4 * inside.len())?;
            for (place, word) in bytes.as_chunks_mut::<4>().0.iter_mut().zip(inside) {
                place.copy_from_slice(&order.encode(word.bits.into(), 4));
            }
        }
        if layout.text_is_writable { self.memory.map(layout.text, READABLE).map_err(out_of_memory) } else { Ok(()) }
    }

    /// Loads data that was declared at the devices' addresses. Where there is nothing to hold it, it is lost.
    fn load_device_data(&mut self, chunk: &Chunk) {
        for (&byte, offset) in chunk.bytes.iter().zip(0..) {
            if self.write(chunk.address + offset, &[byte]).is_err() {
                self.services.devices.initialise(chunk.address + offset, byte);
            }
        }
    }

    fn set_registers(&mut self) {
        let layout = &self.program.layout;
        self.memory.set(Reg::GP, layout.global_pointer);
        self.memory.set(Reg::SP, layout.stack_pointer);
        self.memory.set(Reg::STATUS, self.rules.initial_status);
        self.run_until(if self.program.settings.is_sliced { 0 } else { self.step_limit() });
        self.memory.set(Reg::LAST_JUMP, self.program.entry);
    }

    /// Puts `bytes` and a NUL just below `top`, and gives their address.
    pub(crate) fn push_string(&mut self, top: u32, bytes: &[u8]) -> Result<u32, Stop> {
        let start = top.wrapping_sub(bytes.len() as u32 + 1);
        self.write(start, bytes)?;
        Ok(start)
    }

    pub(crate) fn write_words(&mut self, start: u32, words: &[u32]) -> Result<(), Stop> {
        self.write(start, &self.memory.order.encode_words(words))
    }

    fn pass_arguments(&mut self, arguments: &[Vec<u8>]) -> Result<(), Stop> {
        let (style, layout) = (self.rules.arguments, &self.program.layout);
        let name = self.program.files.first().filter(|_| style == Arguments::Unix).map(|name| name.as_bytes());
        let mut strings: Vec<&[u8]> = name.into_iter().chain(arguments.iter().map(Vec::as_slice)).collect();
        if style == Arguments::Mipsy {
            self.memory.set(Reg::FP, layout.stack_pointer);
            strings.reverse();
        }
        if strings.is_empty() {
            return Ok(());
        }
        let highest = (layout.stack.end - 4) as u32;
        let mut top = if style == Arguments::Mars { highest + 1 } else { highest };
        let mut pointers = Vec::new();
        for string in &strings {
            top = self.push_string(top, string)?;
            pointers.push(top);
        }
        let count = strings.len() as u32;
        let argv = match style {
            Arguments::Mars => layout.stack_pointer.min((top - 1 & !3) - 4) - 4 * count,
            // Room for two null words, and `$sp` aligned for the doubles of compiled code.
            Arguments::Unix => (layout.stack_pointer.min(top) - 4 * count - 12 & !7) + 4,
            Arguments::Mipsy => {
                pointers.reverse();
                (top & !3) - 4 * count - 4
            }
        };
        self.write_words(argv, &pointers)?;
        self.memory.set(Reg::SP, argv - 4);
        if style != Arguments::Mipsy {
            self.write_words(argv - 4, &[count])?;
        }
        if style != Arguments::Unix {
            self.memory.set(Reg::A0, count);
            self.memory.set(Reg::A1, argv);
        }
        Ok(())
    }

    fn prepare_call(&mut self, call: &Call) -> Result<(), Stop> {
        self.pc = call.routine;
        self.memory.set(Reg::RA, Call::RETURN_ADDRESS);
        for &(register, value) in &call.registers {
            self.memory.set(register, value);
        }
        call.memory.iter().try_for_each(|chunk| self.write(chunk.address, &chunk.bytes))
    }

    pub(crate) fn step_limit(&self) -> u64 {
        self.program.settings.max_steps.unwrap_or(u64::MAX).min(i64::MAX as u64)
    }

    /// How many instructions have run, if every engine that ran them was counting.
    pub fn steps(&self) -> u64 {
        self.services.slices.granted - self.memory.get_long(Reg::BUDGET)
    }

    /// Sets the budget so that it runs out when this many instructions have run in all.
    pub(crate) fn run_until(&mut self, steps: u64) {
        self.memory.set_long(Reg::BUDGET, steps - self.steps());
        self.services.slices.granted = steps;
    }

    /// Shows the display, if there is one and someone wants to see it now.
    #[inline]
    pub fn present(&self, moment: Moment) {
        if let Some(display) = &self.program.layout.display
            && self.host.wants_picture(moment)
        {
            self.host.show(Sight::Picture(Picture::capture(display, &self.memory)));
        }
    }

    /// How many of those were outside kernel text. This is the count that MARS's `ic` prints.
    pub fn user_steps(&self) -> u64 {
        self.steps() - self.memory.get_long(Reg::KERNEL_STEPS)
    }

    /// Starts counting how often each word of text runs.
    pub fn start_profile(&mut self) {
        let zeros = || vec![0; self.program.text.len()];
        let counts = self.counts.insert(Counts { entered: zeros(), left: zeros(), interpreted: zeros() });
        self.memory.state_mut().block_counts = counts.entered.as_mut_ptr();
    }

    /// How far the heap may grow. What `mmap` gives is taken from its other end.
    pub(crate) fn heap_limit(&self) -> u64 {
        let lowest = self.services.linux.as_ref().and_then(|linux| linux.mappings.keys().next());
        lowest.map_or(self.program.layout.heap.end, |&start| start.into())
    }

    /// Whether arithmetic rounds to the nearest, as native code always does.
    #[inline]
    pub fn rounds_to_nearest(&self) -> bool {
        Direction::of(&self.memory).is_none() || !self.rules.has_rounding_modes()
    }

    /// Moves the end of the heap, and maps any memory that this adds.
    pub(crate) fn set_break(&mut self, end: u64) -> Result<(), Stop> {
        let mapped = u64::from(self.services.heap_break).max(self.program.layout.data.end).next_multiple_of(PAGE);
        self.memory.allocate(Area::new(mapped, end)).map_err(out_of_memory)?;
        self.services.heap_break = end as u32;
        self.services.heap_reach = self.services.heap_reach.max(end as u32);
        Ok(())
    }

    /// Whether a store to `address` is to text, and allowed.
    pub fn is_writable_text(&self, address: u32) -> bool {
        self.program.layout.text_is_writable && self.program.layout.text.contains(address)
    }

    /// Guest memory to write to, which may be text.
    #[inline]
    pub fn writable(&mut self, address: u32, size: usize) -> Result<&mut [u8], Stop> {
        if !self.is_writable_text(address) {
            return Ok(self.memory.bytes_mut(address, size)?);
        }
        if self.is_native {
            return Err(Fault::Unmapped { access: Access::Store, address }.into());
        }
        if !std::mem::replace(&mut self.text_is_modified, true) {
            self.memory.map(self.program.layout.text, READABLE | WATCHED).map_err(out_of_memory)?;
        }
        let bytes = self.memory.watched_mut(address, size)?;
        self.stale_text.push(address & !3..address + size as u32);
        Ok(bytes)
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Stop> {
        self.writable(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }
}
