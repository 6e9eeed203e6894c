//! Turns position-independent code into code with plain addresses and direct calls.
//!
//! Such code finds each address in the global offset table, which it reaches through `$gp`. The
//! whole program is known here, so there is no table, and nothing needs to set or save `$gp`:
//!
//! ```text
//!     .cpload $25
//!     lw    $4, %got(total)($28)            lui   $4, %hi(total)
//!                                           addiu $4, $4, %lo(total)
//!     lw    $25, %call16(show)($28)     →
//!     .reloc 1f, R_MIPS_JALR, show
//! 1:  jalr  $25                             jal   show
//!     nop                                   nop
//!     lw    $28, 16($sp)
//! ```
//!
//! A jump table holds distances from `$gp`. Those are laid out as whole addresses, so the code
//! that adds `$gp` to one adds zero instead.

use mipsc_core::isa::Reg;

use crate::directives::{Directive, Segment};
use crate::mnemonics::is_jump;
use crate::source::Span;
use crate::statement::{Body, Expression, Form, Name, Operand, Operator, Relocation, Statement};

/// `$t9`, which holds the address of the function that is being called.
const CALLEE: Reg = Reg(25);
/// Compilers never use `$k0`, so it can hold half an address while a branch reads other registers.
const SPARE: Reg = Reg::K0;

struct Rewriter<'s> {
    output: Vec<Statement<'s>>,
    /// The data for the few slots of the table whose own addresses are used.
    slots: Vec<Statement<'s>>,
    delay_slots: bool,
    /// The position in `output` of the jump whose delay slot comes next.
    open_jump: Option<usize>,
    /// Where `.reloc` says that the next indirect jump goes.
    callee: Option<Expression<'s>>,
    /// gcc keeps `$gp` for the table alone. clang computes its value into any register.
    reserves_global_pointer: bool,
    /// clang has begun to compute that value, and will next add `$t9`.
    is_finding_table: bool,
    /// Whether `$ra` was last set to something other than a return address. gcc uses it as any other register.
    link_holds_case: bool,
}

fn relocation<'a, 's>(operand: &'a Operand<'s>) -> Option<(Relocation, &'a Expression<'s>)> {
    if let Expression::Relocated(relocation, inner) = operand.expression()? { Some((*relocation, inner)) } else { None }
}

fn half<'s>(relocation: Relocation, address: &Expression<'s>) -> Expression<'s> {
    Expression::Relocated(relocation, Box::new(address.clone()))
}

/// Whether the operand names a symbol that a linker supplies for finding the table.
fn names_table(operand: &Operand) -> bool {
    let name = operand.expression().and_then(Expression::first_name);
    matches!(name, Some(Name { text: "_gp_disp" | "__gnu_local_gp", .. }))
}

/// Whether a function reads `$t9` only in calls that have a `.reloc`, and to find the table. One call
/// cannot be judged by itself, because gcc keeps `$t9` across a callee that it knows leaves it alone.
fn leaves_callee_unused(function: &[Statement]) -> bool {
    let (mut has_target, mut is_finding_table) = (false, false);
    function.iter().all(|statement| {
        has_target |= statement.items_of(Directive::CallTarget).is_some();
        let Some((mnemonic, operands)) = statement.as_instruction() else { return true };
        is_finding_table |= operands.iter().any(names_table);
        match (mnemonic, operands) {
            _ if !operands.iter().any(|operand| operand.mentions(CALLEE)) => true,
            ("jr" | "jalr", _) => std::mem::take(&mut has_target),
            ("addu", _) => std::mem::take(&mut is_finding_table),
            _ => forms_callee(mnemonic, operands),
        }
    })
}

/// Whether the instruction does nothing but put a symbol's address, or half of it, in `$t9`.
fn forms_callee(mnemonic: &str, operands: &[Operand]) -> bool {
    match (mnemonic, operands, operands.last().and_then(relocation)) {
        ("lw", [dest, _], Some((Relocation::Table | Relocation::TableAddress, _))) => dest.mentions(CALLEE),
        ("addiu", [dest, _, _], Some((Relocation::Low, _))) => dest.mentions(CALLEE),
        _ => false,
    }
}

pub fn fix_addresses(statements: Vec<Statement>, delay_slots: bool) -> Vec<Statement> {
    let functions = statements.chunk_by(|_, next| next.items_of(Directive::Function).is_none());
    let functions: Vec<(usize, bool)> =
        functions.map(|function| (function.len(), leaves_callee_unused(function))).collect();
    let mut rewriter = Rewriter {
        output: Vec::with_capacity(statements.len()),
        slots: Vec::new(),
        delay_slots,
        open_jump: None,
        callee: None,
        reserves_global_pointer: statements
            .iter()
            .any(|statement| statement.items_of(Directive::GlobalPointer).is_some()),
        is_finding_table: false,
        link_holds_case: false,
    };
    let mut statements = statements.into_iter();
    for (length, callee_is_unused) in functions {
        for statement in statements.by_ref().take(length) {
            let loads_callee =
                statement.as_instruction().is_some_and(|(mnemonic, operands)| forms_callee(mnemonic, operands));
            if loads_callee && callee_is_unused {
                rewriter.omit(statement.span);
                rewriter.open_jump = None;
            } else {
                rewriter.statement(statement);
            }
        }
    }
    rewriter.output.append(&mut rewriter.slots);
    rewriter.output
}

impl<'s> Rewriter<'s> {
    fn statement(&mut self, statement: Statement<'s>) {
        match &statement.body {
            Body::Directive(Directive::CallTarget, items) => {
                let is_call = items.iter().any(|item| item.word() == "R_MIPS_JALR");
                self.callee = items.last().map(|item| item.value.clone()).filter(|_| is_call);
            }
            Body::Instruction(mnemonic, operands) => {
                let has_slot = self.delay_slots && is_jump(mnemonic);
                let link_holds_case = match (*mnemonic, &operands[..]) {
                    ("lw" | "addu", [dest, .., source]) if dest.mentions(Reg::RA) => {
                        !source.mentions(Reg::SP) && !source.mentions(Reg::FP)
                    }
                    _ => self.link_holds_case && !is_jump(mnemonic),
                };
                if self.replace(mnemonic, operands, statement.span).is_none() {
                    self.output.push(statement);
                }
                self.link_holds_case = link_holds_case;
                self.open_jump = has_slot.then(|| self.output.len() - 1);
            }
            _ => self.output.push(statement),
        }
    }

    fn emit(&mut self, mnemonic: &'static str, forms: impl IntoIterator<Item = Form<'s>>, span: Span) {
        self.output.push(Statement::instruction(mnemonic, forms, span));
    }

    /// Leaves an instruction out, unless a delay slot needs something in its place.
    fn omit(&mut self, span: Span) {
        if self.open_jump.is_some() {
            self.emit("nop", [], span);
        }
    }

    /// Loads the upper half of `address` for the instruction that is emitted next, and says into
    /// which register. A delay slot has room for only one of the two, so this goes before its jump.
    fn upper_half(&mut self, preferred: Reg, address: &Expression<'s>, span: Span) -> Reg {
        let register = if self.open_jump.is_some() { SPARE } else { preferred };
        let load = Statement::instruction(
            "lui",
            [Form::Register(register), Form::Value(half(Relocation::High, address))],
            span,
        );
        self.output.insert(self.open_jump.unwrap_or(self.output.len()), load);
        register
    }

    /// Lays down a word that holds what the table would for `address`, and gives that word's label.
    fn add_slot(&mut self, address: &Expression<'s>, span: Span) -> Option<Expression<'s>> {
        let upper = [half(Relocation::High, address), Expression::Number(16)];
        let is_local = address.first_name()?.scope != 0;
        let value = if is_local { Expression::Binary(Operator::ShiftLeft, Box::new(upper)) } else { address.clone() };
        let label = Name { text: "$slot", scope: 1 + self.slots.len() as u32 };
        self.slots.push(Statement::directive(Directive::Switch(Segment::Data), [], span));
        self.slots.push(Statement { body: Body::Label(label), span });
        self.slots.push(Statement::directive(Directive::Integers(4), [value], span));
        Some(Expression::named(label, span))
    }

    /// Emits what takes the place of an instruction, or gives `None` if it stays as it is.
    fn replace(&mut self, mnemonic: &'static str, operands: &[Operand<'s>], span: Span) -> Option<()> {
        use Form::{Memory, Register, Value};
        let (first, last) = (operands.first()?, operands.last()?);
        let mentions = |register| operands[1..].iter().any(|operand| operand.mentions(register));
        match (mnemonic, relocation(last)) {
            // `jr $ra` would be taken for a return, and not for a jump through a table.
            ("jr", _) if self.link_holds_case && first.mentions(Reg::RA) => {
                self.emit("move", [Register(Reg::K1), Register(Reg::RA)], span);
                self.emit("jr", [Register(Reg::K1)], span);
            }
            ("jr" | "jalr", _) if operands.len() == 1 => {
                let target = self.callee.take()?;
                self.emit(if mnemonic == "jr" { "j" } else { "jal" }, [Value(target)], span);
            }
            _ if names_table(last) => {
                self.is_finding_table = last.expression()?.first_name()?.text == "_gp_disp";
                self.omit(span);
            }
            ("addu", _) if self.is_finding_table && mentions(CALLEE) => {
                self.is_finding_table = false;
                self.emit("move", [first.form.clone(), Register(Reg::ZERO)], span);
            }
            ("addu", _) if self.reserves_global_pointer && mentions(Reg::GP) => {
                let other = operands[1..].iter().find(|operand| !operand.mentions(Reg::GP))?;
                if first.register() == other.register() {
                    self.omit(span);
                } else {
                    self.emit("move", [first.form.clone(), other.form.clone()], span);
                }
            }
            ("lw", _) if self.reserves_global_pointer && first.mentions(Reg::GP) => self.omit(span),
            // For a local symbol the table holds only the upper half, and the code adds `%lo` itself.
            ("lw", Some((Relocation::Table, address))) if address.first_name()?.scope != 0 => {
                self.emit("lui", [first.form.clone(), Value(half(Relocation::High, address))], span);
            }
            ("lw", Some((Relocation::Table | Relocation::TableAddress, address)))
            | ("addiu", Some((Relocation::TableAddress | Relocation::FromGlobalPointer, address))) => {
                let upper = self.upper_half(first.register()?, address, span);
                self.emit("addiu", [first.form.clone(), Register(upper), Value(half(Relocation::Low, address))], span);
            }
            (_, Some((Relocation::FromGlobalPointer, address))) if operands.len() == 2 => {
                let upper = self.upper_half(SPARE, address, span);
                self.emit(mnemonic, [first.form.clone(), Memory(Some(half(Relocation::Low, address)), upper)], span);
            }
            // clang may choose between the addresses of two slots, and load afterwards.
            ("addiu", Some((Relocation::Table, address))) => {
                let slot = self.add_slot(address, span)?;
                let upper = self.upper_half(first.register()?, &slot, span);
                self.emit("addiu", [first.form.clone(), Register(upper), Value(half(Relocation::Low, &slot))], span);
            }
            ("addiu", Some((Relocation::ThreadBlock, _))) => {
                self.emit("move", [first.form.clone(), Register(Reg::ZERO)], span);
            }
            _ => return None,
        }
        Some(())
    }
}
