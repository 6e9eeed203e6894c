//! `test`. The suites here are of version 1, and must keep working in every release.

use crate::support::Folder;

const DOUBLE: &str = "li $v0, 5\nsyscall\nadd $a0, $v0, $v0\nli $v0, 1\nsyscall\n";
const SUITE: &str = r#"version = 1
[limits]
max_steps = 20_000_000
timeout = 1
max_output = "1K"
[[case]]
name = "two <&\"'>"
input = "2\n"
output = "4"
points = 3
[[case]]
name = "zero"
input = "0\n"
output = "0"
"#;

#[test]
fn the_shipped_suites_pass() {
    Folder::new().mipsc("test @/asm/suites/craps.toml @/asm/craps.s", "").exits(0).shows("6 of 6 cases");
    Folder::new().mipsc("test @/asm/suites/minesweeper.toml @/asm/minesweeper.s", "").exits(0).shows("3 of 3 cases");
}

#[test]
fn each_submission_fails_alone_and_readably() {
    let folder = Folder::new()
        .and("suite.toml", SUITE)
        .and("good.s", DOUBLE)
        .and("wrong.s", DOUBLE.replace("add $a0, $v0, $v0", "add $a0, $v0, 2"));
    let folder = folder
        .and("spin.s", "a: b a")
        .and("sleep.s", "li $a0, 99000\nli $v0, 32\nsyscall")
        .and("crash.s", "lw $t0, 4")
        .and("typo.s", "ad $t0");
    let folder = folder
        .and("flood.s", "li $a0, 1\nli $v0, 11\na: syscall\nb a")
        .and("dir/a.s", "nop")
        .and("dir/main.s", format!(".include \"m.asm\"\nmain: m\n{DOUBLE}"));
    let folder = folder.and("dir/m.asm", ".macro m\nnop\n.end_macro");
    let test = |format: &str| {
        folder
            .mipsc(
                &format!("test suite.toml spin.s sleep.s crash.s flood.s typo.s wrong.s good.s dir --format {format}"),
                "",
            )
            .exits(1)
    };
    let text = test("text")
        .shows("PASS  good.s")
        .shows("PASS  dir")
        .shows("wrong.s: 1 of 2 cases, 3 of 4 points")
        .shows("      -0\n")
        .shows("      +2\n");
    text.shows("20000000 steps")
        .shows("time limit")
        .shows("crash.s:1")
        .shows("output limit")
        .shows("typo.s:1")
        .shows("2 of 8 submissions passed");
    let report = test("json").json();
    let points: Vec<f64> =
        report["submissions"].as_array().unwrap().iter().map(|row| row["points"].as_f64().unwrap()).collect();
    assert_eq!((report["version"].as_u64(), points), (Some(1), vec![0.0, 0.0, 0.0, 0.0, 0.0, 3.0, 4.0, 4.0]));
    let xml = test("junit").out;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let named = |tag: &'static str| document.descendants().filter(move |node| node.has_tag_name(tag));
    assert_eq!(
        (named("testcase").next().unwrap().attribute("name"), named("failure").count()),
        (Some("two <&\"'>"), 11)
    );
}

#[test]
fn a_routine_is_called_with_no_driver() {
    let suite = r#"version = 1
[[case]]
name = "swap"
call = "swap"
given.registers = { a0 = "pair", "$a1" = -7 }
given.memory.pair.words = [1, 2]
expect.registers = { v0 = -7 }
expect.memory = { pair.words = [2, 1], "pair+8".string = "ok" }
"#;
    let good = ".data\npair: .space 8\n.asciiz \"ok\"\n.text\nswap: lw $t0, ($a0)\nlw $t1, 4($a0)\nsw $t1, ($a0)\nsw $t0, 4($a0)\nmove $v0, $a1\njr $ra\n";
    let test = |source: String| Folder::with(source).and("suite.toml", suite).mipsc("test suite.toml p.s", "");
    test(good.to_owned()).exits(0);
    for (old, new, mention) in [
        ("$t1", "$s1", "did not restore $s1"),
        ("jr $ra", "addi $sp, $sp, -4\njr $ra", "did not restore $sp"),
        ("jr $ra", "li $v0, 10\nsyscall", "did not return"),
        ("$v0, $a1", "$v0, $zero", "$v0 is 0 (0x0), not -7"),
        ("sw $t0, 4($a0)", "", "element 1 of `pair` is 2, not 1"),
        ("ok", "no", "holds \"no\""),
        ("swap:", "other:", "no label `swap`"),
    ] {
        test(good.replace(old, new)).exits(1).shows(mention);
    }
}

#[test]
fn every_case_starts_with_only_its_own_files() {
    let open = |name: &str, flags: u32| {
        format!(
            ".data\nn{flags}{}: .asciiz \"{name}\"\n.text\nla $a0, n{flags}{0}\nli $a1, {flags}\nli $v0, 13\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\n",
            name.len()
        )
    };
    let folder = Folder::new();
    let source =
        [open("made", 0), open("made", 1), open("given", 0), open(folder.path("given").to_str().unwrap(), 0)].concat();
    let cases = ["a", "b", "c"].map(|name| format!("[[case]]\nname = '{name}'\noutput = \"-134-1 \\n\"\n")).concat();
    folder
        .and("p.s", source)
        .and("given", "")
        .and("suite.toml", format!("version = 1\nfiles = ['given']\nmatching = 'trimmed'\n{cases}"))
        .mipsc("test suite.toml p.s", "")
        .exits(0);
}

#[test]
fn a_folder_of_inputs_and_outputs_is_a_suite() {
    let folder = Folder::with(DOUBLE)
        .and("cases/a.in", "4\n")
        .and("cases/a.out", "8")
        .and("cases/b.stdin", "5\n")
        .and("cases/b.stdout", "11");
    folder.mipsc("test cases p.s", "").exits(1).shows("1 of 2 cases").shows("    b:\n");
    folder.and("cases/c.in", "").mipsc("test cases p.s", "").exits(2).says("c.in has no expected output");
}

#[test]
fn a_malformed_suite_names_its_line_and_key() {
    for (old, new, line, key) in [
        ("version = 1", "version = 2", 1, "version"),
        ("version = 1", "", 1, "version"),
        ("output = \"4\"", "ouptut = \"4\"", 9, "ouptut"),
        ("points = 3", "points = \"3\"", 10, "points"),
        ("\"1K\"", "\"lots\"", 5, "max_output"),
        ("name = \"zero\"", "", 11, "name"),
        ("input = \"0\\n\"", "input_file = \"gone\"", 13, "input_file"),
        ("points = 3", "expect.registers = { v9 = 1 }", 10, "v9"),
    ] {
        Folder::with(DOUBLE)
            .and("s.toml", SUITE.replace(old, new))
            .mipsc("test s.toml p.s", "")
            .exits(2)
            .says(&format!("s.toml:{line}:"))
            .says(key);
    }
    let folder = Folder::with(DOUBLE).and("empty.toml", "version = 1").and("s.toml", SUITE);
    folder.mipsc("test empty.toml p.s", "").exits(2).says("no cases");
    folder.mipsc("test s.toml", "").exits(2);
    folder.mipsc("test s.toml gone.s", "").exits(66);
}

fn as_windows_saves(text: &str) -> [Vec<u8>; 3] {
    let crlf = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{crlf}");
    [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into(), crlf.into()]
}

const ECHO_LINE: &str = ".data\nb: .space 9\n.text\nla $a0, b\nli $a1, 9\nli $v0, 8\nsyscall\nli $v0, 4\nsyscall\n";

#[test]
fn a_suite_grades_the_same_however_it_was_saved() {
    let suite = "version = 1\n[[case]]\nname = \"a\"\ninput = \"\"\"\nhi\n\"\"\"\noutput = \"\"\"\nhi\n\"\"\"\n";
    let programs = || Folder::with(ECHO_LINE).and("mute.s", "nop");
    for (suite, line) in as_windows_saves(suite).into_iter().zip(as_windows_saves("hi\n")) {
        let folder = programs().and("s.toml", suite).and("in/a.IN", &line).and("in/a.out", "hi\n");
        let folder = folder.and("out/a.in", "hi\n").and("out/a.OUT", &line);
        for suite in ["s.toml", "in", "out"] {
            folder.mipsc(&format!("test {suite} p.s mute.s"), "").exits(1).shows("PASS  p.s").shows("FAIL  mute.s");
        }
    }
}

#[test]
fn a_carriage_return_that_is_meant_still_counts() {
    let second_byte = ".data\nb: .space 4\n.text\nli $a0, 0\nla $a1, b\nli $a2, 4\nli $v0, 14\nsyscall\n\
                       lb $a0, b+1\nli $v0, 1\nsyscall";
    Folder::with(second_byte).and("s/a.in", "x\r\n").and("s/a.out", "13").mipsc("test s p.s", "").exits(0);
    let suite = "version = 1\n[[case]]\nname = \"a\"\ninput = \"hi\\n\"\noutput = \"hi\\r\\n\"\n";
    Folder::with(ECHO_LINE).and("s.toml", suite).mipsc("test s.toml p.s", "").exits(1);
}

#[test]
#[cfg(unix)]
fn a_name_cannot_forge_a_line_of_a_report() {
    let name = "x\nPASS  \x1b[2Jy.s";
    for source in ["lw $t0, 4", "nonsense"] {
        let folder = Folder::new().and(name, source).and("s/a\rPASS.out", "other");
        for command in [&["test", "s"][..], &["run"], &["profile"], &["mars"], &["check"]] {
            let ran = crate::support::finish(folder.mipsc_command().args(command).arg(name), "");
            let text = ran.out + &ran.err;
            assert!(!text.contains("\nPASS") && !text.contains(['\x1b', '\r']), "{command:?}: {text}");
        }
    }
}
