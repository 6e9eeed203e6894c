//! Keeps the base of guest memory in `rbp`, where it takes no register from the guest and is never spilled.
//!
//! Cranelift reserves `rbp` as the frame pointer, but reaches its frame through `rsp`. So the code asks for "the frame
//! pointer" afresh at each use of the base, and this makes that true and drops the copy:
//!
//! ```text
//! push rbp                 push rbp
//! mov  rbp, rsp            mov  rbp, rdi
//! mov  rcx, rbp
//! mov  [rcx + rsi], eax    mov  [rsi + rbp], eax
//! mov  rsp, rbp
//! pop  rbp                 pop  rbp
//! ```

use iced_x86::{Encoder, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::decode::{Item, Kind};

/// How many instructions may lie between a copy and its use.
const REACH: usize = 12;

struct Rewriter {
    encoder: Encoder,
    usage: InstructionInfoFactory,
}

/// The destination and the source of a move between registers.
fn moved(item: &Item) -> Option<(Register, Register)> {
    let instruction = &item.instruction;
    let is_move = instruction.mnemonic() == Mnemonic::Mov && instruction.op_kinds().all(|it| it == OpKind::Register);
    is_move.then(|| (instruction.op0_register(), instruction.op1_register()))
}

impl Rewriter {
    fn replace(&mut self, item: &mut Item, instruction: Instruction) -> Option<()> {
        let encoded = self.encoder.encode(&instruction, instruction.ip());
        let bytes = self.encoder.take_buffer();
        encoded.ok().map(|_| (item.kind, item.instruction) = (Kind::Encoded(bytes), instruction))
    }

    /// The ways in which an instruction uses a register, named or not.
    fn accesses(&mut self, instruction: &Instruction, register: Register) -> impl Iterator<Item = OpAccess> {
        let used = self.usage.info(instruction).used_registers().iter();
        used.filter(move |used| used.register().full_register() == register).map(|used| used.access())
    }

    /// Makes the user of a copy address memory by `rbp` itself. Each copy has one user, so it is then needless.
    fn bypass(&mut self, copy: Register, following: &mut [Item]) -> Option<()> {
        for item in following.iter_mut().take(REACH) {
            (!item.is_target && item.instruction.flow_control() == FlowControl::Next).then_some(())?;
            let (mut direct, index) = (item.instruction, item.instruction.memory_index());
            match copy {
                _ if self.accesses(&direct, copy).next().is_none() => continue,
                // As an index, `rbp` needs no byte for a displacement of 0.
                _ if direct.memory_base() == copy && index != Register::None && direct.memory_index_scale() == 1 => {
                    direct.set_memory_base(index);
                    direct.set_memory_index(Register::RBP);
                }
                _ if direct.memory_base() == copy => direct.set_memory_base(Register::RBP),
                _ if index == copy => direct.set_memory_index(Register::RBP),
                _ => return None,
            }
            self.accesses(&direct, copy).all(|access| access == OpAccess::Write).then_some(())?;
            return self.replace(item, direct);
        }
        None
    }
}

pub fn keep_in_frame_pointer(items: &mut [Item]) -> Result<(), String> {
    let mut rewriter = Rewriter { encoder: Encoder::new(64), usage: InstructionInfoFactory::new() };
    let prologue = items.get_mut(1).filter(|item| moved(item) == Some((Register::RBP, Register::RSP)));
    let from_argument = |item: &mut Item| {
        let mut instruction = item.instruction;
        instruction.set_op1_register(Register::RDI);
        rewriter.replace(item, instruction)
    };
    prologue.and_then(from_argument).ok_or("a function does not start by setting the frame pointer")?;
    for at in 0..items.len() {
        // An epilogue has put `rsp` back by an addition before it also does so from `rbp`.
        if let Some((copy, Register::RBP)) = moved(&items[at])
            && (copy == Register::RSP || rewriter.bypass(copy, &mut items[at + 1..]).is_some())
        {
            items[at].kind = Kind::Removed;
        }
    }
    Ok(())
}
