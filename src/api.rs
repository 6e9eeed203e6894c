//! The library's public face.

use std::path::{Path, PathBuf};

use mipsc_core::explain;
use mipsc_core::machine::Launch;
use mipsc_native::host;
use mipsc_native::run::{self, Engine};

use crate::error::Error;
use crate::load;
use crate::translate::link::{self, Linkage};
use crate::translate::{Cpu, Request};
use mipsc_assemble::{Assembly, Diagnostic, Dialect, Source};

/// How to assemble a program, and the limits that it runs under. By default the dialect is
/// detected, and there are no limits.
#[derive(Clone, Debug, Default)]
pub struct Options(mipsc_assemble::Options);

impl Options {
    /// Follows this simulator, as `--dialect` does.
    pub fn dialect(self, dialect: Dialect) -> Options {
        Options(self.0.dialect(dialect))
    }

    /// Starts at this label, as `--entry` does.
    pub fn entry(self, label: &str) -> Options {
        Options(self.0.entry(label))
    }

    /// Seeds the random streams, as `--seed` does.
    pub fn seed(self, seed: u64) -> Options {
        Options(self.0.seed(seed))
    }

    /// Stops the program after this many instructions, as `--max-steps` does.
    pub fn max_steps(self, steps: u64) -> Options {
        Options(self.0.max_steps(steps))
    }

    /// Stops the program when it has written this many bytes, as `--max-output` does.
    pub fn max_output(self, bytes: u64) -> Options {
        Options(self.0.max_output(bytes))
    }

    /// Refuses the file services and `.include`, as `--files none` does.
    pub fn no_files(self) -> Options {
        Options(self.0.no_files())
    }
}

/// An assembled program.
pub struct Program(Assembly);

/// What a program did.
#[derive(Clone, Debug)]
pub struct Run {
    output: Vec<u8>,
    status: u8,
    report: Option<String>,
}

impl Program {
    /// Assembles source text. Messages call it `name`, and `.include` looks beside that path.
    pub fn from_source(name: impl AsRef<Path>, source: impl AsRef<[u8]>, options: &Options) -> Result<Program, Error> {
        load::assemble_sources(
            vec![Source { path: name.as_ref().to_owned(), bytes: source.as_ref().to_vec() }],
            &options.0,
        )
        .map(Program)
    }

    /// Assembles files, in order, as one program.
    pub fn from_files(paths: &[impl AsRef<Path>], options: &Options) -> Result<Program, Error> {
        load::assemble_files(&paths.iter().map(|path| path.as_ref().to_owned()).collect::<Vec<PathBuf>>(), &options.0)
            .map(Program)
    }

    /// What the assembler found doubtful.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// Interprets the program with `input` as its standard input. A fault or a limit is not an
    /// error, but a [`Run`] with a report.
    pub fn interpret(&self, input: &[u8]) -> Result<Run, Error> {
        let program = &self.0.program;
        let mut outcome = run::run(
            program,
            &Launch::default(),
            host::captured(&program.settings, input.to_vec()),
            Engine::Interpreter,
        )?;
        Ok(Run {
            output: outcome.machine.host.output.sink.take_kept(),
            status: outcome.stop.status(),
            report: explain::report(&outcome),
        })
    }

    /// Writes an executable that needs neither mipsc nor the source. It is linked with `cc` if that is installed.
    pub fn build(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        link::build(&self.0, &Request::for_speed(Cpu::Baseline), Linkage::default(), path.as_ref())
    }
}

impl Run {
    /// What the program wrote to its standard output.
    pub fn output(&self) -> &[u8] {
        &self.output
    }

    /// The program's own exit status, or 70 after a fault, or 124 at a limit.
    pub fn status(&self) -> u8 {
        self.status
    }

    /// After a fault or at a limit, the message that the `mipsc` command would print.
    pub fn report(&self) -> Option<&str> {
        self.report.as_deref()
    }
}
