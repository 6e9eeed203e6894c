//! A run that someone may be watching: its picture in the terminal or on a page, and its screenshot.
//!
//! A program with no display goes through here too, and pays for two tests.

mod page;
mod screenshot;
mod terminal;
mod viewer;

use std::io::{self, IsTerminal};
use std::rc::Rc;

use mipsc_core::explain::{self, reason};
use mipsc_core::host::{Host, JournalledHost, Sight};
use mipsc_core::outcome::Outcome;
use mipsc_core::picture::Picture;
use mipsc_core::program::{Display, Program};
use mipsc_core::status;
use mipsc_core::stop::Stop;

use crate::process::{self, tell};
use crate::{host, os, run};
use page::Page;
pub use screenshot::save as save_screenshot;
use terminal::Terminal;
pub use terminal::as_text;
use viewer::{View, Viewer};

/// Whether a picture would be shown without `--web`. For a grader, who has no terminal, nothing is.
pub fn has_terminal() -> bool {
    io::stdout().is_terminal()
}

fn choose_view(program: &Program) -> Result<Option<View>, Stop> {
    let (display, viewing) = (program.layout.display, &program.settings.viewing);
    let serve = |why: &str| {
        let page =
            Page::serve(program).map_err(|error| Stop::System(format!("cannot serve the page: {}", reason(&error))))?;
        page.introduce(program);
        tell(&format!("{why}Open {}\n", page.address));
        Ok(Some(View::Page(page)))
    };
    match display {
        _ if let Some(page) = Page::served() => {
            page.introduce(program);
            Ok(Some(View::Page(page)))
        }
        _ if viewing.web => serve(""),
        Some(display) if viewing.may_be_watched && has_terminal() => match Terminal::fitting(&display) {
            Some(terminal) => Ok(Some(View::Terminal(terminal.into()))),
            None => serve(&format!("This terminal cannot show {} x {} units. ", display.columns, display.rows)),
        },
        None if viewing.may_be_watched && program.layout.devices.is_some() && has_terminal() => Ok(Some(View::Text)),
        _ => Ok(None),
    }
}

/// Shows and saves the last picture, and says how the run ended. The result is the exit status.
fn conclude(program: &Program, viewer: Option<&Viewer>, result: &Result<Outcome, Stop>) -> u8 {
    let screenshot = program.settings.viewing.screenshot.as_ref();
    let picture = match (result, program.layout.display) {
        (Ok(outcome), Some(display)) if viewer.is_some() || screenshot.is_some() => {
            Some(Picture::capture(&display, &outcome.machine.memory))
        }
        _ => None,
    };
    if let Some((viewer, picture)) = viewer.zip(picture.clone()) {
        viewer.show(Sight::Picture(picture));
    }
    let status = process::conclude(result);
    let has_exited = matches!(result, Ok(Outcome { stop: Stop::Exit(_), .. }));
    if has_exited && viewer.is_some_and(Viewer::draws_in_terminal) && !program.settings.no_warnings {
        tell("note: `--web` shows the picture on a page, where it is larger and stays\n");
    }
    match screenshot.zip(picture).map(|(path, picture)| (path, screenshot::save(&picture, &path.0))) {
        Some((path, Err(error))) => {
            tell(&format!("error: cannot write {}: {}\n", path.0.display(), reason(&error)));
            status::UNWRITABLE
        }
        _ => status,
    }
}

/// Does `run` on this process's streams and under the program's timeout, and reports how it ended.
/// `explain_timeout` is called once the clock has stopped. The result is the run's, and the exit status. A caller
/// must be inside [`with_restarts`].
pub fn attend<'p, E>(
    program: &'p Program,
    run: impl FnOnce(JournalledHost) -> Result<Result<Outcome<'p>, Stop>, E>,
    explain_timeout: impl FnOnce(Outcome<'p>) -> Outcome<'p>,
) -> Result<(Option<Outcome<'p>>, u8), E> {
    // Ctrl-C waits until the report has said where the program was, and the terminal is as it was.
    let _deferral = os::Deferral::start();
    let viewer = match choose_view(program) {
        Ok(view) => view.map(|view| Rc::new(Viewer::new(view, program))),
        Err(stop) => return Ok((None, process::conclude(&Err(stop)))),
    };
    let page = viewer.as_ref().and_then(|viewer| viewer.page());
    if let Some(page) = page {
        page.wait_for_a_player();
    }
    let host = match &viewer {
        Some(viewer) => JournalledHost::standard(Rc::clone(viewer) as Rc<dyn Host>, &program.settings),
        None => host::standard(&program.settings),
    };
    let result = run::within_timeout(program, || Ok(run(host))).unwrap_or_else(|stop| Ok(Err(stop)))?;
    if page.is_some_and(Page::wants_restart) {
        return Ok((None, status::INTERRUPTED));
    }
    let result = result.map(explain_timeout);
    let status = conclude(program, viewer.as_deref(), &result);
    if let Some(page) = page {
        page.end(status, result.as_ref().map_or_else(explain::failure, explain::report).unwrap_or_default());
        page.linger();
    }
    Ok((result.ok(), status))
}

/// The display that has been chosen on the page, which the next run is to have.
pub fn chosen_display() -> Option<Display> {
    Page::served()?.chosen_display()
}

/// Does a whole `command`, and does it again each time that the page asks for a restart, so that files are read
/// afresh. A command that fails before it runs gives its report beside its status, and the page shows that.
pub fn with_restarts(mut command: impl FnMut() -> Result<u8, (u8, String)>) -> u8 {
    loop {
        let result = command();
        let status = result.as_ref().map_or_else(|(status, _)| *status, |status| *status);
        let Some(page) = Page::served() else { return status };
        if let Err((_, report)) = result {
            page.end(status, report);
            page.linger();
        }
        if !page.wants_restart() {
            return status;
        }
        page.restart();
    }
}
