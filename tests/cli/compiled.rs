//! The output of gcc and clang, and the C library. The results in `tests/c` are glibc's, under qemu.

use std::path::Path;

use crate::support::{Folder, Ran, files_under, finish, is_installed, repository};

const GCC: &str = "mipsel-linux-gnu-gcc";
const CLANG: &str = "clang --target=mipsel-linux-gnu";

/// The compilers that are installed. Both need the headers that come with gcc.
pub fn compilers() -> Vec<&'static str> {
    let is_there = |compiler: &&str| is_installed(GCC) && is_installed(compiler.split(' ').next().unwrap());
    [GCC, CLANG].into_iter().filter(is_there).collect()
}

/// Compiles `NAME.c` to `NAME.s`.
pub fn compile(folder: &Folder, compiler: &str, flags: &str, name: &str) {
    let line = format!("{compiler} {flags} -w -S {name}.c");
    let words: Vec<&str> = line.split_whitespace().collect();
    finish(folder.command(words[0]).args(&words[1..]), "").exits(0);
}

/// Compiles one file with each compiler, and checks what each engine makes of it.
fn check(source: &str, flags: &str, options: &str, verify: impl Fn(Ran)) {
    for compiler in compilers() {
        let folder = Folder::new().and("p.c", source);
        compile(&folder, compiler, flags, "p");
        ["--native", "--interpret"]
            .iter()
            .for_each(|engine| verify(folder.mipsc(&format!("run {engine} {options} p.s"), "")));
    }
}

#[test]
fn c_programs_print_what_they_do_with_glibc() {
    let levels = ["-O0", "-O1 -g", "-O2", "-O3 -fno-pic", "-Os"];
    for (number, path) in files_under(Path::new(&repository("tests/c")), "c").iter().enumerate() {
        let read = |extension: &str| std::fs::read_to_string(path.with_extension(extension)).unwrap_or_default();
        for (other, compiler) in compilers().into_iter().enumerate() {
            let folder = Folder::new().and("p.c", read("c"));
            compile(&folder, compiler, levels[(number + 2 * other) % levels.len()], "p");
            folder.mipsc("build p.s -o p", "").exits(0);
            let interpreted = folder.mipsc("run --interpret p.s", read("stdin"));
            for ran in [interpreted, finish(&mut folder.built("p"), read("stdin"))] {
                ran.exits(read("status").trim().parse().unwrap_or(0)).prints(&read("stdout"));
            }
        }
    }
}

#[test]
fn symbols_keep_their_scope_across_files() {
    let first = r#"
        #include <stdio.h>
        #include <string.h>
        int shared[2], other(void), by_hand(int);
        static int count = 1;
        __attribute__((weak)) int chosen(void) { return 1; }
        int main(int argc, char **argv) {
            int sum = other();
            printf("%d %d %d %d %d %d", sum, count++, shared[1], chosen(), (int)strlen(argv[1]), by_hand(argc));
            return 7;
        }"#;
    let second = "
        int shared[4];
        static volatile int count = 20;
        static __attribute__((noinline)) int strlen(void) { return count++; }
        int chosen(void) { return 2; }
        int other(void) { shared[1] = shared[3] = 5; return strlen(); }";
    // A simulator would not run the instruction after the branch, so neither may mipsc.
    let by_hand = ".set noreorder\nby_hand: li $v0, 30\n bnez $a0, done\n li $v0, 0\ndone: jr $ra\n";
    for (compiler, other) in compilers().into_iter().zip(compilers().into_iter().rev()) {
        let folder = Folder::new().and("a.c", first).and("b.c", second).and("c.s", by_hand);
        compile(&folder, compiler, "-O2 -fcommon", "a");
        compile(&folder, other, "-O2 -fcommon -fno-builtin", "b");
        folder.mipsc("run --native a.s b.s c.s -- four", "").exits(7).prints("20 1 5 2 4 30");
    }
}

#[test]
fn a_function_that_is_called_by_name_is_still_expected_through_a_pointer() {
    let source = "static __attribute__((noinline)) int next(int x) { static int sum; return sum += x; }\n\
        int main(void) { int (*volatile pointer)(int) = next; int first = next(3); return first + pointer(4); }";
    for compiler in compilers() {
        let folder = Folder::new().and("p.c", source);
        compile(&folder, compiler, "-O2", "p");
        folder.mipsc("run --native p.s", "").exits(10);
        folder.mipsc("build --emit blocks -o blocks p.s", "").exits(0);
        let blocks = folder.read("blocks");
        let after_call = blocks.split_once("jalr").unwrap().1.split_once("-> ").unwrap().1;
        assert!(after_call.starts_with("block"), "{blocks}");
    }
}

#[test]
fn tail_calls_and_long_jumps_are_no_wrong_guesses() {
    let source = "#include <setjmp.h>\nstatic jmp_buf top;\nstatic volatile int sum;\n\
        __attribute__((noinline)) void dive(int n) { if (!n) longjmp(top, 1); dive(n - 1); sum = 0; }\n\
        __attribute__((noinline)) void add(int n) { sum += n; dive(n); }\n\
        int main(void) { for (volatile int i = 0; i < 10; i++) if (!setjmp(top)) add(i); return sum; }";
    check(source, "-O2", "--stats", |ran| drop(ran.exits(45).says("wrong guesses: 0\n")));
}

#[test]
fn a_variable_in_a_register_outlasts_calls() {
    let source = "register int total asm(\"$21\");\n\
        __attribute__((noipa)) void add(int n) { total += n; if (n) add(n - 1); total++; }\n\
        int main(void) { total = 1; add(9); return total; }";
    if is_installed(GCC) {
        let folder = Folder::new().and("p.c", source);
        compile(&folder, GCC, "-O2", "p");
        folder.mipsc("run --native p.s", "").exits(1 + 45 + 10);
    }
}

#[test]
fn results_of_four_words_and_jumps_by_distance_survive_every_engine() {
    let wide = "volatile long long x = 3;\n__attribute__((noipa)) _Complex long long make(int n) {\n\
        return n ? make(n - 1) + 1i : x + x * 5i;\n}\nint main(void) { return __imag__ make(2) + __real__ make(0); }";
    let by_distance = "int c;\n__attribute__((noipa)) void go(int x) {\n static int b[] = {&&one - &&end, &&two - &&end};\n\
        goto *(&&end + b[x]);\n one: c += 18;\n two: c++;\n end:;\n}\nint main(void) { go(0); go(1); return c; }";
    for (source, level) in [wide, by_distance].into_iter().flat_map(|source| [(source, "-O0"), (source, "-O2")]) {
        if is_installed(GCC) {
            let folder = Folder::new().and("p.c", source);
            compile(&folder, GCC, level, "p");
            folder.mipsc("run --native --stats p.s", "").exits(20).says("wrong guesses: 0\n");
            (1..20).for_each(|after| {
                drop(folder.mipsc(&format!("run --switch-at {after} --incremental p.s"), "").exits(20))
            });
        }
    }
}

#[test]
fn a_large_fread_starts_with_what_was_pushed_back_and_leaves_the_rest() {
    let source = "#include <stdio.h>\nstatic char b[70000];\nint main(void) {\n FILE *f = tmpfile();\n\
        for (int i = 0; i < 70003; i++) putc('a' + i % 26, f);\n rewind(f);\n getc(f);\n ungetc('!', f);\n\
        int n = fread(b, 1, sizeof b, f);\n printf(\"%d %.3s %c \", n, b, b[69999]);\n\
        n = fread(b, 2, 9, f);\n printf(\"%d %.2s %d\", n, b, feof(f));\n}";
    check(source, "-O2", "", |ran| drop(ran.exits(0).prints("70000 !bc h 1 ij 1")));
}

#[test]
fn a_short_memset_fills_just_its_bytes_and_is_named_in_a_fault() {
    let source = "#include <stdio.h>\n#include <string.h>\nchar text[] = \"0123456789abc\", *volatile p = text + 1;\n\
        int main(void) {\n puts(memset(p, 0x100 + '-', 11));\n fflush(stdout);\n p = 0;\n memset(p, 0, 40);\n}";
    check(source, "-O2 -g -fno-builtin", "", |ran| {
        drop(ran.exits(70).prints("-----------c\n").says("in `memset`").says("p.c:8"))
    });
}

#[test]
fn a_fault_names_the_function_and_the_line_of_c() {
    let bad_pointer = "#include <string.h>\nchar *volatile p;\nint main(void) {\n return strlen(p) + 1;\n}";
    check(bad_pointer, "-O2 -g", "", |ran| drop(ran.exits(70).says("in `strlen`").says("--> p.s:").says("p.c:4")));
    let twice = "#include <stdlib.h>\nvoid *volatile p;\nint main(void) {\n p = malloc(9);\n free(p);\n free(p);\n}";
    check(twice, "-O0 -g", "", |ran| drop(ran.exits(70).says("in `free`: double free").says("p.c:6")));
    let zero = "volatile int zero;\nint main(void) {\n return 7 / zero;\n}";
    check(zero, "-O0 -g", "", |ran| drop(ran.exits(70).says("division by zero").says("p.c:3")));
    let asserts = "#include <assert.h>\nint main(int argc, char **argv) { assert(argc > 5); }";
    check(asserts, "-O2", "", |ran| drop(ran.exits(134).says("the assertion `argc > 5` failed")));
}

#[test]
fn the_library_obeys_the_limits() {
    let opens = "#include <stdio.h>\nint main(void) { return !fopen(\"made\", \"w\") + 2 * !!remove(\"p.c\"); }";
    check(opens, "-O2", "--files none", |ran| drop(ran.exits(3)));
    let prints = "#include <stdio.h>\nint main(void) { for (;;) printf(\"%d,\", 12); }";
    check(prints, "-O2", "--max-output 7", |ran| drop(ran.exits(124).prints("12,12,1")));
}

#[test]
fn what_cannot_run_is_refused_before_the_run() {
    let forks = "int fork(void), puts(const char *);\nint main(void) { puts(\"ran\"); return fork(); }";
    check(forks, "-O2", "", |ran| drop(ran.exits(65).prints("").says("`fork` is not defined")));
    let unaligned = "struct __attribute__((packed)) { char c; int i; } s;\nint main(void) { return s.i; }";
    for (flags, advice) in [("-mabi=64 -march=mips64r2", "-mabi=32"), ("-mmicromips", "-mno-micromips")] {
        check(unaligned, &format!("-O2 {flags}"), "", |ran| drop(ran.exits(65).says(advice)));
    }
}

#[test]
fn wide_times_and_checked_buffers_change_no_result() {
    let read = |extension: &str| std::fs::read_to_string(repository(&format!("tests/c/system.{extension}"))).unwrap();
    for flags in ["-D_FORTIFY_SOURCE=2", "-D_TIME_BITS=64 -D_FORTIFY_SOURCE=3"] {
        for compiler in compilers() {
            let folder = Folder::new().and("p.c", read("c"));
            compile(&folder, compiler, &format!("-O2 -D_FILE_OFFSET_BITS=64 {flags}"), "p");
            folder.mipsc("run p.s", read("stdin")).exits(0).prints(&read("stdout"));
        }
    }
    let overflows = "#include <string.h>\nchar b[4], *volatile s = \"long\";\nint main(void) { strcpy(b, s); }";
    check(overflows, "-O2 -D_FORTIFY_SOURCE=2", "", |ran| drop(ran.exits(134).says("buffer overflow")));
}

#[test]
fn a_c_program_reaches_no_shell_and_no_file_that_it_is_denied() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/stat.h>\nint main(void) {\n struct stat s;\n\
        printf(\"%d %d %d \", system(0), system(\"echo ran\") >> 8, !tmpfile());\n stat(\"p.c\", &s);\n printf(\"%m\");\n}";
    check(source, "-O2", "--files none", |ran| drop(ran.prints("0 127 1 Permission denied")));
}
