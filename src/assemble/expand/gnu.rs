//! The forms that the GNU assembler expands in its own way.
//!
//! Compilers put these in delay slots and keep values in `$at`, so each must take as few words
//! as it does there, and must leave `$at` alone wherever the GNU assembler does.

use super::Arg::{F, M, R, V};
use super::common::{constant_twin, is_access};
use super::{AT, Arg, Expander, Place, Style, Value, ZERO, half, number};
use mipsc_core::isa::Reg;
use mipsc_core::program::Purpose;

pub static GNU: Style = Style { scratch: |out, value| constant(out, AT, value), own };

/// The code with which compilers mark the trap that guards a division.
const DIVISION_CODE: i32 = 7;

fn constant(out: &mut Expander, d: Arg, value: Value) {
    match () {
        () if value.is_signed() => out.op("addiu", &[d, ZERO, V(value)]),
        () if value.is_unsigned() => out.op("ori", &[d, ZERO, V(value)]),
        () if value.is_known() && value.bits & 0xffff == 0 => out.op("lui", &[d, value.high()]),
        () => out.wide_constant(d, d, value),
    }
}

/// Why a compiler wrote this basic instruction, if it is one of its checks.
pub(super) fn purpose(name: &str, args: &[Arg]) -> Purpose {
    match (name, args) {
        ("teq", [_, _, V(code)]) | ("break", [V(code)]) if code.is(DIVISION_CODE) => Purpose::DivisorCheck,
        _ => Purpose::Written,
    }
}

fn own(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    match (name, args) {
        ("li" | "la", &[d, V(value)]) => constant(out, d, value),
        ("la", &[d, M(offset, base)]) => out.op("addu", &[d, R(base), offset.map_or(ZERO, V)]),
        ("add" | "addu" | "and" | "or" | "xor" | "slt" | "sltu", &[d, s @ R(_), V(value)]) => {
            out.op(constant_twin(name)?, &[d, s, V(value)])
        }
        ("sub" | "subu", &[d, s @ R(_), V(value)]) if !value.is(i32::MIN) => {
            let negated = V(Value { bits: value.bits.wrapping_neg(), ..value });
            out.op(if name == "sub" { "addi" } else { "addiu" }, &[d, s, negated]);
        }
        ("ror", &[_, R(_), _]) => out.op("rotr", args),
        ("rol", &[d, s @ R(_), V(value)]) => out.op("rotr", &[d, s, number((value.bits.wrapping_neg() & 31) as i32)]),
        // For MIPS I, which has no such instruction, gcc offers a register to work in.
        ("trunc.w.s" | "trunc.w.d", &[d @ F(_), s @ F(_), R(_)]) => out.op(name, &[d, s]),
        ("mfc1" | "mtc1" | "mfhc1" | "mthc1" | "nor" | "mul", &[..]) if let Some(zeroed) = zero_as_register(args) => {
            out.op(name, &zeroed)
        }
        ("beq" | "bne" | "beql" | "bnel", &[s, V(value), target]) if value.is(0) => out.op(name, &[s, ZERO, target]),
        // A load forms its address in its own destination.
        ("lb" | "lbu" | "lh" | "lhu" | "lw", &[d @ R(dest), address]) if is_access(name, d) => {
            let is_wide = |place: &Place| !place.offset.is_signed() && place.base != Some(dest) && dest != Reg::ZERO;
            let Place { offset, base } = Place::of(address).filter(is_wide)?;
            out.op("lui", &[d, offset.adjusted_high()]);
            if let Some(base) = base {
                out.op("addu", &[d, d, R(base)]);
            }
            out.op(name, &[d, M(Some(half(offset.bits)), dest)]);
        }
        _ => return None,
    }
    Some(())
}

/// The operands with `$zero` for each constant 0, if there is one.
fn zero_as_register(args: &[Arg]) -> Option<Vec<Arg>> {
    let is_zero = |arg: &Arg| matches!(arg, V(value) if value.is(0));
    args.iter().any(is_zero).then(|| args.iter().map(|arg| if is_zero(arg) { ZERO } else { *arg }).collect())
}
