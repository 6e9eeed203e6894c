//! The file services: open, read, write and close, which are numbers 13 to 16.

use std::io::SeekFrom;

use super::{A0, A1, A2, V0};
use crate::dialect::OpenFlags;
use crate::host::{Attempt, Errno, OpenMode};
use crate::machine::Machine;
use crate::service_state::FailedOpen;
use crate::stop::Stop;

fn mars_mode(flags: u32) -> Option<OpenMode> {
    let mode = OpenMode { as_in_mars: true, permissions: 0o666, ..OpenMode::default() };
    match flags {
        0 => Some(OpenMode { read: true, ..mode }),
        1 => Some(OpenMode { write: true, create: true, truncate: true, ..mode }),
        9 => Some(OpenMode { write: true, create: true, append: true, ..mode }),
        _ => None,
    }
}

/// The flags of Linux, whatever the host is.
fn linux_mode(flags: u32, permissions: u32) -> Option<OpenMode> {
    (flags & 3 != 3).then_some(OpenMode {
        read: flags & 3 != 1,
        write: flags & 3 != 0,
        create: flags & 0x40 != 0,
        must_be_new: flags & 0xc0 == 0xc0,
        truncate: flags & 0x200 != 0,
        append: flags & 0x400 != 0,
        permissions,
        ..OpenMode::default()
    })
}

impl Machine<'_> {
    fn give(&mut self, result: i32) -> Result<(), Stop> {
        self.memory.set(V0, result as u32);
        Ok(())
    }

    /// The descriptor, the buffer and the size, which is `None` if negative.
    fn transfer(&self) -> (u32, u32, Option<usize>) {
        (self.host.resolve(self.memory.get(A0)), self.memory.get(A1), usize::try_from(self.memory.get(A2) as i32).ok())
    }

    pub(super) fn open_file(&mut self) -> Result<(), Stop> {
        let (name, fault) = self.memory.string(self.memory.get(A0));
        fault.map_or(Ok(()), Err)?;
        let (flags, permissions) = (self.memory.get(A1), self.memory.get(A2));
        let mode = match self.rules.open_flags {
            OpenFlags::Mars => mars_mode(flags),
            OpenFlags::Linux => linux_mode(flags, permissions),
            OpenFlags::MarsOrLinux => mars_mode(flags).or(linux_mode(flags, permissions)),
        };
        let opened = mode.map_or(Ok(Err(Errno::INVALID)), |mode| self.host.open(name, mode))?;
        if let Err(errno) = opened {
            self.services.failed_open = Some(FailedOpen { name: name.to_vec(), flags, errno });
        }
        self.give(opened.map_or(-1, |descriptor| descriptor as i32))
    }

    /// Up to `size` bytes. Standard input gives what it has ready, and waits only for the first.
    pub(crate) fn read_descriptor(&mut self, descriptor: u32, size: usize) -> Attempt<Vec<u8>> {
        if descriptor != 0 {
            return self.host.read(descriptor, size);
        }
        let first = if size == 0 { None } else { self.next_byte()? };
        let pending = &mut self.services.input.bytes;
        let more = size.saturating_sub(1).min(pending.len());
        Ok(Ok(first.into_iter().chain(pending.drain(..more)).collect()))
    }

    /// Gives the new position. What was read ahead from standard input is allowed for, and then dropped.
    pub(crate) fn seek_descriptor(&mut self, descriptor: u32, to: SeekFrom) -> Attempt<u64> {
        if descriptor != 0 {
            return self.host.seek(descriptor, to);
        }
        let ahead = self.services.input.bytes.len() as i64;
        let to = if let SeekFrom::Current(offset) = to { SeekFrom::Current(offset.saturating_sub(ahead)) } else { to };
        Ok(self.host.seek(descriptor, to)?.inspect(|_| self.services.input = Default::default()))
    }

    pub(super) fn read_file(&mut self) -> Result<(), Stop> {
        let (descriptor, buffer, Some(size)) = self.transfer() else { return self.give(-1) };
        // A bad buffer is no fault unless there is something to store. But native code hands a store into
        // text back to the interpreter, and that has to happen before any input is taken.
        if self.is_writable_text(buffer) {
            self.check_buffer(buffer, size as i32)?;
        }
        // One byte more than fits is enough to fault, and bounds what an endless file can supply.
        let size = match self.memory.bytes(buffer, size) {
            Err(crate::stop::Fault::Unmapped { address, .. }) => address.wrapping_sub(buffer) as usize + 1,
            _ => size,
        };
        let Ok(bytes) = self.read_descriptor(descriptor, size)? else { return self.give(-1) };
        self.deliver(buffer, &bytes)?;
        self.give(bytes.len() as i32)
    }

    pub(super) fn write_file(&mut self) -> Result<(), Stop> {
        let (descriptor, buffer, Some(size)) = self.transfer() else { return self.give(-1) };
        let bytes = self.memory.bytes(buffer, size)?;
        let written = self.host.write(descriptor, bytes)?;
        self.give(written.map_or(-1, |()| size as i32))
    }

    pub(super) fn close_file(&mut self) -> Result<(), Stop> {
        let descriptor = self.memory.get(A0);
        let was_open = self.host.close(descriptor)?;
        if self.rules.close_gives_result { self.give(if was_open { 0 } else { -1 }) } else { Ok(()) }
    }
}
