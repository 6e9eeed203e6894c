//! The services that read the clock, sleep and play notes. They are also the natural moments to show a picture.

use std::time::Duration;

use super::{A0, A1, A2, A3};
use crate::host::{Moment, Note, Sight};
use crate::machine::Machine;
use crate::stop::Stop;

impl Machine<'_> {
    pub(super) fn read_clock(&mut self) -> Result<(), Stop> {
        self.present(Moment::Polling);
        self.host.note_fruitless_poll();
        let now = self.host.clock()?;
        self.memory.set_long(A0, now as u64);
        Ok(())
    }

    pub(crate) fn sleep(&mut self, milliseconds: u32) -> Result<(), Stop> {
        let milliseconds = (milliseconds as i32).max(0) as u32;
        self.present(Moment::Waiting(Some(Duration::from_millis(milliseconds.into()))));
        self.host.sleep(milliseconds)
    }

    /// A value that is out of range gets MARS's default.
    pub(super) fn play_note(&mut self, waits: bool) -> Result<(), Stop> {
        let part = |register, default| {
            u8::try_from(self.memory.get(register)).ok().filter(|part| *part < 128).unwrap_or(default)
        };
        let milliseconds = u32::try_from(self.memory.get(A1) as i32).unwrap_or(1000);
        self.host.show(Sight::Note(Note {
            pitch: part(A0, 60),
            milliseconds,
            instrument: part(A2, 0),
            volume: part(A3, 100),
        }));
        if waits { self.sleep(milliseconds) } else { Ok(()) }
    }
}
