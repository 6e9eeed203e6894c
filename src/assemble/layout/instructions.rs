//! Instructions: their sizes at layout, and their words once every label has an address.

use mipsc_core::program::Word;

use super::Layouter;
use super::symbols::{Position, Unknown};
use crate::expand::{self, Arg, Nature, Value};
use crate::limits;
use crate::parse::{Expression, Form, Operand};
use crate::problem::Problem;
use crate::source::Span;

/// An instruction that names a label, to be expanded again at the end.
pub(super) struct Deferred<'a> {
    mnemonic: &'static str,
    operands: &'a [Operand<'a>],
    span: Span,
    position: Position,
    /// Its words in the text.
    words: std::ops::Range<usize>,
    /// How each operand was taken at layout, which fixed the size.
    natures: Vec<Option<Nature>>,
}

fn expression_of<'a>(operand: &'a Operand<'a>) -> Option<&'a Expression<'a>> {
    match &operand.form {
        Form::Value(Expression::Real(_)) => None,
        Form::Value(expression) | Form::Memory(Some(expression), _) => Some(expression),
        _ => None,
    }
}

fn arg(operand: &Operand, value: Option<Value>) -> Arg {
    match (&operand.form, value) {
        (Form::Register(register), _) if register.is_float() => Arg::F(*register),
        (Form::Register(register), _) => Arg::R(*register),
        (Form::Flag(flag), _) => Arg::Flag(*flag),
        (Form::Memory(_, base), offset) => Arg::M(offset, *base),
        (Form::Indexed(index, base), _) => Arg::Indexed(*index, *base),
        (Form::Value(_), Some(value)) => Arg::V(value),
        (Form::Value(Expression::Real(real)), None) => Arg::Real(*real),
        (Form::Value(_), None) => Arg::Real(f64::NAN),
    }
}

impl<'a> Layouter<'a> {
    /// An operand's value, and whether it may yet change. `None` after an error.
    fn value(&mut self, expression: &Expression<'a>, span: Span, position: Position) -> Option<(Value, bool)> {
        let late = match expression {
            Expression::High(_) | Expression::Low(_) => Nature::Half,
            Expression::Name(_) => Nature::BareLabel,
            _ => Nature::Late,
        };
        let value = match self.symbols.evaluate(expression, position) {
            Ok(value) => value,
            Err(Unknown::Later(..)) => return Some((Value { bits: self.cursor() as u32, nature: late }, true)),
            Err(Unknown::Wrong(at, problem)) => {
                self.problems.report(at.unwrap_or(span), problem);
                return None;
            }
        };
        let (low, high) = (i32::MIN.into(), u32::MAX.into());
        if !(low..=high).contains(&value.number) {
            self.problems.report(span, Problem::OutOfRange { value: value.number, low, high });
            return None;
        }
        let nature = match () {
            () if late == Nature::Half => late,
            () if !value.has_label => {
                let is_named = self.syntax.names_are_unsigned && expression.name().is_some();
                if is_named && value.number >= 0 { Nature::Unsigned } else { Nature::Number }
            }
            () if self.syntax.sizes_in_one_pass && !value.looks_ahead => Nature::Label,
            () => late,
        };
        Some((Value { bits: value.number as u32, nature }, value.has_label))
    }

    fn report(&mut self, problem: Problem, span: Span, operands: &[Operand]) {
        let visible = self.sources.visible(span);
        self.problems.report(operands.last().map_or(visible, |last| visible.through(last.span)), problem);
    }

    pub(super) fn instruction(&mut self, mnemonic: &'static str, operands: &'a [Operand<'a>], span: Span) {
        if !self.segment.is_text() && !self.syntax.data_takes_instructions {
            return self.problems.report(span, Problem::InstructionInData);
        }
        self.align(4);
        let (mut args, mut natures, mut may_change, mut is_broken) = (Vec::new(), Vec::new(), false, false);
        for operand in operands {
            let value = expression_of(operand).map(|expression| self.value(expression, operand.span, self.position));
            is_broken |= matches!(value, Some(None));
            may_change |= value.flatten().is_some_and(|(_, may_change)| may_change);
            let value = value.flatten().map(|(value, _)| value);
            if let Some(value) = value.filter(|_| mnemonic.starts_with('l') || matches!(mnemonic, "sw" | "sb")) {
                self.note_value(if mnemonic == "lui" { value.bits << 16 } else { value.bits });
            }
            natures.push(value.map(|value| value.nature));
            args.push(arg(operand, value));
        }
        let address = self.cursor() as u32;
        let (words, problem) =
            if is_broken { (Vec::new(), None) } else { expand::expand(self.setting(), mnemonic, &args, address) };
        if let Some(problem) = problem.filter(|problem| !may_change || *problem != Problem::TargetOutOfReach) {
            return self.report(problem, span, operands);
        }
        if !self.segment.is_text() {
            self.problems.report(span, Problem::InstructionAsData);
            self.store(&words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>(), 1, span, span);
            return;
        }
        if self.text.len() + words.len() > limits::TEXT_WORDS {
            return self.overflow(span, Problem::TooMuchText);
        }
        if words.is_empty() || self.reserve(4 * words.len() as u64, span).is_none() {
            return;
        }
        let (first, place) = (self.text.len(), self.places.add(self.sources, span));
        self.text.extend(words.into_iter().zip((address..).step_by(4)).map(|(bits, address)| Word {
            address,
            bits,
            place,
        }));
        if may_change {
            self.deferred.push(Deferred {
                mnemonic,
                operands,
                span,
                position: self.position,
                words: first..self.text.len(),
                natures,
            });
        }
    }

    pub(super) fn finish_instruction(&mut self, deferred: &Deferred<'a>) {
        let Deferred { mnemonic, operands, span, position, .. } = *deferred;
        let is_jump = mnemonic.starts_with(['b', 'j']);
        let mut args = Vec::new();
        for (index, (operand, nature)) in operands.iter().zip(&deferred.natures).enumerate() {
            let mut value = None;
            if let (Some(expression), Some(nature)) = (expression_of(operand), *nature) {
                let Some((Value { bits, .. }, has_label)) = self.value(expression, operand.span, position) else {
                    return;
                };
                if has_label && !(is_jump && index + 1 == operands.len()) {
                    self.note_address(expression, position);
                }
                value = Some(Value { bits, nature });
            }
            args.push(arg(operand, value));
        }
        let (words, problem) = expand::expand(self.setting(), mnemonic, &args, self.text[deferred.words.start].address);
        let moved = (words.len() != deferred.words.len()).then(|| Problem::NotYetKnown("the label".to_owned()));
        match problem.or(moved) {
            Some(problem) => self.report(problem, span, operands),
            None => self.text[deferred.words.clone()].iter_mut().zip(words).for_each(|(word, bits)| word.bits = bits),
        }
    }

    fn setting(&self) -> expand::Setting<'a> {
        expand::Setting {
            syntax: self.syntax,
            delay_slots: self.options.delay_slots,
            is_compact: self.map.is_compact,
            words_are_visible: self.options.self_modifying || self.options.dumps_words,
            basic_only: self.options.basic_only,
        }
    }
}
