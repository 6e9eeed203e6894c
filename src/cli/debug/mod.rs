//! `mipsc debug`: a prompt on the debugger.

mod commands;
mod help;
mod syntax;
mod terminal;
mod view;

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use clap::Args;
use mipsc_assemble::{Assembly, DisplayChoice, Options};
use mipsc_inspect::debug::Session;
use mipsc_inspect::units::parse_display;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::Error;
use crate::load;
use commands::{Leave, Prompt};
use terminal::Terminal;

#[derive(Args)]
pub struct Arguments {
    /// The program's input; without it, the program reads from where the commands come from
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The bitmap display, which the command `picture` shows
    #[arg(long, value_name = "auto|none|COLSxROWS@BASE", default_value = "auto", value_parser = parse_display)]
    display: DisplayChoice,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

/// Takes commands until the user leaves, or loads another program.
fn debug(
    terminal: &Rc<Terminal>,
    assembly: &Assembly,
    input: Option<Vec<u8>>,
    arguments: &[OsString],
) -> Result<Leave, Error> {
    let program = &assembly.program;
    terminal.complete_labels(program.symbols.iter().map(|symbol| symbol.name.clone()).collect());
    assembly
        .warnings
        .iter()
        .filter(|_| !program.settings.no_warnings)
        .try_for_each(|warning| terminal.say(&warning.to_string()))?;
    let mut session = Session::new(assembly, launch(arguments, assembly)?, terminal.clone(), input)?;
    session.take_warnings().iter().try_for_each(|warning| terminal.say(&warning.text(program)))?;
    Prompt::new(terminal, assembly, session).run()
}

/// Opens the prompt, on these files if there are any.
pub fn prompt(
    mut files: Vec<PathBuf>,
    options: &Options,
    input: Option<Vec<u8>>,
    arguments: &[OsString],
) -> Result<u8, Error> {
    let terminal = Rc::new(Terminal::new()?);
    let mut assembly = (!files.is_empty()).then(|| load::assemble_files(&files, options)).transpose()?;
    loop {
        let leave = match &assembly {
            Some(assembly) => debug(&terminal, assembly, input.clone(), arguments)?,
            None => commands::wait_for_program(&terminal)?,
        };
        let Leave::Load(named) = leave else { return terminal.say("").map(|()| 0) };
        files = if named.is_empty() { files } else { named };
        assembly = match load::assemble_files(&files, options) {
            Ok(assembly) => Some(assembly),
            Err(error) => terminal.say(&error.to_string()).map(|()| None)?,
        };
    }
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let input = self.input.as_deref().map(load::debugger_input).transpose()?;
        prompt(
            self.program.sources.clone(),
            &Options { display: self.display, ..self.program.options()? },
            input,
            &self.launch.arguments,
        )
    }
}
