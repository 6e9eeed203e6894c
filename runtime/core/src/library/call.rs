//! One call of a library function: its arguments, its result, and the memory that it reaches.

pub(super) use crate::host::Errno;
use crate::isa::Reg;
use crate::machine::Machine;
use crate::memory::{Memory, PAGE};
use crate::order::ByteOrder;
use crate::stop::{Fault, Stop};

// The library's variables lie in the program's memory, in this order: `errno`, the buffers and structures to which
// its functions return pointers, and a `FILE` for each stream.
pub(super) const MESSAGE_OFFSET: u32 = 8;
pub(super) const DATE_OFFSET: u32 = 64;
pub(super) const DATE_TEXT_OFFSET: u32 = 112;
pub(super) const LOCALE_OFFSET: u32 = 192;
pub(super) const FILE_NAME_OFFSET: u32 = 248;
const WORDS_OFFSET: u32 = 272;
const STREAMS_OFFSET: u32 = 288;
pub(super) const STREAM_SIZE: u32 = 32;
pub(super) const MOST_STREAMS: u32 = 1024;
pub const VARIABLES_SIZE: u32 = stream_offset(MOST_STREAMS);

/// Where the `FILE` of a stream is among the library's variables.
pub const fn stream_offset(number: u32) -> u32 {
    STREAMS_OFFSET + STREAM_SIZE * number
}

pub(super) const EOF: i32 = -1;

pub(super) struct Function {
    /// One name, or several with spaces between them.
    pub names: &'static str,
    pub run: fn(&mut Call) -> Result<(), Stop>,
}

pub(super) struct Call<'m, 'p> {
    pub machine: &'m mut Machine<'p>,
}

/// The fault for a call that breaks the library's rules.
pub(super) fn misuse(what: impl Into<String>) -> Stop {
    Fault::Misuse(what.into()).into()
}

impl Call<'_, '_> {
    #[inline]
    pub fn order(&self) -> ByteOrder {
        self.machine.memory.order
    }

    /// One of the first four words of the arguments.
    #[inline]
    pub fn arg(&self, position: u8) -> u32 {
        self.machine.memory.get(Reg(Reg::A0.0 + position))
    }

    #[inline]
    pub fn signed(&self, position: u8) -> i32 {
        self.arg(position) as i32
    }

    /// The 64 bits that start at word 0 or word 2 of the arguments.
    #[inline]
    pub fn long(&self, position: u8) -> u64 {
        self.order().join([self.arg(position), self.arg(position + 1)])
    }

    /// Any word of the arguments. The caller leaves room on the stack for the four that are in registers.
    pub fn any_arg(&self, position: u32) -> Result<u32, Stop> {
        match position {
            0..4 => Ok(self.arg(position as u8)),
            _ => self.word(self.machine.memory.get(Reg::SP).wrapping_add(4 * position)),
        }
    }

    pub fn word(&self, address: u32) -> Result<u32, Stop> {
        Ok(self.machine.memory.word(address)?)
    }

    #[inline]
    pub fn bytes(&self, address: u32, size: u32) -> Result<&[u8], Stop> {
        Ok(self.machine.memory.bytes(address, size as usize)?)
    }

    /// The bytes from `address` to the end of its page, but no more than `most`. A function that
    /// may stop early reads a page at a time, so that it faults only on a byte that it needs.
    #[inline]
    pub fn page(&self, address: u32, most: u32) -> Result<&[u8], Stop> {
        self.bytes(address, most.min(PAGE as u32 - address % PAGE as u32))
    }

    /// How far from `address` the first byte is that `find` finds, looking at no more than `most`.
    #[inline]
    pub fn search(&self, address: u32, most: u32, find: impl Fn(&[u8]) -> Option<usize>) -> Result<Option<u32>, Stop> {
        let mut passed = 0;
        while passed < most {
            let page = self.page(address.wrapping_add(passed), most - passed)?;
            if let Some(position) = find(page) {
                return Ok(Some(passed + position as u32));
            }
            passed += page.len() as u32;
        }
        Ok(None)
    }

    /// The length of a string, or `most` if it is longer.
    #[inline]
    pub fn length_within(&self, address: u32, most: u32) -> Result<u32, Stop> {
        Ok(self.search(address, most, |page| memchr::memchr(0, page))?.unwrap_or(most))
    }

    #[inline]
    pub fn length(&self, address: u32) -> Result<u32, Stop> {
        self.length_within(address, u32::MAX)
    }

    /// A string without its NUL.
    pub fn string(&self, address: u32) -> Result<&[u8], Stop> {
        self.bytes(address, self.length(address)?)
    }

    #[inline]
    pub fn note_store(&mut self, address: u32, size: u32) {
        if self.machine.program.settings.sanitize {
            self.machine.services.library.stored.push((address, size as usize));
        }
    }

    #[inline]
    pub fn writable(&mut self, address: u32, size: u32) -> Result<&mut [u8], Stop> {
        self.note_store(address, size);
        Ok(self.machine.memory.bytes_mut(address, size as usize)?)
    }

    #[inline]
    pub fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), Stop> {
        self.writable(address, bytes.len() as u32)?.copy_from_slice(bytes);
        Ok(())
    }

    #[inline]
    pub fn store_word(&mut self, address: u32, word: u32) -> Result<(), Stop> {
        self.store_number(address, word.into(), 4)
    }

    /// Stores the low `size` bytes of a value.
    #[inline]
    pub fn store_number(&mut self, address: u32, value: u64, size: usize) -> Result<(), Stop> {
        self.store(address, &self.order().encode(value, size))
    }

    pub fn store_words(&mut self, address: u32, words: &[u32]) -> Result<(), Stop> {
        self.store(address, &self.order().encode_words(words))
    }

    /// Stores `text` and a NUL.
    pub fn store_string(&mut self, address: u32, text: &[u8]) -> Result<(), Stop> {
        self.store(address, text)?;
        self.store(address.wrapping_add(text.len() as u32), &[0])
    }

    /// Copies bytes that may overlap, and gives `dest`.
    #[inline]
    pub fn copy(&mut self, dest: u32, source: u32, size: u32) -> Result<u32, Stop> {
        self.note_store(dest, size);
        self.machine.memory.copy(dest, source, size as usize)?;
        Ok(dest)
    }

    pub fn variables(&self) -> u32 {
        self.machine.program.library.map_or(0, |library| library.variables)
    }

    /// Sets `errno`, and gives `result`.
    pub fn fail<T>(&mut self, errno: Errno, result: T) -> Result<T, Stop> {
        self.store_word(self.variables(), errno.0.into()).map(|()| result)
    }

    /// The result of a function that gives −1 and sets `errno` if it fails.
    pub fn or_minus_one<T: From<i8>>(&mut self, result: Result<T, Errno>) -> Result<T, Stop> {
        result.or_else(|errno| self.fail(errno, T::from(-1)))
    }

    /// The address of one of the few constant strings that functions return. It must end one of those in `WORDS`.
    pub fn constant(&mut self, text: &str) -> Result<u32, Stop> {
        const WORDS: &str = "C\0.\0UTC\0GMT\0";
        let start = self.variables() + WORDS_OFFSET;
        self.store(start, WORDS.as_bytes())?;
        Ok(start + WORDS.find(&format!("{text}\0")).unwrap_or_default() as u32)
    }
}

/// The arguments that follow a format.
pub(super) enum Variadic {
    /// The next is this word of the function's own arguments.
    Passed(u32),
    /// The next is at this address, which came as a `va_list`.
    Listed(u32),
}

impl Variadic {
    pub fn word(&mut self, call: &Call) -> Result<u32, Stop> {
        match self {
            Variadic::Passed(position) => call.any_arg(std::mem::replace(position, *position + 1)),
            Variadic::Listed(address) => call.word(std::mem::replace(address, address.wrapping_add(4))),
        }
    }

    /// A `long long` or the bits of a `double`, which start at an even word.
    pub fn long(&mut self, call: &Call) -> Result<u64, Stop> {
        match self {
            Variadic::Passed(position) => *position += *position % 2,
            Variadic::Listed(address) => *address = address.wrapping_add(7) & !7,
        }
        Ok(call.order().join([self.word(call)?, self.word(call)?]))
    }
}

/// A type that a function can return.
pub(super) trait Returned {
    fn give(self, memory: &mut Memory);
}

impl Returned for () {
    fn give(self, _: &mut Memory) {}
}

impl Returned for u32 {
    fn give(self, memory: &mut Memory) {
        memory.set(Reg::V0, self);
    }
}

impl Returned for i32 {
    fn give(self, memory: &mut Memory) {
        memory.set(Reg::V0, self as u32);
    }
}

impl Returned for u64 {
    fn give(self, memory: &mut Memory) {
        let [first, second] = memory.order.low_first([self as u32, (self >> 32) as u32]);
        memory.set(Reg::V0, first);
        memory.set(Reg::V1, second);
    }
}

impl Returned for i64 {
    fn give(self, memory: &mut Memory) {
        (self as u64).give(memory);
    }
}

impl Returned for f32 {
    fn give(self, memory: &mut Memory) {
        memory.set(Reg::float(0), self.to_bits());
    }
}

impl Returned for f64 {
    fn give(self, memory: &mut Memory) {
        memory.set_long(Reg::float(0), self.to_bits());
    }
}

/// A complex number.
impl Returned for [f32; 2] {
    fn give(self, memory: &mut Memory) {
        self[0].give(memory);
        memory.set(Reg::float(2), self[1].to_bits());
    }
}

impl Returned for [f64; 2] {
    fn give(self, memory: &mut Memory) {
        self[0].give(memory);
        memory.set_long(Reg::float(2), self[1].to_bits());
    }
}
