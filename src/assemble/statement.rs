//! A parsed program: statements, their operands and expressions.

use mipsc_core::isa::Reg;

use crate::dialect::Syntax;
use crate::directives::Directive;
use crate::source::Span;

/// A label or a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Name<'s> {
    pub text: &'s str,
    /// Tells apart names that are spelt alike. It is 0 unless the name is private to one call of a
    /// macro or to one file of compiler output.
    pub scope: u32,
}

impl<'s> Name<'s> {
    pub const fn plain(text: &'s str) -> Name<'s> {
        Name { text, scope: 0 }
    }

    /// Whether this is a label such as `1`, or a use of one such as `1f`.
    pub fn is_numeric(self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operator {
    Or,
    Xor,
    And,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// An operator such as `%hi`, which asks a linker for something about an address.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Relocation {
    /// The upper half, adjusted for the sign of the lower half.
    High,
    Low,
    /// The slot of the global offset table that holds a global's address, or a local's upper half.
    Table,
    /// The slot of that table that holds the whole address.
    TableAddress,
    /// The distance from `$gp`.
    FromGlobalPointer,
    /// The slot that stands for all the thread-local variables of a file.
    ThreadBlock,
}

impl Relocation {
    /// There is one thread and its pointer is 0, so a thread-local variable is an ordinary one.
    pub fn named(name: &str) -> Option<Relocation> {
        Some(match name {
            "%hi" | "%tprel_hi" | "%dtprel_hi" => Relocation::High,
            "%lo" | "%tprel_lo" | "%dtprel_lo" => Relocation::Low,
            "%got" => Relocation::Table,
            "%call16" | "%gottprel" | "%tlsgd" => Relocation::TableAddress,
            "%gp_rel" => Relocation::FromGlobalPointer,
            "%tlsldm" => Relocation::ThreadBlock,
            _ => return None,
        })
    }
}

/// Everything but a number is boxed, because a table of data can hold millions of plain numbers.
#[derive(Clone)]
pub enum Expression<'s> {
    Number(i64),
    Real(f64),
    #[expect(clippy::box_collection)]
    Text(Box<Vec<u8>>),
    Name(Box<(Name<'s>, Span)>),
    Binary(Operator, Box<[Expression<'s>; 2]>),
    Relocated(Relocation, Box<Expression<'s>>),
}

impl<'s> Expression<'s> {
    pub fn named(name: Name<'s>, span: Span) -> Expression<'s> {
        Expression::Name(Box::new((name, span)))
    }

    /// The name, if the expression is nothing else.
    pub fn name(&self) -> Option<Name<'s>> {
        match self {
            Expression::Name(name) => Some(name.0),
            _ => None,
        }
    }

    /// The leftmost name anywhere in the expression.
    pub fn first_name(&self) -> Option<Name<'s>> {
        match self {
            Expression::Binary(_, sides) => sides.iter().find_map(Expression::first_name),
            Expression::Relocated(_, inner) => inner.first_name(),
            _ => self.name(),
        }
    }

    pub fn is_half(&self) -> bool {
        matches!(self, Expression::Relocated(Relocation::High | Relocation::Low, _))
    }

    fn visit_names(&mut self, visit: &mut impl FnMut(&mut Name<'s>)) {
        match self {
            Expression::Name(name) => visit(&mut name.0),
            Expression::Binary(_, sides) => sides.iter_mut().for_each(|side| side.visit_names(visit)),
            Expression::Relocated(_, inner) => inner.visit_names(visit),
            Expression::Number(_) | Expression::Real(_) | Expression::Text(_) => {}
        }
    }
}

#[derive(Clone)]
pub enum Form<'s> {
    Register(Reg),
    /// `$fcc0`
    Flag(u8),
    Value(Expression<'s>),
    /// `offset($base)`
    Memory(Option<Expression<'s>>, Reg),
    /// `$index($base)`
    Indexed(Reg, Reg),
}

/// An operand of an instruction.
#[derive(Clone)]
pub struct Operand<'s> {
    pub form: Form<'s>,
    pub span: Span,
}

impl<'s> Operand<'s> {
    pub fn register(&self) -> Option<Reg> {
        if let Form::Register(register) = self.form { Some(register) } else { None }
    }

    /// The value, or the offset of an address.
    pub fn expression(&self) -> Option<&Expression<'s>> {
        match &self.form {
            Form::Value(expression) | Form::Memory(Some(expression), _) => Some(expression),
            _ => None,
        }
    }

    /// Whether the operand is `register`, or forms an address from it.
    pub fn mentions(&self, register: Reg) -> bool {
        match self.form {
            Form::Register(own) | Form::Memory(_, own) => own == register,
            Form::Indexed(index, base) => index == register || base == register,
            Form::Flag(_) | Form::Value(_) => false,
        }
    }
}

/// An operand of a directive.
pub struct Item<'s> {
    pub value: Expression<'s>,
    /// The count in `value : count`.
    pub repeat: Option<Box<Expression<'s>>>,
    pub span: Span,
}

impl<'s> Item<'s> {
    /// The text of a string, or of a word in a directive whose operands are not expressions.
    pub fn word(&self) -> &str {
        match &self.value {
            Expression::Text(text) => str::from_utf8(text).unwrap_or_default(),
            value => value.name().map_or("", |name| name.text),
        }
    }
}

pub enum Body<'s> {
    Label(Name<'s>),
    Constant(Name<'s>, Expression<'s>),
    /// The mnemonic is the table's own spelling.
    Instruction(&'static str, Box<[Operand<'s>]>),
    Directive(Directive, Box<[Item<'s>]>),
}

pub struct Statement<'s> {
    pub body: Body<'s>,
    /// Where its first word is.
    pub span: Span,
}

impl<'s> Statement<'s> {
    pub fn instruction(mnemonic: &'static str, forms: impl IntoIterator<Item = Form<'s>>, span: Span) -> Statement<'s> {
        let operands = forms.into_iter().map(|form| Operand { form, span }).collect();
        Statement { body: Body::Instruction(mnemonic, operands), span }
    }

    pub fn directive(
        directive: Directive,
        values: impl IntoIterator<Item = Expression<'s>>,
        span: Span,
    ) -> Statement<'s> {
        let items = values.into_iter().map(|value| Item { value, repeat: None, span }).collect();
        Statement { body: Body::Directive(directive, items), span }
    }

    pub fn as_instruction(&self) -> Option<(&'static str, &[Operand<'s>])> {
        if let Body::Instruction(mnemonic, operands) = &self.body { Some((mnemonic, operands)) } else { None }
    }

    /// The operands, if this is the directive `wanted`.
    pub fn items_of(&self, wanted: Directive) -> Option<&[Item<'s>]> {
        match &self.body {
            Body::Directive(directive, items) if *directive == wanted => Some(items),
            _ => None,
        }
    }

    /// The name that this statement defines.
    pub fn defined(&self) -> Option<Name<'s>> {
        match &self.body {
            Body::Label(name) | Body::Constant(name, _) => Some(*name),
            Body::Directive(Directive::Extern | Directive::Common | Directive::LocalCommon, items) => {
                items.first()?.value.name()
            }
            _ => None,
        }
    }

    /// Visits each name in the statement's expressions, and may change it.
    pub fn visit_uses(&mut self, visit: &mut impl FnMut(&mut Name<'s>)) {
        match &mut self.body {
            Body::Label(_) => {}
            Body::Constant(_, value) => value.visit_names(visit),
            Body::Directive(_, items) => items.iter_mut().for_each(|item| item.value.visit_names(visit)),
            Body::Instruction(_, operands) => {
                for operand in operands {
                    if let Form::Value(value) | Form::Memory(Some(value), _) = &mut operand.form {
                        value.visit_names(visit);
                    }
                }
            }
        }
    }
}

/// Where a unit comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Startup,
    ExceptionFile,
    Program,
    Library,
}

/// One file that the user named, with all that it includes, or code that mipsc supplies.
pub struct Unit<'s> {
    pub statements: Vec<Statement<'s>>,
    pub syntax: Syntax,
    pub role: Role,
    /// Whether it is a compiler's output.
    pub is_compiled: bool,
}

impl Unit<'_> {
    pub fn defines(&self, label: &str) -> bool {
        self.statements.iter().filter_map(Statement::defined).any(|name| name.text == label)
    }
}
