//! The workloads: `NAME.s` and its twin `NAME.c` both read N, and do work in proportion to it.
//! `sizes.json` gives each a large N, and a small one for each simulator that can run it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::measure::{Bench, CROSS_GCC, MIPSC, Table, Trial, is_installed, repository, trial};

const ROUNDS: usize = 11;
/// The large N is for a long run. This part of it is steady enough.
const SHARE: u64 = 4;

#[derive(Deserialize)]
struct Sizes {
    large: u64,
    small: BTreeMap<String, u64>,
}

fn sizes(folder: &str) -> BTreeMap<String, Sizes> {
    serde_json::from_slice(&std::fs::read(repository(&format!("benches/{folder}/sizes.json"))).expect("sizes.json"))
        .expect("sizes.json")
}

/// The command for a simulator, if it is installed.
pub fn simulator(name: &str, source: &str, input: u64) -> Option<Trial> {
    Some(match name {
        "spim" => trial(&[Some("spim").filter(|spim| is_installed(spim))?, "-f", source], input),
        "mars" => trial(
            &[
                "java",
                "-XX:+UseSerialGC",
                "-Djava.awt.headless=true",
                "-jar",
                &std::env::var("MARS_JAR").ok()?,
                "nc",
                "me",
                source,
            ],
            input,
        ),
        _ => trial(&[&std::env::var("MIPSY").ok()?, source], input),
    })
}

/// Each engine's time over gcc's. A slow engine runs a smaller N, and is scaled up without its start-up.
pub fn throughput(bench: &Bench, folder: &str) -> Table {
    let mut table = Table::new(&["mipsc", "qemu", "interpreter", "SPIM", "MARS", "mipsy"]);
    for (name, sizes) in sizes(folder) {
        let [source, twin] = ["s", "c"].map(|extension| repository(&format!("benches/{folder}/{name}.{extension}")));
        let (large, [gcc, built, cross]) =
            (sizes.large / SHARE, ["gcc", "built", "cross"].map(|name| bench.path(name)));
        bench.run(&trial(&["gcc", "-O2", "-ffp-contract=off", &twin, "-o", &gcc], 0));
        bench.run(&trial(&[MIPSC, "build", &source, "-o", &built], 0));
        let qemu = (is_installed("qemu-mipsel") && is_installed(CROSS_GCC)).then(|| {
            bench.run(&trial(&[CROSS_GCC, "-O2", "-ffp-contract=off", "-static", &twin, "-o", &cross], 0));
            trial(&["qemu-mipsel", &cross], large)
        });
        let simulated = ["spim", "mars", "mipsy"].map(|name| simulator(name, &source, *sizes.small.get(name)?));
        let engines = [
            [Some(trial(&[&built], large)), qemu, Some(trial(&[MIPSC, "run", "--interpret", &source], large / 2))],
            simulated,
        ]
        .concat();
        let ratio = |engine: Option<Trial>| {
            let engine = engine?;
            assert!(
                bench.run(&engine).1.ends_with(&bench.run(&trial(&[&gcc], engine.input)).1),
                "{:?} printed something else",
                engine.words
            );
            let twin = trial(&[&gcc], large);
            if engine.input == large {
                return Some(bench.ratios(ROUNDS, &[twin, engine])[0]);
            }
            let times = bench.least(2, &[twin, engine.clone(), Trial { input: 0, ..engine.clone() }]);
            Some((times[1] - times[2]) * large as f64 / engine.input as f64 / times[0])
        };
        table.rows.push((name, engines.into_iter().map(ratio).collect()));
    }
    table.add_means();
    table.print("Time over gcc's");
    table
}

/// What checks and counts cost in an executable.
pub fn options(bench: &Bench) {
    let handler = bench.path("handler.s");
    std::fs::write(&handler, ".ktext 0x80000180\nli $v0, 10\nsyscall\n").expect("a temporary file");
    let options: [&[&str]; 5] =
        [&[], &["--count"], &["--max-steps", "1000000000000"], &["--dialect", "spim"], &[&handler]];
    let mut table = Table::new(&["`--count`", "`--max-steps`", "`--dialect spim`", "a handler"]);
    for (name, sizes) in sizes("workloads").into_iter().filter(|(_, sizes)| sizes.small.contains_key("spim")) {
        let source = repository(&format!("benches/workloads/{name}.s"));
        let build = |(options, number): (&&[&str], usize)| {
            let built = bench.path(&format!("built{number}"));
            bench.run(&trial(&[&[MIPSC, "build", "-o", &built, &source], *options].concat(), 0));
            trial(&[&built], sizes.large / SHARE)
        };
        let ratios = bench.ratios(ROUNDS, &options.iter().zip(0..).map(build).collect::<Vec<Trial>>());
        table.rows.push((name, ratios.into_iter().map(Some).collect()));
    }
    table.add_means();
    table.print("Time over a plain build's");
}

/// How near plain `run` comes to the better of its two engines, whatever the length of the run.
pub fn tiers(bench: &Bench) {
    /// Past this share of a workload the interpreter is far behind, and would only take long to say so.
    const LONGEST_INTERPRETED: u64 = 30;
    let mut table = Table::new(&["1/1000", "1/300", "1/100", "1/30", "1/10", "all"]);
    for (name, sizes) in sizes("large") {
        let source = repository(&format!("benches/large/{name}.s"));
        let ratio = |share: u64| {
            let engines: &[&[&str]] = &[&[], &["--native"], &["--interpret"]];
            let trials =
                engines.iter().map(|engine| trial(&[&[MIPSC, "run", &source], *engine].concat(), sizes.large / share));
            let times =
                bench.least(5, &trials.take(if share < LONGEST_INTERPRETED { 2 } else { 3 }).collect::<Vec<Trial>>());
            Some(times[0] / times[1..].iter().copied().reduce(f64::min)?)
        };
        table.rows.push((name, [1000, 300, 100, 30, 10, 1].map(ratio).into()));
    }
    table.print("`run` over the better engine, on this share of the workload");
}
