//! mipsc translates MIPS assembly, as written for MARS, SPIM and mipsy, to native code.
//!
//! This library assembles a [`Program`], and then interprets it or builds an executable from it.
//!
//! ```
//! let source = "
//! main:   li      $v0, 5          # read a number
//!         syscall
//!         mul     $a0, $v0, $v0
//!         li      $v0, 1          # print its square
//!         syscall
//! ";
//! let options = mipsc::Options::default().max_steps(1000);
//! let program = mipsc::Program::from_source("square.s", source, &options)?;
//!
//! let run = program.interpret(b"12\n")?;
//! assert_eq!((run.output(), run.status()), (&b"144"[..], 0));
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("square");
//! program.build(&path)?;
//! assert!(path.is_file());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod api;
mod cli;
#[cfg(test)]
mod differential;
mod error;
mod files;
mod load;
mod output;
mod rehearsal;
mod tools;
mod translate;

pub use api::{Options, Program, Run};
/// The `mipsc` command. This is public only for `main.rs`, and is no part of the API.
#[doc(hidden)]
pub use cli::main as command_line;
pub use error::Error;
pub use mipsc_assemble::{Diagnostic, Dialect};
