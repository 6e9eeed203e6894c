//! The handlers: one for each kind of cell, and one for each pair of the commonest kinds.

use super::super::execute::{alu, compare, product};
use super::super::float;
use super::super::observer::{Event, Interests};
use super::onward::Onward;
use super::{Cell, Context};
use crate::isa::{Alu, Comparison, FloatBinary, Op, Reg};
use crate::memory::{PAGE, PAGE_TABLE_OFFSET, READABLE, STATE_OFFSET, WRITABLE, host_address};
use crate::stop::Access;

/// Runs from a cell with some fuel, given the base of memory, and gives the fuel that remains. WebAssembly makes tail
/// calls only of functions with one result, so the cell at which the chain ends is left in the context.
pub(super) type Handler = unsafe fn(*const Cell, *mut u8, i64, &Context) -> i64;

/// Runs one cell as a delay slot, and says whether it could.
type Slot = unsafe fn(*const Cell, *mut u8, &Context) -> bool;

/// Declares [`Kind`] and the tables of handlers from one list.
macro_rules! kinds {
    (paired: $($paired:ident),+; alone: $($alone:ident),+) => {
        #[derive(Clone, Copy, PartialEq)]
        pub(super) enum Kind { $($paired,)+ $($alone),+ }

        const KINDS: &[Kind] = &[$(Kind::$paired,)+ $(Kind::$alone),+];
        const PAIRED: usize = [$(Kind::$paired),+].len();
        static SINGLES: &[Handler] = &[$(single::<{ Kind::$paired as usize }>,)+ $(single::<{ Kind::$alone as usize }>),+];
        static RECORDERS: &[Handler] = &[$(recorder::<{ Kind::$paired as usize }>,)+ $(recorder::<{ Kind::$alone as usize }>),+];
        static SLOTS: &[Slot] = &[$(slot::<{ Kind::$paired as usize }>,)+ $(slot::<{ Kind::$alone as usize }>),+];
        static PAIRS: [[Handler; PAIRED]; PAIRED] = [$(pairs_starting::<{ Kind::$paired as usize }>()),+];

        const fn pairs_starting<const FIRST: usize>() -> [Handler; PAIRED] {
            [$(pair::<FIRST, { Kind::$paired as usize }>),+]
        }
    };
}

kinds! {
    paired:
        Constant, AddConstant, AddTrappingConstant, Add, AddTrapping, SubTrapping, AndConstant, OrConstant,
        ShiftLeft, ShiftRight, Less, LessConstant, Multiply, LoadWord, LoadByte, LoadByteUnsigned, StoreWord,
        StoreByte, LoadBigWord, StoreBigWord, AddDouble, MulDouble, BranchEq, BranchNe, Jump, Call, JumpRegister;
    alone:
        Sub, And, Or, Xor, XorConstant, LessUnsigned, LessUnsignedConstant, ShiftRightSigned, Divide,
        LoadHalf, LoadHalfUnsigned, LoadDouble, StoreHalf, StoreDouble, LoadBigHalf, LoadBigHalfUnsigned,
        LoadBigDouble, StoreBigHalf, StoreBigDouble, SubDouble, LessDouble, BranchLt,
        BranchGe, BranchLe, BranchGt, TracedCall, TracedJumpRegister, Delayed, Compute, Other
}

/// The handler for a cell of kind `first` that is followed by one of kind `second`.
pub(super) fn choose(first: Kind, second: Kind, interests: Interests) -> Handler {
    if first.is_recorded(interests) {
        return RECORDERS[first as usize];
    }
    let paired = PAIRS.get(first as usize).and_then(|row| row.get(second as usize));
    *paired.filter(|_| !second.is_recorded(interests)).unwrap_or(&SINGLES[first as usize])
}

impl Kind {
    /// Which way it moves data, and how many words of memory it reaches.
    #[inline(always)]
    const fn access(self) -> Option<(Access, u32)> {
        use Kind::*;
        match self {
            LoadWord | LoadByte | LoadByteUnsigned | LoadHalf | LoadHalfUnsigned => Some((Access::Load, 1)),
            LoadBigWord | LoadBigHalf | LoadBigHalfUnsigned => Some((Access::Load, 1)),
            StoreWord | StoreByte | StoreHalf | StoreBigWord | StoreBigHalf => Some((Access::Store, 1)),
            LoadDouble | LoadBigDouble => Some((Access::Load, 2)),
            StoreDouble | StoreBigDouble => Some((Access::Store, 2)),
            _ => None,
        }
    }

    const fn is_jump(self) -> bool {
        use Kind::*;
        let is_branch = matches!(self, BranchEq | BranchNe | BranchLt | BranchGe | BranchLe | BranchGt);
        is_branch || matches!(self, Jump | Call | JumpRegister | TracedCall | TracedJumpRegister | Delayed)
    }

    /// A jump that runs with its delay slot records the slot's access too.
    fn is_recorded(self, interests: Interests) -> bool {
        (interests.jumps && self.is_jump())
            || (interests.accesses && (self.access().is_some() || self == Kind::Delayed))
    }

    /// The kind that does the same in a big-endian program.
    pub(super) fn big_endian(self) -> Kind {
        match self {
            Kind::LoadHalf => Kind::LoadBigHalf,
            Kind::LoadHalfUnsigned => Kind::LoadBigHalfUnsigned,
            Kind::LoadWord => Kind::LoadBigWord,
            Kind::LoadDouble => Kind::LoadBigDouble,
            Kind::StoreHalf => Kind::StoreBigHalf,
            Kind::StoreWord => Kind::StoreBigWord,
            Kind::StoreDouble => Kind::StoreBigDouble,
            other => other,
        }
    }
}

enum Then {
    Next,
    Jump(*const Cell),
    /// Nothing was done.
    Leave,
}

/// # Safety
/// For every handler: `cell` is one of `context.cells`, and `base` is that of `context.memory`.
unsafe fn single<const KIND: usize>(cell: *const Cell, base: *mut u8, fuel: i64, context: &Context) -> i64 {
    // SAFETY: the caller's promise; and `act` gives only cells that exist.
    unsafe {
        let onward = if const { KINDS[KIND] as usize == Kind::Delayed as usize } {
            match delayed::<false>(cell, base, context) {
                Some(target) => jump(target, base, fuel - 2, context),
                None => Onward::to(leave, cell, base, fuel, context),
            }
        } else {
            match act(const { KINDS[KIND] }, cell, base, context) {
                Then::Next => next(cell.add(1), base, fuel - 1, context),
                Then::Jump(target) => jump(target, base, fuel - 1, context),
                Then::Leave => Onward::to(leave, cell, base, fuel, context),
            }
        };
        onward.finish(base, context)
    }
}

/// The same as [`single`], for a cell whose work a meter wants to hear of.
///
/// # Safety
/// As for [`single`].
unsafe fn recorder<const KIND: usize>(cell: *const Cell, base: *mut u8, fuel: i64, context: &Context) -> i64 {
    let word = context.index_of(cell) as u32;
    // SAFETY: as in `single`.
    unsafe {
        if const { KINDS[KIND] as usize == Kind::Delayed as usize } {
            let onward = match delayed::<true>(cell, base, context) {
                Some(target) => jump(target, base, fuel - 2, context),
                None => Onward::to(leave, cell, base, fuel, context),
            };
            return onward.finish(base, context);
        }
        let address = address_of(cell, base);
        let onward = match act(const { KINDS[KIND] }, cell, base, context) {
            Then::Next => {
                record_access(const { KINDS[KIND] }, word, address, context);
                if const { KINDS[KIND].is_jump() } {
                    context.record(Event::NotTaken { word });
                }
                next(cell.add(1), base, fuel - 1, context)
            }
            Then::Jump(target) => {
                context.record(Event::Jump { word, target: context.index_of(target) as u32 });
                jump(target, base, fuel - 1, context)
            }
            Then::Leave => Onward::to(leave, cell, base, fuel, context),
        };
        onward.finish(base, context)
    }
}

/// The address that a cell would reach now, if it is a load or a store.
///
/// # Safety
/// As for [`single`].
#[inline(always)]
unsafe fn address_of(cell: *const Cell, base: *mut u8) -> u32 {
    // SAFETY: the caller's promise.
    let operands = unsafe { &(*cell).operands };
    Guest(base).get::<u32>(operands.left).wrapping_add(operands.constant)
}

#[inline(always)]
fn record_access(kind: Kind, word: u32, address: u32, context: &Context) {
    if let Some((access, words)) = kind.access() {
        (0..words).for_each(|part| context.record(Event::Access { word, address: address + 4 * part, access }));
    }
}

/// # Safety
/// As for [`single`].
unsafe fn pair<const FIRST: usize, const SECOND: usize>(
    cell: *const Cell,
    base: *mut u8,
    fuel: i64,
    context: &Context,
) -> i64 {
    // SAFETY: as in `single`.
    unsafe {
        let onward = match act(const { KINDS[FIRST] }, cell, base, context) {
            Then::Next => match act(const { KINDS[SECOND] }, cell.add(1), base, context) {
                Then::Next => next(cell.add(2), base, fuel - 2, context),
                Then::Jump(target) => jump(target, base, fuel - 2, context),
                Then::Leave => Onward::to(leave, cell.add(1), base, fuel - 1, context),
            },
            Then::Jump(target) => jump(target, base, fuel - 1, context),
            Then::Leave => Onward::to(leave, cell, base, fuel, context),
        };
        onward.finish(base, context)
    }
}

/// # Safety
/// As for [`single`].
#[inline(always)]
pub(super) unsafe fn jump(cell: *const Cell, base: *mut u8, fuel: i64, context: &Context) -> Onward {
    // SAFETY: the caller's promise.
    unsafe {
        match (*cell).handler {
            Some(handler) if fuel > 0 => Onward::to(handler, cell, base, fuel, context),
            _ => Onward::to(leave, cell, base, fuel, context),
        }
    }
}

/// # Safety
/// As for [`single`], and the cell before this one has just run.
#[inline(always)]
unsafe fn next(cell: *const Cell, base: *mut u8, fuel: i64, context: &Context) -> Onward {
    // SAFETY: the last cell of a page never runs, so this one is in the same page as that before it, and has a handler.
    unsafe { Onward::to((*cell).handler.unwrap_unchecked(), cell, base, fuel, context) }
}

/// # Safety
/// As for [`single`].
unsafe fn slot<const KIND: usize>(cell: *const Cell, base: *mut u8, context: &Context) -> bool {
    // SAFETY: the caller's promise.
    matches!(unsafe { act(const { KINDS[KIND] }, cell, base, context) }, Then::Next)
}

/// Runs a jump together with its delay slot, and gives the cell to go on at. If the slot is not
/// one that threaded code can run, this changes nothing and gives `None`.
///
/// # Safety
/// As for [`single`]. The cell's kind is [`Kind::Delayed`], so two more cells follow it.
#[inline(always)]
unsafe fn delayed<const RECORDS: bool>(cell: *const Cell, base: *mut u8, context: &Context) -> Option<*const Cell> {
    // SAFETY: the caller's promise.
    let (guest, operands, index) = (Guest(base), unsafe { &(*cell).operands }, context.index_of(cell));
    let (left, right): (u32, u32) = (guest.get(operands.left), guest.get(operands.right));
    let target = match context.ops[index] {
        Op::Branch { condition, .. } => compare(condition.comparison, left, right)
            .then(|| cell.wrapping_byte_offset(operands.constant as i32 as isize)),
        _ => {
            let target = left.wrapping_sub(context.text_start).rotate_right(2) as usize;
            Some((target < context.contiguous).then(|| context.cells.as_ptr().wrapping_add(target))?)
        }
    };
    let old_link: u32 = guest.get(operands.dest);
    guest.set(operands.dest, context.text_start + 4 * index as u32 + 8);
    let kind = context.kinds[index + 1];
    // SAFETY: the caller's promise.
    let address = unsafe { address_of(cell.add(1), base) };
    // SAFETY: the caller's promise.
    if !unsafe { SLOTS[kind as usize](cell.add(1), base, context) } {
        guest.set(operands.dest, old_link);
        return None;
    }
    if RECORDS {
        let word = index as u32;
        context.record(
            target.map_or(Event::NotTaken { word }, |to| Event::Jump { word, target: context.index_of(to) as u32 }),
        );
        record_access(kind, word + 1, address, context);
    }
    Some(target.unwrap_or(cell.wrapping_add(2)))
}

/// A call like the handlers' own, or the compiler would merge its result with theirs and so
/// have work to do after each.
#[cold]
#[inline(never)]
fn leave(cell: *const Cell, _: *mut u8, fuel: i64, context: &Context) -> i64 {
    context.left_at.set(cell);
    std::hint::black_box(fuel)
}

/// Registers and memory, reached from the base alone.
#[derive(Clone, Copy)]
struct Guest(*mut u8);

impl Guest {
    #[inline(always)]
    fn get<T>(self, register: u8) -> T {
        // SAFETY: the state's 256 words start it, and the rest of its page follows them.
        unsafe { self.0.offset(STATE_OFFSET as isize).cast::<u32>().add(register.into()).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    fn set<T>(self, register: u8, value: T) -> Then {
        // SAFETY: as for `get`.
        unsafe {
            self.0.offset(STATE_OFFSET as isize).cast::<u32>().add(register.into()).cast::<T>().write_unaligned(value)
        };
        Then::Next
    }

    /// The host address of an aligned value in a page with the `needed` permission.
    #[inline(always)]
    fn place<T>(self, address: u32, needed: u8) -> Option<*mut T> {
        // SAFETY: the page table has a byte for every 32-bit address.
        let page = unsafe { *self.0.offset(PAGE_TABLE_OFFSET as isize).add(address as usize / PAGE as usize) };
        let is_allowed = (address as usize).is_multiple_of(size_of::<T>()) && page & needed != 0;
        // SAFETY: a guest is made only from the base of a live memory.
        is_allowed.then(|| unsafe { host_address(self.0, address) }.cast())
    }

    #[inline(always)]
    fn load<T, U>(self, dest: u8, address: u32, widen: impl Fn(T) -> U) -> Then {
        // SAFETY: `place` gives only aligned, readable addresses.
        self.place(address, READABLE).map_or(Then::Leave, |at: *mut T| self.set(dest, widen(unsafe { at.read() })))
    }

    #[inline(always)]
    fn store<T>(self, address: u32, value: T) -> Then {
        let Some(at) = self.place::<T>(address, WRITABLE) else { return Then::Leave };
        // SAFETY: `place` gives only aligned, writable addresses.
        unsafe { at.write(value) };
        Then::Next
    }
}

/// Does one cell's work.
///
/// # Safety
/// As for [`single`].
#[inline(always)]
unsafe fn act(kind: Kind, cell: *const Cell, base: *mut u8, context: &Context) -> Then {
    // SAFETY: the caller's promise.
    let (guest, operands) = (Guest(base), unsafe { &(*cell).operands });
    let (dest, constant) = (operands.dest, operands.constant);
    let (left, right): (u32, u32) = (guest.get(operands.left), guest.get(operands.right));
    let (left_double, right_double): (f64, f64) = (guest.get(operands.left), guest.get(operands.right));
    let (address, target) = (left.wrapping_add(constant), cell.wrapping_byte_offset(constant as i32 as isize));
    let integer = |op, right| alu(op, left, right).map_or(Then::Leave, |result| guest.set(dest, result));
    let branch = |comparison| if compare(comparison, left, right) { Then::Jump(target) } else { Then::Next };
    // The plain interpreter knows which NaN to give, and what to make of a rounding mode.
    let double = |op| match float::binary(op, left_double, right_double) {
        result if result.is_nan() || guest.get::<u32>(Reg::FLOAT_CONTROL.0) % 4 != 0 => Then::Leave,
        result => guest.set(dest, result),
    };
    match kind {
        Kind::Constant => guest.set(dest, constant),
        Kind::Add => integer(Alu::Add, right),
        Kind::AddTrapping => integer(Alu::AddTrapping, right),
        Kind::Sub => integer(Alu::Sub, right),
        Kind::SubTrapping => integer(Alu::SubTrapping, right),
        Kind::And => integer(Alu::And, right),
        Kind::Or => integer(Alu::Or, right),
        Kind::Xor => integer(Alu::Xor, right),
        Kind::Less => integer(Alu::Less, right),
        Kind::LessUnsigned => integer(Alu::LessUnsigned, right),
        Kind::AddConstant => integer(Alu::Add, constant),
        Kind::AddTrappingConstant => integer(Alu::AddTrapping, constant),
        Kind::AndConstant => integer(Alu::And, constant),
        Kind::OrConstant => integer(Alu::Or, constant),
        Kind::XorConstant => integer(Alu::Xor, constant),
        Kind::LessConstant => integer(Alu::Less, constant),
        Kind::LessUnsignedConstant => integer(Alu::LessUnsigned, constant),
        Kind::ShiftLeft => integer(Alu::ShiftLeft, constant),
        Kind::ShiftRight => integer(Alu::ShiftRight, constant),
        Kind::ShiftRightSigned => integer(Alu::ShiftRightSigned, constant),
        Kind::Multiply => {
            let product = product(true, left, right);
            guest.set(Reg::HI.0, (product >> 32) as u32);
            guest.set(Reg::LO.0, product as u32);
            guest.set(dest, product as u32)
        }
        Kind::Divide if right as i32 > 0 => {
            guest.set(Reg::HI.0, left as i32 % right as i32);
            guest.set(Reg::LO.0, left as i32 / right as i32)
        }
        Kind::LoadByte => guest.load(dest, address, |value: i8| i32::from(value)),
        Kind::LoadByteUnsigned => guest.load(dest, address, |value: u8| u32::from(value)),
        Kind::LoadHalf => guest.load(dest, address, |value: i16| i32::from(value)),
        Kind::LoadHalfUnsigned => guest.load(dest, address, |value: u16| u32::from(value)),
        Kind::LoadWord => guest.load(dest, address, |value: u32| value),
        Kind::LoadDouble => guest.load(dest, address, |value: u64| value),
        Kind::StoreByte => guest.store(address, right as u8),
        Kind::StoreHalf => guest.store(address, right as u16),
        Kind::StoreWord => guest.store(address, right),
        Kind::StoreDouble => guest.store(address, guest.get::<u64>(operands.right)),
        Kind::LoadBigHalf => guest.load(dest, address, |value: i16| i32::from(value.swap_bytes())),
        Kind::LoadBigHalfUnsigned => guest.load(dest, address, |value: u16| u32::from(value.swap_bytes())),
        Kind::LoadBigWord => guest.load(dest, address, u32::swap_bytes),
        Kind::LoadBigDouble => guest.load(dest, address, u64::swap_bytes),
        Kind::StoreBigHalf => guest.store(address, (right as u16).swap_bytes()),
        Kind::StoreBigWord => guest.store(address, right.swap_bytes()),
        Kind::StoreBigDouble => guest.store(address, guest.get::<u64>(operands.right).swap_bytes()),
        Kind::AddDouble => double(FloatBinary::Add),
        Kind::SubDouble => double(FloatBinary::Sub),
        Kind::MulDouble => double(FloatBinary::Mul),
        Kind::LessDouble => match left_double.partial_cmp(&right_double) {
            Some(order) => guest.set(dest, u32::from(order.is_lt())),
            None => Then::Leave,
        },
        Kind::BranchEq => branch(Comparison::Eq),
        Kind::BranchNe => branch(Comparison::Ne),
        Kind::BranchLt => branch(Comparison::Lt),
        Kind::BranchGe => branch(Comparison::Ge),
        Kind::BranchLe => branch(Comparison::Le),
        Kind::BranchGt => branch(Comparison::Gt),
        Kind::Jump => Then::Jump(target),
        Kind::Call | Kind::TracedCall => {
            if kind == Kind::TracedCall
                && let Op::Branch { target, .. } = context.ops[context.index_of(cell)]
            {
                context.trace_call(
                    context.text_start + 4 * context.index_of(cell) as u32,
                    target,
                    guest.get(Reg::SP.0),
                );
            }
            guest.set(dest, context.text_start + 4 * context.index_of(cell) as u32 + 4);
            Then::Jump(target)
        }
        // Rotating takes an unaligned target out of range.
        Kind::JumpRegister | Kind::TracedJumpRegister => {
            match left.wrapping_sub(context.text_start).rotate_right(2) as usize {
                index if index < context.contiguous => {
                    if kind == Kind::TracedJumpRegister && !(dest == Reg::DISCARD.0 && context.trace_return(left)) {
                        context.trace(cell, left, guest.get(Reg::SP.0));
                    }
                    guest.set(dest, constant);
                    Then::Jump(context.cells.as_ptr().wrapping_add(index))
                }
                _ => Then::Leave,
            }
        }
        Kind::Compute if context.compute(cell) => Then::Next,
        Kind::Divide | Kind::Delayed | Kind::Compute | Kind::Other => Then::Leave,
    }
}
