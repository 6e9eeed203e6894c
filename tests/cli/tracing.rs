//! `trace`, and the words of the fork of MARS that logs writes. `tests/labs/*.stdout` is what that fork prints.

use serde_json::{Value, json};

use crate::support::{EXIT, Folder, repository};

const COURSE: &str = "--memory compact-large-text --delay-slots --ignore-overflow";

fn recorded(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("tests/labs/{name}"))).unwrap()
}

#[test]
fn the_forks_words_print_what_it_prints() {
    let folder = Folder::new();
    folder.mipsc("mars nc db mc CompactLargeText coL1 ig @/tests/labs/writes.s", "").prints(&recorded("writes.stdout"));
    let words = "mars nc db nb mc CompactLargeText coL1 cc ccw 50:3:1.25:2:1 @/tests/labs/parts.s";
    folder.mipsc(words, "hi\n").prints(&recorded("parts.stdout"));
    assert_eq!(folder.mipsc(&format!("{words} coERR"), "hi\n").prints("\n").err + "\n", recorded("parts.stdout"));
    folder.mipsc("mars nc db mc CompactLargeText coL1 @/tests/labs/writes.s", "").shows("arithmetic overflow");
    folder.mipsc("mars cc ccw 1:2 @/tests/labs/writes.s", "").exits(2).says("five weights");
}

#[test]
fn a_trace_can_be_cut_to_steps_or_to_a_routine() {
    let source = format!(
        "main: li $a0, 2\njal twice\njal leaf\n{EXIT}twice: sw $ra, ($sp)\njal leaf\nlw $ra, ($sp)\njr $ra\nleaf: jr $ra"
    );
    let lines = |options: &str| -> Vec<Value> {
        let ran =
            Folder::with(&source).mipsc(&format!("trace --dialect mars --format json p.s {options}"), "").exits(0);
        ran.out.lines().map(|row| serde_json::from_str::<Value>(row).unwrap()["line"].clone()).collect()
    };
    assert_eq!(lines(""), [1, 2, 7, 8, 11, 9, 10, 3, 11, 5, 6]);
    assert_eq!(lines("--steps 3..5"), [7, 8, 11]);
    assert_eq!(lines("--routine twice"), [7, 8, 11, 9, 10]);
    assert_eq!(lines("--routine leaf --steps 6.."), [11]);
    Folder::with(&source).mipsc("trace p.s --routine twise", "").exits(2).says("no routine");
}

#[test]
fn each_format_says_what_an_instruction_wrote() {
    let folder = Folder::with(".data\nn: .word 0\n.text\nli $t0, -3\nlui $t1, 0x1001\nsh $t0, 2($t1)\nlw $t0, 1($t1)");
    let trace = |format: &str| folder.mipsc(&format!("trace --dialect mars p.s --format {format}"), "").exits(70);
    trace("text").shows("$t0 = -3").shows("n+2 = 65533").shows("p.s:7  lw $t0, 1($t1)").says("not a multiple of 4");
    trace("din").prints("2 400000\n2 400004\n2 400008\n1 10010002\n2 40000c\n");
    trace("writes")
        .prints("@00400000: $ 8 <= fffffffd\n@00400004: $ 9 <= 10010000\n@00400008: *10010000 <= fffd0000\n");
    let store: Value = serde_json::from_str(trace("json").out.lines().nth(2).unwrap()).unwrap();
    assert_eq!(store["memory"], json!([{"kind": "store", "address": 0x1001_0002, "size": 2, "value": 0xfffd}]));
}

#[test]
#[cfg(unix)]
fn a_trace_streams() {
    Folder::with("main: addiu $t0, $t0, 1\nj main")
        .shell("mipsc trace p.s | head -1 | wc -l | tr -d ' '")
        .prints("1\n");
}

fn against(log: impl AsRef<[u8]>) -> crate::support::Ran {
    Folder::new().and("log", log).mipsc(&format!("trace @/tests/labs/writes.s {COURSE} --against log"), "")
}

#[test]
fn a_log_may_be_as_a_test_bench_prints_it() {
    let mut lines: Vec<String> = recorded("writes.stdout").lines().map(str::to_uppercase).collect();
    // A pipeline's store comes a stage before the write of the instruction ahead of it.
    lines.swap(3, 4);
    lines[5] = "@00003014: *0000000d <= 000000ff".to_owned();
    lines.insert(6, "@00003018: $ 0 <= 0000000a".to_owned());
    let noisy: String = lines.iter().zip(1..).map(|(line, time)| format!("# {:20}{line}\r\n", 10 * time)).collect();
    let text = format!("This is a Full version of ISim.\r\nTime resolution is 1 ps\r\n{}", noisy.replace("$ 8", "$08"));
    against(&text).exits(0).prints("all 11 writes agree\n");
    against([0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<u8>>()).exits(0);
}

#[test]
fn the_first_difference_is_explained() {
    let right = recorded("writes.stdout");
    let wrong = against(right.replace("80000004", "7fffffff").replace("00000019", "0")).exits(1);
    let wrong =
        wrong.shows("differs at write 4").shows("log:4     @0000300c: $10 <= 7fffffff").shows("add   $t2, $t1, $t0");
    wrong.shows("$t1 is 7fffffff, written by the instruction before").shows("$t0 is 00000005, written 3 instructions");
    against(right.replace("00000019", "xxxxxxxx")).exits(1).shows("x or z");
    against(right.replace("@00003034", "@0000302c")).exits(1).shows("the last branch or jump").shows("jal   leaf");
    against(right.lines().take(9).collect::<Vec<_>>().join("\n")).exits(1).shows("no more writes");
    against(format!("{right}@00003040: $ 1 <= 00000000")).exits(1).shows("the log goes on");
    against(right.replace("$10", "r10")).exits(2).says("log:4: this is not a write");
}

#[test]
fn a_program_may_end_in_a_loop_that_does_nothing() {
    let folder = Folder::with("ori $t0, $0, 1\nend: beq $0, $0, end\nnop").and("log", "@00003000: $ 8 <= 00000001");
    folder.mipsc(&format!("trace p.s {COURSE} --against log"), "").exits(0).prints("the one write agrees\n");
}
