//! `--plot`: a panel for each statistic, with its histogram or with its mean against the input.

use std::ops::Range;

use mipsc_core::program::printable;
use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::histogram::bins;
use super::summary::Summary;
use crate::error::Error;
use crate::output::grouped;
use crate::tools::sweep::{Sample, Statistic};

const PANEL: (u32, u32) = (720, 400);
const MOST_BINS: usize = 40;
const LONGEST_LABEL: usize = 16;
/// The search for the ticks of a narrower axis may never end.
const NARROWEST: f64 = 1e-12;
const INK: RGBColor = RGBColor(31, 103, 168);
const GRID: RGBColor = RGBColor(228, 228, 228);
const FONT: (&str, u32) = ("sans-serif", 17);

type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn std::error::Error>>;

/// The range of some numbers, with a margin. Numbers too far apart for that give none.
fn padded(numbers: impl Iterator<Item = f64> + Clone) -> Option<Range<f64>> {
    let (least, greatest) = (numbers.clone().reduce(f64::min)?, numbers.reduce(f64::max)?);
    let margin =
        if greatest > least { (greatest - least) / 16.0 } else { 0.5 }.max(1e-9 * greatest.abs()).max(NARROWEST);
    Some(least - margin..greatest + margin).filter(|range| (range.end - range.start).is_finite())
}

/// A number without the noise of its binary form.
fn tidy(number: f64) -> String {
    let number: f64 = format!("{number:.11e}").parse().unwrap_or(number);
    if number.abs() < 1e12 && (number.abs() > 1e-6 || number == 0.0) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

fn chart<'a, 'b>(panel: &'a Panel<'b>, title: &str) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut chart = ChartBuilder::on(panel);
    chart.caption(title, ("sans-serif", 22)).margin(16).margin_right(36).x_label_area_size(46).y_label_area_size(76);
    chart
}

fn grid<'a, 'b, 'c>(
    chart: &'b mut ChartContext<'a, SVGBackend<'c>, Cartesian2d<RangedCoordf64, RangedCoordf64>>,
) -> MeshStyle<'a, 'b, RangedCoordf64, RangedCoordf64, SVGBackend<'c>> {
    let mut mesh = chart.configure_mesh();
    mesh.disable_x_mesh().max_light_lines(1).light_line_style(TRANSPARENT).bold_line_style(GRID).label_style(FONT);
    mesh
}

fn histogram(panel: &Panel, name: &str, sample: &Sample) -> Drawn {
    let bins = bins(&sample.values, MOST_BINS.min(8 + sample.values.len().isqrt()));
    let Some(values) = padded(bins.iter().flat_map(|bin| [bin.span.start, bin.span.end])) else { return Ok(()) };
    if !sample.mean().is_finite() {
        return Ok(());
    }
    let top = bins.iter().map(|bin| bin.count).fold(1, usize::max);
    let top = (top + top / 12 + 1) as f64;
    let decimals = super::summary::decimals(sample);
    let interval = sample.margin().map(|margin| format!(" ± {margin:.decimals$}")).unwrap_or_default();
    let title = format!("{} runs: mean {:.decimals$}{interval}", grouped(sample.values.len() as u64), sample.mean());
    let mut chart = chart(panel, &title).build_cartesian_2d(values, 0.0..top)?;
    let mut mesh = grid(&mut chart);
    mesh.x_labels(8);
    mesh.x_desc(name)
        .y_desc("runs")
        .x_label_formatter(&|x| tidy(*x))
        .y_label_formatter(&|y| if y.fract() == 0.0 { tidy(*y) } else { String::new() })
        .draw()?;
    chart.draw_series(bins.iter().map(|bin| {
        let mut bar = Rectangle::new([(bin.span.start, 0.0), (bin.span.end, bin.count as f64)], INK.filled());
        bar.set_margin(0, 0, 1, 0);
        bar
    }))?;
    Ok(chart.draw_series(LineSeries::new([(sample.mean(), 0.0), (sample.mean(), top)], BLACK)).map(drop)?)
}

/// Where each input goes on the axis, and the label for a place on it. Numbers that span two powers of ten get a
/// logarithmic axis, and inputs that are not numbers are spaced evenly.
fn axis<'a>(inputs: &'a [&str]) -> (Vec<f64>, Box<dyn Fn(f64) -> String + 'a>) {
    let numbers: Option<Vec<f64>> =
        inputs.iter().map(|input| input.trim().parse().ok().filter(|number: &f64| number.abs() < 1e100)).collect();
    let whole = |place: f64| Some(place.round()).filter(|nearest| (place - nearest).abs() < 1e-6);
    match numbers {
        Some(numbers)
            if numbers.iter().all(|number| *number > 0.0)
                && numbers.iter().any(|a| numbers.iter().any(|b| *a >= 100.0 * b)) =>
        {
            let label = move |place| whole(place).map(|power| tidy(10f64.powf(power))).unwrap_or_default();
            (numbers.into_iter().map(f64::log10).collect(), Box::new(label))
        }
        Some(numbers) => (numbers, Box::new(tidy)),
        None => {
            let label = move |place| {
                let input = whole(place).filter(|place| *place >= 0.0).and_then(|place| inputs.get(place as usize));
                input.map(|input| printable(input).chars().take(LONGEST_LABEL).collect()).unwrap_or_default()
            };
            ((0..inputs.len()).map(|place| place as f64).collect(), Box::new(label))
        }
    }
}

fn means(panel: &Panel, name: &str, inputs: &[&str], samples: &[&Sample]) -> Drawn {
    let (places, label) = axis(inputs);
    let point = |(place, sample): (f64, &&Sample)| {
        sample.mean().is_finite().then(|| (place, sample.mean(), sample.margin().unwrap_or(0.0)))
    };
    let mut points: Vec<(f64, f64, f64)> = places.iter().copied().zip(samples).filter_map(point).collect();
    points.sort_by(|first, second| first.0.total_cmp(&second.0));
    let heights = padded(points.iter().flat_map(|(_, mean, margin)| [mean - margin, mean + margin]));
    let Some((places, heights)) = padded(places.into_iter()).zip(heights) else { return Ok(()) };
    let mut chart = chart(panel, "Mean and 95 % interval").build_cartesian_2d(places, heights)?;
    let mut mesh = grid(&mut chart);
    mesh.x_labels(inputs.len().clamp(8, 20)).y_labels(8);
    mesh.x_desc("input").y_desc(name).x_label_formatter(&|x| label(*x)).y_label_formatter(&|y| tidy(*y)).draw()?;
    chart.draw_series(LineSeries::new(points.iter().map(|&(place, mean, _)| (place, mean)), INK.mix(0.4)))?;
    let bar = |&(place, mean, margin): &(f64, f64, f64)| {
        ErrorBar::new_vertical(place, mean - margin, mean, mean + margin, INK.filled(), 7)
    };
    Ok(chart.draw_series(points.iter().map(bar)).map(drop)?)
}

fn draw(page: Panel, statistics: &[Statistic], summaries: &[Summary]) -> Drawn {
    page.fill(&WHITE)?;
    let inputs: Vec<&str> = summaries.iter().filter_map(|summary| summary.input).collect();
    for (number, panel) in page.split_evenly((statistics.len(), 1)).iter().enumerate() {
        let name = Some(printable(&statistics[number].name)).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| "last number printed".to_owned());
        match &summaries.iter().map(|summary| &summary.samples[number]).collect::<Vec<&Sample>>()[..] {
            [only] => histogram(panel, &name, only),
            samples => means(panel, &name, &inputs, samples),
        }?;
    }
    Ok(page.present()?)
}

pub fn svg(statistics: &[Statistic], summaries: &[Summary]) -> Result<String, Error> {
    if summaries.iter().flat_map(|summary| &summary.samples).all(|sample| sample.values.is_empty()) {
        return Err(Error::Usage("no run printed a number, so there is nothing to plot".to_owned()));
    }
    let mut text = String::new();
    let page = SVGBackend::with_string(&mut text, (PANEL.0, PANEL.1 * statistics.len() as u32)).into_drawing_area();
    draw(page, statistics, summaries).map_err(|error| Error::Internal(format!("cannot draw the plot: {error}")))?;
    Ok(text)
}
