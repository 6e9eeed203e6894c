//! Signals: those that are sent to mipsc, and those that it inherits blocked or ignored.

use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::support::{ENGINES, Folder};

/// The sleep flushes the first digit, which tells the test that the program has started.
const PRINT_AND_SPIN: &str = "li $v0, 1\nsyscall\nli $v0, 32\nsyscall\nli $a0, 7\nli $v0, 1\nsyscall\nspin: b spin\n";
const TERMINATIONS: [(&str, i32); 3] = [("TERM", libc::SIGTERM), ("HUP", libc::SIGHUP), ("INT", libc::SIGINT)];

/// Starts a command that heeds those signals, even if the tests ignore some, as they do under `nohup` or in the background.
fn start(command: &mut Command) -> Child {
    let reset = || {
        for (_, number) in TERMINATIONS {
            // SAFETY: the default action needs no handler.
            unsafe { libc::signal(number, libc::SIG_DFL) };
        }
        Ok(())
    };
    // SAFETY: `signal` is one of the calls that may come between `fork` and `exec`.
    unsafe { command.pre_exec(reset) }.spawn().unwrap()
}

/// Sends a signal after some seconds, and gives the one that ends the child. A child that outlives it is killed.
fn end_by(child: &mut Child, name: &str, seconds: f64) -> Option<i32> {
    Folder::new().shell(&format!("sleep {seconds}; kill -{name} {}", child.id())).exits(0);
    let status = child.wait_timeout(Duration::from_secs(60)).unwrap();
    child.kill().unwrap();
    status?.signal()
}

#[test]
fn an_interrupted_sweep_reports_the_runs_that_finished_even_if_one_never_will() {
    // One run in a thousand spins.
    let folder = Folder::with("li $a1, 1000\nli $v0, 42\nsyscall\nspin: beqz $a0, spin\nli $v0, 1\nsyscall\n");
    let mut command = folder.mipsc_command();
    command.args(["sweep", "p.s", "--seeds", "1..100000000", "--format", "csv"]);
    let mut child = start(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 40]).unwrap();
    assert_eq!(end_by(&mut child, "INT", 0.5), Some(libc::SIGINT));
    let said = child.wait_with_output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("only the runs that had finished"));
}

#[test]
fn a_request_to_terminate_keeps_the_output_and_names_the_line() {
    let folder = Folder::with(PRINT_AND_SPIN);
    for (engine, (name, number)) in ENGINES.into_iter().flat_map(|engine| TERMINATIONS.map(|signal| (engine, signal))) {
        let mut command = folder.prepare(engine, "p.s").unwrap();
        let mut child = start(command.stdout(Stdio::piped()).stderr(Stdio::piped()));
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(end_by(&mut child, name, 0.2), Some(number));
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.stdout, b"7");
        assert!(String::from_utf8_lossy(&output.stderr).contains("p.s:8"));
    }
}

#[test]
fn terminating_verify_or_test_ends_its_children_and_leaves_no_folder() {
    let suite = "version = 1\nlimits = { timeout = 600, max_steps = 900000000000000 }\n[[case]]\nname = \"a\"\n";
    let folder = Folder::with("spin: b spin\n").and("suite.toml", suite).and("tmp/.keep", "");
    for (arguments, (name, number)) in ["verify p.s", "test suite.toml p.s p.s p.s"]
        .into_iter()
        .flat_map(|line| TERMINATIONS.map(|signal| (line, signal)))
    {
        let mut command = folder.mipsc_command();
        command.args(arguments.split(' ')).env("TMPDIR", folder.path("tmp"));
        let mut child = start(command.stdin(Stdio::null()).stderr(Stdio::piped()));
        while folder.names("tmp").len() == 1 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        assert_eq!(end_by(&mut child, name, 0.5), Some(number), "{arguments}");
        assert_eq!(folder.names("tmp"), [".keep"]);
        // A child that lived on would hold this pipe open.
        child.stderr.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn inherited_signal_settings_defeat_no_limit_or_trap() {
    let folder = Folder::with("spin: b spin\n")
        .and("load.s", "lw $t0, 4($zero)\n")
        .and("overflow.s", "li $v0, 5\nsyscall\nadd $t0, $v0, $v0\n");
    for setting in ["--block-signal", "--ignore-signal"] {
        for (name, status, message) in
            [("p", 124, "time limit"), ("load", 70, "load.s:1"), ("overflow", 70, "overflow.s:3")]
        {
            let arguments = format!("{name}.s --timeout {}", if status == 124 { 0.2 } else { 60.0 });
            let run = |command: &str| folder.shell(&format!("echo 2000000000 | env {setting} {command}"));
            run(&format!("mipsc build {arguments}")).exits(0);
            for command in
                [format!("./{name}"), format!("mipsc run --native {arguments}"), format!("mipsc run {arguments}")]
            {
                run(&command).exits(status).says(message);
            }
        }
    }
}
