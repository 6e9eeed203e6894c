//! The facts about a program that detection draws on, and a walk along its control flow.

use mipsc_core::isa::{Reg, RegSet};
use mipsc_core::services;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directives::Directive;
use crate::mnemonics::is_jump;
use crate::statement::{Body, Expression, Form, Name, Operand, Unit};

/// How far above a `syscall` the instruction that sets its number is looked for.
const LOOK_BACK: usize = 12;

pub struct Survey<'a, 's> {
    pub instructions: Vec<(&'static str, &'a [Operand<'s>])>,
    /// For each label, the position among the instructions of the one that follows it.
    pub labels: FxHashMap<Name<'s>, usize>,
    pub exported: FxHashSet<Name<'s>>,
    constants: FxHashMap<Name<'s>, i64>,
    /// The positions that `jal` goes to.
    routines: FxHashSet<usize>,
}

/// What a walk through the code came upon.
#[derive(Default)]
pub struct Walk {
    /// The positions of the jumps that return to the caller.
    pub returns: Vec<usize>,
    /// Whether it went past the last instruction.
    pub runs_off_the_end: bool,
    /// The positions that it passed, or called.
    pub reached: FxHashSet<usize>,
}

impl<'a, 's> Survey<'a, 's> {
    pub fn new(units: &'a [Unit<'s>]) -> Survey<'a, 's> {
        let (instructions, labels, exported, constants, routines) = Default::default();
        let mut survey = Survey { instructions, labels, exported, constants, routines };
        for statement in units.iter().filter(|unit| !unit.is_compiled).flat_map(|unit| &unit.statements) {
            match &statement.body {
                Body::Label(name) => drop(survey.labels.entry(*name).or_insert(survey.instructions.len())),
                Body::Instruction(mnemonic, operands) => survey.instructions.push((mnemonic, operands)),
                Body::Constant(name, value) => {
                    survey.constants.extend(survey.number(value).map(|number| (*name, number)))
                }
                Body::Directive(Directive::Global, items) => {
                    survey.exported.extend(items.iter().filter_map(|item| item.value.name()))
                }
                Body::Directive(..) => {}
            }
        }
        let calls = survey.instructions.iter().filter(|(mnemonic, _)| *mnemonic == "jal");
        survey.routines = calls.filter_map(|(_, operands)| survey.target(operands)).collect();
        survey
    }

    pub fn label(&self, name: &str) -> Option<usize> {
        self.labels.get(&Name::plain(name)).copied()
    }

    pub fn is_called(&self, position: usize) -> bool {
        self.routines.contains(&position)
    }

    pub fn number(&self, expression: &Expression) -> Option<i64> {
        match expression {
            Expression::Number(number) => Some(*number),
            _ => self.constants.get(&expression.name()?).copied(),
        }
    }

    pub fn target(&self, operands: &[Operand]) -> Option<usize> {
        let Form::Value(value) = &operands.last()?.form else { return None };
        self.labels.get(&value.name()?).copied()
    }

    /// The constant that the instruction at `position` loads, if that is what it does.
    pub fn constant(&self, position: usize) -> Option<u32> {
        let (mnemonic, operands) = self.instructions[position];
        match (mnemonic, operands.get(1..)?) {
            ("move", [Operand { form: Form::Register(Reg::ZERO), .. }]) => Some(0),
            ("li" | "la", [Operand { form: Form::Value(value), .. }])
            | (
                "add" | "addi" | "addu" | "addiu" | "or" | "ori",
                [Operand { form: Form::Register(Reg::ZERO), .. }, Operand { form: Form::Value(value), .. }],
            ) => Some(self.number(value)? as u32),
            _ => None,
        }
    }

    /// The service that the `syscall` at `position` asks for, if the lines just above it say.
    pub fn service(&self, position: usize) -> Option<u32> {
        let sets_v0 =
            |earlier: &usize| self.instructions[*earlier].1.first().and_then(Operand::register) == Some(Reg::V0);
        self.constant((0..position).rev().take(LOOK_BACK).find(sets_v0)?)
    }

    /// Whether the instruction after the one at `position` can run next, or after a call.
    pub fn goes_on(&self, position: usize) -> bool {
        match self.instructions[position].0 {
            "syscall" => !matches!(self.service(position), Some(services::EXIT | services::EXIT_WITH_STATUS)),
            mnemonic => !matches!(mnemonic, "j" | "jr" | "b"),
        }
    }

    /// Whether the program's first instruction leads to `main`. It does not if that would take a return from a routine
    /// which only ever ends the program.
    pub fn leads_to(&self, main: usize, from_first: &Walk) -> bool {
        let last = main.checked_sub(1).map(|last| self.instructions[last]);
        let callee = last.filter(|(mnemonic, _)| *mnemonic == "jal").and_then(|(_, operands)| self.target(operands));
        let is_dead_end = callee.map(|callee| self.walk(callee)).is_some_and(|walk| {
            let mut reached = walk.reached.iter().filter_map(|position| self.instructions.get(*position));
            !reached.any(|(mnemonic, _)| *mnemonic == "jr") && !walk.runs_off_the_end
        });
        let is_target = || self.instructions.iter().any(|(_, operands)| self.target(operands) == Some(main));
        from_first.reached.contains(&main) && (!is_dead_end || is_target())
    }

    /// Whether the program reads a line without ever giving its length, which is 0 in MARS and large in SPIM.
    pub fn leaves_length_unset(&self) -> bool {
        let mut operands = self.instructions.iter().flat_map(|(_, operands)| *operands);
        self.services().any(|number| number == services::READ_STRING)
            && !operands.any(|operand| operand.mentions(Reg::A1))
    }

    /// The services that the program asks for, where that is plain to see.
    pub fn services(&self) -> impl Iterator<Item = u32> {
        let calls = (0..self.instructions.len()).filter(|&position| self.instructions[position].0 == "syscall");
        calls
            .filter_map(|position| self.service(position))
            .filter(|&number| services::find(number).is_some_and(|service| !service.is_for_library()))
    }

    /// Follows control from `start`, stepping over calls but noting where they go.
    pub fn walk(&self, start: usize) -> Walk {
        let (mut walk, mut pending, mut visited) = (Walk::default(), vec![start], FxHashSet::default());
        // The registers that hold the return address, and each jump through a register.
        let (mut copies, mut jumps) = (RegSet::of(&[Reg::RA]), Vec::new());
        while let Some(position) = pending.pop() {
            walk.runs_off_the_end |= position == self.instructions.len();
            let Some(&(mnemonic, operands)) = self.instructions.get(position).filter(|_| visited.insert(position))
            else {
                continue;
            };
            match (mnemonic, operands.first().and_then(Operand::register)) {
                ("jr" | "j", Some(register)) => jumps.push((position, register)),
                ("jal" | "bal", _) => walk.reached.extend(self.target(operands)),
                _ if is_jump(mnemonic) => pending.extend(self.target(operands)),
                (_, Some(dest)) if operands[1..].iter().any(|source| source.register() == Some(Reg::RA)) => {
                    copies.insert(dest)
                }
                _ => {}
            }
            let goes_on = self.goes_on(position);
            // Falling into another routine mostly means that a call before it never returns.
            if goes_on && !self.routines.contains(&(position + 1)) {
                pending.push(position + 1);
            }
            walk.reached.insert(position + usize::from(goes_on));
        }
        walk.returns =
            jumps.into_iter().filter(|(_, register)| copies.contains(*register)).map(|jump| jump.0).collect();
        walk.reached.extend(visited);
        walk
    }
}
