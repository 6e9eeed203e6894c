//! The translator: a program and some hints to native code. docs/architecture.md follows a loop through it.
//!
//! ```text
//! Program ─ flow ─▶ graphs ─ lift ─▶ IR ─ optimise ─▶ IR ─ codegen ─▶ code ─ link ─▶ executable
//! ```
//!
//! Each routine becomes a host function, and each call a host call. The code guesses where jumps through registers
//! go, and checks each guess as it runs. After a wrong one it leaves the registers in their homes, and *general* code,
//! which can be entered at any block, goes on until the next call or loop leads back into fast code.
//!
//! How much of the guest's state the code keeps is its [`Style`](ir::Style). A program that is already running can be
//! translated a few functions at a time instead, by [`incremental`].

mod analysis;
mod codegen;
pub mod flow;
pub mod incremental;
pub mod ir;
mod lift;
pub mod link;
mod optimise;
mod parallel;
pub mod request;
mod version;

use std::panic::{AssertUnwindSafe, catch_unwind};

use mipsc_assemble::Assembly;

pub use codegen::{Translation, object_file};
pub use ir::Mode;
pub use request::{Cpu, Goal, Recovery, Request, Text};

use crate::error::Error;
use codegen::Base;
use flow::{Blocks, Frames, Routines};
use ir::{Style, Target};
use version::Translator;

/// A panic here or in Cranelift becomes an error, after which `run` can still interpret.
fn without_panics<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::Internal("the translator failed".to_owned())))
}

pub fn translate(assembly: &Assembly, request: &Request) -> Result<Translation, Error> {
    without_panics(|| match translate_program(assembly, request, Base::best_for(request)) {
        // The x86 pass refuses code of a shape that it does not know. Tests should hear of that, and users need not.
        Err(Error::Internal(_)) if !request.verifies => translate_program(assembly, request, Base::PinnedRegister),
        result => result,
    })
}

fn translate_program(assembly: &Assembly, request: &Request, base: Base) -> Result<Translation, Error> {
    let program = &assembly.program;
    let mut blocks = guessed_blocks(assembly, request);
    let mut translation = Translation::new(blocks.routine_starts(), request, base)?;
    // Without an instruction to start at, or with the sanitizer, the interpreter does everything.
    if blocks.at(program.entry).is_none() || program.settings.sanitize {
        return Ok(translation);
    }
    flow::find_gotos(&mut blocks);
    if request.mode == Mode::Debug {
        flow::flatten_calls(&mut blocks);
    }
    let routines = Routines::new(&blocks);
    let target = target_for(assembly, &blocks, request);
    let translator = Translator { routines: &routines, request };
    if let Some(frames) = proved_frames(&blocks, &target, request) {
        translation.tables.faults_restart = target.faults_resume;
        translation.tables.optimistic =
            Some(translator.add_version(&target.optimistic(), Some(&frames), &mut translation)?);
        if request.goal.recovery == Recovery::Deferred || request.text.is_some() {
            return Ok(translation);
        }
    }
    translation.tables.exact = Some(translator.add_version(&target, None, &mut translation)?);
    Ok(translation)
}

/// The program's blocks, with guesses about where their jumps go.
fn guessed_blocks<'a>(assembly: &'a Assembly, request: &Request) -> Blocks<'a> {
    let mut blocks = Blocks::new(&assembly.program, &assembly.hints);
    flow::guess_targets(&mut blocks);
    request.profile.inspect(|profile| profile.apply(&mut blocks));
    blocks
}

fn may_drop_state(blocks: &Blocks, target: &Target) -> bool {
    target.may_drop_state() && (blocks.program.executable.is_some() || !blocks.needs_interpreter())
}

/// The target for code that can leave and be entered again.
fn target_for<'a>(assembly: &'a Assembly, blocks: &'a Blocks, request: &Request) -> Target<'a> {
    let Assembly { program, hints, .. } = assembly;
    let mut target = Target::new(program, hints, &blocks.ops, request.mode, request.triple);
    // A display is read from memory that the program never loads, and a debugger may read anything.
    target.keeps_state = request.goal.keeps_state || program.layout.display.is_some() || request.mode == Mode::Debug;
    if may_drop_state(blocks, &target) && program.is_wholly_compiled() && !target.faults_resume {
        target.style = Style::Conventional;
        target.evicted = flow::CALLEE_SAVED;
    }
    target
}

/// The proof that optimistic code needs, if the program and the request allow such code.
fn proved_frames(blocks: &Blocks, target: &Target, request: &Request) -> Option<Frames> {
    let is_by_hand = blocks.program.library.is_none() && !blocks.program.is_compiled;
    let is_allowed = is_by_hand && request.goal.recovery != Recovery::Only && may_drop_state(blocks, target);
    is_allowed.then(|| Frames::prove(blocks, target.habits.frame_registers)).flatten()
}
