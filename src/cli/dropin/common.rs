//! What the three drop-in forms share.

use std::ffi::OsString;

use mipsc_core::stop::Stop;
use mipsc_native::host::Host;
use mipsc_native::run::Outcome;
use mipsc_native::{platform, startup};

use crate::cli::arguments::launch;
use crate::cli::run::warn_of_failure;
use crate::error::Error;
use crate::tools::execute::run_tiered;
use mipsc_assemble::Assembly;

pub fn unsupported(simulator: &str, flag: &str) -> Error {
    Error::Usage(format!("`{flag}` is not an option that `mipsc {simulator}` supports"))
}

/// Runs on this process's streams.
pub fn run<'p>(assembly: &'p Assembly, arguments: &[OsString]) -> Result<Outcome<'p>, Error> {
    let program = &assembly.program;
    let watch = startup::watch(program);
    let (launch, host) = (launch(arguments, assembly)?, Host::standard(&program.settings));
    let outcome = run_tiered(assembly, &launch, host, program.rules().uninitialised_is_fatal, &warn_of_failure)?;
    drop(watch);
    if outcome.stop == Stop::Interrupted {
        platform::end_by_interrupt();
    }
    Ok(outcome)
}
