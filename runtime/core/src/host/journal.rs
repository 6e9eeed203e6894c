//! A bounded record of the host's answers.

use crate::codec::Codec;
use crate::stop::Stop;

const DEFAULT_LIMIT: usize = 64 << 20;

#[derive(Clone, Copy)]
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
}

pub(super) struct Answer {
    pub number: i64,
    pub bytes: Vec<u8>,
}

pub struct Journal {
    /// `None` once the run has outgrown the limit.
    record: Option<Vec<u8>>,
    /// How much of the record the current run has used.
    position: usize,
    /// In bytes.
    pub limit: usize,
    /// Whether a run that passes the end of the record must stop rather than reach the host.
    sealed: bool,
}

impl Default for Journal {
    fn default() -> Journal {
        Journal { record: Some(Vec::new()), position: 0, limit: DEFAULT_LIMIT, sealed: false }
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

    pub(super) fn rewind(&mut self) -> bool {
        self.position = 0;
        self.record.is_some()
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
            let mut rest = &record[self.position..];
            let (Some(asked), Some(number), Some(bytes)) =
                (u8::take(&mut rest), u64::take(&mut rest), Vec::take(&mut rest))
            else {
                return Err(Stop::Diverged);
            };
            self.position = record.len() - rest.len();
            return if asked == question as u8 {
                Ok(Answer { number: number as i64, bytes })
            } else {
                Err(Stop::Diverged)
            };
        }
        if self.sealed {
            return Err(Stop::Diverged);
        }
        let answer = live()?;
        self.record.take_if(|record| record.len() + answer.bytes.len() > self.limit);
        if let Some(record) = &mut self.record {
            record.push(question as u8);
            (answer.number as u64).put(record);
            answer.bytes.put(record);
            self.position = record.len();
        }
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
