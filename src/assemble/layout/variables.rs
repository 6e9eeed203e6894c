//! What each label in data declares, and what names it. Warnings use these to know what an address was meant to reach.

use mipsc_core::program::{Area, Contents, Reference, Variable};

use super::symbols::{Position, Symbols};
use crate::directives::Directive;
use crate::statement::{Expression, Operator};

impl Directive {
    /// What it lays down, if it lays down data.
    pub(super) fn contents(self) -> Option<Contents> {
        Some(match self {
            Directive::Integers(1) => Contents::Bytes,
            Directive::Integers(2) => Contents::Halves,
            Directive::Integers(4) => Contents::Words,
            Directive::Integers(_) | Directive::Unaligned(_) => Contents::Mixed,
            Directive::Reals(4) => Contents::Singles,
            Directive::Reals(_) => Contents::Doubles,
            Directive::Strings { terminated } => Contents::Text { terminated },
            Directive::Space => Contents::Space,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct Variables {
    pub all: Vec<Variable>,
    pub references: Vec<Reference>,
    pub wide_integers: Vec<Area>,
}

/// The address of the one label that an expression adds a number to.
fn label_in<'a>(expression: &Expression<'a>, symbols: &Symbols<'a>, at: Position) -> Option<u32> {
    match expression {
        Expression::Name(name) => symbols.all[symbols.lookup(name.0, at)?].address,
        Expression::Binary(operator @ (Operator::Add | Operator::Subtract), sides) => {
            match (label_in(&sides[0], symbols, at), label_in(&sides[1], symbols, at)) {
                (None, right) if *operator == Operator::Add => right,
                (left, right) => left.filter(|_| right.is_none()),
            }
        }
        _ => None,
    }
}

impl Variables {
    /// Data with no label of its own, from `start` to `end`, belongs to the variable just before it.
    pub(super) fn extend(&mut self, start: u32, end: u32, contents: Contents) {
        let is_adjacent = |last: &&mut Variable| start.wrapping_sub(last.address.wrapping_add(last.size)) < 8;
        if let Some(last) = self.all.last_mut().filter(is_adjacent) {
            last.size = end.wrapping_sub(last.address);
            let is_same = std::mem::discriminant(&last.contents) == std::mem::discriminant(&contents);
            last.contents = if is_same { contents } else { Contents::Mixed };
        }
    }

    /// Notes the label, if there is one, in an operand of the instruction whose last word is at `word`, or in data.
    pub(super) fn refer<'a>(
        &mut self,
        word: Option<u32>,
        expression: &Expression<'a>,
        symbols: &Symbols<'a>,
        at: Position,
    ) {
        self.references.extend(label_in(expression, symbols, at).map(|label| Reference { word, label }));
    }
}
