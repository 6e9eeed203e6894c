//! Signs in 64-bit numbers. Arithmetic shows which of two words is the low one, and the order says which comes first
//! in memory and in a pair of registers.

use mipsc_core::isa::{Alu, Format, Op, Reg, RegSet, Width};
use mipsc_core::order::ByteOrder;

use super::values::{Call, Function, Origin, Step, Value};
use super::{Sign, Weight};

/// The library's functions whose first one or two arguments have 64 bits.
const WIDE_ARGUMENTS: [(&str, usize); 9] = [
    ("__divdi3", 2),
    ("__moddi3", 2),
    ("__udivdi3", 2),
    ("__umoddi3", 2),
    ("__floatdidf", 1),
    ("__floatdisf", 1),
    ("__floatundidf", 1),
    ("__floatundisf", 1),
    ("llabs", 1),
];
/// The functions that take a format, and its position among their arguments.
const FORMATS: [(&str, usize); 4] = [("printf", 0), ("fprintf", 1), ("sprintf", 1), ("snprintf", 2)];

/// The order in which two values lie side by side anywhere, given that the first is the low one.
fn order_of(function: &Function, low: Value, high: Value) -> Option<ByteOrder> {
    let mut both = function.nodes[low]
        .places
        .iter()
        .flat_map(|low| function.nodes[high].places.iter().map(move |high| (low, high)));
    both.find_map(|(low, high)| {
        let is_one_number = low.at.0 == high.at.0 && low.is_written == high.is_written && low.at.1 ^ high.at.1 == 4;
        is_one_number.then_some(if low.at.1 < high.at.1 { ByteOrder::Little } else { ByteOrder::Big })
    })
}

/// A value, and if it is a sum or a difference, its terms.
fn with_terms(function: &Function, value: Value) -> Vec<Value> {
    match function.nodes[value].origin {
        Origin::Alu(Alu::Add | Alu::Sub, left, right) => vec![value, left, right],
        _ => vec![value],
    }
}

/// If a value is the carry out of a sum, or the borrow of a difference, the low words that take part.
fn carried_from(function: &Function, value: Value) -> Option<Vec<Value>> {
    let Origin::Alu(Alu::LessUnsigned, left, right) = function.nodes[value].origin else { return None };
    let difference = Origin::Alu(Alu::Sub, left, right);
    let near = value.saturating_sub(32)..function.nodes.len().min(value + 32);
    let result =
        [left, right].into_iter().find(|&side| with_terms(function, side)[1..].contains(&(left + right - side)));
    result
        .or_else(|| near.into_iter().find(|&other| function.nodes[other].origin == difference))
        .map(|result| with_terms(function, result))
}

/// If a value is a shift by a constant, what was shifted and by how much.
fn shifted(function: &Function, value: Value, kind: Alu) -> Option<(Value, u32)> {
    let Origin::Alu(op, source, amount) = function.nodes[value].origin else { return None };
    Some((source, function.constant(amount).filter(|_| op == kind)?))
}

/// The words that a step shows to be low ones, and those that it shows to be high ones.
fn halves(function: &Function, step: &Step, spills_product: bool) -> Option<(Vec<Value>, Vec<Value>, Weight)> {
    let result = *step.written.first()?;
    match (step.op, function.nodes[result].origin) {
        (Op::Multiply { dest: Reg::ZERO, .. }, _) if !spills_product => {
            Some((vec![step.written[1]], vec![step.written[0]], Weight::Strong))
        }
        (Op::Alu { .. }, Origin::Alu(Alu::ShiftRightSigned, source, amount))
            if function.constant(amount) == Some(31) =>
        {
            Some((vec![source], vec![result], Weight::Strong))
        }
        (Op::Alu { .. }, Origin::Alu(Alu::Add | Alu::Sub, ..)) => {
            let terms: Vec<Value> = with_terms(function, result)[1..]
                .iter()
                .flat_map(|&term| with_terms(function, term))
                .chain([result])
                .collect();
            Some((terms.iter().find_map(|&term| carried_from(function, term))?, terms, Weight::Strong))
        }
        // A shift of 64 bits moves some from one word to the other.
        (Op::Alu { .. }, Origin::Alu(Alu::Or, left, right)) => {
            [[left, right], [right, left]].into_iter().find_map(|[up, down]| {
                let (high, raised) = shifted(function, up, Alu::ShiftLeft)?;
                let (low, lowered) = shifted(function, down, Alu::ShiftRight)?;
                (raised + lowered == 32).then_some((vec![low], vec![high], Weight::Likely))
            })
        }
        _ => None,
    }
}

/// The two words of each double that a step reads or writes, the low one first.
fn doubles(step: &Step) -> Vec<[Value; 2]> {
    let in_pairs = |registers: RegSet, values: &[Value]| {
        let held: Vec<(Reg, Value)> = registers.iter().zip(values.iter().copied()).collect();
        let is_pair =
            |two: &&[(Reg, Value)]| two[0].0.is_float() && two[0].0 == two[0].0.pair() && two[1].0 == two[0].0.next();
        held.windows(2).filter(is_pair).map(|two| [two[0].1, two[1].1]).collect::<Vec<_>>()
    };
    let is_double = matches!(
        step.op,
        Op::Float(Format::Double, _) | Op::Load { width: Width::Double, .. } | Op::Store { width: Width::Double, .. }
    );
    let usage = step.op.usage();
    if is_double {
        [in_pairs(usage.reads, &step.read), in_pairs(usage.writes, &step.written)].concat()
    } else {
        Vec::new()
    }
}

/// Which way round two words make a likely double. Its high word has an exponent that is not far from that of 1.
fn order_of_double(words: [u32; 2]) -> Option<ByteOrder> {
    let is_usual = |high: u32| (0x3c0..0x440).contains(&(high >> 20 & 0x7ff));
    let is_extreme =
        |high: u32, low: u32| (high != 0 && low == 0 && high >> 20 != 0) || (high << 1 == 0xffdf_fffe && low == !0);
    match (words.map(is_usual), words) {
        ([false, true], _) => Some(ByteOrder::Little),
        ([true, false], _) => Some(ByteOrder::Big),
        (_, [first, second]) if is_extreme(second, first) => Some(ByteOrder::Little),
        (_, [first, second]) if is_extreme(first, second) => Some(ByteOrder::Big),
        _ => None,
    }
}

/// gcc writes a double as two words. clang writes it whole, and then it is little-endian here whatever the code is.
fn order_of_loaded_double(function: &Function, step: &Step) -> Option<ByteOrder> {
    matches!(step.op, Op::Load { width: Width::Double, .. }).then_some(())?;
    let address = function.first_address(step.address?)?;
    order_of_double([function.word_as_written(address)?, function.word_as_written(address.wrapping_add(4))?])
}

/// The sign in an integer that is passed in two words. Most such numbers fit in one.
pub(super) fn sign_of_integer(function: &Function, words: [Value; 2]) -> Option<(ByteOrder, Weight)> {
    let constants = words.map(|word| function.likely_constant(word));
    let (order, low) = match constants.map(|bits| matches!(bits, Some(0 | u32::MAX))) {
        [false, true] => (ByteOrder::Little, constants[0]),
        [true, false] => (ByteOrder::Big, constants[1]),
        _ => return None,
    };
    // A number that has been shifted up, or a large power of two, looks as a small number does in the other order.
    let is_telling =
        low.is_some_and(|low| [low, low.wrapping_add(1), low.wrapping_neg()].iter().all(|bits| bits.count_ones() > 1));
    // The top word of a small number repeats its sign.
    let top = constants[usize::from(!order.is_big())]?;
    (is_telling || low.is_none_or(|low| (low as i32 >> 31) as u32 == top)).then_some(())?;
    Some((order, if is_telling { Weight::Guess } else { Weight::Hint }))
}

/// The positions of a call's arguments of 64 bits, each with whether it is a double.
pub(super) fn wide_arguments(function: &Function, call: &Call) -> Option<Vec<(usize, bool)>> {
    let program = function.program;
    let name = &program.symbol_before(call.target).filter(|_| program.is_library(call.target))?.name;
    if let Some((_, count)) = WIDE_ARGUMENTS.iter().find(|known| known.0 == name) {
        return Some((0..*count).map(|number| (2 * number, false)).collect());
    }
    let mut position = FORMATS.iter().find(|known| known.0 == name)?.1;
    let format = function.string_at(function.constant(call.arguments[position]?)?)?;
    let mut wide = Vec::new();
    for conversion in format.split(|&byte| byte == b'%').skip(1) {
        let length = conversion.iter().position(|byte| b"diouxXcspnfFeEgGaA".contains(byte))?;
        let is_double = b"fFeEgGaA".contains(&conversion[length]);
        position += 1 + conversion[..length].iter().filter(|&&byte| byte == b'*').count();
        if is_double || conversion[..length].ends_with(b"ll") {
            position = position.next_multiple_of(2) + 1;
            wide.push((position - 1, is_double));
        }
    }
    Some(wide)
}

fn signs_of_call(function: &Function, call: &Call) -> Vec<Sign> {
    let sign = |(position, is_double): (usize, bool)| {
        let words = call.pair_at(position)?;
        let (order, weight) = match is_double {
            true => (
                order_of_double([function.likely_constant(words[0])?, function.likely_constant(words[1])?])?,
                Weight::Strong,
            ),
            false => sign_of_integer(function, words)?,
        };
        Some(Sign { order, weight, word: call.word })
    };
    wide_arguments(function, call).unwrap_or_default().into_iter().filter_map(sign).collect()
}

pub(super) fn signs(function: &Function) -> Vec<Sign> {
    let mut signs: Vec<Sign> = function.calls.iter().flat_map(|call| signs_of_call(function, call)).collect();
    // clang saves LO below HI in either order, and only that code moves anything to HI.
    let spills_product = function.steps.iter().any(|step| matches!(step.op, Op::Move { dest: Reg::HI, .. }));
    for step in &function.steps {
        let mut add =
            |order: Option<ByteOrder>, weight| signs.extend(order.map(|order| Sign { order, weight, word: step.word }));
        if let Some((lows, highs, weight)) = halves(function, step, spills_product) {
            add(lows.iter().find_map(|&low| highs.iter().find_map(|&high| order_of(function, low, high))), weight);
        }
        add(doubles(step).into_iter().find_map(|[low, high]| order_of(function, low, high)), Weight::Strong);
        add(order_of_loaded_double(function, step), Weight::Strong);
    }
    signs
}
