//! Sizes and times, as users write them on command lines and in suites.

use std::time::Duration;

use mipsc_assemble::{DisplayChoice, display_base};
use mipsc_core::program::Display;

/// A number of bytes, with an optional K, M or G.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (digits, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        _ => None,
    };
    let bytes = digits.parse::<u64>().ok().zip(shift).and_then(|(count, shift)| count.checked_mul(1 << shift));
    bytes.ok_or_else(|| "expected a number of bytes, such as 4096, 64K or 16M".to_owned())
}

pub fn parse_memory_size(text: &str) -> Result<u64, String> {
    Some(parse_size(text)?)
        .filter(|&size| size <= 3 << 29)
        .ok_or_else(|| "at most 1536M fits in the address space".to_owned())
}

pub fn seconds(seconds: f64) -> Result<Duration, String> {
    Duration::try_from_secs_f64(seconds)
        .ok()
        .filter(|time| !time.is_zero())
        .ok_or_else(|| "expected a number of seconds above 0".to_owned())
}

/// `auto`, `none`, or a display such as `32x32@0x10008000`.
pub fn parse_display(text: &str) -> Result<DisplayChoice, String> {
    let text = text.to_ascii_lowercase();
    let number = |text: &str| {
        text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
    };
    let base = |name: &str| display_base(name).or_else(|| number(name));
    let given = || {
        let ((columns, rows), name) =
            text.split_once('@').and_then(|(size, name)| Some((size.split_once('x')?, name)))?;
        Some(Display { columns: columns.parse().ok()?, rows: rows.parse().ok()?, base: base(name)?, unit: [1, 1] })
    };
    match (text.as_str(), given()) {
        ("auto", _) => Ok(DisplayChoice::Auto),
        ("none", _) => Ok(DisplayChoice::None),
        (_, Some(display)) if display.is_possible() => Ok(DisplayChoice::Given(display)),
        (_, Some(_)) => {
            Err("a display has 1 to 1024 units a side, starts at a multiple of 4, and ends within memory".to_owned())
        }
        (_, None) => Err("expected auto, none, or columns, rows and an address, such as 32x32@0x10008000".to_owned()),
    }
}

/// Instructions a second, such as `50000`, `2M` or `mars`.
pub fn parse_speed(text: &str) -> Result<u64, String> {
    let text = text.to_ascii_lowercase();
    let scaled = |suffix: &str, scale: u64| text.strip_suffix(suffix)?.parse::<u64>().ok()?.checked_mul(scale);
    let speed =
        if text == "mars" { Some(2_000_000) } else { scaled("", 1).or(scaled("k", 1000)).or(scaled("m", 1_000_000)) };
    speed
        .filter(|speed| *speed > 0)
        .ok_or_else(|| "expected `mars`, or instructions a second, such as 50000 or 2M".to_owned())
}
