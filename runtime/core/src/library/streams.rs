//! The streams behind `FILE *`: their buffers, and their way to the host.
//!
//! A `FILE` in the program's memory holds only the end-of-file and error flags, where glibc's
//! inline functions look for them. Standard output and input share their buffers with the services,
//! so a program may mix `printf` with `syscall`.

use std::io::SeekFrom;

use super::call::{Call, EOF, Errno, MOST_STREAMS, STREAM_SIZE, misuse, stream_offset};
use crate::host::OpenMode;
use crate::library_state::{Buffering, Stream};
use crate::stop::Stop;

pub(super) const AT_END: u32 = 0x10;
pub(super) const FAILED: u32 = 0x20;
const BUFFER_SIZE: usize = 1 << 16;

/// The number of a stream that is open.
#[derive(Clone, Copy)]
pub(super) struct Open(u32);

fn parse_mode(text: &[u8]) -> Option<OpenMode> {
    let both =
        OpenMode { read: text.contains(&b'+'), write: text.contains(&b'+'), permissions: 0o666, ..OpenMode::default() };
    let creating = OpenMode { write: true, create: true, must_be_new: text.contains(&b'x'), ..both };
    match text.first()? {
        b'r' => Some(OpenMode { read: true, ..both }),
        b'w' => Some(OpenMode { truncate: true, ..creating }),
        b'a' => Some(OpenMode { append: true, ..creating }),
        _ => None,
    }
}

impl Call<'_, '_> {
    #[inline]
    fn streams(&mut self) -> &mut Vec<Option<Stream>> {
        let streams = &mut self.machine.services.library.streams;
        if streams.is_empty() {
            let standard = |descriptor| Stream {
                descriptor,
                can_read: descriptor == 0,
                can_write: descriptor != 0,
                ..Stream::default()
            };
            streams.extend((0..3).map(|descriptor| Some(standard(descriptor))));
        }
        streams
    }

    #[inline]
    pub fn stream(&mut self, open: Open) -> &mut Stream {
        self.streams()[open.0 as usize].get_or_insert_default()
    }

    fn pointer_to(&self, number: u32) -> u32 {
        self.variables() + stream_offset(number)
    }

    /// The stream that a `FILE *` points to.
    #[inline]
    pub fn file(&mut self, pointer: u32) -> Result<Open, Stop> {
        let offset = pointer.wrapping_sub(self.pointer_to(0));
        let number = offset / STREAM_SIZE;
        match self.streams().get(number as usize).filter(|_| offset.is_multiple_of(STREAM_SIZE)) {
            Some(Some(_)) => Ok(Open(number)),
            Some(None) => Err(misuse("this stream has been closed")),
            None if pointer == 0 => Err(misuse("the stream is a null pointer: did `fopen` fail?")),
            None => Err(misuse(format!("{pointer:#010x} is not a stream"))),
        }
    }

    /// Standard input, output or error.
    #[inline]
    pub fn standard(&mut self, number: u32) -> Result<Open, Stop> {
        self.file(self.pointer_to(number))
    }

    pub fn has_flag(&self, open: Open, flag: u32) -> Result<bool, Stop> {
        Ok(self.word(self.pointer_to(open.0))? & flag != 0)
    }

    pub fn set_flags(&mut self, open: Open, flags: u32, are_set: bool) -> Result<(), Stop> {
        let old = self.word(self.pointer_to(open.0))?;
        self.store_word(self.pointer_to(open.0), if are_set { old | flags } else { old & !flags })
    }

    fn fail_stream<T>(&mut self, open: Open, errno: Errno, result: T) -> Result<T, Stop> {
        self.set_flags(open, FAILED, true)?;
        self.fail(errno, result)
    }

    /// Opens a file as the stream `reused`, or else as a new one. Gives its `FILE *`, or null.
    pub fn open(&mut self, name: u32, mode: u32, reused: Option<Open>) -> Result<u32, Stop> {
        let name = self.string(name)?.to_vec();
        let Some(mode) = parse_mode(self.string(mode)?) else { return self.fail(Errno::INVALID, 0) };
        reused.map_or(Ok(0), |open| self.close(open))?;
        match self.machine.host.open(&name, mode)? {
            Ok(descriptor) => self.attach(descriptor, mode, reused),
            Err(errno) => self.fail(errno, 0),
        }
    }

    pub fn open_temporary(&mut self) -> Result<u32, Stop> {
        let mode = OpenMode { read: true, write: true, is_temporary: true, ..OpenMode::default() };
        match self.machine.host.open(b"", mode)? {
            Ok(descriptor) => self.attach(descriptor, mode, None),
            Err(errno) => self.fail(errno, 0),
        }
    }

    /// Makes a stream of a descriptor that is open already.
    pub fn adopt(&mut self, descriptor: u32, mode: u32) -> Result<u32, Stop> {
        let mode = parse_mode(self.string(mode)?).ok_or(Errno::INVALID);
        match self.status_of(descriptor)?.and(mode) {
            Ok(mode) => self.attach(descriptor, mode, None),
            Err(errno) => self.fail(errno, 0),
        }
    }

    /// Makes the stream `reused`, or else a new one, go through a descriptor. Gives its `FILE *`, or null.
    fn attach(&mut self, descriptor: u32, mode: OpenMode, reused: Option<Open>) -> Result<u32, Stop> {
        let streams = self.streams();
        let free = (3..MOST_STREAMS).find(|&number| streams.get(number as usize).is_none_or(Option::is_none));
        let Some(number) = reused.map(|open| open.0).or(free) else { return self.fail(Errno::TOO_MANY_FILES, 0) };
        streams.resize(streams.len().max(number as usize + 1), None);
        streams[number as usize] =
            Some(Stream { descriptor, can_read: mode.read, can_write: mode.write, ..Stream::default() });
        if mode.append && !mode.read {
            // A pipe has no end to go to, and needs none.
            _ = self.machine.host.seek(descriptor, SeekFrom::End(0))?;
        }
        self.set_flags(Open(number), AT_END | FAILED, false).map(|()| self.pointer_to(number))
    }

    pub fn close(&mut self, open: Open) -> Result<i32, Stop> {
        let result = self.flush(open)?;
        if let Some(Stream { descriptor, .. }) = self.streams()[open.0 as usize].take() {
            self.machine.host.close(descriptor)?;
        }
        Ok(result)
    }

    /// The descriptor that the stream's bytes really go through.
    #[inline]
    fn descriptor(&mut self, open: Open) -> u32 {
        let descriptor = self.stream(open).descriptor;
        self.machine.host.resolve(descriptor)
    }

    /// Gives 0, or `EOF` if the bytes could not be written.
    pub fn flush(&mut self, open: Open) -> Result<i32, Stop> {
        let (descriptor, bytes) = (self.descriptor(open), std::mem::take(&mut self.stream(open).unwritten));
        if !bytes.is_empty()
            && let Err(errno) = self.machine.host.write(descriptor, &bytes)?
        {
            return self.fail_stream(open, errno, EOF);
        }
        Ok(0)
    }

    pub fn flush_all(&mut self) -> Result<i32, Stop> {
        let streams = self.machine.services.library.streams.iter().zip(0..);
        let open: Vec<Open> = streams.filter(|(stream, _)| stream.is_some()).map(|(_, number)| Open(number)).collect();
        open.into_iter().try_fold(0, |result, open| Ok(result | self.flush(open)?))
    }

    /// Says whether the stream took the bytes.
    #[inline]
    pub fn write(&mut self, open: Open, bytes: &[u8]) -> Result<bool, Stop> {
        if !self.stream(open).can_write {
            return self.fail_stream(open, Errno::BAD_DESCRIPTOR, false);
        }
        match self.descriptor(open) {
            1 => self.machine.host.output.write(bytes).map(|()| true),
            2 => self.machine.host.write_errors(bytes).map(|()| true),
            _ => {
                if !self.stream(open).unread.is_empty() {
                    self.seek(open, SeekFrom::Current(0))?;
                }
                let stream = self.stream(open);
                stream.unwritten.extend(bytes);
                let may_wait = match stream.buffering {
                    Buffering::Full => true,
                    Buffering::Lines => !bytes.contains(&b'\n'),
                    Buffering::None => false,
                };
                Ok(may_wait && stream.unwritten.len() < BUFFER_SIZE || self.flush(open)? == 0)
            }
        }
    }

    /// The next byte, or `None` at the end of the stream or after an error.
    #[inline]
    pub fn read(&mut self, open: Open) -> Result<Option<u8>, Stop> {
        if let Some(byte) = self.stream(open).unread.pop_front() {
            return Ok(Some(byte));
        }
        if !self.stream(open).can_read {
            return self.fail_stream(open, Errno::BAD_DESCRIPTOR, None);
        }
        let byte = match self.descriptor(open) {
            descriptor if self.has_flag(open, AT_END)? => {
                let input = &mut self.machine.services.input;
                input.fruitless_reads = input.fruitless_reads.saturating_add((descriptor == 0).into());
                None
            }
            0 => self.machine.services.input.next_byte(&mut self.machine.host)?,
            descriptor => {
                self.flush(open)?;
                let size = if matches!(self.stream(open).buffering, Buffering::None) { 1 } else { BUFFER_SIZE };
                match self.machine.host.read(descriptor, size)? {
                    Ok(bytes) => self.stream(open).unread = bytes.into(),
                    Err(errno) => return self.fail_stream(open, errno, None),
                }
                self.stream(open).unread.pop_front()
            }
        };
        if byte.is_none() {
            self.set_flags(open, AT_END, true)?;
        }
        Ok(byte)
    }

    /// Takes bytes that have been read ahead, up to and including `last`, and gives their count.
    pub fn read_buffered(&mut self, open: Open, into: &mut [u8], last: Option<u8>) -> usize {
        let is_input = self.stream(open).unread.is_empty() && self.descriptor(open) == 0;
        let buffered = if is_input { &mut self.machine.services.input.bytes } else { &mut self.stream(open).unread };
        let ready = buffered.as_slices().0;
        let ready = &ready[..ready.len().min(into.len())];
        let length = last.and_then(|last| memchr::memchr(last, ready)).map_or(ready.len(), |position| position + 1);
        into[..length].copy_from_slice(&ready[..length]);
        buffered.drain(..length);
        length
    }

    pub fn push_back(&mut self, open: Open, byte: u8) {
        match self.descriptor(open) {
            0 => self.machine.services.input.bytes.push_front(byte),
            _ => self.stream(open).unread.push_front(byte),
        }
    }

    /// Gives the new position, or −1.
    pub fn seek(&mut self, open: Open, to: SeekFrom) -> Result<i64, Stop> {
        self.flush(open)?;
        let descriptor = self.descriptor(open);
        let ahead = self.stream(open).unread.len() as i64;
        let to = if let SeekFrom::Current(offset) = to { SeekFrom::Current(offset.saturating_sub(ahead)) } else { to };
        let position = self.machine.seek_descriptor(descriptor, to)?.inspect(|_| self.stream(open).unread.clear());
        self.or_minus_one(position.map(|position| position as i64))
    }

    /// The position, or −1. Unlike a seek, this keeps what was read ahead.
    pub fn tell(&mut self, open: Open) -> Result<i64, Stop> {
        self.flush(open)?;
        let descriptor = self.descriptor(open);
        let ahead =
            if descriptor == 0 { self.machine.services.input.bytes.len() } else { self.stream(open).unread.len() };
        let position = self.machine.host.seek(descriptor, SeekFrom::Current(0))?;
        self.or_minus_one(position.map(|position| position as i64 - ahead as i64))
    }
}
