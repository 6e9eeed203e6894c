//! How one handler goes on to the next, so that the compiler makes that a tail call.
//!
//! A processor predicts best if each path through a handler has a jump of its own. For WebAssembly, LLVM makes a tail
//! call only if it is the function's one way out, so there the paths meet before the call is made.

use super::handlers::Handler;
use super::{Cell, Context};

pub(super) enum Onward {
    Called { fuel_left: i64 },
    ToCall { handler: Handler, cell: *const Cell, fuel: i64 },
}

impl Onward {
    /// # Safety
    /// The arguments must suit the handler.
    #[inline(always)]
    pub unsafe fn to(handler: Handler, cell: *const Cell, base: *mut u8, fuel: i64, context: &Context) -> Onward {
        if cfg!(target_family = "wasm") {
            Onward::ToCall { handler, cell, fuel }
        } else {
            // SAFETY: the caller's promise.
            Onward::Called { fuel_left: unsafe { handler(cell, base, fuel, context) } }
        }
    }

    /// # Safety
    /// The arguments must be those that [`Onward::to`] was given.
    #[inline(always)]
    pub unsafe fn finish(self, base: *mut u8, context: &Context) -> i64 {
        match self {
            Onward::Called { fuel_left } => fuel_left,
            // SAFETY: the promises of this function's caller and of that of `to`.
            Onward::ToCall { handler, cell, fuel } => unsafe { handler(cell, base, fuel, context) },
        }
    }
}
