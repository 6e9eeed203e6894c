//! The two byte orders. Guest memory holds the bytes just as a real machine's would.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ByteOrder {
    #[default]
    Little,
    Big,
}

impl fmt::Display for ByteOrder {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if self.is_big() { "big-endian" } else { "little-endian" })
    }
}

/// A number as it lies in memory.
pub struct Encoded {
    bytes: [u8; 8],
    size: usize,
}

impl Deref for Encoded {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.size]
    }
}

impl ByteOrder {
    #[inline]
    pub fn is_big(self) -> bool {
        self == ByteOrder::Big
    }

    /// The low `size` bytes of a value, of which there are from 1 to 8.
    #[inline]
    pub fn encode(self, value: u64, size: usize) -> Encoded {
        let bytes = if self.is_big() { (value << (64 - 8 * size)).to_be_bytes() } else { value.to_le_bytes() };
        Encoded { bytes, size }
    }

    /// The unsigned value of up to 8 bytes.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> u64 {
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        if self.is_big() { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
    }

    #[inline]
    pub fn word(self, bytes: [u8; 4]) -> u32 {
        if self.is_big() { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
    }

    pub fn encode_words(self, words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| if self.is_big() { word.to_be_bytes() } else { word.to_le_bytes() }).collect()
    }

    /// A C structure of `size` bytes. Each field has an offset, a size and a value, and the rest is zero.
    pub fn encode_fields(self, size: usize, fields: &[(usize, usize, u64)]) -> Vec<u8> {
        let mut bytes = vec![0; size];
        for &(offset, size, value) in fields {
            bytes[offset..][..size].copy_from_slice(&self.encode(value, size));
        }
        bytes
    }

    /// Turns two halves as they lie in memory, or in a pair of integer registers, into the low one and the high one.
    /// It also turns them back.
    #[inline]
    pub fn low_first<T>(self, [first, second]: [T; 2]) -> [T; 2] {
        if self.is_big() { [second, first] } else { [first, second] }
    }

    /// The 64-bit value in two such words.
    #[inline]
    pub fn join(self, words: [u32; 2]) -> u64 {
        let [low, high] = self.low_first(words);
        u64::from(high) << 32 | u64::from(low)
    }

    /// How many of the bytes of its word are less significant than the one at an address.
    #[inline]
    pub fn significance(self, address: u32) -> u32 {
        if self.is_big() { !address % 4 } else { address % 4 }
    }
}
