//! The programs in `tests/programs`, which carry their expectations in comments:
//!
//! `#> options:`, `#> input:` and `#> output:` (with `\n` for a newline), `#> status:`, and any
//! number of `#> says:` for text on standard error, which must otherwise be empty.

use std::path::Path;

use crate::support::{ENGINES, Folder, files_under, repository};

#[test]
fn each_program_does_what_it_says() {
    let paths = files_under(Path::new(&repository("tests/programs")), "s");
    assert!(!paths.is_empty());
    for (path, engine) in paths.iter().flat_map(|path| ENGINES.map(|engine| (path, engine))) {
        println!("{} {engine}", path.display());
        let source = std::fs::read_to_string(path).unwrap();
        let all = |key: &str| {
            source
                .lines()
                .filter_map(|line| line.strip_prefix(&format!("#> {key}: ")))
                .map(|text| text.replace("\\n", "\n"))
                .collect::<Vec<String>>()
        };
        let (folder, arguments) = (Folder::with(&source), format!("p.s {}", all("options").concat()));
        let mut ran = folder.run(engine, &arguments, all("input").concat());
        if engine == "built" {
            // The assembler's warnings came when it was built.
            ran.err += &folder.mipsc(&format!("check {arguments}"), "").err;
        }
        let ran = ran.exits(all("status").concat().parse().unwrap_or(0)).prints(&all("output").concat());
        assert_eq!(ran.err.is_empty(), all("says").is_empty(), "{}", ran.err);
        all("says").iter().fold(ran, |ran, text| ran.says(text));
    }
}
