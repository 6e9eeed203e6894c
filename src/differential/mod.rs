//! The differential tester: random programs must do the same in the interpreter, in native code, and
//! when `run` changes from one to the other.
//!
//! `MIPSC_PROGRAMS` says how many to try, and `MIPSC_FIRST_SEED` where to start. A difference is
//! shrunk, and printed as a program.

mod generate;
mod sabotage;

use std::sync::Arc;
use std::time::Duration;

use mipsc_core::host::{JournalledHost, Sink};
use mipsc_core::machine::Launch;
use mipsc_core::outcome::Outcome;
use mipsc_core::snapshot::Snapshot;
use mipsc_core::status;
use mipsc_native::background::Background;
use mipsc_native::dispatch::Native;
use mipsc_native::run::{self, Engine};
use mipsc_native::tiers::Tiers;
use mipsc_native::{host, os};

use crate::load;
use crate::tools::compare::{Observed, first_difference};
use crate::tools::execute::serve_run;
use crate::tools::sandbox::Sandbox;
use crate::tools::workers;
use crate::translate::{Goal, Mode, Recovery, Request, translate};
use generate::Trial;
use mipsc_assemble::{Assembly, Source};
use sabotage::Saboteur;

const MOST_STEPS: u64 = 30_000;
/// Only a hang takes this long, even under an emulator on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

fn run_on<'p>(assembly: &'p Assembly, host: JournalledHost, engine: Engine) -> Outcome<'p> {
    os::with_timeout(PATIENCE, || run::run_unexplained(&assembly.program, &Launch::default(), host, engine))
        .unwrap()
        .unwrap()
}

/// The clock is fixed, so that a sleep takes no time.
fn interpret(assembly: &Assembly) -> Outcome<'_> {
    let host = Sandbox::with_clock(Some(1_700_000_000_000)).captured(&assembly.program.settings, b"7\n-3\nword\n12\n");
    run_on(assembly, host, Engine::Interpreter)
}

fn observe(mut outcome: Outcome) -> Observed {
    Observed { output: outcome.machine.host.output.sink.take_kept(), state: Snapshot::of(&outcome) }
}

fn assemble(trial: &Trial) -> Result<Assembly, crate::Error> {
    let source = Source { path: "random.s".into(), bytes: trial.lines.join("\n").into() };
    load::assemble_sources(vec![source], &trial.options)
}

fn compile(trial: &Trial, assembly: &Assembly, request: &Request) -> Result<Native, crate::Error> {
    let mut native = translate(assembly, request)?.load()?;
    let assembly = assembly.clone();
    let recovery = Request { goal: Goal { recovery: Recovery::Only, ..request.goal }, ..trial.request };
    if native.may_need_fallback() {
        native.fallback = Some(Box::new(move || Ok(translate(&assembly, &recovery).unwrap().load().unwrap())));
    }
    Ok(native)
}

fn difference(trial: &Trial, mut assembly: Assembly) -> Option<String> {
    let wanted = assembly.program.settings.max_steps;
    assembly.program.settings.max_steps = wanted.or(Some(MOST_STEPS));
    if wanted.is_none() && interpret(&assembly).stop.status() != status::LIMIT {
        assembly.program.settings.max_steps = None;
    }
    let mut interpreted = interpret(&assembly);
    // Native code gets the same clock and the same answers.
    let journal = interpreted.machine.host.journal.record().expect("a short run fits the journal");
    let mut host = host::replaying(&assembly.program.settings, journal.to_vec());
    host.output.sink = Sink::Kept(Vec::new());
    let outcome = if trial.switch.is_some() {
        let compile = &|start, connection| {
            let assembly = Arc::new(assembly.clone());
            let request = Request { mode: Mode::Fast, ..trial.request };
            Background::start(move |_| {
                if let Err(error) = serve_run(&assembly, request, start, connection) {
                    // A run goes on without its compiler, so only this makes the test fail.
                    eprintln!("{error}\n{}", assembly.lines(0).collect::<Vec<_>>().join("\n"));
                    std::process::abort();
                }
            })
        };
        run_on(&assembly, host, Engine::Tiered(Tiers { compile, checks_values: false, switch: trial.switch }))
    } else {
        match compile(trial, &assembly, &trial.request) {
            Ok(native) => run_on(&assembly, host, Engine::Native(&native)),
            Err(error) => return Some(error.to_string()),
        }
    };
    // Reading all of memory is slow, and is of no use if native code has not kept it.
    interpreted.is_exact &= outcome.is_exact;
    first_difference(&assembly.program, &observe(outcome), &observe(interpreted))
}

fn isolated_difference(trial: &Trial) -> Option<String> {
    let assembly = assemble(trial).ok()?;
    let attempt = std::panic::AssertUnwindSafe(|| difference(trial, assembly));
    std::panic::catch_unwind(attempt).unwrap_or(Some("a crash".to_owned()))
}

/// Drops ever smaller runs of lines, for as long as the engines still differ.
fn shrink(mut trial: Trial) -> Trial {
    for size in [32, 16, 8, 4, 2, 1, 2, 1, 1] {
        let mut start = 0;
        while start + size <= trial.lines.len() {
            let mut smaller = trial.clone();
            smaller.lines.drain(start..start + size);
            if isolated_difference(&smaller).is_some() { trial = smaller } else { start += size }
        }
    }
    trial
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

#[test]
fn random_programs_agree() {
    let first = setting("MIPSC_FIRST_SEED", 0);
    let tasks = (first..first + setting("MIPSC_PROGRAMS", 1000)).map(|seed| {
        let trial = Trial::new(seed);
        let assembly = assemble(&trial).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        Ok((seed, move || difference(&trial, assembly)))
    });
    let check = |seed, result: Option<Option<String>>| {
        if result != Some(None) {
            let small = shrink(Trial::new(seed));
            panic!(
                "seed {seed}: {result:?}\n{:?}\n{}\n{}",
                small.options,
                small.lines.join("\n"),
                isolated_difference(&small).unwrap_or_default()
            );
        }
        Ok(())
    };
    workers::run_in_order(workers::count(None), tasks, check).unwrap();
}

/// The first trial that shows a difference when this step is sabotaged.
fn caught(step: &'static str) -> Trial {
    let saboteur: &Saboteur = Box::leak(Box::new(Saboteur(step)));
    let sabotaged = |trial: Trial| Trial { request: Request { observer: Some(saboteur), ..trial.request }, ..trial };
    let shows = |trial: &Trial| isolated_difference(trial).is_some_and(|what| what.contains("interpreted:"));
    let seed = (0..1000).find(|&seed| shows(&sabotaged(Trial::new(seed)))).expect("the damage went unnoticed");
    assert_eq!(isolated_difference(&Trial::new(seed)), None);
    sabotaged(Trial::new(seed))
}

macro_rules! reached {
    ($($step:ident)*) => {$(
        #[test]
        fn $step() {
            super::caught(stringify!($step));
        }
    )*};
}

mod damage_is_caught_in {
    reached! {
        inlining rotation unrolling calls tail_calls landings private_frames library_in_line lift halves hoisting jump_tables
        strength bulk_loops dead_code dead_stores forwarding loop_stores parameters ranges schedule selects simplify write_back
        chains threading singles
    }
}

#[test]
fn an_address_that_is_folded_after_its_proof_still_wraps() {
    let source = ".data;array: .space 64;.text;la $s4, array;j top;jal f;top: li $s1, -1;fill: sll $t8, $s1, 2;add $t8, $t8, $s4;\
        sw $s1, 16($t8);addiu $s1, $s1, 1;ble $s1, 8, fill;f: addi $sp, $sp, -64;move $s4, $t8;lw $ra, 60($sp);addi $sp, $sp, 64;\
        move $t9, $ra;jr $t9;g: addi $sp, $sp, -64;lw $ra, 60($sp);addi $sp, $sp, 64;move $t9, $ra;jr $t9;\
        h: addi $sp, $sp, -64;lw $ra, 60($sp);jr $ra;i:;.data;.word f, g, h, i";
    let options = mipsc_assemble::Options::default().dialect(crate::Dialect::Mars).seed(0);
    let request = crate::translate::Request::new(crate::translate::Cpu::Baseline);
    let lines = source.split(';').map(str::to_owned).collect();
    let trial = Trial { lines, options, request, switch: None };
    assert!(assemble(&trial).is_ok());
    assert_eq!(isolated_difference(&trial), None);
}

#[test]
fn a_difference_shrinks_to_a_few_lines() {
    let small = shrink(caught("lift"));
    assert!(small.lines.len() < 25 && isolated_difference(&small).is_some(), "{:?}", small.lines);
    assert_eq!(isolated_difference(&Trial { request: Request { observer: None, ..small.request }, ..small }), None);
}
