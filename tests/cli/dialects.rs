//! Choosing a dialect, and what needs more than one file or a generated program to show.

use crate::support::{Folder, finish};

#[test]
fn the_environment_sets_the_default_dialect() {
    let folder = Folder::with("main: li $v0, 2\n syscall\n li $v0, 10\n syscall\n");
    let run = |dialect: &str, more: &[&str]| {
        finish(folder.mipsc_command().env("MIPSC_DIALECT", dialect).args(["run", "p.s"]).args(more), "")
    };
    run("spim", &[]).prints("0.00000000");
    run("MARS", &[]).prints("0.0");
    run("spim", &["--dialect", "mars"]).prints("0.0");
    run("venus", &[]).exits(2).says("MIPSC_DIALECT");
}

#[test]
fn an_undefined_label_is_traced_to_a_file_beside_the_program() {
    let folder = Folder::with("main: jal draw\n").and("board.asm", ".globl draw\ndraw: jr $ra\n");
    folder.mipsc("run p.s", "").exits(65).says("board.asm defines it");
    assert!(!folder.mipsc("run --files none p.s", "").exits(65).err.contains("board.asm"));
}

#[test]
fn branches_go_beyond_16_bits_as_in_mars() {
    let filler = "addiu $a0, $a0, 1\n".repeat(33_000);
    let source = format!(
        "li $t0, 2\n b first\nagain:\n{filler}first: addi $t0, $t0, -1\n bge $t0, 0, again\n li $v0, 1\n syscall\n"
    );
    let folder = Folder::with(source);
    folder.mipsc("run --interpret --dialect mars p.s", "").exits(0).prints("66000");
    folder.mipsc("run --interpret p.s", "").exits(0).prints("66000");
}

#[test]
fn white_space_chooses_nothing_and_only_a_meant_result_is_a_status() {
    let print = "li $a0, 7\n li $v0, 1\n syscall";
    let either = format!(
        "main: li $v0, 5\n syscall\n beqz $v0, main__no\n {print}\n b main__end\nmain__no: li $v0, 3\nmain__end: jr $ra"
    );
    let computed = either.replace("li $v0, 3", "addi $v0, $v0, 9");
    for (source, input, status) in [
        (format!("main:\n {print}\n jr $ra"), "", 0),
        (format!("main:\n {print}\n li $v0, 1\n jr $ra"), "", 1),
        ("main:\n li $v0, 5\n syscall\nmain__end:\n jr $ra".to_owned(), "9", 0),
        (format!("main:\n push $ra\n jal show\n pop $ra\n jr $ra\nshow:\n {print}\n jr $ra"), "", 0),
        (either.clone(), "1", 0),
        (either, "0", 3),
        (computed.clone(), "1", 0),
        (computed, "0", 9),
    ] {
        let dialects = ["\n\t", "\n    ", "\n"].map(|indent| {
            let ran = Folder::with(source.replace("\n ", indent)).mipsc("run --stats p.s", input).exits(status);
            ran.err.lines().find(|line| line.starts_with("dialect: ")).unwrap().to_owned()
        });
        assert!(dialects.iter().all(|dialect| *dialect == dialects[0]), "{dialects:?}");
    }
}

#[test]
fn a_c_program_is_told_to_be_compiled() {
    let ran = Folder::new().and("a.c", "int main(void) { return 0; }\n").mipsc("run a.c", "").exits(65).says("-S a.c");
    assert_eq!(ran.err.matches("error").count(), 1);
}
