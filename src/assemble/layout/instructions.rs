//! Instructions: their sizes at layout, and their words once every label has an address.

use mipsc_core::program::{Purpose, Word};

use super::Layouter;
use super::symbols::{Position, Unknown};
use crate::expand::{self, Arg, Expanded, Nature, Value};
use crate::problem::Problem;
use crate::source::Span;
use crate::statement::{Expression, Form, Operand, Role};
use crate::strict::forms;
use crate::{limits, mnemonics};

/// Stands where an instruction uses a label that is not defined. It decodes as nothing, so running it is a fault.
const NO_INSTRUCTION: u32 = 0xffff_ffff;

/// An instruction that names a label, to be expanded again at the end.
pub(super) struct Deferred<'a> {
    mnemonic: &'static str,
    operands: &'a [Operand<'a>],
    span: Span,
    position: Position,
    /// Its words in the text.
    words: std::ops::Range<usize>,
    /// What was known of each operand when the size was fixed. The second expansion must assume the same.
    natures: Vec<Option<Nature>>,
}

fn expression_of<'a>(operand: &'a Operand<'a>) -> Option<&'a Expression<'a>> {
    operand.expression().filter(|_| !matches!(operand.form, Form::Value(Expression::Real(_))))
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

/// Whether a label belongs as this operand: as an address, as a branch's target, or inside `%hi` or `%lo`.
fn takes_label(mnemonic: &str, operands: &[Operand], index: usize) -> bool {
    let is_number = match mnemonic {
        _ if mnemonics::is_jump(mnemonic) => index + 1 < operands.len(),
        "li" | "lui" => true,
        _ => operands.len() == 3 || mnemonic.ends_with('i'),
    };
    !is_number || operands[index].expression().and_then(Expression::name).is_none()
}

/// Whether a branch at `address` cannot reach its last operand. Once some branches have been
/// lengthened, those that only just reach count too, so that the layout soon settles.
fn is_out_of_reach(address: u32, args: &[Arg], wants_margin: bool) -> bool {
    let Some(Arg::V(target)) = args.last() else { return false };
    let words = target.bits.wrapping_sub(address + 4) as i32 / 4;
    // An expansion's branch is one of its first few words.
    let reach = if wants_margin { -24_000..24_000 } else { -32_764..32_768 };
    !reach.contains(&words) && target.bits >> 28 == address >> 28
}

impl<'a> Layouter<'a> {
    /// An operand's value, and whether it may yet change. `None` after an error.
    fn value(&mut self, expression: &Expression<'a>, span: Span, position: Position) -> Option<(Value, bool)> {
        let late = match expression {
            _ if expression.is_half() => Nature::Half,
            Expression::Name(_) => Nature::BareLabel,
            _ => Nature::Late,
        };
        let value = match self.symbols.evaluate(expression, position) {
            Ok(value) => value,
            Err(Unknown::Later(..)) => return Some((Value { bits: self.cursor() as u32, nature: late }, true)),
            Err(Unknown::Wrong(at, problem)) => {
                self.report_wrong(at.unwrap_or(span), problem);
                return None;
            }
        };
        let (low, high) = (i64::from(i32::MIN), i64::from(u32::MAX));
        // MARS has no `label-4`, so its programs write `label+0xfffffffc`, and the sum wraps.
        let high = if value.has_label { 2 * high } else { high };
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
        let is_strict = !self.syntax.is_union && self.unit.role != Role::Startup;
        let mut kinds = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let value = expression_of(operand).map(|expression| self.value(expression, operand.span, self.position));
            is_broken |= matches!(value, Some(None));
            let has_label = value.flatten().is_some_and(|(_, has_label)| has_label);
            may_change |= has_label;
            if has_label && !takes_label(mnemonic, operands, index) {
                let name = self.sources.quote(operand.span);
                if !self.syntax.labels_are_numbers {
                    return self.problems.report(operand.span, Problem::LabelAsNumber(name));
                }
                // Programs do write `li` and `addi` for an address. With `add` or `beq`, the value was meant.
                if !mnemonic.trim_end_matches('u').ends_with('i') && self.names_label(operand) {
                    self.problems.report(operand.span, Problem::LabelMeansAddress(name));
                }
            }
            let value = value.flatten().map(|(value, _)| value);
            if let Some(value) = value.filter(|_| !has_label && !self.unit.is_compiled) {
                self.note_operand(mnemonic, operand, value.bits);
            }
            natures.push(value.map(|value| value.nature));
            args.push(arg(operand, value));
            kinds.extend(is_strict.then(|| forms::kind(arg(operand, value), operand, has_label)));
        }
        let address = self.cursor() as u32;
        let Expanded { words, purpose, problem } = match () {
            () if !is_broken => expand::expand(self.setting(), mnemonic, &args, address),
            () if self.options.undefined_is_warning => {
                Expanded { words: vec![NO_INSTRUCTION], purpose: Purpose::UndefinedLabel, problem: None }
            }
            () => Expanded::default(),
        };
        if let Some(problem) = problem.filter(|problem| !may_change || *problem != Problem::TargetOutOfReach) {
            return self.report(problem, span, operands);
        }
        let simulator = self.syntax.simulator;
        let is_own = || mnemonics::mnemonic(mnemonic).is_some_and(|(_, owners)| self.syntax.accepts(owners));
        if is_strict
            && !is_broken
            && is_own()
            && let Some(what) = forms::objection(simulator, mnemonic, &kinds)
        {
            self.report(Problem::Refused { what, simulator }, span, operands);
        }
        if self.macros_warn && words.len() > 1 && !self.far.contains(&self.position.statement) {
            self.report(Problem::SeveralWords(words.len()), span, operands);
        }
        if !self.segment.is_text() {
            self.problems.report(span, Problem::InstructionAsData);
            self.store(&self.order.encode_words(&words), 1, span, span);
            return;
        }
        if self.text.len() + words.len() > limits::TEXT_WORDS {
            return self.overflow(span, Problem::TooMuchText);
        }
        if words.is_empty() || self.reserve(4 * words.len() as u64, span).is_none() {
            return;
        }
        let (first, place) = (self.text.len(), self.places.add(self.sources, span, self.compiled_from));
        self.text.extend(words.into_iter().zip((address..).step_by(4)).map(|(bits, address)| Word {
            address,
            bits,
            place,
            purpose,
        }));
        if may_change && !is_broken {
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
        self.enter(position);
        let is_jump = mnemonics::is_jump(mnemonic);
        let mut args = Vec::new();
        for (index, (operand, nature)) in operands.iter().zip(&deferred.natures).enumerate() {
            let mut value = None;
            if let (Some(expression), Some(nature)) = (expression_of(operand), *nature) {
                let Some((Value { bits, .. }, has_label)) = self.value(expression, operand.span, position) else {
                    return;
                };
                if has_label && !(is_jump && index + 1 == operands.len()) {
                    self.note_address(expression, position);
                    let last_word = self.text[deferred.words.end - 1].address;
                    self.variables.refer(Some(last_word), expression, &self.symbols, position);
                }
                value = Some(Value { bits, nature });
            }
            args.push(arg(operand, value));
        }
        let address = self.text[deferred.words.start].address;
        let Expanded { words, mut problem, .. } = expand::expand(self.setting(), mnemonic, &args, address);
        if self.may_lengthen(mnemonic) && is_out_of_reach(address, &args, !self.far.is_empty()) {
            return self.too_short.push((position.statement, span));
        }
        let moved = (words.len() != deferred.words.len()).then(|| Problem::NotYetKnown("the label".to_owned()));
        let is_forgiven = self.syntax.forgives_far_jumps && mnemonic.starts_with('j');
        if problem.take_if(|problem| is_forgiven && *problem == Problem::TargetOutOfReach).is_some() {
            self.report(Problem::JumpGoesAstray, span, operands);
        }
        match problem.or(moved) {
            Some(problem) => self.report(problem, span, operands),
            None => self.text[deferred.words.clone()].iter_mut().zip(words).for_each(|(word, bits)| word.bits = bits),
        }
    }

    /// Whether the operand is a label itself, and not a constant that was worked out from labels.
    fn names_label(&self, operand: &Operand<'a>) -> bool {
        let id = operand.expression().and_then(|value| self.symbols.lookup(value.name()?, self.position));
        id.is_some_and(|id| self.symbols.all[id].definition.is_none())
    }

    /// Notes a number that may be the address of a device.
    fn note_operand(&mut self, mnemonic: &str, operand: &Operand, bits: u32) {
        let is_access = mnemonics::ACCESSES.contains(&mnemonic);
        match operand.form {
            _ if mnemonic == "lui" => self.extent.note_value(bits << 16),
            Form::Value(_) if is_access => self.extent.note_access(bits),
            _ if is_access || mnemonic.starts_with('l') => self.extent.note_value(bits),
            _ => {}
        }
    }

    /// Whether the instruction is a branch that could be made to reach further.
    fn may_lengthen(&self, mnemonic: &str) -> bool {
        self.syntax.branches_reach_anywhere && mnemonic.starts_with('b') && !self.far.contains(&self.position.statement)
    }

    fn setting(&self) -> expand::Setting<'a> {
        expand::Setting {
            syntax: self.syntax,
            delay_slots: self.delay_slots,
            order: self.order,
            has_short_labels: self.map.has_short_labels,
            words_are_visible: self.options.self_modifying || self.options.dumps_words,
            basic_only: self.options.basic_only && self.unit.role == Role::Program,
            is_far: self.far.contains(&self.position.statement),
        }
    }
}
