//! `mipsc run`: the program, in this process.

use clap::Args;
use mipsc_native::host::Host;
use mipsc_native::run::{self, Engine};
use mipsc_native::startup::{self, tell};

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::Error;
use crate::tools::execute::{compile, run_tiered};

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
        let native = self.native.then(|| compile(&assembly)).transpose()?;
        let (host, watch) = (Host::standard(&program.settings), startup::watch(program));
        let result = match &native {
            Some(native) => run::run(program, &launch, host, Engine::Native(native)),
            None if self.interpret => run::run(program, &launch, host, Engine::Interpreter),
            None => run_tiered(&assembly, &launch, host, false, &warn_of_failure),
        };
        drop(watch);
        let status = startup::conclude(&result);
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
