//! The keys of a suite, as users write them in TOML. Every released version of this format must keep opening,
//! so a new key has to be optional.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use super::values::{Contents, Value};

#[derive(Deserialize)]
pub struct Versioned {
    pub version: Option<Spanned<i64>>,
}

/// A whole suite, or one of its exercises.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Written {
    pub version: Option<i64>,
    pub name: Option<Spanned<String>>,
    pub dialect: Option<Spanned<String>>,
    pub entry: Option<String>,
    pub delay_slots: Option<bool>,
    pub endian: Option<mipsc_core::order::ByteOrder>,
    pub display: Option<Spanned<String>>,
    pub exception_file: Option<Spanned<PathBuf>>,
    pub before: Option<Vec<Spanned<PathBuf>>>,
    pub after: Option<Vec<Spanned<PathBuf>>>,
    pub files: Option<Vec<Spanned<PathBuf>>>,
    pub submit: Option<Vec<String>>,
    pub reference: Option<Spanned<PathBuf>>,
    pub matching: Option<WrittenMatching>,
    pub tolerance: Option<Spanned<f64>>,
    pub status: Option<Spanned<toml::Value>>,
    pub clock: Option<i64>,
    pub sanitize: Option<bool>,
    pub limits: WrittenLimits,
    pub case: Vec<Spanned<WrittenCase>>,
    pub exercise: Vec<Spanned<Written>>,
}

impl Written {
    /// Takes from the suite each key that this exercise does not give.
    pub fn inherit(&mut self, suite: &Written) {
        macro_rules! inherit {
            ($($($key:ident).+),+) => { $(self.$($key).+ = self.$($key).+.take().or_else(|| suite.$($key).+.clone());)+ };
        }
        inherit!(dialect, entry, delay_slots, endian, display, exception_file, before, after, files, submit, reference);
        inherit!(matching, tolerance, status, clock, sanitize);
        inherit!(limits.max_steps, limits.timeout, limits.max_output, limits.stack, limits.heap);
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WrittenLimits {
    pub max_steps: Option<u64>,
    pub timeout: Option<Spanned<f64>>,
    pub max_output: Option<Spanned<toml::Value>>,
    pub stack: Option<Spanned<toml::Value>>,
    pub heap: Option<Spanned<toml::Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WrittenValues {
    pub registers: BTreeMap<Spanned<String>, Value>,
    pub memory: BTreeMap<String, Contents>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WrittenCase {
    pub name: Option<String>,
    pub input: Option<String>,
    pub input_file: Option<Spanned<PathBuf>>,
    pub output: Option<String>,
    pub output_file: Option<Spanned<PathBuf>>,
    pub keys: Option<Spanned<String>>,
    pub picture: Option<Spanned<PathBuf>>,
    pub matching: Option<WrittenMatching>,
    pub tolerance: Option<Spanned<f64>>,
    pub status: Option<Spanned<toml::Value>>,
    pub args: Vec<String>,
    pub seed: i64,
    pub random: Option<Vec<f64>>,
    pub clock: Option<i64>,
    pub hidden: bool,
    pub points: Option<Spanned<f64>>,
    pub call: Option<String>,
    pub given: Option<WrittenValues>,
    pub expect: WrittenValues,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WrittenMatching {
    Exact,
    Trimmed,
    Numbers,
    Regex,
}
