//! A profile, added up by routine, class and line. Its JSON form is part of mipsc's promise to its users.

use std::collections::BTreeMap;

use mipsc_inspect::models::Models;
use mipsc_inspect::models::report::{CacheReport, PredictorReport};
use serde::{Deserialize, Serialize};

use super::{CLASSES, Profile, Tally};
use crate::tools::report::VERSION;

#[derive(Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Serialize)]
pub struct Routine {
    #[serde(flatten)]
    pub own: Named,
    /// These two are missing where they are not known.
    pub calls: Option<u64>,
    pub with_callees: Option<Tally>,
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
    pub routines: Vec<Routine>,
    pub classes: Vec<Named>,
    pub lines: Vec<Line>,
    pub caches: Vec<CacheReport>,
    pub predictors: Vec<PredictorReport>,
}

impl Report {
    pub fn new(profile: &Profile, models: &Models) -> Report {
        let (program, mut total, mut classes) =
            (profile.program(), Tally::default(), [Tally::default(); CLASSES.len()]);
        let (mut routines, mut lines) = (BTreeMap::<usize, Tally>::new(), BTreeMap::<Option<(u32, u32)>, Tally>::new());
        for word in profile.words.iter().filter(|word| word.tally().instructions > 0) {
            let line = program.line_of(word.address);
            for tally in [
                &mut total,
                &mut classes[word.class],
                routines.entry(word.routine).or_default(),
                lines.entry(line).or_default(),
            ] {
                *tally += word.tally();
            }
        }
        let calls = profile.calls_by_routine();
        let routine = |(number, tally): (usize, Tally)| Routine {
            own: Named { name: profile.name_of(number), tally },
            calls: calls.as_ref().map(|calls| calls[number]),
            with_callees: profile.graph.as_ref().map(|graph| graph.with_callees[number]),
        };
        let mut routines: Vec<Routine> = routines.into_iter().map(routine).collect();
        routines.sort_by(|first, second| second.own.tally.cost.total_cmp(&first.own.tally.cost));
        let line = |(place, tally): (Option<(u32, u32)>, Tally)| {
            place.map(|(file, line)| Line { file: program.files[file as usize].clone(), line, tally })
        };
        Report {
            version: VERSION,
            status: profile.outcome.stop.status(),
            total,
            routines,
            classes: CLASSES
                .iter()
                .zip(classes)
                .map(|(name, tally)| Named { name: (*name).to_owned(), tally })
                .collect(),
            lines: lines.into_iter().filter_map(line).collect(),
            caches: models.caches.iter().map(|cache| CacheReport::new(cache, program)).collect(),
            predictors: models.predictors.iter().map(|predictor| PredictorReport::new(predictor, program)).collect(),
        }
    }
}
