//! How building grows with the program, and whether a loop over the whole of one stays fast.

use crate::measure::{Bench, MIPSC, Table, trial};
use crate::shapes::SHAPES;

pub fn measure(bench: &Bench) {
    let mut table = Table::new(&["build, ms", "over 10,000", "peak MB", "interpreter over executable"]);
    for (name, program) in SHAPES {
        let mut smallest = None;
        for size in [10_000, 100_000] {
            std::fs::write(bench.path("large.s"), program(size)).expect("a temporary file");
            let build = [MIPSC, "build", "large.s"];
            let seconds = bench.least(3, &[trial(&build, 0)])[0];
            let megabytes = bench.peak_megabytes(&trial(&build, 0));
            let turns = 200_000_000 / size as u64;
            let running = |words: &[&str]| {
                let times = bench.least(3, &[trial(words, turns), trial(words, 1)]);
                times[0] - times[1]
            };
            let gain = running(&[MIPSC, "run", "--interpret", "large.s"]) / running(&[&bench.path("large")]);
            table.rows.push((
                format!("{},000, {name}", size / 1000),
                vec![Some(1e3 * seconds), Some(seconds / *smallest.get_or_insert(seconds)), megabytes, Some(gain)],
            ));
        }
    }
    table.print("Instructions");
}
