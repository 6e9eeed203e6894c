//! The connection to the editor, which is also the program's console.
//!
//! A thread reads requests into a channel. So while the program runs or waits for input, the editor can still be heard.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver};

use mipsc_core::host::Stream;
use mipsc_core::stop::Stop;
use serde_json::{Value, json};

use crate::output;
use crate::tools::debug::Console;

const LONGEST_MESSAGE: u64 = 16 << 20;

pub struct Link {
    incoming: Receiver<Value>,
    /// Requests that came while the program ran, and have yet to be answered.
    waiting: RefCell<VecDeque<Value>>,
    sequence: Cell<u64>,
    /// Whether the program can be paused for any request, and then sent on its way again.
    pub can_resume: Cell<bool>,
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let headers = input.take(1 << 12).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = headers
        .filter_map(|line| line.to_ascii_lowercase().strip_prefix("content-length:")?.trim().parse::<u64>().ok())
        .last()?;
    serde_json::from_reader(input.take(length.min(LONGEST_MESSAGE))).ok()
}

pub fn command_of(request: &Value) -> &str {
    request["command"].as_str().unwrap_or_default()
}

impl Link {
    pub fn open() -> Link {
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            let mut input = io::stdin().lock();
            // An editor that has gone away has disconnected.
            let mut messages =
                std::iter::from_fn(|| read_message(&mut input)).chain([json!({"seq": 0, "command": "disconnect"})]);
            messages.try_for_each(|message| sender.send(message))
        });
        Link { incoming, waiting: RefCell::default(), sequence: Cell::new(0), can_resume: Cell::new(false) }
    }

    fn send(&self, mut message: Value) {
        self.sequence.update(|sequence| sequence + 1);
        message["seq"] = self.sequence.get().into();
        let text = message.to_string();
        // If the editor cannot be written to, its requests end too, and that ends the server.
        let _ = output::print(format!("Content-Length: {}\r\n\r\n{text}", text.len()));
    }

    pub fn respond(&self, request: &Value, result: Result<Value, String>) {
        let mut response = json!({"type": "response", "request_seq": request["seq"], "command": request["command"], "success": result.is_ok()});
        match result {
            Ok(body) => response["body"] = body,
            Err(message) => response["message"] = message.into(),
        }
        self.send(response);
    }

    pub fn event(&self, event: &str, body: Value) {
        self.send(json!({"type": "event", "event": event, "body": body}));
    }

    pub fn say(&self, category: &str, text: &str) {
        self.event("output", json!({"category": category, "output": text}));
    }

    /// Answers a request that needs no paused program, and otherwise keeps it for later.
    fn take(&self, request: Value) {
        match command_of(&request) {
            "threads" => self.respond(&request, Ok(json!({"threads": [{"id": 1, "name": "main"}]}))),
            _ => self.waiting.borrow_mut().push_back(request),
        }
    }

    /// The next request if one has come already.
    pub fn next_waiting(&self) -> Option<Value> {
        self.waiting.borrow_mut().pop_front()
    }

    pub fn next(&self) -> Option<Value> {
        while self.waiting.borrow().is_empty() {
            self.take(self.incoming.recv().ok()?);
        }
        self.next_waiting()
    }
}

impl Console for Link {
    /// A line that is typed in the editor's debug console while the program waits is its input.
    fn read_line(&self) -> Option<Vec<u8>> {
        let is_input = |request: &Value| command_of(request) == "evaluate" && request["arguments"]["context"] == "repl";
        self.say("console", "(type the input in the debug console)\n");
        loop {
            let position = self.waiting.borrow().iter().position(is_input);
            if let Some(request) = position.and_then(|position| self.waiting.borrow_mut().remove(position)) {
                self.respond(&request, Ok(json!({"result": "", "variablesReference": 0})));
                return Some(format!("{}\n", request["arguments"]["expression"].as_str()?).into_bytes());
            }
            if self.must_pause() {
                return None;
            }
            self.take(self.incoming.recv().ok()?);
        }
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        self.say(if stream == Stream::Output { "stdout" } else { "stderr" }, &String::from_utf8_lossy(bytes));
        Ok(())
    }

    fn take_interruption(&self) -> bool {
        self.incoming.try_iter().for_each(|request| self.take(request));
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
