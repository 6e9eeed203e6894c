//! Exact counts of the instructions run, from native code that counts its blocks.

mod calls;
mod report;

use std::collections::BTreeMap;
use std::ops::{AddAssign, Sub};

use mipsc_assemble::Assembly;
use mipsc_core::host::JournalledHost;
use mipsc_core::interpret::Interpreter;
use mipsc_core::isa::{FloatBinary, FloatOp, Op, Reg};
use mipsc_core::machine::{Counts, Launch, Machine};
use mipsc_core::outcome::Outcome;
use mipsc_core::program::Program;
use mipsc_core::stop::{Fault, Limit, Stop};
use mipsc_inspect::models::Models;
use mipsc_native::run::{self, Engine};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::translate::flow::Blocks;
use crate::translate::{self, Cpu, Mode, Request};
use calls::{CallWatcher, Calls};
pub use report::{Named, Report, Routine};

pub const CLASSES: [&str; 5] = ["divide", "multiply", "jump", "memory", "other"];

/// The cost of an instruction of each of the [`CLASSES`].
pub type Weights = [f64; CLASSES.len()];

#[derive(Serialize, Deserialize, Clone, Copy, Default)]
pub struct Tally {
    pub instructions: u64,
    pub cost: f64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        *self =
            Tally { instructions: self.instructions.saturating_add(other.instructions), cost: self.cost + other.cost };
    }
}

impl Sub for Tally {
    type Output = Tally;
    fn sub(self, other: Tally) -> Tally {
        Tally { instructions: self.instructions - other.instructions, cost: self.cost - other.cost }
    }
}

/// A word of text, and how often it ran.
pub struct Counted {
    pub address: u32,
    pub op: Op,
    /// Its positions in [`Profile::routines`] and in [`CLASSES`].
    pub routine: usize,
    class: usize,
    pub runs: u64,
    /// What one run of it adds.
    each: Tally,
}

impl Counted {
    pub fn tally(&self) -> Tally {
        Tally { instructions: self.runs * self.each.instructions, cost: self.runs as f64 * self.each.cost }
    }
}

pub struct CallGraph {
    /// For each routine, its cost with that of all that it calls.
    with_callees: Vec<Tally>,
    /// The calls, by the addresses that they go from and to.
    pub calls: BTreeMap<(u32, u32), Calls>,
}

/// A run, and what was counted during it.
pub struct Profile<'p> {
    pub outcome: Outcome<'p>,
    pub words: Vec<Counted>,
    /// The first address of each routine, in order.
    pub routines: Vec<u32>,
    pub graph: Option<CallGraph>,
}

fn class_of(op: Op) -> &'static str {
    match op {
        Op::Divide { .. } | Op::Float(_, FloatOp::Binary { op: FloatBinary::Div, .. }) => "divide",
        Op::Multiply { .. }
        | Op::Float(_, FloatOp::Binary { op: FloatBinary::Mul, .. } | FloatOp::MultiplyAdd { .. }) => "multiply",
        Op::Branch { .. } | Op::JumpRegister { .. } => "jump",
        _ if op.address().is_some() => "memory",
        _ => "other",
    }
}

/// How often each word of text ran. Native code counts only how often it enters each block, and where it leaves one
/// early. So a word ran as often as its block was entered, less the times that the block was left before it.
fn word_counts(blocks: &Blocks, counts: &Counts) -> Vec<u64> {
    let mut runs = counts.interpreted.clone();
    for block in &blocks.all {
        let mut running = counts.entered[block.words.start];
        for index in block.words.clone() {
            running = running.saturating_sub(counts.left[index]);
            runs[index] += running;
        }
        if block.has_slot {
            runs[block.words.end] += running;
        }
    }
    runs
}

/// Runs the program natively, and counts.
pub fn profile<'p>(
    assembly: &'p Assembly,
    launch: &Launch,
    host: JournalledHost,
    weights: Weights,
) -> Result<Profile<'p>, Error> {
    let translation = translate::translate(assembly, &Request { mode: Mode::Profile, ..Request::new(Cpu::Native) })?;
    let (program, native) = (&assembly.program, translation.load()?);
    let outcome = run::within_timeout(program, || run::run(program, launch, host, Engine::Profiling(&native)))?;
    let blocks = Blocks::new(&assembly.program, &assembly.hints);
    let runs = outcome.machine.counts.as_ref().map(|counts| word_counts(&blocks, counts)).unwrap_or_default();
    let mut profile = Profile { outcome, words: Vec::new(), routines: translation.routines, graph: None };
    for (word, runs) in program.text.iter().zip(runs) {
        let op = mipsc_core::isa::decode(word.bits, word.address);
        let (address, class) = (word.address, CLASSES.iter().position(|class| *class == class_of(op)).unwrap_or(0));
        // As with `--count`, mipsy's start-up code is no part of the program.
        let is_free = program.is_startup(address) && program.layout.kernel_text.contains(address);
        let each = if is_free { Tally::default() } else { Tally { instructions: 1, cost: weights[class] } };
        profile.words.push(Counted { address, op, routine: profile.routine_at(address), class, runs, each });
    }
    Ok(profile)
}

impl<'p> Profile<'p> {
    pub fn program(&self) -> &'p Program {
        self.outcome.machine.program
    }

    pub fn routine_at(&self, address: u32) -> usize {
        self.routines.partition_point(|&start| start <= address).saturating_sub(1)
    }

    pub fn name_of(&self, routine: usize) -> String {
        self.program().name_of(self.routines[routine])
    }

    pub fn steps(&self) -> u64 {
        self.words.iter().map(|word| word.runs).sum()
    }

    /// How many instructions a replay is to run. It has no clock or sanitizer to end it where the run ended.
    fn replay_length(&self) -> u64 {
        let is_cut_short = matches!(self.outcome.stop, Stop::Limit(Limit::Time) | Stop::Fault(Fault::Sanitizer { .. }));
        if is_cut_short { self.steps() } else { u64::MAX }
    }

    /// Replays the run for some models. They are of no use if it was interrupted, and then this says false.
    pub fn follow_with(&self, launch: &Launch, models: &mut Models) -> Result<bool, Error> {
        let program = self.program();
        let too_long =
            || Error::Usage("the run took too much input to be replayed for `--cache` or `--predictor`".to_owned());
        let mut machine =
            Machine::new(program, launch, self.outcome.machine.host.replay(&program.settings).ok_or_else(too_long)?)?;
        Ok(self.outcome.stop != Stop::Interrupted
            && Interpreter::new(&machine).run_to(&mut machine, self.replay_length(), Some(models))
                != Err(Stop::Interrupted))
    }

    /// Replays the run to find its call graph. There is none if it took too much input to replay, or was interrupted.
    pub fn follow_calls(&mut self, launch: &Launch) -> Result<(), Error> {
        let program = self.program();
        let Some(host) = self.outcome.machine.host.replay(&program.settings) else { return Ok(()) };
        let (mut machine, words) =
            (Machine::new(program, launch, host)?, self.words.iter().map(|word| (word.routine, word.each)));
        let mut watcher = CallWatcher::new(words.collect(), self.routines.len());
        if self.outcome.stop != Stop::Interrupted
            && Interpreter::new(&machine).observe(&mut machine, &mut watcher, self.replay_length())
                != Err(Stop::Interrupted)
        {
            let (with_callees, calls) = watcher.finish();
            self.graph = Some(CallGraph { with_callees, calls: calls.into_iter().collect() });
        }
        Ok(())
    }

    /// How often each routine was called. Without the graph, that is known only if every call was a plain `jal`.
    fn calls_by_routine(&self) -> Option<Vec<u64>> {
        let mut counts = vec![0; self.routines.len()];
        if let Some(graph) = &self.graph {
            graph.calls.iter().for_each(|(&(_, to), calls)| counts[self.routine_at(to)] += calls.count);
            return Some(counts);
        }
        for word in self.words.iter().filter(|word| word.runs > 0) {
            match word.op {
                Op::Branch { link: Reg::ZERO, .. } | Op::JumpRegister { link: Reg::ZERO, .. } => {}
                Op::Branch { condition, target, .. } if condition.is_always() => {
                    counts[self.routine_at(target)] += word.runs
                }
                Op::Branch { .. } | Op::JumpRegister { .. } => return None,
                _ => {}
            }
        }
        Some(counts)
    }
}
