//! Files by their descriptors: `open`, `read`, `write` and their kin. A name that ends in 64 takes 64-bit offsets.

use super::call::{Call, Errno, Function};
use crate::host::Attribute;
use crate::host::flags::{CREATE, EXCLUSIVE, TRUNCATE, WRITE_ONLY, open_mode, seek_from};
use crate::stop::Stop;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "open open64 __open_2 __open64_2" => c.open_descriptor(c.arg(1), c.arg(2))?,
    "creat creat64" => c.open_descriptor(WRITE_ONLY | CREATE | TRUNCATE, c.arg(1))?,
    "mkstemp mkstemp64" => c.open_unique()?,
    "close" => if c.machine.host.close(c.arg(0))? { 0 } else { c.fail(Errno::BAD_DESCRIPTOR, -1)? },
    "read" => c.read_into_memory()?,
    "write" => c.write_from_memory()?,
    "lseek" => c.seek_by_whence(c.signed(1).into(), c.arg(2)).and_then(|position| c.narrow_position(position))?,
    "lseek64" => c.seek_by_whence(c.long(2) as i64, c.any_arg(4)?)?,
    // This is `stdio.h`'s, but its last argument is on the stack, which only this table's service passes.
    "fseeko64 __fseeko64" => c.move_to(c.long(2) as i64, c.any_arg(4)?)?,
    "ftruncate" => c.resize(c.signed(1).into())?,
    "ftruncate64" => c.resize(c.long(2) as i64)?,
    // Nothing is held back from the system once `write` has returned.
    "fsync fdatasync" => c.status_of(c.arg(0)).and_then(|status| c.or_minus_one(status.map(|_| 0)))?,
];

impl Call<'_, '_> {
    fn open_descriptor(&mut self, flags: u32, permissions: u32) -> Result<i32, Stop> {
        let name = self.string(self.arg(0))?.to_vec();
        let opened = self.machine.host.open(&name, open_mode(flags, permissions))?;
        self.or_minus_one(opened.map(|descriptor| descriptor as i32))
    }

    /// Six random letters and digits, for the name of a temporary file.
    pub fn random_letters(&mut self) -> Result<String, Stop> {
        let entropy = self.machine.host.entropy()?.to_le_bytes();
        Ok(entropy[..6].iter().filter_map(|&byte| char::from_digit(u32::from(byte) % 36, 36)).collect())
    }

    fn open_unique(&mut self) -> Result<i32, Stop> {
        let Some(stem) = self.string(self.arg(0))?.strip_suffix(b"XXXXXX") else {
            return self.fail(Errno::INVALID, -1);
        };
        let end = self.arg(0) + stem.len() as u32;
        let letters = self.random_letters()?;
        self.store(end, letters.as_bytes())?;
        self.open_descriptor(2 | CREATE | EXCLUSIVE, 0o600)
    }

    fn first_descriptor(&self) -> u32 {
        self.machine.host.resolve(self.arg(0))
    }

    pub fn read_into_memory(&mut self) -> Result<i32, Stop> {
        // The buffer is checked first, which also bounds what an endless file can supply.
        self.bytes(self.arg(1), self.arg(2))?;
        match self.machine.read_descriptor(self.first_descriptor(), self.arg(2) as usize)? {
            Ok(bytes) => self.store(self.arg(1), &bytes).map(|()| bytes.len() as i32),
            Err(errno) => self.fail(errno, -1),
        }
    }

    fn write_from_memory(&mut self) -> Result<i32, Stop> {
        let descriptor = self.first_descriptor();
        let size = self.arg(2);
        let bytes = self.machine.memory.bytes(self.arg(1), size as usize)?;
        let written = self.machine.host.write(descriptor, bytes)?;
        self.or_minus_one(written.map(|()| size as i32))
    }

    fn seek_by_whence(&mut self, offset: i64, whence: u32) -> Result<i64, Stop> {
        let Some(to) = seek_from(offset, whence) else { return self.fail(Errno::INVALID, -1) };
        let position = self.machine.seek_descriptor(self.first_descriptor(), to)?;
        self.or_minus_one(position.map(|position| position as i64))
    }

    pub fn narrow_position(&mut self, position: i64) -> Result<i32, Stop> {
        self.or_minus_one(i32::try_from(position).map_err(|_| Errno::OVERFLOW))
    }

    fn resize(&mut self, size: i64) -> Result<i32, Stop> {
        let Ok(size) = u64::try_from(size) else { return self.fail(Errno::INVALID, -1) };
        self.set_attribute(self.arg(0), Attribute::Size(size))
    }
}
