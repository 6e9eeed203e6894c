//! Which guest instruction is behind each piece of machine code.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{SourceLoc, TrapCode};
use mipsc_native::contract::Line;

/// Cranelift may merge a load into a later instruction, and then only the load's trap code says where it came
/// from. So accesses take turns at this many codes.
const ACCESS_CODES: usize = 240;

pub const CHECK_FAILED: TrapCode = TrapCode::unwrap_user(ACCESS_CODES as u8 + 1);

/// A trap with this code is no fault of the program, but a wrong guess of the translator.
pub const GUESS_FAILED: TrapCode = TrapCode::unwrap_user(ACCESS_CODES as u8 + 2);

fn access_code(number: usize) -> TrapCode {
    TrapCode::unwrap_user((number % ACCESS_CODES) as u8 + 1)
}

/// The source locations that Cranelift is given are positions in `addresses`.
#[derive(Default)]
pub struct Origins {
    pub addresses: Vec<u32>,
    /// The position of each access that may fault.
    accesses: Vec<u32>,
}

impl Origins {
    /// Starts a new position for the code that follows.
    pub fn add(&mut self, address: u32) -> SourceLoc {
        self.addresses.push(address);
        SourceLoc::new(self.position())
    }

    fn position(&self) -> u32 {
        self.addresses.len() as u32 - 1
    }

    /// Notes an access at the latest position, and gives its trap code.
    pub fn note_access(&mut self) -> TrapCode {
        self.accesses.push(self.position());
        access_code(self.accesses.len() - 1)
    }

    pub fn lines(&self, compiled: &CompiledCode) -> Vec<Line> {
        let located = compiled.buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
        let mut starts: Vec<(u32, u32)> =
            [(0, 0)].into_iter().chain(located.map(|range| (range.start, range.loc.bits()))).collect();
        // A load may be merged into the instruction that uses it, and only its trap code says so.
        let mut merged = Vec::new();
        for trap in compiled.buffer.traps().iter().filter(|trap| usize::from(trap.code.as_raw().get()) <= ACCESS_CODES)
        {
            let user = starts[starts.partition_point(|start| start.0 <= trap.offset) - 1].1;
            let earlier = &self.accesses[..self.accesses.partition_point(|&position| position <= user)];
            let number = (0..earlier.len()).rev().find(|&number| access_code(number) == trap.code);
            merged.extend(number.map(|number| (trap.offset, earlier[number])));
        }
        starts.extend(merged);
        starts.sort_by_key(|start| start.0);
        let mut lines: Vec<Line> = starts
            .into_iter()
            .map(|(offset, position)| Line { offset, address: self.addresses[position as usize] })
            .collect();
        lines.dedup_by_key(|line| line.address);
        lines
    }
}
