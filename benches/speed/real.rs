//! Large real programs: gcc's MIPS assembly and its static executable under mipsc, against gcc's code for the host.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde::Deserialize;
use walkdir::WalkDir;

use crate::measure::{Bench, CROSS_GCC, MIPSC, Table, Trial, is_installed, repository, trial};

const ROUNDS: usize = 5;
/// `run` uses both cores, so it is timed by its least wall time.
const RUNS: usize = 3;

/// `benches/real/recipes.toml` explains the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Recipe {
    package: Option<String>,
    folder: String,
    only: Vec<String>,
    skip: Vec<String>,
    flags: Vec<String>,
    driver: String,
    stubs: Option<String>,
    script: Option<String>,
    size: u64,
    modes: Vec<String>,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
}

fn own_file(name: &str) -> PathBuf {
    repository(&format!("benches/real/{name}")).into()
}

/// Has Cargo fetch the packages, and gives the folder of each.
fn fetch_packages() -> BTreeMap<String, PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--manifest-path"]).arg(own_file("Cargo.toml"));
    let output = cargo.output().expect("cargo runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Metadata = serde_json::from_slice(&output.stdout).expect("Cargo's metadata");
    metadata.packages.into_iter().map(|package| (package.name, package.manifest_path.with_file_name(""))).collect()
}

impl Recipe {
    fn sources(&self, folder: &Path) -> Vec<PathBuf> {
        if self.package.is_none() || !self.only.is_empty() {
            return self.only.iter().map(|name| folder.join(name)).collect();
        }
        let is_source = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            path.extension() == Path::new(&self.driver).extension() && !self.skip.iter().any(|it| name.contains(it))
        };
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
        entries.map(|entry| entry.expect("a readable package").into_path()).filter(is_source).collect()
    }

    /// Compiles each unit to assembly, and gives the files.
    fn compile(&self, bench: &Bench, compiler: &str, folder: &Path, units: &[PathBuf]) -> Vec<String> {
        let compile_one = |(number, unit): (usize, &PathBuf)| {
            let output = bench.path(&format!("{number}-{}.s", unit.file_stem().unwrap_or_default().display()));
            let mut command = Command::new(compiler);
            command.args(["-O2", "-w", "-I.", "-S", "-o", &output]).args(&self.flags).arg(unit).current_dir(folder);
            assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
            output
        };
        units.iter().enumerate().map(compile_one).collect()
    }
}

fn with_files(words: &[&str], files: &[String]) -> Trial {
    trial(&words.iter().copied().chain(files.iter().map(String::as_str)).collect::<Vec<_>>(), 0)
}

pub fn measure(bench: &Bench) {
    let text = fs::read_to_string(own_file("recipes.toml")).expect("recipes.toml");
    let recipes: BTreeMap<String, Recipe> = toml::from_str(&text).expect("recipes.toml");
    let packages = fetch_packages();
    let mut running = Table::new(&["`build`", "`run`", "`build` of ELF", "`run` of ELF", "qemu"]);
    let mut building = Table::new(&["`gcc -O2`, s", "`mipsc build`, s", "peak MB", "MB on disk"]);
    for (name, recipe) in recipes {
        let folder = recipe.package.as_ref().map_or(own_file(""), |package| packages[package].join(&recipe.folder));
        let sources = recipe.sources(&folder);
        let inputs = recipe.script.as_ref().map_or(sources.clone(), |script| vec![own_file(script)]);
        let input: Vec<u8> = inputs.iter().flat_map(|path| fs::read(path).expect("a readable source")).collect();
        let [host, built, elf, translated] = ["host", "built", "elf", "translated"].map(|name| bench.path(name));
        let units = [sources, vec![own_file(&recipe.driver)]].concat();

        let started = Instant::now();
        let files = recipe.compile(bench, "gcc", &folder, &units);
        bench.run(&with_files(&["g++", "-o", &host], &files));
        let gcc_seconds = started.elapsed().as_secs_f64();

        let files = recipe.compile(bench, CROSS_GCC, &folder, &units);
        bench.run(&with_files(&["mipsel-linux-gnu-g++", "-static", "-o", &elf], &files));
        bench.run(&trial(&[MIPSC, "build", "-o", &translated, &elf], 0));
        let stubs = recipe.compile(bench, CROSS_GCC, &folder, recipe.stubs.as_deref().map(own_file).as_slice());
        let files = [files, stubs].concat();
        let build = with_files(&[MIPSC, "build", "-o", &built], &files);
        let seconds = bench.least(2, std::slice::from_ref(&build))[0];
        let size = fs::metadata(&built).expect("the executable").len() as f64 / 1e6;
        let costs = vec![Some(gcc_seconds), Some(seconds), bench.peak_megabytes(&build), Some(size)];
        building.rows.push((name.clone(), costs));

        for mode in if recipe.modes.is_empty() { vec![String::new()] } else { recipe.modes } {
            let size = recipe.size.to_string();
            let with_input = |words: &[&str]| trial(&[words, &[&size, &mode]].concat(), 0).reading(&input);
            let from_source: Vec<&str> =
                [MIPSC, "run"].into_iter().chain(files.iter().map(String::as_str)).chain(["--"]).collect();
            let executables = [&host, &built, &translated].map(|program| with_input(&[program]));
            let runs = [&[host.as_str()], &from_source[..], &[MIPSC, "run", &elf, "--"]].map(with_input);
            let expected = bench.run(&executables[0]).1;
            for other in executables.iter().chain(&runs) {
                assert!(bench.run(other).1 == expected, "{:?} printed something else", other.words);
            }
            let ratios = bench.ratios(ROUNDS, &executables);
            let times = bench.least(RUNS, &runs);
            let qemu = is_installed("qemu-mipsel").then(|| bench.run(&with_input(&["qemu-mipsel", &elf])).0 / times[0]);
            let cells = [ratios[0], times[1] / times[0], ratios[1], times[2] / times[0]];
            let label = if mode.is_empty() { name.clone() } else { format!("{name}, {mode}") };
            running.rows.push((label, cells.map(Some).into_iter().chain([qemu]).collect()));
        }
    }
    running.add_means();
    running.print("Time over gcc's");
    building.print("Building");
}
