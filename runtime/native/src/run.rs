//! One run from start to end: the choice of engine, and the replay that explains a fault.

use std::time::{Duration, Instant};

use mipsc_core::explain;
use mipsc_core::host::JournalledHost;
use mipsc_core::interpret::Interpreter;
use mipsc_core::machine::{Launch, Machine, out_of_memory};
use mipsc_core::outcome::Outcome;
use mipsc_core::program::Program;
use mipsc_core::sanitize::{self, Scope};
use mipsc_core::stop::{Fault, Limit, Stop};

use crate::dispatch::{Ended, Native, Start};
use crate::os;
use crate::tiers::{Takeover, Tiers};

/// How long a replay may take to reach a fault.
const REPLAY_TIME: Duration = Duration::from_secs(2);
const REPLAY_SLICE: u64 = 1 << 20;

pub enum Engine<'a> {
    Interpreter,
    Native(&'a Native),
    /// Native code that was built to count its blocks.
    Profiling(&'a Native),
    /// The interpreter, and then native code if the program keeps running.
    Tiered(Tiers<'a>),
}

/// Does `work` under the program's `--timeout`, if it has one.
pub fn within_timeout<T>(program: &Program, work: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
    match program.settings.timeout_micros {
        Some(micros) => os::with_timeout(Duration::from_micros(micros), work)?,
        None => work(),
    }
}

/// Runs a program and flushes its output. The error is for a run that could not start.
pub fn run<'p>(
    program: &'p Program,
    launch: &Launch,
    host: JournalledHost,
    engine: Engine,
) -> Result<Outcome<'p>, Stop> {
    Ok(explained(run_unexplained(program, launch, host, engine)?, launch))
}

/// The same, leaving a fault as the engine found it.
pub fn run_unexplained<'p>(
    program: &'p Program,
    launch: &Launch,
    host: JournalledHost,
    engine: Engine,
) -> Result<Outcome<'p>, Stop> {
    let mut machine = Machine::new(program, launch, host)?;
    if matches!(engine, Engine::Profiling(_)) {
        machine.start_profile();
    }
    let mut outcome = match engine {
        _ if program.settings.sanitize => {
            let mut interpreter = Interpreter::new(&machine);
            let stop = sanitize::run(&mut interpreter, &mut machine, launch, Scope::Everything).err();
            Outcome {
                calls: interpreter.calls,
                ..Outcome::interpreted(stop.unwrap_or(Stop::Limit(Limit::Steps)), machine)
            }
        }
        Engine::Interpreter => {
            let mut interpreter = Interpreter::new(&machine);
            let watched = explain::watch_start(&mut interpreter, &mut machine, launch);
            Outcome::interpreted(watched.err().unwrap_or_else(|| interpreter.finish(&mut machine)), machine)
        }
        Engine::Native(native) | Engine::Profiling(native) => run_native(machine, launch, native, Start::Beginning)?,
        Engine::Tiered(tiers) => run_tiered(machine, launch, &tiers)?,
    };
    if let Err(failure) = outcome.machine.host.output.flush()
        && matches!(outcome.stop, Stop::Exit(_))
    {
        outcome.stop = failure;
    }
    Ok(outcome)
}

fn interpreted(mut machine: Machine) -> Outcome {
    Outcome::interpreted(Interpreter::new(&machine).finish(&mut machine), machine)
}

/// A new machine on an old one's host, which has been rewound.
fn restart<'p>(old: Machine<'p>, launch: &Launch) -> Result<Machine<'p>, Stop> {
    let Machine { program, host, memory, .. } = old;
    drop(memory);
    Machine::new(program, launch, host)
}

fn run_tiered<'p>(mut machine: Machine<'p>, launch: &Launch, tiers: &Tiers) -> Result<Outcome<'p>, Stop> {
    let mut interpreter = Interpreter::new(&machine);
    match tiers.interpret(&mut interpreter, &mut machine, launch) {
        Ok(Takeover::Whole(native)) => {
            let before = machine.interpreted;
            machine.host.rewind();
            let outcome = run_native(restart(machine, launch)?, launch, &native, Start::Beginning)?;
            Ok(Outcome { interpreted: before + outcome.interpreted, ..outcome })
        }
        Ok(Takeover::Incremental(first, profiler)) => {
            let mut wrong_guesses = 0;
            // SAFETY: the compiler of these tiers translates this machine's program.
            let ended =
                unsafe { Native::run_incrementally(&mut machine, interpreter, profiler, first, &mut wrong_guesses) };
            conclude(machine, launch, None, ended.map_err(out_of_memory)?, wrong_guesses)
        }
        Err(stop) => Ok(Outcome { calls: interpreter.calls, ..Outcome::interpreted(stop, machine) }),
    }
}

fn run_native<'p>(
    mut machine: Machine<'p>,
    launch: &Launch,
    native: &Native,
    start: Start,
) -> Result<Outcome<'p>, Stop> {
    let mut wrong_guesses = 0;
    let ended = native.run(&mut machine, start, &mut wrong_guesses).map_err(out_of_memory)?;
    conclude(machine, launch, Some(native), ended, wrong_guesses)
}

/// Finishes a run that native code has left. `whole` is that code, unless it was compiled in increments.
fn conclude<'p>(
    mut machine: Machine<'p>,
    launch: &Launch,
    whole: Option<&Native>,
    ended: Ended,
    mut wrong_guesses: u64,
) -> Result<Outcome<'p>, Stop> {
    let natively =
        |stop, is_exact, machine| Outcome { is_exact, ran_natively: true, ..Outcome::interpreted(stop, machine) };
    let go_on = |machine, native: Option<&Native>| match native {
        Some(native) => recover(machine, launch, native),
        None => Ok(interpreted(machine)),
    };
    let outcome = match ended {
        Ended::Exactly(stop) => natively(stop, true, machine),
        Ended::Inexactly(stop) => natively(stop, false, machine),
        Ended::Stranded => go_on(machine, whole)?,
        Ended::Restart | Ended::TextStore => {
            wrong_guesses += 1;
            match machine.host.output.flush() {
                Ok(()) if machine.host.rewind() => {
                    go_on(restart(machine, launch)?, whole.filter(|_| matches!(ended, Ended::Restart)))?
                }
                Ok(()) => natively(Fault::CannotReplay.into(), false, machine),
                Err(stop) => natively(stop, false, machine),
            }
        }
    };
    Ok(Outcome { wrong_guesses: wrong_guesses + outcome.wrong_guesses, ..outcome })
}

/// Goes on in exact code, which may have to be compiled first.
fn recover<'p>(machine: Machine<'p>, launch: &Launch, native: &Native) -> Result<Outcome<'p>, Stop> {
    match native.fallback.as_ref().map(|compile| compile()) {
        None => run_native(machine, launch, native, Start::Anywhere),
        Some(Ok(other)) => run_native(machine, launch, &other, Start::Anywhere),
        // If the timeout or Ctrl-C stopped the compiler, the interpreter meets it at once.
        Some(Err(_)) => Ok(interpreted(machine)),
    }
}

/// Adds to the outcome of a run that failed what replays can tell of its cause.
pub fn explained<'p>(outcome: Outcome<'p>, launch: &Launch) -> Outcome<'p> {
    let outcome = replayed(outcome, launch);
    let has_cause = matches!(outcome.stop, Stop::Fault(_) | Stop::Limit(Limit::Steps | Limit::Output));
    Outcome { blame: has_cause.then(|| explain::investigate(&outcome.scene(), launch)).flatten(), ..outcome }
}

/// The same for a run that met its time limit. That would stop the replay too, so call this once the limit is lifted.
pub fn explained_after_timeout<'p>(outcome: Outcome<'p>, launch: &Launch) -> Outcome<'p> {
    // A game's loop is meant to be endless, and replaying its polls would take seconds.
    let layout = &outcome.machine.program.layout;
    let is_game = layout.devices.is_some() || layout.display.is_some();
    match outcome.stop {
        Stop::Limit(Limit::Time) if !is_game => {
            Outcome { blame: explain::investigate(&outcome.scene(), launch), ..outcome }
        }
        _ => outcome,
    }
}

/// Runs the program again in the interpreter, repeating no effect, to learn a fault's values and calls.
fn replayed<'p>(mut outcome: Outcome<'p>, launch: &Launch) -> Outcome<'p> {
    let program = outcome.machine.program;
    let is_fault = matches!(outcome.stop, Stop::Fault(_));
    let is_worth_it = is_fault || outcome.stop == Stop::Limit(Limit::Steps);
    if !is_worth_it || outcome.calls.is_some() {
        return outcome;
    }
    let Some(Ok(mut replay)) =
        outcome.machine.host.replay(&program.settings).map(|host| Machine::new(program, launch, host))
    else {
        return outcome;
    };
    let mut interpreter = Interpreter::tracing_calls(&replay);
    let started = Instant::now();
    // `--count` needs the replay to finish, however long that takes. A fault gets two seconds, and a
    // step limit gets one slice.
    let is_needed = program.settings.count && !outcome.is_exact;
    let stop = loop {
        match interpreter.run(&mut replay, REPLAY_SLICE) {
            Err(stop) => break Some(stop),
            Ok(()) if is_needed || (is_fault && started.elapsed() < REPLAY_TIME) => {}
            Ok(()) => break None,
        }
    };
    let agrees = |stop: &Stop| match (&outcome.stop, stop) {
        (Stop::Fault(Fault::Unexplained(_)), Stop::Fault(_)) => true,
        (first, second) => first == second,
    };
    match stop {
        Some(stop) if agrees(&stop) => {
            std::mem::swap(&mut replay.host, &mut outcome.machine.host);
            replay.counts = outcome.machine.counts.take();
            Outcome { stop, machine: replay, is_exact: true, calls: interpreter.calls, ..outcome }
        }
        _ => outcome,
    }
}
