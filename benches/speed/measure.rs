//! Timing commands against one another, and tables of the results.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Instant;

pub const MIPSC: &str = env!("CARGO_BIN_EXE_mipsc");
pub const CROSS_GCC: &str = "mipsel-linux-gnu-gcc";

pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A command, and the number that is its input unless it has a text to read.
#[derive(Clone)]
pub struct Trial {
    pub words: Vec<String>,
    pub input: u64,
    pub text: Option<Vec<u8>>,
}

impl Trial {
    pub fn reading(self, text: &[u8]) -> Trial {
        Trial { text: Some(text.to_vec()), ..self }
    }

    fn under(&self, prefix: &[String]) -> Trial {
        Trial { words: [prefix, &self.words].concat(), ..self.clone() }
    }
}

pub fn trial(words: &[&str], input: u64) -> Trial {
    Trial { words: words.iter().map(|word| (*word).to_owned()).collect(), input, text: None }
}

pub fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

/// The words that keep a command on the first core that this process may use, if that can be done.
fn pinned_to_one_core() -> Vec<String> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let cores = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
    let first = cores.and_then(|cores| cores.trim().split([',', '-']).next()).filter(|_| is_installed("taskset"));
    first.into_iter().flat_map(|core| ["taskset", "-c", core]).map(str::to_owned).collect()
}

/// A folder to work in.
pub struct Bench(tempfile::TempDir);

impl Bench {
    pub fn new() -> Bench {
        Bench(tempfile::tempdir().expect("a temporary folder"))
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// The seconds that a command took, and its output. That goes to a file, so no reader competes with it.
    pub fn run(&self, trial: &Trial) -> (f64, Vec<u8>) {
        let run = || {
            let number = format!("{}\n", trial.input);
            fs::write(self.path("input"), trial.text.as_deref().unwrap_or(number.as_bytes()))?;
            let mut command = Command::new(&trial.words[0]);
            command.args(&trial.words[1..]).current_dir(self.0.path()).stderr(Stdio::null());
            command.stdin(File::open(self.path("input"))?).stdout(File::create(self.path("output"))?);
            let started = Instant::now();
            assert!(command.status()?.success(), "{:?} failed", trial.words);
            std::io::Result::Ok((started.elapsed().as_secs_f64(), fs::read(self.path("output"))?))
        };
        run().unwrap_or_else(|error| panic!("{:?}: {error}", trial.words))
    }

    /// The peak memory of a command that prints nothing, if GNU time is there to say.
    pub fn peak_megabytes(&self, trial: &Trial) -> Option<f64> {
        let timed = trial.under(&["time", "-o", "/dev/stdout", "-f", "%M"].map(str::to_owned));
        let text = is_installed("time").then(|| self.run(&timed).1)?;
        Some(String::from_utf8_lossy(&text).trim().parse::<f64>().ok()? / 1e3)
    }

    /// The least time of each command, over rounds that take them in turn.
    pub fn least(&self, rounds: usize, trials: &[Trial]) -> Vec<f64> {
        let round =
            |least: Vec<f64>, _| trials.iter().zip(least).map(|(trial, least)| self.run(trial).0.min(least)).collect();
        (0..rounds).fold(vec![f64::INFINITY; trials.len()], round)
    }

    /// Each later command's time over the first's, as the median of rounds on one core. Shared cores
    /// differ in speed by more than close rivals do.
    pub fn ratios(&self, rounds: usize, trials: &[Trial]) -> Vec<f64> {
        let prefix = pinned_to_one_core();
        let time = |trial: &Trial| self.run(&trial.under(&prefix)).0;
        let rounds: Vec<Vec<f64>> = (0..rounds).map(|_| trials.iter().map(time).collect()).collect();
        let median = |column: usize| {
            let mut ratios: Vec<f64> = rounds.iter().map(|times| times[column] / times[0]).collect();
            ratios.sort_by(f64::total_cmp);
            ratios[ratios.len() / 2]
        };
        (1..trials.len()).map(median).collect()
    }
}

pub struct Table {
    pub columns: Vec<&'static str>,
    pub rows: Vec<(String, Vec<Option<f64>>)>,
}

impl Table {
    pub fn new(columns: &[&'static str]) -> Table {
        Table { columns: columns.to_vec(), rows: Vec::new() }
    }

    pub fn add_means(&mut self) {
        let mean = |column: usize| {
            let logs: Vec<f64> = self.rows.iter().filter_map(|(_, cells)| cells[column]).map(f64::ln).collect();
            (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
        };
        self.rows.push(("geometric mean".to_owned(), (0..self.columns.len()).map(mean).collect()));
    }

    pub fn print(&self, title: &str) {
        println!("\n| {title} | {} |\n|---|{}", self.columns.join(" | "), "--:|".repeat(self.columns.len()));
        let show = |cell: &Option<f64>| {
            cell.map_or("–".to_owned(), |value| {
                format!("{value:.*}", if value < 10.0 { 2 } else { usize::from(value < 100.0) })
            })
        };
        self.rows.iter().for_each(|(name, cells)| {
            println!("| {name} | {} |", cells.iter().map(show).collect::<Vec<String>>().join(" | "))
        });
    }
}
