//! What the three drop-in forms share.

use std::ffi::OsString;

use mipsc_core::outcome::Outcome;
use mipsc_native::host;
use mipsc_native::os::Deferral;
use mipsc_native::run::within_timeout;

use crate::cli::arguments::launch;
use crate::cli::run::warn_of_failure;
use crate::error::Error;
use crate::tools::execute::{Needs, run_tiered};
use mipsc_assemble::Assembly;

pub fn unsupported(simulator: &str, flag: &str) -> Error {
    Error::Usage(format!("`{flag}` is not an option that `mipsc {simulator}` supports"))
}

/// Runs on this process's streams. The final registers and memory are kept only for a caller that `reads_state`.
pub fn run<'p>(assembly: &'p Assembly, arguments: &[OsString], reads_state: bool) -> Result<Outcome<'p>, Error> {
    let program = &assembly.program;
    let (launch, host) = (launch(arguments, assembly)?, host::standard(&program.settings));
    // Ctrl-C waits until the program's output has been flushed.
    let _deferral = Deferral::start();
    let needs = Needs { checks_values: program.rules().uninitialised_is_fatal, reads_state, ..Needs::default() };
    Ok(within_timeout(program, || run_tiered(assembly, &launch, host, needs, warn_of_failure))?)
}
