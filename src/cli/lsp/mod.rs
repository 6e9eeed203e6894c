//! `mipsc lsp`: a server of the Language Server Protocol, on standard input and output.

mod answers;
mod diagnostics;
mod protocol;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{Exit, Notification as _, PublishDiagnostics};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use lsp_types::{
    CompletionOptions, Diagnostic, InitializeResult, OneOf, ServerCapabilities, TextDocumentSyncKind,
    TextDocumentSyncOptions,
};
use serde_json::{Value, json};
use url::Url;

use super::framing;
use crate::error::Error;
use crate::output;
use crate::tools::workspace::Workspace;

/// Files are checked once the editor has been quiet for this long, so that of a burst of edits only the last is.
const LULL: Duration = Duration::from_millis(10);

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Starting,
    Serving,
    ShutDown,
}

#[derive(Default)]
struct Server {
    stage: Stage,
    workspace: Workspace,
    /// The files that have diagnostics in the editor.
    marked: Vec<PathBuf>,
    /// The editor's own spelling of each open file's address.
    uris: HashMap<PathBuf, String>,
    /// Whether a file has changed since the last check.
    is_stale: bool,
}

fn send(message: impl serde::Serialize) -> Result<(), Error> {
    let mut message = json!(message);
    message["jsonrpc"] = "2.0".into();
    output::print(framing::framed(&message))
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..TextDocumentSyncOptions::default()
    };
    let trigger_characters = Some(vec!["$".to_owned(), ".".to_owned()]);
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions { trigger_characters, ..CompletionOptions::default() }),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        ..ServerCapabilities::default()
    }
}

impl Server {
    /// Checks every open file, since a change to one can mend or break another.
    fn publish(&mut self) -> Result<(), Error> {
        let mut found: BTreeMap<PathBuf, Vec<Diagnostic>> =
            self.marked.drain(..).chain(self.uris.keys().cloned()).map(|path| (path, Vec::new())).collect();
        for (path, diagnostic) in
            self.workspace.open.keys().flat_map(|file| diagnostics::diagnostics(&self.workspace, file))
        {
            let list = found.entry(path).or_default();
            if !list.contains(&diagnostic) {
                list.push(diagnostic);
            }
        }
        for (path, diagnostics) in found {
            let Some(uri) = self.uris.get(&path).cloned().or_else(|| protocol::uri(&path).map(String::from)) else {
                continue;
            };
            self.marked.extend((!diagnostics.is_empty()).then_some(path));
            send(Notification::new(
                PublishDiagnostics::METHOD.to_owned(),
                json!({"uri": uri, "diagnostics": diagnostics}),
            ))?;
        }
        self.is_stale = false;
        Ok(())
    }

    /// Takes note that a document was opened, changed, saved or closed.
    fn note(&mut self, method: &str, parameters: &Value) -> Option<()> {
        let document = &parameters["textDocument"];
        let uri = document["uri"].as_str()?;
        let path = protocol::path(&Url::parse(uri).ok()?);
        let changed = parameters["contentChanges"].as_array().and_then(|changes| changes.last());
        if let Some(text) = changed.unwrap_or(document)["text"].as_str() {
            self.workspace.open.insert(path.clone(), text.to_owned());
            self.uris.insert(path, uri.to_owned());
        } else if method == "textDocument/didClose" {
            self.workspace.open.remove(&path);
            self.uris.remove(&path);
        }
        Some(())
    }

    fn answer(&mut self, request: Request) -> Response {
        let refuse = |code: ErrorCode, why: &str| Response::new_err(request.id.clone(), code as i32, why.to_owned());
        match (&self.stage, request.method.as_str()) {
            (Stage::Starting, Initialize::METHOD) => {
                self.stage = Stage::Serving;
                Response::new_ok(request.id, InitializeResult { capabilities: capabilities(), server_info: None })
            }
            (Stage::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Stage::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server has shut down"),
            (Stage::Serving, Shutdown::METHOD) => {
                self.stage = Stage::ShutDown;
                Response::new_ok(request.id, ())
            }
            (Stage::Serving, _) => answers::answer(&self.workspace, request),
        }
    }
}

pub fn run() -> Result<u8, Error> {
    let incoming = framing::incoming();
    let mut server = Server::default();
    loop {
        let message = if server.is_stale { incoming.recv_timeout(LULL).ok() } else { incoming.recv().ok() };
        match message.map(|message| message.and_then(serde_json::from_value)) {
            None if server.is_stale => server.publish()?,
            None => return Ok(0),
            Some(Ok(Message::Request(request))) => {
                // An editor that shuts the server down straight after an edit still hears of its errors.
                if server.is_stale && request.method == Shutdown::METHOD {
                    server.publish()?;
                }
                send(server.answer(request))?
            }
            Some(Ok(Message::Notification(notice))) if notice.method == Exit::METHOD => return Ok(0),
            Some(Ok(Message::Notification(notice))) if server.stage == Stage::Serving => {
                server.is_stale |= server.note(&notice.method, &notice.params).is_some();
            }
            Some(Ok(_)) => {}
            Some(Err(error)) => send(
                json!({"id": null, "error": {"code": ErrorCode::ParseError as i32, "message": error.to_string()}}),
            )?,
        }
    }
}
