//! What a look through the whole text suggests about a program. These are only hints: code that relies on one
//! checks it as it runs.

use mipsc_core::isa::{Alu, Op, Reg, RegSet, Source, Usage};
use mipsc_core::program::Program;

#[derive(Clone, Copy)]
pub struct Habits {
    /// `$sp`, and `$fp` if the program uses it as a frame pointer.
    pub frame_registers: RegSet,
    /// Whether it may move `$sp` to a stack of its own.
    pub has_own_stack: bool,
    pub writes_global_pointer: bool,
    /// Whether it loads or stores through a register that it has set to a device's address.
    pub uses_devices: bool,
}

/// Whether an operation copies a frame register, or something made from it, to where it may be used as a
/// pointer. Saving `$fp` in a frame does not count.
pub fn leaks(op: Op, frame: RegSet) -> bool {
    let usage = op.usage();
    match op {
        Op::Store { source, address, .. } => {
            source == Reg::SP || (frame.contains(source) && !frame.contains(address.base))
        }
        _ if op.address().is_some() => false,
        _ => !(usage.reads & frame).is_empty() && !(usage.writes - frame).is_empty(),
    }
}

/// Whether some access goes through a register that, reading straight down the text, holds a high constant.
fn accesses_from(lowest: u32, ops: &[Op]) -> bool {
    let mut holders = RegSet::EMPTY;
    ops.iter().any(|op| {
        let is_access = op.address().is_some_and(|address| holders.contains(address.base));
        let makes_one = match *op {
            Op::Move { source: Source::Imm(bits), .. } | Op::Alu { left: Reg::ZERO, right: Source::Imm(bits), .. } => {
                (lowest..=0xffff_8000).contains(&bits)
            }
            Op::Alu { op: Alu::Add | Alu::AddTrapping | Alu::Or, .. } => !(op.usage().reads & holders).is_empty(),
            _ => false,
        };
        holders = if makes_one { holders | op.usage().writes } else { holders - op.usage().writes };
        is_access
    })
}

impl Habits {
    pub fn new(program: &Program, ops: &[Op]) -> Habits {
        let sets_frame_pointer = |op: &Op| {
            op.address().is_none() && op.usage().reads.contains(Reg::SP) && op.usage().writes.contains(Reg::FP)
        };
        let frame_registers =
            RegSet::of(if ops.iter().any(sets_frame_pointer) { &[Reg::SP, Reg::FP] } else { &[Reg::SP] });
        // `longjmp` only goes back to a stack that the program was on before.
        let own = ops.iter().zip(&program.text).filter(|(_, word)| !program.is_library(word.address));
        let usages: Vec<Usage> = own.map(|(op, _)| op.usage()).collect();
        let moves_stack = |usage: &Usage| usage.writes.contains(Reg::SP) && (usage.reads & frame_registers).is_empty();
        Habits {
            frame_registers,
            // A compiler may keep `$sp` in any register, but has no way to name another stack.
            has_own_stack: !program.is_wholly_compiled() && usages.iter().any(moves_stack),
            writes_global_pointer: usages.iter().any(|usage| usage.writes.contains(Reg::GP)),
            uses_devices: program.layout.devices.is_some_and(|devices| accesses_from(devices, ops)),
        }
    }
}
