//! Linux executables and system calls. The results in `tests/linux` are qemu-user's.

use crate::support::{ENGINES, Folder, finish, is_installed, repository};

const GCC: &str = "mipsel-linux-gnu-gcc";

/// A folder in which `p` has been built from a file, if the compiler is installed.
fn linked(command: &str, name: &str, source: impl AsRef<[u8]>) -> Option<Folder> {
    let words: Vec<&str> = command.split(' ').collect();
    let folder = is_installed(words[0]).then(|| Folder::new().and(name, source))?;
    finish(folder.command(words[0]).args(&words[1..]).args(["-w", name, "-lm", "-o", "p"]), "").exits(0);
    Some(folder)
}

fn from_c(flags: &str, source: &str) -> Option<Folder> {
    linked(&format!("{GCC} {flags}"), "p.c", source)
}

#[test]
fn executables_print_what_they_do_under_qemu() {
    for (command, name, engine) in [
        ("mipsel-linux-gnu-gcc -O2 -static", "process.c", "built"),
        ("mips-linux-gnu-gcc -O2 -static -s", "process.c", "--native"),
        ("mipsel-linux-gnu-gcc -O0 -static -s", "files.c", "--native"),
        ("mips-linux-gnu-gcc -O2 -static", "files.c", "tiered"),
        ("mipsel-linux-gnu-g++ -O2 -static -s", "exceptions.cpp", "--native"),
    ] {
        let path = std::path::PathBuf::from(repository("tests/linux")).join(name);
        let Some(folder) = linked(command, name, std::fs::read(&path).unwrap()) else { continue };
        let expected = std::fs::read_to_string(path.with_extension("stdout")).unwrap();
        for (engine, arguments) in [(engine, "p"), ("--interpret", "p"), ("tiered", "--switch-at 100 p")] {
            folder.run(engine, arguments, "").exits(0).prints(&expected);
        }
    }
}

#[test]
fn a_stripped_executable_runs_natively_and_verifies() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint less(const void *a, const void *b) { return *(char *)a - *(char *)b; }\n\
        int main(int c, char **v) { qsort(v[1], 5, 1, less); printf(\"%s %.2f\", v[1], c / 3.); return 4; }";
    let Some(folder) = from_c("-O2 -static -s", source) else { return };
    let ran = folder.mipsc("run --native --stats p -- mipsc", "").exits(4).prints("cimps 0.67");
    let ran = ran.says("wrong guesses: 0\n");
    // The system calls that could run a signal's handler are the interpreter's.
    let interpreted = ran.err.split_once("interpreted: ").unwrap().1.lines().next().unwrap();
    assert!(interpreted.parse::<u32>().unwrap() < 10, "{}", ran.err);
    folder.mipsc("verify p -- mipsc", "").exits(0).shows("both engines agree");
}

#[test]
fn the_tools_use_symbols_and_lines() {
    let source =
        "int *volatile nowhere;\nint fetch(void) {\n return *nowhere;\n}\nint main(void) {\n return fetch() + 1;\n}";
    let Some(folder) = from_c("-O0 -g -static", source) else { return };
    let ran = folder.mipsc("run p", "").exits(70).says("--> p.c:3").says("in fetch, called from p.c:6");
    assert!(!ran.err.contains("in __start"), "{}", ran.err);
    folder.mipsc("debug p", "break fetch\nrun\nwhere\n").shows("#1  main at p.c:6");
    folder.mipsc("profile p", "").shows("__libc_start_main");
}

#[test]
fn an_executable_is_alone_and_obeys_the_limits() {
    let source = "#include <dirent.h>\n#include <errno.h>\n#include <stdio.h>\n#include <stdlib.h>\n\
        #include <sys/socket.h>\n#include <unistd.h>\nint main(int c, char **v) {\n\
        if (c == 2) return fork() < 0 && errno == ENOSYS;\n\
        if (c == 3) for (;;) puts(\"again\");\n\
        printf(\"%d %d %d %d %d\", !getenv(\"PATH\"), socket(AF_UNIX, SOCK_STREAM, 0), !opendir(\".\"), !opendir(\"..\"), !malloc(1 << 24));\n}";
    let Some(folder) = from_c("-O1 -static", source) else { return };
    assert_eq!(folder.mipsc("run p", "").exits(0).prints("1 -1 0 0 0").err, "");
    folder.mipsc("run p --files . --heap 8M", "").exits(0).prints("1 -1 0 1 1");
    folder.mipsc("run p --files none", "").exits(0).prints("1 -1 1 1 0");
    folder.mipsc("run p -- fork", "").exits(1).says("got ENOSYS: mipsc gives it no processes");
    folder.mipsc("run p --max-output 8 -- print on", "").exits(124).prints("again\nag");
    folder.mipsc("run p --max-steps 100", "").exits(124);
}

#[test]
fn misaligned_accesses_are_completed() {
    let source = "char bytes[8] __attribute__((aligned(4))) = {1, 2, 3, 4, 5};\nint main(void) {\n int word;\n\
        asm volatile(\"lw %0, 1(%1)\\n sh %0, 5(%1)\" : \"=&r\"(word) : \"r\"(bytes) : \"memory\");\n\
        return word == 0x05040302 ? 10 * bytes[5] + bytes[6] : 0;\n}";
    let Some(folder) = from_c("-O1 -static", source) else { return };
    for engine in ["--native", "--interpret"] {
        folder.run(engine, "p", "").exits(23);
    }
}

#[test]
fn files_that_cannot_run_say_what_to_do() {
    for (flags, advice) in [
        ("-O1", "is dynamically linked"),
        ("-c", "is an object file"),
        ("-c -mabi=64 -march=mips64r2", "`-mabi=32"),
        ("-static -mmicromips", "`-mno-micromips`"),
    ] {
        let Some(folder) = from_c(flags, "int main(void) { return 0; }") else { return };
        folder.mipsc("run p", "").exits(65).says(advice);
    }
    if cfg!(target_os = "linux") {
        Folder::new().mipsc("run /bin/sh", "").exits(65).says("is for a processor other than MIPS");
    }
}

#[test]
fn a_damaged_executable_is_refused_or_run_and_never_panics() {
    let source = "void __start(void) { asm(\"li $4, 7\\n li $2, 4001\\n syscall\"); }";
    let Some(folder) = from_c("-g -static -nostdlib -fno-pic -mno-abicalls", source) else { return };
    folder.mipsc("run p", "").exits(7);
    let whole = std::fs::read(folder.path("p")).unwrap();
    Folder::new().and("p", &whole[..100]).mipsc("run p", "").exits(65).says("damaged or cut short");
    for (position, byte) in (4..whole.len()).step_by(7).zip([0xff, 0, 0x80].into_iter().cycle()) {
        let mut bytes = whole.clone();
        bytes[position] = byte;
        let ran = Folder::new().and("p", bytes).mipsc("run p --max-steps 100 --files none", "");
        assert!(ran.status != 71 && !ran.err.contains("panicked"), "byte {position}: {}", ran.err);
    }
}

#[test]
fn source_may_use_linuxs_numbers() {
    let source = ".data\ntext: .ascii \"hello\"\n.text\nmain: li $a0, 1\n la $a1, text\n li $a2, 5\n li $v0, 4004\n\
        syscall\n move $s0, $v0\n li $a0, 99\n li $v0, 4006\n syscall\n\
        mul $a0, $v0, $a3\n mul $a0, $a0, $s0\n li $v0, 4001\n syscall\n";
    for engine in ENGINES {
        // Closing what is not open gives EBADF, which is 9.
        Folder::with(source).run(engine, "p.s", "").exits(5 * 9).prints("hello");
    }
    Folder::with(source).mipsc("run --dialect mars p.s", "").exits(70);
}

#[test]
fn the_hot_functions_of_an_executable_are_compiled_as_it_runs() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) {\n char text[9];\n int sum = 0;\n\
        for (int i = 0; i < 5000; i++) sprintf(text, \"%d\", i), sum += atoi(text);\n printf(\"%d\", sum);\n}";
    let Some(folder) = from_c("-O2 -static -s", source) else { return };
    let interpreted = |options: &str| -> u64 {
        let ran = folder.mipsc(&format!("run --stats {options} p"), "").exits(0).prints("12497500");
        let ran = ran.says("wrong guesses: 0\n");
        ran.err.split_once("interpreted: ").unwrap().1.lines().next().unwrap().parse().unwrap()
    };
    assert!(interpreted("--switch-at 20000") < interpreted("--interpret") / 4);
    folder.mipsc("sweep p --seeds 1..3", "").exits(0).shows("12497500");
}
