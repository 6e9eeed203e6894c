//! Standard input and output, which the prompt and the program share.

use std::cell::RefCell;
use std::io::{self, BufRead, IsTerminal, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mipsc_core::host::{Host, Stream};
use mipsc_core::isa::Reg;
use mipsc_core::stop::Stop;
use mipsc_inspect::debug::Console;
use mipsc_native::host::{System, sleep_until};
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use super::help::COMMANDS;
use crate::error::Error;
use crate::output;

const LONGEST_LINE: u64 = 1 << 20;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Completion {
    labels: Vec<String>,
}

impl Completer for Completion {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before =
            line[..end].trim_end_matches(|character: char| character.is_alphanumeric() || "_.$-".contains(character));
        let registers =
            (0..32).flat_map(|number| [Reg(number), Reg::float(number.into())]).map(|register| register.to_string());
        let mut names: Vec<String> = match before.trim() {
            "" | "help" => COMMANDS.iter().map(|command| command.name().to_owned()).collect(),
            _ if before.starts_with("load") => {
                let (start, paths) = FilenameCompleter::new().complete_path(line, end)?;
                return Ok((start, paths.into_iter().map(|path| path.replacement).collect()));
            }
            _ => self.labels.iter().cloned().chain(registers).collect(),
        };
        names.retain(|name| name.starts_with(&line[before.len()..end]));
        Ok((before.len(), names))
    }
}

impl rustyline::hint::Hinter for Completion {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Completion {}
impl rustyline::validate::Validator for Completion {}
impl rustyline::Helper for Completion {}

pub struct Terminal {
    /// There is none when the commands come from a script.
    editor: Option<RefCell<Editor<Completion, MemHistory>>>,
    /// What the program has printed since its last line end.
    open_line: RefCell<Vec<u8>>,
    system: System,
}

fn read_raw_line() -> Vec<u8> {
    let mut line = Vec::new();
    // Input that cannot be read has ended.
    let _ = io::stdin().lock().take(LONGEST_LINE).read_until(b'\n', &mut line);
    line
}

impl Terminal {
    pub fn new() -> Result<Terminal, Error> {
        let failed = |error: &dyn std::fmt::Display| Error::System(format!("cannot set up the terminal: {error}"));
        let config = Config::builder().completion_type(CompletionType::List).build();
        let editor = io::stdin().is_terminal().then(|| Editor::with_history(config, MemHistory::new()));
        let editor = editor.transpose().map_err(|error| failed(&error))?.map(RefCell::new);
        ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed)).map_err(|error| failed(&error))?;
        let terminal = Terminal { editor, open_line: RefCell::default(), system: System::default() };
        terminal.complete_labels(Vec::new());
        Ok(terminal)
    }

    pub fn is_interactive(&self) -> bool {
        self.editor.is_some()
    }

    pub fn complete_labels(&self, labels: Vec<String>) {
        if let Some(editor) = &self.editor {
            editor.borrow_mut().set_helper(Some(Completion { labels }));
        }
    }

    /// Prints the debugger's own text, on lines of its own.
    pub fn say(&self, text: &str) -> Result<(), Error> {
        let start = if self.open_line.take().is_empty() { "" } else { "\n" };
        output::print(format!("{start}{}{}", text.trim_end(), if text.is_empty() { "" } else { "\n" }))
    }

    /// The next command, or `None` at the end of them.
    pub fn read_command(&self) -> Result<Option<String>, Error> {
        let Some(editor) = &self.editor else {
            let line = read_raw_line();
            return Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).replace('\u{feff}', "")));
        };
        self.say("")?;
        let mut editor = editor.borrow_mut();
        loop {
            match editor.readline("(mipsc) ") {
                Ok(line) => return Ok(Some(editor.add_history_entry(&line).map_or(line.clone(), |_| line))),
                Err(ReadlineError::Interrupted) => {}
                Err(_) => return Ok(None),
            }
        }
    }
}

impl Console for Terminal {
    fn read_line(&self) -> Option<Vec<u8>> {
        let Some(editor) = &self.editor else { return Some(read_raw_line()) };
        // The editor draws the whole line again, so what the program has printed on it becomes the prompt.
        let prompt = String::from_utf8_lossy(&self.open_line.take()).into_owned();
        match editor.borrow_mut().readline(&prompt) {
            Ok(line) => Some((line + "\n").into_bytes()),
            Err(ReadlineError::Interrupted) => None,
            Err(_) => Some(Vec::new()),
        }
    }

    fn write(&self, _: Stream, bytes: &[u8]) -> Result<(), Stop> {
        let mut open_line = self.open_line.borrow_mut();
        if bytes.contains(&b'\n') || open_line.len() > 1 << 12 {
            open_line.clear();
        }
        open_line.extend(bytes.rsplit(|&byte| byte == b'\n').next().unwrap_or_default());
        output::print(bytes).map_err(|error| Stop::OutputFailed(error.to_string()))
    }

    fn sleep(&self, milliseconds: u32, check: &dyn Fn() -> Result<(), Stop>) -> Result<(), Stop> {
        sleep_until(Instant::now() + Duration::from_millis(milliseconds.into()), check)
    }

    fn system(&self) -> &dyn Host {
        &self.system
    }

    fn take_interruption(&self) -> bool {
        IS_INTERRUPTED.swap(false, Ordering::Relaxed)
    }
}
