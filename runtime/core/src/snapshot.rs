//! The final state of a run, as `verify` compares it between the engines.

use serde::{Deserialize, Serialize};

use crate::isa::Reg;
use crate::outcome::Outcome;
use crate::program::Chunk;
use crate::stop::{Limit, Stop};

/// An executable that finds a file name in this variable writes its [`Snapshot`] there.
pub const SNAPSHOT_VARIABLE: &str = "MIPSC_SNAPSHOT";
/// The journal may grow this large when a snapshot is wanted, because the interpreter's run takes all its input from it.
pub const JOURNAL_LIMIT: usize = 1 << 30;

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub status: u8,
    /// The instruction that faulted or reached a limit.
    pub stopped_at: Option<u32>,
    /// The values of [`Reg::visible`], unless a trap in native code lost them.
    pub registers: Option<Vec<u32>>,
    pub pages: Vec<Chunk>,
    pub steps: Option<u64>,
    pub interpreted: u64,
    #[serde(with = "serde_bytes")]
    pub journal: Option<Vec<u8>>,
    /// False if time, a signal or the host ended the run.
    pub is_repeatable: bool,
}

impl Snapshot {
    /// The form in which an executable hands its snapshot to mipsc. Both are of one release, so it has no version.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Snapshot> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn of(outcome: &Outcome) -> Snapshot {
        let machine = &outcome.machine;
        let pages =
            || machine.memory.used_pages().into_iter().map(|(address, bytes)| Chunk { address, bytes: bytes.to_vec() });
        Snapshot {
            status: outcome.stop.status(),
            stopped_at: matches!(outcome.stop, Stop::Fault(_) | Stop::Limit(_)).then_some(machine.pc),
            registers: outcome.is_exact.then(|| Reg::visible().map(|register| machine.memory.get(register)).collect()),
            pages: if outcome.is_exact { pages().collect() } else { Vec::new() },
            steps: (outcome.is_exact && machine.program.settings.counts_steps()).then(|| machine.user_steps()),
            interpreted: outcome.interpreted,
            is_repeatable: matches!(
                outcome.stop,
                Stop::Exit(_) | Stop::Fault(_) | Stop::Limit(Limit::Steps | Limit::Output)
            ),
            journal: machine.host.journal.record().map(<[u8]>::to_vec),
        }
    }
}
