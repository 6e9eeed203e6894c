//! The simulators' own command lines, with their streams and exit statuses, for existing scripts.

mod common;
mod mars;
mod mipsy;
mod spim;

use std::ffi::{OsStr, OsString};

use crate::error::Error;

type Main = fn(&[OsString]) -> Result<u8, Error>;

pub fn named(name: &OsStr) -> Option<Main> {
    let all: [(&str, Main); 3] = [("mars", mars::main), ("spim", spim::main), ("mipsy", mipsy::main)];
    all.into_iter().find(|(known, _)| name.eq_ignore_ascii_case(known)).map(|(_, main)| main)
}
