//! Running mipsc in a folder of its own.
//!
//! The environment variable `MIPSC_UNDER_TEST` names another mipsc to test than the one that cargo built. Its last
//! word is the path, and any words before that are a runner, such as `wine`, which also runs what that mipsc builds.
//! `MIPSC_BUILD_OPTIONS` adds options, such as `--linker none`, to the builds that the `built` engine makes.

use std::fs;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use wait_timeout::ChildExt;

/// The mipsc that cargo built. [`Folder::command`] puts the one under test in its place.
pub const MIPSC: &str = env!("CARGO_BIN_EXE_mipsc");
pub const ENGINES: [&str; 4] = ["built", "--native", "--interpret", "tiered"];
pub const EXIT: &str = "\nli $v0, 10\nsyscall\n";

/// A command that takes longer than this has hung, and its test fails.
const PATIENCE: Duration = Duration::from_secs(120);

struct UnderTest {
    runner: Vec<String>,
    path: String,
}

static UNDER_TEST: LazyLock<UnderTest> = LazyLock::new(|| {
    let named = std::env::var("MIPSC_UNDER_TEST").unwrap_or_default();
    let mut runner: Vec<String> = named.split_whitespace().map(str::to_owned).collect();
    let path = runner.pop().map_or(MIPSC.into(), |path| std::path::absolute(path).unwrap());
    UnderTest { runner, path: path.to_str().unwrap().to_owned() }
});

/// The file name of an executable on the system of the mipsc under test.
pub fn executable(name: &str) -> String {
    format!("{name}{}", if UNDER_TEST.path.ends_with(".exe") { ".exe" } else { "" })
}

/// What the `built` engine adds to `mipsc build`.
pub fn build_options() -> String {
    format!("-o {} {}", executable("built"), std::env::var("MIPSC_BUILD_OPTIONS").unwrap_or_default())
}

pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Every file under a folder with this extension, in order.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let within = |path: PathBuf| if path.is_dir() { files_under(&path, extension) } else { vec![path] };
    paths.into_iter().flat_map(within).filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Whether a program can be run. If not, the test says that it was skipped.
pub fn is_installed(program: &str) -> bool {
    let is_there = Command::new(program).arg("--version").output().is_ok();
    if !is_there {
        // Not `eprintln!`, which the test harness hides.
        std::io::stderr().write_all(format!("skipped: a test needs {program}\n").as_bytes()).unwrap();
    }
    is_there
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, status, "\n{}\n{}", self.out.chars().take(3000).collect::<String>(), self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, output: &str) -> Ran {
        assert_eq!(self.out, output, "\n{}", self.err);
        self
    }

    /// Standard output has this in it.
    #[track_caller]
    pub fn shows(self, text: &str) -> Ran {
        assert!(self.out.contains(text), "no {text:?} in\n{}\n{}", self.out, self.err);
        self
    }

    /// Standard error has this in it.
    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert!(self.err.contains(text), "no {text:?} in\n{}", self.err);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Runs a command to its end. Its streams are files, so that it never waits for the test to read or write.
#[track_caller]
pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
    stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).unwrap();
    command.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let mut child = command.spawn().unwrap();
    let Some(status) = child.wait_timeout(PATIENCE).unwrap() else {
        child.kill().and_then(|()| child.wait()).unwrap();
        panic!("{command:?} did not end within {PATIENCE:?}");
    };
    let [bytes, err] = [stdout, stderr].map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        bytes
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: status.code().unwrap_or(-1), out: text(&bytes), err: text(&err), bytes }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    /// A folder with `p.s` in it.
    pub fn with(source: impl AsRef<[u8]>) -> Folder {
        Folder::new().and("p.s", source)
    }

    pub fn and(self, name: &str, contents: impl AsRef<[u8]>) -> Folder {
        fs::create_dir_all(self.path(name).parent().unwrap())
            .and_then(|()| fs::write(self.path(name), contents))
            .unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self, inside: &str) -> Vec<String> {
        let mut names: Vec<String> = self
            .path(inside)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// A command that runs in this folder, free of the settings that the tester's environment may hold.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        if program.as_ref() == MIPSC { self.mipsc_command() } else { self.host_command(program.as_ref()) }
    }

    fn host_command(&self, program: &std::ffi::OsStr) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        for setting in ["MIPSC_SEED", "MIPSC_DIALECT", "SPIM_EXCEPTION_HANDLER"] {
            command.env_remove(setting);
        }
        command
    }

    fn with_runner(&self, program: &Path) -> Command {
        let mut words = UNDER_TEST.runner.iter().map(AsRef::as_ref).chain([program.as_os_str()]);
        let mut command = self.host_command(words.next().unwrap());
        command.args(words);
        command
    }

    pub fn mipsc_command(&self) -> Command {
        self.with_runner(Path::new(&UNDER_TEST.path))
    }

    /// The command that runs an executable which mipsc built in this folder.
    pub fn built(&self, name: &str) -> Command {
        self.with_runner(&self.path(&executable(name)))
    }

    /// Runs mipsc with arguments that are split at spaces. `@` stands for the repository.
    pub fn mipsc(&self, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        finish(self.mipsc_command().args(words(arguments)), input)
    }

    /// Runs a shell script, in which `mipsc` is the one under test.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Ran {
        let tools = Folder::new();
        std::os::unix::fs::symlink(&UNDER_TEST.path, tools.path("mipsc")).unwrap();
        let path = format!("{}:{}", tools.path("").display(), std::env::var("PATH").unwrap());
        let runner = UNDER_TEST.runner.join(" ");
        let function = format!("mipsc() {{ {runner} '{}' \"$@\"; }}\n", UNDER_TEST.path);
        let script = &format!("{}{script}", if runner.is_empty() { "" } else { &function });
        finish(self.command("sh").args(["-c", script]).env("PATH", path), "")
    }

    /// The command that runs a program on one of [`ENGINES`], or the result of a build that failed.
    pub fn prepare(&self, engine: &str, arguments: &str) -> Result<Command, Ran> {
        if engine != "built" {
            let mut command = self.mipsc_command();
            command.arg("run").args((engine != "tiered").then_some(engine)).args(words(arguments)).arg("--");
            return Ok(command);
        }
        let built = self.mipsc(&format!("build {} {arguments}", build_options()), "");
        if built.status == 0 { Ok(self.built("built")) } else { Err(built) }
    }

    pub fn run(&self, engine: &str, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        self.prepare(engine, arguments).map_or_else(|failed| failed, |mut command| finish(&mut command, input))
    }
}

fn words(arguments: &str) -> impl Iterator<Item = String> {
    arguments.split_whitespace().map(|word| word.strip_prefix("@/").map_or_else(|| word.to_owned(), repository))
}
