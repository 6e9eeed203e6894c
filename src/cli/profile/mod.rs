//! `mipsc profile`: the instructions run, by routine, class and line.

mod callgrind;
mod compare;
mod models;
mod plot;
mod text;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mipsc_assemble::Assembly;
use mipsc_core::host::{Sink, Stream};
use mipsc_core::stop::Stop;
use mipsc_inspect::models::{CacheShape, Models, PredictorShape};
use mipsc_native::host;
use mipsc_native::os::Deferral;
use mipsc_native::process::{self, tell};
use serde::Serialize;

use super::arguments::{LaunchArguments, ProgramArguments, launch};
use crate::error::Error;
use crate::tools::profile::{CLASSES, Profile, Report, Weights, profile};
use crate::{files, output};
use compare::{Comparison, Earlier};

/// Following calls takes the interpreter, so a longer run than this has to ask for it.
const MOST_STEPS_FOLLOWED: u64 = 1 << 24;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    /// For KCachegrind, callgrind_annotate and gprof2dot
    Callgrind,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison>,
}

#[derive(Args)]
pub struct Arguments {
    /// The cost of each class, such as divide=50,multiply=3,jump=1.2,memory=2; the rest cost 1
    #[arg(long, value_name = "CLASS=COST,…", value_parser = parse_weights)]
    weights: Option<Weights>,
    /// Show what has changed since this report of `--format json`
    #[arg(long, value_name = "OLD.json")]
    compare: Option<PathBuf>,
    /// Find the cost with callees however long the run is; that replays it in the interpreter
    #[arg(long)]
    calls: bool,
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
    /// Model a cache, such as blocks=8,words=4,ways=2. More keys: replace=lru|fifo|random, write=back|through,
    /// allocate=yes|no, holds=data|instructions. Repeat it to compare several
    #[arg(long, value_name = "SHAPE", help_heading = "Models", conflicts_with = "compare")]
    cache: Vec<CacheShape>,
    /// Model a branch history table, such as entries=16,bits=2. More keys: scheme=history|counter,
    /// initial=not-taken|taken. Repeat it to compare several
    #[arg(long, value_name = "SHAPE", help_heading = "Models", conflicts_with = "compare")]
    predictor: Vec<PredictorShape>,
    /// Draw the miss rate of each cache and predictor
    #[arg(long, value_name = "FILE.svg", help_heading = "Models")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArguments,
    #[command(flatten)]
    launch: LaunchArguments,
}

fn parse_weights(text: &str) -> Result<Weights, String> {
    let mut weights = [1.0; CLASSES.len()];
    for part in text.split(',') {
        let (name, cost) = part.split_once('=').ok_or_else(|| format!("`{part}` is not CLASS=COST"))?;
        let class = CLASSES
            .iter()
            .position(|class| *class == name.trim())
            .ok_or_else(|| format!("`{name}` is not one of {}", CLASSES.join(", ")))?;
        weights[class] = cost
            .trim()
            .parse()
            .ok()
            .filter(|cost: &f64| (0.0..1e12).contains(cost))
            .ok_or_else(|| format!("`{cost}` is not a cost"))?;
    }
    Ok(weights)
}

impl Arguments {
    fn report(
        &self,
        profile: &Profile,
        assembly: &Assembly,
        models: &Models,
        earlier: Option<Earlier>,
    ) -> Result<(), Error> {
        let (report, is_weighted) = (Report::new(profile, models), self.weights.is_some());
        let has_same_weights = earlier.as_ref().is_none_or(|earlier| earlier.has_weights_of(&report));
        if !has_same_weights {
            tell("warning: the earlier profile had other `--weights`, so only the instructions can be compared\n");
        }
        let compares_costs = has_same_weights && earlier.as_ref().is_some_and(Earlier::is_weighted);
        if let Some(path) = &self.plot {
            files::replace(path, plot::svg(&report)?.as_bytes())?;
        }
        match (self.format, earlier.map(|earlier| Comparison::new(&earlier, &report))) {
            (Format::Text, None) if !report.caches.is_empty() || !report.predictors.is_empty() => {
                output::print(models::text(&report, assembly))
            }
            (Format::Text, None) => output::print(text::text(&report, assembly, is_weighted)),
            (Format::Text, Some(comparison)) => output::print(comparison.text(compares_costs)),
            (Format::Json, comparison) => output::print_json(&Json { report: &report, comparison }),
            (Format::Callgrind, _) => output::print(callgrind::text(profile, is_weighted)),
        }
    }

    pub fn run(self) -> Result<u8, Error> {
        if self.format == Format::Callgrind && self.compare.is_some() {
            return Err(Error::Usage("`--compare` reports as text or as JSON".to_owned()));
        }
        let has_models = !self.cache.is_empty() || !self.predictor.is_empty();
        if self.plot.is_some() && !has_models {
            return Err(Error::Usage("`--plot` draws what `--cache` or `--predictor` finds".to_owned()));
        }
        if self.format == Format::Callgrind && has_models {
            return Err(Error::Usage("`--cache` and `--predictor` report as text or as JSON".to_owned()));
        }
        let earlier = self.compare.as_deref().map(Earlier::read).transpose()?;
        let assembly = self.program.assemble()?;
        self.plot.iter().try_for_each(|path| files::protect_sources(path, &assembly.program.files))?;
        let (launch, mut host) =
            (launch(&self.launch.arguments, &assembly)?, host::standard(&assembly.program.settings));
        // Someone at a keyboard needs to see the prompts.
        host.output.sink = if std::io::stdin().is_terminal() { Sink::Stream(Stream::Errors) } else { Sink::Nowhere };
        let _deferral = Deferral::start();
        let mut profile = profile(&assembly, &launch, host, self.weights.unwrap_or([1.0; _]))?;
        let mut models = Models::new(&assembly.program, &self.cache, &self.predictor, false);
        if has_models && !profile.follow_with(&launch, &mut models)? {
            tell("error: the run was interrupted, so its models have no result\n");
            return Ok(Stop::Interrupted.status());
        }
        if !profile.words.is_empty() {
            let shows_calls = !has_models && (self.format != Format::Text || earlier.is_none());
            if self.calls || self.format == Format::Callgrind || (shows_calls && profile.steps() <= MOST_STEPS_FOLLOWED)
            {
                profile.follow_calls(&launch)?;
            } else if shows_calls {
                tell("note: on a run this long, the cost with callees needs `--calls`, which replays it slowly\n");
            }
            self.report(&profile, &assembly, &models, earlier)?;
        }
        let has_exited = matches!(profile.outcome.stop, Stop::Exit(_));
        let status = process::conclude(&Ok(profile.outcome));
        Ok(if has_exited { 0 } else { status })
    }
}
