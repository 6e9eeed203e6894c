//! The console, which prints each byte that is stored in its data word.
//!
//! A program that polls always finds it ready, and so prints at full speed. For one that takes its
//! interrupt, it is busy for as many instructions as in the simulator.

use super::bus::{Bus, CONTROL, DATA, ENABLED, READY};
use crate::stop::Stop;

#[derive(Clone, Default)]
pub(super) struct Console {
    /// The step at which it becomes ready again.
    pub busy_until: Option<u64>,
}

impl Console {
    pub fn after_store(&mut self, bytes: &mut [u8], offset: usize, before: &[u8], bus: &mut Bus) -> Result<(), Stop> {
        if offset == DATA {
            bus.host.output.write(&bytes[DATA..=DATA])?;
            let interrupts = bytes[CONTROL] & ENABLED != 0 && bus.wiring.has_handler;
            self.busy_until = interrupts.then_some(bus.steps + bus.wiring.console_delay);
        }
        bytes[CONTROL] = bytes[CONTROL] & !READY | u8::from(self.busy_until.is_none());
        bus.control_changed(before[CONTROL], bytes[CONTROL], bus.wiring.console);
        Ok(())
    }

    pub fn advance(&mut self, bytes: &mut [u8], bus: &mut Bus) {
        if self.busy_until.take_if(|until| *until <= bus.steps).is_some() {
            bytes[CONTROL] |= READY;
            if bytes[CONTROL] & ENABLED != 0 {
                bus.requests |= bus.wiring.console;
            }
        }
    }
}
