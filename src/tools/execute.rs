//! Running a program in this process, with code that is compiled into memory.

use mipsc_assemble::Assembly;
use mipsc_core::machine::Launch;
use mipsc_core::stop::Stop;
use mipsc_native::host::Host;
use mipsc_native::native::Native;
use mipsc_native::run::{self, Engine, Outcome};

use crate::error::Error;
use crate::translate::codegen::{self, Cpu, Request};

/// Native code in memory, for this machine.
pub fn compile(assembly: &Assembly) -> Result<Native, Error> {
    codegen::translate(assembly, &Request::new(Cpu::Native))?.load()
}

/// Interprets, and compiles if the program keeps running. If compiling fails, `on_failure` is told why, and the
/// interpreter finishes the run.
pub fn run_tiered<'p>(
    assembly: &'p Assembly,
    launch: &Launch,
    host: Host,
    checks_values: bool,
    on_failure: &dyn Fn(&Error),
) -> Result<Outcome<'p>, Stop> {
    let compile = &|| compile(assembly).inspect_err(on_failure).ok();
    run::run(&assembly.program, launch, host, Engine::Tiered { compile, checks_values })
}
