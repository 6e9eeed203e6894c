//! The limits on input. Each is far above real use, and docs/limits.md states them all.

/// Bytes of source, counting each inclusion.
pub const SOURCE_BYTES: usize = 16 << 20;
/// Tokens after macros, `.eqv` and `.include` have done their work.
pub const TOKENS: usize = 4_000_000;
/// Macro calls, inclusions and `.eqv` names within one another.
pub const NESTING: usize = 100;
/// Brackets and signs within one another, and constants defined by one another.
pub const EXPRESSION_DEPTH: usize = 200;
/// Operators in one expression.
pub const EXPRESSION_SIZE: usize = 1000;
pub const TEXT_WORDS: usize = 1 << 20;
pub const INITIALISED_BYTES: u64 = 64 << 20;
/// Bytes from the start of `.data` to its end, counting what `.space` reserves.
pub const DATA_BYTES: u64 = 512 << 20;
/// Errors reported in one run, and likewise warnings.
pub const DIAGNOSTICS: usize = 100;
/// Bytes of an executable, with its debugging information, and words of its text.
pub const EXECUTABLE_BYTES: usize = 256 << 20;
pub const EXECUTABLE_WORDS: usize = 4 << 20;
