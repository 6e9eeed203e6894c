//! What is known at one point of a routine.

use mipsc_core::isa::Reg;
use mipsc_core::mistakes::{Detour, Imbalance, Kind, Registers, Value};

/// Only this many stack slots are followed. A routine saves its registers first, and those are the ones that matter.
const MOST_SLOTS: usize = 24;

/// A word that the routine stored on its stack.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    /// From where `$sp` pointed when the routine was called.
    pub offset: i32,
    pub register: Reg,
    pub value: Value,
}

#[derive(Clone)]
pub struct State {
    pub registers: Registers,
    pub slots: Vec<Slot>,
    pub detour: Option<Detour>,
    /// The last call that moved `$sp`.
    pub imbalance: Option<Imbalance>,
    /// The load that last set `$ra`, if one did.
    pub load_of_ra: Option<u32>,
}

impl State {
    pub fn new(registers: Registers) -> State {
        State { registers, slots: Vec::new(), detour: None, imbalance: None, load_of_ra: None }
    }

    pub fn stack_offset(&self) -> Option<i32> {
        match self.registers[Reg::SP].kind {
            Kind::Stack(offset) => Some(offset),
            _ => None,
        }
    }

    pub fn slot(&self, offset: i32) -> Option<Slot> {
        self.slots.iter().copied().find(|slot| slot.offset == offset)
    }

    pub fn store(&mut self, slot: Slot) {
        self.slots.retain(|old| old.offset != slot.offset);
        if self.slots.len() < MOST_SLOTS || slot.register == Reg::RA {
            self.slots.push(slot);
        }
    }

    /// Paths are kept apart when they differ in anything that decides whether the routine returns well. So a mistake
    /// on one path is not hidden by another path that is right.
    pub fn is_like(&self, other: &State) -> bool {
        let kinds =
            |state: &State| (state.registers[Reg::SP].kind, state.registers[Reg::RA].kind, state.detour.is_some());
        kinds(self) == kinds(other)
    }

    /// Keeps only what holds in `other` too, and says whether that changed anything.
    pub fn merge(&mut self, other: &State) -> bool {
        let mut has_changed = false;
        for (mine, theirs) in self.registers.0.iter_mut().zip(&other.registers.0) {
            if mine.kind != theirs.kind {
                let kind = mine.kind.or(theirs.kind);
                has_changed |= kind != mine.kind;
                mine.kind = kind;
            }
        }
        let count = self.slots.len();
        let is_return =
            |slot: Slot| matches!(slot.value.kind, Kind::Link | Kind::ReturnAddress).then_some(slot.value.kind);
        self.slots.retain(|&slot| other.slot(slot.offset).is_some_and(|theirs| is_return(theirs) == is_return(slot)));
        has_changed || self.slots.len() != count
    }
}
