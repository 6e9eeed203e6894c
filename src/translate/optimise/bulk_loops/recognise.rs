//! Whether a loop only fills or copies, and what bounds its turns.

use mipsc_core::isa::{Comparison, Width};
use rustc_hash::FxHashMap;

use crate::translate::ir::fold::{mirrored, negated};
use crate::translate::ir::{Binary, BlockId, Check, End, Function, Inst, Value};

/// How far a moving value may go, in the direction that it moves.
#[derive(Clone, Copy)]
pub enum Edge {
    Before(Value),
    At(Value),
    /// The last value on the way down, and the last on the way up.
    Between(u32, u32),
    /// The end of the page, for an address that has just been used and so is mapped.
    PageEnd,
}

const NO_OVERFLOW: Edge = Edge::Between(i32::MIN as u32, i32::MAX as u32);

/// A loop of one path, which does nothing but fill or copy.
pub struct Loop {
    /// What each turn adds to each value that the loop defines, if that is a constant.
    steps: FxHashMap<Value, Option<i64>>,
    /// The loop's own test comes first.
    pub limits: Vec<(Value, Edge)>,
    /// The address, the width and the value.
    pub store: Option<(Value, Width, Value)>,
    /// The same for the load, if it is a copy.
    pub load: Option<(Value, Width, Value)>,
}

impl Loop {
    pub fn new(function: &Function, header: BlockId, latch: BlockId) -> Option<Loop> {
        let End::Branch(test, yes, _) = function.blocks[header].end else { return None };
        let mut this = Loop { steps: FxHashMap::default(), limits: Vec::new(), store: None, load: None };
        for (&parameter, &next) in function.blocks[header].parameters.iter().zip(function.blocks[latch].end.arguments())
        {
            let Inst::Binary(Binary::Add, base, step) = function[next].inst else { return None };
            (base == parameter).then_some(())?;
            this.steps.insert(parameter, Some(function.signed_bits(step)?));
        }
        let insts = || [header, latch].into_iter().flat_map(|block| &function.blocks[block].insts).copied();
        for value in insts() {
            this.steps.insert(value, this.derived_step(function, value).filter(|&step| i16::try_from(step).is_ok()));
        }
        this.limit_by_test(function, test, yes == latch)?;
        (!this.limits.is_empty()).then_some(())?;
        insts().try_for_each(|value| this.admit(function, value))?;
        let (to, width, stored) = this.store?;
        let is_uniform = match this.load {
            Some((from, loaded_width, loaded)) => {
                (loaded, loaded_width, this.step(from)) == (stored, width, this.step(to))
            }
            None => this.step(stored) == Some(0),
        };
        (is_uniform && this.step(to)?.abs() == width as i64).then_some(this)
    }

    pub fn step(&self, value: Value) -> Option<i64> {
        self.steps.get(&value).copied().unwrap_or(Some(0))
    }

    fn derived_step(&self, function: &Function, value: Value) -> Option<i64> {
        let Inst::Binary(op, left, right) = function[value].inst else { return None };
        let (first, second) = (self.step(left)?, self.step(right)?);
        match op {
            _ if (first, second) == (0, 0) => Some(0),
            Binary::Add => first.checked_add(second),
            Binary::Sub => first.checked_sub(second),
            Binary::Mul => first.checked_mul(function.signed_bits(right)?),
            Binary::ShiftLeft => first.checked_mul(1 << function.bits(right).filter(|&amount| amount < 32)?),
            _ => None,
        }
    }

    fn limit(&mut self, value: Value, edge: Edge) -> Option<()> {
        self.limits.extend((self.step(value)? != 0).then_some((value, edge)));
        Some(())
    }

    fn limit_by_test(&mut self, function: &Function, test: Value, is_true: bool) -> Option<()> {
        let Inst::Binary(Binary::Compare(comparison), left, right) = function[test].inst else { return None };
        let holds = if is_true { comparison } else { negated(comparison) };
        let (holds, moving, bound) =
            if self.step(right)? == 0 { (holds, left, right) } else { (mirrored(holds)?, right, left) };
        let edge = match (holds, self.step(moving)? > 0) {
            _ if self.step(bound)? != 0 => {
                (self.step(bound) == self.step(moving)).then_some(())?;
                self.limit(bound, NO_OVERFLOW).map(|()| NO_OVERFLOW)?
            }
            (Comparison::Ne, _) | (Comparison::Lt | Comparison::Below, true) | (Comparison::Gt, false) => {
                Edge::Before(bound)
            }
            (Comparison::Le, true) | (Comparison::Ge | Comparison::NotBelow, false) => Edge::At(bound),
            (Comparison::Lt | Comparison::Le | Comparison::Gt | Comparison::Ge, _) => NO_OVERFLOW,
            _ => return None,
        };
        self.limit(moving, edge)
    }

    /// `None` if an instruction has no place in such a loop.
    fn admit(&mut self, function: &Function, value: Value) -> Option<()> {
        let (access, proven, earlier) = match function[value].inst {
            Inst::Guard(Check::NonZero(test), _) => return self.limit_by_test(function, test, true),
            Inst::Guard(Check::Within(word, low, high), _) => return self.limit(word, Edge::Between(low, high)),
            Inst::Guard(Check::Mapped(address, _), _) => return self.limit(address, Edge::PageEnd),
            Inst::Guard(Check::Aligned(address, alignment), _) => {
                return (self.step(address)? % i64::from(alignment) == 0).then_some(());
            }
            Inst::Guard(Check::NoOverflow { left, right, result, .. }, _) => {
                return [left, right, result].into_iter().try_for_each(|word| self.limit(word, NO_OVERFLOW));
            }
            Inst::Load { width, address, proven, .. } => (address, proven, self.load.replace((address, width, value))),
            Inst::Store { width, address, value, proven } => {
                (address, proven, self.store.replace((address, width, value)))
            }
            inst => return (inst.is_pure() || matches!(inst, Inst::Set(..))).then_some(()),
        };
        earlier.is_none().then_some(())?;
        if proven.is_mapped { Some(()) } else { self.limit(access, Edge::PageEnd) }
    }
}
