//! The words that Mars-with-BUAA-CO-extension adds to MARS: a log of writes, wrapping arithmetic, and a count of cycles.

use std::ffi::OsString;
use std::fmt::Write as _;

use mipsc_assemble::Assembly;
use mipsc_core::interpret::{Interpreter, Observer, Step};
use mipsc_core::isa::{Op, Reg, Side};
use mipsc_core::machine::Machine;
use mipsc_core::outcome::Outcome;
use mipsc_core::services;
use mipsc_core::stop::Stop;
use mipsc_inspect::effects::Effects;
use mipsc_inspect::trace::{Target, Write};
use mipsc_native::host;
use mipsc_native::os::Deferral;

use crate::cli::arguments::launch;
use crate::error::Error;

const CLASSES: [&str; 5] = ["DIV", "MUL", "J/Br", "Mem", "Other"];
const USUAL_WEIGHTS: [f32; 5] = [25.0, 4.0, 2.0, 3.0, 1.0];

#[derive(Default)]
pub struct Extension {
    pub logs_writes: bool,
    pub speaks_on_stderr: bool,
    pub ignores_overflow: bool,
    pub counts_cycles: bool,
    weights: Option<[f32; 5]>,
}

/// The position in [`CLASSES`] that the fork gives a word. Courses rank compilers by its totals, so this follows it even
/// where it takes the low bits of a branch's offset for a function code.
fn class_of(bits: u32) -> usize {
    match (bits >> 26, bits & 31) {
        (0, 26 | 27) => 0,
        (0, 24 | 25) => 1,
        (0, 8 | 9) | (1, 0..=7 | 16..=19) | (2..=7 | 20..=23, _) => 2,
        (32..=38 | 40..=46, _) => 3,
        _ => 4,
    }
}

struct Logger<'a> {
    extension: &'a Extension,
    effects: Effects,
    has_faulted: bool,
    /// The address of the first word that the instruction may store into, and what the bytes from there held.
    old: (u32, Vec<u8>),
    counts: [u64; 5],
}

impl Logger<'_> {
    /// The fork logs each unit of a store, with its whole word as that unit has left it.
    fn stores(&mut self, machine: &Machine, op: Op) -> Vec<(Target, u32)> {
        let (start, bytes) = &mut self.old;
        let mut logged = Vec::new();
        for store in self.effects.stores() {
            let mut units: Vec<u32> = store.units().collect();
            if matches!(op, Op::StorePart { side: Side::Left, .. }) {
                units.reverse();
            }
            for address in units {
                let offset = address.wrapping_sub(*start) as usize;
                let (Ok(new), Some(word)) =
                    (machine.memory.bytes(address, store.unit as usize), bytes.as_chunks_mut().0.get_mut(offset / 4))
                else {
                    continue;
                };
                word[offset % 4..][..new.len()].copy_from_slice(new);
                logged.push((Target::Memory(address & !3), u32::from_le_bytes(*word)));
            }
        }
        logged
    }
}

impl Observer for Logger<'_> {
    fn before(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        self.has_faulted = false;
        if self.extension.logs_writes {
            self.effects.foresee(machine, step.op);
            let memory = &machine.memory;
            let buffer =
                if memory.get(Reg::V0) == services::READ_STRING { [Reg::A0, Reg::A1] } else { [Reg::A1, Reg::A2] };
            let of_service = self.effects.may_store.then(|| buffer.map(|register| memory.get(register)));
            let [address, size] =
                self.effects.stores().map(|it| [it.address, it.size]).next().or(of_service).unwrap_or_default();
            let words =
                (address & !3..address.saturating_add(size)).step_by(4).map_while(|at| memory.bytes(at, 4).ok());
            self.old = (address & !3, words.flatten().copied().collect());
        }
        Ok(())
    }

    fn fault(&mut self) {
        self.has_faulted = true;
    }

    fn after(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        if self.has_faulted {
            return Ok(());
        }
        let assembled = step.index.map(|index| machine.program.text[index].bits);
        self.counts[class_of(assembled.unwrap_or_else(|| machine.memory.word(step.pc).unwrap_or_default()))] += 1;
        if !self.extension.logs_writes {
            return Ok(());
        }
        self.effects.complete(machine);
        let stores = self.stores(machine, step.op);
        let registers = self.effects.writes.iter().filter(|register| register.is_integer());
        let mut text = String::new();
        for (target, value) in registers.map(|it| (Target::Register(it.number()), machine.memory.get(it))).chain(stores)
        {
            _ = writeln!(text, "{}", Write { pc: step.pc, target, value });
        }
        self.extension.say(machine, &text)
    }
}

impl Extension {
    pub fn set_weights(&mut self, text: &str) -> Result<(), Error> {
        let weights: Option<Vec<f32>> = text.split(':').map(|weight| weight.trim().parse().ok()).collect();
        self.weights = weights.and_then(|weights| weights.try_into().ok());
        let wrong = || Error::Usage(format!("`ccw` takes five weights, such as 25:4:2:3:1, and not {text:?}"));
        self.weights.map(drop).ok_or_else(wrong)
    }

    pub fn is_used(&self) -> bool {
        self.logs_writes || self.ignores_overflow || self.counts_cycles
    }

    fn say(&self, machine: &mut Machine, text: &str) -> Result<(), Stop> {
        match self.speaks_on_stderr {
            _ if text.is_empty() => Ok(()),
            true => machine.host.tell(text),
            false => machine.host.output.write(text.as_bytes()),
        }
    }

    /// The fork adds these up in single precision, and Java rounds a half away from zero.
    fn cycles(&self, counts: [u64; 5]) -> String {
        let tenths = |number: f32| format!("{:.1}", (f64::from(number) * 10.0).round() / 10.0);
        let weights = self.weights.unwrap_or(USUAL_WEIGHTS);
        let row = |class: usize| format!("{}: {} * {}\n", CLASSES[class], counts[class], tenths(weights[class]));
        let total = counts.into_iter().zip(weights).fold(0.0, |total, (count, weight)| total + count as f32 * weight);
        format!("{}======\nTotal: {} Cycles\n", (0..CLASSES.len()).map(row).collect::<String>(), tenths(total))
    }

    /// Interprets the program on this process's streams.
    pub fn run<'p>(&self, assembly: &'p Assembly, arguments: &[OsString]) -> Result<Outcome<'p>, Error> {
        let program = &assembly.program;
        let _deferral = Deferral::start();
        let mut machine = Machine::new(program, &launch(arguments, assembly)?, host::standard(&program.settings))?;
        let mut interpreter = Interpreter::new(&machine);
        if self.ignores_overflow {
            interpreter.ignore_overflow(program);
        }
        let mut logger = Logger {
            extension: self,
            effects: Effects::default(),
            has_faulted: false,
            old: (0, Vec::new()),
            counts: [0; 5],
        };
        let observed =
            (self.logs_writes || self.counts_cycles).then(|| interpreter.observe(&mut machine, &mut logger, u64::MAX));
        let stop = observed.and_then(Result::err).unwrap_or_else(|| interpreter.finish(&mut machine));
        let cycles = if self.counts_cycles { self.cycles(logger.counts) } else { String::new() };
        let said = self.say(&mut machine, &cycles).and_then(|()| machine.host.output.flush());
        Ok(Outcome::interpreted(said.err().unwrap_or(stop), machine))
    }
}
