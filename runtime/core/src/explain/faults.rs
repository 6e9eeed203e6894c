//! Each fault in a student's terms, and a tip for its usual mistake.

use super::instruction_at;
use crate::isa::{Alu, Invalid, Op, Reg, Source};
use crate::machine::Machine;
use crate::outcome::Outcome;
use crate::program::Purpose;
use crate::stop::{Access, Fault, Trap};

/// How far below the stack an address still counts as overflowing it.
const STACK_REACH: u64 = 16 << 20;
const NULL_REACH: u32 = 1 << 16;

fn verb(access: Access) -> &'static str {
    if access == Access::Load { "load from" } else { "store to" }
}

fn is_below_stack(machine: &Machine, address: u32) -> bool {
    let layout = &machine.program.layout;
    (layout.stack.start.saturating_sub(STACK_REACH).max(layout.heap.end)..layout.stack.start).contains(&address.into())
}

fn unmapped(machine: &Machine, what: &str, address: u32) -> String {
    let layout = &machine.program.layout;
    if is_below_stack(machine, address) {
        return format!(
            "stack overflow: the stack's {} KiB are used up",
            (layout.stack.end - layout.stack.start) >> 10
        );
    }
    let place =
        if layout.text.contains(address) { "holds instructions, not data" } else { "is not the program's memory" };
    format!("cannot {what} address {address:#010x}, which {place}")
}

/// What a `break` or a trap means, if it is one of the checks that an assembler or a compiler adds.
fn failed_check(machine: &Machine) -> Option<&'static str> {
    match machine.program.purpose_of(machine.pc) {
        Purpose::DivisorCheck => Some("division by zero"),
        Purpose::ProductCheck => Some("arithmetic overflow: the product does not fit in 32 bits"),
        Purpose::UndefinedLabel => Some("this instruction uses a label that is not defined"),
        Purpose::Written => None,
    }
}

pub(super) fn cause(fault: &Fault, outcome: &Outcome) -> String {
    let machine = &outcome.machine;
    match fault {
        Fault::Overflow => "arithmetic overflow: the result does not fit in a signed 32-bit word".to_owned(),
        Fault::Unaligned { access, address, alignment } => {
            format!("cannot {} address {address:#010x}, which is not a multiple of {alignment}", verb(*access))
        }
        Fault::Unmapped { access, address } => unmapped(machine, verb(*access), *address),
        Fault::DivisionByZero => "division by zero".to_owned(),
        Fault::Break => failed_check(machine).unwrap_or("the program reached a `break`").to_owned(),
        Fault::Trap => failed_check(machine).unwrap_or("the condition of a trap instruction held").to_owned(),
        Fault::NanComparison => "a floating-point comparison met a NaN".to_owned(),
        Fault::Invalid(Invalid::Undefined(bits)) => {
            failed_check(machine).map_or_else(|| format!("the word {bits:#010x} is not an instruction"), str::to_owned)
        }
        Fault::Invalid(Invalid::NoTlb) => "this machine has no TLB".to_owned(),
        Fault::InLibrary { cause: inner, .. } if matches!(**inner, Fault::Aborted(_)) => cause(inner, outcome),
        Fault::InLibrary { function, cause: inner } => format!("in `{function}`: {}", cause(inner, outcome)),
        Fault::Misuse(what) | Fault::Aborted(what) => what.clone(),
        Fault::Invalid(Invalid::OddDouble) => "a double needs an even-numbered register".to_owned(),
        Fault::BadJump { target } => format!("jump to address {target:#010x}, where there is no instruction"),
        Fault::RanOffTheEnd => "the program ran past its last instruction".to_owned(),
        Fault::UnknownService(number) => format!("there is no service {}", *number as i32),
        Fault::BadInput { expected, found } => format!("the input line {found:?} is not {expected}"),
        Fault::EndOfInput => "the program tried to read past the end of its input".to_owned(),
        Fault::HeapExhausted { requested } if *requested < 0 => {
            format!("the heap cannot shrink: sbrk asked for {requested} bytes")
        }
        Fault::HeapExhausted { requested } => format!("the heap has no room for {requested} more bytes"),
        Fault::BadBound(bound) => format!("the bound of a random number must be at least 1, not {bound}"),
        Fault::CannotReplay => {
            "this store reaches text or the stack, which needs a replay, and the input was too long to keep".to_owned()
        }
        Fault::Sanitizer { message, .. } => message.clone(),
        Fault::Unexplained(Trap::Memory(address)) => unmapped(machine, "reach", *address),
        Fault::Unexplained(Trap::Check) => match instruction_at(machine, machine.pc) {
            Some(Op::Alu { .. }) => cause(&Fault::Overflow, outcome),
            Some(Op::Divide { .. }) => cause(&Fault::DivisionByZero, outcome),
            Some(Op::Break) => cause(&Fault::Break, outcome),
            Some(Op::Trap(_)) => cause(&Fault::Trap, outcome),
            Some(op) if op.address().is_some() => "the address is not a multiple of the size of the access".to_owned(),
            _ => "the instruction faulted".to_owned(),
        },
    }
}

/// Whether the address of the faulting access was formed, just before it, by adding two registers.
fn is_indexed(machine: &Machine) -> bool {
    let Some(address) = instruction_at(machine, machine.pc).and_then(Op::address) else { return false };
    let mut earlier = (1..=8).map_while(|back| instruction_at(machine, machine.pc.wrapping_sub(4 * back)));
    matches!(
        earlier.find(|op| op.usage().writes.contains(address.base)),
        Some(Op::Alu { op: Alu::Add | Alu::AddTrapping, left, right: Source::Reg(right), .. })
            if left != Reg::ZERO && right != Reg::ZERO
    )
}

pub(super) fn tip(fault: &Fault, outcome: &Outcome) -> Option<String> {
    let machine = &outcome.machine;
    let op = instruction_at(machine, machine.pc);
    let through_stack = op.and_then(Op::address).is_some_and(|address| address.base == Reg::SP);
    let tip = match *fault {
        Fault::Overflow if matches!(op, Some(Op::Alu { op: Alu::SubTrapping, .. })) => {
            "if wrapping around is what you want, use `subu`"
        }
        Fault::Overflow if op.is_some_and(|op| op.usage().writes.contains(Reg::SP)) => {
            "more was popped from the stack than was pushed"
        }
        Fault::Overflow => "if wrapping around is what you want, use `addu` or `addiu`",
        Fault::Unaligned { alignment, .. } if through_stack => {
            return Some(format!("keep $sp and offsets from it multiples of {alignment}"));
        }
        Fault::Unaligned { address, alignment, .. } => {
            let symbol = machine.program.symbol_before(address).filter(|symbol| address - symbol.address < 1 << 20);
            return Some(match symbol.filter(|symbol| symbol.address % alignment != 0) {
                Some(symbol) => {
                    format!("`{}` is not aligned: put `.align {}` before it", symbol.name, alignment.ilog2())
                }
                None if !is_indexed(machine) => return None,
                None => format!("an array index must be multiplied by the size of an element, here {alignment}"),
            });
        }
        Fault::Unmapped { address, .. } | Fault::Unexplained(Trap::Memory(address)) => match () {
            () if is_below_stack(machine, address) => {
                "look for recursion that never reaches its base case, or a push with no pop; `--stack` gives more room"
            }
            () if address < NULL_REACH => {
                "this is a small number, not an address: was the pointer set, with `la` rather than `lw` or `li`?"
            }
            () if machine.program.layout.text.contains(address) => {
                "is `.data` missing before the label? A program that means to use its own code needs `--self-modifying`"
            }
            () => "look for an index past the end of an array, or data used as a pointer",
        },
        Fault::BadJump { target: 0 } if op == Some(Op::JumpRegister { target: Reg::RA, link: Reg::ZERO }) => {
            if outcome.calls.as_ref().is_some_and(|calls| !calls.frames.is_empty()) {
                "$ra was lost: restore it from the same stack slot that it was saved in"
            } else {
                "nothing called this code, so it cannot return: end the program with `li $v0, 10` and `syscall`"
            }
        }
        Fault::BadJump { .. } if matches!(op, Some(Op::JumpRegister { target: Reg::RA, .. })) => {
            "$ra was lost: restore it from the same stack slot that it was saved in"
        }
        Fault::CannotReplay => "if it is meant, use `--self-modifying` or `--interpret`",
        Fault::RanOffTheEnd => "end a routine with `jr $ra`, and the program with `li $v0, 10` and `syscall`",
        Fault::UnknownService(number)
            if crate::services::find(number).is_some_and(|service| !service.is_for_library()) =>
        {
            "this dialect lacks that service; without `--dialect`, all of them exist"
        }
        Fault::UnknownService(_) => {
            "put the service's number in $v0 just before `syscall`; a call or a read may have overwritten it"
        }
        Fault::BadInput { .. } => "in the MARS dialect each read takes one whole line",
        Fault::EndOfInput => "the input is used up: the program reads more lines than it was given",
        Fault::HeapExhausted { requested } if requested >= 0 => "`--heap` gives more room",
        _ => return None,
    };
    Some(tip.to_owned())
}
