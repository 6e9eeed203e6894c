//! Reports for the user: why a run stopped, where, with what values, and what to try.

mod blame;
mod endless;
mod faults;
mod inquest;
mod values;

pub use inquest::{LAST_WATCHED, investigate, warnings_of, watch_start};

use crate::interpret::CallStack;
use crate::outcome::{Outcome, Scene};
use crate::program::Program;
use crate::stop::{Fault, Limit, Stop};
use crate::warning::{Blame, Note, Warning};
use crate::{isa, linux};

const MOST_FRAMES_SHOWN: usize = 12;
/// A program that looks for the end of its input finds it in fewer reads than this.
const MANY_READS: u32 = 10;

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
    headline_of(&outcome.scene())
}

fn headline_of(scene: &Scene) -> Option<String> {
    let settings = &scene.machine.program.settings;
    Some(match scene.stop {
        Stop::Fault(fault) => faults::cause(fault, scene),
        Stop::Limit(Limit::Steps) => format!("the program reached its limit of {} steps", settings.max_steps?),
        Stop::Limit(Limit::Time) => {
            format!("the program reached its time limit of {} s", settings.timeout_micros? as f64 / 1e6)
        }
        Stop::Limit(Limit::Output) => format!("the program reached its output limit of {} bytes", settings.max_output?),
        Stop::Interrupted => "the program was interrupted".to_owned(),
        _ => return None,
    })
}

/// The warning, if one was shown, that has already given the cause of this stop.
fn forewarning<'o>(scene: &'o Scene, blame: &Blame) -> Option<&'o Warning> {
    let (program, check) = (scene.machine.program, blame.check?);
    let here = program.index_of(scene.machine.pc).map(|index| program.text[index].place);
    let is_blamed = |place: u32| Some(place) == here || blame.notes.iter().any(|note| note.place == place);
    scene.machine.host.shown.warnings.iter().find(|shown| shown.check == check && is_blamed(shown.place))
}

/// The whole report, unless the run simply ended.
pub fn report(outcome: &Outcome) -> Option<String> {
    let report = report_of(&outcome.scene(), outcome.blame.as_ref());
    let has_failed = matches!(outcome.stop, Stop::Exit(1..) | Stop::Fault(_));
    match linux::refusal(&outcome.machine).filter(|_| has_failed) {
        Some(refusal) => Some(format!("{}note: {refusal}\n", report.unwrap_or_default())),
        None => report,
    }
}

pub fn report_of(scene: &Scene, blame: Option<&Blame>) -> Option<String> {
    let Some(headline) = headline_of(scene) else { return failure(scene.stop) };
    let (machine, program) = (scene.machine, scene.machine.program);
    let excerpt = program.index_of(machine.pc).map(|index| program.excerpt(program.text[index].place));
    let excerpt = excerpt.unwrap_or_else(|| format!("  --> address {:#010x}\n", machine.pc));
    let mut remarks = Vec::new();
    if let Some(index) = program.index_of(machine.pc).filter(|_| program.executable.is_some()) {
        let instruction = isa::disassemble(program.text[index].bits, machine.pc);
        remarks.push(format!("at {}: {instruction}", program.name_of(machine.pc)));
    }
    if let (Stop::Fault(_), true) = (scene.stop, scene.is_exact) {
        let registers = values::line_reads(machine, machine.pc).iter().filter(|register| register.is_integer());
        remarks.extend(registers.map(|register| values::describe(machine, register)));
    }
    remarks.extend(scene.calls.iter().flat_map(|calls| call_lines(program, calls)));
    let (mut tip, mut notes) = blame.cloned().map(|blame| (blame.tip, blame.notes)).unwrap_or_default();
    if let Some(warning) = blame.and_then(|blame| forewarning(scene, blame)) {
        let place = program.describe(&program.places[warning.place as usize]);
        (tip, notes) = (Some(format!("the cause is in the warning above, at {place}")), Vec::new());
    }
    if machine.services.input.fruitless_reads >= MANY_READS && matches!(scene.stop, Stop::Limit(_)) {
        tip = Some(
            "the input is used up, but the program kept asking for more: the line that would end it is missing"
                .to_owned(),
        );
        notes.clear();
    }
    if let Stop::Fault(fault) = scene.stop {
        tip = tip.or_else(|| faults::tip(fault, scene));
        if let Fault::Sanitizer { cause: Some((what, address)), .. } = fault {
            notes.extend(Note::at(program, *address, what));
        }
    }
    remarks.extend(tip.map(|tip| format!("tip: {tip}")));
    let remarks: String = remarks.iter().map(|remark| format!("       = {remark}\n")).collect();
    let notes: String = notes.iter().map(|note| note.text(program)).collect();
    Some(format!("error: {headline}\n{excerpt}{remarks}{notes}"))
}

/// The calls in progress, innermost first, with runs of one call folded.
fn call_lines(program: &Program, calls: &CallStack) -> Vec<String> {
    let frames: Vec<_> = calls.frames.iter().rev().collect();
    let mut lines = Vec::new();
    for run in frames.chunk_by(|inner, outer| (inner.call, inner.routine) == (outer.call, outer.routine)) {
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
