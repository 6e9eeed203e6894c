//! The README's chart: each engine's mean time over gcc's, on a logarithmic scale.

use crate::measure::Table;

const LEFT: f64 = 150.0;
const DECADE: f64 = 95.0;
const ROW: usize = 28;

pub fn draw(table: &Table) -> String {
    let means = table
        .columns
        .iter()
        .zip(&table.rows[table.rows.len() - 1].1)
        .filter_map(|(name, mean)| Some((*name, (*mean)?)));
    let mut bars: Vec<(&str, f64)> = [("gcc -O2 on C", 1.0)].into_iter().chain(means).collect();
    bars.sort_by(|first, second| first.1.total_cmp(&second.1));
    let bar = |(row, (name, ratio)): (usize, &(&str, f64))| {
        let (top, width) = (44 + row * ROW, DECADE * (ratio.log10() + 0.3));
        let (name, colour) = match *name {
            "mipsc" => ("mipsc", "#c2410c"),
            "interpreter" => ("mipsc --interpret", "#c2410c"),
            other => (other, "#64748b"),
        };
        format!(
            "<text x='{}' y='{line}' text-anchor='end'>{name}</text><rect x='{LEFT}' y='{top}' width='{width:.0}' height='20' fill='{colour}'/>\
             <text x='{:.0}' y='{line}'>{ratio:.decimals$}×</text>\n",
            LEFT - 8.0,
            LEFT + width + 6.0,
            line = top + 15,
            decimals = usize::from(*ratio < 100.0),
        )
    };
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='{}' font-family='sans-serif' font-size='14'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='24'>Run time over C's: geometric mean of the workloads, logarithmic scale</text>\n{}</svg>\n",
        52 + bars.len() * ROW,
        bars.iter().enumerate().map(bar).collect::<String>()
    )
}
