//! Basic blocks.

use std::ops::Range;

use mipsc_core::isa::{self, Alu, Op, Reg, RegSet, Source, Usage};
use mipsc_core::program::Program;
use mipsc_core::services;

use mipsc_assemble::Assembly;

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
    IndirectCall,
    Indirect(Reg),
    /// The program exits, or the last instruction is one for the interpreter.
    Out,
}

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
    /// How many backward branches span it.
    pub loop_depth: u32,
}

impl Block {
    pub fn size(&self) -> usize {
        self.words.len() + usize::from(self.has_slot)
    }
}

pub struct Blocks<'a> {
    pub program: &'a Program,
    pub ops: Vec<Op>,
    pub all: Vec<Block>,
    /// The text addresses that the program takes as values.
    pub taken: Vec<u32>,
    /// For each word, the block that starts there.
    starting: Vec<Option<u32>>,
}

/// The number of the service at the end of `ops`, if they set it to a constant.
fn service_number(ops: &[Op]) -> Option<u32> {
    match *ops.iter().rev().find(|op| op.usage().writes.contains(Reg::V0))? {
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
    Usage { reads: service.reads | stream, writes: service.writes | stream }
}

impl<'a> Blocks<'a> {
    pub fn new(assembly: &'a Assembly) -> Blocks<'a> {
        let program = &assembly.program;
        let ops: Vec<Op> = program.text.iter().map(|word| isa::decode(word.bits, word.address)).collect();
        let taken: Vec<u32> =
            assembly.taken_addresses.iter().copied().filter(|&address| program.index_of(address).is_some()).collect();
        let mut blocks = Blocks { program, starting: vec![None; ops.len()], ops, all: Vec::new(), taken };
        let leaders = blocks.leaders();
        for start in (0..leaders.len()).filter(|&index| leaders[index]) {
            let end = (start + 1..leaders.len())
                .find(|&index| leaders[index] || blocks.ends_block(index - 1))
                .unwrap_or(leaders.len());
            blocks.starting[start] = Some(blocks.all.len() as u32);
            blocks.all.push(blocks.block(start..end));
        }
        blocks.measure_loops();
        blocks
    }

    /// The block that starts at `address`.
    pub fn at(&self, address: u32) -> Option<usize> {
        Some(self.starting[self.program.index_of(address)?]? as usize)
    }

    fn is_followed(&self, index: usize) -> bool {
        let text = &self.program.text;
        text.get(index + 1).is_some_and(|next| next.address == text[index].address + 4)
    }

    fn ends_block(&self, index: usize) -> bool {
        let op = self.ops[index];
        op.has_delay_slot()
            || matches!(op, Op::Syscall | Op::ReturnFromException | Op::Invalid(_))
            || !self.is_followed(index)
    }

    fn leaders(&self) -> Vec<bool> {
        let program = self.program;
        let mut leaders: Vec<bool> =
            (0..self.ops.len()).map(|index| index % LONGEST_BLOCK == 0 || self.ends_block(index - 1)).collect();
        let mut addresses: Vec<u32> = program.symbols.iter().map(|symbol| symbol.address).collect();
        addresses.extend(self.taken.iter().chain([&program.entry, &program.layout.handler]));
        for (op, word) in self.ops.iter().zip(&program.text) {
            if let Op::Branch { target, .. } = op {
                addresses.push(*target);
            }
            // Specialised code leaves here if `$sp` goes astray.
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

    /// Whether a jump and its delay slot are too odd to translate.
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
                || matches!(self.ops[index + 1], Op::Syscall | Op::ReturnFromException | Op::Invalid(_)))
    }

    fn block(&self, words: Range<usize>) -> Block {
        let (last, text) = (words.end - 1, &self.program.text);
        let is_stepped = self.has_odd_slot(last) || matches!(self.ops[last], Op::Invalid(_));
        let has_slot = self.program.delay_slots && self.ops[last].has_delay_slot() && !is_stepped;
        let service = service_number(&self.ops[words.clone()]);
        let usage =
            self.ops[words.start..words.end + usize::from(has_slot)].iter().fold(Usage::default(), |all, op| {
                let usage = if *op == Op::Syscall { service_usage(service) } else { op.usage() };
                Usage { reads: all.reads | (usage.reads - all.writes), writes: all.writes | usage.writes }
            });
        let next = text[last].address.wrapping_add(if has_slot { 8 } else { 4 });
        // `la $ra, back` and a jump, with `back` just after it.
        let links_by_hand = self.taken.binary_search(&next).is_ok() && sets_return_address(&self.ops[words.clone()]);
        let ending = match self.ops[last] {
            _ if is_stepped => Ending::Out,
            Op::Branch { condition, target, link: Reg::ZERO, .. } if !(links_by_hand && condition.is_always()) => {
                Ending::Branch { target: Some(target), may_fall: !condition.is_always() }
            }
            Op::Branch { target, .. } => Ending::Call { target },
            Op::JumpRegister { target, link: Reg::ZERO } if !links_by_hand => Ending::Indirect(target),
            Op::JumpRegister { .. } => Ending::IndirectCall,
            Op::ReturnFromException => Ending::Out,
            Op::Syscall if matches!(service, Some(services::EXIT | services::EXIT_WITH_STATUS)) => Ending::Out,
            _ => Ending::Branch { target: None, may_fall: true },
        };
        Block { address: text[words.start].address, words, has_slot, is_stepped, ending, next, usage, loop_depth: 0 }
    }

    /// People and compilers write loops as backward branches, so the text tells the depth well enough.
    fn measure_loops(&mut self) {
        let mut last_branch_to = vec![None; self.all.len()];
        for (id, block) in self.all.iter().enumerate() {
            if let Ending::Branch { target: Some(target), .. } = block.ending
                && let Some(header) = self.at(target).filter(|&header| header <= id)
            {
                last_branch_to[header] = Some(id);
            }
        }
        let (mut closing, mut depth) = (vec![0; self.all.len()], 0);
        for (id, block) in self.all.iter_mut().enumerate() {
            if let Some(last) = last_branch_to[id] {
                closing[last] += 1;
                depth += 1;
            }
            block.loop_depth = depth;
            depth -= closing[id];
        }
    }
}
