//! Integer arithmetic: what `stdlib.h` offers, and the helpers that compilers call for 64-bit values.

use super::call::{Call, Function};
use crate::stop::{Fault, Stop};

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "__divdi3" => (c.long(0) as i64).wrapping_div(divisor(c.long(2))? as i64),
    "__moddi3" => (c.long(0) as i64).wrapping_rem(divisor(c.long(2))? as i64),
    "__udivdi3" => c.long(0) / divisor(c.long(2))?,
    "__umoddi3" => c.long(0) % divisor(c.long(2))?,
    "__muldi3" => c.long(0).wrapping_mul(c.long(2)),
    "__negdi2" => c.long(0).wrapping_neg(),
    "__ashldi3" => c.long(0).wrapping_shl(c.arg(2)),
    "__lshrdi3" => c.long(0).wrapping_shr(c.arg(2)),
    "__ashrdi3" => (c.long(0) as i64).wrapping_shr(c.arg(2)),
    "__cmpdi2" => (c.long(0) as i64).cmp(&(c.long(2) as i64)) as i32 + 1,
    "__ucmpdi2" => c.long(0).cmp(&c.long(2)) as i32 + 1,
    "__popcountsi2" => c.arg(0).count_ones(),
    "__popcountdi2" => c.long(0).count_ones(),
    "__paritysi2" => c.arg(0).count_ones() % 2,
    "__paritydi2" => c.long(0).count_ones() % 2,
    "__clzsi2" => c.arg(0).leading_zeros(),
    "__clzdi2" => c.long(0).leading_zeros(),
    "__ctzsi2" => c.arg(0).trailing_zeros(),
    "__ctzdi2" => c.long(0).trailing_zeros(),
    "__clrsbsi2" => c.arg(0).leading_zeros().max(c.arg(0).leading_ones()) - 1,
    "__clrsbdi2" => c.long(0).leading_zeros().max(c.long(0).leading_ones()) - 1,
    "ffs ffsl __ffssi2" => (c.arg(0).trailing_zeros() + 1) % 33,
    "ffsll __ffsdi2" => (c.long(0).trailing_zeros() + 1) % 65,
    "__bswapsi2" => c.arg(0).swap_bytes(),
    "__bswapdi2" => c.long(0).swap_bytes(),
    "llabs imaxabs" => (c.long(0) as i64).wrapping_abs(),
    "div ldiv" => c.divide()?,
];

fn divisor(value: u64) -> Result<u64, Stop> {
    if value == 0 { Err(Fault::DivisionByZero.into()) } else { Ok(value) }
}

impl Call<'_, '_> {
    /// A function that returns a structure is passed the address for it first, and returns that.
    fn divide(&mut self) -> Result<u32, Stop> {
        let (dest, left, right) = (self.arg(0), self.signed(1), divisor(self.arg(2).into())? as i32);
        self.store_word(dest, left.wrapping_div(right) as u32)?;
        self.store_word(dest.wrapping_add(4), left.wrapping_rem(right) as u32).map(|()| dest)
    }
}
