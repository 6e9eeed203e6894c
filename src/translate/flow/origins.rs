//! Where the value in each register comes from, as far as that helps to guess where a jump through it goes.

use mipsc_core::isa::{Address, Alu, Op, Reg, Source, Width};
use mipsc_inspect::blocks::OffsetTable;

/// What is known of a register.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Unknown,
    Constant(u32),
    /// This constant plus something unknown.
    Offset(u32),
    /// Loaded from this constant plus something unknown.
    Entry(u32),
    /// Loaded from this very address.
    Variable(u32),
}

#[derive(Clone, PartialEq)]
pub(super) struct Origins {
    registers: [Origin; 32],
    /// Compilers keep the addresses of tables on the stack too, at these offsets from `$sp` or `$fp`.
    slots: Vec<(Address, Origin)>,
}

impl Origins {
    const MOST_SLOTS: usize = 24;

    /// What holds at the start of the routine at an address.
    pub fn at_start(address: u32, table: Option<&OffsetTable>) -> Origins {
        let mut registers = [Origin::Unknown; 32];
        if let Some(table) = table {
            registers[Reg::T9.index()] = Origin::Constant(address);
            registers[Reg::GP.index()] = Origin::Constant(table.pointer);
        }
        Origins { registers, slots: Vec::new() }
    }

    pub fn forget_results(&mut self) {
        self.registers[Reg::V0.index()..=Reg::A0.index()].fill(Origin::Unknown);
    }

    pub fn of(&self, source: Source) -> Origin {
        match source {
            Source::Imm(bits) => Origin::Constant(bits),
            Source::Reg(Reg::ZERO) => Origin::Constant(0),
            Source::Reg(register) => self.registers.get(register.index()).copied().unwrap_or(Origin::Unknown),
        }
    }

    fn sum(&self, left: Reg, right: Source) -> Origin {
        use Origin::{Constant, Offset};
        match (self.of(Source::Reg(left)), self.of(right)) {
            (Constant(left), Constant(right)) => Constant(left.wrapping_add(right)),
            (Constant(left) | Offset(left), Constant(right) | Offset(right)) => Offset(left.wrapping_add(right)),
            (Constant(0), other) | (other, Constant(0)) => other,
            (Constant(known) | Offset(known), _) | (_, Constant(known) | Offset(known)) => Offset(known),
            _ => Origin::Unknown,
        }
    }

    fn loaded(&self, address: Address) -> Origin {
        if matches!(address.base, Reg::SP | Reg::FP) {
            return self.slots.iter().find(|slot| slot.0 == address).map_or(Origin::Unknown, |slot| slot.1);
        }
        match self.sum(address.base, address.offset) {
            Origin::Constant(address) => Origin::Variable(address),
            Origin::Offset(offset) => Origin::Entry(offset),
            _ => Origin::Entry(0),
        }
    }

    pub fn step(&mut self, op: Op, table: Option<&OffsetTable>) {
        let origin = match op {
            Op::Move { source, .. } => self.of(source),
            Op::Alu { op: Alu::Add | Alu::AddTrapping | Alu::Or, left, right, .. } => {
                match (self.of(Source::Reg(left)), self.of(right)) {
                    // The tables of position-independent code hold distances from the offset table's pointer.
                    (entry @ Origin::Entry(_), Origin::Constant(bias))
                    | (Origin::Constant(bias), entry @ Origin::Entry(_))
                        if table.is_some_and(|table| table.pointer == bias) =>
                    {
                        entry
                    }
                    _ => self.sum(left, right),
                }
            }
            Op::Load { width: Width::Word, address, .. } => match self.loaded(address) {
                Origin::Variable(place) if let Some(bits) = table.and_then(|table| table.entry(place)) => {
                    Origin::Constant(bits)
                }
                other => other,
            },
            Op::Store { source, address, .. } if matches!(address.base, Reg::SP | Reg::FP) => {
                self.slots.retain(|slot| slot.0 != address);
                let origin = self.of(Source::Reg(source));
                let is_address = matches!(
                    origin,
                    Origin::Constant(0x10000..) | Origin::Offset(0x10000..) | Origin::Entry(0x10000..)
                );
                return self
                    .slots
                    .extend((is_address && self.slots.len() < Self::MOST_SLOTS).then_some((address, origin)));
            }
            Op::Syscall => return self.registers[Reg::V0.index()] = Origin::Unknown,
            _ => Origin::Unknown,
        };
        op.usage()
            .writes
            .iter()
            .filter(|written| written.is_integer())
            .for_each(|written| self.registers[written.index()] = origin);
    }

    /// Keeps what `other` agrees with, and says whether that changed anything.
    pub fn merge(&mut self, other: &Origins) -> bool {
        let mut has_changed = false;
        for (own, &theirs) in self.registers.iter_mut().zip(&other.registers) {
            has_changed |= *own != theirs && std::mem::replace(own, Origin::Unknown) != Origin::Unknown;
        }
        has_changed | (self.slots.extract_if(.., |slot| !other.slots.contains(slot)).count() > 0)
    }
}
