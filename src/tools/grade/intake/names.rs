//! What the name of a file says about it, once editors, browsers and course sites have had their turn.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::load;

pub const REPOSITORY: &str = ".git";

/// Words that mark a file or a folder as something other than the work itself.
const STALE_WORDS: [&str; 19] = [
    "old", "older", "backup", "backups", "bak", "bkp", "copy", "draft", "temp", "tmp", "orig", "original", "prev",
    "previous", "starter", "template", "skeleton", "scratch", "unused",
];
/// The same, for a folder alone.
const SIDE_FOLDERS: [&str; 6] = ["example", "examples", "test", "tests", "archive", "docs"];
/// The names of folders that are part of one piece of work, and not a student's own.
const PART_FOLDERS: [&str; 11] =
    ["src", "source", "sources", "lib", "libs", "include", "asm", "code", "final", "new", "utils"];

/// Canvas adds `-2` or a UUID to a name that was used before, and a browser adds ` (2)`.
static RENAMED: LazyLock<Regex> = LazyLock::new(|| {
    let uuid = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    Regex::new(&format!(r"^([^.]+?)(?: ?\((\d+)\))?(?:-(?:(\d)|({uuid})))?(\..*)?$")).expect("the pattern is valid")
});

/// A path in the form that the other functions here take, with `/` between its parts.
pub fn text(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether one part of a path is something that a system or a tool left.
pub fn is_clutter(name: &str) -> bool {
    name.starts_with(['.', '~'])
        || name.ends_with('~')
        || ["__MACOSX", "node_modules", "Thumbs.db", "desktop.ini"].contains(&name)
}

const ARCHIVES: [&str; 4] = [".zip", ".tar.gz", ".tgz", ".tar"];

/// A name in lower case, without its extension, if it is an archive's.
fn archive_stem(path: &str) -> Option<String> {
    ARCHIVES.iter().find_map(|extension| path.to_lowercase().strip_suffix(extension).map(str::to_owned))
}

pub fn is_archive(path: &str) -> bool {
    archive_stem(path).is_some()
}

/// The file's name in lower case, without the `.txt` that Notepad adds or the extension that was typed twice.
pub fn plain(path: &str) -> String {
    let name = file_name(path).to_lowercase();
    match name.rsplit_once('.') {
        Some((inner, "txt" | "s" | "asm")) if load::has_source_extension(Path::new(inner)) => inner.to_owned(),
        _ => name,
    }
}

pub fn is_source(path: &str) -> bool {
    load::has_source_extension(Path::new(&plain(path)))
}

/// The plain name that the file had before it was renamed, and how many times it had been handed in by then.
pub fn original(path: &str) -> (String, u32) {
    let name = plain(path);
    let Some(parts) = RENAMED.captures(&name) else { return (name, 0) };
    let text = |group: usize| parts.get(group).map_or("", |part| part.as_str());
    let number = |group: usize| text(group).parse::<u32>().unwrap_or(0);
    let attempt = if text(4).is_empty() { number(2).saturating_add(number(3)) } else { u32::MAX };
    (format!("{}{}", text(1), text(5)), attempt)
}

/// How well a file answers to a wanted name, if it does. Lower is better.
pub fn distance(path: &str, wanted: &str) -> Option<(u8, u32)> {
    let (own, attempt) = original(path);
    let (stem, wanted_plain) = (|name: &str| Path::new(name).with_extension(""), plain(wanted));
    let rank = match () {
        () if file_name(path) == file_name(wanted) => 0,
        () if plain(path) == wanted_plain => 1,
        // Canvas adds to a name that already ends in a number, so `lab-1.s` becomes `lab-1-2.s`.
        () if own == wanted_plain => 2,
        () if is_source(wanted) && (is_source(path) || own.ends_with(".txt")) && stem(&own) == stem(&wanted_plain) => 3,
        () => return None,
    };
    Some((rank, u32::MAX - attempt))
}

pub fn has_lost_extension(path: &str, wanted: &str) -> bool {
    let stem = Path::new(&plain(wanted)).with_extension("");
    is_source(wanted) && [plain(path), original(path).0].iter().any(|name| stem == Path::new(name))
}

/// The same as [`distance`], where a student may also have put an id or a name before or after the wanted one.
pub fn likeness(path: &str, wanted: &str) -> Option<(u8, u32)> {
    const SEPARATORS: [char; 4] = ['_', '-', ' ', '.'];
    let with_more = || {
        let (own, attempt) = original(path);
        let stem = |name: &str| Some(Path::new(name).file_stem()?.to_str()?.to_owned());
        let (own, wanted) = (stem(&own)?, stem(&plain(wanted))?);
        let before = own.strip_suffix(&wanted).filter(|before| before.ends_with(SEPARATORS));
        let added = before.or(own.strip_prefix(&wanted).filter(|after| after.starts_with(SEPARATORS)))?;
        let is_other_work = is_stale(&format!("{}/", added.trim_matches(SEPARATORS)));
        (is_source(path) && !is_other_work).then_some((4, u32::MAX - attempt))
    };
    distance(path, wanted)
        .or_else(with_more)
        .or_else(|| has_lost_extension(path, wanted).then(|| (5, u32::MAX - original(path).1)))
}

fn has_stale_word(name: &str) -> bool {
    name.split(|character: char| !character.is_alphabetic()).any(|word| STALE_WORDS.contains(&word))
}

/// Whether the path looks like that of a leftover, such as `old.s` or `backup/lab.s`.
pub fn is_stale(path: &str) -> bool {
    let path = path.to_lowercase();
    has_stale_word(&path) || folder(&path).split('/').any(|part| SIDE_FOLDERS.contains(&part))
}

/// Whether a folder's name suggests a part of one submission, and not a student.
pub fn is_part_of_a_submission(folder: &str) -> bool {
    let name = archive_stem(folder).unwrap_or_else(|| folder.to_lowercase());
    let stem = name.trim_end_matches(|last: char| !last.is_alphabetic());
    [&STALE_WORDS[..], &SIDE_FOLDERS, &PART_FOLDERS].concat().contains(&stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_file_answers_to_its_old_name() {
        for (path, wanted) in [
            ("lab/UTIL.S", "util.s"),
            ("util.s.txt", "util.s"),
            ("util-2.s", "util.s"),
            ("a-1.b.s", "a.b.s"),
            ("lab-1-2.s", "lab-1.s"),
            ("util (3).asm", "util.s"),
            ("util-0a1b2c3d-0000-4111-8222-0123456789ab.s", "C:\\work\\util.s"),
        ] {
            assert!(distance(path, wanted).is_some(), "{path}");
        }
        for (path, wanted) in [("util2.s", "util.s"), ("lab-2.s", "lab-1.s"), ("util.pdf", "util.s")] {
            assert_eq!(distance(path, wanted), None, "{path}");
        }
        assert!(distance("util-2.s", "util.s") < distance("util-1.s", "util.s"));
    }

    #[test]
    fn a_name_may_have_an_id_beside_it() {
        let is_like = |path: &str| likeness(path, "sum.s").is_some();
        assert!(["z1234567_sum.s", "Sum - Jones.asm", "a1-sum-2.s"].into_iter().all(is_like));
        assert!(!["checksum.s", "sum2.s", "old_sum.s", "sum_test.s", "z1_sum.pdf"].into_iter().any(is_like));
    }

    #[test]
    fn only_whole_words_mark_a_leftover() {
        assert!(["old.s", "lab - Copy.s", "lab_OLD2.s", "tests/lab.s"].into_iter().all(is_stale));
        assert!(!["gold.s", "temperature.s", "test.s"].into_iter().any(is_stale));
    }
}
