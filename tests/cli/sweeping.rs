//! `sweep`.

use crate::support::Folder;

/// Prints its input and then a draw below 4, and faults if that is 0.
const DRAW: &str = "li $v0, 5\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\nli $a0, '\"'\nli $v0, 11\nsyscall
li $a0, 0\nli $a1, 4\nli $v0, 42\nsyscall\nteqi $a0, 0\nli $v0, 1\nsyscall\n";
/// Reads N, and prints a draw below N and then the double of that.
const TWO_NUMBERS: &str =
    ".data\na: .asciiz \"draw=\"\nb: .asciiz \"\\ndouble <\"\n.text\nli $v0, 5\nsyscall\nmove $a1, $v0
li $a0, 0\nli $v0, 42\nsyscall\nmove $s0, $a0\nla $a0, a\nli $v0, 4\nsyscall\nmove $a0, $s0\nli $v0, 1\nsyscall
la $a0, b\nli $v0, 4\nsyscall\nadd $a0, $s0, $s0\nli $v0, 1\nsyscall\n";

fn rows(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_sweep_is_each_seeds_own_run_in_order() {
    let folder = Folder::with(DRAW);
    let sweep = |options: &str| folder.mipsc(&format!("sweep p.s --seeds 1..40 {options}"), "-8\n").exits(0);
    let lines = sweep("--format json --jobs 1").out;
    assert_eq!(lines, sweep("--format json --jobs 7").out);
    let mut draws = Vec::new();
    for (line, seed) in lines.lines().zip(1..) {
        let (row, alone) = (
            serde_json::from_str::<serde_json::Value>(line).unwrap(),
            folder.mipsc(&format!("run --interpret p.s --seed {seed}"), "-8\n"),
        );
        assert_eq!(
            (row["seed"].as_i64(), row["status"].as_i64(), row["output"].as_str()),
            (Some(seed), Some(alone.status.into()), Some(&alone.out[..]))
        );
        draws.extend(alone.out["-8\"".len()..].parse::<f64>());
    }
    assert!(lines.lines().count() == 40 && (20..40).contains(&draws.len()));
    let mean = draws.iter().sum::<f64>() / draws.len() as f64;
    sweep("")
        .shows(&format!("mean           {mean:.4}"))
        .shows(&format!("failed         {}\n", 40 - draws.len()))
        .shows("p.s:13")
        .shows("###");
    sweep("--format csv").shows("seed,status,output,error\n1,").shows(",0,\"'-8\"\"1\",\n");
}

#[test]
fn a_sweep_needs_seeds_and_survives_limits() {
    let folder = Folder::with("spin: b spin");
    folder.mipsc("sweep p.s --seeds 5..4", "").exits(2).says("empty");
    folder.mipsc("sweep p.s --seeds 1..2 --jobs 0", "").exits(2);
    folder
        .mipsc("sweep p.s --seeds -1..1 --timeout 0.05", "")
        .exits(0)
        .shows("failed         3")
        .shows("seed -1: status 124");
}

#[test]
fn named_numbers_are_summarised_for_each_input() {
    let sweep = |options: &str| {
        let command =
            format!(r"sweep p.s --seeds 1..50 --input 1 --input 1000 --stat d=^draw=(\d+)$ --stat t=<\d+ {options}");
        Folder::with(TWO_NUMBERS).mipsc(&command, "").exits(0)
    };
    let rows = rows(&sweep("--format json").out);
    let draw =
        |row: &serde_json::Value| row["output"].as_str().unwrap()[5..].lines().next().unwrap().parse::<f64>().unwrap();
    assert!(rows.len() == 100 && rows[49]["input"] == "1" && rows[50]["input"] == "1000" && rows[50]["seed"] == 1);
    assert!(rows.iter().all(|row| row["stats"]["d"] == draw(row) && row["stats"]["t"] == 2.0 * draw(row)));
    let mean = rows[50..].iter().map(draw).sum::<f64>() / 50.0;
    let text = sweep("").shows("input          1\nruns           50\nstatistic      d\nmean           0.0000\n");
    let text = text.shows(&format!("statistic      t\nmean           {:.4}\n", 2.0 * mean));
    assert!(!text.says("for input \"1\", every seed gave the same output").err.contains("\"1000\""));
    sweep("--format csv").shows("seed,status,output,error,input,d,t\n1,0,\"draw=0\ndouble <0\",,\"1\",0,0\n");
    sweep("--stat none=absent").says("no run printed `none`");
    for (option, mention) in
        [("--stat d", "NAME=REGEX"), ("--stat d=(", "without closing"), ("--stat a=1 --stat a=2", "twice")]
    {
        Folder::with(TWO_NUMBERS).mipsc(&format!("sweep p.s --seeds 1..2 {option}"), "").exits(2).says(mention);
    }
}

#[test]
fn precision_stops_at_the_first_seed_that_reaches_it_for_any_jobs() {
    let folder = Folder::with(TWO_NUMBERS);
    let sweep = |options: &str| folder.mipsc(&format!("sweep p.s --input 1000 --precision 50 {options}"), "").exits(0);
    let lines = sweep("--format json --jobs 1").out;
    assert_eq!(lines, sweep("--format json --jobs 9").out);
    let value = |row: &serde_json::Value| row["output"].as_str().unwrap().rsplit('<').next().unwrap().parse().unwrap();
    let values: Vec<f64> = rows(&lines).iter().map(value).collect();
    let margin = |values: &[f64]| {
        let (count, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
        // Student's t for 450 to 600 degrees of freedom is 1.965 to 1.964.
        1.9645 * (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count).sqrt()
    };
    assert!(
        (450..600).contains(&values.len()) && margin(&values) < 50.03 && margin(&values[..values.len() - 3]) > 49.97
    );
    sweep("--max-runs 100").shows("runs           100\n").says("raise `--max-runs`");
    sweep("--seeds 1..900").shows("runs           900\n");
    Folder::with("break")
        .mipsc("sweep p.s --precision 1", "")
        .exits(0)
        .shows("failed         30\n")
        .says("no run printed");
}

#[test]
fn an_interval_within_the_rounding_draws_a_warning() {
    let sweep =
        |program| Folder::new().mipsc(&format!("sweep @/asm/{program}.s --input 10000 --seeds 1..40"), "").exits(0);
    assert!(!sweep("craps").says("narrower than the rounding").err.contains("same output"));
    assert_eq!(sweep("craps-odds").err, "");
}

#[test]
fn a_plot_is_svg_and_keeps_text_as_text() {
    let folder = Folder::with(TWO_NUMBERS);
    let count = |options: &str, tag: &str, text: &str| {
        folder.mipsc(&format!(r"sweep p.s --seeds 1..200 --stat <a&b>=draw=(\d+) --plot p.svg {options}"), "").exits(0);
        let svg = folder.read("p.svg");
        let document = roxmltree::Document::parse(&svg).unwrap();
        for wanted in ["<a&b>", text] {
            assert!(document.descendants().any(|node| node.text().is_some_and(|own| own.trim() == wanted)), "{svg}");
        }
        document
            .descendants()
            .filter(|node| node.has_tag_name(tag) && node.attribute("fill") == Some("#1F67A8"))
            .count()
    };
    assert_eq!(count("--input 6", "rect", "runs"), 6);
    assert_eq!(count("--input 10 --input 100 --input 100000", "circle", "10000"), 3);
    let before = folder.read("p.svg");
    let folder = folder.and("p.s", "nop");
    folder.mipsc("sweep p.s --seeds 1..2 --plot p.svg", "").exits(2).says("nothing to plot");
    assert_eq!(folder.read("p.svg"), before);
}

/// Opens `f` with these flags, writes one random letter and prints it, and then prints all that the file holds.
fn writing(flags: u32) -> String {
    format!(
        ".data\nf: .asciiz \"f\"\nb: .space 100\n.text\nli $a0, 0\nli $a1, 26\nli $v0, 42\nsyscall\naddi $a0, $a0, 97\nsb $a0, b
li $v0, 11\nsyscall\nla $a0, f\nli $a1, {flags}\nli $v0, 13\nsyscall\nmove $a0, $v0\nla $a1, b\nli $a2, 1\nli $v0, 15\nsyscall
li $v0, 16\nsyscall\nli $a0, 2\nli $v0, 32\nsyscall\nla $a0, f\nli $a1, 0\nli $v0, 13\nsyscall\nmove $a0, $v0\nla $a1, b\nli $a2, 99
li $v0, 14\nsyscall\nla $a0, b\nli $v0, 4\nsyscall\n"
    )
}

#[test]
fn each_run_sees_only_its_own_writes() {
    for (flags, kept) in [(1, ""), (9, "old ")] {
        let folder = Folder::with(writing(flags)).and("f", "old ");
        let sweep = |options| {
            folder.mipsc(&format!("sweep p.s --dialect mars --seeds 1..40 -j 8 --format json {options}"), "").out
        };
        let outputs: Vec<String> =
            rows(&sweep("--keep-files k")).iter().map(|row| row["output"].as_str().unwrap().into()).collect();
        assert!(outputs.iter().all(|output| output[1..] == format!("{kept}{}", &output[..1])), "{outputs:?}");
        assert_eq!((folder.read("f"), folder.read("k/7/f")), ("old ".to_owned(), outputs[6][..1].to_owned()));
        sweep("");
        let letters: String = outputs.iter().map(|output| &output[..1]).collect();
        assert_eq!(folder.read("f"), if kept.is_empty() { letters[39..].to_owned() } else { format!("old {letters}") });
    }
}

#[test]
fn numbers_of_any_size_can_be_plotted() {
    for scale in ["1e-300", "1e-13", "1e300", "-1e17", "0.0"] {
        let source = format!(
            ".data\nd: .double {scale}\n.text\nli $v0, 44\nsyscall\nl.d $f2, d\nmul.d $f12, $f0, $f2\nli $v0, 3\nsyscall"
        );
        for inputs in ["", "--input 1e-30 --input 2e-30", "--input a --input b"] {
            Folder::with(&source).mipsc(&format!("sweep p.s --seeds 1..60 --plot p.svg {inputs}"), "").exits(0);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_sweep_changes_a_file_only_as_its_runs_could_have() {
    let source = ".data\nn: .asciiz \"keep\"\n.text\nla $a0, n\nli $a1, 1\nli $v0, 13\nsyscall\n\
        move $a0, $v0\nla $a1, n\nli $a2, 4\nli $v0, 15\nsyscall\n";
    let folder = Folder::with(source).and("keep", "precious");
    // The superuser may write to anything, until it gives that right up.
    let ordinary = "$([ $(id -u) != 0 ] || echo setpriv --bounding-set=-dac_override)";
    folder.shell(&format!("chmod 444 keep; {ordinary} mipsc sweep p.s --seeds 1..2")).exits(0);
    assert_eq!(folder.read("keep"), "precious");
    folder
        .shell("chmod 600 keep; ln keep link; mipsc sweep p.s --seeds 1..1 >&2; stat -c %a keep; cat link")
        .prints("600\nkeep");
}

/// Reads a number and prints it as the stake, and then prints 1 as the loss.
const STAKING: &str = "li $v0, 5\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\nli $a0, 'L'\nli $v0, 11\nsyscall\nli $a0, 1\nli $v0, 1\nsyscall";
const EDGE: &str = r"--stat staked=(\d+)L --stat lost=L(\d+) --ratio edge=lost/staked";

#[test]
fn a_ratio_is_of_totals_and_the_seed_can_be_the_input() {
    let folder = Folder::with(STAKING);
    // The ratio is 4 / 10. Its residuals are ±0.6 and ±0.2, so its margin is 3.182 × √(0.8 / 3 / 4) / 2.5.
    let ran = folder.mipsc(&format!("sweep p.s --seeds 1..4 --input {{seed}} {EDGE}"), "");
    ran.shows("ratio          0.4000\n95 % interval  0.0714 to 0.7286");
    let runs = |precisions: &str| {
        let ran =
            folder.mipsc(&format!("sweep p.s --input {{seed}} {EDGE} --max-runs 50 --format json {precisions}"), "");
        ran.exits(0).out.lines().count()
    };
    assert_eq!(runs("--precision edge=0.1"), 30);
    assert_eq!(runs("--precision 0.1"), 50);
    assert_eq!(runs("--precision 0.1 --precision staked=100"), 30);
    folder.mipsc("sweep p.s --seeds 1..2 --ratio a=b/c", "").exits(2).says("no `--stat` does");
    let echo = Folder::with("lw $a0, ($a1)\nli $v0, 4\nsyscall");
    echo.mipsc("sweep p.s --dialect mars --seeds=-2..-2 --format csv -- n{seed}", "").shows("\"n-2\"");
}

#[test]
fn the_rows_of_several_jobs_merge_into_one_machines_report() {
    let sweep = format!("sweep p.s --seeds 1..10 --input {{seed}} --input 1{{seed}} {EDGE}");
    let mut folder = Folder::with(STAKING);
    for part in 1..=3 {
        let rows = folder.mipsc(&format!("{sweep} --part {part}/3 --format json"), "").exits(0).out;
        folder = folder.and(&format!("{part}.json"), rows);
    }
    for format in ["text", "csv", "json"] {
        let whole = folder.mipsc(&format!("{sweep} --format {format}"), "");
        let merged = folder.mipsc(&format!("sweep --merge 3.json 1.json 2.json 1.json {EDGE} --format {format}"), "");
        assert_eq!((merged.out, merged.err), (whole.out, whole.err));
    }
    folder.mipsc(&format!("sweep --merge 1.json 3.json {EDGE}"), "").says("no job has given the seeds 4..6");
    folder.mipsc(&format!("sweep --merge 1.json --seeds 1..10 {EDGE}"), "").says("seeds 4..10");
    let cut = folder.read("2.json");
    folder
        .and("cut", &cut[..cut.len() - 9])
        .mipsc("sweep --merge cut", "")
        .exits(2)
        .says("cut:6: the row is cut short");
}
