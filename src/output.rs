//! What mipsc itself writes: whole files, reports and messages.

use std::fs::{self, Permissions};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use mipsc_runtime::platform::Deferred;
use mipsc_runtime::startup::tell;
use mipsc_runtime::status;

use crate::assemble::Diagnostic;
use crate::error::Error;
use crate::load;

/// Writes all of a file or none of it.
pub fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> Result<(), Error> {
    let write = || {
        // Renaming would replace the device or the pipe itself.
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return fs::write(path, bytes);
        }
        let _deferred = Deferred::interrupts();
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let create = |name: &Path| fs::File::create_new(name);
        let mut file = tempfile::Builder::new().prefix(".mipsc").make_in(folder, create)?;
        file.as_file_mut().write_all(bytes)?;
        permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
        file.into_temp_path().persist(path).map_err(|failure| failure.error)
    };
    write().map_err(|error| Error::Unwritable(path.to_owned(), error))
}

/// Refuses an output path that is one of the program's sources, or looks like another's.
pub fn protect_sources(path: &Path, sources: &[String]) -> Result<(), Error> {
    let Ok(real) = path.canonicalize() else { return Ok(()) };
    let is_source = sources.iter().any(|source| Path::new(source).canonicalize().is_ok_and(|source| source == real));
    if is_source || (path.is_file() && load::has_source_extension(path)) {
        return Err(Error::Usage(format!(
            "{} is a source file, and will not be overwritten; name another output",
            path.display()
        )));
    }
    Ok(())
}

/// Prints to standard output. If its reader has gone away, this ends the process quietly.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(status::PIPE_CLOSED.into()),
        result => result.map_err(|error| Error::Unwritable(PathBuf::from("standard output"), error)),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    print(serde_json::to_string_pretty(value).map_err(|error| Error::Internal(error.to_string()))? + "\n")
}

pub fn tell_diagnostics(diagnostics: &[Diagnostic]) {
    let in_colour = || io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    diagnostics.iter().for_each(|diagnostic| tell(&format!("{}\n\n", diagnostic.render(in_colour()))));
}

pub fn tell_error(error: &Error) {
    match error {
        Error::Rejected(diagnostics) => tell_diagnostics(diagnostics),
        _ => tell(&format!("{error}\n")),
    }
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
