//! How Canvas, Moodle, Blackboard and Gradescope say whose each file is. docs/grading.md gives the layouts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Deserialize;

use super::Student;
use super::listing::{Entry, LARGEST_SUBMISSION};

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
static BLACKBOARD_RECEIPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A[^\n]*\(([^()\n]+)\)\r?\n"));

/// A download's files, each with its path inside the download.
pub type Files<'a> = [(&'a str, &'a Entry)];
/// For each of those files, its owner if it has one.
pub type Claims = Vec<Option<Claim>>;

/// What a file's path says of its owner.
#[derive(Default)]
pub struct Claim {
    pub student: Student,
    /// Of a student's files, only those of the greatest attempt count.
    pub attempt: String,
    /// The file's path in the student's own submission. It is empty for a receipt.
    pub path: String,
}

pub fn claim(name: &str, id: Option<&str>, late: bool, path: &str) -> Claim {
    let student = Student { name: name.to_owned(), id: id.map(str::to_owned), late };
    Claim { student, path: path.to_owned(), ..Claim::default() }
}

/// Each way to read `NAME[_LATE]_USERID_FILEID_ORIGINAL`, with its file id. The name and the original may hold numbers too.
fn canvas_readings(path: &str) -> Vec<(Claim, &str)> {
    if let Some(parts) = CANVAS_ANONYMOUS.captures(path) {
        return vec![(claim(&parts[2], None, parts.get(1).is_some(), &parts[3]), path)];
    }
    if let Some(parts) = CANVAS_TEXT.captures(path) {
        return vec![(claim(&parts[1], Some(&parts[3]), parts.get(2).is_some(), &parts[4]), path)];
    }
    let fields: Vec<&str> = path.split('_').collect();
    let is_number = |at: usize| fields[at].parse::<u64>().is_ok();
    let reading = |at: usize| {
        let late = at > 1 && fields[at - 1].eq_ignore_ascii_case("late");
        let name = fields[..at - usize::from(late)].join("_");
        (!name.contains('/'))
            .then(|| (claim(&name, Some(fields[at]), late, &fields[at + 2..].join("_")), fields[at + 1]))
    };
    (1..fields.len().saturating_sub(2)).filter(|&at| is_number(at) && is_number(at + 1)).filter_map(reading).collect()
}

/// Where a name can be read in several ways, the rest of the download decides: no two files have one id, and students
/// seldom share a name.
pub fn canvas(paths: &[&str]) -> Claims {
    let readings: Vec<Vec<(Claim, &str)>> = paths.iter().map(|path| canvas_readings(path)).collect();
    let mut uses_of_file_id = BTreeMap::<&str, usize>::new();
    let mut ids_of_name = BTreeMap::<String, BTreeSet<Option<String>>>::new();
    for (Claim { student, .. }, file_id) in readings.iter().flatten() {
        *uses_of_file_id.entry(file_id).or_default() += 1;
        ids_of_name.entry(student.name.clone()).or_default().insert(student.id.clone());
    }
    // `lab_1_2_main.s` is no student's, so a short file id counts only in what is plainly a class.
    let is_class = ids_of_name.len() > 1 && ids_of_name.values().flatten().collect::<BTreeSet<_>>().len() > 1;
    let doubt = |(Claim { student, .. }, file_id): &(Claim, &str)| {
        let id = student.id.as_deref().unwrap_or_default();
        (
            id.starts_with('0'),
            uses_of_file_id[file_id] > 1,
            ids_of_name[&student.name].len() > 1,
            file_id.len() < id.len(),
        )
    };
    let is_possible = |(_, file_id): &(Claim, &str)| file_id.len() >= 3 || is_class && uses_of_file_id[file_id] == 1;
    readings.into_iter().map(|own| Some(own.into_iter().filter(is_possible).min_by_key(doubt)?.0)).collect()
}

pub fn moodle(path: &str) -> Option<Claim> {
    MOODLE.captures(path).map(|parts| claim(&parts[1], Some(&parts[2]), false, &parts[3]))
}

/// How long the assignment's name is, with the `_` after it, in names that are `ASSIGNMENT_USER`. Either may hold `_`.
fn length_of_assignment(names: &[&str]) -> usize {
    let Some(first) = names.first() else { return 0 };
    let is_shared = |end: &usize| names.iter().all(|name| name.starts_with(&first[..*end]));
    let ends: Vec<usize> = first.match_indices('_').map(|(at, _)| at + 1).take_while(is_shared).collect();
    // User names may all begin alike, as `s_one` and `s_two` do. A name with spaces has no need of `_` for them.
    let longest_prefix = if first.contains(' ') { usize::MAX } else { 2 };
    let is_prefix = |field: &str| field.len() <= longest_prefix && field.bytes().all(|byte| byte.is_ascii_lowercase());
    let last = ends.windows(2).rfind(|pair| !is_prefix(&first[pair[0]..pair[1] - 1])).map(|pair| pair[1]);
    last.or(ends.first().copied()).unwrap_or(0)
}

pub fn blackboard(files: &Files) -> Claims {
    let matches: Vec<_> = files.iter().map(|(path, _)| BLACKBOARD.captures(path)).collect();
    // A receipt's first line ends with the user name, which settles where the assignment's name ends.
    let by_receipt = matches.iter().zip(files).find_map(|(parts, (_, entry))| {
        let parts = parts.as_ref().filter(|parts| parts.get(3).is_none())?;
        let receipt = String::from_utf8_lossy(&entry.read(LARGEST_SUBMISSION).ok()?).into_owned();
        Some(parts[1].strip_suffix(&BLACKBOARD_RECEIPT.captures(&receipt)?[1])?.to_owned())
    });
    let names: Vec<&str> = matches.iter().flatten().map(|parts| &parts[1]).collect();
    let is_shared = |assignment: &String| names.iter().all(|name| name.starts_with(assignment));
    let length =
        by_receipt.filter(is_shared).map_or_else(|| length_of_assignment(&names), |assignment| assignment.len());
    let owner = |parts: &regex_lite::Captures| {
        let user = &parts[1][length..];
        Claim {
            attempt: parts[2].to_owned(),
            ..claim(user, Some(user), false, parts.get(3).map_or("", |own| own.as_str()))
        }
    };
    matches.iter().map(|parts| parts.as_ref().map(owner)).collect()
}

#[derive(Deserialize)]
struct GradescopeSubmission {
    #[serde(rename = ":submitters", default)]
    submitters: Vec<Submitter>,
}

#[derive(Deserialize)]
struct Submitter {
    #[serde(rename = ":name")]
    name: String,
    #[serde(rename = ":sid")]
    sid: Option<String>,
}

/// Gradescope's folders are numbered, and this file beside them says whose each is. Without a student id, the folder's
/// name serves as one.
pub fn gradescope(metadata: &Entry) -> BTreeMap<String, Student> {
    let bytes = metadata.read(LARGEST_SUBMISSION).unwrap_or_default();
    let submissions: BTreeMap<String, GradescopeSubmission> = serde_yaml_ng::from_slice(&bytes).unwrap_or_default();
    let team = |(folder, GradescopeSubmission { submitters }): (String, _)| {
        let names: Vec<&str> = submitters.iter().map(|member| member.name.as_str()).collect();
        let ids: Option<Vec<&str>> =
            submitters.iter().map(|member| member.sid.as_deref().filter(|id| !id.is_empty())).collect();
        let id = Some(ids.map_or_else(|| folder.clone(), |ids| ids.join(", ")));
        (!names.is_empty()).then(|| (folder, Student { name: names.join(", "), id, late: false }))
    };
    submissions.into_iter().filter_map(team).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owners(paths: &[&str]) -> Vec<String> {
        let show = |Claim { student, path, .. }| {
            format!("{} {} {} {path}", student.name, student.id.unwrap_or_default(), student.late)
        };
        canvas(paths).into_iter().map(|claim| claim.map(show).unwrap_or_default()).collect()
    }

    #[test]
    fn a_canvas_name_is_cut_at_its_ids() {
        for (path, expected) in [
            ("student01_LATE_4101_88231_lab-1.s", "student01 4101 true lab-1.s"),
            ("team_01_4101_88231_2026_lab_3.s", "team_01 4101 false 2026_lab_3.s"),
            ("late_7_88231_a.s", "late 7 false a.s"),
            ("student_42_88231_2026_lab.s", "student 42 false 2026_lab.s"),
            ("student02_late_4102_text.html", "student02 4102 true text.html"),
            ("LATE_anon_Xy12z_88231_a.s", "anon_Xy12z  true a.s"),
            ("lab_1_2_main.s", ""),
        ] {
            assert_eq!(owners(&[path]), [expected]);
        }
    }

    #[test]
    fn the_whole_download_settles_short_ids() {
        assert_eq!(owners(&["one_7_12_a.s", "two_8_13_a.s"]), ["one 7 false a.s", "two 8 false a.s"]);
        assert_eq!(owners(&["one_7_120_2026_a.s", "two_8_121_2026_a.s"])[1], "two 8 false 2026_a.s");
        assert_eq!(owners(&["team_1_41_882_a.s", "team_2_42_883_a.s"])[1], "team_2 42 false a.s");
    }

    #[test]
    fn a_prefix_that_user_names_share_is_not_the_assignments() {
        for (assignment, users) in
            [("Lab 1_", ["s_one", "s_two"]), ("lab_one_", ["s_a", "s_b"]), ("hw_2_", ["a1", "a2"])]
        {
            let names = users.map(|user| format!("{assignment}{user}"));
            assert_eq!(length_of_assignment(&[&names[0], &names[1]]), assignment.len(), "{assignment}");
        }
    }
}
