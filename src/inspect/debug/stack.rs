//! The stack, by frames.
//!
//! Each call notes `$sp`, so the frames' bounds are exact. What a slot holds is read from the routine's code, along
//! the shortest path from its start to where it is now.

use std::collections::{BTreeMap, HashMap, VecDeque};

use mipsc_core::isa::{Alu, Op, Reg, Source, Width};
use mipsc_core::program::Program;
use mipsc_core::sanitize::SAVED;

use super::session::Session;

/// A routine that is larger than this has no names for its slots.
const MOST_WORDS_SEARCHED: usize = 20_000;

/// A routine in progress.
pub struct Frame {
    pub name: String,
    routine: u32,
    /// The instruction that is next, or else the call that has yet to return.
    pub pc: u32,
    /// Its own `$sp`, and its caller's.
    pub bottom: u32,
    pub top: u32,
}

/// One word of a frame.
pub struct Slot {
    pub address: u32,
    /// `saved $ra`, say, or only a register's name if the routine had changed that before it stored it.
    pub holds: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// The register still holds what the caller left in it.
    Callers,
    Constant(u32),
    /// This far from the caller's `$sp`.
    Stack(u32),
    Unknown,
}

/// The instructions from a routine's start up to an address, passing over calls.
fn path(program: &Program, routine: u32, goal: u32) -> Vec<u32> {
    let step = if program.delay_slots { 8 } else { 4 };
    let mut came_from = HashMap::from([(routine, routine)]);
    let mut waiting = VecDeque::from([routine]);
    while let Some(at) = waiting.pop_front().filter(|_| came_from.len() < MOST_WORDS_SEARCHED) {
        let next = match program.op_at(at) {
            _ if at == goal => break,
            Some(op) if op.is_call() => [Some(at + 4), None],
            Some(Op::Branch { condition, target, .. }) => [(!condition.is_always()).then_some(at + step), Some(target)],
            Some(Op::JumpRegister { .. }) | None => [None, None],
            Some(_) => [Some(at + 4), None],
        };
        for next in next.into_iter().flatten() {
            came_from.entry(next).or_insert_with(|| {
                waiting.push_back(next);
                at
            });
        }
    }
    // Where a jump through a table hides the way, the routine's first straight run still has its saves.
    if !came_from.contains_key(&goal) {
        let is_straight = |&at: &u32| program.op_at(at).is_some_and(|op| !op.has_delay_slot());
        return (routine..).step_by(4).take(MOST_WORDS_SEARCHED).take_while(is_straight).collect();
    }
    let earlier = |at: &u32| (*at != routine).then(|| came_from[at]);
    let mut path: Vec<u32> = std::iter::successors(earlier(&goal), earlier).collect();
    path.reverse();
    let slot = |at: u32| program.op_at(at).filter(|op| program.delay_slots && op.has_delay_slot() && !op.is_call());
    path.into_iter().flat_map(|at| [Some(at), slot(at).map(|_| at + 4)]).flatten().collect()
}

/// What the routine has stored at each distance from its caller's `$sp`.
fn stored(program: &Program, routine: u32, pc: u32) -> BTreeMap<u32, String> {
    let mut names = BTreeMap::new();
    let mut values = [Value::Callers; Reg::COUNT];
    values[Reg::ZERO.index()] = Value::Constant(0);
    values[Reg::SP.index()] = Value::Stack(0);
    for op in path(program, routine, pc).into_iter().filter_map(|at| program.op_at(at)) {
        let of = |source: Source| match source {
            Source::Reg(register) => values[register.index()],
            Source::Imm(constant) => Value::Constant(constant),
        };
        let result = match op {
            Op::Move { source, .. } => of(source),
            Op::Alu { op, left, right, .. } => combine(op, of(Source::Reg(left)), of(right)),
            Op::Store { source, address, width: width @ (Width::Word | Width::Double) } => {
                if let Value::Stack(offset) = combine(Alu::Add, of(Source::Reg(address.base)), of(address.offset)) {
                    let is_kept = source == Reg::RA || source.is_float() || SAVED.contains(&source);
                    let prefix = if is_kept && values[source.index()] == Value::Callers { "saved " } else { "" };
                    let words = (0..width as u32).step_by(4).filter(|_| source != Reg::ZERO);
                    names.extend(words.map(|part| (offset.wrapping_add(part), format!("{prefix}{source}"))));
                }
                continue;
            }
            _ => Value::Unknown,
        };
        let result = if result == Value::Callers { Value::Unknown } else { result };
        op.usage().writes.iter().for_each(|register| values[register.index()] = result);
    }
    names
}

fn combine(op: Alu, left: Value, right: Value) -> Value {
    use Value::{Constant, Stack};
    match (op, left, right) {
        (Alu::Add | Alu::AddTrapping | Alu::Or, same, Constant(0)) => same,
        (Alu::Add | Alu::AddTrapping | Alu::Or, Constant(0), same) => same,
        (Alu::Add | Alu::AddTrapping, Stack(offset), Constant(more)) => Stack(offset.wrapping_add(more)),
        (Alu::Sub | Alu::SubTrapping, Stack(offset), Constant(less)) => Stack(offset.wrapping_sub(less)),
        (Alu::Or, Constant(high), Constant(low)) => Constant(high | low),
        _ => Value::Unknown,
    }
}

impl Frame {
    /// How many words it has.
    pub fn size(&self) -> u32 {
        self.top.saturating_sub(self.bottom) / 4
    }

    /// Its first words, from its `$sp` up.
    pub fn slots(&self, program: &Program, most: u32) -> Vec<Slot> {
        let mut names = if self.size() > 0 { stored(program, self.routine, self.pc) } else { BTreeMap::new() };
        let addresses = (0..self.size().min(most)).map(|number| self.bottom + 4 * number);
        addresses.map(|address| Slot { address, holds: names.remove(&address.wrapping_sub(self.top)) }).collect()
    }
}

impl Session<'_> {
    /// Each routine in progress, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        let machine = self.machine();
        let program = machine.program;
        let calls = self.calls().frames.iter().rev();
        let entries = calls.clone().map(|call| (call.routine, call.stack_pointer));
        let places = calls.map(|call| (call.call, call.stack_pointer));
        let frame = |((routine, top), (pc, bottom))| {
            let name = Some(program.name_of(routine)).filter(|name| !name.starts_with("0x"));
            Frame { name: name.unwrap_or_else(|| "the program".to_owned()), routine, pc, bottom, top }
        };
        entries
            .chain([(program.entry, self.first_stack_pointer)])
            .zip([(machine.pc, machine.memory.get(Reg::SP))].into_iter().chain(places))
            .filter(|(_, (pc, _))| !program.is_startup(*pc))
            .map(frame)
    }
}
