//! From bytes to tokens: encodings, the lexer, and macros, `.eqv` and `.include`.

pub mod encoding;
mod lexer;
mod macros;
mod preprocess;

pub use lexer::{Kind, Token};
pub use preprocess::Preprocessor;
