//! Takes Cranelift's code apart. Tables and constants lie among the instructions, so this follows the jumps
//! rather than reading from end to end.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, Encoder, FlowControl, Instruction, Mnemonic, OpKind, Register};

#[derive(Clone)]
pub enum Kind {
    /// An instruction that is copied. If it addresses something relative to its own end, this holds the
    /// position of the distance within it, and the offset that is addressed.
    Plain(Option<(usize, u32)>),
    /// An instruction that has been changed, with its new bytes.
    Encoded(Vec<u8>),
    /// A jump to an offset, with the processor's number for its condition.
    Jump(Option<u8>, u32),
    /// Offsets, stored as distances from the table's start.
    Table(Vec<u32>),
    /// A jump to another function.
    TailCall,
    Data,
    Removed,
}

#[derive(Clone)]
pub struct Item {
    /// Where it is in Cranelift's code.
    pub bytes: Range<u32>,
    /// The offset that jumps know it by. That is the start of `bytes`, unless the item is a copy.
    pub position: u32,
    pub kind: Kind,
    pub instruction: Instruction,
    /// Whether a jump or a table leads here.
    pub is_target: bool,
}

impl Item {
    fn new(bytes: Range<u32>, kind: Kind, instruction: Instruction) -> Item {
        Item { position: bytes.start, bytes, kind, instruction, is_target: false }
    }

    pub fn replace(&mut self, instruction: Instruction) -> Result<(), String> {
        let bytes = ENCODER.with_borrow_mut(|encoder| {
            let encoded = encoder.encode(&instruction, instruction.ip());
            let bytes = encoder.take_buffer();
            encoded.map(|_| bytes).map_err(|error| error.to_string())
        })?;
        self.kind = Kind::Encoded(bytes);
        self.instruction = instruction;
        Ok(())
    }
}

thread_local! {
    static ENCODER: RefCell<Encoder> = RefCell::new(Encoder::new(64));
}

/// The position of the item that starts at an offset.
pub fn find(items: &[Item], offset: u32) -> usize {
    items.partition_point(|item| item.position < offset)
}

/// The destination and the source of a move between registers.
pub fn moved(item: &Item) -> Option<(Register, Register)> {
    let instruction = &item.instruction;
    let is_move = instruction.mnemonic() == Mnemonic::Mov && instruction.op_kinds().all(|it| it == OpKind::Register);
    is_move.then(|| (instruction.op0_register(), instruction.op1_register()))
}

/// The items cover the whole of the code, in order.
pub fn decode(code: &[u8], spans: &[Range<u32>]) -> Result<Vec<Item>, String> {
    let (mut decoder, mut found) = (Decoder::new(64, code, DecoderOptions::NONE), BTreeMap::new());
    let (mut targets, mut done) = (vec![0], 0);
    while let Some(mut offset) = targets.get(done).copied() {
        done += 1;
        let mut follows_epilogue = false;
        // The latest address that the code has formed of itself, which for a jump through a table is the table's.
        let mut formed = None;
        while !found.contains_key(&offset) {
            decoder.set_position(offset as usize).map_err(|error| error.to_string())?;
            decoder.set_ip(offset.into());
            let instruction = decoder.decode();
            let (end, flow) = (instruction.next_ip32(), instruction.flow_control());
            let kind = match flow {
                _ if instruction.is_invalid() => return Err(format!("no instruction at {offset}")),
                FlowControl::UnconditionalBranch | FlowControl::IndirectBranch if follows_epilogue => Kind::TailCall,
                FlowControl::UnconditionalBranch => Kind::Jump(None, instruction.near_branch_target() as u32),
                FlowControl::ConditionalBranch => {
                    let opcode = code[end as usize - if instruction.is_jcc_short() { 2 } else { 5 }];
                    Kind::Jump(Some(opcode & 0xf), instruction.near_branch_target() as u32)
                }
                _ => Kind::Plain(instruction.is_ip_rel_memory_operand().then(|| {
                    (
                        decoder.get_constant_offsets(&instruction).displacement_offset(),
                        instruction.ip_rel_memory_address() as u32,
                    )
                })),
            };
            if let Kind::Jump(_, target) = kind {
                targets.push(target);
            }
            if let Kind::Plain(Some((_, address))) = kind {
                formed = Some(address);
            }
            found.insert(offset, Item::new(offset..end, kind, instruction));
            match flow {
                FlowControl::IndirectBranch if follows_epilogue => break,
                FlowControl::IndirectBranch if formed != Some(end) => {
                    return Err("a jump table is not after its jump".to_owned());
                }
                FlowControl::UnconditionalBranch | FlowControl::Return | FlowControl::Exception => break,
                FlowControl::IndirectBranch => {
                    let span = spans
                        .get(spans.partition_point(|span| span.end <= offset))
                        .filter(|span| span.contains(&offset));
                    let bytes = end..span.ok_or("a jump table has no end")?.end;
                    let distances = code[end as usize..bytes.end as usize].as_chunks().0.iter();
                    let entries: Vec<u32> =
                        distances.map(|&bytes| end.wrapping_add(u32::from_le_bytes(bytes))).collect();
                    targets.extend(&entries);
                    found.insert(end, Item::new(bytes, Kind::Table(entries), instruction));
                    break;
                }
                _ => offset = end,
            }
            follows_epilogue = instruction.mnemonic() == Mnemonic::Pop;
        }
    }
    targets.iter().for_each(|target| found.get_mut(target).into_iter().for_each(|item| item.is_target = true));
    let data = |bytes| Item::new(bytes, Kind::Data, Instruction::default());
    let (mut items, mut end) = (Vec::with_capacity(found.len() + 1), 0);
    for item in found.into_values() {
        items.extend((end < item.bytes.start).then(|| data(end..item.bytes.start)));
        end = item.bytes.end;
        items.push(item);
    }
    items.push(data(end..code.len() as u32));
    Ok(items)
}
