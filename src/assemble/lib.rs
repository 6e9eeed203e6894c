//! The assembler: source bytes to real machine words, data, symbols and source places.
//!
//! It does no input or output of its own, reports every error in one run, and knows nothing of
//! how programs run. The stages are `read`, `parse`, `detect` and `layout`, which uses
//! `expand` for each instruction.

mod detect;
mod diagnostic;
mod dialect;
mod expand;
mod layout;
pub mod limits;
mod memory_map;
mod options;
mod parse;
mod problem;
mod read;
mod source;

use std::io;
use std::path::{Path, PathBuf};

use mipsc_core::program::Program;

pub use diagnostic::Diagnostic;
pub use options::{Dialect, MemoryLayout, Options};

use detect::Detection;
use dialect::{Startup, Syntax};
use memory_map::MemoryMap;
use parse::{Body, Statement};
use problem::{Problem, Problems};
use read::{Preprocessor, Token};
use source::Sources;

/// A file that the user named.
pub struct Source {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// Reads a file for `.include`.
pub type Includer<'a> = &'a mut dyn FnMut(&Path) -> io::Result<Vec<u8>>;

#[derive(Clone)]
pub struct Assembly {
    pub program: Program,
    /// The addresses that the program takes as values, in order. Indirect jumps mostly go to these.
    pub taken_addresses: Vec<u32>,
    /// Whether the program is likely to store into its text.
    pub may_write_text: bool,
    /// Why this dialect was chosen.
    pub reason: String,
    pub warnings: Vec<Diagnostic>,
    sources: Sources,
}

impl Assembly {
    /// The lines of one of the program's files.
    pub fn lines(&self, file: usize) -> impl Iterator<Item = String> {
        let file = &self.sources.files[file];
        (1..=file.line_count()).map(|line| read::encoding::displayed(file.line(line), usize::MAX))
    }
}

fn diagnostics(sources: &Sources, mut problems: Problems) -> Vec<Diagnostic> {
    problems.found.sort_by_key(|(span, _)| {
        span.map(|span| sources.visible(span)).map_or((u32::MAX, 0), |span| (span.file, span.start))
    });
    problems.found.iter().map(|(span, problem)| Diagnostic::new(sources, *span, problem)).collect()
}

fn parse_all<'s>(
    units: &[Vec<Token>],
    sources: &'s Sources,
    syntax: &Syntax,
    problems: &mut Problems,
) -> Vec<Vec<Statement<'s>>> {
    units.iter().map(|tokens| parse::parse(tokens, sources, syntax, problems)).collect()
}

fn choose_dialect(units: &[Vec<Token>], reader: &mut Preprocessor, options: &Options) -> Detection {
    let mars_directive = reader.first_directive.map(|span| (span, reader.sources.text(span)));
    let Some(simulator) = options.dialect.simulator() else {
        // Any dialect's reading of the numbers will do for a first look.
        let syntax = Syntax::union(mipsc_core::dialect::Simulator::Spim);
        let statements = parse_all(units, &reader.sources, &syntax, &mut Problems::default());
        return detect::detect(&statements, &reader.sources, mars_directive.map(|(_, name)| name));
    };
    let syntax = Syntax::faithful(simulator);
    if let Some((span, name)) = mars_directive.filter(|_| !syntax.accepts(dialect::MARS)) {
        reader.problems.report(span, Problem::Foreign { what: format!("`{name}`"), simulator });
    }
    Detection { syntax, reason: "it was named".to_owned(), starts_at_main: false }
}

/// Assembles the files as one program. The error holds the warnings too.
pub fn assemble(files: &[Source], options: &Options, includer: Includer) -> Result<Assembly, Vec<Diagnostic>> {
    let mut reader = Preprocessor::new(includer);
    let Ok(mut units) =
        files.iter().map(|file| reader.unit(&file.path, &file.bytes, false)).collect::<Result<Vec<_>, _>>()
    else {
        return Err(diagnostics(&reader.sources, reader.problems));
    };
    let Detection { syntax, reason, starts_at_main } = choose_dialect(&units, &mut reader, options);
    let file_names = reader.sources.files.iter().map(|file| file.name.clone()).collect();

    let defines_start = |tokens: &Vec<Token>| {
        tokens.windows(2).any(|pair| pair[1].is(b':') && reader.sources.text(pair[0].span) == "__start")
    };
    let has_own_startup = syntax.startup == Startup::Spim
        && (options.no_startup || options.exception_file.is_some() || units.iter().any(defines_start));
    let startup = if has_own_startup { Startup::None } else { syntax.startup };
    let entry_name = options.entry.as_deref().unwrap_or(if has_own_startup { "__start" } else { "main" });
    if startup != Startup::None {
        let source = startup.source(entry_name, options.delay_slots);
        units.insert(0, reader.unit(Path::new("start-up code"), source.as_bytes(), true).unwrap_or_default());
    }

    let Preprocessor { sources, mut problems, .. } = reader;
    let statements = parse_all(&units, &sources, &syntax, &mut problems);
    drop(units);
    let is_own_code = |statement: &Statement| {
        matches!(statement.body, Body::Instruction(..)) && !sources.file(statement.span).is_startup
    };
    let is_empty = !statements.iter().flatten().any(is_own_code) && !problems.has_errors();
    let needs_entry =
        !is_empty && !options.entry_is_optional && (options.entry.is_some() || syntax.startup != Startup::None);
    let map = MemoryMap::new(&syntax, options);
    let plan =
        layout::Plan { sources: &sources, syntax: &syntax, options, map: &map, entry: (entry_name, needs_entry) };
    let image = layout::lay_out(&statements, &plan, &mut problems);
    if is_empty && !image.extent.has_data_in_text && !options.entry_is_optional {
        problems.report_at(None, Problem::NoInstructions);
    }
    if problems.has_errors() {
        return Err(diagnostics(&sources, problems));
    }

    let entry = match (startup, image.entry) {
        (Startup::Mipsy, Some(_)) => map.kernel_text.start,
        (Startup::None, Some((address, is_exported))) => {
            let is_named = options.entry.is_some() && (is_exported || !options.entry_is_optional);
            if is_named || has_own_startup || starts_at_main { address } else { map.text.start }
        }
        _ => map.text.start,
    };
    let program = Program {
        simulator: syntax.simulator,
        faithful: !syntax.is_union,
        delay_slots: options.delay_slots,
        layout: map.finish(&syntax, options, &image.extent),
        settings: options.settings.clone(),
        entry,
        text: image.text,
        data: image.data,
        files: file_names,
        places: image.places,
        symbols: image.symbols,
    };
    let may_write_text = options.self_modifying || image.extent.has_data_in_text;
    drop(statements);
    Ok(Assembly {
        program,
        taken_addresses: image.taken_addresses,
        may_write_text,
        reason,
        warnings: diagnostics(&sources, problems),
        sources,
    })
}
