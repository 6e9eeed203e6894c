//! Runs the examples at the head of each pass's file, and those in `tests/passes`.
//!
//! An example is a run of lines with `│` in them. The function on the left must become the one on the right.
//! `MIPSC_BLESS=1` writes the right-hand sides, which are then to be read in the diff.

use std::path::Path;

use super::ranges::{Reach, Stage};
use super::*;
use crate::translate::ir::parse::parse;
use crate::translate::ir::verify;

const DIVIDER: char = '│';

/// What the range analysis knows of a function's accesses, without the changes that it would make.
fn reach(function: &Function, target: &Target) -> Reach {
    ranges::apply(&mut function.clone(), target, Stage::Early)
}

/// An example's lines as they should be. One that starts with `# optimistic` is compiled so.
fn redrawn(lines: &[&str], pass: fn(&mut Function, &Target)) -> String {
    let margin = if lines[0].starts_with("//! ") { "//! " } else { "" };
    let halves = lines.iter().map(|line| line[margin.len()..].split(DIVIDER).next().unwrap().trim_end());
    let before: Vec<&str> = halves.filter(|line| !line.is_empty()).collect();
    let source = ".data\nnumbers: .space 4096\ncases: .word a, b, a\n.text\na: nop\nb: nop\nc: nop";
    let sources = vec![mipsc_assemble::Source { path: "example.s".into(), bytes: source.into() }];
    let assembly = crate::load::assemble_sources(sources, &Default::default()).unwrap();
    let ops = crate::translate::flow::Blocks::new(&assembly.program, &assembly.hints).ops;
    let mut function = parse(&before.join("\n"));
    let mut target = Target::new(&assembly.program, &assembly.hints, &ops, Mode::Fast, &target_lexicon::HOST);
    if before[0] == "# optimistic" {
        target = target.optimistic();
        target.keeps_state = false;
    }
    verify(&function).unwrap();
    pass(&mut function, &target);
    verify(&function).unwrap();
    let after = "\n".repeat(target.is_optimistic().into()) + &function.text(None);
    let (after, width): (Vec<&str>, _) = (after.lines().collect(), before.iter().map(|line| line.len()).max().unwrap());
    let row = |at: usize| {
        let [left, right] = [&before, &after].map(|side| side.get(at).copied().unwrap_or_default());
        format!("{margin}{left:width$} {DIVIDER} {right}").trim_end().to_owned() + "\n"
    };
    (0..before.len().max(after.len())).map(row).collect()
}

fn check(name: &str, pass: fn(&mut Function, &Target)) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let sources =
        [format!("{name}.rs"), format!("{name}/mod.rs")].map(|file| root.join("src/translate/optimise").join(file));
    for path in [sources.into_iter().find(|path| path.exists()).unwrap(), root.join(format!("tests/passes/{name}.txt"))]
    {
        let text = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        assert!(text.contains(DIVIDER), "{} has no example", path.display());
        let lines: Vec<&str> = text.lines().collect();
        let parts = lines.chunk_by(|first, second| first.contains(DIVIDER) == second.contains(DIVIDER));
        let right: String = parts
            .map(|part| if part[0].contains(DIVIDER) { redrawn(part, pass) } else { part.join("\n") + "\n" })
            .collect();
        if right != text && std::env::var_os("MIPSC_BLESS").is_some() {
            std::fs::write(&path, right).unwrap();
        } else {
            assert!(right == text, "{}", similar::TextDiff::from_lines(&text, &right).unified_diff());
        }
    }
}

macro_rules! examples {
    ($($name:ident: $pass:expr,)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), |function, target| {
                let (pass, reach): (fn(&mut Function, &Target, Reach) -> _, _) = ($pass, reach(function, target));
                pass(function, target, reach);
            });
        }
    )*};
}

examples! {
    chains: |function, _, _| chains::shorten(function),
    threading: |function, _, _| threading::thread_jumps(function),
    halves: |function, _, _| halves::join(function),
    hoisting: |function, target, _| hoisting::hoist(function, target),
    jump_tables: |function, target, _| jump_tables::index_directly(function, target),
    strength: |function, target, _| strength::reduce(function, target),
    bulk_loops: |function, _, _| bulk_loops::convert_loops(function),
    dead_code: |function, _, _| dead_code::remove(function),
    dead_stores: |function, target, reach| dead_stores::remove(function, target, &reach),
    forwarding: |function, target, reach| forwarding::forward(function, target, &reach),
    loop_stores: |function, target, mut reach| loop_stores::sink(function, target, &mut reach),
    parameters: |function, _, _| parameters::remove_redundant(function),
    ranges: |function, target, _| ranges::apply(function, target, Stage::Early),
    schedule: |function, target, _| schedule::place(function, target),
    selects: |function, _, _| selects::convert_branches(function),
    simplify: |function, _, _| simplify::simplify(function),
    singles: |function, _, _| singles::retype(function),
    write_back: |function, target, _| write_back::sink(function, target),
}
