//! That a named dialect says what its simulator would refuse. The verdicts in `tests/forms` are the simulators' own.

use crate::support::{EXIT, Folder, repository};

#[test]
fn a_named_dialect_objects_to_just_what_its_simulator_does() {
    let mut wrong = Vec::new();
    for row in std::fs::read_to_string(repository("tests/forms/spellings.txt")).unwrap().lines() {
        let [verdicts, segment, snippet] = row.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let lines = snippet.replace('|', "\n");
        let [data, text] = if segment == "data" { [&*lines, ""] } else { ["", &lines] };
        let folder = Folder::with(format!(".data\nd: .word 1\ne: .word 2\n{data}\n.text\nmain:\n{text}{EXIT}"));
        for (dialect, verdict) in ["mars", "spim", "mipsy"].into_iter().zip(verdicts.chars()) {
            let ran = folder.mipsc(&format!("check --dialect {dialect} p.s"), "");
            let passes = ran.status == 0 && !ran.err.contains("itself would not accept");
            wrong.extend((passes != (verdict == '+')).then(|| format!("{dialect}: {row}")));
        }
    }
    assert_eq!(wrong, Vec::<String>::new());
}

#[test]
fn the_program_still_runs_and_a_drop_ins_output_is_unchanged() {
    let folder = Folder::with(format!("main: li $a0, 3\nadd $a0, 4\nli $v0, 1\nsyscall{EXIT}"));
    folder.mipsc("run --dialect mars p.s", "").exits(0).prints("7").says("MARS itself would not accept `add`");
    folder.mipsc("mars nc we p.s", "").exits(0).prints("7\n").says("MARS itself");
    assert_eq!(folder.mipsc("run --dialect spim p.s", "").prints("7").err, "");
}

#[test]
fn check_says_when_no_one_simulator_would_take_the_program() {
    let mixed = Folder::with(format!("main: add $a1, 7\nli $a0, 0\nli $v0, 42\nsyscall{EXIT}"));
    let said = mixed.mipsc("check p.s", "").exits(0).says("none of MARS, SPIM and mipsy");
    said.says("MARS itself would not accept `add`").says("SPIM itself would not accept service 42");
    assert_eq!(mixed.mipsc("check --format json -", mixed.read("p.s")).json()["diagnostics"][0]["notes"][1]["line"], 4);
    assert_eq!(mixed.mipsc("run p.s", "").exits(0).err, "");
    assert_eq!(Folder::with(format!("main: add $a1, 7{EXIT}")).mipsc("check p.s", "").err, "");
}
