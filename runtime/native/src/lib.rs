//! Runs a MIPS program on a real computer: in translated code, in the interpreter, or in one and then the other.
//!
//! mipsc and the executables that it builds share this crate. It knows nothing of Cranelift or of
//! source syntax, and every system call is in [`os`]. It is internal to mipsc, and its API may change
//! in any release.

pub mod background;
pub mod confine;
pub mod contract;
pub mod dispatch;
pub mod executable;
pub mod file_system;
pub mod files;
pub mod host;
pub mod image;
mod keyboard;
pub mod os;
pub mod process;
pub mod run;
pub mod screen;
mod services;
mod system_file;
pub mod tiers;
