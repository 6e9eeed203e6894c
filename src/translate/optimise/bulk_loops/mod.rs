//! Fills and copies memory a vector at a time.
//!
//! ```text
//! b0:                       │ b0:
//!   goto b1(0x10010000)     │   goto b1(0x10010000)
//! b1(v1):                   │ b1(v1):
//!   store.word v1, 7 mapped │   store.word v1, 7 mapped
//!   v2 = add v1, 4          │   v2 = add v1, 4
//!   v3 = ne v2, 0x10011000  │   v3 = ne v2, 0x10011000
//!   branch v3, b2, b3       │   branch v3, b2, b7
//! b2:                       │ b2:
//!   goto b1(v2)             │   v4 = sub 0x10010fff, v2
//! b3:                       │   v5 = div.unsigned v4, 4
//!   leave.jump v2           │   v6 = not_below v5, 9
//!                           │   branch v6, b3, b6
//!                           │ b3:
//!                           │   v7 = not_below v5, 5
//!                           │   branch v7, b4, b5
//!                           │ b4:
//!                           │   v8 = add v5, -1
//!                           │   v9 = and v8, -4
//!                           │   v10 = add v1, 4
//!                           │   v11 = shift_left v9, 2
//!                           │   fill.word.up v10, 7, v11
//!                           │   v12 = shift_left v9, 2
//!                           │   v13 = add v2, v12
//!                           │   goto b1(v13)
//!                           │ b5:
//!                           │   goto b1(v2)
//!                           │ b6:
//!                           │   goto b1(v2)
//!                           │ b7:
//!                           │   leave.jump v2
//! ```
//!
//! The loop stays as it is. On its backward edge every test has just passed, and each value that the tests
//! depend on moves by a constant step, so it can be worked out how many more turns must pass too. All but the
//! last of those are done at once. The last runs as usual, which leaves the registers as they should be.

mod recognise;

use mipsc_core::isa::Comparison;
use mipsc_core::memory::PAGE;

use crate::translate::ir::{Binary, BlockId, Bulk, End, Function, Inst, Type, Unary, VECTOR_BYTES, Value};
use recognise::{Edge, Loop};

/// Fewer turns than this are quicker one by one.
const FEWEST_TURNS: u64 = 8;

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

    // The loop's own limit is tested first, so that a short loop pays for nothing more.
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
    let spare = writer.with(Binary::Add, turns, u64::MAX);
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
    let loops = function.order().loops();
    for each in loops.innermost() {
        if let [header, latch] = *loops.body(each) {
            convert(function, header, latch);
        }
    }
}
