//! The functions that translated code calls for its services.

use mipsc_core::library;
use mipsc_core::machine::Machine;
use mipsc_core::stop::Stop;

use crate::os::{self, native_convention};

native_convention!(type Service = fn(&mut Machine, u32) -> u32);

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

/// Their addresses, in the order of [`ServiceEntry`](crate::contract::ServiceEntry).
pub fn table(is_optimistic: bool) -> [usize; 5] {
    let any: Service = if is_optimistic { any_service_with_journal } else { any_service };
    [any, library_function, print_int, print_string, print_char].map(|service| service as usize)
}
