//! The files that a program has open. Its descriptors are not the host's.

use super::system::OpenFile;
use crate::stop::Stop;

const FIRST_DESCRIPTOR: u32 = 3;
const MOST_OPEN: usize = 29;

struct Slot {
    name: Vec<u8>,
    file: Box<dyn OpenFile>,
}

/// Holds the descriptor of a standard stream that was opened by name. Reads and writes in the
/// stream's own direction never come here, and those in the other direction fail.
pub(super) struct Placeholder;

impl OpenFile for Placeholder {
    fn read(&mut self, _: usize) -> Result<Option<Vec<u8>>, Stop> {
        Ok(None)
    }

    fn write(&mut self, _: &[u8]) -> Result<bool, Stop> {
        Ok(false)
    }
}

#[derive(Default)]
pub(super) struct Files {
    /// They are boxed to keep a machine small.
    slots: Box<[Option<Slot>; MOST_OPEN]>,
}

impl Files {
    pub fn is_open(&self, name: &[u8]) -> bool {
        self.slots.iter().flatten().any(|slot| slot.name == name)
    }

    /// Gives the lowest free descriptor to the file from `open`, which is not called if none is free.
    pub fn add(
        &mut self,
        name: &[u8],
        open: impl FnOnce() -> Result<Option<Box<dyn OpenFile>>, Stop>,
    ) -> Result<Option<u32>, Stop> {
        let Some(free) = self.slots.iter().position(Option::is_none) else { return Ok(None) };
        let Some(file) = open()? else { return Ok(None) };
        self.slots[free] = Some(Slot { name: name.to_vec(), file });
        Ok(Some(free as u32 + FIRST_DESCRIPTOR))
    }

    fn slot(&mut self, descriptor: u32) -> Option<&mut Option<Slot>> {
        self.slots.get_mut(descriptor.checked_sub(FIRST_DESCRIPTOR)? as usize)
    }

    pub fn get(&mut self, descriptor: u32) -> Option<&mut Box<dyn OpenFile>> {
        Some(&mut self.slot(descriptor)?.as_mut()?.file)
    }

    pub fn close(&mut self, descriptor: u32) -> bool {
        self.slot(descriptor).and_then(Option::take).is_some()
    }
}
