//! An object and the embedded runtime to an executable, by the system's C compiler.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mipsc_core::explain::reason;
use mipsc_native::os::{self, LINK_ARGUMENTS};

use crate::error::Error;
use crate::files::{self, Scratch};
use crate::translate::codegen::{self, Request};
use mipsc_assemble::Assembly;

/// The archive that every executable is linked with.
pub static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.a"));

#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    Dynamic,
    Static,
}

/// Translates and links a program, and puts the whole executable at `path` or leaves that as it was.
pub fn build(assembly: &Assembly, request: &Request, linkage: Linkage, path: &Path) -> Result<(), Error> {
    files::protect_sources(path, &assembly.program.files)?;
    let object = codegen::object_file(&codegen::translate(assembly, request)?, &assembly.program)?;
    files::replace_with(path, |folder| link(&object, linkage, folder))
}

/// The C compiler to link with. It runs in another folder, so a relative path to it is made absolute.
fn compiler() -> PathBuf {
    let named = PathBuf::from(std::env::var_os("MIPSC_CC").filter(|name| !name.is_empty()).unwrap_or("cc".into()));
    if named.components().count() > 1 { std::path::absolute(&named).unwrap_or(named) } else { named }
}

/// Links in a scratch folder, and gives the path of the executable there.
///
/// Only the linker may write that file. If this process did, a child that another thread started
/// meanwhile could hold it open for writing, and the system would refuse to run it.
pub fn link(object: &[u8], linkage: Linkage, folder: &Scratch) -> Result<PathBuf, Error> {
    folder.write("program.o", object)?;
    folder.write("runtime.a", RUNTIME)?;
    let (compiler, messages) = (compiler(), folder.write("messages", b"")?);
    let log = File::create(&messages).map_err(|error| Error::Unwritable(messages.clone(), error))?;
    // Only fixed names reach the linker, so no name of the user's can be taken for an option.
    let mut command = Command::new(&compiler);
    command.current_dir(folder.path()).env("TMPDIR", ".").stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    command
        .args(["-o", "program", "program.o", "runtime.a"])
        .args(LINK_ARGUMENTS)
        .args((linkage == Linkage::Static).then_some("-static"));
    let ended = command.spawn().and_then(|mut linker| os::wait_for_child(&mut linker));
    let status = ended.map_err(|error| Error::NoLinker(format!("cannot run {compiler:?}: {}", reason(&error))))?;
    if !status.success() {
        let said = fs::read(messages).unwrap_or_default();
        return Err(Error::System(format!(
            "the linker failed ({status}):\n{}",
            String::from_utf8_lossy(&said).trim_end()
        )));
    }
    let linked = folder.path().join("program");
    linked.is_file().then_some(linked).ok_or_else(|| Error::System("the linker made no executable".to_owned()))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    #[test]
    fn an_executable_runs_at_once_while_another_thread_starts_children() {
        let source = "li $a0, 7\nli $v0, 17\nsyscall";
        let program = crate::Program::from_source("p.s", source, &Default::default()).unwrap();
        let (folder, is_done) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
        let path = folder.path().join("p");
        let statuses: Vec<_> = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
                    child.arg("--list").output().unwrap();
                }
            });
            let run = |_| program.build(&path).map(|()| std::process::Command::new(&path).status());
            let statuses = (0..20).map(run).collect();
            is_done.store(true, Relaxed);
            statuses
        });
        for status in statuses {
            assert_eq!(status.unwrap().unwrap().code(), Some(7));
        }
    }
}
