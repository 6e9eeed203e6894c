//! A file's kind, size, permissions and time.

use super::call::{Answer, Call, flatten, require};
use super::folders::{NO_FOLLOW, WORKING_FOLDER};
use super::time::Width;
use crate::host::{Attribute, Change, Errno, FileStatus};

/// The flag with which an empty name means the descriptor itself.
const EMPTY_NAME: u32 = 0x1000;
const BLOCK_SIZE: u64 = 4096;
/// In place of nanoseconds, these mean the present, and no change.
const NOW: u32 = (1 << 30) - 1;
const UNCHANGED: u32 = (1 << 30) - 2;

/// `struct stat`, `struct stat64` and `struct statx`.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Narrow,
    Wide,
    Extended,
}

impl Call<'_, '_> {
    pub fn status_of(&mut self, number: u32) -> Answer<FileStatus> {
        if let Ok(name) = self.folder_name(number) {
            return flatten(self.machine.host.status_by_name(if name.is_empty() { b"." } else { &name }, true));
        }
        let file = self.file(number)?;
        flatten(self.machine.host.status(file))
    }

    pub fn store_status_of(&mut self, form: Form) -> Answer {
        let status = self.status_of(self.arg(0))?;
        self.store_status(status, self.arg(1), form)
    }

    pub fn store_status_at(&mut self, folder: u32, name: u32, flags: u32, dest: u32, form: Form) -> Answer {
        let status = if flags & EMPTY_NAME != 0 && self.name(name)?.is_empty() {
            self.status_of(folder)?
        } else {
            let name = self.path(folder, name)?;
            flatten(self.machine.host.status_by_name(&name, flags & NO_FOLLOW == 0))?
        };
        self.store_status(status, dest, form)
    }

    #[rustfmt::skip]
    fn store_status(&mut self, status: FileStatus, dest: u32, form: Form) -> Answer {
        let FileStatus { size, details, .. } = status;
        let [mode, links, user, group] = [status.mode(), details.links.max(1), details.owner.id, details.owner.group].map(u64::from);
        // A program that was built with 32-bit numbers for files would refuse larger ones.
        let device = details.device & 0xffff;
        let inode = details.inode & 0xffff_ffff;
        let time = status.modified as u64;
        match form {
            Form::Narrow => {
                require(size <= i32::MAX as u64, Errno::OVERFLOW)?;
                self.store_fields(dest, 144, &[
                    (0, 4, device), (16, 4, inode), (20, 4, mode), (24, 4, links), (28, 4, user), (32, 4, group), (48, 4, size),
                    (56, 4, time), (64, 4, time), (72, 4, time), (80, 4, BLOCK_SIZE), (84, 4, details.blocks),
                ])
            }
            Form::Wide => self.store_fields(dest, 104, &[
                (0, 4, device), (16, 8, inode), (24, 4, mode), (28, 4, links), (32, 4, user), (36, 4, group), (56, 8, size),
                (64, 4, time), (72, 4, time), (80, 4, time), (88, 4, BLOCK_SIZE), (96, 8, details.blocks),
            ]),
            // The first field says that all of the basic ones are filled in.
            Form::Extended => self.store_fields(dest, 256, &[
                (0, 4, 0x7ff), (4, 4, BLOCK_SIZE), (16, 4, links), (20, 4, user), (24, 4, group), (28, 2, mode), (32, 8, inode),
                (40, 8, size), (48, 8, details.blocks), (64, 8, time), (96, 8, time), (112, 8, time),
                (136, 4, device >> 8), (140, 4, device & 0xff),
            ]),
        }
    }

    pub fn check_access(&mut self, folder: u32, name: u32, wanted: u32) -> Answer {
        let name = self.path(folder, name)?;
        flatten(self.machine.host.check_access(&name, wanted)).map(|()| 0)
    }

    pub fn set_by_name(&mut self, folder: u32, name: u32, attribute: Attribute) -> Answer {
        let name = self.path(folder, name)?;
        flatten(self.machine.host.change(&name, Change::Set(attribute))).map(|()| 0)
    }

    pub fn set_by_descriptor(&mut self, number: u32, attribute: Attribute) -> Answer {
        if let Ok(name) = self.folder_name(number) {
            return flatten(self.machine.host.change(&name, Change::Set(attribute))).map(|()| 0);
        }
        let file = self.file(number)?;
        flatten(self.machine.host.set_attribute(file, attribute)).map(|()| 0)
    }

    pub fn resize(&mut self, size: i64) -> Answer {
        self.set_by_descriptor(self.arg(0), Attribute::Size(size.try_into().map_err(|_| Errno::INVALID)?))
    }

    pub fn resize_by_name(&mut self, size: i64) -> Answer {
        self.set_by_name(WORKING_FOLDER, self.arg(0), Attribute::Size(size.try_into().map_err(|_| Errno::INVALID)?))
    }

    /// Of the two times, only the second is kept: that of the last change.
    pub fn set_times(&mut self, width: Width) -> Answer {
        let given = match self.arg(2) {
            0 => (0, NOW),
            times => self.load_time(times.wrapping_add(2 * width as u32), width)?,
        };
        let seconds = match given {
            (_, UNCHANGED) => return Ok(0),
            (_, NOW) => self.machine.host.clock()? / 1000,
            (seconds, _) => seconds,
        };
        match self.arg(1) {
            0 => self.set_by_descriptor(self.arg(0), Attribute::Modified(seconds)),
            name => self.set_by_name(self.arg(0), name, Attribute::Modified(seconds)),
        }
    }
}
