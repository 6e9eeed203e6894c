//! `mipsc build`: an executable, or one of the stages on the way to it.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use mipsc_core::isa;
use mipsc_core::program::Program;

use super::arguments::ProgramArguments;
use super::viewing::ViewingArguments;
use crate::error::Error;
use crate::translate::link::{self, Linkage, Linker};
use crate::translate::{self, Cpu, Mode, Request, Text};
use crate::{files, output};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    /// An executable
    Exe,
    /// The object file, without the runtime
    Obj,
    /// The runtime, as an archive: `cc program.o runtime.a` makes the executable
    Runtime,
    /// mipsc's own IR once it is optimised, with the MIPS lines
    Ir,
    /// Cranelift's IR, with the MIPS lines
    Clif,
    /// The host's assembly
    Asm,
    /// The basic blocks and functions
    Blocks,
    /// Each machine word, with its address and source
    Listing,
}

#[derive(Args)]
pub struct Arguments {
    /// Where to write; by default the last file's name without its extension, or standard output for text
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "exe")]
    emit: Emit,
    /// The processor to build for
    #[arg(long, default_value = "baseline")]
    cpu: Cpu,
    /// Build for gdb: unoptimised, with the registers visible
    #[arg(long)]
    debug: bool,
    /// Need no shared libraries
    #[arg(long = "static")]
    is_static: bool,
    /// What joins the program to the runtime
    #[arg(long, default_value = "auto")]
    linker: Linker,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    viewing: ViewingArguments,
}

fn listing(program: &Program) -> String {
    let (mut text, mut symbols, mut last_place) = (String::new(), program.symbols.iter().peekable(), None);
    for word in &program.text {
        while let Some(symbol) = symbols.next_if(|symbol| symbol.address <= word.address) {
            text.extend((symbol.address == word.address).then(|| format!("{}:\n", symbol.name)));
        }
        let place = &program.places[word.place as usize];
        let is_new = last_place.replace(word.place) != Some(word.place) && !place.has_no_line();
        let source = if is_new { format!("# {}: {}", program.describe(place), place.text) } else { String::new() };
        let line = format!(
            "{:#010x}  {:08x}  {:<34}{source}",
            word.address,
            word.bits,
            isa::disassemble(word.bits, word.address)
        );
        let _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

impl Arguments {
    fn default_output(&self, suffix: &str) -> PathBuf {
        let stem = self.program.sources.last().filter(|last| *last != "-").and_then(|last| last.file_stem());
        let mut name = stem.unwrap_or("program".as_ref()).to_owned();
        name.push(suffix);
        name.into()
    }

    pub fn run(self) -> Result<u8, Error> {
        let mut assembly = self.viewing.assemble(&self.program, true)?;
        if matches!(self.cpu, Cpu::Native) {
            assembly.program.settings.processor_features =
                mipsc_native::os::processor_features().map(str::to_owned).collect();
        }
        let request =
            Request { mode: if self.debug { Mode::Debug } else { Mode::Fast }, ..Request::for_speed(self.cpu) };
        let as_text = |text| {
            translate::translate(&assembly, &Request { text: Some(text), ..request })
                .map(|translation| translation.text.into_bytes())
        };
        let bytes = match self.emit {
            Emit::Exe => {
                let path = self
                    .output
                    .as_deref()
                    .map_or_else(|| self.default_output(std::env::consts::EXE_SUFFIX), link::executable_name);
                return link::build(
                    &assembly,
                    &request,
                    Linkage { linker: self.linker, is_static: self.is_static },
                    &path,
                )
                .map(|()| 0);
            }
            Emit::Obj => translate::object_file(&translate::translate(&assembly, &request)?, &assembly.program)?,
            Emit::Runtime => link::RUNTIME.to_vec(),
            Emit::Ir => as_text(Text::Ir)?,
            Emit::Clif => as_text(Text::Clif)?,
            Emit::Asm => as_text(Text::Assembly)?,
            Emit::Blocks => as_text(Text::Blocks)?,
            Emit::Listing => listing(&assembly.program).into_bytes(),
        };
        let default_output = match self.emit {
            Emit::Obj => Some(self.default_output(".o")),
            Emit::Runtime => Some("runtime.a".into()),
            _ => None,
        };
        match self.output.clone().or(default_output) {
            Some(path) if path != Path::new("-") => {
                files::protect_sources(&path, &assembly.program.files)?;
                files::replace(&path, &bytes)?;
            }
            _ => output::print(bytes)?,
        }
        Ok(0)
    }
}
