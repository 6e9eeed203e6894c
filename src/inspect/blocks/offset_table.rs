//! Takes the global offset table out of an executable's code, as the assembler does for source.
//!
//! Position-independent code finds each address in that table, which it reaches through `$gp`. In a statically linked
//! program the table never changes, and the convention says that a function is entered with its own address in `$t9`.
//! So all of these have constant results:
//!
//! ```text
//! f:  lui   $gp, 5
//!     addiu $gp, $gp, -1234
//!     addu  $gp, $gp, $t9         $gp = the table's pointer
//!     sw    $gp, 16($sp)
//!     lw    $t9, -32000($gp)      $t9 = g
//!     jalr  $t9
//!     lw    $gp, 16($sp)          $gp = the table's pointer
//! ```

use mipsc_assemble::Hints;
use mipsc_core::isa::{Address, Alu, Op, Reg, Source, Width};
use mipsc_core::program::{Area, Program};

/// How far past the start of its table a pointer lies.
const BIAS: u64 = 0x7ff0;
/// A compiler may put this many instructions between those that make the pointer.
const WIDEST_SETUP: usize = 24;

pub struct OffsetTable {
    area: Area,
    entries: Vec<u32>,
    /// A very large program has several tables, and this is the pointer of the first.
    pub pointer: u32,
    /// The addresses of the functions that start by finding the table.
    pub users: Vec<u32>,
}

/// The instructions that put the table's pointer in a register.
struct Setup {
    /// The positions of the first and of the last.
    first: usize,
    last: usize,
    register: Reg,
    pointer: u32,
}

fn constant(dest: Reg, bits: u32) -> Op {
    Op::Move { dest, source: Source::Imm(bits) }
}

fn writes_pointer(op: &Op) -> bool {
    op.usage().writes.contains(Reg::GP)
}

/// The offset of the word of the frame that an address names.
fn slot(address: Address) -> Option<Source> {
    matches!(address.base, Reg::SP | Reg::FP).then_some(address.offset)
}

impl OffsetTable {
    /// Rewrites the operations, if the program has a table.
    pub fn resolve(program: &Program, hints: &Hints, ops: &mut [Op]) -> Option<OffsetTable> {
        let area = hints.offset_table?;
        let entries = (area.start..area.end).step_by(4).map_while(|address| program.initial_word(address as u32));
        let pointer = program.layout.global_pointer;
        let mut table = OffsetTable { area, entries: entries.collect(), pointer, users: Vec::new() };
        let setups: Vec<Setup> = (0..ops.len()).filter_map(|first| table.setup_at(program, ops, first)).collect();
        // clang keeps the pointer in any register and has other uses for `$gp`. Without it, `$gp` never changes.
        let mut others = ops.iter().enumerate().filter(|(_, op)| writes_pointer(op) && !matches!(op, Op::Load { .. }));
        let is_in_setup = |index: usize| {
            setups.get(setups.partition_point(|setup| setup.last < index)).is_some_and(|setup| setup.first <= index)
        };
        let is_constant = setups.iter().all(|setup| setup.register == Reg::GP && setup.pointer == pointer)
            && others.all(|(index, _)| is_in_setup(index));
        for (number, setup) in setups.iter().enumerate() {
            ops[setup.last] = constant(setup.register, setup.pointer);
            let address = u64::from(program.text[setup.first].address);
            let next_function =
                hints.functions.get(hints.functions.partition_point(|function| function.start <= address));
            let next_function = next_function.and_then(|function| program.index_of(function.start as u32));
            let end = setups
                .get(number + 1)
                .map(|next| next.first)
                .into_iter()
                .chain(next_function)
                .fold(ops.len(), usize::min);
            if let Some(rest) = ops.get_mut(setup.last + 1..end).filter(|_| setup.register == Reg::GP) {
                table.resolve_uses(rest, setup.pointer, is_constant);
            }
        }
        Some(table)
    }

    /// What the table holds at an address.
    pub fn entry(&self, address: u32) -> Option<u32> {
        let offset = u64::from(address).checked_sub(self.area.start).filter(|offset| offset % 4 == 0)?;
        self.entries.get(offset as usize / 4).copied()
    }

    pub fn contains(&self, address: u32) -> bool {
        self.area.contains(address)
    }

    fn setup_at(&mut self, program: &Program, ops: &[Op], first: usize) -> Option<Setup> {
        let Op::Move { dest: register, source: Source::Imm(high) } = ops[first] else { return None };
        // Only a register that is kept for the purpose is sure to hold the pointer of some later table.
        let later = Area::new(self.area.start + BIAS, self.area.end + BIAS);
        let is_pointer = |bits: u32| bits == self.pointer || (register == Reg::GP && later.contains(bits));
        let next_use = |after: usize| {
            let is_use = |&index: &usize| (ops[index].usage().reads | ops[index].usage().writes).contains(register);
            let mut near = (after + 1..ops.len().min(after + WIDEST_SETUP))
                .take_while(|&index| index < first + 2 || !ops[index - 2].has_delay_slot());
            near.find(is_use)
        };
        let second = next_use(first)?;
        let Op::Alu { op: Alu::Add, dest, left, right: Source::Imm(low) } = ops[second] else { return None };
        (dest == register && left == register).then_some(())?;
        let sum = high.wrapping_add(low);
        if register == Reg::GP && is_pointer(sum) {
            return Some(Setup { first, last: second, register, pointer: sum });
        }
        // Otherwise the sum is the pointer's distance from the first instruction, whose address is in a register.
        let address = program.text[first].address;
        let pointer = Some(address.wrapping_add(sum)).filter(|&pointer| is_pointer(pointer))?;
        let last = next_use(second)?;
        let Op::Alu { op: Alu::Add, dest, left, right: Source::Reg(base @ (Reg::T9 | Reg::RA)) } = ops[last] else {
            return None;
        };
        self.users.extend((base == Reg::T9).then_some(address));
        (left == register).then_some(Setup { first, last, register: dest, pointer })
    }

    /// Rewrites the rest of a function, if all that it does to `$gp` is to get it back from the frame after calls.
    fn resolve_uses(&self, ops: &mut [Op], pointer: u32, is_constant: bool) {
        let saved = ops
            .iter()
            .find_map(|op| if let Op::Store { source: Reg::GP, address, .. } = *op { slot(address) } else { None });
        let restores = |op: &Op| matches!(*op, Op::Load { address, .. } if saved.is_some() && slot(address) == saved);
        if !ops.iter().filter(|op| writes_pointer(op)).all(restores) {
            return;
        }
        for op in ops {
            *op = match *op {
                Op::Load { dest: Reg::GP, .. } if is_constant => Op::Nop,
                Op::Load { dest: Reg::GP, .. } => constant(Reg::GP, pointer),
                Op::Load {
                    width: Width::Word,
                    dest,
                    address: Address { base: Reg::GP, offset: Source::Imm(offset) },
                    ..
                } if let Some(bits) = self.entry(pointer.wrapping_add(offset)) => constant(dest, bits),
                Op::Alu { op: Alu::Add, dest, left: Reg::GP, right: Source::Imm(offset) } => {
                    constant(dest, pointer.wrapping_add(offset))
                }
                Op::Alu { op: Alu::Add, dest, left, right: Source::Reg(Reg::GP) }
                | Op::Alu { op: Alu::Add, dest, left: Reg::GP, right: Source::Reg(left) } => {
                    Op::Alu { op: Alu::Add, dest, left, right: Source::Imm(pointer) }
                }
                other => other,
            };
        }
    }
}
