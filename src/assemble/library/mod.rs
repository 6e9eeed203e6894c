//! Links the C library: the source of just those functions that a program uses and does not define.
//!
//! Most functions run on the host, in the core's `library`, and all that is linked is a stub that
//! asks for one. A function that calls back into the program, or is too small to be worth leaving
//! native code for, is written in assembly in `routines.s`. Every function also has a private label,
//! `.libc.NAME`, by which the library reaches it even if the program defines `NAME` itself.

mod ctype;

use std::collections::BTreeSet;

use mipsc_core::library as host;
use mipsc_core::order::ByteOrder;
use mipsc_core::program::{Area, Linked, Symbol};
use rustc_hash::FxHashSet;

use crate::directives::{Directive, Segment};
use crate::statement::{Body, Expression, Name, Statement, Unit};

const ROUTINES: &str = include_str!("routines.s");
const PRIVATE: &str = ".libc.";
/// What `-fstack-protector` puts after a local array. Its low byte is 0, so no string can imitate it.
const CANARY: u32 = 0x5ac3_9e00;
/// The variables, which a hand-written program may use without `jal`.
const STREAMS: [&str; 3] = ["stdin", "stdout", "stderr"];

/// The source that follows a function's labels, and the segment that it is in.
fn definition(name: &str, order: ByteOrder) -> Option<(&'static str, String)> {
    let routine = ROUTINES.split("\n## ").skip(1).find_map(|part| {
        let (names, source) = part.split_once('\n')?;
        names.split_whitespace().any(|own| own == name).then(|| source.to_owned())
    });
    let stub = || {
        let (service, number) = host::find(name)?;
        Some(format!("li $v1, {number}\n li $v0, {service}\n syscall\n jr $ra"))
    };
    match STREAMS.iter().position(|stream| *stream == name) {
        Some(number) => Some((".kdata", format!(".word {PRIVATE}variables + {}", host::stream_offset(number as u32)))),
        None if name == "__stack_chk_guard" => Some((".kdata", format!(".word {CANARY}"))),
        None => ctype::table(name, order)
            .map(|table| (".kdata", table))
            .or_else(|| Some((".text", routine.or_else(|| ctype::test(name, order)).or_else(stub)?))),
    }
}

/// Whether a program may ask for this name. The library's own helpers have a dot in theirs.
pub fn has(name: &str) -> bool {
    !name.contains('.') && definition(name, ByteOrder::Little).is_some()
}

/// The library's names that the program uses and does not define.
///
/// In a hand-written file only `jal` asks for a function, so that a forgotten label such as `exit`
/// or `time` is still reported as undefined.
pub fn wanted(units: &mut [Unit]) -> BTreeSet<String> {
    let mut used = FxHashSet::default();
    for unit in units.iter_mut() {
        for statement in &mut unit.statements {
            let is_call = unit.is_compiled || matches!(statement.body, Body::Instruction("jal", _));
            statement.visit_uses(&mut |name| used.extend((is_call || STREAMS.contains(&name.text)).then_some(*name)));
        }
    }
    for name in units.iter().flat_map(|unit| &unit.statements).filter_map(Statement::defined) {
        used.remove(&name);
    }
    used.into_iter().filter(|name| name.scope == 0 && has(name.text)).map(|name| name.text.to_owned()).collect()
}

/// The source of the `wanted` functions and of all that they use. With `has_hooks`, it also has
/// what start-up code needs to run constructors and exit handlers.
pub fn source(wanted: &BTreeSet<String>, has_hooks: bool, order: ByteOrder) -> String {
    let mut pending: Vec<String> = wanted.iter().rev().cloned().collect();
    pending.extend(["start.up", "exit"].into_iter().filter(|_| has_hooks).map(str::to_owned));
    let mut text =
        format!(".kdata\n.align 3\n{PRIVATE}variables: .space {}\n.text\n{PRIVATE}first:\n", host::VARIABLES_SIZE);
    let mut done = BTreeSet::new();
    while let Some(name) = pending.pop() {
        let Some((segment, source)) = definition(&name, order).filter(|_| done.insert(name.clone())) else { continue };
        let public = if wanted.contains(&name) { format!(".globl {name}\n{name}:") } else { String::new() };
        text += &format!("{segment}\n.align 2\n{public}\n{PRIVATE}{name}:\n{source}\n");
        let uses = source.split(PRIVATE).skip(1);
        pending.extend(uses.filter_map(|rest| Some(rest.split([' ', ',', '(', '+', '\n', '\r']).next()?.to_owned())));
    }
    text + &format!(".text\n{PRIVATE}last:\n")
}

/// The statements that lay down a table of functions between two labels.
pub fn table<'s>(labels: [&'static str; 2], entries: Vec<Statement<'s>>, unit: &Unit<'s>) -> Vec<Statement<'s>> {
    let Some(&Statement { span, .. }) = unit.statements.first() else { return Vec::new() };
    let [start, end] = labels.map(|text| Statement { body: Body::Label(Name::plain(text)), span });
    let data = Statement::directive(Directive::Switch(Segment::KernelData), [], span);
    let aligned = Statement::directive(Directive::Align, [Expression::Number(2)], span);
    [data, aligned, start].into_iter().chain(entries).chain([end]).collect()
}

/// Says where the library lies, and gives its private labels names fit for a report.
pub fn locate(symbols: &mut Vec<Symbol>) -> Option<Linked> {
    let address = |name: &str| symbols.iter().find(|symbol| symbol.name.strip_prefix(PRIVATE) == Some(name));
    let [first, last, variables] = ["first", "last", "variables"].map(|name| Some(address(name)?.address));
    let linked = Linked { text: Area::new(first?.into(), last?.into()), variables: variables? };
    symbols.retain_mut(|symbol| match symbol.name.strip_prefix(PRIVATE) {
        Some("first" | "last") => false,
        Some(name) => {
            symbol.name = name.to_owned();
            true
        }
        None => !(linked.text.contains(symbol.address) && Name::plain(&symbol.name).is_numeric()),
    });
    symbols.dedup();
    Some(linked)
}
