//! Tells which addresses position-independent code forms only in order to call them by name.
//!
//! Those do not count as taken, which keeps the translator's guesses about calls through pointers few. But a function
//! that is called by name may also be stored or passed on, and a call that is not expected makes the run slow.

use mipsc_core::isa::Reg;
use rustc_hash::{FxHashMap, FxHashSet};

use super::position::{CALLEE, relocation};
use crate::directives::Directive;
use crate::mnemonics::is_jump;
use crate::statement::{Name, Operand, Statement};

/// The calls of one function.
#[derive(Default)]
pub struct Calls<'s> {
    /// What it calls with a `.reloc`, and is not seen to store or to pass on.
    direct: FxHashSet<Name<'s>>,
    /// Whether it also calls without one, as gcc does when it has kept a function's address on the stack.
    has_unnamed: bool,
}

impl<'s> Calls<'s> {
    pub fn of(function: &[Statement<'s>]) -> Calls<'s> {
        let (mut calls, mut has_target) = (Calls::default(), false);
        for statement in function {
            if let Some(items) = statement.items_of(Directive::CallTarget) {
                calls.direct.extend(items.last().and_then(|item| item.value.name()));
                has_target = true;
            } else if let Some(("jr" | "jalr", [register])) = statement.as_instruction() {
                calls.has_unnamed |= !std::mem::take(&mut has_target) && register.mentions(CALLEE);
            }
        }
        passed_on(function).iter().for_each(|name| _ = calls.direct.remove(name));
        calls
    }

    /// Whether an address that the function puts in `dest` seems to serve only calls that name it.
    pub fn are_all_for(&self, name: Name<'s>, dest: &Operand) -> bool {
        let is_saved = matches!(dest.register(), Some(Reg(16..=23) | Reg::FP));
        self.direct.contains(&name) && (dest.mentions(CALLEE) || (is_saved && !self.has_unnamed))
    }
}

/// The symbols whose addresses, reading straight down a function, are stored or are moved to anywhere but `$t9`.
fn passed_on<'s>(function: &[Statement<'s>]) -> Vec<Name<'s>> {
    let (mut held, mut passed) = (FxHashMap::<Reg, Name>::default(), Vec::new());
    for (mnemonic, operands) in function.iter().filter_map(Statement::as_instruction) {
        let [first, .., last] = operands else { continue };
        let Some(register) = first.register() else { continue };
        let moved = operands[1].register().filter(|_| mnemonic.starts_with("mov")).and_then(|from| held.get(&from));
        match (mnemonic, relocation(last).and_then(|(_, address)| address.name())) {
            ("sw", _) => passed.extend(held.get(&register)),
            ("lw" | "addiu", Some(name)) => drop(held.insert(register, name)),
            _ if is_jump(mnemonic) => {}
            _ => {
                passed.extend(moved.filter(|_| register != CALLEE));
                held.remove(&register);
            }
        }
    }
    passed
}
