//! Running a program in this process, with code that is compiled into memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mipsc_assemble::Assembly;
use mipsc_core::host::JournalledHost;
use mipsc_core::machine::Launch;
use mipsc_core::outcome::Outcome;
use mipsc_core::stop::Stop;
use mipsc_native::background::Background;
use mipsc_native::dispatch::{Native, Start};
use mipsc_native::run::{self, Engine};
use mipsc_native::tiers::{Answer, Connection, Switch, Tiers};

use crate::error::Error;
use crate::translate::flow::Profile;
use crate::translate::{self, Cpu, Goal, Recovery, Request, incremental};

/// Native code in memory, for this machine. Its runs do not keep their final registers and memory.
pub fn compile(assembly: &Assembly) -> Result<Native, Error> {
    translate::translate(assembly, &Request::for_speed(Cpu::Native))?.load()
}

/// Code for one run. A guess is seldom wrong, so the code that takes over then is compiled only when it is needed.
fn compile_for_one_run(assembly: &Arc<Assembly>, request: Request) -> Result<Native, Error> {
    let mut native = translate::translate(assembly, &request)?.load()?;
    let goal = Goal { recovery: Recovery::Only, ..request.goal };
    let assembly = Arc::clone(assembly);
    if native.may_need_fallback() {
        native.fallback = Some(Box::new(move || {
            let assembly = Arc::clone(&assembly);
            let compile = move |cancelled: &_| compile_for_one_run(&assembly, request_for(goal, cancelled)).ok();
            Background::start(compile)?.wait()?.ok_or_else(|| Stop::System("compiling failed".to_owned()))
        }));
    }
    Ok(native)
}

fn request_for(goal: Goal, cancelled: &AtomicBool) -> Request<'_> {
    Request { goal, cancelled: Some(cancelled), ..Request::new(Cpu::Native) }
}

/// Compiles and then runs. If the timeout or Ctrl-C comes first, the run ends at its first instruction.
pub fn run_natively<'p>(assembly: &'p Assembly, launch: &Launch, host: JournalledHost) -> Result<Outcome<'p>, Error> {
    let program = &assembly.program;
    let copy = Arc::new(assembly.clone());
    let goal = Goal { keeps_state: false, recovery: Recovery::Deferred };
    match Background::start(move |cancelled| compile_for_one_run(&copy, request_for(goal, cancelled)))?.wait() {
        Ok(native) => Ok(run::run(program, launch, host, Engine::Native(&native?))?),
        Err(failure @ Stop::System(_)) => Err(failure.into()),
        // The interpreter meets the same interruption at once.
        Err(_) => Ok(run::run(program, launch, host, Engine::Interpreter)?),
    }
}

/// What a caller needs of a tiered run, beyond its output and its status.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// The first instructions are checked for uninitialised values, as mipsy does.
    pub checks_values: bool,
    /// Without this, the final registers and memory may be lost.
    pub reads_state: bool,
    /// Other runs go on at the same time.
    pub shares_processors: bool,
    /// The engine changes where this says, and not when the clock does.
    pub switch: Option<Switch>,
}

/// Answers a run's reports: with code for the whole program, or else with one increment after another.
pub fn serve_run(
    assembly: &Arc<Assembly>,
    request: Request,
    start: Start,
    connection: Connection,
) -> Result<(), Error> {
    let Ok(first) = connection.reports.recv() else { return Ok(()) };
    if start == Start::Anywhere || !incremental::prefers_whole(assembly, &request) {
        return incremental::serve(assembly, &request, first, &connection);
    }
    let mut profile = Profile::default();
    profile.add(first.jumps);
    let native = compile_for_one_run(assembly, Request { profile: Some(&profile), ..request })?;
    _ = connection.answers.send(Answer::Whole(native));
    Ok(())
}

/// Interprets, and compiles if the program keeps running. If compiling fails, `on_failure` is told why, and the
/// interpreter does what is left.
pub fn run_tiered<'p>(
    assembly: &'p Assembly,
    launch: &Launch,
    host: JournalledHost,
    Needs { checks_values, reads_state, shares_processors, switch }: Needs,
    on_failure: fn(&Error),
) -> Result<Outcome<'p>, Stop> {
    let compile = &|start, connection| {
        // The compiler's thread can outlive this run, so it gets a copy.
        let assembly = Arc::new(assembly.clone());
        Background::start(move |cancelled| {
            let goal = Goal { keeps_state: reads_state, recovery: Recovery::Deferred };
            let request = Request { shares_processors, ..request_for(goal, cancelled) };
            if let Err(error) = serve_run(&assembly, request, start, connection)
                && !cancelled.load(Ordering::Relaxed)
            {
                on_failure(&error);
            }
        })
    };
    run::run(&assembly.program, launch, host, Engine::Tiered(Tiers { compile, checks_values, switch }))
}
