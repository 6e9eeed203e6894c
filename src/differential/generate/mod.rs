//! Random programs. They are mostly well behaved, so that they run deep, and shaped like real
//! ones, so that every optimisation applies; now and then they break a rule.

mod compiled;

use fastrand::Rng;
use mipsc_core::isa::{self, Field};

use crate::translate::Mode;
use crate::translate::{Cpu, Request};
use mipsc_assemble::{Dialect, MemoryLayout, Options};

const ROUTINES: usize = 4;
const SCRATCH: [&str; 10] = ["$t0", "$t1", "$t2", "$t3", "$t4", "$v0", "$v1", "$a0", "$a1", "$s0"];
/// One for each depth of loop. Routines save them.
const COUNTERS: [&str; 3] = ["$s1", "$s2", "$s3"];
/// They point into data, the stack or the heap, and may point to the same place.
const POINTERS: [&str; 2] = ["$s4", "$a2"];
const EDGES: [i32; 16] = [0, 1, -1, 2, 3, 4, 7, 31, 32, 255, 32767, -32768, 65536, i32::MAX, i32::MIN, 0x1001_0000];
const BRANCHES: [&str; 10] = ["beq", "bne", "blt", "ble", "bgt", "bge", "bltu", "bleu", "bgtu", "bgeu"];
const REALS: &str = "0.0, -0.0, 1.5, -2.5, 0.1, 3e9, -2147483648.5, 2147483647.25, 1e30, 1e-40, 0.5, 7.0";

#[derive(Clone)]
pub struct Trial {
    pub lines: Vec<String>,
    pub options: Options,
    pub request: Request<'static>,
    /// If it is run in tiers, after how many instructions the engine changes.
    pub switch_at: Option<u64>,
}

struct Generator {
    rng: Rng,
    lines: Vec<String>,
    tables: Vec<String>,
    options: Options,
    labels: usize,
    /// One statement in this many does something reckless.
    care: u32,
    /// Whether pointers to the stack get into other registers than `$sp` and `$fp`.
    leaks: bool,
    routine: usize,
    loops: usize,
}

impl Trial {
    pub fn new(seed: u64) -> Trial {
        let mut rng = Rng::with_seed(seed);
        let dialect =
            [Dialect::Auto, Dialect::Auto, Dialect::Mars, Dialect::Mars, Dialect::Spim, Dialect::Mipsy][rng.usize(..6)];
        let mut options =
            Options { delay_slots: rng.u8(..8) == 0, self_modifying: rng.u8(..25) == 0, ..Options::default() }
                .dialect(dialect)
                .seed(seed)
                .no_files();
        options.settings.count = rng.u8(..5) == 0;
        options.settings.max_steps = (rng.u8(..6) == 0).then(|| rng.u64(1..12_000));
        let region_words = if rng.u8(..4) == 0 { rng.usize(10..200) } else { crate::translate::flow::REGION_WORDS };
        let mode = if rng.u8(..30) == 0 { Mode::Debug } else { Mode::Fast };
        let request = Request {
            region_words,
            mode,
            verifies: rng.u8(..4) == 0,
            has_fallback: rng.u8(..4) > 0,
            keeps_state: rng.u8(..3) == 0,
            ..Request::new(if rng.bool() { Cpu::Baseline } else { Cpu::Native })
        };
        let switch_at = (rng.u8(..5) == 0).then(|| rng.u64(..300));
        let leaks = rng.bool();
        let care = [15, 60, 400][rng.usize(..3)];
        let mut generator = Generator {
            rng,
            lines: Vec::new(),
            tables: Vec::new(),
            options,
            labels: 0,
            care,
            leaks,
            routine: 0,
            loops: 0,
        };
        generator.program();
        let has_handler = generator.lines.iter().any(|line| line.starts_with(".ktext"));
        if dialect == Dialect::Mars && generator.lines.len() < 250 && !has_handler && generator.one_in(4) {
            generator.options.memory = generator.pick(&[MemoryLayout::CompactData, MemoryLayout::CompactText]);
        } else if !generator.one_in(20) {
            // Comparing the final states takes a look at every page of the stack.
            generator.options.stack = Some(256 << 10);
        }
        Trial { lines: generator.lines, options: generator.options, request, switch_at }
    }
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn is_reckless(&mut self) -> bool {
        self.one_in(self.care)
    }

    /// Adds instructions separated by `;`, and fills most delay slots.
    fn emit(&mut self, text: impl AsRef<str>) {
        for line in text.as_ref().split(';').map(str::trim) {
            self.lines.push(line.to_owned());
            if self.options.delay_slots && line.starts_with(['b', 'j']) && !self.is_reckless() {
                let slot = self.pick(&["nop", "addiu $t4, $t4, 1", "sw $t0, 0($s4)", "addi $t3, $t3, 1"]);
                self.lines.push(slot.to_owned());
            }
        }
    }

    /// Code that makes a pointer to the stack, or else to the data in a program that makes none.
    fn leaking(&self, code: &str) -> String {
        if self.leaks { code.to_owned() } else { code.replace("$sp", "$s4").replace("$fp", "$s4") }
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("L{}", self.labels)
    }

    fn dest(&mut self) -> &'static str {
        if self.one_in(40) { "$zero" } else { self.pick(&SCRATCH) }
    }

    fn source(&mut self) -> &'static str {
        match self.rng.u8(..12) {
            0 => "$zero",
            1..4 => self.pick(&COUNTERS),
            _ => self.pick(&SCRATCH),
        }
    }

    fn constant(&mut self) -> i32 {
        match self.rng.u8(..6) {
            0 => self.rng.i32(..),
            1 | 2 => self.pick(&EDGES).wrapping_add(self.rng.i32(-1..2)),
            _ => self.rng.i32(-6..20),
        }
    }

    fn operand(&mut self) -> String {
        if self.rng.bool() { self.source().to_owned() } else { self.constant().to_string() }
    }

    fn program(&mut self) {
        self.emit(format!(".data; reals: .double {REALS}; singles: .float {REALS}"));
        let words: Vec<String> = (0..24).map(|_| self.constant().to_string()).collect();
        self.emit(format!("array: .word {}; .space 160; global: .word 5, 6, 7; .text", words.join(", ")));
        self.emit("main: addiu $sp, $sp, -96; move $fp, $sp; la $s4, array; li $s5, 3");
        self.emit(self.leaking("addiu $a2, $sp, 48"));
        for register in SCRATCH {
            let value = self.constant();
            let line = if self.rng.bool() {
                format!("li {register}, {value}")
            } else {
                format!("lw {register}, array+{}", 4 * self.rng.u8(..24))
            };
            self.emit(line);
        }
        self.statements(12, 0);
        if !self.one_in(5) {
            self.show_state();
        }
        self.emit("li $v0, 10; syscall");
        if self.one_in(4) {
            // Never run, but so many callers make the others far.
            let call = self.pick(&["jalr $t9", "jal f1", "jal f2", "jal f4"]);
            self.emit([call; 50].join(";"));
        }
        for routine in 1..=ROUTINES {
            self.routine = routine;
            self.body();
        }
        if self.options.dialect != Dialect::Mipsy && self.one_in(5) {
            self.emit(".ktext 0x80000180; mfc0 $k0, $14; mfc0 $k1, $13; addu $s7, $s7, $k1; addiu $k0, $k0, 4; mtc0 $k0, $14; eret");
        }
        self.emit(".data; routines: .word f1, f2, f3, f4");
        self.lines.append(&mut self.tables);
        self.emit(".space 2000");
        let noise: Vec<String> = (0..600).map(|_| self.rng.i32(..).to_string()).collect();
        self.emit(format!(".word {}", noise.join(", ")));
    }

    fn body(&mut self) {
        let (add, name) = (self.pick(&["addi", "addiu"]), format!("f{}", self.routine));
        if self.routine == ROUTINES {
            self.emit(format!("{name}:"));
            self.loops = COUNTERS.len();
            self.statements(4, 2);
            self.loops = 0;
            return self.emit("jr $ra");
        }
        self.emit(format!("{name}: {add} $sp, $sp, -64; sw $ra, 60($sp); sw $fp, 56($sp); sw $s1, 52($sp); sw $s2, 48($sp); sw $s3, 44($sp); move $fp, $sp"));
        self.statements(6, 1);
        if self.one_in(3) {
            self.emit("move $sp, $fp");
        }
        self.emit(format!(
            "lw $s3, 44($sp); lw $s2, 48($sp); lw $s1, 52($sp); lw $fp, 56($sp); lw $ra, 60($sp); {add} $sp, $sp, 64"
        ));
        let ending = match self.rng.u8(..8) {
            _ if self.is_reckless() => "addiu $ra, $ra, 4; jr $ra".to_owned(),
            0 => "move $t9, $ra; jr $t9".to_owned(),
            1 => format!("j f{}", self.routine + 1),
            2 => "nop".to_owned(),
            _ => "jr $ra".to_owned(),
        };
        self.emit(ending);
    }

    fn statements(&mut self, most: usize, depth: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            match self.rng.u8(..if depth < 3 { 26 } else { 15 }) {
                0..5 => self.arithmetic(),
                5..10 => self.access(),
                10 | 11 => self.any_register_instruction(),
                12 => self.float(),
                13 => self.service(),
                14 => self.call(),
                15..18 => self.conditional(depth),
                18 if self.one_in(2) => self.fill_or_copy(),
                18..21 => self.repeat(depth),
                21 => self.unusual(depth),
                _ => self.compiled(depth),
            }
        }
    }

    fn arithmetic(&mut self) {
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
    fn any_register_instruction(&mut self) {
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
    fn address(&mut self, size: usize) -> String {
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

    fn access(&mut self) {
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

    fn float(&mut self) {
        let ([first, second], index) = ([0; 2].map(|_| self.pick(&[0, 2, 4, 12])), self.rng.usize(..12));
        let line = match self.rng.u8(..7) {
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

    fn service(&mut self) {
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

    /// Calls go to later routines, or back for as long as `$s5` lasts.
    fn call(&mut self) {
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

    fn conditional(&mut self, depth: usize) {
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

    fn repeat(&mut self, depth: usize) {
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

    /// A long loop over memory, which may overlap its source, cross a page or run off its area.
    fn fill_or_copy(&mut self) {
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

    fn unusual(&mut self, depth: usize) {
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
