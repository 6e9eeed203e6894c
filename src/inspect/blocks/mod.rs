//! Basic blocks: runs of instructions that are entered only at the first and left only after the last.
//!
//! The translator and the warnings both start from these. `offset_table` makes an executable's addresses plain, and
//! `addresses` finds those that the program takes.

mod addresses;
mod offset_table;

use std::ops::Range;
use std::sync::Arc;

use mipsc_core::isa::{self, Alu, Condition, Op, Reg, RegSet, Source, Usage};
use mipsc_core::program::Program;
use mipsc_core::services;

use mipsc_assemble::Hints;

pub use addresses::Addresses;
pub use offset_table::OffsetTable;

/// Straight code is cut at this length, so that any routine can be split into regions.
const LONGEST_BLOCK: usize = 200;

/// How control leaves a block.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Ending {
    /// To the next address, or perhaps to a `target`.
    Branch {
        target: Option<u32>,
        may_fall: bool,
    },
    Call {
        target: u32,
    },
    /// `jalr`.
    IndirectCall,
    /// `jr`.
    Indirect(Reg),
    /// A block with no instructions that chooses a target for several `jr`s. In threaded code each of N
    /// handlers may jump to any other, and this makes 2N edges of what would be N².
    Table,
    /// The program exits, or goes where only the interpreter can follow.
    Out,
}

#[derive(Clone)]
pub struct Block {
    pub address: u32,
    /// Positions in the program's text, not counting a delay slot.
    pub words: Range<usize>,
    /// Whether the word after those is the last one's delay slot.
    pub has_slot: bool,
    /// The last instruction is left to the interpreter.
    pub is_stepped: bool,
    pub ending: Ending,
    /// The address after the block.
    pub next: u32,
    /// What it reads before writing, and what it writes.
    pub usage: Usage,
    /// For a jump or a call through a register: where it probably goes, likeliest first.
    pub targets: Arc<[u32]>,
    /// For a branch: where it was mostly seen to go.
    pub usual: Option<u32>,
    /// Whether it may well go to some other routine whose address the program takes.
    pub is_open: bool,
    /// Whether it may be a routine's return.
    pub may_return: bool,
    /// The [`Ending::Table`] that holds its targets, if it shares them.
    pub table: Option<usize>,
    /// The address of the words that it probably takes its target from.
    pub case_table: Option<u32>,
    /// For a call: whether control is expected to come back to `next`.
    pub continues: bool,
    /// For a call: where an exception that passes out of it goes.
    pub landing_pad: Option<u32>,
    /// Whether a correct program may well go on from it to a place that is not among its successors.
    pub may_stray: bool,
}

impl Block {
    /// The addresses that it may call.
    pub fn callees(&self) -> &[u32] {
        match &self.ending {
            Ending::Call { target } => std::slice::from_ref(target),
            Ending::IndirectCall => &self.targets,
            _ => &[],
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.ending, Ending::Call { .. } | Ending::IndirectCall)
    }

    pub fn size(&self) -> usize {
        self.words.len() + usize::from(self.has_slot)
    }
}

pub struct Blocks<'a> {
    pub program: &'a Program,
    pub ops: Vec<Op>,
    pub all: Vec<Block>,
    pub addresses: Addresses,
    pub offset_table: Option<OffsetTable>,
    /// The taken addresses that are not only the cases of a jump table, and so may be called through a pointer.
    pub callable: Vec<u32>,
    /// For each word, the block that starts there.
    starting: Vec<Option<u32>>,
}

/// The number of the service at the end of `ops`, if they set it to a constant.
pub fn service_number(ops: &[Op]) -> Option<u32> {
    last_constant(ops, Reg::V0)
}

/// What a register holds after `ops`, if they set it to a small constant.
pub fn last_constant(ops: &[Op], register: Reg) -> Option<u32> {
    match *ops.iter().rev().find(|op| op.usage().writes.contains(register))? {
        Op::Alu { op: Alu::Add | Alu::AddTrapping | Alu::Or, left: Reg::ZERO, right: Source::Imm(number), .. } => {
            Some(number)
        }
        _ => None,
    }
}

/// Whether `ops` end with an address of their own making in `$ra`, rather than a saved one.
fn sets_return_address(ops: &[Op]) -> bool {
    let last = ops.iter().rev().find(|op| op.usage().writes.contains(Reg::RA));
    matches!(last, Some(Op::Alu { right: Source::Imm(_), .. } | Op::Move { source: Source::Imm(_), .. }))
}

fn service_usage(number: Option<u32>) -> Usage {
    let Some(service) = number.and_then(services::find) else {
        return Usage { reads: RegSet::of(&[Reg::V0, Reg::A0]), writes: RegSet::EMPTY };
    };
    let is_inlined = matches!(service.number, services::RANDOM_INT | services::RANDOM_BELOW);
    let stream: RegSet = Reg::stream(0).filter(|_| is_inlined).into_iter().collect();
    // The library takes its arguments from their homes, and few of its functions take many.
    let reads = if service.is_for_library() { RegSet::EMPTY } else { service.reads };
    Usage { reads: reads | stream, writes: service.writes | stream }
}

/// What a register holds after `ops`, if they form an address in it.
fn last_address(ops: &[Op], register: Reg) -> Option<u32> {
    let position = ops.iter().rposition(|op| op.usage().writes.contains(register))?;
    match ops[position] {
        Op::Move { source: Source::Imm(bits), .. } => Some(bits),
        Op::Alu { op: Alu::Add, left, right: Source::Imm(low), .. } => {
            Some(last_address(&ops[..position], left)?.wrapping_add(low))
        }
        _ => None,
    }
}

impl<'a> Blocks<'a> {
    pub fn new(program: &'a Program, hints: &Hints) -> Blocks<'a> {
        let mut ops: Vec<Op> = program.text.iter().map(|word| isa::decode(word.bits, word.address)).collect();
        let offset_table = OffsetTable::resolve(program, hints, &mut ops);
        let addresses = match program.executable {
            Some(_) => Addresses::of_executable(program, hints, &ops, offset_table.as_ref()),
            None => Addresses::of_source(program, hints),
        };
        let mut blocks = Blocks {
            program,
            starting: vec![None; ops.len()],
            ops,
            all: Vec::new(),
            addresses,
            offset_table,
            callable: Vec::new(),
        };
        let leaders = blocks.leaders(hints);
        for start in (0..leaders.len()).filter(|&index| leaders[index]) {
            let end = (start + 1..leaders.len())
                .find(|&index| leaders[index] || blocks.ends_block(index - 1))
                .unwrap_or(leaders.len());
            blocks.make_call_direct(start..end);
            let mut block = blocks.block(start..end);
            block.landing_pad = hints.landing_pad_of(block.next.wrapping_sub(1)).filter(|_| block.is_call());
            blocks.starting[start] = Some(blocks.all.len() as u32);
            blocks.all.push(block);
        }
        blocks
    }

    /// Position-independent code calls through `$t9` even where it has just put a constant there.
    fn make_call_direct(&mut self, words: Range<usize>) {
        let last = words.end - 1;
        if let Op::JumpRegister { target: Reg::T9, link } = self.ops[last]
            && self.program.executable.is_some()
            && let Some(target) = last_address(&self.ops[words.start..last], Reg::T9)
            && self.addresses.functions.binary_search(&target).is_ok()
        {
            self.ops[last] = Op::Branch { condition: Condition::ALWAYS, target, link, likely: false };
        }
    }

    /// Whether a function of compiler output starts with a block.
    pub fn is_declared(&self, id: usize) -> bool {
        self.addresses.functions.binary_search(&self.all[id].address).is_ok()
    }

    /// The block that a call returns to, if it is expected to return.
    pub fn return_point(&self, id: usize) -> Option<usize> {
        self.at(self.all[id].next).filter(|_| self.all[id].continues)
    }

    pub fn landing_pad(&self, id: usize) -> Option<usize> {
        self.at(self.all[id].landing_pad?)
    }

    /// The block that starts at `address`.
    pub fn at(&self, address: u32) -> Option<usize> {
        Some(self.starting[self.program.index_of(address)?]? as usize)
    }

    /// The blocks that follow one in its own routine, taking a call that continues to return.
    pub fn successors(&self, id: usize) -> impl DoubleEndedIterator<Item = usize> {
        let block = &self.all[id];
        let (direct, cases): (_, &[u32]) = match block.ending {
            Ending::Branch { target, may_fall } => ([may_fall.then_some(block.next), target], &[]),
            Ending::Call { .. } | Ending::IndirectCall => {
                ([block.continues.then_some(block.next), block.landing_pad], &[])
            }
            Ending::Indirect(_) | Ending::Table | Ending::Out => ([None, None], &block.targets),
        };
        let addresses = direct.into_iter().flatten().chain(cases.iter().copied());
        addresses.filter_map(|address| self.at(address)).chain(block.table)
    }

    /// The blocks that one is expected to call.
    pub fn callees(&self, id: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.all[id].callees().iter().filter_map(|&address| self.at(address))
    }

    /// The blocks that a pointer may lead to.
    pub fn callable_blocks(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.callable.iter().filter_map(|&address| self.at(address))
    }

    pub fn is_compiler_output(&self, block: &Block) -> bool {
        self.program.is_compiler_output(block.words.end - 1)
    }

    /// Where each routine starts, for reports: whatever is called, and the start of each text segment.
    pub fn routine_starts(&self) -> Vec<u32> {
        let is_apart = |&id: &usize| {
            id == 0
                || self.program.is_startup(self.all[id - 1].address) != self.program.is_startup(self.all[id].address)
                || self.all[id - 1].next < self.all[id].address
        };
        let written = (0..self.all.len()).filter(|&id| self.all[id].ending != Ending::Table);
        let mut starts: Vec<u32> = written.filter(is_apart).map(|id| self.all[id].address).collect();
        starts.extend(self.all.iter().flat_map(Block::callees).copied().chain(self.program.symbol("main")));
        starts.extend(self.addresses.functions.iter().filter(|_| self.program.executable.is_some()));
        if self.all.iter().any(|block| block.ending == Ending::IndirectCall) {
            starts.extend(&self.callable);
        }
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// The block that holds the instruction at an address. A delay slot is held by the block of its jump.
    pub fn holding(&self, address: u32) -> Option<usize> {
        let index = self.program.index_of(address)?;
        let is_slot = self.program.delay_slots && index > 0 && self.ops[index - 1].has_delay_slot();
        self.starting[..=index - usize::from(is_slot)].iter().rev().find_map(|block| block.map(|block| block as usize))
    }

    /// Whether a function of an executable starts with a block, and finds the offset table from `$t9`.
    pub fn reads_own_address(&self, id: usize) -> bool {
        self.offset_table.as_ref().is_some_and(|table| table.users.binary_search(&self.all[id].address).is_ok())
    }

    /// Whether any valid instruction is of a kind that is left to the interpreter.
    pub fn needs_interpreter(&self) -> bool {
        self.all.iter().any(|block| block.is_stepped && !matches!(self.ops[block.words.end - 1], Op::Invalid(_)))
    }

    /// Whether a block returns to a frame that it has worked out, as the unwinder of exceptions does.
    pub fn unwinds(&self, block: &Block) -> bool {
        let moves_stack = |op: &Op| matches!(op, Op::Alu { dest: Reg::SP, left: Reg::SP, right: Source::Reg(_), .. });
        self.program.executable.is_some()
            && block.ending == Ending::Indirect(Reg::RA)
            && self.ops_of(block).iter().any(moves_stack)
    }

    /// A block's operations, with its delay slot.
    pub fn ops_of(&self, block: &Block) -> &[Op] {
        &self.ops[block.words.start..][..block.size()]
    }

    /// Whether a block ends with a call that is made only if a condition holds, such as `bgezal`.
    pub fn calls_conditionally(&self, block: &Block) -> bool {
        matches!(block.ending, Ending::Call { .. })
            && matches!(self.ops[block.words.end - 1], Op::Branch { condition, .. } if !condition.is_always())
    }

    /// Whether the next word of text lies directly after this one.
    fn is_followed(&self, index: usize) -> bool {
        let text = &self.program.text;
        text.get(index + 1).is_some_and(|next| next.address == text[index].address + 4)
    }

    fn ends_block(&self, index: usize) -> bool {
        let op = self.ops[index];
        op.has_delay_slot()
            || matches!(op, Op::Syscall | Op::ReturnFromException)
            || op.is_interpreted()
            || !self.is_followed(index)
    }

    /// For each word of text, whether a block starts there.
    fn leaders(&self, hints: &Hints) -> Vec<bool> {
        let program = self.program;
        let mut leaders: Vec<bool> =
            (0..self.ops.len()).map(|index| index % LONGEST_BLOCK == 0 || self.ends_block(index - 1)).collect();
        let mut addresses: Vec<u32> = program.symbols.iter().map(|symbol| symbol.address).collect();
        addresses.extend(
            self.addresses
                .taken
                .iter()
                .chain(&self.addresses.functions)
                .chain([&program.entry, &program.layout.handler]),
        );
        addresses.extend(hints.landing_pads.iter().map(|pad| pad.address));
        for (op, word) in self.ops.iter().zip(&program.text) {
            if let Op::Branch { target, .. } = op {
                addresses.push(*target);
            }
            // If this takes `$sp` off the stack, general code has to take over here.
            let is_step =
                matches!(op, Op::Alu { op: Alu::Add | Alu::AddTrapping, left: Reg::SP, right: Source::Imm(_), .. });
            if !is_step && op.usage().writes.contains(Reg::SP) {
                addresses.push(word.address);
            }
            if op.has_delay_slot() && program.delay_slots {
                addresses.push(word.address + 8);
            }
        }
        addresses.into_iter().filter_map(|address| program.index_of(address)).for_each(|index| leaders[index] = true);
        leaders
    }

    /// Whether a jump and its delay slot are of a rare kind that is left to the interpreter.
    fn has_odd_slot(&self, index: usize) -> bool {
        let is_odd_jump = match self.ops[index] {
            Op::Branch { likely, link, condition, .. } => likely || (link != Reg::ZERO && !condition.is_always()),
            Op::JumpRegister { target, link } => link == target,
            _ => return false,
        };
        self.program.delay_slots
            && (is_odd_jump
                || !self.is_followed(index)
                || self.ops[index + 1].has_delay_slot()
                || self.ops[index + 1].is_interpreted()
                || matches!(self.ops[index + 1], Op::Syscall | Op::ReturnFromException))
    }

    fn block(&self, words: Range<usize>) -> Block {
        let (last, text) = (words.end - 1, &self.program.text);
        let is_service = |number: &u32| self.ops[last] == Op::Syscall && self.program.rules().has_service(*number);
        let service = service_number(&self.ops[words.clone()]).filter(is_service);
        // A signal's handler is entered with every register in its home, and native code could not follow.
        let may_run_handler = self.ops[last] == Op::Syscall
            && self.program.executable.is_some()
            && service.is_none_or(services::may_run_handler);
        let is_stepped = self.has_odd_slot(last) || self.ops[last].is_interpreted() || may_run_handler;
        let has_slot = self.program.delay_slots && self.ops[last].has_delay_slot() && !is_stepped;
        let usage =
            self.ops[words.start..words.end + usize::from(has_slot)].iter().fold(Usage::default(), |all, op| {
                let usage = if *op == Op::Syscall { service_usage(service) } else { op.usage() };
                Usage { reads: all.reads | (usage.reads - all.writes), writes: all.writes | usage.writes }
            });
        let next = text[last].address.wrapping_add(if has_slot { 8 } else { 4 });
        // Some programs call by `la $ra, back` and a plain jump, with `back` just after it.
        let links_by_hand =
            self.addresses.taken.binary_search(&next).is_ok() && sets_return_address(&self.ops[words.clone()]);
        let ending = match self.ops[last] {
            // The interpreter mostly goes on as the instruction says, so what is live there is live here.
            Op::Branch { target, .. } if is_stepped => Ending::Branch { target: Some(target), may_fall: true },
            Op::JumpRegister { .. } | Op::Invalid(_) if is_stepped => Ending::Out,
            // A call of the next instruction is a way to learn its address.
            Op::Branch { condition, target, .. } if target == next && self.program.executable.is_some() => {
                Ending::Branch { target: Some(target), may_fall: !condition.is_always() }
            }
            Op::Branch { condition, target, link: Reg::ZERO, .. } if !(links_by_hand && condition.is_always()) => {
                Ending::Branch { target: Some(target), may_fall: !condition.is_always() }
            }
            Op::Branch { target, .. } => Ending::Call { target },
            Op::JumpRegister { target, link: Reg::ZERO } if !links_by_hand => Ending::Indirect(target),
            Op::JumpRegister { .. } => Ending::IndirectCall,
            Op::ReturnFromException => Ending::Out,
            Op::Syscall if service.is_some_and(services::is_exit) => Ending::Out,
            _ => Ending::Branch { target: None, may_fall: true },
        };
        Block {
            address: text[words.start].address,
            words,
            has_slot,
            is_stepped,
            ending,
            next,
            usage,
            targets: Arc::default(),
            usual: None,
            is_open: false,
            may_return: matches!(ending, Ending::Indirect(_)),
            table: None,
            case_table: None,
            continues: self.program.index_of(next).is_some() && self.addresses.functions.binary_search(&next).is_err(),
            landing_pad: None,
            may_stray: is_stepped && !matches!(self.ops[last], Op::Invalid(_)),
        }
    }
}
