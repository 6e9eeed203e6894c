//! Translates a running program a few functions at a time, the hottest first.
//!
//! A function is compiled once the interpreter has spent on it a fair part of what compiling it would take. So the
//! compiler's work stays in proportion to the time that it can save, whatever the program does.

use std::num::NonZero;
use std::thread;

use mipsc_assemble::Assembly;
use mipsc_native::contract::{Increment, MOST_CODE};
use mipsc_native::tiers::{Answer, Connection, Report};
use rustc_hash::{FxHashMap, FxHashSet};

use super::codegen::{Base, Translation};
use super::flow::{self, Blocks, Graph, Plan, Routines, Summaries};
use super::ir::{Style, Target};
use super::request::Request;
use super::version::Translator;
use super::{guessed_blocks, proved_frames, target_for, without_panics};
use crate::error::Error;

/// A program of at most this many words is compiled whole in a moment.
pub const SMALL_PROGRAM: usize = 6000;
/// One sample pays for compiling this many words: with a processor to spare, and without.
const WORDS_PER_SAMPLE: [usize; 2] = [64, 3];
/// Each function takes as long to compile as this many more words.
const FUNCTION_WORDS: usize = 16;
/// An increment takes more functions until it has this many words.
const INCREMENT_WORDS: usize = 1500;

fn blocks_for<'a>(assembly: &'a Assembly, request: &Request) -> Blocks<'a> {
    let mut blocks = guessed_blocks(assembly, request);
    flow::find_gotos(&mut blocks);
    blocks
}

/// Whether a run that can start again is better served by code for the whole program. Optimistic code is worth the wait.
pub fn prefers_whole(assembly: &Assembly, request: &Request) -> bool {
    let is_optimistic = || {
        let blocks = blocks_for(assembly, request);
        let target = target_for(assembly, &blocks, request);
        blocks.at(assembly.program.entry).is_some() && proved_frames(&blocks, &target, request).is_some()
    };
    assembly.program.text.len() <= SMALL_PROGRAM || (!assembly.program.is_compiled && is_optimistic())
}

/// Answers a report, and each that follows it, until the run hangs up.
pub fn serve(assembly: &Assembly, request: &Request, first: Report, connection: &Connection) -> Result<(), Error> {
    without_panics(|| {
        let blocks = blocks_for(assembly, request);
        let routines = Routines::new(&blocks);
        let target = target_for(assembly, &blocks, request);
        let has_spare_processor =
            !request.shares_processors && thread::available_parallelism().map_or(1, NonZero::get) > 1;
        let mut compiler = Compiler {
            translator: Translator { routines: &routines, request },
            summaries: Summaries::new(&routines, None, target.style),
            target,
            plan: Plan::partial(&routines, request.region_words),
            translation: Translation::new(Vec::new(), request, Base::best_for(request))?,
            delivered: 0,
            heat: FxHashMap::default(),
            latest: FxHashSet::default(),
            words_per_sample: WORDS_PER_SAMPLE[usize::from(!has_spare_processor)],
        };
        for report in [first].into_iter().chain(&connection.reports) {
            let answer = compiler.answer(report)?;
            if compiler.translation.code.len() > MOST_CODE || connection.answers.send(answer).is_err() {
                break;
            }
        }
        Ok(())
    })
}

struct Compiler<'a> {
    translator: Translator<'a>,
    target: Target<'a>,
    summaries: Summaries<'a>,
    plan: Plan<'a>,
    translation: Translation,
    /// How many bytes of the translation's code the run has been sent.
    delivered: usize,
    /// For each block that has been sampled, how often, since its routine last got a function.
    heat: FxHashMap<usize, usize>,
    /// The routines that the last increment has functions for. The next report's samples came before the run had it.
    latest: FxHashSet<usize>,
    words_per_sample: usize,
}

impl Compiler<'_> {
    fn answer(&mut self, report: Report) -> Result<Answer, Error> {
        let routines = self.translator.routines;
        // A call that has been seen stands for many, which between them take about as long as a sample.
        let is_new_routine = |&block: &usize| routines.is_called(block) && self.plan.function_at(block).is_none();
        let called = report.jumps.keys().filter_map(|jump| routines.blocks.at(jump.1)).filter(is_new_routine);
        let sampled = report.samples.iter().filter_map(|&address| routines.blocks.holding(address));
        let blocks: Vec<usize> = sampled.chain(called.filter(|_| !report.is_forced)).collect();
        self.plan.learn_from(report.jumps);
        let latest = std::mem::take(&mut self.latest);
        for block in blocks {
            if report.is_forced || !latest.contains(&routines.owner(block)) {
                *self.heat.entry(block).or_default() += 1;
            }
        }
        let entries = self.hottest_entries(report.is_forced);
        if entries.is_empty() {
            return Ok(Answer::Nothing);
        }
        self.latest = entries.iter().map(|&entry| routines.owner(entry)).collect();
        self.heat.retain(|&block, _| !self.latest.contains(&routines.owner(block)));
        self.increment(&entries).map(Answer::Increment)
    }

    /// The entries that are worth compiling next, those that save the most for their cost first.
    fn hottest_entries(&self, is_forced: bool) -> Vec<usize> {
        let mut wanted = FxHashMap::<usize, usize>::default();
        for (&block, samples) in &self.heat {
            self.plan.entry_for(block).into_iter().for_each(|entry| *wanted.entry(entry).or_default() += samples);
        }
        let with_cost = |(entry, samples)| (entry, samples, FUNCTION_WORDS + self.plan.cost_of_entry(entry));
        let mut paying: Vec<(usize, usize, usize)> = wanted.into_iter().map(with_cost).collect();
        paying.retain(|&(_, samples, cost)| is_forced || cost <= samples * self.words_per_sample);
        paying.sort_by_key(|&(entry, samples, cost)| (1024 * cost / samples, entry));
        // One new entry may well be all that a routine needs.
        let mut routines = FxHashSet::default();
        paying.retain(|candidate| routines.insert(self.translator.routines.owner(candidate.0)));
        let (mut words, mut room) = (0, INCREMENT_WORDS);
        let has_room = |&(_, _, cost): &(usize, usize, usize)| {
            let fits = words < room;
            words += cost;
            // While one processor compiles a large function, another can do as much again.
            room = room.max(2 * cost);
            fits
        };
        paying.into_iter().take_while(has_room).map(|candidate| candidate.0).collect()
    }

    fn increment(&mut self, entries: &[usize]) -> Result<Increment, Error> {
        let Compiler { translator, target, summaries, plan, translation, .. } = self;
        let first = plan.graphs.len();
        // A function with no entries stands in the table for all that has yet to be compiled.
        plan.graphs.extend((first == 0).then(Graph::default));
        entries.iter().for_each(|&entry| plan.add_entry(entry));
        if target.style == Style::Conventional {
            plan.add_continuations(first);
        }
        translator.reshape(&mut plan.graphs[first..])?;
        let reserve = translator.reserve_for(plan, first);
        translation.tables.reserve = reserve;
        let compiled = translator.compile_from(first, plan, target, summaries, translation)?;
        translation.link(compiled.into_iter().map(|(code, _)| code).collect(), 0)?;
        let mut version = translator.version_of(plan, first, target, &translation.offsets);
        version.no_target = translation.offsets.first().copied();
        let increment = Increment {
            offset: self.delivered,
            code: translation.code[self.delivered..].to_vec(),
            lines: std::mem::take(&mut translation.tables.lines),
            version,
            reserve,
        };
        self.delivered = translation.code.len().next_multiple_of(mipsc_native::os::page_size());
        translation.code.resize(self.delivered, 0);
        Ok(increment)
    }
}
