//! `signal.h`. No signal comes from outside, so a handler runs only when the program raises its own.

use super::call::{Call, Errno, Function};
use crate::library_state::SignalAction;
use crate::signals::{ALL, DEFAULT, IGNORE, ONCE, UNCATCHABLE, take_default_action};
use crate::stop::Stop;

const SET_SIZE: u32 = 128;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "signal bsd_signal" => c.set_handler(0)?,
    // The headers call this under `-std=c99` and its like.
    "__sysv_signal sysv_signal" => c.set_handler(ONCE)?,
    "sigaction" => c.set_action()?,
    "sigemptyset" => c.fill(c.arg(0), 0, SET_SIZE).map(|_| 0)?,
    "sigfillset" => c.fill(c.arg(0), 0xff, SET_SIZE).map(|_| 0)?,
    "sigaddset" => c.add_to_set()?,
    // `raise` is in assembly, because it has to call the handler.
    "raise.handler" => c.deliver()?,
];

impl Call<'_, '_> {
    /// Gives the old action of the signal that is the first argument, unless that cannot have the `new` one.
    fn exchange(&mut self, new: Option<SignalAction>) -> Option<SignalAction> {
        let number = Some(self.arg(0)).filter(|number| ALL.contains(number))?;
        let actions = &mut self.machine.services.library.signal_actions;
        match new {
            Some(_) if UNCATCHABLE.contains(&number) => None,
            Some(new) => Some(actions.insert(number, new).unwrap_or_default()),
            None => Some(actions.get(&number).copied().unwrap_or_default()),
        }
    }

    fn set_handler(&mut self, flags: u32) -> Result<i32, Stop> {
        let old = self.exchange(Some(SignalAction { handler: self.arg(1), flags }));
        self.or_minus_one(old.map(|old| old.handler as i32).ok_or(Errno::INVALID))
    }

    fn set_action(&mut self) -> Result<i32, Stop> {
        let new = match self.arg(1) {
            0 => None,
            address => Some(SignalAction { flags: self.word(address)?, handler: self.word(address.wrapping_add(4))? }),
        };
        let Some(old) = self.exchange(new) else { return self.fail(Errno::INVALID, -1) };
        if self.arg(2) != 0 {
            self.store_words(self.arg(2), &[old.flags, old.handler])?;
            self.fill(self.arg(2).wrapping_add(8), 0, SET_SIZE)?;
        }
        Ok(0)
    }

    fn add_to_set(&mut self) -> Result<i32, Stop> {
        if !ALL.contains(&self.arg(1)) {
            return self.fail(Errno::INVALID, -1);
        }
        let bit = self.arg(1) - 1;
        let address = self.arg(0).wrapping_add(bit / 32 * 4);
        self.store_word(address, self.word(address)? | 1 << bit % 32).map(|()| 0)
    }

    /// Gives the handler to call, or else the result of `raise`.
    fn deliver(&mut self) -> Result<i32, Stop> {
        let number = self.arg(0);
        let Some(action) = self.exchange(None) else {
            return if number == 0 { Ok(0) } else { self.fail(Errno::INVALID, -1) };
        };
        match action.handler {
            IGNORE => Ok(0),
            DEFAULT => take_default_action(number).map(|()| 0),
            handler => {
                self.exchange((action.flags & ONCE != 0).then(SignalAction::default));
                Ok(handler as i32)
            }
        }
    }
}
