//! `mipsc sweep`: one compilation, and a run for each input and seed.

mod histogram;
mod merge;
mod plot;
mod questions;
mod rows;
mod summary;

use std::io::{self, IsTerminal, Read};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use mipsc_core::explain::reason;
use mipsc_native::os;
use mipsc_native::process::tell;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::{Error, shown};
use crate::tools::sweep::{Input, Record, Statistic, Sweep, Written};
use crate::tools::workers;
use crate::{files, output};
use merge::Rows;
use questions::Questions;
use rows::Row;
use summary::Summary;

const INPUT_LIMIT: u64 = 256 << 20;
/// The spread of fewer values is too uncertain for `--precision` to stop on.
const FEWEST_VALUES: usize = 30;
/// How often a sweep looks whether it has been interrupted.
const LOOKING_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A summary for each input
    Text,
    /// One line of JSON for each run
    Json,
    /// One row for each run
    Csv,
}

#[derive(Args)]
pub struct Arguments {
    /// The first and the last seed; with `--precision`, the seeds to begin with
    #[arg(long, value_name = "A..B", value_parser = parse_seeds, allow_hyphen_values = true, conflicts_with = "seed")]
    #[arg(required_unless_present_any = ["precision", "merge"])]
    seeds: Option<RangeInclusive<i64>>,
    /// Run only the Kth of N equal ranges of the seeds, as one job of many
    #[arg(long, value_name = "K/N", value_parser = parse_part, conflicts_with_all = ["precision", "merge"])]
    part: Option<(u32, u32)>,
    /// Run nothing: the FILES are the rows that jobs have printed with `--format json`
    #[arg(long, conflicts_with_all = ["input", "keep_files"])]
    merge: bool,
    /// A line of input, in place of standard input; repeat it to sweep several inputs. Here and in ARGS, {seed} is the run's seed
    #[arg(long, value_name = "TEXT", allow_negative_numbers = true)]
    input: Vec<String>,
    #[command(flatten)]
    questions: Questions,
    /// Where `--precision` gives up, for each input
    #[arg(long, value_name = "N", default_value = "1000000", requires = "precision")]
    max_runs: NonZero<u64>,
    /// Draw the histogram, or the mean and its interval against the input
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Save the files that each run writes in DIR/SEED, and leave the real ones alone
    #[arg(long, value_name = "DIR")]
    keep_files: Option<PathBuf>,
    /// How many runs at once; by default, one for each core
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

fn parse_seeds(text: &str) -> Result<RangeInclusive<i64>, String> {
    let ends = text.split_once("..").and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    let seeds = ends.ok_or("expected two whole numbers, such as 1..1000")?;
    if seeds.is_empty() { Err("the range is empty".to_owned()) } else { Ok(seeds) }
}

fn parse_part(text: &str) -> Result<(u32, u32), String> {
    let part = text.split_once('/').and_then(|(part, parts)| Some((part.parse().ok()?, parts.parse().ok()?)));
    part.filter(|&(part, parts)| (1..=parts).contains(&part))
        .ok_or_else(|| "expected K/N, with K from 1 to N".to_owned())
}

/// Where the records of a sweep come from.
enum Runs {
    Live(Box<Sweep>),
    Merged(Rows),
}

/// What a sweep is to do.
struct Task {
    runs: Runs,
    seeds: RangeInclusive<i64>,
    statistics: Vec<Statistic>,
    /// One for each statistic.
    precisions: Vec<Option<f64>>,
}

/// Reads all of standard input, to give to every run. If it is a terminal, the runs get no input.
fn shared_input() -> Result<Vec<u8>, Error> {
    let mut input = Vec::new();
    if !io::stdin().is_terminal() {
        io::stdin()
            .take(INPUT_LIMIT + 1)
            .read_to_end(&mut input)
            .map_err(|error| Error::Unreadable("standard input".into(), error))?;
    }
    if input.len() as u64 > INPUT_LIMIT {
        return Err(Error::Usage(format!("the input is past a sweep's limit of {} MiB", INPUT_LIMIT >> 20)));
    }
    Ok(input)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Arguments {
    /// The seeds to begin with. A part of very few seeds may have none.
    fn first_seeds(&self) -> RangeInclusive<i64> {
        let seeds = self.seeds.clone().unwrap_or(1..=1);
        let (part, parts) = self.part.unwrap_or((1, 1));
        let count = i128::from(*seeds.end()) - i128::from(*seeds.start()) + 1;
        let start = |part: u32| i128::from(*seeds.start()) + count * i128::from(part) / i128::from(parts);
        let range = start(part - 1)..start(part);
        if range.is_empty() { RangeInclusive::new(1, 0) } else { range.start as i64..=(range.end - 1) as i64 }
    }

    /// Runs the seeds on one input, which is the `number`th, and adds its summary to the others.
    fn sweep_input<'a>(
        &'a self,
        (task, progress): (&'a Task, &ProgressBar),
        number: usize,
        written: &mut Written,
        summaries: &Mutex<Vec<Summary<'a>>>,
    ) -> Result<(), Error> {
        let Task { runs, seeds, statistics, precisions } = task;
        let given = self.input.get(number).map(String::as_str);
        let has_precision = !self.questions.precision.is_empty();
        let furthest = has_precision.then(|| seeds.start().saturating_add_unsigned(self.max_runs.get() - 1));
        let all_seeds = *seeds.start()..=furthest.unwrap_or(i64::MIN).max(*seeds.end());
        let count = |seeds: &RangeInclusive<i64>| seeds.end().abs_diff(*seeds.start()).saturating_add(1);
        locked(summaries).push(Summary::new(given, statistics));
        let mut shown_at = None::<Instant>;
        let consume = |seed: i64, mut record: Record| {
            // A run that Ctrl-C cut short says nothing about the program.
            if os::is_terminating() {
                return Ok(true);
            }
            let summary = &mut locked(summaries)[number];
            let changes = std::mem::take(&mut record.changes);
            match &self.keep_files {
                Some(folder) if self.input.len() > 1 => {
                    Written::save_apart(&folder.join(format!("{}/{seed}", number + 1)), changes)
                }
                Some(folder) => Written::save_apart(&folder.join(seed.to_string()), changes),
                None => written.add(changes),
            }?;
            let output = String::from_utf8_lossy(&record.output);
            let readings: Vec<_> = statistics.iter().map(|statistic| statistic.read(&output)).collect();
            summary.add(seed, &record, &readings);
            if self.format != Format::Text {
                let row = Row::new((given, seed), (&record, &output), &self.questions.stat, &readings);
                progress.suspend(|| output::print(if self.format == Format::Json { row.json() } else { row.csv() }))?;
            }
            progress.inc(1);
            if !progress.is_hidden() && shown_at.is_none_or(|moment| moment.elapsed() > LOOKING_INTERVAL) {
                shown_at = Some(Instant::now());
                let each = summary.runs_needed(precisions).clamp(count(seeds), count(&all_seeds));
                let inputs_left = (self.input.len().max(1) - number) as u64;
                progress
                    .set_length((progress.position() - summary.runs).saturating_add(each.saturating_mul(inputs_left)));
                progress.set_message(summary.latest().unwrap_or_default());
            }
            Ok(has_precision
                && seed >= *seeds.end()
                && summary.runs >= FEWEST_VALUES as u64
                && summary.is_within(precisions, FEWEST_VALUES))
        };
        match runs {
            Runs::Live(sweep) => {
                let input = given.map_or_else(|| shared_input().map(Input::Shared), |text| Ok(Input::Line(text)))?;
                sweep.run(&input, all_seeds.clone(), consume)
            }
            Runs::Merged(rows) => rows.replay(number, all_seeds.clone(), consume),
        }
    }

    /// Prints the summaries, and the reasons to doubt them.
    fn report(&self, task: &Task, summaries: &[Summary]) -> Result<(), Error> {
        if self.format == Format::Text {
            let texts: Vec<String> = summaries.iter().map(|summary| summary.text(summaries.len() == 1)).collect();
            output::print(texts.join("\n"))?;
        }
        for (number, summary) in summaries.iter().enumerate() {
            let input = summary.input.filter(|_| summaries.len() > 1);
            let input = input.map(|input| format!("for input {input:?}, ")).unwrap_or_default();
            let precisions: Vec<_> = task.precisions.iter().map(|it| it.filter(|_| !os::is_terminating())).collect();
            let gaps = if let Runs::Merged(rows) = &task.runs { rows.gaps(number, &task.seeds) } else { None };
            gaps.into_iter()
                .chain(summary.doubts(&precisions))
                .for_each(|doubt| tell(&format!("warning: {input}{doubt}\n")));
        }
        Ok(())
    }

    /// Sweeps every input. A run in native code may never notice Ctrl-C, so the runs are left to another thread,
    /// while this one stays free to report on those that have finished, and then to end the process.
    fn sweep_and_report<'a>(&'a self, task: &'a Task) -> Result<(Vec<Summary<'a>>, Written), Error> {
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left{msg}");
        let progress = ProgressBar::new(0).with_style(style.expect("the template is valid"));
        let summaries = Mutex::new(Vec::new());
        let sweep_all = || {
            let mut written = Written::default();
            for number in (0..self.input.len().max(1)).take_while(|_| !os::is_terminating()) {
                self.sweep_input((task, &progress), number, &mut written, &summaries)?;
            }
            Ok(written)
        };
        let written = thread::scope(|scope| {
            let _deferral = os::Deferral::start();
            let (sender, finished) = mpsc::channel::<Result<Written, Error>>();
            let started = thread::Builder::new().spawn_scoped(scope, move || _ = sender.send(sweep_all()));
            started.map_err(|error| Error::System(format!("cannot start a thread: {}", reason(&error))))?;
            let written = loop {
                match finished.recv_timeout(LOOKING_INTERVAL) {
                    _ if os::is_terminating() => break Written::default(),
                    Ok(written) => break written?,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::Internal("the sweep failed".to_owned())),
                }
            };
            progress.finish_and_clear();
            self.report(task, &locked(&summaries))?;
            if os::is_terminating() {
                tell("note: the sweep was interrupted, so this covers only the runs that had finished\n");
            }
            Ok(written)
        })?;
        Ok((std::mem::take(&mut locked(&summaries)), written))
    }

    fn task(&mut self) -> Result<Task, Error> {
        let statistics = self.questions.statistics()?;
        let precisions = self.questions.precisions(&statistics)?;
        if !self.merge {
            let assembly = self.program.assemble()?;
            self.plot.iter().try_for_each(|path| files::protect_sources(path, &assembly.program.files))?;
            let launch = launch(&self.launch.arguments, &assembly)?;
            let runs = Runs::Live(Box::new(Sweep::new(assembly, launch, workers::count(self.jobs))?));
            return Ok(Task { runs, seeds: self.first_seeds(), statistics, precisions });
        }
        let names: Vec<String> = self.program.sources.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        self.plot.iter().try_for_each(|path| files::protect_sources(path, &names))?;
        let rows = Rows::read(&self.program.sources)?;
        if rows.has_statistics() && self.questions.stat.is_empty() {
            return Err(Error::Usage("the jobs had statistics: give `--merge` their `--stat` too".to_owned()));
        }
        self.input = rows.inputs()?;
        let all = rows.seeds();
        let last = if self.questions.precision.is_empty() { *all.end() } else { *all.start() };
        let seeds = self.seeds.clone().unwrap_or(*all.start()..=last);
        Ok(Task { runs: Runs::Merged(rows), seeds, statistics, precisions })
    }

    pub fn run(mut self) -> Result<u8, Error> {
        let task = self.task()?;
        if self.format == Format::Csv {
            output::print(rows::csv_heading(!self.input.is_empty(), &self.questions.stat))?;
        }
        let (summaries, written) = self.sweep_and_report(&task)?;
        if let Some(path) = &written.overwritten {
            tell(&format!(
                "note: each run had its own {}, and the last is kept; `--keep-files DIR` keeps all\n",
                shown(path)
            ));
        }
        let plot = self
            .plot
            .as_ref()
            .map(|path| plot::svg(&task.statistics, &summaries).map(|svg| (path, svg)))
            .transpose()?;
        plot.iter().try_for_each(|(path, svg)| files::replace(path, svg.as_bytes()))?;
        written.save().map(|()| 0)
    }
}
