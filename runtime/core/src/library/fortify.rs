//! What `_FORTIFY_SOURCE` calls in place of the functions that fill a buffer. Each has the buffer's size as an extra
//! argument, and ends the program rather than go past it. Those of the `printf` family are with their kin.

use super::call::{Call, Function};
use super::stdlib::abort;
use crate::stop::Stop;

const UNLIMITED: u32 = u32::MAX;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "__memcpy_chk __memmove_chk" => c.copy(c.arg(0), c.arg(1), within(c.arg(2), c.arg(3))?)?,
    "__mempcpy_chk" => c.copy(c.arg(0), c.arg(1), within(c.arg(2), c.arg(3))?)?.wrapping_add(c.arg(2)),
    "__memset_chk" => c.fill(c.arg(0), c.arg(1) as u8, within(c.arg(2), c.arg(3))?)?,
    "__explicit_bzero_chk" => c.fill(c.arg(0), 0, within(c.arg(1), c.arg(2))?)?,
    "__strcpy_chk" => c.append_within(0, UNLIMITED, c.arg(2)).map(|_| c.arg(0))?,
    "__stpcpy_chk" => c.append_within(0, UNLIMITED, c.arg(2))?,
    "__strcat_chk" => c.append_within(c.length(c.arg(0))?, UNLIMITED, c.arg(2)).map(|_| c.arg(0))?,
    "__strncat_chk" => c.append_within(c.length(c.arg(0))?, c.arg(2), c.arg(3)).map(|_| c.arg(0))?,
    "__strncpy_chk" => c.copy_padded(c.arg(0), c.arg(1), within(c.arg(2), c.arg(3))?).map(|_| c.arg(0))?,
    "__stpncpy_chk" => c.copy_padded(c.arg(0), c.arg(1), within(c.arg(2), c.arg(3))?)?,
    "__read_chk" => within(c.arg(2), c.arg(3)).and_then(|_| c.read_into_memory())?,
    "__gets_chk" => c.get_bare_line().and_then(|line| c.line_within(line, c.arg(1)))?,
    "__fgets_chk __fgets_unlocked_chk" => {
        let line = c.file(c.arg(3)).and_then(|open| c.get_string(open, c.arg(0), c.signed(2)))?;
        c.line_within(line, c.arg(1))?
    },
];

#[rustfmt::skip]
pub(super) static FUNCTIONS_WITH_STACK_ARGUMENTS: &[Function] = functions![c;
    "__fread_chk __fread_unlocked_chk" => {
        within(c.arg(2).saturating_mul(c.arg(3)), c.arg(1))?;
        c.file(c.any_arg(4)?).and_then(|open| c.get_items(open, c.arg(2), c.arg(3)))?
    },
];

/// Gives `size`, if a buffer with this much `room` holds that many bytes.
pub(super) fn within(size: u32, room: u32) -> Result<u32, Stop> {
    if size > room {
        abort(format!("buffer overflow: {size} bytes do not fit in a buffer of {room}"))?;
    }
    Ok(size)
}

impl Call<'_, '_> {
    /// Copies at most `most` bytes of the second argument to `offset` in the first, and gives the new string's end.
    fn append_within(&mut self, offset: u32, most: u32, room: u32) -> Result<u32, Stop> {
        within(offset.saturating_add(self.length_within(self.arg(1), most)?).saturating_add(1), room)?;
        self.append(self.arg(0).wrapping_add(offset), self.arg(1), most)
    }

    /// Gives the line that was read, which may be null, if it did fit.
    fn line_within(&self, line: u32, room: u32) -> Result<u32, Stop> {
        if line != 0 {
            within(self.length(line)? + 1, room)?;
        }
        Ok(line)
    }
}
