//! Constant folding and algebra, one instruction at a time.
//!
//! Sums are kept as one base plus one constant, which is how the other passes tell addresses apart.

use mipsc_core::isa::{Comparison, Width};

use crate::translate::ir::{Binary, Check, Function, Inst, Type, Unary, Value};

pub enum Folded {
    /// No instruction is needed. For a guard, the value means nothing.
    Value(Value),
    Inst(Inst),
}

pub fn negated(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Eq => Comparison::Ne,
        Comparison::Ne => Comparison::Eq,
        Comparison::Lt => Comparison::Ge,
        Comparison::Ge => Comparison::Lt,
        Comparison::Le => Comparison::Gt,
        Comparison::Gt => Comparison::Le,
        Comparison::Below => Comparison::NotBelow,
        Comparison::NotBelow => Comparison::Below,
    }
}

/// The comparison with its sides exchanged, if there is one.
pub fn mirrored(comparison: Comparison) -> Option<Comparison> {
    Some(match comparison {
        Comparison::Eq | Comparison::Ne => comparison,
        Comparison::Lt => Comparison::Gt,
        Comparison::Gt => Comparison::Lt,
        Comparison::Le => Comparison::Ge,
        Comparison::Ge => Comparison::Le,
        Comparison::Below | Comparison::NotBelow => return None,
    })
}

/// The result of an operation on two constant words.
pub fn evaluate(op: Binary, left: u32, right: u32) -> Option<u64> {
    let (signed_left, signed_right) = (i64::from(left as i32), i64::from(right as i32));
    let (left, right) = (u64::from(left), u64::from(right));
    Some(match op {
        Binary::Add => left + right,
        Binary::Sub => left.wrapping_sub(right),
        Binary::Mul => left * right,
        Binary::MulHigh { signed: true } => (signed_left * signed_right >> 32) as u64,
        Binary::MulHigh { signed: false } => left * right >> 32,
        Binary::Product { signed: true } => (signed_left * signed_right) as u64,
        Binary::Product { signed: false } => left * right,
        Binary::Div { signed: true } => signed_left.checked_div(signed_right)? as u64,
        Binary::Div { signed: false } | Binary::DivPositive => left.checked_div(right)?,
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        Binary::ShiftLeft => left << (right & 31),
        Binary::ShiftRight => left >> (right & 31),
        Binary::ShiftRightSigned => (signed_left >> (right & 31)) as u64,
        Binary::RotateRight => (left << 32 | left) >> (right & 31),
        Binary::Pair => right << 32 | left,
        Binary::Compare(comparison) => u64::from(match comparison {
            Comparison::Eq => left == right,
            Comparison::Ne => left != right,
            Comparison::Lt => signed_left < signed_right,
            Comparison::Ge => signed_left >= signed_right,
            Comparison::Le => signed_left <= signed_right,
            Comparison::Gt => signed_left > signed_right,
            Comparison::Below => left < right,
            Comparison::NotBelow => left >= right,
        }),
        Binary::Float(_) | Binary::FloatCompare(_) | Binary::Advance => return None,
    })
}

/// The operand of an operation that does not care which NaN it gets.
fn any_nan(function: &Function, value: Value) -> Value {
    if let Inst::Unary(Unary::Canonical, raw) = function[value].inst { raw } else { value }
}

fn is_boolean(function: &Function, value: Value) -> bool {
    matches!(function[value].inst, Inst::Binary(Binary::Compare(_) | Binary::FloatCompare(_), ..))
}

/// A remainder is written `x - x / d * d`, so a product of a quotient has to keep that form.
fn is_quotient(function: &Function, value: Value) -> bool {
    matches!(function[value].inst, Inst::Binary(Binary::Div { .. } | Binary::DivPositive, ..))
}

/// The mask that gives `dividend - whole`, if that is an unsigned remainder by a power of two.
fn remainder_mask(function: &Function, dividend: Value, whole: Value) -> Option<u64> {
    let Inst::Binary(Binary::Mul, quotient, divisor) = function[whole].inst else { return None };
    let is_unsigned = [Binary::DivPositive, Binary::Div { signed: false }]
        .iter()
        .any(|&op| function[quotient].inst == Inst::Binary(op, dividend, divisor));
    Some(function.bits(divisor).filter(|bits| is_unsigned && bits.is_power_of_two())? - 1)
}

/// `x >> n | x << -n`, where `n` varies.
fn rotation(function: &Function, down: Value, up: Value) -> Option<Inst> {
    let (Inst::Binary(Binary::ShiftRight, source, right), Inst::Binary(Binary::ShiftLeft, same, left)) =
        (function[down].inst, function[up].inst)
    else {
        return None;
    };
    let is_opposite = |one: Value, other: Value| matches!(function[one].inst, Inst::Binary(Binary::Sub, whole, part) if part == other && function.bits(whole).is_some_and(|bits| bits % 32 == 0));
    (source == same && function[source].ty == Type::I32 && (is_opposite(left, right) || is_opposite(right, left)))
        .then_some(Inst::Binary(Binary::RotateRight, source, right))
}

fn binary(function: &mut Function, op: Binary, left: Value, right: Value, ty: Type) -> Folded {
    let again = |function: &mut Function, op, left, right| binary(function, op, left, right, ty);
    let operand_type = function[left].ty;
    let ones = if operand_type == Type::I64 { u64::MAX } else { u32::MAX.into() };
    let (left_bits, right_bits) = (function.bits(left), function.bits(right));
    if let (Some(left), Some(right), Type::I32) = (left_bits, right_bits, operand_type)
        && let Some(bits) = evaluate(op, left as u32, right as u32)
    {
        return Folded::Value(function.constant(ty, bits));
    }
    if left_bits.is_some() && right_bits.is_none() {
        match op {
            Binary::Add | Binary::Mul | Binary::MulHigh { .. } | Binary::And | Binary::Or | Binary::Xor => {
                return again(function, op, right, left);
            }
            Binary::Compare(comparison) if let Some(mirrored) = mirrored(comparison) => {
                return again(function, Binary::Compare(mirrored), right, left);
            }
            Binary::Compare(comparison) if left_bits == Some(0) => {
                return again(
                    function,
                    Binary::Compare(if comparison == Comparison::Below { Comparison::Ne } else { Comparison::Eq }),
                    right,
                    left,
                );
            }
            _ => {}
        }
    }
    Folded::Value(match (op, function[left].inst, right_bits) {
        (Binary::Float(_) | Binary::FloatCompare(_), ..) => {
            return Folded::Inst(Inst::Binary(op, any_nan(function, left), any_nan(function, right)));
        }
        (
            Binary::Add
            | Binary::Or
            | Binary::Xor
            | Binary::ShiftLeft
            | Binary::ShiftRight
            | Binary::ShiftRightSigned
            | Binary::RotateRight,
            _,
            Some(0),
        ) => left,
        (Binary::Mul | Binary::Div { .. } | Binary::DivPositive, _, Some(1)) => left,
        (Binary::Mul | Binary::And | Binary::MulHigh { .. }, _, Some(0)) => right,
        (Binary::And, _, Some(bits)) if bits == ones || (bits == 1 && is_boolean(function, left)) => left,
        (Binary::Or, _, Some(1)) if is_boolean(function, left) => right,
        (Binary::And | Binary::Or, ..) if left == right => left,
        (Binary::Sub | Binary::Xor, ..) if left == right => function.constant(ty, 0),
        (Binary::Or | Binary::Xor | Binary::Add, ..)
            if let Some((low, high, amount)) = function.funnel(left, right).or(function.funnel(right, left))
                && low == high =>
        {
            return Folded::Inst(Inst::Binary(Binary::RotateRight, low, function.word(amount as u32)));
        }
        (Binary::Or, ..)
            if let Some(rotation) = rotation(function, left, right).or(rotation(function, right, left)) =>
        {
            return Folded::Inst(rotation);
        }
        // Compilers reverse a word by `wsbh` and a rotation, and a half by `wsbh` and a mask.
        (Binary::RotateRight, Inst::Binary(Binary::RotateRight, source, earlier), Some(bits))
            if let Some(amount) = function.bits(earlier).filter(|_| ty == Type::I32) =>
        {
            let both = function.word((bits + amount) as u32 % 32);
            return again(function, Binary::RotateRight, source, both);
        }
        (Binary::And, Inst::Binary(Binary::RotateRight, source, amount), Some(0xffff))
            if function.bits(amount) == Some(16) && ty == Type::I32 =>
        {
            return again(function, Binary::ShiftRight, source, amount);
        }
        // `sll` and `sra` by the same amount, as compilers extend a sign.
        (Binary::ShiftRightSigned, Inst::Binary(Binary::ShiftLeft, source, amount), Some(bits @ (16 | 24)))
            if amount == right && ty == Type::I32 =>
        {
            return Folded::Inst(Inst::Unary(
                Unary::SignExtend(if bits == 16 { Width::Half } else { Width::Byte }),
                source,
            ));
        }
        (Binary::And, Inst::Binary(Binary::And, source, earlier), Some(bits))
            if let Some(mask) = function.bits(earlier) =>
        {
            let both = function.constant(ty, bits & mask);
            return again(function, Binary::And, source, both);
        }
        (Binary::Xor, Inst::Binary(Binary::Xor, source, earlier), Some(bits))
            if let Some(mask) = function.bits(earlier) =>
        {
            let both = function.constant(ty, bits ^ mask);
            return again(function, Binary::Xor, source, both);
        }
        (Binary::Mul, _, Some(bits))
            if ty == Type::I32 && matches!(bits, 2 | 4 | 8) && !is_quotient(function, left) =>
        {
            let amount = function.word(bits.ilog2());
            return again(function, Binary::ShiftLeft, left, amount);
        }
        (Binary::Sub, ..) if let Some(mask) = remainder_mask(function, left, right) => {
            let mask = function.constant(ty, mask);
            return again(function, Binary::And, left, mask);
        }
        (Binary::Sub, _, Some(bits)) => {
            let opposite = function.constant(ty, bits.wrapping_neg());
            return again(function, Binary::Add, left, opposite);
        }
        (Binary::Add, Inst::Binary(Binary::Add, base, addend), Some(bits))
            if let Some(earlier) = function.bits(addend) =>
        {
            let sum = function.constant(ty, bits.wrapping_add(earlier));
            return again(function, Binary::Add, base, sum);
        }
        // `sge` and compilers negate a truth value by `1 - b` or `b ^ 1`.
        (Binary::Sub, Inst::Const(1), _) if is_boolean(function, right) => {
            return again(function, Binary::Xor, right, left);
        }
        (Binary::Xor, _, Some(1)) | (Binary::Compare(Comparison::Below), _, Some(1))
            if op != Binary::Xor || is_boolean(function, left) =>
        {
            let zero = function.constant(operand_type, 0);
            return again(function, Binary::Compare(Comparison::Eq), left, zero);
        }
        (Binary::Compare(comparison), ..) if left == right => {
            function.constant(ty, evaluate(Binary::Compare(comparison), 0, 0).unwrap_or(0))
        }
        (Binary::Compare(Comparison::Ne | Comparison::Gt), _, Some(0))
        | (Binary::Compare(Comparison::Eq), _, Some(1))
            if is_boolean(function, left) =>
        {
            left
        }
        (
            Binary::Compare(Comparison::Eq | Comparison::Le),
            Inst::Binary(Binary::Compare(inner), first, second),
            Some(0),
        )
        | (Binary::Compare(Comparison::Ne), Inst::Binary(Binary::Compare(inner), first, second), Some(1)) => {
            return Folded::Inst(Inst::Binary(Binary::Compare(negated(inner)), first, second));
        }
        (
            Binary::Compare(Comparison::Eq | Comparison::Ne),
            Inst::Binary(Binary::Sub | Binary::Xor, first, second),
            Some(0),
        ) => {
            return again(function, op, first, second);
        }
        (Binary::Pair, Inst::Unary(Unary::Low, whole), _)
            if function[right].inst == Inst::Unary(Unary::High, whole) =>
        {
            whole
        }
        _ => return Folded::Inst(Inst::Binary(op, left, right)),
    })
}

/// `Neg` or `Abs` and its operand, if these bits are a float's with the sign flipped or cleared. gcc does both in
/// integer registers.
fn sign_change(function: &Function, bits: Value) -> Option<(Unary, Value)> {
    let (high, low) = match function[bits].inst {
        Inst::Binary(Binary::Pair, low, high) => (high, Some(low)),
        _ => (bits, None),
    };
    let Inst::Binary(op, old, mask) = function[high].inst else { return None };
    let change = match (op, function.bits(mask)?, function[high].ty) {
        (Binary::Xor, 0x8000_0000, Type::I32) => Unary::Neg,
        (Binary::And, 0x7fff_ffff, Type::I32) => Unary::Abs,
        _ => return None,
    };
    let whole = match (function[old].inst, low) {
        (_, None) => old,
        (Inst::Unary(Unary::High, whole), Some(low)) if function[low].inst == Inst::Unary(Unary::Low, whole) => whole,
        _ => return None,
    };
    if let Inst::Unary(Unary::Bitcast, float) = function[whole].inst { Some((change, float)) } else { None }
}

fn unary(function: &mut Function, op: Unary, source: Value, ty: Type) -> Folded {
    Folded::Value(match (op, function[source].inst) {
        (Unary::Narrow, Inst::Unary(Unary::Widen, single)) => single,
        (Unary::Low, Inst::Unary(Unary::Bitcast, whole))
            if let Inst::Unary(Unary::Widen, single) = function[whole].inst =>
        {
            return unary(function, Unary::Bitcast, single, ty);
        }
        (Unary::Narrow, Inst::Unary(Unary::Bitcast, whole))
            if let Inst::Binary(Binary::Pair, low, _) = function[whole].inst =>
        {
            return unary(function, Unary::Bitcast, low, ty);
        }
        (Unary::Bitcast | Unary::Low | Unary::Narrow | Unary::Widen, Inst::Const(bits)) => function.constant(ty, bits),
        (Unary::SwapBytes, Inst::Const(bits)) => function.word((bits as u32).swap_bytes()),
        (Unary::High, Inst::Const(bits)) => function.constant(ty, bits >> 32),
        (Unary::Bitcast, Inst::Unary(Unary::Bitcast, original))
        | (Unary::Low, Inst::Binary(Binary::Pair, original, _))
        | (Unary::High, Inst::Binary(Binary::Pair, _, original)) => original,
        (Unary::Bitcast, _) if let Some((change, float)) = sign_change(function, source) => {
            return Folded::Inst(Inst::Unary(change, float));
        }
        (Unary::Sqrt | Unary::ToFloat | Unary::ToWord(_), _) => {
            return Folded::Inst(Inst::Unary(op, any_nan(function, source)));
        }
        _ => return Folded::Inst(Inst::Unary(op, source)),
    })
}

/// A choice between truth values that is itself a comparison.
fn select(function: &mut Function, condition: Value, yes: Value, no: Value) -> Option<Folded> {
    let Inst::Binary(Binary::Compare(comparison), left, right) = function[condition].inst else { return None };
    let when_unequal = match (comparison, function.bits(yes), function.bits(no)) {
        _ if function[yes].ty != Type::I32 => return None,
        (_, Some(1), Some(0)) => return Some(Folded::Value(condition)),
        (_, Some(0), Some(1)) => {
            return Some(Folded::Inst(Inst::Binary(Binary::Compare(negated(comparison)), left, right)));
        }
        // SPIM expands `sle` and `sge` to a test for equality and then a strict comparison.
        (Comparison::Ne, _, Some(1)) => yes,
        (Comparison::Eq, Some(1), _) => no,
        _ => return None,
    };
    let Inst::Binary(Binary::Compare(strict @ (Comparison::Lt | Comparison::Gt)), first, second) =
        function[when_unequal].inst
    else {
        return None;
    };
    let loose = if strict == Comparison::Lt { Comparison::Le } else { Comparison::Ge };
    [(left, right), (right, left)].contains(&(first, second)).then_some(Folded::Inst(Inst::Binary(
        Binary::Compare(loose),
        first,
        second,
    )))
}

/// The check in its simplest form, or `None` if it always passes.
fn check(function: &Function, check: Check) -> Option<Check> {
    match check {
        Check::NonZero(value) if function.bits(value).is_some_and(|bits| bits != 0) => None,
        Check::Aligned(value, alignment) => match function.split(value) {
            (base, offset) if offset % u32::from(alignment) == 0 => Some(Check::Aligned(base?, alignment)),
            _ => Some(check),
        },
        Check::Within(value, low, high)
            if function.bits(value).is_some_and(|bits| (bits as u32).wrapping_sub(low) <= high.wrapping_sub(low)) =>
        {
            None
        }
        Check::NoOverflow { subtracts, left, right, .. } => {
            let (other, constant) = match (function.bits(left), function.bits(right)) {
                (_, Some(bits)) => (left, i64::from(bits as i32) * if subtracts { -1 } else { 1 }),
                (Some(bits), _) if !subtracts => (right, (bits as i32).into()),
                _ => return Some(check),
            };
            let [low, high] = [i32::MIN, i32::MAX]
                .map(|end| (i64::from(end) - constant).clamp(i32::MIN.into(), i32::MAX.into()) as u32);
            self::check(function, Check::Within(other, low, high)).filter(|_| constant != 0)
        }
        _ => Some(check),
    }
}

/// The simplest form of an instruction whose operands are in theirs.
pub fn fold(function: &mut Function, inst: Inst, ty: Type) -> Folded {
    match inst {
        Inst::Binary(op, left, right) => binary(function, op, left, right, ty),
        Inst::Unary(op, source) => unary(function, op, source, ty),
        Inst::Select(condition, yes, no) => match function.bits(condition) {
            Some(0) => Folded::Value(no),
            Some(_) => Folded::Value(yes),
            None if yes == no => Folded::Value(yes),
            None => select(function, condition, yes, no).unwrap_or(Folded::Inst(inst)),
        },
        Inst::Guard(tested, failure) => match check(function, tested) {
            Some(tested) => Folded::Inst(Inst::Guard(tested, failure)),
            None => Folded::Value(function.word(0)),
        },
        _ => Folded::Inst(inst),
    }
}
