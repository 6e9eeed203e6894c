//! The life of a built executable, from its `main` to its exit status.

use std::convert::Infallible;

use mipsc_core::explain::reason;
use mipsc_core::host::JournalledHost;
use mipsc_core::machine::Launch;
use mipsc_core::program::Program;
use mipsc_core::snapshot::{self, Snapshot};
use mipsc_core::status;

use crate::dispatch::Native;
use crate::process::{self, tell};
use crate::run::{self, Engine};
use crate::{image, os, screen};

const DAMAGED: &str = "this executable is damaged";

fn cannot_start(why: &str) -> u8 {
    tell(&format!("error: {why}\n"));
    status::SYSTEM
}

fn run_to_end(program: &Program, native: &Native, arguments: Vec<Vec<u8>>) -> u8 {
    let launch = match process::environment_seed() {
        Ok(seed) => Launch { arguments, seed, ..Launch::default() },
        Err(why) => {
            tell(&format!("error: {why}\n"));
            return status::USAGE;
        }
    };
    let is_missing = |needed: &&String| !os::processor_features().any(|feature| feature == *needed);
    let missing = program.settings.processor_features.iter().find(is_missing);
    if let Some(feature) = missing {
        tell(&format!(
            "warning: this processor lacks {feature}, so the program is interpreted; build it without `--cpu native`\n"
        ));
    }
    let snapshot_file = std::env::var_os(snapshot::SNAPSHOT_VARIABLE);
    let run_once = |mut host: JournalledHost| {
        if snapshot_file.is_some() {
            host.journal.limit = snapshot::JOURNAL_LIMIT;
        }
        let engine = if missing.is_some() { Engine::Interpreter } else { Engine::Native(native) };
        let outcome = run::run_unexplained(program, &launch, host, engine)?;
        if let Some(file) = &snapshot_file
            && let Err(error) = std::fs::write(file, Snapshot::of(&outcome).to_bytes())
        {
            tell(&format!("error: cannot write {file:?}: {error}\n"));
        }
        Ok(run::explained(outcome, &launch))
    };
    let Ok((_, status)) = screen::attend(program, |host| Ok::<_, Infallible>(run_once(host)), |outcome| outcome);
    status
}

fn run(mut program: Program, native: &Native, arguments: Vec<Vec<u8>>) -> u8 {
    screen::with_restarts(|| {
        program.layout.display = screen::chosen_display().or(program.layout.display);
        Ok(run_to_end(&program, native, arguments.clone()))
    })
}

/// Runs an executable whose code the linker placed, given the body of its image.
///
/// # Safety
/// `code` must be executable, and mipsc must have written it and `body` together.
pub unsafe fn run_linked(arguments: Vec<Vec<u8>>, code: &'static [u8], body: &[u8]) -> u8 {
    os::prepare_process();
    let Some((program, tables)) = image::decode(body) else { return cannot_start(DAMAGED) };
    // SAFETY: this function's caller promises the same.
    run(program, &unsafe { Native::linked(code, tables) }, arguments)
}

/// Runs the program that is attached to this copy of the runner.
///
/// # Safety
/// If this executable has a payload, the mipsc that supplied the runner must have attached it.
pub unsafe fn run_attached(arguments: Vec<Vec<u8>>) -> u8 {
    os::prepare_process();
    let payload = match os::payload::find() {
        Ok(payload) => payload.unwrap_or_default(),
        Err(error) => return cannot_start(&format!("this executable cannot read its own file: {}", reason(&error))),
    };
    let parts = image::split(&payload).and_then(|(body, code)| Some((image::decode(body)?, code)));
    let Some(((program, tables), code)) = parts else { return cannot_start(DAMAGED) };
    // SAFETY: mipsc made the code and the tables together, for this program.
    match unsafe { Native::load(code, tables) } {
        Ok(native) => run(program, &native, arguments),
        Err(error) => cannot_start(&format!("cannot make executable memory: {}", reason(&error))),
    }
}
