//! The models' results, added up by line and by label. Their JSON form is part of mipsc's promise to its users.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use mipsc_core::program::Program;
use serde::Serialize;

use super::{Cache, Misses, Predictor};

/// The names of the places that have no label, in the order of [`Cache::misses_by_place`].
const UNLABELLED: [&str; 3] = ["the stack", "the heap", "elsewhere"];

#[derive(Serialize, Clone, Copy)]
pub struct MissCounts {
    pub misses: u64,
    #[serde(flatten)]
    pub causes: Misses,
}

impl From<Misses> for MissCounts {
    fn from(causes: Misses) -> MissCounts {
        MissCounts { misses: causes.total(), causes }
    }
}

#[derive(Serialize)]
pub struct Mispredictions {
    pub misses: u64,
}

#[derive(Serialize)]
pub struct AtLine<T> {
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub counts: T,
}

#[derive(Serialize)]
pub struct AtLabel {
    pub name: String,
    #[serde(flatten)]
    pub counts: MissCounts,
}

#[derive(Serialize)]
pub struct CacheReport {
    pub shape: String,
    pub bytes: u64,
    pub hits: u64,
    #[serde(flatten)]
    pub counts: MissCounts,
    pub memory_writes: u64,
    /// Both of these leave out what has no misses. The labels come with the most misses first.
    pub lines: Vec<AtLine<MissCounts>>,
    pub labels: Vec<AtLabel>,
}

#[derive(Serialize)]
pub struct PredictorReport {
    pub shape: String,
    pub hits: u64,
    pub misses: u64,
    pub lines: Vec<AtLine<Mispredictions>>,
}

/// Adds up a count for each word of text by line, and leaves out the lines that have none.
pub fn by_line<T: Copy + Default + PartialEq + AddAssign, U>(
    program: &Program,
    by_word: &[T],
    shown: impl Fn(T) -> U,
) -> Vec<AtLine<U>> {
    let mut lines = BTreeMap::<(u32, u32), T>::new();
    for (word, &count) in program.text.iter().zip(by_word).filter(|(_, count)| **count != T::default()) {
        program.line_of(word.address).into_iter().for_each(|line| *lines.entry(line).or_default() += count);
    }
    let located = |((file, line), sum)| AtLine { file: program.files[file as usize].clone(), line, counts: shown(sum) };
    lines.into_iter().map(located).collect()
}

impl CacheReport {
    pub fn new(cache: &Cache, program: &Program) -> CacheReport {
        let name = |place: usize| match program.variables.get(place) {
            Some(variable) => program.name_of(variable.address),
            None => UNLABELLED[place - program.variables.len()].to_owned(),
        };
        let places = cache.misses_by_place.iter().enumerate();
        let missed = places.filter(|(_, misses)| misses.total() > 0 && !cache.shape.holds_instructions);
        let mut labels: Vec<_> =
            missed.map(|(place, &misses)| AtLabel { name: name(place), counts: misses.into() }).collect();
        labels.sort_by_key(|label| std::cmp::Reverse(label.counts.misses));
        CacheReport {
            shape: cache.shape.to_string(),
            bytes: 4 * u64::from(cache.shape.blocks) * u64::from(cache.shape.words),
            hits: cache.accesses - cache.misses.total(),
            counts: cache.misses.into(),
            memory_writes: cache.memory_writes,
            lines: by_line(program, &cache.misses_by_word, MissCounts::from),
            labels,
        }
    }
}

impl PredictorReport {
    pub fn new(predictor: &Predictor, program: &Program) -> PredictorReport {
        PredictorReport {
            shape: predictor.shape.to_string(),
            hits: predictor.branches - predictor.misses,
            misses: predictor.misses,
            lines: by_line(program, &predictor.misses_by_word, |misses| Mispredictions { misses }),
        }
    }
}
