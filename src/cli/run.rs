//! `mipsc run`: the program, in this process.

use clap::Args;
use mipsc_core::warning::Shown;
use mipsc_native::host;
use mipsc_native::os::Deferral;
use mipsc_native::process::{self, tell};
use mipsc_native::run::{self, Engine};

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::Error;
use crate::tools::execute::{run_natively, run_tiered};
use crate::tools::lint;

#[derive(Args)]
pub struct Arguments {
    /// Compile before running
    #[arg(long, conflicts_with = "interpret")]
    native: bool,
    /// Only interpret
    #[arg(long)]
    interpret: bool,
    /// Say which dialect and engine were used, and how many instructions were interpreted
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

/// Says why a program that keeps running is still being interpreted.
pub fn warn_of_failure(error: &Error) {
    tell(&format!("warning: interpreting, as compiling failed: {}\n", error.to_string().trim_start_matches("error: ")));
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.program.assemble()?;
        let (program, launch) = (&assembly.program, launch(&self.launch.arguments, &assembly)?);
        let mut host = host::standard(&program.settings);
        host.shown = Shown { watches_start: true, warnings: lint::warnings(&assembly) };
        host.shown.warnings.iter().for_each(|warning| tell(&warning.text(program)));
        // Ctrl-C waits until the report has said where the program was.
        let _deferral = Deferral::start();
        let result = run::within_timeout(program, || match (self.native, self.interpret) {
            (true, _) => Ok(run_natively(&assembly, &launch, host)),
            (_, true) => run::run(program, &launch, host, Engine::Interpreter).map(Ok),
            _ => run_tiered(&assembly, &launch, host, (false, false), warn_of_failure).map(Ok),
        });
        let result = match result {
            Ok(compiled) => Ok(run::explained_after_timeout(compiled?, &launch)),
            Err(stop) => Err(stop),
        };
        let status = process::conclude(&result);
        if let (Ok(outcome), true) = (&result, self.stats) {
            let engine = match (outcome.ran_natively, self.native) {
                (true, true) => "native",
                (true, false) => "interpreter, then native",
                (false, _) => "interpreter",
            };
            tell(&format!(
                "dialect: {} ({})\nengine: {engine}\ninterpreted: {}\n",
                program.simulator, assembly.reason, outcome.interpreted
            ));
        }
        Ok(status)
    }
}
