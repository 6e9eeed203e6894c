//! One case against one submission.

use std::path::Path;
use std::time::{Duration, Instant};

use mipsc_core::explain;
use mipsc_core::isa::Reg;
use mipsc_core::machine::{Call, Launch, Machine};
use mipsc_core::program::{Chunk, FileAccess, Program, Settings};
use mipsc_core::sanitize::SAVED;
use mipsc_core::stop::Stop;
use mipsc_native::host;
use mipsc_native::run::{self, Engine};
use similar::TextDiff;

use super::picture;
use super::suite::{Case, Contents, Matching, Suite, Value};
use crate::error::Error;
use crate::tools::execute::{Needs, run_tiered};
use crate::tools::lint;
use mipsc_assemble::Assembly;

const LONGEST_DIFFERENCE: usize = 40;
const LONGEST_LINE: usize = 200;

pub struct Verdict {
    /// Each thing that was wrong. A case passes if there are none.
    pub failures: Vec<String>,
    /// Beside a failure, what `run` would have warned of.
    pub warnings: Vec<String>,
    pub micros: u64,
}

impl Verdict {
    pub fn failed(why: &str) -> Verdict {
        Verdict { failures: vec![why.to_owned()], warnings: Vec::new(), micros: 0 }
    }
}

/// Works out an address that a suite gives as `label`, `label+8` or `0x10040000`.
fn address(program: &Program, text: &str) -> Result<u32, String> {
    let number = |text: &str| {
        text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
    };
    let term = |text: &str| {
        number(text).or_else(|| program.symbol(text)).ok_or_else(|| format!("the submission has no label `{text}`"))
    };
    text.split('+').try_fold(0u32, |sum, part| Ok(sum.wrapping_add(term(part.trim())?)))
}

fn word(program: &Program, value: &Value) -> Result<u32, String> {
    match value {
        Value::Number(number) => Ok(*number as u32),
        Value::Label(label) => address(program, label),
    }
}

fn chunk(program: &Program, (label, contents): (&String, &Contents)) -> Result<Chunk, String> {
    let (values, bits) = contents.numbers();
    let mut bytes = if let Contents::String(text) = contents { [text.as_bytes(), &[0]].concat() } else { Vec::new() };
    for value in values {
        bytes.extend(&word(program, value)?.to_le_bytes()[..bits as usize / 8]);
    }
    Ok(Chunk { address: address(program, label)?, bytes })
}

/// Prepares a call of one routine. Each register that the routine must preserve starts with a value that it is unlikely
/// to compute, so that a failure to restore it shows.
fn call(program: &Program, case: &Case, routine: &str) -> Result<Call, String> {
    let telltale = |register: Reg| match register {
        Reg::SP => program.layout.stack_pointer - 256 & !7,
        Reg::GP => program.layout.global_pointer,
        _ => 0x5a5a_0000 + 0x100 * register.number(),
    };
    let mut registers: Vec<(Reg, u32)> = SAVED.map(|register| (register, telltale(register))).into();
    for (register, value) in &case.given.registers {
        registers.retain(|given| given.0 != *register);
        registers.push((*register, word(program, value)?));
    }
    let memory = case.given.memory.iter().map(|entry| chunk(program, entry)).collect::<Result<_, _>>()?;
    Ok(Call { routine: address(program, routine)?, registers, memory })
}

fn output_difference(expected: &[u8], found: &[u8], matching: Matching) -> Option<String> {
    let shown = |bytes: &[u8]| {
        let escape = |character: char| {
            if character.is_control() && character != '\n' {
                character.escape_debug().to_string()
            } else {
                character.to_string()
            }
        };
        let pieces = bytes.utf8_chunks().map(|chunk| {
            chunk.valid().chars().map(escape).collect::<String>() + &chunk.invalid().escape_ascii().to_string()
        });
        pieces.collect::<String>()
    };
    let [expected, found] = [expected, found].map(|bytes| match matching {
        Matching::Exact => bytes.to_vec(),
        Matching::Trimmed => bytes
            .trim_ascii_end()
            .split(|&byte| byte == b'\n')
            .flat_map(|line| [line.trim_ascii_end(), b"\n"])
            .flatten()
            .copied()
            .collect(),
    });
    if expected == found {
        return None;
    }
    let (expected, found) = (shown(&expected), shown(&found));
    let difference = TextDiff::configure()
        .timeout(Duration::from_millis(200))
        .diff_lines(&expected, &found)
        .unified_diff()
        .context_radius(2)
        .to_string();
    let mut lines: Vec<String> =
        difference.lines().take(LONGEST_DIFFERENCE + 1).map(|line| line.chars().take(LONGEST_LINE).collect()).collect();
    lines.iter_mut().skip(LONGEST_DIFFERENCE).for_each(|line| *line = "…".to_owned());
    let is_spacing = expected.split_whitespace().eq(found.split_whitespace());
    Some(format!(
        "the output differs{} (- expected, + printed):\n{}",
        if is_spacing { " in white space" } else { "" },
        lines.join("\n")
    ))
}

fn state_differences(machine: &Machine, case: &Case) -> Result<Vec<String>, String> {
    let (program, mut failures) = (machine.program, Vec::new());
    for (register, value) in &case.expected.registers {
        let (expected, found) = (word(program, value)?, machine.memory.get(*register));
        failures.extend(
            (expected != found)
                .then(|| format!("{register} is {} ({found:#x}), not {}", found as i32, expected as i32)),
        );
    }
    for entry @ (label, contents) in &case.expected.memory {
        let Chunk { address, bytes: expected } = chunk(program, entry)?;
        let found = machine
            .memory
            .bytes(address, expected.len())
            .map_err(|_| format!("`{label}` is not in the program's memory"))?;
        let size = contents.numbers().1 as usize / 8;
        let Some(index) = expected.chunks(size).zip(found.chunks(size)).position(|(first, second)| first != second)
        else {
            continue;
        };
        let element = |bytes: &[u8]| {
            bytes[index * size..][..size].iter().rev().fold(0, |value, &byte| value << 8 | i32::from(byte))
        };
        failures.push(match contents {
            Contents::String(text) => format!(
                "`{label}` holds \"{}\", not {text:?}",
                found.split(|&byte| byte == 0).next().unwrap_or(found).escape_ascii()
            ),
            _ => format!("element {index} of `{label}` is {}, not {}", element(found), element(&expected)),
        });
    }
    Ok(failures)
}

/// What was wrong with one run, and the warnings that go with that.
fn failures(
    suite: &Suite,
    case: &Case,
    input: &[u8],
    assembly: &Assembly,
    folder: &Path,
) -> Result<(Vec<String>, Vec<String>), String> {
    let program = &assembly.program;
    let call = case.call.as_ref().map(|routine| call(program, case, routine)).transpose()?;
    let launch = Launch {
        arguments: case.arguments.iter().map(|argument| argument.clone().into()).collect(),
        seed: Some(case.seed),
        call,
        random: None,
    };
    let host = host::captured(
        &Settings { files: FileAccess::Within(folder.to_owned()), ..program.settings.clone() },
        input.to_vec(),
    );
    let result = run::within_timeout(program, || match launch.call {
        Some(_) => run::run(program, &launch, host, Engine::Interpreter),
        None => run_tiered(assembly, &launch, host, Needs { reads_state: true, ..Needs::default() }, |_| {}),
    });
    let mut outcome = run::explained_after_timeout(result.map_err(|stop| Error::from(stop).to_string())?, &launch);
    let output = outcome.machine.host.output.sink.take_kept();
    let (machine, mut failures) = (&outcome.machine, Vec::new());
    match (&outcome.stop, &launch.call) {
        (Stop::Exit(_), Some(_)) if machine.pc != Call::RETURN_ADDRESS => {
            failures.push(format!("the routine did not return: the program ended at {}", program.locate(machine.pc)))
        }
        (Stop::Exit(_), Some(call)) => {
            let is_changed =
                |(register, value): &&(Reg, u32)| SAVED.contains(register) && machine.memory.get(*register) != *value;
            failures.extend(
                call.registers
                    .iter()
                    .filter(is_changed)
                    .map(|(register, _)| format!("the routine did not restore {register}")),
            );
        }
        (stop, _) if stop.status() == case.status => {}
        (stop, _) => failures.push(explain::report(&outcome).map_or_else(
            || format!("the exit status is {}, not {}", stop.status(), case.status),
            |report| report.trim_end().to_owned(),
        )),
    }
    if matches!(outcome.stop, Stop::Exit(_)) {
        failures.extend(state_differences(machine, case)?);
    }
    failures.extend(case.picture.as_ref().and_then(|expected| picture::difference(expected, machine)));
    let differs = |expected: &Vec<u8>| output_difference(expected, &output, suite.matching);
    let unmet = case.output.as_ref().filter(|text| text.as_saved.as_ref().is_none_or(|saved| differs(saved).is_some()));
    failures.extend(unmet.and_then(|text| differs(&text.plain)));
    // A case that passes pays nothing for this.
    let warnings =
        (!failures.is_empty()).then(|| explain::warnings_of(&outcome.scene(), &launch, lint::warnings(assembly)));
    Ok((failures, warnings.iter().flatten().map(|warning| warning.text(program).trim_end().to_owned()).collect()))
}

/// Runs a case in a new folder inside `scratch`.
pub fn run(suite: &Suite, case: &Case, assembly: &Assembly, scratch: &Path) -> Verdict {
    let started = Instant::now();
    let prepare = || {
        let folder = tempfile::tempdir_in(scratch)?;
        suite
            .files
            .iter()
            .try_for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes))
            .map(|()| folder)
    };
    let attempt = |input: &[u8]| {
        let folder = prepare().map_err(|error| Error::Unwritable(scratch.to_owned(), error).to_string());
        folder
            .and_then(|folder| failures(suite, case, input, assembly, folder.path()))
            .unwrap_or_else(|why| (vec![why], Vec::new()))
    };
    let (mut failures, mut warnings) = attempt(&case.input.plain);
    if !failures.is_empty() && case.input.as_saved.as_ref().is_some_and(|saved| attempt(saved).0.is_empty()) {
        (failures, warnings) = (Vec::new(), Vec::new());
    }
    Verdict { failures, warnings, micros: started.elapsed().as_micros() as u64 }
}
