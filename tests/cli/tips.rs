//! That a tip names the real cause, and gives no advice that would make things worse.

use crate::support::{EXIT, Folder, Ran};

#[track_caller]
fn run(source: &str, options: &str, input: &str, false_advice: &str) -> Ran {
    let ran = Folder::with(source).mipsc(&format!("run {options} p.s"), input);
    assert!(!ran.err.contains(false_advice), "{}", ran.err);
    ran
}

#[test]
fn a_store_over_a_saved_return_address_is_named() {
    let outer = format!(
        "jal outer{EXIT}outer: addi $sp, $sp, -4\nsw $ra, 0($sp)\njal inner\nlw $ra, 0($sp)\naddi $sp, $sp, 4\njr $ra\n"
    );
    let with = |store: &str| format!("{outer}inner: addi $sp, $sp, -4\n{store}\naddi $sp, $sp, 4\njr $ra\n");
    run(&with("sw $s0, 4($sp)"), "", "", "same offset").exits(70).says("overwritten here\n  --> p.s:11");
    let reads = with("move $a0, $sp\nli $a1, 8\nli $v0, 8\nsyscall");
    run(&reads, "", "abcdefg\n", "same offset").exits(70).says("--> p.s:14").says("the length in $a1");
}

#[test]
fn an_access_of_the_wrong_width_is_not_told_to_scale_its_index() {
    let source =
        |data: &str, load: &str| format!(".data\ng: {data}\n.text\nli $t0, 2\n{load} $t1, g($t0)\nsw $t1, g($t0)\n");
    run(&source(".space 8", "lb"), "", "", "multiplied").exits(70).says("`sb`");
    run(&source(".half 1, 2, 3", "lh"), "", "", "multiplied").exits(70).says("`sh`");
}

#[test]
fn a_result_is_sought_in_the_register_where_its_service_leaves_it() {
    for (number, register) in [(42, "$a0"), (6, "$f0")] {
        let source = format!("li $a0, 0\nli $a1, 6\nli $v0, {number}\nsyscall\naddi $a0, $v0, 1\nli $v0, 1\nsyscall\n");
        run(&source, "", "1\n", "copied elsewhere").says(&format!("service {number} leaves its result in {register}"));
    }
}

#[test]
fn a_menu_that_outlives_its_input_is_told_so() {
    let menu = "main: li $v0, 5\nsyscall\nmove $t0, $v0\nli $a0, 63\nli $v0, 11\nsyscall\nbne $t0, 9, main\njr $ra\n";
    for options in ["--dialect mipsy --max-output 1K", "--dialect spim --native --max-steps 9999"] {
        run(menu, options, "1\n", "never changes").exits(124).says("the input is used up");
    }
}

#[test]
fn a_failed_open_is_named_where_its_descriptor_is_used() {
    let rest = "li $v0, 13\nsyscall\nmove $a0, $v0\nmove $a1, $gp\nli $a2, 4\nli $v0, 14\nsyscall\n";
    let named = format!(".data\nname: .asciiz \"levels.dat\"\n.text\nla $a0, name\nli $a1, 0\n{rest}");
    run(&named, "", "", "newline").exits(0).says("\"levels.dat\" could not be opened: no such file");
    let typed = format!(".data\nname: .space 9\n.text\nla $a0, name\nli $a1, 9\nli $v0, 8\nsyscall\nli $a1, 0\n{rest}");
    run(&typed, "", "p.s\n", "folder").exits(0).says("newline");
}

#[test]
fn a_recursion_that_cannot_end_is_named_whatever_stops_it() {
    for (body, cause) in [
        ("addi $a0, $a0, -1", "because it has no base case"),
        ("beqz $a0, base\nbeq $a0, 1, base\naddi $a0, $a0, -2\naddi $a0, $a0, -7", "never reaches its base case"),
        // This sum overflows long before the stack does.
        ("beqz $a0, base\nadd $a1, $a1, $a0\naddi $a0, $a0, 1", "never reaches its base case"),
    ] {
        let source = format!(
            "li $a0, 5\njal f{EXIT}f: addi $sp, $sp, -4\nsw $ra, ($sp)\n{body}\njal f\nlw $ra, ($sp)\nbase: addi $sp, $sp, 4\njr $ra\n"
        );
        let ran = run(&source, "", "", "--stack").exits(70).says("the recursion in `f`").says(cause);
        assert!(!ran.err.contains("addu"), "{}", ran.err);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn at_a_terminal_a_program_that_has_something_to_show_mentions_the_page() {
    let lab = "li $t0, 0x3f\nsb $t0, 0xffff0010\n";
    let draws = "move $s0, $gp\nli $t0, 0xff0000\nsw $t0, ($s0)\n";
    for (source, options) in [(lab, ""), (draws, ""), (draws, "--display 4x4@gp")] {
        if crate::support::is_installed("script") {
            let line = format!("script -qec 'stty cols 80 rows 24; mipsc run {options} p.s' /dev/null");
            Folder::with(source).shell(&line).exits(0).shows("`--web`");
        }
    }
    assert_eq!(Folder::with(lab).mipsc("run p.s", "").exits(0).err, "");
}
