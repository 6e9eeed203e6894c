//! Signals: those that are sent to mipsc, and those that it inherits blocked or ignored.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::support::{ENGINES, Folder};

/// The sleep flushes the first digit, which tells the test that the program has started.
const PRINT_AND_SPIN: &str = "li $v0, 1\nsyscall\nli $v0, 32\nsyscall\nli $a0, 7\nli $v0, 1\nsyscall\nspin: b spin\n";
/// A test that runs in the background ignores SIGINT, so it is left out. mipsc treats the three alike.
const TERMINATIONS: [(&str, i32); 2] = [("TERM", 15), ("HUP", 1)];

#[test]
fn a_request_to_terminate_keeps_the_output_and_names_the_line() {
    let folder = Folder::with(PRINT_AND_SPIN);
    for (engine, (name, number)) in ENGINES.into_iter().flat_map(|engine| TERMINATIONS.map(|signal| (engine, signal))) {
        let mut command = folder.prepare(engine, "p.s").unwrap();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        folder.shell(&format!("sleep 0.2; kill -{name} {}", child.id())).exits(0);
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), &output.stdout[..]), (Some(number), &b"7"[..]));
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
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        while folder.names("tmp").len() == 1 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        folder.shell(&format!("sleep 0.5; kill -{name} {}", child.id())).exits(0);
        let status = child.wait_timeout(Duration::from_secs(60)).unwrap();
        assert_eq!(status.and_then(|status| status.signal()), Some(number), "{arguments}");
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
