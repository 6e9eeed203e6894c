//! `--compare`: a profile beside an earlier one.

use std::collections::BTreeMap;
use std::path::Path;

use mipsc_core::program::printable;
use serde::{Deserialize, Serialize};

use crate::error::{Error, shown};
use crate::output::grouped;
use crate::tools::grade::read_text;
use crate::tools::profile::{Named, Report, Tally};
use crate::tools::report::VERSION;

/// What is needed of a JSON report.
#[derive(Deserialize)]
pub struct Earlier {
    version: u32,
    #[serde(flatten)]
    total: Tally,
    routines: Vec<Named>,
    classes: Vec<Named>,
}

#[derive(Serialize)]
pub struct Change {
    name: String,
    before: Tally,
    after: Tally,
}

/// The routines and the classes are in order of how much they changed.
#[derive(Serialize)]
pub struct Comparison {
    total: Change,
    routines: Vec<Change>,
    classes: Vec<Change>,
}

impl Earlier {
    pub fn read(path: &Path) -> Result<Earlier, Error> {
        let wrong =
            |why: String| Error::Usage(format!("{} is not a report of `profile --format json`: {why}", shown(path)));
        let earlier: Earlier = serde_json::from_str(&read_text(path)?).map_err(|error| wrong(error.to_string()))?;
        if earlier.version == VERSION { Ok(earlier) } else { Err(wrong(format!("this mipsc reads version {VERSION}"))) }
    }

    pub fn is_weighted(&self) -> bool {
        self.classes.iter().any(|class| class.tally.cost != class.tally.instructions as f64)
    }

    /// Whether the classes that both ran have the same weights, without which the costs cannot be compared.
    pub fn has_weights_of(&self, report: &Report) -> bool {
        let weight = |class: &Named| class.tally.cost / class.tally.instructions as f64;
        !self
            .classes
            .iter()
            .zip(&report.classes)
            .any(|(old, new)| (weight(old) - weight(new)).abs() > 1e-6 * weight(new))
    }
}

fn changes<'a>(before: &'a [Named], after: impl Iterator<Item = &'a Named>) -> Vec<Change> {
    let mut by_name = BTreeMap::<&str, [Tally; 2]>::new();
    for (side, row) in before.iter().map(|row| (0, row)).chain(after.map(|row| (1, row))) {
        by_name.entry(&row.name).or_default()[side] += row.tally;
    }
    let mut changes: Vec<Change> =
        by_name.into_iter().map(|(name, [before, after])| Change { name: name.to_owned(), before, after }).collect();
    let size = |change: &Change| (change.after.cost - change.before.cost).abs();
    changes.sort_by(|first, second| size(second).total_cmp(&size(first)));
    changes
}

impl Comparison {
    pub fn new(earlier: &Earlier, report: &Report) -> Comparison {
        Comparison {
            total: Change { name: "total".to_owned(), before: earlier.total, after: report.total },
            routines: changes(&earlier.routines, report.routines.iter().map(|routine| &routine.own)),
            classes: changes(&earlier.classes, report.classes.iter()),
        }
    }

    /// It compares costs if the profiles `are_weighted`, and otherwise instructions.
    pub fn text(&self, are_weighted: bool) -> String {
        let row = |change: &Change| {
            let [before, after] = [change.before, change.after]
                .map(|tally| if are_weighted { tally.cost.round() as u64 } else { tally.instructions });
            let share = match (before, after) {
                _ if before == after => String::new(),
                (0, _) => "new".to_owned(),
                (_, 0) => "gone".to_owned(),
                _ => format!("{:+.1}%", 100.0 * (after as f64 / before as f64 - 1.0)),
            };
            let sign = if after > before {
                "+"
            } else if after < before {
                "-"
            } else {
                ""
            };
            let difference = format!("{sign}{}", grouped(after.abs_diff(before)));
            format!(
                "{:>15} {:>15} {difference:>15} {share:>8}  {}\n",
                grouped(before),
                grouped(after),
                printable(&change.name)
            )
        };
        let first = if are_weighted { "cost before" } else { "before" };
        let section = |title: &str, changes: &[Change]| {
            let heading = format!("{first:>15} {:>15} {:>15} {:8}  {title}", "after", "change", "");
            format!("{}\n{}", heading.trim_end(), changes.iter().map(row).collect::<String>())
        };
        [
            section("", std::slice::from_ref(&self.total)),
            section("routine", &self.routines),
            section("class", &self.classes),
        ]
        .join("\n")
    }
}
