//! Threaded code for the common instructions.
//!
//! Each word of text becomes a [`Cell`] whose handler does its work, often the next word's too,
//! and then calls the following handler. Anything unusual, a fault included, is left untouched
//! for the plain interpreter. The calls compile to jumps, but nothing relies on that: a chain of
//! them is at most [`FUEL`] and [`LONGEST_RUN`] instructions long.

mod handlers;
mod onward;

use std::cell::RefCell;

use super::calls::{CallStack, Frame};
use super::decoded::{Decoded, PAGE_WORDS};
use super::execute;
use super::observer::{Event, Interests, Meter};
use crate::dialect::Rules;
use crate::isa::{
    Accumulate, Alu, Comparison, Condition, FloatBinary, FloatOp, FloatTest, Format, Op, Reg, Source, Width,
};
use crate::machine::Machine;
use crate::memory::Memory;
use crate::program::{Program, Word};
use handlers::{Handler, Kind};

/// A chain ends at the first jump taken after this many instructions. Without optimisation, as in the debug build
/// of a program that uses the library, each handler keeps kilobytes of stack, so chains have to be short.
const FUEL: u64 = if cfg!(unoptimised) { 32 } else { 2048 };
/// The last word of each page is left to the plain interpreter, to break up straight code.
const LONGEST_RUN: usize = PAGE_WORDS;
/// How many more instructions may run than were asked for.
pub(super) const OVERRUN: u64 = LONGEST_RUN as u64 + 2;
/// No instruction makes more than two events.
const MOST_EVENTS: usize = 2 * (FUEL + OVERRUN) as usize;

#[derive(Clone, Copy)]
struct Cell {
    /// There is none until the cell's page is first run, and then every cell of the page has one.
    handler: Option<Handler>,
    operands: Operands,
}

#[derive(Clone, Copy)]
struct Operands {
    dest: u8,
    left: u8,
    right: u8,
    /// An immediate, an offset, or the distance to a jump's target in bytes of cells.
    constant: u32,
}

/// What handlers need that is not worth a host register.
struct Context<'a> {
    cells: &'a [Cell],
    kinds: &'a [Kind],
    /// How many cells run on without a gap from `text_start`.
    contiguous: usize,
    text_start: u32,
    ops: &'a Decoded,
    rules: &'a Rules,
    memory: *mut Memory,
    calls: RefCell<Option<&'a mut CallStack>>,
    /// The events of the current chain of handlers are the first `event_count` of these.
    events: &'a [std::cell::Cell<Event>],
    event_count: std::cell::Cell<usize>,
    /// Where the last chain ended.
    left_at: std::cell::Cell<*const Cell>,
}

/// The words that are left to the plain interpreter, so that its caller can look at the machine before them.
#[derive(Default)]
pub(super) struct Pauses {
    /// It may be empty.
    pub words: Vec<bool>,
    pub at_calls: bool,
}

pub(super) struct Threaded {
    cells: Box<[Cell]>,
    kinds: Vec<Kind>,
    contiguous: usize,
    pub traces_calls: bool,
    pub interests: Interests,
    events: Vec<Event>,
}

impl Threaded {
    pub fn new(program: &Program, traces_calls: bool, interests: Interests) -> Threaded {
        let text = &program.text;
        let is_in_place = |word: &Word| {
            text.element_offset(word).is_some_and(|index| word.address - text[0].address == 4 * index as u32)
        };
        // There is one more than the words, so that every cell has a next.
        // SAFETY: a cell of zeros has no handler, and its other fields are numbers.
        let cells = unsafe { Box::new_zeroed_slice(text.len() + 1).assume_init() };
        let kinds = vec![Kind::Other; text.len() + 1];
        let events = vec![Event::NotTaken { word: 0 }; if interests == Interests::default() { 0 } else { MOST_EVENTS }];
        Threaded { cells, kinds, contiguous: text.partition_point(is_in_place), traces_calls, interests, events }
    }

    /// Fills the cells in the page of a word, unless that has been done.
    #[inline]
    pub fn prepare(&mut self, program: &Program, ops: &Decoded, pauses: &Pauses, index: usize) {
        if self.cells[index].handler.is_none() {
            ops.page_of(index).rev().for_each(|index| self.fill(program, ops, pauses, index));
        }
    }

    /// Brings the cells up to date with a word's operation and pause.
    pub fn refresh(&mut self, program: &Program, ops: &Decoded, pauses: &Pauses, index: usize) {
        if self.cells[index].handler.is_some() {
            let first = ops.page_of(index).start.max(index.saturating_sub(1));
            (first..=index).rev().for_each(|index| self.fill(program, ops, pauses, index));
        }
    }

    /// A handler depends on the next cell's kind, so that has to be filled first.
    fn fill(&mut self, program: &Program, ops: &Decoded, pauses: &Pauses, index: usize) {
        let op = ops[index];
        let is_paused = pauses.words.get(index) == Some(&true) || (pauses.at_calls && (op.is_call() || op.is_return()));
        let classified = self.classify(program, op, index).filter(|_| !is_paused);
        let (kind, operands) = classified.unwrap_or((Kind::Other, self.cells[index].operands));
        self.kinds[index] = if program.order.is_big() { kind.big_endian() } else { kind };
        self.cells[index] = Cell {
            handler: Some(handlers::choose(self.kinds[index], self.kinds[index + 1], self.interests)),
            operands,
        };
    }

    fn classify(&self, program: &Program, op: Op, index: usize) -> Option<(Kind, Operands)> {
        let address = program.text[index].address;
        let has_next = program.text.get(index + 1).is_some_and(|next| next.address == address + 4);
        if (index + 1).is_multiple_of(LONGEST_RUN) || program.layout.kernel_text.contains(address) {
            return None;
        }
        let plain_jumps = !program.delay_slots && index < self.contiguous;
        match op {
            Op::Branch { condition, target, link, .. } if plain_jumps && (has_next || condition.is_always()) => {
                let distance = (program.index_of(target)? as isize - index as isize) * size_of::<Cell>() as isize;
                let (kind, operands) = branch(condition, link)?;
                let kind = if kind == Kind::Call && self.traces_calls { Kind::TracedCall } else { kind };
                Some((kind, Operands { constant: i32::try_from(distance).ok()? as u32, ..operands }))
            }
            Op::JumpRegister { target, link } if plain_jumps => {
                let kind = if self.traces_calls { Kind::TracedJumpRegister } else { Kind::JumpRegister };
                Some((kind, operands(link, target, Source::Imm(address + 4))))
            }
            _ if op.has_delay_slot() && program.delay_slots && index + 2 < self.contiguous => {
                self.classify_delayed(program, op, index).map(|operands| (Kind::Delayed, operands))
            }
            _ if has_next && !op.is_interpreted() => straight(op),
            _ => None,
        }
    }

    /// The operands of a jump that runs together with its delay slot. Calls and returns that must
    /// be traced are left to the plain interpreter.
    fn classify_delayed(&self, program: &Program, op: Op, index: usize) -> Option<Operands> {
        match op {
            Op::Branch { condition, target, link, likely: false } if link == Reg::ZERO || !self.traces_calls => {
                let distance = (program.index_of(target)? as isize - index as isize) * size_of::<Cell>() as isize;
                Some(Operands { constant: i32::try_from(distance).ok()? as u32, ..branch(condition, link)?.1 })
            }
            Op::JumpRegister { target, link } if !self.traces_calls => Some(operands(link, target, Source::Imm(0))),
            _ => None,
        }
    }

    /// Runs about `steps` instructions from a word on, or up to one that it cannot run.
    pub fn run(
        &mut self,
        machine: &mut Machine,
        index: usize,
        ops: &Decoded,
        calls: Option<&mut CallStack>,
        steps: u64,
        mut meter: Option<&mut dyn Meter>,
    ) {
        let budget = machine.memory.get_long(Reg::BUDGET);
        // The last instruction of the budget is left to `step`, which knows what comes after it.
        let allowed = steps.min(budget.saturating_sub(OVERRUN + 1));
        let (base, text) = (machine.memory.base(), &machine.program.text);
        let (cells, contiguous, text_start) = (&self.cells[..], self.contiguous, text[0].address);
        let context = Context {
            cells,
            kinds: &self.kinds,
            contiguous,
            text_start,
            ops,
            rules: &machine.rules,
            memory: &raw mut machine.memory,
            calls: RefCell::new(calls),
            events: std::cell::Cell::from_mut(&mut self.events[..]).as_slice_of_cells(),
            event_count: 0.into(),
            left_at: cells.as_ptr().into(),
        };
        let (mut cell, mut done) = (cells.as_ptr().wrapping_add(index), 0);
        while done < allowed {
            let fuel = FUEL.min(allowed - done) as i64;
            // SAFETY: `cell` is one of `context.cells`, and `base` belongs to `context.memory`.
            let left = unsafe { handlers::jump(cell, base, fuel, &context).finish(base, &context) };
            if let Some(meter) = &mut meter {
                // SAFETY: a cell has the layout of what it holds, and no handler runs while the meter has the events.
                let events =
                    unsafe { std::slice::from_raw_parts(context.events.as_ptr().cast(), context.event_count.take()) };
                meter.take(context.index_of(cell), events, context.index_of(context.left_at.get()));
            }
            cell = context.left_at.get();
            done += (fuel - left) as u64;
            if left > 0 {
                break;
            }
        }
        machine.pc = text[context.index_of(cell)].address;
        machine.interpreted += done;
        machine.memory.set_long(Reg::BUDGET, budget - done);
    }
}

impl Context<'_> {
    fn index_of(&self, cell: *const Cell) -> usize {
        (cell.addr() - self.cells.as_ptr().addr()) / size_of::<Cell>()
    }

    #[inline(always)]
    fn record(&self, event: Event) {
        if let Some(place) = self.events.get(self.event_count.get()) {
            place.set(event);
            self.event_count.update(|count| count + 1);
        }
    }

    #[inline(always)]
    fn trace_call(&self, call: u32, routine: u32, stack_pointer: u32) {
        if let Some(calls) = self.calls.borrow_mut().as_mut() {
            calls.push(Frame { call, routine, return_address: call + 4, stack_pointer });
        }
    }

    #[inline(always)]
    fn trace_return(&self, target: u32) -> bool {
        self.calls.borrow_mut().as_mut().is_some_and(|calls| calls.pop_to(target))
    }

    /// Tells the call stack of the jump from one cell to another.
    #[inline(never)]
    fn trace(&self, cell: *const Cell, target: u32, stack_pointer: u32) {
        let index = self.index_of(cell);
        if let Some(calls) = self.calls.borrow_mut().as_mut() {
            calls.note_jump(self.ops[index], self.text_start + 4 * index as u32, target, stack_pointer, false);
        }
    }

    /// Runs a cell's operation in the plain way; false if it needs more than registers.
    #[inline(never)]
    fn compute(&self, cell: *const Cell) -> bool {
        // SAFETY: the machine's memory outlives the context, and no reference to it is live.
        let memory = unsafe { &mut *self.memory };
        matches!(execute::compute(memory, self.rules, &self.ops[self.index_of(cell)]), Some(Ok(())))
    }
}

fn operands(dest: Reg, left: Reg, right: Source) -> Operands {
    let dest = if dest == Reg::ZERO { Reg::DISCARD } else { dest };
    match right {
        Source::Reg(right) => Operands { dest: dest.0, left: left.0, right: right.0, constant: 0 },
        Source::Imm(constant) => Operands { dest: dest.0, left: left.0, right: 0, constant },
    }
}

fn branch(condition: Condition, link: Reg) -> Option<(Kind, Operands)> {
    let kind = match condition.comparison {
        _ if condition.is_always() && link == Reg::RA => Kind::Call,
        _ if link != Reg::ZERO => return None,
        _ if condition.is_always() => Kind::Jump,
        Comparison::Eq => Kind::BranchEq,
        Comparison::Ne => Kind::BranchNe,
        Comparison::Lt => Kind::BranchLt,
        Comparison::Ge => Kind::BranchGe,
        Comparison::Le => Kind::BranchLe,
        Comparison::Gt => Kind::BranchGt,
        Comparison::Below | Comparison::NotBelow => return None,
    };
    // The only constant that a branch compares with is zero, and so is register 0.
    Some((kind, operands(link, condition.left, condition.right)))
}

fn arithmetic(op: Alu, right: Source) -> Kind {
    let (with_register, with_constant) = match op {
        Alu::Add => (Kind::Add, Kind::AddConstant),
        Alu::AddTrapping => (Kind::AddTrapping, Kind::AddTrappingConstant),
        Alu::Sub => (Kind::Sub, Kind::Compute),
        Alu::SubTrapping => (Kind::SubTrapping, Kind::Compute),
        Alu::And => (Kind::And, Kind::AndConstant),
        Alu::Or => (Kind::Or, Kind::OrConstant),
        Alu::Xor => (Kind::Xor, Kind::XorConstant),
        Alu::Less => (Kind::Less, Kind::LessConstant),
        Alu::LessUnsigned => (Kind::LessUnsigned, Kind::LessUnsignedConstant),
        Alu::ShiftLeft => (Kind::Compute, Kind::ShiftLeft),
        Alu::ShiftRight => (Kind::Compute, Kind::ShiftRight),
        Alu::ShiftRightSigned => (Kind::Compute, Kind::ShiftRightSigned),
        Alu::Nor | Alu::RotateRight => (Kind::Compute, Kind::Compute),
    };
    if matches!(right, Source::Reg(_)) { with_register } else { with_constant }
}

/// The cell for an instruction that goes on to the next.
fn straight(op: Op) -> Option<(Kind, Operands)> {
    const ZERO: Source = Source::Imm(0);
    if op.address().is_some_and(|address| matches!(address.offset, Source::Reg(_))) {
        return None;
    }
    Some(match op {
        Op::Move { dest, source: Source::Reg(source) }
        | Op::Alu { op: Alu::Add, dest, left: Reg::ZERO, right: Source::Reg(source) } => {
            (Kind::AddConstant, operands(dest, source, ZERO))
        }
        Op::Move { dest, source: constant }
        | Op::Alu {
            op: Alu::Add | Alu::AddTrapping | Alu::Or,
            dest,
            left: Reg::ZERO,
            right: constant @ Source::Imm(_),
        } => (Kind::Constant, operands(dest, Reg::ZERO, constant)),
        Op::Alu { op, dest, left, right } => (arithmetic(op, right), operands(dest, left, right)),
        Op::Multiply { signed: true, accumulate: Accumulate::Replace, dest, left, right } => {
            (Kind::Multiply, operands(dest, left, Source::Reg(right)))
        }
        Op::Divide { signed: true, left, right } => (Kind::Divide, operands(Reg::ZERO, left, Source::Reg(right))),
        Op::Load { width, signed, dest, address } => {
            let kind = match (width, signed) {
                (Width::Byte, true) => Kind::LoadByte,
                (Width::Byte, false) => Kind::LoadByteUnsigned,
                (Width::Half, true) => Kind::LoadHalf,
                (Width::Half, false) => Kind::LoadHalfUnsigned,
                (Width::Word, _) => Kind::LoadWord,
                (Width::Double, _) => Kind::LoadDouble,
            };
            (kind, operands(dest, address.base, address.offset))
        }
        Op::Store { width, source, address } => {
            let kind = match width {
                Width::Byte => Kind::StoreByte,
                Width::Half => Kind::StoreHalf,
                Width::Word => Kind::StoreWord,
                Width::Double => Kind::StoreDouble,
            };
            (kind, Operands { right: source.0, ..operands(Reg::ZERO, address.base, address.offset) })
        }
        Op::Float(Format::Double, FloatOp::Binary { op, dest, left, right }) => {
            let kind = match op {
                FloatBinary::Add => Kind::AddDouble,
                FloatBinary::Sub => Kind::SubDouble,
                FloatBinary::Mul => Kind::MulDouble,
                FloatBinary::Div => Kind::Compute,
            };
            (kind, operands(dest, left, Source::Reg(right)))
        }
        Op::Float(Format::Double, FloatOp::Compare { test: FloatTest(12), flag, left, right }) => {
            (Kind::LessDouble, operands(flag, left, Source::Reg(right)))
        }
        Op::Syscall | Op::Branch { .. } | Op::JumpRegister { .. } => return None,
        _ => (Kind::Compute, operands(Reg::ZERO, Reg::ZERO, ZERO)),
    })
}
