//! Statements that jump: calls, conditions and loops.

use super::{BRANCHES, COUNTERS, Generator, ROUTINES};

impl Generator {
    /// Calls go to later routines, or back for as long as `$s5` lasts.
    pub(super) fn call(&mut self) {
        if self.routine == ROUTINES {
            return;
        }
        let (later, skip, source) = (self.rng.usize(self.routine + 1..=ROUTINES), self.label(), self.source());
        let line = match self.rng.u8(..7) {
            0 if self.routine > 0 => format!(
                "blez $s5, {skip}; addiu $s5, $s5, -1; jal f{}; addiu $s5, $s5, 1; {skip}:",
                self.rng.usize(1..=self.routine)
            ),
            1 if self.routine == 0 => format!("andi $t8, {source}, 12; lw $t9, routines($t8); jalr $t9"),
            2 => format!("la $t9, f{later}; jalr $t9"),
            3 => format!("{} {source}, f{later}", self.pick(&["bgezal", "bltzal"])),
            4 => format!("la $ra, {skip}; j f{later}; {skip}:"),
            _ => format!("jal f{later}"),
        };
        self.emit(line);
    }

    pub(super) fn conditional(&mut self, depth: usize) {
        let (otherwise, end, source) = (self.label(), self.label(), self.source());
        let test = match self.rng.u8(..8) {
            0 => format!("{} {source}, {otherwise}", self.pick(&["bltz", "blez", "bgtz", "bgez", "bgezl"])),
            1 => {
                format!("c.{}.d $f0, $f2; bc1{} {otherwise}", self.pick(&["eq", "olt", "ule"]), self.pick(&["t", "f"]))
            }
            _ => format!("{} {source}, {}, {otherwise}", self.pick(&BRANCHES), self.operand()),
        };
        self.emit(test);
        self.statements(3, depth + 1);
        self.emit(format!("j {end}; {otherwise}:"));
        self.statements(2, depth + 1);
        self.emit(format!("{end}:"));
    }

    pub(super) fn repeat(&mut self, depth: usize) {
        let Some(counter) = COUNTERS.get(self.loops) else { return };
        let (top, end, add) = (self.label(), self.label(), self.pick(&["addi", "addiu"]));
        let first = if self.is_reckless() { i32::MAX - 3 } else { self.rng.i32(-3..3) };
        let last = first.wrapping_add(self.pick(&[1, 2, 3, 4, 5, 9, 20]));
        let (start, finish) = match self.rng.u8(..5) {
            0 => (
                format!("li {counter}, {first}; {top}: bge {counter}, {last}, {end}"),
                format!("{add} {counter}, {counter}, 1; j {top}"),
            ),
            1 => (
                format!("li {counter}, {last}; {top}:"),
                format!("{add} {counter}, {counter}, -1; bgt {counter}, {first}, {top}"),
            ),
            2 => (
                format!("andi {counter}, {}, 7; {top}: beqz {counter}, {end}", self.source()),
                format!("{add} {counter}, {counter}, -1; b {top}"),
            ),
            _ => (
                format!("li {counter}, {first}; {top}:"),
                format!(
                    "{add} {counter}, {counter}, 1; {} {counter}, {last}, {top}",
                    self.pick(&["bne", "blt", "ble"])
                ),
            ),
        };
        self.emit(start);
        self.loops += 1;
        if self.one_in(4) {
            let (value, (store, shift)) = (self.source(), self.pick(&[("sb", 0), ("sw", 2)]));
            self.emit(format!("sll $t8, {counter}, {shift}; add $t8, $t8, $s4; {store} {value}, 16($t8)"));
        } else {
            self.statements(4, depth + 1);
        }
        self.loops -= 1;
        self.emit(format!("{finish}; {end}:"));
    }

    /// A loop that is entered at its top or in its middle, with work on the way to the middle. Compilers avoid that
    /// shape, but hand-written code has it.
    pub(super) fn loop_with_two_ways_in(&mut self, depth: usize) {
        let Some(counter) = COUNTERS.get(self.loops) else { return };
        let ([top, middle, side, end], source, branch) =
            ([0; 4].map(|_| self.label()), self.source(), self.pick(&BRANCHES));
        let (turns, other) = (self.rng.u8(1..5), self.operand());
        self.loops += 1;
        self.emit(format!("li {counter}, {turns}; {branch} {source}, {other}, {side}; {top}:"));
        self.statements(2, depth + 1);
        self.emit(format!("{middle}:"));
        self.statements(2, depth + 1);
        self.emit(format!("addiu {counter}, {counter}, -1; bgtz {counter}, {top}; b {end}; {side}:"));
        self.statements(3, depth + 1);
        self.emit(format!("b {middle}; {end}:"));
        self.loops -= 1;
    }

    /// A long loop over memory, which may overlap its source, cross a page or run off its area.
    pub(super) fn fill_or_copy(&mut self) {
        let (top, add, value) = (self.label(), self.pick(&["add", "addu"]), self.source());
        let (load, store, size) = self.pick(&[
            ("lb", "sb", 1),
            ("lbu", "sb", 1),
            ("lh", "sh", 2),
            ("lw", "sw", 4),
            ("lwc1", "swc1", 4),
            ("ldc1", "sdc1", 8),
        ]);
        let (turns, direction) = (self.rng.i32(1..70), self.pick(&[1, 1, -1]));
        let start = match self.rng.u8(..5) {
            _ if self.is_reckless() => {
                self.pick(&["li $t5, 0x7fffff80", "li $t5, 0x10000080", "la $t5, main", "move $t5, $s4"])
            }
            0 if self.leaks => "addiu $t5, $sp, -2000; ori $t5, $t5, 7; addiu $t5, $t5, 1",
            1 | 2 => "la $t5, reals+4000",
            _ => "la $t5, reals+4000; sw $t5, array+200; sb $zero, 40($s4); lw $t5, array+200",
        };
        let (register, copied) = if store.ends_with('1') { ("$f2", "$f4") } else { (value, "$t8") };
        let [to, from] = [self.rng.i32(-12..12), self.rng.i32(-12..12)].map(|offset| offset * size);
        let body = |address: &str, is_copy: bool| match is_copy {
            true => format!("{load} {copied}, {from}({address}); {store} {copied}, {to}({address})"),
            false => format!("{store} {register}, {to}({address})"),
        };
        let is_copy = self.rng.bool();
        let test =
            self.pick(if direction > 0 { &["bne", "blt", "ble", "bltu"] } else { &["bne", "bgt", "bge", "bgeu"] });
        let (step, distance) = (direction * size, direction * size * turns);
        let first = if self.is_reckless() { i32::MAX - 30 } else { self.rng.i32(-3..3) };
        let rest = if self.rng.bool() {
            format!(
                "addiu $t6, $t5, {distance}; {top}: {}; {add} $t5, $t5, {step}; {test} $t5, $t6, {top}",
                body("$t5", is_copy)
            )
        } else {
            let (last, shift) = (first.wrapping_add(direction * turns), size.ilog2());
            format!(
                "li $t6, {first}; {top}: sll $t7, $t6, {shift}; {add} $t7, $t7, $t5; {}; {add} $t6, $t6, {direction}; {test} $t6, {last}, {top}",
                body("$t7", is_copy)
            )
        };
        self.emit(format!("{start}; {rest}"));
    }

    pub(super) fn unusual(&mut self, depth: usize) {
        let (source, dest, end) = (self.source(), self.dest(), self.label());
        match self.rng.u8(..4) {
            0 => {
                let (table, cases) = (self.label(), [0; 8].map(|_| self.label()));
                self.tables.push(format!("{table}: .word {}", cases.join(", ")));
                self.emit(format!("andi $t8, {source}, 28; lw $t8, {table}($t8); jr $t8"));
                for case in cases {
                    self.emit(format!("{case}:"));
                    self.arithmetic();
                    self.emit(format!("b {end}"));
                }
            }
            1 => {
                let size = if self.is_reckless() { self.pick(&[2, 0x10_0000]) } else { 16 };
                self.emit(format!("subu $sp, $sp, {size}; sw {source}, ($sp)"));
                self.statements(3, depth + 1);
                self.emit(format!("lw {dest}, ($sp); addu $sp, $sp, {size}"));
            }
            2 if self.is_reckless() => self.emit(format!(
                "move $t7, $sp; la $sp, array+128; sw {source}, 4($sp); lw {dest}, array+132; move $sp, $t7"
            )),
            2 => self.emit(format!(
                "andi $t7, {source}, 12; subu $sp, $sp, $t7; sw {source}, ($sp); lw {dest}, -4($fp); addu $sp, $sp, $t7"
            )),
            _ => self.emit(format!(
                "andi $t8, {source}, 4; la $t9, {end}; subu $t9, $t9, $t8; jr $t9; nop; addiu {dest}, {dest}, 9"
            )),
        }
        self.emit(format!("{end}:"));
    }
}
