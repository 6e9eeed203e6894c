//! What a call of each routine does to the registers: which it may read, which it may write, and which it preserves.
//!
//! What a routine may write is certain, and lets a caller keep every other register in a host register. What it may
//! read rests on jumps going where they are expected to, so exact code takes it only as advice.

use mipsc_core::isa::{Op, Reg, RegSet, Usage};
use mipsc_core::library::{self, SHORT_CUTS};
use mipsc_core::services;
use mipsc_inspect::blocks::{Block, Blocks, Ending, last_constant, service_number};
use mipsc_native::contract::{ARGUMENTS, JUMP_TARGET};
use rustc_hash::FxHashSet;

use super::frames::Frames;
use super::graph::Callee;
use super::routines::Routines;
use crate::translate::analysis::{Direction, Order, solve};
use crate::translate::ir::Style;

const fn integers(first: u8, last: u8) -> RegSet {
    RegSet::span(Reg(first), Reg(last))
}

/// The registers that the o32 convention has a function save before it uses them, other than `$sp` and `$gp`.
pub const CALLEE_SAVED: RegSet =
    integers(16, 23).union(RegSet::of(&[Reg::FP])).union(RegSet::span(Reg::float(20), Reg::float(31)));
/// The registers in which it returns results.
const RESULTS: RegSet = integers(2, 3).union(RegSet::span(Reg::float(0), Reg::float(3)));
/// gcc and clang return a vector or a complex integer of four words in `$a0` and `$a1` as well. Nothing in the code
/// proves that a function does not, so any function that writes them is taken to.
pub(super) const POSSIBLE_RESULTS: RegSet = RESULTS.union(integers(4, 5));
/// The registers in which it passes arguments, with the return address.
const PASSED: RegSet = integers(4, 7).union(RegSet::span(Reg::float(12), Reg::float(15))).union(RegSet::of(&[Reg::RA]));
/// The registers that it leaves undefined after a call.
pub const SCRATCH: RegSet = integers(1, 15)
    .union(integers(24, 27))
    .union(RegSet::span(Reg::RA, Reg::flag(7)))
    .union(RegSet::span(Reg::float(0), Reg::float(19)))
    .union(RegSet::of(&[JUMP_TARGET]));
/// Translated code keeps these for itself, in any routine.
const BOOKKEEPING: RegSet = RegSet::of(&[Reg::BUDGET, Reg::KERNEL_STEPS, Reg::LAST_JUMP, JUMP_TARGET]);

/// What a caller needs to know of one call.
#[derive(Clone, Copy)]
pub struct Summary {
    /// The registers whose values it needs.
    pub reads: RegSet,
    /// The registers whose homes it may change.
    pub writes: RegSet,
    /// Those of them that are sure to have their old values again when it returns.
    pub preserves: RegSet,
    /// The registers whose old values nothing can want after it.
    pub clobbers: RegSet,
}

pub struct Summaries<'a> {
    routines: &'a Routines<'a>,
    frames: Option<&'a Frames>,
    style: Style,
    /// For each block, all that it may read, and only what it is sure to write.
    pub(super) usages: Vec<Usage>,
    /// These four have an entry for each block, and then one for [`Callee::Pointer`].
    writes: Vec<RegSet>,
    /// The results that code which is not known may write as well.
    stray_writes: Vec<RegSet>,
    clobbers: Vec<RegSet>,
    live: Vec<RegSet>,
    /// By routine: the registers that are wanted after its return.
    returned: Vec<RegSet>,
    /// In compiler output: the registers that each function saves before it uses them.
    saved: RegSet,
}

fn streams() -> RegSet {
    (0..).map_while(Reg::stream).collect()
}

/// What the service at the end of `ops` may read, and what it may write.
fn service_usage(ops: &[Op]) -> Usage {
    let number = service_number(ops);
    services::possible(number).fold(Usage { reads: RegSet::of(&[Reg::V0]), writes: RegSet::EMPTY }, |all, service| {
        let state = if services::RANDOM.contains(&service.number) { streams() } else { RegSet::EMPTY };
        Usage { reads: all.reads | service.reads | state, writes: all.writes | service.writes | state }
    })
}

pub(super) fn is_library_call(blocks: &Blocks, block: &Block) -> bool {
    let ops = blocks.ops_of(block);
    ops.last() == Some(&Op::Syscall)
        && service_number(ops).and_then(services::find).is_some_and(|it| it.is_for_library())
}

/// A call of the library, which has no use for the registers past the last argument that it is known to take.
fn library_usage(ops: &[Op]) -> Usage {
    let name = || library::name_of(service_number(ops)?, last_constant(ops, Reg::V1)?);
    let arguments = name().and_then(library::short_cut_for).map_or(4, |position| SHORT_CUTS[position].arguments);
    let unread: RegSet = (arguments..4).map(|position| Reg(Reg::A0.0 + position as u8)).collect();
    Usage { reads: service_usage(ops).reads - unread, ..service_usage(ops) }
}

fn certain_usage(blocks: &Blocks, block: &Block, style: Style) -> Usage {
    if block.ending == Ending::Table {
        return Usage {
            reads: block.usage.reads | if block.may_stray { PASSED } else { RegSet::EMPTY },
            ..block.usage
        };
    }
    let ops = blocks.ops_of(block);
    let is_conventional = style == Style::Conventional;
    let usage = ops.iter().fold(Usage::default(), |all, &op| {
        let Usage { reads, writes } = match op {
            Op::Syscall if is_conventional && is_library_call(blocks, block) => library_usage(ops),
            // A service may leave the register for its result as it was.
            Op::Syscall => Usage { reads: service_usage(ops).reads | service_usage(ops).writes, ..Usage::default() },
            // Dividing by zero leaves HI and LO as they were, and a call that is not made may not link.
            Op::Divide { .. } if !is_conventional => Usage { writes: RegSet::EMPTY, ..op.usage() },
            Op::Branch { condition, .. } if !condition.is_always() => Usage { writes: RegSet::EMPTY, ..op.usage() },
            _ => op.usage(),
        };
        Usage { reads: all.reads | (reads - all.writes), writes: all.writes | writes }
    });
    // Code that is not known may read any argument. Whatever the function itself has written goes to it in any case.
    let unknown = if block.may_stray { PASSED - usage.writes } else { RegSet::EMPTY };
    // A branch that the interpreter runs may pass over its delay slot, so what that writes may be wanted too.
    let slot = blocks
        .ops
        .get(block.words.end)
        .filter(|_| block.is_stepped && ops.last().is_some_and(|op| op.has_delay_slot()));
    let of_slot = slot.map_or(RegSet::EMPTY, |slot| (slot.usage().reads | slot.usage().writes) - usage.writes);
    Usage {
        reads: usage.reads | unknown | of_slot,
        writes: usage.writes | block.table.map(|_| JUMP_TARGET).into_iter().collect(),
    }
}

fn possible_writes(blocks: &Blocks, block: &Block) -> RegSet {
    let ops = blocks.ops_of(block);
    block.usage.writes | if ops.last() == Some(&Op::Syscall) { service_usage(ops).writes } else { RegSet::EMPTY }
}

/// For each node of a graph, its own set and those of all that it leads to.
fn spread(own: Vec<RegSet>, next: &[Vec<usize>]) -> Vec<RegSet> {
    let order = Order::new(own.len(), 0..own.len(), |id| next[id].iter().copied());
    solve(&order, Direction::Backward, RegSet::EMPTY, |id, sets| {
        next[id].iter().fold(own[id], |all, &other| all | sets[other])
    })
}

/// The registers that some function of a compiler's uses and never saves. GNU C can keep a global variable in one.
fn global_registers(routines: &Routines) -> RegSet {
    let blocks = routines.blocks;
    let count = blocks.all.len();
    let next: Vec<Vec<usize>> = (0..count).map(|id| blocks.successors(id).collect()).collect();
    // `setjmp`, `longjmp` and their kin move all of these registers to or from a buffer.
    let switches_context = |id: &usize| {
        let is_sign = |op: &Op| matches!(op, Op::Load { dest: Reg::SP, address, .. } | Op::Store { source: Reg::RA, address, .. } if !matches!(address.base, Reg::SP | Reg::FP));
        blocks.program.executable.is_some() && blocks.ops_of(&blocks.all[*id]).iter().any(is_sign)
    };
    let switchers: FxHashSet<usize> = (0..count).filter(switches_context).map(|id| routines.owner[id]).collect();
    let is_own =
        |id: usize| !blocks.program.is_library(blocks.all[id].address) && !switchers.contains(&routines.owner[id]);
    let used_by =
        |id: usize| if is_own(id) { blocks.all[id].usage.reads | blocks.all[id].usage.writes } else { RegSet::EMPTY };
    let saved_by = |block: &Block| {
        let is_save = |op: &&Op| matches!(op, Op::Store { address, .. } if matches!(address.base, Reg::SP | Reg::FP));
        blocks.ops_of(block).iter().filter(is_save).fold(RegSet::EMPTY, |all, op| all | op.usage().reads)
    };
    let used = spread((0..count).map(used_by).collect(), &next);
    let saved = spread(blocks.all.iter().map(saved_by).collect(), &next);
    let functions = (0..count).flat_map(|id| blocks.callees(id)).chain(blocks.callable_blocks());
    let functions = functions.filter(|&entry| !routines.saves_context(entry));
    functions.fold(RegSet::EMPTY, |all, entry| all | (used[entry] - saved[entry]))
}

impl<'a> Summaries<'a> {
    pub fn new(routines: &'a Routines<'a>, frames: Option<&'a Frames>, style: Style) -> Summaries<'a> {
        let blocks = routines.blocks;
        let usages = blocks.all.iter().map(|block| certain_usage(blocks, block, style)).collect();
        let mut summaries = Summaries {
            routines,
            frames,
            style,
            usages,
            writes: Vec::new(),
            stray_writes: Vec::new(),
            clobbers: Vec::new(),
            live: Vec::new(),
            returned: Vec::new(),
            saved: RegSet::EMPTY,
        };
        summaries.find_writes();
        if style == Style::Conventional {
            summaries.find_clobbers();
            summaries.saved = CALLEE_SAVED - global_registers(routines);
        }
        summaries.find_liveness();
        summaries
    }

    fn position(&self, callee: Callee) -> usize {
        if let Callee::Block(block) = callee { block } else { self.routines.blocks.all.len() }
    }

    /// What a block may call, or jump to through the runtime's table.
    fn callees(&self, id: usize) -> impl DoubleEndedIterator<Item = Callee> {
        let blocks = self.routines.blocks;
        blocks.callees(id).map(Callee::Block).chain(blocks.all[id].is_open.then_some(Callee::Pointer))
    }

    fn find_writes(&mut self) {
        let blocks = self.routines.blocks;
        let pointer = blocks.all.len();
        let reached = |id: usize| blocks.successors(id).chain(self.callees(id).map(|callee| self.position(callee)));
        let mut next: Vec<Vec<usize>> = (0..pointer).map(|id| reached(id).collect()).collect();
        // Only optimistic code knows all that a pointer may lead to.
        next.push(blocks.callable_blocks().filter(|_| self.frames.is_some()).collect());
        let of_pointer = if self.frames.is_some() { RegSet::EMPTY } else { RegSet::ALL };
        self.writes =
            spread(blocks.all.iter().map(|block| possible_writes(blocks, block)).chain([of_pointer]).collect(), &next);
        let of_stray = |block: &Block| if block.may_stray { RESULTS } else { RegSet::EMPTY };
        self.stray_writes = spread(blocks.all.iter().map(of_stray).chain([RegSet::EMPTY]).collect(), &next);
    }

    /// A compiler may keep a value in a scratch register across a call of a function that it knows to leave that
    /// register alone, and may know that even of a call through a pointer. So this follows only the jumps and calls
    /// that it must have counted too.
    fn find_clobbers(&mut self) {
        let blocks = self.routines.blocks;
        let named = |id: usize| match blocks.all[id].ending {
            // A function that ends with a trap seems to fall into the next.
            Ending::Branch { target, .. } => blocks
                .successors(id)
                .filter(|&next| !blocks.is_declared(next) || Some(blocks.all[next].address) == target)
                .collect(),
            Ending::Call { .. } => blocks.successors(id).chain(blocks.callees(id)).collect(),
            Ending::IndirectCall => blocks.successors(id).collect(),
            Ending::Indirect(_) | Ending::Table | Ending::Out => Vec::new(),
        };
        let next: Vec<Vec<usize>> = (0..blocks.all.len()).map(named).chain([Vec::new()]).collect();
        let own = |block: &Block| if is_library_call(blocks, block) { SCRATCH } else { block.usage.writes & SCRATCH };
        self.clobbers = spread(blocks.all.iter().map(own).chain([RegSet::EMPTY]).collect(), &next);
    }

    /// The summary of a call, given what is live at each routine's start and what is wanted after its return.
    fn summary_from(&self, callee: Callee, live: &[RegSet], returned: &[RegSet]) -> Summary {
        let at = self.position(callee);
        let writes = self.writes[at] | BOOKKEEPING;
        match self.frames {
            Some(frames) => {
                let frame = frames.summary(callee);
                // A floating-point register may be half of a double to its caller, so it goes through its home.
                let preserves = writes & frame.preserves & integers(0, 31);
                let reads = live[at] - ((frame.only_saves & integers(0, 31)) - returned[at]);
                Summary { reads, writes, preserves, clobbers: writes - preserves }
            }
            // A function reads the registers that it has to preserve only in order to save them.
            None if self.style == Style::Conventional => {
                // The C library's routines have conventions of their own among themselves.
                let blocks = self.routines.blocks;
                let is_library = blocks.all.get(at).is_some_and(|block| blocks.program.is_library(block.address));
                let saved = if is_library { RegSet::EMPTY } else { self.saved };
                Summary {
                    reads: live[at] - saved,
                    writes: writes | self.stray_writes[at],
                    preserves: writes & (saved | RegSet::of(&[Reg::SP, Reg::GP])),
                    clobbers: self.clobbers[at] | (writes & RESULTS) | RegSet::of(&[Reg::RA]),
                }
            }
            None => Summary { reads: live[at], writes, preserves: RegSet::EMPTY, clobbers: RegSet::EMPTY },
        }
    }

    /// Those of the registers that are live after a call which the callee has to supply.
    fn supplied(&self, summary: Summary, after: RegSet) -> RegSet {
        match self.style {
            Style::Exact => RegSet::EMPTY,
            Style::Conventional => after & POSSIBLE_RESULTS & summary.writes,
            Style::Optimistic => after & summary.clobbers,
        }
    }

    /// Solves for the live registers at each block and for the returned ones of each routine together, as each
    /// depends on the other. The second half of the unknowns holds the returned registers.
    fn find_liveness(&mut self) {
        let Routines { blocks, owner, .. } = self.routines;
        let pointer = blocks.all.len();
        let half = pointer + 1;
        let mut needs = vec![Vec::new(); 2 * half];
        // For each routine, the calls of it, and the routines whose returns it makes for them.
        let mut sites = vec![Vec::new(); half];
        let mut jumpers = vec![Vec::new(); half];
        for id in 0..pointer {
            needs[id].extend(blocks.successors(id).chain([half + owner[id]]));
            for at in self.callees(id).map(|callee| self.position(callee)) {
                needs[id].extend([at, half + at]);
                match blocks.all[id].is_call() {
                    true => sites[at].extend(blocks.successors(id)),
                    false => jumpers[at].push(owner[id]),
                }
            }
            blocks
                .successors(id)
                .filter(|&next| owner[next] != owner[id])
                .for_each(|next| jumpers[owner[next]].push(owner[id]));
        }
        for callable in blocks.callable_blocks() {
            needs[pointer].extend([callable, half + callable]);
            jumpers[owner[callable]].push(pointer);
        }
        for at in 0..half {
            needs[half + at].extend(sites[at].iter().copied().chain(jumpers[at].iter().map(|&jumper| half + jumper)));
        }
        let always = if self.style == Style::Conventional { RegSet::ALL - SCRATCH } else { RegSet::EMPTY };
        // The unwinder passes an exception to its landing pad in the registers for arguments.
        let unwinders: FxHashSet<usize> =
            (0..pointer).filter(|&id| blocks.unwinds(&blocks.all[id])).map(|id| owner[id]).collect();
        let order = Order::new(2 * half, 0..2 * half, |at| needs[at].iter().copied());
        let mut sets = solve(&order, Direction::Backward, RegSet::EMPTY, |at, sets| {
            let (live, returned) = sets.split_at(half);
            let summary = |callee| self.summary_from(callee, live, returned);
            if let Some(routine) = at.checked_sub(half) {
                let callee = if routine == pointer { Callee::Pointer } else { Callee::Block(routine) };
                let own = always | if unwinders.contains(&routine) { integers(4, 7) } else { RegSet::EMPTY };
                let wanted =
                    sites[routine].iter().fold(own, |all, &back| all | self.supplied(summary(callee), live[back]));
                return jumpers[routine].iter().fold(wanted, |all, &jumper| all | returned[jumper]);
            }
            if at == pointer {
                let reads =
                    |block| if self.frames.is_some() { summary(Callee::Block(block)).reads } else { live[block] };
                let all = blocks.callable_blocks().fold(RegSet::EMPTY, |all, block| all | reads(block));
                // An executable may have functions that have not been found.
                let all = all
                    | if blocks.program.executable.is_some() {
                        PASSED | RegSet::of(&[Reg::THREAD_POINTER])
                    } else {
                        RegSet::EMPTY
                    };
                // What else may seem live at a function's start is read only on paths that are never taken.
                return if self.style == Style::Conventional { (all - SCRATCH) | (all & PASSED) } else { all };
            }
            let block = &blocks.all[at];
            let next = blocks.successors(at).fold(RegSet::EMPTY, |all, next| all | live[next]);
            let mut after = if block.is_call() && !blocks.calls_conditionally(block) { RegSet::EMPTY } else { next };
            for callee in self.callees(at) {
                after |= if block.is_call() { summary(callee).before(next) } else { live[pointer] };
            }
            if block.may_return || (block.is_open && !block.is_call()) {
                after |= returned[owner[at]];
            }
            self.usages[at].reads | (after - self.usages[at].writes)
        });
        self.returned = sets.split_off(half);
        self.live = sets;
    }

    pub fn of(&self, callee: Callee) -> Summary {
        self.summary_from(callee, &self.live, &self.returned)
    }

    /// The registers whose values a jump to a function has to pass on.
    pub fn live_at(&self, callee: Callee) -> RegSet {
        self.live[self.position(callee)]
    }

    /// The registers that are wanted after the return of the routine that holds a block.
    pub fn returned_by(&self, block: usize) -> RegSet {
        self.returned[self.routines.owner[block]]
    }

    /// Those of [`ARGUMENTS`] that the function which starts at a block takes in host registers.
    pub fn parameters(&self, block: usize) -> RegSet {
        let always: &[Reg] = if self.frames.is_some() { &[Reg::SP] } else { &[Reg::SP, Reg::RA] };
        (self.of(Callee::Block(block)).reads | RegSet::of(always)) & RegSet::of(&ARGUMENTS)
    }
}

impl Summary {
    /// The registers that are live before the call, given those that are live after it.
    pub fn before(self, after: RegSet) -> RegSet {
        self.reads | (after - self.clobbers)
    }
}
