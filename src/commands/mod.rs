//! The command line: one module for each command.

mod arguments;
pub mod build;
mod check;
pub mod run;

use std::ffi::OsString;

use clap::{Parser, Subcommand, ValueEnum};

use crate::output;

const REPORT_VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Parser)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Arguments),
    Run(run::Arguments),
    Check(check::Arguments),
}

pub fn main(arguments: Vec<OsString>) -> u8 {
    let result = match CommandLine::parse_from(arguments).command {
        Command::Build(a) => a.run(),
        Command::Run(a) => a.run(),
        Command::Check(a) => a.run(),
    };
    result.unwrap_or_else(|error| {
        output::tell_error(&error);
        error.status()
    })
}
