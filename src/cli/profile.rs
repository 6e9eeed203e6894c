//! `mipsc profile`: exact counts of the instructions run, from native code that counts its blocks.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::IsTerminal;

use clap::Args;
use mipsc_core::isa::{FloatBinary, FloatOp, Op};
use mipsc_core::machine::Counts;
use mipsc_core::stop::Stop;
use mipsc_native::host::{Host, Sink};
use mipsc_native::run::{self, Engine};
use mipsc_native::startup;
use serde::Serialize;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use super::{Format, REPORT_VERSION};
use crate::error::Error;
use crate::output::{self, grouped};
use crate::translate::codegen::{self, Cpu, Request};
use crate::translate::flow::Blocks;
use crate::translate::ir::Mode;
use mipsc_assemble::Assembly;

const CLASSES: [&str; 5] = ["divide", "multiply", "jump", "memory", "other"];

type Weights = [f64; CLASSES.len()];

#[derive(Args)]
pub struct Arguments {
    /// The cost of each class, such as divide=50,multiply=3,jump=1.2,memory=2; the rest cost 1
    #[arg(long, value_name = "CLASS=COST,…", value_parser = parse_weights)]
    weights: Option<Weights>,
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

fn parse_weights(text: &str) -> Result<Weights, String> {
    let mut weights = [1.0; CLASSES.len()];
    for part in text.split(',') {
        let (name, cost) = part.split_once('=').ok_or_else(|| format!("`{part}` is not CLASS=COST"))?;
        let class = CLASSES
            .iter()
            .position(|class| *class == name.trim())
            .ok_or_else(|| format!("`{name}` is not one of {}", CLASSES.join(", ")))?;
        weights[class] = cost
            .trim()
            .parse()
            .ok()
            .filter(|cost: &f64| (0.0..1e12).contains(cost))
            .ok_or_else(|| format!("`{cost}` is not a cost"))?;
    }
    Ok(weights)
}

fn class_of(op: Op) -> &'static str {
    match op {
        Op::Divide { .. } | Op::Float(_, FloatOp::Binary { op: FloatBinary::Div, .. }) => "divide",
        Op::Multiply { .. }
        | Op::Float(_, FloatOp::Binary { op: FloatBinary::Mul, .. } | FloatOp::MultiplyAdd { .. }) => "multiply",
        Op::Branch { .. } | Op::JumpRegister { .. } => "jump",
        _ if op.address().is_some() => "memory",
        _ => "other",
    }
}

#[derive(Serialize, Clone, Copy, Default)]
struct Tally {
    instructions: u64,
    cost: f64,
}

#[derive(Serialize)]
struct Named {
    name: String,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Serialize)]
struct Line {
    file: String,
    line: u32,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Serialize)]
struct Report {
    version: u32,
    status: u8,
    #[serde(flatten)]
    total: Tally,
    routines: Vec<Named>,
    classes: Vec<Named>,
    lines: Vec<Line>,
}

/// How often each word of text ran.
fn word_counts(blocks: &Blocks, counts: &Counts) -> Vec<u64> {
    let mut runs = counts.interpreted.clone();
    for block in &blocks.all {
        let mut running = counts.entered[block.words.start];
        for index in block.words.clone() {
            running = running.saturating_sub(counts.left[index]);
            runs[index] += running;
        }
        if block.has_slot {
            runs[block.words.end] += running;
        }
    }
    runs
}

impl Report {
    fn new(blocks: &Blocks, counts: &Counts, starts: &[u32], weights: Weights, status: u8) -> Report {
        let (program, mut total, mut classes) = (blocks.program, Tally::default(), [Tally::default(); CLASSES.len()]);
        let (mut routines, mut lines) = (BTreeMap::<u32, Tally>::new(), BTreeMap::<Option<(u32, u32)>, Tally>::new());
        for ((word, op), runs) in program.text.iter().zip(&blocks.ops).zip(word_counts(blocks, counts)) {
            // As with `--count`, mipsy's start-up code is no part of the program.
            if runs == 0 || (program.is_startup(word.address) && program.layout.kernel_text.contains(word.address)) {
                continue;
            }
            let class = CLASSES.iter().position(|class| *class == class_of(*op)).unwrap_or(0);
            let routine = starts[starts.partition_point(|&start| start <= word.address).saturating_sub(1)];
            let line = program.place_of(word.address).and_then(|place| Some((place.file?, place.line)));
            for tally in
                [&mut total, &mut classes[class], routines.entry(routine).or_default(), lines.entry(line).or_default()]
            {
                tally.instructions += runs;
                tally.cost += runs as f64 * weights[class];
            }
        }
        let mut routines: Vec<Named> =
            routines.into_iter().map(|(start, tally)| Named { name: program.name_of(start), tally }).collect();
        routines.sort_by(|first, second| second.tally.cost.total_cmp(&first.tally.cost));
        let line = |(place, tally): (Option<(u32, u32)>, Tally)| {
            place.map(|(file, line)| Line { file: program.files[file as usize].clone(), line, tally })
        };
        let classes =
            CLASSES.iter().zip(classes).map(|(name, tally)| Named { name: (*name).to_owned(), tally }).collect();
        Report {
            version: REPORT_VERSION,
            status,
            total,
            routines,
            classes,
            lines: lines.into_iter().filter_map(line).collect(),
        }
    }

    fn text(&self, assembly: &Assembly, is_weighted: bool) -> String {
        let columns = |tally: Tally| {
            let cost = if is_weighted { format!(" {:>17.1}", tally.cost) } else { String::new() };
            format!(
                "{:>15}{cost} {:5.1}%",
                grouped(tally.instructions),
                100.0 * tally.cost / self.total.cost.max(f64::MIN_POSITIVE)
            )
        };
        let heading = format!(
            "{:>15}{} {:>6}",
            "instructions",
            if is_weighted { format!(" {:>17}", "cost") } else { String::new() },
            "share"
        );
        let mut text = format!("{heading}\n{}  total\n", columns(self.total));
        for (title, rows) in [("routine", &self.routines), ("class", &self.classes)] {
            let _ = writeln!(text, "\n{heading}  {title}");
            text.extend(rows.iter().map(|row| format!("{}  {}\n", columns(row.tally), row.name)));
        }
        let tallies: BTreeMap<(&str, u32), Tally> =
            self.lines.iter().map(|line| ((line.file.as_str(), line.line), line.tally)).collect();
        for (file, name) in assembly.program.files.iter().enumerate() {
            let _ = writeln!(text, "\n{heading}  {name}");
            for (source, number) in assembly.lines(file).zip(1..) {
                let counted = tallies.get(&(name.as_str(), number)).map(|tally| columns(*tally)).unwrap_or_default();
                let _ = writeln!(
                    text,
                    "{}",
                    format!("{counted:width$}  {number:>4}  {source}", width = heading.len()).trim_end()
                );
            }
        }
        text
    }
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.program.assemble()?;
        let (program, launch) = (&assembly.program, launch(&self.launch.arguments, &assembly)?);
        let translation = codegen::translate(&assembly, &Request { mode: Mode::Profile, ..Request::new(Cpu::Native) })?;
        let (native, mut host) = (translation.load()?, Host::standard(&program.settings));
        // Someone at a keyboard needs to see the prompts.
        host.output.sink = if std::io::stdin().is_terminal() { Sink::Stream(2) } else { Sink::Nowhere };
        let watch = startup::watch(program);
        let outcome = run::run(program, &launch, host, Engine::Profiling(&native))?;
        drop(watch);
        if let Some(counts) = &outcome.machine.counts {
            let report = Report::new(
                &Blocks::new(&assembly),
                counts,
                &translation.routines,
                self.weights.unwrap_or([1.0; _]),
                outcome.stop.status(),
            );
            if self.format == Format::Json {
                output::print_json(&report)
            } else {
                output::print(report.text(&assembly, self.weights.is_some()))
            }?;
        }
        let has_exited = matches!(outcome.stop, Stop::Exit(_));
        let status = startup::conclude(&Ok(outcome));
        Ok(if has_exited { 0 } else { status })
    }
}
