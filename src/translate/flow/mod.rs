//! Control flow: basic blocks, routines, the graph of what will be compiled, and its regions.
//!
//! Nothing here has to be right about where control goes. An edge says only "if control reaches
//! this address, go on at that node", and a jump that matches no edge leaves for the dispatcher.
//! All the copies of a block mean the same, so control may pass to any of them.

mod blocks;
mod cloning;
mod describe;
mod graph;
mod liveness;
mod regions;
mod rotation;
mod routines;
mod sets;

pub use blocks::{Block, Blocks, Ending};
pub use describe::describe;
pub use graph::{Call, Graph, NodeId};
pub use liveness::carried_registers;
pub use regions::{REGION_WORDS, Region, partition};
pub use routines::Routines;
