//! Accesses that leave the variable whose label their address was made from.

use std::collections::{HashMap, HashSet};

use crate::isa::Reg;
use crate::machine::Machine;
use crate::mistakes::{Kind, Registers, Survey, pointer_of_service};
use crate::program::Contents;
use crate::services;
use crate::warning::{Check, Note, Warning};

const MOST_SPILLS: usize = 1 << 20;

/// A byte that was stored outside the variable that the store was meant for.
#[derive(Clone, Copy)]
struct Spill {
    variable: u32,
    store: u32,
}

/// A store outside its variable does no harm if the program only reads it back in the same way. So it is remembered,
/// and reported if the variable that it landed in is read.
#[derive(Default)]
pub(super) struct Bounds {
    spills: HashMap<u32, Spill>,
    /// The lone words through which the program has read its other variables, and so treats as the start of a record.
    records: HashSet<u32>,
}

fn is_inside(survey: &Survey, id: u32, address: u32, size: u32) -> bool {
    address >= survey.variable(id).address && u64::from(address) + u64::from(size) <= survey.ends[id as usize].into()
}

fn room(survey: &Survey, id: u32) -> String {
    match survey.ends[id as usize] - survey.variable(id).address {
        1 => "1 byte".to_owned(),
        bytes => format!("{bytes} bytes"),
    }
}

fn declaration(survey: &Survey, id: u32) -> Option<Note> {
    Some(Note {
        message: format!("{} is declared here, with {}", survey.name(id), room(survey, id)),
        place: survey.variable(id).place,
    })
}

/// The warning for a load of part of a word that holds a small number, if the part is not that number. A large number
/// may well be a pattern of bytes.
pub(super) fn check_width(
    survey: &Survey,
    machine: &Machine,
    pc: u32,
    id: u32,
    address: u32,
    size: u32,
) -> Option<Warning> {
    if size >= 4 || survey.variable(id).contents != Contents::Words || !is_inside(survey, id, address, size) {
        return None;
    }
    let word =
        machine.memory.word(address & !3).ok().filter(|&word| word != 0 && Kind::of_number(word).is_integer())?;
    let is_whole = address.is_multiple_of(4) && (size == 2 || (-128..256).contains(&(word as i32)));
    let message = format!("this loads only part of a word of {}, which holds {}", survey.name(id), word as i32);
    let warning = Warning::at(survey.program, pc, Check::AccessWidth, message).filter(|_| !is_whole)?;
    Some(warning.tip("each `.word` takes 4 bytes, and is loaded with `lw`").note(declaration(survey, id)))
}

/// The warning for printing a variable as a string, if it holds a number that is no text.
pub(super) fn check_is_text(survey: &Survey, machine: &Machine, pc: u32, id: u32) -> Option<Warning> {
    let word = machine
        .memory
        .word(machine.memory.get(Reg::A0))
        .ok()
        .filter(|_| survey.variable(id).contents == Contents::Words)?;
    let is_number = Kind::of_number(word).is_integer() && !matches!(word, 0 | 10 | 32);
    let message = format!("service 4 prints a string, but {} holds the number {}", survey.name(id), word as i32);
    let warning = Warning::at(survey.program, pc, Check::ServiceArgument, message).filter(|_| is_number)?;
    Some(warning.tip("to print a number, load it into $a0 with `lw` and use service 1").note(declaration(survey, id)))
}

/// Where an address is, such as "past the end of `prices`, in `stock`".
fn whereabouts(survey: &Survey, id: u32, address: u32) -> String {
    let side = if address < survey.variable(id).address { "before the start" } else { "past the end" };
    let other = survey.variable_at(address).filter(|&other| other != id);
    format!(
        "{side} of {}{}",
        survey.name(id),
        other.map(|other| format!(", in {}", survey.name(other))).unwrap_or_default()
    )
}

impl Bounds {
    fn is_own_spill(&self, id: u32, address: u32) -> bool {
        self.spills.get(&address).is_some_and(|spill| spill.variable == id)
    }

    /// The warning for reading bytes of variable `id` that a store meant for another has overwritten.
    fn overwritten(&self, survey: &Survey, pc: u32, id: u32, start: u32, size: u32) -> Option<Warning> {
        let spill = |address: u32| {
            self.spills.get(&address).filter(|spill| spill.variable != id).map(|spill| (address, *spill))
        };
        let (address, Spill { variable, store }) =
            (!self.spills.is_empty()).then(|| (start..start.saturating_add(size)).find_map(spill))??;
        let message = format!("this stores {}", whereabouts(survey, variable, address));
        let note = Note::at(survey.program, pc, format!("what it overwrote in {} is read here", survey.name(id)));

        Some(
            Warning::at(survey.program, store, Check::OutOfBounds, message)?
                .tip(format!("{} has {}", survey.name(variable), room(survey, variable)))
                .note(note),
        )
    }

    #[inline]
    pub fn check_load(
        &mut self,
        survey: &Survey,
        machine: &Machine,
        pc: u32,
        id: u32,
        address: u32,
        size: u32,
    ) -> Option<Warning> {
        if is_inside(survey, id, address, size) {
            return self.overwritten(survey, pc, id, address, size);
        }
        let variable = survey.variable(id);
        // A lone word is often the first field of a record, or only marks where free memory starts. A label that shares
        // its address with another often marks the end of what comes before.
        let is_marker = survey.ends[id as usize] - variable.address <= 4
            && !matches!(variable.contents, Contents::Text { .. })
            && address != variable.address
            || address < variable.address
                && survey.program.symbols.iter().filter(|symbol| symbol.address == variable.address).count() > 1;
        if is_marker && !self.is_own_spill(id, address) && survey.variable_at(address).is_some() {
            self.records.insert(id);
        }
        // A zero byte after a string ends it as well as its own would, and zeros after a short number leave it as it is.
        let inside = if is_inside(survey, id, address, 1) { survey.ends[id as usize] - address } else { 0 };
        let is_terminator = (size == 1 || inside > 0)
            && machine
                .memory
                .bytes(address, size as usize)
                .is_ok_and(|bytes| bytes[inside as usize..].iter().all(|&byte| byte == 0));
        if is_marker
            || is_terminator
            || self.is_own_spill(id, address.wrapping_add(size - 1))
            || !address.is_multiple_of(size.min(4))
        {
            return None;
        }
        let warning = Warning::at(
            survey.program,
            pc,
            Check::OutOfBounds,
            format!("this loads from {}", whereabouts(survey, id, address.wrapping_add(inside))),
        )?;
        let warning = match variable.contents {
            _ if inside > 0 => warning.tip(format!("this instruction loads {size} bytes at once")),
            Contents::Text { terminated: false } if address > variable.address => {
                warning.tip("`.ascii` puts no zero byte at the end of a string; `.asciiz` does")
            }
            _ => warning,
        };
        Some(warning.note(declaration(survey, id)))
    }

    #[inline]
    pub fn note_store(&mut self, survey: &Survey, pc: u32, target: Option<u32>, start: u32, size: u32) {
        if self.spills.is_empty() && target.is_none_or(|id| is_inside(survey, id, start, size)) {
            return;
        }
        for address in start..start.saturating_add(size) {
            match target.filter(|&id| !is_inside(survey, id, address, 1) && !self.records.contains(&id)) {
                Some(variable) if self.spills.len() < MOST_SPILLS => {
                    self.spills.insert(address, Spill { variable, store: pc })
                }
                _ => self.spills.remove(&address),
            };
        }
    }

    /// A service has stored input. The warning is for input that ran over its buffer into another variable.
    pub fn note_delivery(
        &mut self,
        survey: &Survey,
        pc: u32,
        target: Option<u32>,
        start: u32,
        size: u32,
    ) -> Option<Warning> {
        self.note_store(survey, pc, target, start, size);
        let id = target.filter(|&id| is_inside(survey, id, start, 1))?;
        let end = survey.ends[id as usize];
        // The last byte of a line is only its terminator.
        let victim = (end..start.saturating_add(size - 1)).find_map(|address| survey.variable_at(address))?;
        (end..start + size)
            .for_each(|address| self.spills.get_mut(&address).into_iter().for_each(|spill| spill.store = 1));
        let message = format!(
            "the input took {size} bytes, but the buffer has room for only {}, so it overwrote {}",
            end - start,
            survey.name(victim)
        );
        let warning = Warning::at(survey.program, pc, Check::ShortBuffer, message)?;
        Some(
            warning
                .tip("the length that the service is given must be no more than the buffer's size")
                .note(declaration(survey, id)),
        )
    }

    /// The variable that a service's pointer is from, and what is wrong with its use.
    pub fn check_service(
        &self,
        survey: &Survey,
        machine: &Machine,
        registers: &Registers,
        pc: u32,
        number: u32,
    ) -> (Option<u32>, Option<Warning>) {
        let Some((register, Kind::Address(id))) =
            pointer_of_service(number).map(|(register, _)| (register, registers[register].kind))
        else {
            return (None, None);
        };
        let start = machine.memory.get(register);
        let warning = match number {
            _ if !is_inside(survey, id, start, 1) => None,
            services::PRINT_STRING => self.check_string(survey, pc, id, start, machine.memory.string(start).0),
            services::READ_STRING if survey.program.settings.sanitize => {
                let (length, room) = (machine.memory.get(Reg::A1) as i32, survey.ends[id as usize] - start);
                let message = format!("the length given is {length}, but the buffer has room for only {room} bytes");
                let warning = Warning::at(survey.program, pc, Check::ShortBuffer, message)
                    .filter(|_| i64::from(length) > room.into());
                warning.map(|warning| warning.note(declaration(survey, id)))
            }
            _ => None,
        };
        (Some(id), warning)
    }

    fn check_string(&self, survey: &Survey, pc: u32, id: u32, start: u32, text: &[u8]) -> Option<Warning> {
        let (end, length) = (survey.ends[id as usize], text.len() as u32);
        // White space that follows by accident does no harm, and is sometimes meant.
        let stop = start.saturating_add(text.trim_ascii_end().len() as u32);
        // A string may be spelt out as single bytes that each have a label, with a zero byte last.
        let is_letter = |id: u32| survey.variable(id).contents == Contents::Bytes && survey.variable(id).size == 1;
        let is_spelt_out =
            (start..=start.saturating_add(length)).all(|at| survey.variable_at(at).is_some_and(is_letter));
        let Some(beyond) = (end..stop).find(|&address| !is_spelt_out && !self.is_own_spill(id, address)) else {
            return self.overwritten(survey, pc, id, start, length.saturating_add(1).min(end - start));
        };
        if let Some(warning) = self.overwritten(survey, pc, id, start, end - start) {
            return Some(warning);
        }
        let next = survey.variable_at(beyond).map_or("what follows".to_owned(), |next| survey.name(next));
        let message =
            format!("the string in {} has no zero byte to terminate it, so this prints {next} too", survey.name(id));
        let tip = match survey.variable(id).contents {
            Contents::Text { terminated: false } => "`.ascii` puts no zero byte at the end of a string; `.asciiz` does",
            _ => "leave room for one more byte than the string has characters, and store a zero there",
        };
        Some(Warning::at(survey.program, pc, Check::Unterminated, message)?.tip(tip).note(declaration(survey, id)))
    }
}
