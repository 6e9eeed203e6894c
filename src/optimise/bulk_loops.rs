//! Fills and copies memory a vector at a time.
//!
//! The loop stays as it is. On its backward edge, every test has just passed, and each value that
//! they depend on moves by a constant step, so it can be worked out how many more turns must pass
//! too. Those are done at once, all but the last, which leaves the registers as they should be.

use mipsc_runtime::isa::{Comparison, Width};
use mipsc_runtime::platform::PAGE;
use rustc_hash::FxHashMap;

use crate::ir::fold::{mirrored, negated};
use crate::ir::{Binary, BlockId, Bulk, Check, End, Function, Inst, Order, Type, Unary, VECTOR_BYTES, Value};
use crate::planted::{Bug, planted};

/// Fewer turns than this are quicker one by one.
const FEWEST_TURNS: u64 = 8;

/// How far a moving value may go, in the direction that it moves.
#[derive(Clone, Copy)]
enum Edge {
    Before(Value),
    At(Value),
    /// For a word: the last value on the way up, and on the way down.
    Between(u32, u32),
    /// For an address that has just been used.
    PageEnd,
}

const NO_OVERFLOW: Edge = Edge::Between(i32::MIN as u32, i32::MAX as u32);

/// A loop of one path, which does nothing but fill or copy.
struct Loop {
    /// What each turn adds to each value that the loop defines, if that is a constant.
    steps: FxHashMap<Value, Option<i64>>,
    /// The loop's own test comes first.
    limits: Vec<(Value, Edge)>,
    /// The address, the width and the value.
    store: Option<(Value, Width, Value)>,
    /// The same for the load, if it is a copy.
    load: Option<(Value, Width, Value)>,
}

impl Loop {
    fn new(function: &Function, header: BlockId, latch: BlockId) -> Option<Loop> {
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

    fn step(&self, value: Value) -> Option<i64> {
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

/// Appends code to a block of a loop's backward edge.
struct Writer<'a> {
    function: &'a mut Function,
    block: BlockId,
    address: u32,
}

impl Writer<'_> {
    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        self.function.append_folded(self.block, inst, ty, self.address)
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.emit(Inst::Binary(op, left, right), op.result_type(self.function[left].ty))
    }

    fn with(&mut self, op: Binary, left: Value, right: u64) -> Value {
        let right = self.function.constant(self.function[left].ty, right);
        self.binary(op, left, right)
    }

    fn least(&mut self, first: Value, second: Value) -> Value {
        let is_less = self.binary(Binary::Compare(Comparison::Below), first, second);
        self.emit(Inst::Select(is_less, first, second), self.function[first].ty)
    }

    /// How much may yet be added to a value, or taken from it.
    fn room(&mut self, value: Value, edge: Edge, rises: bool) -> Value {
        let last = match edge {
            Edge::At(bound) => bound,
            Edge::Before(bound) => self.with(Binary::Add, bound, if rises { u64::MAX } else { 1 }),
            Edge::Between(low, high) => self.function.word(if rises { high } else { low }),
            Edge::PageEnd if rises => self.with(Binary::Or, value, PAGE - 1),
            Edge::PageEnd => self.with(Binary::And, value, !(PAGE - 1)),
        };
        if rises { self.binary(Binary::Sub, last, value) } else { self.binary(Binary::Sub, value, last) }
    }

    /// How many more turns keep a value within its edge, as a word.
    fn turns(&mut self, value: Value, edge: Edge, step: i64) -> Value {
        let mut room = self.room(value, edge, step > 0);
        if self.function[room].ty == Type::I64 {
            let most = self.function.constant(Type::I64, u32::MAX.into());
            let clamped = self.least(room, most);
            room = self.emit(Inst::Unary(Unary::Low, clamped), Type::I32);
        }
        self.with(Binary::Div { signed: false }, room, step.unsigned_abs())
    }

    /// Goes on with `plain` unless a word is at least `least`.
    fn require(&mut self, word: Value, least: u64, plain: &End) {
        let is_enough = self.with(Binary::Compare(Comparison::NotBelow), word, least);
        let [yes, no] = [(); 2].map(|()| self.function.add_block(self.address));
        self.function.blocks[no].end = plain.clone();
        self.function.blocks[std::mem::replace(&mut self.block, yes)].end = End::Branch(is_enough, yes, no);
    }
}

fn convert(function: &mut Function, header: BlockId, latch: BlockId) -> Option<()> {
    let found = Loop::new(function, header, latch)?;
    let ((to, width, stored), plain) = (found.store?, function.blocks[latch].end.clone());
    let (step, lanes) = (found.step(to)?, u64::from(VECTOR_BYTES) / width as u64);
    let limits: Vec<_> =
        found.limits.iter().filter_map(|&(value, edge)| Some((value, edge, found.step(value)?))).collect();
    let steps: Vec<i64> =
        function.blocks[header].parameters.iter().filter_map(|&parameter| found.step(parameter)).collect();
    let mut writer = Writer { address: function[to].address, function, block: latch };

    // A short loop pays for its own test alone.
    let mut turns = writer.turns(limits[0].0, limits[0].1, limits[0].2);
    writer.require(turns, FEWEST_TURNS.max(lanes) + 1, &plain);
    for &(value, edge, step) in &limits[1..] {
        let more = writer.turns(value, edge, step);
        turns = writer.least(turns, more);
    }
    writer.require(turns, lanes + 1, &plain);
    let from = found.load.map(|(from, ..)| from);
    if let Some(from) = from {
        // No vector may load what an earlier turn of the same vector stores.
        let lead = if step > 0 { writer.binary(Binary::Sub, to, from) } else { writer.binary(Binary::Sub, from, to) };
        writer.require(lead, VECTOR_BYTES.into(), &plain);
    }
    let spare = writer.with(Binary::Add, turns, if planted(Bug::BulkLoops) { lanes } else { u64::MAX });
    let turns = writer.with(Binary::And, spare, !(lanes - 1));

    // The lowest byte of the first vector.
    let first = if step > 0 { step } else { -i64::from(VECTOR_BYTES) } as u64;
    let (to, bytes) = (writer.with(Binary::Add, to, first), writer.with(Binary::Mul, turns, width as u64));
    let source = from.map_or(stored, |from| writer.with(Binary::Add, from, first));
    let kind = if from.is_some() { Bulk::Copy } else { Bulk::Fill(width) };
    writer.emit(Inst::Bulk { kind, rises: step > 0, to, source, bytes }, Type::I32);
    let advance = |(&next, step): (&Value, i64)| {
        let zero = writer.function.word(0);
        let turns =
            if writer.function[next].ty == Type::I64 { writer.binary(Binary::Pair, turns, zero) } else { turns };
        let distance = writer.with(Binary::Mul, turns, step as u64);
        writer.binary(Binary::Add, next, distance)
    };
    let arguments = plain.arguments().iter().zip(steps).map(advance).collect();
    writer.function.blocks[writer.block].end = End::Goto(header, arguments);
    Some(())
}

pub fn convert_loops(function: &mut Function) {
    for body in Order::new(function).innermost_loops() {
        if let [header, latch] = body[..] {
            convert(function, header, latch);
        }
    }
}
