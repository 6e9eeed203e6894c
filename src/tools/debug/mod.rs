//! A debugger that runs backwards as well as forwards.
//!
//! A run is determined by the host's answers, which the journal keeps. So any earlier moment can be reached by
//! restoring a checkpoint before it, and running forward again. [`Timeline`] does that, and [`Session`] adds the
//! breakpoints and the commands that move.

mod console;
mod expression;
mod places;
mod point;
mod session;
mod show;
mod timeline;

pub use console::{Console, read_input};
pub use expression::{Expression, Location};
pub use places::{addresses_of, addresses_of_line, starts_statement};
pub use point::{Point, Trigger};
pub use session::{Motion, Pause, Session};
pub use show::{Style, show_expression, show_memory, show_register};
