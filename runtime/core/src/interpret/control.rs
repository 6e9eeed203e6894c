//! The coprocessors' control registers that are more than a word of the register file.

use crate::isa::{Control, Reg};
use crate::machine::Machine;
use crate::stop::Stop;

/// SPIM's Count register rises by one in this many milliseconds.
const TICK: i64 = 10;
const COUNT: Reg = Reg::system(9);
const FLAGS: u32 = 8;

pub(super) fn read(machine: &mut Machine, register: Control) -> Result<u32, Stop> {
    Ok(match register {
        Control::Count => count(machine)?,
        Control::Flags => (0..FLAGS).map(|flag| machine.memory.get(Reg::flag(flag)) << flag).sum(),
        Control::Spare(number) => machine.services.control.spare.get(&number).copied().unwrap_or(0),
    })
}

pub(super) fn write(machine: &mut Machine, register: Control, value: u32) -> Result<(), Stop> {
    match register {
        Control::Count => {
            count(machine)?;
            machine.memory.set(COUNT, value);
        }
        Control::Flags => (0..FLAGS).for_each(|flag| machine.memory.set(Reg::flag(flag), value >> flag & 1)),
        Control::Spare(number) => drop(machine.services.control.spare.insert(number, value)),
    }
    Ok(())
}

/// Brings Count up to date, and gives it. It starts to run when the program first uses it.
fn count(machine: &mut Machine) -> Result<u32, Stop> {
    if !machine.rules.count_register_ticks {
        return Ok(machine.memory.get(COUNT));
    }
    let (now, state) = (machine.host.clock()? / TICK, &mut machine.services.control);
    let ticks = (now - state.last_tick.replace(now).unwrap_or(now)).max(0) as u32;
    // A loop that waits for one value must see it, even if the host pauses the program for a while.
    let ticks = if state.polled_at == Some(machine.pc) { ticks.min(1) } else { ticks };
    state.polled_at = (ticks == 0 || state.polled_at == Some(machine.pc)).then_some(machine.pc);
    let count = machine.memory.get(COUNT).wrapping_add(ticks);
    machine.memory.set(COUNT, count);
    Ok(count)
}
