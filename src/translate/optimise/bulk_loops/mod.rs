//! Fills and copies memory a vector at a time.
//!
//! ```text
//! b0:                       │ b0:
//!   goto b1(0x10010000)     │   goto b1(0x10010000)
//! b1(v1):                   │ b1(v1):
//!   store.word v1, 7 mapped │   store.word v1, 7 mapped
//!   v2 = add v1, 4          │   v2 = add v1, 4
//!   v3 = ne v2, 0x10011000  │   v3 = ne v2, 0x10011000
//!   branch v3, b2, b3       │   branch v3, b2, b10
//! b2:                       │ b2:
//!   goto b1(v2)             │   v4 = sub 0x10010fff, v2
//! b3:                       │   v5 = below v4, 36
//!   leave.jump v2           │   branch v5, b3, b7
//!                           │ b3:
//!                           │   goto b4(v2)
//!                           │ b4(v6):
//!                           │   store.word v6, 7 mapped
//!                           │   v7 = add v6, 4
//!                           │   v8 = ne v7, 0x10011000
//!                           │   branch v8, b5, b6
//!                           │ b5:
//!                           │   goto b4(v7)
//!                           │ b6:
//!                           │   goto b11(v6, v7, v8)
//!                           │ b7:
//!                           │   v9 = div.unsigned v4, 4
//!                           │   v10 = below v9, 5
//!                           │   branch v10, b8, b9
//!                           │ b8:
//!                           │   goto b1(v2)
//!                           │ b9:
//!                           │   v11 = add v9, -1
//!                           │   v12 = and v11, -4
//!                           │   v13 = add v1, 4
//!                           │   v14 = shift_left v12, 2
//!                           │   fill.word.up v13, 7, v14
//!                           │   v15 = shift_left v12, 2
//!                           │   v16 = add v2, v15
//!                           │   goto b1(v16)
//!                           │ b10:
//!                           │   goto b11(v1, v2, v3)
//!                           │ b11(v17, v18, v19):
//!                           │   goto b12
//!                           │ b12:
//!                           │   leave.jump v18
//! ```
//!
//! On the loop's backward edge, every test has just passed, and each value that the tests
//! depend on moves by a constant step, so it can be worked out how many more turns must pass too. All but the
//! last of those are done at once. The last runs as usual, which leaves the registers as they should be.

mod recognise;

use mipsc_core::isa::Comparison;
use mipsc_core::memory::PAGE;
use rustc_hash::FxHashMap;

use crate::translate::ir::{
    Binary, Block, BlockId, Bulk, Definition, End, Function, Inst, Type, Unary, VECTOR_BYTES, Value,
};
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

    /// The same as a word, for a value that moves by this step.
    fn clamped_room(&mut self, value: Value, edge: Edge, step: i64) -> Value {
        let room = self.room(value, edge, step > 0);
        if self.function[room].ty != Type::I64 {
            return room;
        }
        let most = self.function.constant(Type::I64, u32::MAX.into());
        let clamped = self.least(room, most);
        self.emit(Inst::Unary(Unary::Low, clamped), Type::I32)
    }

    /// Goes on with `plain` unless a word is at least `least`.
    fn require(&mut self, word: Value, least: u64, plain: &End) {
        let is_short = self.with(Binary::Compare(Comparison::Below), word, least);
        let [short, long] = [(); 2].map(|()| self.function.add_block(self.address));
        self.function.blocks[short].end = plain.clone();
        self.function.blocks[std::mem::replace(&mut self.block, long)].end = End::Branch(is_short, short, long);
    }
}

/// Makes a copy of a loop's two blocks, which leaves by passing all its values to `join`. Gives its header and latch.
fn duplicate(function: &mut Function, originals: &[Block; 2], latch: BlockId, join: BlockId) -> [BlockId; 2] {
    let ([header, new_latch, exit], mut copies) =
        ([(); 3].map(|()| function.add_block(originals[0].address)), FxHashMap::default());
    let renamed = |copies: &FxHashMap<Value, Value>, value: Value| copies.get(&value).copied().unwrap_or(value);
    for (original, id) in originals.iter().zip([header, new_latch]) {
        for &parameter in &original.parameters {
            copies.insert(parameter, function.add_parameter(id, function[parameter].ty));
        }
        for &value in &original.insts {
            let Definition { mut inst, ty, address } = function[value];
            inst.for_operands(|operand| *operand = renamed(&copies, *operand));
            if let Inst::Load { proven, .. } | Inst::Store { proven, .. } = &mut inst {
                proven.small_index = proven.small_index.map(|index| renamed(&copies, index));
            }
            copies.insert(value, function.append(id, inst, ty, address));
        }
        function.blocks[id].end = original.end.clone();
        function.blocks[id].end.operands_mut().iter_mut().for_each(|operand| *operand = renamed(&copies, *operand));
    }
    if let End::Branch(_, yes, no) = &mut function.blocks[header].end {
        (*yes, *no) = if *yes == latch { (new_latch, exit) } else { (exit, new_latch) };
    }
    if let End::Goto(next, _) = &mut function.blocks[new_latch].end {
        *next = header;
    }
    function.blocks[exit].end =
        End::Goto(join, function.blocks[join].parameters.iter().map(|value| copies[value]).collect());
    [header, new_latch]
}

/// Replaces a loop by two copies: one to do vectors in, and a plain one for when too few turns are left. The old
/// header becomes the block after both, and its values become parameters, so the code that uses them stands.
fn split_in_two(
    function: &mut Function,
    before: &[BlockId],
    header: BlockId,
    latch: BlockId,
) -> ([BlockId; 2], BlockId) {
    function.hoist_frame_addresses(header);
    let originals = [header, latch].map(|id| function.blocks[id].clone());
    let exit = originals[0].end.successors().find(|&next| next != latch).expect("the header ends with a branch");
    let results = originals[0].insts.iter().filter(|&&value| function[value].inst.has_result());
    let parameters: Vec<Value> = originals[0].parameters.iter().chain(results).copied().collect();
    function.blocks[header] =
        Block { parameters: parameters.clone(), insts: Vec::new(), end: End::Goto(exit, Vec::new()), ..originals[0] };
    let [first, plain] = [(); 2].map(|()| duplicate(function, &originals, latch, header));
    parameters.into_iter().for_each(|value| function[value].inst = Inst::Parameter);
    for &block in before {
        if let End::Goto(next, _) = &mut function.blocks[block].end {
            *next = first[0];
        }
    }
    (first, plain[0])
}

fn convert(function: &mut Function, before: &[BlockId], header: BlockId, latch: BlockId) -> Option<()> {
    Loop::new(function, header, latch)?;
    let ([header, latch], plain_header) = split_in_two(function, before, header, latch);
    let found = Loop::new(function, header, latch)?;
    let ((to, width, stored), plain) = (found.store?, function.blocks[latch].end.clone());
    let (step, lanes) = (found.step(to)?, u64::from(VECTOR_BYTES) / width as u64);
    let limits: Vec<_> =
        found.limits.iter().filter_map(|&(value, edge)| Some((value, edge, found.step(value)?))).collect();
    let steps: Vec<i64> =
        function.blocks[header].parameters.iter().filter_map(|&parameter| found.step(parameter)).collect();
    let mut writer = Writer { address: function[to].address, function, block: latch };

    // The loop's own limit is tested first, so that a short loop pays for nothing more.
    let (value, edge, own_step) = limits[0];
    let room = writer.clamped_room(value, edge, own_step);
    writer.require(
        room,
        (FEWEST_TURNS.max(lanes) + 1) * own_step.unsigned_abs(),
        &End::Goto(plain_header, plain.arguments().to_vec()),
    );
    let mut turns = writer.with(Binary::Div { signed: false }, room, own_step.unsigned_abs());
    for &(value, edge, step) in &limits[1..] {
        let room = writer.clamped_room(value, edge, step);
        let more = writer.with(Binary::Div { signed: false }, room, step.unsigned_abs());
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
    let order = function.order();
    let loops = order.loops();
    for each in loops.innermost() {
        if let [header, latch] = *loops.body(each) {
            convert(function, &order.predecessors[header], header, latch);
        }
    }
}
