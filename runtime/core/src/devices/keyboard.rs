//! The keyboard. The next key is taken only once the last one has been read, so none is lost.

use super::bus::{Bus, CONTROL, DATA, ENABLED, READY};
use crate::host::Key;
use crate::stop::Stop;

/// A program that tests the ready bit may load one key several times, and must get the same key. After
/// this many loads with no test, it is taken to want "the latest key" instead.
const MOST_REREADS: u32 = 16;

#[derive(Clone, Default)]
pub(super) struct Keyboard {
    rereads_left: u32,
    input_has_ended: bool,
}

impl Keyboard {
    fn take_key(&mut self, bytes: &mut [u8], bus: &mut Bus) -> Result<(), Stop> {
        if bytes[CONTROL] & READY != 0 {
            return Ok(());
        }
        let key = match () {
            () if self.input_has_ended => None,
            () if !bus.input.bytes.is_empty() => bus.input.next_byte(bus.host)?,
            () => match bus.host.poll_key()? {
                Key::NotYet => None,
                Key::Typed(key) => Some(key),
                Key::FromInput => {
                    let key = bus.input.next_byte(bus.host)?;
                    self.input_has_ended = key.is_none();
                    key
                }
            },
        };
        let Some(key) = key else {
            bus.host.note_fruitless_poll();
            return Ok(());
        };
        bytes[DATA..DATA + 4].copy_from_slice(&[key, 0, 0, 0]);
        bytes[CONTROL] |= READY;
        if bytes[CONTROL] & ENABLED != 0 {
            bus.requests |= bus.wiring.keyboard;
        }
        Ok(())
    }

    pub fn before_load(&mut self, bytes: &mut [u8], offset: usize, bus: &mut Bus) -> Result<(), Stop> {
        // A program that takes interrupts gets its keys from them alone, or its handler would swallow some.
        let is_polled = bytes[CONTROL] & ENABLED == 0 || !bus.wiring.has_handler;
        if offset == CONTROL {
            self.rereads_left = MOST_REREADS;
            if is_polled {
                self.take_key(bytes, bus)?;
            }
        } else if offset == DATA {
            if is_polled && self.rereads_left == 0 {
                self.take_key(bytes, bus)?;
            }
            self.rereads_left = self.rereads_left.saturating_sub(1);
            bytes[CONTROL] &= !READY;
            bus.requests &= !bus.wiring.keyboard;
        }
        Ok(())
    }

    /// In MARS all of both words can be stored to, and games do that to clear a key or to fake one.
    pub fn after_store(&mut self, bytes: &mut [u8], before: &[u8], bus: &mut Bus) {
        if !bus.wiring.device_words_are_writable {
            let enabled = bytes[CONTROL] & ENABLED;
            bytes[..before.len()].copy_from_slice(before);
            bytes[CONTROL] = before[CONTROL] & READY | enabled;
        }
        bus.control_changed(before[CONTROL], bytes[CONTROL], bus.wiring.keyboard);
        // A key that came before the program was listening would otherwise block all later ones.
        if before[CONTROL] & ENABLED == 0 && bytes[CONTROL] & (READY | ENABLED) == READY | ENABLED {
            let was_real = before[CONTROL] & READY != 0;
            bus.requests |= if was_real { bus.wiring.keyboard } else { 0 };
            bytes[CONTROL] &= if was_real { !0 } else { !READY };
        }
    }

    pub fn look_outside(&mut self, bytes: &mut [u8], bus: &mut Bus) -> Result<(), Stop> {
        if bytes[CONTROL] & ENABLED != 0 && bus.wiring.has_handler { self.take_key(bytes, bus) } else { Ok(()) }
    }
}
