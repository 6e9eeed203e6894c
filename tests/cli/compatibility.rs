//! What users stored with a release must keep working.
//!
//! `tests/released/807ee94` holds suites of version 1, and the JSON reports that the release of that commit wrote for
//! them. Those files never change. A later report may have more fields, but must keep each old one and its value.

use serde_json::Value;

use crate::support::{Folder, finish, repository};

/// Times differ from run to run, and messages may be reworded, so these keep only their types.
fn may_vary(key: &str) -> bool {
    key.ends_with("seconds")
        || key.ends_with("mips")
        || ["speedup", "break_even_instructions", "failures", "error", "message", "tip"].contains(&key)
}

fn assert_holds(new: &Value, old: &Value, key: &str) {
    match (new, old) {
        // When two times are equal within the noise, there is no point of breaking even.
        (Value::Null | Value::Number(_), _) if key == "break_even_instructions" => {}
        (Value::Object(new), Value::Object(old)) => {
            for (key, old) in old {
                assert_holds(new.get(key).unwrap_or_else(|| panic!("the field `{key}` is gone")), old, key);
            }
        }
        (Value::Array(new), Value::Array(old)) => {
            assert_eq!(new.len(), old.len(), "the length of `{key}`");
            new.iter().zip(old).for_each(|(new, old)| assert_holds(new, old, key));
        }
        _ if may_vary(key) => assert_eq!(std::mem::discriminant(new), std::mem::discriminant(old), "`{key}`"),
        _ => assert_eq!(new, old, "`{key}`"),
    }
}

#[track_caller]
fn still_reports(name: &str, arguments: &str, status: i32) {
    let released = repository("tests/released/807ee94");
    let mut command = Folder::new().mipsc_command();
    command.current_dir(&released).args(arguments.split(' ')).args(["--format", "json"]);
    let values = |text: &str| Value::Array(serde_json::Deserializer::from_str(text).into_iter().flatten().collect());
    let old = values(&std::fs::read_to_string(format!("{released}/reports/{name}.json")).unwrap());
    assert_eq!(old[0]["version"], 1);
    assert_holds(&values(&finish(&mut command, "").exits(status).out), &old, name);
}

#[test]
fn a_toml_suite_of_version_1_grades_as_it_did() {
    still_reports("suite", "test suite.toml right.s wrong.s broken.s", 1);
    still_reports("handler", "test handler.toml idle.s", 0);
}

#[test]
fn a_folder_suite_grades_as_it_did() {
    still_reports("folder", "test cases whole idle.s", 1);
}

#[test]
fn check_reports_as_it_did() {
    still_reports("check", "check draw.s", 0);
    still_reports("rejected", "check broken.s", 65);
}

#[test]
fn sweep_reports_as_it_did() {
    still_reports("sweep", "sweep draw.s --seeds 1..6", 0);
}

#[test]
fn profile_reports_as_it_did() {
    still_reports("profile", "profile draw.s --seed 1 --weights jump=2", 0);
}

#[test]
fn bench_reports_as_it_did() {
    still_reports("bench", "bench draw.s --seed 1", 0);
}
