//! Dates as text, in the C locale: `strftime`, `asctime` and `strptime`.
//!
//! Each conversion of `strftime` reads only its own fields, since programs often leave the others unset.

use chrono::format::{self, Parsed, StrftimeItems};
use chrono::{Datelike, Month, NaiveDate, Weekday};

use super::calendar::{Fields, ZONE_OFFSET};
use super::call::{Call, DATE_TEXT_OFFSET, Function};
use super::print::take_count;
use crate::stop::Stop;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "strftime" => c.format_date()?,
    "asctime" => c.describe_date(c.load_fields(c.arg(0))?, c.variables() + DATE_TEXT_OFFSET)?,
    "asctime_r" => c.describe_date(c.load_fields(c.arg(0))?, c.arg(1))?,
    "strptime" => c.parse_date()?,
];

/// No field is padded further than this.
const WIDEST: usize = 1 << 10;

enum Piece {
    /// A number, with the width and the byte that it is padded with unless a flag says otherwise.
    Number(i64, usize, u8),
    Text(Vec<u8>),
}

struct Date<'a> {
    fields: Fields,
    zone: &'a [u8],
}

fn month_name(month: i64) -> &'static str {
    u8::try_from(month + 1).ok().and_then(|number| Month::try_from(number).ok()).map_or("?", |month| month.name())
}

fn weekday_name(weekday: i64) -> String {
    let from_monday = (0..7).contains(&weekday).then(|| (weekday as u8 + 6) % 7);
    let date = from_monday.and_then(|day| NaiveDate::from_isoywd_opt(2000, 1, Weekday::try_from(day).ok()?));
    date.map_or("?".to_owned(), |date| date.format("%A").to_string())
}

impl Date<'_> {
    fn piece(&self, letter: u8) -> Option<Piece> {
        let Fields { second, minute, hour, day, month, weekday, day_of_year, .. } = self.fields;
        let year = self.fields.year + 1900;
        let week =
            || Some(NaiveDate::from_yo_opt(year.try_into().ok()?, (day_of_year + 1).try_into().ok()?)?.iso_week());
        let text = |text: &str| Piece::Text(text.into());
        let short = |name: &str| text(&name[..name.len().min(3)]);
        let like = |format: &str| Piece::Text(self.format(format.as_bytes()));
        let two_digits = |number: i64| Piece::Number(number, 2, b'0');
        Some(match letter {
            b'a' => short(&weekday_name(weekday)),
            b'A' => text(&weekday_name(weekday)),
            b'b' | b'h' => short(month_name(month)),
            b'B' => text(month_name(month)),
            b'c' => like("%a %b %e %H:%M:%S %Y"),
            b'C' => two_digits(year.div_euclid(100)),
            b'd' => two_digits(day),
            b'D' | b'x' => like("%m/%d/%y"),
            b'e' => Piece::Number(day, 2, b' '),
            b'F' => like("%Y-%m-%d"),
            b'g' => two_digits(i64::from(week()?.year()).rem_euclid(100)),
            b'G' => Piece::Number(week()?.year().into(), 1, b'0'),
            b'H' => two_digits(hour),
            b'I' => two_digits((hour + 11) % 12 + 1),
            b'j' => Piece::Number(day_of_year + 1, 3, b'0'),
            b'k' => Piece::Number(hour, 2, b' '),
            b'l' => Piece::Number((hour + 11) % 12 + 1, 2, b' '),
            b'm' => two_digits(month + 1),
            b'M' => two_digits(minute),
            b'n' => text("\n"),
            b'p' => text(if hour < 12 { "AM" } else { "PM" }),
            b'P' => text(if hour < 12 { "am" } else { "pm" }),
            b'r' => like("%I:%M:%S %p"),
            b'R' => like("%H:%M"),
            b's' => Piece::Number(self.fields.moment()?.and_utc().timestamp(), 1, b' '),
            b'S' => two_digits(second),
            b't' => text("\t"),
            b'T' | b'X' => like("%H:%M:%S"),
            b'u' => Piece::Number((weekday + 6) % 7 + 1, 1, b'0'),
            b'U' => two_digits((day_of_year + 7 - weekday) / 7),
            b'V' => two_digits(week()?.week().into()),
            b'w' => Piece::Number(weekday, 1, b'0'),
            b'W' => two_digits((day_of_year + 7 - (weekday + 6) % 7) / 7),
            b'y' => two_digits(year.rem_euclid(100)),
            b'Y' => Piece::Number(year, 1, b'0'),
            b'z' => text("+0000"),
            b'Z' => Piece::Text(self.zone.to_vec()),
            b'%' => text("%"),
            _ => return None,
        })
    }

    /// Writes the conversion that starts `format`, just after its `%`, with GNU's flags and width.
    fn convert(&self, format: &mut &[u8]) -> Option<Vec<u8>> {
        let flags = format.split_off(..format.iter().take_while(|byte| b"_-0^".contains(byte)).count())?;
        let width = take_count(format).min(WIDEST);
        // These ask for the locale's other digits or eras, and the C locale has none.
        format.split_off(..usize::from(matches!(format.first(), Some(b'E' | b'O'))))?;
        let padding = flags.iter().rfind(|flag| **flag != b'^');
        let text = match (self.piece(*format.split_off_first()?)?, padding) {
            (Piece::Number(number, ..), Some(b'-')) => format!("{number:width$}").into(),
            (Piece::Number(number, usual, _), Some(b'0')) | (Piece::Number(number, usual, b'0'), None) => {
                format!("{number:0width$}", width = width.max(usual)).into()
            }
            (Piece::Number(number, usual, _), _) => format!("{number:width$}", width = width.max(usual)).into(),
            (Piece::Text(text), _) => [vec![b' '; width.saturating_sub(text.len())], text].concat(),
        };
        Some(if flags.contains(&b'^') { text.to_ascii_uppercase() } else { text })
    }

    fn format(&self, mut format: &[u8]) -> Vec<u8> {
        let mut text = Vec::new();
        while let Some(start) = format.iter().position(|&byte| byte == b'%') {
            text.extend(&format[..start]);
            let whole = &format[start..];
            format = &whole[1..];
            text.extend(self.convert(&mut format).unwrap_or_else(|| whole[..whole.len() - format.len()].to_vec()));
        }
        [&text, format].concat()
    }
}

/// The fields with those that the text gave in their places.
fn updated(old: Fields, parsed: &Parsed) -> Fields {
    let short_year = parsed.year_mod_100().map(|year| match parsed.year_div_100() {
        Some(century) => 100 * century + year,
        None => year + if year < 69 { 2000 } else { 1900 },
    });
    let year = parsed.year().or(short_year);
    let hour = parsed.hour_mod_12().map(|hour| hour + 12 * parsed.hour_div_12().unwrap_or(0));
    let mut new = Fields {
        second: parsed.second().map_or(old.second, i64::from),
        minute: parsed.minute().map_or(old.minute, i64::from),
        hour: hour.map_or(old.hour, i64::from),
        day: parsed.day().map_or(old.day, i64::from),
        month: parsed.month().map_or(old.month, |month| i64::from(month) - 1),
        year: year.map_or(old.year, |year| i64::from(year) - 1900),
        weekday: parsed.weekday().map_or(old.weekday, |weekday| weekday.num_days_from_sunday().into()),
        day_of_year: parsed.ordinal().map_or(old.day_of_year, |day| i64::from(day) - 1),
    };
    let names_a_date = year.is_some() || parsed.month().is_some() || parsed.day().is_some();
    if let Some(whole) = (Fields { second: 0, minute: 0, hour: 0, ..new }).moment().filter(|_| names_a_date) {
        new.weekday = Fields::of(whole).weekday;
        new.day_of_year = Fields::of(whole).day_of_year;
    }
    parsed.to_naive_datetime_with_offset(0).map_or(new, Fields::of)
}

impl Call<'_, '_> {
    fn format_date(&mut self) -> Result<u32, Stop> {
        let format = self.string(self.arg(2))?;
        // A structure that the program filled in by hand may have no zone, or rubbish there.
        let zone = self.word(self.arg(3).wrapping_add(ZONE_OFFSET)).and_then(|zone| self.string(zone));
        let text = Date { fields: self.load_fields(self.arg(3))?, zone: zone.unwrap_or(b"UTC") }.format(format);
        if text.len() >= self.arg(1) as usize {
            return Ok(0);
        }
        self.store_string(self.arg(0), &text).map(|()| text.len() as u32)
    }

    pub fn describe_date(&mut self, fields: Fields, dest: u32) -> Result<u32, Stop> {
        self.store_string(dest, &Date { fields, zone: b"" }.format(b"%c\n")).map(|()| dest)
    }

    fn parse_date(&mut self) -> Result<u32, Stop> {
        let text = self.string(self.arg(0))?.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let format = String::from_utf8_lossy(self.string(self.arg(1))?);
        // C takes a name in full or cut short, whichever the format asks for, and the crate does that only for these.
        let format = format.replace("%b", "%B").replace("%h", "%B").replace("%a", "%A");
        let mut parsed = Parsed::new();
        let Ok(rest) = format::parse_and_remainder(&mut parsed, text, StrftimeItems::new(&format)) else {
            return Ok(0);
        };
        let end = self.arg(0) + (text.len() - rest.len()) as u32;
        self.store_fields(self.arg(2), updated(self.load_fields(self.arg(2))?, &parsed)).map(|()| end)
    }
}
