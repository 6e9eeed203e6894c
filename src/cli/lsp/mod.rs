//! `mipsc lsp`: a server of the Language Server Protocol, on standard input and output.

mod answers;
mod protocol;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use lsp_server::{Connection, ErrorCode, Message, Notification, Response};
use serde_json::{Value, json};

use crate::error::Error;
use crate::tools::workspace::Workspace;

struct Server {
    connection: Connection,
    workspace: Workspace,
    /// The files that have diagnostics in the editor.
    marked: Vec<PathBuf>,
    /// The editor's own spelling of each open file's address.
    uris: HashMap<PathBuf, String>,
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::System(format!("the connection to the editor failed: {error}"))
}

impl Server {
    fn send(&self, message: impl Into<Message>) -> Result<(), Error> {
        self.connection.sender.send(message.into()).map_err(failed)
    }

    /// Checks every open file, since a change to one can mend or break another.
    fn publish(&mut self) -> Result<(), Error> {
        let mut found: BTreeMap<PathBuf, Vec<Value>> =
            self.marked.drain(..).chain(self.uris.keys().cloned()).map(|path| (path, Vec::new())).collect();
        for (path, diagnostic) in
            self.workspace.open.keys().flat_map(|file| answers::diagnostics(&self.workspace, file))
        {
            let list = found.entry(path).or_default();
            if !list.contains(&diagnostic) {
                list.push(diagnostic);
            }
        }
        for (path, diagnostics) in found {
            let uri = self.uris.get(&path).cloned().unwrap_or_else(|| protocol::uri(&path));
            self.marked.extend((!diagnostics.is_empty()).then_some(path));
            self.send(Notification::new(
                "textDocument/publishDiagnostics".to_owned(),
                json!({"uri": uri, "diagnostics": diagnostics}),
            ))?;
        }
        Ok(())
    }

    fn note(&mut self, method: &str, parameters: &Value, path: &Path) {
        let document = &parameters["textDocument"];
        let changed = parameters["contentChanges"].as_array().and_then(|changes| changes.last());
        if let Some(text) = changed.unwrap_or(document)["text"].as_str() {
            self.workspace.open.insert(path.to_owned(), text.to_owned());
            self.uris.insert(path.to_owned(), document["uri"].as_str().unwrap_or_default().to_owned());
        } else if method == "textDocument/didClose" {
            self.workspace.open.remove(path);
            self.uris.remove(path);
        }
    }

    fn serve(&mut self) -> Result<(), Error> {
        let mut is_stale = false;
        while let Ok(message) = self.connection.receiver.recv() {
            let path_in =
                |parameters: &Value| protocol::path(parameters["textDocument"]["uri"].as_str().unwrap_or_default());
            match message {
                Message::Request(request) if self.connection.handle_shutdown(&request).map_err(failed)? => break,
                Message::Request(request) => {
                    self.send(
                        match answers::answer(
                            &self.workspace,
                            &request.method,
                            &request.params,
                            &path_in(&request.params),
                        ) {
                            Some(Ok(result)) => Response::new_ok(request.id, result),
                            Some(Err(why)) => Response::new_err(request.id, ErrorCode::RequestFailed as i32, why),
                            None => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, request.method),
                        },
                    )?;
                }
                Message::Notification(notice) if notice.method == "exit" => break,
                Message::Notification(notice) if notice.method.starts_with("textDocument/did") => {
                    self.note(&notice.method, &notice.params, &path_in(&notice.params));
                    is_stale = true;
                }
                Message::Notification(_) | Message::Response(_) => {}
            }
            // While the user types faster than this checks, only the latest text matters.
            if is_stale && self.connection.receiver.is_empty() {
                self.publish()?;
                is_stale = false;
            }
        }
        Ok(())
    }
}

pub fn run() -> Result<u8, Error> {
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "hoverProvider": true,
        "completionProvider": {"triggerCharacters": ["$", "."]},
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "documentSymbolProvider": true,
    });
    connection.initialize(capabilities).map_err(failed)?;
    Server { connection, workspace: Workspace::default(), marked: Vec::new(), uris: HashMap::new() }.serve()?;
    threads.join().map(|()| 0).map_err(failed)
}
