//! Which simulator a program was written for.

use std::collections::{HashMap, HashSet};

use mipsc_core::dialect::Simulator;
use mipsc_core::isa::Reg;
use mipsc_core::services;

use super::dialect::Syntax;
use super::layout::Directive;
use super::parse::{Body, Expression, Form, Name, Operand, Statement};
use super::source::Sources;

pub struct Detection {
    pub syntax: Syntax,
    pub reason: String,
    /// A MARS program that only works with MARS's "start at main" setting.
    pub starts_at_main: bool,
}

const MAIN: Name = Name { text: "main", scope: 0 };

/// What the rules ask about a program.
struct Survey<'a, 's> {
    instructions: Vec<(&'static str, &'a [Operand<'s>])>,
    /// Each label's position among the instructions.
    labels: HashMap<Name<'s>, usize>,
    constants: HashMap<Name<'s>, i64>,
    has_constants: bool,
    exports_main: bool,
    directives: HashSet<&'s str>,
    /// The positions that `jal` goes to.
    routines: HashSet<usize>,
}

/// What a walk through the code came upon.
#[derive(Default)]
struct Walk {
    returns: bool,
    reached: HashSet<usize>,
}

impl<'a, 's> Survey<'a, 's> {
    fn new(units: &'a [Vec<Statement<'s>>], sources: &'s Sources) -> Survey<'a, 's> {
        let (instructions, labels, constants, directives, routines) = Default::default();
        let mut survey =
            Survey { instructions, labels, constants, has_constants: false, exports_main: false, directives, routines };
        for statement in units.iter().flatten() {
            match &statement.body {
                Body::Label(name) => drop(survey.labels.entry(*name).or_insert(survey.instructions.len())),
                Body::Instruction(mnemonic, operands) => survey.instructions.push((mnemonic, operands)),
                Body::Constant(name, value) => {
                    survey.has_constants = true;
                    survey.constants.extend(survey.number(value).map(|number| (*name, number)));
                }
                Body::Directive(directive, items) => {
                    survey.directives.insert(sources.text(statement.span));
                    survey.exports_main |=
                        *directive == Directive::Global && items.iter().any(|item| item.value.name() == Some(MAIN));
                }
            }
        }
        let calls = survey.instructions.iter().filter(|(mnemonic, _)| *mnemonic == "jal");
        survey.routines = calls.filter_map(|(_, operands)| survey.target(operands)).collect();
        survey
    }

    fn number(&self, expression: &Expression) -> Option<i64> {
        match expression {
            Expression::Number(number) => Some(*number),
            _ => self.constants.get(&expression.name()?).copied(),
        }
    }

    fn target(&self, operands: &[Operand]) -> Option<usize> {
        let Form::Value(value) = &operands.last()?.form else { return None };
        self.labels.get(&value.name()?).copied()
    }

    /// The service that the `syscall` at `position` asks for, if the lines just above it say.
    fn service(&self, position: usize) -> Option<u32> {
        let sets_v0 = |(_, operands): &&(&str, &[Operand])| {
            matches!(operands.first(), Some(Operand { form: Form::Register(Reg::V0), .. }))
        };
        let (mnemonic, operands) = self.instructions[..position].iter().rev().take(12).find(sets_v0)?;
        match (*mnemonic, &operands[1..]) {
            ("li" | "la", [Operand { form: Form::Value(value), .. }])
            | (
                "add" | "addi" | "addu" | "addiu" | "or" | "ori",
                [Operand { form: Form::Register(Reg::ZERO), .. }, Operand { form: Form::Value(value), .. }],
            ) => u32::try_from(self.number(value)?).ok(),
            _ => None,
        }
    }

    /// Follows control from `start`, stepping over calls but noting where they go.
    fn walk(&self, start: usize) -> Walk {
        let (mut walk, mut pending, mut visited) = (Walk::default(), vec![start], HashSet::new());
        while let Some(position) = pending.pop() {
            let Some(&(mnemonic, operands)) = self.instructions.get(position).filter(|_| visited.insert(position))
            else {
                continue;
            };
            let is_indirect =
                matches!(mnemonic, "jr" | "j") && matches!(operands, [Operand { form: Form::Register(_), .. }]);
            walk.returns |= is_indirect && matches!(operands[0].form, Form::Register(Reg::RA));
            match mnemonic {
                "jal" | "bal" => walk.reached.extend(self.target(operands)),
                _ if mnemonic.starts_with(['b', 'j']) => pending.extend(self.target(operands)),
                _ => {}
            }
            let exits = mnemonic == "syscall"
                && matches!(self.service(position), Some(services::EXIT | services::EXIT_WITH_STATUS));
            // Falling into another routine mostly means that a call before it never returns.
            if !(exits || matches!(mnemonic, "j" | "jr" | "b") || self.routines.contains(&(position + 1))) {
                pending.push(position + 1);
            }
            walk.reached.insert(position + usize::from(!exits && !matches!(mnemonic, "j" | "jr" | "b")));
        }
        walk.reached.extend(visited);
        walk
    }

    fn uses(&self, mnemonics: &[&str]) -> Option<String> {
        self.instructions
            .iter()
            .find(|(mnemonic, _)| mnemonics.contains(mnemonic))
            .map(|(mnemonic, _)| format!("it uses `{mnemonic}`"))
    }

    fn has_directive(&self, names: &[&str]) -> Option<String> {
        names.iter().find(|name| self.directives.contains(*name)).map(|name| format!("it uses `{name}`"))
    }

    fn mars_service(&self) -> Option<String> {
        let calls = (0..self.instructions.len()).filter(|&position| self.instructions[position].0 == "syscall");
        let number = calls
            .filter_map(|position| self.service(position))
            .find(|&number| number >= 30 && services::find(number).is_some())?;
        Some(format!("it uses service {number}"))
    }
}

/// Applies the rules of docs/dialects.md, in order. `mars_directive` is the first `.macro`,
/// `.eqv` or `.include`.
pub fn detect(units: &[Vec<Statement>], sources: &Sources, mars_directive: Option<&str>) -> Detection {
    let survey = Survey::new(units, sources);
    let main = survey.labels.get(&MAIN).copied();
    let main_returns = main.is_some_and(|main| survey.walk(main).returns);
    let from_first = survey.walk(0);
    let is_bypassed = main.is_some_and(|main| !from_first.reached.contains(&main));
    let is_dot_s = sources.files.iter().all(|file| file.name.ends_with(".s"));
    let spim_directive = survey.has_directive(&[".set", ".ent", ".end", ".rdata", ".frame"]);
    let when = |holds: bool, reason: &str| holds.then(|| reason.to_owned());
    let (mars, spim, mipsy) =
        (Syntax::union(Simulator::Mars), Syntax::union(Simulator::Spim), Syntax::union(Simulator::Mipsy));
    let looks_like_mipsy =
        is_dot_s && spim_directive.is_none() && !survey.exports_main && (main == Some(0) || survey.has_constants);
    let rules = [
        (
            Syntax::compiled(),
            survey.has_directive(&[".module", ".nan", ".gnu_attribute", ".ident"]).filter(|_| main.is_some()),
        ),
        (
            mars,
            mars_directive
                .map(|name| format!("it uses `{name}`"))
                .or_else(|| survey.uses(&["subi", "subiu"]))
                .or_else(|| survey.mars_service()),
        ),
        (spim, when(survey.labels.contains_key(&Name { text: "__start", scope: 0 }), "it defines `__start`")),
        (mars, when(main.is_none(), "it has no `main`")),
        (mipsy, survey.uses(&["push", "pop", "begin", "end"])),
        (mipsy, when(main_returns && looks_like_mipsy, "`main` returns and is not `.globl`")),
        (spim, when(main_returns, "`main` returns")),
        (spim, when(is_bypassed, "the first instruction does not lead to `main`")),
        (spim, when(survey.has_constants, "it defines a constant with `=`")),
        (spim, spim_directive.or_else(|| survey.uses(&["rfe", "li.s", "li.d"]))),
    ];
    let chosen = rules.into_iter().find_map(|(syntax, reason)| Some((syntax, reason?)));
    let (syntax, reason) = chosen.unwrap_or_else(|| (mars, "nothing points to another simulator".to_owned()));
    Detection { syntax, reason, starts_at_main: is_bypassed && from_first.returns }
}
