//! What a suite's case can ask for beyond an exact output.

use crate::support::{Folder, Ran, repository};

fn printing(text: &str) -> String {
    format!(".data\nt: .asciiz \"{text}\"\n.text\nla $a0, t\nli $v0, 4\nsyscall\n")
}

fn test(suite_keys: &str, case_keys: &str, source: &str) -> Ran {
    let suite = format!("version = 1\n{suite_keys}\n[[case]]\nname = 'a'\n{case_keys}\n");
    Folder::with(source).and("s.toml", suite).mipsc("test s.toml p.s", "")
}

#[test]
fn a_pattern_must_match_the_whole_output() {
    let matches = |text| test("matching = 'regex'", r"output = 'won (48|49) %|none'", &printing(text)).status;
    assert_eq!(["won 49 %\\n", "none", "won 47 %", "won 49 %!", "x none"].map(matches), [0, 0, 1, 1, 1]);
    test("", "matching = 'regex'\noutput = 'a)(b'", "nop").exits(2).says("s.toml:3:").says("regular expression");
}

#[test]
fn numbers_match_within_the_tolerance_and_words_exactly() {
    let near = |text| test("tolerance = 0.01", "output = \"pi is 3.14, e is -2.72\\n\"", &printing(text));
    let statuses = ["pi is 3.1415927, e is -2.71", "pi is 314E-2, e is -2.72\\n\\n"].map(|text| near(text).status);
    assert_eq!(statuses, [0, 0]);
    for text in ["pi is 3.16, e is -2.72", "pi is 3.14, e is 2.72", "pi was 3.14, e is -2.72", "pi is 3.14"] {
        near(text).exits(1).shows("allowing 0.01");
    }
    test("tolerance = -1", "", "nop").exits(2).says("s.toml:2:");
}

#[test]
fn a_reference_supplies_outputs_and_statuses() {
    let double = "li $v0, 5\nsyscall\nadd $a0, $v0, $v0\nli $v0, 1\nsyscall\nslti $a0, $a0, 0\nli $v0, 17\nsyscall\n";
    let suite = "version = 1\nreference = 'r.s'\n[[case]]\nname = 'a'\ninput = \"4\\n\"\n\
                 [[case]]\nname = 'b'\ninput = \"-2\\n\"\n[[case]]\nname = 'c'\ninput = \"0\\n\"\noutput = '4'\n";
    let folder = Folder::with(double.replace("$v0, $v0", "$v0, 4")).and("r.s", double).and("s.toml", suite);
    // A wrong status does not hide the output's difference.
    folder
        .mipsc("test s.toml p.s", "")
        .exits(1)
        .shows("2 of 3")
        .shows("status is 0, not 1")
        .shows("--4\n")
        .shows("+2\n");
    folder
        .and("r.s", "lw $t0, 1")
        .mipsc("test s.toml p.s", "")
        .exits(2)
        .says("the reference, r.s, fails the case \"a\"");
}

#[test]
fn real_numbers_pass_through_registers_and_memory() {
    let source = ".data\nv: .double 0\nw: .float 0\n.text\n\
                  f: sqrt.s $f0, $f12\ns.s $f0, w\nl.d $f2, v\nadd.d $f2, $f2, $f14\ns.d $f2, v\njr $ra";
    let case = |expected: &str| {
        let given = "given.registers = { f12 = 2.0, f14 = { double = 0.1 } }\ngiven.memory.v.doubles = [0.2]";
        test("", &format!("call = 'f'\n{given}\n{expected}"), source)
    };
    case("expect.registers = { f0 = 1.4142135, f2 = { double = 0.30000000000000004 } }").exits(0);
    case("expect.registers = { f2 = { double = 0.3 } }").exits(1).shows("$f2 is 0.30000000000000004, not 0.3");
    case("tolerance = 0.001\nexpect.memory = { v.doubles = [0.3], w.floats = [1.414] }").exits(0);
    case("expect.memory.w.floats = [1.414]").exits(1).shows("element 0 of `w` is 1.4142135, not 1.414");
    case("expect.registers = { t0 = 1.5 }").exits(2).says("only a floating-point register");
    case("expect.registers = { f1 = { double = 1.5 } }").exits(2).says("even register");
}

#[test]
fn a_fixed_clock_moves_only_by_sleeps_and_by_waiting_for_it() {
    let show = "li $v0, 30\nsyscall\nli $v0, 1\nsyscall\n";
    let source = format!("{show}{show}li $a0, 3600000\nli $v0, 32\nsyscall\n{show}");
    test("clock = 5", "output = '553600005'", &source).exits(0);
    test("", "clock = 5\noutput = '25'", "a: li $v0, 30\nsyscall\nblt $a0, 25, a\nli $v0, 1\nsyscall").exits(0);
}

#[test]
fn the_sanitizer_fails_a_case_only_when_it_is_asked_for() {
    for source in ["main: li $t1, 4\njal f\nadd $a0, $t1, $t1\nb end\nf: li $t1, 6\njr $ra\nend:", "add $a0, $t3, 1"] {
        test("", "", source).exits(0);
        test("sanitize = true", "", source).exits(1).shows("p.s:");
    }
    test("sanitize = true", "output = 'hi'", &printing("hi")).exits(0);
}

#[test]
fn a_script_answers_each_random_service() {
    let draw = |service| format!("li $a0, 0\nli $a1, 6\nli $v0, {service}\nsyscall\n");
    let (integer, single) = ("li $v0, 1\nsyscall\n", "mov.s $f12, $f0\nli $v0, 2\nsyscall\n");
    let source = [&draw(42), integer, &draw(41), integer, &draw(43), single].concat();
    test("", "random = [5, -7, 0.25]\noutput = '5-70.25'", &source).exits(0);
    test("", "random = [5, -7]", &source).exits(1).shows("more random numbers than were scripted").shows("p.s:16");
    test("", "random = [6]", &source)
        .exits(1)
        .shows("is 6, but the program asked for a whole number from 0 to below 6");
}

#[test]
fn the_craps_plan_catches_each_wrong_rule() {
    let craps = std::fs::read_to_string(repository("asm/craps.s")).unwrap();
    let plan = |source: &str| Folder::with(source).mipsc("test @/asm/suites/craps-plan.toml p.s", "");
    plan(&craps).exits(0).shows("6 of 6 cases");
    for (rule, case) in [
        ("beq   $v0, SEVEN, play_game_won", "a 7 on"),
        ("beq   $v0, ELEVEN, play_game_won", "an 11 on"),
        ("beq   $v0, BOXCARS, play_game_lost", "craps loses"),
        ("beq   $v0, $s0, play_game_won", "is made"),
    ] {
        plan(&craps.replace(rule, "")).exits(1).shows(case);
    }
    plan(&craps.replace("bne   $v0, SEVEN,", "bne $v0, 8,")).exits(1).shows("is lost");
}
