//! A profile as tables, and beside the source.

use std::collections::BTreeMap;
use std::fmt::Write;

use mipsc_assemble::Assembly;
use mipsc_core::program::printable;

use crate::output::grouped;
use crate::tools::profile::{Report, Routine, Tally};

pub fn text(report: &Report, assembly: &Assembly, is_weighted: bool) -> String {
    let share = |tally: Tally| format!("{:5.1}%", 100.0 * tally.cost / report.total.cost.max(f64::MIN_POSITIVE));
    let columns = |tally: Tally| {
        let cost = if is_weighted { format!(" {:>17.1}", tally.cost) } else { String::new() };
        format!("{:>15}{cost} {}", grouped(tally.instructions), share(tally))
    };
    let heading = format!(
        "{:>15}{} {:>6}",
        "instructions",
        if is_weighted { format!(" {:>17}", "cost") } else { String::new() },
        "share"
    );
    let mut text = format!("{heading}\n{}  total\n\n{heading}", columns(report.total));

    let first = report.routines.first();
    text.extend(first.and_then(|first| first.with_callees).map(|_| format!(" {:>17} {:>6}", "with callees", "share")));
    text.extend(first.and_then(|first| first.calls).map(|_| format!(" {:>13}", "calls")));
    text += "  routine\n";
    for Routine { own, calls, with_callees } in &report.routines {
        let amount =
            |tally: Tally| if is_weighted { format!("{:.1}", tally.cost) } else { grouped(tally.instructions) };
        text += &columns(own.tally);
        text.extend(with_callees.map(|tally| format!(" {:>17} {}", amount(tally), share(tally))));
        text.extend(calls.map(|calls| format!(" {:>13}", grouped(calls))));
        let _ = writeln!(text, "  {}", own.name);
    }
    let _ = writeln!(text, "\n{heading}  class");
    text.extend(report.classes.iter().map(|row| format!("{}  {}\n", columns(row.tally), row.name)));

    let tallies: BTreeMap<(&str, u32), Tally> =
        report.lines.iter().map(|line| ((line.file.as_str(), line.line), line.tally)).collect();
    for (file, name) in assembly.program.files.iter().enumerate() {
        let _ = writeln!(text, "\n{heading}  {}", printable(name));
        for (source, number) in assembly.lines(file).zip(1..) {
            let counted = tallies.get(&(name.as_str(), number)).map(|tally| columns(*tally)).unwrap_or_default();
            let _ = writeln!(
                text,
                "{}",
                format!("{counted:width$}  {number:>4}  {source}", width = heading.len()).trim_end()
            );
        }
    }
    text
}
