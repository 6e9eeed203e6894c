//! Values that are overwritten before anything has read them, where that shows a step was left out.

use crate::isa::{Op, Reg, RegSet};
use crate::mistakes::{Kind, Registers, Survey, Value};
use crate::services;
use crate::warning::{Check, Note, Warning};

/// What has been discarded since the last jump or `syscall`.
#[derive(Default)]
pub(super) struct Discards {
    /// The number of a service that prints, and the instruction that loaded it.
    service: Option<(i32, u32)>,
    has_argument: bool,
    /// The instruction that made the character which the last `syscall` printed.
    printed: Option<u32>,
}

/// The warning for a register that will never be read, if it holds a number from the input.
pub(super) fn unused_input(
    survey: &Survey,
    registers: &Registers,
    register: Reg,
    note: Option<Note>,
) -> Option<Warning> {
    let Value { kind, made } = registers[register];
    survey
        .at(made)
        .filter(|word| word.op == Op::Syscall && matches!(kind, Kind::Input(5) | Kind::Single | Kind::Double))?;
    let warning =
        Warning::at(survey.program, made, Check::UnusedInput, "the number that this service gives is never used")?;
    Some(warning.tip(format!("it arrives in {register}, so copy it from there")).note(note))
}

/// The warning for a `mul` that overwrites the remainder of a division before it has been fetched.
pub(super) fn lost_remainder(survey: &Survey, registers: &Registers, pc: u32) -> Option<Warning> {
    let division = registers[Reg::HI].made;
    survey.at(division).filter(|word| matches!(word.op, Op::Divide { .. }))?;
    let warning = Warning::at(
        survey.program,
        pc,
        Check::Clobbered,
        "this `mul` overwrites HI before the remainder in it is read",
    )?;
    Some(warning.tip("put `mfhi` straight after the `div`").note(Note::at(
        survey.program,
        division,
        "the remainder is made here",
    )))
}

/// Whether some path takes the number that was loaded at `address` to a `syscall`, although this run's did not.
fn leads_to_syscall(survey: &Survey, address: u32) -> bool {
    const MOST_VISITS: usize = 200;
    let mut found = vec![address.wrapping_add(4)];
    for visit in 0..MOST_VISITS {
        let Some(&address) = found.get(visit) else { break };
        let Some(word) =
            survey.at(address).filter(|word| !word.usage.writes.contains(Reg::V0) || word.op == Op::Syscall)
        else {
            continue;
        };
        let next = match word.op {
            Op::Syscall => return true,
            Op::Branch { condition, target, .. } => {
                [Some(target), (!condition.is_always()).then(|| address.wrapping_add(4))]
            }
            Op::JumpRegister { .. } => [None, None],
            _ => [Some(address.wrapping_add(4)), None],
        };
        let new: Vec<u32> = next.into_iter().flatten().filter(|next| !found.contains(next)).collect();
        found.extend(new);
    }
    false
}

impl Discards {
    pub const WATCHED: RegSet = RegSet::of(&[Reg::V0, Reg::A0, Reg::float(0)]);

    /// The instruction at `pc` overwrites `discarded`, which nothing has read. `$v0` was last set by `v0_writer`.
    pub fn note(
        &mut self,
        survey: &Survey,
        registers: &Registers,
        v0_writer: u32,
        discarded: RegSet,
        pc: u32,
    ) -> Option<Warning> {
        self.has_argument |= discarded.contains(Reg::A0) && !survey.program.is_startup(registers[Reg::A0].made);
        let register = discarded.iter().find(|register| *register != Reg::A0)?;
        match registers[register] {
            // Discarding a copy loses nothing.
            value if register == Reg::V0 && value.made != v0_writer => None,
            Value { kind: Kind::Constant(number), made } => {
                let prints =
                    [services::PRINT_INT, services::PRINT_STRING, services::PRINT_CHAR].contains(&(number as u32));
                self.service = (prints && !leads_to_syscall(survey, made)).then_some((number, made)).or(self.service);
                None
            }
            _ => unused_input(
                survey,
                registers,
                register,
                Note::at(survey.program, pc, format!("{register} is overwritten here")),
            ),
        }
    }

    /// Looks for a service that was set up and never run, or one whose argument is left over from the last.
    pub fn at_syscall(
        &mut self,
        survey: &Survey,
        registers: &Registers,
        pc: u32,
        uses: RegSet,
        unread: RegSet,
    ) -> Option<Warning> {
        let (Discards { service, has_argument, printed }, argument) = (std::mem::take(self), registers[Reg::A0]);
        let runs = |number: u32| registers[Reg::V0].kind == Kind::Constant(number as i32);
        self.printed =
            (runs(services::PRINT_CHAR) && matches!(argument.kind, Kind::Constant(..=32))).then_some(argument.made);
        if runs(services::PRINT_INT) && printed == Some(argument.made) && !unread.contains(Reg::A0) {
            let message = "service 1 prints $a0, which still holds the character that was printed before";
            let note = Note::at(survey.program, argument.made, "$a0 was last set here");
            return Some(
                Warning::at(survey.program, pc, Check::ServiceArgument, message)?
                    .tip("put the number in $a0 first")
                    .note(note),
            );
        }
        let (number, address) = service.filter(|_| has_argument || (unread - uses).contains(Reg::A0))?;
        let sets_argument = |step: i32| {
            survey.at(address.wrapping_add_signed(4 * step)).is_some_and(|word| word.usage.writes.contains(Reg::A0))
        };
        let message = format!("service {number} is set up here, but no `syscall` runs it");
        (-2..=2).any(sets_argument).then(|| Warning::at(survey.program, address, Check::MissingSyscall, message))?
    }
}
