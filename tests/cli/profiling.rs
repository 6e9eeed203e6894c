//! `profile` and `bench`.

use crate::support::{Folder, finish, is_installed};

const LOOP: &str = "main: li $s0, 10\nagain: jal work\naddi $s0, $s0, -1\nbgtz $s0, again\nli $v0, 10\nsyscall
work: lw $t0, ($gp)\nmult $s0, $s0\ndiv $s0, $s0\njr $ra\n";

#[test]
fn a_profile_counts_exactly() {
    let folder = Folder::with(LOOP);
    let report = folder.mipsc("profile p.s --format json --weights divide=50,jump=1.5", "").exits(0).json();
    let counts = |key: &str| {
        report[key].as_array().unwrap().iter().map(|row| row["instructions"].as_u64().unwrap()).collect::<Vec<u64>>()
    };
    assert_eq!(counts("lines"), [1, 10, 10, 10, 1, 1, 10, 10, 10, 10]);
    assert_eq!((counts("routines"), counts("classes")), (vec![40, 33], vec![10, 10, 30, 10, 13]));
    assert_eq!((&report["routines"][0]["name"], report["cost"].as_f64()), (&"work".into(), Some(500.0 + 45.0 + 33.0)));
    folder.mipsc("profile p.s", "").exits(0).shows("10  13.7%     8  mult $s0, $s0");
    folder.mipsc("profile p.s --weights load=2", "").exits(2).says("memory");
}

#[test]
fn a_profile_agrees_with_the_count_when_code_is_left_halfway() {
    let folder = Folder::new();
    for arguments in [
        "--dialect spim @/tests/conformance/spim/exceptions/unaligned-continues.s",
        "--dialect mars --delay-slots @/tests/conformance/mars/delay/branch-into-slot.s",
        "--dialect mars @/tests/conformance/mars/faults/add-overflow.s",
        "--max-steps 12345 @/benches/workloads/fib.s",
    ] {
        let total = folder.mipsc(&format!("profile --format json {arguments}"), "9\n").json()["instructions"].clone();
        folder.mipsc(&format!("run --interpret --count {arguments}"), "9\n").says(&format!("instructions: {total}\n"));
    }
}

#[test]
fn bench_reports_both_engines() {
    let folder = Folder::with(LOOP);
    let report = folder.mipsc("bench p.s --format json --runs 4 --no-simulators", "").exits(0).json();
    assert_eq!(report["instructions"], 73);
    let [runs, least, median, most] =
        ["runs", "least", "median", "most"].map(|key| report["spread"]["native"][key].as_f64().unwrap());
    assert!(runs == 4.0 && least <= median && median <= most && least < most && report["native_seconds"] == median);
    for key in ["translate_seconds", "link_seconds", "native_seconds", "interpreted_seconds", "speedup"] {
        assert!(report[key].as_f64().unwrap() > 0.0);
    }
    folder.mipsc("bench p.s --no-simulators", "").exits(0).shows("compiling pays");
    Folder::with("break").mipsc("bench p.s", "").exits(70).says("p.s:1");
}

/// `spin` turns 10 times for `slow` and once for `quick`. `down` recurses, and is called through a register.
const CALLS: &str = "main: jal slow\njal quick\nli $a0, 3\nla $t0, down\njalr $t0\nli $v0, 10\nsyscall
slow: move $s0, $ra\nli $a0, 10\njal spin\njr $s0
quick: move $s0, $ra\nli $a0, 1\njal spin\njr $s0
spin: addi $a0, $a0, -1\nbgtz $a0, spin\njr $ra
down: addi $sp, $sp, -4\nsw $ra, ($sp)\naddi $a0, $a0, -1\nbeqz $a0, up\njal down\nup: lw $ra, ($sp)\naddi $sp, $sp, 4\njr $ra\n";

fn routines(report: &serde_json::Value) -> Vec<(&str, Option<u64>, Option<u64>)> {
    let rows = report["routines"].as_array().unwrap().iter();
    let mut rows: Vec<_> = rows
        .map(|row| (row["name"].as_str().unwrap(), row["calls"].as_u64(), row["with_callees"]["instructions"].as_u64()))
        .collect();
    rows.sort();
    rows
}

#[test]
fn each_caller_is_charged_what_its_own_calls_cost() {
    let report = Folder::with(CALLS).mipsc("profile p.s --dialect mars --format json", "").exits(0).json();
    // `main` runs 8 words, as `la` takes two. `down` runs 8 twice and 7 once. `spin` runs 2 a turn and 1 more.
    let expected =
        [("down", 3, 23), ("main", 0, 8 + 25 + 7 + 23), ("quick", 1, 4 + 3), ("slow", 1, 4 + 21), ("spin", 2, 24)];
    assert_eq!(routines(&report), expected.map(|(name, calls, cost)| (name, Some(calls), Some(cost))));
}

#[test]
fn following_calls_ends_where_the_run_was_stopped() {
    let folder =
        Folder::with("main: add $a0, $t3, 1\nspin: jal work\nb spin\nwork: li $a0, 9\nli $v0, 32\nsyscall\njr $ra");
    folder.mipsc("profile p.s --sanitize --dialect mipsy", "").exits(70).shows("with callees");
    folder.mipsc("profile p.s --timeout 0.2", "").exits(124).shows("with callees");
}

#[test]
fn a_long_run_still_counts_its_calls() {
    let ran =
        Folder::with(LOOP.replace("$s0, 10", "$s0, 30000000")).mipsc("profile p.s --format json", "").says("--calls");
    assert_eq!(routines(&ran.json()), [("main", Some(0), None), ("work", Some(30_000_000), None)]);
}

#[test]
fn callgrinds_format_has_each_call_and_every_instruction() {
    let folder = Folder::with(CALLS);
    let text = folder.mipsc("profile p.s --dialect mars --format callgrind", "").exits(0).shows("summary: 63\n");
    let text = text.shows(" spin\ncalls=1 16\n10 21\n").shows(" spin\ncalls=1 16\n14 3\n").out;
    if is_installed("callgrind_annotate") {
        let folder = folder.and("out", text);
        let annotated = finish(folder.command("callgrind_annotate").args(["--inclusive=yes", "out"]), "").exits(0);
        assert!(
            annotated.out.lines().any(|line| line.starts_with(" 25 ") && line.ends_with("p.s:slow")),
            "{annotated:?}"
        );
    }
}

#[test]
fn a_profile_is_compared_with_an_earlier_one() {
    let folder = Folder::with(LOOP);
    let old = folder.mipsc("profile p.s --format json", "").out;
    let folder = folder.and("old.json", format!("\u{feff}{old}")).and("p.s", LOOP.replace("mult $s0, $s0\n", ""));
    let text = folder.mipsc("profile p.s --compare old.json", "").exits(0).out;
    let rows: Vec<String> = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in ["73 63 -10 -13.7% total", "40 30 -10 -25.0% work", "33 33 0 main", "10 0 -10 gone multiply"] {
        assert!(rows.iter().any(|own| own == row), "{text}");
    }
    assert_eq!(
        folder.mipsc("profile p.s --compare old.json --format json", "").json()["comparison"]["total"]["before"]["instructions"],
        73
    );
    folder.mipsc("profile p.s --compare old.json --weights jump=2", "").exits(0).says("other `--weights`");
    folder.mipsc("profile p.s --compare p.s", "").exits(2).says("not a report");
    folder.mipsc("profile p.s --compare @/tests/released/807ee94/reports/profile.json", "").exits(0);
}

/// The simulators here are scripts that stand in for them.
#[test]
#[cfg(unix)]
fn bench_times_only_a_simulator_that_prints_the_same() {
    let echo = "li $v0, 5\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\nli $a0, '!'\nli $v0, 11\nsyscall\n";
    let rows = |source: &str, spim: &str, mipsy: &str| {
        let folder = Folder::with(source)
            .and("bin/spim", format!("#!/bin/sh\n{spim}"))
            .and("bin/mipsy", format!("#!/bin/sh\n{mipsy}"));
        let bench = "mipsc bench p.s --linker none --runs 2 --simulator-timeout 2 --format json";
        folder.shell(&format!("chmod +x bin/*; unset MARS_JAR; echo 7 | PATH=$PWD/bin:$PATH {bench}")).exits(0).json()["simulators"].clone()
    };
    let timed = rows(echo, "read n; echo Banner; echo $n!", "echo other");
    assert!(timed[0]["name"] == "SPIM" && timed[0]["seconds"]["runs"] == 2, "{timed}");
    assert!(timed[1]["name"] == "mipsy" && timed[1]["seconds"].is_null() && timed[1]["note"].is_string(), "{timed}");
    assert_eq!(rows(echo, "exec sleep 60", "")[0]["more_than_seconds"], 2.0);
    let opens = rows("move $a0, $gp\nli $a1, 0\nli $v0, 13\nsyscall", "", "");
    assert!(opens[0]["note"].as_str().unwrap().contains("uses files"));
}
