//! `mipsc profile`: the instructions run, by routine, class and line.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::IsTerminal;

use clap::Args;
use mipsc_assemble::Assembly;
use mipsc_core::host::{Sink, Stream};
use mipsc_core::program::printable;
use mipsc_core::stop::Stop;
use mipsc_native::host;
use mipsc_native::os::Deferral;
use mipsc_native::process;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use super::format::Format;
use crate::error::Error;
use crate::output::{self, grouped};
use crate::tools::profile::{CLASSES, Report, Tally, Weights, profile};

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

fn text(report: &Report, assembly: &Assembly, is_weighted: bool) -> String {
    let columns = |tally: Tally| {
        let cost = if is_weighted { format!(" {:>17.1}", tally.cost) } else { String::new() };
        format!(
            "{:>15}{cost} {:5.1}%",
            grouped(tally.instructions),
            100.0 * tally.cost / report.total.cost.max(f64::MIN_POSITIVE)
        )
    };
    let heading = format!(
        "{:>15}{} {:>6}",
        "instructions",
        if is_weighted { format!(" {:>17}", "cost") } else { String::new() },
        "share"
    );
    let mut text = format!("{heading}\n{}  total\n", columns(report.total));
    for (title, rows) in [("routine", &report.routines), ("class", &report.classes)] {
        let _ = writeln!(text, "\n{heading}  {title}");
        text.extend(rows.iter().map(|row| format!("{}  {}\n", columns(row.tally), row.name)));
    }
    let tallies: BTreeMap<(&str, u32), Tally> =
        report.lines.iter().map(|line| ((line.file.as_str(), line.line), line.tally)).collect();
    for (file, name) in assembly.program.files.iter().enumerate() {
        let _ = writeln!(text, "\n{heading}  {}", printable(name));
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

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.program.assemble()?;
        let (launch, mut host) =
            (launch(&self.launch.arguments, &assembly)?, host::standard(&assembly.program.settings));
        // Someone at a keyboard needs to see the prompts.
        host.output.sink = if std::io::stdin().is_terminal() { Sink::Stream(Stream::Errors) } else { Sink::Nowhere };
        let _deferral = Deferral::start();
        let profile = profile(&assembly, &launch, host)?;
        if !profile.words.is_empty() {
            let report = Report::new(&profile, self.weights.unwrap_or([1.0; _]));
            if self.format == Format::Json {
                output::print_json(&report)
            } else {
                output::print(text(&report, &assembly, self.weights.is_some()))
            }?;
        }
        let has_exited = matches!(profile.outcome.stop, Stop::Exit(_));
        let status = process::conclude(&Ok(profile.outcome));
        Ok(if has_exited { 0 } else { status })
    }
}
