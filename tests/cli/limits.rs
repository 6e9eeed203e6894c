//! Limits on a running program, confined files, and a host that fails.

use std::process::Stdio;

use crate::support::{ENGINES, Folder};

const SPIN: &str = "li $a0, 7\nli $v0, 1\nsyscall\nspin: b spin\n";
const FLOOD: &str = "li $a0, 'x'\nli $v0, 11\nagain: syscall\nb again\n";

#[test]
fn the_count_is_marss() {
    // From `java -jar Mars4_5.jar nc ic NAME.s`, with 3 as the input.
    for (name, count) in
        [("craps-syscall", 438), ("flood-fill", 261987), ("fib", 267560), ("bytecode", 1226), ("mandelbrot", 535794)]
    {
        for engine in ENGINES {
            Folder::new()
                .run(engine, &format!("--count @/benches/workloads/{name}.s"), "3\n")
                .exits(0)
                .says(&format!("instructions: {count}\n"));
        }
    }
}

#[test]
fn a_step_limit_stops_at_the_exact_instruction() {
    let folder = Folder::with("li $v0, 1\nloop: addiu $a0, $a0, 1\nsyscall\nb loop\n");
    for (engine, steps) in
        ENGINES.into_iter().flat_map(|engine| [1, 2, 30_001, 30_002, 30_003].map(|steps| (engine, steps)))
    {
        let printed: String = (1..=steps / 3).map(|number| number.to_string()).collect();
        folder
            .run(engine, &format!("p.s --max-steps {steps}"), "")
            .exits(124)
            .prints(&printed)
            .says(&format!("p.s:{}\n", 2 + (steps - 1) % 3));
    }
}

/// These loops keep their variables in registers, and store them only on the way out.
#[test]
fn a_step_limit_finds_a_loops_variables_in_memory() {
    let folder = Folder::with("");
    for name in ["compiled-frame", "compiled-stack"] {
        for steps in [20_011, 30_013, 50_021] {
            folder
                .mipsc(&format!("verify --max-steps {steps} @/benches/extra/{name}.s"), "9\n")
                .exits(0)
                .shows("status 124");
        }
    }
}

#[test]
fn a_timeout_ends_a_loop_a_read_and_a_sleep() {
    for engine in ENGINES {
        for (rest, line) in [("spin: b spin", 4), ("li $v0, 5\nsyscall", 5), ("li $a0, 30000\nli $v0, 32\nsyscall", 6)]
        {
            let folder = Folder::with(SPIN.replace("spin: b spin", rest));
            let mut command = folder.prepare(engine, "p.s --timeout 1").unwrap();
            let mut child =
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            let _open = child.stdin.take();
            let output = child.wait_with_output().unwrap();
            assert_eq!((output.status.code(), &output.stdout[..]), (Some(124), &b"7"[..]));
            assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("p.s:{line}\n")), "{output:?}");
        }
    }
}

#[test]
fn a_timeout_ends_a_loop_on_the_clock() {
    for engine in ["built", "--native"] {
        Folder::with("li $v0, 30\nagain: syscall\nb again\n")
            .run(engine, "p.s --timeout 1", "")
            .exits(124)
            .says("time limit");
    }
}

#[test]
fn output_stops_at_its_limit() {
    for (engine, size) in ENGINES.into_iter().flat_map(|engine| [0, 5, 100_001].map(|size| (engine, size))) {
        Folder::with(FLOOD)
            .run(engine, &format!("p.s --max-output {size}"), "")
            .exits(124)
            .prints(&"x".repeat(size))
            .says("p.s:3");
    }
}

#[test]
fn the_stack_and_the_heap_can_be_sized() {
    let folder = Folder::with(
        "li $t0, 1000000\nsubu $t0, $sp, $t0\nsw $t0, ($t0)\nli $a0, 5000000\nli $v0, 9\nsyscall\nsw $t0, 4999996($v0)\n",
    );
    for engine in ENGINES {
        folder.run(engine, "p.s --stack 512K", "").exits(70).says("stack overflow");
        folder.run(engine, "p.s --heap 1M", "").exits(70).says("p.s:6");
        folder.run(engine, "p.s --dialect mars --stack 2M --heap 8M", "").exits(0);
    }
}

#[test]
#[cfg(unix)]
fn files_stay_in_their_folder() {
    let open = "lw $a0, ($a1)\nli $a1, 1\nli $v0, 13\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\n";
    let folder = Folder::with(open).and("secret", "kept").and("box/sub/x", "");
    folder
        .shell("ln -s ../secret box/link && ln -s .. box/up && ln -s ../new box/dangling && ln -s sub box/inner")
        .exits(0);
    let absolute = folder.path("secret");
    for engine in ENGINES {
        let try_to_open = |access: &str, name: &str| {
            crate::support::finish(folder.prepare(engine, &format!("p.s --files {access}")).unwrap().arg(name), "")
                .exits(0)
                .out
        };
        for name in [
            "../secret",
            "sub/../../secret",
            absolute.to_str().unwrap(),
            "link",
            "up/secret",
            "dangling",
            "up/new",
            "..",
            "",
        ] {
            assert_eq!(try_to_open("box", name), "-1", "{name}");
        }
        assert_eq!(["made", "sub/../made", "inner/x"].map(|name| try_to_open("box", name)), ["3"; 3]);
        assert_eq!(try_to_open("none", "made"), "-1");
    }
    assert!(folder.read("secret") == "kept" && !folder.path("new").exists() && folder.path("box/made").exists());
    let folder = folder.and("box/p.s", ".include \"../p.s\"");
    folder.mipsc("check box/p.s", "").exits(0);
    folder.mipsc("check box/p.s --files box", "").exits(65).says("outside the folder");
    folder.mipsc("check box/p.s --files none", "").exits(65).says("allows no files");
}

#[test]
fn no_service_reaches_outside_guest_memory() {
    let calls = [
        "li $a0, 1\nli $v0, 15",
        "li $a0, 0\nli $v0, 14",
        "move $a0, $a1\nli $a1, 99\nli $v0, 8",
        "move $a0, $a1\nli $v0, 4",
        "move $a0, $a1\nli $v0, 13",
    ];
    for (call, pointer) in
        calls.into_iter().flat_map(|call| ["0xfffffffc", "0x7ffffffc"].map(|pointer| (call, pointer)))
    {
        let folder = Folder::with(format!(
            "li $a1, {pointer}\nli $t0, -1\nsw $t0, ($a1)\nli $a2, 0x7fffffff\n{call}\nsyscall\n"
        ));
        for engine in ["--native", "--interpret"] {
            folder
                .run(engine, "p.s --dialect mars", "a line that is too long\n")
                .exits(70)
                .says("not the program's memory");
        }
    }
}

#[test]
fn a_fault_is_located_after_the_journal_is_outgrown() {
    let folder = Folder::with(
        ".data\nbuffer: .space 65536\n.text\nmore: li $a0, 0\nla $a1, buffer\nli $a2, 65536\nli $v0, 14\nsyscall\nbgtz $v0, more\nlw $t0, ($v0)\n",
    );
    for engine in ENGINES {
        folder.run(engine, "p.s", vec![b'x'; 70 << 20]).exits(70).says("p.s:10").says("0x00000000");
    }
}

#[test]
#[cfg(unix)]
fn a_failing_host_ends_the_run_clearly() {
    let folder = Folder::with(FLOOD).and("tmp/.keep", "");
    folder.mipsc("build p.s", "").exits(0);
    for run in ["./p", "mipsc run p.s", "mipsc run --native p.s"] {
        assert_eq!(folder.shell(&format!("{run} | head -c 3")).prints("xxx").err, "");
        folder.shell(&format!("{run} > /dev/full")).exits(74).says("No space left");
        folder.shell(&format!("ulimit -v 1000000; {run}")).exits(71).says("address space");
    }
    folder.shell("ulimit -f 100; TMPDIR=tmp mipsc build p.s -o q").exits(73).says("cannot write");
    assert_eq!((folder.names("."), folder.names("tmp").len()), (["p", "p.s", "tmp"].map(String::from).into(), 1));
}

#[test]
fn run_goes_native_after_the_journal_is_outgrown() {
    // It adds up the sizes of its reads, and then counts for far longer than compiling takes.
    let folder = Folder::with(
        ".data\nbuffer: .space 65536\n.text\nmore: li $a0, 0\nla $a1, buffer\nli $a2, 65536\nli $v0, 14\nsyscall\n\
         addu $s0, $s0, $v0\nbgtz $v0, more\nli $t0, 2000000000\ncount: addiu $s0, $s0, 1\naddiu $t0, $t0, -1\n\
         bnez $t0, count\nmove $a0, $s0\nli $v0, 1\nsyscall\n",
    );
    let expected = (2_000_000_000 + (70 << 20)).to_string();
    folder.mipsc("run --stats p.s", vec![b'x'; 70 << 20]).exits(0).prints(&expected).says("interpreter, then native");
}

#[test]
fn the_timeout_covers_compiling() {
    // This takes about a second to compile, and would then exit at once with status 0.
    let body: String =
        (0..100_000).map(|step| format!("l{step}: addi $t0, $t0, 1\nbltz $t0, l{}\n", step - step % 9)).collect();
    Folder::with(body).mipsc("run --native --timeout 0.01 p.s", "").exits(124).says("time limit");
}
