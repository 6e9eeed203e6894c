//! `brk` and `mmap`. They share the heap: the first takes from its bottom and the second from its top, so `--heap`
//! limits them together.
//!
//! Memory that has once been given stays readable and writable. Giving it back makes it zero, and frees the host's.

use super::call::{Answer, Call, require};
use crate::host::Errno;
use crate::machine::out_of_memory;
use crate::memory::PAGE;
use crate::program::Area;

const WRITE: u32 = 0x2;
// The flags of `mmap`.
const SHARED: u32 = 0x1;
const FIXED: u32 = 0x10;
const ANONYMOUS: u32 = 0x800;
/// The flag of `mremap`.
const MAY_MOVE: u32 = 1;
/// The advice after which memory reads as zero.
const NOT_NEEDED: u32 = 4;

fn pages(address: u32, size: u32) -> Answer<Area> {
    require(u64::from(address).is_multiple_of(PAGE) && size > 0, Errno::INVALID)?;
    Ok(Area::new(address.into(), (u64::from(address) + u64::from(size)).next_multiple_of(PAGE)))
}

impl Call<'_, '_> {
    /// A request that cannot be met is answered with the break as it stands.
    pub fn move_break(&mut self) -> Answer {
        let old = u64::from(self.machine.services.heap_break);
        let new = u64::from(self.arg(0));
        if (self.machine.program.layout.heap.start..=self.machine.heap_limit()).contains(&new) {
            if new < old {
                self.machine.memory.clear(Area::new(new, old)).map_err(out_of_memory)?;
            }
            self.machine.set_break(new)?;
        }
        Ok(self.machine.services.heap_break)
    }

    /// The addresses that `mmap` may give.
    fn room(&self) -> Area {
        let start = u64::from(self.machine.services.heap_break).next_multiple_of(PAGE);
        Area::new(start, self.machine.program.layout.heap.end / PAGE * PAGE)
    }

    /// The highest free area of a size.
    fn find_room(&mut self, size: u64) -> Answer<Area> {
        let Area { start: floor, mut end } = self.room();
        for (&lower_start, &lower_end) in self.state().mappings.iter().rev() {
            if end - u64::from(lower_end) >= size {
                break;
            }
            end = lower_start.into();
        }
        require(end >= floor + size, Errno::NO_MEMORY)?;
        Ok(Area::new(end - size, end))
    }

    fn take(&mut self, area: Area) -> Answer {
        let state = self.state();
        let untouched = Area::new(area.start, state.mapping_reach);
        state.mapping_reach = state.mapping_reach.min(area.start);
        // Joining neighbours keeps the search for room short.
        let end = state.mappings.remove(&(area.end as u32)).unwrap_or(area.end as u32);
        let before =
            state.mappings.range(..area.start as u32).next_back().filter(|(_, end)| u64::from(**end) == area.start);
        state.mappings.insert(before.map_or(area.start as u32, |(&start, _)| start), end);
        self.machine.memory.allocate(untouched).map_err(out_of_memory)?;
        self.note_store(area.start as u32, (area.end - area.start) as usize);
        Ok(area.start as u32)
    }

    /// The mappings that reach into an area.
    fn overlapping(&mut self, area: Area) -> Vec<Area> {
        let below = self.state().mappings.range(..=(area.end - 1).min(u32::MAX.into()) as u32).rev();
        below.map(|(&start, &end)| Area::new(start.into(), end.into())).take_while(|old| old.end > area.start).collect()
    }

    fn clear(&mut self, area: Area) -> Answer {
        for old in self.overlapping(area) {
            let shared = Area::new(old.start.max(area.start), old.end.min(area.end));
            self.machine.memory.clear(shared).map_err(out_of_memory)?;
        }
        Ok(0)
    }

    fn give_back(&mut self, area: Area) -> Answer {
        self.clear(area)?;
        for old in self.overlapping(area) {
            let mappings = &mut self.state().mappings;
            mappings.remove(&(old.start as u32));
            let rest = [(old.start, area.start), (area.end, old.end)].into_iter().filter(|(start, end)| start < end);
            mappings.extend(rest.map(|(start, end)| (start as u32, end as u32)));
        }
        Ok(0)
    }

    pub fn unmap(&mut self, address: u32, size: u32) -> Answer {
        self.give_back(pages(address, size)?)
    }

    /// A file's offset is in units of `scale`. Its bytes are copied, so stores could not reach it.
    pub fn map(&mut self, scale: u64) -> Answer {
        let flags = self.arg(3);
        let mut area = pages(if flags & FIXED != 0 { self.arg(0) } else { 0 }, self.arg(1))?;
        let file = if flags & ANONYMOUS == 0 { Some(self.stack_arg(4)?) } else { None };
        require(file.is_none() || flags & SHARED == 0 || self.arg(2) & WRITE == 0, Errno::NO_DEVICE)?;
        if flags & FIXED != 0 {
            require(self.room().start <= area.start && area.end <= self.room().end, Errno::NO_MEMORY)?;
            self.give_back(area)?;
        } else {
            area = self.find_room(area.end)?;
        }
        let start = self.take(area)?;
        let Some(file) = file else { return Ok(start) };
        let offset = u64::from(self.stack_arg(5)?) * scale;
        match self.at_position(file, offset, |call| call.read(file, start, (area.end - area.start) as u32)) {
            Ok(_) => Ok(start),
            Err(failure) => self.give_back(area).and(Err(failure)),
        }
    }

    pub fn remap(&mut self) -> Answer {
        let old = pages(self.arg(0), self.arg(1))?;
        let new = pages(self.arg(0), self.arg(2))?;
        let is_mapped =
            matches!(self.overlapping(old)[..], [whole] if whole.start <= old.start && old.end <= whole.end);
        require(is_mapped, Errno::BAD_ADDRESS)?;
        require(self.arg(3) & !MAY_MOVE == 0, Errno::INVALID)?;
        let added = Area::new(old.end, new.end);
        if new.end < old.end {
            self.give_back(Area::new(new.end, old.end))?;
        } else if new.end > old.end && new.end <= self.room().end && self.overlapping(added).is_empty() {
            self.take(added)?;
        } else if new.end > old.end {
            require(self.arg(3) == MAY_MOVE, Errno::NO_MEMORY)?;
            // Room to double in spares a block that keeps growing from being copied each time.
            let size = new.end - new.start;
            let start = self.find_room(2 * size).or_else(|_| self.find_room(size))?.start;
            self.take(Area::new(start, start + size))?;
            self.machine.memory.copy(start as u32, old.start as u32, (old.end - old.start) as usize)?;
            return self.give_back(old).map(|_| start as u32);
        }
        Ok(self.arg(0))
    }

    /// Nothing changes. Translated code depends on the text, so that cannot be made writable.
    pub fn protect(&mut self) -> Answer {
        let start = u64::from(self.arg(0));
        let end = start + u64::from(self.arg(1));
        let is_fixed = self.machine.program.layout.read_only.iter().any(|area| area.start < end && start < area.end);
        require(!is_fixed || self.arg(2) & WRITE == 0, Errno::DENIED).map(|()| 0)
    }

    pub fn advise(&mut self) -> Answer {
        if self.arg(2) == NOT_NEEDED && self.arg(1) > 0 { self.clear(pages(self.arg(0), self.arg(1))?) } else { Ok(0) }
    }
}
