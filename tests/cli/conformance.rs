//! Programs with the results that MARS, SPIM and mipsy gave them.
//!
//! A case is `NAME.s`, with `NAME.json`, `NAME.stdout` and perhaps `NAME.stdin`. The JSON gives
//! more files (`before`, `after`), `args` and `options`; and the `outcome`, with its `status`,
//! the `line` to blame, or text that the message `mentions`. Cases under `auto` name no dialect.

use std::fs;
use std::path::Path;

use crate::support::{ENGINES, Folder, files_under, finish, repository};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in from.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let target = to.join(path.file_name().unwrap());
        if path.is_dir() {
            copy(&path, &target);
        } else {
            fs::copy(&path, target).unwrap();
        }
    }
}

fn check(dialect: &str) {
    let cases = files_under(Path::new(&repository(&format!("tests/conformance/{dialect}"))), "json");
    assert!(cases.len() >= 20);
    for (case, engine) in cases.iter().flat_map(|case| ENGINES.map(|engine| (case, engine))) {
        println!("{} {engine}", case.display());
        let notes: serde_json::Value = serde_json::from_slice(&fs::read(case).unwrap()).unwrap();
        let list = |key: &str| {
            notes[key].as_array().into_iter().flatten().map(|item| item.as_str().unwrap()).collect::<Vec<&str>>()
        };
        let (folder, source) =
            (Folder::new(), case.with_extension("s").file_name().unwrap().to_str().unwrap().to_owned());
        copy(case.parent().unwrap(), &folder.path("."));
        let arguments = [vec!["--dialect", dialect], list("options"), list("before"), vec![&source], list("after")]
            .concat()
            .join(" ");
        let input = fs::read(case.with_extension("stdin")).unwrap_or_default();
        let ran = folder
            .prepare(engine, &arguments)
            .map_or_else(|failed| failed, |mut command| finish(command.args(list("args")), input));
        assert_eq!(
            ran.bytes.escape_ascii().to_string(),
            fs::read(case.with_extension("stdout")).unwrap().escape_ascii().to_string(),
            "{}",
            ran.err
        );
        let ran = match notes["outcome"].as_str().unwrap() {
            "exit" => ran.exits(notes["status"].as_i64().unwrap() as i32),
            "fault" => ran.exits(70).says("error"),
            _ => ran.exits(65).says("error"),
        };
        let line = notes["line"].as_u64().map(|line| format!(".s:{line}"));
        assert!(
            line.is_none_or(|line| ran.err.contains(&format!("{line}\n")) || ran.err.contains(&format!("{line}:"))),
            "{}",
            ran.err
        );
        ran.says(notes["mentions"].as_str().unwrap_or(""));
    }
}

#[test]
fn mars() {
    check("mars");
}

#[test]
fn spim() {
    check("spim");
}

#[test]
fn mipsy() {
    check("mipsy");
}

#[test]
fn auto() {
    check("auto");
}

#[test]
fn any_jump_to_a_label_stays_native() {
    let stepped = ["address-without-label", "jump-to-label-plus-offset"];
    for case in files_under(Path::new(&repository("tests/conformance/mars/control")), "s") {
        let ran = finish(
            Folder::new()
                .command(crate::support::MIPSC)
                .args(["run", "--native", "--stats", "--dialect=mars"])
                .arg(&case),
            "",
        );
        let count: u32 = ran.err.rsplit("interpreted: ").next().unwrap().trim().parse().unwrap();
        let most = if stepped.contains(&case.file_stem().unwrap().to_str().unwrap()) { 20 } else { 0 };
        assert!(count <= most, "{}: {count}", case.display());
    }
}
