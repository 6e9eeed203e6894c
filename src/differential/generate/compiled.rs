//! The shapes of code that compilers emit.

use super::{BRANCHES, COUNTERS, Generator, POINTERS, ROUTINES, SCRATCH};

impl Generator {
    pub(super) fn compiled(&mut self, depth: usize) {
        match self.rng.u8(..15) {
            13 => self.spilled_address(),
            14 if self.has_library => self.short_fill(),
            11 => self.dice(),
            12 => self.predicate(depth),
            9 => self.structure_copy(),
            10 => self.frame_then_recursion(),
            0 => self.unaligned_words(),
            1 | 2 => self.long_arithmetic(),
            3 => self.stack_machine(),
            4 => self.frame_loop(),
            5 => self.array_walk(),
            6 => self.threaded_code(),
            7 => self.method_call(),
            _ => self.out_of_line(depth),
        }
    }

    /// Prints some of the registers and a checksum of some memory, since optimistic code shows nothing else.
    pub(super) fn show_state(&mut self) {
        self.emit("move $t6, $v0; move $t7, $a0");
        for register in
            SCRATCH.map(|it| it.replace("$v0", "$t6").replace("$a0", "$t7")).into_iter().chain(["$t5".to_owned()])
        {
            if !self.one_in(4) {
                self.emit(format!("move $a0, {register}; li $v0, 1; syscall"));
            }
        }
        let (start, words) = self.pick(&[("la $t5, array", 68), ("la $t5, reals+3600", 200), ("move $t5, $sp", 24)]);
        let (top, start) = (self.label(), self.leaking(start));
        self.emit(format!(
            "{start}; li $t6, {words}; li $a0, 0; {top}: lw $t7, ($t5); mul $a0, $a0, 31; addu $a0, $a0, $t7; addiu $t5, $t5, 4; \
             addiu $t6, $t6, -1; bnez $t6, {top}; li $v0, 1; syscall"
        ));
    }

    /// A copy of packed fields, with the halves in any order and perhaps other work between them.
    fn unaligned_words(&mut self) {
        let (registers, bases) =
            ([self.dest(), self.dest()], [self.pick(&POINTERS), self.pick(&["$s4", "$a2", "$sp"])]);
        for (names, base) in [["lwl", "lwr"], ["swl", "swr"]].into_iter().zip(bases) {
            let mut lines = Vec::new();
            for register in registers {
                let offset = if self.is_reckless() { 32764 } else { self.rng.i32(0..14) };
                lines.push(format!("{} {register}, {}({base})", names[0], offset + 3));
                lines.push(format!("{} {register}, {offset}({base})", names[1]));
            }
            self.rng.shuffle(&mut lines);
            for line in lines {
                self.emit(line);
                match self.rng.u8(..12) {
                    0 => self.arithmetic(),
                    1 => self.access(),
                    _ => {}
                }
            }
        }
    }

    fn structure_copy(&mut self) {
        let [from, to] = [0; 2].map(|_| self.pick(&["$s4", "$a2", "$sp"]));
        for (name, base) in [("lw", from), ("sw", to)] {
            let start = if self.is_reckless() { 4088 } else { 4 * self.rng.i32(0..4) };
            let mut lines: Vec<String> =
                (0..3).map(|at| format!("{name} $t{}, {}({base})", 6 + at, start + 4 * at)).collect();
            self.rng.shuffle(&mut lines);
            if self.one_in(6) {
                lines.insert(1, format!("{} $t0, 8({})", self.pick(&["lw", "sw", "sb"]), self.pick(&POINTERS)));
            }
            self.emit(lines.join(";"));
        }
        self.emit("li $t6, 0; li $t7, 0; li $t8, 0");
    }

    /// A routine that fills its frame in a loop, and after it a recursive one, which may read what that left behind.
    fn frame_then_recursion(&mut self) {
        let ([filler, top, walker, bottom, end], dest) = ([0; 5].map(|_| self.label()), self.dest());
        let stores: String = (1..9).map(|slot| format!("sw $t5, {}($sp);", -4 * slot)).collect();
        let read = if self.one_in(3) { "lw $t7, -4($sp); addu $t6, $t6, $t7;" } else { "" };
        self.emit(format!(
            "move $t9, $ra; jal {filler}; li $t5, 3; li $t6, 0; jal {walker}; move {dest}, $t6; move $ra, $t9; b {end}; \
             {filler}: li $t5, 4; {top}: {stores} addiu $t5, $t5, -1; bnez $t5, {top}; jr $ra; \
             {walker}: addiu $sp, $sp, -4; sw $ra, ($sp); {read} addiu $t5, $t5, -1; beqz $t5, {bottom}; jal {walker}; \
             {bottom}: lw $ra, ($sp); addiu $sp, $sp, 4; jr $ra; {end}:"
        ));
    }

    fn long_arithmetic(&mut self) {
        let ([low, high], [left, right]) = ([self.dest(), self.dest()], [self.source(), self.source()]);
        let sign = self.pick(&["", "u"]);
        self.emit(format!("mult{sign} {left}, {right}"));
        for _ in 0..self.rng.u8(..3) {
            let line =
                format!("{} {}, {}", self.pick(&["madd", "maddu", "msub", "msubu"]), self.source(), self.source());
            self.emit(line);
        }
        self.emit("mflo $t5; mfhi $t6");
        for _ in 0..self.rng.u8(..4) {
            let (mut other, third, amount) = (self.source(), self.pick(&["$zero", "$t9", left]), self.rng.u8(1..32));
            if self.one_in(3) {
                self.emit(format!("multu {right}, {other}; mflo $t7; mfhi $t9"));
                other = "$t7";
            }
            let (addend, upper) = (self.pick(&["$t5", other, other, right]), self.pick(&["$t6", "$t6", "$t5", left]));
            let carry = format!("addu $t8, $t5, {other}; sltu $t7, $t8, {addend}; move $t5, $t8");
            let line = match self.rng.u8(..4) {
                0 => format!("srl $t5, $t5, {amount}; sll $t7, {upper}, {}; or $t5, $t5, $t7", 32 - amount),
                1 => format!("{carry}; addu $t6, $t6, {third}; addu $t6, $t7, $t6"),
                2 => format!("{carry}; addu $t7, $t7, {third}; addu $t6, $t7, $t6"),
                _ => format!("{carry}; addu $t6, $t7, $t6; addu $t6, $t6, {third}"),
            };
            self.emit(line);
        }
        self.emit(format!("move {low}, $t5; move {high}, $t6"));
    }

    /// Steps of a congruential generator, each cut down to a range, and the sum of the results.
    fn dice(&mut self) {
        let (source, dest) = (self.source(), self.dest());
        self.emit(format!("move $t5, {source}; li $t6, {}", self.labels % 3));
        for _ in 0..self.rng.u8(1..4) {
            let (factor, addend, any) = (self.constant(), self.constant(), self.rng.u32(2..70_000));
            let (sides, amount) = (self.pick(&[3, 6, 7, 10, 18, 52, 100, any]), self.rng.u8(1..20));
            let narrowing = match self.rng.u8(..4) {
                0 => format!("and $t7, $t5, {}", u32::MAX >> amount),
                1 => format!(
                    "mult{} $t5, {source}; mfhi $t7; {} $t7, $t7, {amount}",
                    self.pick(&["", "u"]),
                    self.pick(&["srl", "sra"])
                ),
                _ => format!("srl $t7, $t5, {amount}"),
            };
            let (remainder, lowest) = (self.pick(&["rem", "remu"]), self.rng.i32(-1..3));
            self.emit(format!(
                "mul $t5, $t5, {factor}; addu $t5, $t5, {addend}; {narrowing}; {remainder} $t7, $t7, {sides}; \
                 addi $t7, $t7, {lowest}; addu $t6, $t6, $t7"
            ));
        }
        self.emit(format!("move {dest}, $t6"));
    }

    /// Several ways of reaching one of a few constants, some shared work, and a branch on which it was.
    fn predicate(&mut self, depth: usize) {
        let ([join, otherwise, end], result) = ([0; 3].map(|_| self.label()), self.pick(&SCRATCH));
        for _ in 0..self.rng.u8(1..4) {
            let (next, source, branch, other) = (self.label(), self.source(), self.pick(&BRANCHES), self.operand());
            self.emit(format!("{branch} {source}, {other}, {next}"));
            self.statements(1, depth + 1);
            let value = self.rng.i32(-1..2);
            self.emit(format!("li {result}, {value}; b {join}; {next}:"));
        }
        self.emit(format!("li {result}, 0; {join}:"));
        self.statements(1, 3);
        let (branch, value) = (self.pick(&BRANCHES), self.rng.i32(0..2));
        self.emit(format!("{branch} {result}, {value}, {otherwise}"));
        self.statements(2, depth + 1);
        self.emit(format!("b {end}; {otherwise}:"));
        self.statements(1, depth + 1);
        self.emit(format!("{end}:"));
    }

    /// A routine that keeps an address in its frame across a call, which now and then breaks the convention.
    fn spilled_address(&mut self) {
        let ([outer, inner, end], dest, offset) = ([0; 3].map(|_| self.label()), self.dest(), 4 * self.rng.u8(..24));
        let mischief =
            if self.one_in(6) { self.pick(&["sw $s4, 4($sp)", "sb $zero, 4($sp)", "move $s6, $s4"]) } else { "nop" };
        self.emit(format!(
            "move $t9, $ra; jal {outer}; move $ra, $t9; b {end}; {outer}: addiu $sp, $sp, -8; sw $ra, ($sp); \
             la $t5, array+{offset}; sw $t5, 4($sp); la $s6, global; jal {inner}; lw $t5, 4($sp); lw $t6, ($t5); \
             sw $t6, ($s6); move {dest}, $t6; lw $ra, ($sp); addiu $sp, $sp, 8; jr $ra; {inner}: {mischief}"
        ));
        self.access();
        self.emit(format!("jr $ra; {end}:"));
    }

    /// A call of the C library's `memset`, of any size and alignment.
    fn short_fill(&mut self) {
        let start = if self.is_reckless() { self.source() } else { self.pick(&POINTERS) };
        let (offset, byte, most) = (self.rng.u8(..9), self.operand(), self.pick(&[12, 12, 140]));
        let size = self.rng.u8(..most);
        self.emit(format!(
            "move $t9, $ra; move $t8, $a2; addu $a1, $zero, {byte}; addiu $a0, {start}, {offset}; li $a2, {size}; \
             jal memset; move $a2, $t8; move $ra, $t9"
        ));
    }

    /// Pushes each operand, and pops it for its operation.
    fn stack_machine(&mut self) {
        let count = self.rng.u8(1..4);
        for _ in 0..count {
            let source = self.source();
            self.emit(format!("sw {source}, -4($sp); addiu $sp, $sp, -4"));
            if self.one_in(3) {
                self.access();
            }
        }
        for _ in 0..count {
            let (dest, source, op) = (self.dest(), self.source(), self.pick(&["addu", "xor", "sle", "mul"]));
            self.emit(format!("lw $t8, ($sp); addiu $sp, $sp, 4; {op} {dest}, $t8, {source}"));
        }
    }

    /// A loop whose counter and temporaries all live in the frame.
    fn frame_loop(&mut self) {
        let (top, end, source, dest) = (self.label(), self.label(), self.source(), self.dest());
        let (array, slot) =
            (self.pick(&["la $t6, array", "move $t6, $s4", "move $t6, $a2"]), self.pick(&[-20, -16, -12, 4]));
        let access = if self.rng.bool() { format!("sw {source}, ($t6)") } else { format!("lw {dest}, ($t6)") };
        self.emit(format!(
            "sw $zero, -8($sp); {top}: lw $t5, -8($sp); slti $t5, $t5, {}; sw $t5, -12($sp); lw $t5, -12($sp); beqz $t5, {end}; \
             lw $t5, -8($sp); sll $t5, $t5, 2; sw $t5, -16($sp); {array}; lw $t5, -16($sp); add $t6, $t6, $t5; sw $t6, -20($sp); \
             {access}; lw $t5, -8($sp); addi $t5, $t5, 1; sw $t5, -8($sp); b {top}; {end}:",
            source.len() + self.labels % 5
        ));
        if self.one_in(3) {
            self.emit(format!("lw {dest}, {slot}($sp)"));
        }
    }

    /// A column of a matrix, by index or by pointer.
    fn array_walk(&mut self) {
        let (top, dest, source, pointer) = (self.label(), self.dest(), self.source(), self.pick(&POINTERS));
        let (stride, turns) = (self.pick(&[3, 5, 6]), self.rng.u8(1..5));
        let address = match self.rng.u8(..3) {
            0 => format!("mul $t8, $t5, {stride}; addu $t8, $t8, $t7; sll $t8, $t8, 2; lw $t8, array($t8)"),
            1 => format!("sll $t8, $t5, 2; add $t8, {pointer}, $t8; lw $t8, ($t8)"),
            _ => format!("lw $t8, ($t6); addiu $t6, $t6, {}", if self.is_reckless() { 6 } else { 8 }),
        };
        self.emit(format!(
            "li $t5, 0; move $t6, {pointer}; andi $t7, {source}, 3; {top}: {address}; addu {dest}, {dest}, $t8; addi $t5, $t5, 1; \
             blt $t5, {turns}, {top}"
        ));
    }

    /// Each handler jumps to the next through one table, which is sometimes changed first.
    fn threaded_code(&mut self) {
        let (table, end, handlers) = (self.label(), self.label(), [0; 10].map(|_| self.label()));
        let entries: Vec<&str> = (0..16).map(|at| &handlers[at % 10][..]).collect();
        self.tables.push(format!("{table}: .word {}", entries.join(", ")));
        if self.one_in(5) {
            self.emit(format!("lw $t8, {table}+4; sw $t8, {table}+{}", 4 * self.labels % 64));
        }
        let next = format!(
            "addiu $t5, $t5, -1; blez $t5, {end}; addiu $t6, $t6, 7; andi $t8, $t6, 15; sll $t8, $t8, 2; lw $t8, {table}($t8); jr $t8"
        );
        let source = self.source();
        self.emit(format!("li $t5, 20; move $t6, {source}; {next}"));
        for handler in &handlers {
            self.emit(format!("{handler}:"));
            self.arithmetic();
            self.emit(&next);
        }
        self.emit(format!("{end}:"));
    }

    /// A call through an object's table of methods, or through a routine that only jumps on to the method.
    fn method_call(&mut self) {
        if self.routine == ROUTINES {
            return;
        }
        let ([object, methods, stub, end], later) =
            ([0; 4].map(|_| self.label()), self.rng.usize(self.routine + 1..=ROUTINES));
        self.tables.push(format!("{object}: .word {methods}\n{methods}: .word f{ROUTINES}, f{later}"));
        let fetch = format!("lw $t9, {object}; lw $t9, {}($t9)", self.pick(&[0, 4]));
        let line = if self.rng.bool() {
            format!("{fetch}; jalr $t9")
        } else {
            format!("jal {stub}; b {end}; {stub}: {fetch}; jr $t9; {end}:")
        };
        self.emit(line);
    }

    /// A branch to a block that lies further on and jumps back.
    fn out_of_line(&mut self, depth: usize) {
        let ([aside, back, end], counter) = ([0; 3].map(|_| self.label()), self.pick(&COUNTERS));
        self.emit(format!("bnez {counter}, {aside}; {back}:"));
        self.arithmetic();
        self.emit(format!("b {end}; {aside}:"));
        self.statements(2, depth + 1);
        self.emit(format!("b {back}; {end}:"));
    }
}
