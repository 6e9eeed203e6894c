//! Basic instructions: operands into the fields that the table gives them.

use mipsc_core::isa::Field;

use super::{Arg, Expander, Nature, Value, table};
use crate::problem::Problem;

impl Expander<'_> {
    /// Emits `name` if it is a basic instruction and the operands fit it.
    pub(super) fn basic(&mut self, name: &str, args: &[Arg]) -> Option<()> {
        let row = table::basic(name)?;
        let has_optional = args.len() == row.operands.len();
        let fields = || row.operands.iter().filter(|field| has_optional || !field.is_optional());
        if fields().count() != args.len() {
            return None;
        }
        let mut bits = row.bits;
        for (field, arg) in fields().zip(args) {
            bits |= self.field(*field, *arg, bits)? << field.mask().trailing_zeros() & field.mask();
        }
        self.words.push(bits);
        Some(())
    }

    /// The contents of one field, given the `bits` of those before it.
    fn field(&mut self, field: Field, arg: Arg, bits: u32) -> Option<u32> {
        let within = |value: Value, low, high| {
            (matches!(value.nature, Nature::Number | Nature::Unsigned) && (low..=high).contains(&value.bits))
                .then_some(value.bits)
        };
        let position = bits >> 6 & 31;
        match (field, arg) {
            (Field::Integer(_) | Field::Numbered, Arg::R(register)) => Some(register.number()),
            (Field::Single(_) | Field::Double(_) | Field::Numbered, Arg::F(register)) => Some(register.number()),
            (Field::Flag(_), Arg::Flag(flag)) => Some(flag.into()),
            (Field::Flag(_), Arg::V(value)) => within(value, 0, 7),
            (Field::Amount(_), Arg::V(value)) => within(value, 0, 31),
            (Field::Code(_, width), Arg::V(value)) => within(value, 0, (1 << width) - 1),
            (Field::ExtractSize, Arg::V(value)) => Some(within(value, 1, 32 - position)? - 1),
            (Field::InsertSize, Arg::V(value)) => Some(within(value, 1, 32 - position)? + position - 1),
            (Field::Signed, Arg::V(value)) if value.is_signed() => Some(value.bits),
            (Field::Unsigned, Arg::V(value)) if value.is_unsigned() => Some(value.bits),
            (Field::Memory, Arg::M(offset, base)) if offset.is_none_or(Value::is_signed) => {
                Some(base.number() << 21 | offset.map_or(0, |offset| offset.bits & 0xffff))
            }
            (Field::Indexed, Arg::Indexed(index, base)) if index.is_integer() => {
                Some(base.number() << 5 | index.number())
            }
            (Field::BranchTarget, Arg::V(distance @ Value { nature: Nature::Number, .. })) => {
                (self.setting.syntax.branches_take_numbers && distance.is_signed())
                    .then(|| distance.bits.wrapping_sub(1))
            }
            (Field::BranchTarget, Arg::V(target)) => {
                let words = target.bits.wrapping_sub(self.address()).wrapping_sub(4) as i32 >> 2;
                self.check_reach(target, i16::try_from(words).is_ok());
                Some(words as u32)
            }
            (Field::JumpTarget, Arg::V(target)) => {
                self.check_reach(target, target.bits >> 28 == self.address() >> 28);
                Some(target.bits >> 2)
            }
            _ => None,
        }
    }

    fn check_reach(&mut self, target: Value, is_near: bool) {
        if !is_near || !target.bits.is_multiple_of(4) {
            self.problem = Some(Problem::TargetOutOfReach);
        }
    }
}
