//! The connection to the editor, which is also the program's console.
//!
//! A thread reads requests into a channel. So while the program runs or waits for input, the editor can still be heard.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, TryRecvError};

use encoding_rs::{Decoder, UTF_8};
use mipsc_core::host::Stream;
use mipsc_core::stop::Stop;
use serde_json::{Value, json};

use crate::cli::framing;
use crate::output;
use crate::tools::debug::Console;

pub struct Link {
    incoming: Receiver<serde_json::Result<Value>>,
    /// Requests that came while the program ran, and have yet to be answered.
    waiting: RefCell<VecDeque<Value>>,
    sequence: Cell<u64>,
    /// Whether the program can be paused for any request, and then sent on its way again.
    pub can_resume: Cell<bool>,
    /// Whether the user has been told that the program waits for its next line.
    has_prompted: Cell<bool>,
    /// For standard output and standard error. Each holds back a character that a write has only begun.
    decoders: RefCell<[Decoder; 2]>,
}

pub fn command_of(request: &Value) -> &str {
    request["command"].as_str().unwrap_or_default()
}

impl Link {
    pub fn open() -> Link {
        Link {
            incoming: framing::incoming(),
            waiting: RefCell::default(),
            sequence: Cell::new(0),
            can_resume: Cell::new(false),
            has_prompted: Cell::new(false),
            decoders: RefCell::new([(); 2].map(|()| UTF_8.new_decoder_without_bom_handling())),
        }
    }

    fn send(&self, mut message: Value) {
        self.sequence.update(|sequence| sequence + 1);
        message["seq"] = self.sequence.get().into();
        // If the editor cannot be written to, its requests end too, and that ends the server.
        let _ = output::print(framing::framed(&message));
    }

    pub fn respond(&self, request: &Value, result: Result<Value, String>) {
        let mut response = json!({"type": "response", "request_seq": request["seq"], "command": request["command"], "success": result.is_ok()});
        match result {
            Ok(body) => response["body"] = body,
            Err(message) => {
                // In `format`, braces would name variables.
                response["body"] =
                    json!({"error": {"id": 1, "format": "{_message}", "variables": {"_message": message}}});
                response["message"] = message.into();
            }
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
    fn take(&self, message: Option<serde_json::Result<Value>>) {
        let request = match message {
            Some(Ok(request)) => request,
            Some(Err(error)) => return self.say("stderr", &format!("a request is not JSON: {error}\n")),
            // An editor that has gone away has disconnected.
            None => json!({"seq": 0, "command": "disconnect"}),
        };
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
            self.say("console", "(type the input in the debug console)\n");
        }
        loop {
            let position = self.waiting.borrow().iter().position(is_input);
            if let Some(request) = position.and_then(|position| self.waiting.borrow_mut().remove(position)) {
                self.has_prompted.set(false);
                self.respond(&request, Ok(json!({"result": "", "variablesReference": 0})));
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
        let decoder = &mut self.decoders.borrow_mut()[stream as usize];
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        _ = decoder.decode_to_string(bytes, &mut text, false);
        if !text.is_empty() {
            self.say(if stream == Stream::Output { "stdout" } else { "stderr" }, &text);
        }
        Ok(())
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
