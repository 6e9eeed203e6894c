//! Instructions of coprocessor 1, whose 32-bit registers hold doubles in pairs.

use super::{RT, branch, copy, row, versus_zero};
use crate::isa::Comparison::{Eq, Ne};
use crate::isa::Field::{self, Amount, BranchTarget, Flag, Indexed, Memory, Numbered};
use crate::isa::field::Word;
use crate::isa::{
    Address, Condition, Control, FloatBinary, FloatOp, FloatTest, FloatUnary, Format, Instruction, Op, Reg, Rounding,
    Source, Width,
};

// The fields fd, fs, ft and fr, holding a single and then a double.
const SD: Field = Field::Single(6);
const SS: Field = Field::Single(11);
const ST: Field = Field::Single(16);
const SR: Field = Field::Single(21);
const DD: Field = Field::Double(6);
const DS: Field = Field::Double(11);
const DT: Field = Field::Double(16);
const DR: Field = Field::Double(21);

// The numbers of the control registers.
const IMPLEMENTATION: u32 = 0;
const CONDITION_FLAGS: u32 = 25;
const CONTROL_AND_STATUS: u32 = 31;

#[rustfmt::skip]
pub static ROWS: &[Instruction] = &[
    row("add.s", &[SD, SS, ST], 0x4600_0000, |w| binary(w, FloatBinary::Add), "Add singles"),
    row("sub.s", &[SD, SS, ST], 0x4600_0001, |w| binary(w, FloatBinary::Sub), "Subtract singles"),
    row("mul.s", &[SD, SS, ST], 0x4600_0002, |w| binary(w, FloatBinary::Mul), "Multiply singles"),
    row("div.s", &[SD, SS, ST], 0x4600_0003, |w| binary(w, FloatBinary::Div), "Divide singles"),
    row("sqrt.s", &[SD, SS], 0x4600_0004, |w| unary(w, FloatUnary::Sqrt), "Square root of a single"),
    row("abs.s", &[SD, SS], 0x4600_0005, |w| unary(w, FloatUnary::Abs), "Absolute value of a single"),
    row("mov.s", &[SD, SS], 0x4600_0006, |w| unary(w, FloatUnary::Move), "Move a single"),
    row("neg.s", &[SD, SS], 0x4600_0007, |w| unary(w, FloatUnary::Neg), "Negate a single"),
    row("recip.s", &[SD, SS], 0x4600_0015, |w| unary(w, FloatUnary::Reciprocal), "Reciprocal of a single"),
    row("rsqrt.s", &[SD, SS], 0x4600_0016, |w| unary(w, FloatUnary::ReciprocalSqrt), "Reciprocal square root of a single"),
    row("madd.s", &[SD, SR, SS, ST], 0x4c00_0020, |w| multiply_add(w, FloatBinary::Add, false), "$fs × $ft + $fr"),
    row("msub.s", &[SD, SR, SS, ST], 0x4c00_0028, |w| multiply_add(w, FloatBinary::Sub, false), "$fs × $ft − $fr"),
    row("nmadd.s", &[SD, SR, SS, ST], 0x4c00_0030, |w| multiply_add(w, FloatBinary::Add, true), "−($fs × $ft + $fr)"),
    row("nmsub.s", &[SD, SR, SS, ST], 0x4c00_0038, |w| multiply_add(w, FloatBinary::Sub, true), "−($fs × $ft − $fr)"),
    row("cvt.w.s", &[SD, SS], 0x4600_0024, |w| to_word(w, Rounding::Convert), "Round a single to a word, toward zero"),
    row("round.w.s", &[SD, SS], 0x4600_000c, |w| to_word(w, Rounding::Nearest), "Round a single to a word, to the nearest"),
    row("trunc.w.s", &[SD, SS], 0x4600_000d, |w| to_word(w, Rounding::Truncate), "Round a single to a word, toward zero"),
    row("ceil.w.s", &[SD, SS], 0x4600_000e, |w| to_word(w, Rounding::Ceiling), "Round a single to a word, upward"),
    row("floor.w.s", &[SD, SS], 0x4600_000f, |w| to_word(w, Rounding::Floor), "Round a single to a word, downward"),
    row("movz.s", &[SD, SS, RT], 0x4600_0012, |w| move_if(w, versus_zero(Eq, w.rt())), "Move a single if a register is zero"),
    row("movn.s", &[SD, SS, RT], 0x4600_0013, |w| move_if(w, versus_zero(Ne, w.rt())), "Move a single if a register is not zero"),
    row("movf.s", &[SD, SS, Flag(18)], 0x4600_0011, |w| move_if(w, versus_zero(Eq, Reg::flag(w.bits >> 18))), "Move a single if a flag is false"),
    row("movt.s", &[SD, SS, Flag(18)], 0x4601_0011, |w| move_if(w, versus_zero(Ne, Reg::flag(w.bits >> 18))), "Move a single if a flag is true"),
    row("c.f.s", &[Flag(8), SS, ST], 0x4600_0030, compare, "Clear a flag"),
    row("c.un.s", &[Flag(8), SS, ST], 0x4600_0031, compare, "Flag if unordered"),
    row("c.eq.s", &[Flag(8), SS, ST], 0x4600_0032, compare, "Flag if equal"),
    row("c.ueq.s", &[Flag(8), SS, ST], 0x4600_0033, compare, "Flag if equal or unordered"),
    row("c.olt.s", &[Flag(8), SS, ST], 0x4600_0034, compare, "Flag if less"),
    row("c.ult.s", &[Flag(8), SS, ST], 0x4600_0035, compare, "Flag if less or unordered"),
    row("c.ole.s", &[Flag(8), SS, ST], 0x4600_0036, compare, "Flag if less or equal"),
    row("c.ule.s", &[Flag(8), SS, ST], 0x4600_0037, compare, "Flag if less, equal or unordered"),
    row("c.sf.s", &[Flag(8), SS, ST], 0x4600_0038, compare, "Clear a flag"),
    row("c.ngle.s", &[Flag(8), SS, ST], 0x4600_0039, compare, "Flag if unordered"),
    row("c.seq.s", &[Flag(8), SS, ST], 0x4600_003a, compare, "Flag if equal"),
    row("c.ngl.s", &[Flag(8), SS, ST], 0x4600_003b, compare, "Flag if equal or unordered"),
    row("c.lt.s", &[Flag(8), SS, ST], 0x4600_003c, compare, "Flag if less"),
    row("c.nge.s", &[Flag(8), SS, ST], 0x4600_003d, compare, "Flag if less or unordered"),
    row("c.le.s", &[Flag(8), SS, ST], 0x4600_003e, compare, "Flag if less or equal"),
    row("c.ngt.s", &[Flag(8), SS, ST], 0x4600_003f, compare, "Flag if less, equal or unordered"),
    row("add.d", &[DD, DS, DT], 0x4620_0000, |w| binary(w, FloatBinary::Add), "Add doubles"),
    row("sub.d", &[DD, DS, DT], 0x4620_0001, |w| binary(w, FloatBinary::Sub), "Subtract doubles"),
    row("mul.d", &[DD, DS, DT], 0x4620_0002, |w| binary(w, FloatBinary::Mul), "Multiply doubles"),
    row("div.d", &[DD, DS, DT], 0x4620_0003, |w| binary(w, FloatBinary::Div), "Divide doubles"),
    row("sqrt.d", &[DD, DS], 0x4620_0004, |w| unary(w, FloatUnary::Sqrt), "Square root of a double"),
    row("abs.d", &[DD, DS], 0x4620_0005, |w| unary(w, FloatUnary::Abs), "Absolute value of a double"),
    row("mov.d", &[DD, DS], 0x4620_0006, |w| unary(w, FloatUnary::Move), "Move a double"),
    row("neg.d", &[DD, DS], 0x4620_0007, |w| unary(w, FloatUnary::Neg), "Negate a double"),
    row("recip.d", &[DD, DS], 0x4620_0015, |w| unary(w, FloatUnary::Reciprocal), "Reciprocal of a double"),
    row("rsqrt.d", &[DD, DS], 0x4620_0016, |w| unary(w, FloatUnary::ReciprocalSqrt), "Reciprocal square root of a double"),
    row("madd.d", &[DD, DR, DS, DT], 0x4c00_0021, |w| multiply_add(w, FloatBinary::Add, false), "$fs × $ft + $fr"),
    row("msub.d", &[DD, DR, DS, DT], 0x4c00_0029, |w| multiply_add(w, FloatBinary::Sub, false), "$fs × $ft − $fr"),
    row("nmadd.d", &[DD, DR, DS, DT], 0x4c00_0031, |w| multiply_add(w, FloatBinary::Add, true), "−($fs × $ft + $fr)"),
    row("nmsub.d", &[DD, DR, DS, DT], 0x4c00_0039, |w| multiply_add(w, FloatBinary::Sub, true), "−($fs × $ft − $fr)"),
    row("cvt.w.d", &[SD, DS], 0x4620_0024, |w| to_word(w, Rounding::Convert), "Round a double to a word, toward zero"),
    row("round.w.d", &[SD, DS], 0x4620_000c, |w| to_word(w, Rounding::Nearest), "Round a double to a word, to the nearest"),
    row("trunc.w.d", &[SD, DS], 0x4620_000d, |w| to_word(w, Rounding::Truncate), "Round a double to a word, toward zero"),
    row("ceil.w.d", &[SD, DS], 0x4620_000e, |w| to_word(w, Rounding::Ceiling), "Round a double to a word, upward"),
    row("floor.w.d", &[SD, DS], 0x4620_000f, |w| to_word(w, Rounding::Floor), "Round a double to a word, downward"),
    row("movz.d", &[DD, DS, RT], 0x4620_0012, |w| move_if(w, versus_zero(Eq, w.rt())), "Move a double if a register is zero"),
    row("movn.d", &[DD, DS, RT], 0x4620_0013, |w| move_if(w, versus_zero(Ne, w.rt())), "Move a double if a register is not zero"),
    row("movf.d", &[DD, DS, Flag(18)], 0x4620_0011, |w| move_if(w, versus_zero(Eq, Reg::flag(w.bits >> 18))), "Move a double if a flag is false"),
    row("movt.d", &[DD, DS, Flag(18)], 0x4621_0011, |w| move_if(w, versus_zero(Ne, Reg::flag(w.bits >> 18))), "Move a double if a flag is true"),
    row("c.f.d", &[Flag(8), DS, DT], 0x4620_0030, compare, "Clear a flag"),
    row("c.un.d", &[Flag(8), DS, DT], 0x4620_0031, compare, "Flag if unordered"),
    row("c.eq.d", &[Flag(8), DS, DT], 0x4620_0032, compare, "Flag if equal"),
    row("c.ueq.d", &[Flag(8), DS, DT], 0x4620_0033, compare, "Flag if equal or unordered"),
    row("c.olt.d", &[Flag(8), DS, DT], 0x4620_0034, compare, "Flag if less"),
    row("c.ult.d", &[Flag(8), DS, DT], 0x4620_0035, compare, "Flag if less or unordered"),
    row("c.ole.d", &[Flag(8), DS, DT], 0x4620_0036, compare, "Flag if less or equal"),
    row("c.ule.d", &[Flag(8), DS, DT], 0x4620_0037, compare, "Flag if less, equal or unordered"),
    row("c.sf.d", &[Flag(8), DS, DT], 0x4620_0038, compare, "Clear a flag"),
    row("c.ngle.d", &[Flag(8), DS, DT], 0x4620_0039, compare, "Flag if unordered"),
    row("c.seq.d", &[Flag(8), DS, DT], 0x4620_003a, compare, "Flag if equal"),
    row("c.ngl.d", &[Flag(8), DS, DT], 0x4620_003b, compare, "Flag if equal or unordered"),
    row("c.lt.d", &[Flag(8), DS, DT], 0x4620_003c, compare, "Flag if less"),
    row("c.nge.d", &[Flag(8), DS, DT], 0x4620_003d, compare, "Flag if less or unordered"),
    row("c.le.d", &[Flag(8), DS, DT], 0x4620_003e, compare, "Flag if less or equal"),
    row("c.ngt.d", &[Flag(8), DS, DT], 0x4620_003f, compare, "Flag if less, equal or unordered"),
    row("cvt.s.d", &[SD, DS], 0x4620_0020, |w| Op::Float(Format::Single, FloatOp::Resize { dest: w.fd(), source: w.fs() }), "Double to single"),
    row("cvt.d.s", &[DD, SS], 0x4600_0021, |w| Op::Float(Format::Double, FloatOp::Resize { dest: w.fd(), source: w.fs() }), "Single to double"),
    row("cvt.s.w", &[SD, SS], 0x4680_0020, |w| Op::Float(Format::Single, FloatOp::FromWord { dest: w.fd(), source: w.fs() }), "Word to single"),
    row("cvt.d.w", &[DD, SS], 0x4680_0021, |w| Op::Float(Format::Double, FloatOp::FromWord { dest: w.fd(), source: w.fs() }), "Word to double"),
    row("mfc1", &[RT, SS], 0x4400_0000, |w| copy(w.rt(), w.fs()), "Move bits from a floating-point register"),
    row("mtc1", &[RT, SS], 0x4480_0000, |w| copy(w.fs(), w.rt()), "Move bits to a floating-point register"),
    row("mfhc1", &[RT, DS], 0x4460_0000, |w| copy(w.rt(), w.fs().next()), "Move from the high half of a double"),
    row("mthc1", &[RT, DS], 0x44e0_0000, |w| copy(w.fs().next(), w.rt()), "Move to the high half of a double"),
    row("cfc1", &[RT, Numbered], 0x4440_0000, read_control, "Read a floating-point control register"),
    row("ctc1", &[RT, Numbered], 0x44c0_0000, write_control, "Write a floating-point control register"),
    row("lwc1", &[ST, Memory], 0xc400_0000, |w| load(Width::Word, w.ft(), w.memory()), "Load a single"),
    row("ldc1", &[DT, Memory], 0xd400_0000, |w| load(Width::Double, w.ft(), w.memory()), "Load a double"),
    row("swc1", &[ST, Memory], 0xe400_0000, |w| store(Width::Word, w.ft(), w.memory()), "Store a single"),
    row("sdc1", &[DT, Memory], 0xf400_0000, |w| store(Width::Double, w.ft(), w.memory()), "Store a double"),
    row("lwxc1", &[SD, Indexed], 0x4c00_0000, |w| load(Width::Word, w.fd(), w.indexed()), "Load a single, indexed"),
    row("ldxc1", &[DD, Indexed], 0x4c00_0001, |w| load(Width::Double, w.fd(), w.indexed()), "Load a double, indexed"),
    row("swxc1", &[SS, Indexed], 0x4c00_0008, |w| store(Width::Word, w.fs(), w.indexed()), "Store a single, indexed"),
    row("sdxc1", &[DS, Indexed], 0x4c00_0009, |w| store(Width::Double, w.fs(), w.indexed()), "Store a double, indexed"),
    row("prefx", &[Amount(11), Indexed], 0x4c00_000f, |_| Op::Nop, "Prefetch, indexed; does nothing"),
    row("bc1f", &[Flag(18), BranchTarget], 0x4500_0000, |w| branch(w, versus_zero(Eq, Reg::flag(w.bits >> 18)), Reg::ZERO, false), "Branch if a flag is false"),
    row("bc1t", &[Flag(18), BranchTarget], 0x4501_0000, |w| branch(w, versus_zero(Ne, Reg::flag(w.bits >> 18)), Reg::ZERO, false), "Branch if a flag is true"),
    row("bc1fl", &[Flag(18), BranchTarget], 0x4502_0000, |w| branch(w, versus_zero(Eq, Reg::flag(w.bits >> 18)), Reg::ZERO, true), "Branch if a flag is false, likely"),
    row("bc1tl", &[Flag(18), BranchTarget], 0x4503_0000, |w| branch(w, versus_zero(Ne, Reg::flag(w.bits >> 18)), Reg::ZERO, true), "Branch if a flag is true, likely"),
];

fn with_format(is_double: u32, op: FloatOp) -> Op {
    Op::Float(if is_double & 1 == 0 { Format::Single } else { Format::Double }, op)
}

fn float(word: Word, op: FloatOp) -> Op {
    with_format(word.five(21), op)
}

fn binary(word: Word, op: FloatBinary) -> Op {
    float(word, FloatOp::Binary { op, dest: word.fd(), left: word.fs(), right: word.ft() })
}

fn unary(word: Word, op: FloatUnary) -> Op {
    float(word, FloatOp::Unary { op, dest: word.fd(), source: word.fs() })
}

fn multiply_add(word: Word, op: FloatBinary, negate: bool) -> Op {
    let addend = Reg::float(word.five(21));
    with_format(
        word.bits,
        FloatOp::MultiplyAdd { op, negate, dest: word.fd(), addend, left: word.fs(), right: word.ft() },
    )
}

fn to_word(word: Word, rounding: Rounding) -> Op {
    float(word, FloatOp::ToWord { rounding, dest: word.fd(), source: word.fs() })
}

fn move_if(word: Word, condition: Condition) -> Op {
    float(word, FloatOp::MoveIf { dest: word.fd(), source: word.fs(), condition })
}

fn compare(word: Word) -> Op {
    let test = FloatTest(word.bits as u8 & 15);
    float(word, FloatOp::Compare { test, flag: Reg::flag(word.bits >> 8), left: word.fs(), right: word.ft() })
}

fn control(number: u32) -> Control {
    if number == CONDITION_FLAGS { Control::Flags } else { Control::Spare(32 + number as u8) }
}

fn read_control(word: Word) -> Op {
    match word.five(11) {
        CONTROL_AND_STATUS => Op::ReadFloatControl { dest: word.rt() },
        IMPLEMENTATION => Op::Move { dest: word.rt(), source: Source::Imm(0) },
        number => Op::ReadControl { dest: word.rt(), register: control(number) },
    }
}

fn write_control(word: Word) -> Op {
    match word.five(11) {
        CONTROL_AND_STATUS => Op::WriteFloatControl { source: word.rt() },
        IMPLEMENTATION => Op::Nop,
        number => Op::WriteControl { source: word.rt(), register: control(number) },
    }
}

fn load(width: Width, dest: Reg, address: Address) -> Op {
    Op::Load { width, signed: false, dest, address }
}

fn store(width: Width, source: Reg, address: Address) -> Op {
    Op::Store { width, source, address }
}
