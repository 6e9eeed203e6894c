//! `mipsc dap`: a server of the Debug Adapter Protocol, on standard input and output.

mod link;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_assemble::Assembly;
use mipsc_inspect::dap::{self, Adapter, command_of, strings};
use mipsc_inspect::debug::{Motion, Session};
use serde_json::{Value, json};

use super::arguments::launch;
use crate::error::Error;
use crate::load;
use crate::tools::project::{is_same_file, project_of};
use link::Link;

fn assemble(arguments: &Value) -> Result<Assembly, Error> {
    let absolute = |path: &str| std::path::absolute(path).map_err(|error| Error::Unreadable(path.into(), error));
    if let Some(folder) = arguments["cwd"].as_str() {
        std::env::set_current_dir(folder).map_err(|error| Error::Unreadable(folder.into(), error))?;
    }
    let files = strings(&arguments["files"]).map(absolute).collect::<Result<Vec<PathBuf>, Error>>()?;
    let program = arguments["program"].as_str().map(absolute).transpose()?.or_else(|| files.first().cloned());
    let program = program.ok_or_else(|| Error::Usage("the launch configuration names no `program`".to_owned()))?;
    let mut project = project_of(&program)?;
    dap::configure(&mut project.options, arguments).map_err(Error::Usage)?;
    load::assemble_files(if files.is_empty() { &project.files } else { &files }, &project.options)
}

/// Debugs the program that a `launch` request names, until the editor disconnects.
fn debug(link: &Rc<Link>, request: &Value, first_line: u32) -> Result<(), Error> {
    let (arguments, assembly) = (&request["arguments"], assemble(&request["arguments"])?);
    let input = arguments["input"].as_str().map(|path| load::debugger_input(Path::new(path))).transpose()?;
    let launch = launch(&strings(&arguments["args"]).map(OsString::from).collect::<Vec<_>>(), &assembly)?;
    let session = Session::new(&assembly, launch, link.clone(), input)?;
    let mut adapter = Adapter::launch(link.outbox.clone(), session, request, first_line, is_same_file);
    loop {
        match if adapter.motion.is_some() { link.next_waiting() } else { link.next() } {
            Some(request) => {
                adapter.take_request(&request);
                if command_of(&request) == "disconnect" {
                    return Ok(());
                }
            }
            None => {
                link.can_resume.set(adapter.motion == Some(Motion::Continue));
                adapter.advance();
            }
        }
    }
}

pub fn run() -> Result<u8, Error> {
    let (link, mut first_line) = (Rc::new(Link::open()), 1);
    while let Some(request) = link.next() {
        match command_of(&request) {
            "initialize" => {
                first_line = u32::from(request["arguments"]["linesStartAt1"] != false);
                link.outbox.respond(&request, Ok(dap::capabilities()));
            }
            "launch" => match debug(&link, &request, first_line) {
                Ok(()) => break,
                Err(error) => {
                    link.outbox.say("stderr", &format!("{error}\n"));
                    link.outbox.respond(&request, Err(error.to_string()));
                }
            },
            "disconnect" => {
                link.outbox.respond(&request, Ok(json!({})));
                break;
            }
            _ => link.outbox.respond(&request, Err("no program has been launched".to_owned())),
        }
    }
    Ok(0)
}
