//! What each operation does.

use super::{control, float, slices};
use crate::dialect::Rules;
use crate::isa::{Accumulate, Address, Alu, Comparison, Condition, Op, Reg, Side, Source, Unary, Width};
use crate::machine::Machine;
use crate::memory::Memory;
use crate::stop::{Access, Fault, Stop};

#[derive(Clone, Copy)]
pub(super) enum Next {
    Fall,
    Jump(u32),
    /// Passes over the delay slot, as a "likely" branch does when it is not taken.
    SkipSlot,
}

fn value(memory: &Memory, source: Source) -> u32 {
    match source {
        Source::Reg(register) => memory.get(register),
        Source::Imm(constant) => constant,
    }
}

impl Memory {
    pub fn holds(&self, condition: Condition) -> bool {
        compare(condition.comparison, self.get(condition.left), value(self, condition.right))
    }

    /// FCSR, with its condition flags in their places.
    pub fn float_control(&self) -> u32 {
        float::read_control(self)
    }

    pub fn set_float_control(&mut self, value: u32) {
        float::write_control(self, value);
    }

    pub fn resolve(&self, address: Address) -> u32 {
        self.get(address.base).wrapping_add(value(self, address.offset))
    }
}

#[inline(always)]
pub(super) fn compare(comparison: Comparison, left: u32, right: u32) -> bool {
    match comparison {
        Comparison::Eq => left == right,
        Comparison::Ne => left != right,
        Comparison::Lt => (left as i32) < right as i32,
        Comparison::Ge => left as i32 >= right as i32,
        Comparison::Le => left as i32 <= right as i32,
        Comparison::Gt => left as i32 > right as i32,
        Comparison::Below => left < right,
        Comparison::NotBelow => left >= right,
    }
}

/// The result, or `None` on overflow.
#[inline(always)]
pub(super) fn alu(op: Alu, left: u32, right: u32) -> Option<u32> {
    Some(match op {
        Alu::Add => left.wrapping_add(right),
        Alu::AddTrapping => (left as i32).checked_add(right as i32)? as u32,
        Alu::Sub => left.wrapping_sub(right),
        Alu::SubTrapping => (left as i32).checked_sub(right as i32)? as u32,
        Alu::And => left & right,
        Alu::Or => left | right,
        Alu::Xor => left ^ right,
        Alu::Nor => !(left | right),
        Alu::Less => compare(Comparison::Lt, left, right).into(),
        Alu::LessUnsigned => (left < right).into(),
        Alu::ShiftLeft => left.wrapping_shl(right),
        Alu::ShiftRight => left.wrapping_shr(right),
        Alu::ShiftRightSigned => (left as i32).wrapping_shr(right) as u32,
        Alu::RotateRight => left.rotate_right(right % 32),
    })
}

fn unary(op: Unary, source: u32) -> u32 {
    match op {
        Unary::LeadingZeros => source.leading_zeros(),
        Unary::LeadingOnes => source.leading_ones(),
        Unary::ExtendByte => source as i8 as u32,
        Unary::ExtendHalf => source as i16 as u32,
        Unary::SwapBytesInHalves => source.swap_bytes().rotate_right(16),
    }
}

#[inline(always)]
pub(super) fn product(signed: bool, left: u32, right: u32) -> u64 {
    if signed { (i64::from(left as i32) * i64::from(right as i32)) as u64 } else { u64::from(left) * u64::from(right) }
}

fn divide(memory: &mut Memory, rules: &Rules, signed: bool, left: u32, right: u32) -> Result<(), Fault> {
    let (quotient, remainder) = match (left as i32, right as i32) {
        (_, 0) if rules.division_by_zero_faults => return Err(Fault::DivisionByZero),
        (_, 0) => return Ok(()),
        _ if !signed => (left / right, left % right),
        (i32::MIN, -1) if rules.overflowing_division_is_skipped => return Ok(()),
        (left, right) => (left.wrapping_div(right) as u32, left.wrapping_rem(right) as u32),
    };
    memory.set(Reg::LO, quotient);
    memory.set(Reg::HI, remainder);
    Ok(())
}

/// Runs an operation that needs only registers and goes on to the next; `None` for any other.
#[inline(always)]
pub(super) fn compute(memory: &mut Memory, rules: &Rules, op: &Op) -> Option<Result<(), Fault>> {
    match *op {
        Op::Nop => {}
        Op::Move { dest, source } => memory.set(dest, value(memory, source)),
        Op::MoveIf { dest, source, condition } => {
            memory.set(dest, memory.get(if memory.holds(condition) { source } else { dest }));
        }
        Op::Alu { op, dest, left, right } => match alu(op, memory.get(left), value(memory, right)) {
            Some(result) => memory.set(dest, result),
            None => return Some(Err(Fault::Overflow)),
        },
        Op::Unary { op, dest, source } => memory.set(dest, unary(op, memory.get(source))),
        Op::Extract { dest, source, position, mask } => memory.set(dest, memory.get(source) >> position & mask),
        Op::Insert { dest, source, position, mask } => {
            memory.set(dest, memory.get(dest) & !mask | memory.get(source) << position & mask);
        }
        Op::Multiply { signed, accumulate, dest, left, right } => {
            let product = product(signed, memory.get(left), memory.get(right));
            let sum = u64::from(memory.get(Reg::HI)) << 32 | u64::from(memory.get(Reg::LO));
            let result = match accumulate {
                Accumulate::Replace => product,
                Accumulate::Add => sum.wrapping_add(product),
                Accumulate::Subtract => sum.wrapping_sub(product),
            };
            memory.set(Reg::HI, (result >> 32) as u32);
            memory.set(Reg::LO, result as u32);
            memory.set(dest, result as u32);
        }
        Op::Divide { signed, left, right } => {
            return Some(divide(memory, rules, signed, memory.get(left), memory.get(right)));
        }
        Op::Float(format, op) => return Some(float::execute(memory, rules, format, op)),
        Op::ReadFloatControl { dest } => memory.set(dest, float::read_control(memory)),
        Op::WriteFloatControl { source } => float::write_control(memory, memory.get(source)),
        Op::Break if !rules.traps_are_ignored => return Some(Err(Fault::Break)),
        Op::Trap(condition) if !rules.traps_are_ignored && memory.holds(condition) => return Some(Err(Fault::Trap)),
        Op::Break | Op::Trap(_) => {}
        Op::WriteStatus { source } => {
            memory.set(Reg::STATUS, memory.get(source) & rules.status_bits_writable | rules.status_bits_fixed)
        }
        Op::RestoreStatus => {
            let status = memory.get(Reg::STATUS);
            memory.set(Reg::STATUS, status & !0xf | status >> 2 & 0xf);
        }
        Op::Invalid(why) => return Some(Err(Fault::Invalid(why))),
        Op::Load { .. }
        | Op::Store { .. }
        | Op::StoreConditional { .. }
        | Op::LoadPart { .. }
        | Op::StorePart { .. }
        | Op::Branch { .. }
        | Op::JumpRegister { .. }
        | Op::ReadControl { .. }
        | Op::WriteControl { .. }
        | Op::Syscall
        | Op::ReturnFromException => return None,
    }
    Some(Ok(()))
}

fn check_alignment(machine: &Machine, address: u32, width: Width, access: Access) -> Result<(), Fault> {
    let alignment = if width == Width::Double { machine.rules.double_alignment } else { width as u32 };
    // Compiler output is written for Linux, whose kernel completes a misaligned access.
    let program = machine.program;
    let is_completed = || program.index_of(machine.pc).is_some_and(|index| program.is_compiler_output(index));
    if address.is_multiple_of(alignment) || is_completed() {
        return Ok(());
    }
    Err(Fault::Unaligned { access, address, alignment })
}

fn load(machine: &mut Machine, address: u32, width: Width) -> Result<u64, Stop> {
    check_alignment(machine, address, width, Access::Load)?;
    let size = width as usize;
    if !machine.services.devices.hold(address) {
        return Ok(machine.memory.number(address, size)?);
    }
    let mut bytes = [0; 8];
    slices::load_device(machine, device_address(machine, address, size), &mut bytes[..size])?;
    Ok(u64::from_le_bytes(bytes))
}

/// The devices lay out their words as little-endian, whatever the program's order. The Lab Sim's registers, which
/// follow the first four words, are single bytes.
fn device_address(machine: &Machine, address: u32, size: usize) -> u32 {
    let is_mirrored = machine.memory.order.is_big() && address & 0xffff < 16 && address % 4 + size as u32 <= 4;
    if is_mirrored { (address | 3) + 1 - address % 4 - size as u32 } else { address }
}

/// Stores the low `size` bytes of a value.
fn store_number(machine: &mut Machine, address: u32, value: u64, size: usize) -> Result<(), Stop> {
    if machine.services.devices.hold(address) {
        slices::store_device(machine, device_address(machine, address, size), &value.to_le_bytes()[..size])
    } else {
        machine.write(address, &machine.memory.order.encode(value, size))
    }
}

fn store(machine: &mut Machine, address: u32, width: Width, source: Reg) -> Result<(), Stop> {
    check_alignment(machine, address, width, Access::Store)?;
    store_number(machine, address, machine.memory.get_long(source), width as usize)
}

/// For an unaligned access: its first address, its size, and the lowest bit of the register that it moves.
fn part(memory: &Memory, side: Side, address: u32) -> (u32, usize, u32) {
    let (start, size) = side.bytes(memory.order, address);
    (start, size as usize, if side == Side::Left { 32 - 8 * size } else { 0 })
}

/// Runs an operation, and says where control goes next. It leaves moving `pc` to [`advance`].
#[inline(always)]
pub(super) fn execute(machine: &mut Machine, op: Op) -> Result<Next, Stop> {
    if let Some(result) = compute(&mut machine.memory, &machine.rules, &op) {
        return result.map(|()| Next::Fall).map_err(Stop::Fault);
    }
    let at = op.address().map_or(0, |address| machine.memory.resolve(address));
    let return_address = machine.pc.wrapping_add(if machine.program.delay_slots { 8 } else { 4 });
    match op {
        Op::Load { width, signed, dest, .. } => match (width, signed, load(machine, at, width)?) {
            (Width::Double, _, bits) => machine.memory.set_long(dest, bits),
            (Width::Byte, true, bits) => machine.memory.set(dest, bits as i8 as u32),
            (Width::Half, true, bits) => machine.memory.set(dest, bits as i16 as u32),
            (_, _, bits) => machine.memory.set(dest, bits as u32),
        },
        Op::Store { width, source, .. } => store(machine, at, width, source)?,
        Op::StoreConditional { source, .. } => {
            store(machine, at, Width::Word, source)?;
            if machine.rules.sc_reports_success {
                machine.memory.set(source, 1);
            }
        }
        Op::LoadPart { side, dest, .. } => {
            let (start, size, position) = part(&machine.memory, side, at);
            let loaded = machine.memory.number(start, size)? as u32;
            let moved = u32::MAX >> (32 - 8 * size) << position;
            machine.memory.set(dest, machine.memory.get(dest) & !moved | loaded << position);
        }
        Op::StorePart { side, source, .. } => {
            let (start, size, position) = part(&machine.memory, side, at);
            store_number(machine, start, (machine.memory.get(source) >> position).into(), size)?;
        }
        Op::Branch { condition, target, link, likely } => {
            let is_taken = machine.memory.holds(condition);
            if is_taken || !machine.rules.links_only_when_taken {
                machine.memory.set(link, return_address);
            }
            return Ok(match (is_taken, likely && machine.program.delay_slots) {
                (true, _) => Next::Jump(target),
                (false, true) => Next::SkipSlot,
                (false, false) => Next::Fall,
            });
        }
        Op::JumpRegister { target, link } => {
            let target = machine.memory.get(target);
            machine.memory.set(link, return_address);
            return Ok(Next::Jump(target));
        }
        Op::ReturnFromException => {
            machine.memory.set(Reg::STATUS, machine.memory.get(Reg::STATUS) & !2);
            return Ok(Next::Jump(machine.memory.get(Reg::EPC)));
        }
        Op::ReadControl { dest, register } => {
            let value = control::read(machine, register)?;
            machine.memory.set(dest, value);
        }
        Op::WriteControl { source, register } => control::write(machine, register, machine.memory.get(source))?,
        Op::Syscall => machine.syscall()?,
        _ => unreachable!("`compute` runs every other operation"),
    }
    Ok(Next::Fall)
}

/// Moves `pc` on from `op`. If `op` is itself a jump in a delay slot, the earlier jump wins.
pub(super) fn advance(machine: &mut Machine, op: Op, next: Next) {
    let pc = machine.pc;
    machine.pc = match (machine.delayed_jump.take(), next) {
        (Some(target), _) => target,
        (None, Next::Fall) => pc.wrapping_add(4),
        (None, Next::SkipSlot) => pc.wrapping_add(8),
        (None, Next::Jump(target)) => {
            machine.memory.set(Reg::LAST_JUMP, pc);
            if machine.program.delay_slots && op.has_delay_slot() {
                machine.delayed_jump = Some(target);
                pc.wrapping_add(4)
            } else {
                target
            }
        }
    };
}
