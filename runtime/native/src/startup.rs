//! A run as a whole process: its environment, its messages and its exit status.

use std::time::Duration;

use crate::codec::Codec;
use crate::explain;
use crate::host::{Host, Sink};
use crate::machine::Launch;
use crate::native::{Native, Tables};
use crate::platform::{self, Watch};
use crate::program::Program;
use crate::run::{self, Engine, Outcome};
use crate::snapshot::{self, Snapshot};
use crate::status;
use crate::stop::Stop;

pub const SEED_VARIABLE: &str = "MIPSC_SEED";

/// Writes to standard error. There is nowhere to report a failure to.
pub fn tell(message: &str) {
    let _ = Sink::Stream(2).write(message.as_bytes());
}

/// A seed as written: any 64-bit integer, signed or not.
pub fn parse_seed(text: &str) -> Option<u64> {
    text.parse().ok().or_else(|| Some(text.parse::<i64>().ok()? as u64))
}

/// The seed in the environment, if one is set.
pub fn environment_seed() -> Result<Option<u64>, String> {
    let Some(text) = std::env::var_os(SEED_VARIABLE).filter(|text| !text.is_empty()) else { return Ok(None) };
    let seed = text.to_str().and_then(|text| parse_seed(text.trim()));
    seed.map(Some).ok_or_else(|| format!("{SEED_VARIABLE} must be a whole number, not {text:?}"))
}

/// Arms the program's timeout, and Ctrl-C, for as long as the result lives.
pub fn watch(program: &Program) -> Watch {
    Watch::start(program.settings.timeout_micros.map(Duration::from_micros))
}

/// Says on standard error how a run ended, and gives the process's exit status.
pub fn conclude(result: &Result<Outcome, Stop>) -> u8 {
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(stop) => {
            tell(&explain::failure(stop).unwrap_or_default());
            return stop.status();
        }
    };
    tell(&explain::report(outcome).unwrap_or_default());
    if outcome.machine.program.settings.count && outcome.is_exact {
        tell(&format!("instructions: {}\n", outcome.machine.user_steps()));
    }
    if outcome.stop == Stop::Interrupted {
        platform::end_by_interrupt();
    }
    outcome.stop.status()
}

fn run_executable(program: &Program, native: &Native, arguments: Vec<Vec<u8>>) -> u8 {
    let launch = match environment_seed() {
        Ok(seed) => Launch { arguments, seed, call: None },
        Err(why) => {
            tell(&format!("error: {why}\n"));
            return status::USAGE;
        }
    };
    let (snapshot_file, mut host) = (std::env::var_os(snapshot::SNAPSHOT_VARIABLE), Host::standard(&program.settings));
    if snapshot_file.is_some() {
        host.journal.limit = snapshot::JOURNAL_LIMIT;
    }
    let watch = watch(program);
    let result = run::run_unexplained(program, &launch, host, Engine::Native(native));
    if let (Ok(outcome), Some(file)) = (&result, snapshot_file)
        && let Err(error) = std::fs::write(&file, Snapshot::of(outcome).encoded())
    {
        tell(&format!("error: cannot write {file:?}: {error}\n"));
    }
    let result = result.map(|outcome| run::explained(outcome, &launch));
    drop(watch);
    conclude(&result)
}

/// Runs a built executable, given its arguments, its code, and its image: the program and the
/// tables, encoded.
///
/// # Safety
/// `code` must be executable, and mipsc must have written it and `image` together.
pub unsafe fn start(arguments: Vec<Vec<u8>>, code: &'static [u8], mut image: &[u8]) -> u8 {
    let (Some(program), Some(tables)) = (Program::take(&mut image), Tables::take(&mut image)) else {
        tell("error: this executable is damaged\n");
        return status::SYSTEM;
    };
    // SAFETY: the caller's promise.
    run_executable(&program, &unsafe { Native::linked(code, tables) }, arguments)
}

/// # Safety
/// Only the C library may call this, in an executable that is linked with mipsc's object.
#[cfg(mipsc_embedded)]
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: i32, arguments: *const *const std::ffi::c_char) -> i32 {
    unsafe extern "C" {
        static mipsc_code: u8;
        /// The sizes of the code and of the image, which follows them.
        static mipsc_image: [usize; 2];
    }
    // SAFETY: the arguments are those of C's `main`, and mipsc's object defines both symbols so.
    unsafe {
        let arguments =
            (1..count as usize).map(|index| std::ffi::CStr::from_ptr(*arguments.add(index)).to_bytes().to_vec());
        let code = std::slice::from_raw_parts(&raw const mipsc_code, mipsc_image[0]);
        let image = std::slice::from_raw_parts((&raw const mipsc_image).add(1).cast(), mipsc_image[1]);
        start(arguments.collect(), code, image).into()
    }
}
