//! Why a command or a library call failed. A fault of the running program is not among these.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use mipsc_core::explain::reason;
use mipsc_core::program::printable;
use mipsc_core::status;

use mipsc_assemble::Diagnostic;

/// Why a program could not be assembled, built or started.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The request makes no sense, for this reason.
    Usage(String),
    /// The source does not assemble. Warnings are included.
    Rejected(Vec<Diagnostic>),
    /// This file cannot be read.
    Unreadable(PathBuf, io::Error),
    /// This file cannot be written.
    Unwritable(PathBuf, io::Error),
    /// The C compiler that links executables cannot be run.
    NoLinker(String),
    /// The system refused something, or the linker failed.
    System(String),
    /// A bug in mipsc.
    Internal(String),
}

impl Error {
    /// The status with which the `mipsc` command exits for this error.
    pub fn status(&self) -> u8 {
        match self {
            Error::Usage(_) => status::USAGE,
            Error::Rejected(_) => status::REJECTED,
            Error::Unreadable(..) => status::UNREADABLE,
            Error::Unwritable(..) => status::UNWRITABLE,
            Error::NoLinker(_) => status::NO_LINKER,
            Error::System(_) | Error::Internal(_) => status::SYSTEM,
        }
    }

    /// Whether this computer or mipsc failed, so that the program is not to blame.
    pub(crate) fn is_the_computers(&self) -> bool {
        match self {
            Error::Usage(_) | Error::Rejected(_) => false,
            // A damaged entry of a zip has no error number.
            Error::Unreadable(_, error) => error.raw_os_error().is_some(),
            Error::Unwritable(..) | Error::NoLinker(_) | Error::System(_) | Error::Internal(_) => true,
        }
    }
}

/// A path as a message shows it.
pub(crate) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Rejected(diagnostics) => {
                out.write_str(&diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<String>>().join("\n\n"))
            }
            Error::Usage(why) | Error::System(why) => write!(out, "error: {why}"),
            Error::Unreadable(path, error) => write!(out, "error: cannot read {}: {}", shown(path), reason(error)),
            Error::Unwritable(path, error) => write!(out, "error: cannot write {}: {}", shown(path), reason(error)),
            Error::NoLinker(why) => {
                write!(
                    out,
                    "error: no linker: {why}; install a C compiler, or use `--linker none` or `mipsc run`, which need none"
                )
            }
            Error::Internal(why) => write!(out, "error: this is a bug in mipsc, not in your program: {why}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<mipsc_core::stop::Stop> for Error {
    /// For a run that could not start.
    fn from(stop: mipsc_core::stop::Stop) -> Error {
        let message = mipsc_core::explain::failure(&stop).unwrap_or_else(|| format!("{stop:?}"));
        Error::System(message.trim_start_matches("error: ").trim_end().to_owned())
    }
}
