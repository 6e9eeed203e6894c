//! Removes the moves that nothing reads, and merges a reload with its only reader.
//!
//! ```text
//! mov  rcx, r13
//! mov  rcx, [rsp + 8]
//! add  eax, ecx            add  eax, [rsp + 8]
//! ```

use iced_x86::{Code, FlowControl, Instruction, MemoryOperand, Mnemonic, OpKind, Register};
use mipsc_core::memory::GUARD;

use super::decode::{Item, Kind};
use super::liveness::{Registers, Usage, bit, is_allocated, live_before, successors};

/// The instructions that can take their second operand from memory, in their forms for 32 and 64 bits.
const FROM_MEMORY: [(Mnemonic, Code, Code); 7] = [
    (Mnemonic::Add, Code::Add_r32_rm32, Code::Add_r64_rm64),
    (Mnemonic::Sub, Code::Sub_r32_rm32, Code::Sub_r64_rm64),
    (Mnemonic::And, Code::And_r32_rm32, Code::And_r64_rm64),
    (Mnemonic::Or, Code::Or_r32_rm32, Code::Or_r64_rm64),
    (Mnemonic::Xor, Code::Xor_r32_rm32, Code::Xor_r64_rm64),
    (Mnemonic::Cmp, Code::Cmp_r32_rm32, Code::Cmp_r64_rm64),
    (Mnemonic::Imul, Code::Imul_r32_rm32, Code::Imul_r64_rm64),
];

/// The registers that the code on the other side of a call, a tail call or a return may read.
fn passed_on(item: &Item) -> Registers {
    use Register::{R8, R9, RCX, RDI, RDX, RSI};
    match (&item.kind, item.instruction.flow_control()) {
        (Kind::TailCall, _) | (_, FlowControl::Return) => Registers::MAX,
        (_, FlowControl::Call | FlowControl::IndirectCall) => [RDI, RSI, RDX, RCX, R8, R9].map(bit).iter().sum(),
        _ => 0,
    }
}

/// The register that an item sets, if it is a move that cannot fault. The runtime's state lies below the base.
fn destination(item: &Item) -> Option<Register> {
    let instruction = &item.instruction;
    let (base, to) = (instruction.memory_base(), instruction.op0_register());
    let is_state = base == Register::RBP && (instruction.memory_displacement32() as i32) < -(GUARD as i32);
    let is_safe = instruction.op1_kind() != OpKind::Memory
        || (instruction.memory_index() == Register::None && (base == Register::RSP || is_state));
    let is_move = matches!(item.kind, Kind::Plain(None) | Kind::Encoded(_)) && instruction.mnemonic() == Mnemonic::Mov;
    (is_move && is_safe && is_allocated(to)).then_some(to)
}

/// `user` with the memory that `load` reads in place of its register.
fn merged(load: &Instruction, user: &Instruction) -> Option<Instruction> {
    let has_registers = user.op_count() == 2 && user.op_kinds().all(|kind| kind == OpKind::Register);
    let (loaded, first, second) = (load.op0_register(), user.op0_register(), user.op1_register());
    let fits = (first.is_gpr32() || first.is_gpr64()) && first.size() <= loaded.size();
    (load.op1_kind() == OpKind::Memory && has_registers && fits).then_some(())?;
    let memory = MemoryOperand::with_base_displ(load.memory_base(), load.memory_displacement64() as i64);
    let sized = |narrow, wide| if first.is_gpr32() { narrow } else { wide };
    match [first, second].map(|register| bit(register) == bit(loaded)) {
        [false, true] => {
            let &(_, narrow, wide) = FROM_MEMORY.iter().find(|form| form.0 == user.mnemonic())?;
            Instruction::with2(sized(narrow, wide), first, memory).ok()
        }
        [true, false] if user.mnemonic() == Mnemonic::Cmp => {
            Instruction::with2(sized(Code::Cmp_rm32_r32, Code::Cmp_rm64_r64), memory, second).ok()
        }
        _ => None,
    }
}

/// Makes the next instruction do the load at `at` itself, if nothing later wants the register.
fn merge(items: &mut [Item], at: usize, live: &[Registers]) -> Option<()> {
    let mut following = (at + 1..items.len()).take_while(|&next| !items[next].is_target);
    let user = following.find(|&next| !matches!(items[next].kind, Kind::Removed))?;
    let instruction = merged(&items[at].instruction, &items[user].instruction)?;
    (live[user + 1] & bit(items[at].instruction.op0_register()) == 0).then_some(())?;
    items[user].replace(instruction).ok()
}

pub fn remove(items: &mut [Item], mut usages: Vec<Usage>) {
    usages.iter_mut().zip(&*items).for_each(|(usage, item)| usage.reads |= passed_on(item));
    let mut live = live_before(items, &usages);
    // Going backwards, a move that only fed a dead one is dead too.
    for at in (0..items.len()).rev() {
        let after = successors(items, at).fold(0, |all, next| all | live[next]);
        live[at] = usages[at].reads | (after & !usages[at].writes);
        let Some(register) = destination(&items[at]) else { continue };
        if after & bit(register) == 0 || merge(items, at, &live).is_some() {
            items[at].kind = Kind::Removed;
            live[at] = after & !bit(register);
        }
    }
}
