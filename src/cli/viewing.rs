//! The options for games: the display, where it shows, and the speed.

use std::path::PathBuf;

use clap::Args;
use mipsc_assemble::{Assembly, DisplayChoice, Options};
use mipsc_core::program::{StoredPath, Viewing};
use mipsc_inspect::units::{parse_display, parse_speed};
use mipsc_native::process::tell;
use mipsc_native::screen;

use super::arguments::ProgramArguments;
use crate::error::Error;
use crate::files;

const DISPLAY_TIP: &str = "give its size in units and its address, as in `--display 32x32@0x10008000`";

#[derive(Args)]
#[command(next_help_heading = "Games")]
pub struct ViewingArguments {
    /// The bitmap display; `auto` takes its settings from the program's opening comments
    #[arg(long, value_name = "auto|none|COLSxROWS@BASE", default_value = "auto", value_parser = parse_display)]
    display: DisplayChoice,
    /// Show the run on a page, served on this computer
    #[arg(long)]
    web: bool,
    /// Save the last picture
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Run at most this many instructions a second; `mars` is two million
    #[arg(long, value_name = "N|mars", value_parser = parse_speed)]
    speed: Option<u64>,
}

impl ViewingArguments {
    /// Assembles the program, and tells its warnings and any hint about its display. A program that
    /// `may_be_watched` can show its picture in a terminal.
    pub fn assemble(&self, program: &ProgramArguments, may_be_watched: bool) -> Result<Assembly, Error> {
        let (mut options, screenshot) = (program.options()?, self.screenshot.clone().map(StoredPath));
        options.settings.viewing =
            Viewing { may_be_watched, web: self.web, likely_base: None, screenshot, speed: self.speed };
        let display = screen::chosen_display().map_or(self.display, DisplayChoice::Given);
        let mut assembly = program.assemble_with(&Options { display, ..options })?;
        let likely_base = (self.display == DisplayChoice::Auto).then(|| assembly.likely_display_base()).flatten();
        assembly.program.settings.viewing.likely_base = likely_base;
        let may_hint = !assembly.program.settings.no_warnings;
        match (&self.screenshot, assembly.program.layout.display) {
            (Some(path), Some(_)) => files::protect_sources(path, &assembly.program.files)?,
            (Some(_), None) => return Err(Error::Usage(format!("`--screenshot` needs a display: {DISPLAY_TIP}"))),
            (None, None) if may_hint && likely_base.is_some() => {
                tell(&format!(
                    "note: this program seems to draw, but does not say on what display: {DISPLAY_TIP}, or choose them on the page of `--web`\n"
                ));
            }
            (None, _) => {}
        }
        Ok(assembly)
    }
}
