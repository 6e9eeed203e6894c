//! The forms that SPIM expands in its own way.

use mipsc_core::isa::Reg;

use super::Arg::{F, R, V};
use super::common::{constant_twin, is_access, less_than, refuse_zero};
use super::{AT, Arg, Expander, Place, Style, Value, ZERO, number};
use crate::mnemonics::{DIVISIONS, SETS};

pub static SPIM: Style = Style { scratch: |out, value| constant(out, AT, value), own };

fn constant(out: &mut Expander, d: Arg, value: Value) {
    match () {
        () if value.is_unsigned() => out.op("ori", &[d, ZERO, V(value)]),
        () if value.is_known() && value.bits & 0xffff == 0 => out.op("lui", &[d, value.high()]),
        () => out.wide_constant(d, AT, value),
    }
}

fn own(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    // The branches inside SPIM's expansions go wrong with delay slots.
    let may_branch = !out.setting.delay_slots;
    match (name, args) {
        ("li" | "la", &[d, V(value)]) | ("addi" | "addiu" | "ori", &[d @ R(_), ZERO, V(value)]) => {
            constant(out, d, value)
        }
        ("la", &[d, address]) => match Place::of(address)? {
            Place { offset, base: None | Some(Reg::ZERO) } => constant(out, d, offset),
            Place { offset, base: Some(base) } => out.op("addi", &[d, R(base), V(offset)]),
        },
        ("add" | "addu" | "and" | "or" | "xor" | "slt" | "sltu", &[d, s @ R(_), V(value)]) => {
            out.op(constant_twin(name)?, &[d, s, V(value)])
        }
        ("sub" | "subu", &[d, s @ R(_), V(value)]) if !value.is(i32::MIN) => {
            out.op(
                if name == "sub" { "addi" } else { "addiu" },
                &[d, s, V(Value { bits: value.bits.wrapping_neg(), ..value })],
            );
        }
        // SPIM 8 takes any register's number here.
        ("s.s" | "s.d", &[R(register), address]) => out.op(name, &[F(Reg::float(register.number())), address]),
        ("mulo" | "mulou", &[d, R(_), V(value)]) if value.is(0) => out.op("ori", &[d, ZERO, V(value)]),
        (_, &[d, s @ R(_), V(value)]) if value.is(0) && (name == "nor" || SETS.contains(&name)) => {
            out.op(name, &[d, s, ZERO])
        }
        (_, &[_, R(_), V(value)]) if DIVISIONS.contains(&name) => {
            refuse_zero(out, value);
            return None;
        }
        ("abs", &[d, s]) => {
            if d != s {
                out.op("addu", &[d, ZERO, s]);
            }
            out.skip("bgez", &[s], 1);
            out.op("sub", &[d, ZERO, s]);
        }
        ("seq" | "sne", &[d, s @ R(_), t @ R(_)]) if may_branch => {
            out.skip("beq", &[s, t], 2);
            out.op("ori", &[d, ZERO, number((name == "sne").into())]);
            out.skip("beq", &[ZERO, ZERO], 1);
            out.op("ori", &[d, ZERO, number((name == "seq").into())]);
        }
        ("sle" | "sleu" | "sge" | "sgeu", &[d, s @ R(_), t @ R(_)]) if may_branch => {
            out.skip("bne", &[t, s], 2);
            out.op("ori", &[d, ZERO, number(1)]);
            out.skip("beq", &[ZERO, ZERO], 1);
            out.op(less_than(name), &if name.starts_with("sle") { [d, s, t] } else { [d, t, s] });
        }
        (_, &[s @ R(_), V(value), target @ V(_)]) => branch(out, name, s, value, target)?,
        (_, &[register, address]) if is_access(name, register) => {
            let place = Place::of(address).filter(|place| place.base == Some(Reg::ZERO))?;
            out.op(name, &[register, V(place.offset)]);
        }
        _ => return None,
    }
    Some(())
}

/// Branches against a constant.
fn branch(out: &mut Expander, name: &str, s: Arg, value: Value, target: Arg) -> Option<()> {
    let on_at = match name {
        "beq" | "bne" | "beql" | "bnel" => {
            let other = if value.is(0) { ZERO } else { out.scratch(value) };
            out.op(name, &[other, s, target]);
            return Some(());
        }
        "blt" | "bltu" | "bge" | "bgeu" => {
            out.op(less_than(name), &[AT, s, V(value)]);
            if name.starts_with("blt") { "bne" } else { "beq" }
        }
        "ble" | "bgt" if !value.is(i32::MAX) => {
            out.op("slti", &[AT, s, V(value.plus(1))]);
            if name == "ble" { "bne" } else { "beq" }
        }
        "bleu" | "bgtu" if !out.setting.delay_slots => {
            out.scratch(value);
            if name == "bleu" {
                out.op("beq", &[AT, s, target])
            } else {
                out.skip("beq", &[AT, s], 2)
            }
            out.op("sltu", &[AT, s, AT]);
            if name == "bleu" { "bne" } else { "beq" }
        }
        _ => return None,
    };
    out.op(on_at, &[AT, ZERO, target]);
    Some(())
}
