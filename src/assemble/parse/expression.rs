//! Expressions, with C's operators and precedence.

use super::{Failed, Parser, literal};
use crate::dialect::{MIPSY, SPIM};
use crate::limits;
use crate::problem::Problem;
use crate::read::{Kind, Token};
use crate::statement::{Expression, Name, Operator, Relocation};

/// What an expression may do where it stands, and how much of its limits is left.
struct Context {
    /// In a list without commas, `5 -1` is two values.
    splits_at_signs: bool,
    spans_lines: bool,
    depth: usize,
    size: usize,
}

fn operator(kind: Kind) -> Option<(Operator, u8)> {
    let Kind::Mark(mark) = kind else { return None };
    Some(match mark {
        b'|' => (Operator::Or, 1),
        b'^' => (Operator::Xor, 2),
        b'&' => (Operator::And, 3),
        b'<' => (Operator::ShiftLeft, 4),
        b'>' => (Operator::ShiftRight, 4),
        b'+' => (Operator::Add, 5),
        b'-' => (Operator::Subtract, 5),
        b'*' => (Operator::Multiply, 6),
        b'/' => (Operator::Divide, 6),
        b'%' => (Operator::Remainder, 6),
        _ => return None,
    })
}

impl<'s> Parser<'s, '_> {
    fn expression(&mut self, splits_at_signs: bool, spans_lines: bool) -> Result<Expression<'s>, Failed> {
        self.binary(&mut Context { splits_at_signs, spans_lines, depth: 0, size: 0 }, 0)
    }

    pub(super) fn operand_expression(&mut self) -> Result<Expression<'s>, Failed> {
        self.expression(false, false)
    }

    pub(super) fn item_expression(&mut self) -> Result<Expression<'s>, Failed> {
        self.expression(self.syntax.signs_start_values, false)
    }

    /// A value of `.float` or `.double`. A number on its own is real, so `010` is ten and `-0` has a sign.
    pub(super) fn real_expression(&mut self) -> Result<Expression<'s>, Failed> {
        let is_negative = self.peek().is(b'-');
        let signs = usize::from(is_negative || self.peek().is(b'+'));
        let (token, after) = (self.peek_at(signs), self.peek_at(signs + 1));
        let is_alone = token.kind == Kind::Number && after.kind != Kind::Parameter && operator(after.kind).is_none();
        let Some(real) = literal::real(self.text(token)).filter(|_| is_alone) else { return self.item_expression() };
        self.position += signs + 1;
        Ok(Expression::Real(if is_negative { -real } else { real }))
    }

    /// The right side of `NAME =`.
    pub(super) fn definition(&mut self) -> Result<Expression<'s>, Failed> {
        self.skip_line_ends();
        self.expression(false, !self.syntax.statements_are_lines)
    }

    fn line_ends_ahead(&self) -> usize {
        self.tokens[self.position..self.tokens.len() - 1].iter().take_while(|token| token.kind == Kind::LineEnd).count()
    }

    fn skip_line_ends(&mut self) {
        self.position += self.line_ends_ahead();
    }

    fn grow(&mut self, context: &mut Context) -> Result<(), Failed> {
        context.size += 1;
        if context.depth > limits::EXPRESSION_DEPTH || context.size > 2 * limits::EXPRESSION_SIZE {
            return Err(self.fail(self.peek().span, Problem::ExpressionTooComplex));
        }
        Ok(())
    }

    /// binary = unary { operator binary }, for operators that bind tighter than `floor`
    fn binary(&mut self, context: &mut Context, floor: u8) -> Result<Expression<'s>, Failed> {
        let mut left = self.unary(context)?;
        loop {
            let ahead = if context.spans_lines { self.line_ends_ahead() } else { 0 };
            let token = self.peek_at(ahead);
            // The lexer takes the `%N` of `X %N` for a macro's parameter.
            if token.kind == Kind::Parameter && floor < 6 && !self.is_relocation(ahead) {
                self.position += ahead + 1;
                self.grow(context)?;
                left = Expression::Binary(Operator::Remainder, Box::new([left, self.divisor(token)?]));
                continue;
            }
            let Some((operator, precedence)) = operator(token.kind).filter(|(_, precedence)| *precedence > floor)
            else {
                return Ok(left);
            };
            let is_sign = precedence == 5 && token.is_spaced && !self.peek_at(ahead + 1).is_spaced;
            if is_sign && context.splits_at_signs && context.depth == 0 {
                return Ok(left);
            }
            self.position += ahead + 1;
            if context.spans_lines {
                self.skip_line_ends();
            }
            self.grow(context)?;
            left = Expression::Binary(operator, Box::new([left, self.binary(context, precedence)?]));
        }
    }

    /// Whether the token `ahead` opens something like `%hi(label)`.
    fn is_relocation(&self, ahead: usize) -> bool {
        Relocation::named(self.text(self.peek_at(ahead))).is_some() && self.peek_at(ahead + 1).is(b'(')
    }

    /// The right side of `X %N`, which the lexer has joined to its `%` as if it were a macro's parameter.
    fn divisor(&mut self, token: Token) -> Result<Expression<'s>, Failed> {
        let text = &self.text(token)[1..];
        if !text.starts_with(|first: char| first.is_ascii_digit()) {
            return Ok(Expression::named(Name::plain(text), token.span));
        }
        literal::number(text, self.syntax)
            .ok_or_else(|| self.fail(token.span, Problem::BadNumber(self.sources.quote(token.span))))
    }

    /// unary = ("+" | "-" | "~") unary | [relocation] "(" binary ")" | atom
    fn unary(&mut self, context: &mut Context) -> Result<Expression<'s>, Failed> {
        self.grow(context)?;
        let token = self.peek();
        if !self.is_relocation(0) && !matches!(token.kind, Kind::Mark(b'+' | b'-' | b'~' | b'(')) {
            return self.atom();
        }
        self.position += 1;
        context.depth += 1;
        let inner = if token.is(b'(') { self.bracketed(context) } else { self.unary(context) }?;
        context.depth -= 1;
        Ok(match (self.text(token), inner) {
            ("-", Expression::Number(number)) => Expression::Number(number.wrapping_neg()),
            ("-", Expression::Real(real)) => Expression::Real(-real),
            ("-", inner) => Expression::Binary(Operator::Subtract, Box::new([Expression::Number(0), inner])),
            ("~", inner) => Expression::Binary(Operator::Xor, Box::new([Expression::Number(-1), inner])),
            (name, inner) if let Some(relocation) = Relocation::named(name) => {
                Expression::Relocated(relocation, Box::new(inner))
            }
            (_, inner) => inner,
        })
    }

    fn bracketed(&mut self, context: &mut Context) -> Result<Expression<'s>, Failed> {
        if context.spans_lines {
            self.skip_line_ends();
        }
        let inner = self.binary(context, 0)?;
        if context.spans_lines && self.peek_at(self.line_ends_ahead()).is(b')') {
            self.skip_line_ends();
        }
        if self.eat(b')') { Ok(inner) } else { Err(self.expected("`)`")) }
    }

    /// atom = number | character | string | name
    fn atom(&mut self) -> Result<Expression<'s>, Failed> {
        let (token, text) = (self.peek(), self.text(self.peek()));
        // `1f` and `1b` are the next and the last label `1`.
        let is_numeric_label = self.syntax.takes_numeric_labels
            && text.strip_suffix(['f', 'b']).is_some_and(|digits| digits.parse::<u32>().is_ok());
        let atom = match token.kind {
            Kind::Word if self.register(token).is_some() => return Err(self.expected("a number or a label")),
            Kind::Word => Ok(Expression::named(self.name(token), token.span)),
            Kind::Number if is_numeric_label => Ok(Expression::named(self.name(token), token.span)),
            Kind::Number => {
                literal::number(text, self.syntax).ok_or_else(|| Problem::BadNumber(self.sources.quote(token.span)))
            }
            Kind::Character => literal::character(text).map(Expression::Number).ok_or(Problem::BadCharacter),
            Kind::String if text.contains(['\n', '\r']) && !self.syntax.accepts(SPIM | MIPSY) => {
                Err(Problem::Unclosed('"'))
            }
            Kind::String => Ok(Expression::Text(Box::new(literal::string(text, self.syntax)))),
            _ => return Err(self.expected("an operand")),
        };
        self.position += 1;
        atom.map_err(|problem| self.fail(token.span, problem))
    }
}
