//! The Language Server Protocol, apart from how its messages travel and where its files are kept.

mod answers;
mod diagnostics;
mod workspace;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{Exit, Notification as _, PublishDiagnostics};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use lsp_types::{
    CompletionOptions, Diagnostic, InitializeResult, OneOf, ServerCapabilities, TextDocumentSyncKind,
    TextDocumentSyncOptions,
};
use mipsc_assemble::Options;
use serde_json::{Value, json};

pub use lsp_types::Url;
use workspace::Workspace;

/// The files that make one program, and how it is assembled.
pub struct Project {
    pub files: Vec<PathBuf>,
    pub options: Options,
}

/// Where the files that the editor does not have open are kept.
pub trait Store {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Whether two paths lead to one file, which need not exist yet.
    fn is_same_file(&self, first: &Path, second: &Path) -> bool;

    /// The program that a file belongs to.
    fn project_of(&self, file: &Path) -> Result<Project, String>;

    fn path_of(&self, uri: &Url) -> PathBuf;

    fn uri_of(&self, path: &Path) -> Option<Url>;
}

#[derive(PartialEq)]
enum Stage {
    Starting,
    Serving,
    ShutDown,
    Exited,
}

pub struct Server {
    deliver: Box<dyn FnMut(Value)>,
    stage: Stage,
    workspace: Workspace,
    /// The files that have diagnostics in the editor.
    marked: Vec<PathBuf>,
    /// The editor's own spelling of each open file's address.
    uris: HashMap<PathBuf, String>,
    /// Whether a file has changed since the last check.
    pub is_stale: bool,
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
    pub fn new(store: Box<dyn Store>, deliver: Box<dyn FnMut(Value)>) -> Server {
        let workspace = Workspace { store, open: HashMap::new() };
        Server { deliver, stage: Stage::Starting, workspace, marked: Vec::new(), uris: HashMap::new(), is_stale: false }
    }

    pub fn has_exited(&self) -> bool {
        self.stage == Stage::Exited
    }

    fn send(&mut self, message: impl serde::Serialize) {
        let mut message = json!(message);
        message["jsonrpc"] = "2.0".into();
        (self.deliver)(message);
    }

    /// Deals with a message from the editor. Diagnostics wait for [`Server::publish`].
    pub fn take(&mut self, message: serde_json::Result<Value>) {
        match message.and_then(serde_json::from_value) {
            Ok(Message::Request(request)) => {
                // An editor that shuts the server down straight after an edit still hears of its errors.
                if self.is_stale && request.method == Shutdown::METHOD {
                    self.publish();
                }
                let response = self.answer(request);
                self.send(response);
            }
            Ok(Message::Notification(notice)) if notice.method == Exit::METHOD => self.stage = Stage::Exited,
            Ok(Message::Notification(notice)) if self.stage == Stage::Serving => {
                self.is_stale |= self.note(&notice.method, &notice.params).is_some();
            }
            Ok(_) => {}
            Err(error) => {
                self.send(
                    json!({"id": null, "error": {"code": ErrorCode::ParseError as i32, "message": error.to_string()}}),
                );
            }
        }
    }

    /// Checks every open file, since a change to one can mend or break another.
    pub fn publish(&mut self) {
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
            let Some(uri) =
                self.uris.get(&path).cloned().or_else(|| self.workspace.store.uri_of(&path).map(String::from))
            else {
                continue;
            };
            self.marked.extend((!diagnostics.is_empty()).then_some(path));
            self.send(Notification::new(
                PublishDiagnostics::METHOD.to_owned(),
                json!({"uri": uri, "diagnostics": diagnostics}),
            ));
        }
        self.is_stale = false;
    }

    /// Takes note that a document was opened, changed, saved or closed.
    fn note(&mut self, method: &str, parameters: &Value) -> Option<()> {
        let document = &parameters["textDocument"];
        let uri = document["uri"].as_str()?;
        let path = self.workspace.store.path_of(&Url::parse(uri).ok()?);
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
            (Stage::ShutDown | Stage::Exited, _) => refuse(ErrorCode::InvalidRequest, "the server has shut down"),
            (Stage::Serving, Shutdown::METHOD) => {
                self.stage = Stage::ShutDown;
                Response::new_ok(request.id, ())
            }
            (Stage::Serving, _) => answers::answer(&self.workspace, request),
        }
    }
}
