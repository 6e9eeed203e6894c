//! Guest memory and registers, in one reservation that native code reaches through one pointer.
//!
//! ```text
//! | page table | State | guard | 4 GiB of guest addresses | guard |
//!                              ^ base
//! ```
//! The interpreter and the services look each access up in the page table. The host's protection
//! matches that table, so native code needs no such check: a bad access traps. The guards catch a
//! constant offset that carries an address past either end.
//!
//! A 32-bit host, such as WebAssembly, has no room for the guest's addresses, and keeps them as `paged` describes.

mod paged;

use std::io;

use paged::Paged;

use crate::isa::Reg;
use crate::library::SHORT_CUTS;
use crate::order::ByteOrder;
use crate::program::Area;
use crate::stop::{Access, Fault};

/// The unit in which guest memory is mapped. The host's own page may be larger.
pub const PAGE: u64 = 4096;
/// The largest host page that this layout suits.
const LARGEST_HOST_PAGE: u64 = 1 << 16;

const GUEST_SIZE: u64 = 1 << 32;
const PAGE_COUNT: usize = (GUEST_SIZE / PAGE) as usize;
/// The largest constant that native code may add to an address without wrapping it first.
pub const GUARD: usize = 1 << 16;
/// Where the [`State`] is, from the base.
pub const STATE_OFFSET: i32 = -((GUARD + PAGE as usize) as i32);
/// Where the page table is, from the base. It has one byte for each page, of [`READABLE`] and [`WRITABLE`].
pub const PAGE_TABLE_OFFSET: i32 = STATE_OFFSET - PAGE_COUNT as i32;
/// Where the base is in the reservation.
const BASE: u64 = (-PAGE_TABLE_OFFSET as u64).next_multiple_of(LARGEST_HOST_PAGE);
const RESERVATION_SIZE: u64 = BASE + GUEST_SIZE + GUARD as u64;
const IS_PAGED: bool = usize::BITS < 64;

/// Large pages make an array of this size quicker to reach. Below it, clearing them slows a short run.
const LARGE_ARRAY: u64 = 8 << 20;

pub const READABLE: u8 = 1;
pub const WRITABLE: u8 = 2;
/// Marks text that has been written to. The host allows stores there, but they go through the machine,
/// so that the instructions are decoded again.
pub const WATCHED: u8 = 4;
/// Stands in place of [`WRITABLE`] on a page that has not been written since the last checkpoint.
const UNWRITTEN: u8 = 8;

/// What native code shares with the runtime. Generated code takes its offsets from this type.
#[repr(C, align(8))]
pub struct State {
    /// Twice the size needed, so that any byte is a valid index.
    pub registers: [u32; 256],
    /// The machine, for the service entry points.
    pub machine: *mut u8,
    /// The entry points, in the order of the native runtime's `ServiceEntry`.
    pub services: [usize; 5],
    /// The entry points of the C library's short cuts, in their order.
    pub short_cuts: [usize; SHORT_CUTS.len()],
    /// When profiling, how often native code began a block at each word of text.
    pub block_counts: *mut u64,
    /// For each word of text, the code that a jump through a pointer goes to.
    pub targets: *const usize,
    /// Once the host's stack pointer is down to this, native code leaves rather than make another call.
    pub stack_floor: usize,
    /// How far the private copy of the stack lies from the guest's own, while that is hidden.
    pub private_stack: usize,
    /// The function that finishes a call which native code cannot, and its first argument.
    pub resume: usize,
    pub dispatcher: *mut u8,
}

const _: () = assert!(size_of::<State>() <= PAGE as usize);

/// Address space that starts inaccessible and zero, and takes memory only where it is touched.
/// Offsets and sizes are multiples of its page size.
///
/// # Safety
/// `start` must stay the same, and be aligned to `page_size`, which is a power of two of at most 64 KiB.
/// A range must be accessible, where `host_address` puts it, from a successful `allow` until `forbid` or until the space is dropped,
/// and nothing else may use it.
pub unsafe trait AddressSpace {
    fn start(&self) -> *mut u8;

    fn page_size(&self) -> u64;

    /// Lets a range be read, and says whether it can be written too. Its contents stay.
    fn allow(&mut self, offset: u64, size: u64, is_writable: bool) -> io::Result<()>;

    /// Makes a range inaccessible again.
    fn forbid(&mut self, offset: u64, size: u64) -> io::Result<()>;

    /// Makes a writable range zero again, and gives its memory back.
    fn clear(&mut self, offset: u64, size: u64) -> io::Result<()>;

    /// Hints that much of a range will be used.
    fn prefer_large_pages(&self, offset: u64, size: u64);
}

/// Where the host keeps the byte at a guest address. Mapped bytes that are neighbours in the guest are so in the host.
///
/// # Safety
/// `base` must be that of a live [`Memory`].
#[inline(always)]
pub(crate) unsafe fn host_address(base: *mut u8, address: u32) -> *mut u8 {
    if IS_PAGED {
        // SAFETY: on such a host, `Memory::new` makes every space a paged one.
        unsafe { paged::locate(base, address) }
    } else {
        base.wrapping_add(address as usize)
    }
}

pub struct Memory {
    base: *mut u8,
    space: Box<dyn AddressSpace>,
    /// What mapped areas are rounded to.
    granule: u64,
    pub order: ByteOrder,
}

impl Memory {
    /// `reserve` gives an address space of the size that it is asked for.
    ///
    /// Unchecked native code can use all of a host page. So that both engines fault at the same
    /// addresses, areas grow to whole host pages, unless the layout `is_fine_grained` and its native
    /// code therefore checks the page table.
    pub(crate) fn new(
        reserve: impl FnOnce(u64) -> io::Result<Box<dyn AddressSpace>>,
        is_fine_grained: bool,
        order: ByteOrder,
    ) -> io::Result<Memory> {
        let mut space = if IS_PAGED { Box::new(Paged::new()?) } else { reserve(RESERVATION_SIZE)? };
        space.allow(0, BASE - GUARD as u64, true)?;
        let granule = if is_fine_grained { PAGE } else { space.page_size().max(PAGE) };
        Ok(Memory { base: space.start().wrapping_add(BASE as usize), space, granule, order })
    }

    /// The host address of guest address 0.
    #[inline]
    pub fn base(&self) -> *mut u8 {
        self.base
    }

    #[inline(always)]
    fn locate(&self, address: u32) -> *mut u8 {
        // SAFETY: the base is this memory's own.
        unsafe { host_address(self.base, address) }
    }

    #[inline]
    pub fn state(&self) -> &State {
        // SAFETY: that page is mapped for the life of `self`, and any bits are a valid `State`.
        unsafe { &*self.base().offset(STATE_OFFSET as isize).cast() }
    }

    #[inline]
    pub fn state_mut(&mut self) -> &mut State {
        // SAFETY: as for `state`, and `self` is borrowed uniquely.
        unsafe { &mut *self.base().offset(STATE_OFFSET as isize).cast() }
    }

    #[inline]
    pub fn get(&self, register: Reg) -> u32 {
        self.state().registers[register.index()]
    }

    #[inline]
    pub fn set(&mut self, register: Reg, value: u32) {
        if register != Reg::ZERO {
            self.state_mut().registers[register.index()] = value;
        }
    }

    #[inline]
    pub fn get_long(&self, register: Reg) -> u64 {
        u64::from(self.get(register.next())) << 32 | u64::from(self.get(register))
    }

    #[inline]
    pub fn set_long(&mut self, register: Reg, value: u64) {
        self.set(register, value as u32);
        self.set(register.next(), (value >> 32) as u32);
    }

    #[inline]
    fn pages(&self) -> &[u8; PAGE_COUNT] {
        // SAFETY: the page table is at this offset, and is mapped for the life of `self`.
        unsafe { &*self.base.offset(PAGE_TABLE_OFFSET as isize).cast() }
    }

    /// `area`, grown to multiples of `unit`.
    fn rounded(area: Area, unit: u64) -> Area {
        Area::new(area.start / unit * unit, area.end.next_multiple_of(unit))
    }

    fn page_numbers(area: Area) -> std::ops::Range<usize> {
        (area.start / PAGE) as usize..(area.end / PAGE) as usize
    }

    /// Makes every page that `area` touches accessible.
    pub fn map(&mut self, area: Area, permissions: u8) -> io::Result<()> {
        if area.start >= area.end {
            return Ok(());
        }
        assert!(area.end <= GUEST_SIZE);
        let (pages, whole) = (Memory::rounded(area, self.granule), Memory::rounded(area, self.space.page_size()));
        // A neighbour in the same host page must stay writable.
        let neighbours = [Area::new(whole.start, pages.start), Area::new(pages.end, whole.end)];
        let mut sharing = neighbours.iter().flat_map(|&side| &self.pages()[Memory::page_numbers(side)]);
        let takes_stores = |page: &u8| page & (WRITABLE | WATCHED) != 0;
        let is_writable = takes_stores(&permissions) || sharing.any(takes_stores);
        self.space.allow(BASE + whole.start, whole.end - whole.start, is_writable)?;
        let numbers = Memory::page_numbers(pages);
        // SAFETY: the range is within the page table, and `self` is borrowed uniquely.
        unsafe {
            self.base.offset(PAGE_TABLE_OFFSET as isize).add(numbers.start).write_bytes(permissions, numbers.len())
        };
        Ok(())
    }

    /// Makes every page that `area` touches inaccessible. No other area may share a host page with it.
    pub fn unmap(&mut self, area: Area) -> io::Result<()> {
        let whole = Memory::rounded(area, self.space.page_size());
        self.pages_mut()[Memory::page_numbers(whole)].fill(0);
        self.space.forbid(BASE + whole.start, whole.end - whole.start)
    }

    /// Maps memory that the program has asked for, and so is likely to use.
    pub fn allocate(&mut self, area: Area) -> io::Result<()> {
        if area.end >= area.start + LARGE_ARRAY {
            self.prefer_large_pages(area);
        }
        self.map(area, READABLE | WRITABLE)
    }

    /// Makes a writable area zero again.
    pub(crate) fn clear(&mut self, area: Area) -> io::Result<()> {
        let unit = self.space.page_size();
        let start = area.start.next_multiple_of(unit).min(area.end);
        let end = (area.end / unit * unit).max(start);
        self.note_write(area.start as u32, (area.end - area.start) as usize);
        for edge in [Area::new(area.start, start), Area::new(end, area.end)] {
            self.bytes_mut(edge.start as u32, (edge.end - edge.start) as usize)
                .into_iter()
                .for_each(|edge| edge.fill(0));
        }
        if start < end { self.space.clear(BASE + start, end - start) } else { Ok(()) }
    }

    fn prefer_large_pages(&self, area: Area) {
        let whole = Memory::rounded(area, self.space.page_size());
        self.space.prefer_large_pages(BASE + whole.start, whole.end - whole.start);
    }

    #[inline]
    fn check(&self, address: u32, size: usize, needed: u8) -> Result<(), Fault> {
        if u32::try_from(size).is_ok_and(|size| self.is_short(address, size, needed)) {
            return Ok(());
        }
        let access = if needed == READABLE { Access::Load } else { Access::Store };
        let (mut at, end) = (u64::from(address), u64::from(address) + size as u64);
        while at < end {
            if self.pages().get((at / PAGE) as usize).is_none_or(|page| page & needed == 0) {
                return Err(Fault::Unmapped { access, address: at as u32 });
            }
            at = (at / PAGE + 1) * PAGE;
        }
        Ok(())
    }

    #[inline]
    pub fn bytes(&self, address: u32, size: usize) -> Result<&[u8], Fault> {
        self.check(address, size, READABLE)?;
        // SAFETY: every page of the range is readable, and stays so for the life of `self`.
        Ok(unsafe { std::slice::from_raw_parts(self.locate(address), size) })
    }

    #[inline]
    pub fn bytes_mut(&mut self, address: u32, size: usize) -> Result<&mut [u8], Fault> {
        if self.check(address, size, WRITABLE).is_err() {
            self.note_write(address, size);
        }
        self.writable(address, size, WRITABLE)
    }

    fn pages_mut(&mut self) -> &mut [u8; PAGE_COUNT] {
        // SAFETY: as for `pages`, and `self` is borrowed uniquely.
        unsafe { &mut *self.base.offset(PAGE_TABLE_OFFSET as isize).cast() }
    }

    #[cold]
    fn note_write(&mut self, address: u32, size: usize) {
        let area = Area::new(address.into(), (u64::from(address) + size as u64).min(GUEST_SIZE));
        for page in &mut self.pages_mut()[Memory::page_numbers(Memory::rounded(area, PAGE))] {
            if *page & UNWRITTEN != 0 {
                *page ^= UNWRITTEN | WRITABLE;
            }
        }
    }

    /// The address of each page that the interpreter may have written since the last call of this.
    pub(crate) fn take_written(&mut self) -> Vec<u32> {
        const GROUP: usize = 256;
        let mut written = Vec::new();
        for (number, group) in self.pages_mut().chunks_mut(GROUP).enumerate() {
            if group.iter().fold(0, |all, page| all | page) & (WRITABLE | WATCHED) == 0 {
                continue;
            }
            for (offset, page) in group.iter_mut().enumerate().filter(|(_, page)| **page & (WRITABLE | WATCHED) != 0) {
                written.push(((number * GROUP + offset) as u64 * PAGE) as u32);
                if *page & WRITABLE != 0 {
                    *page ^= UNWRITTEN | WRITABLE;
                }
            }
        }
        written
    }

    pub fn watched_mut(&mut self, address: u32, size: usize) -> Result<&mut [u8], Fault> {
        self.writable(address, size, WATCHED)
    }

    #[inline]
    fn writable(&mut self, address: u32, size: usize, needed: u8) -> Result<&mut [u8], Fault> {
        self.check(address, size, needed)?;
        // SAFETY: the host allows stores to every page of the range, and `self` is borrowed uniquely.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.locate(address), size) })
    }

    /// Whether a range is no longer than a page, and has a permission at both its ends.
    #[inline]
    fn is_short(&self, address: u32, size: u32, needed: u8) -> bool {
        let page = |address: u32| self.pages()[address as usize / PAGE as usize];
        let last = address.checked_add(size.wrapping_sub(1)).filter(|_| size.wrapping_sub(1) < PAGE as u32);
        last.is_some_and(|last| page(address) & page(last) & needed != 0)
    }

    /// A quicker [`Memory::bytes`], which gives up on an empty range and on one that is longer than a page.
    #[inline]
    pub(crate) fn short(&self, address: u32, size: u32) -> Option<&[u8]> {
        // SAFETY: the range's pages are readable, and stay so while `self` is borrowed.
        let bytes = || unsafe { std::slice::from_raw_parts(self.locate(address), size as usize) };
        self.is_short(address, size, READABLE).then(bytes)
    }

    #[inline]
    pub(crate) fn short_mut(&mut self, address: u32, size: u32) -> Option<&mut [u8]> {
        // SAFETY: the range's pages are writable, and `self` is borrowed uniquely.
        let bytes = || unsafe { std::slice::from_raw_parts_mut(self.locate(address), size as usize) };
        self.is_short(address, size, WRITABLE).then(bytes)
    }

    /// The same for [`Memory::copy`].
    #[inline]
    pub(crate) fn copy_short(&mut self, dest: u32, source: u32, size: u32) -> Option<()> {
        (self.is_short(source, size, READABLE) && self.is_short(dest, size, WRITABLE)).then_some(())?;
        // SAFETY: the host allows both accesses to every page of the ranges, and `self` is borrowed uniquely.
        unsafe { self.locate(source).copy_to(self.locate(dest), size as usize) };
        Some(())
    }

    /// Copies bytes from one range to another, which may overlap it.
    #[inline]
    pub fn copy(&mut self, dest: u32, source: u32, size: usize) -> Result<(), Fault> {
        self.check(source, size, READABLE)?;
        self.bytes_mut(dest, size)?;
        // SAFETY: the host allows both accesses to every page of the ranges, and `self` is borrowed uniquely.
        unsafe { self.locate(source).copy_to(self.locate(dest), size) };
        Ok(())
    }

    pub fn word(&self, address: u32) -> Result<u32, Fault> {
        let bytes = self.bytes(address, 4)?;
        Ok(self.order.word([bytes[0], bytes[1], bytes[2], bytes[3]]))
    }

    /// The unsigned number of `size` bytes at an address.
    pub fn number(&self, address: u32, size: usize) -> Result<u64, Fault> {
        Ok(self.order.decode(self.bytes(address, size)?))
    }

    /// The bytes from `address` up to a NUL, and the fault if memory ends before one.
    #[inline]
    pub fn string(&self, address: u32) -> (&[u8], Option<Fault>) {
        let (mut length, mut fault) = (0, None);
        while fault.is_none() {
            let at = u64::from(address) + length as u64;
            let rest_of_page = match u32::try_from(at) {
                Ok(at) => self.bytes(at, (PAGE - u64::from(at) % PAGE) as usize),
                Err(_) => Err(Fault::Unmapped { access: Access::Load, address: 0 }),
            };
            match rest_of_page.map(|bytes| (bytes.iter().position(|&byte| byte == 0), bytes.len())) {
                Ok((Some(end), _)) => {
                    length += end;
                    break;
                }
                Ok((None, size)) => length += size,
                Err(unmapped) => fault = Some(unmapped),
            }
        }
        (self.bytes(address, length).unwrap_or_default(), fault)
    }

    /// Each page that holds anything but zeros, with its address.
    pub fn used_pages(&self) -> Vec<(u32, &[u8])> {
        static ZEROS: [u8; PAGE as usize] = [0; PAGE as usize];
        let (mut used, mut start) = (Vec::new(), 0);
        for run in self.pages().chunk_by(|a, b| a == b) {
            let area = Area::new(start, start + run.len() as u64 * PAGE);
            start = area.end;
            if run[0] == 0 {
                continue;
            }
            // Reading untouched memory is far quicker a large page at a time.
            self.prefer_large_pages(area);
            for address in (area.start..area.end).step_by(PAGE as usize).map(|address| address as u32) {
                used.extend(
                    self.bytes(address, PAGE as usize)
                        .ok()
                        .filter(|bytes| **bytes != ZEROS)
                        .map(|bytes| (address, bytes)),
                );
            }
        }
        used
    }
}
