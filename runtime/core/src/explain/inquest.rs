//! Watching a run for its mistakes: at its start, and in a replay after it has failed.

use super::blame::blame_fault;
use super::endless::probe;
use super::faults::DEEP;
use crate::interpret::Interpreter;
use crate::isa::Reg;
use crate::machine::{Launch, Machine};
use crate::mistakes::Survey;
use crate::outcome::Scene;
use crate::sanitize::Provenance;
use crate::stop::{Fault, Stop};
use crate::warning::{Blame, Shown, Warning};

/// How many instructions of a plain run are watched. This covers most exercises whole, and costs a few milliseconds.
const WATCHED_START: u64 = 30_000;
/// How many instructions before a fault a replay follows values for.
const WATCHED_BEFORE_FAULT: u64 = 1 << 21;
/// How many instructions are recorded in the search for an endless loop, during a run and in a replay.
const SHORT_PROBE: u64 = 3_000;
const LONG_PROBE: u64 = 30_000;
/// The warnings of a run's start depend on no later instruction than this.
pub const LAST_WATCHED: u64 = WATCHED_START + SHORT_PROBE;
/// How many instructions a replay runs before each search, since a loop may begin late.
const STRETCHES: [u64; 4] = [1_000, 100_000, 2_000_000, 20_000_000];

/// Runs the first instructions of a new machine, and warns of the mistakes that they show. It does nothing unless the
/// host asks for that.
pub fn watch_start(interpreter: &mut Interpreter, machine: &mut Machine, launch: &Launch) -> Result<(), Stop> {
    let program = machine.program;
    if !machine.host.shown.watches_start || program.settings.no_warnings || program.is_compiled {
        return Ok(());
    }
    let survey = Survey::new(machine.program);
    let watched = (|| {
        interpreter.observe(machine, &mut Provenance::from_start(&survey, machine, launch), WATCHED_START)?;
        // A return that goes astray often makes a loop, and has had its warning already.
        let is_explained = machine.host.shown.warnings.iter().any(|shown| shown.check.misdirects());
        match probe(interpreter, machine, SHORT_PROBE)? {
            Some(endless) if endless.is_sure_mistake && !is_explained => {
                machine.host.warn(machine.program, &endless.warning)
            }
            _ => Ok(()),
        }
    })();
    interpreter.calls = None;
    watched
}

fn replay<'p>(scene: &Scene<'p>, launch: &Launch) -> Option<(Interpreter, Machine<'p>)> {
    let program = scene.machine.program;
    let machine = Machine::new(program, launch, scene.machine.host.replay(&program.settings)?).ok()?;
    Some((Interpreter::new(&machine), machine))
}

/// The warnings that the start of a finished run would have shown, after those in `earlier`.
pub fn warnings_of(scene: &Scene, launch: &Launch, earlier: Vec<Warning>) -> Vec<Warning> {
    let Some((mut interpreter, mut machine)) = replay(scene, launch) else { return earlier };
    machine.host.shown = Shown { watches_start: true, warnings: earlier };
    // The replay ends as the run did, and that has been reported.
    let _ = watch_start(&mut interpreter, &mut machine, launch);
    machine.host.shown.warnings
}

fn find_endless_loop(scene: &Scene, launch: &Launch) -> Option<Warning> {
    let (mut interpreter, mut machine) = replay(scene, launch)?;
    // The proof needs a few turns, even of a run that a small limit cut short.
    machine.memory.set_long(Reg::BUDGET, i64::MAX as u64);
    for stretch in STRETCHES {
        interpreter.calls = None;
        interpreter.run(&mut machine, stretch).ok()?;
        for steps in [SHORT_PROBE / 10, LONG_PROBE] {
            if let Some(endless) = probe(&mut interpreter, &mut machine, steps).ok()? {
                return Some(endless.warning);
            }
        }
    }
    None
}

/// Replays a run that faulted or met a limit, to find the cause. After a fault, the machine must be one that
/// the interpreter ran from the start.
pub fn investigate(scene: &Scene, launch: &Launch) -> Option<Blame> {
    // The causes that this looks for are the mistakes of those who write assembly.
    if scene.machine.program.executable.is_some() {
        return None;
    }
    let (survey, (mut interpreter, mut machine)) = (Survey::new(scene.machine.program), replay(scene, launch)?);
    let (program, steps) = (survey.program, scene.machine.interpreted);
    let as_blame = |warning: &Warning| Blame::from_warning(program, warning, scene.machine.pc);
    let fault = match scene.stop {
        Stop::Fault(Fault::Sanitizer { .. }) => return None,
        Stop::Fault(fault) => Some(fault),
        _ => None,
    };
    if let Some(warning) = survey.data_as_code(scene.machine.pc) {
        return Some(as_blame(&warning));
    }
    let mut provenance = Provenance::from_start(&survey, &machine, launch);
    let watched = if fault.is_some() { WATCHED_BEFORE_FAULT } else { 8 * WATCHED_START };
    let mut ended = interpreter.observe(&mut machine, &mut provenance, watched);
    if let Some(warning) = &provenance.convention.bad_return {
        return Some(as_blame(warning));
    }
    let Some(fault) = fault.filter(|fault| !super::faults::is_stack_overflow(fault, scene.machine)) else {
        // The replay that counts the calls may not have had time to fill a large stack.
        let is_deep = interpreter.calls.as_ref().is_some_and(|calls| calls.depth() >= DEEP);
        let tip = "calls that have not returned have filled the stack; if the recursion does reach its base case, `--stack` gives more room";
        let uncounted = (fault.is_some() && scene.calls.is_none() && is_deep)
            .then(|| Blame { tip: Some(tip.to_owned()), ..Blame::default() });
        return find_endless_loop(scene, launch).as_ref().map(as_blame).or(uncounted);
    };
    // With a large stack, an endless recursion may overflow a sum or leave an array first.
    if scene.calls.is_some_and(|calls| calls.depth() >= DEEP)
        && let Some(warning) = find_endless_loop(scene, launch)
    {
        return Some(as_blame(&warning));
    }
    if ended.is_ok() {
        if let Some(unwatched) = steps.checked_sub(2 * WATCHED_BEFORE_FAULT) {
            interpreter.calls = None;
            interpreter.run(&mut machine, unwatched).ok()?;
            provenance = Provenance::midway(&survey);
        }
        ended = interpreter.observe(&mut machine, &mut provenance, 2 * WATCHED_BEFORE_FAULT);
    }
    (ended.as_ref() == Err(scene.stop)).then(|| blame_fault(fault, &machine, &provenance))?
}
