//! Control flow: which code is compiled, and which jumps it expects.
//!
//! [`blocks`] cuts the text into basic blocks, [`targets`] guesses where jumps through registers go, and
//! [`routines`] groups the blocks by who calls them. From these, [`graph`] builds the graph that is
//! compiled, in which a block may have several copies. [`regions`] then cuts that into host functions.
//!
//! All of this is guesswork, and a wrong guess costs only speed. An edge of the graph says "if control
//! comes to this address, go on at that node", and the compiled code compares the real address with it.
//! A jump that matches no edge goes back to the runtime, which finds other code to run.

mod blocks;
mod cloning;
mod constants;
mod describe;
mod graph;
mod liveness;
mod regions;
mod rotation;
mod routines;
mod targets;
mod unrolling;

pub use blocks::{Block, Blocks, Ending, JUMP_TARGET};
pub use constants::Constants;
pub use describe::describe;
pub use graph::{Graph, NodeId};
pub use liveness::{carried_registers, needed_outside};
pub use regions::{REGION_WORDS, Region, partition};
pub use rotation::rotate;
pub use routines::Routines;
pub use targets::guess_targets;
pub use unrolling::unroll;
