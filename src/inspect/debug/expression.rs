//! Expressions over registers, labels and memory, with the operators of C. The assembler says what each literal and
//! each constant means, and works out the parts that have nothing else.

use std::fmt;

use mipsc_assemble::{Assembly, Meaning, Vocabulary};
use mipsc_core::isa::Reg;
use mipsc_core::machine::Machine;
use mipsc_core::program::{Contents, Variable};

use super::show::CONTROL_REGISTERS;

/// The binary operators, from those that bind most loosely.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// This bounds the depth of an expression too, and so the stack that it takes.
const MOST_TOKENS: usize = 200;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Number {
    Integer(i32),
    Single(f32),
    Double(f64),
}

/// Somewhere that holds a value.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Location {
    Register(Reg),
    /// One element of this type.
    Memory(u32, Contents),
}

#[derive(Clone, Debug)]
pub enum Expression {
    /// It has more than 32 bits until it meets something that is not constant, as in the assembler.
    Constant(i64),
    Real(f64),
    Register(Reg),
    Pc,
    /// An element of a variable; with no index, the first.
    Variable(Variable, Option<Box<Expression>>),
    /// `*address`, which is a word.
    Word(Box<Expression>),
    AddressOf(Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
}

impl Number {
    pub fn bits(self) -> u32 {
        match self {
            Number::Integer(value) => value as u32,
            Number::Single(value) => value.to_bits(),
            Number::Double(value) => value as i32 as u32,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Number::Integer(value) => value.into(),
            Number::Single(value) => value.into(),
            Number::Double(value) => value,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Integer(value) => write!(out, "{value}"),
            Number::Single(value) => write!(out, "{value:?}"),
            Number::Double(value) => write!(out, "{value:?}"),
        }
    }
}

impl Location {
    pub fn read(self, machine: &Machine) -> Result<Number, String> {
        let (address, contents) = match self {
            Location::Register(register) if register.is_float() => {
                return Ok(Number::Single(f32::from_bits(machine.memory.get(register))));
            }
            Location::Register(Reg::FLOAT_CONTROL) => {
                return Ok(Number::Integer(machine.memory.float_control() as i32));
            }
            Location::Register(register) => return Ok(Number::Integer(machine.memory.get(register) as i32)),
            Location::Memory(address, contents) => (address, contents),
        };
        let bytes = machine.memory.bytes(address, contents.element_size() as usize);
        let bytes = bytes.map_err(|_| format!("{address:#010x} is not in the program's memory"))?;
        let bits = machine.memory.order.decode(bytes);
        Ok(match contents {
            Contents::Doubles => Number::Double(f64::from_bits(bits)),
            Contents::Singles => Number::Single(f32::from_bits(bits as u32)),
            Contents::Halves => Number::Integer((bits as i16).into()),
            Contents::Bytes => Number::Integer((bits as i8).into()),
            _ => Number::Integer(bits as i32),
        })
    }

    pub fn write(self, machine: &mut Machine, value: Number) -> Result<(), String> {
        let single = (value.real() as f32).to_bits();
        let integer = if let Number::Integer(integer) = value { integer } else { value.real() as i32 } as u32;
        match self {
            Location::Register(Reg::ZERO) => return Err("$zero is always 0".to_owned()),
            Location::Register(Reg::FLOAT_CONTROL) => machine.memory.set_float_control(integer),
            Location::Register(register) => {
                machine.memory.set(register, if register.is_float() { single } else { integer })
            }
            Location::Memory(address, contents) => {
                let bits = match contents {
                    Contents::Doubles => value.real().to_bits(),
                    Contents::Singles => single.into(),
                    _ => integer.into(),
                };
                let written =
                    machine.write(address, &machine.memory.order.encode(bits, contents.element_size() as usize));
                written.map_err(|_| format!("{address:#010x} cannot be written"))?;
            }
        }
        Ok(())
    }
}

fn tokens(mut text: &str) -> Result<Vec<&str>, String> {
    let mut tokens = Vec::new();
    while let Some(first) = {
        text = text.trim_start();
        text.chars().next()
    } {
        let is_word = |character: char| character.is_alphanumeric() || "_.$".contains(character);
        let length = match first {
            '\'' if text.starts_with("'\\''") => 4,
            '\'' => text[1..].find('\'').map_or(text.len(), |end| end + 2),
            _ if is_word(first) => text.find(|character| !is_word(character)).unwrap_or(text.len()),
            _ => OPERATORS
                .iter()
                .copied()
                .flatten()
                .filter(|operator| text.starts_with(**operator))
                .map(|operator| operator.len())
                .max()
                .unwrap_or(first.len_utf8()),
        };
        tokens.push(&text[..length]);
        text = &text[length..];
    }
    tokens.reverse();
    if tokens.len() > MOST_TOKENS { Err("the expression is too long".to_owned()) } else { Ok(tokens) }
}

struct Parser<'a> {
    assembly: &'a Assembly,
    /// How many names have been replaced by the text of an `.eqv`.
    replaced: usize,
    /// The next is last.
    tokens: Vec<&'a str>,
}

impl Parser<'_> {
    fn binary(&mut self, level: usize) -> Result<Expression, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.tokens.last() == Some(operator)) {
            self.tokens.pop();
            left = Expression::binary(operator, left, self.binary(level + 1)?);
        }
        Ok(left)
    }

    fn enclosed(&mut self, close: &str) -> Result<Expression, String> {
        let inner = self.binary(0)?;
        self.tokens.pop_if(|token| *token == close).map(|_| inner).ok_or_else(|| format!("a `{close}` is missing"))
    }

    /// `8($sp)` and `table($t0)` are the words that `lw` would load.
    fn operand(&mut self) -> Result<Expression, String> {
        let offset = self.unary()?;
        if self.tokens.pop_if(|token| *token == "(").is_none() {
            return Ok(offset);
        }
        let offset =
            if let Expression::Variable(..) = offset { Expression::AddressOf(Box::new(offset)) } else { offset };
        Ok(Expression::Word(Box::new(Expression::binary("+", offset, self.enclosed(")")?))))
    }

    fn unary(&mut self) -> Result<Expression, String> {
        let token = self.tokens.pop().ok_or("a register, a label or a number is missing")?;
        let program = &self.assembly.program;
        Ok(match token {
            "(" => self.enclosed(")")?,
            "+" => self.unary()?,
            "-" => Expression::binary("-", Expression::Constant(0), self.unary()?),
            "!" => Expression::binary("==", Expression::Constant(0), self.unary()?),
            "~" => Expression::binary("^", Expression::Constant(-1), self.unary()?),
            "*" => Expression::Word(Box::new(self.unary()?)),
            "&" => Expression::AddressOf(Box::new(self.unary()?)),
            _ if let Some(meaning) = self.assembly.vocabulary.meaning(token) => match meaning {
                Meaning::Integer(value) => Expression::Constant(value),
                Meaning::Real(value) => Expression::Real(value),
                Meaning::Text(text) => {
                    let more = tokens(text)?;
                    self.replaced += more.len();
                    if self.replaced > MOST_TOKENS {
                        return Err("the expression is too long".to_owned());
                    }
                    self.tokens.extend(more);
                    self.unary()?
                }
            },
            _ if let Some(address) = program.symbol(token) => {
                match program.variables.iter().find(|variable| variable.address == address) {
                    Some(variable) => {
                        let index =
                            self.tokens.pop_if(|token| *token == "[").map(|_| self.enclosed("]")).transpose()?;
                        Expression::Variable(variable.clone(), index.map(Box::new))
                    }
                    None => Expression::Constant(address.into()),
                }
            }
            _ => register_named(token).ok_or_else(|| format!("`{token}` is not a register, a label or a number"))?,
        })
    }
}

fn register_named(token: &str) -> Option<Expression> {
    let name = token.trim_start_matches('$').to_ascii_lowercase();
    let control = || CONTROL_REGISTERS.iter().find(|(own, _)| own.eq_ignore_ascii_case(&name)).map(|found| found.1);
    Some(match name.as_str() {
        "pc" => Expression::Pc,
        "hi" => Expression::Register(Reg::HI),
        "lo" => Expression::Register(Reg::LO),
        // This is MARS's name for it.
        "vaddr" => Expression::Register(Reg::BAD_ADDRESS),
        _ => Expression::Register(Reg::named(&name).or_else(control)?),
    })
}

fn apply(operator: &str, left: Number, right: Number) -> Result<Number, String> {
    // A single that is compared with a constant should equal it if they print alike.
    let has_single = matches!(left, Number::Single(_)) || matches!(right, Number::Single(_));
    let [x, y] = [left, right].map(|number| if has_single { f64::from(number.real() as f32) } else { number.real() });
    let truth = |holds: bool| Number::Integer(holds.into());
    let real = |value: f64| if has_single { Number::Single(value as f32) } else { Number::Double(value) };
    Ok(match (operator, left, right) {
        ("==", ..) => truth(x == y),
        ("!=", ..) => truth(x != y),
        ("<", ..) => truth(x < y),
        ("<=", ..) => truth(x <= y),
        (">", ..) => truth(x > y),
        (">=", ..) => truth(x >= y),
        ("&&" | "||", ..) => truth(y != 0.0),
        ("/" | "%", Number::Integer(_), Number::Integer(0)) => return Err("division by zero".to_owned()),
        (_, Number::Integer(left), Number::Integer(right)) => Number::Integer(match operator {
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" => left.wrapping_div(right),
            "%" => left.wrapping_rem(right),
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "<<" => left.wrapping_shl(right as u32),
            _ => left.wrapping_shr(right as u32),
        }),
        ("+", ..) => real(x + y),
        ("-", ..) => real(x - y),
        ("*", ..) => real(x * y),
        ("/", ..) => real(x / y),
        _ => return Err(format!("`{operator}` takes integers")),
    })
}

impl Expression {
    fn binary(operator: &'static str, left: Expression, right: Expression) -> Expression {
        match (&left, &right) {
            (&Expression::Constant(left), &Expression::Constant(right))
                if let Some(value) = Vocabulary::fold(operator, left, right) =>
            {
                Expression::Constant(value)
            }
            _ => Expression::Binary(operator, Box::new([left, right])),
        }
    }

    pub(super) fn parse(assembly: &Assembly, text: &str) -> Result<Expression, String> {
        let mut parser = Parser { assembly, replaced: 0, tokens: tokens(text)? };
        let expression = parser.binary(0)?;
        parser.tokens.pop().map_or(Ok(expression), |extra| Err(format!("`{extra}` is not expected here")))
    }

    /// Where the value is kept. Any expression that is not a register or a variable gives the address of a word.
    pub fn location(&self, machine: &Machine) -> Result<Location, String> {
        Ok(match self {
            Expression::Register(register) => Location::Register(*register),
            Expression::Pc => return Err("the program counter cannot be watched or set".to_owned()),
            Expression::Variable(variable, index) => {
                let index = index.as_ref().map_or(Ok(0), |index| index.evaluate(machine).map(Number::bits))?;
                Location::Memory(
                    variable.address.wrapping_add(index.wrapping_mul(variable.contents.element_size())),
                    variable.contents,
                )
            }
            Expression::Word(address) => Location::Memory(address.evaluate(machine)?.bits(), Contents::Words),
            _ => Location::Memory(self.evaluate(machine)?.bits(), Contents::Words),
        })
    }

    pub fn evaluate(&self, machine: &Machine) -> Result<Number, String> {
        match self {
            Expression::Constant(value) => Ok(Number::Integer(*value as i32)),
            Expression::Real(value) => Ok(Number::Double(*value)),
            Expression::Pc => Ok(Number::Integer(machine.pc as i32)),
            Expression::Register(_) | Expression::Variable(..) | Expression::Word(_) => {
                self.location(machine)?.read(machine)
            }
            Expression::AddressOf(inner) => match inner.location(machine)? {
                Location::Memory(address, _) => Ok(Number::Integer(address as i32)),
                Location::Register(_) => Err("a register has no address".to_owned()),
            },
            Expression::Binary(operator, sides) => match (*operator, sides[0].evaluate(machine)?) {
                ("&&", left) if left.real() == 0.0 => Ok(Number::Integer(0)),
                ("||", left) if left.real() != 0.0 => Ok(Number::Integer(1)),
                (_, left) => apply(operator, left, sides[1].evaluate(machine)?),
            },
        }
    }
}
