//! Big-endian programs, and how compiler output's order is told.

use crate::compiled::{compile, compilers};
use crate::support::{ENGINES, Folder, is_installed, repository};

const WARNING: &str = "`--endian big`";

fn big_endian_compilers() -> Vec<String> {
    let all = if is_installed("mips-linux-gnu-gcc") { compilers() } else { Vec::new() };
    all.into_iter().map(|compiler| compiler.replace("mipsel", "mips")).collect()
}

#[test]
fn big_endian_output_runs_with_no_option() {
    let levels = ["-O0", "-O2", "-Os", "-O1 -g"];
    let names =
        ["arguments", "calculator", "geometry", "mixed", "pairs", "startup", "strings", "text", "wide", "words"];
    for (number, name) in names.iter().enumerate() {
        let read = |extension: &str| {
            std::fs::read_to_string(repository(&format!("tests/c/{name}.{extension}"))).unwrap_or_default()
        };
        for (other, compiler) in big_endian_compilers().iter().enumerate() {
            let folder = Folder::new().and("p.c", read("c"));
            compile(&folder, compiler, levels[(number + other) % levels.len()], "p");
            for engine in ["--native", "--interpret"] {
                let ran = folder.run(engine, "p.s", read("stdin"));
                ran.exits(read("status").trim().parse().unwrap_or(0)).prints(&read("stdout"));
            }
        }
    }
}

#[test]
fn a_guess_is_warned_of_until_the_option_settles_it() {
    let source = "#include <ctype.h>\n#include <stdio.h>\nint main(void) { return isupper(getchar()) ? 1 : 2; }";
    for compiler in big_endian_compilers() {
        let folder = Folder::new().and("p.c", source);
        compile(&folder, &compiler, "-O0", "p");
        folder.mipsc("run p.s", "A").exits(1).says(WARNING);
        assert_eq!(folder.mipsc("run --endian big p.s", "A").exits(1).err, "");
    }
}

#[test]
fn ordinary_little_endian_programs_draw_no_warning() {
    let start = "#include <ctype.h>\n#include <stdio.h>\n";
    for body in [
        "int main(void) { return isalnum(getchar()) ? 0 : 3; }",
        "int punctuation; int main(void) { punctuation = ispunct(getchar()); return punctuation ? 0 : 3; }",
        "int main(void) { printf(\"%lld\", -(1LL << 40)); return 3; }",
        "struct { unsigned a : 1, b : 3; int c : 6; } s = {1, 2, -9}; int main(void) { return s.a + s.b; }",
    ] {
        for compiler in compilers() {
            for level in ["-O0", "-O2"] {
                let folder = Folder::new().and("p.c", format!("{start}{body}"));
                compile(&folder, compiler, level, "p");
                assert_eq!(folder.mipsc("run p.s", " ").exits(3).err, "", "{compiler} {level}: {body}");
            }
        }
    }
}

/// The values are those of the MIPS manual's figures for `lwl`, `lwr` and `swl`.
#[test]
fn the_option_orders_a_hand_written_program() {
    let source = ".data\nv: .word 0x41424344, 0x45464748, 0\n.text\nmain: la $s0, v\n\
        move $a0, $s0\n li $v0, 4\n syscall\n\
        lh $a0, 0($s0)\n li $v0, 34\n syscall\n\
        lwl $a0, 1($s0)\n lwr $a0, 4($s0)\n syscall\n\
        swl $zero, 2($s0)\n lw $a0, 0($s0)\n syscall\n li $v0, 10\n syscall\n";
    for engine in ENGINES {
        let ran = Folder::with(source).run(engine, "--endian big p.s", "");
        ran.exits(0).prints("ABCDEFGH0x000041420x424344450x41420000");
    }
    Folder::with(source).mipsc("verify --endian big p.s", "").exits(0);
}
