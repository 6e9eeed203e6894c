//! A plain binary form for what passes between mipsc and its executables.
//!
//! Both ends are always the same release, so the form has no version.

use crate::dialect::Simulator;
use crate::program::{Area, Chunk, FileAccess, Layout, Place, Program, Settings, Symbol, Word};

pub trait Codec: Sized {
    fn put(&self, out: &mut Vec<u8>);

    /// Reads a value from the front of `input`, or `None` if it is cut short.
    fn take(input: &mut &[u8]) -> Option<Self>;

    fn encoded(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }
}

impl Codec for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn take(input: &mut &[u8]) -> Option<u8> {
        input.split_off_first().copied()
    }
}

impl Codec for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn take(input: &mut &[u8]) -> Option<bool> {
        Some(u8::take(input)? != 0)
    }
}

impl Codec for u32 {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.to_le_bytes());
    }

    fn take(input: &mut &[u8]) -> Option<u32> {
        Some(u32::from_le_bytes(input.split_off(..4)?.try_into().ok()?))
    }
}

impl Codec for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.to_le_bytes());
    }

    fn take(input: &mut &[u8]) -> Option<u64> {
        Some(u64::from_le_bytes(input.split_off(..8)?.try_into().ok()?))
    }
}

impl<T: Codec> Codec for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut &[u8]) -> Option<Vec<T>> {
        (0..u32::take(input)?).map(|_| T::take(input)).collect()
    }
}

impl<T: Codec> Codec for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut &[u8]) -> Option<Option<T>> {
        if bool::take(input)? { T::take(input).map(Some) } else { Some(None) }
    }
}

impl Codec for String {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        out.extend(self.as_bytes());
    }

    fn take(input: &mut &[u8]) -> Option<String> {
        let length = u32::take(input)? as usize;
        String::from_utf8(input.split_off(..length)?.to_vec()).ok()
    }
}

impl Codec for Simulator {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self as u8);
    }

    fn take(input: &mut &[u8]) -> Option<Simulator> {
        Simulator::ALL.get(usize::from(u8::take(input)?)).copied()
    }
}

impl Codec for FileAccess {
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            FileAccess::Anywhere => out.push(0),
            FileAccess::Nowhere => out.push(1),
            FileAccess::Within(folder) => {
                out.push(2);
                folder.as_os_str().as_encoded_bytes().to_vec().put(out);
            }
        }
    }

    fn take(input: &mut &[u8]) -> Option<FileAccess> {
        Some(match u8::take(input)? {
            0 => FileAccess::Anywhere,
            1 => FileAccess::Nowhere,
            _ => FileAccess::Within(crate::platform::path_from_bytes(&Vec::take(input)?)),
        })
    }
}

/// Implements [`Codec`] for a struct, field by field.
#[macro_export]
macro_rules! codec_struct {
    ($name:ident: $($field:ident),+) => {
        impl $crate::codec::Codec for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::codec::Codec::put(&self.$field, out);)+
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: $crate::codec::Codec::take(input)?),+ })
            }
        }
    };
}

codec_struct!(Word: address, bits, place);
codec_struct!(Chunk: address, bytes);
codec_struct!(Place: file, line, text, caller);
codec_struct!(Symbol: name, address);
codec_struct!(Area: start, end);
codec_struct!(Layout: text, kernel_text, text_is_writable, data_is_executable, data, data_start, heap, stack, other, devices,
    handler, global_pointer, stack_pointer);
codec_struct!(Settings: seed, max_steps, timeout_micros, max_output, files, sanitize, count);
codec_struct!(Program: simulator, faithful, delay_slots, layout, settings, entry, text, data, files, places, symbols);
