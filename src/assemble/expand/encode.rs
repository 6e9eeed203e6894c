//! Basic instructions: operands into the fields that the table gives them.

use mipsc_core::isa::Field;

use super::{Arg, Expander, Nature, Value};
use crate::mnemonics;
use crate::problem::Problem;

impl Expander<'_> {
    /// Emits `name` if it is a basic instruction and the operands fit it.
    pub(super) fn basic(&mut self, name: &str, args: &[Arg]) -> Option<()> {
        let row = mnemonics::basic(name)?;
        let has_optional = args.len() == row.operands.len();
        let fields = || row.operands.iter().filter(|field| has_optional || !field.is_optional());
        if fields().count() != args.len() {
            return None;
        }
        let mut bits = row.bits;
        for (field, arg) in fields().zip(args) {
            bits |= self.field(*field, *arg, bits)? << field.mask().trailing_zeros() & field.mask();
        }
        match args.last() {
            Some(&target) if self.setting.is_far && row.operands.contains(&Field::BranchTarget) => {
                self.far_branch(bits, target)
            }
            _ => self.words.push(bits),
        }
        Some(())
    }

    /// Emits the opposite of the branch `bits`, which skips a jump to `target`. With delay slots,
    /// the instruction that follows runs on both paths, as the branch's slot would have.
    fn far_branch(&mut self, bits: u32, target: Arg) {
        let inverting_bit = match (bits >> 26, bits >> 17 & 15) {
            // `beq`, `bne`, `blez` and `bgtz`
            (4..=7, _) => 26,
            // `bltz` and `bgez`
            (1, 0) => 16,
            // `bc1f` and `bc1t`
            (0x11, flag_and_likely) if flag_and_likely & 1 == 0 => 16,
            // A branch that links, or is "likely", has no opposite.
            _ => return self.words.push(bits),
        };
        self.problem.take_if(|problem| *problem == Problem::TargetOutOfReach);
        self.words.push((bits ^ 1 << inverting_bit) & !0xffff | (1 + u32::from(self.setting.delay_slots)));
        if self.setting.delay_slots {
            self.op("nop", &[]);
        }
        self.op("j", &[target]);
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
