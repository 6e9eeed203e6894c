//! A file's kind, size, permissions and time: `stat`, `chmod` and their kin.

use super::calendar::Width;
use super::call::{Call, Errno, Function};
use crate::host::{Attempt, Attribute, Change, FileKind, FileStatus};
use crate::stop::Stop;

/// Where the fields of a `struct stat` are, which depends on `_FILE_OFFSET_BITS` and `_TIME_BITS`.
struct Layout {
    size_of_structure: usize,
    /// The number of links follows it.
    mode: usize,
    /// Its offset and its width.
    size: (usize, usize),
    times: [usize; 3],
    time_width: usize,
    block_size: usize,
}

const NARROW: Layout =
    Layout { size_of_structure: 144, mode: 20, size: (48, 4), times: [56, 64, 72], time_width: 4, block_size: 80 };
const WIDE_SIZE: Layout =
    Layout { size_of_structure: 160, mode: 24, size: (56, 8), times: [64, 72, 80], time_width: 4, block_size: 88 };
const WIDE_TIME: Layout =
    Layout { size_of_structure: 112, mode: 16, size: (40, 8), times: [64, 80, 96], time_width: 8, block_size: 48 };
const BLOCK_SIZE: u32 = 4096;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "stat lstat" => c.status_by_name().and_then(|status| c.store_status(status, NARROW))?,
    "stat64 lstat64" => c.status_by_name().and_then(|status| c.store_status(status, WIDE_SIZE))?,
    "__stat64_time64 __lstat64_time64" => c.status_by_name().and_then(|status| c.store_status(status, WIDE_TIME))?,
    "fstat" => c.status_of(c.arg(0)).and_then(|status| c.store_status(status, NARROW))?,
    "fstat64" => c.status_of(c.arg(0)).and_then(|status| c.store_status(status, WIDE_SIZE))?,
    "__fstat64_time64" => c.status_of(c.arg(0)).and_then(|status| c.store_status(status, WIDE_TIME))?,
    "isatty" => match c.status_of(c.arg(0))? {
        Ok(FileStatus { kind: FileKind::Terminal, .. }) => 1,
        other => c.fail(other.err().unwrap_or(Errno::NOT_A_TERMINAL), 0)?,
    },
    "access" => c.check_access()?,
    "fchmod" => c.set_attribute(c.arg(0), Attribute::Permissions(c.arg(1)))?,
    "chmod" => c.set_attribute_by_name(Attribute::Permissions(c.arg(1)))?,
    "utime" => c.set_time(Width::Narrow)?,
    "__utime64" => c.set_time(Width::Wide)?,
    // As for any user but the superuser, giving a file away is refused.
    "chown fchown" => c.fail(Errno::NOT_PERMITTED, -1)?,
];

impl Call<'_, '_> {
    pub fn status_of(&mut self, descriptor: u32) -> Attempt<FileStatus> {
        self.machine.host.status(self.machine.host.resolve(descriptor))
    }

    fn status_by_name(&mut self) -> Attempt<FileStatus> {
        let name = self.string(self.arg(0))?.to_vec();
        self.machine.host.status_by_name(&name, true)
    }

    fn store_status(&mut self, status: Result<FileStatus, Errno>, layout: Layout) -> Result<i32, Stop> {
        let status = match status {
            Ok(status) => status,
            Err(errno) => return self.fail(errno, -1),
        };
        let mut fields = vec![
            (layout.mode, 4, status.mode().into()),
            (layout.mode + 4, 4, 1),
            (layout.size.0, layout.size.1, status.size),
            (layout.block_size, 4, BLOCK_SIZE.into()),
        ];
        fields.extend(layout.times.map(|offset| (offset, layout.time_width, status.modified.max(0) as u64)));
        self.store(self.arg(1), &self.order().encode_fields(layout.size_of_structure, &fields)).map(|()| 0)
    }

    fn check_access(&mut self) -> Result<i32, Stop> {
        let name = self.string(self.arg(0))?.to_vec();
        let result = self.machine.host.check_access(&name, self.arg(1))?;
        self.or_minus_one(result.map(|()| 0))
    }

    pub fn set_attribute(&mut self, descriptor: u32, attribute: Attribute) -> Result<i32, Stop> {
        let result = self.machine.host.set_attribute(descriptor, attribute)?;
        self.or_minus_one(result.map(|()| 0))
    }

    fn set_attribute_by_name(&mut self, attribute: Attribute) -> Result<i32, Stop> {
        let name = self.string(self.arg(0))?.to_vec();
        let result = self.machine.host.change(&name, Change::Set(attribute))?;
        self.or_minus_one(result.map(|()| 0))
    }

    /// The second argument is null for the present, or points to a time of access and then one of modification.
    fn set_time(&mut self, width: Width) -> Result<i32, Stop> {
        let time = match self.arg(1) {
            0 => self.machine.host.clock()? / 1000,
            times => self.load_time(times.wrapping_add(width as u32), width)?,
        };
        self.set_attribute_by_name(Attribute::Modified(time))
    }
}
