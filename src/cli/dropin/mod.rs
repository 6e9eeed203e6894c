//! The simulators' own command lines, with their streams and exit statuses, for existing scripts.

mod mars;
mod mipsy;
mod spim;

use std::ffi::{OsStr, OsString};

use mipsc_core::stop::Stop;
use mipsc_native::host::Host;
use mipsc_native::run::{self, Engine, Outcome};
use mipsc_native::{platform, startup};

use super::arguments::launch;
use super::run::try_to_compile;
use crate::error::Error;
use mipsc_assemble::Assembly;

type Main = fn(&[OsString]) -> Result<u8, Error>;

pub fn named(name: &OsStr) -> Option<Main> {
    let all: [(&str, Main); 3] = [("mars", mars::main), ("spim", spim::main), ("mipsy", mipsy::main)];
    all.into_iter().find(|(known, _)| name.eq_ignore_ascii_case(known)).map(|(_, main)| main)
}

fn unsupported(simulator: &str, flag: &str) -> Error {
    Error::Usage(format!("`{flag}` is not an option that `mipsc {simulator}` supports"))
}

/// Runs on this process's streams.
fn run<'p>(assembly: &'p Assembly, arguments: &[OsString]) -> Result<Outcome<'p>, Error> {
    let program = &assembly.program;
    let watch = startup::watch(program);
    let engine =
        Engine::Tiered { compile: &|| try_to_compile(assembly), checks_values: program.rules().uninitialised_is_fatal };
    let outcome = run::run(program, &launch(arguments, assembly)?, Host::standard(&program.settings), engine)?;
    drop(watch);
    if outcome.stop == Stop::Interrupted {
        platform::end_by_interrupt();
    }
    Ok(outcome)
}
