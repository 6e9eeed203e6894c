//! A sweep: a run for each input and seed, with one compilation for them all.

mod statistic;
mod written;

use std::borrow::Cow;
use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use mipsc_assemble::Assembly;
use mipsc_core::machine::Launch;
use mipsc_core::{explain, status};
use mipsc_native::dispatch::Native;
use mipsc_native::run::{self, Engine};

use super::execute::{self, Needs};
use super::sandbox::{Change, PrivateFiles, Sandbox};
use super::workers;
use crate::error::Error;
use crate::translate::incremental::SMALL_PROGRAM;
pub use statistic::{Reading, Sample, Source, Statistic};
pub use written::Written;

/// Each run's output is held in memory, so it has this limit unless `--max-output` gives another.
const DEFAULT_OUTPUT_LIMIT: u64 = 16 << 20;

/// Roughly what compiling a whole program takes.
const COMPILING_PER_WORD: Duration = Duration::from_micros(20);

/// In a line of input or an argument, this stands for the run's seed.
const SEED_MARK: &str = "{seed}";

/// What each run reads.
pub enum Input<'a> {
    Shared(Vec<u8>),
    Line(&'a str),
}

/// What one run did.
#[derive(Default)]
pub struct Record {
    pub status: u8,
    pub output: Vec<u8>,
    /// Where and why it stopped, if it did not simply exit.
    pub error: Option<String>,
    /// What it did to files. None of that has reached the real ones.
    pub changes: Vec<(PathBuf, Change)>,
}

pub struct Sweep {
    assembly: Assembly,
    /// Code for the whole program, once that is worth having. The error says why compiling it failed.
    native: OnceLock<Result<Native, String>>,
    /// Until then each run compiles its own hot functions, which is quicker for a few runs of a large program.
    whole_after: Instant,
    launch: Launch,
    jobs: usize,
}

impl Sweep {
    pub fn new(mut assembly: Assembly, launch: Launch, jobs: usize) -> Result<Sweep, Error> {
        assembly.program.settings.max_output.get_or_insert(DEFAULT_OUTPUT_LIMIT);
        let (words, native) = (assembly.program.text.len(), OnceLock::new());
        if words <= SMALL_PROGRAM {
            _ = native.set(Ok(execute::compile(&assembly)?));
        }
        Ok(Sweep { native, whole_after: Instant::now() + COMPILING_PER_WORD * words as u32, assembly, launch, jobs })
    }

    fn run_once(&self, input: &Input, seed: i64) -> Record {
        let is_early = self.native.get().is_none() && Instant::now() < self.whole_after;
        // What is said of a failure depends on the engine, so every failure is met by the same one.
        let record = is_early.then(|| self.run_on(None, input, seed)).filter(|record| record.error.is_none());
        record.unwrap_or_else(|| {
            let native =
                self.native.get_or_init(|| execute::compile(&self.assembly).map_err(|error| error.to_string()));
            native.as_ref().map_or_else(|_| Record::default(), |native| self.run_on(Some(native), input, seed))
        })
    }

    fn run_on(&self, native: Option<&Native>, input: &Input, seed: i64) -> Record {
        let (program, files) = (&self.assembly.program, Rc::new(PrivateFiles::default()));
        let seeded = |text: &[u8]| text.replace(SEED_MARK, seed.to_string());
        let input = match input {
            Input::Shared(bytes) => Cow::from(bytes),
            Input::Line(text) => Cow::from([seeded(text.as_bytes()), b"\n".to_vec()].concat()),
        };
        let host = Sandbox::default().with_files(Rc::clone(&files)).captured(&program.settings, &input);
        let arguments = self.launch.arguments.iter().map(|argument| seeded(argument)).collect();
        let launch = Launch { seed: Some(seed as u64), arguments, ..self.launch.clone() };
        let needs = Needs { shares_processors: self.jobs > 1, ..Needs::default() };
        match run::within_timeout(program, || match native {
            Some(native) => run::run_unexplained(program, &launch, host, Engine::Native(native)),
            None => execute::run_tiered(&self.assembly, &launch, host, needs, |_| {}),
        }) {
            Ok(mut outcome) => Record {
                status: outcome.stop.status(),
                error: explain::headline(&outcome).map(|why| format!("{}: {why}", program.locate(outcome.machine.pc))),
                output: outcome.machine.host.output.sink.take_kept(),
                changes: files.take_changes(),
            },
            Err(stop) => {
                Record { status: stop.status(), error: Some(Error::from(stop).to_string()), ..Record::default() }
            }
        }
    }

    /// Runs the program for each seed, and hands the records to `consume` in the order of the seeds until it says that it
    /// has had enough. The runs that had begun by then are dropped, so the result does not depend on the number of jobs.
    pub fn run(
        &self,
        input: &Input,
        seeds: impl Iterator<Item = i64>,
        mut consume: impl FnMut(i64, Record) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let has_enough = Cell::new(false);
        let tasks = seeds.take_while(|_| !has_enough.get()).map(|seed| Ok((seed, move || self.run_once(input, seed))));
        let crashed =
            || Record { status: status::SYSTEM, error: Some("mipsc itself failed".to_owned()), ..Record::default() };
        workers::run_in_order(self.jobs, tasks, |seed, record| {
            if let Some(Err(why)) = self.native.get() {
                return Err(Error::System(why.trim_start_matches("error: ").to_owned()));
            }
            has_enough.set(has_enough.get() || consume(seed, record.unwrap_or_else(crashed))?);
            Ok(())
        })
    }
}
