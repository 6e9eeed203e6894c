//! What one instruction reads and writes, for traces, watchpoints and the models of caches.

use mipsc_core::isa::{FloatOp, Op, Reg, RegSet, Width};
use mipsc_core::machine::Machine;
use mipsc_core::services;
use mipsc_core::stop::Access;

const OPEN_FILE: u32 = 13;
const CLOSE_FILE: u32 = 16;
const DIALOGS: std::ops::RangeInclusive<u32> = 50..=59;
const STRING_MESSAGE: u32 = 59;

/// A range of memory that is loaded or stored.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Transfer {
    pub access: Access,
    pub address: u32,
    pub size: u32,
    /// How many bytes move at a time. As in MARS, services and unaligned accesses move one, and a doubleword four.
    pub unit: u32,
}

impl Transfer {
    fn of_bytes(access: Access, address: u32, size: u32) -> Transfer {
        Transfer { access, address, size, unit: 1 }
    }

    fn of_width(access: Access, address: u32, width: Width) -> Transfer {
        Transfer { access, address, size: width as u32, unit: (width as u32).min(4) }
    }

    /// The address of each unit.
    pub fn units(self) -> impl DoubleEndedIterator<Item = u32> {
        (0..self.size / self.unit).map(move |number| self.address.wrapping_add(number * self.unit))
    }

    /// The address of each word that it touches.
    pub fn words(self) -> impl Iterator<Item = u32> {
        (self.address & !3..=self.address.saturating_add(self.size - 1)).step_by(4)
    }

    /// The first of its addresses that lies in another range.
    pub fn overlap(self, start: u32, size: u32) -> Option<u32> {
        let end = (u64::from(start) + u64::from(size)).min(u64::from(self.address) + u64::from(self.size));
        Some(self.address.max(start)).filter(|&first| u64::from(first) < end)
    }
}

#[derive(Clone, Default)]
pub struct Effects {
    pub reads: RegSet,
    pub writes: RegSet,
    /// None is empty. What the C library and Linux's calls load is not known, and is left out.
    pub transfers: Vec<Transfer>,
    /// Whether it is a service that may store. How much it stores is known only afterwards.
    pub may_store: bool,
}

/// Whether an operation leaves alone the registers that it could write.
fn writes_nothing(machine: &Machine, op: Op) -> bool {
    let Machine { memory, rules, .. } = machine;
    match op {
        Op::MoveIf { condition, .. } | Op::Float(_, FloatOp::MoveIf { condition, .. }) => !memory.holds(condition),
        Op::Branch { condition, .. } => rules.links_only_when_taken && !memory.holds(condition),
        Op::Divide { right, .. } => memory.get(right) == 0,
        Op::StoreConditional { .. } => !rules.sc_reports_success,
        Op::Syscall => memory.get(Reg::V0) == CLOSE_FILE && !rules.close_gives_result,
        _ => false,
    }
}

impl Effects {
    /// Works out what the next instruction, `op`, is going to do.
    pub fn foresee(&mut self, machine: &mut Machine, op: Op) {
        let usage = op.usage();
        self.reads = usage.reads;
        self.writes = usage.writes;
        self.transfers.clear();
        self.may_store = false;
        let memory = &machine.memory;
        let at = op.address().map_or(0, |address| memory.resolve(address));
        match op {
            Op::Load { width, .. } => self.transfers.push(Transfer::of_width(Access::Load, at, width)),
            Op::Store { width, .. } => self.transfers.push(Transfer::of_width(Access::Store, at, width)),
            Op::StoreConditional { .. } => self.transfers.push(Transfer::of_width(Access::Store, at, Width::Word)),
            Op::LoadPart { side, .. } | Op::StorePart { side, .. } => {
                let access = if matches!(op, Op::LoadPart { .. }) { Access::Load } else { Access::Store };
                let (start, size) = side.bytes(memory.order, at);
                self.transfers.push(Transfer::of_bytes(access, start, size));
            }
            Op::Syscall => self.foresee_service(machine),
            _ => {}
        }
        if writes_nothing(machine, op) {
            self.writes = RegSet::EMPTY;
        }
    }

    fn foresee_service(&mut self, machine: &mut Machine) {
        machine.services.stored = (0, 0);
        let memory = &machine.memory;
        self.reads.insert(Reg::V0);
        let Some(service) = services::find(memory.get(Reg::V0)) else { return };
        self.reads |= service.reads;
        self.writes = service.writes;
        self.may_store = service.writes_memory;
        let string = |register: Reg| {
            let address = memory.get(register);
            Transfer::of_bytes(Access::Load, address, memory.string(address).0.len() as u32 + 1)
        };
        match service.number {
            STRING_MESSAGE => self.transfers.extend([Reg::A0, Reg::A1].map(string)),
            services::PRINT_STRING | OPEN_FILE => self.transfers.push(string(Reg::A0)),
            number if DIALOGS.contains(&number) => self.transfers.push(string(Reg::A0)),
            services::WRITE_FILE => {
                let buffer = Transfer::of_bytes(Access::Load, memory.get(Reg::A1), memory.get(Reg::A2));
                let is_real = buffer.size > 0 && memory.bytes(buffer.address, buffer.size as usize).is_ok();
                self.transfers.extend(is_real.then_some(buffer));
            }
            _ => {}
        }
    }

    /// Adds what a service has stored, once the instruction has run.
    pub fn complete(&mut self, machine: &Machine) {
        let (address, size) = machine.services.stored;
        if std::mem::take(&mut self.may_store) && size > 0 {
            self.transfers.push(Transfer::of_bytes(Access::Store, address, size as u32));
        }
    }

    pub fn stores(&self) -> impl Iterator<Item = Transfer> {
        self.transfers.iter().copied().filter(|transfer| transfer.access == Access::Store)
    }
}
