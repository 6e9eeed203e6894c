//! `mipsc run`: the program, in this process.

use clap::Args;
use mipsc_core::machine::Launch;
use mipsc_core::stop::Stop;
use mipsc_native::host::Host;
use mipsc_native::native::Native;
use mipsc_native::run::{self, Engine, Outcome};
use mipsc_native::startup::{self, tell};

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::Error;
use crate::translate::codegen::{self, Cpu, Request};
use mipsc_assemble::Assembly;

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

/// Native code in memory, for this machine.
pub fn compile(assembly: &Assembly) -> Result<Native, Error> {
    codegen::translate(assembly, &Request::new(Cpu::Native))?.load()
}

/// Code for a program that keeps running. If there is none, it goes on being interpreted.
pub fn try_to_compile(assembly: &Assembly) -> Option<Native> {
    let warn = |error: &Error| {
        tell(&format!(
            "warning: interpreting, as compiling failed: {}\n",
            error.to_string().trim_start_matches("error: ")
        ))
    };
    compile(assembly).inspect_err(warn).ok()
}

/// Interprets, and compiles if the program keeps running.
pub fn run_tiered<'p>(assembly: &'p Assembly, launch: &Launch, host: Host) -> Result<Outcome<'p>, Stop> {
    run::run(
        &assembly.program,
        launch,
        host,
        Engine::Tiered { compile: &|| try_to_compile(assembly), checks_values: false },
    )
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
            None => run_tiered(&assembly, &launch, host),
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
