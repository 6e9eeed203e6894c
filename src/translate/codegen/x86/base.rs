//! Addresses guest memory by `rbp` itself, where the base takes no register from the guest and is never spilled.
//!
//! The code asks for "the frame pointer" afresh at each use of the base, and this drops the copy:
//!
//! ```text
//! mov  rcx, rbp
//! mov  [rcx + rsi], eax    mov  [rsi + rbp], eax
//! ```

use iced_x86::{FlowControl, InstructionInfoFactory, Register};

use super::decode::{Item, Kind, moved};
use super::liveness::{Liveness, Usage, bit};

/// How many instructions may lie between a copy and its use.
const REACH: usize = 12;

/// Makes the user of the copy at `at` address memory by `rbp` itself, unless anything else needs the copy.
/// Something may, for Cranelift can make two conditional moves of one load.
fn bypass(items: &mut [Item], at: usize, liveness: &Liveness, factory: &mut InstructionInfoFactory) -> Option<()> {
    let (copy, Register::RBP) = moved(&items[at]).filter(|(copy, _)| *copy != Register::RSP)? else { return None };
    let is_straight = |item: &Item| !item.is_target && item.instruction.flow_control() == FlowControl::Next;
    let mut following = (at + 1..items.len()).take(REACH).take_while(|&next| is_straight(&items[next]));
    let user = following.find(|&next| liveness.mentions(next, copy))?;
    let mut direct = items[user].instruction;
    match (direct.memory_base(), direct.memory_index()) {
        // As an index, `rbp` needs no byte for a displacement of 0.
        (base, index) if base == copy && index != Register::None && direct.memory_index_scale() == 1 => {
            direct.set_memory_base(index);
            direct.set_memory_index(Register::RBP);
        }
        (base, _) if base == copy => direct.set_memory_base(Register::RBP),
        (_, index) if index == copy => direct.set_memory_index(Register::RBP),
        _ => return None,
    }
    let Usage { reads, writes, .. } = Usage::of(&direct, factory);
    let is_wanted_later = liveness.is_live_before(user + 1, copy) && writes & bit(copy) == 0;
    (reads & bit(copy) == 0 && !is_wanted_later).then_some(())?;
    items[user].replace(direct).ok()
}

pub fn bypass_copies(items: &mut [Item], liveness: &Liveness) {
    let mut factory = InstructionInfoFactory::new();
    for at in 0..items.len() {
        if bypass(items, at, liveness, &mut factory).is_some() {
            items[at].kind = Kind::Removed;
        }
    }
}
