//! The journalled host's dealings with files. A failure is recorded as the negative of its `errno`.

use std::io::{Seek, SeekFrom};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::errno::Errno;
use super::file_system::{
    Attribute, Change, FileKind, FileStatus, FileSystem, FolderEntry, OpenMode, User, standard_descriptor,
};
use super::journal::{Answer, Question};
use super::journalled::JournalledHost;
use super::system::{Attempt, Stream};
use crate::program::FileAccess;
use crate::stop::{Limit, Stop};

fn encoded(result: Result<u64, Errno>) -> i64 {
    result.map_or_else(|errno| -i64::from(errno.0), |number| number as i64)
}

fn decoded(number: i64) -> Result<u64, Errno> {
    u64::try_from(number).map_err(|_| Errno(number.unsigned_abs() as u8))
}

fn answer_with(result: Result<Vec<u8>, Errno>) -> Answer {
    match result {
        Ok(bytes) => Answer { number: 0, bytes },
        Err(errno) => Answer { number: encoded(Err(errno)), bytes: Vec::new() },
    }
}

fn packed<T: Serialize>(result: Result<T, Errno>) -> Answer {
    answer_with(result.and_then(|value| postcard::to_allocvec(&value).map_err(|_| Errno::NO_MEMORY)))
}

fn unpacked<T: DeserializeOwned>(answer: &Answer) -> Attempt<T> {
    match decoded(answer.number) {
        Ok(_) => postcard::from_bytes(&answer.bytes).map(Ok).map_err(|_| Stop::Diverged),
        Err(errno) => Ok(Err(errno)),
    }
}

impl JournalledHost {
    /// Gives a new descriptor.
    ///
    /// A name such as `/dev/stdout` means the program's own stream, so what goes through it keeps
    /// its place among the prints, and is captured and limited with them.
    pub fn open(&mut self, name: &[u8], mode: OpenMode) -> Attempt<u32> {
        let suits = |stream: &u32| if *stream == 0 { mode.read } else { mode.write };
        let stream = standard_descriptor(name).filter(|_| self.access == FileAccess::Anywhere);
        let number = self.journal.ask_number(Question::Open, || {
            // Opening a pipe waits for its other end, which may in turn be waiting for our output.
            self.output.flush()?;
            let opened = self.files.add(name, mode, || match stream {
                Some(_) => Ok(Ok(None)),
                None => Ok(self.host.files().open(&self.access, name, mode)?.map(Some)),
            })?;
            Ok(encoded(opened.map(u64::from)))
        })?;
        let descriptor = decoded(number).map(|descriptor| descriptor as u32);
        self.aliases.extend(descriptor.ok().zip(stream.filter(suits)));
        Ok(descriptor)
    }

    /// The standard stream's own descriptor if this one is another name for it, and otherwise the same.
    pub fn resolve(&self, descriptor: u32) -> u32 {
        self.aliases.iter().find(|(alias, _)| *alias == descriptor).map_or(descriptor, |(_, stream)| *stream)
    }

    /// Up to `size` bytes from a file.
    pub fn read(&mut self, descriptor: u32, size: usize) -> Attempt<Vec<u8>> {
        let answer = self.journal.ask(Question::Read, || {
            self.output.flush()?;
            let file = self.files.get(descriptor, |mode| mode.read);
            Ok(answer_with(file.map_or_else(|errno| Ok(Err(errno)), |file| file.read(size))?))
        })?;
        Ok(decoded(answer.number).map(|_| answer.bytes))
    }

    /// Writes to a file, or to standard output or error.
    pub fn write(&mut self, descriptor: u32, bytes: &[u8]) -> Attempt<()> {
        match descriptor {
            1 => self.output.write(bytes).map(Ok),
            2 => self.write_errors(bytes).map(Ok),
            _ => self.write_file(descriptor, bytes),
        }
    }

    fn write_file(&mut self, descriptor: u32, bytes: &[u8]) -> Attempt<()> {
        let allowed = self.output.charge(bytes.len());
        let number = self.journal.ask_number(Question::Write, || {
            self.output.flush()?;
            let file = self.files.get(descriptor, |mode| mode.write);
            let written = file.map_or_else(|errno| Ok(Err(errno)), |file| file.write(&bytes[..allowed]))?;
            Ok(encoded(written.map(|()| 0)))
        })?;
        if allowed < bytes.len() { Err(Stop::Limit(Limit::Output)) } else { Ok(decoded(number).map(drop)) }
    }

    /// Gives the new position. Input that was given in advance is like a file that standard input was redirected from.
    pub fn seek(&mut self, descriptor: u32, to: SeekFrom) -> Attempt<u64> {
        let number = self.journal.ask_number(Question::Seek, || {
            Ok(encoded(match (descriptor, &mut self.input) {
                (0, Some(given)) => given.seek(to).map_err(|_| Errno::INVALID),
                (0, None) => self.host.input_file().map_or(Err(Errno::CANNOT_SEEK), |mut file| file.seek(to)),
                (1 | 2, _) => Err(Errno::CANNOT_SEEK),
                _ => self.files.get(descriptor, |_| true).and_then(|file| file.seek(to)),
            }))
        })?;
        Ok(decoded(number))
    }

    pub fn status(&mut self, descriptor: u32) -> Attempt<FileStatus> {
        let of_stream = |stream: Stream| {
            let kind = if self.host.is_terminal(stream) { FileKind::Terminal } else { FileKind::Stream };
            Ok(FileStatus { kind, ..FileStatus::default() })
        };
        let answer = self.journal.ask(Question::Status, || {
            let status = match (descriptor, &self.input) {
                (0, Some(given)) => Ok(FileStatus {
                    kind: FileKind::Regular,
                    size: given.get_ref().len() as u64,
                    ..FileStatus::default()
                }),
                (0, None) => self.host.input_file().map_or(Ok(FileStatus::default()), |file| file.status()),
                (1, _) => of_stream(Stream::Output),
                (2, _) => of_stream(Stream::Errors),
                _ => self.files.get(descriptor, |_| true).and_then(|file| file.status()),
            };
            Ok(packed(status))
        })?;
        unpacked(&answer)
    }

    fn look_up<T: Serialize + DeserializeOwned>(
        &mut self,
        ask: impl FnOnce(&dyn FileSystem, &FileAccess) -> Result<T, Errno>,
    ) -> Attempt<T> {
        unpacked(&self.journal.ask(Question::Lookup, || Ok(packed(ask(self.host.files(), &self.access))))?)
    }

    pub fn status_by_name(&mut self, name: &[u8], follows_link: bool) -> Attempt<FileStatus> {
        self.look_up(|files, access| files.status(access, name, follows_link))
    }

    pub fn list(&mut self, name: &[u8]) -> Attempt<Vec<FolderEntry>> {
        self.look_up(|files, access| files.list(access, name))
    }

    pub fn read_link(&mut self, name: &[u8]) -> Attempt<Vec<u8>> {
        self.look_up(|files, access| files.read_link(access, name))
    }

    pub fn real_path(&mut self, name: &[u8]) -> Attempt<Vec<u8>> {
        self.look_up(|files, access| files.real_path(access, name))
    }

    pub fn change(&mut self, name: &[u8], change: Change) -> Attempt<()> {
        self.look_up(|files, access| files.change(access, name, change))
    }

    pub fn user(&mut self) -> Result<User, Stop> {
        Ok(self.look_up(|files, _| Ok(files.user()))?.unwrap_or_default())
    }

    /// Does what `access` does: fails unless a file exists, and allows the reading, writing and running that the three
    /// low bits of `wanted` ask for.
    pub fn check_access(&mut self, name: &[u8], wanted: u32) -> Attempt<()> {
        self.look_up(|files, access| {
            let FileStatus { kind, permissions, details, .. } = files.status(access, name, true)?;
            let user = files.user();
            let allowed = match () {
                () if user.id == 0 => 6 | u32::from(kind == FileKind::Folder || permissions & 0o111 != 0),
                () if user.id == details.owner.id => permissions >> 6,
                () if user.group == details.owner.group => permissions >> 3,
                () => permissions,
            };
            if wanted & 7 & !allowed == 0 { Ok(()) } else { Err(Errno::DENIED) }
        })
    }

    pub fn set_attribute(&mut self, descriptor: u32, attribute: Attribute) -> Attempt<()> {
        let number = self.journal.ask_number(Question::Write, || {
            let file = self.files.get(descriptor, |_| true);
            Ok(encoded(file.and_then(|file| file.set(attribute)).map(|()| 0)))
        })?;
        Ok(decoded(number).map(drop))
    }

    /// Gives a file a new name, or with `None` removes it.
    pub fn rename(&mut self, old: &[u8], new: Option<&[u8]>) -> Attempt<()> {
        let rename = || Ok(encoded(self.host.files().rename(&self.access, old, new).map(|()| 0)));
        Ok(decoded(self.journal.ask_number(Question::Rename, rename)?).map(drop))
    }

    /// Says whether the descriptor was open. A standard one always is, and stays so.
    pub fn close(&mut self, descriptor: u32) -> Result<bool, Stop> {
        self.aliases.retain(|(alias, _)| *alias != descriptor);
        let close = || Ok((descriptor < 3 || self.files.close(descriptor)).into());
        Ok(self.journal.ask_number(Question::Close, close)? != 0)
    }
}
