//! Turns an instruction as it is written into machine words.
//!
//! A form is tried as a basic instruction, then as the dialect's own pseudo-instruction, then as
//! one of the [`common`] ones. An expansion names other forms, which are resolved in the same way.
//!
//! An instruction that names a label is expanded twice: once to find its size, perhaps before the
//! label has an address, and once at the end. So the number of words may depend on a value's
//! [`Nature`], which is the same both times, but never on the bits of a value that comes late.

mod common;
mod encode;
mod gnu;
mod mars;
mod mipsy;
mod spim;

use mipsc_core::isa::Reg;
use mipsc_core::order::ByteOrder;
use mipsc_core::program::Purpose;

use crate::dialect::{Expansions, Syntax};
use crate::mnemonics;
use crate::problem::Problem;

/// What is known about a value when the instruction's size is fixed.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Nature {
    Number,
    /// A number that is never taken to fit a signed field.
    Unsigned,
    /// An address that may be sized by its value.
    Label,
    /// A label by itself, which is taken to need all 32 bits unless the layout is compact.
    BareLabel,
    /// Any other value that is taken to need all 32 bits.
    Late,
    /// `%hi` or `%lo`, which fits any 16-bit field.
    Half,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Value {
    pub bits: u32,
    pub nature: Nature,
}

impl Value {
    fn is_known(self) -> bool {
        !matches!(self.nature, Nature::BareLabel | Nature::Late)
    }

    fn is_signed(self) -> bool {
        match self.nature {
            Nature::Number | Nature::Label => i16::try_from(self.bits as i32).is_ok(),
            Nature::Half => true,
            Nature::Unsigned | Nature::BareLabel | Nature::Late => false,
        }
    }

    fn is_unsigned(self) -> bool {
        self.nature == Nature::Half || (self.is_known() && self.bits <= 0xffff)
    }

    fn is(self, number: i32) -> bool {
        self.nature == Nature::Number && self.bits == number as u32
    }

    fn plus(self, addend: i32) -> Value {
        Value { bits: self.bits.wrapping_add(addend as u32), ..self }
    }

    fn high(self) -> Arg {
        Arg::V(half(self.bits >> 16))
    }

    fn low(self) -> Arg {
        Arg::V(half(self.bits))
    }

    /// The upper half to go with a sign-extended lower one.
    fn adjusted_high(self) -> Arg {
        self.plus(0x8000).high()
    }
}

fn half(bits: u32) -> Value {
    Value { bits: bits & 0xffff, nature: Nature::Half }
}

/// An operand with its expressions worked out. The names are short, as patterns are full of them.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Arg {
    /// An integer register.
    R(Reg),
    /// A floating-point register.
    F(Reg),
    V(Value),
    /// `offset(base)`
    M(Option<Value>, Reg),
    Indexed(Reg, Reg),
    Flag(u8),
    Real(f64),
}

const ZERO: Arg = Arg::R(Reg::ZERO);
const AT: Arg = Arg::R(Reg::AT);

fn number(number: i32) -> Arg {
    Arg::V(Value { bits: number as u32, nature: Nature::Number })
}

/// An address, however it was written: `label`, `4($t0)` or `($t0)`.
#[derive(Clone, Copy)]
struct Place {
    offset: Value,
    base: Option<Reg>,
}

impl Place {
    fn of(arg: Arg) -> Option<Place> {
        match arg {
            Arg::V(offset) => Some(Place { offset, base: None }),
            Arg::M(offset, base) => {
                Some(Place { offset: offset.unwrap_or(Value { bits: 0, nature: Nature::Number }), base: Some(base) })
            }
            _ => None,
        }
    }

    fn plus(self, addend: i32) -> Place {
        Place { offset: self.offset.plus(addend), ..self }
    }

    fn arg(self) -> Arg {
        self.base.map_or(Arg::V(self.offset), |base| Arg::M(Some(self.offset), base))
    }
}

/// One assembler's way of expanding pseudo-instructions.
struct Style {
    /// Puts a value in `$at`.
    scratch: fn(&mut Expander, Value),
    /// Expands a form that this simulator does in its own way, or gives `None`.
    own: fn(&mut Expander, &str, &[Arg]) -> Option<()>,
}

/// What expansions depend on, apart from the instruction.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub syntax: &'a Syntax,
    pub delay_slots: bool,
    pub order: ByteOrder,
    pub has_short_labels: bool,
    /// The program or its user will look at the words, so even a faulty expansion is copied.
    pub words_are_visible: bool,
    pub basic_only: bool,
    /// The instruction's label is out of a branch's reach, so the branch must go by way of a jump.
    pub is_far: bool,
}

struct Expander<'a> {
    setting: Setting<'a>,
    start: u32,
    words: Vec<u32>,
    purpose: Purpose,
    /// Whether every form so far was one that exists.
    fits: bool,
    problem: Option<Problem>,
}

/// What an instruction became.
#[derive(Default)]
pub struct Expanded {
    pub words: Vec<u32>,
    /// Why any `break` or trap among the words is there.
    pub purpose: Purpose,
    pub problem: Option<Problem>,
}

/// Expands an instruction that will lie at `address`.
pub fn expand(setting: Setting, name: &str, args: &[Arg], address: u32) -> Expanded {
    let is_gnu = setting.syntax.expansions == Expansions::Gnu;
    let purpose = if is_gnu { gnu::purpose(name, args) } else { Purpose::Written };
    let mut out = Expander { setting, start: address, words: Vec::new(), purpose, fits: true, problem: None };
    if setting.basic_only && !out.counts_as_basic(name, args) {
        out.problem = Some(Problem::PseudoInstruction(name.to_owned()));
    }
    out.words.clear();
    out.op(name, args);
    let wrong = || Problem::WrongOperands { name: name.to_owned(), forms: mnemonics::forms(name) };
    Expanded { words: out.words, purpose: out.purpose, problem: if out.fits { out.problem } else { Some(wrong()) } }
}

impl Expander<'_> {
    fn style(&self) -> &'static Style {
        match self.setting.syntax.expansions {
            Expansions::Mars => &mars::MARS,
            Expansions::Spim => &spim::SPIM,
            Expansions::Mipsy => &mipsy::MIPSY,
            Expansions::Gnu => &gnu::GNU,
        }
    }

    /// Emits the `break` with which an expansion stops a bad division or multiplication.
    fn check(&mut self, purpose: Purpose) {
        self.purpose = purpose;
        self.op("break", &[]);
    }

    fn address(&self) -> u32 {
        self.start.wrapping_add(4 * self.words.len() as u32)
    }

    /// Whether the simulator takes this form when pseudo-instructions are off.
    fn counts_as_basic(&mut self, name: &str, args: &[Arg]) -> bool {
        match (name, args) {
            ("nop", []) | ("jalr", [Arg::R(_)]) => true,
            _ if self.setting.syntax.only_names_are_pseudo => mnemonics::basic(name).is_some(),
            // To MARS, an address with no offset is a pseudo form.
            (_, [_, Arg::M(None, _)]) => false,
            _ => self.basic(name, args).is_some(),
        }
    }

    /// Emits any form, basic or pseudo.
    fn op(&mut self, name: &str, args: &[Arg]) {
        let own = self.style().own;
        let done =
            self.basic(name, args).or_else(|| own(self, name, args)).or_else(|| common::expand(self, name, args));
        self.fits &= done.is_some();
    }

    /// Puts a value in `$at`, in the dialect's way, and gives that register.
    fn scratch(&mut self, value: Value) -> Arg {
        (self.style().scratch)(self, value);
        AT
    }

    /// Loads 32 bits into `dest` with `lui` and `ori`. The upper half is held in `upper` meanwhile.
    fn wide_constant(&mut self, dest: Arg, upper: Arg, value: Value) {
        self.op("lui", &[upper, value.high()]);
        self.op("ori", &[dest, upper, value.low()]);
    }

    /// A load or store through `$at`, which takes the upper half of the address.
    fn wide_access(&mut self, name: &str, register: Arg, place: Place) {
        self.op("lui", &[AT, place.offset.adjusted_high()]);
        if let Some(base) = place.base {
            self.op("addu", &[AT, AT, Arg::R(base)]);
        }
        self.op(name, &[register, Arg::M(Some(half(place.offset.bits)), Reg::AT)]);
    }

    /// A branch over the next `count` words, with a filled delay slot if those are on.
    fn skip(&mut self, name: &str, operands: &[Arg], count: u32) {
        let slot = u32::from(self.setting.delay_slots);
        let target = Value { bits: self.address().wrapping_add(4 * (1 + slot + count)), nature: Nature::Label };
        let is_far = std::mem::take(&mut self.setting.is_far);
        self.op(name, &[operands, &[Arg::V(target)]].concat());
        self.setting.is_far = is_far;
        if self.setting.delay_slots {
            self.op("nop", &[]);
        }
    }
}
