//! The polled keyboard and console. Their page is not mapped, so every access comes here.

use crate::machine::Machine;
use crate::memory::PAGE;
use crate::stop::Stop;

const KEYBOARD_CONTROL: u32 = 0;
const KEYBOARD_DATA: u32 = 4;
const CONSOLE_CONTROL: u32 = 8;
const CONSOLE_DATA: u32 = 12;
const READY: u8 = 1;

impl Machine<'_> {
    /// The offset of `address` in the devices' page, if it is there.
    pub(crate) fn device_offset(&mut self, address: u32) -> Option<u32> {
        let offset = address.wrapping_sub(self.program.layout.devices?);
        self.services.devices.page.resize(PAGE as usize + 8, 0);
        (u64::from(offset) < PAGE).then_some(offset)
    }

    fn poll_keyboard(&mut self) -> Result<(), Stop> {
        let devices = &self.services.devices;
        let wants_key = !devices.key_is_waiting && !devices.input_has_ended;
        if wants_key && (!self.services.input.bytes.is_empty() || self.host.input_is_ready()?) {
            let key = self.next_byte()?;
            let devices = &mut self.services.devices;
            (devices.key_is_waiting, devices.input_has_ended) = (key.is_some(), key.is_none());
            let data = &mut devices.page[KEYBOARD_DATA as usize];
            *data = key.unwrap_or(*data);
        }
        Ok(())
    }

    pub(crate) fn load_device(&mut self, offset: u32, size: usize) -> Result<&[u8], Stop> {
        if matches!(offset, KEYBOARD_CONTROL | KEYBOARD_DATA) {
            self.poll_keyboard()?;
        }
        let devices = &mut self.services.devices;
        devices.key_is_waiting &= offset != KEYBOARD_DATA;
        let control = &mut devices.page[KEYBOARD_CONTROL as usize];
        *control = *control & !READY | u8::from(devices.key_is_waiting);
        devices.page[CONSOLE_CONTROL as usize] |= READY;
        Ok(&devices.page[offset as usize..][..size])
    }

    pub(crate) fn store_device(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Stop> {
        self.services.devices.page[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        if offset == CONSOLE_DATA { self.print(&bytes[..1]) } else { Ok(()) }
    }
}
