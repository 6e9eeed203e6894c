//! What a caller asks of the translator.

use std::sync::atomic::{AtomicBool, Ordering};

use super::flow::REGION_WORDS;
use super::ir::Mode;
use crate::error::Error;

#[derive(Clone, Copy, PartialEq, Debug, Default, clap::ValueEnum)]
pub enum Cpu {
    /// Any processor of this machine's architecture
    #[default]
    Baseline,
    /// This machine's, with all its features
    Native,
}

/// A readable form of the translation.
#[derive(Clone, Copy, PartialEq)]
pub enum Text {
    Clif,
    Assembly,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub cpu: Cpu,
    pub mode: Mode,
    pub text: Option<Text>,
    /// The most words of guest code that go into one host function.
    pub region_words: usize,
    /// Whether the code must be able to take over a run that has begun: at any block, with any values
    /// in the registers. `Tables::general` then has an entry for every block.
    pub resumes: bool,
    /// Once another thread sets this, the translation soon ends with an error.
    pub cancelled: Option<&'a AtomicBool>,
}

impl Request<'_> {
    pub fn new(cpu: Cpu) -> Self {
        Request { cpu, mode: Mode::Fast, text: None, region_words: REGION_WORDS, resumes: false, cancelled: None }
    }

    pub(super) fn check_cancellation(&self) -> Result<(), Error> {
        match self.cancelled {
            Some(flag) if flag.load(Ordering::Relaxed) => Err(Error::Internal("translation was cancelled".to_owned())),
            _ => Ok(()),
        }
    }
}
