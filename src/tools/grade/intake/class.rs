//! Dividing a download among its students.

use std::collections::{BTreeMap, BTreeSet};

use super::listing::Entry;
use super::sites::{self, Claim, Claims, Files, claim};
use super::{Layout, Student, names};

const GRADESCOPE_NAMES: &str = "submission_metadata.yml";

pub struct Class {
    pub students: Vec<(Student, Vec<Entry>)>,
    pub unmatched: Vec<String>,
}

/// A file, folder or zip for each student.
fn by_item(path: &str) -> Option<Claim> {
    match path.split_once('/') {
        Some((folder, rest)) => Some(claim(folder, None, false, rest)),
        None => (names::is_source(path) || names::is_archive(path)).then(|| claim(path, None, false, path)),
    }
}

fn group(files: &Files, claims: Claims) -> Class {
    let (mut by_student, mut unmatched) = (BTreeMap::<_, Vec<(Claim, &Entry)>>::new(), Vec::new());
    for (&(_, entry), claim) in files.iter().zip(claims) {
        match claim {
            Some(claim) => by_student
                .entry((claim.student.name.clone(), claim.student.id.clone()))
                .or_default()
                .push((claim, entry)),
            None if entry.is_folder() => {}
            None => unmatched.push(entry.full_path().to_string_lossy().into_owned()),
        }
    }
    let latest = |claims: Vec<(Claim, &Entry)>| {
        let (last, _) = claims.iter().max_by_key(|(claim, _)| (&claim.attempt, claim.student.late))?;
        let is_receipt = |claim: &Claim, entry: &Entry| claim.path.is_empty() && !entry.is_folder();
        let own = claims.iter().filter(|(claim, entry)| claim.attempt == last.attempt && !is_receipt(claim, entry));
        Some((last.student.clone(), own.map(|(claim, entry)| entry.moved_to(&claim.path)).collect()))
    };
    Class { students: by_student.into_values().filter_map(latest).collect(), unmatched }
}

fn name_from_gradescope(class: &mut Class, metadata: &Entry) {
    let mut named = sites::gradescope(metadata);
    for (student, _) in &mut class.students {
        if let Some(real) = named.remove(&student.name) {
            *student = real;
        }
    }
    class.unmatched.retain(|path| !path.ends_with(GRADESCOPE_NAMES));
}

/// The first part of a path.
fn item(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

/// Whether the items are students' own, although their names follow no site's rule.
fn has_item_for_each_student(files: &Files, is_only_path: bool) -> bool {
    let paths = || files.iter().map(|(path, _)| *path);
    let has_repositories = paths().any(|path| path.split_once('/').is_some_and(|(_, rest)| rest == names::REPOSITORY));
    let loose = paths().filter(|path| !path.contains('/') && names::is_source(path)).count();
    // An empty folder is a student who has handed nothing in.
    let is_empty = |path: &str| path.split_once('/').is_some_and(|(_, rest)| rest.is_empty());
    let is_packed = |path: &&str| {
        names::is_archive(path) || (path.contains('/') && names::is_source(path)) || (loose == 0 && is_empty(path))
    };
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
        let paths: Vec<&str> = files.iter().map(|(path, _)| *path).collect();
        let all = paths.iter().map(|path| item(path)).collect::<BTreeSet<_>>().len();
        let owns_most = |claims: &Claims| {
            let owned = paths.iter().zip(claims).filter(|(_, claim)| claim.is_some()).map(|(path, _)| item(path));
            2 * owned.collect::<BTreeSet<_>>().len() > all
        };
        let by_site = [sites::blackboard(&files), paths.iter().map(|path| sites::moodle(path)).collect()];
        // Names such as `cs_233_20261_one.s` look like Canvas's, but would make one student of what is said to be a class.
        let by_canvas = Some(sites::canvas(&paths)).filter(|claims| {
            let ids: BTreeSet<_> =
                claims.iter().flatten().map(|claim| (&claim.student.name, &claim.student.id)).collect();
            layout != Layout::Class || ids.len() > 1 || all == 1
        });
        if let Some(claims) = by_site.into_iter().chain(by_canvas).find(owns_most) {
            return Ok(group(&files, claims));
        }
        // A download is often wrapped in one folder.
        let is_repository = files.iter().any(|(path, _)| path.split('/').nth(1) == Some(names::REPOSITORY));
        if all == 1 && !is_repository && paths.iter().all(|path| path.trim_end_matches('/').contains('/')) {
            files.iter_mut().for_each(|(path, _)| *path = path.split_once('/').map_or("", |(_, rest)| rest));
            continue;
        }
        let metadata = files.iter().find(|(path, _)| *path == GRADESCOPE_NAMES);
        if layout == Layout::Class || metadata.is_some() || has_item_for_each_student(&files, is_only_path) {
            let mut class = group(&files, paths.iter().map(|path| by_item(path)).collect());
            metadata.inspect(|(_, entry)| name_from_gradescope(&mut class, entry));
            return Ok(class);
        }
        return Err(entries);
    }
}
