//! What a caller asks of the translator.

use std::sync::atomic::{AtomicBool, Ordering};

use target_lexicon::Triple;

use super::flow::{Graph, Profile, REGION_WORDS};
use super::ir::{self, Function, Mode};
use crate::error::Error;

static HOST: Triple = Triple::host();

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
    Blocks,
    Ir,
    Clif,
    Assembly,
}

/// What the code is wanted for, which decides what is built.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Goal {
    /// Whether the caller may look at the registers and memory after the run.
    pub keeps_state: bool,
    pub recovery: Recovery,
}

/// Where the code comes from that takes over after a wrong guess.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Recovery {
    /// It is part of the translation, if any guess can go wrong.
    Included,
    /// The caller will ask for it if the time comes, with [`Recovery::Only`].
    Deferred,
    /// It is all that is wanted: code that can take over a run at any block.
    Only,
}

/// Is shown the work after each step, with the name of that step. Functions may be shown on several threads at
/// once, but each stays on one.
pub trait Observer: Sync {
    fn graph(&self, step: &'static str, graph: &mut Graph);
    fn function(&self, step: &'static str, function: &mut Function);
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The machine and the system to compile for, which decide the instructions and the object's format.
    pub triple: &'a Triple,
    pub cpu: Cpu,
    pub mode: Mode,
    pub text: Option<Text>,
    /// The most words of guest code that go into one region.
    pub region_words: usize,
    pub goal: Goal,
    /// What the interpreter has seen of the run so far.
    pub profile: Option<&'a Profile>,
    /// Whether other runs want the other processors, so that compiling while this one runs is not free.
    pub shares_processors: bool,
    /// Once another thread sets this, the translation soon ends with an error.
    pub cancelled: Option<&'a AtomicBool>,
    /// Whether to run our verifier after each pass, and Cranelift's too.
    pub verifies: bool,
    pub observer: Option<&'a dyn Observer>,
}

impl Request<'_> {
    pub fn new(cpu: Cpu) -> Self {
        Request {
            triple: &HOST,
            cpu,
            mode: Mode::Fast,
            text: None,
            region_words: REGION_WORDS,
            goal: Goal { keeps_state: true, recovery: Recovery::Included },
            profile: None,
            shares_processors: false,
            cancelled: None,
            verifies: false,
            observer: None,
        }
    }

    /// For a run of which only the output and the way that it ends are wanted.
    pub fn for_speed(cpu: Cpu) -> Self {
        Request { goal: Goal { keeps_state: false, recovery: Recovery::Included }, ..Request::new(cpu) }
    }

    pub(super) fn check_cancellation(&self) -> Result<(), Error> {
        match self.cancelled {
            Some(flag) if flag.load(Ordering::Relaxed) => Err(Error::Internal("translation was cancelled".to_owned())),
            _ => Ok(()),
        }
    }

    pub(super) fn after_graph_step(&self, step: &'static str, graph: &mut Graph) -> Result<(), Error> {
        self.observer.inspect(|observer| observer.graph(step, graph));
        self.check_cancellation()
    }

    pub(super) fn after_pass(&self, pass: &'static str, function: &mut Function) -> Result<(), Error> {
        if self.verifies {
            ir::verify(function)
                .map_err(|complaint| Error::Internal(format!("after {pass}: {complaint}\n{}", function.text(None))))?;
        }
        self.observer.inspect(|observer| observer.function(pass, function));
        self.check_cancellation()
    }
}
