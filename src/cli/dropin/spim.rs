//! `mipsc spim`

use std::ffi::OsString;
use std::path::PathBuf;

use mipsc_core::stop::Stop;
use mipsc_native::process;

use super::common::{self, unsupported};
use crate::error::Error;
use crate::units::parse_memory_size;
use crate::{load, output};
use mipsc_assemble::{Dialect, Options};

/// `-ldata` counts the data that comes before the heap.
const STATIC_DATA: u64 = 128 << 10;
const USAGE: &str = "`mipsc spim` has no prompt: name a program with `-file`";

pub fn main(arguments: &[OsString]) -> Result<u8, Error> {
    let (mut options, mut rest) = (Options::default().dialect(Dialect::Spim), arguments.iter());
    let file = loop {
        let word = rest.next().ok_or_else(|| Error::Usage(USAGE.to_owned()))?;
        let flag = word.to_string_lossy();
        let mut operand = || rest.next().ok_or_else(|| Error::Usage(format!("`{flag}` needs a value after it")));
        let size = |text: &OsString| {
            parse_memory_size(&text.to_string_lossy()).map_err(|why| Error::Usage(format!("`{flag}`: {why}")))
        };
        match &*flag {
            "-f" | "-file" => break PathBuf::from(operand()?),
            "-exception_file" | "-ef" | "-trap_file" | "-tf" => options.exception_file = Some(operand()?.into()),
            "-noexception" | "-ne" | "-notrap" | "-nt" => options.no_startup = true,
            "-exception" | "-e" | "-trap" | "-t" => options.no_startup = false,
            "-delayed_branches" | "-db" => options.delay_slots = true,
            "-bare" | "-b" => (options.delay_slots, options.basic_only) = (true, true),
            "-asm" | "-a" => (options.delay_slots, options.basic_only) = (false, false),
            "-pseudo" | "-p" | "-nopseudo" | "-np" => options.basic_only = flag.starts_with("-n"),
            "-mapped_io" | "-mio" | "-nomapped_io" | "-nmio" => options.devices = flag.starts_with("-m"),
            "-ldata" | "-ld" => options.heap = Some(size(operand()?)?.saturating_sub(STATIC_DATA)),
            "-lstack" | "-ls" => options.stack = Some(size(operand()?)?),
            // Text grows to fit, and there are no warnings about exceptions to silence.
            "-stext" | "-st" => drop(size(operand()?)?),
            "-quiet" | "-q" | "-noquiet" | "-nq" => {}
            _ if flag.starts_with('-') => return Err(unsupported("spim", &flag)),
            _ => break word.into(),
        }
    };
    // Scripts strip five lines, or four when no handler is loaded.
    let handler = options
        .exception_file
        .as_ref()
        .map_or("the built-in handler".into(), |path| path.to_string_lossy().replace('\n', " "));
    let loaded = if options.no_startup { String::new() } else { format!("Loaded: {handler}\n") };
    let version = env!("CARGO_PKG_VERSION");
    output::print(format!(
        "SPIM Version 9 command line, as taken by mipsc {version}\nThis is not SPIM: mipsc translates MIPS programs to native code.\n\
         It is free software, under the MIT or Apache 2.0 licence.\nRun `mipsc --help` for its own commands.\n{loaded}"
    ))?;
    // SPIM's status is 0 after any error in the program.
    let assembly = match load::assemble_files(&[file], &options) {
        Err(error @ Error::Rejected(_)) => {
            output::tell_error(&error);
            return Ok(0);
        }
        other => other?,
    };
    let outcome = common::run(&assembly, rest.as_slice())?;
    let is_fault = matches!(outcome.stop, Stop::Fault(_));
    let status = process::conclude(&Ok(outcome));
    Ok(if is_fault { 0 } else { status })
}
