//! MARS's Digital Lab Sim: two seven-segment digits, a keypad of sixteen keys, and a counter.

use super::bus::Bus;
use crate::host::Sight;
use crate::stop::Stop;

// The offsets of its bytes.
const RIGHT_DIGIT: usize = 0;
const LEFT_DIGIT: usize = 1;
/// The low four bits choose a row of the keypad, and any of the others enables its interrupt.
const KEYPAD_ROW: usize = 2;
const COUNTER: usize = 3;
const KEYPAD_KEY: usize = 4;
pub const SIZE: u32 = 8;

// Its bits of the Cause register.
const COUNTER_REQUEST: u32 = 1 << 10;
const KEYPAD_REQUEST: u32 = 1 << 11;
pub const REQUESTS: u32 = COUNTER_REQUEST | KEYPAD_REQUEST;
/// The counter interrupts once in this many instructions of user text.
const PERIOD: u64 = 30;

#[derive(Clone, Default)]
pub(super) struct Lab {
    held_key: Option<u8>,
    /// The count of user instructions at which the counter next interrupts.
    pub counter_due: Option<u64>,
}

impl Lab {
    fn read_keypad(&mut self, bytes: &[u8], bus: &mut Bus) -> Result<(), Stop> {
        let before = std::mem::replace(&mut self.held_key, bus.host.held_key()?);
        if self.held_key.is_some() && self.held_key != before && bytes[KEYPAD_ROW] >> 4 != 0 {
            bus.requests |= KEYPAD_REQUEST;
        }
        Ok(())
    }

    pub fn after_store(&mut self, bytes: &mut [u8], stored: std::ops::Range<usize>, bus: &mut Bus) -> Result<(), Stop> {
        bus.host.show(Sight::Digits([bytes[LEFT_DIGIT], bytes[RIGHT_DIGIT]]));
        if stored.contains(&KEYPAD_ROW) {
            self.read_keypad(bytes, bus)?;
            let in_row = self.held_key.filter(|key| 1 << (key / 4) == bytes[KEYPAD_ROW] & 0xf);
            bytes[KEYPAD_KEY] = in_row.map_or(0, |key| 1 << (key / 4) | 16 << (key % 4));
            bus.host.note_fruitless_poll();
        }
        if stored.contains(&COUNTER) {
            let is_on = bytes[COUNTER] != 0 && bus.wiring.has_handler;
            self.counter_due = is_on.then(|| self.counter_due.unwrap_or(bus.user_steps + PERIOD));
        }
        Ok(())
    }

    pub fn look_outside(&mut self, bytes: &[u8], bus: &mut Bus) -> Result<(), Stop> {
        if bytes[KEYPAD_ROW] >> 4 != 0 { self.read_keypad(bytes, bus) } else { Ok(()) }
    }

    pub fn advance(&mut self, bus: &mut Bus) {
        if self.counter_due.is_some_and(|due| due <= bus.user_steps) {
            self.counter_due = Some(bus.user_steps + PERIOD);
            bus.requests |= COUNTER_REQUEST;
        }
    }
}
