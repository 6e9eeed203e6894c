//! Labels and constants: their scopes, and the values of expressions that use them.

use rustc_hash::FxHashMap;
use std::cell::Cell;

use crate::limits;
use crate::problem::{Problem, near_matches, unknown_register};
use crate::source::Span;
use crate::statement::{Expression, Name, Operator, Relocation};

/// Where an expression stands: its file, and its statement's number in the whole program.
#[derive(Clone, Copy)]
pub struct Position {
    pub unit: usize,
    pub statement: usize,
}

#[derive(Clone, Copy)]
pub struct Evaluated {
    pub number: i64,
    /// Whether it depends on an address.
    pub has_label: bool,
    /// Whether it names something that is defined further down.
    pub looks_ahead: bool,
}

pub enum Unknown {
    /// A label that has no address yet.
    Later(String, Span),
    Wrong(Option<Span>, Problem),
}

pub struct Symbol<'a> {
    pub name: Name<'a>,
    pub span: Span,
    pub position: Position,
    /// The right side of `NAME =`.
    pub definition: Option<&'a Expression<'a>>,
    pub address: Option<u32>,
    /// A constant's value, kept so that a chain of them takes linear time.
    cached: Cell<Option<Evaluated>>,
}

pub struct Symbols<'a> {
    pub all: Vec<Symbol<'a>>,
    /// Every definition of each name, in order.
    by_name: FxHashMap<Name<'a>, Vec<usize>>,
    exported: FxHashMap<Name<'a>, usize>,
    /// `--move-label`: uses of one name go to another.
    moved: FxHashMap<&'a str, &'a str>,
    are_local: bool,
    /// Whether a file may use another's label that is not exported, if only one has it.
    are_shared: bool,
    /// The exception file. SPIM forgets its names at its end, so the program may define them again.
    pub forgotten_unit: Option<usize>,
    /// How many names were not found. The search for near matches is slow, so it stops after many.
    misses: Cell<usize>,
}

impl<'a> Symbols<'a> {
    pub fn new(are_local: bool, are_shared: bool, moved: FxHashMap<&'a str, &'a str>) -> Symbols<'a> {
        Symbols {
            all: Vec::new(),
            by_name: FxHashMap::default(),
            exported: FxHashMap::default(),
            moved,
            are_local,
            are_shared,
            forgotten_unit: None,
            misses: Cell::new(0),
        }
    }

    pub fn declare(
        &mut self,
        name: Name<'a>,
        span: Span,
        position: Position,
        definition: Option<&'a Expression<'a>>,
    ) -> Result<usize, Problem> {
        let earlier = self.by_name.entry(name).or_default();
        let is_seen = |unit| unit == position.unit || (!self.are_local && Some(unit) != self.forgotten_unit);
        let clashes = |first: &&Symbol| !name.is_numeric() && is_seen(first.position.unit);
        if let Some(first) = earlier.last().map(|&id| &self.all[id]).filter(clashes) {
            return Err(Problem::Redefined { name: name.text.to_owned(), first: first.span });
        }
        earlier.push(self.all.len());
        self.all.push(Symbol { name, span, position, definition, address: None, cached: Cell::new(None) });
        Ok(self.all.len() - 1)
    }

    /// The definition in one file.
    pub fn own(&self, name: Name, unit: usize) -> Option<usize> {
        self.by_name.get(&name)?.iter().copied().find(|&id| self.all[id].position.unit == unit)
    }

    pub fn export(&mut self, id: usize) -> Result<(), Problem> {
        let name = self.all[id].name;
        match *self.exported.entry(name).or_insert(id) {
            first if first == id => Ok(()),
            first => Err(Problem::Redefined { name: name.text.to_owned(), first: self.all[first].span }),
        }
    }

    pub fn exported(&self, name: Name) -> Option<usize> {
        self.exported.get(&name).copied()
    }

    /// A label named from outside the program: the exported one, or else the first.
    pub fn outermost(&self, text: &str) -> Option<usize> {
        let name = Name { text: self.moved.get(text).unwrap_or(&text), scope: 0 };
        self.exported(name).or_else(|| self.by_name.get(&name)?.first().copied())
    }

    pub fn near(&self, text: &str) -> Vec<String> {
        self.misses.set(self.misses.get() + 1);
        let wanted = if self.misses.get() <= 2 * limits::DIAGNOSTICS { usize::MAX } else { 0 };
        near_matches(text, self.all.iter().map(|symbol| symbol.name.text).take(wanted))
    }

    /// The label that `1f` or `1b` means: the next `1:`, or the last.
    fn find_numeric(&self, name: Name, at: Position) -> Option<usize> {
        let (digits, direction) = name.text.split_at(name.text.len() - 1);
        let ids = self.by_name.get(&Name { text: digits, ..name })?;
        let next = ids.partition_point(|&id| self.all[id].position.statement <= at.statement);
        ids.get(if direction == "f" { next } else { next.checked_sub(1)? }).copied()
    }

    /// The symbol that a name means at a position.
    pub fn lookup(&self, mut name: Name<'a>, at: Position) -> Option<usize> {
        name.text = self.moved.get(name.text).unwrap_or(&name.text);
        if name.is_numeric() {
            return self.find_numeric(name, at);
        }
        let only = || match self.by_name.get(&name).filter(|_| self.are_shared)?[..] {
            [id] => Some(id),
            [forgotten, id] if Some(self.all[forgotten].position.unit) == self.forgotten_unit => Some(id),
            _ => None,
        };
        self.own(name, at.unit).or_else(|| self.exported(name)).or_else(only)
    }

    /// Why `lookup` found nothing.
    pub fn missing(&self, name: Name) -> Problem {
        let text = name.text.chars().take(100).collect::<String>();
        match self.by_name.get(&name).map(Vec::as_slice) {
            Some([_, _, ..]) if self.are_shared => Problem::Ambiguous(text),
            Some([id, ..]) => Problem::NotExported { name: text, definition: self.all[*id].span },
            _ if text.starts_with('$') && text.len() <= 6 && !text.starts_with("$L") => unknown_register(&text),
            _ if mipsc_core::isa::Reg::named(&text).is_some() => {
                Problem::Undefined { near: vec![format!("${text}")], name: text }
            }
            _ => Problem::Undefined { near: self.near(&text), name: text },
        }
    }

    /// Forgets the constants that depend on labels, which may have moved since.
    pub fn refresh(&self) {
        self.all.iter().for_each(|symbol| symbol.cached.update(|cached| cached.filter(|value| !value.has_label)));
    }

    pub fn evaluate(&self, expression: &Expression<'a>, at: Position) -> Result<Evaluated, Unknown> {
        self.evaluate_within(expression, at, (0, 0))
    }

    /// `depth` holds how many constants, and how many operators, this expression is inside.
    fn evaluate_within(
        &self,
        expression: &Expression<'a>,
        at: Position,
        depth: (usize, usize),
    ) -> Result<Evaluated, Unknown> {
        if depth.1 > 2 * limits::EXPRESSION_SIZE {
            return Err(Unknown::Wrong(None, Problem::ExpressionTooComplex));
        }
        let inner = |expression| self.evaluate_within(expression, at, (depth.0, depth.1 + 1));
        let not_integer =
            |found: &str| Unknown::Wrong(None, Problem::Expected { what: "a whole number", found: found.to_owned() });
        match expression {
            Expression::Number(number) => Ok(Evaluated { number: *number, has_label: false, looks_ahead: false }),
            Expression::Real(real) => Err(not_integer(&format!("{real:?}"))),
            Expression::Text(_) => Err(not_integer("\"…\"")),
            Expression::Name(name) => self.value_of(name.0, name.1, at, depth),
            Expression::Relocated(Relocation::High, whole) => inner(whole)
                .map(|value| Evaluated { number: value.number.wrapping_add(0x8000) >> 16 & 0xffff, ..value }),
            Expression::Relocated(Relocation::Low, whole) => {
                inner(whole).map(|value| Evaluated { number: (value.number as i16).into(), ..value })
            }
            Expression::Relocated(..) => Err(Unknown::Wrong(None, Problem::RelocationOutsideCompiledCode)),
            Expression::Binary(operator, sides) => {
                let (left, right) = (inner(&sides[0])?, inner(&sides[1])?);
                let number =
                    apply(*operator, left.number, right.number).ok_or(Unknown::Wrong(None, Problem::DivisionByZero))?;
                Ok(Evaluated {
                    number,
                    has_label: left.has_label || right.has_label,
                    looks_ahead: left.looks_ahead || right.looks_ahead,
                })
            }
        }
    }

    fn value_of(&self, name: Name<'a>, span: Span, at: Position, depth: (usize, usize)) -> Result<Evaluated, Unknown> {
        let symbol = &self.all[self.lookup(name, at).ok_or_else(|| Unknown::Wrong(Some(span), self.missing(name)))?];
        let looks_ahead = symbol.position.statement > at.statement;
        let value = match (symbol.address, symbol.definition, symbol.cached.get()) {
            (Some(address), ..) => Evaluated { number: address.into(), has_label: true, looks_ahead },
            (_, _, Some(value)) => value,
            (_, None, _) => return Err(Unknown::Later(name.text.to_owned(), span)),
            _ if depth.0 == limits::EXPRESSION_DEPTH => {
                return Err(Unknown::Wrong(Some(span), Problem::CircularConstant(name.text.to_owned())));
            }
            (_, Some(definition), _) => {
                let value = self.evaluate_within(definition, symbol.position, (depth.0 + 1, depth.1 + 1))?;
                symbol.cached.set(Some(value));
                value
            }
        };
        Ok(Evaluated { looks_ahead, ..value })
    }
}

pub fn apply(operator: Operator, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        Operator::Divide | Operator::Remainder if right == 0 => return None,
        Operator::Or => left | right,
        Operator::Xor => left ^ right,
        Operator::And => left & right,
        Operator::ShiftLeft => left.unbounded_shl(right.clamp(0, 64) as u32),
        Operator::ShiftRight => left.unbounded_shr(right.clamp(0, 64) as u32),
        Operator::Add => left.wrapping_add(right),
        Operator::Subtract => left.wrapping_sub(right),
        Operator::Multiply => left.wrapping_mul(right),
        Operator::Divide => left.wrapping_div(right),
        Operator::Remainder => left.wrapping_rem(right),
    })
}
