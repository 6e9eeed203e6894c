//! The files that a program has open. Its descriptors are not the host's.

use super::errno::Errno;
use super::file_system::{OpenFile, OpenMode};
use super::system::Attempt;

const FIRST_DESCRIPTOR: u32 = 3;
/// With the three standard ones, these make the 32 descriptors of MARS and the 1,024 of Linux.
const MOST_OPEN_IN_MARS: usize = 29;
const MOST_OPEN: usize = 1021;

struct Slot {
    name: Vec<u8>,
    mode: OpenMode,
    /// There is none for a standard stream that was opened by name. Reads and writes in such a stream's own
    /// direction never come here, and those in the other direction fail.
    file: Option<Box<dyn OpenFile>>,
}

#[derive(Default)]
pub(super) struct Files {
    slots: Vec<Option<Slot>>,
}

impl Files {
    /// Gives the lowest free descriptor to the file from `open`, which is not called if none is free.
    pub fn add(
        &mut self,
        name: &[u8],
        mode: OpenMode,
        open: impl FnOnce() -> Attempt<Option<Box<dyn OpenFile>>>,
    ) -> Attempt<u32> {
        if mode.as_in_mars && self.slots.iter().flatten().any(|slot| slot.name == name) {
            return Ok(Err(Errno::BUSY));
        }
        let free = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        if free >= if mode.as_in_mars { MOST_OPEN_IN_MARS } else { MOST_OPEN } {
            return Ok(Err(Errno::TOO_MANY_FILES));
        }
        Ok(open()?.map(|file| {
            self.slots.resize_with(self.slots.len().max(free + 1), || None);
            self.slots[free] = Some(Slot { name: name.to_vec(), mode, file });
            free as u32 + FIRST_DESCRIPTOR
        }))
    }

    fn slot(&mut self, descriptor: u32) -> Option<&mut Option<Slot>> {
        self.slots.get_mut(descriptor.checked_sub(FIRST_DESCRIPTOR)? as usize)
    }

    /// The file, if it is open in a mode that `suits` the request.
    pub fn get(&mut self, descriptor: u32, suits: fn(OpenMode) -> bool) -> Result<&mut Box<dyn OpenFile>, Errno> {
        let slot = self.slot(descriptor).and_then(Option::as_mut).filter(|slot| suits(slot.mode));
        slot.and_then(|slot| slot.file.as_mut()).ok_or(Errno::BAD_DESCRIPTOR)
    }

    pub fn close(&mut self, descriptor: u32) -> bool {
        self.slot(descriptor).and_then(Option::take).is_some()
    }
}
