//! The MIPS machine: its instructions, memory and services, an interpreter, and explanations of faults.
//!
//! This crate makes no system call, and so builds for any target. It reaches the world only through
//! the [`host::Host`] trait. It is internal to mipsc, and its API may change in any release.

pub mod checkpoint;
mod devices;
pub mod dialect;
mod exceptions;
pub mod explain;
pub mod host;
mod input;
pub mod interpret;
pub mod isa;
pub mod library;
mod library_state;
mod linux;
mod linux_state;
pub mod machine;
pub mod memory;
pub mod mistakes;
pub mod order;
pub mod outcome;
pub mod packed;
pub mod picture;
pub mod play;
pub mod program;
mod rounding;
pub mod sanitize;
pub mod service_state;
pub mod services;
mod signals;
pub mod snapshot;
pub mod status;
pub mod stop;
pub mod warning;
