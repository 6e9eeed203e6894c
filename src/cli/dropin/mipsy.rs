//! `mipsc mipsy`

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use mipsc_core::program::{Chunk, Program, Word};
use mipsc_core::stop::Stop;
use mipsc_core::{explain, isa};
use mipsc_native::process::{self, tell};

use super::common;
use crate::cli::debug;
use crate::error::Error;
use crate::{load, output};
use mipsc_assemble::{Dialect, Options};

const FAILED: u8 = 1;

/// mipsy's command line. With no file, it opens the debugger.
#[derive(Parser)]
#[command(name = "mipsy", bin_name = "mipsc mipsy", version, no_binary_name = true)]
struct Arguments {
    /// The source files; `-` is standard input
    files: Vec<PathBuf>,
    /// Only assemble
    #[arg(long)]
    check: bool,
    /// Only assemble, and need no `main`
    #[arg(long)]
    check_no_main: bool,
    /// Print a listing
    #[arg(long)]
    compile: bool,
    /// Print the words of text
    #[arg(long)]
    hex: bool,
    /// Print the words of text, with eight digits each
    #[arg(long)]
    hex_pad_zero: bool,
    /// Count `.space` as initialised
    #[arg(long)]
    spim: bool,
    /// Make uses of one label go to another
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_move)]
    move_label: Vec<(String, String)>,
    /// Check for uninitialised values throughout a long run, and for broken conventions
    #[arg(long)]
    sanitize: bool,
    /// Arguments for the program
    #[arg(last = true)]
    args: Vec<OsString>,
}

fn parse_move(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(old, new)| (old.to_owned(), new.to_owned())).ok_or("expected OLD=NEW")
}

fn user_text(program: &Program) -> impl Iterator<Item = &Word> {
    program.text.iter().filter(|word| program.layout.text.contains(word.address))
}

/// mipsy encodes a branch's distance from the branch itself, not from the next word.
fn encoding(word: &Word) -> u32 {
    let is_branch = isa::identify(word.bits).is_some_and(|row| row.operands.contains(&isa::Field::BranchTarget));
    if is_branch { word.bits & !0xffff | word.bits.wrapping_add(1) & 0xffff } else { word.bits }
}

fn listing(program: &Program) -> String {
    let line = |word: &Word| {
        let first = program.symbols.partition_point(|symbol| symbol.address < word.address);
        let labels = program.symbols[first..].iter().take_while(|symbol| symbol.address == word.address);
        let labels: String = labels.map(|symbol| format!("\n{}: \n", symbol.name)).collect();
        let text = isa::disassemble(word.bits, word.address);
        let (name, operands) = text.split_once(' ').unwrap_or((&text, ""));
        format!("{labels}{:#010x} [{:#010x}]    {name:6} {operands}\n", word.address, encoding(word))
    };
    format!("Compiled program:\n{}\n\n", user_text(program).map(line).collect::<String>())
}

pub fn main(arguments: &[OsString]) -> Result<u8, Error> {
    let arguments = Arguments::parse_from(arguments);
    let mut options = Options {
        entry_is_optional: arguments.check_no_main,
        moved_labels: arguments.move_label,
        ..Options::default()
    }
    .dialect(Dialect::Mipsy);
    options.settings.sanitize = arguments.sanitize;
    if arguments.files.is_empty() {
        return debug::prompt(Vec::new(), &options, None, &arguments.args);
    }
    let mut assembly = match load::assemble_files(&arguments.files, &options) {
        Ok(assembly) => assembly,
        Err(error @ Error::Rejected(_)) => {
            tell("error: failed to compile\n");
            return output::print(format!("{error}\n")).map(|()| FAILED);
        }
        Err(error) => {
            output::tell_error(&error);
            return Ok(FAILED);
        }
    };
    let program = &mut assembly.program;
    if arguments.check || arguments.check_no_main {
        return Ok(0);
    }
    if arguments.hex || arguments.hex_pad_zero {
        let width = if arguments.hex_pad_zero { 8 } else { 1 };
        return output::print(
            user_text(program).map(|word| format!("{:0width$x}\n", encoding(word))).collect::<String>(),
        )
        .map(|()| 0);
    }
    if arguments.compile {
        return output::print(listing(program)).map(|()| 0);
    }
    if arguments.spim {
        let data = program.layout.data;
        program.data.insert(0, Chunk { address: data.start as u32, bytes: vec![0; (data.end - data.start) as usize] });
    }
    let outcome = common::run(&assembly, &arguments.args, false)?;
    if matches!(outcome.stop, Stop::Fault(_)) {
        return output::print(format!("\n{}", explain::report(&outcome).unwrap_or_default())).map(|()| FAILED);
    }
    Ok(process::conclude(&Ok(outcome)))
}
