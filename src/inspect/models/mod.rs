//! Models of caches and of branch predictors, and counts by instruction, which all follow one run of the interpreter.

mod cache;
mod predictor;
mod recency;
pub mod report;
mod shape;

use std::ops::Range;

use mipsc_core::interpret::{Event, Interests, Meter, Observer, Step};
use mipsc_core::isa::Op;
use mipsc_core::machine::Machine;
use mipsc_core::program::Program;
use mipsc_core::stop::{Access, Stop};

use crate::effects::Effects;
pub use cache::{Cache, Line, Misses};
pub use predictor::Predictor;
pub use shape::{CacheShape, PredictorShape};

/// MARS's tools do not see the kernel or the devices, which lie from here up.
const KERNEL: u32 = 0x8000_0000;

#[derive(Clone)]
pub struct Models<'p> {
    pub program: &'p Program,
    pub caches: Vec<Cache>,
    pub predictors: Vec<Predictor>,
    /// If words are counted: for each, how many more times it has run than the word before it.
    count_steps: Option<Vec<i64>>,
    interests: Interests,
    /// What the instruction that is being observed does, if it does not fault.
    effects: Effects,
    outcome: Option<bool>,
}

/// Whether a jump's word is a branch, and not `j`, `jal`, `jr` or `jalr`.
fn is_branch(bits: u32) -> bool {
    !matches!(bits >> 26, 0 | 2 | 3)
}

impl<'p> Models<'p> {
    pub fn new(program: &'p Program, caches: &[CacheShape], predictors: &[PredictorShape], counts_words: bool) -> Self {
        let has_fetches = caches.iter().any(|shape| shape.holds_instructions);
        Models {
            program,
            caches: caches.iter().map(|&shape| Cache::new(shape, program)).collect(),
            predictors: predictors.iter().map(|&shape| Predictor::new(shape, program)).collect(),
            count_steps: counts_words.then(|| vec![0; program.text.len() + 1]),
            interests: Interests {
                accesses: caches.iter().any(|shape| !shape.holds_instructions),
                jumps: has_fetches || counts_words || !predictors.is_empty(),
            },
            effects: Effects::default(),
            outcome: None,
        }
    }

    /// How often each word of text has run. It is empty unless words are counted.
    pub fn counts(&self) -> Vec<u64> {
        let steps = self.count_steps.iter().flatten().take(self.program.text.len());
        let add = |count: &mut i64, step: &i64| {
            *count += step;
            Some(*count as u64)
        };
        steps.scan(0, add).collect()
    }

    /// Calls `each` for every stretch of words that threaded code has run straight through.
    #[inline]
    fn stretches(
        program: &Program,
        mut first: usize,
        events: &[Event],
        next: usize,
        mut each: impl FnMut(Range<usize>),
    ) {
        for event in events {
            if let Event::Jump { word, target } = *event {
                each(first..word as usize + 1 + usize::from(program.delay_slots));
                first = target as usize;
            }
        }
        if first < next {
            each(first..next);
        }
    }

    fn count(steps: &mut [i64], words: Range<usize>) {
        steps[words.start] += 1;
        steps[words.end] -= 1;
    }
}

impl Meter for Models<'_> {
    fn interests(&self) -> Interests {
        self.interests
    }

    fn take(&mut self, first: usize, events: &[Event], next: usize) {
        let program = self.program;
        for cache in &mut self.caches {
            if cache.shape.holds_instructions {
                Models::stretches(program, first, events, next, |words| cache.fetch(program, words));
                continue;
            }
            for event in events {
                if let Event::Access { word, address: address @ ..KERNEL, access } = *event {
                    cache.access(program, Some(word as usize), address, access);
                }
            }
        }
        for predictor in &mut self.predictors {
            for event in events {
                if let Event::Jump { word, .. } | Event::NotTaken { word } = *event
                    && is_branch(program.text[word as usize].bits)
                {
                    predictor.learn(program, word as usize, matches!(event, Event::Jump { .. }));
                }
            }
        }
        if let Some(steps) = &mut self.count_steps {
            Models::stretches(program, first, events, next, |words| Models::count(steps, words));
        }
    }
}

impl Observer for Models<'_> {
    fn before(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        let word = self.program.index_of(step.pc);
        for cache in self.caches.iter_mut().filter(|cache| cache.shape.holds_instructions) {
            cache.access(self.program, word, step.pc, Access::Load);
        }
        if let Some((steps, word)) = self.count_steps.as_mut().zip(word) {
            Models::count(steps, word..word + 1);
        }
        self.outcome = match step.op {
            Op::Branch { condition, .. } if step.pc < KERNEL => Some(machine.memory.holds(condition)),
            _ => None,
        };
        if self.interests.accesses {
            self.effects.foresee(machine, step.op);
        }
        Ok(())
    }

    fn fault(&mut self) {
        self.effects = Effects::default();
    }

    fn after(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        let program = self.program;
        let word = program.index_of(step.pc);
        self.effects.complete(machine);
        for cache in self.caches.iter_mut().filter(|cache| !cache.shape.holds_instructions) {
            for transfer in self.effects.transfers.iter().filter(|transfer| transfer.address < KERNEL) {
                transfer.units().for_each(|address| cache.access(program, word, address, transfer.access));
            }
        }
        if let Some((word, is_taken)) = word.filter(|&word| is_branch(program.text[word].bits)).zip(self.outcome) {
            self.predictors.iter_mut().for_each(|predictor| predictor.learn(program, word, is_taken));
        }
        Ok(())
    }
}
