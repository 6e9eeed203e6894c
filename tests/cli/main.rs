//! mipsc as its users meet it: every test here runs the command.

mod bad_input;
mod building;
mod conformance;
mod debugging;
mod dropin;
mod far_calls;
mod gcc_oracle;
mod grading;
mod limits;
mod programs;
mod readme;
mod reports;
mod shipped;
mod support;
