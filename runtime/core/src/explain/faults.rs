//! Each fault in a student's terms, and the tips that hold whatever led up to it.

use super::values::instruction_at;
use crate::isa::{Alu, Invalid, Op, Reg};
use crate::machine::Machine;
use crate::outcome::Scene;
use crate::program::Purpose;
use crate::stop::{Access, Fault, Trap};

/// How far below the stack an address still counts as overflowing it.
const STACK_REACH: u64 = 16 << 20;
/// With this many calls in progress, it is they that have used up the stack.
pub(super) const DEEP: u64 = 500;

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

pub(super) fn cause(fault: &Fault, scene: &Scene) -> String {
    let machine = scene.machine;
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
        Fault::InLibrary { cause: inner, .. } if matches!(**inner, Fault::Aborted(_)) => cause(inner, scene),
        Fault::InLibrary { function, cause: inner } => format!("in `{function}`: {}", cause(inner, scene)),
        Fault::Misuse(what) | Fault::Aborted(what) | Fault::Unscripted(what) => what.clone(),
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
            Some(Op::Alu { .. }) => cause(&Fault::Overflow, scene),
            Some(Op::Divide { .. }) => cause(&Fault::DivisionByZero, scene),
            Some(Op::Break) => cause(&Fault::Break, scene),
            Some(Op::Trap(_)) => cause(&Fault::Trap, scene),
            Some(op) if op.address().is_some() => "the address is not a multiple of the size of the access".to_owned(),
            _ => "the instruction faulted".to_owned(),
        },
    }
}

pub(super) fn is_stack_overflow(fault: &Fault, machine: &Machine) -> bool {
    matches!(*fault, Fault::Unmapped { address, .. } | Fault::Unexplained(Trap::Memory(address)) if is_below_stack(machine, address))
}

pub(super) fn tip(fault: &Fault, scene: &Scene) -> Option<String> {
    let machine = scene.machine;
    let op = instruction_at(machine, machine.pc);
    let tip = match *fault {
        _ if is_stack_overflow(fault, machine) => match scene.calls.map(|calls| calls.depth()) {
            Some(depth @ DEEP..) => {
                return Some(format!(
                    "the recursion is {depth} calls deep; if it does reach its base case, `--stack` gives more room"
                ));
            }
            _ => "if the program needs this much stack, `--stack` gives more room",
        },
        Fault::Overflow if op.is_some_and(|op| op.usage().writes.contains(Reg::SP)) => {
            "more was popped from the stack than was pushed"
        }
        Fault::Overflow if matches!(op, Some(Op::Alu { op: Alu::SubTrapping, .. })) => {
            "if wrapping around is what you want, use `subu`"
        }
        Fault::Overflow => "if wrapping around is what you want, use `addu` or `addiu`",
        Fault::CannotReplay => "if it is meant, use `--self-modifying` or `--interpret`",
        Fault::RanOffTheEnd => "end a routine with `jr $ra`, and the program with `li $v0, 10` and `syscall`",
        Fault::UnknownService(number)
            if crate::services::find(number).is_some_and(|service| !service.is_for_library()) =>
        {
            "this dialect lacks that service; without `--dialect`, all of them exist"
        }
        Fault::UnknownService(_) => "put the service's number in $v0 just before `syscall`",
        Fault::BadInput { .. } => "in the MARS dialect each read takes one whole line",
        Fault::EndOfInput => "the input is used up: the program reads more lines than it was given",
        Fault::HeapExhausted { requested } if requested >= 0 => "`--heap` gives more room",
        _ => return None,
    };
    Some(tip.to_owned())
}
