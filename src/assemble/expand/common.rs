//! Pseudo-instructions as every dialect expands them unless it has its own way.

use mipsc_core::isa::Reg;
use mipsc_core::program::Purpose;
use mipsc_core::services;

use super::Arg::{F, M, R, Real, V};
use super::{AT, Arg, Expander, Nature, Place, Value, ZERO, number};
use crate::mnemonics::{ACCESSES, ARITHMETIC, COMPARING_BRANCHES, DIVISIONS, FLOAT_ACCESSES, SETS};
use crate::problem::Problem;

const SP: Arg = R(Reg::SP);
const TOP_OF_STACK: Arg = M(None, Reg::SP);

/// Pairs of instructions that do the same: the first with a constant, and its twin with a register.
const TWINS: &[(&str, &str)] = &[
    ("addi", "add"),
    ("addiu", "addu"),
    ("subi", "sub"),
    ("subiu", "subu"),
    ("andi", "and"),
    ("ori", "or"),
    ("xori", "xor"),
    ("slti", "slt"),
    ("sltiu", "sltu"),
    ("tgei", "tge"),
    ("tgeiu", "tgeu"),
    ("tlti", "tlt"),
    ("tltiu", "tltu"),
    ("teqi", "teq"),
    ("tnei", "tne"),
];
const SHIFTS: &[(&str, &str)] = &[("sll", "sllv"), ("srl", "srlv"), ("sra", "srav"), ("rotr", "rotrv")];

pub(super) fn register_twin(name: &str) -> Option<&'static str> {
    TWINS.iter().find(|twins| twins.0 == name).map(|twins| twins.1)
}

pub(super) fn constant_twin(name: &str) -> Option<&'static str> {
    TWINS.iter().find(|twins| twins.1 == name).map(|twins| twins.0)
}

pub(super) fn float_access(name: &str) -> Option<&'static str> {
    Some(FLOAT_ACCESSES[["l.s", "l.d", "s.s", "s.d"].iter().position(|alias| *alias == name)?])
}

/// `slt` or `sltu`, as the name ends.
pub(super) fn less_than(name: &str) -> &'static str {
    if name.ends_with('u') { "sltu" } else { "slt" }
}

pub(super) fn is_access(name: &str, register: Arg) -> bool {
    matches!(register, R(_)) && ACCESSES.contains(&name) || matches!(register, F(_)) && FLOAT_ACCESSES.contains(&name)
}

/// Whether `name` computes its first operand from the other two.
fn is_binary(name: &str) -> bool {
    [ARITHMETIC, SETS, DIVISIONS, &["mulu", "mulo", "mulou", "rol", "ror"]].iter().any(|names| names.contains(&name))
}

pub(super) fn expand(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    let groups = [spelling, arithmetic, branch, memory, stack, loose_operands];
    groups.into_iter().find_map(|group| group(out, name, args))
}

/// Other names for single instructions.
fn spelling(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    match (name, args) {
        ("nop", []) => out.op("sll", &[ZERO, ZERO, number(0)]),
        ("ssnop", []) => out.op("sll", &[ZERO, ZERO, number(1)]),
        ("ehb", []) => out.op("sll", &[ZERO, ZERO, number(3)]),
        ("move" | "copy", &[d, s @ R(_)]) => out.op("addu", &[d, ZERO, s]),
        ("neg", &[d, s @ R(_)]) => out.op("sub", &[d, ZERO, s]),
        ("negu", &[d, s @ R(_)]) => out.op("subu", &[d, ZERO, s]),
        ("not", &[d, s]) => out.op("nor", &[d, s, ZERO]),
        ("incr", &[d]) => out.op("addiu", &[d, d, number(1)]),
        ("decr", &[d]) => out.op("addiu", &[d, d, number(-1)]),
        ("zeb", &[d, s]) => out.op("andi", &[d, s, number(0xff)]),
        ("zeh", &[d, s]) => out.op("andi", &[d, s, number(0xffff)]),
        ("mod", _) => out.op("rem", args),
        ("modu", _) => out.op("remu", args),
        _ if let Some(basic) = float_access(name) => out.op(basic, args),
        ("lui", &[d, V(value)]) if value.is_signed() && !value.is_unsigned() => out.op("lui", &[d, value.low()]),
        ("j", [R(_)]) => out.op("jr", args),
        ("jr", [V(_)]) => out.op("j", args),
        ("jal", [R(_)] | [R(_), R(_)]) => out.op("jalr", args),
        ("jalr", [V(_)]) => out.op("jal", args),
        ("jalr" | "jalr.hb", &[s @ R(_)]) => out.op(name, &[R(Reg::RA), s]),
        ("mfc1" | "mtc1" | "mfc1.d" | "mtc1.d", &[t, R(register)]) => {
            out.op(name, &[t, F(Reg::float(register.number()))])
        }
        (_, &[d, s, t @ R(_)]) if let Some(shift) = SHIFTS.iter().find(|shift| shift.0 == name) => {
            out.basic(shift.1, &[d, s, t])?
        }
        (_, &[d, s, t @ V(_)]) if let Some(shift) = SHIFTS.iter().find(|shift| shift.1 == name) => {
            out.basic(shift.0, &[d, s, t])?
        }
        _ => return None,
    }
    Some(())
}

fn arithmetic(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    match (name, args) {
        ("abs", &[d, s]) => {
            out.op("sra", &[AT, s, number(31)]);
            out.op("xor", &[d, AT, s]);
            out.op("subu", &[d, d, AT]);
        }
        ("li.s" | "li.d", &[F(d), V(value)]) => out.op(name, &[F(d), Real((value.bits as i32).into())]),
        ("li.s", &[F(d), Real(real)]) => load_float_word(out, d, (real as f32).to_bits()),
        ("li.d", &[F(d), Real(real)]) if d.number() < 31 => {
            load_float_word(out, d, real.to_bits() as u32);
            load_float_word(out, d.next(), (real.to_bits() >> 32) as u32);
        }
        ("mfc1.d" | "mtc1.d", &[R(t), F(s)]) if t.number() < 31 && s.number() < 31 => {
            out.op(&name[..4], &[R(t), F(s)]);
            out.op(&name[..4], &[R(t.next()), F(s.next())]);
        }
        ("rol" | "ror", &[d, s @ R(_), amount]) => {
            let (toward, back) = if name == "rol" { ("sll", "srl") } else { ("srl", "sll") };
            let rest = match amount {
                V(value) => number(32u32.wrapping_sub(value.bits) as i32 & 31),
                _ => {
                    out.op("subu", &[AT, ZERO, amount]);
                    AT
                }
            };
            out.op(back, &[AT, s, rest]);
            out.op(toward, &[d, s, amount]);
            out.op("or", &[d, d, AT]);
        }
        // `div $zero, a, b` is how compilers write the basic form.
        ("div" | "divu", &[ZERO, s, t @ R(_)]) => out.op(name, &[s, t]),
        (_, &[d, s @ R(_), t @ (R(_) | V(_))]) if DIVISIONS.contains(&name) => {
            let divisor = match t {
                V(value) => out.scratch(value),
                _ => t,
            };
            if divisor == t {
                out.skip("bne", &[t, ZERO], 1);
                out.check(Purpose::DivisorCheck);
            }
            divide(out, name, d, s, divisor);
        }
        (_, &[d, s @ R(_), t @ R(_)]) => return three_registers(out, name, d, s, t),
        _ => return None,
    }
    Some(())
}

fn load_float_word(out: &mut Expander, dest: Reg, bits: u32) {
    out.scratch(Value { bits, nature: Nature::Number });
    out.op("mtc1", &[AT, F(dest)]);
}

/// A division with no check of its divisor.
pub(super) fn divide(out: &mut Expander, name: &str, d: Arg, s: Arg, t: Arg) {
    out.op(if name.ends_with('u') { "divu" } else { "div" }, &[s, t]);
    out.op(if name.starts_with("div") { "mflo" } else { "mfhi" }, &[d]);
}

fn three_registers(out: &mut Expander, name: &str, d: Arg, s: Arg, t: Arg) -> Option<()> {
    match name {
        "seq" => {
            out.op("subu", &[d, s, t]);
            out.op("ori", &[AT, ZERO, number(1)]);
            out.op("sltu", &[d, d, AT]);
        }
        "sne" => {
            out.op("subu", &[d, s, t]);
            out.op("sltu", &[d, ZERO, d]);
        }
        "sgt" | "sgtu" => out.op(less_than(name), &[d, t, s]),
        "sge" | "sgeu" | "sle" | "sleu" => {
            out.op(less_than(name), &if name.starts_with("sge") { [d, s, t] } else { [d, t, s] });
            out.op("ori", &[AT, ZERO, number(1)]);
            out.op("subu", &[d, AT, d]);
        }
        "mulu" | "mulo" | "mulou" => {
            out.op(if name == "mulo" { "mult" } else { "multu" }, &[s, t]);
            if name != "mulu" {
                out.op("mfhi", &[AT]);
                if name == "mulo" {
                    out.op("mflo", &[d]);
                    out.op("sra", &[d, d, number(31)]);
                }
                out.skip("beq", &[AT, if name == "mulo" { d } else { ZERO }], 1);
                out.check(Purpose::ProductCheck);
            }
            out.op("mflo", &[d]);
        }
        _ => return None,
    }
    Some(())
}

fn branch(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    match (name, args) {
        ("b", &[target]) => out.op("bgez", &[ZERO, target]),
        ("bal", &[target]) => out.op("bgezal", &[ZERO, target]),
        ("beqz" | "bnez" | "beqzl" | "bnezl", &[s @ R(_), target]) => {
            out.op(&name.replace('z', ""), &[s, ZERO, target])
        }
        ("blt" | "bltu" | "bge" | "bgeu" | "bgt" | "bgtu" | "ble" | "bleu", &[s @ R(_), t @ R(_), target]) => {
            out.op(less_than(name), &if matches!(&name[..3], "blt" | "bge") { [AT, s, t] } else { [AT, t, s] });
            out.op(if &name[2..3] == "t" { "bne" } else { "beq" }, &[AT, ZERO, target]);
        }
        _ => return None,
    }
    Some(())
}

/// The loads and stores that are made of others, each of which `part` emits at an offset.
pub(super) fn compound_access(
    out: &mut Expander,
    name: &str,
    register: Reg,
    part: impl Fn(&mut Expander, &str, Arg, i32),
) -> Option<()> {
    let t = R(register);
    let [low_of_word, high_of_word] = out.setting.order.low_first([0, 3]);
    let [low, high] = out.setting.order.low_first([0, 1]);
    match name {
        "ulw" | "usw" => {
            part(out, if name == "ulw" { "lwl" } else { "swl" }, t, high_of_word);
            part(out, if name == "ulw" { "lwr" } else { "swr" }, t, low_of_word);
        }
        "ulh" | "ulhu" => {
            part(out, if name == "ulh" { "lb" } else { "lbu" }, t, high);
            part(out, "lbu", AT, low);
            out.op("sll", &[t, t, number(8)]);
            out.op("or", &[t, t, AT]);
        }
        "ush" => {
            part(out, "sb", t, low);
            out.op("ror", &[t, t, number(8)]);
            part(out, "sb", t, high);
            out.op("rol", &[t, t, number(8)]);
        }
        "ld" | "sd" => {
            // Old compilers save `$ra` this way. No register follows it, so the number wraps to `$zero`.
            let second = Reg((register.0 + 1) % 32);
            part(out, if name == "ld" { "lw" } else { "sw" }, t, 0);
            part(out, if name == "ld" { "lw" } else { "sw" }, R(second), 4);
        }
        _ => return None,
    }
    Some(())
}

fn memory(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    let &[register, address] = args else { return None };
    let place = Place::of(address)?;
    match register {
        _ if is_access(name, register) && place.offset.is_signed() => {
            out.op(name, &[register, M(Some(place.offset), Reg::ZERO)])
        }
        _ if is_access(name, register) => out.wide_access(name, register, place),
        R(register) => {
            compound_access(out, name, register, |out, name, t, offset| out.op(name, &[t, place.plus(offset).arg()]))?
        }
        _ => return None,
    }
    Some(())
}

fn stack(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    let fp = R(Reg::FP);
    match (name, args) {
        ("push", &[s]) => {
            out.op("addiu", &[SP, SP, number(-4)]);
            out.op("sw", &[s, TOP_OF_STACK]);
        }
        ("pop", &[d]) => {
            out.op("lw", &[d, TOP_OF_STACK]);
            out.op("addiu", &[SP, SP, number(4)]);
        }
        ("begin", []) => {
            out.op("push", &[fp]);
            out.op("move", &[fp, SP]);
        }
        ("end", []) => {
            out.op("addiu", &[SP, fp, number(4)]);
            out.op("lw", &[fp, M(None, Reg::FP)]);
        }
        ("dbg_print_int", &[operand]) => debug_print(out, services::PRINT_INT, operand),
        ("dbg_print_char", &[operand]) => debug_print(out, services::PRINT_CHAR, operand),
        ("dbg_print_str", &[operand]) => debug_print(out, services::PRINT_STRING, operand),
        _ => return None,
    }
    Some(())
}

fn debug_print(out: &mut Expander, service: u32, operand: Arg) {
    let (a0, v0) = (R(Reg::A0), R(Reg::V0));
    let source = if let V(value) = operand { out.scratch(value) } else { operand };
    out.op("push", &[a0]);
    out.op("move", &[a0, source]);
    out.op("push", &[v0]);
    out.op("addiu", &[v0, ZERO, number(service as i32)]);
    out.op("syscall", &[]);
    out.op("pop", &[v0]);
    out.op("pop", &[a0]);
}

/// Forms that simulators let pass: a constant where a register belongs, as in `mult $t0, 3`, or a
/// first source that is left out, as in `add $t0, 1`.
fn loose_operands(out: &mut Expander, name: &str, args: &[Arg]) -> Option<()> {
    let is_shift = SHIFTS.iter().any(|shift| shift.0 == name || shift.1 == name);
    let is_trap = name.starts_with('t') && constant_twin(name).or(register_twin(name)).is_some();
    let takes_two_sources = is_trap || matches!(name, "mult" | "multu" | "div" | "divu");
    let twin = register_twin(name);
    let through_scratch = |out: &mut Expander, position: usize| {
        let (mut args, V(value)) = (args.to_vec(), args[position]) else { return };
        args[position] = out.scratch(value);
        out.op(twin.unwrap_or(name), &args);
    };
    match *args {
        [d @ R(_)]
            if matches!(
                name,
                "neg" | "negu" | "not" | "abs" | "clz" | "clo" | "seb" | "seh" | "wsbh" | "zeb" | "zeh"
            ) =>
        {
            out.op(name, &[d, d])
        }
        [V(_)] if matches!(name, "mthi" | "mtlo") => through_scratch(out, 0),
        [R(_), V(_)] if takes_two_sources => through_scratch(out, 1),
        [V(_), R(_)] if takes_two_sources && twin.is_none() => through_scratch(out, 0),
        [d @ R(_), t @ (R(_) | V(_))] if !takes_two_sources && (is_binary(name) || is_shift || twin.is_some()) => {
            out.op(name, &[d, d, t])
        }
        [R(_), R(_), V(_)] if is_binary(name) || (twin.is_some() && !is_trap) => through_scratch(out, 2),
        [R(_), V(_), R(_)] if is_binary(name) && !matches!(name, "rol" | "ror") => through_scratch(out, 1),
        [R(_), V(_), R(_) | V(_)] if is_shift => through_scratch(out, 1),
        [R(_), V(_), V(_)] if COMPARING_BRANCHES.contains(&name) => through_scratch(out, 1),
        [V(_), R(_), V(_)] if COMPARING_BRANCHES.contains(&name) => through_scratch(out, 0),
        _ => return None,
    }
    Some(())
}

/// Refuses a division by the constant 0.
pub(super) fn refuse_zero(out: &mut Expander, divisor: Value) {
    if divisor.is(0) {
        out.problem = Some(Problem::DivisionByZero);
    }
}
