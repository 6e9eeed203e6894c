//! The language server, on the project's files.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_assemble::tidy;
use mipsc_inspect::lsp::{Project, Server, Store, Url};
use serde_json::{Value, json};

use crate::browser;
use crate::files::Files;
use crate::program::{assemble, project_of};

#[derive(Clone)]
struct Shelf {
    files: Rc<Files>,
    settings: Rc<RefCell<Value>>,
}

impl Store for Shelf {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.read(path)
    }

    fn is_same_file(&self, first: &Path, second: &Path) -> bool {
        tidy(first) == tidy(second)
    }

    fn project_of(&self, file: &Path) -> Result<Project, String> {
        project_of(file, &self.files, &self.settings.borrow())
    }

    fn path_of(&self, uri: &Url) -> PathBuf {
        uri.query_pairs().map(|(_, name)| name.into_owned()).collect()
    }

    fn uri_of(&self, path: &Path) -> Option<Url> {
        Url::parse_with_params("mipsc:file", [("name", tidy(path).to_str()?)]).ok()
    }
}

pub struct Language {
    server: Server,
    shelf: Shelf,
}

impl Language {
    pub fn new(files: Rc<Files>) -> Language {
        let shelf = Shelf { files, settings: Rc::default() };
        Language {
            server: Server::new(Box::new(shelf.clone()), Box::new(|message| browser::deliver(&message, &[]))),
            shelf,
        }
    }

    pub fn configure(&mut self, settings: &Value) {
        self.shelf.settings.replace(settings.clone());
        self.server.is_stale = true;
    }

    pub fn take(&mut self, message: Value) {
        self.server.take(Ok(message));
    }

    /// Sends the diagnostics, and says what Run would run, if anything has changed.
    pub fn publish(&mut self) {
        if !self.server.is_stale {
            return;
        }
        self.server.publish();
        let project =
            self.shelf.project_of(Path::new(self.shelf.settings.borrow()["program"].as_str().unwrap_or_default()));
        let assembly = project.as_ref().ok().and_then(|project| assemble(project, &self.shelf.files).ok());
        let body = json!({
            "files": project.map(|project| project.files).unwrap_or_default(),
            "dialect": assembly.as_ref().filter(|it| it.program.executable.is_none()).map(|it| it.program.simulator.to_string()),
            "reason": assembly.as_ref().map(|it| &it.reason),
        });
        browser::event("mipsc/program", body, &[]);
    }
}
