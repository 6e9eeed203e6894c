//! Guest memory and registers, in one reservation that native code reaches through one pointer.
//!
//! ```text
//! | page table | State | guard | 4 GiB of guest addresses | guard | host stack |
//!                              ^ base
//! ```
//! The host's protection matches the page table, so native code needs no bounds checks. The
//! guards catch a constant offset that carries an address past either end.

use std::io;
use std::ops::Range;

use crate::isa::Reg;
pub use crate::platform::PAGE;
use crate::platform::{Mapping, Protection};
use crate::program::Area;
use crate::stop::{Access, Fault};

const GUEST_SIZE: usize = 1 << 32;
const PAGE_COUNT: usize = GUEST_SIZE / PAGE as usize;
/// The largest constant that native code may add to an address without wrapping it first.
pub const GUARD: usize = 1 << 16;
/// Where the [`State`] is, from the base.
pub const STATE_OFFSET: i32 = -((GUARD + PAGE as usize) as i32);
/// Where the page table is, from the base: one byte of [`READABLE`] and [`WRITABLE`] a page.
pub const PAGE_TABLE_OFFSET: i32 = STATE_OFFSET - PAGE_COUNT as i32;
const BASE: usize = -PAGE_TABLE_OFFSET as usize;
/// Native code runs on a stack of its own, so that far calls may nest deeply on any thread.
const HOST_STACK_SIZE: usize = 16 << 20;
const HOST_STACK_START: usize = BASE + GUEST_SIZE + 2 * GUARD;

/// Large pages make an array of this size quicker to reach. Below it, clearing them slows a short run.
const LARGE_ARRAY: u64 = 8 << 20;

pub const READABLE: u8 = 1;
pub const WRITABLE: u8 = 2;
/// Text that has been written to: the host allows stores, but each must be noticed.
pub const WATCHED: u8 = 4;

/// What native code shares with the runtime. Generated code takes its offsets from this type.
#[repr(C, align(8))]
pub struct State {
    /// Twice the size needed, so that any byte is a valid index.
    pub registers: [u32; 256],
    /// The machine, for the service entry points.
    pub machine: *mut u8,
    /// The entry points, in the order of [`crate::native::ServiceEntry`].
    pub services: [usize; 4],
    /// When profiling, how often native code began a block at each word of text.
    pub block_counts: *mut u64,
    /// The code and its [`crate::native::Tables`], for far calls.
    pub code: *const u8,
    pub entries: *const crate::native::Entry,
    pub resume: *const u32,
    /// The host's stack pointer at and below which no far call is made.
    pub stack_floor: usize,
}

const _: () = assert!(size_of::<State>() <= PAGE as usize);

pub struct Memory {
    mapping: Mapping,
}

impl Memory {
    pub fn new() -> io::Result<Memory> {
        let mapping = Mapping::reserve(HOST_STACK_START + HOST_STACK_SIZE)?;
        mapping.protect(HOST_STACK_START, HOST_STACK_SIZE, Protection::ReadWrite)?;
        mapping.protect(0, BASE - GUARD, Protection::ReadWrite)?;
        Ok(Memory { mapping })
    }

    /// The host address of guest address 0.
    #[inline]
    pub fn base(&self) -> *mut u8 {
        self.mapping.start().wrapping_add(BASE)
    }

    pub(crate) fn host_stack(&self) -> Range<*mut u8> {
        let start = self.mapping.start().wrapping_add(HOST_STACK_START);
        start..start.wrapping_add(HOST_STACK_SIZE)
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
        // SAFETY: the page table starts the mapping, and is mapped for the life of `self`.
        unsafe { &*self.mapping.start().cast() }
    }

    /// Makes every page that `area` touches accessible.
    pub fn map(&mut self, area: Area, permissions: u8) -> io::Result<()> {
        let (first, end) = ((area.start / PAGE) as usize, area.end.div_ceil(PAGE) as usize);
        if area.start >= area.end {
            return Ok(());
        }
        assert!(end <= PAGE_COUNT);
        let protection = if permissions & (WRITABLE | WATCHED) != 0 { Protection::ReadWrite } else { Protection::Read };
        self.mapping.protect(BASE + first * PAGE as usize, (end - first) * PAGE as usize, protection)?;
        // SAFETY: the range is within the page table, and `self` is borrowed uniquely.
        unsafe { self.mapping.start().add(first).write_bytes(permissions, end - first) };
        Ok(())
    }

    /// Maps memory that the program has asked for, and so is likely to use.
    pub fn allocate(&mut self, area: Area) -> io::Result<()> {
        if area.end >= area.start + LARGE_ARRAY {
            self.mapping.prefer_large_pages(BASE + area.start as usize, (area.end - area.start) as usize);
        }
        self.map(area, READABLE | WRITABLE)
    }

    #[inline]
    fn check(&self, address: u32, size: usize, needed: u8) -> Result<(), Fault> {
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
        Ok(unsafe { std::slice::from_raw_parts(self.base().add(address as usize), size) })
    }

    #[inline]
    pub fn bytes_mut(&mut self, address: u32, size: usize) -> Result<&mut [u8], Fault> {
        self.writable(address, size, WRITABLE)
    }

    pub fn watched_mut(&mut self, address: u32, size: usize) -> Result<&mut [u8], Fault> {
        self.writable(address, size, WATCHED)
    }

    #[inline]
    fn writable(&mut self, address: u32, size: usize, needed: u8) -> Result<&mut [u8], Fault> {
        self.check(address, size, needed)?;
        // SAFETY: the host allows stores to every page of the range, and `self` is borrowed uniquely.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.base().add(address as usize), size) })
    }

    pub fn word(&self, address: u32) -> Result<u32, Fault> {
        let bytes = self.bytes(address, 4)?;
        Ok(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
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
        let (mut used, mut first) = (Vec::new(), 0);
        for run in self.pages().chunk_by(|a, b| a == b) {
            if run[0] != 0 {
                let resident = self.mapping.resident(BASE + first * PAGE as usize, run.len() * PAGE as usize);
                for page in (0..run.len()).filter(|&page| resident[page]) {
                    let address = ((first + page) as u64 * PAGE) as u32;
                    let bytes = self.bytes(address, PAGE as usize).unwrap_or_default();
                    if bytes.iter().any(|&byte| byte != 0) {
                        used.push((address, bytes));
                    }
                }
            }
            first += run.len();
        }
        used
    }
}
