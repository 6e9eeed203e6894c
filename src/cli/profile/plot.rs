//! `--plot`: a bar for the miss rate of each cache and each predictor.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::Error;
use crate::tools::profile::Report;

const WIDTH: u32 = 720;
const BAR_HEIGHT: u32 = 52;
const MARGINS: u32 = 130;
const FONT: (&str, u32) = ("sans-serif", 17);
const PARTS: [(&str, RGBColor); 4] = [
    ("compulsory", RGBColor(31, 103, 168)),
    ("capacity", RGBColor(230, 159, 0)),
    ("conflict", RGBColor(190, 60, 50)),
    ("mispredicted", RGBColor(110, 110, 110)),
];

/// A model's name, and the percentage of its accesses that each of [`PARTS`] makes up.
type Bar = (String, [f64; 4]);

fn bars(report: &Report) -> Vec<Bar> {
    let bar = |name: String, hits: u64, misses: [u64; 4]| {
        let all = (hits + misses.iter().sum::<u64>()).max(1) as f64;
        (name, misses.map(|count| 100.0 * count as f64 / all))
    };
    let caches = report.caches.iter().map(|cache| {
        let causes = cache.counts.causes;
        bar(format!("cache {}", cache.shape), cache.hits, [causes.compulsory, causes.capacity, causes.conflict, 0])
    });
    let predictors =
        report.predictors.iter().map(|it| bar(format!("predictor {}", it.shape), it.hits, [0, 0, 0, it.misses]));
    caches.chain(predictors).collect()
}

fn draw(page: DrawingArea<SVGBackend, plotters::coord::Shift>, bars: &[Bar]) -> Result<(), Box<dyn std::error::Error>> {
    page.fill(&WHITE)?;
    let rate = |bar: &Bar| bar.1.iter().sum::<f64>();
    let widest = bars.iter().map(rate).fold(1e-6, f64::max);
    let mut chart = ChartBuilder::on(&page)
        .margin(20)
        .margin_top(50)
        .x_label_area_size(46)
        .build_cartesian_2d(0.0..widest * 1.02, 0.0..bars.len() as f64)?;
    chart.configure_mesh().disable_mesh().disable_y_axis().x_desc("miss rate, %").label_style(FONT).draw()?;
    for (bar, row) in bars.iter().zip((0..bars.len()).rev().map(|row| row as f64)) {
        let mut left = 0.0;
        for (share, (_, colour)) in bar.1.into_iter().zip(PARTS).filter(|(share, _)| *share > 0.0) {
            chart.draw_series([Rectangle::new([(left, row + 0.15), (left + share, row + 0.55)], colour.filled())])?;
            left += share;
        }
        let style = TextStyle::from(FONT).pos(Pos::new(HPos::Left, VPos::Center));
        chart.draw_series([Text::new(format!("{}: {:.2} %", bar.0, rate(bar)), (0.0, row + 0.75), style)])?;
    }
    let is_used = |(part, _): &(usize, _)| bars.iter().any(|bar| bar.1[*part] > 0.0);
    for ((_, (name, colour)), left) in PARTS.into_iter().enumerate().filter(is_used).zip((20..).step_by(150)) {
        page.draw(&Rectangle::new([(left, 18), (left + 14, 32)], colour.filled()))?;
        page.draw(&Text::new(name, (left + 20, 19), FONT))?;
    }
    Ok(page.present()?)
}

pub fn svg(report: &Report) -> Result<String, Error> {
    let bars = bars(report);
    let mut text = String::new();
    let page =
        SVGBackend::with_string(&mut text, (WIDTH, MARGINS + BAR_HEIGHT * bars.len() as u32)).into_drawing_area();
    draw(page, &bars).map_err(|error| Error::Internal(format!("cannot draw the plot: {error}")))?;
    Ok(text)
}
