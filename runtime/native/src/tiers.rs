//! How `run` gets the best of both engines. The interpreter starts at once. If the program keeps
//! running, it is compiled on another thread while the interpreter goes on, and native code takes over
//! when it is ready.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use mipsc_core::explain;
use mipsc_core::interpret::Interpreter;
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::sanitize::{self, Scope};
use mipsc_core::stop::Stop;

use crate::background::Background;
use crate::dispatch::{Native, Start};

/// Compiling starts once the interpreter has run for this long, and longer for each word of text. That is a small part of
/// what the compiling will take, so a short run starts no thread and a long one has lost little.
const PATIENCE: Duration = Duration::from_millis(1);
const PATIENCE_PER_WORD: Duration = Duration::from_micros(3);
/// How many instructions are checked for uninitialised values, if any are.
const CHECKED_STEPS: u64 = 4_000_000;
/// Until then, a few instructions in each stretch are run one by one, to see where the jumps among them go.
const STRETCH: u64 = 1 << 13;
const SAMPLE: u64 = 96;
/// A stretch that takes longer than this has been waiting, for input perhaps, and only this much of it counts.
const LONGEST_STRETCH: Duration = Duration::from_micros(200);
/// How many instructions the interpreter runs between looks at the compiler.
const SLICE: u64 = 1 << 15;

/// A translation in progress. It gives no code if compiling fails.
pub type Compilation = Background<Option<Native>>;

/// For a sample of the run, how often control went from one address to another. The first is that of a branch or a
/// jump, or of its delay slot.
pub type Jumps = BTreeMap<(u32, u32), u32>;

pub struct Tiers<'a> {
    /// Starts compiling code that can begin as the first argument says.
    pub compile: &'a dyn Fn(Start, Jumps) -> Result<Compilation, Stop>,
    /// Whether the first instructions are checked for uninitialised values, as mipsy does.
    pub checks_values: bool,
    /// Changes engine after this many instructions, waiting for the code if need be. Tests use it
    /// to make short programs change engine, and always at the same place.
    pub switch_at: Option<u64>,
}

/// Native code begins the program again if the journal can repeat the run so far, because code
/// that begins at the start can assume more and is faster.
fn best_start(machine: &Machine) -> Start {
    if machine.host.journal.record().is_some() { Start::Beginning } else { Start::Anywhere }
}

/// Interprets until it is time to compile: for as many `steps` as are given, or else until patience runs out.
fn sample(interpreter: &mut Interpreter, machine: &mut Machine, steps: Option<u64>) -> Result<Jumps, Stop> {
    let (mut jumps, end) = (Jumps::new(), steps.map_or(u64::MAX, |steps| machine.interpreted + steps));
    let mut patience = PATIENCE + PATIENCE_PER_WORD * machine.program.text.len() as u32;
    while machine.interpreted < end && (steps.is_some() || !patience.is_zero()) {
        let started = Instant::now();
        interpreter.run(machine, STRETCH.min((end - machine.interpreted) / 2))?;
        patience = patience.saturating_sub(started.elapsed().min(LONGEST_STRETCH));
        for _ in 0..SAMPLE.min(end.saturating_sub(machine.interpreted)) {
            let is_jump =
                machine.delayed_jump.is_some() || interpreter.fetch(machine).is_some_and(|op| op.has_delay_slot());
            let from = machine.pc;
            interpreter.step(machine)?;
            if is_jump {
                *jumps.entry((from, machine.pc)).or_default() += 1;
            }
        }
    }
    Ok(jumps)
}

impl Tiers<'_> {
    /// Interprets until the program stops, or until there is native code that can take over.
    pub(crate) fn interpret(
        &self,
        interpreter: &mut Interpreter,
        machine: &mut Machine,
        launch: &Launch,
    ) -> Result<(Native, Start), Stop> {
        if self.checks_values {
            sanitize::run(interpreter, machine, launch, Scope::Fatal(self.switch_at.unwrap_or(CHECKED_STEPS)))?;
            interpreter.calls = None;
        } else {
            explain::watch_start(interpreter, machine, launch)?;
        }
        let jumps = sample(interpreter, machine, self.switch_at)?;
        while !machine.text_is_modified {
            let wanted = best_start(machine);
            let Some(native) = self.interpret_while_compiling(interpreter, machine, wanted, jumps.clone())? else {
                break;
            };
            // The journal may have filled up meanwhile.
            if wanted == best_start(machine) && !machine.text_is_modified {
                machine.host.output.flush()?;
                return Ok((native, wanted));
            }
        }
        Err(interpreter.finish(machine))
    }

    fn interpret_while_compiling(
        &self,
        interpreter: &mut Interpreter,
        machine: &mut Machine,
        start: Start,
        jumps: Jumps,
    ) -> Result<Option<Native>, Stop> {
        let Ok(mut compilation) = (self.compile)(start, jumps) else { return Ok(None) };
        if self.switch_at.is_some() {
            return compilation.wait();
        }
        loop {
            interpreter.run(machine, SLICE)?;
            if let Some(result) = compilation.poll() {
                return Ok(result);
            }
        }
    }
}
