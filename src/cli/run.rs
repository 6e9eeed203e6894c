//! `mipsc run`: the program, in this process.

use clap::Args;
use mipsc_core::warning::Shown;
use mipsc_inspect::lint;
use mipsc_native::process::tell;
use mipsc_native::run::{self, Engine};
use mipsc_native::screen;
use mipsc_native::tiers::Switch;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use super::viewing::ViewingArguments;
use crate::error::Error;
use crate::tools::execute::{Needs, run_natively, run_tiered};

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
    /// Change to native code after this many instructions, which lets a test see a short program do so
    #[arg(long, hide = true, value_name = "N", conflicts_with_all = ["native", "interpret"])]
    switch_at: Option<u64>,
    /// With that, compile a function at a time, as for a large program
    #[arg(long, hide = true, requires = "switch_at")]
    incremental: bool,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    viewing: ViewingArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

/// Says why a program that keeps running is still being interpreted.
pub fn warn_of_failure(error: &Error) {
    tell(&format!("warning: interpreting, as compiling failed: {}\n", error.to_string().trim_start_matches("error: ")));
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let assembly = self.viewing.assemble(&self.program, screen::has_terminal())?;
        let (program, launch) = (&assembly.program, launch(&self.launch.arguments, &assembly)?);
        let warnings = lint::warnings(&assembly);
        warnings.iter().for_each(|warning| tell(&warning.text(program)));
        let (outcome, status) = screen::attend(
            program,
            |mut host| {
                host.shown = Shown { watches_start: self.switch_at.is_none(), warnings: warnings.clone() };
                let result = match (self.native, self.interpret) {
                    (true, _) => Ok(run_natively(&assembly, &launch, host)?),
                    (_, true) => run::run(program, &launch, host, Engine::Interpreter),
                    _ => run_tiered(
                        &assembly,
                        &launch,
                        host,
                        Needs {
                            switch: self.switch_at.map(|after| Switch { after, is_incremental: self.incremental }),
                            ..Needs::default()
                        },
                        warn_of_failure,
                    ),
                };
                Ok::<_, Error>(result)
            },
            |outcome| run::explained_after_timeout(outcome, &launch),
        )?;
        if let (Some(outcome), true) = (&outcome, self.stats) {
            let engine = match (outcome.ran_natively, self.native) {
                (true, true) => "native",
                (true, false) => "interpreter, then native",
                (false, _) => "interpreter",
            };
            let dialect = program.executable.map_or(program.simulator.to_string(), |_| "none".to_owned());
            tell(&format!(
                "dialect: {dialect} ({})\nengine: {engine}\ninterpreted: {}\nwrong guesses: {}\n",
                assembly.reason, outcome.interpreted, outcome.wrong_guesses
            ));
        }
        if !program.settings.viewing.web {
            // The process is about to end, and that frees a large program far sooner than dropping it would.
            drop(outcome);
            std::mem::forget(assembly);
        }
        Ok(status)
    }
}
