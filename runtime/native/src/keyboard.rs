//! Keys from the terminal, one at a time and unechoed, for the keyboard device.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use mipsc_core::host::Key;
use mipsc_core::play::MOST_REPEATS;

use crate::os::{Deferral, KeyMode};

/// A program can poll millions of times a second, and asking the system each time would be slow.
const ASKING_INTERVAL: Duration = Duration::from_micros(500);
const MOST_KEYS: usize = 4096;
const ESCAPE: u8 = 0x1b;

/// Keys that were typed and not yet read.
#[derive(Default)]
struct KeyQueue(VecDeque<u8>);

impl KeyQueue {
    fn push(&mut self, key: u8) {
        let repeats = self.0.iter().rev().take_while(|earlier| **earlier == key).count();
        if repeats < MOST_REPEATS && self.0.len() < MOST_KEYS {
            self.0.push_back(key);
        }
    }

    fn pop(&mut self) -> Option<u8> {
        self.0.pop_front()
    }

    /// Adds what a terminal sent. MARS passes on only characters, so the sequences of arrows and the like are dropped.
    fn push_typed(&mut self, mut bytes: &[u8]) {
        while let Some((&key, rest)) = bytes.split_first() {
            bytes = match (key, rest) {
                (ESCAPE, [b'[' | b'O', sequence @ ..]) => {
                    let last = sequence.iter().position(|byte| (0x40..0x7f).contains(byte));
                    last.map_or(&[][..], |last| &sequence[last + 1..])
                }
                _ => {
                    self.push(match key {
                        b'\r' => b'\n',
                        0x7f => 8,
                        _ => key,
                    });
                    rest
                }
            };
        }
    }
}

#[derive(Default)]
pub struct Keyboard {
    is_terminal: Option<bool>,
    /// The deferral comes second, so that Ctrl-C ends the process only after the terminal is restored.
    mode: Option<(KeyMode, Deferral)>,
    queue: KeyQueue,
    asked: Option<Instant>,
}

impl Keyboard {
    /// Only a terminal is ever not worth waiting for, so a run on a file or a pipe does not depend on timing.
    pub fn poll(&mut self) -> Key {
        if self.listen() { self.queue.pop().map_or(Key::NotYet, Key::Typed) } else { Key::FromInput }
    }

    /// Collects what has been typed, and says whether there is a terminal to type on.
    pub fn listen(&mut self) -> bool {
        let is_terminal = *self.is_terminal.get_or_insert_with(|| io::stdin().is_terminal());
        if is_terminal && self.asked.is_none_or(|asked| asked.elapsed() > ASKING_INTERVAL) {
            let (mode, _) = self.mode.get_or_insert_with(|| {
                let deferral = Deferral::start();
                (KeyMode::enter(), deferral)
            });
            self.queue.push_typed(&mode.typed());
            self.asked = Some(Instant::now());
        }
        is_terminal
    }

    /// Gives the terminal its echo and line editing back, until the next poll.
    pub fn release(&mut self) {
        (self.mode, self.asked) = (None, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_characters_arrive_and_a_held_key_does_not_pile_up() {
        let mut queue = KeyQueue::default();
        queue.push_typed(b"w\x1b[A\x1b[1;5C\x1bOPa\r\x7fddddddddd\x1b");
        assert_eq!(Vec::from(queue.0), b"wa\n\x08dddd\x1b");
    }
}
