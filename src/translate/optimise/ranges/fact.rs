//! What is known of a word: a range, and its lowest bits.

use mipsc_core::isa::{Comparison, Width};
use mipsc_core::program::Area;

use crate::translate::ir::{Binary, Unary};

const WRAP: i64 = 1 << 32;
pub const MIN: i64 = i32::MIN as i64;
pub const MAX: i64 = i32::MAX as i64;
/// Enough low bits for the alignment of a double.
const TRACKED_BITS: u32 = 3;

/// The word is congruent, modulo 2³², to a number from `low` to `high`. So a range may run across
/// either kind of overflow, as the top of the stack does. `low` is always a signed word.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Fact {
    pub low: i64,
    pub high: i64,
    /// How many of the lowest bits are known, and their value.
    known_bits: u32,
    residue: u32,
}

impl Fact {
    pub const ANY: Fact = Fact { low: MIN, high: MAX, known_bits: 0, residue: 0 };

    pub fn range(low: i64, high: i64) -> Fact {
        match high.checked_sub(low) {
            Some(0) => Fact::constant(low as u32),
            Some(width @ ..0xffff_ffff) => {
                Fact { low: (low as i32).into(), high: i64::from(low as i32) + width, ..Fact::ANY }
            }
            _ => Fact::ANY,
        }
    }

    pub fn constant(bits: u32) -> Fact {
        let value = i64::from(bits as i32);
        Fact { low: value, high: value, ..Fact::ANY }.with_bits(TRACKED_BITS, bits)
    }

    pub fn of_area(area: Area) -> Fact {
        Fact::range(area.start as i64, area.end as i64 - 1)
    }

    pub fn aligned(alignment: u8) -> Fact {
        Fact::ANY.with_bits(alignment.ilog2(), 0)
    }

    fn with_bits(self, known_bits: u32, residue: u32) -> Fact {
        let known_bits = known_bits.min(TRACKED_BITS);
        if known_bits < self.known_bits {
            self
        } else {
            Fact { known_bits, residue: residue & ((1 << known_bits) - 1), ..self }
        }
    }

    /// Another range, with these low bits.
    pub fn with_range(self, low: i64, high: i64) -> Fact {
        Fact::range(low, high).with_bits(self.known_bits, self.residue)
    }

    pub fn single(self) -> Option<u32> {
        (self.low == self.high).then_some(self.low as u32)
    }

    pub fn is_aligned(self, alignment: u8) -> bool {
        self.zero_bits() >= alignment.ilog2()
    }

    fn zero_bits(self) -> u32 {
        self.residue.trailing_zeros().min(self.known_bits)
    }

    pub fn signed(self) -> (i64, i64) {
        if self.high <= MAX { (self.low, self.high) } else { (MIN, MAX) }
    }

    pub fn unsigned(self) -> (i64, i64) {
        match () {
            () if self.low >= 0 && self.high < WRAP => (self.low, self.high),
            () if self.high < 0 => (self.low + WRAP, self.high + WRAP),
            () => (0, WRAP - 1),
        }
    }

    fn is_any(self) -> bool {
        self.high - self.low == WRAP - 1
    }

    pub fn plus(self, addend: u32) -> Fact {
        let addend = i64::from(addend as i32);
        Fact::range(self.low + addend, self.high + addend)
            .with_bits(self.known_bits, self.residue.wrapping_add(addend as u32))
    }

    /// The addresses of an access's bytes, when it reaches `extra` past this one.
    pub fn extended(self, extra: i64) -> Fact {
        Fact::range(self.low, self.high + extra)
    }

    /// The stretches of this range that `other` shares.
    fn shared(self, other: Fact) -> impl Iterator<Item = (i64, i64)> {
        [-WRAP, 0, WRAP]
            .into_iter()
            .map(move |shift| (self.low.max(other.low + shift), self.high.min(other.high + shift)))
            .filter(|(low, high)| low <= high)
    }

    pub fn overlaps(self, other: Fact) -> bool {
        self.shared(other).next().is_some()
    }

    pub fn is_within(self, other: Fact) -> bool {
        other.is_any() || self.shared(other).any(|stretch| stretch == (self.low, self.high))
    }

    /// Whether `other` holds wherever this does.
    pub fn implies(self, other: Fact) -> bool {
        self.is_within(other) && self.join(other).known_bits == other.known_bits
    }

    /// What holds if either does.
    pub fn join(self, other: Fact) -> Fact {
        let agreed = (self.residue ^ other.residue).trailing_zeros().min(self.known_bits).min(other.known_bits);
        let hull = Fact::range(self.low.min(other.low), self.high.max(other.high));
        Fact { known_bits: 0, ..hull }.with_bits(agreed, self.residue)
    }

    /// What holds if both do; `None` if they cannot.
    pub fn meet(self, other: Fact) -> Option<Fact> {
        let mut shared = self.shared(other);
        let (low, high) = match (shared.next()?, shared.next()) {
            (only, None) => only,
            _ if self.high - self.low <= other.high - other.low => (self.low, self.high),
            _ => (other.low, other.high),
        };
        let Fact { known_bits, residue, .. } = self.with_bits(other.known_bits, other.residue);
        let (step, residue) = (1 << known_bits, i64::from(residue));
        let (first, last) = (low + (residue - low).rem_euclid(step), high - (high - residue).rem_euclid(step));
        (first <= last).then(|| Fact::range(first, last).with_bits(known_bits, residue as u32))
    }

    pub fn loaded(width: Width, signed: bool) -> Fact {
        let size = 1 << (8 * (width as u32).min(4));
        if signed { Fact::range(-size / 2, size / 2 - 1) } else { Fact::range(0, size - 1) }
    }

    pub fn unary(op: Unary, source: Fact) -> Fact {
        match op {
            Unary::LeadingZeros => Fact::range(0, 32),
            Unary::SignExtend(width) if source.is_within(Fact::loaded(width, true)) => source,
            Unary::SignExtend(width) => Fact::loaded(width, true),
            _ => Fact::ANY,
        }
    }

    /// The least and greatest product of two ranges, unless that is past 64 bits.
    fn product((first_low, first_high): (i64, i64), (second_low, second_high): (i64, i64)) -> Option<(i64, i64)> {
        let corners = [
            first_low.checked_mul(second_low)?,
            first_low.checked_mul(second_high)?,
            first_high.checked_mul(second_low)?,
            first_high.checked_mul(second_high)?,
        ];
        Some((*corners.iter().min()?, *corners.iter().max()?))
    }

    pub fn binary(op: Binary, left: Fact, right: Fact) -> Fact {
        let common_bits = left.known_bits.min(right.known_bits);
        let amount = right.single().map(|amount| amount & 31);
        let ((left_low, left_high), (right_low, right_high)) = (left.unsigned(), right.unsigned());
        match op {
            Binary::Add => Fact::range(left.low + right.low, left.high + right.high)
                .with_bits(common_bits, left.residue + right.residue),
            Binary::Sub => Fact::range(left.low - right.high, left.high - right.low)
                .with_bits(common_bits, left.residue.wrapping_sub(right.residue)),
            Binary::Mul => {
                let range = Fact::product((left.low, left.high), (right.low, right.high))
                    .map_or(Fact::ANY, |(low, high)| Fact::range(low, high));
                range
                    .with_bits(common_bits, left.residue * right.residue)
                    .with_bits(left.zero_bits() + right.zero_bits(), 0)
            }
            Binary::MulHigh { signed } => {
                let product = if signed {
                    Fact::product(left.signed(), right.signed())
                } else {
                    Fact::product(left.unsigned(), right.unsigned())
                };
                product.map_or(Fact::ANY, |(low, high)| Fact::range(low >> 32, high >> 32))
            }
            Binary::Div { signed: true } => match (left.signed(), right.signed()) {
                ((low, high), (least @ 1.., most)) => {
                    Fact::range((low / least).min(low / most), (high / least).max(high / most))
                }
                _ => Fact::ANY,
            },
            Binary::Div { signed: false } | Binary::DivPositive => {
                Fact::range(left_low / right_high.max(1), left_high / right_low.max(1))
            }
            Binary::And => Fact::range(0, left_high.min(right_high))
                .with_bits(common_bits, left.residue & right.residue)
                .with_bits(left.zero_bits().max(right.zero_bits()), 0),
            Binary::Or | Binary::Xor => {
                let (low, residue) = if op == Binary::Or {
                    (left_low.max(right_low), left.residue | right.residue)
                } else {
                    (0, left.residue ^ right.residue)
                };
                Fact::range(low, ((left_high | right_high) as u64 + 1).next_power_of_two() as i64 - 1)
                    .with_bits(common_bits, residue)
            }
            Binary::ShiftLeft => {
                amount.map_or(Fact::ANY, |amount| Fact::binary(Binary::Mul, left, Fact::constant(1 << amount)))
            }
            Binary::ShiftRight => {
                amount.map_or(Fact::range(0, left_high), |amount| Fact::range(left_low >> amount, left_high >> amount))
            }
            Binary::ShiftRightSigned => {
                amount.map_or(Fact::ANY, |amount| Fact::range(left.signed().0 >> amount, left.signed().1 >> amount))
            }
            Binary::Compare(comparison) => {
                let can_be = |comparison| Fact::assume(comparison, left, right).is_some();
                Fact::range(
                    (!can_be(crate::translate::ir::fold::negated(comparison))).into(),
                    can_be(comparison).into(),
                )
            }
            Binary::FloatCompare(_) => Fact::range(0, 1),
            Binary::RotateRight | Binary::Pair | Binary::Product { .. } | Binary::Float(_) | Binary::Advance => {
                Fact::ANY
            }
        }
    }

    /// The remainder of a division whose divisor is not zero.
    pub fn remainder(dividend: Fact, divisor: Fact, signed: bool) -> Fact {
        if !signed {
            return Fact::range(0, dividend.unsigned().1.min((divisor.unsigned().1 - 1).max(0)));
        }
        let ((low, high), largest) = (dividend.signed(), (divisor.signed().1.max(-divisor.signed().0) - 1).max(0));
        Fact::range(low.clamp(-largest, 0), high.clamp(0, largest))
    }

    /// What the two sides are if a comparison holds; `None` if it cannot.
    pub fn assume(comparison: Comparison, left: Fact, right: Fact) -> Option<(Fact, Fact)> {
        // The first is at least `gap` less than the second.
        let ordered = |first: Fact, second: Fact, gap: i64, view: fn(Fact) -> (i64, i64)| {
            let ((least, _), (_, most)) = (view(first), view(second));
            (least + gap <= most).then_some(())?;
            Some((first.meet(Fact::range(least, most - gap))?, second.meet(Fact::range(least + gap, most))?))
        };
        let swapped = |(first, second)| (second, first);
        let without = |fact: Fact, other: Fact| match other.single() {
            Some(excluded) if fact.single() == Some(excluded) => None,
            Some(excluded) if fact.low as u32 == excluded => fact.meet(Fact::range(fact.low + 1, fact.high)),
            Some(excluded) if fact.high as u32 == excluded => fact.meet(Fact::range(fact.low, fact.high - 1)),
            _ => Some(fact),
        };
        match comparison {
            Comparison::Eq => left.meet(right).map(|both| (both, both)),
            Comparison::Ne => Some((without(left, right)?, without(right, left)?)),
            Comparison::Lt => ordered(left, right, 1, Fact::signed),
            Comparison::Le => ordered(left, right, 0, Fact::signed),
            Comparison::Gt => ordered(right, left, 1, Fact::signed).map(swapped),
            Comparison::Ge => ordered(right, left, 0, Fact::signed).map(swapped),
            Comparison::Below => ordered(left, right, 1, Fact::unsigned),
            Comparison::NotBelow => ordered(right, left, 0, Fact::unsigned).map(swapped),
        }
    }
}
