//! `mipsc spim`

use std::ffi::OsString;
use std::path::PathBuf;

use mipsc_assemble::{Assembly, Dialect, Options};
use mipsc_core::isa::{Op, Width};
use mipsc_core::outcome::Outcome;
use mipsc_core::stop::Stop;
use mipsc_inspect::units::parse_memory_size;
use mipsc_native::os::Deferral;
use mipsc_native::{host, process};

use super::common::{self, unsupported};
use crate::cli::arguments::launch;
use crate::cli::debug;
use crate::error::{Error, shown};
use crate::tools::profile::{Profile, profile};
use crate::{load, output};

/// SPIM's own sizes, in bytes. The limit on data covers both the static data and the heap.
const STATIC_DATA: u64 = 128 << 10;
const DATA_LIMIT: u64 = 1 << 20;
const STACK_LIMIT: u64 = 256 << 10;

struct Invocation<'a> {
    options: Options,
    file: Option<PathBuf>,
    program_arguments: &'a [OsString],
    keeps_statistics: bool,
}

fn parse(arguments: &[OsString]) -> Result<Invocation<'_>, Error> {
    let (mut options, mut rest) = (Options::default().dialect(Dialect::Spim), arguments.iter());
    options.undefined_is_warning = true;
    options.exception_file = std::env::var_os("SPIM_EXCEPTION_HANDLER").filter(|path| !path.is_empty()).map(Into::into);
    let (mut is_bare, mut keeps_statistics, mut data_limit, mut first_stack) = (false, false, None, None);
    let file = loop {
        let Some(word) = rest.next() else { break None };
        let flag = word.to_string_lossy();
        let mut operand = || rest.next().ok_or_else(|| Error::Usage(format!("`{flag}` needs a value after it")));
        let size = |text: &OsString| {
            parse_memory_size(&text.to_string_lossy()).map_err(|why| Error::Usage(format!("`{flag}`: {why}")))
        };
        match &*flag {
            "-f" | "-file" => break Some(operand()?.into()),
            // SPIM 8 takes any bare word for `-file`, and scripts use the commands of its prompt.
            "load" | "read" => break Some(operand().unwrap_or(word).into()),
            "-exception_file" | "-ef" | "-trap_file" | "-tf" => {
                (options.exception_file, options.no_startup) = (Some(operand()?.into()), false)
            }
            "-noexception" | "-ne" | "-notrap" | "-nt" => options.no_startup = true,
            "-exception" | "-e" | "-trap" | "-t" => options.no_startup = false,
            "-delayed_branches" | "-db" => options.delay_slots = true,
            "-bare" | "-b" => (options.delay_slots, is_bare) = (true, true),
            "-asm" | "-a" => (options.delay_slots, is_bare) = (false, false),
            "-pseudo" | "-p" | "-nopseudo" | "-np" => options.basic_only = flag.starts_with("-n"),
            "-mapped_io" | "-mio" | "-nomapped_io" | "-nmio" => options.devices = flag.starts_with("-m"),
            "-keepstats" => keeps_statistics = true,
            "-sdata" | "-sd" => options.static_data = Some(size(operand()?)?),
            "-ldata" | "-ld" => data_limit = Some(size(operand()?)?),
            "-sstack" | "-ss" => first_stack = Some(size(operand()?)?),
            "-lstack" | "-ls" => options.stack = Some(size(operand()?)?),
            // Text grows to fit, and the kernel's segments are large already.
            "-stext" | "-st" | "-sktext" | "-skt" | "-skdata" | "-skd" | "-lkdata" | "-lkd" => drop(size(operand()?)?),
            // There are no warnings about exceptions to silence.
            "-quiet" | "-q" | "-noquiet" | "-nq" => {}
            _ if flag.starts_with('-') => return Err(unsupported("spim", &flag)),
            _ => break Some(word.into()),
        }
    };
    options.basic_only |= is_bare;
    options.bare_data = is_bare;
    options.exception_file.take_if(|_| options.no_startup);
    options.stack = first_stack.map(|size| size.max(options.stack.unwrap_or(STACK_LIMIT))).or(options.stack);
    if data_limit.or(options.static_data).is_some() {
        options.heap =
            Some(data_limit.unwrap_or(DATA_LIMIT).saturating_sub(options.static_data.unwrap_or(STATIC_DATA)));
    }
    Ok(Invocation { options, file, program_arguments: rest.as_slice(), keeps_statistics })
}

/// Scripts remove SPIM's banner by counting its lines or by matching how they begin, so this keeps both.
fn banner(options: &Options) -> String {
    let handler = options.exception_file.as_deref().map_or("(built into mipsc)/exceptions.s".to_owned(), shown);
    format!(
        "SPIM Version 9 command line, as taken by mipsc {}. This is not SPIM.\n\
         Copyright the authors of mipsc, which translates MIPS programs to native code.\n\
         All Rights Reserved, except as the MIT or Apache 2.0 licence grants them.\n\
         See the file README.md of mipsc for its licence and its own commands.\n{}",
        env!("CARGO_PKG_VERSION"),
        if options.no_startup { String::new() } else { format!("Loaded: {handler}\n") }
    )
}

/// What `-keepstats` prints. Courses set marks by these numbers, so they follow the course builds of SPIM even where
/// those are odd: only integer loads are reads, only word stores are writes, and the last instruction is not counted.
fn statistics(profile: &Profile) -> String {
    let count = |is_counted: fn(&Op) -> bool| -> u64 {
        profile.words.iter().filter(|word| is_counted(&word.op)).map(|word| word.runs).sum()
    };
    let reads = count(|op| matches!(op, Op::Load { dest, .. } | Op::LoadPart { dest, .. } if dest.is_integer()));
    let writes = count(
        |op| matches!(op, Op::Store { width: Width::Word, source, .. } | Op::StorePart { source, .. } if source.is_integer()),
    );
    let branches = count(|op| match op {
        Op::Branch { condition, .. } => condition.left.is_integer(),
        _ => matches!(op, Op::JumpRegister { .. } | Op::Break),
    });
    let all = count(|_| true).saturating_sub(1);
    let other = all.saturating_sub(reads + writes + branches);
    format!(
        "Stats -- #instructions : {all}\n         #reads : {reads}  #writes {writes}  #branches {branches}  #other {other}\n"
    )
}

fn run<'p>(assembly: &'p Assembly, invocation: &Invocation) -> Result<Outcome<'p>, Error> {
    if !invocation.keeps_statistics {
        return common::run(assembly, invocation.program_arguments, false);
    }
    // Ctrl-C waits until the program's output has been flushed.
    let _deferral = Deferral::start();
    let host = host::standard(&assembly.program.settings);
    let profile = profile(assembly, &launch(invocation.program_arguments, assembly)?, host, [1.0; _])?;
    output::print(statistics(&profile)).map(|()| profile.outcome)
}

pub fn main(arguments: &[OsString]) -> Result<u8, Error> {
    let invocation = parse(arguments)?;
    output::print(banner(&invocation.options))?;
    let Some(file) = &invocation.file else { return debug::prompt(Vec::new(), &invocation.options, None, &[]) };
    // SPIM's status is 0 after any error in the program.
    let assembly = match load::assemble_files(std::slice::from_ref(file), &invocation.options) {
        Err(error @ Error::Rejected(_)) => {
            output::tell_error(&error);
            return Ok(0);
        }
        other => other?,
    };
    if !assembly.undefined.is_empty() {
        output::print(format!("The following symbols are undefined:\n{}\n\n", assembly.undefined.join("\n")))?;
    }
    let outcome = run(&assembly, &invocation)?;
    let is_fault = matches!(outcome.stop, Stop::Fault(_));
    let status = process::conclude(&Ok(outcome));
    Ok(if is_fault { 0 } else { status })
}
