//! The requests that set breakpoints and move the run.

use std::collections::HashMap;
use std::path::Path;

use mipsc_core::stop::Stop;
use serde_json::{Value, json};

use super::inspect;
use super::link::{Link, command_of};
use crate::tools::debug::{Expression, Motion, Pause, Session, Trigger, addresses_of, addresses_of_line};
use crate::tools::project::is_same_file;

pub struct Adapter<'a> {
    link: &'a Link,
    session: Session<'a>,
    /// The number that the editor gives the first line of a file.
    first_line: u32,
    stops_on_entry: bool,
    ignores_breakpoints: bool,
    /// The editor sets breakpoints a group at a time: those of one file, those on routines, or those on data.
    groups: HashMap<String, Vec<u32>>,
    /// The fault or the limit that the run is paused at, and its report.
    failure: Option<(Stop, String)>,
    /// The motion that is under way, or that starts once the requests which have come are answered.
    motion: Option<Motion>,
}

impl<'a> Adapter<'a> {
    pub fn new(link: &'a Link, session: Session<'a>, launch: &Value, first_line: u32) -> Adapter<'a> {
        let (stops_on_entry, ignores_breakpoints) = (launch["stopOnEntry"] == true, launch["noDebug"] == true);
        Adapter {
            link,
            session,
            first_line,
            stops_on_entry,
            ignores_breakpoints,
            groups: HashMap::new(),
            failure: None,
            motion: None,
        }
    }

    pub fn serve(mut self) {
        loop {
            let request = if self.motion.is_some() { self.link.next_waiting() } else { self.link.next() };
            match (request, self.motion) {
                (Some(request), _) => {
                    let (command, was_moving) = (command_of(&request), self.motion.is_some());
                    self.link.respond(&request, self.answer(command, &request["arguments"]));
                    match command {
                        "disconnect" => return,
                        "terminate" => self.end(None),
                        "pause" if was_moving => self.stopped("pause", None),
                        "configurationDone" if self.stops_on_entry => self.stopped("entry", None),
                        _ => {}
                    }
                }
                (None, Some(motion)) => self.go(motion),
                (None, None) => return,
            }
        }
    }

    fn stopped(&mut self, reason: &str, point: Option<u32>) {
        let mut body =
            json!({"reason": reason, "threadId": 1, "allThreadsStopped": true, "hitBreakpointIds": point.as_slice()});
        if let Some((_, report)) = &self.failure {
            body["text"] = report.lines().next().into();
        }
        self.motion = None;
        self.link.event("stopped", body);
    }

    fn end(&mut self, status: Option<u8>) {
        self.motion = None;
        status.into_iter().for_each(|status| self.link.event("exited", json!({"exitCode": status})));
        self.link.event("terminated", json!({}));
    }

    fn go(&mut self, motion: Motion) {
        if let Some((stop, _)) = self.failure.take().filter(|_| self.session.has_ended() && !motion.goes_back()) {
            return self.end(Some(stop.status()));
        }
        self.link.can_resume.set(motion == Motion::Continue);
        let depth = self.session.calls().depth();
        match self.session.go(motion) {
            Ok(Pause::Arrived) => self.stopped("step", None),
            Ok(Pause::AtStart) => self.stopped("entry", None),
            Ok(Pause::Breakpoint(id)) => self.stopped("breakpoint", Some(id)),
            Ok(Pause::Watchpoint { id, .. }) => self.stopped("data breakpoint", Some(id)),
            // A request is waiting, and decides whether the motion goes on. It must still end in the same routine.
            Ok(Pause::Stopped(Stop::Interrupted)) => {
                self.motion = Some(match motion {
                    Motion::Next(_) if self.session.calls().depth() > depth => Motion::ReturnTo(depth),
                    Motion::Finish if depth > 0 => Motion::ReturnTo(depth - 1),
                    _ => motion,
                });
            }
            Ok(Pause::Stopped(Stop::Exit(status))) => self.end(Some(status)),
            Ok(Pause::Stopped(stop)) | Err(stop) => {
                let report = self.session.explain(&stop).unwrap_or_default();
                self.link.say("stderr", &report);
                if self.ignores_breakpoints || !self.session.has_ended() {
                    return self.end(Some(stop.status()));
                }
                self.failure = Some((stop, report));
                self.stopped("exception", None);
            }
        }
    }

    fn answer(&mut self, command: &str, arguments: &Value) -> Result<Value, String> {
        let is_basic = arguments["granularity"] == "instruction";
        self.motion = Some(match command {
            "configurationDone" | "continue" => Motion::Continue,
            "next" | "stepIn" if is_basic => Motion::StepBasic(1),
            "next" => Motion::Next(1),
            "stepIn" => Motion::Step(1),
            "stepOut" => Motion::Finish,
            "stepBack" if is_basic => Motion::BackBasic(1),
            "stepBack" => Motion::Back(1),
            "reverseContinue" => Motion::ReverseContinue,
            "pause" | "disconnect" | "terminate" | "setExceptionBreakpoints" => return Ok(json!({})),
            "setBreakpoints" | "setFunctionBreakpoints" | "setDataBreakpoints" => {
                return Ok(self.set_points(command, arguments));
            }
            "exceptionInfo" => {
                let (_, report) = self.failure.as_ref().ok_or("the program has not faulted")?;
                return Ok(json!({"exceptionId": "fault", "description": report, "breakMode": "always"}));
            }
            _ => return inspect::answer(&mut self.session, command, arguments, self.first_line),
        });
        Ok(json!({"allThreadsContinued": true}))
    }

    fn add_point(&mut self, path: Option<&str>, wanted: &Value) -> Result<Value, String> {
        let (machine, mut answer) = (self.session.machine(), json!({"verified": true}));
        let program = machine.program;
        let trigger = match (path, wanted["dataId"].as_str()) {
            (Some(path), _) => {
                let file = program.files.iter().position(|file| is_same_file(Path::new(file), Path::new(path)));
                let line = (wanted["line"].as_u64().unwrap_or(0) as u32).saturating_add(1 - self.first_line);
                let found =
                    addresses_of_line(program, file.ok_or("this file is not part of the program")? as u32, line);
                let (line, addresses) = found.ok_or("there is no instruction at or after this line")?;
                answer["line"] = (line - 1 + self.first_line).into();
                Trigger::Reach(addresses)
            }
            (_, Some(data)) => self.session.trigger_on_write(&Expression::parse(program, data)?)?,
            _ => Trigger::Reach(addresses_of(program, machine.pc, wanted["name"].as_str().unwrap_or_default())?),
        };
        let condition = wanted["condition"].as_str().filter(|text| !text.trim().is_empty());
        let condition = condition.map(|text| Expression::parse(program, text)).transpose()?;
        if !self.ignores_breakpoints {
            answer["id"] = self.session.add("", trigger, condition, false).into();
        }
        Ok(answer)
    }

    fn set_points(&mut self, command: &str, arguments: &Value) -> Value {
        let path = arguments["source"]["path"].as_str();
        let group = path.unwrap_or(command).to_owned();
        let old = self.groups.remove(&group).unwrap_or_default();
        self.session.points.retain(|point| !old.contains(&point.id));
        let add = |wanted| {
            self.add_point(path, wanted).unwrap_or_else(|message| json!({"verified": false, "message": message}))
        };
        let answers: Vec<Value> = arguments["breakpoints"].as_array().into_iter().flatten().map(add).collect();
        self.groups.insert(group, answers.iter().filter_map(|answer| Some(answer["id"].as_u64()? as u32)).collect());
        json!({"breakpoints": answers})
    }
}
