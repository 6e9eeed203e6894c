//! Sinks the stores of registers to the state as far as they will go.
//!
//! A register is dirty from its `Set` until it is stored. That happens on the way out of the
//! region, before a far call or a service that reads it, or on an edge into a join that does not carry it, and
//! there only if something may yet look at the state before the register is set again.

use mipsc_core::isa::{Reg, RegSet};

use crate::translate::ir::{BlockId, End, Failure, Function, Inst, Order, Target, Type, Value};
use crate::translate::planted::{Bug, planted};

/// Each dirty register with its value.
type Dirty = Vec<(Reg, Value)>;

/// For each block, the registers whose homes may be read from its start on.
fn observed(function: &Function, order: &Order, target: &Target) -> Vec<RegSet> {
    let summarise = |block: &crate::translate::ir::Block| {
        let (mut read, mut set) = (RegSet::EMPTY, RegSet::EMPTY);
        for &value in &block.insts {
            match function[value].inst {
                Inst::Set(register, _) => set.insert(register),
                Inst::Get(register) => read |= RegSet::of(&[register]) - set,
                Inst::Service { entry, number, .. } => read |= target.exchanged(entry, number).0 - set,
                Inst::FarCall { .. } | Inst::Guard(_, Failure::Leave(..)) => read |= RegSet::ALL - set,
                _ => {}
            }
        }
        (
            if matches!(block.end, End::Leave(..)) && !planted(Bug::WriteBack) {
                read | (RegSet::ALL - set)
            } else {
                read
            },
            set,
        )
    };
    let summaries: Vec<(RegSet, RegSet)> = function.blocks.iter().map(summarise).collect();
    let (mut observed, mut is_changing) = (vec![RegSet::EMPTY; function.blocks.len()], true);
    while std::mem::take(&mut is_changing) {
        for &block in order.blocks.iter().rev() {
            let after = function.blocks[block].end.successors().fold(RegSet::EMPTY, |all, next| all | observed[next]);
            let before = summaries[block].0 | (after - summaries[block].1);
            is_changing |= std::mem::replace(&mut observed[block], before) != before;
        }
    }
    observed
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
            Inst::FarCall { .. } => store(function, block, dirty.drain(..), address),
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
    let order = Order::new(function);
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
            End::Leave(..) => {}
            End::Goto(next, _) => {
                dirty.retain(|held| observed[next].contains(held.0) && !at_start[next].contains(held))
            }
            _ => continue,
        }
        store(function, block, dirty, address);
    }
}
