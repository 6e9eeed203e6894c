//! A bounded record of the host's answers. A run is determined by them, so they are enough to replay it.

use serde::{Deserialize, Serialize};

use crate::stop::Stop;

const DEFAULT_LIMIT: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Question {
    Input,
    InputReady,
    Clock,
    Entropy,
    Sleep,
    Open,
    Read,
    Write,
    Close,
    Seek,
    Rename,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub number: i64,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

pub struct Journal {
    /// `None` once the run has outgrown the limit.
    record: Option<Vec<u8>>,
    /// How much of the record the current run has used.
    pub(super) position: usize,
    /// The most bytes that the record may hold.
    pub limit: usize,
    /// Whether the record is kept even past the limit, for a run that will ask [`Journal::is_overfull`] in time.
    pub may_overfill: bool,
    /// Whether a run that passes the end of the record must stop rather than reach the host.
    sealed: bool,
}

impl Default for Journal {
    fn default() -> Journal {
        Journal { record: Some(Vec::new()), position: 0, limit: DEFAULT_LIMIT, may_overfill: false, sealed: false }
    }
}

impl Journal {
    /// A journal that gives another run's answers and no more.
    pub(super) fn replaying(record: Vec<u8>) -> Journal {
        Journal { record: Some(record), sealed: true, ..Journal::default() }
    }

    pub fn record(&self) -> Option<&[u8]> {
        self.record.as_deref()
    }

    pub fn is_overfull(&self) -> bool {
        self.position > self.limit
    }

    pub(super) fn rewind(&mut self) -> bool {
        (self.position, self.may_overfill) = (0, false);
        self.record.is_some()
    }

    /// Drops the answers that the current run has not reached, and says how many of them were input.
    pub(super) fn truncate(&mut self) -> usize {
        let future = self.record.as_mut().map(|record| record.split_off(self.position)).unwrap_or_default();
        let (mut rest, mut inputs) = (&future[..], 0);
        while let Ok(((question, _), after)) = postcard::take_from_bytes::<(Question, Answer)>(rest) {
            (rest, inputs) = (after, inputs + usize::from(question == Question::Input));
        }
        inputs
    }

    /// The recorded answer if there is one, and otherwise the `live` one, which is then recorded.
    pub(super) fn ask(
        &mut self,
        question: Question,
        live: impl FnOnce() -> Result<Answer, Stop>,
    ) -> Result<Answer, Stop> {
        if let Some(record) = &self.record
            && self.position < record.len()
        {
            let ((asked, answer), rest): ((Question, Answer), _) =
                postcard::take_from_bytes(&record[self.position..]).map_err(|_| Stop::Diverged)?;
            self.position = record.len() - rest.len();
            return if asked == question { Ok(answer) } else { Err(Stop::Diverged) };
        }
        if self.sealed {
            return Err(Stop::Diverged);
        }
        let answer = live()?;
        let with_room =
            self.record.take().filter(|record| self.may_overfill || record.len() + answer.bytes.len() <= self.limit);
        self.record = with_room.and_then(|record| postcard::to_extend(&(question, &answer), record).ok());
        self.position = self.record.as_ref().map_or(0, Vec::len);
        Ok(answer)
    }

    pub(super) fn ask_number(
        &mut self,
        question: Question,
        live: impl FnOnce() -> Result<i64, Stop>,
    ) -> Result<i64, Stop> {
        Ok(self.ask(question, || Ok(Answer { number: live()?, bytes: Vec::new() }))?.number)
    }
}
