//! The picture in a terminal. Each character is an upper half block, whose two colours make two square units.
//!
//! The picture stays at the top, and the program's own output scrolls in the lines below it.

use std::fmt::Write;

use mipsc_core::host::{Host, Stream};
use mipsc_core::picture::Picture;
use mipsc_core::program::Display;

use crate::host::System;
use crate::os;

/// The fewest lines that are left for the program's output, and how many it gets before the picture is enlarged.
const FEWEST_TEXT_LINES: u32 = 2;
const ROOMY_TEXT_LINES: u32 = 6;
const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
const PLAIN: &str = "\x1b[0m";
const SCROLL_EVERYTHING: &str = "\x1b[r";

type Colour = [u8; 3];

/// How the picture lies in a terminal of one size.
#[derive(Clone, Copy, PartialEq)]
struct Fit {
    terminal: (u32, u32),
    /// How many half blocks wide and high one unit is.
    scale: [u32; 2],
    columns: u32,
    lines: u32,
}

impl Fit {
    /// The largest that leaves room for text. If even the smallest is too large, the picture is cut off.
    fn new(display: &Display, terminal @ (width, height): (u32, u32)) -> Fit {
        let scaled = |scale: [u32; 2]| Fit {
            terminal,
            scale,
            columns: display.columns * scale[0],
            lines: (display.rows * scale[1]).div_ceil(2),
        };
        let shape = display.unit.map(|side| side / display.unit[0].min(display.unit[1]));
        let enlarged = (1..).map(|times| scaled(shape.map(|side| side * times)));
        let largest = enlarged.take_while(|fit| fit.columns <= width && fit.lines + ROOMY_TEXT_LINES <= height).last();
        let fit = largest.unwrap_or(scaled([1, 1]));
        Fit { columns: fit.columns.min(width), lines: fit.lines.min(height.saturating_sub(FEWEST_TEXT_LINES)), ..fit }
    }
}

fn is_set_to(name: &str, value: &str) -> bool {
    std::env::var_os(name).is_some_and(|found| found == value)
}

/// Writes half blocks, and says each colour only when it changes.
struct Pen {
    upper_and_lower: [Option<Option<Colour>>; 2],
    has_true_colour: bool,
}

impl Pen {
    fn new() -> Pen {
        // macOS's Terminal knows only 256 colours.
        Pen { upper_and_lower: [None; 2], has_true_colour: !is_set_to("TERM_PROGRAM", "Apple_Terminal") }
    }

    /// A half with no colour is below the picture's last row.
    fn paint(&mut self, text: &mut String, colours: [Option<Colour>; 2]) {
        // The terminal's codes for a character's own colour start with 3, and those for its background with 4.
        for ((held, colour), layer) in self.upper_and_lower.iter_mut().zip(colours).zip([3, 4]) {
            _ = match colour {
                _ if held.replace(colour) == Some(colour) => continue,
                None => write!(text, "\x1b[{layer}9m"),
                Some([red, green, blue]) if self.has_true_colour => {
                    write!(text, "\x1b[{layer}8;2;{red};{green};{blue}m")
                }
                Some(colour) => {
                    let [red, green, blue] = colour.map(|part| part.saturating_sub(35) / 40);
                    write!(text, "\x1b[{layer}8;5;{}m", 16 + 36 * red + 6 * green + blue)
                }
            };
        }
        text.push('▀');
    }
}

/// A picture as lines of text, to be printed among other output. One that is too wide is thinned to fit.
pub fn as_text(picture: &Picture) -> String {
    let step = picture.columns.div_ceil(os::terminal_size().map_or(80, |(width, _)| width));
    let mut text = String::new();
    for upper in (0..picture.rows).step_by(2 * step as usize) {
        let mut pen = Pen::new();
        for column in (0..picture.columns).step_by(step as usize) {
            pen.paint(
                &mut text,
                [upper, upper + step].map(|row| (row < picture.rows).then(|| picture.colour(column, row))),
            );
        }
        text += PLAIN;
        text.push('\n');
    }
    text
}

pub struct Terminal {
    display: Display,
    fit: Fit,
    /// The upper and lower colour of each character that is on the screen now.
    cells: Vec<Option<[Option<Colour>; 2]>>,
}

fn print(text: &str) {
    _ = System::default().write(Stream::Output, text.as_bytes());
}

impl Terminal {
    /// Makes room for the picture, if the terminal can show all of it.
    pub fn fitting(display: &Display) -> Option<Terminal> {
        let fit = Fit::new(display, os::terminal_size().filter(|_| !is_set_to("TERM", "dumb"))?);
        if fit.columns < display.columns || 2 * fit.lines < display.rows {
            return None;
        }
        let mut terminal = Terminal { display: *display, fit, cells: Vec::new() };
        terminal.lay_out();
        Some(terminal)
    }

    /// Scrolls what was on the screen into the terminal's history, and keeps later text below the picture.
    fn lay_out(&mut self) {
        let Fit { terminal: (_, height), columns, lines, .. } = self.fit;
        self.cells = vec![None; (columns * lines) as usize];
        let (blank, first) = ("\n".repeat(height as usize), lines + 1);
        print(&format!("{SCROLL_EVERYTHING}\x1b[{height}H{blank}\x1b[{first};{height}r\x1b[{first}H"));
    }

    /// Draws only the characters that have changed.
    pub fn draw(&mut self, picture: &Picture) {
        if let Some(size) = os::terminal_size().filter(|size| *size != self.fit.terminal) {
            self.fit = Fit::new(&self.display, size);
            self.lay_out();
        }
        let Fit { scale, columns, lines, .. } = self.fit;
        let (mut text, mut cursor, mut pen) = (String::new(), None, Pen::new());
        for (line, column) in (0..lines).flat_map(|line| (0..columns).map(move |column| (line, column))) {
            let rows = [2 * line, 2 * line + 1].map(|half| half / scale[1]);
            let colours = rows.map(|row| (row < picture.rows).then(|| picture.colour(column / scale[0], row)));
            if self.cells[(line * columns + column) as usize].replace(colours) == Some(colours) {
                continue;
            }
            if cursor.replace((line, column + 1)) != Some((line, column)) {
                _ = write!(text, "\x1b[{};{}H", line + 1, column + 1);
            }
            pen.paint(&mut text, colours);
        }
        if !text.is_empty() {
            print(&format!("{SAVE_CURSOR}{PLAIN}{text}{PLAIN}{RESTORE_CURSOR}"));
        }
    }
}

impl Drop for Terminal {
    /// The last picture stays on the screen, and scrolls away like any other output.
    fn drop(&mut self) {
        print(&format!("{SAVE_CURSOR}{SCROLL_EVERYTHING}{RESTORE_CURSOR}"));
    }
}
