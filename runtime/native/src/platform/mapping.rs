//! Reserved address space.

use std::io;
use std::ptr::null_mut;

use super::{PAGE, sys};

#[derive(Clone, Copy)]
pub enum Protection {
    Read = 1,
    ReadWrite = 3,
    ReadExecute = 5,
}

/// Address space that starts inaccessible and zero, and takes memory only where it is touched.
pub struct Mapping {
    start: *mut u8,
    size: usize,
}

impl Mapping {
    pub fn reserve(size: usize) -> io::Result<Mapping> {
        // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
        let start = unsafe { sys::mmap(null_mut(), size, 0, sys::MAP_PRIVATE_ANONYMOUS_NORESERVE, -1, 0) };
        if start as isize == -1 {
            return Err(io::Error::last_os_error());
        }
        Ok(Mapping { start: start.cast(), size })
    }

    /// An executable copy of `code`.
    pub fn executable(code: &[u8]) -> io::Result<Mapping> {
        let mapping = Mapping::reserve(code.len().max(1))?;
        mapping.protect(0, code.len(), Protection::ReadWrite)?;
        // SAFETY: the new mapping is writable, and at least as long as `code`.
        unsafe { mapping.start.copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        mapping.protect(0, code.len(), Protection::ReadExecute)?;
        Ok(mapping)
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn protect(&self, offset: usize, size: usize, protection: Protection) -> io::Result<()> {
        assert!(offset + size <= self.size);
        // SAFETY: the range lies within this mapping, which nothing else owns.
        match unsafe { sys::mprotect(self.start.add(offset).cast(), size, protection as i32) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Asks for large pages in a range. The system may refuse, and nothing is lost then.
    pub fn prefer_large_pages(&self, offset: usize, size: usize) {
        assert!(offset + size <= self.size);
        // SAFETY: the range lies within this mapping, and this advice changes no contents.
        unsafe { sys::madvise(self.start.add(offset).cast(), size, sys::MADV_HUGEPAGE) };
    }

    /// For each page of a range, whether it is in memory. One that is not was never touched,
    /// unless it is in swap.
    pub fn resident(&self, offset: usize, size: usize) -> Vec<bool> {
        assert!(offset + size <= self.size);
        let mut pages = vec![1; size.div_ceil(PAGE as usize)];
        // SAFETY: the range lies within this mapping, and `pages` has a byte for each of its pages.
        unsafe { sys::mincore(self.start.add(offset).cast(), size, pages.as_mut_ptr()) };
        pages.into_iter().map(|state| state & 1 != 0).collect()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `reserve` mapped, and its owner is going.
        unsafe { sys::munmap(self.start.cast(), self.size) };
    }
}
