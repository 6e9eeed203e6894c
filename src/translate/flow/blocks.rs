//! Basic blocks: runs of instructions that are entered only at the first and left only after the last.

use std::ops::Range;
use std::sync::Arc;

use mipsc_core::isa::{self, Alu, Op, Reg, RegSet, Source, Usage};
use mipsc_core::program::Program;
use mipsc_core::services;
use mipsc_native::tiers::Jumps;

use mipsc_assemble::Assembly;

/// Straight code is cut at this length, so that any routine can be split into regions.
const LONGEST_BLOCK: usize = 200;

/// A call through a pointer is compared with at most this many of the targets that it was seen to have.
const MOST_SEEN_CALLEES: usize = 4;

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
    /// The program exits, or the last instruction is one for the interpreter.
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
    /// The text addresses that the program takes as values.
    pub taken: Vec<u32>,
    /// Those of them that are not only the cases of a jump table, and so may be called through a pointer.
    pub callable: Vec<u32>,
    /// Where the functions of compiler output start, in order. Hand-written code declares none.
    pub declared: Vec<u32>,
    /// For each word, the block that starts there.
    starting: Vec<Option<u32>>,
}

/// The number of the service at the end of `ops`, if they set it to a constant.
pub(super) fn service_number(ops: &[Op]) -> Option<u32> {
    last_constant(ops, Reg::V0)
}

/// What a register holds after `ops`, if they set it to a small constant.
pub(super) fn last_constant(ops: &[Op], register: Reg) -> Option<u32> {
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

/// A compiler gives every label but a function's a prefix that no name in C can have.
fn declared_functions(program: &Program) -> Vec<u32> {
    let is_local = |name: &str| name.starts_with(['$', '.']) || name.starts_with(|first: char| first.is_ascii_digit());
    let is_compiled = |&address: &u32| program.index_of(address).is_some_and(|index| program.is_compiler_output(index));
    let named = program.symbols.iter().filter(|symbol| !is_local(&symbol.name));
    let mut starts: Vec<u32> = named.map(|symbol| symbol.address).filter(is_compiled).collect();
    starts.dedup();
    starts
}

impl<'a> Blocks<'a> {
    pub fn new(assembly: &'a Assembly) -> Blocks<'a> {
        let program = &assembly.program;
        let ops: Vec<Op> = program.text.iter().map(|word| isa::decode(word.bits, word.address)).collect();
        let taken: Vec<u32> =
            assembly.taken_addresses.iter().copied().filter(|&address| program.index_of(address).is_some()).collect();
        let mut blocks = Blocks {
            program,
            starting: vec![None; ops.len()],
            ops,
            all: Vec::new(),
            taken,
            callable: Vec::new(),
            declared: declared_functions(program),
        };
        let leaders = blocks.leaders();
        for start in (0..leaders.len()).filter(|&index| leaders[index]) {
            let end = (start + 1..leaders.len())
                .find(|&index| leaders[index] || blocks.ends_block(index - 1))
                .unwrap_or(leaders.len());
            blocks.starting[start] = Some(blocks.all.len() as u32);
            blocks.all.push(blocks.block(start..end));
        }
        blocks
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
            Ending::Call { .. } | Ending::IndirectCall => ([block.continues.then_some(block.next), None], &[]),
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
        if self.all.iter().any(|block| block.ending == Ending::IndirectCall) {
            starts.extend(&self.callable);
        }
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// Improves the guesses about each branch and each call through a pointer from what the interpreter saw.
    pub fn learn_from(&mut self, jumps: &Jumps) {
        for block in self.all.iter_mut().filter(|block| block.ending != Ending::Table) {
            let last = block.next.wrapping_sub(4);
            let mut seen: Vec<(u32, u32)> =
                jumps.range((last, 0)..=(last, u32::MAX)).map(|(jump, &times)| (times, jump.1)).collect();
            seen.sort_unstable_by(|first, second| second.cmp(first));
            match (block.ending, &seen[..]) {
                (Ending::IndirectCall, _) => {
                    let called =
                        seen.iter().map(|target| target.1).filter(|target| self.callable.binary_search(target).is_ok());
                    let mut targets: Vec<u32> = called.take(MOST_SEEN_CALLEES).collect();
                    targets.extend(block.targets.iter().filter(|target| !targets.contains(target)).collect::<Vec<_>>());
                    block.targets = targets.into();
                }
                (Ending::Branch { .. }, &[(times @ 4.., usual), ref rest @ ..])
                    if rest.iter().all(|other| times > 2 * other.0) =>
                {
                    block.usual = Some(usual)
                }
                _ => {}
            }
        }
    }

    /// Whether any valid instruction is of a kind that is left to the interpreter.
    pub fn needs_interpreter(&self) -> bool {
        self.all.iter().any(|block| block.is_stepped && !matches!(self.ops[block.words.end - 1], Op::Invalid(_)))
    }

    /// A block's operations, with its delay slot.
    pub fn ops_of(&self, block: &Block) -> &[Op] {
        &self.ops[block.words.start..][..block.size()]
    }

    /// Whether a block ends with a call that is made only if a condition holds, such as `bgezal`.
    pub(super) fn calls_conditionally(&self, block: &Block) -> bool {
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
            || self.program.interprets(op)
            || !self.is_followed(index)
    }

    /// For each word of text, whether a block starts there.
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
                || self.program.interprets(self.ops[index + 1])
                || matches!(self.ops[index + 1], Op::Syscall | Op::ReturnFromException))
    }

    fn block(&self, words: Range<usize>) -> Block {
        let (last, text) = (words.end - 1, &self.program.text);
        let is_stepped = self.has_odd_slot(last) || self.program.interprets(self.ops[last]);
        let has_slot = self.program.delay_slots && self.ops[last].has_delay_slot() && !is_stepped;
        let service = service_number(&self.ops[words.clone()]);
        let usage =
            self.ops[words.start..words.end + usize::from(has_slot)].iter().fold(Usage::default(), |all, op| {
                let usage = if *op == Op::Syscall { service_usage(service) } else { op.usage() };
                Usage { reads: all.reads | (usage.reads - all.writes), writes: all.writes | usage.writes }
            });
        let next = text[last].address.wrapping_add(if has_slot { 8 } else { 4 });
        // Some programs call by `la $ra, back` and a plain jump, with `back` just after it.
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
            continues: self.program.index_of(next).is_some() && self.declared.binary_search(&next).is_err(),
        }
    }
}
