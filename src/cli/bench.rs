//! `mipsc bench`: translation against interpretation, on the user's own program and input.

use std::num::NonZero;
use std::time::Duration;

use clap::Args;
use mipsc_native::host;
use mipsc_native::process;

use super::arguments::{LaunchArguments, ProgramArguments, launch, parse_seconds};
use super::format::Format;
use crate::error::Error;
use crate::output::{self, grouped};
use crate::tools::bench::{Plan, Report, Row, Spread, bench};
use crate::translate::link::Linker;

#[derive(Args)]
pub struct Arguments {
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
    /// How often to time each thing; by default 3 to 9 times, as time allows
    #[arg(long, value_name = "N")]
    runs: Option<NonZero<usize>>,
    /// How long SPIM, MARS or mipsy may take for one run
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    simulator_timeout: Duration,
    /// Leave out SPIM, MARS and mipsy
    #[arg(long)]
    no_simulators: bool,
    /// What joins the program to the runtime
    #[arg(long, default_value = "auto")]
    linker: Linker,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

fn text(report: &Report) -> String {
    let pays = report
        .break_even_instructions
        .map_or("not on a run this short".to_owned(), |count| format!("after {} instructions", grouped(count)));
    let row = |name: &str, Spread { runs, least, median, most }: Spread, remark: String| {
        let spread = format!("{:.3} to {:.3} in {runs}", 1e3 * least, 1e3 * most);
        format!("{name:<11}{:12.3} ms  {spread:<30}  {remark}", 1e3 * median).trim_end().to_owned() + "\n"
    };
    let speed = |mips: f64| format!("{} million instructions a second", grouped(mips as u64));
    let times_native =
        |seconds: f64| format!("{} times the native time", grouped((seconds / report.native_seconds) as u64));
    let simulator = |Row { name, seconds, more_than_seconds, note }: &Row| match (seconds, more_than_seconds) {
        (Some(spread), _) => row(name, *spread, format!("{}, with its start-up", times_native(spread.median))),
        (_, Some(limit)) => format!("{name:<16}stopped after {limit} s, which is {}\n", times_native(*limit)),
        _ => format!("{name:<16}{}\n", note.as_deref().unwrap_or_default()),
    };
    [
        format!("instructions    {}\n{:>26}  range and runs\n", grouped(report.instructions), "median"),
        row("translate", report.spread.translate, String::new()),
        row("link", report.spread.link, String::new()),
        row("native", report.spread.native, speed(report.native_mips)),
        row("interpreted", report.spread.interpreted, speed(report.interpreted_mips)),
        report.simulators.iter().map(simulator).collect(),
        format!("speed-up        {:.1} times\ncompiling pays  {pays}\n", report.speedup),
    ]
    .concat()
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.program.assemble()?;
        let launch = launch(&self.launch.arguments, &assembly)?;
        let plan = Plan {
            linker: self.linker,
            runs: self.runs.map(NonZero::get),
            simulator_timeout: (!self.no_simulators).then_some(self.simulator_timeout),
            sources: &self.program.sources,
            arguments: &self.launch.arguments,
        };
        let report = match bench(&assembly, &launch, &plan, host::standard(&assembly.program.settings))? {
            Ok(report) => report,
            Err(stopped) => return Ok(process::conclude(&Ok(stopped))),
        };
        if self.format == Format::Json { output::print_json(&report) } else { output::print(text(&report)) }.map(|()| 0)
    }
}
