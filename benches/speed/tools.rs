//! Start-up, and the commands that run many programs.

use crate::measure::{Bench, MIPSC, Table, Trial, repository, trial};
use crate::workloads::simulator;

fn compare(bench: &Bench, table: &mut Table, name: &str, rounds: usize, ours: Trial, other: Option<Trial>) {
    let times = bench.least(rounds, &[ours].into_iter().chain(other).collect::<Vec<Trial>>());
    let other = times.get(1);
    table.rows.push((
        name.to_owned(),
        vec![Some(1e3 * times[0]), other.map(|time| 1e3 * time), other.map(|time| time / times[0])],
    ));
}

fn new_table() -> Table {
    Table::new(&["command, ms", "rival, ms", "rival / command"])
}

pub fn latency(bench: &Bench) {
    let (mut table, craps) = (new_table(), repository("benches/workloads/craps.s"));
    compare(
        bench,
        &mut table,
        "One game of craps: `mipsc run`, SPIM",
        100,
        trial(&[MIPSC, "run", &craps], 1),
        simulator("spim", &craps, 1),
    );
    let gcc = trial(&["gcc", "-O2", &repository("benches/workloads/craps.c"), "-o", "twin"], 0);
    compare(
        bench,
        &mut table,
        "Building craps: `mipsc build`, `gcc -O2`",
        10,
        trial(&[MIPSC, "build", &craps, "-o", "built"], 0),
        Some(gcc),
    );
    table.print("Task: command, rival");
}

pub fn measure(bench: &Bench) {
    let (mut table, craps) = (new_table(), repository("asm/craps.s"));
    let sweep = |jobs| trial(&[MIPSC, "sweep", &craps, "--seeds", "1..100", "--jobs", jobs], 1_000_000);
    compare(bench, &mut table, "100 million games: `sweep` with 2 jobs, with 1", 3, sweep("2"), Some(sweep("1")));

    let fib = repository("benches/workloads/fib.s");
    compare(
        bench,
        &mut table,
        "fib: `--sanitize`, mipsy",
        10,
        trial(&[MIPSC, "run", "--sanitize", "--dialect", "mipsy", &fib], 10),
        simulator("mipsy", &fib, 10),
    );
    compare(
        bench,
        &mut table,
        "fib: `run --native`, `profile`",
        3,
        trial(&[MIPSC, "run", "--native", &fib], 50_000),
        Some(trial(&[MIPSC, "profile", &fib], 50_000)),
    );

    for (name, size) in [("fib", 10_000), ("matmul", 2300), ("quicksort", 670)] {
        let source = repository(&format!("benches/workloads/{name}.s"));
        let cached = trial(&[MIPSC, "profile", "--cache", "blocks=64,words=4,ways=2", &source], size);
        let plain = trial(&[MIPSC, "run", "--interpret", &source], size);
        compare(bench, &mut table, &format!("{name}: `profile --cache`, `run --interpret`"), 3, cached, Some(plain));
    }

    let prepare = format!(
        "mkdir -p cases && for s in $(seq 200); do cp '{}' s$s.s; done && f=1 && for n in $(seq 20); do \
         f=$((n > 12 ? 1 : f * n)); echo $((n > 12 ? 1 : n)) > cases/$n.in; echo \"n? $f\" > cases/$n.out; done",
        repository("asm/examples/factorial.s")
    );
    bench.run(&trial(&["sh", "-c", &prepare], 0));
    let by_hand = "for s in s*.s; do for n in cases/*.in; do spim -f $s < $n; done; done";
    let spim = simulator("spim", "", 0).map(|_| trial(&["sh", "-c", by_hand], 0));
    compare(
        bench,
        &mut table,
        "200 submissions × 20 cases: `test`, a loop over SPIM",
        1,
        trial(&["sh", "-c", "\"$0\" test cases s*.s", MIPSC], 0),
        spim,
    );
    table.print("Task: command, rival");
}
