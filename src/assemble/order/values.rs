//! Follows a function's values, reading straight down its text. That takes no notice of its branches, which is good
//! enough for the short stretches in which signs lie.

use std::ops::Range;

use mipsc_core::isa::{self, Alu, Op, Reg, Source, Unary, Width};
use mipsc_core::program::{Contents, Program};
use rustc_hash::FxHashMap;

/// A position in [`Function::nodes`].
pub type Value = usize;

/// A value plus a constant. A constant by itself has the value [`ZERO`].
pub type Sum = (Value, u32);

pub const ZERO: Value = 0;
/// `$sp` at the function's start.
pub const FRAME: Value = 1;
/// How far the first argument that is not in a register lies from that.
pub const STACK_ARGUMENTS: u32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Unknown,
    Alu(Alu, Value, Value),
    Loaded(Sum, Width),
    Received(Slot),
}

/// A word that one function can leave and another can find. A function is named by its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Argument { function: u32, position: u32 },
    Result { function: u32, position: u32 },
    Data { address: u32 },
}

/// A word in a row of them: memory, the arguments of one call, or the two registers for a result.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub at: Sum,
    /// Whether the value was put there, and not found there.
    pub is_written: bool,
}

/// Some of the bits of a value that was loaded.
#[derive(Clone, Copy)]
pub struct Field {
    pub unit: Value,
    /// Which of that value's bits are left.
    pub bits: u32,
    /// How far they have been shifted to the left.
    shift: i32,
}

impl Field {
    /// Whether the bits are side by side, at the bottom of the register.
    pub fn is_isolated(self) -> bool {
        let run = self.bits.unbounded_shr(self.bits.trailing_zeros());
        self.bits != 0 && self.shift + self.bits.trailing_zeros() as i32 == 0 && run & run.wrapping_add(1) == 0
    }

    fn shifted(self, amount: i32) -> Field {
        Field { shift: self.shift + amount, ..self }.masked(u32::MAX)
    }

    fn masked(self, mask: u32) -> Field {
        let distance = self.shift.unsigned_abs();
        let kept = if self.shift < 0 { mask.unbounded_shl(distance) } else { mask.unbounded_shr(distance) };
        Field { bits: self.bits & kept, ..self }
    }
}

pub struct Node {
    pub origin: Origin,
    pub sum: Sum,
    /// For a sum of a constant address and an index, that address.
    pub array: Option<u32>,
    pub field: Option<Field>,
    pub places: Vec<Place>,
}

/// One instruction, with the values that it met.
pub struct Step {
    pub word: usize,
    pub op: Op,
    /// The values of the registers that it reads, and of those that it writes, in order of register.
    pub read: Vec<Value>,
    pub written: Vec<Value>,
    pub address: Option<Sum>,
    /// For a store of an integer register, its value.
    pub stored: Option<Value>,
}

pub struct Call {
    pub word: usize,
    pub target: u32,
    /// The first words of its arguments.
    pub arguments: Vec<Option<Value>>,
}

impl Call {
    /// The target of a call through a pointer.
    pub const INDIRECT: u32 = 0;

    pub fn pair_at(&self, position: usize) -> Option<[Value; 2]> {
        Some([(*self.arguments.get(position)?)?, (*self.arguments.get(position + 1)?)?])
    }
}

/// A return at which both registers for a result hold something.
pub struct Return {
    pub word: usize,
    pub results: [Value; 2],
}

pub struct Function<'a> {
    pub program: &'a Program,
    pub address: u32,
    pub nodes: Vec<Node>,
    pub steps: Vec<Step>,
    pub calls: Vec<Call>,
    pub returns: Vec<Return>,
    registers: [Value; Reg::COUNT],
    /// The words that have been stored, and are not known to have changed since.
    memory: FxHashMap<Sum, Value>,
}

impl<'a> Function<'a> {
    pub fn follow(program: &'a Program, words: Range<usize>) -> Function<'a> {
        let address = program.text[words.start].address;
        let mut function = Function {
            program,
            address,
            nodes: Vec::new(),
            steps: Vec::new(),
            calls: Vec::new(),
            returns: Vec::new(),
            registers: [ZERO; Reg::COUNT],
            memory: FxHashMap::default(),
        };
        function.unknown();
        function.registers[Reg::SP.index()] = function.unknown();
        function.receive(Reg::A0, 4, |position| Slot::Argument { function: address, position });
        let mut waiting = None;
        let mut body = FRAME;
        for word in words {
            let op = isa::decode(program.text[word].bits, program.text[word].address);
            function.step(word, op);
            let jump = if program.delay_slots { waiting.replace((word, op)) } else { Some((word, op)) };
            // The code after a return belongs to the function's body, where its frame is still open.
            let pointer = function.registers[Reg::SP.index()];
            body = if (function.nodes[pointer].sum.1 as i32) < 0 { pointer } else { body };
            match jump {
                Some((word, Op::Branch { target, link: Reg::RA, .. })) => function.call(word, target),
                Some((word, Op::Branch { target, .. })) if program.is_library(target) => function.call(word, target),
                Some((word, Op::JumpRegister { link: Reg::RA, .. })) => function.call(word, Call::INDIRECT),
                Some((word, Op::JumpRegister { target: Reg::RA, .. })) => {
                    if let [Some(first), Some(second)] = function.pass(Reg::V0, 2)[..] {
                        function.returns.push(Return { word, results: [first, second] });
                    }
                    function.forget_temporaries();
                }
                _ => {}
            }
            if jump.is_some_and(|(_, jump)| jump.has_delay_slot()) {
                function.registers[Reg::SP.index()] = body;
            }
        }
        function
    }

    pub fn constant(&self, value: Value) -> Option<u32> {
        let (base, offset) = self.nodes[value].sum;
        (base == ZERO).then_some(offset)
    }

    /// The same, or else what the word that it was loaded from holds when the program starts.
    pub fn likely_constant(&self, value: Value) -> Option<u32> {
        match self.nodes[value].origin {
            Origin::Loaded(address, Width::Word) => self.word_as_written(self.first_address(address)?),
            _ => self.constant(value),
        }
    }

    /// The data from an address on, if the source has it in the given form. Anything else was laid out in an order.
    pub fn data_at(&self, address: u32, contents: Contents) -> Option<&'a [u8]> {
        let variables = &self.program.variables;
        let variable = variables[..variables.partition_point(|variable| variable.address <= address)].last()?;
        self.program.initial_bytes(address).filter(|_| variable.contents == contents)
    }

    pub fn word_as_written(&self, address: u32) -> Option<u32> {
        Some(u32::from_le_bytes(*self.data_at(address, Contents::Words)?.first_chunk()?))
    }

    pub fn string_at(&self, address: u32) -> Option<&'a [u8]> {
        self.program.initial_bytes(address)?.split(|&byte| byte == 0).next()
    }

    /// The address itself if it is constant, and that of the first element if it is an array's.
    pub fn first_address(&self, (base, offset): Sum) -> Option<u32> {
        Some(if base == ZERO { offset } else { self.nodes[base].array?.wrapping_add(offset) })
    }

    fn add(&mut self, origin: Origin, sum: Option<Sum>) -> Value {
        self.nodes.push(Node {
            origin,
            sum: sum.unwrap_or((self.nodes.len(), 0)),
            array: None,
            field: None,
            places: Vec::new(),
        });
        self.nodes.len() - 1
    }

    fn unknown(&mut self) -> Value {
        self.add(Origin::Unknown, None)
    }

    fn get(&mut self, source: Source) -> Value {
        let register = match source {
            Source::Imm(bits) => return self.add(Origin::Unknown, Some((ZERO, bits))),
            Source::Reg(Reg::ZERO) => return self.get(Source::Imm(0)),
            Source::Reg(register) => register.index(),
        };
        if self.registers[register] == ZERO {
            self.registers[register] = self.unknown();
        }
        self.registers[register]
    }

    fn put(&mut self, value: Value, at: Sum, is_written: bool) {
        /// A value that is used all over says nothing by where it is put.
        const MOST_PLACES: usize = 8;
        let places = &mut self.nodes[value].places;
        places.extend((places.len() < MOST_PLACES).then_some(Place { at, is_written }));
    }

    /// Gives a row of registers new values from elsewhere.
    fn receive(&mut self, first: Reg, count: u8, slot_at: impl Fn(u32) -> Slot) {
        let row = self.unknown();
        for position in 0..count {
            let value = self.add(Origin::Received(slot_at(position.into())), None);
            self.registers[usize::from(first.0 + position)] = value;
            self.put(value, (row, 4 * u32::from(position)), false);
        }
    }

    fn pass(&mut self, first: Reg, count: u8) -> Vec<Option<Value>> {
        let row = self.unknown();
        let values: Vec<Value> = self.registers[first.index()..][..count.into()].to_vec();
        values
            .iter()
            .zip(0..)
            .filter(|(value, _)| **value != ZERO)
            .for_each(|(&value, position)| self.put(value, (row, 4 * position), true));
        values.into_iter().map(|value| (value != ZERO).then_some(value)).collect()
    }

    fn call(&mut self, word: usize, target: u32) {
        const MOST_ARGUMENTS: u32 = 16;
        let mut arguments = self.pass(Reg::A0, 4);
        let (base, offset) = self.nodes[self.registers[Reg::SP.index()]].sum;
        arguments.extend(
            (4..MOST_ARGUMENTS).map(|position| self.memory.get(&(base, offset.wrapping_add(4 * position))).copied()),
        );
        self.calls.push(Call { word, target, arguments });
        self.forget_temporaries();
        self.receive(Reg::V0, 2, |position| Slot::Result { function: target, position });
    }

    fn forget_temporaries(&mut self) {
        self.registers[Reg::AT.index()..16].fill(ZERO);
        self.registers[Reg::float(0).index()..Reg::float(20).index()].fill(ZERO);
    }

    /// What is left of a loaded value after an operation on it.
    fn field_after(&self, op: Op, read: &[Value]) -> Option<Field> {
        let field = read.iter().find_map(|&value| self.nodes[value].field)?;
        let constant = |right: Source| match right {
            Source::Imm(bits) => Some(bits),
            Source::Reg(_) => read.iter().find_map(|&value| self.constant(value)),
        };
        Some(match op {
            Op::Alu { op: Alu::And, right, .. } => field.masked(constant(right)?),
            Op::Alu { op: Alu::ShiftLeft, right: Source::Imm(amount), .. } => field.shifted(amount as i32),
            Op::Alu { op: Alu::ShiftRight | Alu::ShiftRightSigned, right: Source::Imm(amount), .. } => {
                field.shifted(-(amount as i32))
            }
            Op::Extract { position, mask, .. } => field.shifted(-i32::from(position)).masked(mask),
            Op::Unary { op: Unary::ExtendHalf, .. } => field.masked(0xffff),
            _ => return None,
        })
    }

    fn alu(&mut self, op: Alu, left: Value, right: Value) -> Value {
        let (base, offset) = self.nodes[left].sum;
        let sum = match (op, self.constant(left), self.constant(right)) {
            (Alu::Add | Alu::Or, Some(0), None) => return right,
            (Alu::Add | Alu::Or, _, Some(0)) => return left,
            (Alu::Add, _, Some(addend)) => Some((base, offset.wrapping_add(addend))),
            (Alu::Or, Some(high), Some(low)) => Some((ZERO, high | low)),
            _ => None,
        };
        let value = self.add(Origin::Alu(op, left, right), sum);
        let as_array = |side: Value| {
            self.first_address(self.nodes[side].sum).filter(|&address| self.program.layout.data.contains(address))
        };
        self.nodes[value].array = as_array(left).or(as_array(right)).filter(|_| op == Alu::Add && sum.is_none());
        value
    }

    fn load(&mut self, address: Sum, width: Width) -> Value {
        let known = self.memory.get(&address).copied().filter(|_| width == Width::Word);
        let value = known.unwrap_or_else(|| self.add(Origin::Loaded(address, width), None));
        if known.is_none() {
            self.nodes[value].field = Some(Field { unit: value, bits: u32::MAX >> (32 - 8 * width as u32), shift: 0 });
        }
        if width == Width::Word {
            self.put(value, address, false);
            // A pointer that is loaded again and again, as unoptimised code does, is still the same pointer.
            self.memory.insert(address, value);
        }
        value
    }

    fn step(&mut self, word: usize, op: Op) {
        let usage = op.usage();
        let read: Vec<Value> = usage.reads.iter().map(|register| self.get(Source::Reg(register))).collect();
        let address = op.address().map(|address| {
            let [base, offset] = [Source::Reg(address.base), address.offset].map(|source| self.get(source));
            let sum = self.alu(Alu::Add, base, offset);
            self.nodes[sum].sum
        });
        let mut stored = None;
        let result = match (op, address) {
            (Op::Move { source, .. }, _) => Some(self.get(source)),
            (Op::Alu { op, left, right, .. }, _) => {
                let [left, right] = [Source::Reg(left), right].map(|source| self.get(source));
                Some(self.alu(op, left, right))
            }
            (Op::Load { width, .. }, Some(address)) if width != Width::Double => Some(self.load(address, width)),
            (Op::Store { width, source, .. }, Some(address)) => {
                let value = self.get(Source::Reg(source));
                stored = source.is_integer().then_some(value);
                self.memory.remove(&(address.0, address.1 & !3));
                if width == Width::Word {
                    self.put(value, address, true);
                    self.memory.insert(address, value);
                } else if width == Width::Double {
                    self.memory.remove(&(address.0, address.1.wrapping_add(4)));
                }
                None
            }
            _ => None,
        };
        let written: Vec<Value> = usage.writes.iter().map(|_| result.unwrap_or_else(|| self.unknown())).collect();
        if let (Some(field), Some(&value)) = (self.field_after(op, &read), written.first()) {
            self.nodes[value].field = Some(field);
        }
        usage.writes.iter().zip(&written).for_each(|(register, &value)| self.registers[register.index()] = value);
        self.steps.push(Step { word, op, read, written, address, stored });
    }
}
