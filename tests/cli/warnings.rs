//! Warnings, and the causes that a replay adds to a fault.

use mipsc_core::warning::Check;

use crate::support::{EXIT, Folder, Ran, repository};

fn run(source: &str) -> Ran {
    Folder::with(source).mipsc("run --max-steps 1000000 p.s", "12345\n")
}

fn names(ran: &Ran) -> Vec<&str> {
    ran.err.lines().filter_map(|line| line.strip_prefix("warning: ")?.strip_suffix(']')?.rsplit('[').next()).collect()
}

#[test]
fn the_manual_has_a_wrong_and_a_right_example_of_each_warning() {
    let manual = std::fs::read_to_string(repository("docs/warnings.md")).unwrap().replace('\r', "");
    let sections: Vec<(&str, &str)> =
        manual.split("\n## ").skip(1).map(|text| text.split_once('\n').unwrap()).collect();
    assert_eq!(sections.iter().map(|(name, _)| *name).collect::<Vec<_>>(), Check::NAMES);
    for (name, text) in sections {
        let example = text.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
        let without = |mark| {
            example
                .lines()
                .filter(|line| !line.starts_with(mark))
                .map(|line| format!("{}\n", &line[1..]))
                .collect::<String>()
        };
        let (wrong, right) = (run(&without('+')), run(&without('-')));
        assert_eq!(names(&wrong), [name], "{}", wrong.err);
        assert_eq!(right.err, "", "{name}");
        for option in ["--no-warnings", &format!("--allow {name}")] {
            let quiet = Folder::with(without('+')).mipsc(&format!("run --max-steps 1000000 {option} p.s"), "12345\n");
            assert!(!quiet.err.contains(&format!("[{name}]")), "{}", quiet.err);
            assert_eq!((quiet.status, &quiet.out), (wrong.status, &wrong.out), "{name}");
        }
    }
}

const PRINT: &str = "\nli $v0, 1\nsyscall\n";

#[test]
fn habits_that_do_no_harm_are_let_pass() {
    for source in [
        // A sum that relies on starting at zero.
        format!("li $t1, 3\na: add $t0, $t0, $t1\naddi $t1, $t1, -1\nbgtz $t1, a\nmove $a0, $t0{PRINT}"),
        // A saved register that the caller never reads again.
        format!("li $s0, 1\njal f{EXIT}f: li $s0, 2\nadd $v0, $s0, $s0\njr $ra"),
        // A register that is shared as a global variable, and one that carries a result.
        format!("li $t0, 1\njal f\nmove $a0, $t0{PRINT}{EXIT}f: addi $t0, $t0, 1\njr $ra"),
        format!("li $t0, 1\nmove $a0, $t0\njal f\nmove $a0, $t0{PRINT}{EXIT}f: add $t0, $a0, $a0\njr $ra"),
        // A tail call, a call that never returns, and a result that is left on the stack.
        format!("jal f{EXIT}f: j g\ng: jr $ra"),
        format!("jal f{EXIT}f: bnez $sp, ok\njal quit\nok: jr $ra\nquit:{EXIT}"),
        format!("jal f\nlw $a0, ($sp)\naddi $sp, $sp, 4{PRINT}{EXIT}f: addi $sp, $sp, -4\nsw $0, ($sp)\njr $ra"),
        // A table whose rows have labels, and an element that is loaded before the test that ends the loop.
        format!(".data\nr1: .word 1, 2\nr2: .word 3, 4\n.text\nla $t0, r1\nlw $a0, 12($t0){PRINT}"),
        format!(".data\na: .word 1, 2\nb: .word 9\n.text\nlw $a0, b\nla $t0, a\nlw $t1, 8($t0){PRINT}"),
        // A loop that is long, but ends.
        "li $t0, 100000\na: addi $t0, $t0, -1\nbgtz $t0, a".to_owned(),
    ] {
        assert_eq!(run(&source).exits(0).err, "", "{source}");
    }
}

#[test]
fn the_shipped_programs_draw_no_warning() {
    let transcript = std::fs::read(repository("asm/suites/transcripts/beginner.win-then-lose.stdin")).unwrap();
    assert_eq!(Folder::new().mipsc("run @/asm/beginner.s @/asm/minesweeper.s", transcript).exits(0).err, "");
    assert_eq!(Folder::new().mipsc("run @/asm/craps.s", "1000\n").exits(0).err, "");
}

#[test]
fn habits_of_working_programs_draw_no_warning() {
    for source in [
        ".data\na: .byte 'h'\nb: .byte 'i'\nc: .byte 0\n.text\nlb $t0, b\nlb $t0, c\nla $a0, a\nli $v0, 4\nsyscall",
        "li $v0, 6\nsyscall\nc.eq.s $f0, $f5\nbc1t end\nend: nop",
        "li $v0, 12\nsyscall\naddi $a0, $v0, -32\nli $v0, 11\nsyscall",
    ] {
        assert_eq!(Folder::with(source).mipsc("run p.s", "5\n").exits(0).err, "", "{source}");
    }
}

#[test]
fn a_fault_is_blamed_on_the_line_that_made_the_value() {
    const DATA: &str = ".data\nw: .word 7, 0\ns: .asciiz \"some text\"\n.text\n";
    for (source, tip, line) in [
        ("la $t0, w\nlw $t1, 4($t0)\nlw $t2, ($t1)", "null pointer", 6),
        ("lw $t0, w\nlw $t1, ($t0)", "not its address, which `la` would give", 5),
        ("la $t0, s\naddi $t0, $t0, 1\nlw $t1, ($t0)", "one at a time with `lb`", 3),
        ("la $t0, w\naddi $t0, $t0, 1\nlw $t1, ($t0)", "the next element is 4 further on", 6),
        ("li $t0, 1\nlw $t1, w($t0)", "index must be multiplied", 5),
        ("li $a0, 7\nli $v0, 4\nsyscall", "service 1 prints a number", 5),
        ("jal f\nnop\nf: jr $ra", "`li $v0, 10`", 6),
        ("li $a0, 1\nf: beqz $a0, e\naddi $sp, $sp, -4\nsw $ra, ($sp)\njal f\ne: jr $ra", "recursion", 9),
        (
            "li $t0, 5000000\nf: addi $t0, $t0, -1\nbgtz $t0, f\nli $t1, 8\nlw $t0, ($t1)",
            "the number 8, not an address",
            8,
        ),
    ] {
        let folder = Folder::with(format!("{DATA}{source}"));
        for engine in ["built", "tiered"] {
            let ran = folder.run(engine, "--no-warnings --dialect mars --max-steps 20000000 p.s", "");
            ran.says(tip).says("note: ").says(&format!("p.s:{line}\n"));
        }
    }
}

#[test]
fn an_endless_loop_is_explained_at_any_limit() {
    let folder = Folder::with("li $t0, 1\nli $v0, 1\na: li $a0, 7\nsyscall\nbnez $t0, a");
    for limit in ["--max-steps 100", "--max-output 100K"] {
        folder.mipsc(&format!("run --no-warnings {limit} p.s"), "").exits(124).says("never changes").says("$t0 is 1");
    }
    let late = Folder::with("li $t0, 900000\na: addi $t0, $t0, -1\nbgtz $t0, a\nb: beqz $t0, b");
    late.mipsc("run --timeout 0.5 p.s", "").exits(124).says("never changes").says("$t0 is 0");
}

#[test]
fn only_run_check_and_a_failed_case_show_warnings() {
    let source = format!("main: li $t0, 7\nmove $zero, $t0\nli $v0, 5\nsyscall\nli $a0, 1{PRINT}{EXIT}");
    let folder = Folder::with(source)
        .and("good/a.out", "1")
        .and("bad/a.out", "2")
        .and("good/a.in", "3\n")
        .and("bad/a.in", "3\n");
    assert_eq!(names(&folder.mipsc("run p.s", "3\n")), ["write-to-zero", "unused-input"]);
    assert_eq!(names(&folder.mipsc("check p.s", "").exits(0)), ["write-to-zero"]);
    let found = &folder.mipsc("check --format json p.s", "").json()["diagnostics"][0];
    assert_eq!((found["name"].as_str(), found["line"].as_u64()), (Some("write-to-zero"), Some(2)));
    folder.mipsc("test bad p.s", "").exits(1).shows("[write-to-zero]").shows("[unused-input]");
    for command in ["test good", "mars", "spim -f", "mipsy", "sweep --seeds 1..2", "bench"] {
        let ran = folder.mipsc(&format!("{command} p.s"), "3\n");
        // A sweep has warnings of its own, about its figures. Only those about the program name a line.
        let printed = ran.out + &ran.err;
        assert!(!printed.contains(if command.starts_with("sweep") { "p.s:" } else { "warning" }), "{command}");
    }
    assert_eq!(folder.run("built", "p.s", "3\n").err, "");
    folder.mipsc("run --allow nonsense p.s", "").exits(2).says("write-to-zero");
}

#[test]
fn a_run_shows_a_few_warnings_at_most() {
    assert_eq!(names(&run(&"li $zero, 1\n".repeat(50))).len(), 3);
}

#[test]
fn other_forms_of_the_mistakes_are_named_too() {
    const DATA: &str = ".data\nw: .word 42\nf: .float 2.5\n.text\n";
    const SBRK: &str = "li $a0, 3\nli $v0, 9\nsyscall\n";
    for (name, source) in [
        ("fall-through", format!("jal p\nli $a0, 2{PRINT}{EXIT}p: li $a0, 1{PRINT}")),
        ("fall-through", format!("jal p\njal q{EXIT}p: li $v1, 1\nq: li $v1, 2\njr $ra")),
        (
            "lost-return",
            format!(
                "jal p{EXIT}p: addi $sp, $sp, -8\nsw $ra, ($sp)\njal q\nlw $ra, 4($sp)\naddi $sp, $sp, 8\nq: jr $ra"
            )
            .replace("q: jr", "jr $ra\nq: jr"),
        ),
        ("service-number", format!("li $v0, 1\nmove $a0, $v0\nsyscall{EXIT}")),
        ("service-argument", format!("la $a0, w\nli $v0, 4\nsyscall{EXIT}")),
        ("service-argument", format!("li $a0, 10\nli $v0, 11\nsyscall{PRINT}{EXIT}")),
        ("service-argument", format!("li $t0, 3\nadd $a0, $t0, $t0\nli $v0, 11\nsyscall{EXIT}")),
        ("float-bits", format!("lw $a0, f{PRINT}{EXIT}")),
        ("unset", format!("li $a1, 3\njal p\nmove $a0, $v0{PRINT}{EXIT}p: add $v0, $a0, $a0\njr $ra")),
        ("unset", format!("bc1t e\ne:{EXIT}")),
        ("clobbered", format!("li $t0, 17\nli $t1, 5\ndiv $t0, $t1\nmul $t2, $t1, $t1\nmfhi $a0{PRINT}{EXIT}")),
        ("clobbered", format!("li $at, 5\nlw $t0, w\nmove $a0, $at{PRINT}{EXIT}")),
        (
            "out-of-bounds",
            format!("{SBRK}move $s0, $v0\n{SBRK}sw $s0, ($v0)\nsw $0, 4($s0)\nlw $a0, ($v0){PRINT}{EXIT}"),
        ),
    ] {
        let ran = run(&format!("{DATA}{source}"));
        assert_eq!(names(&ran), [name], "{source}\n{}", ran.err);
    }
    run("a: addi $t0, $t0, 2\nbne $t0, 7, a").exits(124).says("2 further apart");
}

#[test]
fn a_global_of_c_starts_with_a_value() {
    let source = "\t.file\t1 \"a.c\"\n\t.section .mdebug.abi32\n\t.previous\n\t.local\tn\n\t.comm\tn,4,4\n\t.text\n\t.globl\tmain\n\
                  \t.type\tmain, @function\nmain:\n\tlui\t$2,%hi(n)\n\tlw\t$2,%lo(n)($2)\n\taddiu\t$2,$2,3\n\tjr\t$31\n\
                  \t.ident\t\"GCC: 12\"\n";
    assert_eq!(Folder::with(source).mipsc("run --sanitize p.s", "").exits(3).err, "");
}
