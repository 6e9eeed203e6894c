//! Reserved address space, for guest memory, for code and for stacks.

use std::io;

use mipsc_core::memory::AddressSpace;

use super::system;

/// Address space that starts inaccessible and zero, and takes memory only where it is touched.
pub struct Mapping {
    start: *mut u8,
    size: usize,
}

impl Mapping {
    pub fn reserve(size: usize) -> io::Result<Mapping> {
        Ok(Mapping { start: system::reserve(size, false)?, size })
    }

    /// Room for `size` bytes of code.
    pub fn for_code(size: usize) -> io::Result<Mapping> {
        let size = size.max(1).next_multiple_of(system::page_size());
        Ok(Mapping { start: system::reserve(size, true)?, size })
    }

    pub fn code(&self) -> *const u8 {
        self.start
    }

    /// Copies code into such room, and makes it executable.
    ///
    /// # Safety
    /// `offset` must be the start of a page, and no code may have been loaded there or after it.
    pub unsafe fn load_code(&self, offset: usize, code: &[u8]) -> io::Result<()> {
        let size = code.len().max(1).next_multiple_of(system::page_size());
        assert!(offset <= self.size && size <= self.size - offset);
        // SAFETY: the range lies within this mapping, and by the caller's promise it is as it was reserved.
        unsafe { system::load_code(self.start.add(offset), size, code) }
    }
}

pub fn page_size() -> usize {
    system::page_size()
}

// SAFETY: the system aligns a reservation to its page, which is 4 to 64 KiB on every supported one.
// Nothing but `allow`, `forbid` and `clear` changes its protection, and only `drop` releases it.
unsafe impl AddressSpace for Mapping {
    fn start(&self) -> *mut u8 {
        self.start
    }

    fn page_size(&self) -> u64 {
        system::page_size() as u64
    }

    fn allow(&mut self, offset: u64, size: u64, is_writable: bool) -> io::Result<()> {
        let (offset, size) = (offset as usize, size as usize);
        assert!(offset <= self.size && size <= self.size - offset);
        // SAFETY: the range lies within this mapping, which is borrowed uniquely.
        unsafe { system::protect(self.start.add(offset), size, is_writable) }
    }

    fn forbid(&mut self, offset: u64, size: u64) -> io::Result<()> {
        let (offset, size) = (offset as usize, size as usize);
        assert!(offset <= self.size && size <= self.size - offset);
        // SAFETY: as for `allow`.
        unsafe { system::forbid(self.start.add(offset), size) }
    }

    fn clear(&mut self, offset: u64, size: u64) -> io::Result<()> {
        let (offset, size) = (offset as usize, size as usize);
        assert!(offset <= self.size && size <= self.size - offset);
        // SAFETY: as for `allow`.
        unsafe { system::clear(self.start.add(offset), size) }
    }

    fn prefer_large_pages(&self, offset: u64, size: u64) {
        system::prefer_large_pages(self.start.wrapping_add(offset as usize), size as usize);
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `reserve` gave, and its owner is going.
        unsafe { system::release(self.start, self.size) };
    }
}
