//! An object and the runtime become an executable: through the system's C compiler where there is
//! one, and otherwise through the runner that mipsc carries.

mod compiler;
mod runner;

use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};

use mipsc_assemble::Assembly;

pub use compiler::RUNTIME;

use crate::error::Error;
use crate::files::{self, Scratch};
use crate::translate::Mode;
use crate::translate::{self, Request};

#[derive(Clone, Copy, PartialEq, Default, clap::ValueEnum)]
pub enum Linker {
    /// A C compiler if there is one, and otherwise none
    #[default]
    Auto,
    /// The C compiler: `cc`, or the one that MIPSC_CC names
    Cc,
    /// Join the program to a runner that mipsc carries; gdb and perf then see no symbols
    None,
}

#[derive(Clone, Copy, Default)]
pub struct Linkage {
    pub linker: Linker,
    /// The executable must need no shared libraries.
    pub is_static: bool,
}

/// Translates and links a program, and puts the whole executable at `path` or leaves that as it was.
pub fn build(assembly: &Assembly, request: &Request, mut linkage: Linkage, path: &Path) -> Result<(), Error> {
    files::protect_sources(path, &assembly.program.files)?;
    if request.mode == Mode::Debug {
        if linkage.linker == Linker::None {
            return Err(Error::Usage("`--debug` needs a linker, which gives gdb its symbols".to_owned()));
        }
        linkage.linker = Linker::Cc;
    }
    let object = translate::object_file(&translate::translate(assembly, request)?, &assembly.program)?;
    files::replace_with(path, |folder| link(&object, linkage, folder))
}

/// `path`, with `.exe` added if the system runs nothing without it and the path has no extension.
pub fn executable_name(path: &Path) -> PathBuf {
    if path.extension().is_none() && !EXE_EXTENSION.is_empty() {
        path.with_extension(EXE_EXTENSION)
    } else {
        path.to_owned()
    }
}

/// Links in a scratch folder, and gives the path of the executable there.
pub fn link(object: &[u8], linkage: Linkage, folder: &Scratch) -> Result<PathBuf, Error> {
    let name = executable_name(Path::new("program"));
    let compiler = match linkage.linker {
        Linker::Auto => compiler::named().or_else(compiler::installed),
        Linker::Cc => Some(compiler::named().unwrap_or("cc".into())),
        Linker::None => None,
    };
    match compiler {
        Some(compiler) => compiler::link(&compiler, object, linkage.is_static, folder, &name),
        None => runner::join(object, linkage.is_static, folder, &name),
    }
    .map(|()| folder.path().join(name))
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
