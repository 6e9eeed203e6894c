//! What the last motion changed.

use mipsc_core::isa::Reg;
use mipsc_core::machine::Machine;
use mipsc_core::stop::Stop;

use super::session::Session;
use super::show::{name_of_address, name_of_register, show_bytes, show_number_of_size, show_word};
use crate::effects::{Effects, Transfer};

/// The stores of a motion are listed only if it has no more than this many.
const MOST_STORES: usize = 16;
/// A motion back is run forward again to find its stores, if it was no longer than this.
const LONGEST_REPLAY: u64 = 1000;

#[derive(serde::Serialize)]
pub struct Change {
    pub name: String,
    /// It is not known for what a service has stored.
    pub old: Option<String>,
    pub new: String,
}

impl std::fmt::Display for Change {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} = {}", self.name, self.new)?;
        self.old.iter().try_for_each(|old| write!(out, " (was {old})"))
    }
}

struct Store {
    transfer: Transfer,
    old: Option<u64>,
    new: Option<u64>,
}

/// The machine before the last motion, as far as that is kept.
pub(super) struct History {
    registers: [u32; Reg::COUNT],
    float_control: u32,
    moment: u64,
    stores: Vec<Store>,
    /// How many instructions have been looked at. If the motion ran more, it may have made other stores.
    steps_seen: u64,
}

fn value_at(machine: &Machine, transfer: Transfer) -> Option<u64> {
    let is_number = matches!(transfer.size, 1..=4) || (transfer.size, transfer.unit) == (8, 4);
    is_number.then(|| machine.memory.number(transfer.address, transfer.size as usize).ok()).flatten()
}

impl History {
    pub fn before_motion(machine: &Machine) -> History {
        History {
            registers: std::array::from_fn(|number| machine.memory.get(Reg(number as u8))),
            float_control: machine.memory.float_control(),
            moment: machine.interpreted,
            stores: Vec::new(),
            steps_seen: 0,
        }
    }

    pub fn before_step(&mut self, machine: &Machine, effects: &Effects) {
        for transfer in effects.stores() {
            self.store_to(transfer, value_at(machine, transfer));
        }
    }

    pub fn after_step(&mut self, machine: &Machine, effects: &Effects) {
        self.steps_seen += 1;
        for transfer in effects.stores() {
            self.store_to(transfer, None).into_iter().for_each(|store| store.new = value_at(machine, transfer));
        }
    }

    fn store_to(&mut self, transfer: Transfer, old: Option<u64>) -> Option<&mut Store> {
        if self.stores.len() <= MOST_STORES && self.stores.iter().all(|store| store.transfer != transfer) {
            self.stores.push(Store { transfer, old, new: None });
        }
        self.stores.iter_mut().find(|store| store.transfer == transfer)
    }
}

impl Session<'_> {
    pub fn has_changed(&self, register: Reg) -> bool {
        let memory = &self.machine().memory;
        match register {
            Reg::FLOAT_CONTROL => memory.float_control() != self.history.float_control,
            _ => memory.get(register) != self.history.registers[register.index()],
        }
    }

    /// The registers that the last motion changed, and then the memory if it was a short one.
    pub fn changes(&mut self) -> Result<Vec<Change>, Stop> {
        let stores = self.stores_of_motion()?;
        let machine = self.machine();
        let of_store = |Store { transfer, old, new }| {
            let show = |value| show_number_of_size(machine, transfer, value);
            let new = if old.is_some() { show(new?) } else { show_bytes(machine, transfer) };
            let change = Change { name: name_of_address(machine.program, transfer.address), old: old.map(show), new };
            Some(change).filter(|change| change.old.as_ref() != Some(&change.new))
        };
        Ok(self.changed_registers().chain(stores.into_iter().filter_map(of_store)).collect())
    }

    fn changed_registers(&self) -> impl Iterator<Item = Change> {
        let machine = self.machine();
        let is_double = |register: Reg| {
            register.is_float()
                && self.effects.writes.contains(register.pair())
                && self.effects.writes.contains(register.pair().next())
        };
        let change = move |register: Reg| {
            let name = name_of_register(register);
            let old = &self.history.registers;
            if is_double(register) {
                let is_changed = self.has_changed(register) || self.has_changed(register.next());
                let old = u64::from(old[register.next().index()]) << 32 | u64::from(old[register.index()]);
                let [old, new] =
                    [old, machine.memory.get_long(register)].map(|bits| format!("{:?}", f64::from_bits(bits)));
                return (is_changed && register == register.pair()).then_some(Change { name, old: Some(old), new });
            }
            let [old, new] = match register {
                Reg::FLOAT_CONTROL => [self.history.float_control, machine.memory.float_control()],
                _ => [old[register.index()], machine.memory.get(register)],
            };
            (old != new).then(|| Change { name, old: Some(show_word(register, old)), new: show_word(register, new) })
        };
        Reg::visible().filter_map(change)
    }

    fn stores_of_motion(&mut self) -> Result<Vec<Store>, Stop> {
        let now = self.timeline.now();
        let from = self.history.moment;
        let is_few = |stores: &Vec<Store>| stores.len() <= MOST_STORES;
        if now >= from {
            let stores = std::mem::take(&mut self.history.stores);
            return Ok(Some(stores)
                .filter(|it| is_few(it) && self.history.steps_seen == now - from)
                .unwrap_or_default());
        }
        if from - now > LONGEST_REPLAY || self.machine().program.settings.sanitize {
            return Ok(Vec::new());
        }
        self.history.stores.clear();
        // The last of these instructions may be the one that ended the run.
        while self.timeline.now() < from && self.step().is_ok() {}
        self.timeline.go_to(now)?;
        let stores = Some(std::mem::take(&mut self.history.stores)).filter(is_few).unwrap_or_default();
        let undone = |Store { transfer, old, new }| Store { transfer, old: old.and(new), new: old };
        Ok(stores.into_iter().filter(|store| store.old.is_none() || store.new.is_some()).map(undone).collect())
    }
}
