//! The decisions that come from a first look at the whole program: its dialect, its start-up code,
//! whether it has delay slots, and what it needs of the C library.

use std::collections::BTreeSet;

use mipsc_core::dialect::Simulator;
use mipsc_core::order::ByteOrder;

use crate::compiled::{self, Hooks, Origin};
use crate::dialect::{MARS, Startup, Status, Syntax};
use crate::options::Options;
use crate::problem::{Problem, Problems};
use crate::read::Token;
use crate::source::{Sources, Span};
use crate::statement::{Role, Unit};
use crate::{detect, library, parse};

pub struct Plan {
    /// The syntax of the hand-written files, which also decides the memory map.
    pub syntax: Syntax,
    /// Why that was chosen.
    pub reason: String,
    /// Where each file that the user named comes from.
    pub origins: Vec<Origin>,
    /// Whether the program was taken for MARS's with nothing to rule SPIM out.
    pub could_be_spims: bool,
    pub startup: Startup,
    pub status: Status,
    /// The label that start-up code calls, or that the program may start at.
    pub entry: String,
    /// Whether it starts there even though no option says so.
    prefers_label: bool,
    pub delay_slots: bool,
    pub order: ByteOrder,
    pub runs_its_stack: bool,
    /// The C library's names that the program leaves undefined.
    pub wanted: BTreeSet<String>,
    /// Whether it has constructors, destructors or exit handlers.
    pub has_hooks: bool,
}

/// The files that the user named, parsed and linked.
pub struct Linked<'s> {
    pub units: Vec<Unit<'s>>,
    pub hooks: Hooks<'s>,
}

/// Parses the files that the user named. Compiler output has its own syntax, whatever the rest has.
pub fn parse_files<'s>(
    files: &[Vec<Token>],
    origins: &[Origin],
    syntax: Syntax,
    options: &Options,
    sources: &'s Sources,
    problems: &mut Problems,
) -> Vec<Unit<'s>> {
    let unit = |(number, (tokens, origin)): (usize, (&Vec<Token>, &Origin))| {
        let is_compiled = *origin != Origin::Hand;
        let syntax = if is_compiled { Syntax::compiled() } else { syntax };
        let role = if number == 0 && options.exception_file.is_some() { Role::ExceptionFile } else { Role::Program };
        Unit { statements: parse::parse(tokens, sources, &syntax, problems), syntax, role, is_compiled }
    };
    files.iter().zip(origins).enumerate().map(unit).collect()
}

impl Plan {
    /// Gives `None`, having reported why, if the program is for a machine that mipsc does not run. With the plan come
    /// the statements, if the first look has already read them as the plan would.
    pub fn new<'s>(
        files: &[Vec<Token>],
        sources: &'s Sources,
        first_directive: Option<Span>,
        options: &Options,
        problems: &mut Problems,
    ) -> Option<(Plan, Option<Linked<'s>>)> {
        let mut linked = None;
        let mars_directive = first_directive.map(|span| (span, sources.text(span)));
        let mut plan = Plan {
            syntax: Syntax::compiled(),
            reason: "it is a compiler's output".to_owned(),
            origins: vec![Origin::Hand; files.len()],
            could_be_spims: false,
            startup: Startup::C,
            status: Status::ANY,
            entry: String::new(),
            prefers_label: false,
            delay_slots: options.delay_slots,
            order: options.order.unwrap_or_default(),
            runs_its_stack: false,
            wanted: BTreeSet::new(),
            has_hooks: false,
        };
        if let Some(simulator) = options.dialect.simulator() {
            (plan.syntax, plan.reason) = (Syntax::faithful(simulator), "it was named".to_owned());
            plan.startup = plan.syntax.startup;
            if let Some((span, name)) = mars_directive.filter(|_| !plan.syntax.accepts(MARS)) {
                problems.report(span, Problem::Foreign { what: format!("`{name}`"), simulator });
            }
        } else {
            for (tokens, origin) in files.iter().zip(&mut plan.origins) {
                *origin = compiled::recognise(tokens, sources);
                if let Some((span, problem)) = compiled::refusal(tokens, sources).filter(|_| *origin != Origin::Hand) {
                    problems.report(span, problem);
                    return None;
                }
            }
            linked = plan.survey(files, sources, mars_directive.map(|(_, name)| name), options);
        }
        let defines_start = |tokens: &Vec<Token>| {
            tokens.windows(2).any(|pair| pair[1].is(b':') && sources.text(pair[0].span) == "__start")
        };
        let has_own_startup = plan.startup == Startup::Spim
            && (options.no_startup || options.exception_file.is_some() || files.iter().any(defines_start));
        if has_own_startup {
            (plan.startup, plan.prefers_label) = (Startup::None, true);
        }
        plan.entry = options.entry.as_deref().unwrap_or(if has_own_startup { "__start" } else { "main" }).to_owned();
        Some((plan, linked.filter(|_| !has_own_startup)))
    }

    /// Fills in what `auto` finds out from the statements. Their problems are found again later.
    fn survey<'s>(
        &mut self,
        files: &[Vec<Token>],
        sources: &'s Sources,
        mars_directive: Option<&str>,
        options: &Options,
    ) -> Option<Linked<'s>> {
        // Any dialect's reading of the numbers will do for a first look, and the likeliest may spare a second.
        let syntax = Syntax::union(if mars_directive.is_some() { Simulator::Mars } else { Simulator::Spim });
        let problems = &mut Problems::default();
        let mut units = parse_files(files, &self.origins, syntax, options, sources, problems);
        let entry = options.entry.as_deref().unwrap_or("main");
        if !units.iter().any(|unit| unit.is_compiled && unit.defines(entry)) {
            let detection = detect::detect(&units, sources, mars_directive);
            (self.syntax, self.reason) = (Syntax::union(detection.simulator), detection.reason);
            (self.prefers_label, self.could_be_spims) = (detection.starts_at_main, detection.could_be_spims);
            self.status = detection.status;
            let needs_catch =
                self.syntax.startup == Startup::None && detection.returns_from_main && options.entry.is_none();
            self.startup = if needs_catch { Startup::Catch } else { self.syntax.startup };
        }
        for (unit, origin) in units.iter().zip(&self.origins).filter(|(unit, _)| unit.is_compiled) {
            self.runs_its_stack |= compiled::runs_its_stack(unit);
            self.delay_slots |=
                self.runs_its_stack || compiled::has_filled_slot(&unit.statements, *origin == Origin::Listing);
        }
        let hooks = compiled::link(&mut units, &self.origins, entry, self.delay_slots);
        self.wanted = library::wanted(&mut units);
        let has_hooks =
            !hooks.constructors.is_empty() || !hooks.destructors.is_empty() || self.wanted.contains("atexit");
        if has_hooks && units.iter().any(|unit| unit.defines(entry)) {
            (self.has_hooks, self.startup) = (true, Startup::C);
        }
        let is_final = |unit: &Unit| unit.is_compiled || unit.syntax == self.syntax;
        (problems.found.is_empty() && units.iter().all(is_final)).then_some(Linked { units, hooks })
    }

    pub fn links_library(&self) -> bool {
        self.has_hooks || !self.wanted.is_empty()
    }

    /// Whether a program with no start-up code starts at [`Plan::entry`], and not at its first instruction.
    pub fn starts_at_label(&self, options: &Options, is_exported: bool) -> bool {
        self.prefers_label || (options.entry.is_some() && (is_exported || !options.entry_is_optional))
    }
}
