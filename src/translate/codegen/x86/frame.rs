//! Frees `rbp` to hold the base of guest memory.
//!
//! Cranelift reserves `rbp` as the frame pointer, but reaches its frame through `rsp`. So the trampoline can point
//! `rbp` at the base, and every other function can leave it alone:
//!
//! ```text
//! push rbp
//! mov  rbp, rsp
//! sub  rsp, 16             sub  rsp, 24
//! …                        …
//! add  rsp, 16             add  rsp, 24
//! mov  rsp, rbp
//! pop  rbp
//! ret                      ret
//! ```

use iced_x86::{Code, FlowControl, Instruction, Mnemonic, Register};

use super::decode::{Item, Kind, moved};

fn is_on(item: &Item, mnemonic: Mnemonic, register: Register) -> bool {
    item.instruction.mnemonic() == mnemonic && item.instruction.op0_register() == register
}

/// The size of the frame, which the instruction after the frame pointer's makes room for.
fn frame_size(items: &[Item]) -> Option<u64> {
    is_on(&items[2], Mnemonic::Sub, Register::RSP).then(|| items[2].instruction.try_immediate(1).ok())?
}

/// The position of each `mov rsp, rbp`.
fn epilogues(items: &[Item]) -> Vec<usize> {
    (0..items.len()).filter(|&at| moved(&items[at]) == Some((Register::RSP, Register::RBP))).collect()
}

/// Checks that the frame pointer is only set, copied and restored, and that `rsp` needs no help from it.
pub fn check(items: &[Item]) -> Result<(), String> {
    let has_prologue = items.len() > 2
        && is_on(&items[0], Mnemonic::Push, Register::RBP)
        && moved(&items[1]) == Some((Register::RBP, Register::RSP));
    has_prologue.then_some(()).ok_or("a function does not start by setting the frame pointer")?;
    let size = frame_size(items);
    let epilogues = epilogues(items);
    for &at in &epilogues {
        let before = &items[at - 1];
        let frees_frame =
            is_on(before, Mnemonic::Add, Register::RSP) && before.instruction.try_immediate(1).ok() == size;
        let is_plain = (size.is_none() || (frees_frame && !items[at].is_target)) && !items[at + 1].is_target;
        let is_expected = is_plain && is_on(&items[at + 1], Mnemonic::Pop, Register::RBP);
        is_expected.then_some(()).ok_or("an epilogue needs the frame pointer")?;
    }
    let moves_stack = |item: &&Item| {
        matches!(item.instruction.mnemonic(), Mnemonic::Push | Mnemonic::Pop)
            || [Register::RSP, Register::RBP].contains(&item.instruction.op0_register())
                && item.instruction.mnemonic() != Mnemonic::Cmp
    };
    let expected = (1 + epilogues.len()) * (2 + usize::from(size.is_some()));
    (items.iter().filter(moves_stack).count() == expected).then_some(()).ok_or("the stack moves within a function")?;
    let uses_pointer =
        |item: &Item| [item.instruction.memory_base(), item.instruction.memory_index()].contains(&Register::RBP);
    (!items.iter().any(uses_pointer)).then_some(()).ok_or_else(|| "a frame is reached through its pointer".to_owned())
}

/// Makes the frame pointer take the function's first argument.
pub fn point_at_base(items: &mut [Item]) -> Result<(), String> {
    epilogues(items).into_iter().for_each(|at| items[at].kind = Kind::Removed);
    let mut instruction = items[1].instruction;
    instruction.set_op1_register(Register::RDI);
    items[1].replace(instruction)
}

/// Makes a function leave the frame pointer alone. The room that it took stays, if calls need the stack aligned.
pub fn drop_pointer(items: &mut [Item]) -> Result<(), String> {
    let size = frame_size(items);
    let is_call =
        |item: &Item| matches!(item.instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall);
    let room = size.or(items.iter().any(is_call).then_some(0)).map(|size| size as i32 + 8);
    let adjust = |item: &mut Item, [short, long]: [Code; 2]| {
        let Some(room) = room else {
            item.kind = Kind::Removed;
            return Ok(());
        };
        let code = if i8::try_from(room).is_ok() { short } else { long };
        item.replace(Instruction::with2(code, Register::RSP, room).map_err(|error| error.to_string())?)
    };
    for at in epilogues(items) {
        items[at - usize::from(size.is_some())..=at].iter_mut().for_each(|item| item.kind = Kind::Removed);
        adjust(&mut items[at + 1], [Code::Add_rm64_imm8, Code::Add_rm64_imm32])?;
    }
    items[1..2 + usize::from(size.is_some())].iter_mut().for_each(|item| item.kind = Kind::Removed);
    adjust(&mut items[0], [Code::Sub_rm64_imm8, Code::Sub_rm64_imm32])
}
