//! The programs in `asm/`, and the benchmark's workloads.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::Stdio;

use crate::support::{ENGINES, Folder, MIPSC, files_under, finish, repository};

/// craps with dice that show these totals in turn, and a fault if it throws again.
fn scripted(totals: &[u32]) -> Folder {
    let source = fs::read_to_string(repository("asm/craps.s")).unwrap();
    let dice: Vec<String> =
        totals.iter().flat_map(|total| [total / 2, total - total / 2]).map(|die| die.to_string()).collect();
    let roll = "lw $t0, thrown\nlw $v0, dice($t0)\nteqi $v0, 0\naddi $t0, $t0, 4\nsw $t0, thrown\njr $ra";
    Folder::with(format!(
        "{}\nroll_die: {roll}\n.data\nthrown: .word 0\ndice: .word {}, 0",
        source.split("\nroll_die:").next().unwrap(),
        dice.join(", ")
    ))
}

#[test]
fn craps_follows_the_rules() {
    let mut games = vec![(vec![7], 100), (vec![11], 100), (vec![2], 0), (vec![3], 0), (vec![12], 0)];
    for point in [4, 5, 6, 8, 9, 10] {
        games.extend([(vec![point, 2, 11, 12, point], 100), (vec![point, 3, 11, 7], 0)]);
    }
    for ((totals, share), engine) in
        games.iter().flat_map(|game| ["--native", "--interpret"].map(|engine| (game, engine)))
    {
        scripted(totals).run(engine, "p.s", "1\n").exits(0).shows(&format!("won: {share}\n"));
    }
}

#[test]
fn craps_wins_49_percent_and_refuses_no_games() {
    let folder = Folder::new();
    for engine in ENGINES {
        folder.run(engine, "@/asm/craps.s --seed 1", "1000000\n").exits(0).shows("won: 49\n");
        for count in ["0\n", "-3\n"] {
            folder.run(engine, "@/asm/craps.s", count).exits(1).shows("Error");
        }
    }
    // Past 44 million games, a hundred times the wins no longer fits in a word.
    folder.run("built", "@/asm/craps.s", "100000000\n").exits(0).shows("won: 49\n");
    folder.mipsc("run @/asm/craps-odds.s --seed 1", "50000000\n").exits(0).shows("49.2");
}

#[test]
fn minesweeper_matches_every_transcript() {
    let transcripts = files_under(Path::new(&repository("asm/suites/transcripts")), "stdin");
    assert_eq!(transcripts.len(), 5);
    for transcript in transcripts {
        let level = transcript.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
        let (input, output) =
            (fs::read(&transcript).unwrap(), fs::read_to_string(transcript.with_extension("stdout")).unwrap());
        let joined =
            [level, "minesweeper"].map(|name| fs::read(repository(&format!("asm/{name}.s"))).unwrap()).concat();
        let (folder, files) = (Folder::with(joined), format!("@/asm/{level}.s @/asm/minesweeper.s"));
        for engine in ENGINES {
            folder.run(engine, &files, &input).exits(0).prints(&output);
            folder.run(engine, "p.s", &input).exits(0).prints(&output);
        }
        folder.mipsc(&format!("mipsy {files}"), &input).exits(0).prints(&output);
        assert_eq!(folder.mipsc("spim -f p.s", &input).exits(0).out.splitn(6, '\n').last().unwrap(), output);
        assert_eq!(folder.mipsc("run --sanitize --dialect mipsy p.s", &input).exits(0).prints(&output).err, "");
    }
}

#[test]
fn a_prompt_shows_before_its_read() {
    for engine in ENGINES {
        let folder = Folder::new();
        let mut child = folder
            .prepare(engine, "@/asm/craps.s")
            .unwrap()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut prompt = [0; 16];
        child.stdout.as_mut().unwrap().read_exact(&mut prompt).unwrap();
        assert_eq!(&prompt, b"How many games? ");
        child.stdin.take().unwrap().write_all(b"1\n").unwrap();
        assert!(child.wait_with_output().unwrap().status.success());
    }
}

#[test]
fn each_workload_runs_natively_and_matches_its_twin() {
    let folder = Folder::new();
    for source in files_under(Path::new(&repository("benches")), "s") {
        finish(
            folder.command("cc").args(["-O1", "-ffp-contract=off", "-o", "twin"]).arg(source.with_extension("c")),
            "",
        )
        .exits(0);
        let expected = finish(&mut folder.command(folder.path("twin")), "20\n").out;
        let run = |options: &[&str]| {
            finish(folder.command(MIPSC).arg("run").args(options).arg(&source), "20\n").exits(0).prints(&expected)
        };
        run(&["--native", "--stats"]).says("interpreted: 0\n");
        run(&["--interpret"]);
        // Compilers have conventions of their own, such as a routine that pops its arguments.
        if !source.starts_with(repository("benches/large")) {
            assert_eq!(run(&["--sanitize"]).err, "", "{}", source.display());
        }
    }
    assert_eq!(folder.mipsc("run --sanitize @/asm/craps.s", "1000\n").exits(0).err, "");
}

#[test]
#[cfg(unix)]
fn each_crate_carries_the_licences() {
    let read = |path: String| std::fs::read(crate::support::repository(&path)).unwrap();
    for folder in ["runtime/core", "runtime/native", "src/assemble"] {
        for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
            assert_eq!(read(format!("{folder}/{name}")), read(name.to_owned()));
        }
    }
}
