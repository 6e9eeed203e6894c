//! Values that were never written, by mipsy's rules, and accesses past the heap's end.

use super::shadow::Shadow;
use crate::dialect::Arguments;
use crate::interpret::{Observer, Step};
use crate::isa::{Op, Reg, RegSet, Width};
use crate::machine::{Launch, Machine};
use crate::mistakes::{Registers, Survey, uses};
use crate::services;
use crate::stop::{Fault, Stop};
use crate::warning::{Check, Note, Warning};

/// What is wrong, and what another instruction, at the address given, did to cause it.
type Finding = (Check, String, Option<(String, u32)>);

/// Why a register holds no value.
#[derive(Clone, Copy)]
enum Origin {
    NeverWritten,
    Loaded {
        pc: u32,
        address: u32,
    },
    /// mipsy leaves HI and LO undefined after `mul`.
    Multiplied {
        pc: u32,
    },
}

pub(super) struct Validity<'a> {
    survey: &'a Survey<'a>,
    pending: Pending,
    invalid: RegSet,
    origins: [Origin; Reg::COUNT],
    shadow: Shadow,
    last_sbrk: Option<u32>,
}

/// What an instruction is about to do, noted while its operands are intact.
#[derive(Clone, Copy, Default)]
struct Pending {
    results: RegSet,
    range: Option<(u32, usize)>,
    service: u32,
}

/// The bytes that an instruction reaches.
fn range(machine: &Machine, op: Op) -> Option<(u32, usize)> {
    let address = machine.memory.resolve(op.address()?);
    Some(match op {
        Op::Load { width, .. } | Op::Store { width, .. } => (address, width as usize),
        Op::LoadPart { side, .. } | Op::StorePart { side, .. } => {
            let (start, size) = side.bytes(machine.memory.order, address);
            (start, size as usize)
        }
        _ => (address, 4),
    })
}

impl<'a> Validity<'a> {
    pub fn new(survey: &'a Survey<'a>, machine: &Machine, launch: &Launch) -> Validity<'a> {
        let (program, mut shadow) = (machine.program, Shadow::new());
        let mut invalid = Registers::unset_at_start(program, !launch.arguments.is_empty());
        let stack_pointer = machine.memory.get(Reg::SP);
        if machine.rules.arguments == Arguments::Unix || !launch.arguments.is_empty() {
            shadow.set(stack_pointer, (program.layout.stack.end - u64::from(stack_pointer)) as usize, true);
        }
        let given = launch.call.iter().flat_map(|call| &call.memory);
        program.data.iter().chain(given).for_each(|chunk| shadow.set(chunk.address, chunk.bytes.len(), true));
        // In C, a global variable with no initialiser is zero.
        if program.is_compiled {
            let data = program.layout.data;
            shadow.set(
                data.start as u32,
                data.end.min(program.layout.heap.start).saturating_sub(data.start) as usize,
                true,
            );
        }
        program.text.iter().for_each(|word| shadow.set(word.address, 4, true));
        if let Some(devices) = program.layout.devices {
            shadow.set(devices, 16, true);
        }
        if let Some(call) = &launch.call {
            invalid = invalid - call.registers.iter().map(|(register, _)| *register).chain([Reg::RA]).collect();
        }
        Validity {
            survey,
            pending: Pending::default(),
            invalid,
            origins: [Origin::NeverWritten; _],
            shadow,
            last_sbrk: None,
        }
    }

    #[inline(always)]
    fn check(&self, machine: &Machine, op: Op, uses: RegSet) -> Option<Finding> {
        if let Some(register) = (uses & self.invalid).iter().next() {
            let cause = match self.origins[register.index()] {
                Origin::NeverWritten => {
                    return Some((Check::Unset, format!("{register} is used, but was never given a value"), None));
                }
                Origin::Loaded { pc, address } => {
                    (format!("it was loaded here from {}, which held no value", machine.program.name_of(address)), pc)
                }
                Origin::Multiplied { pc } => ("`mul` leaves HI and LO undefined".to_owned(), pc),
            };
            return Some((Check::Unset, format!("{register} is used, but is uninitialised"), Some(cause)));
        }
        if op == Op::Syscall && machine.memory.get(Reg::V0) == services::PRINT_STRING {
            let start = machine.memory.get(Reg::A0);
            if let (bytes, None) = machine.memory.string(start)
                && let Some(address) = self.shadow.first_invalid(start, bytes.len() + 1)
            {
                let place = machine.program.name_of(address);
                return Some((
                    Check::Unterminated,
                    format!("the string reaches {place}, which is uninitialised: is its NUL missing?"),
                    None,
                ));
            }
        }
        let (heap, end) = (machine.program.layout.heap, machine.services.heap_break);
        if let Some((address, size)) = range(machine, op)
            && heap.contains(address)
            && u64::from(address) + size as u64 > end.into()
            // MARS lets a program use the heap's addresses without `sbrk`, so the end counts only once that has been called.
            && (self.last_sbrk.is_some() || machine.rules.heap_needs_sbrk)
        {
            let cause = self.last_sbrk.map(|pc| ("the heap last changed size here".to_owned(), pc));
            return Some((
                Check::OutOfBounds,
                format!("address {address:#010x} reaches past the end of the heap, at {end:#010x}"),
                cause,
            ));
        }
        None
    }

    #[cold]
    fn report(machine: &mut Machine, pc: u32, (check, message, cause): Finding) -> Result<(), Stop> {
        let program = machine.program;
        if machine.rules.uninitialised_is_fatal && !program.is_startup(pc) {
            return Err(Fault::Sanitizer { message, cause }.into());
        }
        let note = cause.and_then(|(what, address)| Note::at(program, address, what));
        Warning::at(program, pc, check, message)
            .map_or(Ok(()), |warning| machine.host.warn(program, &warning.note(note)))
    }

    #[inline(always)]
    fn update(&mut self, machine: &Machine, op: Op, pc: u32) {
        let (pending, results) = (self.pending, self.pending.results);
        let stored_is_valid = |source: Reg, width| {
            !(self.invalid.contains(source) || (width == Width::Double && self.invalid.contains(source.next())))
        };
        let mut origin = None;
        match (op, pending.range) {
            (Op::Load { .. } | Op::LoadPart { .. }, Some((start, size))) => {
                origin = self.shadow.first_invalid(start, size).map(|address| Origin::Loaded { pc, address });
            }
            (Op::Store { source, width, .. }, Some((start, size))) => {
                self.shadow.set(start, size, stored_is_valid(source, width))
            }
            (Op::StorePart { source, .. } | Op::StoreConditional { source, .. }, Some((start, size))) => {
                self.shadow.set(start, size, stored_is_valid(source, Width::Word));
            }
            (Op::Syscall, _) if pending.service == services::SBRK => self.last_sbrk = Some(pc),
            (Op::Syscall, _) => {
                let stores = machine.services.library.stored.iter().chain([&machine.services.stored]);
                stores.for_each(|&(address, size)| self.shadow.set(address, size, true));
            }
            _ => {}
        }
        self.invalid = self.invalid - results;
        if let Some(origin) = origin {
            self.spoil(results, origin);
        }
        if matches!(op, Op::Multiply { dest, .. } if dest != Reg::ZERO) && machine.rules.mul_spoils_hi_and_lo {
            self.spoil(RegSet::of(&[Reg::HI, Reg::LO]), Origin::Multiplied { pc });
        }
    }

    fn spoil(&mut self, registers: RegSet, origin: Origin) {
        self.invalid |= registers;
        registers.iter().for_each(|register| self.origins[register.index()] = origin);
    }
}

impl Observer for Validity<'_> {
    #[inline]
    fn before(&mut self, machine: &mut Machine, &Step { pc, op, index }: &Step) -> Result<(), Stop> {
        let usage = index.map_or_else(|| op.usage(), |index| self.survey.words[index].usage);
        let service = machine.memory.get(Reg::V0);
        let (mut uses, mut results) = (uses(op, usage, Some(service)), usage.writes);
        match op {
            Op::MoveIf { source, condition, .. } if machine.memory.holds(condition) => uses.insert(source),
            Op::MoveIf { .. } => results = RegSet::EMPTY,
            Op::Syscall => {
                results = services::find(service).map(|service| service.writes).unwrap_or_default();
                machine.services.stored = (0, 0);
                machine.services.library.stored.clear();
                // mipsy takes a status that holds no value as 0.
                if service == services::EXIT_WITH_STATUS && self.invalid.contains(Reg::A0) {
                    machine.memory.set(Reg::A0, 0);
                }
            }
            _ => {}
        }
        self.pending = Pending { results, range: range(machine, op), service };
        self.check(machine, op, uses).map_or(Ok(()), |finding| Validity::report(machine, pc, finding))
    }

    #[inline]
    fn after(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        self.update(machine, step.op, step.pc);
        Ok(())
    }
}
