//! The forms that MARS expands in its own way.

use mipsc_core::isa::Reg;

use super::Arg::{F, M, R, V};
use super::common::{compound_access, constant_twin, float_access, is_access, less_than, register_twin};
use super::{AT, Arg, Expander, Nature, Place, Style, Value, ZERO, half, number};

pub static MARS: Style = Style { scratch, own };

fn scratch(out: &mut Expander, value: Value) {
    if value.is_signed() { out.op("addi", &[AT, ZERO, V(value)]) } else { out.wide_constant(AT, AT, value) }
}

fn own(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    match (name, args) {
        ("li" | "la", &[d, V(value)]) if value.is_signed() => out.op("addiu", &[d, ZERO, V(value)]),
        ("li" | "la", &[d, V(value)]) if value.is_unsigned() => out.op("ori", &[d, ZERO, V(value)]),
        ("la", &[d, address]) => load_address(out, d, address)?,
        ("li", &[d, V(value)]) => out.wide_constant(d, AT, value),
        ("add", &[d, s @ R(_), V(value)]) if value.is_signed() => out.op("addi", &[d, s, V(value)]),
        ("and" | "or" | "xor", &[d, s @ R(_), V(value)]) if value.is_unsigned() => {
            out.op(constant_twin(name)?, &[d, s, V(value)])
        }
        ("addu" | "subu" | "subiu" | "andi" | "ori" | "xori", &[d @ R(_), s @ R(_), V(value)]) => {
            out.wide_constant(AT, AT, value);
            out.op(register_twin(name).unwrap_or(name), &[d, s, AT]);
        }
        // These have no form with a short offset, so they take the long one.
        ("l.s" | "l.d" | "s.s" | "s.d", &[register @ F(_), address @ M(Some(offset), _)])
            if offset.nature == Nature::Number =>
        {
            out.wide_access(float_access(name)?, register, Place::of(address)?);
        }
        (_, &[s @ R(_), V(value), target @ V(_)]) => branch(out, name, s, value, target)?,
        (_, &[register, address]) if is_access(name, register) => access(out, name, register, Place::of(address)?),
        (_, &[R(register), address]) => {
            let place = Place::of(address)?;
            compound_access(out, name, register, |out, name, t, offset| match address {
                M(written, _) if written.is_none() || (offset == 0 && place.offset.is_signed()) => {
                    out.op(name, &[t, place.plus(offset).arg()])
                }
                _ => out.wide_access(name, t, place.plus(offset)),
            })?;
        }
        _ => return None,
    }
    Some(())
}

/// In a compact layout a bare label is a short immediate.
fn is_short_label(out: &Expander, value: Value) -> bool {
    out.setting.has_short_labels && value.nature == Nature::BareLabel
}

fn load_address(out: &mut Expander, d: Arg, address: Arg) -> Option<()> {
    let Place { offset, base } = Place::of(address)?;
    match (address, base) {
        (M(None, base), _) => out.op("addi", &[d, R(base), number(0)]),
        _ if is_short_label(out, offset) => out.op("addi", &[d, R(base.unwrap_or(Reg::ZERO)), offset.low()]),
        (_, None) => out.wide_constant(d, AT, offset),
        (_, Some(base)) => {
            if offset.is_unsigned() {
                out.op("ori", &[AT, ZERO, V(offset)])
            } else {
                out.wide_constant(AT, AT, offset)
            }
            out.op("add", &[d, R(base), AT]);
        }
    }
    Some(())
}

fn access(out: &mut Expander, name: &str, register: Arg, place: Place) {
    if place.offset.is_signed() || is_short_label(out, place.offset) {
        out.op(name, &[register, M(Some(half(place.offset.bits)), place.base.unwrap_or(Reg::ZERO))]);
    } else if place.offset.is_unsigned() && matches!(register, R(_)) {
        out.op("ori", &[AT, ZERO, V(place.offset)]);
        if let Some(base) = place.base {
            out.op("addu", &[AT, AT, R(base)]);
        }
        out.op(name, &[register, M(None, Reg::AT)]);
    } else {
        out.wide_access(name, register, place);
    }
}

/// Branches against a constant.
fn branch(out: &mut Expander, name: &str, s: Arg, value: Value, target: Arg) -> Option<()> {
    let has_successor = value.is_known() && !value.is(i32::MAX);
    let on_at = match name {
        "beq" | "bne" => {
            out.scratch(value);
            out.op(name, &[AT, s, target]);
            return Some(());
        }
        "blt" | "bltu" | "bge" | "bgeu" if value.is_signed() => {
            out.op(constant_twin(less_than(name))?, &[AT, s, V(value)]);
            if name.starts_with("blt") { "bne" } else { "beq" }
        }
        // MARS subtracts 1 first, which overflows if the register holds −2³¹. That is copied only
        // when somebody will look at the words.
        "ble" if value.is_signed() && out.setting.words_are_visible => {
            out.op("addi", &[AT, s, number(-1)]);
            out.op("slti", &[AT, AT, V(value)]);
            "bne"
        }
        "ble" if value.is_signed() => {
            out.op("li", &[AT, V(value.plus(1))]);
            out.op("slt", &[AT, s, AT]);
            "bne"
        }
        "ble" | "bgt" if !value.is_signed() && has_successor => {
            out.wide_constant(AT, AT, value.plus(1));
            out.op("slt", &[AT, s, AT]);
            if name == "ble" { "bne" } else { "beq" }
        }
        _ => return None,
    };
    out.op(on_at, &[AT, ZERO, target]);
    Some(())
}
