//! The debug adapter, for one run. The page starts a new worker for the next.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use mipsc_assemble::tidy;
use mipsc_core::explain;
use mipsc_core::machine::Launch;
use mipsc_core::picture::Picture;
use mipsc_inspect::dap::{Adapter, Outbox, command_of, strings};
use mipsc_inspect::debug::Session;
use serde_json::{Value, json};

use crate::browser::{self, event, uptime};
use crate::files::Files;
use crate::player::{Awaited, Player};
use crate::program::{assemble, project_of};

/// How often the page hears of the files that a running program has changed.
const SAVING_INTERVAL: Duration = Duration::from_millis(500);

const SPEED_HINT: &str = "note: this program never waits, so it runs as fast as it can; a speed of `mars` in the settings slows it to MARS's pace\n";
const DISPLAY_HINT: &str =
    "note: this program seems to draw, but does not say on what display; choose one in the settings, such as";

pub struct Debugger {
    files: Rc<Files>,
    player: Rc<Player>,
    outbox: Rc<Outbox>,
    adapter: Option<Adapter<'static>>,
    saved: Duration,
    may_hint_at_speed: bool,
}

impl Debugger {
    pub fn new(files: Rc<Files>) -> Debugger {
        Debugger {
            player: Rc::new(Player::new(files.clone())),
            files,
            outbox: Rc::new(Outbox::new(|message| browser::deliver(message, &[]))),
            adapter: None,
            saved: Duration::ZERO,
            may_hint_at_speed: false,
        }
    }

    fn launch(&mut self, request: &Value) -> Result<(), String> {
        let (arguments, failed) = (&request["arguments"], |why| format!("error: {why}\n"));
        let text = |key: &str| arguments[key].as_str().filter(|text| !text.is_empty());
        let project =
            project_of(Path::new(text("program").unwrap_or_default()), &self.files, arguments).map_err(failed)?;
        // The session borrows the assembly, and both last as long as the worker.
        let assembly = &*Box::leak(Box::new(assemble(&project, &self.files)?));
        let read =
            |name| self.files.read(Path::new(name)).map_err(|_| failed(format!("the project has no {name} for input")));
        let input = text("input").map(read).transpose()?;
        let launch = Launch { arguments: strings(&arguments["args"]).map(Vec::from).collect(), ..Launch::default() };
        let session = Session::new(assembly, launch, self.player.clone(), input)
            .map_err(|stop| explain::failure(&stop).unwrap_or_default())?;
        let (program, layout) = (&assembly.program, &assembly.program.layout);
        let takes_keys = layout.devices.is_some() || layout.display.is_some();
        event(
            "mipsc/launched",
            json!({"files": program.files, "display": layout.display, "takesKeys": takes_keys}),
            &[],
        );
        if let Some(base) =
            assembly.likely_display_base().filter(|_| layout.display.is_none() && text("display").is_none())
        {
            self.outbox.say("console", &format!("{DISPLAY_HINT} 32x32@{base:#x}\n"));
        }
        self.may_hint_at_speed = layout.devices.is_some() && program.settings.viewing.speed.is_none();
        let is_same_file = |first: &Path, second: &Path| tidy(first) == tidy(second);
        self.adapter = Some(Adapter::launch(self.outbox.clone(), session, request, 1, is_same_file));
        Ok(())
    }

    pub fn take(&mut self, request: &Value) {
        let (player, arguments) = (&self.player, &request["arguments"]);
        let text = arguments["text"].as_str().unwrap_or_default();
        match (command_of(request), &mut self.adapter) {
            ("mipsc/type", _) if arguments["isRepeat"] == true => player.typing.borrow_mut().repeat(text),
            ("mipsc/type", _) => player.typing.borrow_mut().push(text),
            ("mipsc/endInput", _) => player.has_input_ended.set(true),
            ("mipsc/holdKey", _) => player.held_key.set(arguments["key"].as_u64().map(|key| key as u8 & 15)),
            (command, Some(adapter)) => {
                let motion = adapter.motion;
                adapter.take_request(request);
                if adapter.motion != motion {
                    player.awaited.set(None);
                }
                if matches!(command, "pause" | "setExpression") {
                    self.show_rest();
                }
                return;
            }
            _ => return self.launch(request).unwrap_or_else(|report| self.outbox.respond(request, Err(report))),
        }
        player.awaited.set(None);
        self.outbox.respond(request, Ok(json!({})));
    }

    /// Brings the page up to date with a run that has come to rest.
    fn show_rest(&self) {
        let machine = self.adapter.as_ref().map(|adapter| adapter.session.machine());
        if let Some((machine, display)) = machine.and_then(|machine| Some((machine, machine.program.layout.display?))) {
            self.player.show_picture(Picture::capture(&display, &machine.memory));
        }
        self.files.report_changes();
    }

    pub fn take_turn(&mut self) -> Option<Duration> {
        let player = &self.player;
        let adapter =
            self.adapter.as_mut().filter(|adapter| adapter.motion.is_some() && player.awaited.get().is_none())?;
        // Going back repeats no sleep, and so need not wait for one to end.
        if uptime() >= player.wake.get() || adapter.motion.is_some_and(|motion| motion.goes_back()) {
            player.begin_turn();
            adapter.advance();
        }
        if player.is_restless.get() && std::mem::take(&mut self.may_hint_at_speed) {
            self.outbox.say("console", SPEED_HINT);
        }
        if player.awaited.get() == Some(Awaited::Line) {
            event("mipsc/reading", json!({"draft": player.typing.borrow().draft}), &[]);
        }
        if adapter.motion.is_none() || player.awaited.get().is_some() {
            self.show_rest();
            return None;
        }
        if player.wake.get().max(uptime()) > self.saved + SAVING_INTERVAL {
            self.files.report_changes();
            self.saved = uptime();
        }
        Some(player.wake.get().saturating_sub(uptime()))
    }
}
