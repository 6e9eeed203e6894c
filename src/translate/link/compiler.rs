//! Linking with the system's C compiler.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mipsc_core::explain::reason;
use mipsc_native::os;

use crate::error::Error;
use crate::files::Scratch;

/// The archive that every executable is linked with.
pub static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.a"));

/// What the runtime needs of the system, after the objects. Hashing the executable for a build id would take a tenth
/// of the link's time, and gdb and perf do without one.
const LIBRARIES: &[&str] = cfg_select! {
    target_os = "linux" => { &["-Wl,--as-needed,-z,noexecstack,--build-id=none", "-pthread", "-ldl"] }
    target_os = "macos" => { &["-Wl,-dead_strip"] }
    windows => { &["-Wl,--gc-sections", "-lntdll", "-luserenv", "-lws2_32", "-ldbghelp"] }
};

/// The compiler that the user has chosen. It runs in another folder, so a relative path to it is made absolute.
pub fn named() -> Option<PathBuf> {
    let named = PathBuf::from(std::env::var_os("MIPSC_CC").filter(|name| !name.is_empty())?);
    Some(if named.components().count() > 1 { std::path::absolute(&named).unwrap_or(named) } else { named })
}

/// `cc`, if it is installed and can read the runtime's archive. No `cc` reads one that was built for Microsoft's linker.
pub fn installed() -> Option<PathBuf> {
    // Without the developer tools, macOS has a `cc` that only offers to install them.
    let is_real = || {
        !cfg!(target_os = "macos")
            || Command::new("xcode-select").arg("-p").output().is_ok_and(|ran| ran.status.success())
    };
    which::which("cc").ok().filter(|_| !cfg!(target_env = "msvc") && is_real())
}

/// Makes the executable `name` in `folder`.
pub fn link(compiler: &Path, object: &[u8], is_static: bool, folder: &Scratch, name: &Path) -> Result<(), Error> {
    folder.write("program.o", object)?;
    folder.write("runtime.a", RUNTIME)?;
    let messages = folder.write("messages", b"")?;
    let log = File::create(&messages).map_err(|error| folder.unwritable(error))?;
    // Only fixed names reach the linker, so no name of the user's can be taken for an option.
    let mut command = Command::new(compiler);
    command.current_dir(folder.path()).env("TMPDIR", ".").stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    command.arg("-o").arg(name).args(["program.o", "runtime.a"]).args(LIBRARIES).args(is_static.then_some("-static"));
    let ended = command.spawn().and_then(|mut linker| os::wait_for_child(&mut linker));
    let status = ended.map_err(|error| Error::NoLinker(format!("cannot run {compiler:?}: {}", reason(&error))))?;
    if !status.success() {
        let said = fs::read(messages).unwrap_or_default();
        return Err(Error::System(format!(
            "the linker failed ({status}); `--linker none` does without one\n{}",
            String::from_utf8_lossy(&said).trim_end()
        )));
    }
    if folder.path().join(name).is_file() {
        Ok(())
    } else {
        Err(Error::System("the linker made no executable".to_owned()))
    }
}
