//! What MARS's Bitmap Display shows. It is read from guest memory when it is wanted, so drawing is only storing.

use crate::memory::{Memory, PAGE};
use crate::program::Display;

#[derive(Clone, PartialEq, Debug)]
pub struct Picture {
    pub columns: u32,
    pub rows: u32,
    /// Red, green and blue for each unit, row by row from the top left.
    pub rgb: Vec<u8>,
}

impl Picture {
    /// Each unit is one word, `0x00RRGGBB`. A part of the display that is not the program's memory is black.
    pub fn capture(display: &Display, memory: &Memory) -> Picture {
        let (area, mut rgb) = (display.area(), Vec::new());
        let mut start = area.start;
        while start < area.end {
            let size = (area.end.min((start / PAGE + 1) * PAGE) - start) as usize;
            match memory.bytes(start as u32, size) {
                Ok(bytes) => {
                    let units = bytes.as_chunks().0.iter().map(|&unit| memory.order.word(unit).to_be_bytes());
                    rgb.extend(units.flat_map(|[_, red, green, blue]| [red, green, blue]))
                }
                Err(_) => rgb.resize(rgb.len() + size / 4 * 3, 0),
            }
            start += size as u64;
        }
        Picture { columns: display.columns, rows: display.rows, rgb }
    }

    pub fn colour(&self, column: u32, row: u32) -> [u8; 3] {
        self.rgb.as_chunks().0[(row * self.columns + column) as usize]
    }
}
