//! What holds for the whole of one translation.

use mipsc_assemble::Hints;
use mipsc_core::dialect::Rules;
use mipsc_core::isa::{self, Field, Op, Reg, RegSet};
use mipsc_core::memory::GUARD;
use mipsc_core::program::{Area, Program, Word};
use mipsc_core::services;
use mipsc_native::contract::ServiceEntry;
use target_lexicon::{Architecture, Triple};

use super::habits::Habits;
use super::{Function, Proven, Type, Value};

/// How far outside the stack `$sp` may be and still count as pointing to it.
const STACK_MARGIN: u64 = 1 << 16;

/// What a translation is for.
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub enum Mode {
    #[default]
    Fast,
    /// Counts each block's runs.
    Profile,
    /// Keeps the registers in the state, line by line, for a debugger.
    Debug,
}

/// How much of the guest's state translated code keeps.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Style {
    /// Every register and all of memory, so that other code can go on from any place where it leaves.
    Exact,
    /// All but what the o32 convention leaves undefined: scratch registers after a call, and frames after their
    /// functions have returned. It is for compiler output, which reads neither.
    Conventional,
    /// Only what the program is proved to read, with the stack's frames out of any pointer's reach. It cannot hand
    /// over to other code, so if the proof's one assumption fails, the run starts again.
    Optimistic,
}

/// An access's address as the host forms it, without wrapping.
pub struct AddressParts {
    /// An unsigned word, which is shifted left by `scale`.
    pub index: Option<Value>,
    pub scale: u8,
    pub offset: i32,
}

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub program: &'a Program,
    pub rules: Rules,
    pub mode: Mode,
    pub habits: Habits,
    ops: &'a [Op],
    /// A fault may not end the run, so checks leave for the interpreter rather than trap.
    pub faults_resume: bool,
    pub style: Style,
    /// Whether the registers and memory may be looked at once the run has ended.
    pub keeps_state: bool,
    /// Where the code takes `$sp` to be. Exact code checks that, and leaves if it is not.
    pub assumed_stack: Option<Area>,
    /// How many words of text follow one another from the first, with no gap.
    pub unbroken_words: u32,
    /// The even registers of the pairs that hold doubles anywhere in the function.
    doubles: RegSet,
    /// The registers that go back to their homes at every call, even one that leaves them alone. Cranelift's register
    /// allocator deals badly with values that live across calls, and reloads them at every use.
    pub evicted: RegSet,
    /// Whether no choice of style could spare the code its exits: for a handler, a count of steps or a device.
    needs_exits: bool,
}

impl<'a> Target<'a> {
    /// The target for exact code.
    pub fn new(program: &'a Program, hints: &Hints, ops: &'a [Op], mode: Mode, host: &Triple) -> Target<'a> {
        let layout = &program.layout;
        let rules = program.rules();
        let habits = Habits::new(program, ops);
        // Only x86-64 is sure to have pages as small as the guest's. Where larger ones could not tell the guest's
        // areas apart, the code has to check each access itself.
        let has_large_pages = host.architecture != Architecture::X86_64 && layout.is_fine_grained();
        let must_check = program.has_handler() || hints.may_write_text || mode == Mode::Profile || has_large_pages;
        let is_stack_apart = layout.stack.start >= layout.heap.end + 2 * STACK_MARGIN;
        let mut runs = program.text.chunk_by(|word, next| word.address + 4 == next.address);
        Target {
            program,
            rules,
            mode,
            habits,
            ops,
            faults_resume: must_check || rules.exceptions_resume || layout.devices.is_some(),
            style: Style::Exact,
            keeps_state: true,
            assumed_stack: (is_stack_apart && !habits.has_own_stack && mode == Mode::Fast)
                .then(|| Area::new(layout.stack.start - STACK_MARGIN, layout.stack.end + STACK_MARGIN)),
            unbroken_words: runs.next().map_or(0, <[_]>::len) as u32,
            doubles: RegSet::EMPTY,
            evicted: RegSet::EMPTY,
            needs_exits: must_check || habits.uses_devices || program.settings.counts_steps(),
        }
    }

    /// Whether the program could have code of another style than the exact one.
    pub fn may_drop_state(&self) -> bool {
        !self.keeps_state && !self.needs_exits && self.assumed_stack.is_some()
    }

    /// The same for a function that is made of these words.
    pub fn for_words<'w>(self, words: impl Iterator<Item = &'w Word>) -> Target<'a> {
        let is_coprocessor = |word: &&Word| matches!(word.bits >> 26, 0x11 | 0x13 | 0x35 | 0x3d);
        let mut doubles = RegSet::EMPTY;
        for word in words.filter(is_coprocessor) {
            for field in isa::identify(word.bits).map_or(&[][..], |row| row.operands) {
                if let Field::Double(at) = field {
                    doubles.insert(Reg::float(word.bits >> at).pair());
                }
            }
        }
        Target { doubles, ..self }
    }

    /// The same for optimistic code, which takes a fault that may resume not to happen: if one does, it traps.
    pub fn optimistic(self) -> Target<'a> {
        Target { style: Style::Optimistic, faults_resume: false, ..self }
    }

    pub fn is_optimistic(&self) -> bool {
        self.style == Style::Optimistic
    }

    pub fn op_at(&self, address: u32) -> Option<Op> {
        Some(self.ops[self.program.index_of(address)?])
    }

    /// The *variable* that holds a register. That is the register itself, except that a pair which holds
    /// doubles is one variable, named by its even register.
    pub fn variable(&self, register: Reg) -> Reg {
        if self.doubles.contains(register.pair()) { register.pair() } else { register }
    }

    pub fn variables(&self, registers: RegSet) -> RegSet {
        let halves: RegSet = self.doubles.iter().map(Reg::next).collect();
        (registers - halves) | (registers & halves).iter().map(Reg::pair).collect()
    }

    pub fn type_of(&self, variable: Reg) -> Type {
        match () {
            () if self.doubles.contains(variable) => Type::F64,
            () if variable.is_float() => Type::F32,
            () if variable.is_long() => Type::I64,
            () => Type::I32,
        }
    }

    /// Whether the host may add `offset` in 64 bits. If the 32-bit sum would wrap, the host's address lands in
    /// a guard page and faults, which is right only if the wrapped address is unmapped too.
    fn wrapping_faults(&self, offset: i32) -> bool {
        let (layout, guard) = (&self.program.layout, GUARD as u64);
        let is_clear = |area: Area| if offset < 0 { area.end + guard <= 1 << 32 } else { area.start >= guard };
        offset.unsigned_abs() as usize <= GUARD / 2
            && layout.plain().chain([layout.text]).chain(layout.read_only.iter().copied()).all(is_clear)
    }

    pub fn address_parts(&self, function: &Function, address: Value, proven: Proven) -> AddressParts {
        let (index, offset) = match function.split(address) {
            (None, offset) if let Ok(offset) = i32::try_from(offset) => (None, offset),
            (Some(base), offset) if Some(base) == function.frame && self.is_optimistic() => (Some(base), offset as i32),
            (Some(base), offset) if proven.unwrapped_offset == Some(offset) || self.wrapping_faults(offset as i32) => {
                (Some(base), offset as i32)
            }
            _ => (Some(address), 0),
        };
        match index.and_then(|index| function.scaled(index)) {
            Some((index, scale)) if proven.small_index == Some(index) => {
                AddressParts { index: Some(index), scale, offset }
            }
            _ => AddressParts { index, scale: 0, offset },
        }
    }

    /// The variables whose homes have to be right for the service at an address, and those that it may write.
    pub fn exchanged(&self, entry: ServiceEntry, number: Option<u16>, address: u32) -> (RegSet, RegSet) {
        // A fault in the C library is blamed on its caller.
        let mut reads =
            if self.program.is_library(address) { RegSet::of(&[Reg::RA]) | self.evicted } else { RegSet::EMPTY };
        if entry.takes_operands() {
            return (reads, RegSet::EMPTY);
        }
        reads.insert(Reg::V0);
        let mut writes = RegSet::EMPTY;
        for service in
            services::possible(number.map(u32::from)).filter(|it| number.is_some() || self.rules.has_service(it.number))
        {
            reads |= service.reads;
            writes |= service.writes;
            if services::RANDOM.contains(&service.number) {
                writes |= (0..).map_while(Reg::stream).collect();
            }
        }
        // A service may leave a result's register as it was, but compiler output does not count on that.
        reads |= if self.style == Style::Conventional { writes & RegSet::of(&[Reg::THREAD_POINTER]) } else { writes };
        (self.variables(reads), self.variables(writes))
    }
}
