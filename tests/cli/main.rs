//! mipsc as its users meet it: every test here runs the command.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some helpers serve only tests that need Linux"))]

#[cfg(unix)]
mod bad_input;
mod building;
#[cfg(unix)]
mod byte_order;
mod classes;
mod compatibility;
#[cfg(unix)]
mod compiled;
mod constants;
mod debugger;
#[cfg(target_os = "linux")]
mod debugging;
mod dialects;
mod dropin;
mod editors;
mod expectations;
mod far_calls;
#[cfg(unix)]
mod gcc_oracle;
mod grading;
mod guesses;
mod labs;
mod limits;
#[cfg(unix)]
mod linux;
mod marks;
mod models;
mod portable;
mod profiling;
#[cfg(unix)]
mod readme;
mod screens;
mod shapes;
mod shipped;
#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod streams;
mod strictness;
mod support;
mod sweeping;
mod tips;
mod tracing;
mod warnings;
