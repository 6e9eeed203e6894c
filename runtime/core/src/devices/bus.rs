//! What a device can reach, and the two words that the keyboard and the console each have.

use crate::dialect::Wiring;
use crate::host::JournalledHost;
use crate::input::Input;

/// The offsets of a control word and of the data word after it.
pub const CONTROL: usize = 0;
pub const DATA: usize = 4;
/// The bits of a control word: the device is ready, and it may interrupt.
pub const READY: u8 = 1;
pub const ENABLED: u8 = 2;

pub(crate) struct Bus<'a> {
    pub input: &'a mut Input,
    pub host: &'a mut JournalledHost,
    pub wiring: Wiring,
    /// The interrupts that have been asked for and not yet taken, as bits of the Cause register.
    pub requests: u32,
    /// How many instructions have run in all, and outside kernel text. Devices measure time in these,
    /// so that a replay is interrupted at the same places.
    pub steps: u64,
    pub user_steps: u64,
}

impl Bus<'_> {
    /// Follows a store that changed a control word's low byte from `before` to `after`.
    pub(super) fn control_changed(&mut self, before: u8, after: u8, request: u32) {
        if after & ENABLED == 0 || after & READY == 0 {
            self.requests &= !request;
        } else if before & ENABLED == 0 && self.wiring.enabling_interrupts {
            self.requests |= request;
        }
    }
}
