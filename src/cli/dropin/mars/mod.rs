//! `mipsc mars`

mod display;
mod dump;
mod extension;
mod numbers;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use mipsc_core::explain;
use mipsc_core::isa::Reg;
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::program::printable;
use mipsc_core::stop::{Limit, Stop};
use mipsc_native::host;
use mipsc_native::process::{self, tell};

use super::common::{self, unsupported};
use crate::error::Error;
use crate::{load, output};
use display::Display;
use dump::Dump;
use extension::Extension;
use mipsc_assemble::{Assembly, Diagnostic};
use mipsc_assemble::{Dialect, MemoryLayout, Options};
use numbers::{address_range, number};

/// What MARS prints after an error. Its status is 0 even then, so grading scripts search for this line.
const TERMINATED: &str = "\nProcessing terminated due to errors.\n";

#[derive(Default)]
struct Invocation {
    options: Options,
    files: Vec<PathBuf>,
    program_arguments: Vec<OsString>,
    has_no_banner: bool,
    speaks_on_stderr: bool,
    assembles_only: bool,
    warnings_are_errors: bool,
    is_project: bool,
    status_if_rejected: u8,
    status_if_faulted: u8,
    display: Display,
    dumps: Vec<Dump>,
    extension: Extension,
}

impl Invocation {
    fn parse(arguments: &[OsString]) -> Result<Invocation, Error> {
        let (mut it, mut rest) = (
            Invocation { options: Options::default().dialect(Dialect::Mars), ..Invocation::default() },
            arguments.iter(),
        );
        while let Some(word) = rest.next() {
            let flag = word.to_string_lossy().to_lowercase();
            let mut operand = || rest.next().ok_or_else(|| Error::Usage(format!("`{flag}` needs more after it")));
            match flag.as_str() {
                "nc" => it.has_no_banner = true,
                "me" => it.speaks_on_stderr = true,
                "a" => it.assembles_only = true,
                "we" => it.warnings_are_errors = true,
                "p" => it.is_project = true,
                "sm" => (it.options.entry, it.options.entry_is_optional) = (Some("main".to_owned()), true),
                "db" => it.options.delay_slots = true,
                "nb" => it.options.delay_slots = false,
                "col1" => it.extension.logs_writes = true,
                "coerr" => it.extension.speaks_on_stderr = true,
                "ig" => it.extension.ignores_overflow = true,
                "cc" => it.extension.counts_cycles = true,
                "ccw" => it.extension.set_weights(&operand()?.to_string_lossy())?,
                "smc" => it.options.self_modifying = true,
                "np" | "ne" => it.options.basic_only = true,
                "ic" => it.options.settings.count = true,
                "b" => it.display.is_brief = true,
                "hex" | "dec" | "ascii" => it.display.set_format(&flag),
                "pa" => it.program_arguments = rest.by_ref().cloned().collect(),
                "dump" => it.dumps.push(Dump::new(operand()?, operand()?, operand()?)?),
                "mc" => {
                    it.options.memory = match operand()?.to_string_lossy().to_lowercase().as_str() {
                        "default" => MemoryLayout::Default,
                        "compactdataatzero" => MemoryLayout::CompactData,
                        "compacttextatzero" => MemoryLayout::CompactText,
                        "compactlargetext" => MemoryLayout::CompactLargeText,
                        other => return Err(unsupported("mars", &format!("mc {other}"))),
                    }
                }
                _ if let Some(status) = flag.strip_prefix("ae").and_then(number) => {
                    it.status_if_rejected = status as u8
                }
                _ if let Some(status) = flag.strip_prefix("se").and_then(number) => it.status_if_faulted = status as u8,
                // MARS takes a bare number below 32 for a register to show, and not for a step limit.
                _ if let Some(register) = Reg::named(flag.trim_start_matches('$')) => {
                    it.display.registers.push((format!("${}", flag.trim_start_matches('$')), register))
                }
                _ if Path::new(word).is_file() => it.files.push(word.into()),
                _ if let Some(steps) = number(&flag) => {
                    it.options.settings.max_steps = u64::try_from(steps).ok().filter(|&steps| steps > 0)
                }
                _ if let Some(range) = address_range(&flag) => it.display.memory.push(range),
                _ if flag.contains(['.', '/']) => it.files.push(word.into()),
                _ => return Err(unsupported("mars", &word.to_string_lossy())),
            }
        }
        it.options.dumps_words = !it.dumps.is_empty();
        if it.files.is_empty() {
            Err(Error::Usage("`mipsc mars` has no windows: name a source file".to_owned()))
        } else {
            Ok(it)
        }
    }

    /// Prints one of the simulator's own messages, which `me` sends to standard error.
    fn say(&self, text: &str) -> Result<(), Error> {
        if self.speaks_on_stderr {
            tell(text);
            return Ok(());
        }
        output::print(text)
    }

    fn say_diagnostics(&self, diagnostics: &[Diagnostic]) -> Result<(), Error> {
        diagnostics.iter().try_for_each(|diagnostic| {
            let place = diagnostic
                .location()
                .map(|(file, line, column)| format!(" in {} line {line} column {column}", printable(file)))
                .unwrap_or_default();
            self.say(&format!(
                "{}{place}: {}\n",
                if diagnostic.is_error() { "Error" } else { "Warning" },
                diagnostic.message()
            ))
        })
    }

    fn assemble(&self) -> Result<Assembly, Error> {
        let mut files = self.files.clone();
        if self.is_project {
            let named: Vec<PathBuf> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
            let others = load::sources_in(load::folder_of(&files[0]))?;
            files
                .extend(others.into_iter().filter(|file| !file.canonicalize().is_ok_and(|real| named.contains(&real))));
        }
        let mut assembly = load::assemble_files(&files, &self.options)?;
        // MARS has no such warnings, so they stay out of the output that a script compares.
        let refusals: Vec<_> =
            assembly.warnings.extract_if(.., |warning| mipsc_assemble::is_refusal(warning)).collect();
        crate::output::tell_diagnostics(&refusals);
        match assembly {
            assembly if self.warnings_are_errors && !assembly.warnings.is_empty() => {
                Err(Error::Rejected(assembly.warnings))
            }
            assembly => Ok(assembly),
        }
    }

    fn run(&self, assembly: &Assembly) -> Result<u8, Error> {
        let program = &assembly.program;
        if self.assembles_only {
            let machine = Machine::new(program, &Launch::default(), host::captured(&program.settings, Vec::new()))?;
            return self.conclude(&machine).map(|()| 0);
        }
        let outcome = match self.extension.is_used() {
            true => self.extension.run(assembly, &self.program_arguments)?,
            false => common::run(assembly, &self.program_arguments, true)?,
        };
        let status = match &outcome.stop {
            Stop::Exit(status) => *status,
            Stop::Limit(Limit::Steps) => {
                self.say(&format!(
                    "\nProgram terminated when maximum step limit {} reached.\n",
                    program.settings.max_steps.unwrap_or(0)
                ))?;
                0
            }
            Stop::Fault(_) => {
                let (pc, why) = (outcome.machine.pc, explain::headline(&outcome).unwrap_or_default());
                let place = program.place_of(pc).and_then(|place| {
                    Some(format!(" in {} line {}", printable(&program.files[place.file? as usize]), place.line))
                });
                self.say(&format!(
                    "Error{}: Runtime exception at {pc:#010x}: {why}\n{TERMINATED}",
                    place.unwrap_or_default()
                ))?;
                self.status_if_faulted
            }
            _ => return Ok(process::conclude(&Ok(outcome))),
        };
        if !outcome.is_exact && !self.display.registers.is_empty() {
            return Err(Error::System(
                "the registers cannot be shown: the run was too long to replay to its fault".to_owned(),
            ));
        }
        if program.settings.count && outcome.is_exact {
            self.say(&format!("\n{}\n", outcome.machine.user_steps()))?;
        }
        self.say("\n").and_then(|()| self.conclude(&outcome.machine)).map(|()| status)
    }

    fn conclude(&self, machine: &Machine) -> Result<(), Error> {
        self.say(&self.display.text(machine))?;
        for dump in &self.dumps {
            if !dump.write(machine)? {
                self.say("This segment has not been written to, there is nothing to dump.\n")?;
            }
        }
        Ok(())
    }
}

pub fn main(arguments: &[OsString]) -> Result<u8, Error> {
    let invocation = Invocation::parse(arguments)?;
    if !invocation.has_no_banner {
        invocation.say(concat!("MARS 4.5 command line, as taken by mipsc ", env!("CARGO_PKG_VERSION"), "\n\n"))?;
    }
    match invocation.assemble() {
        Ok(assembly) => {
            invocation.say_diagnostics(&assembly.warnings)?;
            invocation.say(if assembly.warnings.is_empty() { "" } else { "\n" })?;
            invocation.run(&assembly)
        }
        Err(Error::Rejected(diagnostics)) => {
            invocation.say_diagnostics(&diagnostics)?;
            invocation.say(TERMINATED).map(|()| invocation.status_if_rejected)
        }
        Err(other) => Err(other),
    }
}
