//! An address space for a host that cannot reserve 4 GiB.
//!
//! The guest's addresses are cut into *frames*. Each run of mapped frames is one allocation, so that the machine can
//! still borrow any mapped range as one slice. A table of where each frame starts takes the place of the lower guard.

use std::io;
use std::ops::Range;
use std::ptr::NonNull;

use super::{AddressSpace, BASE, GUARD, GUEST_SIZE, PAGE};

const FRAME: u64 = 1 << 20;
const FRAME_COUNT: usize = (GUEST_SIZE / FRAME) as usize;
const PAGES_IN_FRAME: usize = (FRAME / PAGE) as usize;
/// Where the table of frames is, from the base.
const TABLE_OFFSET: isize = -(GUARD as isize);

const _: () = assert!(FRAME_COUNT * size_of::<*mut u8>() <= GUARD);

#[derive(Clone, Copy)]
#[repr(C, align(4096))]
struct Page([u8; PAGE as usize]);

/// A run of frames, with its memory.
struct Extent {
    first: usize,
    pages: Vec<Page>,
}

impl Extent {
    fn frames(&self) -> Range<usize> {
        self.first..self.first + self.pages.len() / PAGES_IN_FRAME
    }
}

pub(super) struct Paged {
    /// All that lies below the base. It is used only through `start`.
    _header: Vec<Page>,
    start: *mut u8,
    /// No two of these touch.
    extents: Vec<Extent>,
}

/// Adds zeros until there are `count` pages. The vector's own growth keeps a rising heap from being copied often.
fn grow(pages: &mut Vec<Page>, count: usize) -> io::Result<()> {
    let more = count - pages.len();
    pages.try_reserve(more).or_else(|_| pages.try_reserve_exact(more))?;
    // SAFETY: there is room for the pages, and zeros are a valid page.
    unsafe {
        pages.as_mut_ptr().add(pages.len()).write_bytes(0, more);
        pages.set_len(count);
    }
    Ok(())
}

/// The host address of a guest address. It dangles if that is not mapped.
///
/// # Safety
/// `base` must lie `BASE` bytes after the start of a live [`Paged`].
#[inline(always)]
pub(super) unsafe fn locate(base: *mut u8, address: u32) -> *mut u8 {
    // SAFETY: the caller's promise, and the table has an entry for the frame of every 32-bit address.
    let frame = unsafe { *base.offset(TABLE_OFFSET).cast::<*mut u8>().add((address / FRAME as u32) as usize) };
    frame.wrapping_add((address % FRAME as u32) as usize)
}

impl Paged {
    pub fn new() -> io::Result<Paged> {
        let mut header = Vec::new();
        grow(&mut header, (BASE / PAGE) as usize)?;
        let mut space = Paged { start: header.as_mut_ptr().cast(), _header: header, extents: Vec::new() };
        space.table().fill(NonNull::<Page>::dangling().as_ptr().cast());
        Ok(space)
    }

    fn base(&self) -> *mut u8 {
        self.start.wrapping_add(BASE as usize)
    }

    fn table(&mut self) -> &mut [*mut u8; FRAME_COUNT] {
        // SAFETY: the table lies within the header, is aligned, and is borrowed with `self`.
        unsafe { &mut *self.base().offset(TABLE_OFFSET).cast() }
    }

    /// Makes one extent of some frames and all the extents that they touch. After an error, nothing has changed.
    fn join(&mut self, frames: Range<usize>) -> io::Result<()> {
        let touches = |extent: &Extent| extent.first <= frames.end && frames.start <= extent.frames().end;
        let touched = || self.extents.iter().filter(|extent| touches(extent)).map(Extent::frames);
        let first = touched().map(|other| other.start).fold(frames.start, usize::min);
        let end = touched().map(|other| other.end).fold(frames.end, usize::max);
        let position = self.extents.iter().position(|extent| extent.first == first);
        let mut fresh = Vec::new();
        grow(position.map_or(&mut fresh, |at| &mut self.extents[at].pages), (end - first) * PAGES_IN_FRAME)?;
        let mut whole = position.map_or(Extent { first, pages: fresh }, |at| self.extents.swap_remove(at));
        for part in self.extents.extract_if(.., |extent| touches(extent)) {
            whole.pages[(part.first - first) * PAGES_IN_FRAME..][..part.pages.len()].copy_from_slice(&part.pages);
        }
        for (number, entry) in self.table()[first..end].iter_mut().enumerate() {
            *entry = whole.pages.as_mut_ptr().wrapping_add(number * PAGES_IN_FRAME).cast();
        }
        self.extents.push(whole);
        Ok(())
    }
}

// SAFETY: the header never moves, and is aligned to a page. The guest's part is reached through `locate`, whose table
// is brought up to date whenever an extent moves.
unsafe impl AddressSpace for Paged {
    fn start(&self) -> *mut u8 {
        self.start
    }

    fn page_size(&self) -> u64 {
        PAGE
    }

    fn allow(&mut self, offset: u64, size: u64, _: bool) -> io::Result<()> {
        let Some(address) = offset.checked_sub(BASE) else { return Ok(()) };
        self.join((address / FRAME) as usize..(address + size).div_ceil(FRAME) as usize)
    }

    /// Only the interpreter runs here, and it asks the page table first.
    fn forbid(&mut self, _: u64, _: u64) -> io::Result<()> {
        Ok(())
    }

    fn clear(&mut self, offset: u64, size: u64) -> io::Result<()> {
        // SAFETY: the range has been allowed, so it lies within one extent.
        unsafe { locate(self.base(), (offset - BASE) as u32).write_bytes(0, size as usize) };
        Ok(())
    }

    fn prefer_large_pages(&self, _: u64, _: u64) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(space: &mut Paged, address: u32, size: usize) -> &mut [u8] {
        // SAFETY: the tests ask only for ranges that they have allowed.
        unsafe { std::slice::from_raw_parts_mut(locate(space.base(), address), size) }
    }

    #[test]
    fn ranges_that_come_to_touch_keep_their_contents_and_become_one_slice() {
        let mut space = Paged::new().unwrap();
        let addresses = [0x1030_0000, 0xffff_f000, 0x1000_0000, 0x1060_0000, 0x0ff0_0000];
        for (address, mark) in addresses.into_iter().zip(1..) {
            space.allow(BASE + u64::from(address), PAGE, true).unwrap();
            bytes(&mut space, address, 1)[0] = mark;
        }
        space.allow(BASE + 0x1010_0000, 0x50_0000, true).unwrap();
        let whole = bytes(&mut space, 0x0ff0_0000, 0x80_0000);
        let marks: Vec<(usize, u8)> = whole.iter().copied().enumerate().filter(|(_, byte)| *byte != 0).collect();
        assert_eq!(marks, [(0, 5), (0x10_0000, 3), (0x40_0000, 1), (0x70_0000, 4)]);
        assert_eq!(bytes(&mut space, 0xffff_f000, 1), [2]);
        assert_eq!(space.extents.len(), 2);
    }
}
