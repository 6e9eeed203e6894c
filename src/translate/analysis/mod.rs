//! Algorithms on directed graphs whose nodes are numbers. The blocks of a program, the graph that is
//! compiled and the blocks of the IR all use these, and none of them knows anything about MIPS.

mod bits;
mod dominators;
mod fixpoint;
mod loops;
mod order;
mod sets;

pub use bits::Bits;
pub use dominators::{Dominators, Visit};
pub use fixpoint::{Direction, solve};
pub use loops::{Loop, Loops};
pub use order::Order;
