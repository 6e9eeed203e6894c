//! What the runs on one input came to.

use std::fmt::Write;

use mipsc_core::program::printable;

use super::histogram::{Bin, bins};
use crate::output::grouped;
use crate::tools::sweep::{Reading, Record, Sample, Source, Statistic};

const MOST_BINS: usize = 12;
const LONGEST_BAR: usize = 40;
const MOST_FAILURES_SHOWN: usize = 20;

pub struct Summary<'a> {
    /// The `--input`, if it was one.
    pub input: Option<&'a str>,
    statistics: &'a [Statistic],
    /// One for each statistic.
    pub samples: Vec<Sample>,
    pub runs: u64,
    failed: u64,
    failures: Vec<String>,
    first_output: Option<Vec<u8>>,
    outputs_differ: bool,
}

fn histogram(sample: &Sample) -> String {
    let bins = bins(&sample.values, MOST_BINS);
    let (width, tallest) =
        bins.iter().fold((0, 1), |(width, tallest), bin| (bin.label.len().max(width), bin.count.max(tallest)));
    let bar = |Bin { label, count, .. }: &Bin| {
        let bar = "#".repeat((count * LONGEST_BAR).div_ceil(tallest));
        format!("  {label:>width$}  {bar:<LONGEST_BAR$}  {}\n", grouped(*count as u64))
    };
    bins.iter().map(bar).collect()
}

/// Enough decimals to show two digits of the interval's width.
pub fn decimals(sample: &Sample) -> usize {
    let margin = sample.margin().filter(|margin| *margin > 0.0);
    margin.map_or(4, |margin| (1.0 - margin.log10().floor()).clamp(4.0, 15.0) as usize)
}

fn figures(sample: &Sample, is_ratio: bool) -> String {
    let (mean, margin, values) = (sample.mean(), sample.margin(), || sample.values.iter().copied());
    let Some((least, greatest)) = values().reduce(f64::min).zip(values().reduce(f64::max)) else {
        return String::new();
    };
    let decimals = decimals(sample);
    let interval =
        |margin: f64| format!("95 % interval  {:.decimals$} to {:.decimals$}\n", mean - margin, mean + margin);
    let interval = margin.map(interval).unwrap_or_default();
    match is_ratio {
        true if !mean.is_finite() => String::new(),
        true => format!("ratio          {mean:.decimals$}\n{interval}"),
        false => format!("mean           {mean:.decimals$}\n{interval}range          {least} to {greatest}\n"),
    }
}

impl<'a> Summary<'a> {
    pub fn new(input: Option<&'a str>, statistics: &'a [Statistic]) -> Summary<'a> {
        let samples = vec![Sample::default(); statistics.len()];
        Summary {
            input,
            statistics,
            samples,
            runs: 0,
            failed: 0,
            failures: Vec::new(),
            first_output: None,
            outputs_differ: false,
        }
    }

    pub fn add(&mut self, seed: i64, record: &Record, readings: &[Option<Reading>]) {
        self.runs += 1;
        if record.status != 0 {
            self.failed += 1;
            let error = record.error.as_ref().map(|error| format!(", {error}")).unwrap_or_default();
            let is_shown = self.failures.len() < MOST_FAILURES_SHOWN;
            self.failures.extend(is_shown.then(|| format!("  seed {seed}: status {}{error}\n", record.status)));
            return;
        }
        self.outputs_differ |= *self.first_output.get_or_insert_with(|| record.output.clone()) != record.output;
        for ((sample, statistic), reading) in self.samples.iter_mut().zip(self.statistics).zip(readings) {
            match (&statistic.source, reading) {
                (&Source::Ratio(parts), _) if let [Some(over), Some(under)] = parts.map(|part| readings[part]) => {
                    sample.add_ratio([over.value, under.value])
                }
                (_, Some(reading)) => sample.add(*reading),
                _ => {}
            }
        }
    }

    /// Whether each statistic that has a precision and any values has at least `fewest`, and an interval within that.
    pub fn is_within(&self, precisions: &[Option<f64>], fewest: usize) -> bool {
        let is_within = |sample: &Sample, precision: f64| {
            sample.count >= fewest && sample.margin().is_some_and(|margin| margin <= precision)
        };
        let mut aims = self.samples.iter().zip(precisions).filter(|(sample, _)| !sample.values.is_empty());
        aims.all(|(sample, precision)| precision.is_none_or(|precision| is_within(sample, precision)))
    }

    /// About how many runs the precisions will take. An interval shrinks with the square root of their number.
    pub fn runs_needed(&self, precisions: &[Option<f64>]) -> u64 {
        let factor = |(sample, precision): (&Sample, &Option<f64>)| Some((sample.margin()? / (*precision)?).powi(2));
        (self.runs as f64 * self.samples.iter().zip(precisions).filter_map(factor).fold(1.0, f64::max)) as u64
    }

    /// The last statistic so far, for a progress bar.
    pub fn latest(&self) -> Option<String> {
        let (statistic, sample) = self.statistics.iter().zip(&self.samples).next_back()?;
        let name = if statistic.name.is_empty() { "mean".to_owned() } else { printable(&statistic.name) };
        Some(format!("; {name} {:.2$} ± {:.2$}", sample.mean(), sample.margin()?, decimals(sample)))
    }

    pub fn text(&self, has_histograms: bool) -> String {
        let mut text = self.input.map(|input| format!("input          {}\n", printable(input))).unwrap_or_default();
        let _ = writeln!(text, "runs           {}", grouped(self.runs));
        for (statistic, sample) in self.statistics.iter().zip(&self.samples) {
            text.extend(
                (!statistic.name.is_empty()).then(|| format!("statistic      {}\n", printable(&statistic.name))),
            );
            let is_ratio = matches!(statistic.source, Source::Ratio(_));
            text += &figures(sample, is_ratio);
            text.extend(
                (has_histograms && !is_ratio && !sample.values.is_empty())
                    .then(|| format!("\n{}\n", histogram(sample))),
            );
            let missing = self.runs - self.failed - sample.count as u64;
            text.extend((missing > 0).then(|| format!("no number      {}\n", grouped(missing))));
        }
        let _ = write!(text, "failed         {}\n{}", grouped(self.failed), self.failures.concat());
        text.extend(
            (self.failed > self.failures.len() as u64).then_some("  and more; `--format csv` lists them all\n"),
        );
        text
    }

    /// The reasons not to trust the figures.
    pub fn doubts(&self, precisions: &[Option<f64>]) -> Vec<String> {
        let mut doubts = Vec::new();
        if self.runs - self.failed > 1 && !self.outputs_differ {
            let why = "the program seeds itself, draws no random numbers, or rounds the differences away";
            doubts.push(format!("every seed gave the same output: {why}"));
        }
        for ((statistic, sample), &precision) in self.statistics.iter().zip(&self.samples).zip(precisions) {
            let what = if !statistic.name.is_empty() {
                format!("`{}`", printable(&statistic.name))
            } else {
                "the number".to_owned()
            };
            match (sample.margin().map(|margin| (margin, sample.unit.unwrap_or(0.0))), precision) {
                _ if sample.count > 0 && !sample.mean().is_finite() => {
                    doubts.push(format!("the denominator of {what} adds up to 0"))
                }
                _ if sample.values.is_empty() && (!statistic.name.is_empty() || precision.is_some()) => {
                    doubts.push(format!("no run printed {what}"))
                }
                (Some((margin, _)), Some(precision)) if margin > precision => doubts.push(format!(
                    "after {} runs the interval of {what} is still ±{margin:.2e}; raise `--max-runs`",
                    grouped(self.runs)
                )),
                (Some((margin, unit)), _) if 2.0 * margin < unit => doubts.push(format!(
                    "the interval is narrower than the rounding of {what}, which is printed in steps of {}: \
                     if it is not exact, print more digits",
                    unit as f32
                )),
                _ => {}
            }
        }
        doubts
    }
}
