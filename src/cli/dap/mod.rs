//! `mipsc dap`: a server of the Debug Adapter Protocol, on standard input and output.

mod adapter;
mod inspect;
mod link;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_assemble::{Assembly, dialect_named};
use serde_json::{Value, json};

use super::arguments::launch;
use crate::error::Error;
use crate::load;
use crate::tools::debug::{Session, read_input};
use crate::tools::lint;
use crate::tools::project::Project;
use adapter::Adapter;
use link::{Link, command_of};

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn assemble(arguments: &Value) -> Result<Assembly, Error> {
    let absolute = |path: &str| std::path::absolute(path).map_err(|error| Error::Unreadable(path.into(), error));
    if let Some(folder) = arguments["cwd"].as_str() {
        std::env::set_current_dir(folder).map_err(|error| Error::Unreadable(folder.into(), error))?;
    }
    let files = strings(&arguments["files"]).map(absolute).collect::<Result<Vec<PathBuf>, Error>>()?;
    let program = arguments["program"].as_str().map(absolute).transpose()?.or_else(|| files.first().cloned());
    let program = program.ok_or_else(|| Error::Usage("the launch configuration names no `program`".to_owned()))?;
    let mut project = Project::of(&program)?;
    if let Some(name) = arguments["dialect"].as_str() {
        project.options.dialect =
            dialect_named(name).ok_or_else(|| Error::Usage(format!("there is no dialect `{name}`")))?;
    }
    project.options.settings.seed = arguments["seed"].as_u64();
    load::assemble_files(if files.is_empty() { &project.files } else { &files }, &project.options)
}

/// Debugs the program that a `launch` request names, until the editor disconnects.
fn debug(link: &Rc<Link>, request: &Value, first_line: u32) -> Result<(), Error> {
    let (arguments, assembly) = (&request["arguments"], assemble(&request["arguments"])?);
    let input = arguments["input"].as_str().map(|path| read_input(Path::new(path))).transpose()?;
    let launch = launch(&strings(&arguments["args"]).map(OsString::from).collect::<Vec<_>>(), &assembly)?;
    let session = Session::new(&assembly.program, launch, link.clone(), input)?;
    link.respond(request, Ok(json!({})));
    assembly.warnings.iter().for_each(|warning| link.say("console", &format!("{warning}\n")));
    lint::warnings(&assembly).iter().for_each(|warning| link.say("console", &warning.text(&assembly.program)));
    link.event("initialized", json!({}));
    Adapter::new(link, session, arguments, first_line).serve();
    Ok(())
}

pub fn run() -> Result<u8, Error> {
    let (link, mut first_line) = (Rc::new(Link::open()), 1);
    while let Some(request) = link.next() {
        match command_of(&request) {
            "initialize" => {
                first_line = u32::from(request["arguments"]["linesStartAt1"] != false);
                let features = [
                    "ConfigurationDoneRequest",
                    "ConditionalBreakpoints",
                    "FunctionBreakpoints",
                    "DataBreakpoints",
                    "StepBack",
                    "SetVariable",
                    "EvaluateForHovers",
                    "ReadMemoryRequest",
                    "SteppingGranularity",
                    "ExceptionInfoRequest",
                ];
                link.respond(
                    &request,
                    Ok(features.map(|feature| (format!("supports{feature}"), true)).into_iter().collect()),
                );
            }
            "launch" => match debug(&link, &request, first_line) {
                Ok(()) => break,
                Err(error) => {
                    link.say("stderr", &format!("{error}\n"));
                    link.respond(&request, Err(error.to_string()));
                }
            },
            "disconnect" => {
                link.respond(&request, Ok(json!({})));
                break;
            }
            _ => link.respond(&request, Err("no program has been launched".to_owned())),
        }
    }
    Ok(0)
}
