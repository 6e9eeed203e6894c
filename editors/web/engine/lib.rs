//! The workbench's engine: mipsc's debug adapter and language server, for a worker in a browser.
//!
//! A worker cannot wait, so nothing here does. The page sends messages, and calls for a turn of work whenever the last
//! turn said that more was due. `src/engine/protocol.ts` describes the messages that are not those of the two protocols.

// On any other target the crate is empty, so the workspace builds without the WebAssembly one.
#![cfg(target_arch = "wasm32")]

mod browser;
mod debugger;
mod files;
mod language;
mod player;
mod program;

use std::rc::Rc;
use std::time::Duration;

use debugger::Debugger;
use files::Files;
use language::Language;
use serde_json::Value;

struct Engine {
    files: Rc<Files>,
    debugger: Debugger,
    language: Language,
}

impl Engine {
    fn new() -> Engine {
        let files = Rc::new(Files::default());
        Engine { debugger: Debugger::new(files.clone()), language: Language::new(files.clone()), files }
    }

    fn take(&mut self, message: Value, attachment: Vec<u8>) {
        let name = message["name"].as_str().unwrap_or_default();
        match message["type"].as_str() {
            Some("file") => self.files.put(name, Some(attachment)),
            Some("removal") => self.files.put(name, None),
            Some("settings") => self.language.configure(&message),
            Some("request") => self.debugger.take(&message),
            _ => self.language.take(message),
        }
    }

    /// Works for a moment, and says how soon there will be more to do, unless that depends on a message.
    fn take_turn(&mut self) -> Option<Duration> {
        self.language.publish();
        self.debugger.take_turn()
    }
}
