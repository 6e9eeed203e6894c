//! What `main` has in `$v0` when it returns: a value that it means as its result, or what a service left there.

use std::collections::BTreeSet;

use mipsc_core::isa::Reg;
use mipsc_core::services;
use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::Survey;
use crate::dialect::Status;
use crate::mnemonics::is_jump;

/// The values that may be in `$v0` at a return, with `None` for one that is not a constant.
#[derive(Default)]
pub struct Results {
    meant: BTreeSet<Option<u32>>,
    left_over: BTreeSet<Option<u32>>,
}

/// For each instruction, those that can run just before it. A routine is taken to return to all its callers, and
/// `None` stands for one that is not known.
fn predecessors(survey: &Survey) -> FxHashMap<usize, Vec<Option<usize>>> {
    let mut before = FxHashMap::<usize, Vec<Option<usize>>>::default();
    let mut returns = FxHashMap::default();
    for (position, &(mnemonic, operands)) in survey.instructions.iter().enumerate() {
        let target = survey.target(operands).filter(|_| is_jump(mnemonic));
        target.into_iter().for_each(|target| before.entry(target).or_default().push(Some(position)));
        let next = before.entry(position + 1).or_default();
        match (mnemonic, target) {
            ("jal" | "bal", Some(routine)) => next.extend(
                returns.entry(routine).or_insert_with(|| survey.walk(routine).returns).iter().copied().map(Some),
            ),
            ("jal" | "jalr", _) => next.push(None),
            _ => next.extend(survey.goes_on(position).then_some(Some(position))),
        }
    }
    before
}

fn sets_v0(survey: &Survey, position: usize) -> bool {
    let (mnemonic, operands) = survey.instructions[position];
    let only_reads = is_jump(mnemonic)
        || ["sb", "sh", "sw", "swl", "swr", "sd", "usw", "ush", "push", "mult", "multu"].contains(&mnemonic)
        || mnemonic.starts_with("mt")
        || mnemonic.starts_with("div") && operands.len() == 2;
    !only_reads && operands.first().and_then(|first| first.register()) == Some(Reg::V0)
}

impl Results {
    /// Follows control backwards from the `returns` to whatever last concerned `$v0`.
    pub fn at(survey: &Survey, returns: &[usize]) -> Results {
        let before = if returns.is_empty() { FxHashMap::default() } else { predecessors(survey) };
        let mut results = Results::default();
        let mut pending: Vec<Option<usize>> = returns.iter().copied().map(Some).collect();
        let mut visited = FxHashSet::default();
        while let Some(position) = pending.pop() {
            match position {
                _ if !visited.insert(position) => {}
                None => _ = results.meant.insert(None),
                Some(position) if survey.instructions[position].0 == "syscall" => {
                    let keeps_number =
                        |number: &u32| services::find(*number).is_some_and(|found| !found.writes.contains(Reg::V0));
                    results.left_over.insert(survey.service(position).filter(keeps_number));
                }
                Some(position) if sets_v0(survey, position) => _ = results.meant.insert(survey.constant(position)),
                Some(position) => pending.extend(before.get(&position).into_iter().flatten()),
            }
        }
        results
    }

    pub fn is_always_left_over(&self) -> bool {
        self.meant.is_empty() && !self.left_over.is_empty()
    }

    /// How start-up code tells the two apart, where one return is reached in both ways.
    pub fn status(&self) -> Status {
        if self.left_over.is_empty() || self.meant.contains(&None) {
            Status::Unless(self.left_over.difference(&self.meant).flatten().copied().collect())
        } else {
            Status::OnlyOf(self.meant.iter().flatten().copied().collect())
        }
    }
}
