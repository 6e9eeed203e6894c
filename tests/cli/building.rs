//! `build`, `run` and `check`, and how they fail.

use crate::support::{ENGINES, EXIT, Folder, MIPSC, finish};

const HELLO: &str = "main: li $a0, 42\nli $v0, 1\nsyscall\nli $v0, 10\nsyscall\n";
const DRAW: &str = "li $a0, 0\nli $v0, 41\nsyscall\nli $v0, 1\nsyscall\n";

#[test]
fn every_stage_can_be_emitted() {
    let folder = Folder::with(HELLO);
    folder.mipsc("build p.s --emit listing", "").exits(0).shows("0x00400000  2404002a  addiu $a0, $zero, 42");
    folder.mipsc("build p.s --emit blocks", "").exits(0).shows("block 0: main (p.s:1, entry)");
    folder.mipsc("build p.s --emit clif", "").exits(0).shows("; p.s:3: syscall").shows("call_indirect");
    folder.mipsc("build p.s --emit asm", "").exits(0).shows("%rbp");
    folder.mipsc("build p.s --emit obj", "").exits(0);
    assert!(std::fs::read(folder.path("p.o")).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn an_executable_stands_alone() {
    for options in ["", "--static", "--cpu native", "--debug"] {
        let folder = Folder::with(format!("{HELLO}after:").replace("li $v0, 10", "lw $t0, 0"));
        folder.mipsc(&format!("build p.s {options}"), "").exits(0);
        std::fs::remove_file(folder.path("p.s")).unwrap();
        finish(folder.built("p").env_clear(), "").exits(70).prints("42").says("p.s:4").says("lw $t0, 0");
    }
}

#[test]
fn failures_have_their_statuses_and_leave_files_alone() {
    let folder = Folder::with(HELLO)
        .and("empty.s", "# nothing\n")
        .and("binary.s", b"\x7fEXE\x02\x01\0\0\0x")
        .and("bad.s", "frob")
        .and("out", "old")
        .and("plain", HELLO);
    folder.mipsc("build missing.s -o out", "").exits(66).says("cannot read missing.s");
    folder.mipsc("build empty.s -o out", "").exits(65).says("empty");
    folder.mipsc("build binary.s -o out", "").exits(65).says("binary file");
    folder.mipsc("build bad.s -o out", "").exits(65).says("bad.s:1");
    folder.mipsc("build p.s -o nowhere/out", "").exits(73).says("cannot write nowhere/out");
    for arguments in ["p.s -o ./p.s", "p.s -o bad.s", "plain", "p.s --emit listing -o p.s"] {
        folder.mipsc(&format!("build {arguments}"), "").exits(2).says("is a source file");
    }
    folder.mipsc("build p.s --frobnicate", "").exits(2);
    finish(folder.command(MIPSC).args(["build", "p.s", "-o", "out", "--linker", "cc"]).env("PATH", ""), "")
        .exits(69)
        .says("no linker");
    finish(folder.command(MIPSC).args(["build", "p.s", "-o", "out"]).env("MIPSC_CC", "false"), "")
        .exits(71)
        .says("linker failed");
    assert_eq!((folder.read("out"), folder.read("p.s")), ("old".to_owned(), HELLO.to_owned()));
    assert_eq!(folder.names("."), ["bad.s", "binary.s", "empty.s", "out", "p.s", "plain"]);
}

#[test]
fn without_a_c_compiler_the_runner_stands_in() {
    let folder = Folder::with(HELLO);
    finish(folder.command(MIPSC).args(["build", "p.s"]).env("PATH", ""), "").exits(0);
    finish(folder.built("p").env_clear(), "").exits(0).prints("42");
}

#[test]
fn an_odd_name_is_no_option_of_the_linker() {
    let folder = Folder::new().and("@-Wl,x y.s", HELLO);
    finish(folder.command(MIPSC).args(["build", "@-Wl,x y.s"]), "").exits(0);
    finish(&mut folder.built("@-Wl,x y"), "").prints("42");
}

#[test]
fn a_seed_chooses_the_draws_however_it_is_given() {
    let folder = Folder::with(DRAW);
    // SplitMix64 twice, then java.util.Random, worked out apart from mipsc.
    let expected = "1189139362";
    for engine in ENGINES {
        folder.run(engine, "p.s --seed 5", "").prints(expected);
        finish(folder.prepare(engine, "p.s").unwrap().env("MIPSC_SEED", "5"), "").prints(expected);
        finish(folder.prepare(engine, "p.s").unwrap().env("MIPSC_SEED", "five"), "").exits(2).says("MIPSC_SEED");
        assert_ne!(folder.run(engine, "p.s", "").out, folder.run(engine, "p.s", "").out);
    }
}

#[test]
fn run_compiles_a_long_program_and_repeats_nothing() {
    let append =
        "la $a0, name\nli $a1, 9\nli $v0, 13\nsyscall\nmove $a0, $v0\nla $a1, name\nli $a2, 3\nli $v0, 15\nsyscall\n";
    let echo = "li $v0, 5\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\n";
    let source =
        format!(".data\nname: .asciiz \"log\"\n.text\n{append}{echo}spin: addi $a0, $a0, -1\nbgtz $a0, spin\n{echo}");
    let run = |input| {
        let folder = Folder::with(&source);
        let ran = finish(folder.command(MIPSC).args(["run", "--stats", "p.s"]).env("PATH", ""), input);
        assert_eq!(folder.read("log"), "log");
        ran.exits(0)
    };
    run("9\n7\n").prints("97").says("engine: interpreter\n").says("dialect: mars (it has no `main`)");
    run("90000000\n7\n").prints("900000007").says("engine: interpreter, then native");

    let folder = Folder::with(&source);
    folder.mipsc("verify p.s", "9\n7\n").exits(0).shows("2 bytes of output");
    assert_eq!(folder.read("log"), "log");
}

#[test]
fn a_long_run_keeps_the_text_that_it_wrote() {
    let folder = Folder::with(
        "main: lw $t0, new\nsw $t0, old\nli $t1, 5000000\nspin: addi $t1, $t1, -1\nbgtz $t1, spin\n\
         old: li $a0, 1\nli $v0, 17\nsyscall\nnew: li $a0, 42\n",
    );
    for command in ["run --dialect spim p.s", "mipsy p.s"] {
        folder.mipsc(command, "").exits(42);
    }
}

#[test]
fn check_reports_every_error_as_json() {
    let folder = Folder::with("main: addd $t0, $t1, $t2\n\tlw $t0, \u{201c}x\n j mian\n");
    let report = folder.mipsc("check --format json p.s", "").exits(65).json();
    let place = |index: usize| ["line", "column"].map(|key| report["diagnostics"][index][key].as_u64().unwrap());
    assert_eq!((report["ok"].as_bool(), [0, 1, 2].map(place)), (Some(false), [[1, 7], [2, 10], [3, 4]]));
    assert_eq!(report["diagnostics"][2]["tip"], "did you mean `main`?");
    assert_eq!(Folder::with(EXIT).mipsc("check --format json p.s", "").exits(0).json()["dialect"], "mars");
}

#[test]
fn an_error_shows_the_macros_and_includes_that_led_to_it() {
    let folder = Folder::with(".include \"m.s\"\nouter(5)\n")
        .and("m.s", ".macro inner(%x)\nmove $t0, %x\n.end_macro\n.macro outer(%x)\ninner(%x)\n.end_macro\n");
    let ran =
        folder.mipsc("check p.s", "").exits(65).says("m.s:2:1").says("m.s:5:1").says("p.s:2:1").says("move $rd, $rs");
    assert!(!ran.err.contains('\x1b'));
}

#[test]
fn help_completions_and_the_manual_page_exist() {
    let folder = Folder::new();
    folder.mipsc("--version", "").exits(0).shows(env!("CARGO_PKG_VERSION"));
    folder.mipsc("--help", "").exits(0).shows("Examples:");
    folder.mipsc("run --help", "").exits(0).shows("--max-steps");
    folder.mipsc("completions bash", "").exits(0).shows("--delay-slots");
    folder.mipsc("man", "").exits(0).shows(".SH \"MIPSC SWEEP\"").shows("\\-\\-seeds");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn an_executable_for_this_processor_is_still_right_on_an_older_one() {
    if crate::support::is_installed("qemu-x86_64") && is_x86_feature_detected!("lzcnt") {
        let folder = Folder::with("li $v0, 5\nsyscall\nclz $a0, $v0\nli $v0, 1\nsyscall\n");
        let ran = folder.shell("mipsc build --cpu native p.s -o p && echo 5 | qemu-x86_64 -cpu Nehalem ./p");
        ran.exits(0).prints("29").says("this processor lacks");
    }
}
