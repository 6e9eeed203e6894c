//! A line of JSON or a row of CSV for each run.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::output::{csv_quoted, csv_row};
use crate::tools::report;
use crate::tools::sweep::{Reading, Record, Statistic};

/// `input` and `stats` are there only if the sweep has them.
#[derive(Serialize)]
pub struct Row<'a> {
    version: u32,
    seed: i64,
    status: u8,
    output: &'a str,
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_object")]
    stats: Vec<(&'a str, Option<f64>)>,
}

/// The columns that a statistic must not be named for.
pub const COLUMNS: [&str; 5] = ["seed", "status", "output", "error", "input"];

fn as_object<S: serde::Serializer>(stats: &[(&str, Option<f64>)], out: S) -> Result<S::Ok, S::Error> {
    stats.iter().copied().collect::<BTreeMap<_, _>>().serialize(out)
}

pub fn csv_heading(has_input: bool, named: &[Statistic]) -> Vec<u8> {
    let columns = COLUMNS[..4 + usize::from(has_input)].iter().map(|column| (*column).to_owned());
    csv_row(columns.chain(named.iter().map(|statistic| statistic.name.clone())))
}

impl<'a> Row<'a> {
    pub fn new(
        (input, seed): (Option<&'a str>, i64),
        (record, output): (&'a Record, &'a str),
        named: &'a [Statistic],
        readings: &[Option<Reading>],
    ) -> Row<'a> {
        let stats =
            named.iter().zip(readings).map(|(statistic, reading)| (&*statistic.name, reading.map(|it| it.value)));
        let (status, error) = (record.status, record.error.as_deref());
        Row { version: report::VERSION, seed, status, output, error, input, stats: stats.collect() }
    }

    pub fn json(&self) -> Vec<u8> {
        (serde_json::to_string(self).unwrap_or_default() + "\n").into()
    }

    pub fn csv(&self) -> Vec<u8> {
        let mut fields = vec![self.seed.to_string(), self.status.to_string(), csv_quoted(self.output)];
        fields.push(self.error.map(csv_quoted).unwrap_or_default());
        fields.extend(self.input.map(csv_quoted));
        fields.extend(self.stats.iter().map(|(_, value)| value.map(|value| value.to_string()).unwrap_or_default()));
        (fields.join(",") + "\n").into()
    }
}
