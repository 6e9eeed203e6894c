//! The assembler: from the bytes of source files to real machine words, data, symbols and source lines.
//!
//! It does no input or output of its own, reports every error in one run, and knows nothing of
//! how programs run. [`assemble`] takes the files through these stages:
//!
//! | Module | Its job |
//! |---|---|
//! | `read` | Makes tokens, and expands macros, `.eqv` and `.include` |
//! | `parse` | Makes statements |
//! | `detect` | Chooses a simulator, if the user named none |
//! | `compiled` | Does for the output of gcc and clang what the GNU assembler and a linker would |
//! | `library` | Adds the C functions that the program uses and does not define |
//! | `strict` | Warns of what a named dialect takes and its simulator would not |
//! | `layout` | Gives everything an address, and has `expand` turn each instruction into words |
//!
//! If `order` then finds that compiler output is big-endian, it is all done again. `elf` stands in for all of those when it is given a Linux executable.

mod compiled;
mod detect;
mod diagnostic;
mod dialect;
mod directives;
mod display;
mod editing;
mod elf;
mod encoding;
mod expand;
mod hints;
mod layout;
mod library;
pub mod limits;
#[cfg(test)]
mod manual;
mod memory_map;
mod mnemonics;
mod options;
mod order;
mod outline;
mod parse;
mod plan;
mod problem;
mod read;
mod source;
mod statement;
mod strict;
mod top_memory;
mod vocabulary;

use std::path::Path;

use mipsc_core::program::Program;

pub use diagnostic::{Diagnostic, is_refusal, render, replace_tip, undefined_name};
pub use display::display_base;
pub use editing::{Occurrence, Part, forms_of, lines_of, occurrences, operations};
pub use elf::is_executable;
pub use hints::{Hints, LandingPad};
pub use options::{DIALECT_NAMES, Dialect, DisplayChoice, MemoryLayout, Options, dialect_named};
pub use outline::Outline;
pub use read::{Includer, tidy};
pub use source::Source;
pub use strict::without_a_simulator;
pub use vocabulary::{Meaning, Vocabulary};

use compiled::Origin;
use dialect::{Startup, Syntax};
use memory_map::MemoryMap;
use order::Verdict;
use plan::{Linked, Plan};
use problem::{Problem, Problems};
use read::{Preprocessor, Token};
use source::{LIBRARY_NAME, Sources};
use statement::{Role, Unit};

#[derive(Clone)]
pub struct Assembly {
    pub program: Program,
    pub hints: Hints,
    /// It is false for compiler output whose code does not show its byte order. A warning may say so.
    pub is_order_settled: bool,
    /// Why this dialect was chosen.
    pub reason: String,
    pub warnings: Vec<Diagnostic>,
    /// The labels that are used but not defined, in order of name, if the options make that a warning.
    pub undefined: Vec<String>,
    pub vocabulary: Vocabulary,
    sources: Sources,
}

impl Assembly {
    /// If a hand-written program looks as if it draws on a bitmap display, the address at which it most likely does.
    pub fn likely_display_base(&self) -> Option<u32> {
        let mut own = self.sources.files.iter().filter(|file| !file.is_startup && !self.program.is_compiled);
        own.find_map(|file| display::likely_base(&file.text))
    }

    /// Takes back any warning that the byte order is in doubt.
    pub fn settle_order(&mut self) {
        self.is_order_settled = true;
        self.warnings.retain(|warning| !warning.doubts_order);
    }

    /// Warns that the byte order has been chosen only because the program fails in the other.
    pub fn warn_of_order(&mut self) {
        self.warnings.push(Diagnostic::new(&self.sources, None, &Problem::FailsInOtherOrder(self.program.order)));
    }

    /// The lines of one of the program's files.
    pub fn lines(&self, file: usize) -> impl Iterator<Item = String> {
        let file = &self.sources.files[file];
        (1..=file.line_count()).map(|line| encoding::displayed(file.line(line), usize::MAX))
    }
}

fn diagnostics(sources: &Sources, mut problems: Problems) -> Vec<Diagnostic> {
    // Every line of a C program is an error, and none of those says what is wrong.
    let errors = problems.found.iter().filter(|(_, problem)| !problem.is_warning());
    let is_c = |name: &&String| {
        name.rsplit_once('.')
            .is_some_and(|(_, extension)| ["c", "cc", "cpp", "cxx"].contains(&&*extension.to_lowercase()))
    };
    if let Some(name) = errors.filter_map(|(span, _)| Some(&sources.file((*span)?).name)).find(is_c) {
        return vec![Diagnostic::new(sources, None, &Problem::NotCompiled(name.clone()))];
    }
    problems.found.sort_by_key(|(span, _)| {
        span.map(|span| sources.visible(span)).map_or((u32::MAX, 0), |span| (span.file, span.start))
    });
    problems.found.iter().map(|(span, problem)| Diagnostic::new(sources, *span, problem)).collect()
}

/// The tokens of the start-up code and of the C library. Either may be empty.
fn read_supplied(plan: &Plan, reader: &mut Preprocessor) -> [Vec<Token>; 2] {
    let startup = plan.startup.source(&plan.entry, plan.delay_slots, plan.has_hooks, &plan.status);
    let library =
        if plan.links_library() { library::source(&plan.wanted, plan.has_hooks, plan.order) } else { String::new() };
    [("start-up code", startup), (LIBRARY_NAME, library)].map(|(name, source)| {
        let tokens = (!source.is_empty()).then(|| reader.unit(Path::new(name), source.as_bytes(), true).ok());
        tokens.flatten().unwrap_or_default()
    })
}

/// The whole program: its start-up code, its own files, and then the library.
fn units<'s>(
    Linked { mut units, hooks }: Linked<'s>,
    [startup, library]: &[Vec<Token>; 2],
    plan: &Plan,
    options: &Options,
    sources: &'s Sources,
    problems: &mut Problems,
) -> Vec<Unit<'s>> {
    let mut supplied = |tokens: &[Token], syntax, role| Unit {
        statements: parse::parse(tokens, sources, &syntax, problems),
        syntax,
        role,
        is_compiled: false,
    };
    if plan.links_library() {
        let mut unit = supplied(library, Syntax::compiled(), Role::Library);
        let constructors = library::table([".libc.constructors", ".libc.constructors.end"], hooks.constructors, &unit);
        let destructors = library::table([".libc.destructors", ".libc.destructors.end"], hooks.destructors, &unit);
        unit.statements.extend(constructors.into_iter().chain(destructors).filter(|_| plan.has_hooks));
        units.push(unit);
    }
    // Delay slots that only compiler output asked for must not change what other files mean.
    let needs_nops = |unit: &&mut Unit| unit.role == Role::Library || !(unit.is_compiled || options.delay_slots);
    for unit in units.iter_mut().filter(needs_nops).filter(|_| plan.delay_slots) {
        unit.statements = compiled::fill_slots_of_hand_written(std::mem::take(&mut unit.statements));
    }
    units.insert(0, supplied(startup, plan.syntax, Role::Startup));
    units
}

/// Assembles the files as one program, or loads the one that is an executable. The error holds the warnings too.
pub fn assemble(files: &[Source], options: &Options, includer: Includer) -> Result<Assembly, Vec<Diagnostic>> {
    if files.iter().any(|file| is_executable(&file.bytes)) {
        return elf::load(files, options, includer)
            .map_err(|problem| vec![Diagnostic::new(&Sources::default(), None, &problem)]);
    }
    let mut assembly = assemble_source(files, options, includer)?;
    if options.order.is_some() || !assembly.program.is_compiled {
        return Ok(assembly);
    }
    let Assembly { program, hints, sources, .. } = &assembly;
    let Verdict { order, is_settled, doubt } = order::detect(program, hints, sources);
    let warning = doubt.map(|word| {
        let place = &program.places[program.text[word].place as usize];
        Diagnostic::new(sources, sources.line_span(place.file, place.line), &Problem::UnknownOrder(order))
    });
    if order.is_big() {
        assembly = assemble_source(files, &Options { order: Some(order), ..options.clone() }, includer)?;
    }
    assembly.is_order_settled = is_settled;
    assembly.warnings.extend(warning);
    Ok(assembly)
}

fn assemble_source(files: &[Source], options: &Options, includer: Includer) -> Result<Assembly, Vec<Diagnostic>> {
    let mut reader = Preprocessor::new(includer);
    let tokens = files.iter().map(|file| reader.unit(&file.path, &file.bytes, false)).collect::<Result<Vec<_>, _>>();
    // The reader has yet to add the start-up code and the library to its sources, so the first statements borrow a copy.
    let own_sources = reader.sources.clone();
    let Some((tokens, (plan, linked))) = tokens.ok().and_then(|tokens| {
        Plan::new(&tokens, &own_sources, reader.first_directive, options, &mut reader.problems)
            .map(|made| (tokens, made))
    }) else {
        return Err(diagnostics(&reader.sources, reader.problems));
    };
    let file_names = reader.sources.files.iter().map(|file| file.name.clone()).collect();
    let supplied = read_supplied(&plan, &mut reader);
    let Preprocessor { sources, mut problems, equivalences, .. } = reader;
    let linked = linked.unwrap_or_else(|| {
        let mut units = plan::parse_files(&tokens, &plan.origins, plan.syntax, options, &sources, &mut problems);
        let hooks = compiled::link(&mut units, &plan.origins, &plan.entry, plan.delay_slots);
        Linked { units, hooks }
    });
    drop(tokens);
    let units = units(linked, &supplied, &plan, options, &sources, &mut problems);

    let own = units.iter().filter(|unit| matches!(unit.role, Role::Program | Role::ExceptionFile));
    let has_code = own.flat_map(|unit| &unit.statements).any(|statement| statement.as_instruction().is_some());
    let is_empty = !has_code && !problems.has_errors();
    let syntax = &plan.syntax;
    let needs_entry =
        !is_empty && !options.entry_is_optional && (options.entry.is_some() || syntax.startup != Startup::None);
    let map = MemoryMap::new(syntax, options);
    let order = plan.order;
    let entry = (plan.entry.as_str(), needs_entry);
    let setup =
        layout::Setup { sources: &sources, syntax, options, map: &map, entry, delay_slots: plan.delay_slots, order };
    let mut image = layout::lay_out(&units, &setup, &mut problems);
    if is_empty && !image.extent.has_data_in_text && !options.entry_is_optional {
        problems.report_at(None, Problem::NoInstructions);
    }
    let by_hand =
        units.iter().filter(|unit| unit.role == Role::Program && !unit.is_compiled).flat_map(|unit| &unit.statements);
    let instructions = by_hand.filter(|statement| statement.as_instruction().is_some());
    let mut hand_written: Vec<u32> = instructions.map(|statement| statement.span.file).collect();
    hand_written.dedup();
    drop(units);
    if problems.has_errors() {
        return Err(diagnostics(&sources, problems));
    }

    let (entry, first_own) = match (plan.startup, image.entry) {
        (Startup::Mipsy | Startup::Catch, Some((address, _))) => (map.kernel_text.start, address),
        (Startup::None, Some((address, is_exported))) if plan.starts_at_label(options, is_exported) => {
            (address, address)
        }
        _ => (map.text.start, map.text.start),
    };
    image.extent.uses_top_memory |=
        map.has_top_memory_on_demand && top_memory::frame_is_at_zero(&image.text, first_own);
    let mut layout = map.finish(syntax, options, &image.extent);
    layout.data_is_executable |= plan.runs_its_stack;
    let own_files = || sources.files.iter().filter(|file| !file.is_startup);
    let chosen = match options.display {
        DisplayChoice::Auto => own_files().find_map(|file| display::stated_in(&file.text)),
        DisplayChoice::None => None,
        DisplayChoice::Given(display) => Some(display),
    };
    chosen.into_iter().for_each(|display| memory_map::connect_display(&mut layout, display, options));
    let is_compiled = plan.origins.iter().any(|origin| *origin != Origin::Hand);
    let mut program = Program {
        simulator: syntax.simulator,
        faithful: !syntax.is_union,
        is_compiled,
        executable: None,
        order,
        hand_written,
        could_be_spims: plan.could_be_spims,
        library: library::locate(&mut image.symbols),
        delay_slots: plan.delay_slots,
        layout,
        settings: options.settings.clone(),
        entry,
        text: image.text,
        data: image.data,
        files: file_names,
        places: image.places.into(),
        symbols: image.symbols,
        variables: image.variables.all,
        references: image.variables.references,
    };
    program.settings.is_sliced = program.needs_slices();
    let hints = Hints {
        taken_addresses: image.taken_addresses,
        may_write_text: options.self_modifying || image.extent.has_data_in_text,
        functions: hints::declared_functions(&program),
        wide_integers: image.variables.wide_integers,
        ..Hints::default()
    };
    Ok(Assembly {
        program,
        hints,
        is_order_settled: true,
        reason: plan.reason,
        warnings: diagnostics(&sources, problems),
        undefined: image.undefined,
        vocabulary: Vocabulary {
            syntax: *syntax,
            constants: image.constants.into_iter().rev().collect(),
            equivalences,
        },
        sources,
    })
}
