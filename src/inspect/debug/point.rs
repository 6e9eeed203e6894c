//! Breakpoints and watchpoints.

use mipsc_core::isa::Op;
use mipsc_core::machine::Machine;
use mipsc_core::stop::Access;

use super::expression::{Expression, Location};
use crate::effects::Effects;

/// A register, or `count` elements of memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Watched {
    pub location: Location,
    pub count: u32,
}

#[derive(Clone)]
pub enum Trigger {
    /// Control reaches one of these addresses.
    Reach(Vec<u32>),
    Access {
        watched: Watched,
        on_reads: bool,
        on_writes: bool,
    },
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
        let (location, on_reads, on_writes) = match self.trigger {
            Trigger::Reach(ref addresses) => return addresses.contains(&address),
            Trigger::Access { watched, on_reads, on_writes } => (watched.location, on_reads, on_writes),
        };
        let [reads, writes] = match location {
            _ if op == Op::Syscall => [true; 2],
            Location::Register(register) => [op.usage().reads, op.usage().writes].map(|it| it.contains(register)),
            Location::Memory(..) => {
                let loads = matches!(op, Op::Load { .. } | Op::LoadPart { .. });
                [loads, op.address().is_some() && !loads]
            }
        };
        (on_reads && reads) || (on_writes && writes)
    }

    /// A condition that cannot be worked out holds, so that the user gets to see why.
    pub(super) fn holds(&self, machine: &Machine) -> bool {
        self.condition
            .as_ref()
            .is_none_or(|condition| condition.evaluate(machine).map_or(true, |value| value.real() != 0.0))
    }

    /// The first element that it watches.
    pub(super) fn location(&self) -> Option<Location> {
        if let Trigger::Access { watched, .. } = self.trigger { Some(watched.location) } else { None }
    }

    /// The first watched element that an instruction reaches. A write counts before a read.
    pub(super) fn reached_by(&self, effects: &Effects) -> Option<(Location, Access)> {
        let Trigger::Access { watched: Watched { location, count }, on_reads, on_writes } = self.trigger else {
            return None;
        };
        let element = |access: Access| match location {
            Location::Register(register) => if access == Access::Load { effects.reads } else { effects.writes }
                .contains(register)
                .then_some(location),
            Location::Memory(start, contents) => {
                let size = contents.element_size();
                let mut transfers = effects.transfers.iter().filter(|transfer| transfer.access == access);
                let first = transfers.find_map(|transfer| transfer.overlap(start, count * size))?;
                Some(Location::Memory(first - (first - start) % size, contents))
            }
        };
        let wanted = [(on_writes, Access::Store), (on_reads, Access::Load)].into_iter();
        wanted.filter(|it| it.0 && self.is_enabled).find_map(|(_, access)| Some((element(access)?, access)))
    }
}
