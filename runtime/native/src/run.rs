//! One run from start to end: the choice of engine, and the replay that explains a fault.

use std::time::{Duration, Instant};

use crate::host::Host;
use crate::interpret::{CallStack, Interpreter};
use crate::machine::{Launch, Machine};
use crate::native::{Ended, Native};
use crate::program::Program;
use crate::sanitize::{self, Scope};
use crate::stop::{Fault, Limit, Stop};

/// How long a replay may take to reach a fault.
const REPLAY_TIME: Duration = Duration::from_secs(2);
const REPLAY_SLICE: u64 = 1 << 20;
/// Interpreting this many instructions takes about as long as compiling a small program, and
/// each word of text adds to that.
const PATIENCE: u64 = 4_000_000;
const PATIENCE_PER_WORD: u64 = 20_000;

pub enum Engine<'a> {
    Interpreter,
    Native(&'a Native),
    /// Native code that was built to count its blocks.
    Profiling(&'a Native),
    /// Interprets, and starts again natively if the program keeps running and this gives code.
    Tiered {
        compile: &'a dyn Fn() -> Option<Native>,
        /// Until then, it stops at uninitialised values as mipsy does.
        checks_values: bool,
    },
}

pub struct Outcome<'p> {
    pub stop: Stop,
    /// Its `pc` is the instruction that stopped the run.
    pub machine: Machine<'p>,
    /// Whether the machine's registers are right; they are not after a trap that was not replayed.
    pub is_exact: bool,
    pub calls: Option<CallStack>,
    /// Instructions that the interpreter ran, apart from any replay that only explained a fault.
    pub interpreted: u64,
    pub ran_natively: bool,
}

/// Runs a program and flushes its output. The error is for a run that could not start.
pub fn run<'p>(program: &'p Program, launch: &Launch, host: Host, engine: Engine) -> Result<Outcome<'p>, Stop> {
    Ok(explained(run_unexplained(program, launch, host, engine)?, launch))
}

/// The same, leaving a fault as the engine found it.
pub fn run_unexplained<'p>(
    program: &'p Program,
    launch: &Launch,
    host: Host,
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
            Outcome { calls: interpreter.calls, ..interpreted(stop.unwrap_or(Stop::Limit(Limit::Steps)), machine) }
        }
        Engine::Interpreter => interpreted(Interpreter::new(&machine).finish(&mut machine), machine),
        Engine::Native(native) | Engine::Profiling(native) => run_native(machine, launch, native)?,
        Engine::Tiered { compile, checks_values } => run_tiered(machine, launch, compile, checks_values)?,
    };
    if let Err(failure) = outcome.machine.host.output.flush()
        && matches!(outcome.stop, Stop::Exit(_))
    {
        outcome.stop = failure;
    }
    Ok(outcome)
}

fn interpreted(stop: Stop, machine: Machine) -> Outcome {
    Outcome { stop, interpreted: machine.interpreted, machine, is_exact: true, calls: None, ran_natively: false }
}

/// A new machine on an old one's host, which has been rewound.
fn restart<'p>(old: Machine<'p>, launch: &Launch) -> Result<Machine<'p>, Stop> {
    let Machine { program, host, memory, .. } = old;
    drop(memory);
    Machine::new(program, launch, host)
}

fn run_tiered<'p>(
    mut machine: Machine<'p>,
    launch: &Launch,
    compile: &dyn Fn() -> Option<Native>,
    checks_values: bool,
) -> Result<Outcome<'p>, Stop> {
    let mut interpreter = Interpreter::new(&machine);
    let patience = PATIENCE + PATIENCE_PER_WORD * machine.program.text.len() as u64;
    let result = if checks_values {
        sanitize::run(&mut interpreter, &mut machine, launch, Scope::Fatal(PATIENCE))
    } else {
        interpreter.run(&mut machine, patience)
    };
    let calls = interpreter.calls.take();
    if let Err(stop) = result.and_then(|()| machine.host.output.flush()) {
        return Ok(Outcome { calls, ..interpreted(stop, machine) });
    }
    let can_restart = !machine.text_is_modified && machine.host.journal.record().is_some();
    let Some(native) = can_restart.then(compile).flatten() else {
        return Ok(interpreted(interpreter.finish(&mut machine), machine));
    };
    let before = machine.interpreted;
    machine.host.rewind();
    let outcome = run_native(restart(machine, launch)?, launch, &native)?;
    Ok(Outcome { interpreted: before + outcome.interpreted, ..outcome })
}

fn run_native<'p>(mut machine: Machine<'p>, launch: &Launch, native: &Native) -> Result<Outcome<'p>, Stop> {
    let (stop, is_exact) = match native.run(&mut machine) {
        Ended::Exactly(stop) => (stop, true),
        Ended::Trapped(stop) => (stop, false),
        Ended::Restart => {
            machine.host.output.flush()?;
            if machine.host.rewind() {
                machine = restart(machine, launch)?;
                return Ok(interpreted(Interpreter::new(&machine).finish(&mut machine), machine));
            }
            (Fault::CannotReplay.into(), false)
        }
    };
    Ok(Outcome { is_exact, ran_natively: true, ..interpreted(stop, machine) })
}

/// Runs the program again in the interpreter, repeating no effect, to learn a fault's values and calls.
pub fn explained<'p>(mut outcome: Outcome<'p>, launch: &Launch) -> Outcome<'p> {
    let program = outcome.machine.program;
    let is_fault = matches!(outcome.stop, Stop::Fault(_));
    let is_worth_it = is_fault || outcome.stop == Stop::Limit(Limit::Steps);
    let Some(record) = outcome.machine.host.journal.record().filter(|_| is_worth_it && outcome.calls.is_none()) else {
        return outcome;
    };
    let Ok(mut replay) = Machine::new(program, launch, Host::replaying(&program.settings, record.to_vec())) else {
        return outcome;
    };
    let mut interpreter = Interpreter::tracing_calls(&replay);
    let started = Instant::now();
    // A count must be exact however long that takes; a limit is worth only a glance.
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
        _ => Outcome { calls: interpreter.calls.map(CallStack::without_frames), ..outcome },
    }
}
