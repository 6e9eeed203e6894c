//! The options of every command that takes a program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use mipsc_core::machine::Launch;
use mipsc_core::order::ByteOrder;
use mipsc_core::program::{FileAccess, Settings};
use mipsc_core::warning::Check;
use mipsc_inspect::units::{parse_memory_size, parse_size, seconds};
use mipsc_native::process;

use crate::error::Error;
use crate::{load, output};
use mipsc_assemble::Assembly;
use mipsc_assemble::{DIALECT_NAMES, Dialect, MemoryLayout, Options, dialect_named};

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    seconds(text.parse().unwrap_or(f64::NAN))
}

fn parse_seed(text: &str) -> Result<u64, String> {
    process::parse_seed(text).ok_or_else(|| "expected a whole number".to_owned())
}

pub fn file_access(path: &std::path::Path) -> Result<FileAccess, Error> {
    if path == "none" {
        return Ok(FileAccess::Nowhere);
    }
    let folder = path
        .canonicalize()
        .and_then(|real| if real.is_dir() { Ok(real) } else { Err(std::io::ErrorKind::NotADirectory.into()) });
    folder.map(FileAccess::Within).map_err(|error| Error::Unreadable(path.to_owned(), error))
}

/// The dialect for a program whose dialect is not named: that in `MIPSC_DIALECT`, or else `auto`.
pub fn default_dialect() -> Result<Dialect, Error> {
    let name = std::env::var_os("MIPSC_DIALECT").unwrap_or_default();
    let name = name.to_string_lossy();
    let wrong = || Error::Usage(format!("MIPSC_DIALECT must be one of {}, not {name:?}", DIALECT_NAMES.join(", ")));
    if name.trim().is_empty() {
        Ok(Dialect::Auto)
    } else {
        dialect_named(&name.trim().to_ascii_lowercase()).ok_or_else(wrong)
    }
}

/// The values of `--memory`.
#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    Default,
    CompactData,
    CompactText,
    CompactLargeText,
}

impl From<Layout> for MemoryLayout {
    fn from(layout: Layout) -> MemoryLayout {
        match layout {
            Layout::Default => MemoryLayout::Default,
            Layout::CompactData => MemoryLayout::CompactData,
            Layout::CompactText => MemoryLayout::CompactText,
            Layout::CompactLargeText => MemoryLayout::CompactLargeText,
        }
    }
}

#[derive(Args)]
pub struct ProgramArguments {
    /// The source files, which make one program, or a Linux executable; `-` is standard input
    #[arg(required = true, value_name = "FILES")]
    pub sources: Vec<PathBuf>,

    /// The simulator to follow [default: $MIPSC_DIALECT, or else auto]
    #[arg(long, help_heading = "Language")]
    #[arg(value_parser = PossibleValuesParser::new(DIALECT_NAMES).map(|name| dialect_named(&name).unwrap_or_default()))]
    dialect: Option<Dialect>,
    /// Start at this label
    #[arg(long, help_heading = "Language", value_name = "LABEL")]
    entry: Option<String>,
    /// Run the instruction after each branch and jump
    #[arg(long, help_heading = "Language")]
    delay_slots: bool,
    /// The byte order [default: little, or what compiler output shows]
    #[arg(long, help_heading = "Language", value_name = "ORDER")]
    #[arg(value_parser = PossibleValuesParser::new(["big", "little"]).map(|name| if name == "big" { ByteOrder::Big } else { ByteOrder::Little }))]
    endian: Option<ByteOrder>,
    /// Let the program read and write its text, and run its data
    #[arg(long, help_heading = "Language")]
    self_modifying: bool,
    /// Use this handler and start-up code instead of the default ones
    #[arg(long, help_heading = "Language", value_name = "FILE")]
    exception_file: Option<PathBuf>,

    /// The memory layout; the compact ones are MARS's
    #[arg(long, help_heading = "Machine", value_name = "LAYOUT", default_value = "default")]
    memory: Layout,
    /// The size of the stack, such as 256K or 64M
    #[arg(long, help_heading = "Machine", value_name = "SIZE", value_parser = parse_memory_size)]
    stack: Option<u64>,
    /// The most that `sbrk` will give
    #[arg(long, help_heading = "Machine", value_name = "SIZE", value_parser = parse_memory_size)]
    heap: Option<u64>,
    /// Connect the keyboard and console registers at 0xffff0000
    #[arg(long, help_heading = "Machine")]
    devices: bool,
    /// Seed the random streams that the program does not seed itself
    #[arg(long, help_heading = "Machine", value_name = "N", value_parser = parse_seed, allow_negative_numbers = true)]
    seed: Option<u64>,

    /// Stop after this many instructions
    #[arg(long, help_heading = "Limits", value_name = "N")]
    max_steps: Option<u64>,
    /// Stop after this much time, waiting included
    #[arg(long, help_heading = "Limits", value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Stop after writing this much
    #[arg(long, help_heading = "Limits", value_name = "SIZE", value_parser = parse_size)]
    max_output: Option<u64>,
    /// Confine the file services and `.include` to a folder, or refuse them
    #[arg(long, help_heading = "Limits", value_name = "DIR|none")]
    files: Option<PathBuf>,

    /// Report uninitialised values and broken calling conventions (interprets)
    #[arg(long, help_heading = "Checks")]
    sanitize: bool,
    /// Show no warnings
    #[arg(long, help_heading = "Checks")]
    no_warnings: bool,
    /// Do not show the warning with this name
    #[arg(long, help_heading = "Checks", value_name = "NAME", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Check::NAMES))]
    allow: Vec<String>,
    /// Print the number of instructions run
    #[arg(long, help_heading = "Checks")]
    count: bool,
}

impl ProgramArguments {
    pub fn options(&self) -> Result<Options, Error> {
        let files = self.files.as_deref().map_or(Ok(FileAccess::Anywhere), file_access)?;
        let &ProgramArguments {
            delay_slots,
            self_modifying,
            memory,
            stack,
            heap,
            devices,
            seed,
            max_steps,
            max_output,
            sanitize,
            count,
            ..
        } = self;
        let settings = Settings {
            seed,
            max_steps,
            max_output,
            files,
            sanitize,
            count,
            no_warnings: self.no_warnings,
            allowed: self.allow.clone(),
            ..Settings::default()
        };
        let (entry, exception_file) = (self.entry.clone(), self.exception_file.clone());
        let options = Options {
            dialect: self.dialect.map_or_else(default_dialect, Ok)?,
            entry,
            delay_slots,
            order: self.endian,
            self_modifying,
            exception_file,
            memory: memory.into(),
            stack,
            heap,
            devices,
            settings,
            ..Options::default()
        };
        Ok(options.timeout(self.timeout))
    }

    /// Assembles the program, and tells its warnings.
    pub fn assemble(&self) -> Result<Assembly, Error> {
        self.assemble_with(&self.options()?)
    }

    pub fn assemble_with(&self, options: &Options) -> Result<Assembly, Error> {
        load::assemble_files(&self.sources, options)
            .inspect(|assembly| output::tell_diagnostics(if self.no_warnings { &[] } else { &assembly.warnings }))
    }
}

#[derive(Args)]
pub struct LaunchArguments {
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
}

/// A launch with these arguments. The environment's seed counts unless `--seed` was given.
pub fn launch(arguments: &[OsString], assembly: &Assembly) -> Result<Launch, Error> {
    let seed = assembly
        .program
        .settings
        .seed
        .map_or_else(process::environment_seed, |seed| Ok(Some(seed)))
        .map_err(Error::Usage)?;
    Ok(Launch {
        arguments: arguments.iter().map(|argument| argument.as_encoded_bytes().to_vec()).collect(),
        seed,
        ..Launch::default()
    })
}
