//! Gives each case of a loop round a switch its own copy of the jump through the table.
//!
//! A bytecode interpreter is such a loop. Each copy saves a jump, and is predicted from what usually follows its own
//! case. This is done in machine code, because for the passes it would turn one plain loop into a tangle.
//!
//! ```text
//! top: movzx eax, [rsi]     top: movzx eax, [rsi]
//!      jmp   table[rax]          jmp   table[rax]
//! one: add   edx, 1         one: add   edx, 1
//!      jmp   top                 movzx eax, [rsi]
//!                                jmp   table[rax]
//! ```

use iced_x86::FlowControl;

use super::decode::{Item, Kind, find};

/// The most instructions that are copied in place of one jump.
const LONGEST_DISPATCH: usize = 24;

/// The instructions from this offset to a jump through a table, if they lead straight there.
fn dispatch_at(items: &[Item], offset: u32) -> Option<Vec<&Item>> {
    let first = find(items, offset);
    let mut run = Vec::new();
    for item in items[first..].iter().filter(|item| !matches!(item.kind, Kind::Removed)).take(LONGEST_DISPATCH) {
        run.push(item);
        match (&item.kind, item.instruction.flow_control()) {
            (Kind::Plain(_), FlowControl::IndirectBranch) => return Some(run),
            (Kind::Plain(_) | Kind::Encoded(_), FlowControl::Next) | (Kind::Jump(Some(_), _), _) => {}
            _ => break,
        }
    }
    None
}

pub fn copy_into_cases(items: Vec<Item>) -> Vec<Item> {
    if !items.iter().any(|item| matches!(item.kind, Kind::Table(_))) {
        return items;
    }
    let mut all = Vec::with_capacity(items.len());
    for item in &items {
        if let Kind::Jump(None, target) = item.kind
            && target < item.position
            && let Some(run) = dispatch_at(&items, target)
        {
            all.push(Item { kind: Kind::Removed, ..item.clone() });
            // Nothing leads into the middle of the jump, so the copies can stand there.
            all.extend(run.into_iter().map(|copied| Item { position: item.position + 1, ..copied.clone() }));
        } else {
            all.push(item.clone());
        }
    }
    all
}
