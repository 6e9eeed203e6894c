//! The tools around the translator, as library code that returns values and prints nothing.

pub mod compare;
pub mod workers;
