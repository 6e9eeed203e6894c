//! The IR as text. Blocks and values are numbered afresh in the order of the text, so that a change to one
//! part of a function leaves the text of the parts before it alone.

use std::fmt::{self, Write};

use mipsc_core::isa::Reg;
use mipsc_core::program::Program;
use rustc_hash::FxHashMap;

use super::{Binary, BlockId, Bulk, Check, End, Failure, Function, Inst, Proven, Type, Unary, Value};

/// A variant's name, in lower case and with underscores between its words.
pub(super) fn word_for(variant: impl fmt::Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars() {
        word.extend((letter.is_uppercase() && !word.is_empty()).then_some('_'));
        word.push(letter.to_ascii_lowercase());
    }
    word
}

pub(super) fn binary_name(op: Binary) -> String {
    let sign = |signed| if signed { "signed" } else { "unsigned" };
    match op {
        Binary::MulHigh { signed } => format!("mul_high.{}", sign(signed)),
        Binary::Product { signed } => format!("product.{}", sign(signed)),
        Binary::Div { signed } => format!("div.{}", sign(signed)),
        Binary::Compare(comparison) => word_for(comparison),
        Binary::Float(op) => format!("float.{}", word_for(op)),
        Binary::FloatCompare(test) => format!("float.compare.{}", test.0),
        _ => word_for(op),
    }
}

pub(super) fn unary_name(op: Unary) -> String {
    match op {
        Unary::SignExtend(width) => format!("sign_extend.{}", word_for(width)),
        Unary::ToWord(rounding) => format!("to_word.{}", word_for(rounding)),
        _ => word_for(op),
    }
}

pub(super) fn register_name(register: Reg) -> String {
    match register {
        Reg::BUDGET => "$budget".to_owned(),
        Reg::LAST_JUMP => "$last_jump".to_owned(),
        _ if register.to_string().contains(' ') => format!("$state{}", register.0),
        _ => format!("${}", register.to_string().trim_start_matches('$').to_lowercase()),
    }
}

fn number(bits: u32) -> String {
    if (bits as i32).unsigned_abs() < 10_000 { (bits as i32).to_string() } else { format!("{bits:#x}") }
}

fn failure_text(failure: Failure) -> String {
    match failure {
        Failure::Leave(exit, address) => format!("leave.{} {}", word_for(exit), number(address)),
        _ => word_for(failure),
    }
}

fn mapped(proven: Proven) -> &'static str {
    if proven.is_mapped { " mapped" } else { "" }
}

struct Printer<'a> {
    function: &'a Function,
    values: FxHashMap<Value, usize>,
    blocks: FxHashMap<BlockId, usize>,
}

impl Printer<'_> {
    fn type_suffix(&self, value: Value) -> String {
        match self.function[value].ty {
            Type::I32 => String::new(),
            other => format!(":{}", word_for(other)),
        }
    }

    fn operand(&self, value: Value) -> String {
        let value = self.function.resolve(value);
        match (self.function[value].inst, self.values.get(&value)) {
            (Inst::Const(bits), _) if self.function[value].ty == Type::I32 => number(bits as u32),
            (Inst::Const(bits), _) => format!("{bits:#x}{}", self.type_suffix(value)),
            (_, Some(number)) => format!("v{number}"),
            (inst, None) if inst.is_pure() => format!("({})", self.instruction(value)),
            (_, None) => "undefined".to_owned(),
        }
    }

    fn list(&self, values: impl IntoIterator<Item = Value>) -> String {
        values.into_iter().map(|value| self.operand(value)).collect::<Vec<_>>().join(", ")
    }

    fn check(&self, check: Check, operands: &str) -> String {
        match check {
            Check::NonZero(_) => format!("nonzero {operands}"),
            Check::NoOverflow { subtracts, .. } => {
                format!("{} {operands}", if subtracts { "sub_fits" } else { "add_fits" })
            }
            Check::Aligned(_, alignment) => format!("aligned {operands}, {alignment}"),
            Check::HostRoom => "host_room".to_owned(),
            Check::Mapped(_, permissions) => format!("permitted {operands}, {permissions}"),
            Check::Within(_, low, high) => format!("within {operands}, {}, {}", number(low), number(high)),
        }
    }

    fn instruction(&self, value: Value) -> String {
        let inst = self.function[value].inst;
        let operands = self.list(inst.operands());
        match inst {
            Inst::Const(_) | Inst::Parameter | Inst::Alias(_) => self.operand(value),
            Inst::Received(position) => format!("received {position}"),
            Inst::Argument(position, _) => format!("argument {position}, {operands}"),
            Inst::Forget(_) => "forget".to_owned(),
            Inst::Frame => "frame".to_owned(),
            Inst::Binary(op, ..) => format!("{} {operands}", binary_name(op)),
            Inst::Unary(op, _) => format!("{} {operands}", unary_name(op)),
            Inst::Select(..) => format!("select {operands}"),
            Inst::Get(register) => format!("get {}", register_name(register)),
            Inst::Set(register, _) => format!("set {}, {operands}", register_name(register)),
            Inst::Load { width, signed, proven, .. } => {
                let sign = if signed && (width as u8) < 4 { ".signed" } else { "" };
                format!("load.{}{sign} {operands}{}", word_for(width), mapped(proven))
            }
            Inst::Store { width, proven, .. } => format!("store.{} {operands}{}", word_for(width), mapped(proven)),
            Inst::Bulk { kind, rises, .. } => {
                let kind =
                    if let Bulk::Fill(width) = kind { format!("fill.{}", word_for(width)) } else { word_for(kind) };
                format!("{kind}.{} {operands}", if rises { "up" } else { "down" })
            }
            Inst::Guard(check, failure) => {
                let flushed = self.function.flushes.get(&value).into_iter().flatten();
                let sets: String = flushed
                    .map(|&(register, new)| format!("; set {}, {}", register_name(register), self.operand(new)))
                    .collect();
                format!("guard {} else {}{sets}", self.check(check, &operands), failure_text(failure))
            }
            Inst::Service { number: Some(number), .. } => format!("service.{number} {operands}"),
            Inst::Service { number: None, .. } => format!("service {operands}"),
            Inst::Call { .. } => format!("call {operands}"),
            Inst::Release(_) => format!("release {operands}"),
            Inst::Count(word) => format!("count {word}"),
        }
    }

    fn end(&self, end: &End) -> String {
        let (operands, block) = (self.list(end.operands().iter().copied()), |id| format!("b{}", self.blocks[id]));
        match end {
            End::Goto(next, arguments) if arguments.is_empty() => format!("goto {}", block(next)),
            End::Goto(next, _) => format!("goto {}({operands})", block(next)),
            End::Branch(_, yes, no) => format!("branch {operands}, {}, {}", block(yes), block(no)),
            End::Switch(_, cases, default) => {
                let cases: String =
                    cases.iter().map(|(case, next)| format!(", {} -> {}", number(*case), block(next))).collect();
                format!("switch {operands}{cases} else {}", block(default))
            }
            End::Leave(exit, _) => format!("leave.{} {operands}", word_for(exit)),
            End::Return(_) => format!("return {operands}"),
            End::TailCall(..) => format!("tail_call {operands}"),
            End::Restart | End::Unreachable => word_for(end),
        }
    }
}

impl Function {
    /// The function as text. With a program, each part is headed by the line of source that it comes from.
    pub fn text(&self, program: Option<&Program>) -> String {
        let order = self.order();
        let is_shown = |value: &&Value| !matches!(self[**value].inst, Inst::Alias(_));
        let defined =
            order.blocks.iter().flat_map(|&id| self.blocks[id].parameters.iter().chain(&self.blocks[id].insts));
        let named = defined.filter(is_shown).filter(|&&value| self[value].inst.has_result());
        let printer = Printer {
            function: self,
            values: named.copied().zip(1..).collect(),
            blocks: order.blocks.iter().copied().zip(0..).collect(),
        };
        let name = |&value: &Value| printer.operand(value) + &printer.type_suffix(value);
        let (mut text, mut shown) = (String::new(), None);
        for (number, block) in order.blocks.iter().map(|&id| &self.blocks[id]).enumerate() {
            let parameters: Vec<String> = block.parameters.iter().map(name).collect();
            let parameters = if parameters.is_empty() { String::new() } else { format!("({})", parameters.join(", ")) };
            let _ = writeln!(text, "b{number}{parameters}{}:", if block.is_cold { " cold" } else { "" });
            let lines = block.insts.iter().filter(is_shown).map(|value| {
                let result = if self[*value].inst.has_result() { format!("{} = ", name(value)) } else { String::new() };
                (self[*value].address, result + &printer.instruction(*value))
            });
            for (address, line) in lines.chain([(block.address, printer.end(&block.end))]) {
                if let Some((program, place)) =
                    program.and_then(|program| Some((program, program.places_of(address).next()?)))
                    && shown.replace(place) != Some(place)
                {
                    let _ = writeln!(text, "  # {}: {}", program.describe(place), place.text);
                }
                let _ = writeln!(text, "  {line}");
            }
        }
        text
    }
}
