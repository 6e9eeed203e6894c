//! The files that an editor has open, and what can be said of the names in them.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use lsp_types::{Location, Position, Range};
use mipsc_assemble::{Assembly, Diagnostic, Occurrence, Part, Source, forms_of, lines_of, occurrences};
use mipsc_core::explain::reason;
use mipsc_core::program::printable;
use mipsc_core::{isa, services};

use super::Store;

const MOST_FILES: usize = 256;

pub struct Workspace {
    pub store: Box<dyn Store>,
    /// The text in the editor, which stands in for the file on disk.
    pub open: HashMap<PathBuf, String>,
}

/// The words of each file of one program. The first file is the one that was asked about.
pub struct Index(pub Vec<(PathBuf, Vec<Occurrence>)>);

/// A word, by its file's position in an [`Index`] and its own position in that file.
pub type Mention = (usize, usize);

pub fn range(line: u32, columns: &std::ops::Range<u32>) -> Range {
    Range::new(Position::new(line, columns.start), Position::new(line, columns.end))
}

impl Workspace {
    pub fn location(&self, path: &Path, range: Range) -> Option<Location> {
        Some(Location::new(self.store.uri_of(path)?, range))
    }

    /// The editor's own path for a file and its text, if it has the file open.
    pub fn opened(&self, path: &Path) -> Option<(&PathBuf, &String)> {
        self.open.iter().find(|(open, _)| self.store.is_same_file(open, path))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.opened(path).map_or_else(|| self.store.read(path), |(_, text)| Ok(text.clone().into()))
    }

    /// The text of a file, which is empty if it cannot be read.
    fn text(&self, path: &Path) -> String {
        self.read(path).map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()).unwrap_or_default()
    }

    pub fn assemble(&self, file: &Path) -> Result<Result<Assembly, Vec<Diagnostic>>, String> {
        let project = self.store.project_of(file)?;
        let source = |path: PathBuf| match self.read(&path) {
            Ok(bytes) => Ok(Source { path, bytes }),
            Err(error) => Err(format!("cannot read {}: {}", printable(&path.to_string_lossy()), reason(&error))),
        };
        let sources = project.files.into_iter().map(source).collect::<Result<Vec<Source>, String>>()?;
        Ok(mipsc_assemble::assemble(&sources, &project.options, &mut |path| self.read(path)))
    }

    pub fn index(&self, file: &Path) -> Index {
        let others = self.store.project_of(file).map(|project| project.files).unwrap_or_default();
        let (mut waiting, mut files) =
            ([others, vec![file.to_owned()]].concat(), Vec::<(PathBuf, Vec<Occurrence>)>::new());
        while let Some(path) = waiting.pop().filter(|_| files.len() < MOST_FILES) {
            if files.iter().all(|(known, _)| !self.store.is_same_file(known, &path)) {
                let words = occurrences(&self.text(&path));
                let included = words.iter().filter(|word| word.part == Part::Included);
                waiting.extend(
                    included
                        .map(|word| path.parent().unwrap_or(&path).join(&word.text).components().collect::<PathBuf>()),
                );
                files.push((path, words));
            }
        }
        Index(files)
    }

    /// Markdown on the word at a position: an instruction with its expansion, a service, or a name's definition.
    pub fn describe(&self, index: &Index, mention: Mention) -> Option<String> {
        let word = index.word(mention);
        if let Some(definition) = index.definition(mention) {
            let (path, line) = (&index.0[definition.0].0, index.word(definition).line);
            let source = lines_of(&self.text(path)).nth(line as usize)?.trim().to_owned();
            return Some(format!("```mips\n{source}\n```"));
        }
        let service =
            index.service(mention).map(|service| format!("Service {}: {}", service.number, service.description));
        let forms = if word.part == Part::Operation { forms_of(&word.text.to_lowercase()) } else { Vec::new() };
        let expansion = (!forms.is_empty()).then(|| self.expansion(&index.0[0].0, word)).flatten();
        let paragraphs: Vec<String> =
            forms.iter().map(|(form, what)| format!("`{form}`: {what}")).chain(service).chain(expansion).collect();
        (!paragraphs.is_empty()).then(|| paragraphs.join("\n\n"))
    }

    /// The basic instructions that a line becomes, if it is a pseudo-instruction and the program assembles.
    fn expansion(&self, file: &Path, word: &Occurrence) -> Option<String> {
        let program = self.assemble(file).ok()?.ok()?.program;
        let file = program.files.iter().position(|name| self.store.is_same_file(Path::new(name), file))? as u32;
        let place =
            program.places.iter().rposition(|place| (place.file, place.line) == (Some(file), word.line + 1))? as u32;
        let words = program.text.iter().filter(|word| word.place == place);
        let lines: Vec<String> = words.map(|word| isa::disassemble(word.bits, word.address)).collect();
        let is_pseudo = lines.len() > 1 || lines.first()?.split(' ').next() != Some(&word.text);
        is_pseudo.then(|| format!("Here it becomes:\n```mips\n{}\n```", lines.join("\n")))
    }
}

pub fn is_definition(word: &Occurrence) -> bool {
    matches!(word.part, Part::Label | Part::Constant | Part::Macro)
}

impl Index {
    pub fn word(&self, (file, position): Mention) -> &Occurrence {
        &self.0[file].1[position]
    }

    pub fn mentions(&self) -> impl Iterator<Item = Mention> {
        self.0.iter().enumerate().flat_map(|(file, (_, words))| (0..words.len()).map(move |position| (file, position)))
    }

    /// The word of the first file that the cursor is in, or just after.
    pub fn at(&self, line: u32, column: u32) -> Option<Mention> {
        let holds = |word: &Occurrence| word.line == line && (word.columns.start..=word.columns.end).contains(&column);
        Some((0, self.0.first()?.1.iter().rposition(holds)?))
    }

    fn definitions_of(&self, name: &str) -> Vec<Mention> {
        self.mentions().filter(|&other| is_definition(self.word(other)) && self.word(other).text == name).collect()
    }

    /// The nearest of a name's definitions: in the same macro, then in the same file, then in any.
    fn choose(&self, mention: Mention, definitions: &[Mention]) -> Option<Mention> {
        let word = self.word(mention);
        let is_visible = |&other: &Mention| {
            let definition = self.word(other);
            // A label may have the name of an instruction, such as `b` or `add`.
            let suits = (word.part == Part::Operation) == (definition.part == Part::Macro)
                || is_definition(word)
                || definition.part == Part::Constant;
            suits
                && (definition.part != Part::Label
                    || definition.in_macro.is_none()
                    || (other.0, definition.in_macro) == (mention.0, word.in_macro))
        };
        definitions
            .iter()
            .copied()
            .filter(is_visible)
            .min_by_key(|&other| (other.0 != mention.0, self.word(other).in_macro != word.in_macro))
    }

    pub fn definition(&self, mention: Mention) -> Option<Mention> {
        self.choose(mention, &self.definitions_of(&self.word(mention).text))
    }

    /// Every mention of the same thing, with its definition.
    pub fn references(&self, mention: Mention) -> Vec<Mention> {
        let (name, definitions) = (&self.word(mention).text, self.definitions_of(&self.word(mention).text));
        let Some(wanted) = self.choose(mention, &definitions) else { return Vec::new() };
        let is_same = |&other: &Mention| {
            self.word(other).text == *name
                && self.word(other).part != Part::Included
                && self.choose(other, &definitions) == Some(wanted)
        };
        self.mentions().filter(is_same).collect()
    }

    /// Why something cannot be given this name, if it cannot.
    pub fn objection_to(&self, name: &str) -> Option<String> {
        let is_name =
            matches!(&occurrences(&format!("{name}:"))[..], [word] if word.part == Part::Label && word.text == name);
        match () {
            () if !is_name || name.starts_with('$') => Some(format!("`{name}` cannot be a name")),
            () if !self.definitions_of(name).is_empty() => Some(format!("`{name}` is defined already")),
            () => None,
        }
    }

    /// The service that a `syscall` runs, or that a word of `li $v0, N` chooses.
    fn service(&self, (file, position): Mention) -> Option<&'static services::Service> {
        let (words, word) = (&self.0[file].1, self.word((file, position)));
        let is_v0 = |word: &Occurrence| matches!(word.text.as_str(), "$v0" | "$2");
        let register = match word.text.as_str() {
            "syscall" => (0..position)
                .rev()
                .take_while(|&at| words[at].part != Part::Label && words[at].text != "jal")
                .find(|&at| is_v0(&words[at]) && words[at.saturating_sub(1)].part == Part::Operation)?,
            _ => (position.saturating_sub(1)..words.len().min(position + 2))
                .find(|&at| is_v0(&words[at]) && words[at].line == word.line)?,
        };
        let loads = words.get(register.checked_sub(1)?)?.text == "li";
        // A constant's value is the word after its definition.
        let (file, number) = self
            .definition((file, (register + 1).min(words.len() - 1)))
            .map_or((file, register + 1), |(file, at)| (file, at + 1));
        services::find(self.0[file].1.get(number).filter(|_| loads)?.text.parse().ok()?)
    }
}
