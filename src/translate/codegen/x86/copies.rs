//! Propagates the copies that Cranelift's register allocator leaves in a crowded function.
//!
//! An instruction comes to read each value from the register that has held it longest, and a move or a reload of what
//! a register holds already is dropped. [`dead_moves`](super::dead_moves) then removes the copies that have no reader left.
//!
//! ```text
//! mov  [rsp + 8], r13      mov  [rsp + 8], r13
//! mov  rcx, [rsp + 8]      mov  rcx, r13
//! mov  rax, rcx            mov  rax, r13
//! ```
//!
//! This is value numbering, within each stretch of code that no jump leads into.

use iced_x86::{Code, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::decode::{Item, Kind};
use super::liveness::{Usage, bit, is_allocated};

/// No access to the stack is wider than this.
const WIDEST_SPILL: u64 = 16;
/// The number of a half that is known to be zero.
const ZERO: u32 = 0;

/// A number for each half of a register. Halves with equal numbers have equal bits.
#[derive(Clone, Copy, PartialEq, Default)]
struct Contents {
    low: u32,
    high: u32,
}

#[derive(Default)]
struct Known {
    registers: [Contents; 16],
    /// When each register got its contents.
    since: [u32; 16],
    /// What some words of the stack hold, by their offsets.
    slots: Vec<(u64, Contents)>,
    /// Counts both the time and the numbers that have been given out.
    clock: u32,
}

/// The offset of the word of the stack that an operand names.
fn slot(instruction: &Instruction, operand: u32) -> Option<u64> {
    let is_slot = instruction.op_kind(operand) == OpKind::Memory && instruction.memory_base() == Register::RSP;
    is_slot.then(|| instruction.memory_displacement64())
}

/// Whether an instruction leaves zeros in the high half of its first operand.
fn clears_high_half(instruction: &Instruction) -> bool {
    use Mnemonic::{Add, And, Cmova, Cmovs, Lea, Mov, Movsx, Movzx, Or, Sub, Xor};
    let (mnemonic, register) = (instruction.mnemonic(), instruction.op0_register());
    let is_plain = matches!(mnemonic, Add | And | Lea | Mov | Movsx | Movzx | Or | Sub | Xor)
        || (Cmova..=Cmovs).contains(&mnemonic);
    (is_plain && register.is_gpr32()) || (mnemonic == Movzx && register.is_gpr64())
}

impl Known {
    fn unknown(&mut self) -> Contents {
        self.clock += 2;
        Contents { low: self.clock - 1, high: self.clock }
    }

    fn write(&mut self, number: usize, contents: Contents) {
        self.clock += 1;
        self.registers[number] = contents;
        self.since[number] = self.clock;
    }

    fn forget(&mut self, mut registers: u16) {
        while registers != 0 {
            let contents = self.unknown();
            self.write(registers.trailing_zeros() as usize, contents);
            registers &= registers - 1;
        }
    }

    /// What a move from a register of this size would leave in its destination.
    fn read(&self, register: Register) -> Contents {
        let whole = self.registers[register.number()];
        if register.is_gpr32() { Contents { high: ZERO, ..whole } } else { whole }
    }

    /// Of the registers that are the size of `like` and hold these contents, the one that has done so longest.
    fn holder(&self, contents: Contents, like: Register) -> Option<Register> {
        let first = if like.is_gpr32() { Register::EAX } else { Register::RAX };
        let holders =
            (0..16).filter(|&number| self.registers[number].low == contents.low).map(|number| first + number as u32);
        holders.filter(|&it| is_allocated(it) && self.read(it) == contents).min_by_key(|it| self.since[it.number()])
    }

    fn oldest(&self, register: Register) -> Register {
        let holder = is_allocated(register).then(|| self.holder(self.read(register), register));
        holder.flatten().unwrap_or(register)
    }

    fn in_slot(&self, offset: u64) -> Option<Contents> {
        self.slots.iter().find(|slot| slot.0 == offset).map(|slot| slot.1)
    }

    /// The instruction with each value taken from its oldest holder. `reads` says which operands it only reads.
    fn rewritten(&self, mut instruction: Instruction, reads: impl Fn(u32) -> bool) -> Instruction {
        if let (Code::Mov_r64_rm64, Some(offset)) = (instruction.code(), slot(&instruction, 1))
            && let Some(holder) = self.in_slot(offset).and_then(|contents| self.holder(contents, Register::RAX))
        {
            return Instruction::with2(Code::Mov_r64_rm64, instruction.op0_register(), holder).unwrap_or(instruction);
        }
        for operand in 0..instruction.op_count() {
            match instruction.op_kind(operand) {
                OpKind::Register if reads(operand) => {
                    instruction.set_op_register(operand, self.oldest(instruction.op_register(operand)))
                }
                OpKind::Memory => {
                    instruction.set_memory_base(self.oldest(instruction.memory_base()));
                    instruction.set_memory_index(self.oldest(instruction.memory_index()));
                }
                _ => {}
            }
        }
        instruction
    }

    /// Follows an instruction, and says whether it changes anything.
    fn step(&mut self, instruction: &Instruction, usage: Usage) -> bool {
        let (to, from) = (instruction.op0_register(), instruction.op1_register());
        let is_move = instruction.mnemonic() == Mnemonic::Mov;
        if let Some(offset) = slot(instruction, 0) {
            let stored = (is_move && is_allocated(from) && from.is_gpr64()).then(|| self.read(from));
            if stored.is_some() && stored == self.in_slot(offset) {
                return false;
            }
            self.slots
                .retain(|slot| slot.0.abs_diff(offset) >= WIDEST_SPILL || slot.0.abs_diff(offset) == 8 && is_move);
            self.slots.extend(stored.map(|contents| (offset, contents)));
        } else if is_move && is_allocated(to) && is_allocated(from) {
            let contents = self.read(from);
            let is_new = contents != self.registers[to.number()];
            if is_new {
                self.write(to.number(), contents);
            }
            return is_new;
        }
        self.forget(usage.changes);
        if usage.changes & bit(Register::RSP) != 0 {
            self.slots.clear();
        } else if let (Code::Mov_r64_rm64, Some(offset)) = (instruction.code(), slot(instruction, 1)) {
            match self.in_slot(offset) {
                Some(contents) => self.write(to.number(), contents),
                None => self.slots.push((offset, self.read(to))),
            }
        } else if clears_high_half(instruction) {
            self.registers[to.number()].high = ZERO;
        }
        true
    }
}

/// Checks that no store can reach the stack without naming `rsp` and a constant.
pub fn check(items: &[Item]) -> Result<(), String> {
    let escapes = |it: &Instruction| {
        it.memory_base() == Register::RSP && (it.mnemonic() == Mnemonic::Lea || it.memory_index() != Register::None)
    };
    (!items.iter().any(|item| escapes(&item.instruction)))
        .then_some(())
        .ok_or_else(|| "a stack slot's address is taken".to_owned())
}

/// Gives what each item then uses.
pub fn propagate(items: &mut [Item]) -> Vec<Usage> {
    let (mut known, mut factory) = (Known::default(), InstructionInfoFactory::new());
    let follow = |item: &mut Item| {
        if item.is_target {
            known.forget(u16::MAX);
            known.slots.clear();
        }
        if matches!(item.kind, Kind::Removed) {
            return Usage::default();
        }
        let info = factory.info(&item.instruction);
        let mut usage = Usage::from_info(&item.instruction, info);
        if matches!(item.kind, Kind::Plain(None) | Kind::Encoded(_))
            && item.instruction.flow_control() == FlowControl::Next
        {
            let new = known.rewritten(item.instruction, |operand| info.op_access(operand) == OpAccess::Read);
            // The encoder refuses an operand that the instruction cannot have, and the item then stays as it was.
            if new != item.instruction && item.replace(new).is_ok() {
                usage = Usage::of(&new, &mut factory);
            }
        }
        if !known.step(&item.instruction, usage) {
            item.kind = Kind::Removed;
            return Usage::default();
        }
        usage
    };
    items.iter_mut().map(follow).collect()
}
