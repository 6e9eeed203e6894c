//! `malloc` and its kin.
//!
//! Each block starts with a header of two words: its size, and a seal made from that size, its address
//! and whether it is in use. The seal is how `free` tells a live block from one that was freed already,
//! and both from any other pointer. The lists of free blocks are on the host, out of the program's reach.

use super::call::{Call, Errno, Function, misuse};
use crate::library_state::Heap;
use crate::machine::Machine;
use crate::order::ByteOrder;
use crate::stop::Stop;

const HEADER: u32 = 8;
/// Blocks up to this size are kept in a list for each size. Larger ones are split and joined.
const LARGEST_SMALL: u32 = 1024;
/// The heap grows by at least this much, because each time is a call of the operating system.
const GROWTH: u32 = 256 << 10;
const IN_USE: u32 = 0x6d69_7073;
const FREED: u32 = 0x6672_6565;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "malloc" => c.allocate(c.arg(0))?,
    "calloc" => c.allocate_zeros(c.arg(0).saturating_mul(c.arg(1)))?,
    "realloc" => c.reallocate(c.arg(0), c.arg(1))?,
    "reallocarray" => c.reallocate(c.arg(0), c.arg(1).saturating_mul(c.arg(2)))?,
    "free" => c.free(c.arg(0))?,
    "aligned_alloc memalign" => c.allocate_aligned(c.arg(0), c.arg(1))?,
    "posix_memalign" => match c.allocate_aligned(c.arg(1), c.arg(2))? {
        0 => Errno::NO_MEMORY.0.into(),
        block => c.store_word(c.arg(0), block).map(|()| 0)?,
    },
    "sbrk" => c.move_break(c.signed(0))?,
    // Checks the array that `qsort` was given, and gives as much spare space again.
    "qsort.space" => {
        let size = c.arg(1).saturating_mul(c.arg(2));
        c.writable(c.arg(0), size)?;
        Some(c.allocate(size)?).filter(|space| *space != 0).ok_or_else(|| misuse("the heap has no room to sort in"))?
    },
];

/// The size of the block that holds `size` bytes.
fn block_size(size: u32) -> Option<u32> {
    size.max(1).checked_add(HEADER)?.checked_next_multiple_of(8)
}

#[inline]
fn header(block: u32, size: u32, state: u32) -> [u8; HEADER as usize] {
    (u64::from(size) | u64::from(size ^ block ^ state) << 32).to_le_bytes()
}

impl Heap {
    fn take_large(&mut self, block: u32) -> Option<u32> {
        let size = self.large.remove(&block)?;
        self.by_size.remove(&(size, block));
        Some(size)
    }

    /// Makes a block available again.
    #[inline]
    fn release(&mut self, block: u32, size: u32) {
        if size > LARGEST_SMALL {
            return self.release_large(block, size);
        }
        if self.small.is_empty() {
            self.small.resize(LARGEST_SMALL as usize / 8 + 1, Vec::new());
        }
        self.small[size as usize / 8].push(block);
    }

    fn release_large(&mut self, mut block: u32, mut size: u32) {
        size += self.take_large(block + size).unwrap_or(0);
        if let Some((&before, _)) =
            self.large.range(..block).next_back().filter(|(start, size)| *start + *size == block)
        {
            size += self.take_large(before).unwrap_or(0);
            block = before;
        }
        self.large.insert(block, size);
        self.by_size.insert((size, block));
    }

    /// A block of exactly `size` bytes that was freed earlier, or the start of a larger one.
    #[inline]
    fn reuse(&mut self, size: u32) -> Option<u32> {
        if let Some(block) = self.small.get_mut(size as usize / 8).and_then(Vec::pop) {
            return Some(block);
        }
        let &(whole, block) = self.by_size.range((size, 0)..).next()?;
        self.take_large(block);
        if whole > size {
            self.release_large(block + size, whole - size);
        }
        Some(block)
    }
}

impl Call<'_, '_> {
    /// Headers are the library's own, so they are little-endian in any program.
    fn header_word(&self, address: u32) -> Result<u32, Stop> {
        Ok(ByteOrder::Little.decode(self.bytes(address, 4)?) as u32)
    }

    fn heap(&mut self) -> &mut Heap {
        &mut self.machine.services.library.heap
    }

    #[inline]
    fn seal(&mut self, block: u32, size: u32, state: u32) -> Result<u32, Stop> {
        self.store(block, &header(block, size, state)).map(|()| block + HEADER)
    }

    /// Gives the old end of the heap, or −1 if it cannot move by `change`.
    fn move_break(&mut self, change: i32) -> Result<u32, Stop> {
        let (heap, old) = (self.machine.program.layout.heap, self.machine.services.heap_break);
        let lowest = heap.start.max(self.heap().fresh.end.into());
        match u64::from(old)
            .checked_add_signed(change.into())
            .filter(|new| (lowest..=self.machine.heap_limit()).contains(new))
        {
            Some(new) => self.machine.set_break(new).map(|()| old),
            None => self.fail(Errno::NO_MEMORY, u32::MAX),
        }
    }

    /// Makes sure that `size` bytes of fresh memory are there, and says whether that was possible.
    fn ensure_fresh(&mut self, size: u32) -> Result<bool, Stop> {
        if self.heap().fresh.len() >= size as usize {
            return Ok(true);
        }
        let (heap, old) = (self.machine.program.layout.heap, self.machine.services.heap_break);
        // The program may have taken memory with `sbrk` since the heap last grew.
        let start = if self.heap().fresh.end == old { self.heap().fresh.start } else { old.next_multiple_of(8) };
        let needed = u64::from(start) + u64::from(size);
        if needed > self.machine.heap_limit() {
            return Ok(false);
        }
        let end = (needed + u64::from(GROWTH).max((needed - heap.start) / 2)).min(self.machine.heap_limit());
        self.machine.set_break(end)?;
        self.heap().fresh = start..end as u32;
        Ok(true)
    }

    /// Makes the free block that ends where fresh memory starts, if there is one, into a block of `size` bytes.
    fn lengthen_last_free(&mut self, size: u32) -> Result<Option<u32>, Stop> {
        let Some((&block, &old)) = self.heap().large.last_key_value() else { return Ok(None) };
        let is_last = |call: &mut Self| call.heap().fresh.start == block + old;
        if !(is_last(self) && self.ensure_fresh(size - old)? && is_last(self)) {
            return Ok(None);
        }
        self.heap().take_large(block);
        self.heap().fresh.start = block + size;
        Ok(Some(block))
    }

    /// A pointer to `size` bytes or else null, and whether they have been used before.
    #[inline]
    fn find_room(&mut self, size: u32) -> Result<(u32, bool), Stop> {
        let Some(size) = block_size(size) else { return self.fail(Errno::NO_MEMORY, (0, false)) };
        if let Some(block) = self.heap().reuse(size) {
            return Ok((self.seal(block, size, IN_USE)?, true));
        }
        if let Some(block) = self.lengthen_last_free(size)? {
            return Ok((self.seal(block, size, IN_USE)?, true));
        }
        if !self.ensure_fresh(size)? {
            return self.fail(Errno::NO_MEMORY, (0, false));
        }
        let block = self.heap().fresh.start;
        self.heap().fresh.start += size;
        Ok((self.seal(block, size, IN_USE)?, false))
    }

    /// `malloc`, if a small block of the right size has been freed.
    #[inline]
    pub fn reuse_small(&mut self, size: u32) -> Option<u32> {
        let size = block_size(size)?;
        let Machine { services, memory, .. } = self.machine;
        let blocks = services.library.heap.small.get_mut(size as usize / 8)?;
        let block = *blocks.last()?;
        memory.short_mut(block, HEADER)?.copy_from_slice(&header(block, size, IN_USE));
        blocks.pop();
        Some(block + HEADER)
    }

    /// `free`, for a small block that is in use.
    #[inline]
    pub fn free_small(&mut self, pointer: u32) -> Option<()> {
        let block = pointer.wrapping_sub(HEADER);
        let Machine { program, services, memory, .. } = self.machine;
        let room = services.heap_break.checked_sub(block).filter(|_| program.layout.heap.contains(block))?;
        let bytes: &mut [u8; HEADER as usize] = memory.short_mut(block, HEADER)?.try_into().ok()?;
        let size = u64::from_le_bytes(*bytes) as u32;
        let is_small = (HEADER + 1..=LARGEST_SMALL.min(room)).contains(&size) && *bytes == header(block, size, IN_USE);
        services.library.heap.small.get_mut(size as usize / 8).filter(|_| is_small)?.push(block);
        *bytes = header(block, size, FREED);
        Some(())
    }

    #[inline]
    pub fn allocate(&mut self, size: u32) -> Result<u32, Stop> {
        Ok(self.find_room(size)?.0)
    }

    fn allocate_zeros(&mut self, size: u32) -> Result<u32, Stop> {
        let (pointer, is_used) = self.find_room(size)?;
        // Writing zeros over a large fresh block would make the host supply every page of it at once.
        if is_used || (pointer != 0 && size <= LARGEST_SMALL) {
            self.fill(pointer, 0, size)?;
        } else if pointer != 0 {
            self.note_store(pointer, size);
        }
        Ok(pointer)
    }

    fn allocate_aligned(&mut self, alignment: u32, size: u32) -> Result<u32, Stop> {
        if !alignment.is_power_of_two() {
            return self.fail(Errno::INVALID, 0);
        }
        let whole = self.allocate(size.saturating_add(alignment))?;
        let skipped = whole.next_multiple_of(alignment) - whole;
        if skipped == 0 {
            return Ok(whole);
        }
        let size = self.size_of_block(whole)?;
        self.heap().release(whole - HEADER, skipped);
        self.seal(whole - HEADER + skipped, size - skipped, IN_USE)
    }

    /// The size of the live block that `pointer` was given out for.
    #[inline]
    fn size_of_block(&self, pointer: u32) -> Result<u32, Stop> {
        let block = pointer.wrapping_sub(HEADER);
        let is_in_heap = self.machine.program.layout.heap.contains(block) && pointer < self.machine.services.heap_break;
        let (size, seal) =
            if is_in_heap { (self.header_word(block)?, self.header_word(block + 4)?) } else { (0, block) };
        match seal ^ size ^ block {
            IN_USE if size <= self.machine.services.heap_break - block => Ok(size),
            FREED => Err(misuse(format!("double free: the block at {pointer:#010x} was freed already"))),
            _ => Err(misuse(format!(
                "{pointer:#010x} is not a pointer from `malloc`, or a store past the end of the block before it has damaged it"
            ))),
        }
    }

    #[inline]
    pub fn free(&mut self, pointer: u32) -> Result<(), Stop> {
        if pointer != 0 {
            let size = self.size_of_block(pointer)?;
            self.seal(pointer - HEADER, size, FREED)?;
            self.heap().release(pointer - HEADER, size);
        }
        Ok(())
    }

    pub fn reallocate(&mut self, pointer: u32, size: u32) -> Result<u32, Stop> {
        if pointer == 0 {
            return self.allocate(size);
        }
        let (old, block) = (self.size_of_block(pointer)?, pointer - HEADER);
        let Some(new) = block_size(size) else { return self.fail(Errno::NO_MEMORY, 0) };
        if size == 0 {
            return self.free(pointer).map(|()| 0);
        }
        // A block keeps up to a quarter of itself as room to grow, and gives back any more than that.
        if new < old - old / 4 && old - new >= 2 * HEADER {
            self.heap().release(block + new, old - new);
            return self.seal(block, new, IN_USE);
        }
        if new <= old {
            return Ok(pointer);
        }
        // The newest block grows where it is.
        let is_last = |call: &mut Self| call.heap().fresh.start == block + old;
        if is_last(self) && self.ensure_fresh(new - old)? && is_last(self) {
            self.heap().fresh.start = block + new;
            return self.seal(block, new, IN_USE);
        }
        // A block that grows a little at a time is given spare room, so that it is not copied each time.
        let roomy = if old > LARGEST_SMALL { self.allocate(size.max(old + old / 4))? } else { 0 };
        let moved = if roomy == 0 { self.allocate(size)? } else { roomy };
        if moved != 0 {
            self.copy(moved, pointer, old - HEADER)?;
            self.free(pointer)?;
        }
        Ok(moved)
    }
}
