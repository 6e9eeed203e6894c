//! The page's server. It listens on loopback only, and answers only the page that it served.
//!
//! The page asks for the next picture and the next status, and each answer waits until there is one.

use std::io::{self, Read};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mipsc_core::host::{Host, Note};
use mipsc_core::program::Display;
use oxhttp::Server;
use oxhttp::model::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS,
};
use oxhttp::model::{Body, Request, Response, StatusCode};
use serde::Serialize;

use super::state::{Shared, Status};
use crate::host::System;

/// How long an answer waits for news. The page's next request is then the sign that it is still open.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_BODY: u64 = 4 << 20;
const MOST_CONNECTIONS: usize = 64;
const PORTS: std::ops::Range<u64> = 20_000..30_000;
const PORT_TRIES: usize = 20;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'";

#[derive(Serialize)]
struct News {
    version: usize,
    status: Status,
    console: Vec<u8>,
    console_total: usize,
    notes: Vec<Note>,
    notes_total: usize,
}

struct Site {
    shared: Arc<Shared>,
    port: u16,
    token: String,
}

fn respond(status: StatusCode, kind: &'static str, body: impl Into<Body>) -> Response<Body> {
    let headers = [
        (CONTENT_TYPE, kind),
        (CACHE_CONTROL, "no-store"),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().extend(headers.map(|(name, value)| (name, oxhttp::model::HeaderValue::from_static(value))));
    response
}

fn plain(status: StatusCode) -> Response<Body> {
    respond(status, "text/plain", status.to_string())
}

impl Site {
    /// Another site could point its own name at this computer, or send requests from its pages. Neither passes.
    fn is_from_our_page(&self, request: &Request<Body>) -> bool {
        let is_ours = |host: &[u8]| {
            ["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", self.port).as_bytes())
        };
        let header = |name| request.headers().get(name).map(|value| value.as_bytes());
        header(HOST).is_some_and(is_ours)
            && header(ORIGIN).is_none_or(|origin| origin.strip_prefix(b"http://").is_some_and(is_ours))
    }

    fn answer(&self, request: &mut Request<Body>) -> Response<Body> {
        let path = request.uri().path().to_owned();
        let parts: Vec<&str> = path.split('/').skip(1).collect();
        if !self.is_from_our_page(request) || parts.first() != Some(&self.token.as_str()) {
            return plain(StatusCode::FORBIDDEN);
        }
        self.shared.change(|state| state.last_contact = Some(Instant::now()));
        let number = |text: &str| text.parse().unwrap_or(0);
        match (request.method().as_str(), &parts[1..]) {
            ("GET", [""]) => respond(StatusCode::OK, "text/html; charset=utf-8", include_str!("index.html")),
            ("GET", ["page.css"]) => respond(StatusCode::OK, "text/css", include_str!("page.css")),
            ("GET", ["page.js"]) => respond(StatusCode::OK, "text/javascript", include_str!("page.js")),
            ("GET", ["devices.js"]) => respond(StatusCode::OK, "text/javascript", include_str!("devices.js")),
            ("GET", ["console.js"]) => respond(StatusCode::OK, "text/javascript", include_str!("console.js")),
            ("GET", ["picture", seen]) => self.picture(number(seen)),
            ("GET", ["news", version, console, notes]) => self.news(number(version), number(console), number(notes)),
            ("POST", [action]) => {
                let mut body = Vec::new();
                match request.body_mut().take(LONGEST_BODY + 1).read_to_end(&mut body) {
                    Ok(size) if size as u64 <= LONGEST_BODY => self.act(action, &body),
                    _ => plain(StatusCode::PAYLOAD_TOO_LARGE),
                }
            }
            _ => plain(StatusCode::NOT_FOUND),
        }
    }

    /// The picture's number as 32 bits, and then the picture if it is not the one that the page has.
    fn picture(&self, seen: usize) -> Response<Body> {
        let state = self.shared.wait(LONGEST_WAIT, |state| state.picture_number != seen);
        let (number, picture) = (state.picture_number, Arc::clone(&state.picture));
        drop(state);
        let body = [&(number as u32).to_le_bytes()[..], if number == seen { &[] } else { &picture[..] }].concat();
        respond(StatusCode::OK, "application/octet-stream", body)
    }

    fn news(&self, version: usize, console: usize, notes: usize) -> Response<Body> {
        let state = self.shared.wait(LONGEST_WAIT, |state| state.version != version);
        let news = News {
            version: state.version,
            status: state.status.clone(),
            console: state.console.after(console).collect(),
            console_total: state.console.total,
            notes: state.notes.after(notes).collect(),
            notes_total: state.notes.total,
        };
        drop(state);
        respond(StatusCode::OK, "application/json", serde_json::to_vec(&news).unwrap_or_default())
    }

    fn act(&self, action: &str, body: &[u8]) -> Response<Body> {
        match (action, body) {
            ("keys", keys) => self.shared.change(|state| state.typing.push(&String::from_utf8_lossy(keys))),
            ("repeat", key) => self.shared.change(|state| state.typing.repeat(&String::from_utf8_lossy(key))),
            ("end", _) => self.shared.change(|state| state.has_input_ended = true),
            ("display", settings) => {
                let Some(display) = serde_json::from_slice(settings).ok().filter(Display::is_possible) else {
                    return plain(StatusCode::BAD_REQUEST);
                };
                self.shared.change(|state| {
                    state.chosen_display = Some(display);
                    state.wants_restart = true;
                });
            }
            ("keypad", &[key @ 0..16]) => {
                self.shared.publish(|state| {
                    state.status.held_key = Some(key).filter(|key| state.status.held_key != Some(*key))
                });
            }
            ("pause", _) => self.shared.publish(|state| state.status.is_paused ^= true),
            ("restart", _) => self.shared.change(|state| state.wants_restart = true),
            _ => return plain(StatusCode::NOT_FOUND),
        }
        plain(StatusCode::OK)
    }
}

/// Starts serving on threads of its own, and gives the page's address.
pub fn start(shared: &Arc<Shared>) -> io::Result<String> {
    let random = || System::default().entropy();
    let token = format!("{:016x}{:016x}", random(), random());
    let listen = || {
        let port = (PORTS.start + random() % (PORTS.end - PORTS.start)) as u16;
        let site = Site { shared: Arc::clone(shared), port, token: token.clone() };
        let server = Server::new(move |request| site.answer(request)).bind((Ipv4Addr::LOCALHOST, port));
        server
            .with_max_concurrent_connections(MOST_CONNECTIONS)
            .spawn()
            .map(|_| format!("http://127.0.0.1:{port}/{token}/"))
    };
    // The port may be taken.
    (1..PORT_TRIES).fold(listen(), |result, _| result.or_else(|_| listen()))
}
