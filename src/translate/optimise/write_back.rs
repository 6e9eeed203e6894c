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
//! A register is *dirty* from its `set` until its home is written. That is done on the way out of the region,
//! before a far call, before a service that reads it, and on an edge into a join that does not carry it. On
//! such an edge it is done only if the home may be *observed* before the register is set again.

use mipsc_core::isa::{Reg, RegSet};

use crate::translate::analysis::{Direction, Order, solve};
use crate::translate::ir::{BlockId, End, Failure, Function, Inst, Target, Type, Value};

/// Each dirty register with its value.
type Dirty = Vec<(Reg, Value)>;

/// The homes that an instruction may read.
fn reads(function: &Function, target: &Target, value: Value) -> RegSet {
    match function[value].inst {
        Inst::Get(register) => RegSet::of(&[register]),
        Inst::Service { entry, number, .. } => target.exchanged(entry, number).0,
        Inst::FarCall { .. } | Inst::Guard(_, Failure::Leave(..)) => RegSet::ALL - function.unneeded,
        _ => RegSet::EMPTY,
    }
}

fn read_by_end(function: &Function, target: &Target, block: BlockId) -> RegSet {
    if target.shows_state(function, &function.blocks[block].end) {
        RegSet::ALL - function.unneeded
    } else {
        RegSet::EMPTY
    }
}

/// For each block, the registers whose homes may be read from its start on.
fn observed(function: &Function, order: &Order, target: &Target) -> Vec<RegSet> {
    let mut summaries = vec![(RegSet::EMPTY, RegSet::EMPTY); function.blocks.len()];
    for &block in &order.blocks {
        let (read, set) = &mut summaries[block];
        for &value in &function.blocks[block].insts {
            match function[value].inst {
                Inst::Set(register, _) => set.insert(register),
                _ => *read |= reads(function, target, value) - *set,
            }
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
            seen |= reads(function, target, value);
            let Inst::Set(register, _) = function[value].inst else { return true };
            let is_seen = seen.contains(register);
            seen.remove(register);
            is_seen
        });
        insts.reverse();
        function.blocks[block].insts = insts;
    }
}

fn store(function: &mut Function, block: BlockId, registers: impl IntoIterator<Item = (Reg, Value)>, address: u32) {
    for (register, value) in registers {
        function.append(block, Inst::Set(register, value), Type::I32, address);
    }
}

/// Takes the `Set`s out of a block, and gives what is dirty at its end.
fn pass_through(function: &mut Function, target: &Target, block: BlockId, mut dirty: Dirty) -> Dirty {
    for value in std::mem::take(&mut function.blocks[block].insts) {
        let address = function[value].address;
        match function[value].inst {
            Inst::Set(register, new) => {
                dirty.retain(|held| held.0 != register);
                dirty.push((register, new));
                continue;
            }
            Inst::Get(register) if let Some(&(_, held)) = dirty.iter().find(|held| held.0 == register) => {
                function[value].inst = Inst::Alias(held)
            }
            Inst::Service { entry, number, .. } => {
                let exchanged = target.exchanged(entry, number).0;
                store(function, block, dirty.extract_if(.., |held| exchanged.contains(held.0)), address);
            }
            Inst::FarCall { .. } => {
                let unneeded = function.unneeded;
                store(function, block, dirty.drain(..).filter(|held| !unneeded.contains(held.0)), address);
            }
            Inst::Guard(_, Failure::Leave(..)) => drop(function.flushes.insert(value, dirty.clone())),
            _ => {}
        }
        function.blocks[block].insts.push(value);
    }
    dirty
}

/// The registers that are last set to constants on the one path that leads to a block's end.
fn last_constants(function: &Function, order: &Order, block: BlockId) -> Dirty {
    let only_before = |&block: &BlockId| if let [only] = order.predecessors[block][..] { Some(only) } else { None };
    let path = std::iter::successors(Some(block), only_before);
    let (mut constants, mut seen) = (Dirty::new(), RegSet::EMPTY);
    for &value in path.flat_map(|block| function.blocks[block].insts.iter().rev()) {
        match function[value].inst {
            Inst::Set(register, new) if !seen.contains(register) => {
                seen.insert(register);
                constants.extend(function.bits(new).map(|_| (register, new)));
            }
            Inst::Service { .. } | Inst::FarCall { .. } => break,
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

pub fn sink(function: &mut Function, target: &Target) {
    let order = function.order();
    restate_constants(function, &order);
    let observed = observed(function, &order, target);
    let (mut at_start, mut at_end) =
        (vec![Dirty::new(); function.blocks.len()], vec![Dirty::new(); function.blocks.len()]);
    for &block in &order.blocks {
        // A value may stay dirty through a join where every edge agrees, but not round a loop.
        if let ([first, others @ ..], false) = (&order.predecessors[block][..], order.is_header(block)) {
            let is_shared = |held: &&(Reg, Value)| others.iter().all(|&other| at_end[other].contains(held));
            at_start[block] = at_end[*first].iter().filter(is_shared).copied().collect();
        }
        at_end[block] = pass_through(function, target, block, at_start[block].clone());
    }
    for &block in &order.blocks {
        let (mut dirty, address) = (std::mem::take(&mut at_end[block]), function.blocks[block].address);
        match function.blocks[block].end {
            End::Leave(..) => dirty.retain(|held| read_by_end(function, target, block).contains(held.0)),
            End::Goto(next, _) => {
                dirty.retain(|held| observed[next].contains(held.0) && !at_start[next].contains(held))
            }
            _ => continue,
        }
        store(function, block, dirty, address);
    }
}
