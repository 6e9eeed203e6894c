//! One case against one submission.

use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use mipsc_assemble::Assembly;
use mipsc_core::isa::{Op, Reg};
use mipsc_core::machine::{Call, Launch, Machine};
use mipsc_core::outcome::Outcome;
use mipsc_core::program::{FileAccess, Settings};
use mipsc_core::sanitize::SAVED;
use mipsc_core::stop::Stop;
use mipsc_core::{explain, services};
use mipsc_inspect::lint;
use mipsc_native::run::{self, Engine};

use super::suite::{Case, Status, Suite};
use super::{matching, picture};
use crate::error::Error;
use crate::tools::execute::{Needs, run_tiered};
use crate::tools::sandbox::{PrivateFiles, Sandbox};

#[derive(Default)]
pub struct Verdict {
    /// Each thing that was wrong. A case passes if there are none.
    pub failures: Vec<String>,
    /// Beside a failure, what `run` would have warned of.
    pub warnings: Vec<String>,
    pub micros: u64,
    pub output: Vec<u8>,
    /// The status, if the program ended of its own accord.
    pub exit: Option<u8>,
    pub has_no_program: bool,
}

impl Verdict {
    pub fn failed(why: impl Into<String>) -> Verdict {
        Verdict { failures: vec![why.into()], ..Verdict::default() }
    }
}

/// What is wrong with the way that the run ended.
fn ending_failures(outcome: &Outcome, call: Option<&Call>, status: Status) -> Vec<String> {
    let machine = &outcome.machine;
    match (&outcome.stop, call) {
        (Stop::Exit(_), Some(_)) if machine.pc != Call::RETURN_ADDRESS => {
            vec![format!("the routine did not return: the program ended at {}", machine.program.locate(machine.pc))]
        }
        (Stop::Exit(_), Some(call)) => {
            let is_changed =
                |(register, value): &&(Reg, u32)| SAVED.contains(register) && machine.memory.get(*register) != *value;
            call.registers
                .iter()
                .filter(is_changed)
                .map(|(register, _)| format!("the routine did not restore {register}"))
                .collect()
        }
        (stop, _) if status == Status::Exactly(stop.status()) => Vec::new(),
        (Stop::Exit(_), _) if status == Status::Any => Vec::new(),
        (&Stop::Exit(actual), _) if let Status::Exactly(wanted) = status => {
            vec![format!("the exit status is {actual}, not {wanted}: {}", origin_of_status(machine))]
        }
        (stop, _) => vec![explain::report(outcome).unwrap_or_else(|| format!("{stop:?}")).trim_end().to_owned()],
    }
}

/// What gave a program that has exited its status.
fn origin_of_status(machine: &Machine) -> String {
    let program = machine.program;
    let last_jump = Some(machine.memory.get(Reg::LAST_JUMP)).filter(|&jump| !program.is_startup(jump));
    let place = program.locate(machine.pc);
    match (program.op_at(machine.pc), machine.memory.get(Reg::V0)) {
        _ if program.executable.is_some() || program.is_library(machine.pc) => {
            "that is what `main` returned, or what `exit` was given".to_owned()
        }
        _ if program.is_startup(machine.pc) => {
            let place = last_jump.map(|jump| format!(" at {}", program.locate(jump))).unwrap_or_default();
            format!("`main` returned{place}, and its result is what $v0 holds then")
        }
        (Some(Op::Syscall), services::EXIT_WITH_STATUS) => {
            format!("service 17, at {place}, exits with the value in $a0")
        }
        (Some(Op::Syscall), services::EXIT) => format!("service 10, at {place}, always exits with 0"),
        _ => "the program ran off its end".to_owned(),
    }
}

fn attempt(suite: &Suite, case: &Case, input: &[u8], assembly: &Assembly, folder: &Path) -> Result<Verdict, Error> {
    let program = &assembly.program;
    let call = match case.call.as_ref().map(|routine| case.given.for_call(program, routine)).transpose() {
        Ok(call) => call,
        Err(why) => return Ok(Verdict::failed(why)),
    };
    let launch = Launch {
        arguments: case.arguments.iter().map(|argument| argument.clone().into()).collect(),
        seed: Some(case.seed),
        call,
        random: case.random.clone(),
    };
    let settings = Settings { files: FileAccess::Within(folder.to_owned()), ..program.settings.clone() };
    let files = PrivateFiles::holding(suite.files.iter().map(|(name, bytes)| (folder.join(name), bytes.clone())));
    let host = Sandbox::with_clock(case.clock).with_files(Rc::new(files)).captured(&settings, input);
    let needs = Needs { reads_state: true, shares_processors: true, ..Needs::default() };
    let result = run::within_timeout(program, || match (&launch.call, &launch.random) {
        (None, None) => run_tiered(assembly, &launch, host, needs, |_| {}),
        _ => run::run(program, &launch, host, Engine::Interpreter),
    });
    let mut outcome = match result {
        Err(stop @ Stop::Fault(_)) => return Ok(Verdict::failed(Error::from(stop).to_string())),
        Err(stop) | Ok(Outcome { stop: stop @ (Stop::System(_) | Stop::Diverged), .. }) => return Err(stop.into()),
        Ok(outcome) => run::explained_after_timeout(outcome, &launch),
    };
    let (output, machine) = (outcome.machine.host.output.sink.take_kept(), &outcome.machine);
    let exit = if let Stop::Exit(status) = outcome.stop { Some(status) } else { None };

    let mut failures = ending_failures(&outcome, launch.call.as_ref(), case.status.unwrap_or(Status::Exactly(0)));
    if exit.is_some() {
        failures.extend(case.expected.differences(machine, case.tolerance));
    }
    failures.extend(case.picture.as_ref().and_then(|expected| picture::difference(expected, machine)));
    let differs = |expected: &Vec<u8>| matching::difference(expected, &output, &case.matching, case.tolerance);
    let unmet = case.output.as_ref().filter(|text| text.as_saved.as_ref().is_none_or(|saved| differs(saved).is_some()));
    failures.extend(unmet.and_then(|text| differs(&text.plain)));

    let text = |warning: &mipsc_core::warning::Warning| warning.text(program).trim_end().to_owned();
    let mut warnings = Vec::new();
    if settings.sanitize {
        failures.extend(machine.host.shown.warnings.iter().map(text));
    } else if !failures.is_empty() {
        // A case that passes pays nothing for this.
        warnings.extend(explain::warnings_of(&outcome.scene(), &launch, lint::warnings(assembly)).iter().map(text));
    }
    Ok(Verdict { failures, warnings, micros: 0, output, exit, has_no_program: false })
}

/// Runs a case, whose files seem to be in the empty `folder`. An error is this computer's or mipsc's, and says nothing
/// about the submission.
pub fn run(suite: &Suite, case: &Case, assembly: &Assembly, folder: &Path) -> Result<Verdict, Error> {
    let started = Instant::now();
    let first = attempt(suite, case, &case.input.plain, assembly, folder)?;
    let as_saved = case.input.as_saved.as_ref().filter(|_| !first.failures.is_empty());
    let second = as_saved.map(|input| attempt(suite, case, input, assembly, folder)).transpose()?;
    let verdict = second.filter(|verdict| verdict.failures.is_empty()).unwrap_or(first);
    Ok(Verdict { micros: started.elapsed().as_micros() as u64, ..verdict })
}
