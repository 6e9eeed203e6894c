//! What holds for the whole of one translation.

use mipsc_core::dialect::Rules;
use mipsc_core::isa::{Field, Op, Reg, RegSet};
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::memory::GUARD;
use mipsc_core::program::{Area, Program};
use mipsc_core::{isa, services};
use mipsc_native::contract::{Exit, ServiceEntry};
use mipsc_native::host;
use target_lexicon::{Architecture, Triple};

use super::habits::Habits;
use super::{End, Function, Proven, Type, Value};
use mipsc_assemble::Assembly;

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
    /// Whether the code keeps only the registers and stack slots that its expected paths read. It cannot
    /// then hand over to other code in mid-run, so anything unexpected makes the run start again.
    pub is_optimistic: bool,
    /// Where specialised code takes `$sp` to be, leaving if it is not.
    pub assumed_stack: Option<Area>,
    /// How many words of text follow one another from the first, with no gap.
    pub unbroken_words: u32,
    /// The even registers of the pairs that hold doubles anywhere in the program.
    doubles: RegSet,
    /// Whether the host's pages may be too large to tell the guest's areas apart.
    has_large_pages: bool,
}

impl<'a> Target<'a> {
    pub fn new(assembly: &'a Assembly, ops: &'a [Op], mode: Mode) -> Target<'a> {
        let (program, layout) = (&assembly.program, &assembly.program.layout);
        let rules = program.rules();
        let mut doubles = RegSet::EMPTY;
        let is_coprocessor = |bits: u32| matches!(bits >> 26, 0x11 | 0x13 | 0x35 | 0x3d);
        for word in program.text.iter().filter(|word| is_coprocessor(word.bits)) {
            for field in isa::identify(word.bits).map_or(&[][..], |row| row.operands) {
                if let Field::Double(at) = field {
                    doubles.insert(Reg::float(word.bits >> at).pair());
                }
            }
        }
        let has_own_stack = layout.stack.start >= layout.heap.end + 2 * STACK_MARGIN;
        Target {
            program,
            rules,
            mode,
            habits: Habits::new(program, ops),
            ops,
            faults_resume: rules.exceptions_resume
                || program.has_handler()
                || layout.devices.is_some()
                || assembly.may_write_text
                || mode == Mode::Profile,
            is_optimistic: false,
            assumed_stack: (has_own_stack && mode == Mode::Fast)
                .then(|| Area::new(layout.stack.start - STACK_MARGIN, layout.stack.end + STACK_MARGIN)),
            unbroken_words: program
                .text
                .chunk_by(|word, next| word.address + 4 == next.address)
                .next()
                .map_or(0, <[_]>::len) as u32,
            doubles,
            has_large_pages: false,
        }
    }

    /// The same for a particular host. Only x86-64 is sure to have pages as small as the guest's. Where larger
    /// ones could not tell the guest's areas apart, the code has to check each access itself.
    pub fn on(self, host: &Triple) -> Target<'a> {
        let has_large_pages = host.architecture != Architecture::X86_64 && self.program.layout.is_fine_grained();
        Target { faults_resume: self.faults_resume || has_large_pages, has_large_pages, ..self }
    }

    /// The same for optimistic code, unless the program is one that would make it start again as a matter of course.
    /// A fault that may resume, and an access to a device, are taken not to happen: if one does, it traps.
    pub fn optimistic(self, assembly: &Assembly) -> Option<Target<'a>> {
        let program = self.program;
        let needs_exits = program.settings.counts_steps()
            || program.has_handler()
            || assembly.may_write_text
            || self.habits.uses_devices;
        (self.assumed_stack.is_some() && !needs_exits && !self.has_large_pages).then_some(Target {
            is_optimistic: true,
            faults_resume: false,
            ..self
        })
    }

    /// The value that `$sp` starts with, for optimistic code that can count on the program getting no arguments.
    /// Knowing it gives each frame of a copied routine a constant address.
    pub fn first_stack_pointer(&self) -> Option<u32> {
        (self.is_optimistic && !self.habits.reads_arguments).then_some(())?;
        let (launch, host) =
            (Launch { seed: Some(0), ..Launch::default() }, host::replaying(&self.program.settings, Vec::new()));
        Some(Machine::new(self.program, &launch, host).ok()?.memory.get(Reg::SP))
    }

    pub fn op_at(&self, address: u32) -> Option<Op> {
        Some(self.ops[self.program.index_of(address)?])
    }

    /// Whether something may look at the registers and at memory after this end. Nothing does after optimistic
    /// code has run off the end of the program.
    pub fn shows_state(&self, function: &Function, end: &End) -> bool {
        let has_no_code =
            |address: Value| function.bits(address).is_some_and(|it| self.program.index_of(it as u32).is_none());
        match *end {
            End::Leave(Exit::Jump, address) => !(self.is_optimistic && has_no_code(address)),
            _ => matches!(end, End::Leave(..)),
        }
    }

    /// The same, for code that can be entered in any state.
    pub fn without_assumptions(self) -> Target<'a> {
        Target { assumed_stack: None, ..self }
    }

    /// The *variable* that holds a register. That is the register itself, except that a pair which holds
    /// doubles is one variable, named by its even register.
    pub fn variable(&self, register: Reg) -> Reg {
        if self.doubles.contains(register.pair()) { register.pair() } else { register }
    }

    pub fn variables(&self, registers: RegSet) -> RegSet {
        registers.iter().map(|register| self.variable(register)).collect()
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
        offset.unsigned_abs() as usize <= GUARD / 2 && layout.plain().chain([layout.text]).all(is_clear)
    }

    pub fn address_parts(&self, function: &Function, address: Value, proven: Proven) -> AddressParts {
        let (index, offset) = match function.split(address) {
            (None, offset) if let Ok(offset) = i32::try_from(offset) => (None, offset),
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

    /// The variables whose homes a service may read or write, and those of them that it may write.
    pub fn exchanged(&self, entry: ServiceEntry, number: Option<u8>) -> (RegSet, RegSet) {
        let (mut reads, mut writes) = (RegSet::EMPTY, RegSet::EMPTY);
        for service in services::SERVICES.iter().filter(|service| {
            entry == ServiceEntry::Any
                && self.rules.has_service(service.number)
                && number.is_none_or(|number| service.number == u32::from(number))
        }) {
            reads |= service.reads;
            writes |= service.writes;
            if services::RANDOM.contains(&service.number) {
                writes |= (0..).map_while(Reg::stream).collect();
            }
        }
        if entry == ServiceEntry::Any {
            reads.insert(Reg::V0);
        }
        (self.variables(reads | writes), self.variables(writes))
    }
}
