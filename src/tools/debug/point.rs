//! Breakpoints and watchpoints.

use mipsc_core::isa::{Op, Reg};
use mipsc_core::machine::Machine;
use mipsc_core::services;

use super::expression::{Expression, Location};

#[derive(Clone)]
pub enum Trigger {
    /// Control reaches one of these addresses.
    Reach(Vec<u32>),
    /// Something writes to this many elements from a location on.
    Write(Location, u32),
}

/// A breakpoint or a watchpoint.
#[derive(Clone)]
pub struct Point {
    pub id: u32,
    /// What the user asked for.
    pub text: String,
    pub trigger: Trigger,
    pub condition: Option<Expression>,
    pub is_enabled: bool,
    /// It is deleted once it has paused the run.
    pub is_temporary: bool,
}

impl Point {
    pub(super) fn may_fire_at(&self, address: u32, op: Op) -> bool {
        match &self.trigger {
            Trigger::Reach(addresses) => addresses.contains(&address),
            Trigger::Write(Location::Register(register), _) => {
                op == Op::Syscall || op.usage().writes.contains(*register)
            }
            Trigger::Write(..) => {
                matches!(op, Op::Syscall | Op::Store { .. } | Op::StorePart { .. } | Op::StoreConditional { .. })
            }
        }
    }

    /// A condition that cannot be worked out holds, so that the user gets to see why.
    pub(super) fn holds(&self, machine: &Machine) -> bool {
        self.condition
            .as_ref()
            .is_none_or(|condition| condition.evaluate(machine).map_or(true, |value| value.real() != 0.0))
    }

    /// The first watched element that the next instruction may write.
    pub(super) fn written_by(&self, machine: &Machine, op: Op) -> Option<Location> {
        let Trigger::Write(location, count) = self.trigger else { return None };
        let (memory, service) =
            (&machine.memory, services::find(machine.memory.get(Reg::V0)).filter(|_| op == Op::Syscall));
        let (start, contents) = match location {
            Location::Register(register) => {
                return service
                    .map_or(op.usage().writes, |service| service.writes)
                    .contains(register)
                    .then_some(location);
            }
            Location::Memory(start, contents) => (start, contents),
        };
        let (address, size) = match op {
            Op::Store { address, width, .. } => (memory.resolve(address), width as u32),
            Op::StorePart { address, .. } | Op::StoreConditional { address, .. } => (memory.resolve(address) & !3, 4),
            _ => return service.filter(|service| service.writes_memory).map(|_| location),
        };
        let (element, first) = (contents.element_size(), address.max(start));
        let overlaps = u64::from(first)
            < (u64::from(address) + u64::from(size)).min(u64::from(start) + u64::from(count * element));
        overlaps.then(|| Location::Memory(first - (first - start) % element, contents))
    }
}
