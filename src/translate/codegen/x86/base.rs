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

use iced_x86::{Encoder, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpKind, Register};

use super::decode::{Item, Kind};
use super::liveness::{Registers, Usage, bit, live_before};

/// How many instructions may lie between a copy and its use.
const REACH: usize = 12;

struct Rewriter {
    encoder: Encoder,
    factory: InstructionInfoFactory,
    /// These two describe the items as Cranelift made them.
    usages: Vec<Usage>,
    live: Vec<Registers>,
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

    /// Makes the user of the copy at `at` address memory by `rbp` itself, unless anything else needs the copy.
    /// Something may, for Cranelift can make two conditional moves of one load.
    fn bypass(&mut self, copy: Register, items: &mut [Item], at: usize) -> Option<()> {
        let is_straight = |item: &Item| !item.is_target && item.instruction.flow_control() == FlowControl::Next;
        let mut following = (at + 1..items.len()).take(REACH).take_while(|&next| is_straight(&items[next]));
        let user = following.find(|&next| (self.usages[next].reads | self.usages[next].writes) & bit(copy) != 0)?;
        let mut direct = items[user].instruction;
        match (direct.memory_base(), direct.memory_index()) {
            // As an index, `rbp` needs no byte for a displacement of 0.
            (base, index) if base == copy && index != Register::None && direct.memory_index_scale() == 1 => {
                direct.set_memory_base(index);
                direct.set_memory_index(Register::RBP);
            }
            (base, _) if base == copy => direct.set_memory_base(Register::RBP),
            (_, index) if index == copy => direct.set_memory_index(Register::RBP),
            _ => return None,
        }
        let Usage { reads, writes } = Usage::of(&direct, &mut self.factory);
        ((reads | (self.live[user + 1] & !writes)) & bit(copy) == 0).then_some(())?;
        self.replace(&mut items[user], direct)
    }
}

pub fn keep_in_frame_pointer(items: &mut [Item]) -> Result<(), String> {
    let mut factory = InstructionInfoFactory::new();
    let usages: Vec<Usage> = items.iter().map(|item| Usage::of(&item.instruction, &mut factory)).collect();
    let mut rewriter = Rewriter { encoder: Encoder::new(64), factory, live: live_before(items, &usages), usages };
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
            && (copy == Register::RSP || rewriter.bypass(copy, items, at).is_some())
        {
            items[at].kind = Kind::Removed;
        }
    }
    Ok(())
}
