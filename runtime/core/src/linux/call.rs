//! One system call: its arguments, its result, and the memory that it reaches.

use crate::host::{Attempt, Errno};
use crate::isa::Reg;
use crate::linux_state::LinuxState;
use crate::machine::Machine;
use crate::stop::{Fault, Stop};

/// The most bytes in a path.
const LONGEST_NAME: usize = 4095;

pub(super) enum Failure {
    /// The program is told, and goes on.
    Errno(Errno),
    Stop(Stop),
}

pub(super) type Answer<T = u32> = Result<T, Failure>;

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Failure {
        Failure::Errno(errno)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::Stop(stop)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        Failure::Stop(fault.into())
    }
}

pub(super) fn flatten<T>(attempt: Attempt<T>) -> Answer<T> {
    Ok(attempt??)
}

pub(super) fn require(holds: bool, errno: Errno) -> Answer<()> {
    if holds { Ok(()) } else { Err(errno.into()) }
}

pub(super) struct Call<'m, 'p> {
    pub machine: &'m mut Machine<'p>,
}

/// Makes a call, and puts its result in the registers.
pub(super) fn answer(machine: &mut Machine, run: fn(&mut Call) -> Answer) -> Result<(), Stop> {
    let stack = machine.program.layout.stack;
    let result = match run(&mut Call { machine }) {
        Ok(value) => Ok(value),
        Err(Failure::Errno(errno)) => Err(errno),
        // The stack is unmapped only under optimistic code, which has to learn that it was reached.
        Err(Failure::Stop(Stop::Fault(Fault::Unmapped { address, .. }))) if !stack.contains(address) => {
            Err(Errno::BAD_ADDRESS)
        }
        Err(Failure::Stop(stop)) => return Err(stop),
    };
    machine.memory.set(Reg::V0, result.unwrap_or_else(|errno| errno.0.into()));
    machine.memory.set(Reg::A3, result.is_err().into());
    Ok(())
}

impl Call<'_, '_> {
    pub fn state(&mut self) -> &mut LinuxState {
        let heap_end = self.machine.program.layout.heap.end;
        self.machine.services.linux.get_or_insert_with(|| Box::new(LinuxState::new(heap_end)))
    }

    /// One of the first four arguments.
    pub fn arg(&self, position: u8) -> u32 {
        self.machine.memory.get(Reg(Reg::A0.0 + position))
    }

    pub fn stack_arg(&self, position: u32) -> Answer {
        self.word(self.machine.memory.get(Reg::SP).wrapping_add(4 * position))
    }

    /// The 64 bits in two arguments.
    pub fn long(&self, words: [u32; 2]) -> i64 {
        self.machine.memory.order.join(words) as i64
    }

    pub fn word(&self, address: u32) -> Answer {
        Ok(self.machine.memory.word(address)?)
    }

    pub fn name(&self, address: u32) -> Answer<Vec<u8>> {
        match self.machine.memory.string(address) {
            (name, _) if name.len() > LONGEST_NAME => Err(Errno::NAME_TOO_LONG.into()),
            (_, Some(fault)) => Err(fault.into()),
            (name, None) => Ok(name.to_vec()),
        }
    }

    /// Gives 0, as most calls that store something do.
    pub fn store(&mut self, address: u32, bytes: &[u8]) -> Answer {
        self.machine.memory.bytes_mut(address, bytes.len())?.copy_from_slice(bytes);
        self.note_store(address, bytes.len());
        Ok(0)
    }

    pub fn note_store(&mut self, address: u32, size: usize) {
        self.machine.services.stored = (address, size);
        if self.machine.program.settings.sanitize {
            self.machine.services.library.stored.push((address, size));
        }
    }

    pub fn store_words(&mut self, address: u32, words: &[u32]) -> Answer {
        self.store(address, &self.machine.memory.order.encode_words(words))
    }

    /// Stores a structure. Each field has an offset, a size and a value.
    pub fn store_fields(&mut self, address: u32, size: usize, fields: &[(usize, usize, u64)]) -> Answer {
        self.store(address, &self.machine.memory.order.encode_fields(size, fields))
    }

    /// Fails a call that mipsc does not have, and remembers it for the report.
    pub fn refuse(&mut self) -> Answer {
        self.state().refused = Some(self.machine.memory.get(Reg::V0));
        Err(Errno::NO_SUCH_CALL.into())
    }
}
