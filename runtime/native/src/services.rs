//! The functions that translated code calls for its services.

use mipsc_core::dialect::SIMPLE_LIBRARY_CALL;
use mipsc_core::isa::Reg;
use mipsc_core::library::{self, SHORT_CUTS};
use mipsc_core::machine::Machine;
use mipsc_core::stop::Stop;

use crate::os::{self, native_convention};

native_convention!(type Service = fn(&mut Machine, u32) -> u32);
native_convention!(type ShortCut = fn(&mut Machine, u32, u32, u32, u32) -> u64);

/// Leaves any failure in the machine for the dispatcher, and gives nonzero if there is one.
#[inline]
fn report(machine: &mut Machine, service: impl FnOnce(&mut Machine) -> Result<(), Stop>) -> u32 {
    let Err(stop) = service(machine) else { return 0 };
    machine.pending = Some(stop);
    1
}

/// A nudge ends only translated code, so a loop that is mostly inside a service would seldom meet one.
fn serve(machine: &mut Machine) -> Result<(), Stop> {
    machine.syscall().and_then(|()| os::check_interruption())
}

native_convention! {
    fn any_service(machine: &mut Machine, _: u32) -> u32 {
        report(machine, serve)
    }
}

// Optimistic code depends on being able to start again, so it is stopped while the journal still allows that.
native_convention! {
    fn any_service_with_journal(machine: &mut Machine, _: u32) -> u32 {
        report(machine, serve) | u32::from(machine.host.journal.is_overfull())
    }
}

native_convention! {
    fn library_function(machine: &mut Machine, _: u32) -> u32 {
        report(machine, |machine| library::call(machine).and_then(|()| os::check_interruption()))
    }
}

native_convention! {
    fn print_int(machine: &mut Machine, value: u32) -> u32 {
        report(machine, |machine| machine.print_int(value))
    }
}

native_convention! {
    fn print_string(machine: &mut Machine, address: u32) -> u32 {
        report(machine, |machine| machine.print_string(address))
    }
}

native_convention! {
    fn print_char(machine: &mut Machine, value: u32) -> u32 {
        report(machine, |machine| machine.print_char(value))
    }
}

native_convention! {
    fn short_cut<const POSITION: usize>(machine: &mut Machine, first: u32, second: u32, third: u32, function: u32) -> u64 {
        match (const { SHORT_CUTS[POSITION].run })(machine, [first, second, third]) {
            Some(result) => result.into(),
            None => the_long_way(machine, first, second, third, function),
        }
    }
}

/// The translated code has not stored these registers, and counts on their homes staying as they are.
#[inline(never)]
fn the_long_way(machine: &mut Machine, first: u32, second: u32, third: u32, function: u32) -> u64 {
    const USED: [Reg; 5] = [Reg::V0, Reg::V1, Reg::A0, Reg::A1, Reg::A2];
    let set = |machine: &mut Machine, values: [u32; 5]| {
        USED.into_iter().zip(values).for_each(|(register, value)| machine.memory.set(register, value))
    };
    let old = USED.map(|register| machine.memory.get(register));
    set(machine, [SIMPLE_LIBRARY_CALL, function, first, second, third]);
    let failure = library_function(machine, 0);
    let result = machine.memory.get(Reg::V0);
    set(machine, old);
    u64::from(failure) << 32 | u64::from(result)
}

/// The address of the function for each of the library's short cuts.
pub fn short_cuts() -> [usize; SHORT_CUTS.len()] {
    macro_rules! each {
        ($($position:literal)*) => { [$(short_cut::<$position> as ShortCut as usize),*] };
    }
    each!(0 1 2 3 4 5 6 7 8 9 10)
}

/// Their addresses, in the order of [`ServiceEntry`](crate::contract::ServiceEntry).
pub fn table(is_optimistic: bool) -> [usize; 5] {
    let any: Service = if is_optimistic { any_service_with_journal } else { any_service };
    [any, library_function, print_int, print_string, print_char].map(|service| service as usize)
}
