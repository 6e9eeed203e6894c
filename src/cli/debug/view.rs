//! What the prompt shows of a run.

use mipsc_assemble::Assembly;
use mipsc_core::isa::{self, Reg};
use mipsc_core::machine::Machine;
use mipsc_core::program::{Contents, Place};
use mipsc_core::stop::Stop;

use crate::tools::debug::{Location, Pause, Session, Style, Trigger, show_memory, show_register, starts_statement};

const MOST_FRAMES_SHOWN: usize = 100;

/// The next instruction, and the routine that it is in.
pub fn here(session: &Session) -> String {
    let (program, pc) = (session.machine().program, session.machine().pc);
    let routine = session.frames().next().map(|(routine, _)| format!(", in {routine}")).unwrap_or_default();
    if let Some(index) = program.index_of(pc).filter(|_| program.place_of(pc).is_some_and(Place::has_no_line)) {
        return format!(
            "{}{routine}\n       = next: {}",
            program.name_of(pc),
            isa::disassemble(program.text[index].bits, pc)
        );
    }
    let source = program.places_of(pc).next().filter(|place| place.file.is_some());
    let source = source.map(|place| format!("\n{:>6} | {}", place.line, place.text)).unwrap_or_default();
    let inside = match program.index_of(pc).filter(|_| !starts_statement(program, pc)) {
        Some(index) => format!("\n       = next: {}", isa::disassemble(program.text[index].bits, pc)),
        None => String::new(),
    };
    let place = program.places_of(pc).next().map_or_else(|| format!("{pc:#010x}"), |place| program.describe(place));
    format!("{place}{routine}{source}{inside}")
}

pub fn pause(session: &Session, pause: &Pause, went_back: bool) -> String {
    let (program, here) = (session.machine().program, here(session));
    match pause {
        Pause::Arrived => here,
        Pause::AtStart => format!("at the start of the run: {here}"),
        Pause::Breakpoint(id) => format!("breakpoint {id}: {here}"),
        Pause::Watchpoint { id, writer, location, old, new } => {
            let what = match *location {
                Location::Register(register) => register.to_string(),
                Location::Memory(address, _) => program.name_of(address),
            };
            let change = old.zip(*new).map(|(old, new)| format!(" from {old} to {new}")).unwrap_or_default();
            match went_back {
                true => format!("watchpoint {id}: this is about to change {what}{change}\n{here}"),
                false => format!("watchpoint {id}: {} changed {what}{change}\n{here}", program.locate(*writer)),
            }
        }
        Pause::Stopped(Stop::Exit(status)) => format!("the program exited with status {status}"),
        Pause::Stopped(Stop::Interrupted) => format!("interrupted: {here}"),
        Pause::Stopped(stop) => session.explain(stop).unwrap_or(here),
    }
}

pub fn points(session: &Session) -> String {
    let program = session.machine().program;
    let line = |point: &crate::tools::debug::Point| {
        let (kind, place) = match &point.trigger {
            Trigger::Reach(addresses) => {
                ("breakpoint", addresses.first().map(|&address| format!(", at {}", program.locate(address))))
            }
            Trigger::Write(..) => ("watchpoint", None),
        };
        format!(
            "{kind} {}: {}{}{}\n",
            point.id,
            point.text,
            place.unwrap_or_default(),
            if point.is_enabled { "" } else { " (disabled)" }
        )
    };
    if session.points.is_empty() {
        "there are no breakpoints or watchpoints".to_owned()
    } else {
        session.points.iter().map(line).collect()
    }
}

/// The floating-point registers are shown only once they are in use.
pub fn registers(session: &Session) -> String {
    let machine = session.machine();
    let has_changed = |register: Reg| machine.memory.get(register) != session.earlier[register.index()];
    let floats = (0..32).map(Reg::float).filter(|&register| machine.memory.get(register) != 0 || has_changed(register));
    let cell = |register: Reg| {
        let (bits, mark) = (machine.memory.get(register), if has_changed(register) { '*' } else { ' ' });
        let value = if register.is_float() {
            show_register(machine, register, Style::default())
        } else {
            (bits as i32).to_string()
        };
        format!("{mark}{:<5} = {value:<11} {bits:#010x}\n", register.to_string())
    };
    (1..=Reg::LO.0).map(Reg).chain(floats).map(cell).collect::<String>() + &format!(" $pc   = {:#010x}", machine.pc)
}

pub fn backtrace(session: &Session) -> String {
    let program = session.machine().program;
    let line = |(number, (routine, address)): (usize, (String, u32))| {
        format!("#{number}  {routine} at {}\n", program.locate(address))
    };
    let text: String = session.frames().take(MOST_FRAMES_SHOWN).enumerate().map(line).collect();
    match session.calls().depth().checked_sub(MOST_FRAMES_SHOWN as u64) {
        Some(more @ 1..) => format!("{text}and about {more} more"),
        _ => text,
    }
}

pub fn context(assembly: &Assembly, pc: u32, reach: usize) -> Result<String, String> {
    let place = assembly.program.places_of(pc).next().and_then(|place| Some((place.file?, place.line as usize)));
    let (file, here) = place.filter(|place| place.1 > 0).ok_or("there is no source for this instruction")?;
    let line =
        |(text, number): (String, usize)| format!("{}{number:>4} | {text}\n", if number == here { "=>" } else { "  " });
    let lines =
        assembly.lines(file as usize).zip(1..).filter(|(_, number): &(String, usize)| number.abs_diff(here) <= reach);
    Ok(lines.map(line).collect())
}

/// The instructions from the label before an address to the next label, or a few more if that is very near.
pub fn disassembly(machine: &Machine, address: u32) -> Result<String, String> {
    const FEWEST: usize = 8;
    const MOST: usize = 40;
    let program = machine.program;
    let index = program.index_of(address).ok_or("there is no instruction here")?;
    let label = |index: usize| {
        program
            .symbol_before(program.text[index].address)
            .filter(|symbol| symbol.address == program.text[index].address)
    };
    let first = (index.saturating_sub(MOST)..=index)
        .rev()
        .find(|&at| label(at).is_some())
        .unwrap_or(index.saturating_sub(FEWEST));
    let end = program.text.len().min(index + MOST);
    let line = |at: usize| {
        let word = program.text[at];
        let bits = machine.memory.word(word.address).unwrap_or(word.bits);
        let place = &program.places[word.place as usize];
        let source = if starts_statement(program, word.address) && !place.has_no_line() {
            format!("# {}: {}", place.line, place.text)
        } else {
            String::new()
        };
        let (heading, mark) = (
            label(at).map(|symbol| format!("{}:\n", symbol.name)),
            if word.address == machine.pc { "=>" } else { "  " },
        );
        let row =
            format!("{mark} {:#010x}  {bits:08x}  {:<28}{source}", word.address, isa::disassemble(bits, word.address));
        format!("{}{}\n", heading.unwrap_or_default(), row.trim_end())
    };
    Ok((first..(index + FEWEST..end).find(|&at| label(at).is_some()).unwrap_or(end)).map(line).collect())
}

pub fn labels(machine: &Machine, wanted: &str) -> Result<String, String> {
    let program = machine.program;
    let symbols = program
        .symbols
        .iter()
        .filter(|symbol| !program.is_startup(symbol.address) && (wanted.is_empty() || symbol.name == wanted));
    let text: String = symbols.map(|symbol| format!("{:#010x}  {}\n", symbol.address, symbol.name)).collect();
    if text.is_empty() { Err("there is no such label".to_owned()) } else { Ok(text) }
}

pub fn memory(machine: &Machine, address: u32, count: u32, contents: Contents, style: Style) -> Result<String, String> {
    let (elements, size) =
        (show_memory(machine, address, count, contents, style)?, style.contents.unwrap_or(contents).element_size());
    let (per_row, width) = (if size < 4 { 8 } else { 4 }, elements.iter().map(String::len).max().unwrap_or(0));
    let row = |(row, number): (&[String], u32)| {
        let start = address.wrapping_add(number * per_row * size);
        let name = Some(machine.program.name_of(start))
            .filter(|name| !name.starts_with("0x"))
            .map(|name| format!(" <{name}>"));
        let cells: String = row.iter().map(|element| format!("  {element:>width$}")).collect();
        format!("{:<28}{cells}\n", format!("{start:#010x}{}:", name.unwrap_or_default()))
    };
    Ok(elements.chunks(per_row as usize).zip(0..).map(row).collect())
}
