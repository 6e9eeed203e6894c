//! Statements that go on to the next: arithmetic, accesses and services.

use mipsc_assemble::Dialect;
use mipsc_core::isa::{self, Field};

use super::{COUNTERS, Generator, POINTERS};

impl Generator {
    pub(super) fn arithmetic(&mut self) {
        let (dest, left, right) = (self.dest(), self.source(), self.operand());
        let small = self.rng.i32(1..12);
        let line = match self.rng.u8(..12) {
            0 => format!("li {dest}, {}", self.constant()),
            1 => format!("{} {dest}, {left}, {}", self.pick(&["sll", "srl", "sra"]), self.rng.u8(..32)),
            2 => format!(
                "{} {dest}, {left}, {}",
                self.pick(&["div", "rem", "divu", "remu"]),
                self.pick(&[small, small, -small, -1, 1 << small, i32::MAX, i32::MIN])
            ),
            3 => format!("andi {dest}, {left}, {}", self.pick(&[1, 3, 28, 255])),
            4 => format!(
                "{} {dest}, {left}, {}",
                self.pick(&["add", "sub"]),
                if self.is_reckless() { right } else { small.to_string() }
            ),
            5 => format!("sra $t8, {left}, {small}; {} {dest}, $t8, {}", self.pick(&["add", "sub"]), self.source()),
            6 => format!(
                "{} {dest}, {left}, {right}",
                self.pick(&["seq", "sne", "sge", "sle", "sgt", "sgeu", "slt", "sltu"])
            ),
            7 => format!("li {dest}, {}; sra {dest}, {dest}, {small}", self.constant()),
            _ => format!("{} {dest}, {left}, {right}", self.pick(&["addu", "subu", "and", "or", "xor", "nor", "mul"])),
        };
        self.emit(line);
    }

    /// Any row of the table that needs no address, with random operands.
    pub(super) fn any_register_instruction(&mut self) {
        let rows: Vec<_> =
            isa::table::all().filter(|row| (row.bits >> 26 & 0x1d == 0x11) == self.labels.is_multiple_of(3)).collect();
        let row = self.pick(&rows);
        let may_stop = row.name.starts_with(['t', 'b']) && !row.name.starts_with("trunc")
            || matches!(row.name, "add" | "sub" | "rfe" | "mtc0");
        if row.name.starts_with('j') || matches!(row.name, "syscall" | "eret") || (may_stop && !self.is_reckless()) {
            return;
        }
        let operand = |(position, field): (usize, &Field)| match field {
            Field::Integer(_) => Some(if position == 0 { self.dest() } else { self.source() }.to_owned()),
            Field::Single(_) => Some(format!("$f{}", self.pick(&[0, 1, 2, 4, 7, 9]))),
            Field::Double(_) => Some(format!("$f{}", self.pick(&[0, 2, 4, 12]))),
            Field::Numbered => Some(self.pick(&["$31", "$12", "$8"]).to_owned()),
            Field::Flag(_) | Field::Code(..) => Some(self.rng.u8(..3).to_string()),
            Field::Amount(_) | Field::ExtractSize | Field::InsertSize => Some(self.rng.u8(1..=16).to_string()),
            Field::Signed => Some((self.constant() as i16).to_string()),
            Field::Unsigned => Some((self.constant() as u16).to_string()),
            Field::Memory | Field::Indexed | Field::BranchTarget | Field::JumpTarget => None,
        };
        if let Some(operands) = row.operands.iter().enumerate().map(operand).collect::<Option<Vec<String>>>() {
            self.emit(format!("{} {}", row.name, operands.join(", ")));
        }
    }

    /// An address that is a multiple of `size`, unless this is a reckless moment.
    pub(super) fn address(&mut self, size: usize) -> String {
        let offset = self.rng.usize(..12 / size.min(4)) * size + usize::from(self.is_reckless());
        let index = self.source();
        match self.rng.u8(..10) {
            _ if self.is_reckless() => {
                format!("{}({})", self.pick(&[0, -4, 60, 32764]), self.pick(&[index, "$sp", "$ra", "$zero"]))
            }
            _ if self.is_reckless() => {
                self.emit("la $t8, array; subu $t8, $sp, $t8; sw $t8, global; sb $zero, 40($s4); lw $t8, global");
                format!("array+{offset}($t8)")
            }
            0 | 1 => format!("{offset}($sp)"),
            2 => format!("{offset}($fp)"),
            3 | 4 => format!("{offset}({})", self.pick(&POINTERS)),
            5 | 6 => format!("{}+{offset}", self.pick(&["global", "array"])),
            7 if self.loops > 0 && self.loops < COUNTERS.len() => {
                self.emit(format!("sll $t8, {}, {}", COUNTERS[self.loops - 1], size.ilog2()));
                "array+32($t8)".to_owned()
            }
            8 => {
                let base = self.pick(&["$sp", "$s4", "$fp"]);
                self.emit(self.leaking(&format!("andi $t8, {index}, {}; add $t8, $t8, {base}", 16 - size)));
                "($t8)".to_owned()
            }
            _ => {
                self.emit(format!("andi $t8, {index}, {}", 32 - size));
                "array($t8)".to_owned()
            }
        }
    }

    pub(super) fn access(&mut self) {
        let (name, size) = self.pick(&[
            ("lw", 4),
            ("sw", 4),
            ("lw", 4),
            ("sw", 4),
            ("lw", 4),
            ("sw", 4),
            ("lb", 1),
            ("lbu", 1),
            ("sb", 1),
            ("lh", 2),
            ("lhu", 2),
            ("sh", 2),
        ]);
        let (name, size) = if self.one_in(10) {
            self.pick(&[("lwl", 1), ("lwr", 1), ("swl", 1), ("swr", 1), ("ll", 4), ("sc", 4)])
        } else {
            (name, size)
        };
        let (register, address) = (self.dest(), self.address(size));
        self.emit(format!("{name} {register}, {address}"));
        if self.one_in(8) {
            let (pointer, target) = (
                self.pick(&POINTERS),
                self.pick(&["la $t8, global", "la $t8, array", "move $t8, $sp", "addiu $t8, $fp, 4"]),
            );
            // A pointer that passes through memory is one that the optimiser cannot follow.
            let copy =
                if self.rng.bool() { "move" } else { "sw $t8, array+200; sb $zero, 40($s4); lw $t8, array+200; move" };
            self.emit(self.leaking(&format!("{target}; {copy} {pointer}, $t8")));
        }
    }

    pub(super) fn float(&mut self) {
        let ([first, second], index) = ([0; 2].map(|_| self.pick(&[0, 2, 4, 12])), self.rng.usize(..12));
        let line = match self.rng.u8(..10) {
            7 | 8 => return self.choose_between_floats(first, second),
            9 => return self.single_by_way_of_word(first),
            0 | 1 => format!("ldc1 $f{first}, reals+{}", 8 * index),
            2 => format!("lwc1 $f{}, singles+{}", first + index % 2, 4 * index),
            3 => format!("{} $f{first}, {}", self.pick(&["swc1", "lwc1"]), self.address(4)),
            4 => format!("{} $f{first}, array+{}", self.pick(&["sdc1", "ldc1"]), 8 * (index % 3)),
            5 => format!("{}.d $f{first}, $f{second}, $f{first}", self.pick(&["add", "sub", "mul", "div"])),
            _ => format!(
                "ldc1 $f{first}, reals+{}; {}.w.d $f{second}, $f{first}",
                8 * index,
                self.pick(&["cvt", "round", "floor", "ceil", "trunc"])
            ),
        };
        self.emit(line);
    }

    /// A minimum or a maximum, or a choice that looks like one but treats equal values or a NaN otherwise.
    fn choose_between_floats(&mut self, first: usize, second: usize) {
        let (format, test) = (self.pick(&["s", "d"]), self.pick(&["lt", "lt", "le", "eq"]));
        let (sense, done) = (self.pick(&["t", "f"]), self.label());
        let (to, from) = if self.rng.bool() { (first, second) } else { (second, first) };
        let load = if format == "s" { "lwc1" } else { "ldc1" };
        for register in [first, second] {
            let place = format!("{}+{}", self.pick(&["reals", "array"]), 8 * self.rng.u8(..12));
            self.emit(format!("{load} $f{register}, {place}"));
        }
        self.emit(format!(
            "c.{test}.{format} $f{first}, $f{second}; bc1{sense} {done}; mov.{format} $f{to}, $f{from}; {done}:"
        ));
        let offset = 4 * self.rng.u8(..24);
        self.emit(format!("swc1 $f{to}, array+{offset}"));
    }

    /// gcc changes a single's sign in an integer register, and leaves it there across branches.
    fn single_by_way_of_word(&mut self, register: usize) {
        let (word, done, place) = (self.dest(), self.label(), self.address(4));
        let source = if self.rng.bool() { format!("lw {word}, {place}") } else { format!("mfc1 {word}, $f{register}") };
        let (change, tested) = (self.pick(&["lui $t8, 0x8000; xor", "li $t8, 0x7fffffff; and"]), self.source());
        self.emit(format!("{source}; beqz {tested}, {done}; {change} {word}, {word}, $t8; {done}:"));
        let offset = 4 * self.rng.u8(..24);
        self.emit(format!("mtc1 {word}, $f{register}; sw {word}, array+{offset}"));
        if self.rng.bool() {
            self.emit(format!("li {word}, 1"));
        }
    }

    pub(super) fn service(&mut self) {
        let has_random = matches!(self.options.dialect, Dialect::Auto | Dialect::Mars);
        let (source, stream) = (self.source(), self.pick(&[0, 0, 1, 99]));
        let line = match self.rng.u8(..9) {
            _ if self.is_reckless() => {
                self.pick(&["syscall", "li $v0, 5; syscall", "li $v0, 17; syscall", "li $v0, 4; syscall"]).to_owned()
            }
            0 | 1 if has_random => {
                format!("li $a0, {stream}; li $a1, {}; li $v0, 42; syscall", self.pick(&[1, 6, 8, 1000, 0x4000_0001]))
            }
            2 if has_random => format!(
                "andi $a1, {source}, 15; addiu $a1, $a1, 1; li $a0, {stream}; li $v0, {}; syscall",
                self.rng.u8(40..45)
            ),
            3 => "li $a0, 64; li $v0, 9; syscall; move $s4, $v0".to_owned(),
            4 if self.loops == 0 && self.routine == 0 => "move $a0, $s4; li $a1, 6; li $v0, 8; syscall".to_owned(),
            5 => format!("andi $v0, {source}, 1; mul $v0, $v0, 10; addiu $v0, $v0, 1; syscall"),
            _ => format!("move $a0, {source}; li $v0, {}; syscall", self.pick(&[1, 1, 11])),
        };
        self.emit(line);
    }
}
