//! The command line: one module for each command.

mod arguments;
mod bench;
mod build;
mod check;
mod dap;
mod debug;
mod dropin;
mod format;
mod framing;
mod lsp;
mod profile;
mod run;
mod sweep;
mod test;
mod trace;
mod verify;
mod viewing;

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::error::{Error, shown};
use crate::{load, output};

const EXAMPLES: &str = "\
Examples:
  echo 1000000 | mipsc run craps.s            run a program
  mipsc build craps.s -o craps                make an executable
  mipsc run --sanitize grid.s game.s          look for unset values and broken conventions
  echo 1000 | mipsc sweep craps.s --seeds 1..100
  mipsc test suite.toml submissions.zip       mark a class
  mipsc mars nc sm program.asm                take MARS's own command line

Exit status: the program's own, or 1 a difference or a failed test, 2 bad usage, 65 the source does
not assemble, 66 a file cannot be read, 69 no linker, 70 a fault, 71 a system or internal error,
73 a file cannot be written, 74 the output cannot be written, 124 a limit.";

/// Runs MIPS assembly written for MARS, SPIM or mipsy as native code
#[derive(Parser)]
#[command(name = "mipsc", version, after_help = EXAMPLES)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Parser)]
struct RunOnly {
    #[command(flatten)]
    command: run::Arguments,
}

/// The arguments of a drop-in form. They are here only for the help, since `dispatch` hands them on before clap runs.
#[derive(Args)]
struct Foreign {
    arguments: Vec<OsString>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program: interpret it at first, and compile it if it keeps running
    Run(run::Arguments),
    /// Make an executable
    Build(build::Arguments),
    /// Assemble a program, and report its errors
    Check(check::Arguments),
    /// Step through a program, forwards and backwards
    Debug(debug::Arguments),
    /// Compare the built executable with the interpreter
    Verify(verify::Arguments),
    /// Time translation against interpretation
    Bench(bench::Arguments),
    /// Run once for each of many seeds, on all cores
    Sweep(sweep::Arguments),
    /// Count the instructions run, by routine, line and class; model caches and branch predictors
    Profile(profile::Arguments),
    /// Print each instruction that runs, or check a processor's log against them
    Trace(trace::Arguments),
    /// Grade submissions against a suite
    Test(test::Arguments),
    /// Serve an editor's debugger, by the Debug Adapter Protocol
    Dap,
    /// Serve an editor, by the Language Server Protocol
    Lsp,
    /// Take MARS's command line
    Mars(Foreign),
    /// Take SPIM's command line
    Spim(Foreign),
    /// Take mipsy's command line
    Mipsy(Foreign),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

fn manual_page() -> std::io::Result<Vec<u8>> {
    let (mut command, mut page) = (CommandLine::command(), Vec::new());
    command.build();
    let main = clap_mangen::Man::new(command.clone());
    main.render_title(&mut page)?;
    main.render_name_section(&mut page)?;
    main.render_synopsis_section(&mut page)?;
    for subcommand in command.get_subcommands().filter(|subcommand| subcommand.get_name() != "help") {
        let mut section = Vec::new();
        clap_mangen::Man::new(subcommand.clone()).render_options_section(&mut section)?;
        let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
        page.extend(format!(".SH \"MIPSC {}\"\n{about}.\n", subcommand.get_name().to_uppercase()).bytes());
        page.extend(String::from_utf8_lossy(&section).replace(".SH ", ".SS ").bytes());
    }
    page.extend(
        format!(".SH EXAMPLES\n.nf\n{}\n.fi\n", EXAMPLES.trim_start_matches("Examples:\n").replace('-', "\\-")).bytes(),
    );
    Ok(page)
}

/// Reads the command line. If it names a program but no command, the error says which command was probably meant.
fn parse(arguments: &[OsString]) -> Result<Command, Error> {
    let error = match CommandLine::try_parse_from(arguments) {
        Ok(parsed) => return Ok(parsed.command),
        Err(error) => error,
    };
    let words = arguments.get(1..).unwrap_or_default();
    let is_program = |word: &OsString| load::has_source_extension(Path::new(word)) || Path::new(word).is_file();
    let lacks_command = words.first().is_some_and(|first| {
        CommandLine::command().find_subcommand(first).is_none()
            && (is_program(first) || first.as_encoded_bytes().starts_with(b"-") && words.iter().any(is_program))
    });
    if !(error.use_stderr() && lacks_command) {
        error.exit();
    }
    let rest: Vec<String> = words.iter().map(|word| shown(Path::new(word))).collect();
    Err(Error::Usage(format!("a command must come first; to run the program, use `mipsc run {}`", rest.join(" "))))
}

fn dispatch(arguments: Vec<OsString>) -> Result<u8, Error> {
    let called_as = arguments.first().and_then(|path| Path::new(path).file_stem());
    for (name, skipped) in [(called_as, 1), (arguments.get(1).map(OsString::as_os_str), 2)] {
        if let Some(simulator) = name.and_then(dropin::named) {
            return simulator(&arguments[skipped..]);
        }
    }
    // Building clap's description of every command is a noticeable part of a short run, so `run` is tried alone first.
    if arguments.get(1).is_some_and(|command| command == "run")
        && let Ok(RunOnly { command }) = RunOnly::try_parse_from(&arguments[1..])
    {
        return command.run();
    }
    match parse(&arguments)? {
        Command::Run(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Debug(command) => command.run(),
        Command::Dap => dap::run(),
        Command::Lsp => lsp::run(),
        Command::Verify(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Sweep(command) => command.run(),
        Command::Profile(command) => command.run(),
        Command::Trace(command) => command.run(),
        Command::Test(command) => command.run(),
        Command::Mars(_) | Command::Spim(_) | Command::Mipsy(_) => {
            Err(Error::Usage("the simulator's name must come first".to_owned()))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "mipsc", &mut script);
            output::print(script).map(|()| 0)
        }
        Command::Man => output::print(manual_page().map_err(|error| Error::Internal(error.to_string()))?).map(|()| 0),
    }
}

/// Runs a command line, whose first word is the program's name, and gives the exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    mipsc_native::os::prepare_process();
    mipsc_native::screen::with_restarts(|| {
        dispatch(arguments.clone()).inspect_err(output::tell_error).map_err(|error| (error.status(), error.to_string()))
    })
}
