//! Times translation against interpretation, on the user's own program and input.

use std::time::Instant;

use mipsc_assemble::Assembly;
use mipsc_core::host::{JournalledHost, Sink};
use mipsc_core::machine::Launch;
use mipsc_core::outcome::Outcome;
use mipsc_core::snapshot;
use mipsc_core::stop::{Limit, Stop};
use mipsc_native::host;
use mipsc_native::run::{self, Engine};
use serde::Serialize;

use super::report;
use crate::error::Error;
use crate::files::Scratch;
use crate::translate::link::{self, Linkage, Linker};
use crate::translate::{self, Cpu, Request};

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub status: u8,
    pub instructions: u64,
    pub translate_seconds: f64,
    pub link_seconds: f64,
    pub native_seconds: f64,
    pub interpreted_seconds: f64,
    /// Millions of instructions a second.
    pub native_mips: f64,
    pub interpreted_mips: f64,
    pub speedup: f64,
    /// How many instructions a run needs for the time saved to equal that of translating and linking. There is no such
    /// number if native code is no faster.
    pub break_even_instructions: Option<u64>,
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64().max(1e-9))
}

/// Times both engines. A program that faults or is stopped has no timings, and gives its outcome instead.
pub fn bench<'p>(
    assembly: &'p Assembly,
    launch: &Launch,
    linker: Linker,
    mut host: JournalledHost,
) -> Result<Result<Report, Outcome<'p>>, Error> {
    let (program, linkage) = (&assembly.program, Linkage { linker, is_static: false });
    let (translation, translate_seconds) = timed(|| translate::translate(assembly, &Request::for_speed(Cpu::Baseline)));
    let translation = translation?;
    let (linked, link_seconds) =
        timed(|| link::link(&translate::object_file(&translation, program)?, linkage, &Scratch::new()?));
    let native = linked.and_then(|_| translation.load())?;

    // One real run takes the input and has the effects. The timed runs replay it, and so never wait.
    (host.output.sink, host.journal.limit) = (Sink::Nowhere, snapshot::JOURNAL_LIMIT);
    let first = run::within_timeout(program, || run::run(program, launch, host, Engine::Native(&native)))?;
    if !matches!(first.stop, Stop::Exit(_) | Stop::Limit(Limit::Steps)) {
        return Ok(Err(first));
    }
    let journal = first
        .machine
        .host
        .journal
        .record()
        .ok_or_else(|| Error::System("the program took too much input to replay".to_owned()))?;
    let replay = |engine| {
        let host = host::replaying(&program.settings, journal.to_vec());
        timed(|| run::run_unexplained(program, launch, host, engine).map(|outcome| outcome.machine.user_steps()))
    };
    let ((_, native_seconds), (instructions, interpreted_seconds)) =
        (replay(Engine::Native(&native)), replay(Engine::Interpreter));
    let instructions = instructions?;
    let saved = (interpreted_seconds - native_seconds) / instructions as f64;
    let report = Report {
        version: report::VERSION,
        status: first.stop.status(),
        instructions,
        translate_seconds,
        link_seconds,
        native_seconds,
        interpreted_seconds,
        native_mips: instructions as f64 / native_seconds / 1e6,
        interpreted_mips: instructions as f64 / interpreted_seconds / 1e6,
        speedup: interpreted_seconds / native_seconds,
        break_even_instructions: (saved > 0.0).then(|| ((translate_seconds + link_seconds) / saved) as u64),
    };
    Ok(Ok(report))
}
