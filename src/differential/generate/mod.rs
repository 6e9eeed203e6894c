//! Random programs. They are mostly well behaved, so that they run deep, and shaped like real
//! ones, so that every optimisation applies; now and then they break a rule.

mod compiled;
mod control;
mod functions;
mod operations;

use fastrand::Rng;

use crate::translate::{Cpu, Goal, Mode, Recovery, Request};
use mipsc_assemble::{Dialect, MemoryLayout, Options};
use mipsc_core::order::ByteOrder;
use mipsc_native::tiers::Switch;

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
    pub switch: Option<Switch>,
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
    has_library: bool,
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
            goal: Goal {
                keeps_state: rng.u8(..4) == 0,
                recovery: if rng.u8(..4) == 0 { Recovery::Included } else { Recovery::Deferred },
            },
            ..Request::new(if rng.bool() { Cpu::Baseline } else { Cpu::Native })
        };
        let switch = (rng.u8(..3) == 0).then(|| Switch { after: rng.u64(..300), is_incremental: seed % 4 != 1 });
        options.order = Some(if seed.is_multiple_of(3) { ByteOrder::Big } else { ByteOrder::Little });
        if rng.bool() {
            options.delay_slots = false;
            options.stack = Some(256 << 10);
            let is_compiled = rng.bool();
            options.dialect = if is_compiled { Dialect::Auto } else { dialect };
            return Trial { lines: functions::program(rng, is_compiled), options, request, switch };
        }
        let leaks = rng.bool();
        let has_library = dialect == Dialect::Auto && rng.bool();
        let care = [15, 60, 400][rng.usize(..3)];
        let mut generator = Generator {
            rng,
            lines: Vec::new(),
            tables: Vec::new(),
            options,
            labels: 0,
            care,
            leaks,
            has_library,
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
        Trial { lines: generator.lines, options: generator.options, request, switch }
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
            // Never run, but so many callers keep the routines from being inlined.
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
                19 if self.one_in(2) => self.loop_with_two_ways_in(depth),
                18..21 => self.repeat(depth),
                21 => self.unusual(depth),
                _ => self.compiled(depth),
            }
        }
    }
}
