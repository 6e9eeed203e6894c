//! What the GNU assembler and a linker do for the output of gcc and clang.
//!
//! Each step rewrites statements into ones that a hand-written program could hold, so that the
//! layout needs to know almost nothing about compilers. In order:
//!
//! 1. `recognise` tells compiler output from other files, and refuses that for other machines.
//! 2. `symbols` gives local symbols a scope, and at the end merges common and weak ones.
//! 3. `slots` makes every delay slot explicit.
//! 4. `position` turns position-independent code into code with plain addresses and direct calls.
//! 5. `sections` drops what only a debugger needs, and gathers the rest into text and data.

mod position;
mod recognise;
mod sections;
mod slots;
mod symbols;

pub use recognise::{Origin, recognise, refusal};
pub use slots::{fill_slots_of_hand_written, has_filled_slot};

use crate::directives::Directive;
use crate::statement::{Statement, Unit};

/// The `.word`s that list the functions to run before `main`, and those to run after it.
#[derive(Default)]
pub struct Hooks<'s> {
    pub constructors: Vec<Statement<'s>>,
    pub destructors: Vec<Statement<'s>>,
}

/// Whether a file writes code on its stack, as gcc does for a pointer to a nested function.
pub fn runs_its_stack(unit: &Unit) -> bool {
    let mut sections = unit.statements.iter().filter_map(|statement| statement.items_of(Directive::Section));
    sections.any(|items| items.iter().any(|item| item.word() == "x") && items[0].word().contains(".note"))
}

/// Rewrites each unit that is compiler output. `origins` has one entry for each unit.
pub fn link<'s>(units: &mut [Unit<'s>], origins: &[Origin], entry: &str, delay_slots: bool) -> Hooks<'s> {
    let mut hooks = Vec::new();
    for (number, (unit, &origin)) in units.iter_mut().zip(origins).enumerate().filter(|(_, (unit, _))| unit.is_compiled)
    {
        let mut statements = std::mem::take(&mut unit.statements);
        symbols::make_private(&mut statements, number, entry);
        if delay_slots {
            statements = slots::fill_slots(statements, origin == Origin::Listing);
        }
        statements = position::fix_addresses(statements, delay_slots);
        unit.statements = sections::gather(statements, origin, &mut hooks);
        symbols::drop_unused_labels(&mut unit.statements);
    }
    symbols::merge(units);
    hooks.sort_by_key(|hook| hook.priority);
    let (constructors, destructors): (Vec<_>, Vec<_>) = hooks.into_iter().partition(|hook| hook.is_constructor);
    let words = |hooks: Vec<sections::Hook<'s>>| hooks.into_iter().map(|hook| hook.statement).collect();
    Hooks { constructors: words(constructors), destructors: words(destructors) }
}
