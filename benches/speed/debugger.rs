//! The debugger, forwards and backwards, on the workload that makes the most calls.

use std::fs;

use crate::measure::{Bench, MIPSC, Table, repository, trial};

const STEPS_BACK: usize = 200;

pub fn measure(bench: &Bench) {
    let source = fs::read_to_string(repository("benches/workloads/fib.s")).expect("the workload is there");
    // The commands take up standard input, so the number of rounds goes into the program.
    let seconds = |command: &str, rounds: u32, script: &str| {
        let program = source.replacen("li    $v0, 5\n        syscall", &format!("li $v0, {rounds}"), 1);
        let written = fs::write(bench.path("fib.s"), program).and(fs::write(bench.path("script"), script));
        written.expect("the folder is writable");
        bench.least(3, &[trial(&["sh", "-c", &format!("{command} < script")], 0)])[0]
    };
    let instructions = |rounds: u32| {
        seconds(&format!("'{MIPSC}' run --count fib.s 2> count"), rounds, "");
        let count = fs::read_to_string(bench.path("count")).expect("the count was written");
        count.trim().trim_start_matches("instructions: ").parse::<f64>().expect("the count is a number")
    };
    let mut table = Table::new(&["instructions, millions", "forwards, millions a second", "one step back, ms"]);
    let mut add = |name: &str, command: &str, rounds: u32, back: Option<&str>| {
        let (script, millions) = ("load fib.s\nbreakpoint report\nrun\n", instructions(rounds) / 1e6);
        let forwards = seconds(command, rounds, script);
        let both = back.map(|back| seconds(command, rounds, &format!("{script}{}", back.repeat(STEPS_BACK))));
        let one_back = both.map(|both| 1e3 * (both - forwards).max(0.0) / STEPS_BACK as f64);
        table.rows.push((name.to_owned(), vec![Some(millions), Some(millions / forwards), one_back]));
    };
    let billion = (1e9 * 100.0 / instructions(100)) as u32;
    add("`run --interpret`", &format!("'{MIPSC}' run --interpret fib.s"), billion, None);
    add("`debug`", &format!("'{MIPSC}' debug fib.s"), billion, Some("back\n"));
    if let Ok(mipsy) = std::env::var("MIPSY") {
        add("mipsy's debugger", &format!("'{mipsy}'"), 4, Some("step back\n"));
    }
    table.print("Debugging fib");
}
