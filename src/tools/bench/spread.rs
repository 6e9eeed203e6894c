//! Repeating a measurement.

use serde::Serialize;

const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 9;
/// Once this many seconds are spent, the fewest runs are enough.
const PATIENCE: f64 = 1.0;

/// Times in seconds.
#[derive(Serialize, Clone, Copy)]
pub struct Spread {
    pub runs: usize,
    pub least: f64,
    pub median: f64,
    pub most: f64,
}

/// Takes a time as often as `runs` says, or else a few times.
pub fn repeat<E>(runs: Option<usize>, mut time: impl FnMut() -> Result<f64, E>) -> Result<Spread, E> {
    let mut times = vec![time()?];
    while times.len() < runs.unwrap_or(if times.iter().sum::<f64>() > PATIENCE { FEWEST_RUNS } else { MOST_RUNS }) {
        times.push(time()?);
    }
    times.sort_by(f64::total_cmp);
    let runs = times.len();
    Ok(Spread { runs, least: times[0], median: times[(runs - 1) / 2].midpoint(times[runs / 2]), most: times[runs - 1] })
}
