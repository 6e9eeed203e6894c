//! From what a user calls a place in the program to its addresses.

use std::path::Path;

use mipsc_core::program::Program;

/// Whether an address is the first of the words that one of the user's instructions became.
pub fn starts_statement(program: &Program, address: u32) -> bool {
    let Some(index) = program.index_of(address) else { return !program.layout.text.contains(address) };
    let place = program.text[index].place;
    // Where an executable has no lines, each instruction stands for itself.
    let has_no_line = program.places[place as usize].has_no_line();
    program.places[place as usize].file.is_some()
        && (has_no_line || index == 0 || program.text[index - 1].place != place)
}

/// The first line with instructions at or after `line` of a file, and the address at which each copy of it starts. A line
/// of a macro has a copy for each call.
pub fn addresses_of_line(program: &Program, file: u32, line: u32) -> Option<(u32, Vec<u32>)> {
    let lines =
        |address: u32| program.places_of(address).filter(|place| place.file == Some(file)).map(|place| place.line);
    let found = program.text.iter().flat_map(|word| lines(word.address)).filter(|&other| other >= line).min()?;
    let is_on_line = |address: u32| lines(address).any(|other| other == found);
    let starts = program
        .text
        .iter()
        .map(|word| word.address)
        .filter(|&address| is_on_line(address) && !is_on_line(address.wrapping_sub(4)));
    Some((found, starts.collect()))
}

/// The addresses of `LABEL`, `LINE`, `FILE:LINE` or `0xADDRESS`. A bare line is in the file that holds `pc`.
pub fn addresses_of(program: &Program, pc: u32, text: &str) -> Result<Vec<u32>, String> {
    let text = text.trim_start_matches('*');
    let (name, line) = text.rsplit_once(':').map_or((None, text), |(name, line)| (Some(name), line));
    if let Ok(line) = line.parse() {
        let file = match name {
            None => program.place_of(pc).and_then(|place| place.file).unwrap_or(0),
            Some(name) => {
                let position = program.files.iter().position(|file| Path::new(file).ends_with(name));
                position.ok_or_else(|| format!("the program has no file {name}"))? as u32
            }
        };
        let found = addresses_of_line(program, file, line).map(|(_, addresses)| addresses);
        return found
            .ok_or_else(|| format!("{} has no instruction at or after line {line}", program.files[file as usize]));
    }
    let address = text
        .strip_prefix("0x")
        .and_then(|digits| u32::from_str_radix(digits, 16).ok())
        .or_else(|| program.symbol(text));
    let address = address.ok_or_else(|| format!("there is no label `{text}`"))?;
    program
        .index_of(address)
        .map(|_| vec![address])
        .ok_or_else(|| format!("there is no instruction at `{text}`; for data, use `watch`"))
}
