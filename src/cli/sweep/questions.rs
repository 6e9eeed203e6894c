//! The options that say what a sweep is to find out, and how closely.

use clap::Args;
use mipsc_core::program::printable;

use super::rows;
use crate::error::Error;
use crate::tools::sweep::{Source, Statistic};

#[derive(Args)]
pub struct Questions {
    /// A number to take from the output, such as 'wins=won (\d+)'; by default, the last number printed
    #[arg(long, value_name = "NAME=REGEX", value_parser = parse_statistic)]
    pub stat: Vec<Statistic>,
    /// The total of one `--stat` over that of another, such as edge=lost/staked
    #[arg(long, value_name = "NAME=A/B", value_parser = parse_ratio)]
    ratio: Vec<[String; 3]>,
    /// Add seeds until the 95 % interval of each number is within ±X; repeat it with names for a precision each
    #[arg(long, value_name = "[NAME=]X", value_parser = parse_precision, conflicts_with = "seed")]
    pub precision: Vec<(Option<String>, f64)>,
}

fn parse_statistic(text: &str) -> Result<Statistic, String> {
    let (name, pattern) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=REGEX")?;
    if rows::COLUMNS.contains(&name) {
        return Err(format!("`{name}` is a column of the report already; choose another name"));
    }
    // `^` and `$` go by lines, as they do in grep.
    let pattern = regex_lite::RegexBuilder::new(pattern).multi_line(true).build().map_err(|error| error.to_string())?;
    Ok(Statistic { name: name.to_owned(), source: Source::Pattern(pattern) })
}

fn parse_ratio(text: &str) -> Result<[String; 3], String> {
    let parts = text.split_once('=').and_then(|(name, rest)| Some((name, rest.split_once('/')?)));
    let (name, (over, under)) = parts.filter(|(name, _)| !name.trim().is_empty()).ok_or("expected NAME=A/B")?;
    Ok([name, over, under].map(|part| part.trim().to_owned()))
}

fn parse_precision(text: &str) -> Result<(Option<String>, f64), String> {
    let (name, margin) = text.split_once('=').map_or((None, text), |(name, margin)| (Some(name.to_owned()), margin));
    let margin = margin.parse().ok().filter(|margin: &f64| *margin > 0.0).ok_or("expected a number above 0")?;
    Ok((name, margin))
}

fn position(statistics: &[Statistic], name: &str, option: &str) -> Result<usize, Error> {
    let found = statistics.iter().position(|statistic| statistic.name == name && !name.is_empty());
    found.ok_or_else(|| Error::Usage(format!("`{option}` names `{}`, and no `--stat` does", printable(name))))
}

impl Questions {
    /// Those that are read from the output, and then the ratios.
    pub fn statistics(&self) -> Result<Vec<Statistic>, Error> {
        let mut all = if self.stat.is_empty() { vec![Statistic::default()] } else { self.stat.clone() };
        for [name, over, under] in &self.ratio {
            let parts = [position(&self.stat, over, "--ratio")?, position(&self.stat, under, "--ratio")?];
            all.push(Statistic { name: name.clone(), source: Source::Ratio(parts) });
        }
        match all.iter().enumerate().find(|(at, it)| all[..*at].iter().any(|earlier| earlier.name == it.name)) {
            Some((_, repeated)) => Err(Error::Usage(format!("`--stat` names `{}` twice", printable(&repeated.name)))),
            None => Ok(all),
        }
    }

    /// One for each statistic. A precision with no name is for those that have none of their own.
    pub fn precisions(&self, statistics: &[Statistic]) -> Result<Vec<Option<f64>>, Error> {
        let general = self.precision.iter().rfind(|(name, _)| name.is_none()).map(|it| it.1);
        let mut precisions = vec![general; statistics.len()];
        for (name, margin) in self.precision.iter().filter_map(|(name, margin)| Some((name.as_ref()?, margin))) {
            precisions[position(statistics, name, "--precision")?] = Some(*margin);
        }
        Ok(precisions)
    }
}
