//! A debugger that runs backwards as well as forwards.
//!
//! A run is determined by the host's answers, which the journal keeps. So any earlier moment can be reached by
//! restoring a checkpoint before it, and running forward again. `Timeline` does that, and [`Session`] adds the
//! breakpoints and the commands that move.

mod changes;
mod console;
mod encoding;
mod expression;
mod motion;
mod places;
mod point;
mod session;
mod show;
mod stack;
mod timeline;

pub use changes::Change;
pub use console::Console;
pub use encoding::{BitField, Encoding};
pub use expression::{Expression, Location, Number};
pub use motion::{Motion, Pause};
pub use places::{addresses_of, addresses_of_line, starts_statement};
pub use point::{Point, Trigger, Watched};
pub use session::Session;
pub use show::{
    CONTROL_REGISTERS, Style, label_for, looks_like_address, name_of_register, show_expression, show_memory,
    show_register, show_store, show_value, show_written,
};
pub use stack::{Frame, Slot};
