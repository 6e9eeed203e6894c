//! The simulators' own command lines, with their streams and exit statuses, for existing scripts.

mod mars;
mod mipsy;
mod spim;

use std::ffi::{OsStr, OsString};

use mipsc_runtime::host::Host;
use mipsc_runtime::run::Outcome;
use mipsc_runtime::stop::Stop;
use mipsc_runtime::{platform, startup};

use super::arguments::launch;
use super::run::run_tiered;
use crate::assemble::Assembly;
use crate::error::Error;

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
    let watch = startup::watch(&assembly.program);
    let outcome = run_tiered(assembly, &launch(arguments, assembly)?, Host::standard(&assembly.program.settings))?;
    drop(watch);
    if outcome.stop == Stop::Interrupted {
        platform::end_by_interrupt();
    }
    Ok(outcome)
}
