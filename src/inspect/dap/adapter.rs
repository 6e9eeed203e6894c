//! The requests that set breakpoints and move the run.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use mipsc_core::stop::Stop;
use serde_json::{Value, json};

use super::{Outbox, code, command_of, measurements, variables};
use crate::debug::{Motion, Pause, Session, Trigger, addresses_of, addresses_of_line};

pub struct Adapter<'a> {
    outbox: Rc<Outbox>,
    pub session: Session<'a>,
    /// The number that the client gives the first line of a file.
    first_line: u32,
    is_same_file: fn(&Path, &Path) -> bool,
    stops_on_entry: bool,
    ignores_breakpoints: bool,
    /// The client sets breakpoints a group at a time: those of one file, those on routines, or those on data.
    groups: HashMap<String, Vec<u32>>,
    /// The fault or the limit that the run is paused at, and its report.
    failure: Option<(Stop, String)>,
    /// The motion that is under way, or that starts once the requests which have come are answered.
    pub motion: Option<Motion>,
}

impl<'a> Adapter<'a> {
    /// Answers the `launch` request that made the session, and tells the program's warnings.
    pub fn launch(
        outbox: Rc<Outbox>,
        session: Session<'a>,
        request: &Value,
        first_line: u32,
        is_same_file: fn(&Path, &Path) -> bool,
    ) -> Adapter<'a> {
        outbox.respond(request, Ok(json!({})));
        session.assembly.warnings.iter().for_each(|warning| outbox.say("console", &format!("{warning}\n")));
        let mut adapter = Adapter {
            outbox,
            session,
            first_line,
            is_same_file,
            stops_on_entry: request["arguments"]["stopOnEntry"] == true,
            ignores_breakpoints: request["arguments"]["noDebug"] == true,
            groups: HashMap::new(),
            failure: None,
            motion: None,
        };
        adapter.tell_warnings();
        adapter.outbox.event("initialized", json!({}));
        adapter
    }

    pub fn take_request(&mut self, request: &Value) {
        let command = command_of(request);
        let was_moving = self.motion.is_some();
        let result = self.answer(command, &request["arguments"]);
        self.outbox.respond(request, result);
        match command {
            "terminate" => self.end(None),
            "pause" if was_moving => {
                self.tell_warnings();
                self.stopped("pause", json!({}));
            }
            "configurationDone" if self.stops_on_entry => self.stopped("entry", json!({})),
            _ => {}
        }
    }

    fn tell_warnings(&mut self) {
        let program = &self.session.assembly.program;
        self.session.take_warnings().iter().for_each(|warning| self.outbox.say("console", &warning.text(program)));
    }

    fn stopped(&mut self, reason: &str, mut body: Value) {
        body["reason"] = reason.into();
        body["threadId"] = 1.into();
        body["allThreadsStopped"] = true.into();
        if let Some((_, report)) = &self.failure {
            body["text"] = report.lines().next().into();
        }
        self.motion = None;
        self.outbox.event("stopped", body);
    }

    fn end(&mut self, status: Option<u8>) {
        self.motion = None;
        status.into_iter().for_each(|status| self.outbox.event("exited", json!({"exitCode": status})));
        self.outbox.event("terminated", json!({}));
    }

    fn arrived(&mut self) {
        let changes = self.session.changes().unwrap_or_default();
        if !changes.is_empty() {
            let text: String = changes.iter().map(|change| format!("{change}\n")).collect();
            self.outbox.event("output", json!({"category": "console", "output": text, "data": {"changes": changes}}));
        }
        self.stopped("step", json!({}));
    }

    /// Goes on with the motion, until it ends or is interrupted.
    pub fn advance(&mut self) {
        let Some(motion) = self.motion else { return };
        let failure = self.failure.take();
        if let Some((stop, _)) = failure.as_ref().filter(|_| self.session.has_ended() && !motion.goes_back()) {
            return self.end(Some(stop.status()));
        }
        let depth = self.session.calls().depth();
        let pause = self.session.go(motion);
        // Finding the warnings takes a replay, which is too slow for each step, or for each turn of a game.
        if !matches!(pause, Ok(Pause::Arrived | Pause::Stopped(Stop::Interrupted))) {
            self.tell_warnings();
        }
        match pause {
            Ok(Pause::Arrived) => self.arrived(),
            Ok(Pause::AtStart) => self.stopped("entry", json!({})),
            Ok(Pause::Refused(why)) => {
                self.failure = failure;
                self.stopped("pause", json!({"description": why}));
            }
            Ok(Pause::Breakpoint(id)) => self.stopped("breakpoint", json!({"hitBreakpointIds": [id]})),
            Ok(pause @ Pause::Watchpoint { id, .. }) => {
                let description = pause.access(self.session.machine().program, motion.goes_back());
                self.stopped("data breakpoint", json!({"hitBreakpointIds": [id], "description": description}));
            }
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
                self.outbox.say("stderr", &report);
                if self.ignores_breakpoints || !self.session.has_ended() {
                    return self.end(Some(stop.status()));
                }
                self.failure = Some((stop, report));
                self.stopped("exception", json!({}));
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
            "mipsc/backToWrite" => {
                let expression = self.session.parse(arguments["expression"].as_str().unwrap_or_default())?;
                Motion::BackToWrite(self.session.watched(&expression)?)
            }
            _ => return self.answer_in_place(command, arguments),
        });
        Ok(json!({"allThreadsContinued": true}))
    }

    fn answer_in_place(&mut self, command: &str, arguments: &Value) -> Result<Value, String> {
        match command {
            "pause" | "disconnect" | "terminate" | "setExceptionBreakpoints" => Ok(json!({})),
            "setBreakpoints" | "setFunctionBreakpoints" | "setDataBreakpoints" | "setInstructionBreakpoints" => {
                Ok(self.set_points(command, arguments))
            }
            "exceptionInfo" => {
                let (_, report) = self.failure.as_ref().ok_or("the program has not faulted")?;
                Ok(json!({"exceptionId": "fault", "description": report, "breakMode": "always"}))
            }
            "stackTrace" => Ok(code::stack_trace(&self.session, arguments, self.first_line)),
            "disassemble" => code::disassemble(&self.session, arguments, self.first_line),
            "mipsc/setModels" => measurements::set_models(&mut self.session, arguments),
            "mipsc/measurements" => Ok(measurements::describe(&self.session)),
            _ => variables::answer(&mut self.session, command, arguments),
        }
    }

    fn add_point(&mut self, path: Option<&str>, wanted: &Value) -> Result<Value, String> {
        let session = &self.session;
        let machine = session.machine();
        let program = machine.program;
        let mut answer = json!({"verified": true});
        let trigger = if let Some(path) = path {
            let file = program.files.iter().position(|file| (self.is_same_file)(Path::new(file), Path::new(path)));
            let line = (wanted["line"].as_u64().unwrap_or(0) as u32).saturating_add(1 - self.first_line);
            let found = addresses_of_line(program, file.ok_or("this file is not part of the program")? as u32, line);
            let (line, addresses) = found.ok_or("there is no instruction at or after this line")?;
            answer["line"] = (line - 1 + self.first_line).into();
            Trigger::Reach(addresses)
        } else if let Some(data) = wanted["dataId"].as_str() {
            let on_reads = wanted["accessType"] == "read" || wanted["accessType"] == "readWrite";
            let watched = session.watched(&session.parse(data)?)?;
            Trigger::Access { watched, on_reads, on_writes: wanted["accessType"] != "read" }
        } else if wanted["instructionReference"].is_string() {
            let address = variables::address_in(session, wanted, "instructionReference")?;
            program.index_of(address).ok_or("there is no instruction here")?;
            Trigger::Reach(vec![address])
        } else {
            Trigger::Reach(addresses_of(program, machine.pc, wanted["name"].as_str().unwrap_or_default())?)
        };
        let condition = wanted["condition"].as_str().filter(|text| !text.trim().is_empty());
        let condition = condition.map(|text| session.parse(text)).transpose()?;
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
