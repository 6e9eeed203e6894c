//! Runs every program under `tests/conformance` and `tests/programs` on every engine.
//!
//! Each program and engine is one test, with a name such as `conformance/mars/faults/trap::native`.
//! A program carries its expectations in `#>` comments, which `docs/testing.md` describes.

mod expectations;
#[allow(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../cli/support.rs"]
mod support;

use std::fs;
use std::path::Path;

use expectations::{Expectations, Statistics};
use libtest_mimic::{Arguments, Failed, Trial};
use support::{Folder, Ran, files_under, finish, repository};

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Built,
    Native,
    Interpreted,
    Tiered,
    /// The same, a function at a time.
    Incremental,
}

const ENGINES: [(&str, Engine); 5] = [
    ("built", Engine::Built),
    ("native", Engine::Native),
    ("interpreted", Engine::Interpreted),
    ("tiered", Engine::Tiered),
    ("incremental", Engine::Incremental),
];

/// A folder that holds the case, and the files that it may include or open: the `lib` folder beside it, and any `.asm`.
fn folder_for(case: &Path) -> Folder {
    let beside = case.parent().unwrap();
    let library = beside.join("lib").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let siblings = files_under(beside, "asm");
    library.chain(siblings).chain([case.to_owned()]).fold(Folder::new(), |folder, path| {
        folder.and(path.strip_prefix(beside).unwrap().to_str().unwrap(), fs::read(&path).unwrap())
    })
}

fn run(case: &Path, expected: &Expectations, engine: Engine) -> Ran {
    let folder = folder_for(case);
    let mut command = folder.mipsc_command();
    match engine {
        Engine::Built => command.arg("build").args(support::build_options().split_whitespace()),
        Engine::Native => command.args(["run", "--native", "--stats"]),
        Engine::Interpreted => command.args(["run", "--interpret", "--stats"]),
        Engine::Tiered | Engine::Incremental => {
            let steps =
                Statistics::take(&mut run(case, expected, Engine::Interpreted)).map_or(0, |found| found.interpreted);
            let (after, option) =
                if engine == Engine::Tiered { (steps / 2, None) } else { (steps / 7, Some("--incremental")) };
            command.args(["run", "--stats", "--switch-at", &after.to_string()]).args(option)
        }
    };
    command.args(&expected.options).args(&expected.files);
    if engine != Engine::Built {
        return finish(command.arg("--").args(&expected.arguments), &expected.input);
    }
    let built = finish(&mut command, "");
    if built.status != 0 {
        return built;
    }
    // The assembler's warnings come when the program is built, and count as part of what it says.
    let ran = finish(folder.built("built").args(&expected.arguments), &expected.input);
    Ran { err: built.err + &ran.err, ..ran }
}

fn check(case: &Path, engine: Engine, is_recorded: bool) -> Result<(), Failed> {
    let expected = Expectations::read(case)?;
    let mut ran = run(case, &expected, engine);
    let statistics = Statistics::take(&mut ran);
    let mut verdict = expected.check(&ran);
    // A simulator's record has no say in mipsc's warnings, but our own programs must list theirs.
    if !is_recorded && expected.is_silent() && !ran.err.is_empty() {
        verdict = verdict.and(Err("standard error is not empty".to_owned()));
    }
    if engine == Engine::Native {
        verdict = verdict.and_then(|()| expected.check_statistics(statistics));
    } else if matches!(engine, Engine::Tiered | Engine::Incremental)
        && expected.must_be_native()
        && !statistics.is_some_and(|found| found.ran_natively)
    {
        verdict = verdict.and(Err("it never left the interpreter".to_owned()));
    }
    verdict.map_err(|wrong| format!("{}: {wrong}\n{}", case.display(), ran.err).into())
}

fn main() -> std::process::ExitCode {
    let tests = repository("tests");
    let mut trials = Vec::new();
    for (group, is_recorded) in [("conformance", true), ("programs", false)] {
        let mut cases = files_under(&Path::new(&tests).join(group), "s");
        cases.retain(|case| !case.parent().unwrap().ends_with("lib"));
        assert!(!cases.is_empty(), "tests/{group} has no cases");
        for (case, (engine_name, engine)) in cases.iter().flat_map(|case| ENGINES.map(|engine| (case.clone(), engine)))
        {
            let name = case.strip_prefix(&tests).unwrap().with_extension("").to_str().unwrap().replace('\\', "/");
            trials.push(Trial::test(format!("{name}::{engine_name}"), move || check(&case, engine, is_recorded)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
