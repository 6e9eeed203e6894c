//! Big-endian programs, and how compiler output's order is told.

use crate::compiled::{compile, compilers};
use crate::support::{ENGINES, Folder, is_installed, repository};

const WARNING: &str = "`--endian big`";

fn big_endian_compilers() -> Vec<String> {
    let all = if is_installed("mips-linux-gnu-gcc") { compilers() } else { Vec::new() };
    all.into_iter().map(|compiler| compiler.replace("mipsel", "mips")).collect()
}

fn prints_in_both_orders(source: &str, levels: &[&str], expected: &str) {
    for compiler in compilers().into_iter().map(str::to_owned).chain(big_endian_compilers()) {
        for level in levels {
            let folder = Folder::new().and("p.c", source);
            compile(&folder, &compiler, level, "p");
            assert_eq!(folder.mipsc("run p.s", "").exits(0).out, expected, "{compiler} {level}: {source}");
        }
    }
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

/// Nothing here does arithmetic on 64 bits, so only the places of a constant's two words show the order.
#[test]
fn a_wide_constant_shows_the_order_wherever_it_is_passed() {
    let start = "#include <stdio.h>\n#define APART __attribute__((noinline))\n\
        APART void show(long long n) { printf(\"%lld \", n); }\n";
    for (body, expected) in [
        ("int main(void) { show(9); show(-127); }", "9 -127 "),
        ("APART void relay(long long n) { show(n); puts(\"\"); } int main(void) { relay(100); }", "100 \n"),
        ("APART void last(int a, int b, int c, long long n) { show(n); } int main(void) { last(1, 2, 3, 77); }", "77 "),
        ("APART long long get(void) { return 1000; } int main(void) { show(get()); }", "1000 "),
        ("long long n; APART void set(void) { n = 365; } int main(void) { set(); show(n); }", "365 "),
    ] {
        prints_in_both_orders(&format!("{start}{body}"), &["-O0", "-O1"], expected);
    }
}

/// clang writes the table with `.8byte`, which has no order, and the code that takes it apart is alike in both.
#[test]
fn a_table_of_wide_integers_is_laid_out_in_the_order_that_the_calls_show() {
    let start = "#include <stdio.h>\nlong long table[] = {0x100000002, 0x300000004};\n\
        #define SHOW(n) printf(\"%x:%x \", (int)(n >> 32), (int)n)\n\
        __attribute__((noinline)) void show(unsigned long long n) { SHOW(n); }\n";
    for (body, expected) in [
        ("int main(void) { show(table[0]); show(table[1]); show(9); }", "1:2 3:4 0:9 "),
        (
            "int main(void) { SHOW(table[1]); show(9); show(10); show(11); show(-6); }",
            "3:4 0:9 0:a 0:b ffffffff:fffffffa ",
        ),
    ] {
        prints_in_both_orders(&format!("{start}{body}"), &["-O0", "-O2"], expected);
    }
}

#[test]
fn ordinary_little_endian_programs_draw_no_warning() {
    let start = "#include <ctype.h>\n#include <stdio.h>\n";
    for body in [
        "int main(void) { return isalnum(getchar()) ? 0 : 3; }",
        "int punctuation; int main(void) { punctuation = ispunct(getchar()); return punctuation ? 0 : 3; }",
        "int main(void) { printf(\"%lld\", -(1LL << 40)); return 3; }",
        "int sum; __attribute__((noinline)) void add(int a, int b) { sum += a + b; }\n\
            int main(void) { add(0, 3); add(0, 5); add(-1, 6); add(-1, -9); return sum; }",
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
