//! Notices a program that keeps its first stack frame just below address 0.
//!
//! MARS starts `$fp` at 0 and has memory from 0xffff0000 up. So a student's compiler that forgets
//! to set `$fp` in `main` still works there, with `-4($fp)` at 0xfffffffc. `auto` maps that memory
//! only for a program that needs it: without it, a null pointer with a negative offset is caught,
//! and native code can form addresses more cheaply.

use mipsc_core::isa::{self, Op, Reg};
use mipsc_core::program::Word;

/// Whether some path from `start` uses `$fp` for an address before anything has given it a value.
pub fn frame_is_at_zero(text: &[Word], start: u32) -> bool {
    let (mut pending, mut is_seen) = (vec![start], vec![false; text.len()]);
    while let Some(address) = pending.pop() {
        let Ok(index) = text.binary_search_by_key(&address, |word| word.address) else { continue };
        if std::mem::replace(&mut is_seen[index], true) {
            continue;
        }
        let op = isa::decode(text[index].bits, address);
        let (reads, writes) = (op.usage().reads.contains(Reg::FP), op.usage().writes.contains(Reg::FP));
        match op {
            _ if op.address().is_some_and(|address| address.base == Reg::FP) => return true,
            Op::Alu { .. } if reads && !writes => return true,
            _ if writes && !reads => {}
            Op::Branch { condition, target, link, .. } => {
                pending.push(target);
                pending.extend((link != Reg::ZERO || !condition.is_always()).then_some(address + 4));
            }
            Op::JumpRegister { link: Reg::ZERO, .. } => {}
            _ => pending.push(address + 4),
        }
    }
    false
}
