//! Drops instructions that their neighbours make needless, and puts cheaper ones in the place of others.

use iced_x86::{Code, Instruction, Mnemonic, OpKind, Register};

use super::decode::{Item, Kind, moved};
use super::liveness::Liveness;

// The processor's numbers for the conditions of a jump.
const OVERFLOW: u8 = 0;
const NO_OVERFLOW: u8 = 1;
const NOT_BELOW: u8 = 3;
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

/// A loop's copy of a value is made by multiplying by 1. Cranelift never reads the flags that this sets.
fn copy_plainly(item: &mut Item) -> Option<()> {
    let mut instruction = item.instruction;
    let is_copy = instruction.mnemonic() == Mnemonic::Imul && instruction.try_immediate(2).ok()? == 1;
    (is_copy && matches!(item.kind, Kind::Plain(None))).then_some(())?;
    let code = match instruction.op0_register().size() {
        4 => Code::Mov_r32_rm32,
        8 => Code::Mov_r64_rm64,
        _ => return None,
    };
    instruction.set_code(code);
    item.replace(instruction).ok()
}

/// Where Cranelift makes an addition of a `lea`, it gives even the smallest constant four bytes.
fn shorten_constant(item: &mut Item) -> Option<()> {
    let old = item.instruction;
    (matches!(old.code(), Code::Add_rm32_imm32 | Code::Add_EAX_imm32) && old.op0_kind() == OpKind::Register)
        .then_some(())?;
    let small = i8::try_from(old.immediate32() as i32).ok()?;
    item.replace(Instruction::with2(Code::Add_rm32_imm8, old.op0_register(), i32::from(small)).ok()?).ok()
}

/// Cranelift clamps the index of a jump table by a conditional move, which the jump must then wait for. A branch to the
/// last entry takes it off that path.
///
/// ```text
/// mov    eax, 83            mov    eax, edx
/// mov    ecx, edx           mov    ecx, edx
/// cmp    ecx, eax           cmp    eax, 83
/// cmovb  eax, ecx           jae    table[83]
/// lea    rcx, table         …
/// movsxd rax, [rcx + 4 * rax]
/// add    rcx, rax
/// jmp    rcx
/// ```
fn branch_past_table(items: &mut [Item], at: usize) -> Option<()> {
    use Mnemonic::{Add, Cmovb, Cmp, Jmp, Lea, Mov, Movsxd};
    let Kind::Table(entries) = &items[at].kind else { return None };
    let (size, default) = (entries.len() as u32 - 1, *entries.last()?);
    let run = items.get_mut(at.checked_sub(8)?..at)?;
    let is_expected =
        run.iter().map(|item| item.instruction.mnemonic()).eq([Mov, Mov, Cmp, Cmovb, Lea, Movsxd, Add, Jmp]);
    (is_expected && run[1..].iter().all(|item| !item.is_target)).then_some(())?;
    let [limit, widening, test, clamp, _, load, ..] = run else { return None };
    let (clamped, (index, source)) = (limit.instruction.op0_register(), moved(widening)?);
    let operands = |item: &Item| (item.instruction.op0_register(), item.instruction.op1_register());
    let is_clamp = limit.instruction.try_immediate(1).ok()? == u64::from(size)
        && (operands(test), operands(clamp)) == ((index, clamped), (clamped, index))
        && load.instruction.memory_index() == clamped.full_register()
        && ![index, source].contains(&clamped);
    (is_clamp && clamped.is_gpr32()).then_some(())?;
    let compare = if i8::try_from(size).is_ok() { Code::Cmp_rm32_imm8 } else { Code::Cmp_rm32_imm32 };
    let [copy, compare] =
        [Instruction::with2(Code::Mov_r32_rm32, clamped, source), Instruction::with2(compare, clamped, size)];
    let (mut new_limit, mut new_test) = (limit.clone(), test.clone());
    new_limit.replace(copy.ok()?).and(new_test.replace(compare.ok()?)).ok()?;
    clamp.instruction = Instruction::with_branch(Code::Jae_rel32_64, default.into()).ok()?;
    clamp.kind = Kind::Jump(Some(NOT_BELOW), default);
    (*limit, *test) = (new_limit, new_test);
    Some(())
}

pub fn simplify(items: &mut [Item], liveness: &Liveness) {
    for at in 0..items.len() {
        fuse_overflow_check(items, at, liveness)
            .or_else(|| drop_test(items, at))
            .or_else(|| copy_plainly(&mut items[at]))
            .or_else(|| shorten_constant(&mut items[at]))
            .or_else(|| branch_past_table(items, at));
    }
}
