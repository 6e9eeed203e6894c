//! From bytes to tokens: the lexer, and then macros, `.eqv` and `.include`.

mod lexer;
mod macros;
mod preprocess;

pub use lexer::{Kind, Lexer, Token};
pub use preprocess::{Includer, Preprocessor, tidy};
