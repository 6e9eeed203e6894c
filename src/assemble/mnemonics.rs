//! The mnemonics: every basic instruction, and the pseudo-instructions with their owners and forms.

use std::sync::LazyLock;

use mipsc_core::isa::{self, Field, Instruction};
use rustc_hash::FxHashMap;

use crate::dialect::{COMPILERS, EVERY, MARS, MIPSY, SPIM, Syntax};

pub struct Pseudo {
    pub names: &'static [&'static str],
    pub owners: u8,
    /// The usual operands, for messages and the manual. `x` is a register or any 32-bit value.
    pub operands: &'static str,
    pub description: &'static str,
}

const fn row(names: &'static [&'static str], owners: u8, operands: &'static str, description: &'static str) -> Pseudo {
    Pseudo { names, owners, operands, description }
}

pub const ACCESSES: &[&str] =
    &["lb", "lbu", "lh", "lhu", "lw", "ll", "lwl", "lwr", "sb", "sh", "sw", "sc", "swl", "swr"];
pub const FLOAT_ACCESSES: &[&str] = &["lwc1", "ldc1", "swc1", "sdc1"];
pub const ARITHMETIC: &[&str] = &["add", "addu", "sub", "subu", "and", "or", "xor", "nor", "slt", "sltu", "mul"];
pub const SETS: &[&str] = &["seq", "sne", "sgt", "sgtu", "sge", "sgeu", "sle", "sleu"];
pub const DIVISIONS: &[&str] = &["div", "divu", "rem", "remu"];
pub const COMPARING_BRANCHES: &[&str] =
    &["beq", "bne", "beql", "bnel", "blt", "bltu", "ble", "bleu", "bgt", "bgtu", "bge", "bgeu"];

#[rustfmt::skip]
pub static PSEUDO: &[Pseudo] = &[
    row(&["nop", "ssnop", "ehb"], EVERY, "", "Do nothing"),
    row(&["li"], EVERY, "$rd, value", "Load a constant"),
    row(&["la"], EVERY, "$rd, address", "Load an address"),
    row(&["move"], EVERY, "$rd, $rs", "Copy a register"),
    row(&["neg", "negu", "not", "abs"], EVERY, "$rd, $rs", "Negate, with and without overflow; invert; absolute value"),
    row(ARITHMETIC, EVERY, "$rd, $rs, value", "As the basic form, with any 32-bit constant"),
    row(&["addi", "addiu", "andi", "ori", "xori", "slti", "sltiu"], EVERY, "$rd, $rs, value", "As the basic form, with any 32-bit constant"),
    row(&["subi", "subiu"], MARS, "$rd, $rs, value", "Subtract a constant"),
    row(SETS, EVERY, "$rd, $rs, x", "1 if the comparison holds, else 0"),
    row(DIVISIONS, EVERY, "$rd, $rs, x", "Quotient or remainder; a zero divisor is a fault"),
    row(&["mod", "modu"], MIPSY, "$rd, $rs, x", "The same as rem and remu"),
    row(&["mulu"], MARS, "$rd, $rs, x", "Multiply, unsigned"),
    row(&["mulo", "mulou"], MARS | SPIM, "$rd, $rs, x", "Multiply; overflow is a fault"),
    row(&["rol", "ror"], EVERY, "$rd, $rs, x", "Rotate left or right"),
    row(&["b", "bal"], EVERY, "label", "Branch or call, always"),
    row(&["beqz", "bnez"], EVERY, "$rs, label", "Branch if zero, or if not"),
    row(&["beqzl", "bnezl"], COMPILERS, "$rs, label", "The same, likely"),
    row(COMPARING_BRANCHES, EVERY, "$rs, x, label", "Branch if the comparison holds"),
    row(&["jalr"], EVERY, "$rs", "Call, with the return address in $ra"),
    row(ACCESSES, EVERY, "$rt, address", "As the basic form, at any address"),
    row(FLOAT_ACCESSES, EVERY, "$ft, address", "As the basic form, at any address"),
    row(&["l.s", "l.d", "s.s", "s.d"], MARS | SPIM, "$ft, address", "Load or store a single or a double"),
    row(&["ulw", "ulh", "ulhu", "usw", "ush"], MARS | SPIM, "$rt, address", "Load or store, unaligned"),
    row(&["ld", "sd"], MARS | SPIM, "$rt, address", "Load or store a pair of registers"),
    row(&["mfc1.d", "mtc1.d"], MARS | SPIM, "$rt, $fs", "Move a pair of registers from or to a double"),
    row(&["li.s", "li.d"], SPIM, "$fd, number", "Load a floating-point constant"),
    row(&["push", "pop"], MIPSY, "$rs", "Push to or pop from the stack"),
    row(&["begin", "end"], MIPSY, "", "Open or close a stack frame in $fp"),
    row(&["incr", "decr"], MIPSY, "$rd", "Add or subtract 1, wrapping"),
    row(&["copy", "zeb", "zeh"], MIPSY, "$rd, $rs", "Copy a register, its low byte or its low half"),
    row(&["dbg_print_int", "dbg_print_char", "dbg_print_str"], MIPSY, "x", "Print, changing no register"),
];

struct Entry {
    basic: Option<&'static Instruction>,
    owners: u8,
}

static BY_NAME: LazyLock<FxHashMap<&'static str, Entry>> = LazyLock::new(|| {
    let pseudo =
        PSEUDO.iter().flat_map(|row| row.names.iter().map(|name| (*name, Entry { basic: None, owners: row.owners })));
    let mut entries = FxHashMap::with_capacity_and_hasher(400, Default::default());
    entries.extend(pseudo.chain(isa::table::all().map(|row| (row.name, Entry { basic: Some(row), owners: EVERY }))));
    entries
});

pub fn basic(name: &str) -> Option<&'static Instruction> {
    BY_NAME.get(name)?.basic
}

/// The table's own copy of a lower-case mnemonic, and the simulators that have it.
pub fn mnemonic(name: &str) -> Option<(&'static str, u8)> {
    BY_NAME.get_key_value(name).map(|(name, entry)| (*name, entry.owners))
}

pub fn is_mnemonic(name: &str) -> bool {
    BY_NAME.contains_key(name)
}

/// Whether the instruction is a branch or a jump, and so has a delay slot when those are on.
pub fn is_jump(name: &str) -> bool {
    name.starts_with(['b', 'j']) && !matches!(name, "break" | "begin")
}

pub fn names(syntax: &Syntax) -> impl Iterator<Item = &'static str> {
    BY_NAME.iter().filter(|(_, entry)| syntax.accepts(entry.owners)).map(|(name, _)| *name)
}

/// The operands of a basic instruction, as the manual writes them.
pub fn placeholders(row: &Instruction) -> String {
    // `clz` repeats its destination in a field that nobody writes.
    let written = row.operands.iter().filter(|field| **field != Field::Code(16, 5));
    written.map(|field| field.placeholder()).collect::<Vec<&str>>().join(", ")
}

/// The usual ways to write an instruction.
pub fn forms(name: &str) -> Vec<String> {
    let pseudo =
        PSEUDO.iter().filter(|row| row.names.contains(&name)).map(|row| row.operands.replace('x', "register or value"));
    basic(name)
        .map(placeholders)
        .into_iter()
        .chain(pseudo)
        .map(|operands| format!("  {name} {operands}").trim_end().to_owned())
        .collect()
}
