//! Keeps in the host's floating-point registers those singles that the program passes through integer ones.
//!
//! ```text
//! b0:                       │ b0:
//!   v1 = get $a0            │   v1 = get $a0
//!   v2 = load.word v1       │   v2:f32 = load.word v1
//!   goto b1(v2)             │   v3 = bitcast v2
//! b1(v3):                   │   v4:f32 = bitcast v3
//!   v4 = xor v3, 0x80000000 │   goto b1(v4)
//!   v5:f32 = bitcast v4     │ b1(v5:f32):
//!   set $f0, v5             │   v6 = bitcast v5
//!   goto b1(v4)             │   v7 = xor v6, 0x80000000
//!                           │   v8:f32 = bitcast v7
//!                           │   set $f0, v8
//!                           │   v9:f32 = bitcast v7
//!                           │   goto b1(v9)
//! ```
//!
//! gcc negates a single in an integer register, and so leaves many there. Each move between the two kinds of register
//! takes the host several cycles. The pass only adds conversions, and `simplify` then cancels them in pairs.

use mipsc_core::isa::Width;

use crate::translate::ir::{Binary, BlockId, End, Function, Inst, Type, Unary, Value};

/// Whether a value is a word that could as well have been made as a single.
fn may_be_single(function: &Function, value: Value) -> bool {
    let is_mask = |mask: Value, bits: u64| function.bits(mask) == Some(bits);
    function[value].ty == Type::I32
        && match function[value].inst {
            Inst::Parameter | Inst::Select(..) | Inst::Unary(Unary::Bitcast, _) => true,
            Inst::Load { width, .. } => width == Width::Word,
            Inst::Binary(Binary::Xor, _, mask) => is_mask(mask, 0x8000_0000),
            Inst::Binary(Binary::And, _, mask) => is_mask(mask, 0x7fff_ffff),
            _ => false,
        }
}

/// Words that flow into one another form a *web*. All of a web must have one type, or its loops would convert.
struct Webs<'a> {
    function: &'a Function,
    neighbours: Vec<Vec<Value>>,
    /// Words that meet floating-point arithmetic, and words that meet integer arithmetic.
    floats: Vec<Value>,
    integers: Vec<Value>,
}

impl Webs<'_> {
    fn flow(&mut self, from: Value, to: Value) {
        if may_be_single(self.function, from) {
            self.neighbours[from.index()].push(to);
            self.neighbours[to.index()].push(from);
        } else if self.function[from].inst.is_pure() || matches!(self.function[from].inst, Inst::Load { .. }) {
            self.integers.push(to);
        }
    }

    fn visit(&mut self, value: Value) {
        let is_member = may_be_single(self.function, value);
        match self.function[value].inst {
            Inst::Unary(Unary::Bitcast, source) => self.floats.push(if is_member { value } else { source }),
            Inst::Select(condition, yes, no) if is_member => {
                self.integers.push(condition);
                self.flow(yes, value);
                self.flow(no, value);
            }
            Inst::Binary(_, source, _) if is_member => self.flow(source, value),
            Inst::Store { width: Width::Word, address, .. } => self.integers.push(address),
            Inst::Set(..) | Inst::Argument(..) => {}
            inst => self.integers.extend(inst.operands()),
        }
    }

    /// For each value, whether it is in the web of one of these.
    fn reached_from(&self, starts: &[Value]) -> Vec<bool> {
        let mut is_reached = vec![false; self.neighbours.len()];
        let mut pending: Vec<Value> = starts.iter().copied().filter(|&it| may_be_single(self.function, it)).collect();
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut is_reached[value.index()], true) {
                pending.extend(&self.neighbours[value.index()]);
            }
        }
        is_reached
    }
}

/// For each value, whether its web meets floating-point arithmetic and no other.
fn find(function: &Function, blocks: &[BlockId]) -> Vec<bool> {
    let neighbours = vec![Vec::new(); function.values.len()];
    let mut webs = Webs { function, neighbours, floats: Vec::new(), integers: Vec::new() };
    function.insts_of(blocks).for_each(|value| webs.visit(value));
    for &block in blocks {
        match &function.blocks[block].end {
            End::Goto(next, arguments) => {
                let passed = arguments.iter().zip(&function.blocks[*next].parameters);
                passed.for_each(|(&argument, &parameter)| webs.flow(argument, parameter));
            }
            end => webs.integers.extend(end.operands()),
        }
    }
    let both = webs.reached_from(&webs.floats).into_iter().zip(webs.reached_from(&webs.integers));
    both.map(|(is_float, is_integer)| is_float && !is_integer).collect()
}

fn as_single(function: &mut Function, block: BlockId, word: Value, address: u32) -> Value {
    function.append(block, Inst::Unary(Unary::Bitcast, word), Type::F32, address)
}

/// Makes a word into a conversion of the single that replaces it, at the end of a block.
fn derive(function: &mut Function, block: BlockId, word: Value, single: Value) {
    function[word].inst = Inst::Unary(Unary::Bitcast, single);
    function.blocks[block].insts.push(word);
}

fn convert_arguments(function: &mut Function, block: BlockId, is_single: &[bool]) {
    let End::Goto(next, mut arguments) = function.blocks[block].end.clone() else { return };
    for (argument, parameter) in arguments.iter_mut().zip(function.blocks[next].parameters.clone()) {
        if is_single[parameter.index()] {
            *argument = as_single(function, block, *argument, function.blocks[block].address);
        }
    }
    function.blocks[block].end = End::Goto(next, arguments);
}

fn convert_definitions(function: &mut Function, block: BlockId, is_single: &[bool]) {
    let is_single = |value: Value| is_single.get(value.index()) == Some(&true);
    let insts = std::mem::take(&mut function.blocks[block].insts);
    for parameter in std::mem::take(&mut function.blocks[block].parameters) {
        if is_single(parameter) {
            let single = function.add_parameter(block, Type::F32);
            derive(function, block, parameter, single);
        } else {
            function.blocks[block].parameters.push(parameter);
        }
    }
    for value in insts {
        let address = function[value].address;
        match function[value].inst {
            load @ Inst::Load { .. } if is_single(value) => {
                let single = function.append(block, load, Type::F32, address);
                derive(function, block, value, single);
            }
            Inst::Select(condition, yes, no) if is_single(value) => {
                let [yes, no] = [yes, no].map(|word| as_single(function, block, word, address));
                let single = function.append(block, Inst::Select(condition, yes, no), Type::F32, address);
                derive(function, block, value, single);
            }
            Inst::Store { width, address: place, value: word, proven } if is_single(word) => {
                let single = as_single(function, block, word, address);
                function[value].inst = Inst::Store { width, address: place, value: single, proven };
                function.blocks[block].insts.push(value);
            }
            _ => function.blocks[block].insts.push(value),
        }
    }
}

/// Whether there was anything to do.
pub fn retype(function: &mut Function) -> bool {
    if function.values.iter().all(|value| value.ty != Type::F32) {
        return false;
    }
    let blocks = function.order().blocks;
    let is_single = find(function, &blocks);
    blocks.iter().for_each(|&block| convert_arguments(function, block, &is_single));
    blocks.iter().for_each(|&block| convert_definitions(function, block, &is_single));
    is_single.contains(&true)
}
