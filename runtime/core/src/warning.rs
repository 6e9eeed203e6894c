//! Warnings about a program's mistakes: their names, their text, and which of them are shown.

use std::fmt::Write;

use crate::program::Program;

/// A run shows few warnings, since the later ones are often effects of the first.
const MOST_SHOWN: usize = 3;
/// The limit under `--sanitize`. More than this are noise, and would let a program flood its grader.
const MOST_SHOWN_WHEN_STRICT: usize = 100;

/// A kind of mistake. Each has a section in `docs/warnings.md`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Check {
    LostReturn,
    UnbalancedStack,
    FallThrough,
    JumpForCall,
    CallForJump,
    DataInText,
    WriteToZero,
    Unset,
    ServiceNumber,
    ServiceArgument,
    MissingSyscall,
    UnusedInput,
    AddressAsNumber,
    FloatBits,
    Clobbered,
    NotRestored,
    OutOfBounds,
    AccessWidth,
    Unterminated,
    ShortBuffer,
    ZeroDivisor,
    FailedOpen,
    Endless,
}

impl Check {
    /// The name of each check, in the order of their declaration.
    pub const NAMES: [&str; Check::Endless as usize + 1] = [
        "lost-return",
        "unbalanced-stack",
        "fall-through",
        "j-for-jal",
        "jal-for-j",
        "data-in-text",
        "write-to-zero",
        "unset",
        "service-number",
        "service-argument",
        "missing-syscall",
        "unused-input",
        "address-as-number",
        "float-bits",
        "clobbered",
        "not-restored",
        "out-of-bounds",
        "access-width",
        "unterminated",
        "short-buffer",
        "zero-divisor",
        "failed-open",
        "endless",
    ];

    pub fn name(self) -> &'static str {
        Check::NAMES[self as usize]
    }

    /// Whether the mistake sends control to the wrong place, so that whatever goes wrong later is likely its effect.
    pub fn misdirects(self) -> bool {
        use Check::*;
        matches!(self, LostReturn | UnbalancedStack | FallThrough | JumpForCall | CallForJump | DataInText)
    }
}

/// A remark on another line, which is usually the one that caused the trouble.
#[derive(Clone, PartialEq, Debug)]
pub struct Note {
    pub message: String,
    /// An index into [`Program::places`].
    pub place: u32,
}

impl Note {
    /// A note on the instruction at `address`, if the user wrote one there.
    pub fn at(program: &Program, address: u32, message: impl Into<String>) -> Option<Note> {
        let place = program.text[program.index_of(address)?].place;
        program.places[place as usize].file.map(|_| Note { message: message.into(), place })
    }

    pub fn text(&self, program: &Program) -> String {
        format!("note: {}\n{}", self.message, program.excerpt(self.place))
    }
}

#[derive(Clone, PartialEq, Debug)]
pub struct Warning {
    pub check: Check,
    pub message: String,
    /// An index into [`Program::places`].
    pub place: u32,
    pub tip: Option<String>,
    pub note: Option<Note>,
}

impl Warning {
    /// A warning on the instruction at `address`, if the user wrote one there.
    pub fn at(program: &Program, address: u32, check: Check, message: impl Into<String>) -> Option<Warning> {
        let Note { message, place } = Note::at(program, address, message)?;
        Some(Warning { check, message, place, tip: None, note: None })
    }

    pub fn tip(self, tip: impl Into<String>) -> Warning {
        Warning { tip: Some(tip.into()), ..self }
    }

    pub fn note(self, note: Option<Note>) -> Warning {
        Warning { note: note.filter(|note| note.place != self.place), ..self }
    }

    pub fn text(&self, program: &Program) -> String {
        let mut text = format!("warning: {} [{}]\n{}", self.message, self.check.name(), program.excerpt(self.place));
        if let Some(tip) = &self.tip {
            let _ = writeln!(text, "       = tip: {tip}");
        }
        text + &self.note.as_ref().map(|note| note.text(program)).unwrap_or_default()
    }

    fn repeats(&self, other: &Warning, program: &Program) -> bool {
        let line = |place: u32| (program.places[place as usize].file, program.places[place as usize].line);
        let cause = |warning: &Warning| warning.note.as_ref().map(|note| line(note.place));
        let (same_line, same_cause) = (line(self.place) == line(other.place), cause(self) == cause(other));
        // Under `--sanitize` each line that suffers is listed, and each of the causes that it suffers from.
        self.check == other.check
            && if program.settings.sanitize {
                same_line && same_cause
            } else {
                same_line || same_cause && (self.note.is_some() || self.check == Check::Unset && self.tip == other.tip)
            }
    }
}

/// What made a run fail, as far as a replay could tell.
#[derive(Clone, Default, Debug)]
pub struct Blame {
    /// The kind of mistake, if it is one that has a warning too.
    pub check: Option<Check>,
    pub tip: Option<String>,
    pub notes: Vec<Note>,
}

/// The warnings that one run has shown.
#[derive(Clone, Default)]
pub struct Shown {
    /// Whether the start of the run is watched for mistakes even without `--sanitize`.
    pub watches_start: bool,
    pub warnings: Vec<Warning>,
}

impl Shown {
    /// Whether to show this warning. If so, it counts as shown from now on.
    pub fn admit(&mut self, program: &Program, warning: &Warning) -> bool {
        let settings = &program.settings;
        let is_admitted = settings.warns_of(warning.check.name())
            && self.warnings.len() < if settings.sanitize { MOST_SHOWN_WHEN_STRICT } else { MOST_SHOWN }
            && !self.warnings.iter().any(|shown| shown.repeats(warning, program));
        self.warnings.extend(is_admitted.then(|| warning.clone()));
        is_admitted
    }
}

impl Blame {
    /// A warning, as the cause of a run's failing at `pc`.
    pub fn from_warning(program: &Program, warning: &Warning, pc: u32) -> Blame {
        let is_here = |place: u32| program.index_of(pc).is_some_and(|index| program.text[index].place == place);
        let mut notes: Vec<Note> = warning.note.iter().filter(|note| !is_here(note.place)).cloned().collect();
        let tip = if is_here(warning.place) {
            Some(
                warning
                    .tip
                    .as_ref()
                    .map_or_else(|| warning.message.clone(), |tip| format!("{}; {tip}", warning.message)),
            )
        } else {
            notes.insert(0, Note { message: warning.message.clone(), place: warning.place });
            warning.tip.clone()
        };
        Blame { check: Some(warning.check), tip, notes }
    }
}
