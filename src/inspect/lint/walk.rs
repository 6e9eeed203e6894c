//! One walk over the blocks of a routine, which follows the kind of value in each register to a fixed point.

use std::collections::{BTreeMap, BTreeSet};

use mipsc_core::isa::{Op, Reg, RegSet, Source, Width};
use mipsc_core::mistakes::{
    BadReturn, Detour, Imbalance, Instruction, Kind, Registers, Survey, Value, WordFacts, constant, uses,
};
use mipsc_core::services;
use mipsc_core::warning::{Check, Note, Warning};

use super::state::{Slot, State};
use crate::blocks::{Block, Blocks, Ending};

/// How many unlike states a block may have. More than this means that a loop pushes or pops.
const MOST_STATES: usize = 4;

/// What a call of a routine does, as its caller sees it.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Summary {
    returns: bool,
    writes: RegSet,
    /// How far every return leaves `$sp` from where it was, if that is not zero.
    imbalance: Option<Imbalance>,
    /// Whether it is not known where `$sp` ends up.
    hides_stack: bool,
    /// The last instruction of the program, if the routine can run on past it.
    runs_off: Option<u32>,
}

const OPAQUE: Summary =
    Summary { returns: true, writes: RegSet::ALL, imbalance: None, hides_stack: false, runs_off: None };

pub struct Walk<'a> {
    survey: &'a Survey<'a>,
    blocks: &'a Blocks<'a>,
    summaries: &'a BTreeMap<u32, Summary>,
    routine: u32,
    /// Whether the program starts here, with no call.
    is_entry: bool,
    is_top_level: bool,
    /// The states at the start of each block, by the block and a number below [`MOST_STATES`].
    states: BTreeMap<(usize, usize), State>,
    waiting: BTreeSet<(usize, usize)>,
    /// What the latest visit to each state found. An earlier visit had seen only some of the paths.
    found: BTreeMap<(usize, usize), Vec<Warning>>,
    current: (usize, usize),
    /// Each return, with the offset of `$sp` there and the detour that led to it.
    returns: Vec<(u32, Option<i32>, Option<Detour>)>,
    callees: BTreeSet<u32>,
    summary: Summary,
    has_stack_loop: bool,
}

impl<'a> Walk<'a> {
    /// Walks a routine, unless that takes more than the `visits` that are left.
    pub fn through(
        survey: &'a Survey<'a>,
        blocks: &'a Blocks<'a>,
        summaries: &'a BTreeMap<u32, Summary>,
        routine: u32,
        is_main: bool,
        visits: &mut usize,
    ) -> Option<Walk<'a>> {
        let program = survey.program;
        let is_entry = routine == program.entry;
        // The arguments of a run are not known yet, so their registers are taken to be set.
        let unset = Registers::unset_at_start(program, true);
        let is_fresh =
            (is_entry || is_main) && !survey.at(routine).is_some_and(|word| word.is_routine) && !program.has_handler();
        let set_by_startup = if is_entry { RegSet::EMPTY } else { RegSet::of(&[Reg::V0, Reg::A2, Reg::K0, Reg::K1]) };
        let mut registers = Registers::new(if is_fresh { unset - set_by_startup } else { unset - survey.written });
        registers[Reg::SP].kind = Kind::Stack(0);
        if !(is_entry && is_fresh) {
            registers[Reg::RA].kind = Kind::ReturnAddress;
        }
        let mut walk = Walk {
            survey,
            blocks,
            summaries,
            routine,
            is_entry,
            is_top_level: is_entry || is_main,
            states: BTreeMap::new(),
            waiting: BTreeSet::new(),
            found: BTreeMap::new(),
            current: (0, 0),
            returns: Vec::new(),
            callees: BTreeSet::new(),
            summary: Summary::default(),
            has_stack_loop: false,
        };
        walk.enter(routine, State::new(registers));
        while let Some(key) = walk.waiting.pop_first() {
            *visits = visits.checked_sub(1)?;
            walk.current = key;
            walk.found.remove(&key);
            walk.visit(&blocks.all[key.0], walk.states[&key].clone());
        }
        Some(walk)
    }

    fn warn(&mut self, warning: Option<Warning>) {
        if let Some(warning) = warning {
            self.found.entry(self.current).or_default().push(warning);
        }
    }

    fn enter(&mut self, address: u32, mut state: State) {
        let Some(block) = self.blocks.at(address) else { return };
        for key in (0..).map(|number| (block, number)) {
            let is_last = key.1 + 1 == MOST_STATES;
            if is_last {
                self.has_stack_loop = true;
                state.registers.set(RegSet::of(&[Reg::SP, Reg::RA]), Value::UNKNOWN);
            }
            match self.states.get_mut(&key) {
                Some(old) if !is_last && !old.is_like(&state) => continue,
                Some(old) => self.waiting.extend(old.merge(&state).then_some(key)),
                None => {
                    self.states.insert(key, state);
                    self.waiting.insert(key);
                }
            }
            return;
        }
    }

    fn go(&mut self, from: u32, to: u32, is_jump: bool, mut state: State) {
        if to != self.routine {
            state.detour = state.detour.or_else(|| Detour::between(self.survey, from, to, is_jump));
        }
        if self.survey.at(to).is_none() && !is_jump {
            self.run_off_the_end(from);
        }
        self.enter(to, state);
    }

    /// MARS takes the end of the text for an exit, so there this is a mistake only if a caller has more to do.
    fn run_off_the_end(&mut self, last: u32) {
        if self.survey.at(last).is_some_and(|word| word.op.has_delay_slot()) {
            return;
        }
        self.summary.runs_off = Some(last);
        if !self.survey.program.rules().running_off_the_end_exits {
            self.warn_of_running_off(last, self.is_top_level);
        }
    }

    fn warn_of_running_off(&mut self, last: u32, is_top_level: bool) {
        let tip = if is_top_level {
            "end the program with `li $v0, 10` and `syscall`"
        } else {
            "end a routine with `jr $ra`"
        };
        let warning = Warning::at(
            self.survey.program,
            last,
            Check::FallThrough,
            "after this line, control runs off the end of the program",
        );
        self.warn(warning.map(|warning| warning.tip(tip)));
    }

    fn visit(&mut self, block: &Block, mut state: State) {
        if self.survey.variable_at(block.address).is_some() {
            self.summary = Summary { hides_stack: true, ..OPAQUE };
            return self.warn(self.survey.data_as_code(block.address));
        }
        for index in block.words.start..block.words.start + block.size() {
            if !self.run(index, &mut state) {
                return;
            }
        }
        let last = self.survey.program.text[block.words.end - 1].address;
        match block.ending {
            Ending::Branch { target, may_fall } => {
                if let Some(target) = target {
                    self.go(last, target, true, state.clone());
                }
                if may_fall {
                    self.go(last, block.next, false, state);
                }
            }
            Ending::Call { target } => {
                self.callees.insert(target);
                self.call(last, block.next, self.summaries.get(&target).copied().unwrap_or_default(), state);
            }
            // A routine that is not known may pop its own arguments.
            Ending::IndirectCall => self.call(last, block.next, Summary { hides_stack: true, ..OPAQUE }, state),
            Ending::Indirect(register) => self.leave(last, register, &state),
            Ending::Out if block.is_stepped => self.summary = Summary { hides_stack: true, ..OPAQUE },
            Ending::Out | Ending::Table => {}
        }
    }

    /// Applies one instruction to the state, and says whether the next one runs.
    fn run(&mut self, index: usize, state: &mut State) -> bool {
        let (survey, facts, pc) = (self.survey, self.survey.words[index], self.survey.program.text[index].address);
        let (op, mut writes) = (facts.op, facts.usage.writes);
        let service = match state.registers[Reg::V0].kind {
            Kind::Constant(number) if op == Op::Syscall => Some(number as u32),
            _ => None,
        };
        let uses = uses(op, facts.usage, service);
        self.warn(Instruction { survey, registers: &state.registers, actual: None, pc, op, uses, service }.misuse());
        let offset = op.address().and_then(|address| match (state.registers[address.base].kind, address.offset) {
            (Kind::Stack(base), Source::Imm(offset)) => Some(base.wrapping_add(offset as i32)),
            _ => None,
        });
        let value = match (op, offset) {
            (Op::Syscall, _) => {
                // A service whose number is not known may be an exit.
                let Some(service) = service.and_then(services::find) else {
                    self.summary = Summary { hides_stack: true, ..OPAQUE };
                    return false;
                };
                if matches!(service.number, services::EXIT | services::EXIT_WITH_STATUS) {
                    return false;
                }
                writes = service.writes;
                Registers::result_of_service(service.number, pc)
            }
            (Op::Load { dest, width: Width::Word, .. }, Some(offset)) => self.pop(pc, dest, offset, state),
            (Op::Load { width, .. }, _) => {
                let declared = |id| Kind::of_declared(id, survey.variable(id).contents, width);
                Value { kind: facts.variable.map_or(Kind::Unknown, declared), made: pc }
            }
            (Op::Store { source, .. }, Some(offset)) => {
                state.store(Slot { offset, register: source, value: state.registers[source] });
                return true;
            }
            _ => state.registers.result(op, pc, facts.variable),
        };
        if writes.contains(Reg::RA) {
            state.load_of_ra = op.address().map(|_| pc);
        }
        self.summary.writes |= writes;
        state.registers.set(writes, value);
        true
    }

    /// What a load from the stack gives. Only return addresses are trusted to stay there unchanged.
    fn pop(&mut self, pc: u32, dest: Reg, offset: i32, state: &State) -> Value {
        let holds_dest = |offset: i32| state.slot(offset).is_some_and(|slot| slot.register == dest);
        if let Some(imbalance) = state.imbalance
            && !holds_dest(offset)
            && holds_dest(offset.wrapping_sub(imbalance.bytes))
            && dest != Reg::RA
            && mipsc_core::sanitize::SAVED.contains(&dest)
        {
            let note = Note::at(self.survey.program, pc, format!("so this loads {dest} from the wrong place"));
            self.warn(imbalance.warning(self.survey).map(|warning| warning.note(note)));
        }
        let has_saved = state.slots.iter().any(|slot| slot.value.kind == Kind::ReturnAddress);
        match state.slot(offset).map(|slot| slot.value) {
            Some(value) if matches!(value.kind, Kind::Link | Kind::ReturnAddress) => value,
            _ => Value { kind: if has_saved && dest == Reg::RA { Kind::Popped } else { Kind::Unknown }, made: pc },
        }
    }

    fn call(&mut self, call: u32, next: u32, callee: Summary, mut state: State) {
        if !callee.returns {
            let does_more = |word: &WordFacts| {
                !word.is_target && !word.usage.writes.is_empty() && constant(word.op) != Some(services::EXIT)
            };
            if let Some(last) = callee.runs_off.filter(|_| self.survey.at(next).is_some_and(does_more)) {
                self.warn_of_running_off(last, false);
            }
            return;
        }
        let (offset, link) = (state.stack_offset().filter(|_| !callee.hides_stack), state.registers[Reg::RA]);
        let writes = callee.writes & self.survey.written;
        state.registers.set(writes, Value::UNKNOWN);
        let moved = callee.imbalance.map_or(0, |imbalance| imbalance.bytes);
        state.registers[Reg::SP].kind = offset.map_or(Kind::Unknown, |offset| Kind::Stack(offset.wrapping_add(moved)));
        // The callee came back through `$ra`, so that holds this call's link again.
        state.registers[Reg::RA] = link;
        state.imbalance = callee.imbalance.or(state.imbalance);
        self.summary.writes |= writes;
        self.go(call, next, false, state);
    }

    fn leave(&mut self, jump: u32, register: Reg, state: &State) {
        let value = state.registers[register];
        self.summary.returns = true;
        match value.kind {
            Kind::ReturnAddress => self.returns.push((jump, state.stack_offset(), state.detour)),
            Kind::Link | Kind::Popped | Kind::Unset(_) if register == Reg::RA => {
                let bad = BadReturn {
                    jump,
                    value,
                    routine: (!self.is_entry).then_some(self.routine),
                    is_top_level: self.is_top_level,
                    detour: state.detour,
                    imbalance: state.imbalance.filter(|_| value.kind == Kind::Popped),
                    load: state.load_of_ra,
                    overwriter: None,
                };
                self.warn(bad.warning(self.survey));
            }
            _ if register == Reg::RA => self.summary.hides_stack = true,
            // A jump through a table leads to code that this walk does not see.
            _ => self.summary = Summary { hides_stack: true, ..OPAQUE },
        }
    }

    /// A routine may move `$sp` on purpose, to take its arguments or leave its result, but then all its returns agree.
    fn check_stack(&mut self) -> Option<Warning> {
        let offsets: Option<Vec<(u32, i32)>> =
            self.returns.iter().map(|&(jump, offset, _)| Some((jump, offset?))).collect();
        let Some(offsets) = offsets.filter(|_| !self.has_stack_loop) else {
            self.summary.hides_stack = true;
            return None;
        };
        let &(jump, bytes) = offsets.iter().find(|(_, bytes)| *bytes != 0)?;
        let imbalance = Imbalance { routine: self.routine, jump, bytes };
        let old = self.summaries.get(&self.routine);
        // The first walks of a recursive routine see only its base case, so a summary that has been balanced stays so.
        let was_balanced = old.is_some_and(|old| old.returns && old.imbalance.is_none());
        if offsets.iter().all(|(_, other)| *other == bytes) && !was_balanced {
            self.summary.imbalance = Some(imbalance);
            return None;
        }
        let is_harmful = !self.is_top_level && offsets.iter().any(|(_, other)| *other != bytes);
        is_harmful.then(|| imbalance.warning(self.survey))?
    }

    /// A detour that ends in a good return may be meant, as a tail call is. It is not if it strands the code after a
    /// jump, or if a routine has no return but that of the routine which happens to come next.
    fn check_detours(&self) -> Option<Warning> {
        let is_only_way = self.returns.iter().all(|(_, _, detour)| detour.is_some_and(|detour| !detour.is_jump));
        self.returns.iter().find_map(|&(jump, _, detour)| {
            let detour = detour?;
            let is_wrong = match detour.is_jump {
                true => Detour::strands_code(self.survey, detour.from, detour.routine),
                false => is_only_way && self.survey.at(self.routine)?.is_routine,
            };
            is_wrong.then(|| detour.warning(self.survey, jump, self.is_top_level))?
        })
    }

    /// The routine's summary, the routines that it calls, and its warnings.
    pub fn finish(mut self) -> (Summary, BTreeSet<u32>, Vec<Warning>) {
        let is_misdirected = self.found.values().flatten().any(|warning| warning.check.misdirects());
        let whole = [self.check_stack(), self.check_detours()].map(|warning| warning.filter(|_| !is_misdirected));
        let mut warnings: Vec<Warning> = self.found.into_values().flatten().collect();
        // After a loop that pushes or pops, some of the paths that were followed cannot happen.
        warnings.retain(|warning| !(self.has_stack_loop && warning.check.misdirects()));
        warnings.extend(whole.into_iter().flatten());
        (self.summary, self.callees, warnings)
    }
}
