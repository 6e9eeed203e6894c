//! Joins 64-bit arithmetic that the program does in halves, since the host can do it whole.
//!
//! ```text
//! b0:                             │ b0:
//!   v1 = get $a0                  │   v1 = get $a0
//!   v2 = get $a1                  │   v2 = get $a1
//!   v3 = mul_high.unsigned v1, v1 │   v3:i64 = product.unsigned v1, v1
//!   v4 = mul v1, v1               │   v4 = high v3
//!   v5 = add v4, v2               │   v5 = low v3
//!   v6 = below v5, v2             │   v6 = add v5, v2
//!   v7 = add v3, v6               │   v7 = below v6, v2
//!   leave.jump v7                 │   v8:i64 = pair v2, 0
//!                                 │   v9:i64 = add v3, v8
//!                                 │   v10 = high v9
//!                                 │   leave.jump v10
//! ```
//!
//! This comes late, when a half that nothing reads has gone, so a product whose HI is unused stays 32 bits wide.

use mipsc_core::isa::Comparison;
use rustc_hash::FxHashMap;

use super::dead_code;
use crate::translate::ir::{Binary, BlockId, Function, Inst, Type, Unary, Value};

struct Joiner<'a> {
    function: &'a mut Function,
    block: BlockId,
    address: u32,
    /// For a long value, a word that is known to equal its low half.
    lows: FxHashMap<Value, Value>,
    /// The long values of this block, by the operation on words that gives their low half.
    by_low_half: FxHashMap<Inst, Value>,
}

impl Joiner<'_> {
    fn emit(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let long = self.function.append_folded(self.block, Inst::Binary(op, left, right), Type::I64, self.address);
        self.note(long);
        long
    }

    fn low_of(&self, long: Value) -> Option<Value> {
        if let Inst::Binary(Binary::Pair, low, _) = self.function[long].inst {
            Some(low)
        } else {
            self.lows.get(&long).copied()
        }
    }

    fn note(&mut self, long: Value) {
        let on_words = match self.function[long].inst {
            Inst::Binary(Binary::Product { .. }, left, right) => Some(Inst::Binary(Binary::Mul, left, right)),
            Inst::Binary(op @ (Binary::Add | Binary::Sub), left, right) => {
                self.low_of(left).zip(self.low_of(right)).map(|(left, right)| Inst::Binary(op, left, right))
            }
            _ => None,
        };
        self.by_low_half.extend(on_words.map(|inst| (inst, long)));
    }

    /// The long value that two words are the halves of, if there is one.
    fn whole(&self, low: Value, high: Value) -> Option<Value> {
        let Inst::Unary(Unary::High, long) = self.function[high].inst else { return None };
        (self.lows.get(&long) == Some(&low)).then_some(long)
    }

    /// The sum and the two addends, if a word is the carry out of their addition.
    fn carry(&self, word: Value) -> Option<(Value, [Value; 2])> {
        let Inst::Binary(Binary::Compare(Comparison::Below), sum, addend) = self.function[word].inst else {
            return None;
        };
        let Inst::Binary(Binary::Add, left, right) = self.function[sum].inst else { return None };
        [left, right].contains(&addend).then_some((sum, [left, right]))
    }

    /// A sum of a carry, the high half that goes with one of its addends, and perhaps a third term.
    fn add_with_carry(&mut self, carry: Value, high: Value, third: Option<Value>) -> Option<Inst> {
        let (sum, [left, right]) = self.carry(carry)?;
        let (long, other) = [(left, right), (right, left)]
            .into_iter()
            .find_map(|(low, other)| Some((self.whole(low, high)?, other)))?;
        let (other_long, zero) = (third.and_then(|third| self.whole(other, third)), self.function.word(0));
        let addend = other_long.unwrap_or_else(|| self.emit(Binary::Pair, other, zero));
        let total = self.emit(Binary::Add, long, addend);
        self.lows.insert(total, sum);
        let high = Inst::Unary(Unary::High, total);
        Some(match third.filter(|_| other_long.is_none()) {
            Some(third) => {
                Inst::Binary(Binary::Add, self.function.append(self.block, high, Type::I32, self.address), third)
            }
            None => high,
        })
    }

    fn add(&mut self, left: Value, right: Value) -> Option<Inst> {
        [(left, right), (right, left)].into_iter().find_map(|(one, rest)| {
            self.add_with_carry(one, rest, None).or_else(|| {
                let Inst::Binary(Binary::Add, two, three) = self.function[rest].inst else { return None };
                let orders = [
                    (one, two, three),
                    (one, three, two),
                    (two, one, three),
                    (three, one, two),
                    (two, three, one),
                    (three, two, one),
                ];
                orders.into_iter().find_map(|(carry, high, third)| self.add_with_carry(carry, high, Some(third)))
            })
        })
    }

    /// `low >> n | high << (32 − n)`, which is a word out of the middle of a long value.
    fn shift(&mut self, down: Value, up: Value) -> Option<Inst> {
        let (low, high, amount) = self.function.funnel(down, up)?;
        // Cranelift would choose a double shift for the `or`, which is slow on many processors.
        let Some(long) = self.whole(low, high) else { return Some(Inst::Binary(Binary::Add, down, up)) };
        let amount = self.function.constant(Type::I64, amount);
        Some(Inst::Unary(Unary::Low, self.emit(Binary::ShiftRight, long, amount)))
    }

    fn joined(&mut self, value: Value) -> Option<Inst> {
        match self.function[value].inst {
            inst if let Some(&long) = self.by_low_half.get(&inst) => Some(Inst::Unary(Unary::Low, long)),
            Inst::Binary(Binary::MulHigh { signed }, left, right) => {
                Some(Inst::Unary(Unary::High, self.emit(Binary::Product { signed }, left, right)))
            }
            Inst::Binary(Binary::Pair, low, high) => self.whole(low, high).map(Inst::Alias),
            _ if self.function[value].ty != Type::I32 => None,
            Inst::Binary(Binary::Add, left, right) => self.add(left, right),
            Inst::Binary(Binary::Or, left, right) => self.shift(left, right).or_else(|| self.shift(right, left)),
            _ => None,
        }
    }
}

pub fn join(function: &mut Function) {
    // A HI that is only kept for the exits is best worked out there, so `set`s do not count as uses.
    let order = function.order();
    let is_used = dead_code::needed_values(function, &order, |inst| !matches!(inst, Inst::Set(..)));
    let mut joiner =
        Joiner { function, block: 0, address: 0, lows: FxHashMap::default(), by_low_half: FxHashMap::default() };
    for &block in &order.blocks {
        joiner.by_low_half.clear();
        for value in std::mem::take(&mut joiner.function.blocks[block].insts) {
            (joiner.block, joiner.address) = (block, joiner.function[value].address);
            let mut inst = joiner.function[value].inst;
            inst.for_operands(|operand| *operand = joiner.function.resolve(*operand));
            joiner.function[value].inst = inst;
            if is_used[value.index()] {
                joiner.function[value].inst = joiner.joined(value).unwrap_or(inst);
                match joiner.function[value].inst {
                    Inst::Unary(Unary::Low, long) => drop(joiner.lows.insert(long, value)),
                    _ if joiner.function[value].ty == Type::I64 => joiner.note(value),
                    _ => {}
                }
            }
            joiner.function.blocks[block].insts.push(value);
        }
    }
}
