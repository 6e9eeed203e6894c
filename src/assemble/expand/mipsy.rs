//! The forms that mipsy expands in its own way.

use mipsc_core::isa::Reg;

use super::Arg::{M, R, V};
use super::common::{divide, is_access, less_than};
use super::{AT, Arg, Expander, Place, Style, Value, ZERO, number};
use crate::mnemonics::{COMPARING_BRANCHES, DIVISIONS};

pub static MIPSY: Style = Style { scratch: |out, value| constant(out, AT, value), own };

fn constant(out: &mut Expander, d: Arg, value: Value) {
    match () {
        () if value.is_signed() => out.op("addi", &[d, ZERO, V(value)]),
        () if value.is_unsigned() => out.op("ori", &[d, ZERO, V(value)]),
        () => out.wide_constant(d, d, value),
    }
}

/// Compare-and-branch has no short form for a negative constant, and `la` has none at all.
fn wide_unless_unsigned(out: &mut Expander, value: Value) -> Arg {
    if value.is_unsigned() {
        out.op("ori", &[AT, ZERO, V(value)])
    } else {
        out.wide_constant(AT, AT, value)
    }
    AT
}

fn own(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    match (name, args) {
        ("li", &[d, V(value)]) => constant(out, d, value),
        ("la", &[d, address]) => match Place::of(address)? {
            Place { offset, base: None } => out.wide_constant(d, d, offset),
            Place { offset, base: Some(base) } if offset.is_signed() => out.op("addiu", &[d, R(base), V(offset)]),
            Place { offset, base: Some(base) } => {
                out.wide_constant(AT, AT, offset);
                out.op("addu", &[d, R(base), AT]);
            }
        },
        ("b", &[target]) => out.op("beq", &[ZERO, ZERO, target]),
        ("not", &[d, s]) => out.op("nor", &[d, ZERO, s]),
        ("abs", &[d, s @ R(_)]) => {
            out.op("addu", &[d, ZERO, s]);
            out.skip("bgez", &[s], 1);
            out.op("sub", &[d, ZERO, s]);
        }
        ("andi" | "ori" | "xori", &[d @ R(_), s @ R(_), V(value)]) => {
            out.wide_constant(AT, AT, value);
            out.op(&name[..name.len() - 1], &[d, s, AT]);
        }
        ("rol" | "ror", &[d, s @ R(_), amount]) => rotate(out, name, d, s, amount),
        (_, &[d, s @ R(_), t @ R(_)]) => three_registers(out, name, d, s, t)?,
        (_, &[s @ R(_), V(value), target @ V(_)]) if COMPARING_BRANCHES.contains(&name) => {
            let t = wide_unless_unsigned(out, value);
            out.op(name, &[s, t, target]);
        }
        (_, &[register, address]) if is_access(name, register) => {
            let place = Place::of(address)?;
            out.wide_constant(AT, AT, place.offset);
            if let Some(base) = place.base {
                out.op("addu", &[AT, AT, R(base)]);
            }
            out.op(name, &[register, M(None, Reg::AT)]);
        }
        _ => return None,
    }
    Some(())
}

fn rotate(out: &mut Expander, name: &str, d: Arg, s: Arg, amount: Arg) {
    let (toward, back) = if name == "rol" { ("sll", "srlv") } else { ("srl", "sllv") };
    let count = if let V(value) = amount { wide_unless_unsigned(out, value) } else { amount };
    out.op("subu", &[AT, ZERO, count]);
    out.op("addiu", &[AT, AT, number(32)]);
    out.op(back, &[AT, s, AT]);
    out.op(toward, &[d, s, amount]);
    out.op("or", &[d, d, AT]);
}

fn three_registers(out: &mut Expander, name: &str, d: Arg, s: Arg, t: Arg) -> Option<()> {
    match name {
        "seq" | "sne" => {
            out.op("xor", &[d, s, t]);
            if name == "seq" { out.op("sltiu", &[d, d, number(1)]) } else { out.op("sltu", &[d, ZERO, d]) }
        }
        "sle" | "sleu" => {
            out.op(less_than(name), &[d, t, s]);
            out.op("sltiu", &[d, d, number(1)]);
        }
        "sge" | "sgeu" => {
            out.op(less_than(name), &[d, s, t]);
            out.op("ori", &[AT, ZERO, number(1)]);
            out.op("sub", &[d, AT, d]);
        }
        _ if DIVISIONS.contains(&name) => divide(out, name, d, s, t),
        _ => return None,
    }
    Some(())
}
