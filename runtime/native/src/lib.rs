//! Everything that a running MIPS program needs, shared by mipsc and the executables it builds.
//!
//! This crate knows nothing of Cranelift or of source syntax. It is internal to mipsc, and its
//! API may change in any release.

pub mod codec;
pub mod dialect;
mod exceptions;
pub mod explain;
pub mod host;
pub mod interpret;
pub mod isa;
pub mod machine;
pub mod memory;
pub mod native;
pub mod platform;
pub mod program;
pub mod run;
pub mod sanitize;
pub mod services;
pub mod snapshot;
pub mod startup;
pub mod status;
pub mod stop;
