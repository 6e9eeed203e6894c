//! Running mipsc in a folder of its own.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const MIPSC: &str = env!("CARGO_BIN_EXE_mipsc");
pub const ENGINES: [&str; 3] = ["built", "--native", "--interpret"];
pub const EXIT: &str = "\nli $v0, 10\nsyscall\n";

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

pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
    let output = command.stdin(Stdio::from(file)).output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        status: output.status.code().unwrap_or(-1),
        out: text(&output.stdout),
        err: text(&output.stderr),
        bytes: output.stdout,
    }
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

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("MIPSC_SEED");
        command
    }

    /// Runs mipsc with arguments that are split at spaces. `@` stands for the repository.
    pub fn mipsc(&self, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        finish(self.command(MIPSC).args(words(arguments)), input)
    }

    /// Runs a shell script, in which `mipsc` is the one under test.
    pub fn shell(&self, script: &str) -> Ran {
        let path = format!("{}:{}", Path::new(MIPSC).parent().unwrap().display(), std::env::var("PATH").unwrap());
        finish(self.command("sh").args(["-c", script]).env("PATH", path), "")
    }

    /// The command that runs a program on one of [`ENGINES`], or the result of a build that failed.
    pub fn prepare(&self, engine: &str, arguments: &str) -> Result<Command, Ran> {
        if engine != "built" {
            let mut command = self.command(MIPSC);
            command.args(["run", engine]).args(words(arguments)).arg("--");
            return Ok(command);
        }
        let built = self.mipsc(&format!("build -o built {arguments}"), "");
        if built.status == 0 { Ok(self.command(self.path("built"))) } else { Err(built) }
    }

    pub fn run(&self, engine: &str, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        self.prepare(engine, arguments).map_or_else(|failed| failed, |mut command| finish(&mut command, input))
    }
}

fn words(arguments: &str) -> impl Iterator<Item = String> {
    arguments.split_whitespace().map(|word| word.strip_prefix("@/").map_or_else(|| word.to_owned(), repository))
}
