//! Which general registers each instruction uses, and which may still be read after it.
//!
//! [`Liveness`] is asked only about a copy of the base and about the flag of an overflow check. Neither is ever an
//! argument or a result, so it takes a call and a return to read nothing.

use iced_x86::{FlowControl, Instruction, InstructionInfo, InstructionInfoFactory, OpAccess, Register};

use super::decode::{Item, Kind, find};

/// A set of general registers, one bit for each.
pub type Registers = u16;

pub fn bit(register: Register) -> Registers {
    if register.is_gpr() { 1 << register.full_register().number() } else { 0 }
}

/// Whether this is all or the low half of a register that the allocator gives out.
pub fn is_allocated(register: Register) -> bool {
    (register.is_gpr32() || register.is_gpr64()) && !matches!(register.full_register(), Register::RSP | Register::RBP)
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub reads: Registers,
    /// Those whose old values are lost.
    pub writes: Registers,
    /// Those that may hold something else afterwards.
    pub changes: Registers,
}

impl Usage {
    pub fn of(instruction: &Instruction, factory: &mut InstructionInfoFactory) -> Usage {
        Usage::from_info(instruction, factory.info(instruction))
    }

    pub fn from_info(instruction: &Instruction, info: &InstructionInfo) -> Usage {
        use Register::{R8, R9, R10, R11, RAX, RCX, RDI, RDX, RSI};
        let mut usage = Usage::default();
        if matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall) {
            usage.writes = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11].map(bit).iter().sum();
            usage.changes = usage.writes;
        }
        for used in info.used_registers() {
            // A write that may not happen keeps the old value, and so counts as a read.
            // Cranelift sets a byte only of a register whose other bytes it has no use for.
            let is_overwritten = used.access() == OpAccess::Write;
            *if is_overwritten { &mut usage.writes } else { &mut usage.reads } |= bit(used.register());
            if !matches!(used.access(), OpAccess::Read | OpAccess::CondRead) {
                usage.changes |= bit(used.register());
            }
        }
        usage
    }
}

/// The items that can run next.
pub fn successors(items: &[Item], at: usize) -> impl Iterator<Item = usize> {
    let (targets, falls): (&[u32], bool) = match (&items[at].kind, items[at].instruction.flow_control()) {
        (Kind::Jump(condition, target), _) => (std::slice::from_ref(target), condition.is_some()),
        // A jump through a table is followed by that table, and is taken to fall into it.
        (Kind::Table(entries), _) => (entries, false),
        (Kind::Data | Kind::TailCall, _) | (_, FlowControl::Return | FlowControl::Exception) => (&[], false),
        _ => (&[], true),
    };
    targets.iter().map(|&offset| find(items, offset)).chain(falls.then_some(at + 1))
}

/// This describes the items as Cranelift made them.
pub struct Liveness {
    usages: Vec<Usage>,
    live: Vec<Registers>,
}

impl Liveness {
    pub fn new(items: &[Item]) -> Liveness {
        let mut factory = InstructionInfoFactory::new();
        let usages: Vec<Usage> = items.iter().map(|item| Usage::of(&item.instruction, &mut factory)).collect();
        Liveness { live: live_before(items, &usages), usages }
    }

    pub fn mentions(&self, at: usize, register: Register) -> bool {
        (self.usages[at].reads | self.usages[at].writes) & bit(register) != 0
    }

    pub fn is_live_before(&self, at: usize, register: Register) -> bool {
        self.live[at] & bit(register) != 0
    }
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
