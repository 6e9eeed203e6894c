//! Numbers and ranges of addresses, as they are written on MARS's command line.

use std::ops::RangeInclusive;

pub fn number(text: &str) -> Option<i64> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| i64::from_str_radix(digits, 16).ok())
}

/// `first-last`, both on word boundaries.
pub fn address_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-')?;
    let [first, last] = [first, last].map(|end| u32::try_from(number(end)?).ok().filter(|address| address % 4 == 0));
    Some(first?..=last?).filter(|range| !range.is_empty())
}
