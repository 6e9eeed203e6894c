//! The last resort for compiler output whose code does not show its byte order: rehearsing its start in each.
//!
//! Code that is run in the wrong order often follows a wild pointer or fails an assertion. A rehearsal has no effect
//! on anything, and ends at the program's first question to the outside world.

use std::time::{Duration, Instant};

use mipsc_assemble::Assembly;
use mipsc_core::interpret::Interpreter;
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::order::ByteOrder;
use mipsc_core::program::Program;
use mipsc_core::stop::Stop;
use mipsc_native::host;

const STRETCHES: u32 = 200;
const STRETCH: u64 = 1000;
/// Those take well under a millisecond, unless their calls of the C library move a great deal of memory.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(PartialEq)]
enum Ending {
    Exit,
    Fault,
    Unknown,
}

fn rehearse(program: &Program) -> Ending {
    let launch = Launch { seed: Some(0), ..Launch::default() };
    let Ok(mut machine) = Machine::new(program, &launch, host::replaying(&program.settings, Vec::new())) else {
        return Ending::Unknown;
    };
    let mut interpreter = Interpreter::new(&machine);
    let started = Instant::now();
    let mut stretches = (0..STRETCHES).take_while(|_| started.elapsed() < PATIENCE);
    match stretches.find_map(|_| interpreter.run(&mut machine, STRETCH).err()) {
        Some(Stop::Exit(0)) => Ending::Exit,
        Some(Stop::Fault(_)) => Ending::Fault,
        _ => Ending::Unknown,
    }
}

/// Gives the assembly in the order that rehearsals speak for. `assemble` makes it in a given order.
pub fn settle_order(mut assembly: Assembly, mut assemble: impl FnMut(ByteOrder) -> Option<Assembly>) -> Assembly {
    if assembly.is_order_settled {
        return assembly;
    }
    let order = if assembly.program.order.is_big() { ByteOrder::Little } else { ByteOrder::Big };
    match rehearse(&assembly.program) {
        Ending::Fault
            if let Some(mut other) = assemble(order).filter(|other| rehearse(&other.program) == Ending::Exit) =>
        {
            other.warn_of_order();
            return other;
        }
        Ending::Exit
            if !assembly.warnings.is_empty()
                && assemble(order).is_some_and(|other| rehearse(&other.program) == Ending::Fault) =>
        {
            assembly.settle_order()
        }
        _ => {}
    }
    assembly
}
