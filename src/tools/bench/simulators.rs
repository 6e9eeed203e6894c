//! Timing the program under SPIM, MARS and mipsy, where they are installed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use mipsc_core::explain::reason;
use mipsc_native::os;
use serde::Serialize;

use super::spread::{Spread, repeat};
use crate::error::Error;
use crate::files::Scratch;

/// A simulator that prints this much more than the program did is going round in circles.
const EXCESS_OUTPUT: u64 = 16 << 20;

/// A simulator's name, and the words that start it.
type Simulator = (&'static str, Vec<OsString>);

/// The run to be repeated, and what it did under mipsc.
pub struct Trial<'a> {
    pub input: &'a [u8],
    pub output: &'a [u8],
    pub timeout: Duration,
    pub runs: Option<usize>,
}

/// At most one of `seconds` and `more_than_seconds` is there. With neither, `note` says why.
#[derive(Serialize, Default)]
pub struct Row {
    pub name: &'static str,
    /// The time of the whole command, with its start-up.
    pub seconds: Option<Spread>,
    pub more_than_seconds: Option<f64>,
    pub note: Option<String>,
}

/// A program on the PATH, unless it is mipsc under another name.
fn installed(name: &str) -> Option<PathBuf> {
    let size = |path: &Path| path.metadata().ok().map(|metadata| metadata.len());
    let own = std::env::current_exe().ok().and_then(|own| size(&own));
    which::which_all(name).ok()?.find(|path| size(path) != own)
}

fn mars_jar() -> Option<PathBuf> {
    let is_mars = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.starts_with("mars") && name.ends_with(".jar")
    };
    let here = || crate::load::files_in(Path::new(".")).ok()?.into_iter().find(is_mars);
    std::path::absolute(std::env::var_os("MARS_JAR").map(PathBuf::from).or_else(here)?).ok()
}

/// Each simulator that is installed, started on these files.
pub fn commands(sources: &[PathBuf], arguments: &[OsString]) -> Vec<Simulator> {
    let files: Vec<OsString> = sources.iter().filter_map(|path| Some(std::path::absolute(path).ok()?.into())).collect();
    let command = |program: PathBuf, options: Vec<OsString>, separator: Option<&str>| {
        let separator = separator.filter(|_| !arguments.is_empty()).map(OsString::from);
        [vec![program.into()], options, files.clone(), Vec::from_iter(separator), arguments.to_vec()].concat()
    };
    let mars = mars_jar().zip(installed("java")).map(|(jar, java)| {
        let options = vec!["-Djava.awt.headless=true".into(), "-jar".into(), jar.into(), "nc".into(), "me".into()];
        command(java, options, Some("pa"))
    });
    // SPIM takes one file, and would pass any more to it as arguments.
    let spim = installed("spim").filter(|_| files.len() == 1).map(|spim| command(spim, vec!["-file".into()], None));
    let mipsy = installed("mipsy").map(|mipsy| command(mipsy, Vec::new(), Some("--")));
    [("SPIM", spim), ("MARS", mars), ("mipsy", mipsy)]
        .into_iter()
        .filter_map(|(name, words)| Some((name, words?)))
        .collect()
}

/// An output without its numbers and spacing, which random draws and the simulators' styles change. A run of digits
/// leaves one mark.
fn shape(output: &[u8]) -> Vec<u8> {
    let kept = output.iter().filter(|byte| !byte.is_ascii_whitespace());
    let mut shape: Vec<u8> = kept.map(|&byte| if b"0123456789.-+eE".contains(&byte) { b'0' } else { byte }).collect();
    shape.dedup_by(|next, last| (*next, *last) == (b'0', b'0'));
    shape
}

/// Why a run has no time.
enum Untimed {
    TooSlow,
    Different,
    Failed(std::io::Error),
}

impl From<std::io::Error> for Untimed {
    fn from(error: std::io::Error) -> Untimed {
        Untimed::Failed(error)
    }
}

fn time(words: &[OsString], trial: &Trial, folder: &Path) -> Result<f64, Untimed> {
    let (output, errors) = (File::create(folder.join("output"))?, File::create(folder.join("errors"))?);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(folder).stdin(File::open(folder.join("input"))?);
    command.stdout(output.try_clone()?).stderr(errors.try_clone()?);
    let size = |file: &File| file.metadata().map_or(0, |metadata| metadata.len());
    let is_flooding = || size(&output) + size(&errors) > trial.output.len() as u64 + EXCESS_OUTPUT;
    let started = Instant::now();
    os::wait_for_child_unless(&mut command.spawn()?, || started.elapsed() > trial.timeout || is_flooding())?;
    let taken = started.elapsed();
    // SPIM prints a banner first, and goes on after an error in the source.
    let printed = fs::read(folder.join("output"))?;
    let complains = String::from_utf8_lossy(&fs::read(folder.join("errors"))?).to_lowercase().contains("error");
    match () {
        () if complains || is_flooding() => Err(Untimed::Different),
        () if taken > trial.timeout => Err(Untimed::TooSlow),
        () if shape(&printed).ends_with(&shape(trial.output)) => Ok(taken.as_secs_f64()),
        () => Err(Untimed::Different),
    }
}

pub fn measure(installed: Vec<Simulator>, trial: &Trial) -> Result<Vec<Row>, Error> {
    let scratch = Scratch::new()?;
    scratch.write("input", trial.input)?;
    let row = |(name, words): Simulator| {
        let row = Row { name, ..Row::default() };
        match repeat(trial.runs, || time(&words, trial, scratch.path())) {
            Ok(spread) => Row { seconds: Some(spread), ..row },
            Err(Untimed::TooSlow) => Row { more_than_seconds: Some(trial.timeout.as_secs_f64()), ..row },
            Err(Untimed::Different) => {
                Row { note: Some("it rejects the program, or prints something else".to_owned()), ..row }
            }
            Err(Untimed::Failed(error)) => Row { note: Some(format!("it cannot be run: {}", reason(&error))), ..row },
        }
    };
    Ok(installed.into_iter().map(row).collect())
}
