//! Integer, memory, control and system instructions.

use super::{RD, RS, RT, branch, copy, row, versus_zero};
use crate::isa::Alu::*;
use crate::isa::Comparison::*;
use crate::isa::Field::*;
use crate::isa::field::Word;
use crate::isa::{
    Accumulate, Alu, Comparison, Condition, Control, Instruction, Invalid, Op, Reg, Side, Source, Unary, Width,
};

#[rustfmt::skip]
pub static ROWS: &[Instruction] = &[
    row("add", &[RD, RS, RT], 0x0000_0020, |w| registers(w, AddTrapping), "Add; overflow is a fault"),
    row("addu", &[RD, RS, RT], 0x0000_0021, |w| registers(w, Add), "Add, wrapping"),
    row("sub", &[RD, RS, RT], 0x0000_0022, |w| registers(w, SubTrapping), "Subtract; overflow is a fault"),
    row("subu", &[RD, RS, RT], 0x0000_0023, |w| registers(w, Sub), "Subtract, wrapping"),
    row("and", &[RD, RS, RT], 0x0000_0024, |w| registers(w, And), "Bitwise and"),
    row("or", &[RD, RS, RT], 0x0000_0025, |w| registers(w, Or), "Bitwise or"),
    row("xor", &[RD, RS, RT], 0x0000_0026, |w| registers(w, Xor), "Bitwise exclusive or"),
    row("nor", &[RD, RS, RT], 0x0000_0027, |w| registers(w, Nor), "Bitwise not-or"),
    row("slt", &[RD, RS, RT], 0x0000_002a, |w| registers(w, Less), "1 if less, else 0"),
    row("sltu", &[RD, RS, RT], 0x0000_002b, |w| registers(w, LessUnsigned), "1 if less, unsigned, else 0"),
    row("addi", &[RT, RS, Signed], 0x2000_0000, |w| immediate(w, AddTrapping, w.signed()), "Add a constant; overflow is a fault"),
    row("addiu", &[RT, RS, Signed], 0x2400_0000, |w| immediate(w, Add, w.signed()), "Add a constant, wrapping"),
    row("slti", &[RT, RS, Signed], 0x2800_0000, |w| immediate(w, Less, w.signed()), "1 if less than a constant, else 0"),
    row("sltiu", &[RT, RS, Signed], 0x2c00_0000, |w| immediate(w, LessUnsigned, w.signed()), "1 if less than a constant, unsigned, else 0"),
    row("andi", &[RT, RS, Unsigned], 0x3000_0000, |w| immediate(w, And, w.unsigned()), "Bitwise and with a constant"),
    row("ori", &[RT, RS, Unsigned], 0x3400_0000, |w| immediate(w, Or, w.unsigned()), "Bitwise or with a constant"),
    row("xori", &[RT, RS, Unsigned], 0x3800_0000, |w| immediate(w, Xor, w.unsigned()), "Bitwise exclusive or with a constant"),
    row("lui", &[RT, Unsigned], 0x3c00_0000, |w| Op::Move { dest: w.rt(), source: Source::Imm(w.bits << 16) }, "Load a constant into the upper half"),
    row("sll", &[RD, RT, Amount(6)], 0x0000_0000, |w| shift(w, ShiftLeft, Source::Imm(w.five(6))), "Shift left"),
    row("sllv", &[RD, RT, RS], 0x0000_0004, |w| shift(w, ShiftLeft, Source::Reg(w.rs())), "Shift left, by a register"),
    row("srl", &[RD, RT, Amount(6)], 0x0000_0002, |w| shift(w, ShiftRight, Source::Imm(w.five(6))), "Shift right, filling with zeros"),
    row("srlv", &[RD, RT, RS], 0x0000_0006, |w| shift(w, ShiftRight, Source::Reg(w.rs())), "Shift right, filling with zeros, by a register"),
    row("sra", &[RD, RT, Amount(6)], 0x0000_0003, |w| shift(w, ShiftRightSigned, Source::Imm(w.five(6))), "Shift right, keeping the sign"),
    row("srav", &[RD, RT, RS], 0x0000_0007, |w| shift(w, ShiftRightSigned, Source::Reg(w.rs())), "Shift right, keeping the sign, by a register"),
    row("rotr", &[RD, RT, Amount(6)], 0x0020_0002, |w| shift(w, RotateRight, Source::Imm(w.five(6))), "Rotate right"),
    row("rotrv", &[RD, RT, RS], 0x0000_0046, |w| shift(w, RotateRight, Source::Reg(w.rs())), "Rotate right, by a register"),
    row("clz", &[RD, RS, Code(16, 5)], 0x7000_0020, |w| unary(w, Unary::LeadingZeros, w.rs()), "Count leading zeros"),
    row("clo", &[RD, RS, Code(16, 5)], 0x7000_0021, |w| unary(w, Unary::LeadingOnes, w.rs()), "Count leading ones"),
    row("seb", &[RD, RT], 0x7c00_0420, |w| unary(w, Unary::ExtendByte, w.rt()), "Sign-extend a byte"),
    row("seh", &[RD, RT], 0x7c00_0620, |w| unary(w, Unary::ExtendHalf, w.rt()), "Sign-extend a half"),
    row("wsbh", &[RD, RT], 0x7c00_00a0, |w| unary(w, Unary::SwapBytesInHalves, w.rt()), "Swap the bytes of each half"),
    row("ext", &[RT, RS, Amount(6), ExtractSize], 0x7c00_0000, extract, "Extract a bit field"),
    row("ins", &[RT, RS, Amount(6), InsertSize], 0x7c00_0004, insert, "Insert a bit field"),
    row("movz", &[RD, RS, RT], 0x0000_000a, |w| move_if(w, versus_zero(Eq, w.rt())), "Move if a register is zero"),
    row("movn", &[RD, RS, RT], 0x0000_000b, |w| move_if(w, versus_zero(Ne, w.rt())), "Move if a register is not zero"),
    row("movf", &[RD, RS, Flag(18)], 0x0000_0001, |w| move_if(w, versus_zero(Eq, Reg::flag(w.bits >> 18))), "Move if a flag is false"),
    row("movt", &[RD, RS, Flag(18)], 0x0001_0001, |w| move_if(w, versus_zero(Ne, Reg::flag(w.bits >> 18))), "Move if a flag is true"),
    row("mul", &[RD, RS, RT], 0x7000_0002, |w| multiply(w, true, Accumulate::Replace), "Multiply; also sets HI and LO"),
    row("mult", &[RS, RT], 0x0000_0018, |w| multiply(w, true, Accumulate::Replace), "Multiply into HI and LO"),
    row("multu", &[RS, RT], 0x0000_0019, |w| multiply(w, false, Accumulate::Replace), "Multiply into HI and LO, unsigned"),
    row("madd", &[RS, RT], 0x7000_0000, |w| multiply(w, true, Accumulate::Add), "Add a product to HI and LO"),
    row("maddu", &[RS, RT], 0x7000_0001, |w| multiply(w, false, Accumulate::Add), "Add a product to HI and LO, unsigned"),
    row("msub", &[RS, RT], 0x7000_0004, |w| multiply(w, true, Accumulate::Subtract), "Subtract a product from HI and LO"),
    row("msubu", &[RS, RT], 0x7000_0005, |w| multiply(w, false, Accumulate::Subtract), "Subtract a product from HI and LO, unsigned"),
    row("div", &[RS, RT], 0x0000_001a, |w| Op::Divide { signed: true, left: w.rs(), right: w.rt() }, "Quotient to LO, remainder to HI"),
    row("divu", &[RS, RT], 0x0000_001b, |w| Op::Divide { signed: false, left: w.rs(), right: w.rt() }, "Quotient to LO, remainder to HI, unsigned"),
    row("mfhi", &[RD], 0x0000_0010, |w| copy(w.rd(), Reg::HI), "Move from HI"),
    row("mthi", &[RS], 0x0000_0011, |w| copy(Reg::HI, w.rs()), "Move to HI"),
    row("mflo", &[RD], 0x0000_0012, |w| copy(w.rd(), Reg::LO), "Move from LO"),
    row("mtlo", &[RS], 0x0000_0013, |w| copy(Reg::LO, w.rs()), "Move to LO"),
    row("lb", &[RT, Memory], 0x8000_0000, |w| load(w, Width::Byte, true), "Load a signed byte"),
    row("lbu", &[RT, Memory], 0x9000_0000, |w| load(w, Width::Byte, false), "Load an unsigned byte"),
    row("lh", &[RT, Memory], 0x8400_0000, |w| load(w, Width::Half, true), "Load a signed half"),
    row("lhu", &[RT, Memory], 0x9400_0000, |w| load(w, Width::Half, false), "Load an unsigned half"),
    row("lw", &[RT, Memory], 0x8c00_0000, |w| load(w, Width::Word, false), "Load a word"),
    row("ll", &[RT, Memory], 0xc000_0000, |w| load(w, Width::Word, false), "Load a word, linked"),
    row("sb", &[RT, Memory], 0xa000_0000, |w| store(w, Width::Byte), "Store a byte"),
    row("sh", &[RT, Memory], 0xa400_0000, |w| store(w, Width::Half), "Store a half"),
    row("sw", &[RT, Memory], 0xac00_0000, |w| store(w, Width::Word), "Store a word"),
    row("sc", &[RT, Memory], 0xe000_0000, |w| Op::StoreConditional { source: w.rt(), address: w.memory() }, "Store a word conditionally; always succeeds"),
    row("lwl", &[RT, Memory], 0x8800_0000, |w| Op::LoadPart { side: Side::Left, dest: w.rt(), address: w.memory() }, "Load the left part of an unaligned word"),
    row("lwr", &[RT, Memory], 0x9800_0000, |w| Op::LoadPart { side: Side::Right, dest: w.rt(), address: w.memory() }, "Load the right part of an unaligned word"),
    row("swl", &[RT, Memory], 0xa800_0000, |w| Op::StorePart { side: Side::Left, source: w.rt(), address: w.memory() }, "Store the left part of an unaligned word"),
    row("swr", &[RT, Memory], 0xb800_0000, |w| Op::StorePart { side: Side::Right, source: w.rt(), address: w.memory() }, "Store the right part of an unaligned word"),
    row("beq", &[RS, RT, BranchTarget], 0x1000_0000, |w| branch(w, both(w, Eq), Reg::ZERO, false), "Branch if equal"),
    row("bne", &[RS, RT, BranchTarget], 0x1400_0000, |w| branch(w, both(w, Ne), Reg::ZERO, false), "Branch if not equal"),
    row("blez", &[RS, BranchTarget], 0x1800_0000, |w| branch(w, versus_zero(Le, w.rs()), Reg::ZERO, false), "Branch if zero or less"),
    row("bgtz", &[RS, BranchTarget], 0x1c00_0000, |w| branch(w, versus_zero(Gt, w.rs()), Reg::ZERO, false), "Branch if above zero"),
    row("bltz", &[RS, BranchTarget], 0x0400_0000, |w| branch(w, versus_zero(Lt, w.rs()), Reg::ZERO, false), "Branch if below zero"),
    row("bgez", &[RS, BranchTarget], 0x0401_0000, |w| branch(w, versus_zero(Ge, w.rs()), Reg::ZERO, false), "Branch if zero or more"),
    row("bltzal", &[RS, BranchTarget], 0x0410_0000, |w| branch(w, versus_zero(Lt, w.rs()), Reg::RA, false), "Call if below zero"),
    row("bgezal", &[RS, BranchTarget], 0x0411_0000, |w| branch(w, versus_zero(Ge, w.rs()), Reg::RA, false), "Call if zero or more"),
    row("beql", &[RS, RT, BranchTarget], 0x5000_0000, |w| branch(w, both(w, Eq), Reg::ZERO, true), "Branch if equal, likely"),
    row("bnel", &[RS, RT, BranchTarget], 0x5400_0000, |w| branch(w, both(w, Ne), Reg::ZERO, true), "Branch if not equal, likely"),
    row("blezl", &[RS, BranchTarget], 0x5800_0000, |w| branch(w, versus_zero(Le, w.rs()), Reg::ZERO, true), "Branch if zero or less, likely"),
    row("bgtzl", &[RS, BranchTarget], 0x5c00_0000, |w| branch(w, versus_zero(Gt, w.rs()), Reg::ZERO, true), "Branch if above zero, likely"),
    row("bltzl", &[RS, BranchTarget], 0x0402_0000, |w| branch(w, versus_zero(Lt, w.rs()), Reg::ZERO, true), "Branch if below zero, likely"),
    row("bgezl", &[RS, BranchTarget], 0x0403_0000, |w| branch(w, versus_zero(Ge, w.rs()), Reg::ZERO, true), "Branch if zero or more, likely"),
    row("bltzall", &[RS, BranchTarget], 0x0412_0000, |w| branch(w, versus_zero(Lt, w.rs()), Reg::RA, true), "Call if below zero, likely"),
    row("bgezall", &[RS, BranchTarget], 0x0413_0000, |w| branch(w, versus_zero(Ge, w.rs()), Reg::RA, true), "Call if zero or more, likely"),
    row("j", &[JumpTarget], 0x0800_0000, |w| jump(w, Reg::ZERO), "Jump"),
    row("jal", &[JumpTarget], 0x0c00_0000, |w| jump(w, Reg::RA), "Call: jump, with the return address in $ra"),
    row("jr", &[RS], 0x0000_0008, |w| Op::JumpRegister { target: w.rs(), link: Reg::ZERO }, "Jump to the address in a register"),
    row("jalr", &[RD, RS], 0x0000_0009, |w| Op::JumpRegister { target: w.rs(), link: w.rd() }, "Call the address in a register"),
    row("jr.hb", &[RS], 0x0000_0408, |w| Op::JumpRegister { target: w.rs(), link: Reg::ZERO }, "The same as jr"),
    row("jalr.hb", &[RD, RS], 0x0000_0409, |w| Op::JumpRegister { target: w.rs(), link: w.rd() }, "The same as jalr"),
    row("tge", &[RS, RT, Code(6, 10)], 0x0000_0030, |w| Op::Trap(both(w, Ge)), "Trap if greater or equal"),
    row("tgei", &[RS, Signed], 0x0408_0000, |w| trap_immediate(w, Ge), "Trap if greater or equal, against a constant"),
    row("tgeu", &[RS, RT, Code(6, 10)], 0x0000_0031, |w| Op::Trap(both(w, NotBelow)), "Trap if greater or equal, unsigned"),
    row("tgeiu", &[RS, Signed], 0x0409_0000, |w| trap_immediate(w, NotBelow), "Trap if greater or equal, unsigned, against a constant"),
    row("tlt", &[RS, RT, Code(6, 10)], 0x0000_0032, |w| Op::Trap(both(w, Lt)), "Trap if less"),
    row("tlti", &[RS, Signed], 0x040a_0000, |w| trap_immediate(w, Lt), "Trap if less, against a constant"),
    row("tltu", &[RS, RT, Code(6, 10)], 0x0000_0033, |w| Op::Trap(both(w, Below)), "Trap if less, unsigned"),
    row("tltiu", &[RS, Signed], 0x040b_0000, |w| trap_immediate(w, Below), "Trap if less, unsigned, against a constant"),
    row("teq", &[RS, RT, Code(6, 10)], 0x0000_0034, |w| Op::Trap(both(w, Eq)), "Trap if equal"),
    row("teqi", &[RS, Signed], 0x040c_0000, |w| trap_immediate(w, Eq), "Trap if equal, against a constant"),
    row("tne", &[RS, RT, Code(6, 10)], 0x0000_0036, |w| Op::Trap(both(w, Ne)), "Trap if not equal"),
    row("tnei", &[RS, Signed], 0x040e_0000, |w| trap_immediate(w, Ne), "Trap if not equal, against a constant"),
    row("syscall", &[Code(6, 20)], 0x0000_000c, |_| Op::Syscall, "Run the service numbered in $v0"),
    row("break", &[Code(6, 20)], 0x0000_000d, |_| Op::Break, "Raise a breakpoint exception"),
    row("sync", &[Code(6, 5)], 0x0000_000f, |_| Op::Nop, "Order memory accesses; does nothing"),
    row("synci", &[Memory], 0x041f_0000, |_| Op::Nop, "Synchronise caches; does nothing"),
    row("pref", &[Amount(16), Memory], 0xcc00_0000, |_| Op::Nop, "Prefetch; does nothing"),
    row("rdhwr", &[RT, Numbered], 0x7c00_003b, read_hardware, "Read a hardware register: 29 is the thread pointer, and the rest are zero"),
    row("mfc0", &[RT, Numbered], 0x4000_0000, read_system, "Move from coprocessor 0"),
    row("mtc0", &[RT, Numbered], 0x4080_0000, write_system, "Move to coprocessor 0"),
    row("cfc0", &[RT, Numbered], 0x4040_0000, |w| Op::ReadControl { dest: w.rt(), register: Control::Spare(w.five(11) as u8) }, "Read a control register of coprocessor 0"),
    row("ctc0", &[RT, Numbered], 0x40c0_0000, |w| Op::WriteControl { source: w.rt(), register: Control::Spare(w.five(11) as u8) }, "Write a control register of coprocessor 0"),
    row("tlbp", &[], 0x4200_0008, |_| Op::Invalid(Invalid::NoTlb), "Search the TLB; there is none, so this is a fault"),
    row("tlbr", &[], 0x4200_0001, |_| Op::Invalid(Invalid::NoTlb), "Read the TLB; there is none, so this is a fault"),
    row("tlbwi", &[], 0x4200_0002, |_| Op::Invalid(Invalid::NoTlb), "Write the TLB; there is none, so this is a fault"),
    row("tlbwr", &[], 0x4200_0006, |_| Op::Invalid(Invalid::NoTlb), "Write anywhere in the TLB; there is none, so this is a fault"),
    row("eret", &[], 0x4200_0018, |_| Op::ReturnFromException, "Return from an exception handler"),
    row("rfe", &[], 0x4200_0010, |_| Op::RestoreStatus, "Restore the status from before an exception"),
];

fn read_hardware(word: Word) -> Op {
    copy(word.rt(), if word.five(11) == 29 { Reg::THREAD_POINTER } else { Reg::ZERO })
}

fn read_system(word: Word) -> Op {
    match word.five(11) {
        9 => Op::ReadControl { dest: word.rt(), register: Control::Count },
        number => copy(word.rt(), Reg::system(number)),
    }
}

fn write_system(word: Word) -> Op {
    match word.five(11) {
        9 => Op::WriteControl { source: word.rt(), register: Control::Count },
        11 => Op::WriteControl { source: word.rt(), register: Control::Compare },
        12 => Op::WriteStatus { source: word.rt() },
        number => copy(Reg::system(number), word.rt()),
    }
}

fn registers(word: Word, op: Alu) -> Op {
    Op::Alu { op, dest: word.rd(), left: word.rs(), right: Source::Reg(word.rt()) }
}

fn immediate(word: Word, op: Alu, right: Source) -> Op {
    Op::Alu { op, dest: word.rt(), left: word.rs(), right }
}

fn shift(word: Word, op: Alu, right: Source) -> Op {
    Op::Alu { op, dest: word.rd(), left: word.rt(), right }
}

fn unary(word: Word, op: Unary, source: Reg) -> Op {
    Op::Unary { op, dest: word.rd(), source }
}

fn extract(word: Word) -> Op {
    Op::Extract { dest: word.rt(), source: word.rs(), position: word.five(6) as u8, mask: !0 >> (31 - word.five(11)) }
}

fn insert(word: Word) -> Op {
    let (first, last) = (word.five(6), word.five(11));
    if last < first {
        return Op::Invalid(Invalid::Undefined(word.bits));
    }
    Op::Insert { dest: word.rt(), source: word.rs(), position: first as u8, mask: !0 >> (31 - last) & !0 << first }
}

fn move_if(word: Word, condition: Condition) -> Op {
    Op::MoveIf { dest: word.rd(), source: word.rs(), condition }
}

/// Only `mul` has an `rd`; in the others that field is zero, which discards the copy.
fn multiply(word: Word, signed: bool, accumulate: Accumulate) -> Op {
    Op::Multiply { signed, accumulate, dest: word.rd(), left: word.rs(), right: word.rt() }
}

fn load(word: Word, width: Width, signed: bool) -> Op {
    Op::Load { width, signed, dest: word.rt(), address: word.memory() }
}

fn store(word: Word, width: Width) -> Op {
    Op::Store { width, source: word.rt(), address: word.memory() }
}

fn both(word: Word, comparison: Comparison) -> Condition {
    Condition { comparison, left: word.rs(), right: Source::Reg(word.rt()) }
}

fn trap_immediate(word: Word, comparison: Comparison) -> Op {
    Op::Trap(Condition { comparison, left: word.rs(), right: word.signed() })
}

fn jump(word: Word, link: Reg) -> Op {
    Op::Branch { condition: Condition::ALWAYS, target: word.jump_target(), link, likely: false }
}
