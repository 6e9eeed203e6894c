//! What each command does.

use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::path::{Path, PathBuf};

use mipsc_assemble::Assembly;
use mipsc_core::picture::Picture;
use mipsc_core::program::Contents;
use mipsc_core::stop::Stop;
use mipsc_inspect::debug::{
    Expression, Location, Motion, Pause, Session, Style, Trigger, addresses_of, show_expression,
};
use mipsc_native::screen;

use super::help::help;
use super::syntax::{parse, split_word};
use super::terminal::Terminal;
use super::view;
use crate::error::Error;
use crate::files;

const MOST_EXAMINED: u32 = 1 << 16;

/// Why the prompt is done with a program.
pub enum Leave {
    Quit,
    Load(Vec<PathBuf>),
}

/// Why a command did not finish.
enum Failure {
    /// The user can try again.
    Mistake(String),
    System(Stop),
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Failure {
        Failure::Mistake(message.into())
    }
}

fn leaving(name: &str, operands: &str) -> Option<Leave> {
    let files = || match operands.contains('"') {
        true => operands.split('"').skip(1).step_by(2).map(PathBuf::from).collect(),
        false => operands.split_whitespace().map(PathBuf::from).collect(),
    };
    match name {
        "quit" => Some(Leave::Quit),
        "load" => Some(Leave::Load(files())),
        _ => None,
    }
}

/// The prompt while there is no program.
pub fn wait_for_program(terminal: &Terminal) -> Result<Leave, Error> {
    while let Some(line) = terminal.read_command()? {
        match parse(&line) {
            _ if line.trim().is_empty() => {}
            Ok((name, _, operands)) if let Some(leave) = leaving(name, operands) => return Ok(leave),
            Ok(("help", _, topic)) => terminal.say(&help(topic))?,
            Ok(_) => terminal.say("error: there is no program yet; name one with `load FILE`")?,
            Err(why) => terminal.say(&format!("error: {why}"))?,
        }
    }
    Ok(Leave::Quit)
}

pub struct Prompt<'a> {
    terminal: &'a Terminal,
    assembly: &'a Assembly,
    session: Session<'a>,
    /// The motion that an empty line repeats.
    repeated: Option<Motion>,
    /// What is shown after each motion, by number: a format and an expression.
    displays: BTreeMap<u32, (String, String)>,
}

impl<'a> Prompt<'a> {
    pub fn new(terminal: &'a Terminal, assembly: &'a Assembly, session: Session<'a>) -> Prompt<'a> {
        Prompt { terminal, assembly, session, repeated: None, displays: BTreeMap::new() }
    }

    pub fn run(mut self) -> Result<Leave, Error> {
        if self.terminal.is_interactive() {
            self.terminal.say(&format!("Type `help` for the commands.\n{}", view::here(&self.session)))?;
        }
        while let Some(line) = self.terminal.read_command()? {
            let result = match (line.trim(), self.repeated.filter(|_| self.terminal.is_interactive())) {
                ("", Some(motion)) => self.go(motion),
                (line, _) if line.is_empty() || line.starts_with('#') => continue,
                (line, _) => match parse(line) {
                    Ok((name, _, operands)) if let Some(leave) = leaving(name, operands) => return Ok(leave),
                    Ok((name, format, operands)) => self.obey(name, format, operands),
                    Err(why) => Err(why.into()),
                },
            };
            match result {
                Ok(text) => self.terminal.say(&text)?,
                Err(Failure::Mistake(why)) => self.terminal.say(&format!("error: {why}"))?,
                Err(Failure::System(stop)) => return Err(stop.into()),
            }
        }
        Ok(Leave::Quit)
    }

    fn go(&mut self, motion: Motion) -> Result<String, Failure> {
        if self.session.has_ended() && !motion.goes_back() {
            return Err("the program has ended; `back` goes back, and `run` starts it again".into());
        }
        self.repeated = Some(motion);
        let pause = self.session.go(motion).map_err(Failure::System)?;
        if let Pause::Refused(why) = pause {
            return Err(why.into());
        }
        let changes =
            if pause == Pause::Arrived { self.session.changes().map_err(Failure::System)? } else { Vec::new() };
        let changes: String = changes.iter().map(|change| format!("  {change}\n")).collect();
        let place = view::pause(&self.session, &pause, motion.goes_back());
        Ok(format!("{changes}{}\n{}", place.trim_end(), self.displayed(..)))
    }

    fn displayed(&self, numbers: impl RangeBounds<u32>) -> String {
        let line = |(number, (format, text)): (_, &(String, String))| {
            format!("{number}: {}\n", self.print(format, text).unwrap_or_else(|why| format!("{text}: {why}")))
        };
        self.displays.range(numbers).map(line).collect()
    }

    fn display(&mut self, format: &str, operands: &str) -> Result<String, String> {
        let (format, operands) = operands.strip_prefix('/').map_or((format, operands), split_word);
        self.styled(format, operands)?;
        let number = self.displays.keys().last().map_or(1, |last| last + 1);
        self.displays.insert(number, (format.to_owned(), operands.to_owned()));
        Ok(self.displayed(number..))
    }

    fn undisplay(&mut self, operands: &str) -> Result<String, String> {
        let count = self.displays.len();
        self.displays.retain(|number, (_, text)| !["", &number.to_string(), text].contains(&operands));
        let is_wrong = self.displays.len() == count && !operands.is_empty();
        if is_wrong { Err(format!("`{operands}` is not being displayed")) } else { Ok(String::new()) }
    }

    fn expression(&self, text: &str) -> Result<Expression, String> {
        self.session.parse(text)
    }

    fn obey(&mut self, name: &str, format: &str, operands: &str) -> Result<String, Failure> {
        let (machine, program) = (self.session.machine(), &self.assembly.program);
        let count = || {
            if operands.is_empty() {
                Ok(1)
            } else {
                operands.parse::<u64>().map_err(|_| format!("`{operands}` is not a count"))
            }
        };
        self.repeated = None;
        Ok(match name {
            "run" if self.session.has_ended() => {
                self.session.reset().map_err(Failure::System)?;
                self.go(Motion::Continue)?
            }
            "run" | "continue" => self.go(Motion::Continue)?,
            "step" if matches!(split_word(operands).0, "syscall" | "sys") => self.go(Motion::Syscall)?,
            // In mipsy, a negative count steps back.
            "step" if let Some(Ok(count)) = operands.strip_prefix('-').map(str::parse) => {
                self.go(Motion::Back(count))?
            }
            "step" => self.go(Motion::Step(count()?))?,
            "stepi" => self.go(Motion::StepBasic(count()?))?,
            "next" => self.go(Motion::Next(count()?))?,
            "finish" if self.session.calls().depth() == 0 => return Err("no call is in progress".into()),
            "finish" => self.go(Motion::Finish)?,
            "back" => self.go(Motion::Back(count()?))?,
            "backi" => self.go(Motion::BackBasic(count()?))?,
            "reverse-continue" => self.go(Motion::ReverseContinue)?,
            "reset" => self.session.reset().map(|()| view::here(&self.session)).map_err(Failure::System)?,
            "break" | "watch" if operands.is_empty() => view::points(&self.session),
            "break" | "tbreak" | "watch" | "rwatch" | "awatch" => self.add_point(name, operands)?,
            "delete" | "enable" | "disable" => self.change_points(name, operands)?,
            "print" => self.print(format, operands)?,
            "display" if operands.is_empty() => self.displayed(..),
            "display" => self.display(format, operands)?,
            "undisplay" => self.undisplay(operands)?,
            "stack" if operands.is_empty() => view::stack(&self.session, view::MOST_FRAMES_SHOWN),
            "stack" => view::stack(&self.session, count()? as usize),
            "encoding" if operands.is_empty() => view::encodings(machine, machine.pc)?,
            "encoding" => view::encodings(machine, addresses_of(program, machine.pc, operands)?[0])?,
            "examine" => self.examine(format, operands)?,
            "set" => self.set(operands)?,
            "registers" => view::registers(&self.session),
            "backtrace" => view::backtrace(&self.session),
            "context" => {
                view::context(self.assembly, machine.pc, if operands.is_empty() { 5 } else { count()? as usize })?
            }
            "disassemble" if operands.is_empty() => view::disassembly(machine, machine.pc)?,
            "disassemble" => view::disassembly(machine, addresses_of(program, machine.pc, operands)?[0])?,
            "labels" => view::labels(machine, operands)?,
            "picture" => self.picture(operands)?,
            _ => help(operands),
        })
    }

    fn picture(&self, file: &str) -> Result<String, String> {
        let program = &self.assembly.program;
        let display = program.layout.display.ok_or("the program has no display; `--display` gives it one")?;
        let (picture, path) = (Picture::capture(&display, &self.session.machine().memory), Path::new(file));
        if file.is_empty() {
            return Ok(screen::as_text(&picture));
        }
        files::protect_sources(path, &program.files)
            .and_then(|()| {
                screen::save_screenshot(&picture, path).map_err(|error| Error::Unwritable(path.to_owned(), error))
            })
            .map(|()| format!("saved {file}"))
            .map_err(|error| error.to_string().trim_start_matches("error: ").to_owned())
    }

    fn add_point(&mut self, name: &str, operands: &str) -> Result<String, String> {
        let (what, condition) =
            operands.split_once(" if ").map_or((operands, None), |(what, condition)| (what.trim(), Some(condition)));
        let condition = condition.map(|condition| self.expression(condition)).transpose()?;
        let trigger = match name {
            "watch" | "rwatch" | "awatch" => {
                // In mipsy, a word after the register says which accesses count.
                let (what, name) = match what.rsplit_once(' ') {
                    Some((what, "write" | "w")) => (what, "watch"),
                    Some((what, "read" | "r")) => (what, "rwatch"),
                    Some((what, "rw" | "r/w" | "read/write")) => (what, "awatch"),
                    _ => (what, name),
                };
                let watched = self.session.watched(&self.expression(what)?)?;
                Trigger::Access { watched, on_reads: name != "watch", on_writes: name != "rwatch" }
            }
            _ => Trigger::Reach(addresses_of(&self.assembly.program, self.session.machine().pc, what)?),
        };
        self.session.add(operands, trigger, condition, name == "tbreak");
        Ok(view::points(&self.session).lines().last().unwrap_or_default().to_owned())
    }

    /// Points are named by their numbers, or by what they were set on.
    fn change_points(&mut self, name: &str, operands: &str) -> Result<String, String> {
        let points = &mut self.session.points;
        let is_called = |point: &mipsc_inspect::debug::Point, word: &str| {
            word.trim_start_matches('!').parse() == Ok(point.id) || split_word(&point.text).0 == word
        };
        if let Some(word) = operands.split_whitespace().find(|word| !points.iter().any(|point| is_called(point, word)))
        {
            return Err(format!("there is no breakpoint or watchpoint `{word}`"));
        }
        points.retain_mut(|point| {
            let is_meant = operands.is_empty() || operands.split_whitespace().any(|word| is_called(point, word));
            point.is_enabled = if is_meant { name == "enable" } else { point.is_enabled };
            !(is_meant && name == "delete")
        });
        Ok(view::points(&self.session))
    }

    /// An expression, and the style that comes after a `/`, as in gdb, or after the expression, as in mipsy.
    fn styled<'t>(&self, format: &str, text: &'t str) -> Result<(&'t str, Expression, Style), String> {
        let unknown = |format: &str| format!("`{format}` is not a format; see `help`");
        match (self.expression(text), text.rsplit_once(' ')) {
            (Ok(expression), _) => Ok((text, expression, Style::parse(format).ok_or_else(|| unknown(format))?)),
            (Err(_), Some((text, word)))
                if let (Ok(expression), Some(style)) = (self.expression(text), Style::parse(word)) =>
            {
                Ok((text, expression, style))
            }
            (Err(why), _) => Err(why),
        }
    }

    fn print(&self, format: &str, operands: &str) -> Result<String, String> {
        let (format, operands) = operands.strip_prefix('/').map_or((format, operands), split_word);
        let (text, expression, style) = self.styled(format, operands)?;
        Ok(format!("{text} = {}", show_expression(self.session.machine(), &expression, style)?))
    }

    fn examine(&self, format: &str, operands: &str) -> Result<String, String> {
        let (format, operands) = operands.strip_prefix('/').map_or((format, operands), split_word);
        let (machine, letters) =
            (self.session.machine(), format.trim_start_matches(|character: char| character.is_ascii_digit()));
        // mipsy writes the count after the address.
        let trailing = operands
            .rsplit_once(' ')
            .filter(|(address, count)| count.parse::<u32>().is_ok() && self.expression(address).is_ok());
        let (operands, count) = trailing.unwrap_or((operands, &format[..format.len() - letters.len()]));
        let data = machine.program.layout.data_start.to_string();
        let (_, expression, mut style) =
            self.styled(letters, if matches!(operands, "" | ".data") { &data } else { operands })?;
        let (address, contents, usual) = match (&expression, expression.location(machine)) {
            (Expression::Variable(variable, index), Ok(Location::Memory(address, contents))) => {
                let size = style.contents.unwrap_or(contents).element_size();
                (address, contents, if index.is_none() { (variable.size / size).clamp(1, 256) } else { 8 })
            }
            _ => (expression.evaluate(machine)?.bits(), Contents::Words, 8),
        };
        if letters.contains('c') {
            style.contents.get_or_insert(Contents::Bytes);
        }
        let size = style.contents.unwrap_or(contents).element_size();
        let readable = |count: &u32| machine.memory.bytes(address, (count * size) as usize).is_ok();
        let usual = if letters.contains('s') { 256 } else { (1..=usual).rev().find(readable).unwrap_or(1) };
        view::memory(machine, address, count.parse().unwrap_or(usual).min(MOST_EXAMINED), contents, style)
    }

    fn set(&mut self, operands: &str) -> Result<String, String> {
        let operands = operands.strip_prefix("var ").unwrap_or(operands);
        let (name, value) = operands.split_once('=').unwrap_or_else(|| split_word(operands));
        let (target, value) = (self.expression(name)?, self.expression(value)?);
        self.session.set(&target, &value)?;
        Ok(format!("{} = {}", name.trim(), show_expression(self.session.machine(), &target, Style::default())?))
    }
}
