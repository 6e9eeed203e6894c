//! `mipsc lsp`: a server of the Language Server Protocol, on standard input and output.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mipsc_core::program::FileAccess;
use mipsc_inspect::lsp::{Project, Server, Store};
use url::Url;

use super::framing;
use crate::error::Error;
use crate::tools::project;
use crate::{load, output};

/// Files are checked once the editor has been quiet for this long, so that of a burst of edits only the last is.
const LULL: Duration = Duration::from_millis(10);

struct Disk;

impl Store for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        load::include(&FileAccess::Anywhere, path)
    }

    fn is_same_file(&self, first: &Path, second: &Path) -> bool {
        project::is_same_file(first, second)
    }

    fn project_of(&self, file: &Path) -> Result<Project, String> {
        project::project_of(file).map_err(|error| error.to_string().trim_start_matches("error: ").to_owned())
    }

    /// A document that is not a file, such as a new one, keeps its whole address as its path.
    fn path_of(&self, uri: &Url) -> PathBuf {
        let file = (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten();
        file.unwrap_or_else(|| uri.as_str().into())
    }

    fn uri_of(&self, path: &Path) -> Option<Url> {
        Url::from_file_path(path).ok().or_else(|| path.to_str()?.parse().ok())
    }
}

pub fn run() -> Result<u8, Error> {
    let incoming = framing::incoming();
    // If the editor cannot be written to, its messages end too, and that ends the server.
    let mut server = Server::new(Box::new(Disk), Box::new(|message| _ = output::print(framing::framed(&message))));
    while !server.has_exited() {
        match if server.is_stale { incoming.recv_timeout(LULL).ok() } else { incoming.recv().ok() } {
            Some(message) => server.take(message),
            None if server.is_stale => server.publish(),
            None => break,
        }
    }
    Ok(0)
}
