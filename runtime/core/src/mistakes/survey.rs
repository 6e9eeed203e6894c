//! Facts about a whole program that one pass over its text can give.

use crate::isa::{self, Alu, FloatBinary, FloatOp, Op, Reg, RegSet, Source, Usage};
use crate::program::{Contents, Program, Variable};
use crate::services;
use crate::warning::{Check, Warning};

#[derive(Clone, Copy)]
pub struct WordFacts {
    pub op: Op,
    pub usage: Usage,
    /// The variable that the source instruction names, on the last word of its expansion.
    pub variable: Option<u32>,
    /// Whether some instruction calls this word.
    pub is_routine: bool,
    /// Whether it has a label, or is the target of a branch.
    pub is_target: bool,
    /// Whether it loads the number for a `syscall` that follows.
    pub is_service_number: bool,
}

pub struct Survey<'p> {
    pub program: &'p Program,
    pub words: Vec<WordFacts>,
    /// For each variable, the address just past its data. A label that nothing names does not end the variable before
    /// it, since that is how the rows of a table and the fields of a record are often written.
    pub ends: Vec<u32>,
    /// The registers that any instruction sets.
    pub written: RegSet,
    /// The registers that are set by something other than a multiplication. Any of these may be a count, a sum or a
    /// flag that relies on starting at zero, as registers do in every simulator but mipsy.
    pub may_start_at_zero: RegSet,
    /// The registers that are set, but read only to update themselves. One of them may be what a typo was meant to be.
    pub unused: RegSet,
    /// The registers that some instruction adds to.
    pub counters: RegSet,
    /// The registers that are stored somewhere other than the stack.
    pub stored: RegSet,
    /// Whether the program declares a number and never names it.
    pub has_unused_number: bool,
}

/// The constant that an instruction loads, if that is all that it does.
pub fn constant(op: Op) -> Option<u32> {
    match op {
        Op::Move { source: Source::Imm(value), .. }
        | Op::Alu { op: Alu::Add | Alu::AddTrapping | Alu::Or, left: Reg::ZERO, right: Source::Imm(value), .. } => {
            Some(value)
        }
        _ => None,
    }
}

impl<'p> Survey<'p> {
    pub fn new(program: &'p Program) -> Survey<'p> {
        let decode = |word: &crate::program::Word| {
            let op = isa::decode(word.bits, word.address);
            WordFacts {
                op,
                usage: op.usage(),
                variable: None,
                is_routine: false,
                is_target: false,
                is_service_number: false,
            }
        };
        let words = program.text.iter().map(decode).collect();
        let mut survey = Survey {
            program,
            words,
            ends: Vec::new(),
            written: RegSet::EMPTY,
            may_start_at_zero: RegSet::EMPTY,
            unused: RegSet::EMPTY,
            stored: RegSet::EMPTY,
            counters: RegSet::EMPTY,
            has_unused_number: false,
        };
        survey.find_targets();
        survey.find_variables();
        survey.find_writes();
        survey
    }

    pub fn at(&self, address: u32) -> Option<&WordFacts> {
        Some(&self.words[self.program.index_of(address)?])
    }

    pub fn variable(&self, id: u32) -> &'p Variable {
        &self.program.variables[id as usize]
    }

    /// A variable's name, in backquotes.
    pub fn name(&self, id: u32) -> String {
        self.label(self.variable(id).address)
    }

    /// The name of an address, in backquotes.
    pub fn label(&self, address: u32) -> String {
        format!("`{}`", self.program.name_of(address))
    }

    /// The variable whose data holds `address`.
    pub fn variable_at(&self, address: u32) -> Option<u32> {
        let variables = &self.program.variables;
        let id = variables.partition_point(|variable| variable.address <= address).checked_sub(1)?;
        (address - variables[id].address < variables[id].size).then_some(id as u32)
    }

    /// The warning for the word of text at `address`, if it is data. Words are spared, as they may be instructions.
    pub fn data_as_code(&self, address: u32) -> Option<Warning> {
        let id = self.variable_at(address).filter(|&id| self.variable(id).contents != Contents::Words)?;
        let message = format!("{} is data, but it is in the text segment, among the instructions", self.name(id));
        let warning =
            Warning { check: Check::DataInText, message, place: self.variable(id).place, tip: None, note: None };
        Some(warning.tip("put `.data` before the data, and `.text` before the instructions"))
    }

    /// Whether the program reads single characters. What it computes from those depends on what is typed.
    pub fn reads_characters(&self) -> bool {
        self.words.iter().any(|word| word.is_service_number && constant(word.op) == Some(services::READ_CHAR))
    }

    /// Whether the instruction before `address` can run on into it.
    pub fn is_fallen_into(&self, address: u32) -> bool {
        let before = address.wrapping_sub(if self.program.delay_slots { 8 } else { 4 });
        let number = self.at(address.wrapping_sub(8)).and_then(|word| constant(word.op));
        match self.at(before).map(|word| word.op) {
            None | Some(Op::JumpRegister { link: Reg::ZERO, .. }) => false,
            Some(Op::Branch { condition, link: Reg::ZERO, .. }) => !condition.is_always(),
            Some(Op::Syscall) => !matches!(number, Some(services::EXIT | services::EXIT_WITH_STATUS)),
            Some(_) => true,
        }
    }

    fn find_targets(&mut self) {
        let program = self.program;
        for index in program.symbols.iter().filter_map(|symbol| program.index_of(symbol.address)) {
            self.words[index].is_target = true;
        }
        for from in 0..self.words.len() {
            if let Op::Branch { target, link, .. } = self.words[from].op
                && let Some(index) = program.index_of(target)
            {
                self.words[index].is_target = true;
                self.words[index].is_routine |= link != Reg::ZERO && !program.is_startup(program.text[from].address);
            }
        }
    }

    fn find_variables(&mut self) {
        let (program, variables) = (self.program, &self.program.variables);
        let mut is_named = vec![false; variables.len()];
        for reference in &program.references {
            let Ok(id) = variables.binary_search_by_key(&reference.label, |variable| variable.address) else {
                continue;
            };
            is_named[id] = true;
            if let Some(index) = reference.word.and_then(|address| program.index_of(address)) {
                self.words[index].variable = Some(id as u32);
            }
        }
        self.has_unused_number = variables
            .iter()
            .zip(&is_named)
            .any(|(variable, is_named)| !is_named && variable.contents == Contents::Words);
        self.ends = variables.iter().map(|variable| variable.address.saturating_add(variable.size)).collect();
        for id in (1..variables.len()).rev() {
            let (this, before) = (&variables[id], &variables[id - 1]);
            if !is_named[id]
                && this.address.wrapping_sub(self.ends[id - 1]) < 8
                && this.contents.can_continue(before.contents)
            {
                self.ends[id - 1] = self.ends[id];
            }
        }
    }

    fn find_writes(&mut self) {
        let any_service = services::SERVICES.iter().fold(RegSet::EMPTY, |all, service| all | service.writes);
        let (mut number, mut has_product, mut read) =
            (None, false, RegSet::of(&[Reg::AT, Reg::V0, Reg::SP, Reg::FP, Reg::RA, Reg::HI, Reg::LO]));
        for index in 0..self.words.len() {
            let word = self.words[index];
            number = number.filter(|_| !word.is_target && !word.op.has_delay_slot());
            let mut writes = word.usage.writes;
            if word.op == Op::Syscall {
                let service = number.and_then(|(number, _)| services::find(number));
                writes = service.map_or(any_service, |service| service.writes);
                read |= service.map(|service| service.reads).unwrap_or_default();
                number.into_iter().for_each(|(_, loader): (u32, usize)| self.words[loader].is_service_number = true);
            } else if !self.program.is_startup(self.program.text[index].address) {
                self.unused |= writes;
            }
            if writes.contains(Reg::V0) {
                number = constant(word.op).map(|number| (number, index));
            }
            read |= word.usage.reads - writes;
            self.counters |= word.usage.reads & writes;
            if let Op::Store { source, address, .. } = word.op
                && address.base != Reg::SP
            {
                self.stored.insert(source);
            }
            let is_product = match word.op {
                Op::Multiply { .. } | Op::Float(_, FloatOp::Binary { op: FloatBinary::Mul, .. }) => true,
                Op::Move { source: Source::Reg(Reg::LO), .. } => has_product,
                _ => false,
            };
            if writes.contains(Reg::LO) {
                has_product = is_product;
            }
            self.written |= writes;
            if !is_product {
                self.may_start_at_zero |= writes;
            }
        }
        self.unused = self.unused - read;
    }
}
