//! Drops instructions that their neighbours make needless.

use iced_x86::{Instruction, Mnemonic, OpKind, Register};

use super::decode::{Item, Kind};
use super::liveness::Liveness;

// The processor's numbers for the conditions of a jump.
const OVERFLOW: u8 = 0;
const NO_OVERFLOW: u8 = 1;
const ZERO: u8 = 4;
const NOT_ZERO: u8 = 5;

/// How far back to look for the instruction that set a register or the flags.
const REACH: usize = 6;

/// The register that is both operands of an instruction of this kind.
fn on_itself(instruction: &Instruction, mnemonic: Mnemonic) -> Option<Register> {
    let is_so = instruction.mnemonic() == mnemonic && instruction.op1_kind() == OpKind::Register;
    Some(instruction.op0_register()).filter(|&register| is_so && register == instruction.op1_register())
}

/// The positions of the instructions that always run just before this one, latest first.
fn before(items: &[Item], at: usize) -> impl Iterator<Item = usize> {
    let straight = (at.saturating_sub(REACH)..at).rev().take_while(|&earlier| !items[earlier + 1].is_target);
    straight.filter(|&earlier| !matches!(items[earlier].kind, Kind::Removed))
}

/// Whether an instruction is a move or a store that leaves a register and the flags alone.
fn spares(instruction: &Instruction, register: Register) -> bool {
    instruction.mnemonic() == Mnemonic::Mov && instruction.op0_register().full_register() != register.full_register()
}

/// `seto r; test r, r; jne` becomes `jo`, if nothing else reads the register.
fn fuse_overflow_check(items: &mut [Item], at: usize, liveness: &Liveness) -> Option<()> {
    let Kind::Jump(Some(condition @ (ZERO | NOT_ZERO)), target) = items[at].kind else { return None };
    let test = before(items, at).next()?;
    let flag = on_itself(&items[test].instruction, Mnemonic::Test)?;
    let set = before(items, test).find(|&earlier| !spares(&items[earlier].instruction, flag))?;
    (items[set].instruction.mnemonic() == Mnemonic::Seto && items[set].instruction.op0_register() == flag)
        .then_some(())?;
    let has_other_reader =
        (set + 1..test).any(|between| liveness.mentions(between, flag)) || liveness.is_live_before(at, flag);
    (!has_other_reader).then_some(())?;
    [set, test].into_iter().for_each(|needless| items[needless].kind = Kind::Removed);
    items[at].kind = Kind::Jump(Some(if condition == ZERO { NO_OVERFLOW } else { OVERFLOW }), target);
    Some(())
}

fn sets_zero_flag(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Add | Mnemonic::Sub | Mnemonic::And | Mnemonic::Or | Mnemonic::Xor)
}

/// After arithmetic, the flags already say whether its result is zero.
fn drop_test(items: &mut [Item], at: usize) -> Option<()> {
    let Kind::Jump(Some(ZERO | NOT_ZERO), _) = items[at].kind else { return None };
    let test = before(items, at).next()?;
    let (register, last) =
        (on_itself(&items[test].instruction, Mnemonic::Test)?, &items[before(items, test).next()?].instruction);
    (sets_zero_flag(last) && last.op0_register() == register).then(|| items[test].kind = Kind::Removed)
}

/// `mov eax, eax` clears the upper half of a register, which any write to its lower half has done already.
fn drop_widening(items: &mut [Item], at: usize) -> Option<()> {
    use Mnemonic::{Cmp, Imul, Lea, Mov, Movsx, Movzx, Test};
    let register = on_itself(&items[at].instruction, Mov).filter(|register| register.is_gpr32())?;
    let is_passive = |item: &Item| {
        matches!(item.kind, Kind::Jump(Some(_), _))
            || matches!(item.instruction.mnemonic(), Cmp | Test)
            || spares(&item.instruction, register)
    };
    let writer = &items[before(items, at).find(|&earlier| !is_passive(&items[earlier]))?].instruction;
    let is_select = (Mnemonic::Cmova..=Mnemonic::Cmovs).contains(&writer.mnemonic());
    let is_plain = sets_zero_flag(writer) || is_select || matches!(writer.mnemonic(), Imul | Lea | Mov | Movsx | Movzx);
    (is_plain && writer.op_count() > 1 && writer.op0_register() == register).then(|| items[at].kind = Kind::Removed)
}

pub fn simplify(items: &mut [Item], liveness: &Liveness) {
    for at in 0..items.len() {
        fuse_overflow_check(items, at, liveness).or_else(|| drop_test(items, at)).or_else(|| drop_widening(items, at));
    }
}
