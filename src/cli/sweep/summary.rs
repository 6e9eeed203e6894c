//! Statistics of the last number that each run printed.

use std::fmt::Write;

use crate::output::grouped;

const MOST_BINS: usize = 12;
const LONGEST_BAR: usize = 40;
const MOST_FAILURES_SHOWN: usize = 20;
/// Student's t for a two-sided 95 % interval, by degrees of freedom from 1.
const T_95: [f64; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

#[derive(Default)]
pub struct Summary {
    numbers: Vec<f64>,
    without_number: u64,
    failed: u64,
    failures: Vec<String>,
}

/// The last decimal number in `text`, with its sign, fraction and exponent.
fn last_number(text: &str) -> Option<f64> {
    let end = text.rfind(|character: char| character.is_ascii_digit())? + 1;
    let run =
        text[..end].bytes().rev().take(400).take_while(|byte| byte.is_ascii_digit() || b".eE+-".contains(byte)).count();
    // A dash or a dot that is joined to earlier text is not part of the number: `3-2` ends with 2, and `...5` with 5.
    let is_attached = |start: usize| {
        !text.as_bytes()[start].is_ascii_digit()
            && text[..start].ends_with(|before: char| before.is_alphanumeric() || before == '.')
    };
    (end - run..end)
        .filter(|&start| !is_attached(start))
        .find_map(|start| text[start..end].parse().ok())
        .filter(|number: &f64| number.is_finite())
}

fn t_95(freedom: usize) -> f64 {
    // Beyond the table, t is close to the normal distribution's 1.96, and two terms of a series correct the difference.
    T_95.get(freedom - 1).copied().unwrap_or_else(|| 1.96 + 2.372 / freedom as f64 + 2.823 / (freedom as f64).powi(2))
}

impl Summary {
    pub fn add(&mut self, seed: i64, status: u8, output: &str, error: Option<&str>) {
        if status != 0 {
            self.failed += 1;
            if self.failures.len() < MOST_FAILURES_SHOWN {
                self.failures.push(format!(
                    "  seed {seed}: status {status}{}\n",
                    error.map(|error| format!(", {error}")).unwrap_or_default()
                ));
            }
        } else if let Some(number) = last_number(output) {
            self.numbers.push(number);
        } else {
            self.without_number += 1;
        }
    }

    /// A bar for each value if there are few, and otherwise for each of some equal ranges.
    fn histogram(sorted: &[f64]) -> String {
        let values: Vec<&[f64]> = sorted.chunk_by(|first, second| first == second).take(MOST_BINS + 1).collect();
        let bins: Vec<(String, usize)> = if values.len() <= MOST_BINS {
            values.iter().map(|same| (same[0].to_string(), same.len())).collect()
        } else {
            let (least, most) = (sorted[0], sorted[sorted.len() - 1]);
            let is_whole = sorted.iter().all(|number| number.fract() == 0.0);
            let width = if is_whole {
                ((most - least + 1.0) / MOST_BINS as f64).ceil()
            } else {
                (most - least) / MOST_BINS as f64
            };
            let decimals = if is_whole { 0 } else { (1.0 - width.log10().floor()).clamp(0.0, 15.0) as usize };
            let bin_of = |number: f64| (((number - least) / width) as usize).min(MOST_BINS - 1);
            let bin = |number: usize| {
                let start = least + width * number as f64;
                let count = sorted.partition_point(|&other| bin_of(other) <= number)
                    - sorted.partition_point(|&other| bin_of(other) < number);
                (format!("{start:.decimals$} to {:.decimals$}", start + width - f64::from(u8::from(is_whole))), count)
            };
            (0..=bin_of(most)).map(bin).collect()
        };
        let (width, tallest) =
            bins.iter().fold((0, 1), |(width, tallest), (label, count)| (label.len().max(width), *count.max(&tallest)));
        let bar = |(label, count): &(String, usize)| {
            format!(
                "  {label:>width$}  {:<LONGEST_BAR$}  {}\n",
                "#".repeat((count * LONGEST_BAR).div_ceil(tallest)),
                grouped(*count as u64)
            )
        };
        bins.iter().map(bar).collect()
    }

    pub fn text(mut self) -> String {
        let count = self.numbers.len();
        let mut text = format!("runs           {}\n", grouped(count as u64 + self.without_number + self.failed));
        if count > 0 {
            self.numbers.sort_by(f64::total_cmp);
            let mean = self.numbers.iter().sum::<f64>() / count as f64;
            let deviation = (self.numbers.iter().map(|number| (number - mean).powi(2)).sum::<f64>()
                / (count - 1).max(1) as f64)
                .sqrt();
            let margin = (count > 1).then(|| t_95(count - 1) * deviation / (count as f64).sqrt());
            let decimals = margin
                .filter(|margin| *margin > 0.0)
                .map_or(4, |margin| (1.0 - margin.log10().floor()).clamp(4.0, 15.0) as usize);
            let _ = writeln!(text, "mean           {mean:.decimals$}");
            text.extend(margin.map(|margin| {
                format!("95 % interval  {:.decimals$} to {:.decimals$}\n", mean - margin, mean + margin)
            }));
            let _ = write!(
                text,
                "range          {} to {}\n\n{}\n",
                self.numbers[0],
                self.numbers[count - 1],
                Summary::histogram(&self.numbers)
            );
        }
        if self.without_number > 0 {
            let _ = writeln!(text, "no number      {}", grouped(self.without_number));
        }
        let _ = write!(text, "failed         {}\n{}", grouped(self.failed), self.failures.concat());
        text.extend(
            (self.failed > self.failures.len() as u64).then_some("  and more; `--format csv` lists them all\n"),
        );
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_number_is_read_whole() {
        for (text, number) in [
            ("won 49%\n", 49.0),
            ("1 then -2.5.", -2.5),
            ("1.0E-4", 1e-4),
            ("score 3-2", 2.0),
            ("wait...5", 5.0),
            ("size12", 12.0),
        ] {
            assert_eq!(last_number(text), Some(number), "{text}");
        }
        assert_eq!(last_number("none"), None);
    }

    #[test]
    fn the_interval_is_students() {
        let mut summary = Summary::default();
        (1..=5).for_each(|number| summary.add(number, 0, &number.to_string(), None));
        // 3 ± 2.776 × √2.5 / √5
        assert!(summary.text().contains("1.0371 to 4.9629"));
        assert!((t_95(30) - 2.042).abs() < 0.001);
    }
}
