//! `time.h`: clocks, sleeps, and the conversions between a time and a date.
//!
//! The program sees no environment, so its time zone is UTC. Most functions have a second name, which the headers
//! call under `_TIME_BITS=64`.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Timelike};

use super::call::{Call, DATE_OFFSET, DATE_TEXT_OFFSET, Errno, Function};
use crate::stop::Stop;
use Width::{Narrow, Wide};

/// How many bytes a `time_t` has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Width {
    Narrow = 4,
    Wide = 8,
}

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "time" => c.time(Narrow)? as i32,
    "__time64" => c.time(Wide)?,
    "clock" => {
        let now = c.machine.host.clock()?;
        ((now - *c.machine.services.library.clock_start.get_or_insert(now)) * 1000) as u32
    },
    "gettimeofday" => c.store_now(c.arg(0), Narrow, 1000)?,
    "__gettimeofday64" => c.store_now(c.arg(0), Wide, 1000)?,
    "clock_gettime" => c.store_now(c.arg(1), Narrow, 1_000_000)?,
    "__clock_gettime64" => c.store_now(c.arg(1), Wide, 1_000_000)?,
    "timespec_get" => c.store_now(c.arg(0), Narrow, 1_000_000).map(|_| c.arg(1))?,
    "__timespec_get64" => c.store_now(c.arg(0), Wide, 1_000_000).map(|_| c.arg(1))?,
    "sleep" => c.sleep(c.arg(0).saturating_mul(1000))?,
    "usleep" => c.sleep(c.arg(0).div_ceil(1000))?,
    "nanosleep" => c.sleep_for_timespec(Narrow)?,
    "__nanosleep64" => c.sleep_for_timespec(Wide)?,
    "difftime" => f64::from(c.signed(0)) - f64::from(c.signed(1)),
    "__difftime64" => (i128::from(c.long(0) as i64) - i128::from(c.long(2) as i64)) as f64,
    "gmtime" => c.break_down(Narrow, c.variables() + DATE_OFFSET, "GMT")?,
    "__gmtime64" => c.break_down(Wide, c.variables() + DATE_OFFSET, "GMT")?,
    "gmtime_r" => c.break_down(Narrow, c.arg(1), "GMT")?,
    "__gmtime64_r" => c.break_down(Wide, c.arg(1), "GMT")?,
    "localtime" => c.break_down(Narrow, c.variables() + DATE_OFFSET, "UTC")?,
    "__localtime64" => c.break_down(Wide, c.variables() + DATE_OFFSET, "UTC")?,
    "localtime_r" => c.break_down(Narrow, c.arg(1), "UTC")?,
    "__localtime64_r" => c.break_down(Wide, c.arg(1), "UTC")?,
    "mktime timelocal" => c.make_time(Narrow, "UTC")? as i32,
    "__mktime64" => c.make_time(Wide, "UTC")?,
    "timegm" => c.make_time(Narrow, "GMT")? as i32,
    "__timegm64" => c.make_time(Wide, "GMT")?,
    "ctime" => c.describe_time(Narrow, c.variables() + DATE_TEXT_OFFSET)?,
    "__ctime64" => c.describe_time(Wide, c.variables() + DATE_TEXT_OFFSET)?,
    "ctime_r" => c.describe_time(Narrow, c.arg(1))?,
    "__ctime64_r" => c.describe_time(Wide, c.arg(1))?,
];

/// The first fields of a `struct tm`. A program may put any number in any of them.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    pub second: i64,
    pub minute: i64,
    pub hour: i64,
    pub day: i64,
    /// From 0.
    pub month: i64,
    /// Since 1900.
    pub year: i64,
    /// From 0 for Sunday.
    pub weekday: i64,
    /// From 0.
    pub day_of_year: i64,
}

/// Where the pointer to the zone's name is in a `struct tm`.
pub(super) const ZONE_OFFSET: u32 = 40;

impl Fields {
    pub fn of(moment: NaiveDateTime) -> Fields {
        Fields {
            second: moment.second().into(),
            minute: moment.minute().into(),
            hour: moment.hour().into(),
            day: moment.day().into(),
            month: moment.month0().into(),
            year: i64::from(moment.year()) - 1900,
            weekday: moment.weekday().num_days_from_sunday().into(),
            day_of_year: moment.ordinal0().into(),
        }
    }

    /// The moment that the fields add up to, with each that is out of its range carried into the next.
    pub fn moment(&self) -> Option<NaiveDateTime> {
        let year = i32::try_from(1900 + self.year + self.month.div_euclid(12)).ok()?;
        let month = NaiveDate::from_ymd_opt(year, self.month.rem_euclid(12) as u32 + 1, 1)?;
        let seconds = (((self.day - 1) * 24 + self.hour) * 60 + self.minute) * 60 + self.second;
        moment_at(month.and_hms_opt(0, 0, 0)?.and_utc().timestamp() + seconds)
    }
}

fn moment_at(seconds: i64) -> Option<NaiveDateTime> {
    Some(DateTime::from_timestamp(seconds, 0)?.naive_utc())
}

impl Call<'_, '_> {
    pub fn load_time(&self, address: u32, width: Width) -> Result<i64, Stop> {
        let bits = self.machine.memory.number(address, width as usize)?;
        Ok(if width == Wide { bits as i64 } else { (bits as i32).into() })
    }

    fn store_time(&mut self, address: u32, width: Width, time: i64) -> Result<(), Stop> {
        self.store_number(address, time as u64, width as usize)
    }

    fn time(&mut self, width: Width) -> Result<i64, Stop> {
        let seconds = self.machine.host.clock()? / 1000;
        if self.arg(0) != 0 {
            self.store_time(self.arg(0), width, seconds)?;
        }
        Ok(seconds)
    }

    /// Stores the time as seconds, and then the rest in units of which a millisecond has `scale`.
    fn store_now(&mut self, address: u32, width: Width, scale: i64) -> Result<u32, Stop> {
        let now = self.machine.host.clock()?;
        self.store_time(address, width, now / 1000)?;
        self.store_time(address.wrapping_add(width as u32), width, now % 1000 * scale).map(|()| 0)
    }

    fn sleep(&mut self, milliseconds: u32) -> Result<i32, Stop> {
        self.machine.host.sleep(milliseconds).map(|()| 0)
    }

    fn sleep_for_timespec(&mut self, width: Width) -> Result<i32, Stop> {
        let seconds = self.load_time(self.arg(0), width)?;
        // Where the seconds are wide, this is the low half of 64 bits.
        let nanoseconds = self.load_time(self.arg(0).wrapping_add(width as u32), width)? as u32;
        if seconds < 0 || nanoseconds >= 1_000_000_000 {
            return self.fail(Errno::INVALID, -1);
        }
        let whole = u32::try_from(seconds).unwrap_or(u32::MAX).saturating_mul(1000);
        self.sleep(whole.saturating_add(nanoseconds.div_ceil(1_000_000)))
    }

    pub fn load_fields(&self, address: u32) -> Result<Fields, Stop> {
        let words = self.bytes(address, 32)?.as_chunks().0;
        let [second, minute, hour, day, month, year, weekday, day_of_year] =
            std::array::from_fn(|position| (self.order().word(words[position]) as i32).into());
        Ok(Fields { second, minute, hour, day, month, year, weekday, day_of_year })
    }

    pub fn store_fields(&mut self, address: u32, fields: Fields) -> Result<(), Stop> {
        let Fields { second, minute, hour, day, month, year, weekday, day_of_year } = fields;
        self.store_words(
            address,
            &[second, minute, hour, day, month, year, weekday, day_of_year].map(|field| field as u32),
        )
    }

    /// Fills in a whole `struct tm`. There is no summer time, and no offset from UTC.
    fn store_moment(&mut self, address: u32, moment: NaiveDateTime, zone: &str) -> Result<(), Stop> {
        self.store_fields(address, Fields::of(moment))?;
        let zone = self.constant(zone)?;
        self.store_words(address.wrapping_add(ZONE_OFFSET - 8), &[0, 0, zone])
    }

    fn break_down(&mut self, width: Width, dest: u32, zone: &str) -> Result<u32, Stop> {
        match moment_at(self.load_time(self.arg(0), width)?) {
            Some(moment) => self.store_moment(dest, moment, zone).map(|()| dest),
            None => self.fail(Errno::OVERFLOW, 0),
        }
    }

    fn make_time(&mut self, width: Width, zone: &str) -> Result<i64, Stop> {
        let seconds = |moment: NaiveDateTime| moment.and_utc().timestamp();
        let fits = |moment: &NaiveDateTime| width == Wide || i32::try_from(seconds(*moment)).is_ok();
        match self.load_fields(self.arg(0))?.moment().filter(fits) {
            Some(moment) => self.store_moment(self.arg(0), moment, zone).map(|()| seconds(moment)),
            None => self.fail(Errno::OVERFLOW, -1),
        }
    }

    fn describe_time(&mut self, width: Width, dest: u32) -> Result<u32, Stop> {
        match moment_at(self.load_time(self.arg(0), width)?) {
            Some(moment) => self.describe_date(Fields::of(moment), dest),
            None => self.fail(Errno::OVERFLOW, 0),
        }
    }
}
