//! What the prompt shows of a run.

use mipsc_assemble::Assembly;
use mipsc_core::isa::{self, Reg};
use mipsc_core::machine::Machine;
use mipsc_core::program::{Contents, Place, Word};
use mipsc_core::stop::Stop;
use mipsc_inspect::debug::{
    BitField, CONTROL_REGISTERS, Encoding, Frame, Pause, Session, Style, Trigger, show_memory, show_register,
    show_value, starts_statement,
};

pub const MOST_FRAMES_SHOWN: usize = 100;
const MOST_SLOTS_SHOWN: u32 = 64;

/// The next instruction, and the routine that it is in.
pub fn here(session: &Session) -> String {
    let (program, pc) = (session.machine().program, session.machine().pc);
    let routine = session.frames().next().map(|frame| format!(", in {}", frame.name)).unwrap_or_default();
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
        Pause::Watchpoint { id, .. } => {
            format!("watchpoint {id}: {}\n{here}", pause.access(program, went_back).unwrap_or_default())
        }
        Pause::Refused(why) => (*why).to_owned(),
        Pause::Stopped(Stop::Exit(status)) => format!("the program exited with status {status}"),
        Pause::Stopped(Stop::Interrupted) => format!("interrupted: {here}"),
        Pause::Stopped(stop) => session.explain(stop).unwrap_or(here),
    }
}

pub fn points(session: &Session) -> String {
    let program = session.machine().program;
    let line = |point: &mipsc_inspect::debug::Point| {
        let (kind, place) = match &point.trigger {
            Trigger::Reach(addresses) => {
                ("breakpoint", addresses.first().map(|&address| format!(", at {}", program.locate(address))))
            }
            Trigger::Access { on_reads: false, .. } => ("watchpoint", None),
            Trigger::Access { on_writes: false, .. } => ("watchpoint", Some(", on reads".to_owned())),
            Trigger::Access { .. } => ("watchpoint", Some(", on reads and writes".to_owned())),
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
    let has_changed = |register: Reg| session.has_changed(register);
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
    let control = |&(name, register): &(&str, Reg)| {
        let mark = if has_changed(register) { '*' } else { ' ' };
        format!("{mark}{name:<8} = {}\n", show_register(machine, register, Style::default()))
    };
    let general: String = (1..=Reg::LO.0).map(Reg).chain(floats).map(cell).collect();
    format!("{general} $pc   = {:#010x}\n{}", machine.pc, CONTROL_REGISTERS.iter().map(control).collect::<String>())
}

/// Up to `most` frames, each with a heading and then whatever `body` gives.
fn frames(session: &Session, most: usize, body: impl Fn(&Frame) -> String) -> String {
    let program = session.machine().program;
    let show = |(number, frame): (usize, Frame)| {
        format!("#{number}  {} at {}\n{}", frame.name, program.locate(frame.pc), body(&frame))
    };
    let text: String = session.frames().take(most).enumerate().map(show).collect();
    match session.calls().depth().checked_sub(most as u64) {
        Some(more @ 1..) => format!("{text}and about {more} more"),
        _ => text,
    }
}

pub fn backtrace(session: &Session) -> String {
    frames(session, MOST_FRAMES_SHOWN, |_| String::new())
}

pub fn stack(session: &Session, most: usize) -> String {
    let machine = session.machine();
    let words = |frame: &Frame| {
        let rows = frame.slots(machine.program, MOST_SLOTS_SHOWN).into_iter().map(|slot| {
            let value = machine.memory.word(slot.address).map(|bits| show_value(machine, bits)).unwrap_or_default();
            let offset = format!("{}($sp)", slot.address - frame.bottom);
            format!("      {:#010x}  {offset:>8}  {:<10} {value}\n", slot.address, slot.holds.unwrap_or_default())
        });
        let more = frame.size().checked_sub(MOST_SLOTS_SHOWN).filter(|&more| more > 0);
        rows.chain(more.map(|more| format!("      and {more} more words\n"))).collect()
    };
    frames(session, most, words)
}

/// The fields of each word from an address to the end of its statement.
pub fn encodings(machine: &Machine, start: u32) -> Result<String, String> {
    let program = machine.program;
    let first = program.index_of(start).ok_or("there is no instruction here")?;
    let rest = program.text[first + 1..]
        .iter()
        .take_while(|word| !starts_statement(program, word.address) && word.place == program.text[first].place);
    let show = |word: &Word| {
        let bits = machine.memory.word(word.address).unwrap_or(word.bits);
        let Encoding { format, fields } = Encoding::of(bits, word.address);
        let row = |part: fn(&BitField) -> &str| {
            let width = |field: &BitField| field.name.len().max(field.bits.len()).max(field.meaning.len());
            let cells: String = fields.iter().map(|field| format!("  {:1$}", part(field), width(field))).collect();
            format!("{}\n", cells.trim_end())
        };
        let rows = [row(|field| field.name), row(|field| &field.bits), row(|field| &field.meaning)].concat();
        format!("{} is {bits:#010x}, in {format} format\n{rows}", isa::disassemble(bits, word.address))
    };
    Ok([&program.text[first]].into_iter().chain(rest).map(show).collect())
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
