//! An instruction as written, to machine words.
//!
//! A form is tried as a basic instruction, then as the dialect's own pseudo-instruction, then as
//! one of the [`common`] ones. An expansion names other forms, which are resolved in the same way.
//! How many words come out depends only on what was known at layout, never on a late [`Value`].

mod common;
mod encode;
#[cfg(test)]
mod manual;
mod mars;
mod mipsy;
mod spim;
mod table;

use mipsc_core::isa::Reg;

pub use mars::MARS;
pub use mipsy::MIPSY;
pub use spim::SPIM;
pub use table::{awaits_label, is_mnemonic, mnemonic, mnemonics};

use super::dialect::Syntax;
use super::problem::Problem;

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

/// An address in any of its spellings.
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

/// One simulator's pseudo-instructions.
pub struct Expansions {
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
    pub is_compact: bool,
    /// The program or its user will look at the words, so even a faulty expansion is copied.
    pub words_are_visible: bool,
    pub basic_only: bool,
}

struct Expander<'a> {
    setting: Setting<'a>,
    start: u32,
    words: Vec<u32>,
    fits: bool,
    problem: Option<Problem>,
}

/// The words for an instruction at `address`, and what is wrong with it if anything.
pub fn expand(setting: Setting, name: &str, args: &[Arg], address: u32) -> (Vec<u32>, Option<Problem>) {
    let mut out = Expander { setting, start: address, words: Vec::new(), fits: true, problem: None };
    if setting.basic_only && name != "nop" && out.basic(name, args).is_none() {
        out.problem = Some(Problem::PseudoInstruction(name.to_owned()));
    }
    out.words.clear();
    out.op(name, args);
    let wrong = || Problem::WrongOperands { name: name.to_owned(), forms: table::forms(name) };
    (out.words, if out.fits { out.problem } else { Some(wrong()) })
}

impl Expander<'_> {
    fn address(&self) -> u32 {
        self.start.wrapping_add(4 * self.words.len() as u32)
    }

    /// Emits any form, basic or pseudo.
    fn op(&mut self, name: &str, args: &[Arg]) {
        let own = self.setting.syntax.expansions.own;
        let done =
            self.basic(name, args).or_else(|| own(self, name, args)).or_else(|| common::expand(self, name, args));
        self.fits &= done.is_some();
    }

    /// Puts a value in `$at`, in the dialect's way.
    fn scratch(&mut self, value: Value) -> Arg {
        (self.setting.syntax.expansions.scratch)(self, value);
        AT
    }

    /// `lui` and `ori`, through `upper`.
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
        self.op(name, &[operands, &[Arg::V(target)]].concat());
        if self.setting.delay_slots {
            self.op("nop", &[]);
        }
    }
}
