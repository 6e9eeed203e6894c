//! What has been typed on a page and not yet read. As at a terminal, it is one queue, whether the program goes on
//! to read keys or lines.

use std::collections::VecDeque;

/// A held key repeats faster than a slow game reads. Keeping only this many lets the game stop when the key is let go.
pub const MOST_REPEATS: usize = 4;
const MOST_WAITING: usize = 1 << 20;
const BACKSPACE: char = '\u{8}';

#[derive(Default)]
pub struct Typing {
    waiting: VecDeque<char>,
    /// The rest of a character that a program is reading a byte at a time.
    rest_of_key: Vec<u8>,
    /// The start of a line, which a read has taken and which still awaits its end.
    pub draft: String,
}

impl Typing {
    pub fn push(&mut self, text: &str) {
        self.waiting.extend(text.chars().take(MOST_WAITING - self.waiting.len()));
    }

    /// Adds a key that is being held down, unless enough of it are waiting already.
    pub fn repeat(&mut self, key: &str) {
        if self.waiting.iter().rev().take_while(|earlier| key.starts_with(**earlier)).count() < MOST_REPEATS {
            self.push(key);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// A character of Latin-1 is one key, as in MARS. Any other comes as its UTF-8, as from a terminal.
    pub fn next_key(&mut self) -> Option<u8> {
        if self.rest_of_key.is_empty() {
            let key = self.waiting.pop_front()?;
            self.rest_of_key =
                u8::try_from(key).map_or_else(|_| key.to_string().bytes().rev().collect(), |byte| vec![byte]);
        }
        self.rest_of_key.pop()
    }

    /// The next line with its end, if all of it has been typed.
    pub fn next_line(&mut self) -> Option<String> {
        loop {
            match self.waiting.pop_front()? {
                '\n' => return Some(std::mem::take(&mut self.draft) + "\n"),
                BACKSPACE => _ = self.draft.pop(),
                key if key.is_control() && key != '\t' => {}
                key => self.draft.push(key),
            }
        }
    }
}
