//! The system's allocator, with large pages for large blocks. Loading a large program otherwise spends most of its time
//! on page faults.

use std::alloc::{GlobalAlloc, Layout, System};

use super::system;

const LARGE_PAGE: usize = 2 << 20;

pub struct Allocator;

#[inline]
fn advised(start: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE_PAGE && !start.is_null() {
        let offset = start.addr() % system::page_size();
        system::prefer_large_pages(start.wrapping_sub(offset), offset + size);
    }
    start
}

// SAFETY: each method gives what the system's does, and the advice changes no contents.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that the system's method needs, here and below.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // A large table of zeros is often sparse, so it gets no advice.
        // SAFETY: as in `alloc`.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        advised(unsafe { System.realloc(start, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(start, layout) }
    }
}
