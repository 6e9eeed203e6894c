//! The passes over a region's [`Function`]. None may change a fault, an output or a count.

mod dead_code;
pub mod fold;
mod forwarding;
mod parameters;
mod ranges;
mod simplify;
mod write_back;

use crate::ir::{Function, Mode, Target};

/// Each pass uncovers work for the others: a forwarded `$ra` folds a return, which removes a
/// join, which keeps more slots available.
const ROUNDS: usize = 3;

pub fn optimise(function: &mut Function, target: &Target) {
    tidy(function);
    for _ in 0..ROUNDS {
        let reach = ranges::apply(function, target, ranges::Stage::Early);
        let has_forwarded = forwarding::forward(function, target, &reach);
        tidy(function);
        if !has_forwarded {
            break;
        }
    }
    ranges::apply(function, target, ranges::Stage::Last);
    tidy(function);
    finish(function, target);
}

/// The least that gives reasonable code, for code that is seldom run or is to be debugged.
pub fn optimise_lightly(function: &mut Function, target: &Target) {
    if target.mode != Mode::Debug {
        simplify::simplify(function);
        finish(function, target);
    }
}

fn tidy(function: &mut Function) {
    parameters::remove_redundant(function);
    while simplify::simplify(function) {
        parameters::remove_redundant(function);
    }
}

fn finish(function: &mut Function, target: &Target) {
    dead_code::remove(function);
    write_back::sink(function, target);
    dead_code::remove(function);
}
