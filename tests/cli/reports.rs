//! `sweep`, `profile` and `bench`.

use crate::support::Folder;

/// Prints its input and then a draw below 4, and faults if that is 0.
const DRAW: &str = "li $v0, 5\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\nli $a0, '\"'\nli $v0, 11\nsyscall
li $a0, 0\nli $a1, 4\nli $v0, 42\nsyscall\nteqi $a0, 0\nli $v0, 1\nsyscall\n";
const LOOP: &str = "main: li $s0, 10\nagain: jal work\naddi $s0, $s0, -1\nbgtz $s0, again\nli $v0, 10\nsyscall
work: lw $t0, ($gp)\nmult $s0, $s0\ndiv $s0, $s0\njr $ra\n";

#[test]
fn a_sweep_is_each_seeds_own_run_in_order() {
    let folder = Folder::with(DRAW);
    let sweep = |options: &str| folder.mipsc(&format!("sweep p.s --seeds 1..40 {options}"), "-8\n").exits(0);
    let lines = sweep("--format json --jobs 1").out;
    assert_eq!(lines, sweep("--format json --jobs 7").out);
    let mut draws = Vec::new();
    for (line, seed) in lines.lines().zip(1..) {
        let (row, alone) = (
            serde_json::from_str::<serde_json::Value>(line).unwrap(),
            folder.mipsc(&format!("run --interpret p.s --seed {seed}"), "-8\n"),
        );
        assert_eq!(
            (row["seed"].as_i64(), row["status"].as_i64(), row["output"].as_str()),
            (Some(seed), Some(alone.status.into()), Some(&alone.out[..]))
        );
        draws.extend(alone.out["-8\"".len()..].parse::<f64>());
    }
    assert!(lines.lines().count() == 40 && (20..40).contains(&draws.len()));
    let mean = draws.iter().sum::<f64>() / draws.len() as f64;
    sweep("")
        .shows(&format!("mean           {mean:.4}"))
        .shows(&format!("failed         {}\n", 40 - draws.len()))
        .shows("p.s:13")
        .shows("###");
    sweep("--format csv").shows("seed,status,output,error\n1,").shows(",0,\"'-8\"\"1\",\n");
}

#[test]
fn a_sweep_needs_seeds_and_survives_limits() {
    let folder = Folder::with("spin: b spin");
    folder.mipsc("sweep p.s --seeds 5..4", "").exits(2).says("empty");
    folder.mipsc("sweep p.s --seeds 1..2 --jobs 0", "").exits(2);
    folder
        .mipsc("sweep p.s --seeds -1..1 --timeout 0.05", "")
        .exits(0)
        .shows("failed         3")
        .shows("seed -1: status 124");
}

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
    let report = folder.mipsc("bench p.s --format json", "").exits(0).json();
    assert_eq!(report["instructions"], 73);
    for key in ["translate_seconds", "link_seconds", "native_seconds", "interpreted_seconds", "speedup"] {
        assert!(report[key].as_f64().unwrap() > 0.0);
    }
    folder.mipsc("bench p.s", "").exits(0).shows("compiling pays");
    Folder::with("break").mipsc("bench p.s", "").exits(70).says("p.s:1");
}
