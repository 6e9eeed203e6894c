//! Memory-mapped devices, as a table of address ranges.
//!
//! The page that they lie in is not mapped, so both engines fault on it and bring each access here.
//! To add a device, add a variant to [`Device`] and a row to [`Devices::new`].

use crate::dialect::Rules;
use crate::host::JournalledHost;
use crate::input::Input;
use crate::memory::PAGE;
use crate::program::Layout;
use crate::stop::Stop;

// The keyboard and the console each have a control word and then a data word.
const CONTROL: usize = 0;
const DATA: usize = 4;
const REGISTERS_SIZE: u32 = 8;
/// The bit of a control word that says that the device is ready.
const READY: u8 = 1;
/// The widest access, which may start in a device's last word.
const WIDEST: usize = 8;

#[derive(Clone)]
enum Device {
    Keyboard(Keyboard),
    /// Prints each byte that is stored in its data word, and is always ready.
    Console,
    /// Addresses where no device is connected, which keep what is stored.
    Memory,
}

#[derive(Clone, Default)]
struct Keyboard {
    key_is_waiting: bool,
    input_has_ended: bool,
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

#[derive(Clone, Default)]
pub(crate) struct Devices {
    table: Vec<Mapped>,
}

impl Keyboard {
    /// Takes the next key from the input, unless the last one is still unread.
    fn before_load(
        &mut self,
        bytes: &mut [u8],
        offset: usize,
        input: &mut Input,
        host: &mut JournalledHost,
    ) -> Result<(), Stop> {
        let wants_key = matches!(offset, CONTROL | DATA) && !self.key_is_waiting && !self.input_has_ended;
        if wants_key && (!input.bytes.is_empty() || host.input_is_ready()?) {
            let key = input.next_byte(host)?;
            (self.key_is_waiting, self.input_has_ended) = (key.is_some(), key.is_none());
            bytes[DATA] = key.unwrap_or(bytes[DATA]);
        }
        self.key_is_waiting &= offset != DATA;
        bytes[CONTROL] = bytes[CONTROL] & !READY | u8::from(self.key_is_waiting);
        Ok(())
    }
}

impl Devices {
    pub fn new(layout: &Layout, rules: &Rules) -> Devices {
        let Some(base) = layout.devices else { return Devices::default() };
        let rest = if rules.unused_device_addresses_are_fatal { 0 } else { PAGE as u32 - 2 * REGISTERS_SIZE };
        let rows = [
            (0, REGISTERS_SIZE, Device::Keyboard(Keyboard::default())),
            (REGISTERS_SIZE, REGISTERS_SIZE, Device::Console),
            (2 * REGISTERS_SIZE, rest, Device::Memory),
        ];
        let mapped = |(offset, size, device): (u32, u32, Device)| Mapped {
            start: base + offset,
            size,
            bytes: vec![0; size as usize + WIDEST],
            device,
        };
        Devices { table: rows.into_iter().map(mapped).collect() }
    }

    /// The device at `address`, and the offset within it.
    #[inline]
    fn find(&mut self, address: u32) -> Option<(&mut Mapped, usize)> {
        let mapped = self.table.iter_mut().find(|mapped| address.wrapping_sub(mapped.start) < mapped.size)?;
        let offset = (address - mapped.start) as usize;
        Some((mapped, offset))
    }

    /// The bytes that a load gives, or `None` if no device is at `address`.
    #[inline]
    pub fn load(
        &mut self,
        address: u32,
        size: usize,
        input: &mut Input,
        host: &mut JournalledHost,
    ) -> Result<Option<&[u8]>, Stop> {
        let Some((Mapped { bytes, device, .. }, offset)) = self.find(address) else { return Ok(None) };
        match device {
            Device::Keyboard(keyboard) => keyboard.before_load(bytes, offset, input, host)?,
            Device::Console => bytes[CONTROL] |= READY,
            Device::Memory => {}
        }
        Ok(Some(&bytes[offset..][..size]))
    }

    /// Says whether a device is at `address` to take the store.
    #[inline]
    pub fn store(&mut self, address: u32, stored: &[u8], host: &mut JournalledHost) -> Result<bool, Stop> {
        let Some((Mapped { bytes, device, .. }, offset)) = self.find(address) else { return Ok(false) };
        bytes[offset..][..stored.len()].copy_from_slice(stored);
        if let (Device::Console, DATA) = (device, offset) {
            host.output.write(&stored[..1])?;
        }
        Ok(true)
    }

    /// Sets a byte that the program declared with `.data`, which no device notices.
    pub fn initialise(&mut self, address: u32, byte: u8) {
        if let Some((mapped, offset)) = self.find(address) {
            mapped.bytes[offset] = byte;
        }
    }
}
