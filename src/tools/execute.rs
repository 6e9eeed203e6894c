//! Running a program in this process, with code that is compiled into memory.

use std::sync::atomic::{AtomicBool, Ordering};

use mipsc_assemble::Assembly;
use mipsc_core::host::JournalledHost;
use mipsc_core::machine::Launch;
use mipsc_core::outcome::Outcome;
use mipsc_core::stop::Stop;
use mipsc_native::background::Background;
use mipsc_native::dispatch::{Native, Start};
use mipsc_native::run::{self, Engine};
use mipsc_native::tiers::Tiers;

use crate::error::Error;
use crate::translate::{self, Cpu, Request};

/// Native code in memory, for this machine.
pub fn compile(assembly: &Assembly) -> Result<Native, Error> {
    translate::translate(assembly, &Request::new(Cpu::Native))?.load()
}

fn compile_unless_cancelled(assembly: &Assembly, start: Start, cancelled: &AtomicBool) -> Result<Native, Error> {
    let request =
        Request { resumes: start == Start::Anywhere, cancelled: Some(cancelled), ..Request::new(Cpu::Native) };
    translate::translate(assembly, &request)?.load()
}

/// Compiles and then runs. If the timeout or Ctrl-C comes first, the run ends at its first instruction.
pub fn run_natively<'p>(assembly: &'p Assembly, launch: &Launch, host: JournalledHost) -> Result<Outcome<'p>, Error> {
    let (program, copy) = (&assembly.program, assembly.clone());
    match Background::start(move |cancelled| compile_unless_cancelled(&copy, Start::Beginning, cancelled))?.wait() {
        Ok(native) => Ok(run::run(program, launch, host, Engine::Native(&native?))?),
        Err(failure @ Stop::System(_)) => Err(failure.into()),
        // The interpreter meets the same interruption at once.
        Err(_) => Ok(run::run(program, launch, host, Engine::Interpreter)?),
    }
}

/// Interprets, and compiles if the program keeps running. If compiling fails, `on_failure` is told why, and the
/// interpreter finishes the run.
pub fn run_tiered<'p>(
    assembly: &'p Assembly,
    launch: &Launch,
    host: JournalledHost,
    checks_values: bool,
    on_failure: fn(&Error),
) -> Result<Outcome<'p>, Stop> {
    let compile = &|start| {
        // The compiler's thread can outlive this run, so it gets a copy.
        let assembly = assembly.clone();
        Background::start(move |cancelled| match compile_unless_cancelled(&assembly, start, cancelled) {
            Err(_) if cancelled.load(Ordering::Relaxed) => None,
            result => result.inspect_err(on_failure).ok(),
        })
    };
    run::run(&assembly.program, launch, host, Engine::Tiered(Tiers { compile, checks_values, switch_at: None }))
}
