//! Decides which simulator a program was written for.
//!
//! All three start as candidates. Whatever a simulator could not assemble, start or serve rules it
//! out. Habits of style then choose among those that are left. docs/dialects.md lists the rules.

mod evidence;
mod result;
mod survey;

use mipsc_core::dialect::Simulator;

use crate::dialect::{EVERY, MARS, MIPSY, SPIM, Status};
use crate::source::Sources;
use crate::statement::{Body, Name, Statement, Unit};
use evidence::Candidates;
use result::Results;
use survey::Survey;

pub struct Detection {
    pub simulator: Simulator,
    pub reason: String,
    /// Whether the program was taken for MARS's with nothing to rule SPIM out.
    pub could_be_spims: bool,
    /// Whether it works in MARS only with the setting that starts at `main`.
    pub starts_at_main: bool,
    /// Whether it starts at a `main` that returns, although nothing in it calls `main`.
    pub returns_from_main: bool,
    /// When what `main` returns counts as its exit status.
    pub status: Status,
}

/// `mars_directive` is the first `.macro`, `.eqv` or `.include`.
pub fn detect(units: &[Unit], sources: &Sources, mars_directive: Option<&str>) -> Detection {
    let survey = Survey::new(units);
    let main = survey.label("main");
    let (from_main, from_first) = (main.map(|main| survey.walk(main)).unwrap_or_default(), survey.walk(0));
    let is_bypassed = main.is_some_and(|main| !survey.leads_to(main, &from_first));
    let starts_at_main = is_bypassed && !from_first.returns.is_empty();
    let main_returns = !from_main.returns.is_empty();

    let mut candidates = Candidates { set: EVERY, reason: None };
    let mut rule = |holds: bool, owners: u8, reason: &str| {
        candidates.keep(if holds { owners } else { EVERY }, || reason.to_owned())
    };
    rule(mars_directive.is_some(), MARS, &format!("it uses `{}`", mars_directive.unwrap_or_default()));
    rule(survey.services().any(|number| number >= 30), MARS, "it uses a service that only MARS has");
    rule(units.iter().any(|unit| unit.defines("__start")), SPIM, "it defines `__start`");
    rule(main.is_none(), MARS, "it has no `main`");
    evidence::by_syntax(&mut candidates, &survey, units, sources);
    evidence::by_services(&mut candidates, &survey);
    let mut rule = |holds: bool, owners: u8, reason: &str| {
        candidates.keep(if holds { owners } else { EVERY }, || reason.to_owned())
    };
    rule(main_returns, SPIM | MIPSY, "`main` returns");
    rule(is_bypassed, SPIM | MIPSY, "the first instruction does not lead to `main`");
    rule(survey.leaves_length_unset(), SPIM, "it reads a line without giving its length");
    let may_be_mipsys = candidates.set & MIPSY != 0;
    let spim_is_possible = candidates.set & SPIM != 0;

    // What follows is only likely.
    let mut rule = |holds: bool, owners: u8, reason: &str| {
        candidates.keep(if holds { owners } else { EVERY }, || reason.to_owned())
    };
    let is_dot_s = sources.files.iter().all(|file| file.name.to_ascii_lowercase().ends_with(".s"));
    let has_mipsys_labels = survey.labels.keys().any(|name: &Name| name.text.starts_with("main__"));
    let is_spims = |statement: &Statement| {
        matches!(statement.body, Body::Directive(..))
            && [".set", ".ent", ".end", ".rdata", ".frame"].contains(&sources.text(statement.span))
    };
    rule(
        units.iter().flat_map(|unit| &unit.statements).any(is_spims),
        SPIM,
        "it uses a directive that only SPIM heeds",
    );
    rule(!is_dot_s, MARS | SPIM, "its name does not end in `.s`");
    rule(has_mipsys_labels, MIPSY, "its labels are named as mipsy's course names them");
    rule(!survey.exported.is_empty(), MARS | SPIM, "it uses `.globl`");
    rule(from_main.runs_off_the_end, MARS, "it runs past its last instruction");
    // Those who write for mipsy are taught to return 0.
    let results = Results::at(&survey, if may_be_mipsys { &from_main.returns } else { &[] });
    rule(results.is_always_left_over(), SPIM, "`main` returns without setting a result");
    rule(main_returns, MIPSY, "`main` returns, and nothing is `.globl`");
    rule(true, MARS, "nothing points to another simulator");
    rule(true, SPIM, "nothing points to mipsy");

    let simulator = Simulator::ALL.into_iter().find(|&simulator| candidates.set >> simulator as u8 & 1 != 0);
    let simulator = simulator.unwrap_or(Simulator::Mars);
    Detection {
        simulator,
        reason: candidates.reason.unwrap_or_default(),
        could_be_spims: simulator == Simulator::Mars && spim_is_possible,
        starts_at_main,
        status: results.status(),
        returns_from_main: main_returns
            && main.is_some_and(|main| !survey.is_called(main) && (main == 0 || starts_at_main)),
    }
}
