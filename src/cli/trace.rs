//! `mipsc trace`: each instruction as it runs, or a processor's log checked against them.

use std::io::IsTerminal;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use mipsc_core::host::{Sink, Stream};
use mipsc_core::interpret::Interpreter;
use mipsc_core::isa::Op;
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::outcome::Outcome;
use mipsc_core::program::Program;
use mipsc_core::status;
use mipsc_core::stop::{Fault, Stop};
use mipsc_inspect::trace::{self, Comparison, Log, Printer, Record, Tracer, Verdict};
use mipsc_native::os::Deferral;
use mipsc_native::process::{self, tell};
use mipsc_native::{host, run};

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::{Error, shown};
use crate::{load, output};

const LARGEST_LOG: u64 = 1 << 30;
/// The trace is printed in pieces of about this size.
const PIECE: usize = 1 << 15;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Each instruction, with what it wrote and its source line
    Text,
    /// The same, as a line of JSON
    Json,
    /// The address of each fetch, load and store, for Dinero
    Din,
    /// Each write to a register or to memory, as a processor's test bench logs it
    Writes,
}

#[derive(Args)]
pub struct Arguments {
    /// How to print each instruction
    #[arg(long, default_value = "text")]
    format: Format,
    /// Print only these steps, which count from 1, and then stop; either end may be left out
    #[arg(long, value_name = "A..B", value_parser = parse_steps)]
    steps: Option<RangeInclusive<u64>>,
    /// Print only this routine, with all that it calls
    #[arg(long, value_name = "LABEL")]
    routine: Option<String>,
    /// Compare a processor's log of writes with the program's, and explain the first difference
    #[arg(long, value_name = "LOG", conflicts_with_all = ["format", "steps", "routine"])]
    against: Option<PathBuf>,
    /// Let `add`, `addi` and `sub` wrap, as a processor without exceptions does
    #[arg(long)]
    ignore_overflow: bool,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

fn parse_steps(text: &str) -> Result<RangeInclusive<u64>, String> {
    let end = |text: &str, open: u64| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let steps = text.split_once("..").and_then(|(first, last)| Some(end(first, 1)?..=end(last, u64::MAX)?));
    let steps = steps.ok_or("expected a range, such as 100..200, 100.. or ..200")?;
    if steps.is_empty() { Err("the range is empty".to_owned()) } else { Ok(steps) }
}

impl Arguments {
    fn routine(&self, program: &Program) -> Result<Option<u32>, Error> {
        let address = |name: &String| {
            let address = program.symbol(name).filter(|&address| program.index_of(address).is_some());
            address.ok_or_else(|| Error::Usage(format!("the program has no routine {name:?}")))
        };
        self.routine.as_ref().map(address).transpose()
    }

    /// Gives each chosen instruction to `consume`. There is no outcome if the last chosen step came first.
    fn follow<'p>(
        &self,
        program: &'p Program,
        launch: &Launch,
        mut consume: impl FnMut(&mut Machine, &Record) -> Result<(), Stop>,
    ) -> Result<Option<Outcome<'p>>, Error> {
        let steps = self.steps.clone().unwrap_or(1..=u64::MAX);
        let routine = self.routine(program)?;
        let mut host = host::standard(&program.settings);
        host.output.sink = Sink::Stream(Stream::Errors);
        let mut machine = Machine::new(program, launch, host)?;
        let mut interpreter = Interpreter::tracing_calls(&machine);
        if self.ignore_overflow {
            interpreter.ignore_overflow(program);
        }
        let mut tracer =
            Tracer::new(
                routine,
                |machine: &mut Machine, record: &Record| {
                    if steps.contains(&record.step) { consume(machine, record) } else { Ok(()) }
                },
            );
        // Whether a routine is in progress is known only if the run has been watched from its start.
        let unwatched = if routine.is_some() { 0 } else { steps.start().saturating_sub(1) };
        let ended = run::within_timeout(program, || {
            interpreter.run_to(&mut machine, unwatched, None)?;
            interpreter.observe(&mut machine, &mut tracer, steps.end() - unwatched)
        });
        let flushed = tracer.finish(&mut machine).and(machine.host.output.flush());
        let outcome = |stop| Outcome { calls: interpreter.calls, ..Outcome::interpreted(stop, machine) };
        Ok(ended.and(flushed).err().map(outcome))
    }

    fn conclude(&self, outcome: Outcome, launch: &Launch) -> u8 {
        let has_exited = matches!(outcome.stop, Stop::Exit(_));
        // A replay would stop at the first overflow.
        let outcome = if self.ignore_overflow { outcome } else { run::explained(outcome, launch) };
        let is_overflow = outcome.stop == Stop::Fault(Fault::Overflow);
        let status = process::conclude(&Ok(outcome));
        if is_overflow && self.against.is_some() {
            tell("note: if the processor has no exceptions, add `--ignore-overflow`\n");
        }
        if has_exited { 0 } else { status }
    }

    fn print(&self, program: &Program, launch: &Launch) -> Result<u8, Error> {
        let mut printer = Printer::new(match self.format {
            Format::Text => trace::Format::Text,
            Format::Json => trace::Format::Json,
            Format::Din => trace::Format::Din,
            Format::Writes => trace::Format::Writes,
        });
        let is_watched = std::io::stdout().is_terminal();
        let has_typist = std::io::stdin().is_terminal();
        let mut text = String::new();
        let outcome = self.follow(program, launch, |machine, record| {
            printer.print(machine, record, &mut text);
            // A service may wait, and what led up to it should show first.
            let may_wait = has_typist && machine.program.op_at(machine.pc) == Some(Op::Syscall);
            if text.len() > PIECE || is_watched || may_wait {
                output::print(&text).map_err(|error| Stop::OutputFailed(error.to_string()))?;
                text.clear();
            }
            Ok(())
        })?;
        output::print(text)?;
        Ok(outcome.map_or(0, |outcome| self.conclude(outcome, launch)))
    }

    fn compare(&self, program: &Program, launch: &Launch, path: &Path) -> Result<u8, Error> {
        let name = shown(path);
        let bytes = load::read_within(path, LARGEST_LOG, "a log")?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let log = Log::parse(&text).map_err(|(line, why)| Error::Usage(format!("{name}:{line}: {why}")))?;
        if log.is_empty() {
            tell(&format!("warning: {name} has no writes such as `@00003000: $ 8 <= 00000005`\n"));
        }
        let mut comparison = Comparison::new(log, &name);
        let mut verdict = None;
        let outcome = self.follow(program, launch, |machine, record| {
            verdict = comparison.check(machine, record);
            if verdict.is_some() { Err(Stop::Interrupted) } else { Ok(()) }
        })?;
        let failure = outcome.filter(|outcome| verdict.is_none() && !matches!(outcome.stop, Stop::Exit(_)));
        if let Some(outcome) = failure {
            return Ok(self.conclude(outcome, launch));
        }
        match verdict.unwrap_or_else(|| comparison.finish(program)) {
            Verdict::Agrees(1) => output::print("the one write agrees\n").map(|()| 0),
            Verdict::Agrees(count) => {
                output::print(format!("all {} writes agree\n", output::grouped(count))).map(|()| 0)
            }
            Verdict::Differs(report) => output::print(report).map(|()| status::DIFFERENCE),
        }
    }

    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.program.assemble()?;
        if assembly.program.settings.sanitize {
            return Err(Error::Usage("`--sanitize` checks a `run` or a `debug`, and not a trace".to_owned()));
        }
        let launch = launch(&self.launch.arguments, &assembly)?;
        let _deferral = Deferral::start();
        match &self.against {
            Some(log) => self.compare(&assembly.program, &launch, log),
            None => self.print(&assembly.program, &launch),
        }
    }
}
