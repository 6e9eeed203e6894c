//! Random programs of many functions, which call one another in every way that C can.
//!
//! As compiler output, a program keeps the o32 convention and reads nothing that it leaves undefined. As hand-written
//! code, it has conventions of its own, and now and then breaks them.

use fastrand::Rng;

const TEMPORARIES: [&str; 10] = ["$v0", "$v1", "$a0", "$a1", "$a2", "$a3", "$t0", "$t1", "$t2", "$t3"];
/// The functions at the end of the program write only the first six temporaries, and their callers know that.
const LEAVES: usize = 2;
const SAVED: [&str; 4] = ["$s0", "$s1", "$s2", "$s3"];
const ARGUMENTS: [&str; 4] = ["$a0", "$a1", "$a2", "$a3"];
/// A frame has room for outgoing arguments, then these words, and then the saved registers.
const LOCALS: usize = 6;
const FIRST_LOCAL: usize = 24;
const FRAME: usize = 96;

/// What holds a value that may be read.
#[derive(Clone, Default)]
struct Defined {
    registers: Vec<&'static str>,
    locals: Vec<usize>,
}

struct Generator {
    rng: Rng,
    is_compiled: bool,
    /// One statement in this many breaks a convention.
    care: u32,
    /// Whether the program makes pointers to its frames, and whether it leaves calls by `longjmp`.
    leaks: bool,
    jumps_far: bool,
    /// Whether a callee removes the argument that it gets on the stack.
    callee_pops: bool,
    /// Whether `$s5` is a global variable, which no function saves.
    has_global_register: bool,
    count: usize,
    lines: Vec<String>,
    tables: Vec<String>,
    labels: usize,
    function: usize,
    saved: Vec<&'static str>,
    /// The register that the frame is reached through.
    base: &'static str,
    defined: Defined,
    is_in_loop: bool,
}

pub fn program(mut rng: Rng, is_compiled: bool) -> Vec<String> {
    let mut generator = Generator {
        is_compiled,
        care: if is_compiled || rng.bool() { u32::MAX } else { [30, 150][rng.usize(..2)] },
        leaks: rng.u8(..if is_compiled { 2 } else { 6 }) == 0,
        jumps_far: rng.u8(..if is_compiled { 2 } else { 6 }) == 0,
        callee_pops: !is_compiled && rng.u8(..4) == 0,
        has_global_register: rng.u8(..4) == 0,
        count: rng.usize(4..14),
        rng,
        lines: Vec::new(),
        tables: Vec::new(),
        labels: 0,
        function: 0,
        saved: Vec::new(),
        base: "$sp",
        defined: Defined::default(),
        is_in_loop: false,
    };
    generator.program();
    generator.lines
}

impl Generator {
    fn emit(&mut self, text: impl AsRef<str>) {
        self.lines.extend(text.as_ref().split(';').map(|line| line.trim().to_owned()));
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn is_reckless(&mut self) -> bool {
        self.care != u32::MAX && self.one_in(self.care)
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("{}L{}", if self.is_compiled { "$" } else { "" }, self.labels)
    }

    fn is_leaf(&self, function: usize) -> bool {
        function + LEAVES >= self.count
    }

    fn source(&mut self) -> &'static str {
        if self.is_reckless() {
            return self.pick(&[&TEMPORARIES[..], &SAVED, &["$ra"]].concat());
        }
        let defined = self.defined.registers.clone();
        if defined.is_empty() { "$zero" } else { self.pick(&defined) }
    }

    fn define(&mut self, register: &'static str) -> &'static str {
        self.defined.registers.extend((!self.defined.registers.contains(&register)).then_some(register));
        register
    }

    fn dest(&mut self) -> &'static str {
        let own = if self.is_leaf(self.function) { &TEMPORARIES[..6] } else { &TEMPORARIES };
        let saved = if self.is_reckless() { SAVED.to_vec() } else { self.saved.clone() };
        let register = self.pick(&[own, &saved].concat());
        self.define(register)
    }

    fn forget(&mut self, registers: &[&str]) {
        self.defined.registers.retain(|register| !registers.contains(register));
    }

    fn program(&mut self) {
        if self.is_compiled {
            self.emit(".nan legacy; .module fp=xx");
        }
        let words: Vec<String> = (0..64).map(|_| self.rng.i32(..).to_string()).collect();
        self.emit(format!(
            ".data; .align 3; array: .word {}; fuel: .word 60; catcher: .word 0; buffer: .space 160",
            words.join(", ")
        ));
        self.emit(
            ".text; .globl main; main: addiu $sp, $sp, -32; sw $ra, 28($sp); sw $zero, 16($sp); li $a0, 3; li $a1, 4",
        );
        self.emit("li $a2, 5; li $a3, 6");
        if self.has_global_register {
            self.emit("li $s5, 77");
        }
        self.emit_call("jal f0");
        let top = self.label();
        self.emit(format!(
            "move $a0, $v0; la $t0, array; li $t1, 64; {top}: lw $t2, ($t0); sll $t3, $a0, 5; subu $a0, $t3, $a0; \
             addu $a0, $a0, $t2; addiu $t0, $t0, 4; addiu $t1, $t1, -1; bnez $t1, {top}; li $v0, 1; syscall; li $v0, 10; syscall"
        ));
        for function in 0..self.count {
            self.function = function;
            self.body();
        }
        if self.jumps_far && !self.is_compiled {
            let moves = |name: &str| {
                ["$ra", "$sp", "$fp", "$s0", "$s1", "$s2", "$s3", "$s4"]
                    .into_iter()
                    .zip(0..)
                    .map(|(register, at)| format!("{name} {register}, {}($a0);", 4 * at))
                    .collect::<String>()
            };
            self.emit(format!(
                "setjmp: {} li $v0, 0; jr $ra; longjmp: {} move $v0, $a1; jr $ra",
                moves("sw"),
                moves("lw")
            ));
        }
        let names: Vec<String> = (0..16).map(|_| format!("f{}", self.rng.usize(1..self.count))).collect();
        self.emit(format!(".data; .align 2; functions: .word {}", names.join(", ")));
        self.lines.append(&mut self.tables);
    }

    /// A function takes `$a0` to `$a3` and a word on the stack, and returns `$v0`. Each but a leaf uses up some fuel.
    fn body(&mut self) {
        let is_leaf = self.is_leaf(self.function);
        self.saved = SAVED.into_iter().filter(|_| self.rng.bool()).collect();
        self.base = if self.one_in(3) { "$fp" } else { "$sp" };
        self.defined = Defined { registers: ARGUMENTS.to_vec(), locals: Vec::new() };
        self.emit(format!("f{}:", self.function));
        if !is_leaf {
            let go_on = self.label();
            self.emit(format!("lw $v0, fuel; bgtz $v0, {go_on}; xor $v0, $a0, $a1"));
            self.leave("jr $ra");
            self.emit(format!("{go_on}: addiu $v0, $v0, -1; sw $v0, fuel"));
        }
        self.emit(format!("addiu $sp, $sp, -{FRAME}"));
        self.save_or_restore("sw", "sdc1");
        if self.base == "$fp" {
            self.emit("move $fp, $sp");
        }
        if self.rng.bool() {
            let dest = self.dest();
            self.emit(format!("lw {dest}, {}({})", FRAME + if self.callee_pops { 0 } else { 16 }, self.base));
        }
        self.emit("mtc1 $a0, $f20; cvt.d.w $f20, $f20");
        if !is_leaf && self.jumps_far && self.one_in(3) {
            self.catch();
        } else {
            self.statements(7, 0);
        }
        self.finish();
    }

    fn save_or_restore(&mut self, word: &str, double: &str) {
        let link = (!self.is_leaf(self.function)).then_some("$ra");
        let frame_pointer = (self.base == "$fp").then_some("$fp");
        for (position, register) in
            self.saved.clone().into_iter().chain(["$s4"]).chain(link).chain(frame_pointer).enumerate()
        {
            self.emit(format!("{word} {register}, {}($sp)", FRAME - 12 - 4 * position));
        }
        if self.is_compiled {
            self.emit(format!("{double} $f20, {}($sp)", FRAME - 8));
        }
    }

    fn leave(&mut self, jump: &str) {
        if self.callee_pops {
            self.emit("addiu $sp, $sp, 8");
        }
        self.emit(jump);
    }

    /// An epilogue, and a return or a tail call.
    fn finish(&mut self) {
        let sources = [self.source(), self.source()];
        let is_tail_call = !self.is_leaf(self.function) && self.one_in(4);
        self.emit(format!("subu $v0, {}, {}", sources[0], sources[1]));
        self.define("$v0");
        if is_tail_call {
            self.set_arguments();
        }
        if self.base == "$fp" {
            self.emit("move $sp, $fp");
        }
        self.save_or_restore("lw", "ldc1");
        self.emit(format!("addiu $sp, $sp, {FRAME}"));
        let later = self.rng.usize(self.function.min(self.count - 2) + 1..self.count);
        match self.rng.u8(..6) {
            0 if is_tail_call => self.emit("andi $t9, $a1, 60; lw $t9, functions($t9); jr $t9"),
            _ if is_tail_call => self.emit(format!("j f{later}")),
            _ if self.is_reckless() => self.leave("addiu $ra, $ra, 4; jr $ra"),
            _ => self.leave("jr $ra"),
        }
    }

    fn set_arguments(&mut self) {
        for register in ARGUMENTS {
            if !self.defined.registers.contains(&register) || self.rng.bool() {
                let source = self.source();
                let addend = self.rng.i32(-9..9);
                self.emit(format!("addiu {register}, {source}, {addend}"));
                self.define(register);
            }
        }
    }

    fn emit_call(&mut self, jump: &str) {
        self.emit(if self.callee_pops { "addiu $sp, $sp, -8; sw $a2, ($sp)" } else { "sw $a2, 16($sp)" });
        self.emit(jump);
    }

    fn call(&mut self) {
        self.set_arguments();
        let callee = if self.one_in(4) { self.function } else { self.rng.usize(..self.count) };
        let is_known = !self.one_in(4);
        let jump = match self.rng.u8(..4) {
            _ if !is_known => "andi $t9, $a0, 60; lw $t9, functions($t9); jalr $t9".to_owned(),
            0 => format!("la $t9, f{callee}; jalr $t9"),
            _ => format!("jal f{callee}"),
        };
        self.emit_call(&jump);
        self.forget(if is_known && self.is_leaf(callee) { &TEMPORARIES[..6] } else { &TEMPORARIES });
        self.define("$v0");
    }

    /// Statements that may be left by `longjmp`. Only one function at a time has the buffer.
    fn catch(&mut self) {
        let [caught, skip, end] = [0; 3].map(|_| self.label());
        self.emit(format!("lw $v0, catcher; bnez $v0, {skip}; la $a0, buffer; jal setjmp; bnez $v0, {caught}; li $v0, 1; sw $v0, catcher"));
        self.forget(&TEMPORARIES);
        let before = self.defined.registers.clone();
        self.statements(4, 1);
        self.call();
        self.emit(format!("{caught}: sw $zero, catcher; b {end}; {skip}: li $v0, 7; {end}:"));
        self.defined = Defined { registers: before, locals: Vec::new() };
        self.define("$v0");
        self.statements(3, 1);
    }

    fn throw(&mut self) {
        let skip = self.label();
        self.forget(&["$v1"]);
        let source = self.source();
        self.emit(format!(
            "andi $v1, {source}, 3; bnez $v1, {skip}; lw $v1, catcher; beqz $v1, {skip}; la $a0, buffer; li $a1, 9; jal longjmp; {skip}:"
        ));
    }

    fn statements(&mut self, most: usize, depth: usize) {
        let is_leaf = self.is_leaf(self.function);
        for _ in 0..self.rng.usize(1..=most) {
            match self.rng.u8(..if depth < 2 { 20 } else { 16 }) {
                0..3 => self.arithmetic(),
                3..6 => self.local(),
                6 | 7 => self.global(),
                8 => self.float(),
                9 if self.jumps_far && !is_leaf => self.throw(),
                10 if self.is_compiled && !is_leaf => self.library(),
                11..16 if !is_leaf => self.call(),
                16 => self.choice(depth),
                17 => self.walk(),
                18 | 19 if !self.is_in_loop => self.repeat(depth),
                _ => self.arithmetic(),
            }
        }
    }

    fn arithmetic(&mut self) {
        let [left, right] = [self.source(), self.source()];
        let constant = self.rng.i32(-300..300);
        let dest = self.dest();
        let line = match self.rng.u8(..8) {
            0 => format!("li {dest}, {}", constant * 70_001),
            1 => format!("addiu {dest}, {left}, {constant}"),
            4 if self.has_global_register => format!("addu $s5, $s5, {left}; xor {dest}, $s5, {right}"),
            2 => format!("mult {left}, {right}; mfhi {dest}"),
            3 if dest != left => format!("ori {dest}, {right}, 1; divu {left}, {dest}; mfhi {dest}"),
            _ => format!("{} {dest}, {left}, {right}", self.pick(&["addu", "subu", "xor", "or", "slt", "mul"])),
        };
        self.emit(line);
    }

    fn local(&mut self) {
        let local = self.rng.usize(..LOCALS);
        let place = format!("{}({})", FIRST_LOCAL + 4 * local, self.base);
        let is_set = self.defined.locals.contains(&local);
        let source = self.source();
        if is_set && self.leaks && self.one_in(3) && source != "$v1" {
            self.emit(format!(
                "addiu $v1, {}, {}; sw $v1, buffer+152; sb $zero, buffer+156",
                self.base,
                FIRST_LOCAL + 4 * local
            ));
            self.emit(format!("lw $v1, buffer+152; sh {source}, 2($v1); lw $v1, {place}"));
            self.define("$v1");
        } else if (is_set && self.rng.bool()) || self.is_reckless() {
            let line = format!("{} {}, {place}", self.pick(&["lw", "lw", "lbu", "lh"]), self.dest());
            self.emit(line);
        } else {
            let store = if is_set { self.pick(&["sw", "sw", "sb"]) } else { "sw" };
            self.emit(format!("{store} {source}, {place}"));
            self.defined.locals.push(local);
        }
    }

    fn global(&mut self) {
        let [index, source] = [self.source(), self.source()];
        // The address of the stack's top, made so that no analysis could tell.
        let place = if self.is_reckless() { "0x7fffef00($v1)" } else { "array($v1)" };
        self.emit(format!("andi $v1, {index}, 252"));
        self.define("$v1");
        let line =
            if self.rng.bool() { format!("sw {source}, {place}") } else { format!("lw {}, {place}", self.dest()) };
        self.emit(line);
    }

    /// A loop over some words from a pointer that has been through memory, so that nothing is known of it.
    fn walk(&mut self) {
        let top = self.label();
        let source = self.source();
        let mask = if self.is_reckless() { 127 } else { 124 };
        self.emit(format!("andi $v1, {source}, {mask}; la $v0, array; addu $v0, $v0, $v1; sw $v0, buffer+148"));
        self.emit("lw $v0, buffer+144; sw $v1, buffer+140($v0); lw $v1, buffer+148; addiu $a3, $v1, 20; li $v0, 0");
        self.emit(format!("{top}: lw $a2, ($v1); addu $v0, $v0, $a2; addiu $v1, $v1, 4; bne $v1, $a3, {top}"));
        self.forget(&["$v1", "$a3"]);
        self.define("$v0");
        self.define("$a2");
    }

    /// `$f0` and `$f2` hold singles and doubles by turns, and `$f20` keeps a double across calls.
    fn float(&mut self) {
        let source = self.source();
        let dest = self.dest();
        self.emit(format!("andi {dest}, {source}, 255; mtc1 {dest}, $f0; cvt.s.w $f0, $f0"));
        if self.rng.bool() {
            let skip = self.label();
            self.emit(format!(
                "mul.s $f2, $f0, $f0; beqz {dest}, {skip}; add.s $f0, $f2, $f0; {skip}: swc1 $f0, array+{}",
                4 * self.labels % 256
            ));
        }
        self.emit(format!("cvt.d.s $f2, $f0; add.d $f20, $f20, $f2; sdc1 $f20, array+8; mfc1 {dest}, $f20"));
    }

    fn library(&mut self) {
        let [first, second] = [self.source(), self.source()];
        let [to, from] = [self.rng.u8(..100), self.rng.u8(..100)];
        let size =
            if self.rng.bool() { format!("li $a2, {}", self.rng.u8(..150)) } else { "andi $a2, $t9, 63".to_owned() };
        self.emit(format!("move $t8, {first}; move $t9, {second}"));
        let line = match self.rng.u8(..5) {
            0 => format!("la $a0, array+{to}; move $a1, $t8; {size}; jal memset"),
            1 => format!("la $a0, array+{to}; la $a1, array+{from}; {size}; jal memmove"),
            2 => format!("la $a0, array+{to}; la $a1, array+{from}; {size}; jal memcmp"),
            3 => format!("la $a0, array+{to}; sb $zero, array+255; jal strlen"),
            _ => format!(
                "move $a0, $t8; move $a1, $t9; ori $a2, $t9, 1; sra $a3, $t8, {}; jal {}; xor $v0, $v0, $v1",
                self.pick(&[31, 31, 20]),
                self.pick(&["__divdi3", "__moddi3", "__udivdi3", "__umoddi3"])
            ),
        };
        self.emit(line);
        self.forget(&TEMPORARIES);
        self.define("$v0");
    }

    /// Some of a few arms, chosen by a branch or through a table. One of them may return.
    fn choice(&mut self, depth: usize) {
        let source = self.source();
        let end = self.label();
        let arms: Vec<String> = (0..if self.one_in(3) { 4 } else { 2 }).map(|_| self.label()).collect();
        if arms.len() == 2 {
            let other = self.source();
            let branch = self.pick(&["beq", "bne", "blt", "bgeu"]);
            self.emit(format!("{branch} {source}, {other}, {}", arms[1]));
        } else {
            let table = self.label();
            self.tables.push(format!("{table}: .word {}", arms.join(", ")));
            self.emit(format!("andi $v1, {source}, 12; lw $v1, {table}($v1); jr $v1"));
            self.forget(&["$v1"]);
        }
        let before = self.defined.clone();
        let mut after: Option<Defined> = None;
        for (position, arm) in arms.iter().enumerate() {
            self.defined = before.clone();
            self.emit(format!("{arm}:"));
            self.statements(3, depth + 1);
            if position > 0 && depth == 0 && self.one_in(5) {
                self.finish();
                continue;
            }
            self.emit(format!("b {end}"));
            let all = after.get_or_insert_with(|| self.defined.clone());
            all.registers.retain(|register| self.defined.registers.contains(register));
            all.locals.retain(|local| self.defined.locals.contains(local));
        }
        self.defined = after.unwrap_or(before);
        self.emit(format!("{end}:"));
    }

    fn repeat(&mut self, depth: usize) {
        let top = self.label();
        let turns = self.rng.u8(1..5);
        self.emit(format!("li $s4, {turns}; {top}:"));
        // The body may make a call, which would leave the temporaries undefined for the next turn.
        if !self.is_leaf(self.function) {
            self.forget(&TEMPORARIES);
        }
        self.forget(&["$v1"]);
        self.is_in_loop = true;
        self.statements(4, depth + 1);
        self.is_in_loop = false;
        self.emit(format!("addiu $s4, $s4, -1; bgtz $s4, {top}"));
    }
}
