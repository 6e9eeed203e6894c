//! Notices big-endian compiler output.
//!
//! No directive states the byte order, so this looks for code that depends on it. Output with no
//! such code mostly is the same for both orders, and runs. One sign of little-endian code outweighs
//! any number of the other kind, which a compiler can produce by chance.

use mipsc_core::isa::Reg;

use crate::directives::Directive;
use crate::problem::Problem;
use crate::source::Span;
use crate::statement::{Body, Expression, Form, Operand, Statement};

/// How many instructions apart the two halves of one access or one move may be.
const NEAR: usize = 6;

type Instruction<'a, 's> = (&'static str, &'a [Operand<'s>]);

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Little,
    Big,
}

fn number(expression: Option<&Expression>) -> Option<i64> {
    if let Expression::Number(number) = expression? { Some(*number) } else { None }
}

/// The order that two instructions imply, if they are two parts of one job.
fn order_of_pair((first, left): Instruction, (second, right): Instruction) -> Option<Order> {
    let register = |operands: &[Operand], position: usize| operands.get(position)?.register();
    match (first, second, left, right) {
        // The left part of an unaligned word is at its highest address if the code is little-endian.
        ("lwl", "lwr", [_, one], [_, other]) | ("swl", "swr", [_, one], [_, other]) => {
            let (Form::Memory(_, base), Form::Memory(_, other_base)) = (&one.form, &other.form) else { return None };
            let distance = number(one.expression())?.checked_sub(number(other.expression())?)?;
            let is_one_word = base == other_base && register(left, 0) == register(right, 0);
            [(3, Order::Little), (-3, Order::Big)]
                .into_iter()
                .find(|sign| is_one_word && sign.0 == distance)
                .map(|sign| sign.1)
        }
        // A double for `printf` goes in `$6` and `$7`, with its low word first if little-endian.
        ("mfc1", "mfhc1", ..) if register(left, 1) == register(right, 1) => {
            match (register(left, 0)?, register(right, 0)?) {
                (Reg::A2, Reg::A3) => Some(Order::Little),
                (Reg::A3, Reg::A2) => Some(Order::Big),
                _ => None,
            }
        }
        _ => None,
    }
}

/// glibc swaps the bytes of the masks that `isspace` and `isdigit` test, to suit the byte order.
fn order_of_mask((load, loaded): Instruction, (test, tested): Instruction) -> Option<Order> {
    let is_pair = (load, test) == ("lhu", "andi") && loaded.first()?.register() == tested.get(1)?.register();
    match number(tested.get(2)?.expression()).filter(|_| is_pair)? {
        0x1000 | 0x2000 => Some(Order::Little),
        0x10 | 0x20 => Some(Order::Big),
        _ => None,
    }
}

/// gcc writes a constant double as two words, of which the low one is mostly zero.
fn order_of_double(statements: &[Statement]) -> Option<Order> {
    let [Statement { body: Body::Label(label), .. }, first, second, after] = statements else { return None };
    let word =
        |statement: &Statement| number(statement.items_of(Directive::Integers(4))?.first().map(|item| &item.value));
    let is_exponent = |word: i64| (0x3f00_0000..0x4200_0000).contains(&word) && word % 0x1000 == 0;
    match (word(first)?, word(second)?) {
        _ if !label.text.starts_with("$LC") || after.items_of(Directive::Integers(4)).is_some() => None,
        (0, high) if is_exponent(high) => Some(Order::Little),
        (high, 0) if is_exponent(high) => Some(Order::Big),
        _ => None,
    }
}

/// With `-g`, gcc records its flags.
fn order_of_flags(statement: &Statement) -> Option<Order> {
    let text = statement.items_of(Directive::Strings { terminated: false })?.first()?.word();
    let has = |flag| text.starts_with("GNU C") && text.split(' ').any(|word| word == flag);
    if has("-meb") { Some(Order::Big) } else { has("-mel").then_some(Order::Little) }
}

/// The first sign that the code is big-endian, if nothing says otherwise.
pub fn refusal(statements: &[Statement]) -> Option<(Span, Problem)> {
    let mut signs: Vec<(Span, Order)> = Vec::new();
    let (mut code, mut has_masks, mut is_in_doubles) = (Vec::new(), false, false);
    for (position, statement) in statements.iter().enumerate() {
        if let Body::Directive(Directive::Section | Directive::Switch(_), items) = &statement.body {
            is_in_doubles = items.first().is_some_and(|name| name.word() == ".rodata.cst8");
        }
        let double = statements.get(position..position + 4).filter(|_| is_in_doubles).and_then(order_of_double);
        signs.extend(double.or_else(|| order_of_flags(statement)).map(|order| (statement.span, order)));
        if let Some(instruction) = statement.as_instruction() {
            let mut names = instruction.1.iter().filter_map(|operand| operand.expression()?.first_name());
            has_masks |= names.any(|name| name.text == "__ctype_b_loc");
            code.push((instruction, statement.span));
        }
    }
    for (position, &(first, span)) in code.iter().enumerate() {
        let near = code[position.saturating_sub(NEAR)..].iter().take(2 * NEAR);
        signs.extend(near.filter_map(|&(second, _)| Some((span, order_of_pair(first, second)?))));
        let next = code.get(position + 1).filter(|_| has_masks);
        signs.extend(next.and_then(|&(second, span)| Some((span, order_of_mask(first, second)?))));
    }
    let (span, _) = signs.first().filter(|_| signs.iter().all(|sign| sign.1 == Order::Big))?;
    Some((*span, Problem::OtherMachine { what: "big-endian", flags: "with `-EL`, or with a compiler for `mipsel`" }))
}
