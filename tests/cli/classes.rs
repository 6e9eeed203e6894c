//! `test` on submissions as they are handed in: zipped, nested, renamed, cluttered, and a whole class at once.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use crate::support::{Folder, repository};

const SUITE: &str = "version = 1\ndialect = 'mars'\nafter = ['given.s']\n\
    [[case]]\nname = 'three'\ninput = \"3\\n\"\noutput = '16'\n\
    [[case]]\nname = 'secret'\nhidden = true\ninput = \"77\\n\"\noutput = '164'\npoints = 2\n";
const GIVEN: &str = ".data\n.globl bonus\nbonus: .word 10\n";
/// Prints twice its input, and the bonus.
const RIGHT: &str = ".globl main\nmain: li $v0, 5\nsyscall\nadd $a0, $v0, $v0\nlw $t0, bonus\nadd $a0, $a0, $t0\n\
    li $v0, 1\nsyscall\nli $v0, 10\nsyscall\n";
const MACROS: &str = ".macro twice\nadd $a0, $v0, $v0\n.end_macro\n";
const LIBRARY: &str = ".globl twice\ntwice: add $a0, $v0, $v0\ndone: jr $ra\n";

type Files = Vec<(String, Vec<u8>)>;

fn wrong() -> String {
    RIGHT.replace("$v0, $v0", "$v0, 3")
}

fn files<const N: usize>(files: [(&str, &str); N]) -> Files {
    files.map(|(name, text)| (name.to_owned(), text.into())).into()
}

fn zipped(files: &Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn with_suite(suite: &str, files: Files) -> Folder {
    let folder = Folder::new().and("suite.toml", suite).and("given.s", GIVEN);
    files.into_iter().fold(folder, |folder, (name, bytes)| folder.and(&name, bytes))
}

fn points(folder: &Folder, arguments: &str) -> BTreeMap<String, f64> {
    let report = folder.mipsc(&format!("test suite.toml {arguments} --format json"), "").json();
    let row = |row: &serde_json::Value| (row["name"].as_str().unwrap().to_owned(), row["points"].as_f64().unwrap());
    report["submissions"].as_array().unwrap().iter().map(row).collect()
}

/// One student's files, untidy in several ways at once. A site that takes only `is_flat` uploads gets folders zipped.
fn untidy(rng: &mut fastrand::Rng, is_right: bool, is_flat: bool) -> Files {
    let (own, other) = if is_right { (RIGHT.to_owned(), wrong()) } else { (wrong(), RIGHT.to_owned()) };
    let name = ["lab.s", "Lab.S", "lab.asm", "lab.s.txt", "lab-2.s", "lab (1).s", "my answer.s"][rng.usize(..7)];
    let mut own = match rng.u8(..4).max(u8::from(!is_right) * 3) {
        0 => {
            let main = format!(".include \"util.s\"\n{}", own.replace("add $a0, $v0, $v0", "twice"));
            files([(name, &main), (["util.s", "util-2.s", "UTIL.S", "util.s.txt"][rng.usize(..4)], MACROS)])
        }
        1 => files([(name, &(own.replace("add $a0, $v0, $v0", "jal twice") + "done:")), ("helper.s", LIBRARY)]),
        _ => files([(name, &own)]),
    };
    for (name, text) in [
        ("old.s", &*other),
        ("a_backup.asm", &other),
        ("given.s", ".data\n.globl bonus\nbonus: .word 999\n"),
        ("README.txt", "Notes: none"),
        (".DS_Store", "\0\0"),
    ] {
        own.extend(files([(name, text)]).into_iter().filter(|_| rng.u8(..4) == 0));
    }
    if rng.u8(..4) == 0 {
        own[0].1 = format!("\u{feff}{}", String::from_utf8_lossy(&own[0].1).replace('\n', "\r\n")).into();
    }
    let is_nested = rng.u8(..3) == 0;
    if is_nested {
        own.iter_mut().for_each(|file| file.0.insert_str(0, "Lab 1/src/"));
        own.extend(files([("__MACOSX/Lab 1/src/._lab.s", "\0\u{5}"), ("Lab 1/old/lab.s", &other)]));
    }
    if (is_nested && is_flat) || rng.u8(..4) == 0 { vec![("work.zip".to_owned(), zipped(&own))] } else { own }
}

/// Marks a class of 200, in which every fifth student is wrong. `place` gives a file's path in the download.
fn mark_class(is_flat: bool, place: fn(usize, &str) -> String, name: fn(usize) -> String) {
    for suite in [SUITE.to_owned(), format!("submit = ['lab.s']\n{SUITE}")] {
        let mut rng = fastrand::Rng::with_seed(suite.len() as u64);
        let handed_in = |number: usize| {
            let own = untidy(&mut rng, !number.is_multiple_of(5), is_flat);
            own.into_iter().map(move |(path, bytes)| (place(number, &path), bytes))
        };
        let download: Files = (0..200).flat_map(handed_in).collect();
        let expected = (0..200).map(|number| (name(number), if number % 5 == 0 { 1.0 } else { 3.0 })).collect();
        let unpacked = download.iter().map(|(path, bytes)| (format!("class/{path}"), bytes.clone()));
        let folder = with_suite(&suite, unpacked.collect()).and("class.zip", zipped(&download));
        let path = if suite == SUITE { "class.zip" } else { "class" };
        let marks = points(&folder, path);
        assert!(marks == expected, "{}", folder.mipsc(&format!("test suite.toml {path}"), "").out);
    }
}

#[test]
fn a_canvas_download_of_200_is_marked() {
    let place = |number, path: &str| {
        format!("student{number}{}_{}_88231_{path}", if number % 7 == 0 { "_LATE" } else { "" }, 4100 + number)
    };
    mark_class(true, place, |number| format!("student{number}"));
}

#[test]
fn a_moodle_download_of_200_is_marked() {
    let place = |number, path: &str| {
        format!("Étudiant {number}_{}_assignsubmission_file{}/{path}", 7300 + number, ["", "_"][number % 2])
    };
    mark_class(false, place, |number| format!("Étudiant {number}"));
}

#[test]
fn a_blackboard_download_of_200_is_marked() {
    let place = |number, path: &str| format!("Lab_1 part_s{number}_x_attempt_2026-03-01-23-59-07_{path}");
    mark_class(true, place, |number| format!("s{number}_x"));
}

#[test]
fn a_folder_of_200_repositories_is_marked() {
    mark_class(
        false,
        |number, path| format!("lab-submissions/lab-s{number}/{path}"),
        |number| format!("lab-s{number}"),
    );
}

#[test]
fn only_the_last_attempt_counts_and_no_student_or_file_is_dropped() {
    let download = files([
        ("d/Lab_a_attempt_2026-03-01-10-00-00_lab.s", &wrong()),
        ("d/Lab_a_attempt_2026-03-02-09-00-00_final.s", RIGHT),
        ("d/Lab_a_attempt_2026-03-02-09-00-00.txt", "Name: A (a)"),
        ("d/Lab_b_attempt_2026-03-02-09-00-00.txt", "Name: B (b)"),
        ("d/stray.s", RIGHT),
    ]);
    let folder = with_suite(SUITE, download);
    assert_eq!(points(&folder, "d"), [("a".to_owned(), 3.0), ("b".to_owned(), 0.0)].into());
    folder.mipsc("test suite.toml d", "").exits(1).shows("holds no .s").shows("stray.s belongs to no student");
}

#[test]
fn gradescopes_export_gets_its_names() {
    let names = "---\nsubmission_11:\n  :submitters:\n  - :name: Student 01\n    :sid: '1'\n";
    let export = files([("e/x_export/submission_11/a.s", RIGHT), ("e/x_export/submission_metadata.yml", names)]);
    assert_eq!(points(&with_suite(SUITE, export), "e"), [("Student 01".to_owned(), 3.0)].into());
}

#[test]
fn an_unclear_choice_is_said_and_the_rest_are_marked() {
    let class = files([("c/a/one.s", RIGHT), ("c/a/two.s", &wrong()), ("c/b/x.s", RIGHT), ("c/b/old.s", &wrong())]);
    let folder = with_suite(SUITE, class);
    let ran =
        folder.mipsc("test suite.toml c", "").exits(1).shows("unclear which of these files is meant: one.s, two.s");
    ran.shows("marked x.s; left out old.s").shows("1 of 2 submissions passed");
    assert_eq!(points(&folder, "c/a --layout class"), [("one.s".to_owned(), 3.0), ("two.s".to_owned(), 1.0)].into());
    assert_eq!(points(&folder.and("suite.toml", format!("submit = ['two.s']\n{SUITE}")), "c/a")["c/a"], 1.0);
}

#[test]
fn a_leftover_never_stands_in_for_work_that_does_not_assemble() {
    let folder = with_suite(SUITE, files([("a/lab.s", &RIGHT.replace("add", "ad")), ("a/old.s", RIGHT)]));
    folder.mipsc("test suite.toml a", "").exits(1).shows("lab.s:4");
}

#[test]
fn a_filled_in_template_is_the_work_if_nothing_else_can_be() {
    let [calls, includes] = ["jal twice", ".include \"m.s\"\ntwice"].map(|way| RIGHT.replace("add $a0, $v0, $v0", way));
    let class =
        files([("c/a/template.s", &calls), ("c/a/lib.s", LIBRARY), ("c/b/starter.s", &includes), ("c/b/m.s", MACROS)]);
    assert_eq!(points(&with_suite(SUITE, class), "c"), [("a".to_owned(), 3.0), ("b".to_owned(), 3.0)].into());
}

#[test]
fn the_parts_of_one_submission_are_not_taken_for_a_class() {
    let main = RIGHT.replace("add $a0, $v0, $v0", "jal twice");
    let folder = with_suite(SUITE, files([("a/src/main.s", &main), ("a/lib/twice.s", LIBRARY)]));
    assert_eq!(points(&folder, "a"), [("a".to_owned(), 3.0)].into());
}

#[test]
fn a_students_copy_of_the_grid_loses_to_the_suites() {
    let game = std::fs::read_to_string(repository("asm/minesweeper.s")).unwrap();
    let folder = Folder::new().and("a/minesweeper.s", game).and("a/grid.s", "N_ROWS = 3\nN_COLS = 3\n");
    folder.mipsc("test @/asm/suites/minesweeper.toml a", "").exits(0);
}

#[test]
fn a_zip_that_escapes_or_swells_is_refused_for_its_student_alone() {
    let swollen = zipped(&vec![("lab.s".to_owned(), vec![b' '; 65 << 20])]);
    let class = [
        ("up", zipped(&files([("../x.s", RIGHT)]))),
        ("root", zipped(&files([("/x.s", RIGHT)]))),
        ("drive", zipped(&files([("C:\\x.s", RIGHT)]))),
        ("huge", swollen.clone()),
        ("nested", zipped(&vec![("inner.zip".to_owned(), swollen)])),
        ("broken", b"PK no zip".to_vec()),
        ("good", zipped(&files([("x\\lab.s", RIGHT)]))),
    ];
    let folder = with_suite(SUITE, class.map(|(name, bytes)| (format!("c/{name}.zip"), bytes)).into());
    let text = folder.mipsc("test suite.toml c --format full", "").exits(1).shows("1 of 7 submissions passed").out;
    let count = |mention: &str| text.matches(mention).count();
    assert_eq!([count("outside its folder"), count("more than 64 MiB"), count("cannot be read as a zip")], [3, 2, 1]);
    folder.mipsc("test suite.toml c/up.zip c/huge.zip c/good.zip", "").shows("64 MiB").shows("1 of 3 submissions");
}

#[test]
fn an_include_reaches_nothing_outside_its_submission() {
    let class = files([("c/a/lab.s", ".include \"../b/answer.s\""), ("c/b/answer.s", RIGHT)]);
    assert_eq!(points(&with_suite(SUITE, class), "c"), [("a".to_owned(), 0.0), ("b".to_owned(), 3.0)].into());
}

fn small_class() -> Folder {
    let class = files([("c/=a,\"1\"/x.s", RIGHT), ("c/b/x.s", &wrong()), ("c/c/x.s", &wrong()), ("c/d/x.s", "<ad>")]);
    with_suite(SUITE, Vec::new()).and("c.zip", zipped(&class))
}

#[test]
fn a_class_gets_a_table_and_its_commonest_failure() {
    let ran = small_class().mipsc("test suite.toml c.zip", "").exits(1).shows("FAIL  b          1  .x\n");
    assert_eq!(ran.shows("case 2, secret: 2 failed, 2 of them as b did").out.matches("+90").count(), 1);
}

#[test]
fn csv_has_a_row_for_each_student_and_a_column_for_each_case() {
    let text = small_class().mipsc("test suite.toml c.zip --format csv", "").exits(1).out;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    assert_eq!(reader.headers().unwrap().iter().take(4).collect::<Vec<_>>(), ["name", "points", "three", "secret"]);
    let rows: Vec<String> =
        reader.records().map(|row| row.unwrap().iter().take(4).collect::<Vec<_>>().join("|")).collect();
    assert_eq!(rows, ["'=a,\"1\"|3|1|2", "b|1|1|0", "c|1|1|0", "d|0|0|0"]);
}

#[test]
fn feedback_keeps_a_hidden_case_hidden() {
    let folder = small_class();
    folder.mipsc("test suite.toml c.zip --feedback out", "").exits(1);
    assert_eq!(folder.names("out"), ["a__1.txt", "b.txt", "c.txt", "d.txt"]);
    assert_eq!(
        folder.read("out/b.txt"),
        "FAIL  b: 1 of 2 cases, 1 of 3 points\n    pass  three\n    FAIL  hidden case 2\n"
    );
    assert!(folder.read("out/d.txt").contains("x.s:1"));
}

#[test]
#[cfg(unix)]
fn the_manuals_autograder_writes_gradescopes_results() {
    let manual = std::fs::read_to_string(repository("docs/grading.md")).unwrap();
    let script = manual.split("# run_autograder\n").nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::new().and("source/suite.toml", SUITE).and("source/given.s", GIVEN).and("results/.keep", "");
    let folder = folder.and("submission/a/lab.s", wrong());
    folder.shell(&script.replace("/autograder", ".")).exits(0);
    let results: serde_json::Value = serde_json::from_str(&folder.read("results/results.json")).unwrap();
    let [first, second] = [&results["tests"][0], &results["tests"][1]];
    assert_eq!((&results["score"], &results["output_format"]), (&1.0.into(), &"text".into()));
    assert_eq!((&first["status"], &first["visibility"]), (&"passed".into(), &"visible".into()));
    assert_eq!(
        (&second["score"], &second["max_score"], &second["visibility"]),
        (&0.0.into(), &2.0.into(), &"hidden".into())
    );
    small_class().mipsc("test suite.toml c.zip c.zip --format gradescope", "").exits(2).says("one submission");
}
