//! The search for mistakes before a program runs.
//!
//! Each routine is walked on its own, with a summary standing for each routine that it calls. A summary starts by
//! saying that its routine never returns, and a routine is walked again whenever the summary of one that it calls
//! changes. What the last walk of each routine found is reported.

mod json;
mod state;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use mipsc_assemble::Assembly;
use mipsc_core::isa::{Op, Reg};
use mipsc_core::mistakes::Survey;
use mipsc_core::warning::{Check, Shown, Warning};

use crate::blocks::Blocks;
use walk::{Summary, Walk};

/// The analysis gives up after this many visits for each block, so that it never delays a run for long.
const VISITS_PER_BLOCK: usize = 24;

/// Whether an instruction's only effect is to put a value in `$zero`. The many ways to write a `nop` are not counted.
fn writes_zero(op: Op) -> bool {
    match op {
        Op::Alu { dest: Reg::ZERO, .. } | Op::Move { dest: Reg::ZERO, .. } => {
            !op.usage().reads.is_empty() || mipsc_core::mistakes::constant(op).is_some_and(|value| value != 0)
        }
        Op::Load { dest: Reg::ZERO, .. } => true,
        _ => false,
    }
}

fn writes_to_zero<'a>(survey: &'a Survey) -> impl Iterator<Item = Warning> + 'a {
    let words = survey.program.text.iter().zip(&survey.words);
    // `ld $ra` loads a pair of registers, and the second of them is `$zero`.
    let is_second_half = |address: u32| matches!(survey.at(address.wrapping_sub(4)), Some(word) if matches!(word.op, Op::Load { dest: Reg::RA, .. }));
    // Data in the text segment may look like any instruction.
    words
        .filter(move |(word, facts)| {
            writes_zero(facts.op) && survey.variable_at(word.address).is_none() && !is_second_half(word.address)
        })
        .filter_map(|(word, _)| {
            let warning = Warning::at(
                survey.program,
                word.address,
                Check::WriteToZero,
                "this writes to $zero, which is always 0, so it has no effect",
            )?;
            Some(warning.tip("the register that gets the result comes first"))
        })
}

/// The routine that the start-up code calls, if the program has start-up code.
fn called_by_startup(survey: &Survey) -> Option<u32> {
    let program = survey.program;
    let is_users = |address: &u32| survey.at(*address).is_some() && !program.is_startup(*address);
    let startup = (program.entry..).step_by(4).take_while(|&address| program.is_startup(address));
    let target = |address: u32| match survey.at(address)?.op {
        Op::Branch { target, .. } => Some(target),
        _ => {
            program.references.iter().find(|reference| reference.word == Some(address)).map(|reference| reference.label)
        }
    };
    startup.filter_map(target).find(is_users)
}

fn walk_routines(survey: &Survey, blocks: &Blocks) -> Option<Vec<Warning>> {
    let main = called_by_startup(survey);
    let (mut summaries, mut callers) = (BTreeMap::<u32, Summary>::new(), BTreeMap::<u32, BTreeSet<u32>>::new());
    let (mut waiting, mut found) = (vec![main.unwrap_or(survey.program.entry)], BTreeMap::new());
    let mut visits = VISITS_PER_BLOCK * blocks.all.len() + 1000;
    while let Some(routine) = waiting.pop() {
        let walk = Walk::through(survey, blocks, &summaries, routine, main == Some(routine), &mut visits)?;
        let (summary, callees, warnings) = walk.finish();
        found.insert(routine, warnings);
        if summaries.insert(routine, summary) != Some(summary) {
            // Callers go underneath, so that each is walked once for many changes.
            let stale: Vec<u32> = callers
                .get(&routine)
                .into_iter()
                .flatten()
                .copied()
                .filter(|caller| !waiting.contains(caller))
                .collect();
            waiting.splice(0..0, stale);
        }
        for callee in callees {
            if callers.entry(callee).or_default().insert(routine) && !summaries.contains_key(&callee) {
                waiting.push(callee);
            }
        }
    }
    Some(found.into_values().flatten().collect())
}

/// The warnings to show before a run, in order, with those that the user has turned off left out.
pub fn warnings(assembly: &Assembly) -> Vec<Warning> {
    let program = &assembly.program;
    if program.is_compiled || program.settings.no_warnings {
        return Vec::new();
    }
    let survey = Survey::new(program);
    let mut found: Vec<Warning> = writes_to_zero(&survey).collect();
    // Data that comes before any instruction is what a missing `.data` leaves.
    let first = program.text.iter().find(|word| !program.is_startup(word.address));
    found.extend(first.and_then(|word| survey.data_as_code(word.address)));
    found.extend(walk_routines(&survey, &Blocks::new(&assembly.program, &assembly.hints)).unwrap_or_default());
    found.sort_by_key(|warning| warning.place);
    let mut shown = Shown::default();
    found.retain(|warning| shown.admit(program, warning));
    found
}

pub fn warnings_as_json(assembly: &Assembly) -> Vec<serde_json::Value> {
    warnings(assembly).iter().map(|warning| json::warning_as_json(assembly, warning)).collect()
}
