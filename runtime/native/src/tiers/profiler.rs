//! Samples where the interpreter spends its time, and reports that to the compiler.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use mipsc_core::interpret::Interpreter;
use mipsc_core::machine::Machine;
use mipsc_core::stop::Stop;

use super::{Answer, Connection, Report};
use crate::background::Background;
use crate::os;

/// The time between samples. Its unit is the time of one instruction in threaded code.
const PERIOD: u64 = 1 << 13;
/// What it takes to run one instruction outside threaded code, and for native code to call the interpreter.
const STEP_TIME: u64 = 8;
const COLD_CALL_TIME: u64 = 64;
/// After each sample this many instructions are run one by one, to see where the jumps among them go.
const BURST: u32 = 64;
/// Bursts slow the interpreter, so in a long wait for the compiler they follow only one sample in a few.
const FULLY_WATCHED: usize = 256;
const LATER_BURSTS: usize = 8;
/// Waking the compiler for fewer samples than this would take too large a share of the time.
const LEAST_REPORTED: usize = 8;

struct Compiler {
    reports: Sender<Report>,
    answers: Receiver<Answer>,
    owes_answer: bool,
    _thread: Background<()>,
}

pub(crate) struct Profiler {
    report: Report,
    compiler: Option<Compiler>,
    /// The time that has been spent beyond one unit for each instruction.
    overhead: u64,
    next_sample: u64,
    burst: u32,
    /// In a test, the time between samples. It grows, so that a long run is not compiled at every block.
    forced_period: Option<u64>,
}

impl Profiler {
    /// With `forced_after`, the first sample comes after that many instructions, and each sample is compiled at once.
    pub fn new(machine: &Machine, forced_after: Option<u64>) -> Profiler {
        Profiler {
            report: Report::default(),
            compiler: None,
            overhead: 0,
            next_sample: machine.interpreted + forced_after.unwrap_or(PERIOD),
            burst: forced_after.map_or(0, |_| BURST),
            forced_period: forced_after.map(|steps| 1 + steps % 16),
        }
    }

    /// Starts a compiler. If there is no thread for it, the interpreter does without.
    pub fn connect(&mut self, start: impl FnOnce(Connection) -> Result<Background<()>, Stop>) {
        let (reports, received) = mpsc::channel();
        let (sent, answers) = mpsc::channel();
        let thread = start(Connection { reports: received, answers: sent }).ok();
        self.compiler = thread.map(|_thread| Compiler { reports, answers, owes_answer: false, _thread });
    }

    pub fn is_connected(&self) -> bool {
        self.compiler.is_some()
    }

    fn time(&self, machine: &Machine) -> u64 {
        machine.interpreted + self.overhead
    }

    fn charge(&mut self, time: u64) {
        self.overhead += if self.forced_period.is_some() { 0 } else { time };
    }

    pub fn note_cold_call(&mut self) {
        self.charge(COLD_CALL_TIME);
    }

    /// How many instructions may run in threaded code before the profiler has to see one.
    pub fn unwatched_steps(&self, machine: &Machine) -> u64 {
        if self.burst > 0 { 0 } else { self.next_sample.saturating_sub(self.time(machine)) }
    }

    /// Takes a sample if one is due, and says so.
    pub fn sample(&mut self, machine: &Machine) -> bool {
        let is_due = self.time(machine) >= self.next_sample && machine.delayed_jump.is_none();
        if is_due {
            self.report.samples.push(machine.pc);
            self.forced_period = self.forced_period.map(|period| period + 1 + period / 4);
            self.next_sample = self.time(machine) + self.forced_period.unwrap_or(PERIOD);
            let count = self.report.samples.len();
            self.burst = if count < FULLY_WATCHED || count.is_multiple_of(LATER_BURSTS) { BURST } else { 0 };
        }
        is_due
    }

    pub fn step(&mut self, interpreter: &mut Interpreter, machine: &mut Machine) -> Result<(), Stop> {
        if self.burst == 0 {
            self.charge(STEP_TIME);
            return interpreter.step(machine);
        }
        self.burst -= 1;
        let is_jump =
            machine.delayed_jump.is_some() || interpreter.fetch(machine).is_some_and(|op| op.has_delay_slot());
        let from = machine.pc;
        interpreter.step(machine)?;
        if is_jump {
            *self.report.jumps.entry((from, machine.pc)).or_default() += 1;
        }
        Ok(())
    }

    /// Interprets up to the next sample.
    pub fn run_to_sample(&mut self, interpreter: &mut Interpreter, machine: &mut Machine) -> Result<(), Stop> {
        machine.host.check_interruption()?;
        while !self.sample(machine) {
            // Threaded code runs on to the next jump, and a test's short program might end before that.
            let steps = self.unwatched_steps(machine).saturating_sub(self.forced_period.map_or(0, |_| PERIOD));
            interpreter.run_to_pause(machine, steps);
            self.step(interpreter, machine)?;
        }
        Ok(())
    }

    /// Sends a report if the compiler is ready for one, and gives its answer if that has come.
    pub fn exchange(&mut self) -> Result<Answer, Stop> {
        let Some(compiler) = &mut self.compiler else {
            self.report = Report::default();
            return Ok(Answer::Nothing);
        };
        let is_forced = self.forced_period.is_some();
        if !compiler.owes_answer && (is_forced || self.report.samples.len() >= LEAST_REPORTED) {
            // If the compiler has hung up, that shows below.
            _ = compiler.reports.send(Report { is_forced, ..std::mem::take(&mut self.report) });
            compiler.owes_answer = true;
        }
        loop {
            match compiler.answers.recv_timeout(if is_forced { os::POLLING_INTERVAL } else { Duration::ZERO }) {
                Ok(answer) => {
                    compiler.owes_answer = false;
                    return Ok(answer);
                }
                Err(RecvTimeoutError::Timeout) if is_forced => os::check_interruption()?,
                Err(RecvTimeoutError::Timeout) => return Ok(Answer::Nothing),
                Err(RecvTimeoutError::Disconnected) => {
                    self.compiler = None;
                    return Ok(Answer::Nothing);
                }
            }
        }
    }
}
