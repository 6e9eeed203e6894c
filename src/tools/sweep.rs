//! A sweep: one compilation, and a run for each seed.

use std::ops::RangeInclusive;

use mipsc_assemble::Assembly;
use mipsc_core::machine::Launch;
use mipsc_core::program::Program;
use mipsc_core::{explain, status};
use mipsc_native::dispatch::Native;
use mipsc_native::host;
use mipsc_native::run::{self, Engine};

use super::{execute, workers};
use crate::error::Error;

/// Each run's output is held in memory, so it has this limit unless `--max-output` gives another.
const DEFAULT_OUTPUT_LIMIT: u64 = 16 << 20;

/// What one run did.
pub struct Record {
    pub status: u8,
    pub output: Vec<u8>,
    /// Where and why it stopped, if it did not simply exit.
    pub error: Option<String>,
}

fn run_once(program: &Program, native: &Native, launch: &Launch, input: &[u8]) -> Record {
    let host = host::captured(&program.settings, input.to_vec());
    match run::within_timeout(program, || run::run_unexplained(program, launch, host, Engine::Native(native))) {
        Ok(mut outcome) => {
            let error = explain::headline(&outcome).map(|why| format!("{}: {why}", program.locate(outcome.machine.pc)));
            Record { status: outcome.stop.status(), output: outcome.machine.host.output.sink.take_kept(), error }
        }
        Err(stop) => Record { status: stop.status(), output: Vec::new(), error: Some(Error::from(stop).to_string()) },
    }
}

/// Runs the program for each seed, `jobs` at a time, and hands each record to `consume` in the order of the seeds.
pub fn sweep(
    mut assembly: Assembly,
    launch: &Launch,
    input: &[u8],
    seeds: RangeInclusive<i64>,
    jobs: usize,
    mut consume: impl FnMut(i64, Record) -> Result<(), Error>,
) -> Result<(), Error> {
    assembly.program.settings.max_output.get_or_insert(DEFAULT_OUTPUT_LIMIT);
    let (program, native) = (&assembly.program, &execute::compile(&assembly)?);
    let tasks = seeds.map(|seed| {
        Ok((seed, move || run_once(program, native, &Launch { seed: Some(seed as u64), ..launch.clone() }, input)))
    });
    let crashed =
        || Record { status: status::SYSTEM, output: Vec::new(), error: Some("mipsc itself failed".to_owned()) };
    workers::run_in_order(jobs, tasks, |seed, record| consume(seed, record.unwrap_or_else(crashed)))
}
