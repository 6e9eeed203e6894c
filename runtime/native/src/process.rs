//! A run as a whole process: its environment, its messages and its exit status.

use mipsc_core::explain;
use mipsc_core::host::{Host, Stream};
use mipsc_core::outcome::Outcome;
use mipsc_core::stop::Stop;

use crate::host::System;

pub const SEED_VARIABLE: &str = "MIPSC_SEED";

/// Writes to standard error. There is nowhere to report a failure to.
pub fn tell(message: &str) {
    let _ = System::default().write(Stream::Errors, message.as_bytes());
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
    outcome.stop.status()
}
