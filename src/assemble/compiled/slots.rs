//! Delay slots.
//!
//! On a real processor, the instruction after a jump runs before the jump takes effect. Under `.set
//! noreorder` the file fills that slot itself. Otherwise the assembler does, here with a `nop`:
//!
//! ```text
//!     jal f            jal f
//!     move $4, $2  →   nop
//!                      move $4, $2
//! ```

use crate::directives::Directive;
use crate::mnemonics::is_jump;
use crate::statement::{Expression, Name, Statement};

/// What `.set` has said so far.
#[derive(Clone, Copy)]
struct Mode {
    fills_own_slots: bool,
    warns_of_macros: bool,
}

struct Modes {
    now: Mode,
    /// What each `.set push` saved.
    saved: Vec<Mode>,
}

impl Modes {
    fn new(fills_own_slots: bool) -> Modes {
        Modes { now: Mode { fills_own_slots, warns_of_macros: false }, saved: Vec::new() }
    }

    /// Follows the statement, and says whether it is a `.set`.
    fn follow(&mut self, statement: &Statement) -> bool {
        let Some(items) = statement.items_of(Directive::Mode) else { return false };
        match items.first().map_or("", |item| item.word()) {
            word @ ("reorder" | "noreorder") => self.now.fills_own_slots = word == "noreorder",
            word @ ("macro" | "nomacro") => self.now.warns_of_macros = word == "nomacro",
            "push" => self.saved.push(self.now),
            "pop" => self.now = self.saved.pop().unwrap_or(self.now),
            _ => {}
        }
        true
    }
}

/// Whether any delay slot holds more than a `nop`. If none does, the file means the same without
/// delay slots.
pub fn has_filled_slot(statements: &[Statement], fills_own_slots: bool) -> bool {
    let (mut modes, mut is_slot) = (Modes::new(fills_own_slots), false);
    for statement in statements {
        modes.follow(statement);
        let Some((mnemonic, _)) = statement.as_instruction() else { continue };
        if is_slot && mnemonic != "nop" {
            return true;
        }
        is_slot = is_jump(mnemonic) && modes.now.fills_own_slots;
    }
    false
}

/// Puts a `nop` in each delay slot that the file does not fill itself.
pub fn fill_slots(statements: Vec<Statement>, fills_own_slots: bool) -> Vec<Statement> {
    let (mut modes, mut filled) = (Modes::new(fills_own_slots), Vec::with_capacity(statements.len()));
    for statement in statements {
        modes.follow(&statement);
        let has_slot = statement.as_instruction().is_some_and(|(mnemonic, _)| is_jump(mnemonic));
        let nop = (has_slot && !modes.now.fills_own_slots).then(|| Statement::instruction("nop", [], statement.span));
        filled.push(statement);
        filled.extend(nop);
    }
    filled
}

/// Puts a `nop` after every jump, whatever `.set` says, since to a simulator that means nothing.
pub fn fill_slots_of_hand_written(mut statements: Vec<Statement>) -> Vec<Statement> {
    statements.retain(|statement| statement.items_of(Directive::Mode).is_none());
    fill_slots(statements, false)
}

/// Turns every `.set` into `.set macro` or `.set nomacro`, which is all that the layout follows.
pub fn settle_modes(statements: &mut [Statement]) {
    let mut modes = Modes::new(false);
    for statement in statements {
        if modes.follow(statement) {
            let word = Name::plain(if modes.now.warns_of_macros { "nomacro" } else { "macro" });
            *statement =
                Statement::directive(Directive::Mode, [Expression::named(word, statement.span)], statement.span);
        }
    }
}
