//! A file's kind, size, permissions and time: `stat`, `chmod` and their kin.
//!
//! A file that is named is opened for the purpose, so `--files` confines these as it does `open`.

use super::calendar::Width;
use super::call::{Call, Errno, Function};
use crate::host::{Attempt, Attribute, FileKind, FileStatus, OpenMode};
use crate::stop::Stop;

/// Where the fields of a `struct stat` are, which depends on `_FILE_OFFSET_BITS` and `_TIME_BITS`.
struct Layout {
    size_of_structure: usize,
    /// The number of links follows it.
    mode: usize,
    size: usize,
    times: [usize; 3],
    block_size: usize,
}

const NARROW: Layout = Layout { size_of_structure: 144, mode: 20, size: 48, times: [56, 64, 72], block_size: 80 };
const WIDE_SIZE: Layout = Layout { size_of_structure: 160, mode: 24, size: 56, times: [64, 72, 80], block_size: 88 };
const WIDE_TIME: Layout = Layout { size_of_structure: 112, mode: 16, size: 40, times: [64, 80, 96], block_size: 48 };
const BLOCK_SIZE: u32 = 4096;
/// The bit with which `access` asks about writing.
const MAY_WRITE: u32 = 2;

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

fn reading() -> OpenMode {
    OpenMode { read: true, ..OpenMode::default() }
}

impl Call<'_, '_> {
    pub fn status_of(&mut self, descriptor: u32) -> Attempt<FileStatus> {
        self.machine.host.status(self.machine.host.resolve(descriptor))
    }

    /// Does `work` on a descriptor for the file that the first argument names.
    fn with_named<T>(&mut self, mode: OpenMode, work: impl FnOnce(&mut Self, u32) -> Attempt<T>) -> Attempt<T> {
        let name = self.string(self.arg(0))?.to_vec();
        match self.machine.host.open(&name, mode)? {
            Ok(descriptor) => {
                let result = work(self, descriptor)?;
                self.machine.host.close(descriptor).map(|_| result)
            }
            Err(errno) => Ok(Err(errno)),
        }
    }

    fn status_by_name(&mut self) -> Attempt<FileStatus> {
        Ok(match self.with_named(reading(), Self::status_of)? {
            Err(Errno::IS_A_FOLDER) => {
                Ok(FileStatus { kind: FileKind::Folder, permissions: 0o755, ..FileStatus::default() })
            }
            other => other,
        })
    }

    fn store_status(&mut self, status: Result<FileStatus, Errno>, layout: Layout) -> Result<i32, Stop> {
        let status = match status {
            Ok(status) => status,
            Err(errno) => return self.fail(errno, -1),
        };
        let kind: u32 = match status.kind {
            FileKind::Regular => 0o100_000,
            FileKind::Folder => 0o040_000,
            FileKind::Terminal => 0o020_000,
            FileKind::Stream => 0o010_000,
        };
        let mut structure = vec![0; layout.size_of_structure];
        let mut put = |offset: usize, bytes: &[u8]| structure[offset..][..bytes.len()].copy_from_slice(bytes);
        put(layout.mode, &(kind | status.permissions).to_le_bytes());
        put(layout.mode + 4, &[1]);
        // Where one of these has only 32 bits, what follows it is padding or a count of nanoseconds.
        put(layout.size, &status.size.to_le_bytes());
        layout.times.into_iter().for_each(|offset| put(offset, &status.modified.max(0).to_le_bytes()));
        put(layout.block_size, &BLOCK_SIZE.to_le_bytes());
        self.store(self.arg(1), &structure).map(|()| 0)
    }

    fn check_access(&mut self) -> Result<i32, Stop> {
        let mode = OpenMode { write: self.arg(1) & MAY_WRITE != 0, ..reading() };
        match self.with_named(mode, |_, _| Ok(Ok(())))? {
            Ok(()) | Err(Errno::IS_A_FOLDER) => Ok(0),
            Err(errno) => self.fail(errno, -1),
        }
    }

    pub fn set_attribute(&mut self, descriptor: u32, attribute: Attribute) -> Result<i32, Stop> {
        let result = self.machine.host.set_attribute(descriptor, attribute)?;
        self.or_minus_one(result.map(|()| 0))
    }

    fn set_attribute_by_name(&mut self, attribute: Attribute) -> Result<i32, Stop> {
        let result =
            self.with_named(reading(), |call, descriptor| call.machine.host.set_attribute(descriptor, attribute))?;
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
