//! The passes over a function's IR. None may change a fault, an output or a count.
//!
//! Each pass's file opens with an example: a function on the left, and what the pass makes of it on the right.
//! The tests run those examples, and the further ones in `tests/passes`.

mod bulk_loops;
mod chains;
mod dead_code;
mod dead_stores;
#[cfg(test)]
mod examples;
mod forwarding;
mod halves;
mod hoisting;
mod jump_tables;
mod loop_stores;
mod parameters;
mod ranges;
mod schedule;
mod selects;
mod simplify;
mod singles;
mod slots;
mod strength;
mod threading;
mod write_back;

use crate::error::Error;
use crate::translate::ir::{Function, Mode, Target};
use crate::translate::request::Request;
use ranges::{Reach, Stage};

/// Each pass uncovers work for the others: a forwarded `$ra` folds a return, which removes a
/// join, which keeps more slots available. So some are repeated, up to this many times.
const ROUNDS: usize = 6;
/// Deciding one branch can decide the next only after another walk. A long chain of those is left unfinished.
const TIDYING_ROUNDS: usize = 8;

struct Passes<'a> {
    function: &'a mut Function,
    target: &'a Target<'a>,
    request: &'a Request<'a>,
}

/// General code is seldom run, so it gets only the passes without which it would be very poor.
pub fn optimise(function: &mut Function, target: &Target, request: &Request, is_general: bool) -> Result<(), Error> {
    let mut passes = Passes { function, target, request };
    match (target.mode, is_general) {
        (Mode::Debug, _) => return Ok(()),
        (_, true) => drop(passes.run("simplify", |function, _| simplify::simplify(function))?),
        (_, false) => passes.specialise()?,
    }
    passes.remove_dead_code()?;
    passes.run("write_back", write_back::sink)?;
    passes.remove_dead_code()?;
    passes.run("selects", |function, _| selects::convert_branches(function))?;
    passes.run("schedule", schedule::place)?;
    if !is_general {
        // This adds loops that are hardly ever taken, which would mislead the passes above.
        passes.run("jump_tables", jump_tables::index_directly)?;
    }
    Ok(())
}

impl Passes<'_> {
    fn run<T>(&mut self, name: &'static str, pass: impl FnOnce(&mut Function, &Target) -> T) -> Result<T, Error> {
        let result = pass(self.function, self.target);
        self.request.after_pass(name, self.function).map(|()| result)
    }

    fn specialise(&mut self) -> Result<(), Error> {
        self.run("write_back", write_back::remove_unseen)?;
        self.remove_dead_code()?;
        self.tidy()?;
        for round in 1..=ROUNDS {
            let mut reach = self.find_ranges(Stage::Early)?;
            let has_forwarded = round < ROUNDS
                && self.run("forwarding", |function, target| forwarding::forward(function, target, &reach))?;
            self.tidy()?;
            if !has_forwarded {
                self.run("loop_stores", |function, target| loop_stores::sink(function, target, &mut reach))?;
                self.tidy()?;
                break;
            }
        }
        if self.run("threading", |function, _| threading::thread_jumps(function))? {
            self.tidy()?;
        }
        if self.run("hoisting", hoisting::hoist)? {
            self.tidy()?;
        }
        let reach = self.find_ranges(Stage::Last)?;
        self.tidy()?;
        self.run("write_back", write_back::remove_unseen)?;
        self.remove_dead_code()?;
        self.run("dead_stores", |function, target| dead_stores::remove(function, target, &reach))?;
        self.tidy()?;
        self.remove_dead_code()?;
        if self.run("singles", |function, _| singles::retype(function))? {
            self.tidy()?;
            self.remove_dead_code()?;
        }
        self.run("selects", |function, _| selects::convert_branches(function))?;
        self.tidy()?;
        self.run("hoisting", hoisting::hoist)?;
        self.run("bulk_loops", |function, _| bulk_loops::convert_loops(function))?;
        self.remove_dead_code()?;
        self.run("strength", strength::reduce)?;
        self.run("halves", |function, _| halves::join(function))?;
        self.run("simplify", |function, _| simplify::simplify(function))?;
        self.remove_dead_code()?;
        self.run("chains", |function, _| chains::shorten(function))
    }

    fn find_ranges(&mut self, stage: Stage) -> Result<Reach, Error> {
        self.run("ranges", |function, target| ranges::apply(function, target, stage))
    }

    fn remove_dead_code(&mut self) -> Result<(), Error> {
        self.run("dead_code", |function, _| dead_code::remove(function))
    }

    fn tidy(&mut self) -> Result<(), Error> {
        for _ in 0..TIDYING_ROUNDS {
            self.run("parameters", |function, _| parameters::remove_redundant(function))?;
            if !self.run("simplify", |function, _| simplify::simplify(function))? {
                break;
            }
        }
        Ok(())
    }
}
