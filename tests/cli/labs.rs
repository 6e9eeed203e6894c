//! Suites of several exercises, the forms in which a lab is handed in, and gradebooks.

use serde_json::{Value, json};

use crate::support::Folder;

const LAB: &str = "version = 1\nstatus = \"any\"\nmatching = \"trimmed\"
[[exercise]]\nname = \"one\"\n[[exercise.case]]\nname = \"a\"\ninput = \"5\\n\"\noutput = \"1\\n\"
[[exercise]]\nname = \"two\"\nsubmit = [\"second.s\"]\nstatus = 0\n[[exercise.case]]\nname = \"a\"\noutput = \"2\"\npoints = 3\n";

fn printing(number: u32, service: u32) -> String {
    format!("main: li $a0, {number}\nli $v0, 1\nsyscall\nli $v0, {service}\nsyscall\n")
}

fn lab() -> Folder {
    Folder::new().and("lab.toml", LAB)
}

fn marks(report: &Value) -> Value {
    report["submissions"].as_array().unwrap().iter().map(|it| json!([it["name"], it["points"]])).collect()
}

fn tar_gz(files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn each_exercise_is_marked_on_its_own_file() {
    let [one, two] = [printing(1, 17), printing(2, 10)];
    let folder = lab()
        .and("class/ann/one.s", &one)
        .and("class/ann/second", &two)
        // The file for the first exercise would pass the second, but is not meant for it.
        .and("class/bob/one.s", &two)
        .and("class/cy/one.s", "main: oops")
        .and("class/cy/Second.S", &two)
        .and("class/cy/second", "\x7fELF")
        .and("class/dee.tar.gz", tar_gz(&[("./lab/one.s", &one), ("./lab/second.s", &two), ("./lab/._one.s", "\0")]));
    std::fs::create_dir(folder.path("class/eve")).unwrap();
    let report = folder.mipsc("test lab.toml class --format json --feedback out", "").exits(1).json();
    assert_eq!(marks(&report), json!([["ann", 4.0], ["bob", 0.0], ["cy", 3.0], ["dee.tar.gz", 4.0], ["eve", 0.0]]));
    assert_eq!(
        report["submissions"][2]["exercises"][1],
        json!({"name": "two", "points": 3.0, "possible_points": 3.0, "error": null})
    );
    assert_eq!(folder.names("out").len(), 5);
    let feedback = folder.read("out/bob.txt");
    assert!(
        feedback.contains("the input: \"5\\n\"") && feedback.contains("two: the submission has no second.s"),
        "{feedback}"
    );
    assert!(folder.read("out/cy.txt").contains("pass  two: a"));
    folder.mipsc("test lab.toml class --format csv", "").shows("name,points,one: a,two: a,");
}

#[test]
fn a_student_may_name_a_labs_files_one_by_one() {
    let folder = lab().and("one.s", printing(1, 10)).and("second.s", printing(2, 10));
    folder.mipsc("test lab.toml one.s second.s", "").exits(0).shows("1 of 1 submissions passed");
    assert_eq!(marks(&folder.mipsc("test lab.toml second.s --format json", "").json()), json!([["second.s", 3.0]]));
}

#[test]
fn a_class_of_two_lists_the_one_who_handed_in_nothing() {
    let folder = lab().and("class/ann/one.s", printing(1, 10)).and("class/bob/.DS_Store", "");
    assert_eq!(
        marks(&folder.mipsc("test lab.toml class --format json", "").json()),
        json!([["ann", 1.0], ["bob", 0.0]])
    );
}

#[test]
fn a_wrong_status_is_traced_and_any_status_is_no_fault() {
    let check = |name: &str, source: &str| lab().and(name, source).mipsc(&format!("test lab.toml {name}"), "").exits(1);
    check("second.s", &printing(2, 17)).shows("the exit status is 2, not 0: service 17, at second.s:5");
    check("one.s", "main: li $a0, 1\nli $v0, 1\nsyscall\nbreak").shows("0 of 2 cases");
    let suite = "version = 1\ndialect = \"mipsy\"\n[[case]]\nname = \"a\"\n";
    Folder::with("main: li $v0, 3\njr $ra")
        .and("s.toml", suite)
        .mipsc("test s.toml p.s", "")
        .shows("`main` returned at p.s:2");
}

#[test]
fn a_mistake_in_a_lab_is_located() {
    for (text, message) in [
        (LAB.replace("\"two\"", "\"one\""), "lab.toml:10: another exercise"),
        (LAB.replace("\"any\"", "\"all\""), "lab.toml:2: `status` must be"),
        (format!("{LAB}[[case]]\nname = \"b\""), "[[exercise.case]]"),
    ] {
        Folder::with("").and("lab.toml", text).mipsc("test lab.toml p.s", "").exits(2).says(message);
    }
}

#[test]
fn a_damaged_tar_is_named() {
    let whole = tar_gz(&[("one.s", &printing(1, 10))]);
    lab()
        .and("w.tgz", &whole[..whole.len() / 2])
        .mipsc("test lab.toml w.tgz", "")
        .exits(1)
        .shows("cannot be read as a tar");
}

#[test]
fn gradebooks_have_the_columns_that_their_sites_ask_for() {
    let right = printing(2, 10);
    let canvas = lab().and("d/muñozana_4101_88231_second.s", &right).and("d/=bob_4102_88232_second.s", "");
    let rows = "\u{feff}Student,ID,Section,Lab(5012)\nPoints Possible,,,4\n'=bob,4102,,0\nmuñozana,4101,,3\n";
    canvas.mipsc("test lab.toml d --format canvas --assignment Lab(5012)", "").prints(rows);
    let moodle = lab().and("d/Ana Muñoz_7301_assignsubmission_file/second.s", &right);
    let rows =
        "\u{feff}Identifier,Full name,Grade,Last modified (grade),Feedback comments\nParticipant 7301,Ana Muñoz,3,,";
    assert!(moodle.mipsc("test lab.toml d --format moodle", "").out.starts_with(rows));
}
