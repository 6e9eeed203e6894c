//! `mipsc sweep`: one compilation, and a run for each seed.

mod summary;

use std::io::{self, IsTerminal, Read};
use std::num::NonZero;
use std::ops::RangeInclusive;

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::Error;
use crate::output;
use crate::tools::sweep::{Record, sweep};
use crate::tools::{report, workers};
use summary::Summary;

const INPUT_LIMIT: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A summary of the last number that each run printed
    Text,
    /// One line of JSON for each run
    Json,
    /// One row for each run
    Csv,
}

#[derive(Args)]
pub struct Arguments {
    /// The first and the last seed
    #[arg(long, value_name = "A..B", value_parser = parse_seeds, allow_hyphen_values = true, conflicts_with = "seed")]
    seeds: RangeInclusive<i64>,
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

#[derive(Serialize)]
struct JsonLine<'a> {
    version: u32,
    seed: i64,
    status: u8,
    output: &'a str,
    error: Option<&'a str>,
}

/// A quoted field. Text that a spreadsheet would run as a formula gets an apostrophe before it.
fn csv_field(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.trim().parse::<f64>().is_err();
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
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

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.program.assemble()?;
        let (launch, input) = (launch(&self.launch.arguments, &assembly)?, shared_input()?);
        let progress = ProgressBar::new(self.seeds.end().abs_diff(*self.seeds.start()).saturating_add(1));
        progress.set_style(
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        let mut summary = Summary::default();
        if self.format == Format::Csv {
            output::print("seed,status,output,error\n")?;
        }
        sweep(assembly, &launch, &input, self.seeds, workers::count(self.jobs), |seed, record| {
            let Record { status, output, error } = record;
            let (output, error) = (String::from_utf8_lossy(&output), error.as_deref());
            progress.inc(1);
            let row = match self.format {
                Format::Text => {
                    summary.add(seed, status, &output, error);
                    return Ok(());
                }
                Format::Json => {
                    serde_json::to_string(&JsonLine { version: report::VERSION, seed, status, output: &output, error })
                        .unwrap_or_default()
                }
                Format::Csv => {
                    format!("{seed},{status},{},{}", csv_field(&output), error.map(csv_field).unwrap_or_default())
                }
            };
            progress.suspend(|| output::print(row + "\n"))
        })?;
        progress.finish_and_clear();
        if self.format == Format::Text {
            output::print(summary.text())?;
        }
        Ok(0)
    }
}
