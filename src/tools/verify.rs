//! Checks the built executable against the interpreter.
//!
//! The executable runs first, for real. The interpreter then replays its journal, so both see the
//! same input, clock and seed, and files change once.
//!
//! That executable is built to keep its final registers and memory, so that they can be compared. The faster
//! code of `build` and `run` does not keep them. It replays the journal too, and has to print and end the same.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use mipsc_core::explain::reason;
use mipsc_core::host::Sink;
use mipsc_core::machine::Launch;
use mipsc_core::snapshot::{SNAPSHOT_VARIABLE, Snapshot};
use mipsc_native::process::SEED_VARIABLE;
use mipsc_native::run::{self, Engine};
use mipsc_native::{host, os};

use super::compare::{Observed, first_difference};
use crate::error::Error;
use crate::files::Scratch;
use crate::translate::link::{self, Linkage, Linker};
use crate::translate::{self, Cpu, Request};
use mipsc_assemble::Assembly;

/// The result of a comparison.
#[derive(Debug)]
pub enum Verdict {
    Same {
        output_bytes: u64,
        status: u8,
        /// False after a trap, which leaves native code with no registers to compare.
        compared_state: bool,
        instructions: u64,
        /// How many of those instructions the executable left to its interpreter.
        interpreted: u64,
    },
    /// The first difference.
    Different(String),
    /// The program took more input than a journal can hold, so it cannot be replayed.
    TooMuchInput,
    /// A timeout or a signal stopped the executable, with this status, at a point that cannot be repeated.
    Stopped(u8),
}

/// Runs the executable. The inner error is the verdict on one that left no snapshot of its final state.
fn observe(
    executable: &Path,
    arguments: &[OsString],
    seed: Option<u64>,
    input: Stdio,
) -> std::io::Result<Result<Observed, Verdict>> {
    let (output, snapshot) = (executable.with_file_name("output"), executable.with_file_name("snapshot"));
    let mut command = Command::new(executable);
    command.args(arguments).env(SNAPSHOT_VARIABLE, &snapshot).envs(seed.map(|seed| (SEED_VARIABLE, seed.to_string())));
    let ended = os::wait_for_child(&mut command.stdin(input).stdout(File::create(&output)?).spawn()?)?;
    let Some(state) = fs::read(snapshot).ok().and_then(|bytes| Snapshot::from_bytes(&bytes)) else {
        return Ok(Err(Verdict::Different(format!("the executable ended without its final state ({ended})"))));
    };
    Ok(Ok(Observed { output: fs::read(output)?, state }))
}

fn build_and_observe(
    assembly: &Assembly,
    cpu: Cpu,
    linker: Linker,
    arguments: &[OsString],
    seed: Option<u64>,
    input: Stdio,
) -> Result<Result<Observed, Verdict>, Error> {
    let program = &assembly.program;
    let object = translate::object_file(&translate::translate(assembly, &Request::new(cpu))?, program)?;
    let folder = Scratch::new()?;
    let executable = link::link(&object, Linkage { linker, is_static: false }, &folder)?;
    observe(&executable, arguments, seed, input).map_err(|error| {
        let mut message = format!("cannot run the executable: {}", reason(&error));
        if error.kind() == std::io::ErrorKind::PermissionDenied {
            let parent = std::env::temp_dir();
            message += &format!("; {} seems to be mounted `noexec`, so set TMPDIR to another folder", parent.display());
        }
        Error::System(message)
    })
}

/// Builds the program and runs it on `input`, then compares that run with the interpreter's.
pub fn verify(
    assembly: &Assembly,
    cpu: Cpu,
    linker: Linker,
    arguments: &[OsString],
    launch: &Launch,
    input: Stdio,
) -> Result<Verdict, Error> {
    match build_and_observe(assembly, cpu, linker, arguments, launch.seed, input)? {
        Ok(native) => compare(assembly, cpu, launch, native),
        Err(verdict) => Ok(verdict),
    }
}

/// Replays what an executable was given in the interpreter, and compares the two runs.
fn compare(assembly: &Assembly, cpu: Cpu, launch: &Launch, mut native: Observed) -> Result<Verdict, Error> {
    let program = &assembly.program;
    let journal = match (native.state.journal.take(), native.state.is_repeatable) {
        (Some(journal), true) => journal,
        (None, _) => return Ok(Verdict::TooMuchInput),
        (_, false) => return Ok(Verdict::Stopped(native.state.status)),
    };
    let replay = |engine| {
        let mut host = host::replaying(&program.settings, journal.clone());
        host.output.sink = Sink::Kept(Vec::new());
        let mut outcome = run::run_unexplained(program, launch, host, engine)?;
        Ok::<_, Error>(Observed { output: outcome.machine.host.output.sink.take_kept(), state: Snapshot::of(&outcome) })
    };
    let fast = translate::translate(assembly, &Request::for_speed(cpu))?.load()?;
    let (interpreted, fast) = (replay(Engine::Interpreter)?, replay(Engine::Native(&fast))?);
    let same = Verdict::Same {
        output_bytes: native.output.len() as u64,
        status: native.state.status,
        compared_state: native.state.registers.is_some(),
        instructions: interpreted.state.interpreted,
        interpreted: native.state.interpreted,
    };
    Ok([native, fast]
        .iter()
        .find_map(|native| first_difference(program, native, &interpreted))
        .map_or(same, Verdict::Different))
}

#[cfg(test)]
mod tests {
    use mipsc_assemble::Source;

    use super::*;

    fn assemble(operation: &str, rest: &str) -> Assembly {
        let source = format!(".data\nx: .word 6\n.text\nlw $t0, x\n{operation} $t1, $t0, 3\n{rest}");
        let sources = vec![Source { path: "x.s".into(), bytes: source.into() }];
        crate::load::assemble_sources(sources, &Default::default()).unwrap()
    }

    /// The executable of a program with `ori` stands for a wrong translation of the same program with `xori`.
    #[test]
    fn a_wrong_translation_is_caught_wherever_it_shows() {
        for (rest, mention) in [
            ("move $a0, $t1\nli $v0, 1\nsyscall", "the output, at byte 0"),
            ("move $a0, $t1\nli $v0, 17\nsyscall", "the exit status"),
            ("", "the final $t1\n  native:      0x00000007\n  interpreted: 0x00000005"),
            ("sw $t1, x\nli $t1, 0", "memory at x"),
        ] {
            let (right, wrong, launch) = (assemble("xori", rest), assemble("ori", rest), Launch::default());
            let verdict = |built: &Assembly| {
                let native =
                    build_and_observe(built, Cpu::Baseline, Linker::Auto, &[], None, Stdio::null()).unwrap().unwrap();
                compare(&right, Cpu::Baseline, &launch, native).unwrap()
            };
            assert!(matches!(verdict(&right), Verdict::Same { .. }));
            let verdict = verdict(&wrong);
            assert!(matches!(&verdict, Verdict::Different(what) if what.contains(mention)), "{verdict:?}");
        }
    }
}
