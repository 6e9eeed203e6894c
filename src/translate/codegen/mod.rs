//! Regions to machine code, through Cranelift. The code needs no relocation, so the same bytes go
//! into an object file or straight into memory.
//!
//! A program is translated up to twice. The *specialised* code runs from its start, and may assume
//! much. If that can leave other than by ending, *general* code is added, which can resume at any
//! block in any state.

mod arithmetic;
mod bulk;
mod control;
mod debug;
mod emit;
mod far_call;
mod listing;
mod object;
mod origins;
mod x86;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use mipsc_native::contract::{Entry, Exit, Line, Tables};
use mipsc_native::dispatch::Native;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use super::request::{Cpu, Request, Text};
pub use object::object_file;

use crate::error::Error;
use crate::translate::flow::{self, Blocks, Graph, Region, Routines};
use crate::translate::ir::lift::{self, Scope};
use crate::translate::ir::{End, Failure, Function, Inst, Mode, Order, Target};
use crate::translate::optimise;
use mipsc_assemble::Assembly;

/// Where each region starts.
const ALIGNMENT: usize = 64;

#[derive(Default)]
pub struct Translation {
    pub code: Vec<u8>,
    pub tables: Tables,
    /// The addresses that start routines, in order.
    pub routines: Vec<u32>,
    pub text: String,
    is_for_debugger: bool,
}

impl Translation {
    /// Makes the code runnable in this process, with the program that it was translated from.
    pub fn load(&self) -> Result<Native, Error> {
        // SAFETY: `translate` made the code and the tables together.
        unsafe { Native::load(&self.code, self.tables.clone()) }
            .map_err(|error| Error::System(format!("cannot make executable memory: {error}")))
    }
}

/// One region's code.
struct Compiled {
    code: Vec<u8>,
    lines: Vec<Line>,
    text: String,
    may_resume_elsewhere: bool,
}

fn internal(error: impl std::fmt::Debug) -> Error {
    Error::Internal(format!("{error:?}"))
}

fn host(cpu: Cpu) -> Result<OwnedTargetIsa, Error> {
    let mut flags = settings::builder();
    // The passes in `optimise` do all that Cranelift's would, and know more.
    flags.set("opt_level", "none").map_err(internal)?;
    flags.set("enable_verifier", if cfg!(any(test, debug_assertions)) { "true" } else { "false" }).map_err(internal)?;
    flags.set("unwind_info", "false").map_err(internal)?;
    let builder = match cpu {
        Cpu::Baseline => isa::lookup(target_lexicon::HOST).map_err(internal)?,
        Cpu::Native => cranelift_native::builder().map_err(internal)?,
    };
    builder.finish(settings::Flags::new(flags)).map_err(internal)
}

/// Whether a function can leave in a way after which the program goes on at an unplanned place.
fn may_resume_elsewhere(function: &Function, target: &Target) -> bool {
    Order::new(function).blocks.into_iter().map(|block| &function.blocks[block]).any(|block| {
        let by_end = match block.end {
            End::Leave(Exit::Jump, address) => {
                function.bits(address).is_none_or(|address| target.program.index_of(address as u32).is_some())
            }
            End::Leave(exit, _) => exit == Exit::Step,
            _ => false,
        };
        by_end
            || block.insts.iter().any(|&value| match function[value].inst {
                Inst::FarCall { .. } | Inst::Guard(_, Failure::Leave(Exit::Step | Exit::General, _)) => true,
                Inst::Guard(_, Failure::Leave(Exit::Service, _)) => target.program.has_handler(),
                // The only guard that jumps is the budget's, after which nothing native runs.
                _ => false,
            })
    })
}

fn compile(
    scope: &Scope,
    isa: &OwnedTargetIsa,
    request: &Request,
    optimise: fn(&mut Function, &Target, &Request) -> Result<(), Error>,
) -> Result<Compiled, Error> {
    request.check_cancellation()?;
    let mut function = lift::lift(scope);
    optimise(&mut function, scope.target, request)?;
    request.check_cancellation()?;
    let (clif, origins) = emit::emit(&function, scope.target, isa.default_call_conv());
    let mut text = if request.text == Some(Text::Clif) {
        listing::annotated(&clif, &origins, scope.target.program)
    } else {
        String::new()
    };
    let mut context = Context::for_function(clif);
    context.set_disasm(request.text == Some(Text::Assembly));
    let compiled = context.compile(&**isa, &mut ControlPlane::default()).map_err(|error| internal(error.inner))?;
    if !compiled.buffer.relocs().is_empty() {
        return Err(internal(compiled.buffer.relocs()));
    }
    text.extend(compiled.vcode.as_deref());
    let mut code = compiled.code_buffer().to_vec();
    origins.overflow_checks(compiled).for_each(|check| x86::fuse_overflow_check(&mut code[check]));
    Ok(Compiled {
        code,
        lines: origins.lines(compiled),
        text,
        may_resume_elsewhere: may_resume_elsewhere(&function, scope.target),
    })
}

/// Maps in parallel if there is more than one item.
fn map_regions(
    regions: &[Region],
    work: impl Fn(&Region) -> Result<Compiled, Error> + Sync,
) -> Result<Vec<Compiled>, Error> {
    let in_order = || regions.iter().map(&work).collect();
    if regions.len() < 2 || cfg!(test) {
        return in_order();
    }
    let in_parallel =
        |pool: &rayon::ThreadPool| pool.install(|| regions.par_iter().with_max_len(1).map(&work).collect());
    rayon::ThreadPoolBuilder::new().build_scoped(|thread| thread.run(), in_parallel).unwrap_or_else(|_| in_order())
}

impl Translation {
    /// Compiles a graph after what is here already, and says whether general code is needed too.
    fn add(
        &mut self,
        mut graph: Graph,
        blocks: &Blocks,
        target: &Target,
        request: &Request,
        optimise: fn(&mut Function, &Target, &Request) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let regions = flow::partition(&mut graph, blocks, request.region_words);
        let graph = &graph;
        let entries = regions.iter().flat_map(|region| region.entries.iter().copied());
        let entry_numbers: FxHashMap<_, _> = entries.zip(self.tables.entries.len() as u32..).collect();
        let (isa, reserve) = (host(request.cpu)?, self.tables.reserve);
        let compiled = map_regions(&regions, |region| {
            compile(
                &Scope { target, blocks, graph, region, entry_numbers: &entry_numbers, reserve },
                &isa,
                request,
                optimise,
            )
        })?;
        for (region, compiled) in regions.iter().zip(&compiled) {
            self.code.resize(self.code.len().next_multiple_of(ALIGNMENT), 0);
            let offset = self.code.len() as u32;
            for (number, &id) in region.entries.iter().enumerate() {
                let word = blocks.all[graph.nodes[id].block].words.start;
                if graph.nodes[id].is_resumable && self.tables.resume[word] == Tables::NO_ENTRY {
                    self.tables.resume[word] = entry_numbers[&id];
                }
                if graph.is_general {
                    self.tables.general[word] = entry_numbers[&id];
                }
                self.tables.entries.push(Entry { offset, number: number as u32 });
            }
            self.tables.lines.extend(compiled.lines.iter().map(|line| Line { offset: offset + line.offset, ..*line }));
            self.code.extend(&compiled.code);
            self.text += &compiled.text;
        }
        Ok(compiled.iter().any(|compiled| compiled.may_resume_elsewhere))
    }
}

/// A panic here or in Cranelift is an error, after which `run` can still interpret.
pub fn translate(assembly: &Assembly, request: &Request) -> Result<Translation, Error> {
    let attempt = std::panic::AssertUnwindSafe(|| translate_all(assembly, request));
    std::panic::catch_unwind(attempt).unwrap_or_else(|_| Err(Error::Internal("the translator failed".to_owned())))
}

fn translate_all(assembly: &Assembly, request: &Request) -> Result<Translation, Error> {
    let (blocks, target) = (Blocks::new(assembly), Target::new(assembly, request.mode));
    let (routines, program) = (Routines::new(&blocks), &assembly.program);
    let mut translation = Translation {
        routines: routines.starts(),
        is_for_debugger: request.mode == Mode::Debug,
        ..Translation::default()
    };
    // Without an instruction to start at, or with the sanitizer, it is all the interpreter's.
    if blocks.at(program.entry).is_none() || program.settings.sanitize {
        return Ok(translation);
    }
    // No path without a cycle is longer than its region, and a check may wait for a block's end.
    translation.tables.reserve = program.settings.max_steps.map_or(0, |_| request.region_words as u64 + 512);
    translation.tables.resume = vec![Tables::NO_ENTRY; program.text.len()];
    translation.tables.general = translation.tables.resume.clone();
    let needs_general = request.mode == Mode::Debug
        || translation.add(Graph::specialised(&routines), &blocks, &target, request, optimise::optimise)?;
    if needs_general || request.resumes {
        let (graph, target) = (Graph::general(&routines), target.without_assumptions());
        translation.add(graph, &blocks, &target, request, optimise::optimise_lightly)?;
    }
    Ok(translation)
}
