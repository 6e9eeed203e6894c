//! `mipsc bench`: translation against interpretation, on the user's own program and input.

use clap::Args;
use mipsc_native::host;
use mipsc_native::process;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use super::format::Format;
use crate::error::Error;
use crate::output::{self, grouped};
use crate::tools::bench::{Report, bench};
use crate::translate::link::Linker;

#[derive(Args)]
pub struct Arguments {
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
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
    let engine = |seconds: f64, mips: f64| {
        format!("{:10.3} ms  {:>8} million instructions a second", 1e3 * seconds, grouped(mips as u64))
    };
    format!(
        "instructions    {}\ntranslate    {:10.3} ms\nlink         {:10.3} ms\nnative       {}\ninterpreted  {}\nspeed-up        {:.1} times\ncompiling pays  {pays}\n",
        grouped(report.instructions),
        1e3 * report.translate_seconds,
        1e3 * report.link_seconds,
        engine(report.native_seconds, report.native_mips),
        engine(report.interpreted_seconds, report.interpreted_mips),
        report.speedup,
    )
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.program.assemble()?;
        let launch = launch(&self.launch.arguments, &assembly)?;
        let report = match bench(&assembly, &launch, self.linker, host::standard(&assembly.program.settings))? {
            Ok(report) => report,
            Err(stopped) => return Ok(process::conclude(&Ok(stopped))),
        };
        if self.format == Format::Json { output::print_json(&report) } else { output::print(text(&report)) }.map(|()| 0)
    }
}
