//! The coprocessors' control registers that are more than a word of the register file.

use crate::isa::{Control, Reg};
use crate::machine::Machine;
use crate::stop::Stop;

/// SPIM's Count register rises by one in this many milliseconds.
const TICK: i64 = 10;
const COUNT: Reg = Reg::system(9);
const COMPARE: Reg = Reg::system(11);
/// The bit of Cause that Count sets when it reaches Compare.
const TIMER_REQUEST: u32 = 1 << 15;
const FLAGS: u32 = 8;

pub(super) fn read(machine: &mut Machine, register: Control) -> Result<u32, Stop> {
    Ok(match register {
        Control::Count => {
            machine.host.note_fruitless_poll();
            advance_count(machine)?
        }
        Control::Compare => machine.memory.get(COMPARE),
        Control::Flags => (0..FLAGS).map(|flag| machine.memory.get(Reg::flag(flag)) << flag).sum(),
        Control::Spare(number) => machine.services.control.spare.get(&number).copied().unwrap_or(0),
    })
}

pub(super) fn write(machine: &mut Machine, register: Control, value: u32) -> Result<(), Stop> {
    match register {
        Control::Count => {
            advance_count(machine)?;
            machine.memory.set(COUNT, value);
        }
        Control::Compare => {
            advance_count(machine)?;
            machine.memory.set(COMPARE, value);
            if machine.rules.count_register_ticks {
                machine.services.control.has_alarm = true;
                machine.memory.set(Reg::CAUSE, machine.memory.get(Reg::CAUSE) & !TIMER_REQUEST);
            }
        }
        Control::Flags => (0..FLAGS).for_each(|flag| machine.memory.set(Reg::flag(flag), value >> flag & 1)),
        Control::Spare(number) => drop(machine.services.control.spare.insert(number, value)),
    }
    Ok(())
}

/// Brings Count up to date, and gives it. It starts to run when the program first uses it.
pub(super) fn advance_count(machine: &mut Machine) -> Result<u32, Stop> {
    if !machine.rules.count_register_ticks {
        return Ok(machine.memory.get(COUNT));
    }
    let (now, state) = (machine.host.clock()? / TICK, &mut machine.services.control);
    let ticks = (now - state.last_tick.replace(now).unwrap_or(now)).max(0) as u32;
    // A loop that waits for one value must see it, even if the host pauses the program for a while.
    let ticks = if state.polled_at == Some(machine.pc) { ticks.min(1) } else { ticks };
    state.polled_at = (ticks == 0 || state.polled_at == Some(machine.pc)).then_some(machine.pc);
    let count = machine.memory.get(COUNT).wrapping_add(ticks);
    if state.has_alarm && count.wrapping_sub(machine.memory.get(COMPARE)) < ticks {
        machine.memory.set(Reg::CAUSE, machine.memory.get(Reg::CAUSE) | TIMER_REQUEST);
    }
    machine.memory.set(COUNT, count);
    Ok(count)
}
