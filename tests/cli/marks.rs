//! That `test` gives each student one row, and no mark that the student did not earn or lose.

use std::io::{Cursor, Write};

use crate::support::Folder;

const EIGHT: &str = "main: li $a0, 8\nli $v0, 1\nsyscall\nli $v0, 10\nsyscall\n";

/// A folder with a suite whose one case expects 8, and with a right answer at each of the paths.
fn class(settings: &str, paths: &[&str]) -> Folder {
    let folder =
        Folder::new().and("suite.toml", format!("version = 1\n{settings}\n[[case]]\nname = 'a'\noutput = '8'\n"));
    paths.iter().fold(folder, |folder, path| folder.and(path, format!("{EIGHT}# {path}\n")))
}

/// Each student's name, id and points.
fn rows(folder: &Folder, arguments: &str) -> Vec<String> {
    let report = folder.mipsc(&format!("test suite.toml {arguments} --format json"), "").json();
    let row = |row: &serde_json::Value| {
        format!("{}|{}|{}", row["name"].as_str().unwrap(), row["id"].as_str().unwrap_or_default(), row["points"])
    };
    report["submissions"].as_array().unwrap().iter().map(row).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn a_failure_of_the_computer_is_no_mark() {
    let folder = class("files = ['data.bin']", &["a.s"]).and("data.bin", [0; 5000]);
    let limited =
        |limit: &str, format: &str| folder.shell(&format!("ulimit {limit}; mipsc test suite.toml a.s {format}"));
    limited("-f 1", "--format csv").exits(0).shows("a.s,1,1,1");
    limited("-v 2000000", "--format csv").exits(71).shows("a.s,,,,,false,").says("a.s has no mark");
    limited("-v 2000000", "--format gradescope").exits(71).prints("");
    limited("-v 2000000", "--format junit").exits(71).shows("<error ");
    let report = limited("-v 2000000", "--format json --feedback told").exits(71).json();
    assert_eq!(report["submissions"], serde_json::json!([]));
    assert_eq!(report["unmarked"][0]["name"], "a.s");
    assert!(folder.names("told").is_empty());
}

#[test]
fn a_submission_cannot_include_what_it_is_marked_against() {
    let suite =
        "version = 1\nreference = 'solution.s'\n[[case]]\nname = 'a'\nhidden = true\ninput_file = 'secret.txt'\n";
    let folder = class("", &["solution.s", "other.s"]).and("suite.toml", suite).and("secret.txt", "424242\n");
    let folder = folder.and("next.toml", "input = '424242'").and("library.s", ".eqv ANSWER 8\n");
    for name in ["solution.s", "suite.toml", "secret.txt", "next.toml", "other.s"] {
        std::fs::write(folder.path("copy.s"), format!(".include \"{name}\"\n")).unwrap();
        let ran =
            folder.mipsc("test suite.toml copy.s other.s", "").exits(1).shows("FAIL  copy.s").shows("cannot include");
        assert!(!ran.out.contains("424242"), "{}", ran.out);
    }
    let folder = folder.and("copy.s", format!(".include \"library.s\"\n{}", EIGHT.replace('8', "ANSWER")));
    folder.mipsc("test suite.toml copy.s solution.s library.s", "").shows("PASS  copy.s").shows("PASS  solution.s");
}

#[test]
fn names_that_only_look_like_a_sites_do_not_make_one_student_of_a_class() {
    let folder = class("", &["class/CS_233_20261_one.s", "class/CS_233_20262_two.s"]);
    assert_eq!(rows(&folder, "class --layout class"), ["CS_233_20261_one.s||1.0", "CS_233_20262_two.s||1.0"]);
}

#[test]
fn a_student_who_hands_in_an_empty_folder_still_has_a_row() {
    let folder = class("", &["class/one/lab.s", "class/two/lab.s"]).and("class/three/.DS_Store", "");
    assert_eq!(rows(&folder, "class"), ["one||1.0", "three||0.0", "two||1.0"]);
}

/// A zip with a folder for each name, which it holds as these bytes, with no word on their encoding.
fn zip_of(names: &[&[u8]]) -> Vec<u8> {
    let stand_in = |position: usize| vec![b'A' + position as u8; names[position].len()];
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for position in 0..names.len() {
        let path = format!("{}/lab.s", String::from_utf8(stand_in(position)).unwrap());
        zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(EIGHT.as_bytes()).unwrap();
    }
    let mut bytes = zip.finish().unwrap().into_inner();
    for (position, name) in names.iter().enumerate() {
        while let Some(at) = bytes.windows(name.len()).position(|window| window == stand_in(position)) {
            bytes[at..][..name.len()].copy_from_slice(name);
        }
    }
    bytes
}

#[test]
fn names_in_other_encodings_stay_apart() {
    // In Shift-JIS, the last two of these hold the byte of a backslash.
    let japanese = ["山田", "鈴木", "能勢", "能登"].map(|name| encoding_rs::SHIFT_JIS.encode(name).0);
    let folder = class("", &[]).and("a.zip", zip_of(&japanese.each_ref().map(|name| &name[..])));
    assert_eq!(rows(&folder, "a.zip"), ["山田||1.0", "能勢||1.0", "能登||1.0", "鈴木||1.0"]);
    let folder = folder.and("dos.zip", zip_of(&[b"M\x81ller", b"M\x94ller", b"Ren\x82e"]));
    assert_eq!(rows(&folder, "dos.zip"), ["Möller||1.0", "Müller||1.0", "Renée||1.0"]);
    #[cfg(target_os = "linux")]
    {
        let script = "for name in 'M\\374ller' 'M\\366ller'; do d=class/$(printf $name); mkdir -p $d; cp a.s $d; done";
        let folder = folder.and("a.s", EIGHT);
        folder.shell(script).exits(0);
        assert_eq!(rows(&folder, "class"), ["Möller||1.0", "Müller||1.0"]);
    }
}

#[test]
fn ids_are_those_that_the_site_knows() {
    let upload = |user: &str| format!("class/lab_abc_{user}_attempt_2026-01-02-10-00-00");
    let folder = class("", &[&format!("{}_lab.s", upload("one")), &format!("{}_lab.s", upload("two"))]);
    let folder = folder.and(&format!("{}.txt", upload("one")), "Name: Student One (abc_one)\r\nAssignment: lab\r\n");
    assert_eq!(rows(&folder, "class"), ["abc_one|abc_one|1.0", "abc_two|abc_two|1.0"]);

    let metadata = "---\nsubmission_1:\n  :submitters:\n  - :name: 'O''Student'\n    :sid: '0042'\n  :history:\n  \
        - :submitters:\n    - :name: Earlier\nsubmission_2:\n  :submitters:\n  - :name: Two\n    :sid:\n\
        submission_3:\n  :submitters:\n  - :name: A\n    :sid: 7\n  - :name: B\n    :sid: z8\n";
    let folder = class("", &["export/submission_1/a.s", "export/submission_2/a.s", "export/submission_3/a.s"]);
    let folder = folder.and("export/submission_metadata.yml", metadata);
    assert_eq!(rows(&folder, "export"), ["O'Student|0042|1.0", "Two|submission_2|1.0", "A, B|7, z8|1.0"]);
}

#[test]
fn a_file_with_an_id_before_its_name_is_the_one_that_was_asked_for() {
    let folder = class("submit = ['factorial.s']", &["one/z1234567_factorial.s"]);
    folder.and("one/z1234567_sieve.s", EIGHT.replace('8', "9")).mipsc("test suite.toml one", "").exits(0);
}
