//! The messages that go to the client.

use std::cell::{Cell, RefCell};

use encoding_rs::{Decoder, UTF_8};
use mipsc_core::host::Stream;
use serde_json::{Value, json};

pub struct Outbox {
    deliver: fn(&Value),
    sequence: Cell<u64>,
    /// For standard output and standard error. Each holds back a character that a write has only begun.
    decoders: RefCell<[Decoder; 2]>,
}

impl Outbox {
    pub fn new(deliver: fn(&Value)) -> Outbox {
        let decoders = RefCell::new([(); 2].map(|()| UTF_8.new_decoder_without_bom_handling()));
        Outbox { deliver, sequence: Cell::new(0), decoders }
    }

    fn send(&self, mut message: Value) {
        self.sequence.update(|sequence| sequence + 1);
        message["seq"] = self.sequence.get().into();
        (self.deliver)(&message);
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

    /// Passes on what the program has written.
    pub fn print(&self, stream: Stream, bytes: &[u8]) {
        let decoder = &mut self.decoders.borrow_mut()[stream as usize];
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        _ = decoder.decode_to_string(bytes, &mut text, false);
        if !text.is_empty() {
            self.say(if stream == Stream::Output { "stdout" } else { "stderr" }, &text);
        }
    }
}
