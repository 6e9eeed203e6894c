//! A number that is read from each run's output, and its mean over the runs.

use std::sync::LazyLock;

use regex_lite::Regex;

/// The digits in a code that sets a colour or moves the cursor are not printed.
static TERMINAL_CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-?]*[@-~]").expect("the pattern is valid"));

/// Student's t for a two-sided 95 % interval, by degrees of freedom from 1.
const T_95: [f64; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

#[derive(Clone, Default)]
pub enum Source {
    #[default]
    LastNumber,
    Pattern(Regex),
    /// The total of one statistic over that of another. These are their positions.
    Ratio([usize; 2]),
}

#[derive(Clone, Default)]
pub struct Statistic {
    /// It is empty for the last number.
    pub name: String,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Reading {
    pub value: f64,
    /// What its last digit is worth.
    pub unit: f64,
}

/// The last number in `text`. There is none if that is not finite, whatever came before it.
fn last_number(text: &str) -> Option<Reading> {
    let is_not_finite = |word: &str| ["nan", "inf", "infinity"].iter().any(|name| word.eq_ignore_ascii_case(name));
    let mut words = text.rsplit(|character: char| !character.is_alphanumeric());
    let word = words.find(|word| is_not_finite(word) || word.contains(|character: char| character.is_ascii_digit()))?;
    let (digits, radix) = match word.to_ascii_lowercase().rsplit_once("0x") {
        _ if is_not_finite(word) => return None,
        // Service 34 prints eight digits and nothing between one number and the next. `10x12` is a size.
        Some((before, digits)) if digits.len() == 8 || before.is_empty() => (digits.to_owned(), 16),
        // This is what service 35 prints.
        _ if word.len() == 32 => (word.to_owned(), 2),
        _ => return last_decimal(text),
    };
    let whole = u64::from_str_radix(&digits, radix).ok();
    whole.map(|value| Reading { value: value as f64, unit: 1.0 }).or_else(|| last_decimal(text))
}

/// The last decimal number in `text`, with its sign, fraction and exponent.
fn last_decimal(text: &str) -> Option<Reading> {
    let end = text.rfind(|character: char| character.is_ascii_digit())? + 1;
    let run =
        text[..end].bytes().rev().take(400).take_while(|byte| byte.is_ascii_digit() || b".eE+-".contains(byte)).count();
    // A dash or a dot that is joined to earlier text is not part of the number: `3-2` ends with 2, and `...5` with 5.
    let is_attached = |start: usize| {
        !text.as_bytes()[start].is_ascii_digit()
            && text[..start].ends_with(|before: char| before.is_alphanumeric() || before == '.')
    };
    let mut numbers = (end - run..end).filter(|&start| !is_attached(start)).map(|start| &text[start..end]);
    let (number, value) = numbers.find_map(|number| Some((number, number.parse::<f64>().ok()?)))?;
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let unit = 10f64.powf(exponent.parse::<f64>().ok()? - decimals as f64);
    value.is_finite().then_some(Reading { value, unit })
}

impl Statistic {
    /// Reads the pattern's last match: its first group, if it has one.
    pub fn read(&self, output: &str) -> Option<Reading> {
        let output = &*if output.contains('\x1b') { TERMINAL_CODE.replace_all(output, "") } else { output.into() };
        let pattern = match &self.source {
            Source::LastNumber => return last_number(output),
            Source::Pattern(pattern) => pattern,
            Source::Ratio(_) => return None,
        };
        let found = pattern.captures_iter(output).last()?;
        last_number(found.iter().skip(1).flatten().next().or(found.get(0))?.as_str())
    }
}

fn t_95(freedom: usize) -> f64 {
    // Beyond the table, t is close to the normal distribution's 1.96, and two terms of a series correct the difference.
    T_95.get(freedom - 1).copied().unwrap_or_else(|| 1.96 + 2.372 / freedom as f64 + 2.823 / (freedom as f64).powi(2))
}

/// One statistic's values. A plain mean is the ratio of its values to a 1 for each run, so one method serves both.
/// The means and the spreads are kept up to date by Welford's method.
#[derive(Clone, Default)]
pub struct Sample {
    /// Each run's own value, where that is finite.
    pub values: Vec<f64>,
    pub count: usize,
    /// Of the numerators, and of the denominators.
    means: [f64; 2],
    /// The sums of the squares of the differences from those means, and the sum of their products.
    squares: [f64; 2],
    products: f64,
    /// The finest unit that any value was printed to.
    pub unit: Option<f64>,
}

impl Sample {
    pub fn add(&mut self, Reading { value, unit }: Reading) {
        self.add_ratio([value, 1.0]);
        self.unit = Some(self.unit.map_or(unit, |finest| finest.min(unit)));
    }

    pub fn add_ratio(&mut self, parts: [f64; 2]) {
        self.values.extend(Some(parts[0] / parts[1]).filter(|value| value.is_finite()));
        self.count += 1;
        let from_old_means = [0, 1].map(|part| parts[part] - self.means[part]);
        for part in 0..2 {
            self.means[part] += from_old_means[part] / self.count as f64;
            self.squares[part] += from_old_means[part] * (parts[part] - self.means[part]);
        }
        self.products += from_old_means[0] * (parts[1] - self.means[1]);
    }

    pub fn mean(&self) -> f64 {
        self.means[0] / self.means[1]
    }

    /// Half the width of the 95 % interval for the mean. For a ratio this is the delta method's.
    pub fn margin(&self) -> Option<f64> {
        let Sample { count, means, squares, products, .. } = *self;
        let ratio = self.mean();
        let residual = (squares[0] - 2.0 * ratio * products + ratio * (ratio * squares[1])).max(0.0);
        let margin = || t_95(count - 1) * (residual / (count - 1) as f64 / count as f64).sqrt() / means[1].abs();
        (count > 1 && ratio.is_finite()).then(margin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_number_is_read_whole() {
        for (text, value, unit) in [
            ("won 49%\n", 49.0, 1.0),
            ("1 then -2.5.", -2.5, 0.1),
            ("1.0E-4", 1e-4, 1e-5),
            ("score 3-2", 2.0, 1.0),
            ("wait...5", 5.0, 1.0),
            ("size12", 12.0, 1.0),
            ("0x000000010x000000a5\n", 165.0, 1.0),
            ("mask 0xE5.", 229.0, 1.0),
            ("10x12", 12.0, 1.0),
            ("00000000000000000000000000000101", 5.0, 1.0),
            ("NaN, then 3 info", 3.0, 1.0),
            ("\x1b[1m42\x1b[0m", 42.0, 1.0),
        ] {
            let reading = Statistic::default().read(text).unwrap();
            assert!(reading.value == value && (reading.unit / unit - 1.0).abs() < 1e-9, "{text}: {reading:?}");
        }
        for text in ["none", "Mean of 1000 games: NaN", "1 / 0 = -Infinity\n", "2: inf units"] {
            assert_eq!(last_number(text), None, "{text}");
        }
    }

    #[test]
    fn a_ratio_is_of_the_totals() {
        let mut sample = Sample::default();
        [[1.0, 2.0], [4.0, 4.0], [1.0, 6.0], [2.0, 0.0]].into_iter().for_each(|parts| sample.add_ratio(parts));
        // The ratio is 8 / 12, and the residuals are −1/3, 4/3, −3 and 2. So the margin is 3.182 × √(134/9 / 3 / 4) / 3.
        assert!((sample.mean() - 2.0 / 3.0).abs() < 1e-12 && (sample.margin().unwrap() - 1.1815).abs() < 1e-4);
    }

    #[test]
    fn the_interval_is_students() {
        let mut sample = Sample::default();
        (1..=5).for_each(|number| sample.add(Reading { value: number.into(), unit: 1.0 }));
        // 3 ± 2.776 × √2.5 / √5
        assert!(sample.mean() == 3.0 && (sample.margin().unwrap() - 1.9629).abs() < 1e-4);
        assert!((t_95(30) - 2.042).abs() < 0.001);
    }
}
