//! How `run` gets the best of both engines. The interpreter starts at once, and its profiler samples where the time
//! goes. If the program keeps running, the samples go to a compiler on another thread, which answers in one of two ways.
//!
//! A large program is compiled in *increments*: its hottest functions first, and its cold ones never. The interpreter
//! enters each at its next call or at the head of a loop. A small program is compiled whole, and the code catches up by
//! replaying the journal, because code that begins at the start can assume more and is faster.

mod profiler;

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use mipsc_core::explain;
use mipsc_core::interpret::Interpreter;
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::sanitize::{self, Scope};
use mipsc_core::stop::Stop;

use crate::background::Background;
use crate::contract::Increment;
use crate::dispatch::{Native, Start};
pub(crate) use profiler::Profiler;

/// The compiler starts once the interpreter has run for this long, and longer for each word of text. That is a small part
/// of what its first answer will take, so a short run starts no thread and a long one has lost little.
const PATIENCE: Duration = Duration::from_millis(1);
const PATIENCE_PER_WORD: Duration = Duration::from_nanos(100);
/// How many instructions are checked for uninitialised values, if any are.
const CHECKED_STEPS: u64 = 4_000_000;
/// A sample that takes longer than this has been waiting, for input perhaps, and only this much of it counts.
const LONGEST_SAMPLE: Duration = Duration::from_micros(200);

/// For a sample of the run, how often control went from one address to another. The first is that of a branch or a
/// jump, or of its delay slot.
pub type Jumps = BTreeMap<(u32, u32), u32>;

/// What the interpreter has seen since its last report.
#[derive(Default)]
pub struct Report {
    /// Where it stood, at even intervals of its time.
    pub samples: Vec<u32>,
    pub jumps: Jumps,
    /// Whether every sample is to be compiled, even where that cannot pay.
    pub is_forced: bool,
}

pub enum Answer {
    /// Code for the whole program, to be run from its start. No more reports are wanted.
    Whole(Native),
    Increment(Increment),
    /// Nothing is hot enough yet.
    Nothing,
}

/// The compiler's ends of its channels. It answers each report, and hangs up if it fails.
pub struct Connection {
    pub reports: Receiver<Report>,
    pub answers: Sender<Answer>,
}

pub struct Tiers<'a> {
    /// Starts the compiler, for code that can begin as the first argument says.
    pub compile: &'a dyn Fn(Start, Connection) -> Result<Background<()>, Stop>,
    /// Whether the first instructions are checked for uninitialised values, as mipsy does.
    pub checks_values: bool,
    pub switch: Option<Switch>,
}

/// A test's way to make a short program change engine, and always at the same places.
#[derive(Clone, Copy)]
pub struct Switch {
    /// How many instructions run before the first change. The interpreter waits for each piece of code.
    pub after: u64,
    /// Whether the program is compiled in increments however small it is.
    pub is_incremental: bool,
}

/// How native code takes over.
pub(crate) enum Takeover {
    Whole(Native),
    Incremental(Increment, Profiler),
}

impl Tiers<'_> {
    /// Interprets until the program stops, or until there is native code that can take over.
    pub(crate) fn interpret(
        &self,
        interpreter: &mut Interpreter,
        machine: &mut Machine,
        launch: &Launch,
    ) -> Result<Takeover, Stop> {
        if self.checks_values {
            let steps = self.switch.map_or(CHECKED_STEPS, |switch| switch.after);
            sanitize::run(interpreter, machine, launch, Scope::Fatal(steps))?;
            interpreter.calls = None;
        } else {
            explain::watch_start(interpreter, machine, launch)?;
        }
        let mut profiler = Profiler::new(machine, self.switch.map(|switch| switch.after));
        let mut patience = PATIENCE + PATIENCE_PER_WORD * machine.program.text.len() as u32;
        while !patience.is_zero() {
            let started = Instant::now();
            profiler.run_to_sample(interpreter, machine)?;
            let spent = if self.switch.is_some() { patience } else { started.elapsed().min(LONGEST_SAMPLE) };
            patience = patience.saturating_sub(spent);
        }
        profiler.connect(|connection| (self.compile)(self.best_start(machine), connection));
        while profiler.is_connected() && !machine.text_is_modified {
            match profiler.exchange()? {
                Answer::Whole(native) if self.best_start(machine) == Start::Beginning => {
                    machine.host.output.flush()?;
                    return Ok(Takeover::Whole(native));
                }
                // The journal has filled up meanwhile.
                Answer::Whole(_) => profiler.connect(|connection| (self.compile)(Start::Anywhere, connection)),
                Answer::Increment(first) => return Ok(Takeover::Incremental(first, profiler)),
                Answer::Nothing => {}
            }
            profiler.run_to_sample(interpreter, machine)?;
        }
        drop(profiler);
        Err(interpreter.finish(machine))
    }

    /// Native code can begin the program again only if the journal can repeat the run so far.
    fn best_start(&self, machine: &Machine) -> Start {
        let may_replay = machine.host.journal.record().is_some();
        if may_replay && self.switch.is_none_or(|switch| !switch.is_incremental) {
            Start::Beginning
        } else {
            Start::Anywhere
        }
    }
}
