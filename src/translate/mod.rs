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
//! How much of the guest's state the code keeps is its [`Style`](ir::Style).

mod analysis;
mod codegen;
pub mod flow;
pub mod ir;
mod lift;
pub mod link;
mod optimise;
mod parallel;
pub mod request;
mod version;

use std::panic::{AssertUnwindSafe, catch_unwind};

use mipsc_assemble::{Assembly, Hints};
use mipsc_core::program::Program;

pub use codegen::{Translation, object_file};
pub use ir::Mode;
pub use request::{Cpu, Goal, Recovery, Request, Text};

use crate::error::Error;
use codegen::Base;
use flow::{Blocks, Frames, Routines};
use ir::{Style, Target};
use version::Translator;

/// A panic here or in Cranelift becomes an error, after which `run` can still interpret.
pub fn translate(assembly: &Assembly, request: &Request) -> Result<Translation, Error> {
    let Assembly { program, hints, .. } = assembly;
    let attempt = || match translate_program(program, hints, request, Base::best_for(request)) {
        // The x86 pass refuses code of a shape that it does not know. Tests should hear of that, and users need not.
        Err(Error::Internal(_)) if !request.verifies => {
            translate_program(program, hints, request, Base::PinnedRegister)
        }
        result => result,
    };
    catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| Err(Error::Internal("the translator failed".to_owned())))
}

fn translate_program(program: &Program, hints: &Hints, request: &Request, base: Base) -> Result<Translation, Error> {
    let mut blocks = Blocks::new(program, hints);
    flow::guess_targets(&mut blocks);
    request.jumps.inspect(|jumps| blocks.learn_from(jumps));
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
    let mut target = Target::new(program, hints, &blocks.ops, request.mode, request.triple);
    // A display is read from memory that the program never loads, and a debugger may read anything.
    target.keeps_state = request.goal.keeps_state || program.layout.display.is_some() || request.mode == Mode::Debug;
    let may_drop_state = target.may_drop_state() && (program.executable.is_some() || !blocks.needs_interpreter());
    if may_drop_state && program.is_wholly_compiled() && !target.faults_resume {
        target.style = Style::Conventional;
        target.evicted = flow::CALLEE_SAVED;
    }
    let translator = Translator { routines: &routines, request };
    let may_be_optimistic =
        may_drop_state && request.goal.recovery != Recovery::Only && program.library.is_none() && !program.is_compiled;
    if let Some(frames) = may_be_optimistic.then(|| Frames::prove(&blocks, target.habits.frame_registers)).flatten() {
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
