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
