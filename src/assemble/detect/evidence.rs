//! What rules a simulator out: anything in the program that it could not assemble, start or serve.

use mipsc_core::dialect::{Rules, Simulator};
use mipsc_core::isa::Reg;

use super::survey::Survey;
use crate::dialect::{COMPILERS, EVERY, MARS, MIPSY, SPIM};
use crate::directives::{self, Directive, Segment};
use crate::mnemonics::{self, is_jump};
use crate::source::Sources;
use crate::statement::{Body, Form, Item, Operand, Unit};

/// The simulators that could still have run the program.
pub struct Candidates {
    pub set: u8,
    /// The last fact that narrowed the set.
    pub reason: Option<String>,
}

impl Candidates {
    /// Keeps only the `owners`. A fact that would leave nobody is passed over: the program mixes
    /// dialects, which `auto` allows, and the earlier facts are the surer ones.
    pub fn keep(&mut self, owners: u8, reason: impl FnOnce() -> String) {
        if self.set & owners != 0 && self.set & owners != self.set {
            self.set &= owners;
            self.reason = Some(reason());
        }
    }
}

/// The simulators that take these operands for an instruction that all of them have.
fn owners_of_form(survey: &Survey, mnemonic: &str, operands: &[Operand]) -> u8 {
    let is_register = |position: usize| operands.get(position).and_then(Operand::register).is_some();
    let last = operands.last().filter(|last| matches!(last.form, Form::Value(_))).and_then(Operand::expression);
    let number = last.and_then(|value| survey.number(value));
    match (mnemonic, operands.len()) {
        _ if operands.iter().any(|operand| operand.register().is_some_and(Reg::is_float)) => MARS | SPIM,
        ("j" | "jal", 1) if is_register(0) => SPIM,
        ("sll" | "srl" | "sra", 3) if is_register(2) => SPIM,
        ("sllv" | "srlv" | "srav", 3) if last.is_some() => SPIM,
        ("bal" | "rfe" | "beql" | "bnel", _) => SPIM | MIPSY,
        ("add" | "addu" | "sub" | "subu" | "addi" | "addiu", 2) if last.is_some() => SPIM | MIPSY,
        ("add" | "addu" | "sub" | "subu" | "mul", 2) => MIPSY,
        ("slt" | "sltu" | "nor", 3) if last.is_some() => SPIM | MIPSY,
        ("and" | "or" | "xor", 3) if number.is_some_and(|number| !(0..=0xffff).contains(&number)) => SPIM | MIPSY,
        ("addi" | "addiu", 3) if number.is_some_and(|number| i16::try_from(number as i32).is_err()) => MARS | MIPSY,
        ("break", 0) => MARS | MIPSY,
        _ => EVERY,
    }
}

/// The simulators that take a directive with these operands, where it stands.
fn owners_of_directive(name: &str, directive: Directive, items: &[Item], is_in_text: bool) -> u8 {
    match directive {
        Directive::Switch(_) if !items.is_empty() => MARS | SPIM,
        Directive::Integers(4) | Directive::Space if is_in_text => SPIM | MIPSY,
        _ if directive.is_data() && is_in_text => MIPSY,
        // MARS passes over a directive that it does not know.
        _ => directives::owners(name).filter(|owners| *owners != COMPILERS).map_or(EVERY, |owners| owners | MARS),
    }
}

/// Narrows the candidates by how the program is written.
pub fn by_syntax(candidates: &mut Candidates, survey: &Survey, units: &[Unit], sources: &Sources) {
    let statements = || units.iter().filter(|unit| !unit.is_compiled).flat_map(|unit| &unit.statements);
    for (mnemonic, _) in &survey.instructions {
        let owners = mnemonics::mnemonic(mnemonic).map_or(EVERY, |(_, owners)| owners);
        candidates.keep(owners, || format!("it uses `{mnemonic}`"));
    }
    let mut segment = Segment::Text;
    for statement in statements() {
        let written = sources.text(statement.span);
        match &statement.body {
            Body::Constant(..) => candidates.keep(SPIM | MIPSY, || "it defines a constant with `=`".to_owned()),
            Body::Label(name) if mnemonics::mnemonic(name.text).is_some_and(|(_, owners)| owners & SPIM != 0) => {
                candidates.keep(MARS | MIPSY, || format!("it has a label named `{}`", name.text))
            }
            Body::Label(_) => {}
            Body::Directive(directive, items) => {
                segment = if let Directive::Switch(next) = directive { *next } else { segment };
                let owners = owners_of_directive(written, *directive, items, segment.is_text());
                candidates.keep(owners, || format!("of how it uses `{written}`"));
                let is_bare = |item: &Item| {
                    sources.text(item.span).trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit())
                };
                if matches!(directive, Directive::Reals(_)) && items.iter().any(is_bare) {
                    candidates.keep(MARS | MIPSY, || format!("a value of `{written}` has no decimal point"));
                }
            }
            Body::Instruction(mnemonic, operands) => {
                candidates.keep(owners_of_form(survey, mnemonic, operands), || format!("of how it uses `{mnemonic}`"));
                if written.bytes().any(|byte| byte.is_ascii_uppercase()) {
                    candidates.keep(MARS | MIPSY, || format!("it writes `{written}` in capitals"));
                }
                if !is_jump(mnemonic) && operands.iter().any(|operand| sources.text(operand.span) == "$s8") {
                    candidates.keep(SPIM, || "it uses `$s8`".to_owned());
                }
            }
        }
    }
}

/// Narrows the candidates to those that have every service that the program asks for.
pub fn by_services(candidates: &mut Candidates, survey: &Survey) {
    for number in survey.services() {
        let owners = Simulator::ALL.into_iter().filter(|&simulator| Rules::faithful(simulator).has_service(number));
        candidates.keep(owners.map(|simulator| 1 << simulator as u8).sum(), || format!("it uses service {number}"));
    }
}
