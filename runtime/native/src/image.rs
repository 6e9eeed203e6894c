//! What an executable carries beside its code: the program and the tables.
//!
//! The mipsc that writes an image also supplies the runtime that reads it, so the form has no version.

use std::mem::replace;

use mipsc_core::program::Program;

use crate::contract::Tables;

/// The start of the symbol `mipsc_image`. The body follows it.
#[repr(C)]
pub struct Header {
    pub code_size: u64,
    pub body_size: u64,
}

/// Visits the long series of numbers that mostly rise by little. The image has their differences, which are shorter.
/// `visit` gets each number, and a place in which to keep the one before it.
fn for_each_series((program, tables): &mut (Program, Tables), visit: impl Fn(&mut u32, &mut u32)) {
    let [mut address, mut place, mut offset, mut origin] = [0; 4];
    for word in &mut program.text {
        visit(&mut word.address, &mut address);
        visit(&mut word.place, &mut place);
    }
    for line in &mut tables.lines {
        visit(&mut line.offset, &mut offset);
        visit(&mut line.address, &mut origin);
    }
}

/// The bytes of the symbol `mipsc_image`, which must be aligned to 8.
pub fn encode(code_size: usize, program: &Program, tables: &Tables) -> Vec<u8> {
    let mut contents = (program.clone(), tables.clone());
    for_each_series(&mut contents, |number, previous| *number = number.wrapping_sub(replace(previous, *number)));
    let body = postcard::to_allocvec(&contents).expect("a vector has room for anything");
    [&(code_size as u64).to_le_bytes()[..], &(body.len() as u64).to_le_bytes(), &body].concat()
}

/// What is attached to the runner: the image, and then the code. Both are cut from longer stretches of an object file.
pub fn payload(from_image: &[u8], from_code: &[u8]) -> Option<Vec<u8>> {
    let (header, _) = read_header(from_image)?;
    let image = from_image.get(..size_of::<Header>() + header.body_size as usize)?;
    Some([image, from_code.get(..header.code_size as usize)?].concat())
}

/// The body and the code of a payload.
pub(crate) fn split(payload: &[u8]) -> Option<(&[u8], &[u8])> {
    let (header, rest) = read_header(payload)?;
    rest.split_at_checked(header.body_size as usize).filter(|(_, code)| code.len() as u64 == header.code_size)
}

fn read_header(bytes: &[u8]) -> Option<(Header, &[u8])> {
    let (code_size, rest) = bytes.split_first_chunk()?;
    let (body_size, rest) = rest.split_first_chunk()?;
    Some((Header { code_size: u64::from_le_bytes(*code_size), body_size: u64::from_le_bytes(*body_size) }, rest))
}

pub(crate) fn decode(body: &[u8]) -> Option<(Program, Tables)> {
    let mut contents = postcard::from_bytes(body).ok()?;
    for_each_series(&mut contents, |number, previous| {
        *number = number.wrapping_add(*previous);
        *previous = *number;
    });
    Some(contents)
}
