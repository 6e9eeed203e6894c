//! Descriptors, and reading, writing and seeking through them.

use std::io::SeekFrom;

use super::call::{Answer, Call, flatten, require};
use crate::host::flags::{CREATE, EXCLUSIVE, TRUNCATE, open_mode, seek_from};
use crate::host::{Errno, FileKind, OpenMode};
use crate::linux_state::{Descriptor, Target};

pub(super) const MOST_DESCRIPTORS: u32 = 1024;
const MOST_BUFFERS: u32 = 1024;

// The flags of `open` that the C library's own version has no use for.
const ONLY_FOLDER: u32 = 0x1_0000;
const NO_FOLLOW: u32 = 0x2_0000;
const CLOSE_ON_EXEC: u32 = 0x8_0000;
const TEMPORARY: u32 = 0x40_0000;

// The requests of `fcntl`.
const DUPLICATE: u32 = 0;
const GET_OWN_FLAGS: u32 = 1;
const SET_OWN_FLAGS: u32 = 2;
const GET_FLAGS: u32 = 3;
const SET_FLAGS: u32 = 4;
const SET_LOCK: [u32; 4] = [6, 7, 34, 35];
const GET_LOCK: [u32; 2] = [14, 33];
const DUPLICATE_TO_CLOSE: u32 = 1030;
const UNLOCKED: u64 = 2;

/// The request of `ioctl` by which `isatty` works.
const GET_TERMINAL_SETTINGS: u32 = 0x540d;
/// The events of `poll` for reading and for writing, and that for a descriptor which is not open.
const READY: u64 = 0x5;
const NOT_OPEN: u64 = 0x20;

impl Call<'_, '_> {
    pub fn descriptor(&mut self, number: u32) -> Answer<&mut Descriptor> {
        Ok(self.state().descriptors.get_mut(&number).ok_or(Errno::BAD_DESCRIPTOR)?)
    }

    /// The host's descriptor for one of the program's.
    pub fn file(&mut self, number: u32) -> Answer {
        match self.descriptor(number)?.target {
            Target::File(file) => Ok(self.machine.host.resolve(file)),
            Target::Folder { .. } => Err(Errno::IS_A_FOLDER.into()),
        }
    }

    fn lowest_free(&mut self, from: u32) -> Answer {
        let taken = &self.state().descriptors;
        Ok((from..MOST_DESCRIPTORS).find(|number| !taken.contains_key(number)).ok_or(Errno::TOO_MANY_FILES)?)
    }

    pub fn open(&mut self, folder: u32, name: u32, flags: u32, permissions: u32) -> Answer {
        let name = self.path(folder, name)?;
        let number = self.lowest_free(0)?;
        let mode = open_mode(flags, permissions & !self.state().creation_mask);
        if flags & NO_FOLLOW != 0 {
            let is_link =
                self.machine.host.status_by_name(&name, false)?.is_ok_and(|found| found.kind == FileKind::Link);
            require(!is_link, Errno::LINK_LOOP)?;
        }
        let opened = match flags & (TEMPORARY | ONLY_FOLDER) {
            0 => self.machine.host.open(&name, mode)?,
            ONLY_FOLDER => Err(Errno::IS_A_FOLDER),
            _ => self.machine.host.open(&name, OpenMode { is_temporary: true, ..mode })?,
        };
        let target = match opened {
            Ok(file) => Target::File(file),
            // Windows denies a folder to those who open it as a file.
            Err(errno @ (Errno::IS_A_FOLDER | Errno::DENIED)) if !mode.write && !mode.create => {
                let is_folder = flatten(self.machine.host.status_by_name(&name, true))?.kind == FileKind::Folder;
                require(is_folder, if errno == Errno::DENIED { errno } else { Errno::NOT_A_FOLDER })?;
                Target::Folder { name: flatten(self.machine.host.real_path(&name))?, entries: None, position: 0 }
            }
            Err(errno) => return Err(errno.into()),
        };
        let own_flags = (flags & CLOSE_ON_EXEC != 0).into();
        let flags = flags & !(CREATE | EXCLUSIVE | TRUNCATE | CLOSE_ON_EXEC);
        self.state().descriptors.insert(number, Descriptor { target, flags, own_flags });
        Ok(number)
    }

    /// Closes the host's file, if the descriptor that has gone was the last for it.
    fn release(&mut self, gone: Option<Descriptor>) -> Answer<()> {
        let Some(Descriptor { target: Target::File(file), .. }) = gone else { return Ok(()) };
        if !self.state().descriptors.values().any(|other| matches!(other.target, Target::File(same) if same == file)) {
            self.machine.host.close(file)?;
        }
        Ok(())
    }

    pub fn close(&mut self, number: u32) -> Answer {
        let gone = self.state().descriptors.remove(&number).ok_or(Errno::BAD_DESCRIPTOR)?;
        self.release(Some(gone)).map(|()| 0)
    }

    pub fn duplicate(&mut self, old: u32, from: u32, own_flags: u32) -> Answer {
        let copy = Descriptor { own_flags, ..self.descriptor(old)?.clone() };
        let number = self.lowest_free(from)?;
        self.state().descriptors.insert(number, copy);
        Ok(number)
    }

    pub fn duplicate_onto(&mut self, own_flags: u32) -> Answer {
        let number = self.arg(1);
        let copy = Descriptor { own_flags, ..self.descriptor(self.arg(0))?.clone() };
        require(number < MOST_DESCRIPTORS, Errno::BAD_DESCRIPTOR)?;
        let gone = self.state().descriptors.insert(number, copy);
        self.release(gone).map(|()| number)
    }

    pub fn read(&mut self, number: u32, address: u32, size: u32) -> Answer {
        let file = self.file(number)?;
        // The buffer is checked before any input is taken, which also bounds what an endless file can supply.
        self.machine.memory.bytes_mut(address, size as usize)?;
        let bytes = flatten(self.machine.read_descriptor(file, size as usize))?;
        self.store(address, &bytes).map(|_| bytes.len() as u32)
    }

    pub fn write(&mut self, number: u32, address: u32, size: u32) -> Answer {
        let file = self.file(number)?;
        let bytes = self.machine.memory.bytes(address, size as usize)?;
        flatten(self.machine.host.write(file, bytes)).map(|()| size)
    }

    /// Does `transfer` for each of a list of buffers, until one is not filled.
    pub fn for_each_buffer(&mut self, transfer: fn(&mut Self, u32, u32) -> Answer) -> Answer {
        require(self.arg(2) <= MOST_BUFFERS, Errno::INVALID)?;
        let mut total: u32 = 0;
        for index in 0..self.arg(2) {
            let entry = self.arg(1).wrapping_add(8 * index);
            let size = self.word(entry.wrapping_add(4))?;
            let done = transfer(self, self.word(entry)?, size)?;
            total = total.saturating_add(done);
            // Reading on from standard input might wait, although there is something to give already.
            if done < size || (done > 0 && self.file(self.arg(0))? == 0 && self.machine.services.input.bytes.is_empty())
            {
                break;
            }
        }
        Ok(total)
    }

    fn seek(&mut self, number: u32, to: SeekFrom) -> Answer<u64> {
        if let Target::Folder { entries, position, .. } = &mut self.descriptor(number)?.target {
            match to {
                SeekFrom::Start(0) => (*entries, *position) = (None, 0),
                SeekFrom::Start(index) => *position = index as usize,
                _ => require(to == SeekFrom::Current(0), Errno::INVALID)?,
            }
            return Ok(*position as u64);
        }
        let file = self.file(number)?;
        flatten(self.machine.seek_descriptor(file, to))
    }

    pub fn seek_narrowly(&mut self) -> Answer {
        let to = seek_from((self.arg(1) as i32).into(), self.arg(2)).ok_or(Errno::INVALID)?;
        Ok(i32::try_from(self.seek(self.arg(0), to)?).map_err(|_| Errno::OVERFLOW)? as u32)
    }

    /// The offset's high half comes first, whatever the byte order.
    pub fn seek_widely(&mut self) -> Answer {
        let offset = i64::from(self.arg(1)) << 32 | i64::from(self.arg(2));
        let to = seek_from(offset, self.stack_arg(4)?).ok_or(Errno::INVALID)?;
        let position = self.seek(self.arg(0), to)?;
        self.store_fields(self.arg(3), 8, &[(0, 8, position)])
    }

    /// Does `work` with a file at another position, and then puts it back.
    pub fn at_position(&mut self, number: u32, position: u64, work: impl FnOnce(&mut Self) -> Answer) -> Answer {
        let old = self.seek(number, SeekFrom::Current(0))?;
        self.seek(number, SeekFrom::Start(position))?;
        let result = work(self);
        self.seek(number, SeekFrom::Start(old)).and(result)
    }

    pub fn at_offset(&mut self, work: fn(&mut Self) -> Answer) -> Answer {
        let offset = self.long([self.stack_arg(4)?, self.stack_arg(5)?]);
        self.at_position(self.arg(0), offset.try_into().map_err(|_| Errno::INVALID)?, work)
    }

    pub fn control_descriptor(&mut self) -> Answer {
        let [number, request, argument] = [0, 1, 2].map(|position| self.arg(position));
        let descriptor = self.descriptor(number)?;
        match request {
            DUPLICATE => return self.duplicate(number, argument, 0),
            DUPLICATE_TO_CLOSE => return self.duplicate(number, argument, 1),
            GET_OWN_FLAGS => return Ok(descriptor.own_flags),
            GET_FLAGS => return Ok(descriptor.flags),
            SET_OWN_FLAGS => descriptor.own_flags = argument,
            SET_FLAGS => descriptor.flags = descriptor.flags & 3 | argument & !3,
            // There is no other process to hold a lock.
            _ if GET_LOCK.contains(&request) => return self.store_fields(argument, 2, &[(0, 2, UNLOCKED)]),
            _ => require(SET_LOCK.contains(&request), Errno::INVALID)?,
        }
        Ok(0)
    }

    /// A terminal has the usual settings, which cannot be changed: whole lines, with echo.
    pub fn control_device(&mut self) -> Answer {
        let is_terminal = self.status_of(self.arg(0))?.kind == FileKind::Terminal;
        require(is_terminal && self.arg(1) == GET_TERMINAL_SETTINGS, Errno::NOT_A_TERMINAL)?;
        self.store_fields(self.arg(2), 40, &[(0, 4, 0x500), (4, 4, 0x5), (8, 4, 0xbf), (12, 4, 0xb3b)])
    }

    /// Every descriptor is said to be ready, so any waiting is done by the read that follows.
    pub fn poll(&mut self) -> Answer {
        require(self.arg(1) <= MOST_DESCRIPTORS, Errno::INVALID)?;
        let mut count = 0;
        for index in 0..self.arg(1) {
            let entry = self.arg(0).wrapping_add(8 * index);
            let events = match self.word(entry)? {
                number if (number as i32) < 0 => 0,
                number if self.descriptor(number).is_err() => NOT_OPEN,
                _ => self.machine.memory.number(entry.wrapping_add(4), 2)? & READY,
            };
            self.store_fields(entry.wrapping_add(6), 2, &[(0, 2, events)])?;
            count += u32::from(events != 0);
        }
        if count == 0 {
            self.machine.sleep(self.arg(2))?;
        }
        Ok(count)
    }
}
