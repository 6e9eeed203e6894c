//! The scopes of symbols, as a linker sees them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::directives::Directive;
use crate::library;
use crate::statement::{Body, Expression, Name, Statement, Unit};

/// The names that the statements list after `directive`.
fn listed<'s>(statements: &[Statement<'s>], directive: Directive) -> FxHashSet<Name<'s>> {
    let lists = statements.iter().filter_map(|statement| statement.items_of(directive));
    lists.flatten().filter_map(|item| item.value.name()).collect()
}

/// Gives the symbols that a file keeps to itself a scope of their own, so that no other file sees them.
pub fn make_private(statements: &mut Vec<Statement>, unit: usize, entry: &str) {
    let [global, weak, local] =
        [Directive::Global, Directive::Weak, Directive::Local].map(|kind| listed(statements, kind));
    let is_private = |statement: &Statement, name: Name| match statement.items_of(Directive::Common) {
        Some(_) => local.contains(&name),
        // Start-up code must find the entry even if it is `static`, or a listing has lost its `.globl`.
        None => !global.contains(&name) && !weak.contains(&name) && !name.is_numeric() && name.text != entry,
    };
    // To a compiler, `.extern` only gives the size of something that is defined elsewhere.
    statements.retain(|statement| statement.items_of(Directive::Extern).is_none());
    let private: FxHashSet<Name> = statements
        .iter()
        .filter_map(|statement| statement.defined().filter(|name| is_private(statement, *name)))
        .collect();
    // The scopes of macro calls count up from 1, so these count down from the top.
    let mut rename =
        |name: &mut Name| name.scope = if private.contains(name) { u32::MAX - unit as u32 } else { name.scope };
    for statement in statements {
        statement.visit_uses(&mut rename);
        if let Body::Label(name) | Body::Constant(name, _) = &mut statement.body {
            rename(name);
        }
    }
}

/// The label that a name stands for: `1f` and `1b` both stand for some `1`.
fn label_of(name: Name) -> Name {
    Name { text: if name.is_numeric() { name.text.trim_end_matches(['f', 'b']) } else { name.text }, ..name }
}

/// Drops the labels that a compiler made only for its debugging tables. They would hide the names
/// of functions in reports, and cut the code into needlessly small blocks.
pub fn drop_unused_labels(statements: &mut Vec<Statement>) {
    let is_temporary = |name: Name| name.text.starts_with('$') || name.text.starts_with(".L");
    // An unused constant may be all that uses a label, so this takes two rounds.
    for _ in 0..2 {
        let mut used = FxHashSet::default();
        statements.iter_mut().for_each(|statement| statement.visit_uses(&mut |name| used.extend([label_of(*name)])));
        let is_used = |name: Name| !(is_temporary(name) || name.is_numeric()) || used.contains(&name);
        statements.retain(|statement| statement.defined().is_none_or(is_used));
    }
}

/// How strong a claim a definition has to a global name. The strongest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Weak,
    /// Space of this many bytes, which files that declare the same name share.
    Common(i64),
    Strong,
}

fn claim(statement: &Statement, is_weak: bool) -> Claim {
    match statement.items_of(Directive::Common) {
        Some([_, size, ..]) => Claim::Common(if let Expression::Number(size) = size.value { size } else { 0 }),
        _ if is_weak => Claim::Weak,
        _ => Claim::Strong,
    }
}

/// Keeps one definition of each weak or common symbol. A weak symbol that nothing defines is 0.
pub fn merge(units: &mut [Unit]) {
    let weak: Vec<_> = units.iter().map(|unit| listed(&unit.statements, Directive::Weak)).collect();
    let mut winners: FxHashMap<Name, (Claim, usize)> = FxHashMap::default();
    for (number, unit) in units.iter().enumerate() {
        let exported = listed(&unit.statements, Directive::Global);
        for statement in &unit.statements {
            let is_global = |name: &Name| name.scope == 0 && (unit.is_compiled || exported.contains(name));
            let Some(name) = statement.defined().filter(is_global) else { continue };
            let claim = claim(statement, weak[number].contains(&name));
            let winner = winners.entry(name).or_insert((claim, number));
            if claim > winner.0 {
                *winner = (claim, number);
            }
        }
    }
    for (number, unit) in units.iter_mut().enumerate().filter(|(_, unit)| unit.is_compiled) {
        let mut added = Vec::new();
        unit.statements.retain(|statement| {
            let span = statement.span;
            for name in statement.items_of(Directive::Weak).into_iter().flatten().filter_map(|item| item.value.name()) {
                if !winners.contains_key(&name) && !library::has(name.text) {
                    added.push(Statement { body: Body::Constant(name, Expression::Number(0)), span });
                    winners.insert(name, (Claim::Weak, number));
                }
            }
            let Some(name) = statement.defined().filter(|name| name.scope == 0 && !name.is_numeric()) else {
                return true;
            };
            let claim = claim(statement, weak[number].contains(&name));
            let wins = claim == Claim::Strong || winners.get(&name) == Some(&(claim, number));
            if wins {
                added.push(Statement::directive(Directive::Global, [Expression::named(name, span)], span));
            }
            wins
        });
        unit.statements.extend(added);
    }
}
