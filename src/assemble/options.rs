//! The choices that shape a program, whichever command line or caller they came from.

use std::path::PathBuf;
use std::time::Duration;

use mipsc_core::dialect::Simulator;
use mipsc_core::order::ByteOrder;
use mipsc_core::program::{Display, FileAccess, Settings};

/// The simulator that a program was written for.
// This type is part of the `mipsc` crate's API, so what only mipsc needs is in free functions.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum Dialect {
    /// Detects the simulator, and accepts the syntax and services of all three.
    #[default]
    Auto,
    /// MARS 4.5.
    Mars,
    /// SPIM, with the syntax of version 9.
    Spim,
    /// mipsy.
    Mipsy,
}

pub const DIALECT_NAMES: [&str; 4] = ["auto", "mars", "spim", "mipsy"];

pub fn dialect_named(name: &str) -> Option<Dialect> {
    let position = DIALECT_NAMES.iter().position(|known| *known == name)?;
    Some([Dialect::Auto, Dialect::Mars, Dialect::Spim, Dialect::Mipsy][position])
}

impl Dialect {
    pub(crate) fn simulator(self) -> Option<Simulator> {
        match self {
            Dialect::Auto => None,
            Dialect::Mars => Some(Simulator::Mars),
            Dialect::Spim => Some(Simulator::Spim),
            Dialect::Mipsy => Some(Simulator::Mipsy),
        }
    }
}

/// MARS's memory configurations.
#[derive(Clone, Copy, PartialEq, Debug, Default, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemoryLayout {
    #[default]
    Default,
    CompactData,
    CompactText,
    /// Not MARS's own, but that of the fork which BUAA's courses use.
    CompactLargeText,
}

#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub enum DisplayChoice {
    /// The one that the program's comments state, if they do.
    #[default]
    Auto,
    None,
    Given(Display),
}

/// How to assemble a program, and the limits that it runs under. By default the dialect is
/// detected, and there are no limits.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dialect: Dialect,
    pub entry: Option<String>,
    /// A missing entry is no error, and in MARS only an exported one is used.
    pub entry_is_optional: bool,
    /// SPIM's start-up code is left out, because the program has its own.
    pub no_startup: bool,
    pub delay_slots: bool,
    /// Without it, compiler output is told by its own evidence, and any other source is little-endian.
    pub order: Option<ByteOrder>,
    pub self_modifying: bool,
    /// The first source is this file, which holds the exception handler and the start-up code.
    pub exception_file: Option<PathBuf>,
    pub memory: MemoryLayout,
    pub stack: Option<u64>,
    pub heap: Option<u64>,
    /// How many bytes from 0x10000000 come before the heap, as SPIM's `-sdata` says.
    pub static_data: Option<u64>,
    /// `.data` starts at 0x10000000, as it does under SPIM's `-bare`.
    pub bare_data: bool,
    pub devices: bool,
    pub display: DisplayChoice,
    /// Pseudo-instructions are errors, except in start-up code and in the exception file.
    pub basic_only: bool,
    /// A label that is not defined is a warning, and an instruction that uses it faults if it runs.
    pub undefined_is_warning: bool,
    /// The words are wanted exactly as the simulator gives them.
    pub dumps_words: bool,
    /// Uses of the first label go to the second.
    pub moved_labels: Vec<(String, String)>,
    pub settings: Settings,
}

impl Options {
    /// Follows this simulator, as `--dialect` does.
    pub fn dialect(mut self, dialect: Dialect) -> Options {
        self.dialect = dialect;
        self
    }

    /// Starts at this label, as `--entry` does.
    pub fn entry(mut self, label: &str) -> Options {
        self.entry = Some(label.to_owned());
        self
    }

    /// Seeds the random streams, as `--seed` does.
    pub fn seed(mut self, seed: u64) -> Options {
        self.settings.seed = Some(seed);
        self
    }

    /// Stops the program after this many instructions, as `--max-steps` does.
    pub fn max_steps(mut self, steps: u64) -> Options {
        self.settings.max_steps = Some(steps);
        self
    }

    /// Stops the program when it has written this many bytes, as `--max-output` does.
    pub fn max_output(mut self, bytes: u64) -> Options {
        self.settings.max_output = Some(bytes);
        self
    }

    /// Refuses the file services and `.include`, as `--files none` does.
    pub fn no_files(mut self) -> Options {
        self.settings.files = FileAccess::Nowhere;
        self
    }

    pub fn timeout(mut self, timeout: Option<Duration>) -> Options {
        self.settings.timeout_micros = timeout.map(|timeout| timeout.as_micros().clamp(1, 1 << 60) as u64);
        self
    }
}
