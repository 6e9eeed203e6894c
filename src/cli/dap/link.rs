//! The connection to the editor, which is also the program's console.
//!
//! A thread reads requests into a channel. So while the program runs or waits for input, the editor can still be heard.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use mipsc_core::host::{Host, Stream};
use mipsc_core::stop::Stop;
use mipsc_inspect::dap::{Outbox, command_of};
use mipsc_inspect::debug::Console;
use mipsc_native::host::{System, sleep_until};
use serde_json::{Value, json};

use crate::cli::framing;
use crate::output;

pub struct Link {
    incoming: Receiver<serde_json::Result<Value>>,
    /// Requests that came while the program ran, and have yet to be answered.
    waiting: RefCell<VecDeque<Value>>,
    pub outbox: Rc<Outbox>,
    /// Whether the program can be paused for any request, and then sent on its way again.
    pub can_resume: Cell<bool>,
    /// Whether the user has been told that the program waits for its next line.
    has_prompted: Cell<bool>,
    system: System,
}

impl Link {
    pub fn open() -> Link {
        Link {
            incoming: framing::incoming(),
            waiting: RefCell::default(),
            // If the editor cannot be written to, its requests end too, and that ends the server.
            outbox: Rc::new(Outbox::new(|message| _ = output::print(framing::framed(message)))),
            can_resume: Cell::new(false),
            has_prompted: Cell::new(false),
            system: System::default(),
        }
    }

    /// Answers a request that needs no paused program, and otherwise keeps it for later.
    fn take(&self, message: Option<serde_json::Result<Value>>) {
        let request = match message {
            Some(Ok(request)) => request,
            Some(Err(error)) => return self.outbox.say("stderr", &format!("a request is not JSON: {error}\n")),
            // An editor that has gone away has disconnected.
            None => json!({"seq": 0, "command": "disconnect"}),
        };
        match command_of(&request) {
            "threads" => self.outbox.respond(&request, Ok(json!({"threads": [{"id": 1, "name": "main"}]}))),
            _ => self.waiting.borrow_mut().push_back(request),
        }
    }

    /// The next request if one has come already.
    pub fn next_waiting(&self) -> Option<Value> {
        self.waiting.borrow_mut().pop_front()
    }

    pub fn next(&self) -> Option<Value> {
        while self.waiting.borrow().is_empty() {
            self.take(self.incoming.recv().ok());
        }
        self.next_waiting()
    }
}

impl Console for Link {
    /// A line that is typed in the editor's debug console while the program waits is its input.
    fn read_line(&self) -> Option<Vec<u8>> {
        let is_input = |request: &Value| command_of(request) == "evaluate" && request["arguments"]["context"] == "repl";
        if !self.has_prompted.replace(true) {
            self.outbox.say("console", "(type the input in the debug console)\n");
        }
        loop {
            let position = self.waiting.borrow().iter().position(is_input);
            if let Some(request) = position.and_then(|position| self.waiting.borrow_mut().remove(position)) {
                self.has_prompted.set(false);
                self.outbox.respond(&request, Ok(json!({"result": "", "variablesReference": 0})));
                return Some(format!("{}\n", request["arguments"]["expression"].as_str()?).into_bytes());
            }
            // Any other request is answered first, and the program then asks again.
            if !self.waiting.borrow().is_empty() {
                return None;
            }
            self.take(self.incoming.recv().ok());
        }
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        self.outbox.print(stream, bytes);
        Ok(())
    }

    fn sleep(&self, milliseconds: u32, check: &dyn Fn() -> Result<(), Stop>) -> Result<(), Stop> {
        sleep_until(Instant::now() + Duration::from_millis(milliseconds.into()), check)
    }

    fn system(&self) -> &dyn Host {
        &self.system
    }

    fn take_interruption(&self) -> bool {
        self.incoming.try_iter().for_each(|message| self.take(Some(message)));
        match self.incoming.try_recv() {
            Err(TryRecvError::Empty) => {}
            message => self.take(message.ok()),
        }
        self.must_pause()
    }
}

impl Link {
    fn must_pause(&self) -> bool {
        self.waiting.borrow().iter().any(|request| match command_of(request) {
            "pause" | "disconnect" | "terminate" => true,
            // This may be input that was typed ahead.
            "evaluate" if request["arguments"]["context"] == "repl" => false,
            _ => self.can_resume.get(),
        })
    }
}
