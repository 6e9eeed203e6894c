//! The tools around the translator, as library code that returns values and prints nothing.

pub mod bench;
pub mod compare;
pub mod execute;
pub mod grade;
pub mod profile;
pub mod project;
pub mod report;
pub mod sandbox;
pub mod sweep;
pub mod verify;
pub mod workers;
