//! Moves the writes to the registers' homes as late as they will go, and so out of loops.
//!
//! ```text
//! b0:                   │ b0:
//!   goto b1(9)          │   goto b1(9)
//! b1(v1):               │ b1(v1):
//!   set $t0, v1         │   v2 = add v1, -1
//!   v2 = add v1, -1     │   branch v2, b2, b3
//!   set $t0, v2         │ b2:
//!   branch v2, b2, b3   │   goto b1(v2)
//! b2:                   │ b3:
//!   goto b1(v2)         │   set $t0, v2
//! b3:                   │   leave.jump 0x400000
//!   leave.jump 0x400000 │
//! ```
//!
//! A register is *dirty* from its `set` until its home is written. That is done on the way out of the function,
//! before a call or a service that needs it, and on an edge into a join that does not carry it. On such an edge it is
//! done only if the home may be *observed* before the register is set again.
//!
//! A join sets each register that it carries, which makes it dirty. In code with calls that would store a register
//! before each of them, however seldom it changed. So if most edges bring a register *clean*, with its value in its
//! home already, then the other edges store it, and it is clean after the join too.

use mipsc_core::isa::{Reg, RegSet};

use crate::translate::analysis::{Direction, Loops, Order, solve};
use crate::translate::ir::{BlockId, End, Failure, Function, Inst, Target, Type, Value};

/// How many times the choice of clean registers is revised, at most. Any choice gives right code.
const ROUNDS: usize = 3;

/// Registers, each with its value.
type Values = Vec<(Reg, Value)>;

/// The homes that an instruction may read, and the registers that it gives new values.
fn usage(function: &Function, target: &Target, value: Value) -> (RegSet, RegSet) {
    match function[value].inst {
        Inst::Get(register) => (RegSet::of(&[register]), RegSet::EMPTY),
        Inst::Set(register, _) => (RegSet::EMPTY, RegSet::of(&[register])),
        Inst::Service { entry, number, .. } => target.exchanged(entry, number, function[value].address),
        Inst::Call { site, .. } | Inst::Forget(site) => {
            (function.calls[site as usize].reads, function.calls[site as usize].writes)
        }
        Inst::Guard(_, Failure::Leave(..)) => (RegSet::ALL, RegSet::EMPTY),
        _ => (RegSet::EMPTY, RegSet::EMPTY),
    }
}

fn read_by_end(function: &Function, target: &Target, block: BlockId) -> RegSet {
    match function.blocks[block].end {
        End::Return(_) => function.returned,
        End::TailCall(site, _) => function.calls[site as usize].reads,
        // Optimistic code leaves only to end the run.
        End::Leave(..) if !target.is_optimistic() => RegSet::ALL,
        _ => RegSet::EMPTY,
    }
}

/// For each block, the registers whose homes may be read from its start on.
fn observed(function: &Function, order: &Order, target: &Target) -> Vec<RegSet> {
    let mut summaries = vec![(RegSet::EMPTY, RegSet::EMPTY); function.blocks.len()];
    for &block in &order.blocks {
        let (read, set) = &mut summaries[block];
        for &value in &function.blocks[block].insts {
            let (reads, writes) = usage(function, target, value);
            *read |= reads - *set;
            *set |= writes;
        }
        *read |= read_by_end(function, target, block) - *set;
    }
    solve(order, Direction::Backward, RegSet::EMPTY, |block, observed| {
        let after = order.successors[block].iter().fold(RegSet::EMPTY, |all, &next| all | observed[next]);
        summaries[block].0 | (after - summaries[block].1)
    })
}

/// Deletes the `set`s that nothing observes. Doing so before the other passes leaves them much less to look at.
pub fn remove_unseen(function: &mut Function, target: &Target) {
    let order = function.order();
    let observed = observed(function, &order, target);
    for &block in &order.blocks {
        let mut seen = order.successors[block]
            .iter()
            .fold(read_by_end(function, target, block), |all, &next| all | observed[next]);
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.reverse();
        insts.retain(|&value| {
            let (reads, writes) = usage(function, target, value);
            let is_unseen = matches!(function[value].inst, Inst::Set(register, _) if !seen.contains(register));
            seen = (seen - writes) | reads;
            !is_unseen
        });
        insts.reverse();
        function.blocks[block].insts = insts;
    }
}

#[derive(Clone, Default)]
struct State {
    dirty: Values,
    /// What some of the homes are known to hold.
    clean: Values,
}

impl State {
    fn set(&mut self, register: Reg, value: Value) {
        self.dirty.retain(|held| held.0 != register);
        self.dirty.extend((!self.clean.contains(&(register, value))).then_some((register, value)));
    }

    fn note_home(&mut self, register: Reg, value: Value) {
        self.clean.retain(|held| held.0 != register);
        self.clean.push((register, value));
    }

    /// Follows an instruction, and gives the stores that have to come before it.
    fn step(&mut self, function: &Function, target: &Target, value: Value) -> Values {
        match function[value].inst {
            Inst::Set(register, new) => self.set(register, function.resolve(new)),
            Inst::Get(register) if self.dirty.iter().all(|held| held.0 != register) => self.note_home(register, value),
            inst @ (Inst::Service { .. } | Inst::Call { .. } | Inst::Forget(_)) => {
                let (reads, writes) = usage(function, target, value);
                let stores: Values = self.dirty.extract_if(.., |held| reads.contains(held.0)).collect();
                stores.iter().for_each(|&(register, stored)| self.note_home(register, stored));
                let unchanged = if let Inst::Call { site, .. } = inst {
                    function.calls[site as usize].leaves_homes
                } else {
                    RegSet::ALL - writes
                };
                self.dirty.retain(|held| !writes.contains(held.0));
                self.clean.retain(|held| unchanged.contains(held.0));
                return stores;
            }
            _ => {}
        }
        Values::new()
    }
}

fn store(function: &mut Function, block: BlockId, registers: impl IntoIterator<Item = (Reg, Value)>, address: u32) {
    for (register, value) in registers {
        function.append(block, Inst::Set(register, value), Type::I32, address);
    }
}

/// Takes the `set`s out of a block, and puts in the stores that its instructions need.
fn rewrite(function: &mut Function, target: &Target, block: BlockId, state: &mut State) {
    for value in std::mem::take(&mut function.blocks[block].insts) {
        if let Inst::Get(register) = function[value].inst
            && let Some(&(_, held)) = state.dirty.iter().find(|held| held.0 == register)
        {
            function[value].inst = Inst::Alias(held);
        }
        let stores = state.step(function, target, value);
        store(function, block, stores, function[value].address);
        match function[value].inst {
            Inst::Set(..) => continue,
            Inst::Guard(_, Failure::Leave(..)) => drop(function.flushes.insert(value, state.dirty.clone())),
            _ => {}
        }
        function.blocks[block].insts.push(value);
    }
}

/// The registers that a join sets first thing, to values that its edges could store as well.
fn restated(function: &Function, block: BlockId) -> Values {
    let set =
        |&value: &Value| if let Inst::Set(register, new) = function[value].inst { Some((register, new)) } else { None };
    let mut sets: Values = function.blocks[block].insts.iter().map_while(set).collect();
    sets.sort_by_key(|held| held.0);
    sets.dedup_by_key(|held| held.0);
    sets
}

/// What a value of a join is on one edge into it.
fn on_edge(function: &Function, before: BlockId, join: BlockId, (register, value): (Reg, Value)) -> (Reg, Value) {
    let position = function.blocks[join].parameters.iter().position(|&parameter| parameter == value);
    (register, function.resolve(position.map_or(value, |position| function.blocks[before].end.arguments()[position])))
}

/// Where each block starts, and which registers each join has clean.
struct Joins<'a> {
    order: &'a Order,
    clean: Vec<Values>,
    at_end: Vec<State>,
}

impl Joins<'_> {
    /// A value may stay dirty through a join where every edge agrees, but not round a loop.
    fn at_start(&self, block: BlockId) -> State {
        let mut state = State::default();
        if let ([first, others @ ..], false) = (&self.order.predecessors[block][..], self.order.is_header(block)) {
            state = self.at_end[*first].clone();
            // An edge may store what it has dirty, which would change the home.
            let edges = self.order.predecessors[block].iter().filter(|_| !others.is_empty());
            let stored: RegSet = edges.flat_map(|&before| &self.at_end[before].dirty).map(|held| held.0).collect();
            for other in others.iter().map(|&other| &self.at_end[other]) {
                state.clean.retain(|held| other.clean.contains(held) && !stored.contains(held.0));
                state.dirty.retain(|held| other.dirty.contains(held));
            }
        }
        for &(register, value) in &self.clean[block] {
            state.dirty.retain(|held| held.0 != register);
            state.note_home(register, value);
        }
        state
    }

    /// Gives up each register that most edges would have to store, and says whether there was any.
    fn revise(&mut self, function: &Function, block: BlockId) -> bool {
        let order = self.order;
        let is_usual = |&&before: &&BlockId| {
            !function.blocks[before].is_cold && (order.is_backward(before, block) || !order.is_header(block))
        };
        let edges: Vec<BlockId> = order.predecessors[block].iter().filter(is_usual).copied().collect();
        let is_mostly_dirty = |held: &mut (Reg, Value)| {
            let stores =
                |&&before: &&BlockId| !self.at_end[before].clean.contains(&on_edge(function, before, block, *held));
            2 * edges.iter().filter(stores).count() >= edges.len()
        };
        self.clean[block].extract_if(.., is_mostly_dirty).count() > 0
    }

    /// Starts with every register clean wherever a call may follow soon, which is anywhere but in a loop without one.
    fn choose(&mut self, function: &Function, target: &Target, loops: &Loops) {
        let order = self.order;
        let has_call = |block: &BlockId| {
            let mut insts = function.blocks[*block].insts.iter();
            !function.blocks[*block].is_cold && insts.any(|&value| function[value].inst.is_call())
        };
        let mut is_quiet = vec![false; function.blocks.len()];
        for body in loops.all.iter().map(|each| loops.body(each)) {
            if !is_quiet[body[0]] && !body.iter().any(has_call) {
                body.iter().for_each(|&block| is_quiet[block] = true);
            }
        }
        for &block in order.blocks.iter().filter(|&&block| order.predecessors[block].len() > 1 && !is_quiet[block]) {
            self.clean[block] = restated(function, block);
        }
        for _ in 0..ROUNDS {
            for &block in &order.blocks {
                if !order.is_header(block) {
                    self.revise(function, block);
                }
                let mut state = self.at_start(block);
                function.blocks[block].insts.iter().for_each(|&value| drop(state.step(function, target, value)));
                self.at_end[block] = state;
            }
            if order.headers().filter(|&header| self.revise(function, header)).count() == 0 {
                break;
            }
        }
    }
}

/// The registers that are last set to constants on the one path that leads to a block's end.
fn last_constants(function: &Function, order: &Order, block: BlockId) -> Values {
    let only_before = |&block: &BlockId| if let [only] = order.predecessors[block][..] { Some(only) } else { None };
    let path = std::iter::successors(Some(block), only_before);
    let (mut constants, mut seen) = (Values::new(), RegSet::EMPTY);
    for &value in path.flat_map(|block| function.blocks[block].insts.iter().rev()) {
        match function[value].inst {
            Inst::Set(register, new) if !seen.contains(register) => {
                seen.insert(register);
                constants.extend(function.bits(new).map(|_| (register, new)));
            }
            Inst::Service { .. } | Inst::Call { .. } => break,
            _ => {}
        }
    }
    constants
}

/// Where every way into a loop leaves one constant in a register, as `blt` does in `$at`, the header
/// sets it again. The edges then need not store it.
fn restate_constants(function: &mut Function, order: &Order) {
    for header in order.headers() {
        let arriving = order.predecessors[header].iter().map(|&before| last_constants(function, order, before));
        let shared = arriving.reduce(|all, more| all.into_iter().filter(|held| more.contains(held)).collect());
        for (register, constant) in shared.unwrap_or_default() {
            let set = function.define(Inst::Set(register, constant), Type::I32, function.blocks[header].address);
            function.blocks[header].insts.insert(0, set);
        }
    }
}

/// A function that saves a register and restores it, and never needs its own value in the home, can leave the home alone.
fn remove_restoring_stores(function: &mut Function, target: &Target, order: &Order) {
    let mut changed = RegSet::EMPTY;
    for value in function.insts_of(&order.blocks) {
        changed |= match function[value].inst {
            Inst::Set(register, stored) if function[function.resolve(stored)].inst == Inst::Get(register) => {
                RegSet::EMPTY
            }
            Inst::Call { site, .. } => RegSet::ALL - function.calls[site as usize].leaves_homes,
            _ => usage(function, target, value).1,
        };
    }
    let Function { blocks, values, .. } = function;
    for &block in &order.blocks {
        blocks[block].insts.retain(
            |value| !matches!(values[value.index()].inst, Inst::Set(register, _) if !changed.contains(register)),
        );
    }
}

pub fn sink(function: &mut Function, target: &Target) {
    let order = function.order();
    restate_constants(function, &order);
    let observed = observed(function, &order, target);
    let count = function.blocks.len();
    let mut joins = Joins { order: &order, clean: vec![Values::new(); count], at_end: vec![State::default(); count] };
    if function.insts_of(&order.blocks).any(|value| function[value].inst.is_call()) {
        joins.choose(function, target, &order.loops());
    }
    let mut dirty_at_start = vec![Values::new(); count];
    for &block in &order.blocks {
        let mut state = joins.at_start(block);
        dirty_at_start[block] = state.dirty.clone();
        rewrite(function, target, block, &mut state);
        joins.at_end[block] = state;
    }
    for &block in &order.blocks {
        let State { mut dirty, clean } = std::mem::take(&mut joins.at_end[block]);
        match function.blocks[block].end {
            End::Goto(next, _) => {
                let wanted: Values =
                    joins.clean[next].iter().map(|&held| on_edge(function, block, next, held)).collect();
                dirty.retain(|held| observed[next].contains(held.0) && !dirty_at_start[next].contains(held));
                dirty.retain(|held| wanted.iter().all(|other| other.0 != held.0));
                dirty.extend(wanted.into_iter().filter(|held| !clean.contains(held)));
            }
            End::Branch(..) | End::Switch(..) => continue,
            _ => dirty.retain(|held| read_by_end(function, target, block).contains(held.0)),
        }
        store(function, block, dirty, function.blocks[block].address);
    }
    remove_restoring_stores(function, target, &order);
}
