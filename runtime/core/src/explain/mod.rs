//! Reports for the user: why a run stopped, where, with what values, and what to try.

mod faults;

use std::fmt::Write;

use crate::interpret::CallStack;
use crate::isa::{self, Op, Reg};
use crate::machine::Machine;
use crate::outcome::Outcome;
use crate::program::Program;
use crate::stop::{Fault, Limit, Stop};

const MOST_FRAMES_SHOWN: usize = 12;
const LONGEST_LINE_SHOWN: usize = 200;

/// The source line of the instruction at `address`, with the macro calls around it.
pub fn excerpt(program: &Program, address: u32) -> String {
    let mut places: Vec<_> = program.places_of(address).collect();
    places.reverse();
    let mut text = String::new();
    for (depth, place) in places.into_iter().enumerate() {
        let inside = if depth == 0 { "" } else { " (inside the macro)" };
        let _ = writeln!(text, "  --> {}{inside}", program.describe(place));
        if place.file.is_some() {
            let printable = |character: char| if character.is_control() { ' ' } else { character };
            let line: String = place.text.trim().chars().take(LONGEST_LINE_SHOWN).map(printable).collect();
            let _ = writeln!(text, "{:>6} | {line}", place.line);
        }
        if let Some(origin) = &place.compiled_from {
            let _ = writeln!(text, "       = compiled from {origin}");
        }
    }
    if text.is_empty() { format!("  --> address {address:#010x}\n") } else { text }
}

/// What the system said, without its error number.
pub fn reason(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}

/// The message for a stop that has no place in the program, if it deserves one.
pub fn failure(stop: &Stop) -> Option<String> {
    Some(match stop {
        Stop::OutputFailed(why) => format!("error: cannot write the program's output: {why}\n"),
        Stop::System(why) => format!("error: {why}\n"),
        Stop::Diverged => "error: a replay of the program went differently; this is a bug in mipsc\n".to_owned(),
        Stop::Fault(fault) => format!("error: the program could not be set up: {fault:?}\n"),
        Stop::Exit(_) | Stop::PipeClosed | Stop::Limit(_) | Stop::Interrupted => return None,
    })
}

/// One sentence on why the run stopped, unless it simply ended.
pub fn headline(outcome: &Outcome) -> Option<String> {
    let settings = &outcome.machine.program.settings;
    Some(match &outcome.stop {
        Stop::Fault(fault) => faults::cause(fault, outcome),
        Stop::Limit(Limit::Steps) => format!("the program reached its limit of {} steps", settings.max_steps?),
        Stop::Limit(Limit::Time) => {
            format!("the program reached its time limit of {} s", settings.timeout_micros? as f64 / 1e6)
        }
        Stop::Limit(Limit::Output) => format!("the program reached its output limit of {} bytes", settings.max_output?),
        Stop::Interrupted => "the program was interrupted".to_owned(),
        _ => return None,
    })
}

/// The whole report, unless the run simply ended.
pub fn report(outcome: &Outcome) -> Option<String> {
    let Some(headline) = headline(outcome) else { return failure(&outcome.stop) };
    let (machine, program) = (&outcome.machine, outcome.machine.program);
    let mut text = format!("error: {headline}\n{}", excerpt(program, machine.pc));
    let mut note = |note: String| text.push_str(&format!("       = {note}\n"));
    if let (Stop::Fault(_), true) = (&outcome.stop, outcome.is_exact) {
        values(machine).into_iter().for_each(&mut note);
    }
    outcome.calls.iter().flat_map(|calls| call_lines(program, calls)).for_each(&mut note);
    let lost = outcome.calls.as_ref().and_then(|calls| calls.lost_return).map(|(jump, frame)| {
        let (jump, call) = (program.locate(jump), program.locate(frame.call));
        format!("the `jr $ra` at {jump} went back to the call at {call}, which overwrote $ra; save $ra before a call and restore it after")
    });
    let tip = lost.or_else(|| match &outcome.stop {
        Stop::Fault(fault) => faults::tip(fault, outcome),
        _ => None,
    });
    tip.into_iter().for_each(|tip| note(format!("tip: {tip}")));
    if let Stop::Fault(Fault::Sanitizer { cause: Some((what, address)), .. }) = &outcome.stop {
        text += &format!("note: {what}\n{}", excerpt(program, *address));
    }
    Some(text)
}

fn instruction_at(machine: &Machine, address: u32) -> Option<Op> {
    let assembled = || Some(machine.program.text[machine.program.index_of(address)?].bits);
    Some(isa::decode(machine.memory.word(address).ok().or_else(assembled)?, address))
}

/// The registers that the faulting line reads, apart from those that the assembler brought in.
fn values(machine: &Machine) -> Vec<String> {
    let program = machine.program;
    let Some(index) = program.index_of(machine.pc) else { return Vec::new() };
    let same_line =
        program.text[..=index].iter().rev().take(8).take_while(|word| word.place == program.text[index].place);
    let ops: Vec<Op> = same_line.filter_map(|word| instruction_at(machine, word.address)).collect();
    let mut reads = ops
        .iter()
        .rev()
        .fold((isa::RegSet::EMPTY, isa::RegSet::EMPTY), |(reads, writes), op| {
            (reads | (op.usage().reads - writes), writes | op.usage().writes)
        })
        .0;
    if ops.first() == Some(&Op::Syscall) {
        reads.insert(Reg::V0);
        reads |= crate::services::find(machine.memory.get(Reg::V0)).map(|service| service.reads).unwrap_or_default();
    }
    let describe = |register: Reg| {
        let value = machine.memory.get(register);
        let label = program.symbol_before(value).filter(|symbol| value >= 1 << 16 && value - symbol.address < 1 << 16);
        let label = label.map(|_| format!(", {}", program.name_of(value))).unwrap_or_default();
        format!("{register} is {} ({value:#010x}{label})", value as i32)
    };
    reads.iter().filter(|register| register.is_integer()).map(describe).collect()
}

/// The calls in progress, innermost first, with runs of one call folded.
fn call_lines(program: &Program, calls: &CallStack) -> Vec<String> {
    let frames: Vec<_> = calls.frames.iter().rev().collect();
    let mut lines = Vec::new();
    for run in frames.chunk_by(|a, b| a == b) {
        if lines.len() == MOST_FRAMES_SHOWN {
            lines.push("and so on".to_owned());
            break;
        }
        let times = match run.len() {
            1 => String::new(),
            count if count == frames.len() => format!(" ({} times)", count as u64 + calls.forgotten),
            count => format!(" ({count} times)"),
        };
        lines.push(format!(
            "in {}, called from {}{times}",
            program.name_of(run[0].routine),
            program.locate(run[0].call)
        ));
    }
    lines
}
