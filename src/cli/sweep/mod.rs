//! `mipsc sweep`: one compilation, and a run for each input and seed.

mod histogram;
mod plot;
mod rows;
mod summary;

use std::io::{self, IsTerminal, Read};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use mipsc_core::explain::reason;
use mipsc_core::program::printable;
use mipsc_native::os;
use mipsc_native::process::tell;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::{Error, shown};
use crate::tools::sweep::{Statistic, Sweep, Written};
use crate::tools::workers;
use crate::{files, output};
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
    #[arg(required_unless_present = "precision")]
    seeds: Option<RangeInclusive<i64>>,
    /// A line of input, in place of standard input; repeat it to sweep several inputs
    #[arg(long, value_name = "TEXT", allow_negative_numbers = true)]
    input: Vec<String>,
    /// A number to take from the output, such as 'wins=won (\d+)'; by default, the last number printed
    #[arg(long, value_name = "NAME=REGEX", value_parser = parse_statistic)]
    stat: Vec<Statistic>,
    /// Add seeds until the 95 % interval of each number is within ±X
    #[arg(long, value_name = "X", value_parser = parse_precision, conflicts_with = "seed")]
    precision: Option<f64>,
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

fn parse_statistic(text: &str) -> Result<Statistic, String> {
    let (name, pattern) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=REGEX")?;
    if rows::COLUMNS.contains(&name) {
        return Err(format!("`{name}` is a column of the report already; choose another name"));
    }
    // `^` and `$` go by lines, as they do in grep.
    let pattern = regex_lite::RegexBuilder::new(pattern).multi_line(true).build().map_err(|error| error.to_string())?;
    Ok(Statistic { name: name.to_owned(), pattern: Some(pattern) })
}

fn parse_precision(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|margin: &f64| *margin > 0.0).ok_or_else(|| "expected a number above 0".to_owned())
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
    fn first_seeds(&self) -> RangeInclusive<i64> {
        self.seeds.clone().unwrap_or(1..=1)
    }

    fn progress_bar(&self) -> ProgressBar {
        let (seeds, inputs) = (self.first_seeds(), self.input.len().max(1) as u64);
        let runs = seeds.end().abs_diff(*seeds.start()).saturating_add(1).saturating_mul(inputs);
        let template = if self.precision.is_some() {
            "{human_pos} runs{msg}"
        } else {
            "{wide_bar} {human_pos}/{human_len} runs, {eta} left"
        };
        ProgressBar::new(runs).with_style(ProgressStyle::with_template(template).expect("the template is valid"))
    }

    /// Runs the seeds on one input, which is the `number`th, and adds its summary to the others.
    fn sweep_input<'a>(
        &'a self,
        (sweep, progress): (&Sweep, &ProgressBar),
        number: usize,
        statistics: &'a [Statistic],
        written: &mut Written,
        summaries: &Mutex<Vec<Summary<'a>>>,
    ) -> Result<(), Error> {
        let (given, seeds) = (self.input.get(number).map(String::as_str), self.first_seeds());
        let input = given.map_or_else(shared_input, |text| Ok(format!("{text}\n").into()))?;
        let furthest = self.precision.map(|_| seeds.start().saturating_add_unsigned(self.max_runs.get() - 1));
        locked(summaries).push(Summary::new(given, statistics));
        sweep.run(&input, *seeds.start()..=furthest.unwrap_or(i64::MIN).max(*seeds.end()), |seed, mut record| {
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
            progress.inc(1);
            if self.format != Format::Text {
                let row = Row::new((given, seed), (&record, &output), &self.stat, &readings);
                progress.suspend(|| output::print(if self.format == Format::Json { row.json() } else { row.csv() }))?;
            }
            let Some(precision) = self.precision else { return Ok(false) };
            let widest = summary.samples.iter().filter_map(|sample| sample.margin()).reduce(f64::max);
            progress.set_message(widest.map(|margin| format!(", within ±{margin:.2e}")).unwrap_or_default());
            Ok(seed >= *seeds.end()
                && summary.runs >= FEWEST_VALUES as u64
                && summary.is_within(precision, FEWEST_VALUES))
        })
    }

    /// Prints the summaries, and the reasons to doubt them.
    fn report(&self, summaries: &[Summary]) -> Result<(), Error> {
        if self.format == Format::Text {
            let texts: Vec<String> = summaries.iter().map(|summary| summary.text(summaries.len() == 1)).collect();
            output::print(texts.join("\n"))?;
        }
        for summary in summaries {
            let input = summary.input.filter(|_| summaries.len() > 1);
            let input = input.map(|input| format!("for input {input:?}, ")).unwrap_or_default();
            let precision = self.precision.filter(|_| !os::is_terminating());
            summary.doubts(precision).iter().for_each(|doubt| tell(&format!("warning: {input}{doubt}\n")));
        }
        Ok(())
    }

    /// Sweeps every input. A run in native code may never notice Ctrl-C, so the runs are left to another thread,
    /// while this one stays free to report on those that have finished, and then to end the process.
    fn sweep_and_report<'a>(
        &'a self,
        sweep: &Sweep,
        statistics: &'a [Statistic],
    ) -> Result<(Vec<Summary<'a>>, Written), Error> {
        let progress = self.progress_bar();
        let summaries = Mutex::new(Vec::new());
        let sweep_all = || {
            let mut written = Written::default();
            for number in (0..self.input.len().max(1)).take_while(|_| !os::is_terminating()) {
                self.sweep_input((sweep, &progress), number, statistics, &mut written, &summaries)?;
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
            self.report(&locked(&summaries))?;
            if os::is_terminating() {
                tell("note: the sweep was interrupted, so this covers only the runs that had finished\n");
            }
            Ok(written)
        })?;
        Ok((std::mem::take(&mut locked(&summaries)), written))
    }

    pub fn run(self) -> Result<u8, Error> {
        let is_repeated = |(at, statistic): &(usize, &Statistic)| {
            self.stat[..*at].iter().any(|earlier| earlier.name == statistic.name)
        };
        if let Some((_, repeated)) = self.stat.iter().enumerate().find(is_repeated) {
            return Err(Error::Usage(format!("`--stat` names `{}` twice", printable(&repeated.name))));
        }
        let assembly = self.program.assemble()?;
        self.plot.iter().try_for_each(|path| files::protect_sources(path, &assembly.program.files))?;
        let launch = launch(&self.launch.arguments, &assembly)?;
        let sweep = Sweep::new(assembly, launch, workers::count(self.jobs))?;
        let statistics = if self.stat.is_empty() { vec![Statistic::default()] } else { self.stat.clone() };
        if self.format == Format::Csv {
            output::print(rows::csv_heading(!self.input.is_empty(), &self.stat))?;
        }
        let (summaries, written) = self.sweep_and_report(&sweep, &statistics)?;
        if let Some(path) = &written.overwritten {
            tell(&format!(
                "note: each run had its own {}, and the last is kept; `--keep-files DIR` keeps all\n",
                shown(path)
            ));
        }
        let plot =
            self.plot.as_ref().map(|path| plot::svg(&statistics, &summaries).map(|svg| (path, svg))).transpose()?;
        plot.iter().try_for_each(|(path, svg)| files::replace(path, svg.as_bytes()))?;
        written.save().map(|()| 0)
    }
}
