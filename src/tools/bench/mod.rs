//! Times translation against interpretation, on the user's own program and input.

mod simulators;
mod spread;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use mipsc_assemble::Assembly;
use mipsc_core::host::{JournalledHost, Sink};
use mipsc_core::machine::Launch;
use mipsc_core::outcome::Outcome;
use mipsc_core::program::FileAccess;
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
pub use simulators::Row;
pub use spread::Spread;
use spread::repeat;

pub struct Plan<'a> {
    pub linker: Linker,
    /// How often to time each thing, if the user said.
    pub runs: Option<usize>,
    /// How long a simulator may take. Without this, none is run.
    pub simulator_timeout: Option<Duration>,
    pub sources: &'a [PathBuf],
    pub arguments: &'a [OsString],
}

#[derive(Serialize)]
pub struct Spreads {
    pub translate: Spread,
    pub link: Spread,
    pub native: Spread,
    pub interpreted: Spread,
}

/// Each time is the median of its spread.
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
    pub spread: Spreads,
    pub simulators: Vec<Row>,
}

/// Does `work` several times, and gives its last result with the times.
fn timed<T>(runs: Option<usize>, mut work: impl FnMut() -> Result<T, Error>) -> Result<(T, Spread), Error> {
    let mut last = None;
    let spread = repeat(runs, || {
        let started = Instant::now();
        let result = work()?;
        let seconds = started.elapsed().as_secs_f64().max(1e-9);
        last = Some(result);
        Ok::<_, Error>(seconds)
    })?;
    Ok((last.expect("the work is done at least once"), spread))
}

/// A simulator would repeat what the program does to files, and keeps to none of mipsc's limits. So it gets only a
/// program that ended by itself and used no file. `output` replays the run.
fn time_simulators(
    first: &Outcome,
    plan: &Plan,
    output: impl FnOnce() -> Result<Vec<u8>, Error>,
) -> Result<Vec<Row>, Error> {
    let Some(timeout) = plan.simulator_timeout else { return Ok(Vec::new()) };
    let installed = simulators::commands(plan.sources, plan.arguments);
    if installed.is_empty() {
        return Ok(Vec::new());
    }
    let is_free = first.machine.program.settings.files == FileAccess::Anywhere && matches!(first.stop, Stop::Exit(_));
    let Some(input) = first.machine.host.journal.input_of_run_without_files().filter(|_| is_free) else {
        let note = || Some("not run, as the program uses files, or is confined or stopped by a limit".to_owned());
        return Ok(installed.into_iter().map(|(name, _)| Row { name, note: note(), ..Row::default() }).collect());
    };
    simulators::measure(installed, &simulators::Trial { input: &input, output: &output()?, timeout, runs: plan.runs })
}

/// Times both engines. A program that faults or is stopped has no timings, and gives its outcome instead.
pub fn bench<'p>(
    assembly: &'p Assembly,
    launch: &Launch,
    plan: &Plan,
    mut host: JournalledHost,
) -> Result<Result<Report, Outcome<'p>>, Error> {
    let (program, linkage) = (&assembly.program, Linkage { linker: plan.linker, is_static: false });
    let (translation, translate) =
        timed(plan.runs, || translate::translate(assembly, &Request::for_speed(Cpu::Baseline)))?;
    let (_, link) =
        timed(plan.runs, || link::link(&translate::object_file(&translation, program)?, linkage, &Scratch::new()?))?;
    let code = translation.load()?;

    // One real run takes the input and has the effects. The timed runs replay it, and so never wait.
    (host.output.sink, host.journal.limit) = (Sink::Nowhere, snapshot::JOURNAL_LIMIT);
    let first = run::within_timeout(program, || run::run(program, launch, host, Engine::Native(&code)))?;
    if !matches!(first.stop, Stop::Exit(_) | Stop::Limit(Limit::Steps)) {
        return Ok(Err(first));
    }
    let journal = first
        .machine
        .host
        .journal
        .record()
        .ok_or_else(|| Error::System("the program took too much input to replay".to_owned()))?;
    let replay = |engine, sink| {
        let mut host = host::replaying(&program.settings, journal.to_vec());
        host.output.sink = sink;
        Ok(run::run_unexplained(program, launch, host, engine)?)
    };
    let (_, native) = timed(plan.runs, || replay(Engine::Native(&code), Sink::Nowhere))?;
    let (last, interpreted) = timed(plan.runs, || replay(Engine::Interpreter, Sink::Nowhere))?;
    let output = || Ok(replay(Engine::Native(&code), Sink::Kept(Vec::new()))?.machine.host.output.sink.take_kept());
    let (simulators, instructions) = (time_simulators(&first, plan, output)?, last.machine.user_steps());
    let [translate_seconds, link_seconds, native_seconds, interpreted_seconds] =
        [translate, link, native, interpreted].map(|spread| spread.median);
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
        spread: Spreads { translate, link, native, interpreted },
        simulators,
    };
    Ok(Ok(report))
}
