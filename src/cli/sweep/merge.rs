//! `--merge`: the rows that several jobs have printed, as if one sweep had made them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::Deserialize;

use crate::error::{Error, shown};
use crate::tools::report::VERSION;
use crate::tools::sweep::Record;

const MOST_GAPS_SHOWN: usize = 5;

#[derive(Deserialize, PartialEq)]
struct Row {
    version: u32,
    seed: i64,
    status: u8,
    output: String,
    error: Option<String>,
    input: Option<String>,
    #[serde(default)]
    stats: BTreeMap<String, Option<f64>>,
}

#[derive(Default)]
pub struct Rows {
    /// For each input, in the order in which they came, its rows by seed.
    by_input: Vec<(Option<String>, BTreeMap<i64, Row>)>,
}

impl Rows {
    pub fn read(paths: &[PathBuf]) -> Result<Rows, Error> {
        let mut rows = Rows::default();
        for path in paths {
            let unreadable = |error| Error::Unreadable(path.clone(), error);
            for (line, number) in BufReader::new(File::open(path).map_err(unreadable)?).split(b'\n').zip(1..) {
                let added = rows.add(&encoding_rs::UTF_8.decode(&line.map_err(unreadable)?).0);
                added.map_err(|why| Error::Usage(format!("{}:{number}: {why}", shown(path))))?;
            }
        }
        if rows.by_input.is_empty() { Err(Error::Usage("the files have no rows".to_owned())) } else { Ok(rows) }
    }

    /// A job that was started again repeats its rows, which does no harm.
    fn add(&mut self, line: &str) -> Result<(), String> {
        if line.trim().is_empty() {
            return Ok(());
        }
        let row: Row = serde_json::from_str(line).map_err(|error| match error.is_eof() {
            true => "the row is cut short, so its job did not finish",
            false => "this is not a row of `sweep --format json`",
        })?;
        if row.version != VERSION {
            return Err(format!("this mipsc reads rows of version {VERSION}"));
        }
        let position = self.by_input.iter().position(|(input, _)| *input == row.input).unwrap_or_else(|| {
            self.by_input.push((row.input.clone(), BTreeMap::new()));
            self.by_input.len() - 1
        });
        match self.by_input[position].1.get(&row.seed) {
            Some(earlier) if *earlier != row => Err(format!("seed {} has another result in an earlier row", row.seed)),
            Some(_) => Ok(()),
            None => Ok(_ = self.by_input[position].1.insert(row.seed, row)),
        }
    }

    fn all(&self) -> impl Iterator<Item = &Row> {
        self.by_input.iter().flat_map(|(_, rows)| rows.values())
    }

    /// The inputs, if the jobs were given any.
    pub fn inputs(&self) -> Result<Vec<String>, Error> {
        match &self.by_input[..] {
            [(None, _)] => Ok(Vec::new()),
            all => {
                let inputs: Option<Vec<String>> = all.iter().map(|(input, _)| input.clone()).collect();
                inputs.ok_or_else(|| Error::Usage("only some of the jobs had an `--input`".to_owned()))
            }
        }
    }

    pub fn has_statistics(&self) -> bool {
        self.all().any(|row| !row.stats.is_empty())
    }

    pub fn seeds(&self) -> RangeInclusive<i64> {
        self.all().map(|row| row.seed).min().unwrap_or(1)..=self.all().map(|row| row.seed).max().unwrap_or(1)
    }

    /// Says which of some seeds the `number`th input has no rows for, if there are any.
    pub fn gaps(&self, number: usize, seeds: &RangeInclusive<i64>) -> Option<String> {
        let present = self.by_input[number].1.range(seeds.clone()).map(|(&seed, _)| i128::from(seed));
        let bounds: Vec<i128> =
            [i128::from(*seeds.start()) - 1].into_iter().chain(present).chain([i128::from(*seeds.end()) + 1]).collect();
        let gaps = bounds
            .windows(2)
            .filter(|pair| pair[1] - pair[0] > 1)
            .map(|pair| format!("{}..{}", pair[0] + 1, pair[1] - 1));
        let mut gaps: Vec<String> = gaps.take(MOST_GAPS_SHOWN + 1).collect();
        gaps.get_mut(MOST_GAPS_SHOWN).into_iter().for_each(|last| *last = "and more".to_owned());
        (!gaps.is_empty()).then(|| format!("no job has given the seeds {}", gaps.join(", ")))
    }

    /// Does what `Sweep::run` does, from the rows of the `number`th input.
    pub fn replay(
        &self,
        number: usize,
        seeds: RangeInclusive<i64>,
        mut consume: impl FnMut(i64, Record) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        for (&seed, Row { status, output, error, .. }) in self.by_input[number].1.range(seeds) {
            if consume(
                seed,
                Record { status: *status, output: output.clone().into(), error: error.clone(), changes: Vec::new() },
            )? {
                break;
            }
        }
        Ok(())
    }
}
