//! The text for each value of `errno`.

use super::call::{Call, Errno, Function, MESSAGE_OFFSET};
use crate::stop::Stop;

/// Each line has a number, and then what glibc says of it on MIPS.
const TEXTS: &str = include_str!("errors.txt");

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    // GNU's `strerror_r` may leave the caller's buffer unused.
    "strerror strerror_r" => c.describe_error()?,
    "__xpg_strerror_r" => c.copy_error_text()?,
];

pub(crate) fn error_text(errno: i32) -> String {
    let number = format!("{errno} ");
    let text = TEXTS.lines().find_map(|line| line.strip_prefix(&number));
    text.map_or_else(|| format!("Unknown error {errno}"), str::to_owned)
}

impl Call<'_, '_> {
    /// glibc's texts are constants, so a program may hold several at once. Here each is put on the heap when it is first wanted.
    fn describe_error(&mut self) -> Result<u32, Stop> {
        let errno = self.signed(0);
        if let Some(&known) = self.machine.services.library.error_texts.get(&errno) {
            return Ok(known);
        }
        let text = error_text(errno);
        let block = if text.starts_with("Unknown") { 0 } else { self.allocate(text.len() as u32 + 1)? };
        let address = if block == 0 { self.variables() + MESSAGE_OFFSET } else { block };
        self.machine.services.library.error_texts.extend((block != 0).then_some((errno, block)));
        self.store_string(address, text.as_bytes()).map(|()| address)
    }

    fn copy_error_text(&mut self) -> Result<u32, Stop> {
        let text = error_text(self.signed(0));
        let Some(room) = (self.arg(2) as usize).checked_sub(1) else { return Ok(Errno::RANGE.0.into()) };
        self.store_string(self.arg(1), &text.as_bytes()[..room.min(text.len())])?;
        Ok(if room < text.len() { Errno::RANGE.0.into() } else { 0 })
    }
}
