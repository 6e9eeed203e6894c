//! The line of source behind each instruction, from DWARF.

use std::path::{Path, PathBuf};

use gimli::{Dwarf, Unit};
use mipsc_core::program::{Place, Word};
use rustc_hash::FxHashMap;

use super::{File, Section, section};
use crate::source::Sources;
use crate::{Includer, encoding, limits};

/// How much of a line of source is kept.
const LONGEST_LINE: usize = 200;

struct Placer<'a> {
    text: &'a mut [Word],
    sources: &'a mut Sources,
    includer: Includer<'a>,
    /// How many more bytes of source may be read.
    allowance: usize,
    files: FxHashMap<PathBuf, u32>,
    numbers: FxHashMap<(u32, u32), u32>,
    places: Vec<Place>,
}

/// Gives each word its place, and adds the files that those are in. The first place is that of words with no line.
pub(super) fn place(file: &File, text: &mut [Word], sources: &mut Sources, includer: Includer) -> Vec<Place> {
    let unknown = Place { file: Some(0), line: 0, text: String::new(), caller: None, compiled_from: None };
    let mut placer = Placer {
        text,
        sources,
        includer,
        allowance: limits::SOURCE_BYTES,
        files: FxHashMap::default(),
        numbers: FxHashMap::default(),
        places: vec![unknown],
    };
    let empty = Section::new(&[], gimli::RunTimeEndian::Little);
    let load = |id: gimli::SectionId| Ok::<_, gimli::Error>(section(file, id.name()).map_or(empty, |(_, bytes)| bytes));
    if let Ok(dwarf) = Dwarf::load(load) {
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            dwarf.unit(header).ok().and_then(|unit| placer.add_unit(&dwarf, &unit));
        }
    }
    placer.places
}

impl Placer<'_> {
    fn add_unit(&mut self, dwarf: &Dwarf<Section>, unit: &Unit<Section>) -> Option<()> {
        let text_of = |value| dwarf.attr_string(unit, value).ok().map(|text| text.to_string_lossy().into_owned());
        let folder =
            PathBuf::from(unit.comp_dir.map(|folder| folder.to_string_lossy().into_owned()).unwrap_or_default());
        let mut files = FxHashMap::default();
        let mut rows = unit.line_program.clone()?.rows();
        let mut open: Option<(u64, u32)> = None;
        while let Some((header, row)) = rows.next_row().ok()? {
            if let Some((start, place)) = open.take() {
                self.cover(start, row.address(), place);
            }
            let Some((entry, line)) = row.file(header).zip(row.line()).filter(|_| !row.end_sequence()) else {
                continue;
            };
            let file = *files.entry(row.file_index()).or_insert_with(|| {
                let own_folder = entry.directory(header).and_then(text_of).unwrap_or_default();
                self.add_file(&folder, &folder.join(own_folder).join(text_of(entry.path_name()).unwrap_or_default()))
            });
            open = Some((row.address(), self.add_place(file, line.get().try_into().ok()?)));
        }
        Some(())
    }

    /// A file is named as the compiler was given it. Its text is there only if it is still where it was then.
    fn add_file(&mut self, folder: &Path, path: &Path) -> u32 {
        if let Some(&known) = self.files.get(path) {
            return known;
        }
        let bytes = (self.allowance > 0).then(|| (self.includer)(path).ok()).flatten().unwrap_or_default();
        self.allowance = self.allowance.saturating_sub(bytes.len());
        let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned();
        let number = self.sources.add(name, encoding::decode(&bytes).unwrap_or_default(), false);
        self.files.insert(path.to_owned(), number);
        number
    }

    fn add_place(&mut self, file: u32, line: u32) -> u32 {
        *self.numbers.entry((file, line)).or_insert_with(|| {
            let source = &self.sources.files[file as usize];
            let text = if line <= source.line_count() { source.line(line).trim() } else { "" };
            let text = encoding::displayed(text, LONGEST_LINE);
            self.places.push(Place { file: Some(file), line, text, caller: None, compiled_from: None });
            self.places.len() as u32 - 1
        })
    }

    fn cover(&mut self, start: u64, end: u64, place: u32) {
        let position = |address: u64| self.text.partition_point(|word| u64::from(word.address) < address);
        let words = position(start)..position(end);
        self.text.get_mut(words).into_iter().flatten().for_each(|word| word.place = place);
    }
}
