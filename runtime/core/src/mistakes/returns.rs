//! Why a `jr $ra` does not go back to the routine's caller.

use super::kind::{Kind, Value};
use super::survey::Survey;
use crate::isa::{Op, Reg};
use crate::warning::{Check, Note, Warning};

/// Control entered a routine without calling it.
#[derive(Clone, Copy, PartialEq)]
pub struct Detour {
    /// The jump, or the last instruction before the routine.
    pub from: u32,
    pub routine: u32,
    pub is_jump: bool,
}

impl Detour {
    /// The detour, if any, in going from one instruction to the next to be run.
    pub fn between(survey: &Survey, from: u32, to: u32, is_jump: bool) -> Option<Detour> {
        let is_detour = survey.at(to)?.is_routine || is_jump && Detour::strands_code(survey, from, to);
        is_detour.then_some(Detour { from, routine: to, is_jump })
    }

    /// Whether this is a plain jump to code that stands apart, with code after the jump that only a return could reach.
    pub fn strands_code(survey: &Survey, from: u32, to: u32) -> bool {
        let after = from.wrapping_add(if survey.program.delay_slots { 8 } else { 4 });
        matches!(survey.at(from).map(|word| word.op), Some(Op::Branch { condition, link: Reg::ZERO, .. }) if condition.is_always())
            && survey.at(after).is_some_and(|word| {
                !word.is_target
                    && (word.op == Op::Syscall || !word.op.has_delay_slot() && !word.usage.writes.is_empty())
            })
            && !survey.is_fallen_into(to)
    }

    /// `is_top_level` tells the program's own code from a routine's.
    pub fn warning(self, survey: &Survey, jump: u32, is_top_level: bool) -> Option<Warning> {
        let (program, name) = (survey.program, survey.label(self.routine));
        let warning = if self.is_jump {
            Warning::at(
                program,
                self.from,
                Check::JumpForCall,
                format!("this jumps to {name} without calling it, so it cannot return here"),
            )?
            .tip("a call is `jal`, which puts the way back in $ra")
        } else {
            let tip = match is_top_level {
                true => "end the program first, with `li $v0, 10` and `syscall`",
                false => "end a routine with `jr $ra`",
            };
            Warning::at(
                program,
                self.from,
                Check::FallThrough,
                format!("after this line, control runs on into {name} without a call"),
            )?
            .tip(tip)
        };
        Some(warning.note(Note::at(program, jump, format!("{name} returns here"))))
    }
}

/// A routine returned with `$sp` not where it was at the call.
#[derive(Clone, Copy, PartialEq)]
pub struct Imbalance {
    pub routine: u32,
    /// The address of the return.
    pub jump: u32,
    /// How far `$sp` moved.
    pub bytes: i32,
}

impl Imbalance {
    pub fn warning(self, survey: &Survey) -> Option<Warning> {
        let (direction, tip) = match self.bytes < 0 {
            true => ("lower", "on every path to the return, add back all that was subtracted from $sp"),
            false => ("higher", "this path pops more from the stack than it pushed"),
        };
        let (name, bytes) = (survey.label(self.routine), self.bytes.unsigned_abs());
        let message = format!("{name} returns with $sp {bytes} bytes {direction} than it was at the call");
        Some(Warning::at(survey.program, self.jump, Check::UnbalancedStack, message)?.tip(tip))
    }
}

/// A `jr $ra` with something in `$ra` other than the routine's return address, and what happened on the way to it.
pub struct BadReturn {
    pub jump: u32,
    pub value: Value,
    /// The routine that should return, unless nothing was called.
    pub routine: Option<u32>,
    /// Whether this is the program's own code, even if start-up code called it.
    pub is_top_level: bool,
    pub detour: Option<Detour>,
    /// The last call that moved `$sp`.
    pub imbalance: Option<Imbalance>,
    /// The load that set `$ra`, if one did.
    pub load: Option<u32>,
    /// The instruction that stored something else where the routine had saved `$ra`, if one did.
    pub overwriter: Option<u32>,
}

impl BadReturn {
    pub fn warning(&self, survey: &Survey) -> Option<Warning> {
        let program = survey.program;
        let lost = |message: String| Warning::at(program, self.jump, Check::LostReturn, message);
        let subject = self.routine.map_or("this".to_owned(), |routine| survey.label(routine));
        match (self.value.kind, self.detour, self.load, self.imbalance) {
            (_, _, Some(load), Some(imbalance)) => {
                Some(imbalance.warning(survey)?.note(Note::at(program, load, "so this loads $ra from the wrong place")))
            }
            (Kind::Link | Kind::Unset(_), Some(detour), ..) if self.is_top_level => {
                detour.warning(survey, self.jump, true)
            }
            (Kind::Link | Kind::Unset(_), ..) if self.routine.is_none() => Some(
                lost("nothing called this code, so it has nowhere to return to".to_owned())?
                    .tip("end the program with `li $v0, 10` and `syscall`"),
            ),
            (Kind::Link, ..) => self.overwritten(survey, &subject),
            (_, _, Some(_), _) if let Some(overwriter) = self.overwriter => {
                let tip = match survey.at(overwriter)?.op {
                    Op::Syscall => "the length in $a1 must be no more than the room that was made for the buffer",
                    _ => {
                        "after subtracting N from $sp, a routine may store only from 0($sp) to N-4($sp), and each value needs a slot of its own"
                    }
                };
                let note = Note::at(program, overwriter, "it is overwritten here");
                Some(
                    lost(format!("{subject} cannot return, because the $ra that it saved was overwritten"))?
                        .tip(tip)
                        .note(note),
                )
            }
            (_, _, Some(load), _) => Some(
                lost(format!("{subject} cannot return, because $ra is not restored from where it was saved"))?
                    .tip("load $ra with the same offset, and the same $sp, that it was stored with")
                    .note(Note::at(program, load, "$ra is loaded here")),
            ),
            _ => Some(lost(format!("{subject} cannot return, because $ra was overwritten"))?.note(Note::at(
                program,
                self.value.made,
                "the value in $ra was made here",
            ))),
        }
    }

    fn overwritten(&self, survey: &Survey, subject: &str) -> Option<Warning> {
        let (program, call) = (survey.program, self.value.made);
        if let Op::Branch { target, .. } = survey.at(call)?.op
            && self.routine.is_some_and(|routine| routine < target && target <= self.jump.max(call))
            && survey.is_fallen_into(target)
            && (!self.is_top_level || target <= call)
        {
            let message =
                format!("this calls {}, which is part of {subject}, and so overwrites $ra", survey.label(target));
            let warning = Warning::at(program, call, Check::CallForJump, message)?
                .tip("to go to a label without calling it, use `j`");
            return Some(warning.note(Note::at(program, self.jump, format!("{subject} then cannot return here"))));
        }
        let message = format!("{subject} cannot return, because a call of its own overwrites $ra");
        let tip = match self.load {
            Some(_) => "save $ra before the first call, in a stack slot of its own that no call can reuse",
            None => "save $ra on the stack before the call, and restore it before `jr $ra`",
        };
        Some(Warning::at(program, self.jump, Check::LostReturn, message)?.tip(tip).note(Note::at(
            program,
            call,
            "this call overwrites $ra",
        )))
    }
}
