//! An assembled program: all that running it and explaining its faults need.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::dialect::{Rules, Simulator};
use crate::isa::{self, Op};
use crate::order::ByteOrder;
use crate::packed::Packed;

/// One word of text.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Word {
    pub address: u32,
    pub bits: u32,
    /// An index into [`Program::places`].
    pub place: u32,
    pub purpose: Purpose,
}

/// Why a word is in the program, which says what it means if the word raises an exception.
#[derive(Clone, Copy, PartialEq, Debug, Default, Serialize, Deserialize)]
pub enum Purpose {
    /// It does what its line of source says, and no more.
    #[default]
    Written,
    /// It is part of a division that first checks its divisor for zero.
    DivisorCheck,
    /// It is part of a multiplication that checks its product for overflow.
    ProductCheck,
    /// It stands for an instruction that uses a label which is not defined.
    UndefinedLabel,
}

/// Initialised data.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Chunk {
    pub address: u32,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// A line of source.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Place {
    /// An index into [`Program::files`], or `None` in start-up code and in the C library.
    pub file: Option<u32>,
    /// It counts from 1. It is 0 in the C library, and in the parts of an executable that have no lines.
    pub line: u32,
    pub text: String,
    /// Where the macro that holds this line was called.
    pub caller: Option<u32>,
    /// In compiler output, the `FILE:LINE` of C that this line comes from, if the compiler said.
    pub compiled_from: Option<String>,
}

impl Place {
    /// Whether it stands for all the parts of an executable that its debugging information does not cover.
    pub fn has_no_line(&self) -> bool {
        self.file.is_some() && self.line == 0
    }
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub address: u32,
}

/// What the directives after a label lay down.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub enum Contents {
    Bytes,
    Halves,
    Words,
    Singles,
    Doubles,
    Text { terminated: bool },
    Space,
    Mixed,
}

impl Contents {
    pub fn element_size(self) -> u32 {
        match self {
            Contents::Doubles => 8,
            Contents::Words | Contents::Singles | Contents::Mixed => 4,
            Contents::Halves => 2,
            Contents::Bytes | Contents::Text { .. } | Contents::Space => 1,
        }
    }

    /// Whether this could be the rest of the data before it.
    pub fn can_continue(self, before: Contents) -> bool {
        !matches!(self, Contents::Text { .. }) || before == Contents::Text { terminated: false } || self == before
    }
}

/// The data from one label to the next.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub address: u32,
    pub size: u32,
    pub contents: Contents,
    /// An index into [`Program::places`].
    pub place: u32,
}

/// A use of a label as a value. The machine words keep only the address, which does not say what it was made from.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Reference {
    /// The address of the last word of the instruction, or `None` if the use is in data.
    pub word: Option<u32>,
    pub label: u32,
}

/// A half-open range of addresses. The end may be 2³².
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Area {
    pub start: u64,
    pub end: u64,
}

impl Area {
    pub const fn new(start: u64, end: u64) -> Area {
        Area { start, end }
    }

    pub fn contains(self, address: u32) -> bool {
        (self.start..self.end).contains(&address.into())
    }
}

/// Where the C library is, in a program that uses it.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Linked {
    pub text: Area,
    /// The address of `errno`, which the library's other variables follow.
    pub variables: u32,
}

/// What Linux would tell an executable about itself.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Executable {
    /// Where its program headers are, and how many there are.
    pub headers: u32,
    pub header_count: u32,
    /// Whether it was built for processors from before 2008, on which a NaN is quiet if its top bit is clear.
    pub has_legacy_nans: bool,
}

/// The settings of MARS's Bitmap Display.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Display {
    pub columns: u32,
    pub rows: u32,
    /// The address of the top left unit.
    pub base: u32,
    /// The width and the height of one unit, of which only the ratio matters.
    pub unit: [u32; 2],
}

impl Display {
    pub const LARGEST_SIDE: u32 = 1024;

    pub fn area(&self) -> Area {
        Area::new(self.base.into(), u64::from(self.base) + 4 * u64::from(self.columns) * u64::from(self.rows))
    }

    pub fn is_possible(&self) -> bool {
        let mut sides = [self.columns, self.rows].into_iter().chain(self.unit);
        sides.all(|side| (1..=Display::LARGEST_SIDE).contains(&side))
            && self.base.is_multiple_of(4)
            && self.area().end <= 1 << 32
    }
}

/// The memory map.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub text: Area,
    pub kernel_text: Area,
    pub text_is_writable: bool,
    pub data_is_executable: bool,
    /// The part of the data segment that is mapped from the start. The heap maps more as it grows.
    pub data: Area,
    /// Where `.data` starts.
    pub data_start: u32,
    pub heap: Area,
    pub stack: Area,
    /// Kernel data, and device addresses where they are plain memory.
    pub other: Vec<Area>,
    /// The segments of an executable that can only be read, its text among them.
    pub read_only: Vec<Area>,
    /// Where the keyboard and console registers are, if they are on.
    pub devices: Option<u32>,
    pub display: Option<Display>,
    pub handler: u32,
    pub global_pointer: u32,
    pub stack_pointer: u32,
}

impl Layout {
    /// Whether areas with different permissions lie so close that they could share one large host page.
    /// That is so with the devices, and in MARS's compact layouts.
    pub fn is_fine_grained(&self) -> bool {
        self.devices.is_some() || self.data.start < 1 << 16
    }

    /// The memory that is readable and writable from start to end.
    pub fn plain(&self) -> impl Iterator<Item = Area> {
        [self.data, self.stack].into_iter().chain(self.other.iter().copied())
    }
}

/// What the file services and `.include` may reach.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
pub enum FileAccess {
    #[default]
    Anywhere,
    Within(#[serde(with = "path_bytes")] PathBuf),
    Nowhere,
}

/// Stores a path as bytes, because serde refuses one that is not UTF-8.
mod path_bytes {
    use std::path::{Path, PathBuf};

    use bstr::ByteVec;

    pub fn serialize<S: serde::Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&Vec::from_path_lossy(path))
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(input: D) -> Result<PathBuf, D::Error> {
        serde_bytes::deserialize(input).map(Vec::<u8>::into_path_buf_lossy)
    }
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct StoredPath(#[serde(with = "path_bytes")] pub PathBuf);

/// How a run is shown.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
pub struct Viewing {
    /// The picture is drawn if the output is a terminal.
    pub may_be_watched: bool,
    pub web: bool,
    /// If the program seems to draw, the address at which it most likely does.
    pub likely_base: Option<u32>,
    pub screenshot: Option<StoredPath>,
    /// The most instructions a second.
    pub speed: Option<u64>,
}

/// The options that matter at run time.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub seed: Option<u64>,
    pub max_steps: Option<u64>,
    pub timeout_micros: Option<u64>,
    pub max_output: Option<u64>,
    pub files: FileAccess,
    pub sanitize: bool,
    pub count: bool,
    pub no_warnings: bool,
    /// The names of the warnings that are turned off.
    pub allowed: Vec<String>,
    pub viewing: Viewing,
    /// The optional instructions of the host that an executable was built to use.
    pub processor_features: Vec<String>,
    /// The run stops every so often for interrupts, pictures or the speed limit. The assembler decides this.
    pub is_sliced: bool,
}

impl Settings {
    pub fn warns_of(&self, name: &str) -> bool {
        !self.no_warnings && self.allowed.iter().all(|allowed| allowed != name)
    }

    /// Whether native code has to count its instructions.
    pub fn counts_steps(&self) -> bool {
        self.count || self.has_budget()
    }

    /// Whether native code has to leave once it has run a given number of instructions.
    pub fn has_budget(&self) -> bool {
        self.max_steps.is_some() || self.is_sliced
    }
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Program {
    pub simulator: Simulator,
    /// Whether the dialect was named rather than detected.
    pub faithful: bool,
    /// Whether any of its files is the output of gcc or clang.
    pub is_compiled: bool,
    /// The positions in `files` of those that hold instructions which no compiler wrote.
    pub hand_written: Vec<u32>,
    /// If it was loaded from a Linux executable, and not assembled.
    pub executable: Option<Executable>,
    pub order: ByteOrder,
    /// Whether it was taken for MARS's with nothing to rule SPIM out.
    pub could_be_spims: bool,
    pub library: Option<Linked>,
    pub delay_slots: bool,
    pub layout: Layout,
    pub settings: Settings,
    pub entry: u32,
    /// The instructions, in order of address.
    pub text: Vec<Word>,
    pub data: Vec<Chunk>,
    pub files: Vec<String>,
    pub places: Packed<Vec<Place>>,
    /// The labels, in order of address.
    pub symbols: Vec<Symbol>,
    /// In order of address.
    pub variables: Vec<Variable>,
    pub references: Vec<Reference>,
}

/// A name from outside, such as a file's, on one line. Whatever could steer a terminal or start a line is escaped.
pub fn printable(name: &str) -> String {
    let is_layout = |character| matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let show = |character: char| match character.is_control() || is_layout(character) {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    name.chars().map(show).collect()
}

impl Program {
    pub fn rules(&self) -> Rules {
        let rules = if self.faithful { Rules::faithful(self.simulator) } else { Rules::detected(self.simulator) };
        let rules = if self.could_be_spims { rules.also_for_spim() } else { rules };
        let rules = if self.is_compiled { rules.for_compiled_code() } else { rules };
        let rules = self.executable.map_or(rules, |executable| rules.for_executable(executable.has_legacy_nans));
        if self.library.is_some() { rules.with_library() } else { rules }
    }

    /// The position in [`Program::text`] of the word at `address`.
    #[inline]
    pub fn index_of(&self, address: u32) -> Option<usize> {
        let guess = (address.wrapping_sub(self.text.first()?.address) / 4) as usize;
        if self.text.get(guess).is_some_and(|word| word.address == address) {
            return Some(guess);
        }
        self.text.binary_search_by_key(&address, |word| word.address).ok()
    }

    /// The instruction that was assembled at `address`.
    pub fn op_at(&self, address: u32) -> Option<Op> {
        Some(isa::decode(self.text[self.index_of(address)?].bits, address))
    }

    pub fn is_library(&self, address: u32) -> bool {
        self.library.is_some_and(|library| library.text.contains(address))
    }

    /// Whether the word at this position in the text is a C compiler's, or mipsc's own in a program that has such words.
    pub fn is_compiler_output(&self, index: usize) -> bool {
        let file = || self.places[self.text[index].place as usize].file;
        self.is_wholly_compiled() || (self.is_compiled && file().is_none_or(|file| !self.hand_written.contains(&file)))
    }

    pub fn is_wholly_compiled(&self) -> bool {
        self.is_compiled && self.hand_written.is_empty()
    }

    /// The word of initialised data at an address.
    pub fn initial_word(&self, address: u32) -> Option<u32> {
        Some(self.order.word(*self.initial_bytes(address)?.first_chunk()?))
    }

    /// What the data holds at the start, from an address to the end of its chunk.
    pub fn initial_bytes(&self, address: u32) -> Option<&[u8]> {
        let mut rest =
            self.data.iter().filter_map(|chunk| chunk.bytes.get(address.checked_sub(chunk.address)? as usize..));
        rest.find(|bytes| !bytes.is_empty())
    }

    pub fn purpose_of(&self, address: u32) -> Purpose {
        self.index_of(address).map_or(Purpose::Written, |index| self.text[index].purpose)
    }

    /// Whether something can happen between two instructions: an interrupt, a picture, or a wait for the speed limit.
    pub fn needs_slices(&self) -> bool {
        let (layout, viewing) = (&self.layout, &self.settings.viewing);
        // This is `mtc0` to Compare, from any register.
        let sets_alarm =
            || self.rules().count_register_ticks && self.text.iter().any(|word| word.bits & 0xffe0_ffff == 0x4080_5800);
        let is_watched = viewing.web || (viewing.may_be_watched && layout.display.is_some());
        is_watched || viewing.speed.is_some() || (layout.devices.is_some() && self.has_handler()) || sets_alarm()
    }

    pub fn has_handler(&self) -> bool {
        self.index_of(self.layout.handler).is_some()
    }

    /// The line that holds the instruction at `address`, then each macro call around it.
    pub fn places_of(&self, address: u32) -> impl Iterator<Item = &Place> {
        let innermost = self.index_of(address).map(|index| &self.places[self.text[index].place as usize]);
        std::iter::successors(innermost, |place| Some(&self.places[place.caller? as usize]))
    }

    /// The line, outside any macro, that produced the instruction at `address`.
    pub fn place_of(&self, address: u32) -> Option<&Place> {
        self.places_of(address).last()
    }

    /// Names a line as `FILE:LINE`.
    pub fn describe(&self, place: &Place) -> String {
        match place.file {
            Some(file) if place.line == 0 => printable(&self.files[file as usize]),
            Some(file) => format!("{}:{}", printable(&self.files[file as usize]), place.line),
            None if place.line == 0 => "the C library".to_owned(),
            None => "the start-up code".to_owned(),
        }
    }

    /// The line at an index into [`Program::places`], with the macro calls around it, as a report shows them.
    pub fn excerpt(&self, place: u32) -> String {
        let outward = |place: &&Place| Some(&self.places[place.caller? as usize]);
        let places: Vec<&Place> = std::iter::successors(Some(&self.places[place as usize]), outward).collect();
        let show = |(depth, place): (usize, &&Place)| {
            let line: String = place.text.chars().map(|part| if part.is_control() { ' ' } else { part }).collect();
            let has_text = place.file.is_some() && !line.is_empty();
            let source = if has_text { format!("{:>6} | {}\n", place.line, line.trim()) } else { String::new() };
            let origin = place
                .compiled_from
                .as_ref()
                .map(|origin| format!("       = compiled from {origin}\n"))
                .unwrap_or_default();
            format!(
                "  --> {}{}\n{source}{origin}",
                self.describe(place),
                if depth == 0 { "" } else { " (inside the macro)" }
            )
        };
        places.iter().rev().enumerate().map(show).collect()
    }

    /// `FILE:LINE` for an instruction, or else its address.
    pub fn locate(&self, address: u32) -> String {
        match self.place_of(address) {
            Some(place) if place.has_no_line() => self.name_of(address),
            Some(place) => self.describe(place),
            None => format!("{address:#010x}"),
        }
    }

    /// The position in [`Program::files`] and the line of the instruction at an address, if it has those.
    pub fn line_of(&self, address: u32) -> Option<(u32, u32)> {
        self.place_of(address).filter(|place| place.line > 0).and_then(|place| Some((place.file?, place.line)))
    }

    /// Whether the instruction at `address` is one that mipsc supplied: start-up code or the C library.
    pub fn is_startup(&self, address: u32) -> bool {
        self.place_of(address).is_some_and(|place| place.file.is_none())
    }

    pub fn symbol(&self, name: &str) -> Option<u32> {
        self.symbols.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.address)
    }

    /// The first of the nearest labels at or before `address`.
    pub fn symbol_before(&self, address: u32) -> Option<&Symbol> {
        let nearest = self.symbols[..self.symbols.partition_point(|symbol| symbol.address <= address)].last()?;
        self.symbols.get(self.symbols.partition_point(|symbol| symbol.address < nearest.address))
    }

    /// `label`, `label+8`, or the bare address if no label is near.
    pub fn name_of(&self, address: u32) -> String {
        match self.symbol_before(address) {
            Some(symbol) if symbol.address == address => symbol.name.clone(),
            Some(symbol) if address - symbol.address < 1 << 16 => {
                format!("{}+{}", symbol.name, address - symbol.address)
            }
            _ => format!("{address:#010x}"),
        }
    }
}
