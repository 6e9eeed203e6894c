//! `mipsc verify`: the built executable against the interpreter.
//!
//! The executable runs first, for real. The interpreter then replays its journal, so both see the
//! same input, clock and seed, and files change once.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use clap::Args;
use mipsc_core::explain::reason;
use mipsc_core::snapshot::{SNAPSHOT_VARIABLE, Snapshot};
use mipsc_core::status;
use mipsc_native::codec::Codec;
use mipsc_native::host::{Host, Sink};
use mipsc_native::run::{self, Engine};
use mipsc_native::startup::SEED_VARIABLE;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::Error;
use crate::output::{self, Scratch, grouped};
use crate::tools::compare::{Observed, first_difference};
use crate::translate::codegen::{self, Cpu, Request};
use crate::translate::link::{self, Linkage};
use mipsc_assemble::Assembly;

#[derive(Args)]
pub struct Arguments {
    /// The processor to build for
    #[arg(long, default_value = "baseline")]
    cpu: Cpu,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

/// The result of a comparison: the report, and the exit status.
type Verdict = (String, u8);

/// Runs the executable; the error is a verdict if it left no snapshot.
fn observe(
    executable: &Path,
    arguments: &[OsString],
    seed: Option<u64>,
    input: Stdio,
) -> std::io::Result<Result<Observed, Verdict>> {
    let (output, snapshot) = (executable.with_file_name("output"), executable.with_file_name("snapshot"));
    let mut command = Command::new(executable);
    command.args(arguments).env(SNAPSHOT_VARIABLE, &snapshot).envs(seed.map(|seed| (SEED_VARIABLE, seed.to_string())));
    let ended = command.stdin(input).stdout(File::create(&output)?).status()?;
    let Some(state) = fs::read(snapshot).ok().and_then(|bytes| Snapshot::take(&mut &bytes[..])) else {
        return Ok(Err((
            format!("different: the executable ended without its final state ({ended})"),
            status::DIFFERENCE,
        )));
    };
    Ok(Ok(Observed { output: fs::read(output)?, state }))
}

fn verify(assembly: &Assembly, cpu: Cpu, arguments: &[OsString], input: Stdio) -> Result<Verdict, Error> {
    let (program, launch) = (&assembly.program, launch(arguments, assembly)?);
    let object = codegen::object_file(&codegen::translate(assembly, &Request::new(cpu))?, program)?;
    let mut folder = Scratch::new()?;
    let executable = link::link(&object, Linkage::Dynamic, &folder)?;
    let watch = folder.watch();
    let observed = observe(&executable, arguments, launch.seed, input);
    drop((folder, watch));
    let mut native =
        match observed.map_err(|error| Error::System(format!("cannot run the executable: {}", reason(&error))))? {
            Ok(native) => native,
            Err(verdict) => return Ok(verdict),
        };
    let journal = match (native.state.journal.take(), native.state.is_repeatable) {
        (Some(journal), true) => journal,
        (None, _) => return Ok(("not verified: the program took too much input to replay".to_owned(), status::LIMIT)),
        (_, false) => {
            return Ok(("not verified: the executable was stopped from outside".to_owned(), native.state.status));
        }
    };
    let mut host = Host::replaying(&program.settings, journal);
    host.output.sink = Sink::Kept(Vec::new());
    let mut outcome = run::run_unexplained(program, &launch, host, Engine::Interpreter)?;
    let interpreted = Observed { output: outcome.machine.host.output.sink.take_kept(), state: Snapshot::of(&outcome) };
    if let Some(difference) = first_difference(program, &native, &interpreted) {
        return Ok((format!("different: {difference}"), status::DIFFERENCE));
    }
    let rest = if native.state.registers.is_some() { "registers and memory" } else { "and the place of the fault" };
    let (bytes, steps, stepped) =
        (grouped(native.output.len() as u64), grouped(outcome.interpreted), grouped(native.state.interpreted));
    Ok((
        format!(
            "verified: both engines agree on {bytes} bytes of output, status {}, {rest}\n{steps} instructions, of which the executable interpreted {stepped}",
            native.state.status
        ),
        0,
    ))
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let (report, status) = verify(&self.program.assemble()?, self.cpu, &self.launch.arguments, Stdio::inherit())?;
        output::print(report + "\n").map(|()| status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::translate::planted::{Bug, PLANTED};
    use mipsc_assemble::Source;

    fn verdict(rest: &str, bug: Option<Bug>) -> Verdict {
        let source = format!(".data\nx: .word 6\n.text\nlw $t0, x\nxori $t1, $t0, 3\n{rest}");
        let assembly = crate::load::assemble_sources(
            vec![Source { path: "x.s".into(), bytes: source.into() }],
            &Default::default(),
        )
        .unwrap();
        PLANTED.set(bug);
        verify(&assembly, Cpu::Baseline, &[], Stdio::null()).unwrap()
    }

    #[test]
    fn a_wrong_translation_is_caught_wherever_it_shows() {
        for (rest, mention) in [
            ("move $a0, $t1\nli $v0, 1\nsyscall", "the output, at byte 0"),
            ("move $a0, $t1\nli $v0, 17\nsyscall", "the exit status"),
            ("", "the final $t1\n  native:      0x00000007\n  interpreted: 0x00000005"),
            ("sw $t1, x\nli $t1, 0", "memory at x"),
        ] {
            assert_eq!(verdict(rest, None).1, 0);
            let (report, status) = verdict(rest, Some(Bug::Lifting));
            assert!(status == 1 && report.contains(mention), "{report}");
        }
    }
}
