//! What a host needs so that a person can play a program: its pace, the moments for pictures, and typing.
//!
//! This crate has no clock, so each method that needs the time is told how much has passed since some fixed moment.

mod pace;
mod timing;
mod typing;

pub use pace::Pace;
pub use timing::Timing;
pub use typing::{MOST_REPEATS, Typing};
