//! The misses of caches and predictors as tables, and beside the source.

use std::collections::BTreeMap;
use std::fmt::Write;

use mipsc_assemble::Assembly;
use mipsc_core::program::printable;
use mipsc_inspect::models::report::{AtLine, MissCounts};

use crate::output::grouped;
use crate::tools::profile::Report;

const CAUSES: [&str; 3] = ["compulsory", "capacity", "conflict"];

/// Rows of cells, with all but the last of each row set to the right.
fn table(rows: Vec<Vec<String>>) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len() - 1).map(width).collect();
    let mut text = String::new();
    for row in &rows {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}  ")).collect();
        _ = writeln!(text, "{}", format!("{cells}{}", row[widths.len()]).trim_end());
    }
    text
}

fn row<'a>(cells: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    cells.into_iter().map(str::to_owned).collect()
}

fn totals(hits: u64, misses: u64) -> Vec<String> {
    let rate = format!("{:.1}%", 100.0 * hits as f64 / (hits + misses).max(1) as f64);
    vec![grouped(hits + misses), grouped(hits), grouped(misses), rate]
}

fn causes(counts: MissCounts) -> Vec<String> {
    [counts.causes.compulsory, counts.causes.capacity, counts.causes.conflict].map(grouped).into()
}

fn caches(report: &Report) -> Vec<String> {
    let heading =
        row(["accesses", "hits", "misses", "hit rate"].into_iter().chain(CAUSES).chain(["memory writes", "cache"]));
    let mut rows = vec![heading];
    let mut by_label = Vec::new();
    for (cache, number) in report.caches.iter().zip(1..) {
        let name = format!("{number}: {} ({} bytes)", cache.shape, grouped(cache.bytes));
        rows.push(
            [totals(cache.hits, cache.counts.misses), causes(cache.counts), vec![grouped(cache.memory_writes), name]]
                .concat(),
        );
        let heading = [row(["misses"]), row(CAUSES), vec![format!("data, in cache {number}")]].concat();
        let labels = cache
            .labels
            .iter()
            .map(|it| [vec![grouped(it.counts.misses)], causes(it.counts), vec![printable(&it.name)]].concat());
        by_label.extend((!cache.labels.is_empty()).then(|| table([heading].into_iter().chain(labels).collect())));
    }
    (rows.len() > 1).then(|| table(rows)).into_iter().chain(by_label).collect()
}

fn predictors(report: &Report) -> Option<String> {
    let heading = row(["branches", "hits", "misses", "hit rate", "predictor"]);
    let rows = report
        .predictors
        .iter()
        .zip(1..)
        .map(|(it, number)| [totals(it.hits, it.misses), vec![format!("{number}: {}", it.shape)]].concat());
    (!report.predictors.is_empty()).then(|| table([heading].into_iter().chain(rows).collect()))
}

type Column<'a> = (String, BTreeMap<(&'a str, u32), u64>);

fn column<T>(heading: String, lines: &[AtLine<T>], count: impl Fn(&T) -> u64) -> Column<'_> {
    (heading, lines.iter().map(|line| ((line.file.as_str(), line.line), count(&line.counts))).collect())
}

/// A cache by itself has a column for each cause too.
fn columns(report: &Report) -> Vec<Column<'_>> {
    let runs = report.lines.iter().map(|line| ((line.file.as_str(), line.line), line.tally.instructions));
    let mut columns = vec![("instructions".to_owned(), runs.collect())];
    if let [cache] = &report.caches[..] {
        let counts: [fn(&MissCounts) -> u64; 4] =
            [|it| it.misses, |it| it.causes.compulsory, |it| it.causes.capacity, |it| it.causes.conflict];
        let headings = ["misses"].into_iter().chain(CAUSES);
        columns.extend(headings.zip(counts).map(|(heading, count)| column(heading.to_owned(), &cache.lines, count)));
    } else {
        let caches = report.caches.iter().zip(1..);
        columns.extend(caches.map(|(it, number)| column(format!("cache {number}"), &it.lines, |it| it.misses)));
    }
    let predictors = report.predictors.iter().zip(1..);
    columns.extend(predictors.map(|(it, number)| column(format!("predictor {number}"), &it.lines, |it| it.misses)));
    columns
}

pub fn text(report: &Report, assembly: &Assembly) -> String {
    let columns = columns(report);
    let listing = |(file, name): (usize, &String)| {
        let heading = columns.iter().map(|column| column.0.clone()).chain([format!("misses in {}", printable(name))]);
        let line = |(source, number): (String, u32)| {
            let count = |column: &Column| column.1.get(&(name, number)).copied().filter(|&count| count > 0);
            let counts = columns.iter().map(|column| count(column).map(grouped).unwrap_or_default());
            counts.chain([format!("{number:>4}  {source}")]).collect()
        };
        table([heading.collect()].into_iter().chain(assembly.lines(file).zip(1..).map(line)).collect())
    };
    let listings = assembly.program.files.iter().enumerate().map(listing);
    caches(report).into_iter().chain(predictors(report)).chain(listings).collect::<Vec<String>>().join("\n")
}
