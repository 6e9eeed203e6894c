//! What mipsc itself prints: reports and messages.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use mipsc_assemble::Diagnostic;
use mipsc_core::status;
use mipsc_native::process::tell;

use crate::error::Error;

/// Prints to standard output. If its reader has gone away, this ends the process quietly.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(status::PIPE_CLOSED.into()),
        result => result.map_err(|error| Error::Unwritable(PathBuf::from("standard output"), error)),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    print(serde_json::to_string_pretty(value).map_err(|error| Error::Internal(error.to_string()))? + "\n")
}

pub fn tell_diagnostics(diagnostics: &[Diagnostic]) {
    let in_colour = || io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    diagnostics.iter().for_each(|diagnostic| tell(&format!("{}\n\n", mipsc_assemble::render(diagnostic, in_colour()))));
}

pub fn tell_error(error: &Error) {
    match error {
        Error::Rejected(diagnostics) => tell_diagnostics(diagnostics),
        _ => tell(&format!("{error}\n")),
    }
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// Text that a spreadsheet would run as a formula gets an apostrophe before it.
fn defused(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.trim().parse::<f64>().is_err();
    format!("{}{text}", if is_formula { "'" } else { "" })
}

/// One row of CSV, with its line end.
pub fn csv_row(fields: impl IntoIterator<Item = String>) -> Vec<u8> {
    csv_record(fields, csv::QuoteStyle::Necessary)
}

/// One field of CSV, in quotes whether or not it needs them.
pub fn csv_quoted(text: &str) -> String {
    String::from_utf8_lossy(&csv_record([text.to_owned()], csv::QuoteStyle::Always)).trim_end().to_owned()
}

fn csv_record(fields: impl IntoIterator<Item = String>, style: csv::QuoteStyle) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().quote_style(style).buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(fields.into_iter().map(|field| defused(&field))).expect("writing to memory cannot fail");
    writer.into_inner().expect("writing to memory cannot fail")
}
