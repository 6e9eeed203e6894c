//! `--screenshot`: a picture as a PNG file, with one pixel for each unit.

use std::io;
use std::path::Path;

use mipsc_core::picture::Picture;

pub fn save(picture: &Picture, path: &Path) -> io::Result<()> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.columns, picture.rows);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&picture.rgb)?;
    writer.finish()?;
    crate::files::replace(path, &bytes)
}
