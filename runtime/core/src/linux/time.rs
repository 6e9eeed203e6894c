//! Clocks and sleeping. The host tells the time in milliseconds.

use super::call::{Answer, Call, require};
use crate::host::Errno;

/// The clocks of the process's and of the thread's time on the processor.
const PROCESSOR_CLOCKS: [u32; 2] = [2, 3];
const MOST_CLOCKS: u32 = 12;
/// `times` counts in units of this many milliseconds.
pub(super) const TICK: i64 = 10;
const NANOSECONDS: i64 = 1_000_000;
const MICROSECONDS: i64 = 1000;

/// The size of each of the two fields of a time.
#[derive(Clone, Copy)]
pub(super) enum Width {
    Narrow = 4,
    Wide = 8,
}

impl Call<'_, '_> {
    /// The time that has passed since the program first asked for this. It stands for the time on the processor.
    fn used_time(&mut self) -> Answer<i64> {
        let now = self.machine.host.clock()?;
        Ok(now - *self.state().started.get_or_insert(now))
    }

    fn now_on(&mut self, clock: u32) -> Answer<i64> {
        require(clock < MOST_CLOCKS, Errno::INVALID)?;
        if PROCESSOR_CLOCKS.contains(&clock) { self.used_time() } else { Ok(self.machine.host.clock()?) }
    }

    /// Seconds and nanoseconds.
    pub fn load_time(&self, address: u32, width: Width) -> Answer<(i64, u32)> {
        let size = width as usize;
        let seconds = self.machine.memory.number(address, size)? as i64;
        let nanoseconds = self.machine.memory.number(address.wrapping_add(width as u32), size)?;
        Ok((if size == 4 { (seconds as i32).into() } else { seconds }, nanoseconds as u32))
    }

    /// Stores seconds, and then the rest in units of which a millisecond has `scale`. A null address wants nothing.
    fn store_time(&mut self, address: u32, width: Width, milliseconds: i64, scale: i64) -> Answer {
        let size = width as usize;
        let fields = [(0, size, (milliseconds / 1000) as u64), (size, size, (milliseconds % 1000 * scale) as u64)];
        if address == 0 { Ok(0) } else { self.store_fields(address, 2 * size, &fields) }
    }

    pub fn read_clock(&mut self, width: Width) -> Answer {
        let now = self.now_on(self.arg(0))?;
        self.store_time(self.arg(1), width, now, NANOSECONDS)
    }

    pub fn store_resolution(&mut self, width: Width) -> Answer {
        self.store_time(self.arg(1), width, 1, NANOSECONDS)
    }

    pub fn store_time_of_day(&mut self) -> Answer {
        let now = self.machine.host.clock()?;
        // The second argument is for the time zone, which is UTC.
        self.store_time(self.arg(1), Width::Narrow, 0, 0)?;
        self.store_time(self.arg(0), Width::Narrow, now, MICROSECONDS)
    }

    pub fn time(&mut self) -> Answer {
        let seconds = (self.machine.host.clock()? / 1000) as u32;
        if self.arg(0) != 0 {
            self.store_words(self.arg(0), &[seconds])?;
        }
        Ok(seconds)
    }

    pub fn count_ticks(&mut self) -> Answer {
        let ticks = (self.used_time()? / TICK) as u32;
        if self.arg(0) != 0 {
            self.store_words(self.arg(0), &[ticks, 0, 0, 0])?;
        }
        Ok(ticks)
    }

    pub fn store_usage(&mut self) -> Answer {
        let used = self.used_time()?;
        self.store_fields(self.arg(1), 72, &[])?;
        self.store_time(self.arg(1), Width::Narrow, used, MICROSECONDS)
    }

    /// Sleeps for a time, or if a clock is given, until that shows the time.
    pub fn sleep(&mut self, clock: Option<u32>, address: u32, width: Width) -> Answer {
        let (seconds, nanoseconds) = self.load_time(address, width)?;
        require(seconds >= 0 && i64::from(nanoseconds) < 1000 * NANOSECONDS, Errno::INVALID)?;
        let time = seconds.saturating_mul(1000).saturating_add(nanoseconds.div_ceil(NANOSECONDS as u32).into());
        let length = time - clock.map_or(Ok(0), |clock| self.now_on(clock))?;
        self.machine.sleep(length.clamp(0, i32::MAX.into()) as u32)?;
        Ok(0)
    }
}
