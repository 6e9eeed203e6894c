//! What the process may learn of itself and of the system.

use super::call::{Answer, Call, require};
use super::descriptors::MOST_DESCRIPTORS;
use super::time::Width;
use crate::host::Errno;
use crate::services::random::split_mix;
use crate::stop::Fault;

/// It is the same in every run, so that runs can be compared.
pub(super) const PROCESS_ID: u32 = 1000;

// The resources that have limits.
const STACK: u32 = 3;
const OPEN_FILES: u32 = 5;

/// The operations of `futex` that wait, and the flags that may be added to any operation.
const WAITS: [u32; 2] = [0, 9];
const FUTEX_FLAGS: u32 = 0x180;
/// `getrandom` may give fewer bytes than were asked for.
const MOST_RANDOM_BYTES: u32 = 1 << 20;

impl Call<'_, '_> {
    pub fn exit(&mut self) -> Answer {
        self.machine.exit(self.arg(0) as u8)?;
        Ok(0)
    }

    /// Makes a file or the process belong to a user and a group, each of which may be −1 for no change. Only the present
    /// ones are allowed.
    pub fn give_away(&mut self, user: u32, group: u32) -> Answer {
        let own = self.machine.host.user()?;
        require([!0, own.id].contains(&user) && [!0, own.group].contains(&group), Errno::NOT_PERMITTED).map(|()| 0)
    }

    pub fn store_limit(&mut self, resource: u32, dest: u32, width: Width) -> Answer {
        let stack = self.machine.program.layout.stack;
        let limit = match (resource, width) {
            (STACK, _) => stack.end - stack.start,
            (OPEN_FILES, _) => MOST_DESCRIPTORS.into(),
            (_, Width::Narrow) => i32::MAX as u64,
            (_, Width::Wide) => u64::MAX,
        };
        let size = width as usize;
        if dest == 0 { Ok(0) } else { self.store_fields(dest, 2 * size, &[(0, size, limit), (size, size, limit)]) }
    }

    /// The machine's memory is said to be the heap, all of it free, with one process.
    pub fn describe_memory(&mut self) -> Answer {
        let heap = self.machine.program.layout.heap;
        let size = heap.end - heap.start;
        self.store_fields(self.arg(0), 64, &[(16, 4, size), (20, 4, size), (40, 2, 1), (52, 4, 1)])
    }

    pub fn describe_system(&mut self) -> Answer {
        const FIELD: usize = 65;
        let mut bytes = [0; 6 * FIELD];
        for (field, text) in bytes.chunks_mut(FIELD).zip(["Linux", "mipsc", "6.1.0", "#1", "mips", "(none)"]) {
            field[..text.len()].copy_from_slice(text.as_bytes());
        }
        self.store(self.arg(0), &bytes)
    }

    /// The bytes follow from `--seed` if that was given.
    pub fn fill_randomly(&mut self, dest: u32, size: u32) -> Answer {
        let size = size.min(MOST_RANDOM_BYTES) as usize;
        let mut bytes = Vec::new();
        while bytes.len() < size {
            self.state().draws += 1;
            let draws = self.state().draws;
            let streams = &self.machine.services.streams;
            let word = if streams.is_seeded {
                split_mix(split_mix(streams.seed) ^ draws)
            } else {
                self.machine.host.entropy()?
            };
            bytes.extend(word.to_le_bytes());
        }
        self.store(dest, &bytes[..size]).map(|_| size as u32)
    }

    /// With one thread, there is nobody to wake, and nobody to be woken by.
    pub fn futex(&mut self) -> Answer {
        if !WAITS.contains(&(self.arg(1) & !FUTEX_FLAGS)) {
            return Ok(0);
        }
        require(self.word(self.arg(0))? == self.arg(2), Errno::TRY_AGAIN)?;
        require(self.arg(3) == 0, Errno::TIMED_OUT)?;
        Err(Fault::Misuse("the program waits for another thread, and there is none".to_owned()).into())
    }
}
