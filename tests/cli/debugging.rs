//! Executables under the real gdb and binutils.

use crate::support::{Folder, is_installed};

const SOURCE: &str =
    "main: li $t0, 5\n li $t1, 7\n jal add_them\n li $v0, 10\n syscall\nadd_them: add $t2, $t0, $t1\n nop\n jr $ra\n";

#[test]
fn gdb_breaks_steps_and_prints_registers() {
    if is_installed("gdb") {
        let folder = Folder::with(SOURCE);
        let commands = [
            "break p.s:2",
            "run",
            "print t0",
            "print t1",
            "step",
            "print t1",
            "step",
            "step",
            "print t2",
            "step",
            "step",
            "continue",
        ];
        let script = format!(
            "mipsc build --debug p.s && gdb -nx -batch {} ./p",
            commands.map(|command| format!("-ex '{command}'")).join(" ")
        );
        let ran = folder
            .shell(&script)
            .exits(0)
            .shows("$1 = 5")
            .shows("$2 = 0")
            .shows("$3 = 7")
            .shows("$4 = 12")
            .shows("exited normally");
        let lines: Vec<&str> = ran.out.lines().filter_map(|line| Some(line.split_once('\t')?.0)).collect();
        assert_eq!(lines, ["2", "3", "6", "7", "8", "4"], "{}", ran.out);
    }
}

#[test]
fn a_plain_executable_has_its_routines_and_lines() {
    let folder = Folder::new();
    folder.mipsc("build @/benches/workloads/fib.s -o fib", "").exits(0);
    folder
        .shell("addr2line -f -e fib $(nm fib | awk '$3 == \"fib\" { print $1; exit }')")
        .exits(0)
        .shows("fib\n")
        .shows("fib.s:");
}
