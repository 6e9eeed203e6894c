//! Exact counts of the instructions run, from native code that counts its blocks.

use std::collections::BTreeMap;

use mipsc_assemble::Assembly;
use mipsc_core::host::JournalledHost;
use mipsc_core::isa::{FloatBinary, FloatOp, Op};
use mipsc_core::machine::{Counts, Launch};
use mipsc_core::outcome::Outcome;
use mipsc_native::run::{self, Engine};
use serde::Serialize;

use super::report;
use crate::error::Error;
use crate::translate::Mode;
use crate::translate::flow::Blocks;
use crate::translate::{self, Cpu, Request};

pub const CLASSES: [&str; 5] = ["divide", "multiply", "jump", "memory", "other"];

/// The cost of an instruction of each of the [`CLASSES`].
pub type Weights = [f64; CLASSES.len()];

/// A run, and what was counted during it.
pub struct Profile<'p> {
    pub outcome: Outcome<'p>,
    /// Each word of text, decoded, and how often it ran.
    pub words: Vec<(Op, u64)>,
    /// The first address of each routine, in order.
    routines: Vec<u32>,
}

/// Runs the program natively, and counts.
pub fn profile<'p>(assembly: &'p Assembly, launch: &Launch, host: JournalledHost) -> Result<Profile<'p>, Error> {
    let translation = translate::translate(assembly, &Request { mode: Mode::Profile, ..Request::new(Cpu::Native) })?;
    let native = translation.load()?;
    let program = &assembly.program;
    let outcome = run::within_timeout(program, || run::run(program, launch, host, Engine::Profiling(&native)))?;
    let blocks = Blocks::new(assembly);
    let runs = outcome.machine.counts.iter().flat_map(|counts| word_counts(&blocks, counts));
    Ok(Profile { words: blocks.ops.iter().copied().zip(runs).collect(), outcome, routines: translation.routines })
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

#[derive(Serialize, Clone, Copy, Default)]
pub struct Tally {
    pub instructions: u64,
    pub cost: f64,
}

#[derive(Serialize)]
pub struct Named {
    pub name: String,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Serialize)]
pub struct Line {
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub status: u8,
    #[serde(flatten)]
    pub total: Tally,
    pub routines: Vec<Named>,
    pub classes: Vec<Named>,
    pub lines: Vec<Line>,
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

impl Report {
    pub fn new(profile: &Profile, weights: Weights) -> Report {
        let (starts, status) = (&profile.routines, profile.outcome.stop.status());
        let (program, mut total, mut classes) =
            (profile.outcome.machine.program, Tally::default(), [Tally::default(); CLASSES.len()]);
        let (mut routines, mut lines) = (BTreeMap::<u32, Tally>::new(), BTreeMap::<Option<(u32, u32)>, Tally>::new());
        for (word, &(op, runs)) in program.text.iter().zip(&profile.words) {
            // As with `--count`, mipsy's start-up code is no part of the program.
            if runs == 0 || (program.is_startup(word.address) && program.layout.kernel_text.contains(word.address)) {
                continue;
            }
            let class = CLASSES.iter().position(|class| *class == class_of(op)).unwrap_or(0);
            let routine = starts[starts.partition_point(|&start| start <= word.address).saturating_sub(1)];
            let line = program.place_of(word.address).and_then(|place| Some((place.file?, place.line)));
            for tally in
                [&mut total, &mut classes[class], routines.entry(routine).or_default(), lines.entry(line).or_default()]
            {
                tally.instructions += runs;
                tally.cost += runs as f64 * weights[class];
            }
        }
        let mut routines: Vec<Named> =
            routines.into_iter().map(|(start, tally)| Named { name: program.name_of(start), tally }).collect();
        routines.sort_by(|first, second| second.tally.cost.total_cmp(&first.tally.cost));
        let line = |(place, tally): (Option<(u32, u32)>, Tally)| {
            place.map(|(file, line)| Line { file: program.files[file as usize].clone(), line, tally })
        };
        let classes =
            CLASSES.iter().zip(classes).map(|(name, tally)| Named { name: (*name).to_owned(), tally }).collect();
        Report {
            version: report::VERSION,
            status,
            total,
            routines,
            classes,
            lines: lines.into_iter().filter_map(line).collect(),
        }
    }
}
