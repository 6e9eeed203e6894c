//! Turns tokens into statements.
//!
//! One loose grammar serves every dialect: commas are optional, a list of data may run on over
//! lines, and any number may be an expression. After an error, parsing resumes at the next line.

mod expression;
pub mod literal;

use std::borrow::Cow;
use std::ops::Range;

use mipsc_core::isa::Reg;

use crate::dialect::{MARS, MIPSY, SPIM, Syntax};
use crate::directives::{self, Directive};
use crate::mnemonics::{self, ACCESSES, COMPARING_BRANCHES};
use crate::problem::{Problem, Problems, near_matches, unknown_register};
use crate::read::{Kind, Token};
use crate::source::{Sources, Span};
use crate::statement::{Body, Expression, Form, Item, Name, Operand, Statement};
use crate::strict::spelling::Checker;

/// The statement is wrong, and that has been reported.
struct Failed;

struct Parser<'s, 'a> {
    tokens: &'a [Token],
    position: usize,
    sources: &'s Sources,
    syntax: &'a Syntax,
    problems: &'a mut Problems,
    /// The last directive, if more of its values may follow, even after a label.
    open_list: Option<Directive>,
    /// Where the present statement starts among the tokens, and where its operands or values are from there.
    start: usize,
    parts: Vec<Range<usize>>,
    /// The present instruction's operands. Gathering them here lets each instruction allocate just once.
    operands: Vec<Operand<'s>>,
}

/// Parses one file's tokens, which end in a `LineEnd` unless there are none.
pub fn parse<'s>(
    tokens: &[Token],
    sources: &'s Sources,
    syntax: &Syntax,
    problems: &mut Problems,
) -> Vec<Statement<'s>> {
    let mut parser = Parser {
        tokens,
        position: 0,
        sources,
        syntax,
        problems,
        open_list: None,
        start: 0,
        parts: Vec::new(),
        operands: Vec::new(),
    };
    let mut statements = Vec::new();
    let mut checker = (!syntax.is_union).then(|| Checker::new(sources, *syntax));
    while parser.position < tokens.len() && !parser.problems.is_full() {
        parser.start = parser.position;
        parser.parts.clear();
        let Ok(statement) = parser.statement() else {
            parser.skip_line();
            continue;
        };
        if let Some(checker) = &mut checker {
            let own = &tokens[parser.start..parser.position.min(tokens.len())];
            checker.check(statement.as_ref().map(|statement| &statement.body), own, &parser.parts, parser.problems);
        }
        statements.extend(statement);
    }
    statements
}

fn lower_case(word: &str) -> Cow<'_, str> {
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) { word.to_ascii_lowercase().into() } else { word.into() }
}

impl<'s> Parser<'s, '_> {
    fn peek_at(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token {
        self.peek_at(0)
    }

    fn next(&mut self) -> Token {
        self.position += 1;
        self.tokens[(self.position - 1).min(self.tokens.len() - 1)]
    }

    fn eat(&mut self, mark: u8) -> bool {
        let is_next = self.peek().is(mark);
        self.position += usize::from(is_next);
        is_next
    }

    /// To MARS a comma is white space, even inside an operand.
    fn skip_comma_before(&mut self, mark: u8) {
        self.position += usize::from(self.peek().is(b',') && self.peek_at(1).is(mark));
    }

    fn text(&self, token: Token) -> &'s str {
        self.sources.text(token.span)
    }

    fn name(&self, token: Token) -> Name<'s> {
        Name { text: self.text(token), scope: token.scope }
    }

    /// From `first` to the last token taken.
    fn span_from(&self, first: Token) -> Span {
        self.sources.visible(first.span).through(self.sources.visible(self.tokens[self.position - 1].span))
    }

    /// Notes that the tokens from `first` to here are one operand or value. Only a named dialect has a use for that.
    fn end_part(&mut self, first: usize) {
        if !self.syntax.is_union {
            self.parts.push(first - self.start..self.position - self.start);
        }
    }

    fn skip_line(&mut self) {
        while self.peek().kind != Kind::LineEnd {
            self.position += 1;
        }
    }

    fn fail(&mut self, span: Span, problem: Problem) -> Failed {
        self.problems.report(span, problem);
        Failed
    }

    fn expected(&mut self, what: &'static str) -> Failed {
        match self.peek() {
            Token { kind: Kind::Error, .. } => Failed,
            token => self.fail(token.span, Problem::Expected { what, found: self.sources.quote(token.span) }),
        }
    }

    /// Reports syntax that belongs only to the `owners`, if the dialect is not one of them.
    fn require(&mut self, owners: u8, span: Span, what: impl FnOnce() -> String) {
        if !self.syntax.accepts(owners) {
            self.problems.report(span, Problem::Foreign { what: what(), simulator: self.syntax.simulator });
        }
    }

    fn at_end(&self) -> bool {
        self.peek().kind == Kind::LineEnd || self.peek().is(b';')
    }

    /// Whether the token `ahead` starts a statement, rather than continuing a list.
    fn starts_statement(&self, ahead: usize) -> bool {
        let (token, after) = (self.peek_at(ahead), self.peek_at(ahead + 1));
        let lower = || lower_case(self.text(token));
        token.kind == Kind::Word
            && !self.syntax.statements_are_lines
            && self.register(token).is_none()
            && (after.is(b':')
                || after.is(b'=')
                || mnemonics::is_mnemonic(&lower())
                || directives::is_directive(&lower()))
    }

    fn switches_segment(&self, token: Token) -> bool {
        let text = self.text(token);
        text.starts_with('.')
            && matches!(directives::find(&text.to_ascii_lowercase(), self.syntax), Some(Directive::Switch(_)))
    }

    fn is_lone_name(&self) -> bool {
        !self.starts_statement(0) && (self.peek_at(1).is(b',') || self.peek_at(1).kind == Kind::LineEnd)
    }

    /// Whether `word 5:10` comes next. MARS passes over the word, and takes the rest as more data.
    fn is_word_before_repeat(&self) -> bool {
        self.syntax.accepts(MARS)
            && !self.starts_statement(0)
            && self.peek_at(1).kind == Kind::Number
            && self.peek_at(2).is(b':')
    }

    /// Splits `move$a0` into its mnemonic and its first operand, as SPIM and mipsy do.
    fn glued_register(&self, head: Token) -> Option<(usize, Operand<'s>)> {
        let (mnemonic, register) = self.text(head).split_once('$').filter(|_| self.syntax.accepts(SPIM | MIPSY))?;
        let span = Span { start: head.span.start + mnemonic.len() as u32, ..head.span };
        let form = Form::Register(self.syntax.register(register)?);
        mnemonics::is_mnemonic(mnemonic).then_some((mnemonic.len(), Operand { form, span }))
    }

    fn statement(&mut self) -> Result<Option<Statement<'s>>, Failed> {
        let (head, after) = (self.peek(), self.peek_at(1));
        let body = match head.kind {
            Kind::LineEnd | Kind::Mark(b',' | b';') => {
                if self.next().is(b';') {
                    self.require(SPIM | MIPSY, head.span, || "`;` between statements".to_owned());
                }
                None
            }
            Kind::Word | Kind::Number if after.is(b':') && !self.switches_segment(head) => {
                let is_numeric =
                    self.text(head).bytes().all(|byte| byte.is_ascii_digit()) && self.syntax.takes_numeric_labels;
                if (head.kind == Kind::Number && !is_numeric) || self.register(head).is_some() {
                    return Err(self.expected("a label, which starts with a letter"));
                }
                self.position += 2;
                Some(Body::Label(self.name(head)))
            }
            Kind::Word if after.is(b'=') => {
                self.require(SPIM | MIPSY, after.span, || "`NAME = value`; use `.eqv NAME value`".to_owned());
                self.position += 2;
                Some(Body::Constant(self.name(head), self.definition()?))
            }
            Kind::Word if self.syntax.set_defines_symbols && self.text(head) == ".set" && self.peek_at(2).is(b',') => {
                self.position += 3;
                Some(Body::Constant(self.name(after), self.definition()?))
            }
            Kind::Word if self.text(head).starts_with('.') => Some(self.directive()?),
            Kind::Word
                if let Some(list @ Directive::Integers(_)) = self.open_list
                    && self.is_lone_name() =>
            {
                Some(self.items(list)?)
            }
            Kind::Word
                if let Some(list) = self.open_list
                    && self.is_word_before_repeat() =>
            {
                self.problems.report(head.span, Problem::IgnoredWord(self.sources.quote(head.span)));
                self.position += 1;
                Some(self.items(list)?)
            }
            Kind::Word => Some(self.instruction()?),
            Kind::Number | Kind::String | Kind::Character | Kind::Mark(b'-') if let Some(list) = self.open_list => {
                Some(self.items(list)?)
            }
            _ => return Err(self.expected("an instruction, a directive or a label")),
        };
        Ok(body.map(|body| Statement { body, span: head.span }))
    }

    fn instruction(&mut self) -> Result<Body<'s>, Failed> {
        let head = self.next();
        self.open_list = None;
        let (length, first_operand) = self.glued_register(head).unzip();
        let lower = lower_case(&self.text(head)[..length.unwrap_or(self.text(head).len())]);
        let Some((mnemonic, owners)) = mnemonics::mnemonic(&lower) else {
            let directive = Some(format!(".{lower}")).filter(|dotted| directives::is_directive(dotted));
            let near =
                directive.map_or_else(|| near_matches(&lower, mnemonics::names(self.syntax)), |dotted| vec![dotted]);
            return Err(self.fail(
                head.span,
                Problem::UnknownMnemonic { name: self.sources.quote(head.span), near, stands_alone: self.at_end() },
            ));
        };
        self.require(owners, head.span, || format!("`{mnemonic}`"));
        self.operands.clear();
        self.operands.extend(first_operand);
        loop {
            let mut has_comma = false;
            while self.eat(b',') {
                has_comma = true;
            }
            // mipsy lets statements share a line with nothing between them.
            let may_end = self.syntax.accepts(MIPSY) && !has_comma && !awaits_label(mnemonic, &self.operands);
            if self.at_end() || (may_end && self.starts_statement(0)) {
                return Ok(Body::Instruction(mnemonic, self.operands.drain(..).collect()));
            }
            let first = self.peek();
            let position = self.position;
            let operand = Operand { form: self.operand()?, span: self.span_from(first) };
            self.operands.push(operand);
            self.end_part(position);
        }
    }

    fn register(&self, token: Token) -> Option<Reg> {
        self.syntax.register(self.text(token).strip_prefix('$').filter(|_| token.kind == Kind::Word)?)
    }

    /// `($base)`, if it comes next.
    fn base(&mut self) -> Result<Option<Reg>, Failed> {
        let inside = self.peek_at(1);
        let Some(base) = self.register(inside).filter(|base| self.peek().is(b'(') && base.is_integer()) else {
            return Ok(None);
        };
        self.position += 2;
        if self.eat(b')') { Ok(Some(base)) } else { Err(self.expected("`)`")) }
    }

    fn operand(&mut self) -> Result<Form<'s>, Failed> {
        let first = self.peek();
        if let Some(register) = self.register(first) {
            self.position += 1;
            let base = if self.peek().is_spaced { None } else { self.base()? };
            return Ok(base.map_or(Form::Register(register), |base| Form::Indexed(register, base)));
        }
        if let Some(flag @ 0..8) = self.text(first).strip_prefix("$fcc").and_then(|digit| digit.parse().ok()) {
            self.position += 1;
            return Ok(Form::Flag(flag));
        }
        let offset = if self.peek().is(b'(') && self.register(self.peek_at(1)).is_some() {
            None
        } else {
            Some(self.operand_expression()?)
        };
        if self.register(self.peek_at(2)).is_some() {
            self.skip_comma_before(b'(');
        }
        match (offset, self.base()?) {
            (offset, Some(base)) => Ok(Form::Memory(offset, base)),
            (Some(value), None) if !self.peek().is(b'(') => Ok(Form::Value(value)),
            _ => {
                self.position += 1;
                let span = self.peek().span;
                match self.register(self.peek()) {
                    None if self.peek().kind == Kind::Word => {
                        Err(self.fail(span, unknown_register(&self.sources.quote(span))))
                    }
                    _ => Err(self.expected("an integer register")),
                }
            }
        }
    }

    fn directive(&mut self) -> Result<Body<'s>, Failed> {
        let head = self.next();
        let lower = lower_case(self.text(head));
        let Some(directive) = directives::find(&lower, self.syntax) else {
            let is_wanted = self.problems.has_room_for_warnings() || !self.syntax.ignores_unknown_directives;
            let (name, near) = (
                self.sources.quote(head.span),
                near_matches(&lower, directives::names(self.syntax).filter(|_| is_wanted)),
            );
            let problem = match () {
                () if self.syntax.ignores_unknown_directives => Problem::IgnoredDirective { name, near },
                () if directives::is_directive(&lower) => {
                    Problem::Foreign { what: format!("`{name}`"), simulator: self.syntax.simulator }
                }
                () => Problem::UnknownDirective { name, near },
            };
            return Err(self.fail(head.span, problem));
        };
        if matches!(directive, Directive::Switch(_)) {
            // MARS lets `.data:` pass.
            self.eat(b':');
        }
        self.open_list = match directive {
            _ if self.syntax.statements_are_lines => None,
            // MARS takes values with no directive before them for words.
            Directive::Switch(segment) => (!segment.is_text()).then_some(Directive::Integers(4)),
            _ if directive.takes_list() => Some(directive),
            _ => self.open_list,
        };
        self.items(directive)
    }

    fn items(&mut self, directive: Directive) -> Result<Body<'s>, Failed> {
        let mut items = Vec::new();
        while directive.takes_words() && !self.at_end() {
            let token = self.next();
            let value = match token.kind {
                _ if directive == Directive::Descriptive || token.is(b',') => continue,
                Kind::Word => Expression::named(self.name(token), token.span),
                Kind::String => Expression::Text(Box::new(literal::string(self.text(token), self.syntax))),
                _ => Expression::Text(Box::new(self.text(token).into())),
            };
            items.push(Item { value, repeat: None, span: token.span });
        }
        while self.has_item(directive, items.is_empty()) {
            let first = self.peek();
            let position = self.position;
            let is_real = matches!(directive, Directive::Reals(_));
            let value = if is_real { self.real_expression() } else { self.item_expression() }?;
            self.skip_comma_before(b':');
            let repeat = if self.eat(b':') { Some(Box::new(self.item_expression()?)) } else { None };
            items.push(Item { value, repeat, span: self.span_from(first) });
            self.end_part(position);
        }
        Ok(Body::Directive(directive, items.into()))
    }

    /// Moves to a directive's next operand, which for data may be on a later line.
    fn has_item(&mut self, directive: Directive, is_first: bool) -> bool {
        let mut is_promised = is_first && directive.needs_operand();
        while self.eat(b',') {
            is_promised = true;
        }
        if !self.at_end() {
            let may_end = match directive {
                Directive::Global | Directive::Weak | Directive::Local => false,
                Directive::Switch(_) => true,
                _ => self.syntax.accepts(MIPSY),
            };
            return is_promised || !(may_end && self.starts_statement(0));
        }
        if self.syntax.statements_are_lines {
            return false;
        }
        let rest = &self.tokens[self.position..];
        let Some(ahead) = rest.iter().position(|token| token.kind != Kind::LineEnd && !token.is(b',')) else {
            return false;
        };
        let (token, after) = (self.peek_at(ahead), self.peek_at(ahead + 1));
        let continues = match token.kind {
            Kind::Word => {
                !self.starts_statement(ahead)
                    && (after.is(b',') || after.kind == Kind::LineEnd || is_promised)
                    && !self.text(token).starts_with('.')
            }
            Kind::Number | Kind::String | Kind::Character | Kind::Mark(b'-' | b'+' | b'(') => true,
            _ => false,
        };
        let continues = continues && (directive.takes_list() || (is_first && is_promised));
        self.position += if continues { ahead } else { 0 };
        continues
    }
}

/// Whether a word after these operands is a label to use, even if it is spelt like a mnemonic.
fn awaits_label(name: &str, operands: &[Operand]) -> bool {
    let has_value = matches!(operands.last(), Some(Operand { form: Form::Value(_) | Form::Memory(..), .. }));
    match name {
        "begin" | "break" | "jr" | "jalr" => false,
        "j" | "jal" | "b" | "bal" => operands.is_empty(),
        _ if COMPARING_BRANCHES.contains(&name) => operands.len() < 3,
        _ if name.starts_with("bc1") => operands.is_empty(),
        _ => {
            !has_value
                && operands.len() == 1
                && (name.starts_with(['b', 'l']) || ACCESSES.contains(&name) || name.starts_with("s."))
        }
    }
}
