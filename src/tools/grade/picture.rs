//! A case's expected picture.

use std::io::Cursor;

use mipsc_core::machine::Machine;
use mipsc_core::picture::Picture;
use mipsc_core::program::Display;

/// Reads a PNG file of any colour type. Transparency is ignored.
pub fn decode(bytes: &[u8]) -> Result<Picture, String> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let (columns, rows) = reader.info().size();
    if columns.max(rows) > Display::LARGEST_SIDE {
        return Err(format!(
            "it is {columns} x {rows}, and a display has at most {} units a side",
            Display::LARGEST_SIDE
        ));
    }
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let samples = reader.next_frame(&mut pixels).map_err(|error| error.to_string())?.color_type.samples();
    let colour = |pixel: &[u8]| if samples < 3 { [pixel[0]; 3] } else { [pixel[0], pixel[1], pixel[2]] };
    Ok(Picture { columns, rows, rgb: pixels.chunks(samples).flat_map(colour).collect() })
}

/// What is wrong with the picture that a run left, if anything.
pub fn difference(expected: &Picture, machine: &Machine) -> Option<String> {
    let Some(display) = machine.program.layout.display else {
        return Some("there is no picture: neither the suite nor the submission states a display".to_owned());
    };
    let found = Picture::capture(&display, &machine.memory);
    if (found.columns, found.rows) != (expected.columns, expected.rows) {
        return Some(format!(
            "the picture is {} x {}, not {} x {}",
            found.columns, found.rows, expected.columns, expected.rows
        ));
    }
    let units = (0..found.rows).flat_map(|row| (0..found.columns).map(move |column| (column, row)));
    let mut wrong = units.filter(|&(column, row)| found.colour(column, row) != expected.colour(column, row));
    let (column, row) = wrong.next()?;
    let [found, expected] = [&found, expected].map(|picture| {
        let [red, green, blue] = picture.colour(column, row);
        u32::from_be_bytes([0, red, green, blue])
    });
    let count = match wrong.count() {
        0 => "1 unit of the picture differs".to_owned(),
        others => format!("{} units of the picture differ", others + 1),
    };
    Some(format!("{count}: column {column}, row {row} is {found:#08x}, not {expected:#08x}"))
}
