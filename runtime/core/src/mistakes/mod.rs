//! What the search for mistakes has in common, whether it is made before a run or during one.
//!
//! Both give each register a [`Kind`], which says what sort of value it holds, and both judge an instruction by the
//! kinds of its operands. The analysis of the flow graph does so for all paths at once, and the sanitizer for the one
//! path that is run.

mod kind;
mod misuse;
mod returns;
mod survey;

pub use kind::{Kind, Registers, Value};
pub use misuse::{Instruction, pointer_of_service, uses};
pub use returns::{BadReturn, Detour, Imbalance};
pub use survey::{Survey, WordFacts, constant};
