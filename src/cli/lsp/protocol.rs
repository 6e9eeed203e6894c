//! Files and positions as the Language Server Protocol writes them.

use std::path::{Path, PathBuf};

use lsp_types::{Location, Position, Range};
use url::Url;

/// A document that is not a file, such as a new one, keeps its whole address as its path.
pub fn path(uri: &Url) -> PathBuf {
    let file = (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten();
    file.unwrap_or_else(|| uri.as_str().into())
}

pub fn uri(path: &Path) -> Option<Url> {
    Url::from_file_path(path).ok().or_else(|| path.to_str()?.parse().ok())
}

pub fn range(line: u32, columns: &std::ops::Range<u32>) -> Range {
    Range::new(Position::new(line, columns.start), Position::new(line, columns.end))
}

pub fn location(path: &Path, range: Range) -> Option<Location> {
    Some(Location::new(uri(path)?, range))
}
