//! The intermediate representation (IR) that the optimiser works on: one host function, in SSA form.
//! `mipsc build --emit ir` prints it.
//!
//! ```text
//! b1(v1):                             a block, whose parameter v1 is the value of $t0
//!   v2 = add v1, 4                    each value is defined once
//!   guard aligned v2, 4 else trap     a check that ends the run if it fails
//!   v3 = load.word v2
//!   set $t1, v3                       a write to a guest register
//!   branch v3, b2, b3
//! ```
//!
//! Each guest register has a *home* in memory, which `get` reads and `set` writes. The lifter makes a `set`
//! of every write, so that the homes are right wherever control leaves. The write-back pass later moves
//! them to the exits. [`verify`] lists what must hold of a function between passes.

pub mod fold;
mod habits;
mod inst;
#[cfg(test)]
pub mod parse;
mod print;
mod target;
mod verify;

use std::ops::{Index, IndexMut, Range};

use mipsc_core::isa::{Comparison, Reg, RegSet};
use mipsc_native::contract::Exit;
use rustc_hash::FxHashMap;

pub use habits::leaks;
pub use inst::{Binary, Bulk, Check, Failure, Inst, LARGEST_SCALE, Proven, Type, Unary, VECTOR_BYTES};
pub use target::{AddressParts, Mode, Style, Target};
pub use verify::verify;

use crate::translate::analysis::{Dominators, Loop, Order};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Value(pub u32);

pub type BlockId = usize;

#[derive(Clone, Copy)]
pub struct Definition {
    pub inst: Inst,
    pub ty: Type,
    /// The guest instruction that it comes from.
    pub address: u32,
}

/// How control leaves a block.
#[derive(Clone, Default, Debug)]
pub enum End {
    Goto(BlockId, Vec<Value>),
    /// To the first block if the value is not zero.
    Branch(Value, BlockId, BlockId),
    /// To the case that equals the value, or else to the default, which is rare. The likeliest case is first.
    Switch(Value, Vec<(u32, BlockId)>, BlockId),
    /// Returns to the runtime, with a reason and an address.
    Leave(Exit, Value),
    /// Returns to the caller, with the status that the contract describes.
    Return(Value),
    /// Jumps to the function at a guest address, by one of [`Function::calls`].
    TailCall(u32, Value),
    /// Gives the run up, as [`Failure::Restart`] does.
    Restart,
    #[default]
    Unreachable,
}

#[derive(Clone, Default)]
pub struct Block {
    pub parameters: Vec<Value>,
    pub insts: Vec<Value>,
    pub end: End,
    /// The guest instruction that the end comes from.
    pub address: u32,
    /// Whether it is thought to run seldom, so that its code belongs out of the way.
    pub is_cold: bool,
    /// Whether the branch before it was mostly seen to come this way.
    pub is_usual: bool,
}

/// What the passes and the code generator need to know of a call.
#[derive(Clone, Default)]
pub struct CallSite {
    /// The number of the function that is called, or `None` if the runtime's table has to say.
    pub callee: Option<usize>,
    /// The registers whose homes have to be right before it.
    pub reads: RegSet,
    /// The registers that it gives new values, or leaves undefined.
    pub writes: RegSet,
    /// The registers whose homes hold the same after it as before.
    pub leaves_homes: RegSet,
    /// In optimistic code, the offsets from [`Inst::Frame`] that it may read. It may write these, and all below.
    pub arguments: Option<Range<i32>>,
}

/// Block 0 is the start.
#[derive(Clone, Default)]
pub struct Function {
    pub values: Vec<Definition>,
    pub blocks: Vec<Block>,
    /// For each guard that leaves, the registers to store on the way out.
    pub flushes: FxHashMap<Value, Vec<(Reg, Value)>>,
    pub calls: Vec<CallSite>,
    /// The registers whose homes have to be right at a return.
    pub returned: RegSet,
    /// Whether it gives its caller a status and `$sp`. In optimistic code only the first function does.
    pub returns_status: bool,
    /// Whether it gives its caller a counter's value, in the place of `$sp`.
    pub returns_counter: bool,
    /// The value of `$sp` at the start, if all that lies below it is dead once the function returns.
    pub frame: Option<Value>,
    /// Whether the function makes no pointer into its frame, so that only accesses based on `frame` reach it.
    pub hides_frame: bool,
    /// Whether the runtime finishes the call when this code cannot, so that the callers need not leave too.
    pub is_resumed: bool,
    /// By the address of a jump: the table that it probably takes its target from.
    pub case_tables: FxHashMap<u32, u32>,
    /// Whether the scheduler has run. A pure value may then be in no block, and is computed wherever it is used.
    pub is_scheduled: bool,
    constants: FxHashMap<(Type, u64), Value>,
}

impl Index<Value> for Function {
    type Output = Definition;
    fn index(&self, value: Value) -> &Definition {
        &self.values[value.0 as usize]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Definition {
        &mut self.values[value.0 as usize]
    }
}

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl End {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        let (cases, first, second): (&[(u32, BlockId)], _, _) = match self {
            End::Goto(next, _) => (&[], Some(*next), None),
            End::Branch(_, yes, no) => (&[], Some(*yes), Some(*no)),
            End::Switch(_, cases, default) => (cases, Some(*default), None),
            End::Leave(..) | End::Return(_) | End::TailCall(..) | End::Restart | End::Unreachable => (&[], None, None),
        };
        cases.iter().map(|case| case.1).chain(first).chain(second)
    }

    pub fn operands(&self) -> &[Value] {
        match self {
            End::Goto(_, arguments) => arguments,
            End::Branch(value, ..)
            | End::Switch(value, ..)
            | End::Leave(_, value)
            | End::Return(value)
            | End::TailCall(_, value) => std::slice::from_ref(value),
            End::Restart | End::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            End::Goto(_, arguments) => arguments,
            End::Branch(value, ..)
            | End::Switch(value, ..)
            | End::Leave(_, value)
            | End::Return(value)
            | End::TailCall(_, value) => std::slice::from_mut(value),
            End::Restart | End::Unreachable => &mut [],
        }
    }

    /// What a `Goto` passes on.
    pub fn arguments(&self) -> &[Value] {
        if let End::Goto(_, arguments) = self { arguments } else { &[] }
    }
}

impl Function {
    pub fn order(&self) -> Order {
        Order::new(self.blocks.len(), [0], |block| self.blocks[block].end.successors())
    }

    /// The block that defines each value.
    pub fn defining_blocks(&self, order: &Order) -> FxHashMap<Value, BlockId> {
        let of_block = |&id: &BlockId| {
            self.blocks[id].parameters.iter().chain(&self.blocks[id].insts).map(move |&value| (value, id))
        };
        order.blocks.iter().flat_map(of_block).collect()
    }

    /// The one block from outside that leads into a loop, if the loop has no other way in.
    pub fn preheader(&self, order: &Order, tree: &Dominators, of: &Loop) -> Option<BlockId> {
        let mut outside = order.predecessors[of.header].iter().filter(|&&before| !tree.dominates(of.header, before));
        outside.next().copied().filter(|_| outside.next().is_none())
    }

    /// The instructions of some blocks, in order.
    pub fn insts_of<'a>(&'a self, blocks: &'a [BlockId]) -> impl Iterator<Item = Value> + 'a {
        blocks.iter().flat_map(|&block| self.blocks[block].insts.iter().copied())
    }

    /// A new value, in no block yet.
    pub fn define(&mut self, inst: Inst, ty: Type, address: u32) -> Value {
        self.values.push(Definition { inst, ty, address });
        Value(self.values.len() as u32 - 1)
    }

    /// A new value at the end of a block.
    pub fn append(&mut self, block: BlockId, inst: Inst, ty: Type, address: u32) -> Value {
        let value = self.define(inst, ty, address);
        self.blocks[block].insts.push(value);
        value
    }

    /// The same, unless the instruction folds to a value that exists.
    pub fn append_folded(&mut self, block: BlockId, inst: Inst, ty: Type, address: u32) -> Value {
        match fold::fold(self, inst, ty) {
            fold::Folded::Value(value) => value,
            fold::Folded::Inst(inst) => self.append(block, inst, ty, address),
        }
    }

    pub fn add_block(&mut self, address: u32) -> BlockId {
        self.blocks.push(Block { address, ..Block::default() });
        self.blocks.len() - 1
    }

    /// Removes an instruction, and moves what follows it to a new block. The old one is left without an end.
    pub fn split_at(&mut self, block: BlockId, removed: Value) -> BlockId {
        let rest = self.add_block(self.blocks[block].address);
        let old = &mut self.blocks[block];
        let position = old.insts.iter().position(|&value| value == removed).expect("it is in the block");
        let moved = (old.insts.drain(position..).skip(1).collect(), std::mem::take(&mut old.end));
        (self.blocks[rest].insts, self.blocks[rest].end) = moved;
        rest
    }

    pub fn add_parameter(&mut self, block: BlockId, ty: Type) -> Value {
        let value = self.define(Inst::Parameter, ty, self.blocks[block].address);
        self.blocks[block].parameters.push(value);
        value
    }

    /// Keeps only those of a block's parameters that `keep`, with their arguments.
    pub fn retain_parameters(&mut self, block: BlockId, predecessors: &[BlockId], keep: impl Fn(Value) -> bool) {
        let kept: Vec<bool> = self.blocks[block].parameters.iter().map(|&parameter| keep(parameter)).collect();
        let retain = |values: &mut Vec<Value>| {
            let mut kept = kept.iter();
            values.retain(|_| kept.next() == Some(&true));
        };
        retain(&mut self.blocks[block].parameters);
        for &before in predecessors {
            if let End::Goto(_, arguments) = &mut self.blocks[before].end {
                retain(arguments);
            }
        }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = if matches!(ty, Type::I32 | Type::F32) { bits & 0xffff_ffff } else { bits };
        if let Some(&value) = self.constants.get(&(ty, bits)) {
            return value;
        }
        let value = self.define(Inst::Const(bits), ty, 0);
        self.constants.insert((ty, bits), value);
        value
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    /// The bits of a value, if it is a constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        if let Inst::Const(bits) = self[value].inst { Some(bits) } else { None }
    }

    pub fn signed_bits(&self, value: Value) -> Option<i64> {
        self.bits(value).map(|bits| if self[value].ty == Type::I32 { (bits as i32).into() } else { bits as i64 })
    }

    /// The value that has replaced this one, if any has.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Inst::Alias(other) = self[value].inst {
            value = other;
        }
        value
    }

    /// A word as an index and a scale, if it is a small shift.
    pub fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let Inst::Binary(Binary::ShiftLeft, index, amount) = self[value].inst else { return None };
        self.bits(amount).filter(|&amount| amount <= LARGEST_SCALE.into()).map(|amount| (index, amount as u8))
    }

    /// If two words are `low >> n` and `high << (32 − n)`: `low`, `high` and `n`.
    pub fn funnel(&self, down: Value, up: Value) -> Option<(Value, Value, u64)> {
        let (Inst::Binary(Binary::ShiftRight, low, right), Inst::Binary(Binary::ShiftLeft, high, left)) =
            (self[down].inst, self[up].inst)
        else {
            return None;
        };
        let amount = self.bits(right).filter(|amount| (1..32).contains(amount) && self[down].ty == Type::I32)?;
        (self.bits(left)? == 32 - amount).then_some((low, high, amount))
    }

    /// If a choice is the lesser or the greater of two floats: the sides of its `<`, and what it gives when that holds.
    /// It gives the other side otherwise, as when either is a NaN.
    pub fn extreme(&self, condition: Value, yes: Value, no: Value) -> Option<[Value; 3]> {
        let (left, right, chosen) = match self[condition].inst {
            Inst::Binary(Binary::Compare(Comparison::Eq), opposite, zero) if self.bits(zero) == Some(0) => {
                return self.extreme(opposite, no, yes);
            }
            Inst::Binary(Binary::FloatCompare(test), left, right) => {
                match (test.less(), test.equal(), test.unordered()) {
                    (true, false, false) => (left, right, yes),
                    (true, true, true) => (right, left, no),
                    _ => return None,
                }
            }
            _ => return None,
        };
        [(left, right), (right, left)].contains(&(yes, no)).then_some([left, right, chosen])
    }

    /// The offset of an address from [`Function::frame`], if it is based on that.
    pub fn frame_offset(&self, address: Value) -> Option<i32> {
        let (base, offset) = self.split(address);
        (base? == self.frame?).then_some(offset as i32)
    }

    /// Moves a block's sums of the frame and a constant up to the frame's own definition. A pass must do this before it
    /// turns the block's values into parameters, because only such a sum is known to lead to the frame.
    pub fn hoist_frame_addresses(&mut self, block: BlockId) {
        let mut insts = std::mem::take(&mut self.blocks[block].insts);
        let is_sum = |value: &mut Value| Some(*value) != self.frame && self.frame_offset(*value).is_some();
        let sums: Vec<Value> = insts.extract_if(.., is_sum).collect();
        self.blocks[block].insts = insts;
        for Block { insts, .. } in self.blocks.iter_mut().filter(|_| !sums.is_empty()) {
            if let Some(position) = insts.iter().position(|&value| Some(value) == self.frame) {
                return drop(insts.splice(position + 1..position + 1, sums));
            }
        }
    }

    /// A word as a base value plus a constant. A constant word has no base.
    pub fn split(&self, value: Value) -> (Option<Value>, u32) {
        match self[value].inst {
            Inst::Const(bits) => (None, bits as u32),
            Inst::Binary(Binary::Add, base, addend) if let Some(bits) = self.bits(addend) => (Some(base), bits as u32),
            _ => (Some(value), 0),
        }
    }
}
