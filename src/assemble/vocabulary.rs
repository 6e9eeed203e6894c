//! What a program's constants and literals mean, for a debugger's expressions to mean the same.

use std::collections::BTreeMap;

use crate::dialect::Syntax;
use crate::layout;
use crate::parse::literal;
use crate::statement::{Expression, Operator};

/// What a word of an expression stands for.
pub enum Meaning<'a> {
    Integer(i64),
    Real(f64),
    /// The text of an `.eqv`.
    Text(&'a str),
}

/// Where several files define a name, the first file's definition counts.
#[derive(Clone)]
pub struct Vocabulary {
    pub(crate) syntax: Syntax,
    pub(crate) constants: BTreeMap<String, i64>,
    pub(crate) equivalences: BTreeMap<String, String>,
}

impl Vocabulary {
    pub(crate) fn empty(syntax: Syntax) -> Vocabulary {
        Vocabulary { syntax, constants: BTreeMap::new(), equivalences: BTreeMap::new() }
    }

    /// The meaning of a number, a character in quotes or a constant's name.
    pub fn meaning(&self, word: &str) -> Option<Meaning<'_>> {
        match word.as_bytes() {
            [b'\'', _, .., b'\''] => literal::character(word).map(Meaning::Integer),
            [b'0'..=b'9', ..] => match literal::number(word, &self.syntax)? {
                Expression::Number(number) => Some(Meaning::Integer(number)),
                Expression::Real(real) => Some(Meaning::Real(real)),
                _ => None,
            },
            _ => {
                let text = self.equivalences.get(word).map(|text| Meaning::Text(text));
                text.or_else(|| self.constants.get(word).copied().map(Meaning::Integer))
            }
        }
    }

    /// What the assembler makes of two constants with an operator between them, if it has that operator.
    pub fn fold(operator: &str, left: i64, right: i64) -> Option<i64> {
        let operator = match operator {
            "|" => Operator::Or,
            "^" => Operator::Xor,
            "&" => Operator::And,
            "<<" => Operator::ShiftLeft,
            ">>" => Operator::ShiftRight,
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            "/" => Operator::Divide,
            "%" => Operator::Remainder,
            _ => return None,
        };
        layout::apply(operator, left, right)
    }
}
