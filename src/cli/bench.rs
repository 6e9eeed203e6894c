//! `mipsc bench`: translation against interpretation, on the user's own program and input.

use std::time::Instant;

use clap::Args;
use mipsc_core::snapshot;
use mipsc_core::stop::{Limit, Stop};
use mipsc_native::host::{Host, Sink};
use mipsc_native::run::{self, Engine};
use mipsc_native::startup;
use serde::Serialize;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use super::{Format, REPORT_VERSION};
use crate::error::Error;
use crate::output::{self, Scratch, grouped};
use crate::translate::codegen::{self, Cpu, Request};
use crate::translate::link::{self, Linkage};

#[derive(Args)]
pub struct Arguments {
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

#[derive(Serialize)]
struct Report {
    version: u32,
    status: u8,
    instructions: u64,
    translate_seconds: f64,
    link_seconds: f64,
    native_seconds: f64,
    interpreted_seconds: f64,
    /// Millions of instructions a second.
    native_mips: f64,
    interpreted_mips: f64,
    speedup: f64,
    /// The run length at which translating and linking have paid; none if native code is no faster.
    break_even_instructions: Option<u64>,
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64().max(1e-9))
}

impl Report {
    fn text(&self) -> String {
        let pays = self
            .break_even_instructions
            .map_or("not on a run this short".to_owned(), |count| format!("after {} instructions", grouped(count)));
        let engine = |seconds: f64, mips: f64| {
            format!("{:10.3} ms  {:>8} million instructions a second", 1e3 * seconds, grouped(mips as u64))
        };
        format!(
            "instructions    {}\ntranslate    {:10.3} ms\nlink         {:10.3} ms\nnative       {}\ninterpreted  {}\nspeed-up        {:.1} times\ncompiling pays  {pays}\n",
            grouped(self.instructions),
            1e3 * self.translate_seconds,
            1e3 * self.link_seconds,
            engine(self.native_seconds, self.native_mips),
            engine(self.interpreted_seconds, self.interpreted_mips),
            self.speedup,
        )
    }
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.program.assemble()?;
        let (program, launch) = (&assembly.program, launch(&self.launch.arguments, &assembly)?);
        let (translation, translate_seconds) = timed(|| codegen::translate(&assembly, &Request::new(Cpu::Baseline)));
        let translation = translation?;
        let (linked, link_seconds) =
            timed(|| link::link(&codegen::object_file(&translation, program)?, Linkage::Dynamic, &Scratch::new()?));
        let native = linked.and_then(|_| translation.load())?;

        // One real run takes the input and has the effects. The timed runs replay it, and so never wait.
        let mut host = Host::standard(&program.settings);
        (host.output.sink, host.journal.limit) = (Sink::Nowhere, snapshot::JOURNAL_LIMIT);
        let watch = startup::watch(program);
        let first = run::run(program, &launch, host, Engine::Native(&native))?;
        drop(watch);
        if !matches!(first.stop, Stop::Exit(_) | Stop::Limit(Limit::Steps)) {
            return Ok(startup::conclude(&Ok(first)));
        }
        let journal = first
            .machine
            .host
            .journal
            .record()
            .ok_or_else(|| Error::System("the program took too much input to replay".to_owned()))?;
        let replay = |engine| {
            let host = Host::replaying(&program.settings, journal.to_vec());
            timed(|| run::run_unexplained(program, &launch, host, engine).map(|outcome| outcome.machine.user_steps()))
        };
        let ((_, native_seconds), (instructions, interpreted_seconds)) =
            (replay(Engine::Native(&native)), replay(Engine::Interpreter));
        let instructions = instructions?;
        let saved = (interpreted_seconds - native_seconds) / instructions as f64;
        let report = Report {
            version: REPORT_VERSION,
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
        if self.format == Format::Json { output::print_json(&report) } else { output::print(report.text()) }.map(|()| 0)
    }
}
