//! Dividing a download among its students. docs/grading.md gives the layouts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::listing::Entry;
use super::{Layout, Student, names};

const GRADESCOPE_NAMES: &str = "submission_metadata.yml";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static MOODLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([^/]*)_(\d+)_assignsubmission_(?:file|onlinetext)_?/?(.*)$"));
/// The word before the date is `attempt`, in the site's language.
static BLACKBOARD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([^/]+_[^/]+)_[^_/]+_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)$"));
static CANVAS_TEXT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([^/]*?)(_LATE|_late)?_(\d+)_((?:text|link)\.html)$"));
static CANVAS_ANONYMOUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(LATE_)?(anon_[A-Za-z0-9]+)_\d+_(.+)$"));
static GRADESCOPE_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^(submission_\d+):|:name: *["']?(.*?)["']?\r?$"#));

pub struct Class {
    pub students: Vec<(Student, Vec<Entry>)>,
    pub unmatched: Vec<String>,
}

/// What a file's path says of its owner.
#[derive(Default)]
struct Claim {
    student: Student,
    /// Of a student's files, only those of the greatest attempt count.
    attempt: String,
    /// The file's path in the student's own submission. It is empty for a receipt.
    path: String,
}

fn claim(name: &str, id: Option<&str>, late: bool, path: &str) -> Claim {
    let student = Student { name: name.to_owned(), id: id.map(str::to_owned), late };
    Claim { student, path: path.to_owned(), ..Claim::default() }
}

/// `NAME[_LATE]_USERID_FILEID_ORIGINAL`. The name and the original may hold numbers too, so the longest two are the ids.
fn canvas(path: &str) -> Option<Claim> {
    if let Some(parts) = CANVAS_ANONYMOUS.captures(path) {
        return Some(claim(&parts[2], None, parts.get(1).is_some(), &parts[3]));
    }
    if let Some(parts) = CANVAS_TEXT.captures(path) {
        return Some(claim(&parts[1], Some(&parts[3]), parts.get(2).is_some(), &parts[4]));
    }
    let fields: Vec<&str> = path.split('_').collect();
    let digits = |at: usize| if fields[at].bytes().all(|byte| byte.is_ascii_digit()) { fields[at].len() } else { 0 };
    let places = (1..fields.len().saturating_sub(2)).filter(|&at| digits(at) > 0 && digits(at + 1) >= 3);
    let at = places.rev().max_by_key(|&at| digits(at).min(digits(at + 1)).min(4))?;
    let late = at > 1 && fields[at - 1].eq_ignore_ascii_case("late");
    let name = fields[..at - usize::from(late)].join("_");
    (!name.contains('/')).then(|| claim(&name, Some(fields[at]), late, &fields[at + 2..].join("_")))
}

fn moodle(path: &str) -> Option<Claim> {
    MOODLE.captures(path).map(|parts| claim(&parts[1], Some(&parts[2]), false, &parts[3]))
}

/// The name still begins with the assignment's, which only the whole download shows the end of.
fn blackboard(path: &str) -> Option<Claim> {
    let parts = BLACKBOARD.captures(path)?;
    let own = parts.get(3).map_or("", |own| own.as_str());
    Some(Claim { attempt: parts[2].to_owned(), ..claim(&parts[1], None, false, own) })
}

/// Takes from each name the fields that all begin with. What is left is the user name.
fn drop_assignment(students: &mut [(Student, Vec<Entry>)]) {
    let Some(first) = students.first().map(|(student, _)| student.name.clone()) else { return };
    let mut ends = first.rmatch_indices('_').map(|(at, _)| at + 1);
    let end = ends.find(|&end| students.iter().all(|(student, _)| student.name.starts_with(&first[..end])));
    for (student, _) in students {
        student.name.drain(..end.unwrap_or(0));
        student.id = Some(student.name.clone());
    }
}

/// A file, folder or zip for each student.
fn by_item(path: &str) -> Option<Claim> {
    match path.split_once('/') {
        Some((folder, rest)) => Some(claim(folder, None, false, rest)),
        None => (names::is_source(path) || names::is_zip(path)).then(|| claim(path, None, false, path)),
    }
}

fn group(files: &[(&str, &Entry)], owner: fn(&str) -> Option<Claim>) -> Class {
    let (mut by_student, mut unmatched) = (BTreeMap::<_, Vec<(Claim, &Entry)>>::new(), Vec::new());
    for &(path, entry) in files {
        match owner(path) {
            Some(claim) => by_student
                .entry((claim.student.name.clone(), claim.student.id.clone()))
                .or_default()
                .push((claim, entry)),
            None => unmatched.push(entry.full_path().to_string_lossy().into_owned()),
        }
    }
    let latest = |claims: Vec<(Claim, &Entry)>| {
        let (last, _) = claims.iter().max_by_key(|(claim, _)| (&claim.attempt, claim.student.late))?;
        let own = claims.iter().filter(|(claim, _)| claim.attempt == last.attempt && !claim.path.is_empty());
        Some((last.student.clone(), own.map(|(claim, entry)| entry.moved_to(&claim.path)).collect()))
    };
    Class { students: by_student.into_values().filter_map(latest).collect(), unmatched }
}

/// Gradescope's folders are numbered, and a file beside them has the names.
fn name_from_gradescope(class: &mut Class, metadata: &Entry) {
    let bytes = metadata.read(super::listing::LARGEST_SUBMISSION).unwrap_or_default();
    let (mut names, mut folder) = (BTreeMap::<String, Vec<String>>::new(), String::new());
    for parts in GRADESCOPE_NAME.captures_iter(&String::from_utf8_lossy(&bytes)) {
        match parts.get(1) {
            Some(key) => folder = key.as_str().to_owned(),
            None => names.entry(folder.clone()).or_default().push(parts[2].to_owned()),
        }
    }
    for (student, _) in &mut class.students {
        if let Some(team) = names.get(&student.name) {
            student.id = Some(std::mem::replace(&mut student.name, team.join(", ")));
        }
    }
    class.unmatched.retain(|path| !path.ends_with(GRADESCOPE_NAMES));
}

/// The first part of a path.
fn item(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

/// Whether the items are students' own, although their names follow no site's rule.
fn has_item_for_each_student(files: &[(&str, &Entry)], is_only_path: bool) -> bool {
    let paths = || files.iter().map(|(path, _)| *path);
    let has_repositories = paths().any(|path| path.split_once('/').is_some_and(|(_, rest)| rest == names::REPOSITORY));
    let loose = paths().filter(|path| !path.contains('/') && names::is_source(path)).count();
    let is_packed = |path: &&str| names::is_zip(path) || (path.contains('/') && names::is_source(path));
    let packed: BTreeSet<&str> = paths().filter(is_packed).map(item).collect();
    let students = packed.iter().filter(|item| !names::is_part_of_a_submission(item)).count();
    let outnumber_the_rest =
        students > 2 * (packed.len() - students) && students > 1 + usize::from(loose > 0) * loose.max(2);
    !paths().any(|path| path == names::REPOSITORY)
        && (has_repositories && loose < packed.len() || is_only_path && outnumber_the_rest)
}

/// The class that the files are, or else the files back. A plain folder of folders is taken for a class only if it
/// `is_only_path` on the command line.
pub fn divide(entries: Vec<Entry>, layout: Layout, is_only_path: bool) -> Result<Class, Vec<Entry>> {
    if layout == Layout::Single {
        return Err(entries);
    }
    let mut files: Vec<(&str, &Entry)> = entries.iter().map(|entry| (entry.path.as_str(), entry)).collect();
    loop {
        let items = |owner: fn(&str) -> Option<Claim>| {
            files
                .iter()
                .filter(|(path, _)| owner(path).is_some())
                .map(|(path, _)| item(path))
                .collect::<BTreeSet<_>>()
                .len()
        };
        let all = items(|_| Some(Claim::default()));
        if 2 * items(blackboard) > all {
            let mut class = group(&files, blackboard);
            drop_assignment(&mut class.students);
            return Ok(class);
        }
        if let Some(site) = [moodle, canvas].into_iter().find(|site| 2 * items(*site) > all) {
            return Ok(group(&files, site));
        }
        // A download is often wrapped in one folder.
        let is_repository = files.iter().any(|(path, _)| path.split('/').nth(1) == Some(names::REPOSITORY));
        if all == 1 && !is_repository && files.iter().all(|(path, _)| path.contains('/')) {
            files.iter_mut().for_each(|(path, _)| *path = path.split_once('/').map_or("", |(_, rest)| rest));
            continue;
        }
        let metadata = files.iter().find(|(path, _)| *path == GRADESCOPE_NAMES);
        if layout == Layout::Class || metadata.is_some() || has_item_for_each_student(&files, is_only_path) {
            let mut class = group(&files, by_item);
            metadata.inspect(|(_, entry)| name_from_gradescope(&mut class, entry));
            return Ok(class);
        }
        return Err(entries);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_canvas_name_is_cut_at_its_ids() {
        for (path, name, id, late, own) in [
            ("student01_LATE_4101_88231_lab-1.s", "student01", Some("4101"), true, "lab-1.s"),
            ("team_01_4101_88231_2026_lab_3.s", "team_01", Some("4101"), false, "2026_lab_3.s"),
            ("late_7_88231_a.s", "late", Some("7"), false, "a.s"),
            ("student02_late_4102_text.html", "student02", Some("4102"), true, "text.html"),
            ("LATE_anon_Xy12z_88231_a.s", "anon_Xy12z", None, true, "a.s"),
        ] {
            let Claim { student, path, .. } = canvas(path).unwrap();
            assert_eq!((&*student.name, student.id.as_deref(), student.late, &*path), (name, id, late, own));
        }
        assert!(canvas("lab_1_2_main.s").is_none());
    }
}
