//! Where each value came from, and whether anything doubtful went into it.
//!
//! A doubtful operation is not reported at once. Its warning becomes a *flaw* of its result, and of every value that is
//! computed from that. The warning is shown when a flawed value decides a branch, forms an address or is given to a
//! service, since only then has it changed what the program does.

use std::collections::{BTreeMap, HashMap};

use super::bounds::{self, Bounds};
use super::convention::Convention;
use super::discards::{self, Discards};
use super::heap::Heap;
use crate::interpret::{Observer, Step, Transfer};
use crate::isa::{Op, Reg, RegSet, Width};
use crate::machine::{Launch, Machine};
use crate::mistakes::{Instruction, Kind, Registers, Survey, Value, uses};
use crate::program::Contents;
use crate::services;
use crate::stop::Stop;
use crate::warning::{Check, Warning};

const PAGE_WORDS: usize = 256;
/// Stores to more pages than this are not followed, which bounds the memory that a long run takes.
const MOST_PAGES: usize = 1 << 13;

/// An index into [`Provenance::doubts`].
type Flaw = Option<u16>;

/// A warning that may yet be shown.
struct Doubt {
    warning: Warning,
    /// A weak doubt is about a value that is harmless as long as it is only compared.
    is_weak: bool,
    has_had_chance: bool,
}

/// What was last stored in a word of memory.
type Stored = Option<(Value, Flaw)>;

/// What the current instruction will do, worked out while its operands are intact.
#[derive(Clone, Copy)]
struct Pending {
    value: Value,
    flaw: Flaw,
    reads: RegSet,
    writes: RegSet,
    /// The address and the size of a store.
    store: Option<(u32, u32)>,
    /// The variable that a store or a service means to reach.
    target: Option<u32>,
}

pub struct Provenance<'a> {
    pub survey: &'a Survey<'a>,
    pub registers: Registers,
    pub convention: Convention,
    /// For each register whose last change was a load, the address of that instruction.
    pub loads: [Option<u32>; 32],
    flawed: RegSet,
    flaws: [Flaw; Reg::COUNT],
    doubts: Vec<Doubt>,
    known_doubts: HashMap<(Check, u32), u16>,
    pages: BTreeMap<u32, Box<[Stored; PAGE_WORDS]>>,
    bounds: Bounds,
    discards: Discards,
    heap: Heap,
    pending: Pending,
    /// The stack below this address held nothing when the watch began.
    empty_stack: u32,
    saw_start: bool,
}

impl<'a> Provenance<'a> {
    pub fn from_start(survey: &'a Survey<'a>, machine: &Machine, launch: &Launch) -> Provenance<'a> {
        // The caller of a single routine may have left anything in its registers.
        let unset = match launch.call {
            Some(_) => RegSet::of(&[Reg::HI, Reg::LO]),
            None => {
                Registers::unset_at_start(survey.program, !launch.arguments.is_empty()) | RegSet::of(&[Reg::flag(0)])
            }
        };
        Provenance {
            registers: Registers::new(unset),
            convention: Convention::new(launch.call.is_none()),
            empty_stack: machine.memory.get(Reg::SP),
            saw_start: true,
            ..Provenance::midway(survey)
        }
    }

    /// For a run that is already under way, and so has a past that is not known.
    pub fn midway(survey: &'a Survey<'a>) -> Provenance<'a> {
        let (reads, writes) = (RegSet::EMPTY, RegSet::EMPTY);
        Provenance {
            survey,
            registers: Registers::new(RegSet::EMPTY),
            convention: Convention::new(false),
            loads: [None; _],
            flawed: RegSet::EMPTY,
            flaws: [None; _],
            doubts: Vec::new(),
            known_doubts: HashMap::new(),
            pages: BTreeMap::new(),
            bounds: Bounds::default(),
            discards: Discards::default(),
            heap: Heap::default(),
            pending: Pending { value: Value::UNKNOWN, flaw: None, reads, writes, store: None, target: None },
            empty_stack: 0,
            saw_start: false,
        }
    }

    /// What was doubtful in the last instruction that was begun, or in its operands.
    pub fn last_doubt(&self) -> Option<&Warning> {
        self.pending.flaw.map(|flaw| &self.doubts[usize::from(flaw)].warning)
    }

    /// The variable that the last load or store that was begun meant to reach.
    pub fn last_target(&self) -> Option<u32> {
        self.pending.target
    }

    #[cold]
    fn doubt(&mut self, warning: Warning) -> Flaw {
        // `--sanitize` has its own, stricter test for values that were never set.
        if warning.check == Check::Unset && self.survey.program.settings.sanitize {
            return None;
        }
        let next = u16::try_from(self.doubts.len()).ok()?;
        let cause = warning.note.as_ref().map_or(0, |note| note.place);
        let flaw = *self.known_doubts.entry((warning.check, warning.place ^ cause.rotate_left(16))).or_insert(next);
        if flaw == next {
            self.doubts.push(Doubt { warning, is_weak: false, has_had_chance: false });
        }
        Some(flaw)
    }

    fn show(&mut self, machine: &mut Machine, flaw: Flaw) -> Result<(), Stop> {
        let Some(doubt) = flaw.map(|flaw| &mut self.doubts[usize::from(flaw)]) else { return Ok(()) };
        // Once control has gone astray, whatever else looks wrong is likely an effect of that.
        let is_effect = || {
            !machine.program.settings.sanitize
                && machine.host.shown.warnings.iter().any(|shown| shown.check.misdirects())
        };
        if std::mem::replace(&mut doubt.has_had_chance, true) || is_effect() {
            return Ok(());
        }
        machine.host.warn(machine.program, &doubt.warning)
    }

    fn show_now(&mut self, machine: &mut Machine, warning: Option<Warning>) -> Result<(), Stop> {
        let flaw = warning.and_then(|warning| self.doubt(warning));
        self.show(machine, flaw)
    }

    fn flaw_among(&self, registers: RegSet) -> Flaw {
        (registers & self.flawed).iter().find_map(|register| self.flaws[register.index()])
    }

    fn stored(&self, address: u32) -> Stored {
        let word = address as usize / 4;
        self.pages.get(&((word / PAGE_WORDS) as u32))?[word % PAGE_WORDS]
    }

    fn store(&mut self, start: u32, size: u32, stored: (Value, Flaw)) {
        for word in start as usize / 4..(start as usize + size as usize).div_ceil(4) {
            let page = (word / PAGE_WORDS) as u32;
            if self.pages.len() < MOST_PAGES || self.pages.contains_key(&page) {
                self.pages.entry(page).or_insert_with(|| Box::new([None; _]))[word % PAGE_WORDS] = Some(stored);
            } else {
                (self.empty_stack, self.saw_start) = (0, false);
            }
        }
    }

    /// The value that a load will give, and its flaw.
    fn load(&mut self, machine: &Machine, pc: u32, address: u32, width: Width, target: Option<u32>) -> (Value, Flaw) {
        let survey = self.survey;
        let (value, flaw) = match (self.stored(address), width) {
            (Some((_, flaw)), Width::Byte | Width::Half) => (Value { kind: Kind::Integer, made: pc }, flaw),
            (Some(stored), _) => stored,
            (None, _)
                if address < self.empty_stack
                    && survey.program.layout.stack.contains(address)
                    && survey.variable_at(address).is_none() =>
            {
                let message = "this loads from a place on the stack where nothing was stored";
                let warning = Warning::at(survey.program, pc, Check::Unset, message);
                let tip = "load with the same offset, and the same $sp, that the value was stored with";
                (Value { kind: Kind::Unknown, made: pc }, warning.and_then(|warning| self.doubt(warning.tip(tip))))
            }
            (None, _) => {
                let declared = survey.variable_at(address).filter(|_| self.saw_start);
                let kind = declared.map_or(Kind::Unknown, |id| match survey.variable(id).contents {
                    Contents::Words
                        if machine.memory.word(address).is_ok_and(|word| Kind::of_number(word).is_integer()) =>
                    {
                        Kind::Integer
                    }
                    contents => Kind::of_declared(id, contents, width),
                });
                (Value { kind, made: pc }, None)
            }
        };
        let Some(id) = target.filter(|_| flaw.is_none()) else { return (value, flaw) };
        let holds_words = self.stored(address).is_none_or(|(stored, _)| stored.kind.is_integer()) && self.saw_start;
        let narrow = || bounds::check_width(survey, machine, pc, id, address, width as u32).filter(|_| holds_words);
        let stray = self.bounds.check_load(survey, machine, pc, id, address, width as u32).or_else(narrow);
        let flaw = stray.and_then(|warning| self.doubt(warning));
        // A loop that looks one element too far, and finds only empty memory there, often gives the right result.
        if let Some(flaw) = flaw {
            self.doubts[usize::from(flaw)].is_weak = survey.variable_at(address).is_none();
        }
        (value, flaw)
    }
}

impl Observer for Provenance<'_> {
    #[inline]
    fn before(&mut self, machine: &mut Machine, &Step { pc, op, index }: &Step) -> Result<(), Stop> {
        let survey = self.survey;
        let (usage, named) =
            index.map_or_else(|| (op.usage(), None), |index| (survey.words[index].usage, survey.words[index].variable));
        let service = (op == Op::Syscall).then(|| machine.memory.get(Reg::V0));
        let uses = uses(op, usage, service);
        // Saving a register on the stack is no use of it, but storing it anywhere else is.
        let reads = uses | usage.reads;
        let depends_on = if op.address().is_some_and(|address| address.base == Reg::SP) { uses } else { reads };

        let mut flaw = self.flaw_among(uses);
        if flaw.is_none() {
            let instruction = Instruction {
                survey,
                registers: &self.registers,
                actual: Some(&machine.memory),
                pc,
                op,
                uses,
                service,
            };
            if let Some(warning) = self.convention.check(survey, pc, op, depends_on).or_else(|| instruction.misuse()) {
                let is_stored_only =
                    op.address().is_some() && !self.convention.is_clobbered(uses) && warning.check != Check::Unset;
                flaw = self.doubt(warning);
                if is_stored_only && !survey.program.settings.sanitize {
                    (reads - uses).iter().for_each(|register| self.flaws[register.index()] = flaw);
                    self.flawed |= reads - uses;
                    flaw = None;
                }
            }
        }
        let mut pending =
            Pending { value: Value::UNKNOWN, flaw, reads, writes: usage.writes, store: None, target: None };
        let decides = op.address().is_some()
            || matches!(op, Op::JumpRegister { .. } | Op::Syscall)
            || matches!(op, Op::Branch { .. } | Op::Trap(_))
                && flaw.is_some_and(|flaw| !self.doubts[usize::from(flaw)].is_weak);
        if flaw.is_some() && (decides || survey.program.settings.sanitize) {
            self.show(machine, flaw)?;
        }

        if let Some(place) = op.address() {
            let address = machine.memory.resolve(place);
            pending.target = self.registers.target(op, named);
            if let Kind::Block(block) = self.registers[place.base].kind {
                if usage.writes.is_empty() {
                    self.heap.note_store(block, address, pc, self.stored(address).is_some());
                } else {
                    flaw = flaw.or_else(|| {
                        self.heap.check_load(survey.program, block, address).and_then(|warning| self.doubt(warning))
                    });
                }
            }
            match op {
                Op::Load { width, .. } => {
                    let (value, loaded_flaw) = self.load(machine, pc, address, width, pending.target);
                    (pending.value, pending.flaw) = (value, flaw.or(loaded_flaw));
                }
                Op::Store { width, source, .. } => {
                    pending.store = Some((address, width as u32));
                    pending.value = if width as u32 >= 4 {
                        self.registers[source]
                    } else {
                        Value { kind: Kind::Unknown, made: pc }
                    };
                    pending.flaw = flaw.or(self.flaw_among(reads));
                }
                Op::LoadPart { .. } => {}
                _ => (pending.store, pending.target) = (Some((address & !3, 4)), None),
            }
        } else if let Some(number) = service {
            pending.writes = services::find(number).map(|service| service.writes).unwrap_or_default();
            pending.value = Registers::result_of_service(number, pc);
            let (target, warning) = self.bounds.check_service(survey, machine, &self.registers, pc, number);
            pending.target = target;
            let holds_number =
                self.stored(machine.memory.get(Reg::A0)).is_none_or(|(value, _)| value.kind.is_integer());
            let warning = warning.or_else(|| {
                bounds::check_is_text(
                    survey,
                    machine,
                    pc,
                    target.filter(|_| number == services::PRINT_STRING && holds_number && self.saw_start)?,
                )
            });
            let warning =
                warning.or_else(|| super::files::check_descriptor(machine, pc, number, self.registers[Reg::A0].made));
            self.show_now(machine, warning.filter(|_| flaw.is_none()))?;
            let unread = self.convention.unread;
            let ends_unread = number == services::EXIT && unread.contains(Reg::float(0));
            let forgotten = self.discards.at_syscall(survey, &self.registers, pc, uses, unread).or_else(|| {
                discards::unused_input(survey, &self.registers, Reg::float(0), None).filter(|_| ends_unread)
            });
            self.show_now(machine, forgotten)?;
            machine.services.stored = (0, 0);
            machine.services.library.stored.clear();
        } else if matches!(op, Op::MoveIf { condition, .. } if !machine.memory.holds(condition)) {
            pending.writes = RegSet::EMPTY;
        } else {
            pending.value = self.registers.result(op, pc, named);
        }
        self.pending = pending;
        Ok(())
    }

    #[inline]
    fn after(&mut self, machine: &mut Machine, &Step { pc, op, .. }: &Step) -> Result<(), Stop> {
        let Pending { mut value, mut flaw, reads, writes, store, target } = self.pending;
        if let Some((address, size)) = store {
            self.store(address, size, (value, flaw));
            self.bounds.note_store(self.survey, pc, target, address, size);
            self.convention.note_store(machine, pc, address, size);
        } else if op == Op::Syscall {
            if self.registers[Reg::V0].kind == Kind::Constant(services::SBRK as i32) {
                let start = machine.memory.get(Reg::V0);
                self.heap.note_block(start, machine.services.heap_break, machine.memory.get(Reg::A0), pc);
                value.kind = Kind::Block(start);
            }
            for &(address, size) in &machine.services.library.stored {
                self.store(address, size as u32, (Value::UNKNOWN, None));
            }
            let (address, size) = machine.services.stored;
            if size > 0 {
                self.store(address, size as u32, (Value { kind: Kind::Unknown, made: pc }, None));
                self.convention.note_store(machine, pc, address, size as u32);
                let overflow = self.bounds.note_delivery(self.survey, pc, target, address, size as u32);
                self.show_now(machine, overflow)?;
            }
            flaw = None;
        }
        let discarded = writes & (self.convention.unread - reads) & Discards::WATCHED;
        if !discarded.is_empty() {
            let warning = self.discards.note(
                self.survey,
                &self.registers,
                self.convention.writers[Reg::V0.index()],
                discarded,
                pc,
            );
            self.show_now(machine, warning)?;
        }
        let overwrites_hi =
            matches!(op, Op::Multiply { dest, .. } if dest != Reg::ZERO) && self.convention.unread.contains(Reg::HI);
        let lost = overwrites_hi.then(|| discards::lost_remainder(self.survey, &self.registers, pc)).flatten();
        self.convention.note_step(pc, reads, writes);
        self.flawed = if flaw.is_some() { self.flawed | writes } else { self.flawed - writes };
        self.registers.set(writes, value);
        for register in writes.iter() {
            self.flaws[register.index()] = flaw;
            if let Some(load) = self.loads.get_mut(register.index()) {
                *load = matches!(op, Op::Load { .. }).then_some(pc);
            }
        }
        if let Some(warning) = lost {
            self.flaws[Reg::HI.index()] = self.doubt(warning);
            self.flawed.insert(Reg::HI);
        }
        Ok(())
    }

    fn arrive(&mut self, machine: &mut Machine, from: u32, transfer: Transfer) -> Result<(), Stop> {
        self.discards = Discards::default();
        let ra = (self.registers[Reg::RA], self.loads[Reg::RA.index()]);
        for warning in self.convention.arrive(self.survey, machine, from, transfer, ra) {
            self.show_now(machine, Some(warning))?;
        }
        Ok(())
    }
}
