//! Shortens chains of arithmetic in which each step waits for the last. After a mispredicted branch, the
//! processor can do nothing else until such a chain ends, so its length is what a game of chance pays for.
//!
//! ```text
//! b0:               │ b0:
//!   v1 = get $a0    │   v1 = get $a0
//!   v2 = mul v1, 11 │   v2 = mul v1, 11
//!   v3 = add v2, 1  │   v3 = add v2, 1
//!   v4 = mul v3, 11 │   v4 = mul v1, 121
//!   v5 = add v4, 1  │   v5 = add v4, 11
//!   v6 = xor v3, v5 │   v6 = add v4, 12
//!   leave.jump v6   │   v7 = xor v3, v6
//!                   │   leave.jump v7
//! ```
//!
//! This comes last, because the other passes know remainders and addresses by the forms that it changes.

use rustc_hash::FxHashSet;

use crate::translate::analysis::Order;
use crate::translate::ir::fold::{Folded, fold};
use crate::translate::ir::{Binary, BlockId, Check, Function, Inst, Type, Unary, Value};

struct Shortener<'a> {
    function: &'a mut Function,
    block: BlockId,
    address: u32,
    /// How often each value was used at the start. A `set` does not count, as it will move to the exits.
    uses: Vec<u32>,
    /// The values of this block so far. To reach past one of another block would hold a register for long.
    nearby: FxHashSet<Value>,
}

impl Shortener<'_> {
    fn emit(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let ty = op.result_type(self.function[left].ty);
        let value = self.function.append_folded(self.block, Inst::Binary(op, left, right), ty, self.address);
        self.nearby.insert(value);
        value
    }

    fn emit_with(&mut self, op: Binary, left: Value, bits: u64) -> Value {
        let right = self.function.constant(self.function[left].ty, bits);
        self.emit(op, left, right)
    }

    /// The two operands of a nearby value, if it is this operation with a constant.
    fn by_constant(&self, op: Binary, value: Value) -> Option<(Value, u64)> {
        let Inst::Binary(found, left, right) = self.function[value].inst else { return None };
        (found == op && self.nearby.contains(&value)).then_some((left, self.function.bits(right)?))
    }

    fn has_one_use(&self, value: Value) -> bool {
        self.uses.get(value.index()) == Some(&1)
    }

    /// `(x * a + b) * c` is `x * ac + bc`, which need not wait for the first product.
    fn product_of_product(&mut self, sum: Value, factor: u64) -> Option<Inst> {
        let (product, addend) = self.by_constant(Binary::Add, sum)?;
        let (source, first_factor) = self.by_constant(Binary::Mul, product)?;
        let product = self.emit_with(Binary::Mul, source, first_factor.wrapping_mul(factor));
        let addend = self.function.constant(self.function[sum].ty, addend.wrapping_mul(factor));
        Some(Inst::Binary(Binary::Add, product, addend))
    }

    /// `(x + a) + (y + b)` is `(x + y) + (a + b)`, which is one addition fewer.
    fn sum_of_sums(&mut self, left: Value, right: Value) -> Option<Inst> {
        (self.has_one_use(left) && self.has_one_use(right)).then_some(())?;
        let ((left, first), (right, second)) =
            (self.by_constant(Binary::Add, left)?, self.by_constant(Binary::Add, right)?);
        let sum = self.emit(Binary::Add, left, right);
        Some(Inst::Binary(Binary::Add, sum, self.function.constant(self.function[sum].ty, first.wrapping_add(second))))
    }

    /// The most that a word which is not negative can be, to judge by its last operation.
    fn greatest(&self, word: Value) -> u64 {
        let bound = match self.function[word].inst {
            Inst::Binary(Binary::ShiftRight, _, amount) => {
                self.function.bits(amount).map(|bits| 0xffff_ffff >> (bits & 31))
            }
            Inst::Binary(Binary::And, _, mask) => self.function.bits(mask),
            _ => None,
        };
        bound.unwrap_or(u64::MAX).min(i32::MAX as u64)
    }

    /// The remainder of a small word is the fraction of its quotient, times the divisor (Lemire, Kaser and Kurz).
    /// The reciprocal is rounded up, and the result is right while the dividend times that excess fits in a word.
    fn small_remainder(&mut self, dividend: Value, whole: Value) -> Option<Inst> {
        let (quotient, divisor) = self.by_constant(Binary::Mul, whole)?;
        (self.by_constant(Binary::DivPositive, quotient)? == (dividend, divisor) && divisor > 1).then_some(())?;
        let reciprocal = (1u64 << 32).div_ceil(divisor);
        let is_exact = self.greatest(dividend) * (reciprocal * divisor - (1 << 32)) < 1 << 32;
        (is_exact && self.has_one_use(quotient) && self.has_one_use(whole)).then_some(())?;
        let fraction = self.emit_with(Binary::Mul, dividend, reciprocal);
        let (long, twos) = (self.emit_with(Binary::Pair, fraction, 0), divisor.trailing_zeros());
        let product = self.emit_with(Binary::Mul, long, divisor >> twos);
        Some(Inst::Unary(Unary::Low, self.emit_with(Binary::ShiftRight, product, (32 - twos).into())))
    }

    /// Taking the high half is itself a shift, so a further one joins it. Compilers divide by constants this way.
    fn shifted_high_half(&mut self, shift: Binary, half: Value, amount: u64) -> Option<Inst> {
        let Inst::Unary(Unary::High, long) = self.function[half].inst else { return None };
        (self.nearby.contains(&half) && self.has_one_use(half))
            .then(|| Inst::Unary(Unary::Low, self.emit_with(shift, long, 32 + (amount & 31))))
    }

    fn shortened(&mut self, inst: Inst) -> Option<Inst> {
        let Inst::Binary(op, left, right) = inst else { return None };
        match (op, self.function.bits(right)) {
            (Binary::Mul, Some(factor)) => self.product_of_product(left, factor),
            // The constant of an earlier product joins this one, so that a third product is shortened in its turn.
            (Binary::Add, Some(_)) => match fold(self.function, inst, self.function[left].ty) {
                Folded::Inst(inst) => Some(inst),
                Folded::Value(_) => None,
            },
            (Binary::Add, None) => self.sum_of_sums(left, right),
            (Binary::Sub, None) if self.function[left].ty == Type::I32 => self.small_remainder(left, right),
            (Binary::ShiftRight | Binary::ShiftRightSigned, Some(amount)) => self.shifted_high_half(op, left, amount),
            _ => None,
        }
    }
}

/// The values whose form matters: what is proven of an address holds for its present parts, and a checked sum is
/// computed by its guard.
fn fixed_values(function: &Function, order: &Order) -> FxHashSet<Value> {
    let fixed_by = |value: Value| match function[value].inst {
        Inst::Load { address, .. } | Inst::Store { address, .. } => [Some(address), function.split(address).0],
        Inst::Guard(Check::NoOverflow { result, .. }, _) => [Some(result), None],
        _ => [None, None],
    };
    function.insts_of(&order.blocks).flat_map(fixed_by).flatten().collect()
}

pub fn shorten(function: &mut Function) {
    let order = function.order();
    let (fixed, mut uses) = (fixed_values(function, &order), vec![0; function.values.len()]);
    let insts = function.insts_of(&order.blocks).map(|value| function[value].inst);
    let operands = insts.filter(|inst| !matches!(inst, Inst::Set(..))).flat_map(Inst::operands);
    let of_ends = order.blocks.iter().flat_map(|&block| function.blocks[block].end.operands()).copied();
    operands.chain(of_ends).for_each(|operand| uses[operand.index()] += 1);
    let mut shortener = Shortener { function, block: 0, address: 0, uses, nearby: FxHashSet::default() };
    for &block in &order.blocks {
        shortener.nearby.clear();
        for value in std::mem::take(&mut shortener.function.blocks[block].insts) {
            (shortener.block, shortener.address) = (block, shortener.function[value].address);
            if !fixed.contains(&value)
                && let Some(inst) = shortener.shortened(shortener.function[value].inst)
            {
                shortener.function[value].inst = inst;
            }
            shortener.function.blocks[block].insts.push(value);
            shortener.nearby.insert(value);
        }
    }
}
