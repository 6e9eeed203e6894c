//! What inspects a program, for the command line, for editors and for the workbench in a browser.
//!
//! This crate has no translator, starts no thread and opens no file, so it builds for any target. It is internal to
//! mipsc, and its API may change in any release.

pub mod blocks;
pub mod dap;
pub mod debug;
pub mod effects;
pub mod lint;
pub mod lsp;
pub mod models;
pub mod trace;
pub mod units;
