//! The translator: an assembled program to native code.

pub mod codegen;
#[cfg(test)]
mod differential;
pub mod flow;
pub mod ir;
pub mod link;
mod optimise;
pub mod planted;
mod request;
