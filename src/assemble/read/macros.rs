//! Macro definitions, and what a call makes of one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Token};
use crate::source::{Sources, Span};

/// What a token of a macro's body becomes in a call.
enum Piece {
    Plain(Token),
    /// A label that the body defines, which each call has to itself.
    Local(Token),
    Argument {
        position: usize,
        is_spaced: bool,
    },
}

pub struct Macro {
    body: Vec<Piece>,
}

/// Splits what follows a macro's name into parameters or arguments, at commas and spaces.
pub fn split_arguments(tokens: &[Token]) -> Vec<&[Token]> {
    let inner = match tokens {
        [open, inner @ .., close] if open.is(b'(') && close.is(b')') => inner,
        _ => tokens,
    };
    let is_joined = |left: &Token, right: &Token| !right.is_spaced || left.is(b'-');
    inner.split(|token| token.is(b',')).flat_map(|part| part.chunk_by(is_joined)).collect()
}

impl Macro {
    pub fn new(parameters: &[Token], body: &[Token], sources: &Sources) -> Macro {
        let text = |token: &Token| sources.text(token.span);
        // Of two parameters with one name, the first counts.
        let positions: FxHashMap<&str, usize> = parameters.iter().map(text).zip(0..parameters.len()).rev().collect();
        let is_label = |at: &usize| {
            let starts_statement = *at == 0 || body[at - 1].kind == Kind::LineEnd || body[at - 1].is(b':');
            starts_statement && body[*at].kind == Kind::Word && body.get(at + 1).is_some_and(|next| next.is(b':'))
        };
        let labels: FxHashSet<&str> = (0..body.len()).filter(is_label).map(|at| text(&body[at])).collect();
        let piece = |token: &Token| match positions.get(text(token)) {
            Some(&position) => Piece::Argument { position, is_spaced: token.is_spaced },
            None if labels.contains(text(token)) => Piece::Local(*token),
            None => Piece::Plain(*token),
        };
        Macro { body: body.iter().map(piece).collect() }
    }

    /// The body's tokens for one call.
    pub fn expand(&self, arguments: &[&[Token]], expansion: u32) -> impl Iterator<Item = Token> {
        self.body.iter().flat_map(move |piece| {
            let own = |token: &Token, scope| Token { span: Span { expansion, ..token.span }, scope, ..*token };
            let (first, rest): (Token, &[Token]) = match piece {
                Piece::Plain(token) => (own(token, 0), &[]),
                Piece::Local(token) => (own(token, expansion), &[]),
                &Piece::Argument { position, is_spaced } => {
                    (Token { is_spaced, ..arguments[position][0] }, &arguments[position][1..])
                }
            };
            std::iter::once(first).chain(rest.iter().copied())
        })
    }
}
