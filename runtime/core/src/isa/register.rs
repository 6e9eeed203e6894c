//! The register file. Every piece of processor state is a numbered word in it, so that `mfhi`,
//! `mtc1` and `mfc0` are all plain moves.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The index of a word in the register file. A 64-bit register also takes the next word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Reg(pub u8);

const NAMES: [&str; 32] = [
    "zero", "at", "v0", "v1", "a0", "a1", "a2", "a3", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7", "s0", "s1", "s2",
    "s3", "s4", "s5", "s6", "s7", "t8", "t9", "k0", "k1", "gp", "sp", "fp", "ra",
];
/// The names after the first, which all have two letters.
const PAIRS: [[u8; 2]; 31] = {
    let (mut pairs, mut index) = ([[0; 2]; 31], 0);
    while index < pairs.len() {
        pairs[index] = *NAMES[index + 1].as_bytes().first_chunk().unwrap();
        index += 1;
    }
    pairs
};
const FLAGS: u8 = 34;
const FLOATS: u8 = 48;
const STREAMS: u8 = 80;
const SYSTEM: u8 = 96;

impl Reg {
    pub const ZERO: Reg = Reg(0);
    pub const AT: Reg = Reg(1);
    pub const V0: Reg = Reg(2);
    pub const V1: Reg = Reg(3);
    pub const A0: Reg = Reg(4);
    pub const A1: Reg = Reg(5);
    pub const A2: Reg = Reg(6);
    pub const A3: Reg = Reg(7);
    /// Position-independent code is called through this, and finds its data from it.
    pub const T9: Reg = Reg(25);
    pub const K0: Reg = Reg(26);
    pub const K1: Reg = Reg(27);
    pub const GP: Reg = Reg(28);
    pub const SP: Reg = Reg(29);
    pub const FP: Reg = Reg(30);
    pub const RA: Reg = Reg(31);
    pub const HI: Reg = Reg(32);
    pub const LO: Reg = Reg(33);
    /// The floating-point control register, without its condition flags, which have a word each.
    pub const FLOAT_CONTROL: Reg = Reg(42);
    /// A word that nothing reads. Threaded code sends writes to `$zero` here, to save a test.
    pub const DISCARD: Reg = Reg(43);
    /// A 64-bit count of how many more instructions may run.
    pub const BUDGET: Reg = Reg(44);
    /// A 64-bit count of the instructions run in kernel text, which MARS leaves out of its count.
    pub const KERNEL_STEPS: Reg = Reg(46);
    /// The address of the last jump that was taken, which a report blames if no instruction is at its target.
    pub const LAST_JUMP: Reg = Reg(94);
    /// Where Linux keeps the address of the thread's own variables, which `rdhwr` reads.
    pub const THREAD_POINTER: Reg = Reg(95);
    pub const BAD_ADDRESS: Reg = Reg::system(8);
    pub const STATUS: Reg = Reg::system(12);
    pub const CAUSE: Reg = Reg::system(13);
    pub const EPC: Reg = Reg::system(14);

    /// How many words a [`RegSet`] covers.
    pub const COUNT: usize = 128;
    /// Random streams with lower ids than this are registers, so native code can inline them.
    pub const STREAM_COUNT: u32 = 7;

    pub const fn flag(number: u32) -> Reg {
        Reg(FLAGS + (number & 7) as u8)
    }

    pub const fn float(number: u32) -> Reg {
        Reg(FLOATS + (number & 31) as u8)
    }

    /// A register of coprocessor 0.
    pub const fn system(number: u32) -> Reg {
        Reg(SYSTEM + (number & 31) as u8)
    }

    /// The 64-bit register that holds the state of a random stream, if its id is low enough to have one.
    pub fn stream(id: u32) -> Option<Reg> {
        (id < Reg::STREAM_COUNT).then(|| Reg(STREAMS + 2 * id as u8))
    }

    /// The integer or floating-point register written `$name`.
    pub fn named(name: &str) -> Option<Reg> {
        let number = |digits: &str| {
            let plain = digits.bytes().all(|byte| byte.is_ascii_digit());
            digits.parse::<u8>().ok().filter(|&number| plain && number < 32)
        };
        // Comparing pairs of bytes is much quicker than a call to `memcmp` for each of such short names.
        let by_name = || match *name.as_bytes() {
            [first, second] => PAIRS.iter().position(|&pair| pair == [first, second]).map(|index| index as u8 + 1),
            _ => (name == NAMES[0]).then_some(0),
        };
        let integer = number(name).or_else(by_name).map(Reg);
        integer.or_else(|| number(name.strip_prefix('f')?).map(|number| Reg::float(number.into())))
    }

    /// The registers that a program can see.
    pub fn visible() -> impl Iterator<Item = Reg> {
        (0..=Reg::FLOAT_CONTROL.0).chain(FLOATS..STREAMS).chain(SYSTEM..SYSTEM + 32).map(Reg)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The number by which a machine word names this register.
    pub fn number(self) -> u32 {
        u32::from(if self.is_float() { self.0 - FLOATS } else { self.0 })
    }

    /// The high half of the 64-bit register that starts here.
    pub fn next(self) -> Reg {
        Reg(self.0 + 1)
    }

    /// The even register of the pair that holds this one.
    pub fn pair(self) -> Reg {
        Reg(self.0 & !1)
    }

    pub fn is_integer(self) -> bool {
        self.0 < 32
    }

    pub fn is_float(self) -> bool {
        (FLOATS..STREAMS).contains(&self.0)
    }

    /// Whether this is a 64-bit counter or random stream.
    pub fn is_long(self) -> bool {
        self == Reg::BUDGET || self == Reg::KERNEL_STEPS || (STREAMS..Reg::LAST_JUMP.0).contains(&self.0)
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Reg(number @ 0..32) => write!(out, "${}", NAMES[usize::from(number)]),
            Reg::HI => write!(out, "HI"),
            Reg::LO => write!(out, "LO"),
            Reg::FLOAT_CONTROL => write!(out, "FCSR"),
            Reg::THREAD_POINTER => write!(out, "the thread pointer"),
            Reg(number @ FLAGS..42) => write!(out, "flag {}", number - FLAGS),
            Reg(number @ FLOATS..STREAMS) => write!(out, "$f{}", number - FLOATS),
            Reg(number @ SYSTEM..) => write!(out, "coprocessor 0 ${}", number - SYSTEM),
            Reg(number) => write!(out, "internal register {number}"),
        }
    }
}

/// A set of registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct RegSet(u128);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const ALL: RegSet = RegSet(!0);

    pub const fn of(mut registers: &[Reg]) -> RegSet {
        let mut bits = 0;
        while let [first, rest @ ..] = registers {
            bits |= 1 << first.0;
            registers = rest;
        }
        RegSet(bits)
    }

    /// The registers from `first` to `last`, with both of those.
    pub const fn span(first: Reg, last: Reg) -> RegSet {
        RegSet((u128::MAX << first.0) & (u128::MAX >> (127 - last.0)))
    }

    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    pub fn contains(self, register: Reg) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn insert(&mut self, register: Reg) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: Reg) {
        self.0 &= !(1 << register.0);
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Reg(rest.trailing_zeros() as u8))?;
            rest &= rest - 1;
            Some(lowest)
        })
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(registers: I) -> RegSet {
        RegSet(registers.into_iter().fold(0, |bits, register| bits | 1 << register.0))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;
    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}
