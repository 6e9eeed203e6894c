//! An object and the embedded runtime to an executable, by the system's C compiler.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use mipsc_runtime::platform::{Deferred, LINK_ARGUMENTS};

use crate::assemble::Assembly;
use crate::codegen::{self, Request};
use crate::error::{Error, reason};
use crate::output;

static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    Dynamic,
    Static,
}

/// Translates a program, and links it.
pub fn build(assembly: &Assembly, request: &Request, linkage: Linkage, path: &Path) -> Result<(), Error> {
    output::protect_sources(path, &assembly.program.files)?;
    link(&codegen::object_file(&codegen::translate(assembly, request)?, &assembly.program)?, linkage, path)
}

/// Writes the whole executable to `path`, or leaves it as it was.
pub fn link(object: &[u8], linkage: Linkage, path: &Path) -> Result<(), Error> {
    // Declared first, so that Ctrl-C takes effect only when the folder is gone.
    let _deferred = Deferred::interrupts();
    let unwritable = |error| Error::Unwritable(std::env::temp_dir(), error);
    let folder = tempfile::Builder::new().prefix("mipsc").tempdir().map_err(unwritable)?;
    fs::write(folder.path().join("program.o"), object).map_err(unwritable)?;
    fs::write(folder.path().join("runtime.o"), RUNTIME).map_err(unwritable)?;
    let compiler: OsString = std::env::var_os("MIPSC_CC").filter(|name| !name.is_empty()).unwrap_or("cc".into());
    // Only fixed names reach the linker, so no name of the user's can be taken for an option.
    let mut command = Command::new(&compiler);
    command.current_dir(folder.path()).env("TMPDIR", folder.path()).stdin(Stdio::null());
    command
        .args(["-o", "program", "program.o", "runtime.o"])
        .args(LINK_ARGUMENTS)
        .args((linkage == Linkage::Static).then_some("-static"));
    let result =
        command.output().map_err(|error| Error::NoLinker(format!("cannot run {compiler:?}: {}", reason(&error))))?;
    if !result.status.success() {
        return Err(Error::System(format!(
            "the linker failed ({}):\n{}",
            result.status,
            String::from_utf8_lossy(&result.stderr).trim_end()
        )));
    }
    let linked = folder.path().join("program");
    let read = || io::Result::Ok((fs::read(&linked)?, fs::metadata(&linked)?.permissions()));
    let (bytes, permissions) =
        read().map_err(|error| Error::System(format!("the linker made no executable: {}", reason(&error))))?;
    output::replace(path, &bytes, Some(permissions))
}
