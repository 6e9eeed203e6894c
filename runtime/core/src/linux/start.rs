//! The stack that Linux gives a new process: its arguments, an empty environment, and facts about itself.

use super::call::{Call, Failure};
use super::time::TICK;
use crate::isa::Reg;
use crate::machine::Machine;
use crate::memory::PAGE;
use crate::program::Executable;
use crate::stop::Stop;

// The keys of those facts.
const HEADERS: u32 = 3;
const HEADER_SIZE: u32 = 4;
const HEADER_COUNT: u32 = 5;
const PAGE_SIZE: u32 = 6;
const ENTRY: u32 = 9;
const TICKS_A_SECOND: u32 = 17;
const IS_PRIVILEGED: u32 = 23;
const RANDOM_BYTES: u32 = 25;
const FILE_NAME: u32 = 31;

pub(crate) fn start(machine: &mut Machine, executable: Executable, arguments: &[Vec<u8>]) -> Result<(), Stop> {
    let program = machine.program;
    let random = (program.layout.stack.end - 32) as u32;
    if let Err(Failure::Stop(stop)) = (Call { machine }).fill_randomly(random, 16) {
        return Err(stop);
    }
    let strings = [program.files[0].as_bytes()].into_iter().chain(arguments.iter().map(Vec::as_slice));
    let mut top = random;
    let mut pointers = Vec::new();
    for string in strings.rev() {
        top = machine.push_string(top, string)?;
        pointers.push(top);
    }
    let facts = [
        [HEADERS, executable.headers],
        [HEADER_SIZE, 32],
        [HEADER_COUNT, executable.header_count],
        [PAGE_SIZE, PAGE as u32],
        [ENTRY, program.entry],
        [TICKS_A_SECOND, (1000 / TICK) as u32],
        [IS_PRIVILEGED, 0],
        [RANDOM_BYTES, random],
        [FILE_NAME, top],
        [0, 0],
    ];
    let mut words = vec![pointers.len() as u32];
    words.extend(pointers.iter().rev());
    // A null pointer ends the arguments, and another the environment.
    words.extend([0, 0].iter().chain(facts.as_flattened()));
    let pointer = top.wrapping_sub(4 * words.len() as u32) & !15;
    machine.memory.set(Reg::SP, pointer);
    machine.write_words(pointer, &words)
}
