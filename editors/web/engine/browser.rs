//! The boundary with JavaScript. A message in either direction is JSON, with some bytes attached.

use std::cell::RefCell;
use std::time::Duration;

use serde_json::{Value, json};

use crate::Engine;

mod imports {
    // SAFETY: `src/engine/instance.ts` supplies these with these types, and `deliver` only reads the ranges that it is given.
    #[link(wasm_import_module = "browser")]
    unsafe extern "C" {
        pub safe fn uptime() -> f64;
        pub safe fn clock() -> f64;
        pub safe fn entropy() -> u64;
        pub safe fn deliver(json: *const u8, json_size: usize, attachment: *const u8, attachment_size: usize);
    }
}

pub use imports::entropy;

thread_local! {
    static INBOX: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ENGINE: RefCell<Engine> = {
        std::panic::set_hook(Box::new(|panic| event("mipsc/panic", json!({"message": panic.to_string()}), &[])));
        RefCell::new(Engine::new())
    };
}

/// The time since the worker started.
pub fn uptime() -> Duration {
    Duration::from_secs_f64(imports::uptime() / 1000.0)
}

/// Milliseconds since 1970.
pub fn clock() -> i64 {
    imports::clock() as i64
}

pub fn deliver(message: &Value, attachment: &[u8]) {
    let text = message.to_string();
    imports::deliver(text.as_ptr(), text.len(), attachment.as_ptr(), attachment.len());
}

pub fn event(name: &str, body: Value, attachment: &[u8]) {
    deliver(&json!({"type": "event", "event": name, "body": body}), attachment);
}

/// Where the next message is to be written.
// SAFETY: nothing else in the module has this name, nor either of the two below.
#[unsafe(no_mangle)]
extern "C" fn inbox(size: usize) -> *mut u8 {
    INBOX.with_borrow_mut(|inbox| {
        inbox.resize(size, 0);
        inbox.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn receive(json_size: usize) {
    let mut json = INBOX.take();
    let attachment = json.split_off(json_size);
    let message = serde_json::from_slice(&json).expect("the page sends only JSON");
    ENGINE.with_borrow_mut(|engine| engine.take(message, attachment));
}

/// Gives the milliseconds until the next turn, which are infinite if the engine has nothing to do.
#[unsafe(no_mangle)]
extern "C" fn take_turn() -> f64 {
    ENGINE.with_borrow_mut(Engine::take_turn).map_or(f64::INFINITY, |wait| wait.as_secs_f64() * 1000.0)
}
