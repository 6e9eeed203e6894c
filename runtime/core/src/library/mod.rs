//! The C library's functions that run on the host: one implementation, for both engines.
//!
//! The assembler links a stub for each function that a program uses. The stub puts the function's
//! number in `$v1` and asks for one of two services, so a call is journalled, limited and replayed
//! as any service is. Arguments and results follow the o32 calling convention, and behaviour follows
//! glibc. To add a function, add a row to the table in the file for its header.

/// Makes a table of functions. Each row gives its names, and the expression for its result, in
/// which `$call` is the [`Call`].
macro_rules! functions {
    ($call:ident; $($names:literal => $result:expr,)*) => {
        &[$($crate::library::call::Function {
            names: $names,
            run: |$call| {
                let result = $result;
                $crate::library::call::Returned::give(result, &mut $call.machine.memory);
                Ok(())
            },
        }),*]
    };
}

mod arithmetic;
mod calendar;
mod call;
mod date_text;
mod descriptors;
mod digits;
mod errors;
mod fortify;
mod heap;
mod locale;
mod math;
mod numbers;
mod print;
mod quick;
mod scan;
mod signals;
mod status;
mod stdio;
mod stdlib;
mod streams;
mod string;

pub use call::{VARIABLES_SIZE, stream_offset};
pub(crate) use errors::error_text;
pub use quick::{SHORT_CUTS, short_cut_for};

use crate::dialect::{GENERAL_LIBRARY_CALL, SIMPLE_LIBRARY_CALL};
use crate::isa::Reg;
use crate::machine::Machine;
use crate::stop::{Fault, Stop};
use call::{Call, Function};

/// Each table, with the service that passes the registers that its functions need.
static TABLES: [(u32, &[Function]); 18] = [
    (SIMPLE_LIBRARY_CALL, string::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, heap::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, stdio::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, stdlib::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, arithmetic::FUNCTIONS),
    (GENERAL_LIBRARY_CALL, numbers::FUNCTIONS),
    (GENERAL_LIBRARY_CALL, print::FUNCTIONS),
    (GENERAL_LIBRARY_CALL, scan::FUNCTIONS),
    (GENERAL_LIBRARY_CALL, math::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, errors::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, locale::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, signals::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, status::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, date_text::FUNCTIONS),
    (SIMPLE_LIBRARY_CALL, fortify::FUNCTIONS),
    (GENERAL_LIBRARY_CALL, fortify::FUNCTIONS_WITH_STACK_ARGUMENTS),
    (GENERAL_LIBRARY_CALL, calendar::FUNCTIONS),
    (GENERAL_LIBRARY_CALL, descriptors::FUNCTIONS),
];

/// The service that runs the function with this name, and the function's number.
pub fn find(name: &str) -> Option<(u32, u32)> {
    TABLES.iter().zip(0..).find_map(|((service, table), group)| {
        let row = table.iter().position(|function| function.names.split(' ').any(|own| own == name))?;
        Some((*service, group << 8 | row as u32))
    })
}

/// The first name of the function that has this service and number.
pub fn name_of(service: u32, number: u32) -> Option<&'static str> {
    let (_, table) = TABLES.get(number as usize >> 8).filter(|table| table.0 == service)?;
    table.get(number as usize & 0xff)?.names.split(' ').next()
}

/// Runs the function whose number is in `$v1`.
#[inline]
pub fn call(machine: &mut Machine) -> Result<(), Stop> {
    let service = machine.memory.get(Reg::V0);
    let number = machine.memory.get(Reg::V1) as usize;
    let table = TABLES.get(number >> 8).filter(|table| table.0 == service);
    let Some(function) = table.and_then(|table| table.1.get(number & 0xff)) else {
        return Err(Fault::UnknownService(service).into());
    };
    (function.run)(&mut Call { machine }).map_err(|stop| name_in(stop, function))
}

/// Only the stub knows which of the function's names was called, so `Machine::raise` corrects this one.
#[cold]
fn name_in(stop: Stop, function: &Function) -> Stop {
    match stop {
        Stop::Fault(fault) => Fault::InLibrary { function: function.names.to_owned(), cause: Box::new(fault) }.into(),
        other => other,
    }
}

/// Writes out what the program's streams still hold, as it exits.
pub(crate) fn flush(machine: &mut Machine) -> Result<(), Stop> {
    Call { machine }.flush_all().map(|_| ())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_finds_its_own_row() {
        for (group, (_, table)) in TABLES.iter().enumerate() {
            assert!(table.len() <= 256);
            for (row, function) in table.iter().enumerate() {
                for name in function.names.split(' ') {
                    assert_eq!(find(name).unwrap().1 as usize, group << 8 | row, "{name}");
                }
            }
        }
    }
}
