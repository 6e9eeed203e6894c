//! The translator: an assembled program to native code. docs/architecture.md follows a loop through it.
//!
//! ```text
//! Program ─ flow ─▶ graph, in regions ─ lift ─▶ IR ─ optimise ─▶ IR ─ codegen ─▶ code ─ link ─▶ executable
//! ```
//!
//! A program is translated up to twice. *Specialised* code runs from its start, and rests on guesses: where
//! jumps go, and that `$sp` stays on the stack. *General* code guesses nothing and can be entered at any block,
//! so it takes over when a guess proves wrong.
//!
//! Specialised code is *exact* if it leaves every register and all of memory right for that handover. Where the
//! caller allows, it is *optimistic* instead: it keeps only what its expected paths read, and a wrong guess makes
//! the run start again, replaying its input and repeating none of its output.

mod analysis;
mod codegen;
pub mod flow;
pub mod ir;
mod lift;
pub mod link;
mod optimise;
pub mod request;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use mipsc_assemble::Assembly;
use mipsc_core::isa::RegSet;
use mipsc_native::contract::Style;
use rayon::prelude::*;

pub use codegen::{Translation, object_file};
pub use ir::Mode;
pub use request::{Cpu, Request, Text};

use crate::error::Error;
use codegen::Compiled;
use flow::{Blocks, Constants, Graph, Region, Routines};
use ir::Target;

/// A panic here or in Cranelift becomes an error, after which `run` can still interpret.
pub fn translate(assembly: &Assembly, request: &Request) -> Result<Translation, Error> {
    catch_unwind(AssertUnwindSafe(|| translate_program(assembly, request)))
        .unwrap_or_else(|_| Err(Error::Internal("the translator failed".to_owned())))
}

fn translate_program(assembly: &Assembly, request: &Request) -> Result<Translation, Error> {
    let (program, mut blocks) = (&assembly.program, Blocks::new(assembly));
    flow::guess_targets(&mut blocks, assembly);
    request.jumps.inspect(|jumps| blocks.learn_from(jumps));
    let (routines, exact) =
        (Routines::new(&blocks), Target::new(assembly, &blocks.ops, request.mode).on(request.triple));
    // A run in slices leaves and comes back at any block, and a display is read from memory that the program never loads.
    let resumes = request.resumes || program.settings.is_sliced;
    let keeps_state = request.keeps_state || program.layout.display.is_some();
    let may_be_optimistic = !keeps_state && !resumes && !blocks.needs_interpreter();
    let target = exact.optimistic(assembly).filter(|_| may_be_optimistic).unwrap_or(exact);
    let mut translation = Translation::new(program, routines.starts(), request)?;
    // Without an instruction to start at, or with the sanitizer, the interpreter does everything.
    if blocks.at(program.entry).is_none() || program.settings.sanitize {
        return Ok(translation);
    }
    if target.is_optimistic {
        translation.tables.style = if exact.faults_resume { Style::Unchecked } else { Style::Optimistic };
    }
    let mut needs_general = true;
    if request.mode != Mode::Debug {
        let mut graph = Graph::specialised(&routines);
        request.after_graph_step("cloning", &mut graph)?;
        flow::rotate(&mut graph, &routines);
        request.after_graph_step("rotation", &mut graph)?;
        flow::unroll(&mut graph, &blocks);
        request.after_graph_step("unrolling", &mut graph)?;
        needs_general = translate_graph(graph, &routines, &target, request, &mut translation)?;
        needs_general &= !(target.is_optimistic && request.has_fallback);
    }
    if (needs_general || resumes) && request.text != Some(Text::Blocks) {
        translate_graph(Graph::general(&routines), &routines, &exact.without_assumptions(), request, &mut translation)?;
    }
    Ok(translation)
}

/// Adds a graph's code to the translation, and says whether that code may need general code to take over.
fn translate_graph(
    mut graph: Graph,
    routines: &Routines,
    target: &Target,
    request: &Request,
    translation: &mut Translation,
) -> Result<bool, Error> {
    let regions = flow::partition(&mut graph, routines, request.region_words);
    request.after_graph_step("regions", &mut graph)?;
    let (graph, blocks) = (&graph, routines.blocks);
    if request.text == Some(Text::Blocks) {
        translation.text += &flow::describe(blocks, graph, &regions);
        return Ok(false);
    }
    let needed = if target.is_optimistic {
        flow::needed_outside(graph, blocks, &regions)
    } else {
        vec![RegSet::ALL; regions.len()]
    };
    let trusts_conventions = target.is_optimistic && target.program.is_compiled;
    let constants = &if trusts_conventions { Constants::guess(routines) } else { Constants::default() };
    let (entry_numbers, reserve) = (&translation.number_entries(&regions), translation.tables.reserve);
    let compiled = in_parallel(&regions, |number, region| {
        request.check_cancellation()?;
        let needed_outside = needed[number];
        let scope = lift::Scope { target, blocks, constants, graph, region, entry_numbers, reserve, needed_outside };
        let mut function = lift::lift(&scope);
        request.after_pass("lift", &mut function)?;
        optimise::optimise(&mut function, target, request, graph.is_general)?;
        translation.compile(&function, target, request)
    })?;
    regions.iter().zip(&compiled).for_each(|(region, compiled)| translation.append(blocks, graph, region, compiled));
    Ok(compiled.iter().any(|compiled| compiled.may_need_general_code))
}

/// Compiles regions on all processors. No thread outlives the call.
fn in_parallel(
    regions: &[Region],
    compile: impl Fn(usize, &Region) -> Result<Compiled, Error> + Sync,
) -> Result<Vec<Compiled>, Error> {
    let numbered = |(number, region)| compile(number, region);
    let in_order = || regions.iter().enumerate().map(numbered).collect();
    if regions.len() < 2 {
        return in_order();
    }
    let on_pool = |pool: rayon::ThreadPool| {
        pool.install(|| regions.par_iter().enumerate().with_max_len(1).map(numbered).collect())
    };
    // Rayon does not wait for its threads to be gone, and Wine can lose the exit status of a process that does not.
    let mut threads = Vec::new();
    let start = |worker: rayon::ThreadBuilder| thread::Builder::new().spawn(|| worker.run()).map(|it| threads.push(it));
    let compiled = rayon::ThreadPoolBuilder::new().spawn_handler(start).build().map_or_else(|_| in_order(), on_pool);
    threads.into_iter().for_each(|thread| _ = thread.join());
    compiled
}
