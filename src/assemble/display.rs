//! The settings of MARS's Bitmap Display, as games state them in their opening comments.
//!
//! A user of MARS has to set the display by hand, so a game tells its reader what to choose. The usual
//! form repeats the window's five labels, but the spelling varies, so this reads words and not lines.

use mipsc_core::program::Display;

/// Settings come near the top of a file, though often after a long introduction or the data.
const OPENING_LINES: usize = 300;
const GLOBAL_DATA: u32 = 0x1000_0000;
const GLOBAL_POINTER: u32 = 0x1000_8000;
const STATIC_DATA: u32 = 0x1001_0000;
const HEAP: u32 = 0x1004_0000;
const MEMORY_MAP: u32 = 0xffff_0000;
/// Words that may stand between a label and its value.
const FILLERS: [&str; 14] =
    ["in", "pixels", "pixel", "px", "to", "is", "of", "set", "should", "must", "be", "both", "at", "are"];

#[derive(Clone, Copy, PartialEq, Debug)]
enum Word<'a> {
    Text(&'a str),
    Number(u32),
}

/// Cuts lower-case text into words and numbers, so that `16px` and `128x128` come apart too.
fn words(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    for mut run in text.split(|character: char| !character.is_ascii_alphanumeric()) {
        if let Some(Ok(number)) = run.strip_prefix("0x").map(|digits| u32::from_str_radix(digits, 16)) {
            words.push(Word::Number(number));
            continue;
        }
        while let Some(first) = run.chars().next() {
            let end = run.find(|next: char| next.is_ascii_digit() != first.is_ascii_digit()).unwrap_or(run.len());
            words.push(run[..end].parse().map_or(Word::Text(&run[..end]), Word::Number));
            run = &run[end..];
        }
    }
    words
}

fn named_base(words: &[Word]) -> Option<u32> {
    match words {
        [Word::Text("gp"), ..] | [Word::Text("global"), Word::Text("pointer"), ..] => Some(GLOBAL_POINTER),
        [Word::Text("global"), ..] => Some(GLOBAL_DATA),
        [Word::Text("static"), ..] => Some(STATIC_DATA),
        [Word::Text("heap"), ..] => Some(HEAP),
        [Word::Text("mmio"), ..] | [Word::Text("memory"), Word::Text("map"), ..] => Some(MEMORY_MAP),
        _ => None,
    }
}

/// The address that MARS's menu of bases means by a name such as `heap` or `$gp`, in lower case.
pub fn display_base(name: &str) -> Option<u32> {
    let words = words(name);
    named_base(&words).filter(|_| words.len() == 1)
}

/// The base in the next few words. A number wins over a name, which games sometimes get wrong.
fn base_in(words: &[Word], reach: usize) -> Option<u32> {
    let is_address = |number: &u32| *number >= GLOBAL_DATA && number.is_multiple_of(4);
    let number = |word: &Word| if let Word::Number(number) = *word { Some(number).filter(is_address) } else { None };
    let near = &words[..words.len().min(reach)];
    near.iter().find_map(number).or_else(|| (0..near.len()).find_map(|start| named_base(&words[start..])))
}

/// Reads `width and height in pixels: 8`, `height = 16`, `size 64 x 32` and the like, as a width and a height.
fn size_in(words: &[Word]) -> [Option<u32>; 2] {
    let mut is_named = [false; 2];
    for (position, word) in words.iter().enumerate() {
        match *word {
            Word::Text("width" | "w") => is_named[0] = true,
            Word::Text("height" | "heigth" | "hight" | "h") => is_named[1] = true,
            Word::Text("size" | "dimensions") => is_named = [true; 2],
            Word::Text(text) if FILLERS.contains(&text) || ["and", "x", "unit", "display"].contains(&text) => {}
            Word::Text(_) => break,
            Word::Number(first) => {
                return match words[position + 1..] {
                    [Word::Text("x" | "by"), Word::Number(second), ..] => [Some(first), Some(second)],
                    [Word::Number(second), ..] if is_named == [true; 2] && second <= Display::LARGEST_SIDE => {
                        [Some(first), Some(second)]
                    }
                    _ => is_named.map(|is_named| is_named.then_some(first)),
                };
            }
        }
    }
    [None; 2]
}

/// What the comments state. Each size is a width and a height in the pixels of MARS's window.
#[derive(Default)]
struct Stated {
    unit: [Option<u32>; 2],
    window: [Option<u32>; 2],
    base: Option<u32>,
}

fn read(words: &[Word]) -> Stated {
    let (mut stated, mut last_subject) = (Stated::default(), None);
    for (position, word) in words.iter().enumerate() {
        let rest = &words[position + 1..];
        let (is_unit, size) = match (*word, rest) {
            (Word::Text("unit" | "units"), _) => (true, size_in(rest)),
            // In "Bitmap Display: unit width 8", the size is the unit's.
            (Word::Text("display" | "screen" | "bitmap"), [Word::Text("unit"), ..] | [Word::Text("display"), ..]) => {
                continue;
            }
            (Word::Text("display" | "screen" | "bitmap"), _) => (false, size_in(rest)),
            // "Unit width 8, height 8" names its subject once.
            (Word::Text("height"), _)
                if let Some((is_unit, at)) = last_subject
                    && position <= at + 7 =>
            {
                (is_unit, size_in(&words[position..]))
            }
            (Word::Text("base"), _) => {
                stated.base = stated.base.or(base_in(rest, 8));
                continue;
            }
            // The five values alone, in the window's order.
            (
                Word::Number(a @ 1..=32),
                &[Word::Number(b @ 1..=32), Word::Number(c @ 64..), Word::Number(d @ 64..), ..],
            ) if let base @ Some(_) = base_in(&rest[3..], 1) => {
                return Stated { unit: [Some(a), Some(b)], window: [Some(c), Some(d)], base };
            }
            _ => continue,
        };
        last_subject = Some((is_unit, position));
        let known = if is_unit { &mut stated.unit } else { &mut stated.window };
        *known = [known[0].or(size[0]), known[1].or(size[1])];
    }
    stated
}

/// The base that the code itself suggests, for a game that leaves it out.
fn base_in_code(source: &str) -> Option<u32> {
    let lower = source.to_ascii_lowercase();
    let written =
        [GLOBAL_POINTER, HEAP, STATIC_DATA, GLOBAL_DATA].into_iter().find(|base| lower.contains(&format!("{base:#x}")));
    written.or_else(|| uses_global_pointer(source).then_some(GLOBAL_POINTER))
}

fn uses_global_pointer(source: &str) -> bool {
    source.contains("$gp") && source.lines().filter_map(|line| line.split('#').next()).any(|code| code.contains("$gp"))
}

/// The display that a source file asks for, if it does.
pub fn stated_in(source: &str) -> Option<Display> {
    let comments = source.lines().take(OPENING_LINES).filter_map(|line| Some(line.split_once('#')?.1));
    let text = comments.collect::<Vec<&str>>().join(" ").to_ascii_lowercase();
    if !text.contains("display") && !text.contains("bitmap") {
        return None;
    }
    let Stated { unit, window, base } = read(&words(&text));
    let [has_unit, has_window] = [unit, window].map(|size| size != [None; 2]);
    // Other programs speak of a display's width too, so one sign is not enough.
    let signs = [has_unit, has_window, base.is_some(), text.contains("bitmap")];
    if !(has_unit || has_window) || signs.into_iter().filter(|sign| *sign).count() < 2 {
        return None;
    }
    let both = |[width, height]: [Option<u32>; 2]| Some([width.or(height)?, height.or(width)?]);
    // What is left out is as MARS starts.
    let (unit, window) = (both(unit).unwrap_or([1, 1]), both(window).unwrap_or([512, 256]));
    let base = base.or_else(|| base_in_code(source)).unwrap_or(STATIC_DATA);
    let display =
        Display { columns: window[0].checked_div(unit[0])?, rows: window[1].checked_div(unit[1])?, base, unit };
    display.is_possible().then_some(display)
}

/// If a program looks as if it draws, where it most likely does. It must have colours, and something to put them on.
pub fn likely_base(source: &str) -> Option<u32> {
    let colours = source.match_indices("0x").filter(|(start, _)| {
        let digits = &source[start + 2..];
        let length = digits.bytes().take_while(u8::is_ascii_hexdigit).count();
        length == 6 || (length == 8 && digits.starts_with("00") && !digits.starts_with("0040"))
    });
    let colours = colours.take(2).count();
    // Hand-written code has little other use for `$gp`, so beside that one sign of colour is enough.
    if uses_global_pointer(source) {
        let speaks_of_colour =
            || ["color", "colour", "pixel"].iter().any(|word| source.to_ascii_lowercase().contains(word));
        return (colours > 0 || speaks_of_colour()).then_some(GLOBAL_POINTER);
    }
    let has_surface = |lower: String| {
        ["bitmap display", "0x10008000", "0x10040000", "framebuffer", "pixel"].iter().any(|sign| lower.contains(sign))
    };
    (colours == 2 && has_surface(source.to_ascii_lowercase())).then(|| base_in_code(source).unwrap_or(STATIC_DATA))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stated(comment: &str) -> Option<String> {
        let source: String = comment.lines().map(|line| format!("# {line}\r\n")).collect();
        stated_in(&source).map(|display| format!("{}x{}@{:#x}", display.columns, display.rows, display.base))
    }

    #[test]
    fn settings_are_read_however_they_are_spelt() {
        for (comment, expected) in [
            (
                "Bitmap Display Configuration:\n- Unit width in pixels: 8\n- Unit height in pixels: 4\n\
                 - Display width in pixels: 256\n- Display height in pixels: 512\n- Base Address for Display: 0x10008000 ($gp)",
                "32x128@0x10008000",
            ),
            (
                "UNIT WIDTH....16px #\nUNIT HEIGHT....16px #\nDISPLAY WIDTH 512\nDISPLAY HEIGHT 256\nBASE ADDRESS (static data)",
                "32x16@0x10010000",
            ),
            (
                "Set unit width/height to 4, display width/height to 512,\nand base address to heap.",
                "128x128@0x10040000",
            ),
            (
                "Bitmap Display: Unit Width = 32, Unit Height = 16\nDisplay Width = 256, height = 128\nbase = global data",
                "8x8@0x10000000",
            ),
            (
                "unit width 2 (do not change)\nunit height 2\ndisplay width 64\ndisplay height 64\nbase address: heap (0x10008000)",
                "32x32@0x10008000",
            ),
            ("Bitmap display: 8-8-512-256-$gp", "64x32@0x10008000"),
            ("Set the bitmap display to 128 x 128, with its base address at 0xffff0000", "128x128@0xffff0000"),
            ("Bitmap: unit width and height 2, display size 256x128", "128x64@0x10010000"),
        ] {
            assert_eq!(stated(comment).as_deref(), Some(expected), "{comment}");
        }
    }

    #[test]
    fn other_talk_of_displays_is_no_setting() {
        for comment in [
            "display 10 numbers in base 16",
            "the display width is 80",
            "reads a bitmap file",
            "unit width 0, display width 256",
            "bitmap display width 99999, unit width 1",
        ] {
            assert_eq!(stated(comment), None, "{comment}");
        }
    }
}
