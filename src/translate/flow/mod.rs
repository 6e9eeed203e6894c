//! Control flow: which host functions are made, and which jumps each expects.
//!
//! [`Blocks`] cuts the text into basic blocks, [`targets`] guesses where jumps through registers go, and
//! [`routines`] groups the blocks by where they are entered. [`summaries`] says what a call of each routine does to
//! the registers, and [`frames`] what it does to the stack. From these, [`plan`] chooses the functions, and builds a
//! [`graph`] for each, in which [`inlining`], [`rotation`] and [`unrolling`] give a block several copies.
//! [`registers`] and [`counters`] say which values travel in host registers. While a program runs, a [`partial`] plan
//! has only its hot functions, and the interpreter's [`profile`] improves the guesses.
//!
//! An edge of a graph says "if control comes to this address, go on at that node", and the compiled code compares
//! the real address with it. So a wrong guess here costs only speed.

mod counters;
mod describe;
mod frames;
mod graph;
mod inlining;
mod origins;
mod partial;
mod plan;
mod profile;
mod registers;
mod rotation;
mod routines;
mod summaries;
mod targets;
mod unrolling;

pub use describe::describe;
pub use frames::Frames;
pub use graph::{Callee, Graph, Node, NodeId};
pub use mipsc_inspect::blocks::{Block, Blocks, Ending};
pub use plan::{Plan, REGION_WORDS};
pub use profile::Profile;
pub use registers::Registers;
pub use rotation::rotate;
pub use routines::{Routines, find_gotos, flatten_calls};
pub use summaries::{CALLEE_SAVED, SCRATCH, Summaries};
pub use targets::guess_targets;
pub use unrolling::unroll;
