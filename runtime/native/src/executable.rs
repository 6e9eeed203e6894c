//! The life of a built executable, from its `main` to its exit status.

use mipsc_core::machine::Launch;
use mipsc_core::program::Program;
use mipsc_core::snapshot::{self, Snapshot};
use mipsc_core::status;

use crate::dispatch::Native;
use crate::process::{self, tell};
use crate::run::{self, Engine};
use crate::{host, image, os};

fn run(program: &Program, native: &Native, arguments: Vec<Vec<u8>>) -> u8 {
    let launch = match process::environment_seed() {
        Ok(seed) => Launch { arguments, seed, call: None },
        Err(why) => {
            tell(&format!("error: {why}\n"));
            return status::USAGE;
        }
    };
    let (snapshot_file, mut host) = (std::env::var_os(snapshot::SNAPSHOT_VARIABLE), host::standard(&program.settings));
    if snapshot_file.is_some() {
        host.journal.limit = snapshot::JOURNAL_LIMIT;
    }
    let _deferral = os::Deferral::start();
    process::conclude(&run::within_timeout(program, || {
        let outcome = run::run_unexplained(program, &launch, host, Engine::Native(native))?;
        if let Some(file) = snapshot_file
            && let Err(error) = std::fs::write(&file, Snapshot::of(&outcome).to_bytes())
        {
            tell(&format!("error: cannot write {file:?}: {error}\n"));
        }
        Ok(run::explained(outcome, &launch))
    }))
}

/// Runs an executable whose code the linker placed, given the body of its image.
///
/// # Safety
/// `code` must be executable, and mipsc must have written it and `body` together.
pub unsafe fn run_linked(arguments: Vec<Vec<u8>>, code: &'static [u8], body: &[u8]) -> u8 {
    os::prepare_process();
    let Some((program, tables)) = image::decode(body) else {
        tell("error: this executable is damaged\n");
        return status::SYSTEM;
    };
    // SAFETY: this function's caller promises the same.
    run(&program, &unsafe { Native::linked(code, tables) }, arguments)
}
