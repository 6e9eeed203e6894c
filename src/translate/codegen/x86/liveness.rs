//! Which general registers each instruction uses, and which may still be read after it.

use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, OpAccess, Register};

use super::decode::{Item, Kind};

/// A set of general registers, one bit for each.
pub type Registers = u16;

pub fn bit(register: Register) -> Registers {
    if register.is_gpr() { 1 << register.full_register().number() } else { 0 }
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub reads: Registers,
    pub writes: Registers,
}

impl Usage {
    pub fn of(instruction: &Instruction, factory: &mut InstructionInfoFactory) -> Usage {
        use Register::{R12, R13, R14, R15, RAX, RBX, RDI, RSI};
        let mut usage = match instruction.flow_control() {
            // Every function that is called takes two arguments and gives one result.
            FlowControl::Call | FlowControl::IndirectCall => Usage { reads: bit(RDI) | bit(RSI), writes: bit(RAX) },
            FlowControl::Return => Usage { reads: [RAX, RBX, R12, R13, R14, R15].map(bit).iter().sum(), writes: 0 },
            _ => Usage::default(),
        };
        for used in factory.info(instruction).used_registers() {
            // A write that may not happen keeps the old value, and so counts as a read.
            *if used.access() == OpAccess::Write { &mut usage.writes } else { &mut usage.reads } |=
                bit(used.register());
        }
        usage
    }
}

/// The items that can run next.
fn successors(items: &[Item], at: usize) -> impl Iterator<Item = usize> {
    let (targets, falls): (&[u32], bool) = match (&items[at].kind, items[at].instruction.flow_control()) {
        (Kind::Jump(condition, target), _) => (std::slice::from_ref(target), condition.is_some()),
        // A jump through a table is followed by that table, and is taken to fall into it.
        (Kind::Table(entries), _) => (entries, false),
        (Kind::Data, _) | (_, FlowControl::Return | FlowControl::Exception) => (&[], false),
        _ => (&[], true),
    };
    let find = |&offset: &u32| items.partition_point(|item| item.position < offset);
    targets.iter().map(find).chain(falls.then_some(at + 1))
}

/// For each item, the registers that some path from its start reads before it writes them.
pub fn live_before(items: &[Item], usages: &[Usage]) -> Vec<Registers> {
    let edges: Vec<(usize, usize)> =
        (0..items.len()).flat_map(|at| successors(items, at).map(move |next| (at, next))).collect();
    let mut live: Vec<Registers> = usages.iter().map(|usage| usage.reads).collect();
    loop {
        let mut added = 0;
        for &(at, next) in edges.iter().rev() {
            let passed = live[next] & !usages[at].writes;
            added |= passed & !live[at];
            live[at] |= passed;
        }
        if added == 0 {
            return live;
        }
    }
}
