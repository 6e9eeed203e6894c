//! The passes over a region's [`Function`]. None may change a fault, an output or a count.

mod array_stores;
mod bulk_loops;
mod dead_code;
mod dead_stores;
mod forwarding;
mod loop_stores;
mod parameters;
mod ranges;
mod schedule;
mod selects;
mod simplify;
mod slots;
mod write_back;

use crate::error::Error;
use crate::translate::ir::{Function, Mode, Target};
use crate::translate::request::Request;

/// Each pass uncovers work for the others: a forwarded `$ra` folds a return, which removes a
/// join, which keeps more slots available.
const ROUNDS: usize = 6;

pub fn optimise(function: &mut Function, target: &Target, request: &Request) -> Result<(), Error> {
    tidy(function);
    for round in 1..=ROUNDS {
        request.check_cancellation()?;
        let mut reach = ranges::apply(function, target, ranges::Stage::Early);
        if array_stores::guard(function, target, &reach) {
            reach = ranges::apply(function, target, ranges::Stage::Early);
        }
        let is_last = round == ROUNDS || !forwarding::forward(function, target, &reach);
        tidy(function);
        if is_last {
            loop_stores::sink(function, target, &mut reach);
            tidy(function);
            break;
        }
    }
    let reach = ranges::apply(function, target, ranges::Stage::Last);
    tidy(function);
    dead_code::remove(function);
    dead_stores::remove(function, &reach);
    bulk_loops::convert_loops(function);
    finish(function, target);
    Ok(())
}

/// The least that gives reasonable code, for code that is seldom run or is to be debugged.
pub fn optimise_lightly(function: &mut Function, target: &Target, _: &Request) -> Result<(), Error> {
    if target.mode != Mode::Debug {
        simplify::simplify(function);
        finish(function, target);
    }
    Ok(())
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
    selects::convert_branches(function);
    schedule::place(function, target);
}
