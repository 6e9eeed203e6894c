//! How building grows with the program, and whether a loop over the whole of one stays fast.

use crate::measure::{Bench, MIPSC, Table, is_installed, trial};

const ROUTINE_SIZE: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    OneRoutine,
    Routines,
    /// Called through pointers, as the methods of objects are.
    Methods,
}

/// Ten instructions, with a load, a store and a branch.
fn piece(number: usize) -> String {
    let (first, second, shift) = (4 * (number % 64), 4 * (number * 7 % 64), 1 + number % 5);
    format!(
        "lw $t0, {first}($s1)\naddu $t1, $t0, $s0\nsll $t2, $t1, {shift}\nxor $s0, $t2, $t1\nbeqz $s0, past{number}\n\
         addiu $s0, $s0, 77\nsw $s0, {second}($s1)\npast{number}: srl $t4, $s0, 3\naddu $s0, $s0, $t4\nori $s0, $s0, 1\n"
    )
}

/// A program that reads N and runs all of its code N times.
fn program(size: usize, shape: Shape) -> String {
    let has_routines = shape != Shape::OneRoutine;
    let pieces = |range: std::ops::Range<usize>| range.map(piece).collect::<String>();
    let routines = 0..if has_routines { size / ROUTINE_SIZE } else { 0 };
    let call = |number: usize| match shape {
        Shape::Methods => format!(".data\nm{number}: .word r{number}\n.text\nlw $t9, m{number}\njalr $t9\n"),
        _ => format!("jal r{number}\n"),
    };
    let body = if has_routines { routines.clone().map(call).collect() } else { pieces(0..size / 10) };
    let routine = |number: usize| {
        format!("r{number}: {}jr $ra\n", pieces(number * ROUTINE_SIZE / 10..(number + 1) * ROUTINE_SIZE / 10))
    };
    format!(
        ".data\ntable: .space 256\n.text\nla $s1, table\nli $v0, 5\nsyscall\nmove $s2, $v0\ntop: {body}\
         addi $s2, $s2, -1\nblez $s2, out\nj top\nout: li $v0, 10\nsyscall\n{}",
        routines.map(routine).collect::<String>()
    )
}

pub fn measure(bench: &Bench) {
    let mut table = Table::new(&["build, ms", "over 10,000", "peak MB", "run, ns an instruction"]);
    for (name, shape) in
        [("one routine", Shape::OneRoutine), ("many routines", Shape::Routines), ("many methods", Shape::Methods)]
    {
        let mut smallest = None;
        for size in [10_000, 100_000] {
            std::fs::write(bench.path("large.s"), program(size, shape)).expect("a temporary file");
            let build = [MIPSC, "build", "large.s"];
            let seconds = bench.least(3, &[trial(&build, 0)])[0];
            let peak = is_installed("time")
                .then(|| bench.run(&trial(&[&["time", "-o", "/dev/stdout", "-f", "%M"], &build[..]].concat(), 0)).1);
            let megabytes =
                peak.and_then(|text| Some(String::from_utf8_lossy(&text).trim().parse::<f64>().ok()? / 1e3));
            let run = bench.least(3, &[trial(&[&bench.path("large")], 1_000_000_000 / size as u64)])[0];
            table.rows.push((
                format!("{},000, {name}", size / 1000),
                vec![Some(1e3 * seconds), Some(seconds / *smallest.get_or_insert(seconds)), megabytes, Some(run)],
            ));
        }
    }
    table.print("Instructions");
}
