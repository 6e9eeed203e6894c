//! Memory-mapped devices, as a table of address ranges.
//!
//! The page that they lie in is not mapped, so both engines bring each access here. To add a device,
//! add a variant to [`Device`] and a row to [`Devices::new`].

mod bus;
mod console;
mod keyboard;
mod lab;

pub(crate) use bus::Bus;
pub(crate) use lab::REQUESTS as LAB_REQUESTS;

use crate::dialect::Rules;
use crate::memory::PAGE;
use crate::program::Layout;
use crate::stop::Stop;
use console::Console;
use keyboard::Keyboard;
use lab::Lab;

/// The keyboard and the console each have a control word and then a data word.
const REGISTERS_SIZE: u32 = 8;
/// The widest access, which may start in a device's last word.
const WIDEST: usize = 8;

#[derive(Clone)]
enum Device {
    Keyboard(Keyboard),
    Console(Console),
    Lab(Lab),
    /// Addresses where no device is connected, which keep what is stored.
    Memory,
}

/// One row of the table.
#[derive(Clone)]
struct Mapped {
    start: u32,
    size: u32,
    /// What loads see. A device brings these up to date before a load, and looks at them after a store.
    bytes: Vec<u8>,
    device: Device,
}

impl Mapped {
    fn offset_of(&self, address: u32) -> Option<usize> {
        Some(address.wrapping_sub(self.start)).filter(|&offset| offset < self.size).map(|offset| offset as usize)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Devices {
    table: Vec<Mapped>,
}

impl Devices {
    pub fn new(layout: &Layout, rules: &Rules) -> Devices {
        let Some(mut start) = layout.devices else { return Devices::default() };
        let rows = [
            (REGISTERS_SIZE, Device::Keyboard(Keyboard::default())),
            (REGISTERS_SIZE, Device::Console(Console::default())),
            (lab::SIZE, Device::Lab(Lab::default())),
            (PAGE as u32 - 2 * REGISTERS_SIZE - lab::SIZE, Device::Memory),
        ];
        let connected = if rules.unused_device_addresses_are_fatal { 2 } else { rows.len() };
        let mapped = |(size, device): (u32, Device)| {
            let mut bytes = vec![0; size as usize + WIDEST];
            bytes[bus::CONTROL] = if matches!(device, Device::Console(_)) { bus::READY } else { 0 };
            start += size;
            Mapped { start: start - size, size, bytes, device }
        };
        Devices { table: rows.into_iter().take(connected).map(mapped).collect() }
    }

    #[inline]
    pub fn hold(&self, address: u32) -> bool {
        self.table.iter().any(|mapped| mapped.offset_of(address).is_some())
    }

    fn find(&mut self, address: u32) -> Option<(usize, &mut Mapped)> {
        self.table.iter_mut().find_map(|mapped| Some((mapped.offset_of(address)?, mapped)))
    }

    /// Fills `loaded` from the device at `address`.
    pub fn load(&mut self, address: u32, loaded: &mut [u8], bus: &mut Bus) -> Result<(), Stop> {
        let Some((offset, Mapped { bytes, device, .. })) = self.find(address) else { return Ok(()) };
        if let Device::Keyboard(keyboard) = device {
            keyboard.before_load(bytes, offset, bus)?;
        }
        loaded.copy_from_slice(&bytes[offset..][..loaded.len()]);
        Ok(())
    }

    pub fn store(&mut self, address: u32, stored: &[u8], bus: &mut Bus) -> Result<(), Stop> {
        let Some((offset, Mapped { bytes, device, .. })) = self.find(address) else { return Ok(()) };
        let before: [u8; WIDEST] = std::array::from_fn(|index| bytes[index]);
        bytes[offset..][..stored.len()].copy_from_slice(stored);
        match device {
            Device::Keyboard(keyboard) => keyboard.after_store(bytes, &before, bus),
            Device::Console(console) => console.after_store(bytes, offset, &before, bus)?,
            Device::Lab(lab) => lab.after_store(bytes, offset..offset + stored.len(), bus)?,
            Device::Memory => {}
        }
        Ok(())
    }

    /// Lets the devices that can interrupt see what the user has done.
    pub fn look_outside(&mut self, bus: &mut Bus) -> Result<(), Stop> {
        self.table.iter_mut().try_for_each(|Mapped { bytes, device, .. }| match device {
            Device::Keyboard(keyboard) => keyboard.look_outside(bytes, bus),
            Device::Lab(lab) => lab.look_outside(bytes, bus),
            Device::Console(_) | Device::Memory => Ok(()),
        })
    }

    /// Does what has fallen due, and says after how many more instructions something else may.
    pub fn advance(&mut self, bus: &mut Bus) -> Option<u64> {
        let waits = self.table.iter_mut().filter_map(|Mapped { bytes, device, .. }| match device {
            Device::Console(console) => {
                console.advance(bytes, bus);
                Some(console.busy_until? - bus.steps)
            }
            Device::Lab(lab) => {
                lab.advance(bus);
                Some(lab.counter_due? - bus.user_steps)
            }
            Device::Keyboard(_) | Device::Memory => None,
        });
        waits.min()
    }

    /// Sets a byte that the program declared with `.data`, which no device notices.
    pub fn initialise(&mut self, address: u32, byte: u8) {
        if let Some((offset, mapped @ Mapped { device: Device::Keyboard(_) | Device::Lab(_) | Device::Memory, .. })) =
            self.find(address)
        {
            mapped.bytes[offset] = byte;
        }
    }
}
