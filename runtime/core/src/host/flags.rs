//! The arguments of `open` and `lseek`, as Linux numbers them on MIPS.

use std::io::SeekFrom;

use super::file_system::OpenMode;

pub const WRITE_ONLY: u32 = 1;
pub const APPEND: u32 = 0x8;
pub const CREATE: u32 = 0x100;
pub const TRUNCATE: u32 = 0x200;
pub const EXCLUSIVE: u32 = 0x400;

pub fn open_mode(flags: u32, permissions: u32) -> OpenMode {
    OpenMode {
        read: flags & 3 != WRITE_ONLY,
        write: flags & 3 != 0,
        append: flags & APPEND != 0,
        create: flags & CREATE != 0,
        truncate: flags & TRUNCATE != 0,
        must_be_new: flags & (CREATE | EXCLUSIVE) == CREATE | EXCLUSIVE,
        permissions,
        ..OpenMode::default()
    }
}

/// The position that an offset and one of `SEEK_SET`, `SEEK_CUR` and `SEEK_END` mean.
pub fn seek_from(offset: i64, whence: u32) -> Option<SeekFrom> {
    match whence {
        0 => Some(SeekFrom::Start(offset.try_into().ok()?)),
        1 => Some(SeekFrom::Current(offset)),
        2 => Some(SeekFrom::End(offset)),
        _ => None,
    }
}
