//! Sorting a sample into bars.

pub struct Bin {
    pub label: String,
    /// The values that it stands for, widened so that a single value has a bar of some width.
    pub span: std::ops::Range<f64>,
    pub count: usize,
}

/// A bar for each value if there are no more than `most`, and otherwise for each of that many equal ranges.
pub fn bins(values: &[f64], most: usize) -> Vec<Bin> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let distinct: Vec<&[f64]> = sorted.chunk_by(|first, second| first == second).take(most + 1).collect();
    if distinct.len() <= most {
        let half = distinct.windows(2).map(|pair| (pair[1][0] - pair[0][0]) / 2.0).reduce(f64::min).unwrap_or(0.5);
        let bin =
            |same: &[f64]| Bin { label: same[0].to_string(), span: same[0] - half..same[0] + half, count: same.len() };
        return distinct.into_iter().map(bin).collect();
    }
    let (least, greatest) = (sorted[0], sorted[sorted.len() - 1]);
    let is_whole = sorted.iter().all(|number| number.fract() == 0.0);
    let width =
        if is_whole { ((greatest - least + 1.0) / most as f64).ceil() } else { (greatest - least) / most as f64 };
    let decimals = if is_whole { 0 } else { (1.0 - width.log10().floor()).clamp(0.0, 15.0) as usize };
    let bin_of = |number: f64| (((number - least) / width) as usize).min(most - 1);
    let bin = |number: usize| {
        let (start, gap) = (least + width * number as f64, f64::from(u8::from(is_whole)));
        Bin {
            label: format!("{start:.decimals$} to {:.decimals$}", start + width - gap),
            span: start - gap / 2.0..start + width - gap / 2.0,
            count: sorted.partition_point(|&other| bin_of(other) <= number)
                - sorted.partition_point(|&other| bin_of(other) < number),
        }
    };
    (0..=bin_of(greatest)).map(bin).collect()
}
