//! Proof that a program is in a loop that it cannot leave.
//!
//! This records a stretch of the run, and looks for a sequence of instructions that repeats: a *turn*. It then picks
//! out the instructions of a turn that any of its branches depend on. If those see the same operands in two turns
//! running, then every later turn takes the same path too.

use std::collections::HashSet;

use super::values::{describe, line_reads};
use crate::interpret::{Interpreter, Observer, Step, Transfer};
use crate::isa::{Alu, Condition, Op, Reg, RegSet, Source};
use crate::machine::Machine;
use crate::mistakes::uses;
use crate::program::Program;
use crate::services;
use crate::stop::Stop;
use crate::warning::{Check, Note, Warning};

/// One instruction as it ran.
struct Entry {
    pc: u32,
    op: Op,
    reads: RegSet,
    writes: RegSet,
    /// A hash of the values in `reads`.
    operands: u64,
    /// For a comparison or a branch, the difference between its two operands.
    gap: Option<i64>,
    /// The word of memory that it reached.
    word: Option<u32>,
    /// Whether its result came from outside the program.
    is_input: bool,
    /// The number of calls in progress, from the start of the record.
    depth: i32,
}

#[derive(Default)]
struct Record {
    entries: Vec<Entry>,
    depth: i32,
}

impl Observer for Record {
    fn before(&mut self, machine: &mut Machine, &Step { pc, op, .. }: &Step) -> Result<(), Stop> {
        let (usage, number) = (op.usage(), machine.memory.get(Reg::V0));
        let service = services::find(number).filter(|_| op == Op::Syscall);
        // Of a service, only the number decides where control goes.
        let reads = usage.reads | uses(op, usage, None);
        let mix = |hash: u64, register| {
            (hash ^ u64::from(machine.memory.get(register))).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        let word = op.address().map(|address| machine.memory.resolve(address) & !3);
        let is_device = word.is_some_and(|word| !machine.program.layout.stack.contains(word) && word >= 0xffff_0000);
        let signed = |source| {
            i64::from(match source {
                Source::Reg(register) => machine.memory.get(register),
                Source::Imm(value) => value,
            } as i32)
        };
        let gap = match op {
            Op::Branch { condition: Condition { left, right, .. }, .. }
            | Op::Alu { op: Alu::Less, left, right, .. } => Some(signed(Source::Reg(left)) - signed(right)),
            _ => None,
        };
        self.entries.push(Entry {
            gap,
            pc,
            op,
            reads,
            writes: service.map_or(usage.writes, |service| service.writes),
            operands: reads.iter().fold(0, mix),
            word,
            is_input: is_device || service.is_some_and(|service| service.writes_memory || !service.writes.is_empty()),
            depth: self.depth,
        });
        Ok(())
    }

    fn arrive(&mut self, machine: &mut Machine, from: u32, transfer: Transfer) -> Result<(), Stop> {
        let is_return = || {
            self.entries
                .iter()
                .rev()
                .find(|entry| entry.pc == from)
                .is_some_and(|entry| matches!(entry.op, Op::JumpRegister { .. }))
        };
        self.depth += match transfer {
            Transfer::Call(_) => 1,
            Transfer::Return { skipped, .. } => -1 - skipped as i32,
            // The record may have begun inside a call.
            Transfer::StrayReturn if is_return() && machine.pc != from => -1,
            _ => 0,
        };
        Ok(())
    }
}

/// The length of the shortest turn that the entries repeat, if they hold at least three of them.
fn turn_length(entries: &[Entry]) -> Option<usize> {
    // This is the prefix function of Knuth, Morris and Pratt.
    let mut borders = vec![0; entries.len()];
    for at in 1..entries.len() {
        let mut border = borders[at - 1];
        while border > 0 && entries[at].pc != entries[border].pc {
            border = borders[border - 1];
        }
        borders[at] = border + usize::from(entries[at].pc == entries[border].pc);
    }
    Some(entries.len() - borders.last()?).filter(|length| 3 * length <= entries.len())
}

/// Which instructions of a turn its branches depend on, in this turn or a later one.
fn deciding(turn: &[Entry]) -> Vec<bool> {
    let (mut decides, mut needed, mut needed_words) = (vec![false; turn.len()], RegSet::EMPTY, HashSet::new());
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (entry, decides) in turn.iter().zip(&mut decides).rev() {
            let is_load = entry.word.is_some() && !entry.writes.is_empty();
            let matters = entry.op.has_delay_slot()
                || !(entry.writes & needed).is_empty()
                || !is_load && entry.word.is_some_and(|word| needed_words.contains(&word));
            has_grown |= matters && !std::mem::replace(decides, true);
            needed = needed - entry.writes;
            if *decides || entry.op == Op::Syscall {
                needed |= entry.reads;
                needed_words.extend(
                    entry
                        .word
                        .filter(|_| is_load)
                        .into_iter()
                        .flat_map(|word| [word, word.wrapping_add(4)].into_iter().take(entry.writes.iter().count())),
                );
            }
        }
    }
    decides
}

fn is_proven(previous: &[Entry], turn: &[Entry]) -> bool {
    let decides = deciding(turn);
    let deciders =
        || previous.iter().zip(turn).zip(&decides).filter(|((_, entry), decides)| **decides || entry.op == Op::Syscall);
    let reads_memory = deciders().any(|((_, entry), _)| entry.word.is_some());
    // Input, or a store that moves from turn to turn, could one day change a word that a branch depends on.
    let may_change_memory =
        |(before, entry): (&Entry, &Entry)| entry.is_input || entry.writes.is_empty() && before.word != entry.word;
    deciders().all(|((before, entry), decides)| before.operands == entry.operands && !(*decides && entry.is_input))
        && !(reads_memory && previous.iter().zip(turn).any(may_change_memory))
}

/// The positions in a turn of the branches whose other way leads out of the loop.
fn exits(turn: &[Entry], slot: u32) -> Vec<usize> {
    let inside: HashSet<u32> = turn.iter().map(|entry| entry.pc).collect();
    let leads_out = |entry: &Entry| match entry.op {
        Op::Branch { condition, target, .. } if !condition.is_always() => {
            !(inside.contains(&target) && inside.contains(&entry.pc.wrapping_add(slot)))
        }
        _ => false,
    };
    (0..turn.len()).filter(|&at| leads_out(&turn[at])).collect()
}

/// The test that is meant to end the loop. That is most likely in the loop's own routine, and near its top or its bottom.
fn exit_test(turn: &[Entry], slot: u32) -> Option<&Entry> {
    let (first, last) = (turn.iter().map(|entry| entry.pc).min()?, turn.iter().map(|entry| entry.pc).max()?);
    let is_recursion = turn.first()?.depth != turn.last()?.depth;
    let rank = |entry: &&Entry| (if is_recursion { 0 } else { entry.depth }, (entry.pc - first).min(last - entry.pc));
    exits(turn, slot).into_iter().map(|at| &turn[at]).min_by_key(rank)
}

/// How much further apart each turn takes the two sides of the test at this position in the last turn. It is `None`
/// if they come closer, or do not move evenly.
fn recession(entries: &[Entry], length: usize, exit: usize) -> Option<i64> {
    let at = entries.len() - length + exit;
    // `blt` and its like compare with `slt`, and then branch on the result.
    let is_pair = entries[at - 1].gap.is_some() && !(entries[at - 1].writes & entries[at].reads).is_empty();
    let [oldest, older, latest] =
        [2, 1, 0].map(|turns| entries[(at - usize::from(is_pair)).checked_sub(turns * length)?].gap);
    let step = latest? - older?;
    (step == older? - oldest? && step != 0 && step.signum() == latest?.signum()).then_some(step.abs())
}

/// The warning for a loop or a recursion, if each turn takes the two sides of every test that could end it further
/// apart. That proves nothing, since numbers wrap around, so it is said only of a run that has failed.
fn receding(program: &Program, entries: &[Entry], length: usize, call: Option<(u32, u32)>) -> Option<Warning> {
    let turn = &entries[entries.len() - length..];
    let exits = exits(turn, if program.delay_slots { 8 } else { 4 });
    let steps: Vec<i64> = exits.iter().map(|exit| recession(entries, length, *exit)).collect::<Option<_>>()?;
    let (subject, tip) = match call {
        Some((_, routine)) => (
            format!("the recursion in `{}` never reaches its base case: each call", program.name_of(routine)),
            "check which way the argument counts, and that it cannot start beyond the base case or step over it",
        ),
        None => (
            "each turn of the loop".to_owned(),
            "check which way the loop counts, and that it cannot step over the value that ends it",
        ),
    };
    let message = format!("{subject} takes the two sides of this test {} further apart", steps.first()?);
    Some(Warning::at(program, turn[exits[0]].pc, Check::Endless, message)?.tip(tip))
}

/// A loop that is not going to end.
pub struct Endless {
    pub warning: Warning,
    /// Whether it is worth a warning while the program still runs. It must be proven, and have a test: a loop with none
    /// is how a game runs, or how a program with no system halts.
    pub is_sure_mistake: bool,
}

/// Runs `steps` instructions or a few more, and says whether the program is then in an endless loop.
pub fn probe(interpreter: &mut Interpreter, machine: &mut Machine, steps: u64) -> Result<Option<Endless>, Stop> {
    let (program, mut record) = (machine.program, Record::default());
    interpreter.observe(machine, &mut record, steps)?;
    // An interrupt could change anything at any time.
    let Some(length) = turn_length(&record.entries).filter(|_| !program.has_handler()) else { return Ok(None) };
    let (previous, turn) = record.entries[record.entries.len() - 2 * length..].split_at(length);
    if turn[0].depth < previous[0].depth {
        return Ok(None);
    }
    let call = turn.iter().find_map(|entry| match entry.op {
        Op::Branch { target, link, .. } if link != Reg::ZERO && turn[0].depth > previous[0].depth => {
            let returns =
                turn.iter().any(|later| later.pc == entry.pc.wrapping_add(if program.delay_slots { 8 } else { 4 }));
            (!returns).then_some((entry.pc, target))
        }
        _ => None,
    });
    if !is_proven(previous, turn) {
        return Ok(
            receding(program, &record.entries, length, call).map(|warning| Endless { warning, is_sure_mistake: false })
        );
    }
    let what = call.map_or("this loop never ends".to_owned(), |(_, routine)| {
        format!("the recursion in `{}` never ends", program.name_of(routine))
    });
    let note = call.and_then(|(pc, _)| Note::at(program, pc, "the call is here"));
    let Some(test) = exit_test(turn, if program.delay_slots { 8 } else { 4 }) else {
        let jump = turn.iter().filter(|entry| entry.op.has_delay_slot()).min_by_key(|entry| (entry.depth, !entry.pc));
        let why = if call.is_some() { "it has no base case" } else { "no branch leads out of it" };
        let warning = call
            .map(|(pc, _)| pc)
            .or(jump.map(|jump| jump.pc))
            .and_then(|pc| Warning::at(program, pc, Check::Endless, format!("{what}, because {why}")));
        let tip = call.map(|_| "before the call, test for the simplest case, and return from there".to_owned());
        return Ok(warning.map(|warning| Endless { warning: Warning { tip, ..warning }, is_sure_mistake: false }));
    };
    while machine.pc != test.pc {
        interpreter.step(machine)?;
    }
    let mut tested = line_reads(machine, test.pc);
    // A branch on the result of `slt` is really a test of that instruction's operands.
    if let Some(Entry { op: Op::Alu { dest, left, right: Source::Reg(right), .. }, reads, .. }) =
        turn.iter().find(|entry| entry.pc == test.pc.wrapping_sub(4))
        && tested.contains(*dest)
        && dest != left
        && dest != right
    {
        tested = (tested - RegSet::of(&[*dest])) | *reads;
    }
    let values: Vec<String> = tested.iter().map(|register| describe(machine, register)).collect();
    let message = format!("{what}, because what this tests never changes");
    let warning = Warning::at(program, test.pc, Check::Endless, message)
        .map(|warning| warning.tip(format!("every time, {}", values.join(" and "))).note(note));
    Ok(warning.map(|warning| Endless { warning, is_sure_mistake: true }))
}
