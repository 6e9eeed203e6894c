//! Pipes, links and closed streams, as a Unix shell sets them up.

use crate::support::Folder;

const COMMANDS: [&str; 3] = ["./p", "mipsc run --native p.s", "mipsc run --interpret p.s"];

/// Opens `name` with MARS's `flags`, and leaves the descriptor in `$s0`.
fn opening(name: &str, flags: u32, rest: &str) -> Folder {
    let folder = Folder::with(format!(
        ".eqv MARS 1\n.data\nname: .asciiz \"{name}\"\nblock: .space 4096\n.text\n\
         la $a0, name\nli $a1, {flags}\nli $v0, 13\nsyscall\nmove $s0, $v0\n{rest}"
    ));
    folder.shell("mipsc build p.s && mkfifo pipe").exits(0);
    folder
}

#[test]
fn a_pipe_opened_by_name_waits_for_a_slow_reader() {
    let write = "li $s1, 100\nagain: move $a0, $s0\nla $a1, block\nli $a2, 4096\nli $v0, 15\nsyscall\n\
                 addi $s1, $s1, -1\nbnez $s1, again\n";
    for command in COMMANDS {
        let slowly = "{ sleep 0.2; wc -c | xargs; }";
        opening("pipe", 1, write).shell(&format!("{command} & sleep 0.1; {slowly} < pipe")).prints("409600\n");
        opening("/dev/stdout", 1, write).shell(&format!("{command} | {slowly}")).prints("409600\n");
    }
}

#[test]
fn a_pipe_opened_by_name_waits_for_a_slow_writer() {
    let read = "move $a0, $s0\nla $a1, block\nli $a2, 99\nli $v0, 14\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\n";
    for command in COMMANDS {
        let slowly = "{ sleep 0.2; echo abc; }";
        opening("pipe", 0, read).shell(&format!("{command} & sleep 0.1; {slowly} > pipe; wait")).prints("4");
        opening("/dev/stdin", 0, read).shell(&format!("{slowly} | {command}")).prints("4");
    }
}

#[test]
fn the_timeout_ends_a_wait_for_a_pipes_other_end() {
    for (flags, engine) in [(0, "--native"), (1, "--interpret")] {
        opening("pipe", flags, "").mipsc(&format!("run {engine} --timeout 0.5 p.s"), "").exits(124);
    }
}

#[test]
fn a_closed_stream_never_leads_into_the_programs_file() {
    let write = "li $a0, 2\nla $a1, name\nli $a2, 3\nli $v0, 15\nsyscall\nli $v0, 1\nsyscall\n";
    let folder = opening("log", 1, write);
    for (command, closing) in
        COMMANDS.into_iter().flat_map(|command| [">&-", "2>&-", "<&- >&- 2>&-"].map(|closing| (command, closing)))
    {
        folder.shell(&format!("rm -f log; {command} {closing}"));
        assert_eq!(folder.read("log"), "", "{command} {closing}");
    }
}

#[test]
fn an_output_file_is_written_through_its_link() {
    let folder = Folder::with("nop\n").and("real", "old").and("sub/.keep", "");
    folder.shell("ln -s real link && ln -s ../link sub/chain && ln -s new dangling && ln -s loop loop").exits(0);
    for (name, file) in [("link", "real"), ("sub/chain", "real"), ("dangling", "new")] {
        folder.shell(&format!("mipsc mars nc a dump .text HexText {name} p.s")).exits(0);
        assert!(folder.path(name).is_symlink() && folder.read(file) == "00000000\n", "{name}");
        folder.shell(&format!("mipsc build p.s -o {name} && ./{file}")).exits(0);
        assert!(folder.path(name).is_symlink());
    }
    folder.shell("mipsc build p.s -o loop").exits(73);
    folder.shell("echo first; mipsc mars nc a dump .text HexText /dev/fd/1 p.s").shows("first\n00000000\n");
}

#[test]
fn a_relative_linker_is_found_from_the_current_folder() {
    let folder = Folder::with("nop\n").and("tools/link", "#!/bin/sh\nexec cc \"$@\"\n");
    folder.shell("chmod +x tools/link && MIPSC_CC=tools/link mipsc build p.s && ./p").exits(0);
    folder.shell("MIPSC_CC=tools/absent mipsc build p.s").exits(69).says("tools/absent");
}
