//! Short cuts for the functions that programs call most, which native code tries before the whole library.
//!
//! Each takes its arguments as values, and deals only with the usual case: a short stretch of mapped memory, or a
//! small block of the heap. Otherwise it changes nothing and gives `None`, and the function's own row does the work
//! or explains the fault. The interpreter never takes these, so the differential tester compares the two.

use super::call::Call;
use crate::dialect::SIMPLE_LIBRARY_CALL;
use crate::machine::Machine;
use crate::memory::{Memory, PAGE};

pub struct ShortCut {
    /// The first name of the function that it stands for.
    pub name: &'static str,
    pub arguments: usize,
    /// Gives what the function would leave in `$v0`.
    pub run: fn(&mut Machine, [u32; 3]) -> Option<u32>,
}

pub const SHORT_CUTS: [ShortCut; 11] = [
    ShortCut {
        name: "memcpy",
        arguments: 3,
        run: |m, [to, from, size]| m.memory.copy_short(to, from, size).map(|()| to),
    },
    ShortCut { name: "memset", arguments: 3, run: fill },
    ShortCut { name: "memcmp", arguments: 3, run: compare_bytes },
    ShortCut { name: "memchr", arguments: 3, run: find_byte },
    ShortCut { name: "strlen", arguments: 1, run: |m, [string, ..]| length(&m.memory, string) },
    ShortCut { name: "strcpy", arguments: 2, run: copy_string },
    ShortCut { name: "strchr", arguments: 2, run: find_character },
    ShortCut {
        name: "strcmp",
        arguments: 2,
        run: |m, [left, right, _]| compare_strings(&m.memory, left, right, u32::MAX),
    },
    ShortCut {
        name: "strncmp",
        arguments: 3,
        run: |m, [left, right, most]| compare_strings(&m.memory, left, right, most),
    },
    ShortCut { name: "malloc", arguments: 1, run: |machine, [size, ..]| Call { machine }.reuse_small(size) },
    // `free` has no result, so `$v0` keeps the service's number.
    ShortCut {
        name: "free",
        arguments: 1,
        run: |machine, [block, ..]| Call { machine }.free_small(block).map(|()| SIMPLE_LIBRARY_CALL),
    },
];

/// The position in [`SHORT_CUTS`] of the one for a function.
pub fn short_cut_for(name: &str) -> Option<usize> {
    SHORT_CUTS.iter().position(|short_cut| short_cut.name == name)
}

/// The bytes from an address to the end of its page.
#[inline]
fn rest_of_page(memory: &Memory, address: u32) -> Option<&[u8]> {
    memory.short(address, PAGE as u32 - address % PAGE as u32)
}

/// Has the top bit set in the lowest byte of `word` that is 0, and in none below that.
#[inline]
fn zero_bytes(word: u64) -> u64 {
    word.wrapping_sub(0x0101_0101_0101_0101) & !word & 0x8080_8080_8080_8080
}

/// The difference of the bytes of two words at the lowest byte in which `marks` has a bit.
#[inline]
fn difference_at(marks: u64, left: u64, right: u64) -> u32 {
    let shift = marks.trailing_zeros() & !7;
    u32::from((left >> shift) as u8).wrapping_sub(u32::from((right >> shift) as u8))
}

#[inline]
fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}

#[inline]
fn fill(machine: &mut Machine, [to, byte, size]: [u32; 3]) -> Option<u32> {
    machine.memory.short_mut(to, size)?.fill(byte as u8);
    Some(to)
}

#[inline]
fn compare_bytes(machine: &mut Machine, [left, right, size]: [u32; 3]) -> Option<u32> {
    // Reading on to a whole number of words does no harm where the memory is there.
    let whole = size.checked_next_multiple_of(8)?;
    let pairs = words(machine.memory.short(left, whole)?).zip(words(machine.memory.short(right, whole)?));
    let Some((number, (left, right))) = pairs.enumerate().find(|(_, (left, right))| left != right) else {
        return Some(0);
    };
    let is_inside = 8 * number as u32 + (left ^ right).trailing_zeros() / 8 < size;
    Some(if is_inside { difference_at(left ^ right, left, right) } else { 0 })
}

#[inline]
fn find_byte(machine: &mut Machine, [start, byte, size]: [u32; 3]) -> Option<u32> {
    let bytes = machine.memory.short(start, size.min(PAGE as u32))?;
    match memchr::memchr(byte as u8, bytes) {
        Some(position) => Some(start + position as u32),
        None => (bytes.len() == size as usize).then_some(0),
    }
}

#[inline]
fn length(memory: &Memory, string: u32) -> Option<u32> {
    /// Most strings end within this many words, and for those a vector search is not worth starting.
    const FIRST_WORDS: usize = 4;
    let bytes = rest_of_page(memory, string)?;
    match words(bytes).map(zero_bytes).enumerate().take(FIRST_WORDS).find(|(_, zeros)| *zeros != 0) {
        Some((number, zeros)) => Some(8 * number as u32 + zeros.trailing_zeros() / 8),
        None => memchr::memchr(0, bytes).map(|position| position as u32),
    }
}

#[inline]
fn copy_string(machine: &mut Machine, [to, from, _]: [u32; 3]) -> Option<u32> {
    let size = length(&machine.memory, from)? + 1;
    machine.memory.copy_short(to, from, size).map(|()| to)
}

#[inline]
fn find_character(machine: &mut Machine, [string, wanted, _]: [u32; 3]) -> Option<u32> {
    let bytes = rest_of_page(&machine.memory, string)?;
    let position = memchr::memchr2(wanted as u8, 0, bytes)?;
    Some(if bytes[position] == wanted as u8 { string + position as u32 } else { 0 })
}

#[inline]
fn compare_strings(memory: &Memory, left: u32, right: u32, most: u32) -> Option<u32> {
    for (number, (left, right)) in
        words(rest_of_page(memory, left)?).zip(words(rest_of_page(memory, right)?)).enumerate()
    {
        let marks = (left ^ right) | zero_bytes(left);
        // With no mark, this is the next word's first byte.
        if 8 * number as u32 + marks.trailing_zeros() / 8 >= most {
            return Some(0);
        }
        if marks != 0 {
            return Some(difference_at(marks, left, right));
        }
    }
    None
}
