//! An object and the embedded runtime to an executable, by the system's C compiler.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mipsc_core::explain::reason;
use mipsc_native::platform::LINK_ARGUMENTS;

use crate::error::Error;
use crate::output::{self, Scratch};
use crate::translate::codegen::{self, Request};
use mipsc_assemble::Assembly;

static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    Dynamic,
    Static,
}

/// Translates and links a program, and puts the whole executable at `path` or leaves that as it was.
pub fn build(assembly: &Assembly, request: &Request, linkage: Linkage, path: &Path) -> Result<(), Error> {
    output::protect_sources(path, &assembly.program.files)?;
    let object = codegen::object_file(&codegen::translate(assembly, request)?, &assembly.program)?;
    output::replace_with(path, |folder| link(&object, linkage, folder))
}

/// Links in a scratch folder, and gives the path of the executable there.
///
/// Only the linker may write that file. If this process did, a child forked meanwhile by another
/// thread would hold it open for writing, and the system would refuse to run it.
pub fn link(object: &[u8], linkage: Linkage, folder: &Scratch) -> Result<PathBuf, Error> {
    folder.write("program.o", object)?;
    folder.write("runtime.o", RUNTIME)?;
    let compiler: OsString = std::env::var_os("MIPSC_CC").filter(|name| !name.is_empty()).unwrap_or("cc".into());
    // Only fixed names reach the linker, so no name of the user's can be taken for an option.
    let mut command = Command::new(&compiler);
    command.current_dir(folder.path()).env("TMPDIR", ".").stdin(Stdio::null());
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
    linked.is_file().then_some(linked).ok_or_else(|| Error::System("the linker made no executable".to_owned()))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::time::Duration;

    use mipsc_native::platform::Child;

    #[test]
    fn an_executable_runs_at_once_while_another_thread_forks() {
        let source = "li $a0, 7\nli $v0, 17\nsyscall";
        let program = crate::Program::from_source("p.s", source, &Default::default()).unwrap();
        let (folder, is_done) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
        let path = folder.path().join("p");
        let statuses: Vec<_> = std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut children = std::collections::VecDeque::new();
                while !is_done.load(Relaxed) {
                    let linger = || {
                        std::thread::sleep(Duration::from_secs(1));
                        Vec::new()
                    };
                    children.push_front(Child::spawn(linger));
                    children.truncate(20);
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
