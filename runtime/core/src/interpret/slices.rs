//! What happens between instructions: interrupts, pictures for the display, and the speed limit.
//!
//! A program that needs any of these runs in *slices*. The budget, which both engines count down for
//! `--max-steps`, then holds only the instructions up to the next thing that is due. Native code leaves
//! shortly before it runs out, and the interpreter calls [`renew`] at the exact instruction. So even a
//! loop on registers alone is interrupted, and at the same place in both engines and in a replay.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use super::control;
use crate::devices::{Bus, Devices, LAB_REQUESTS};
use crate::exceptions::{EXCEPTION_LEVEL, INTERRUPT_ENABLE};
use crate::host::Moment;
use crate::isa::Reg;
use crate::machine::Machine;
use crate::stop::{Limit, Stop};

/// How many instructions run between looks at the outside world, unless `--speed` makes that too long.
const LONGEST_SLICE: u64 = 200_000;
const LOOKS_A_SECOND: u64 = 200;
/// How soon an interrupt that is not allowed yet is tried again. It is prime, so that the tries do not
/// keep falling on one instruction of a loop.
const RETRY: u64 = 97;
/// The bits of Cause that ask for interrupts, and those of Status that allow each.
const INTERRUPT_BITS: u32 = 0xff00;

fn requests(machine: &Machine) -> u32 {
    if machine.rules.wiring.requests_wait_in_cause {
        machine.memory.get(Reg::CAUSE) & INTERRUPT_BITS
    } else {
        machine.services.slices.requests
    }
}

fn set_requests(machine: &mut Machine, requests: u32) {
    if machine.rules.wiring.requests_wait_in_cause {
        machine.memory.set(Reg::CAUSE, machine.memory.get(Reg::CAUSE) & !INTERRUPT_BITS | requests);
    } else {
        machine.services.slices.requests = requests;
    }
}

fn on_bus<T>(machine: &mut Machine, work: impl FnOnce(&mut Devices, &mut Bus) -> T) -> T {
    let (steps, user_steps, requests) = (machine.steps(), machine.user_steps(), requests(machine));
    let (services, wiring) = (&mut machine.services, machine.rules.wiring);
    let mut bus = Bus { input: &mut services.input, host: &mut machine.host, wiring, requests, steps, user_steps };
    let result = work(&mut services.devices, &mut bus);
    let requests = bus.requests;
    set_requests(machine, requests);
    result
}

#[cold]
pub(super) fn load_device(machine: &mut Machine, address: u32, loaded: &mut [u8]) -> Result<(), Stop> {
    machine.present(Moment::Polling);
    on_bus(machine, |devices, bus| devices.load(address, loaded, bus))
}

#[cold]
pub(super) fn store_device(machine: &mut Machine, address: u32, stored: &[u8]) -> Result<(), Stop> {
    on_bus(machine, |devices, bus| devices.store(address, stored, bus))?;
    if machine.program.settings.is_sliced {
        let wait = on_bus(machine, Devices::advance);
        schedule(machine, wait);
    }
    Ok(())
}

/// Gives the machine its next budget, once the last is used up, or ends the run at the step limit.
#[cold]
pub(super) fn renew(machine: &mut Machine) -> Result<(), Stop> {
    if machine.steps() >= machine.step_limit() {
        return Err(Stop::Limit(Limit::Steps));
    }
    if machine.steps() >= machine.services.slices.next_look {
        look_outside(machine)?;
    }
    let wait = on_bus(machine, Devices::advance);
    take_interrupt(machine);
    schedule(machine, wait);
    Ok(())
}

/// Makes the budget run out when the next thing is due. A device's `wait` is one of those.
fn schedule(machine: &mut Machine, wait: Option<u64>) {
    let now = machine.steps();
    let retry = (requests(machine) != 0 && machine.rules.wiring.has_handler).then_some(RETRY);
    let soonest =
        wait.into_iter().chain(retry).map(|wait| now + wait).fold(machine.services.slices.next_look, u64::min);
    machine.run_until(soonest.clamp(now, machine.step_limit()));
}

fn look_outside(machine: &mut Machine) -> Result<(), Stop> {
    let speed = machine.program.settings.viewing.speed;
    let length = speed.map_or(LONGEST_SLICE, |speed| (speed / LOOKS_A_SECOND).clamp(1, LONGEST_SLICE));
    let is_first = machine.steps() == 0;
    machine.services.slices.next_look = machine.steps() + length;
    if is_first {
        return Ok(());
    }
    let is_idle = registers_repeat(machine);
    machine.present(if is_idle { Moment::Polling } else { Moment::Running });
    let least_time = speed.map_or(Duration::ZERO, |speed| Duration::from_secs_f64(length as f64 / speed as f64));
    machine.host.end_slice(least_time, is_idle)?;
    if machine.services.control.has_alarm {
        control::advance_count(machine)?;
    }
    on_bus(machine, Devices::look_outside)
}

/// Whether the registers are just as they were at one of the last few looks. Such a program is almost
/// surely waiting for an interrupt, or has ended in an endless loop, so the host need not hurry it.
fn registers_repeat(machine: &mut Machine) -> bool {
    let values: Vec<u32> = Reg::visible().map(|register| machine.memory.get(register)).collect();
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(values);
    let recent = &mut machine.services.slices.recent_registers;
    let is_known = recent.contains(&hash);
    recent.rotate_right(1);
    recent[0] = hash;
    is_known
}

/// Enters the handler if an interrupt is asked for and allowed. EPC is then the instruction that has not run.
fn take_interrupt(machine: &mut Machine) {
    let (status, requests, wiring) = (machine.memory.get(Reg::STATUS), requests(machine), machine.rules.wiring);
    if !wiring.has_handler || status & EXCEPTION_LEVEL != 0 || machine.delayed_jump.is_some() {
        return;
    }
    let cause = machine.memory.get(Reg::CAUSE);
    let is_enabled = status & INTERRUPT_ENABLE != 0;
    let cause = if wiring.requests_wait_in_cause {
        // SPIM itself looks for interrupts only under `-mapped_io`.
        let is_connected = machine.program.layout.devices.is_some() || !machine.program.faithful;
        if !(is_connected && is_enabled && requests & status != 0) {
            return;
        }
        cause & INTERRUPT_BITS
    } else {
        let allowed = if is_enabled { requests } else { requests & LAB_REQUESTS };
        if allowed == 0 {
            return;
        }
        let taken = 1 << allowed.trailing_zeros();
        set_requests(machine, requests & !taken);
        cause & machine.rules.cause_bits_kept | taken
    };
    machine.memory.set(Reg::CAUSE, cause);
    machine.memory.set(Reg::EPC, machine.pc);
    machine.memory.set(Reg::STATUS, status | EXCEPTION_LEVEL);
    machine.pc = machine.program.layout.handler;
}
