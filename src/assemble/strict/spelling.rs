//! How each simulator wants a statement to be written.
//!
//! An operand is judged by its *outline*, which has `n` for each number or constant, `m` for a negative number, `l` for
//! any other name, and its marks as they are. So `table + 4($t0)` is `l+n(r)`.

use std::ops::Range;

use mipsc_core::dialect::{Rules, Simulator};
use mipsc_core::isa::Reg;
use rustc_hash::FxHashSet;

use crate::dialect::{MARS, MIPSY, SPIM, Syntax};
use crate::directives::Directive;
use crate::mnemonics;
use crate::problem::{Problem, Problems};
use crate::read::{Kind, Token};
use crate::source::{Sources, Span};
use crate::statement::{Body, Expression, Item, Operand};

/// The outlines of the values that each simulator takes in an instruction. `~` is a minus that touches a number.
const MARS_VALUES: &[&str] = &["", "n", "m", "+n", "l", "l+n", "l+m"];
const SPIM_VALUES: &[&str] =
    &["", "n", "m", "l", "n+n", "n+m", "m+n", "n~n", "m~n", "l+n", "l+m", "l-n", "l+n+n", "(n)>n"];

/// Follows the statements of one file.
pub struct Checker<'s> {
    sources: &'s Sources,
    syntax: Syntax,
    constants: FxHashSet<&'s str>,
    /// The names that instructions have used as numbers, which SPIM must know by then.
    used_as_numbers: FxHashSet<&'s str>,
    is_in_text: bool,
    may_use_at: bool,
    /// The number that the instructions so far have left in `$v0`, if that is plain to see.
    service: Option<u32>,
    /// Whether the last statement is on this line, and is a label.
    follows_label: bool,
    /// The same, for a directive that changes the segment.
    follows_segment: bool,
    /// Each place in the present statement that the simulator would not take, and what is there.
    found: Vec<(Span, String)>,
}

impl<'s> Checker<'s> {
    pub fn new(sources: &'s Sources, syntax: Syntax) -> Checker<'s> {
        Checker {
            sources,
            syntax,
            constants: FxHashSet::default(),
            used_as_numbers: FxHashSet::default(),
            is_in_text: true,
            may_use_at: false,
            service: None,
            follows_label: false,
            follows_segment: false,
            found: Vec::new(),
        }
    }

    /// Checks a statement, or the end of a line. `parts` are where its operands or values are among its `tokens`.
    pub fn check(
        &mut self,
        body: Option<&Body<'s>>,
        tokens: &[Token],
        parts: &[Range<usize>],
        problems: &mut Problems,
    ) {
        let Some(head) = tokens.first() else { return };
        self.only(
            body.is_some() && self.follows_segment,
            MIPSY,
            head.span,
            "a statement on the line of `.data` or `.text`",
        );
        match body {
            Some(Body::Label(name)) => self.label(name.text, head.span),
            Some(Body::Constant(name, _)) => {
                self.only(
                    self.used_as_numbers.contains(name.text),
                    MIPSY,
                    head.span,
                    "a constant that is used above its definition",
                );
                self.constants.insert(name.text);
            }
            Some(Body::Instruction(mnemonic, operands)) => self.instruction(mnemonic, operands, tokens, parts),
            Some(Body::Directive(directive, items)) => self.directive(*directive, items, tokens, parts),
            None => {}
        }
        self.follows_label = matches!(body, Some(Body::Label(_)));
        self.follows_segment = matches!(body, Some(Body::Directive(Directive::Switch(_), _)));
        for (span, what) in self.found.drain(..).filter(|(span, ..)| !self.sources.file(*span).is_startup) {
            problems.report(span, Problem::Refused { what, simulator: self.syntax.simulator });
        }
    }

    /// Notes something that only the `owners` take, if the statement `has` it.
    fn only(&mut self, has: bool, owners: u8, span: Span, what: &str) {
        if has && !self.syntax.accepts(owners) {
            self.found.push((span, what.to_owned()));
        }
    }

    fn text(&self, token: &Token) -> &'s str {
        self.sources.text(token.span)
    }

    fn span_of(&self, tokens: &[Token]) -> Span {
        self.sources.visible(tokens[0].span).through(self.sources.visible(tokens[tokens.len() - 1].span))
    }

    fn outline(&self, tokens: &[Token]) -> String {
        let mut outline = String::new();
        for token in tokens {
            let text = self.text(token);
            match token.kind {
                Kind::Number if !token.is_spaced && outline.ends_with('-') => {
                    outline.pop();
                    outline += if outline.ends_with(['n', 'm', 'l', ')']) { "~n" } else { "m" };
                }
                Kind::Number | Kind::Character => outline.push('n'),
                Kind::Word if self.constants.contains(text) => outline.push('n'),
                Kind::Word if text.strip_prefix('$').and_then(|name| self.syntax.register(name)).is_some() => {
                    outline.push('r')
                }
                Kind::Word => outline.push('l'),
                Kind::Mark(mark) => outline.push(mark.into()),
                _ => outline.push('?'),
            }
        }
        outline
    }

    fn label(&mut self, name: &str, span: Span) {
        let is_mnemonic = mnemonics::mnemonic(name).is_some_and(|(_, owners)| owners & SPIM != 0);
        self.only(is_mnemonic, MARS | MIPSY, span, "a label that is named like an instruction");
        self.only(!name.is_ascii(), MARS, span, "a label with letters that are not ASCII");
        self.only(name.starts_with('$'), MARS | SPIM, span, "a label that starts with `$`");
        self.only(name.chars().skip(1).any(|part| part == '$'), MARS, span, "a label with `$` in it");
        self.only(self.follows_label, MIPSY, span, "two labels on one line");
        self.service = None;
    }

    fn numbers(&mut self, tokens: &[Token]) {
        for token in tokens.iter().filter(|token| token.kind == Kind::Number) {
            let prefix = self.text(token).get(..2).unwrap_or_default();
            self.only(matches!(prefix, "0b" | "0o" | "0B" | "0O"), MIPSY, token.span, "a number in this base");
            self.only(prefix == "0X", MARS, token.span, "`0X` in capitals");
        }
    }

    /// mipsy wants one comma between each part and the next, and no others.
    fn commas(&mut self, tokens: &[Token], parts: &[Range<usize>], may_trail: bool) {
        let commas = tokens.iter().filter(|token| token.is(b',')).count();
        let are_separated =
            parts.windows(2).all(|pair| tokens[pair[0].end..pair[1].start].iter().any(|token| token.is(b',')));
        let spare = usize::from(may_trail && tokens.last().is_some_and(|last| last.is(b',')));
        let is_wrong = !are_separated || commas - spare > parts.len().saturating_sub(1);
        self.only(is_wrong, MARS | SPIM, self.span_of(tokens), "a missing or a spare comma");
    }

    fn instruction(&mut self, mnemonic: &str, operands: &[Operand<'s>], tokens: &[Token], parts: &[Range<usize>]) {
        let head = tokens[0];
        self.only(self.text(&head).contains(char::is_uppercase), MARS | MIPSY, head.span, "a mnemonic in capitals");
        self.numbers(tokens);
        if parts.len() == operands.len() {
            self.commas(tokens, parts, false);
        }
        // The second operand of these is a coprocessor's register, whatever its name.
        let is_of_coprocessor = ["mfc", "mtc", "cfc", "ctc"].iter().any(|start| mnemonic.starts_with(start));
        for operand in operands.iter().take(if is_of_coprocessor { 1 } else { operands.len() }) {
            self.only(
                operand.mentions(Reg::AT) && !self.may_use_at,
                MARS | MIPSY,
                operand.span,
                "`$at` without `.set noat`",
            );
        }
        for part in parts.iter().map(|part| &tokens[part.clone()]) {
            let outline = self.outline(part);
            let value = outline.strip_suffix("(r)").unwrap_or(&outline).trim_end_matches(',');
            let is_pair = matches!(value.as_bytes(), [b'n' | b'm' | b'l', b'+' | b'-' | b'~', b'n' | b'm' | b'l']);
            let owners = [
                (MARS, MARS_VALUES.contains(&value)),
                (SPIM, SPIM_VALUES.contains(&value)),
                (MIPSY, value.len() < 2 || is_pair),
            ];
            let owners = owners.iter().filter(|(_, takes)| *takes).map(|(owner, _)| owner).sum();
            self.only(value != "r", owners, self.span_of(part), "this expression in an instruction");
        }
        if matches!(mnemonic, "li" | "lui") || operands.len() == 3 && !mnemonics::is_jump(mnemonic) {
            let names = operands.iter().filter_map(|operand| operand.expression()?.first_name());
            self.used_as_numbers.extend(names.map(|name| name.text).filter(|name| !self.constants.contains(name)));
        }
        self.follow_service(mnemonic, operands, head.span);
    }

    fn follow_service(&mut self, mnemonic: &str, operands: &[Operand], span: Span) {
        match (mnemonic, operands) {
            ("syscall", _) => {
                let lacks = |number: &u32| !Rules::faithful(self.syntax.simulator).has_service(*number);
                let is_anothers = |number: &u32| Rules::faithful(Simulator::Mars).has_service(*number);
                if let Some(number) = self.service.take().filter(lacks).filter(is_anothers) {
                    self.only(true, 0, span, &format!("service {number}"));
                }
            }
            (_, [dest, rest @ ..]) if dest.register() == Some(Reg::V0) => {
                self.service = match (mnemonic, rest.first().and_then(Operand::expression)) {
                    ("li", Some(Expression::Number(number))) => u32::try_from(*number).ok(),
                    _ => None,
                }
            }
            _ if mnemonics::is_jump(mnemonic) => self.service = None,
            _ => {}
        }
    }

    fn directive(&mut self, directive: Directive, items: &[Item], tokens: &[Token], parts: &[Range<usize>]) {
        let name = self.text(&tokens[0]);
        let whole = self.span_of(tokens);
        let has_name = tokens[0].kind == Kind::Word && name.starts_with('.');
        let spans_lines = tokens.iter().any(|token| token.kind == Kind::LineEnd);
        self.only(has_name && name.contains(char::is_uppercase), MARS, tokens[0].span, "a directive in capitals");
        let is_split =
            parts.first().is_some_and(|first| tokens[first.start..].iter().any(|token| token.kind == Kind::LineEnd));
        let owners = if has_name && !is_split { MARS | MIPSY } else { MARS };
        self.only(!has_name || spans_lines, owners, whole, "values that have no directive on their own line");
        match directive {
            Directive::Mode => match items.first().map(Item::word) {
                Some("noat") => self.may_use_at = true,
                Some("at") => self.may_use_at = false,
                _ => {}
            },
            _ if directive.takes_words() => {}
            Directive::Switch(segment) => {
                self.is_in_text = segment.is_text();
                let is_word = |part: &Range<usize>| self.outline(&tokens[part.clone()]) == "l";
                let has_more = tokens.get(1).is_some_and(|next| next.is(b':')) || parts.iter().any(is_word);
                self.only(has_more, MARS, whole, &format!("this after `{name}`"));
                self.only(!has_more && !items.is_empty(), MARS | SPIM, whole, &format!("an address after `{name}`"));
            }
            Directive::Global => self.only(items.len() > 1, MARS, whole, "several names in one `.globl`"),
            Directive::Align if self.is_in_text => self.only(true, SPIM | MIPSY, whole, "`.align` in text"),
            Directive::Extern | Directive::Common | Directive::LocalCommon => {}
            _ => self.values(directive, items, tokens, parts),
        }
    }

    fn values(&mut self, directive: Directive, items: &[Item], tokens: &[Token], parts: &[Range<usize>]) {
        let whole = self.span_of(tokens);
        let is_real = matches!(directive, Directive::Reals(_));
        let is_text = matches!(directive, Directive::Strings { .. });
        self.only(items.is_empty(), MARS, whole, "a directive with no values");
        self.only(is_text && items.len() > 1, MARS | SPIM, whole, "several strings in one directive");
        self.numbers(tokens);
        self.commas(tokens, parts, true);
        for (position, (item, part)) in items.iter().zip(parts).enumerate() {
            let part = &tokens[part.clone()];
            let outline = self.outline(part);
            let mut sides = outline.split(':').map(|side| side.trim_end_matches(','));
            let is_plain = |side: &str| matches!(side, "n" | "m" | "+n" | "l" | "?" | "-l");
            self.only(!sides.all(is_plain), SPIM | MIPSY, item.span, "an expression in a directive");
            self.only(outline.contains(['<', '>', '&', '|', '^', '%']), MARS | MIPSY, item.span, "this operator");
            if item.repeat.is_some() {
                let owners = match () {
                    () if is_text => SPIM,
                    () if is_real => MARS | MIPSY,
                    () if position > 0 => MIPSY,
                    () if items.len() > 1 || outline.starts_with('l') => SPIM | MIPSY,
                    () => MARS | SPIM | MIPSY,
                };
                self.only(true, owners, item.span, "a repeated value here");
            }
            if let Some(number) = part.iter().find(|token| token.kind == Kind::Number).filter(|_| is_real) {
                self.real(number);
            }
        }
    }

    fn real(&mut self, number: &Token) {
        let text = self.text(number);
        let digits = text.split('e').next().unwrap_or(text);
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let is_full = digits.split_once('.').is_some_and(|(whole, fraction)| is_digits(whole) && is_digits(fraction));
        self.only(text.ends_with(char::is_alphabetic), MARS, number.span, "a letter after a real number");
        self.only(!is_full, MARS | MIPSY, number.span, "a real number that is not written like `1.0` or `1.0e3`");
    }
}
