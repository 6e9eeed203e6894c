//! What a look through the whole text suggests about a program. These are only hints: code that relies on one
//! checks it as it runs.

use mipsc_core::isa::{Alu, Op, Reg, RegSet, Source};
use mipsc_core::program::Program;

/// The heap of nearly every program ends below this, and the stack lies above it.
pub const LOW_MEMORY: u32 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Habits {
    /// `$sp`, and `$fp` if the program uses it as a frame pointer.
    pub frame_registers: RegSet,
    /// Whether it seems to look at its arguments.
    pub reads_arguments: bool,
    /// Whether any other register may come to point into the stack.
    pub leaks_stack: bool,
    /// Whether pointers may lead to kernel data, to devices or to anything else above [`LOW_MEMORY`].
    pub uses_high_memory: bool,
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

/// Whether the first instructions of `main` use `$a1`, which points to its arguments on the stack.
fn reads_arguments(program: &Program, ops: &[Op]) -> bool {
    let start = program.index_of(program.symbol("main").unwrap_or(program.entry)).unwrap_or(0);
    let mut usages = ops[start..].iter().take(64).map(|op| op.usage());
    usages
        .find(|usage| (usage.reads | usage.writes).contains(Reg::A1))
        .is_some_and(|usage| usage.reads.contains(Reg::A1))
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
        let leaking = ops.iter().zip(&program.text).filter(|(op, _)| leaks(**op, frame_registers));
        let leaks_stack = leaking.into_iter().any(|(_, word)| !program.is_startup(word.address));
        let reads_arguments = reads_arguments(program, ops);
        Habits {
            frame_registers,
            reads_arguments,
            leaks_stack: leaks_stack || reads_arguments,
            uses_high_memory: program.data.iter().any(|chunk| chunk.address >= LOW_MEMORY)
                || accesses_from(0xffff_0000, ops),
            uses_devices: program.layout.devices.is_some_and(|devices| accesses_from(devices, ops)),
        }
    }
}
