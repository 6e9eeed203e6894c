//! A bounded record of the host's answers. A run is determined by them, so they are enough to replay it.

use serde::{Deserialize, Serialize};

use crate::stop::Stop;

const DEFAULT_LIMIT: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Question {
    Input,
    Key,
    HeldKey,
    Slice,
    Clock,
    Entropy,
    Sleep,
    Open,
    Read,
    Write,
    Close,
    Seek,
    Rename,
    Status,
    /// Anything else that is asked about a file or a folder by its name.
    Lookup,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub number: i64,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// How much of the record a run has used. The record is a row of entries. Each is a question and its answer, and
/// then two bytes that say how many times in a row it was given, because a program may poll millions of times.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    /// Where the entry that was used last starts and ends.
    start: usize,
    end: usize,
    times_used: u16,
}

impl Position {
    fn has_repeats_left(&self, record: &[u8]) -> bool {
        record[..self.end].last_chunk().is_some_and(|times| self.times_used < u16::from_le_bytes(*times))
    }

    /// Makes the last entry that was used say that it was given only as often as it has been used.
    fn store_times(&self, record: &mut [u8]) {
        if let Some(times) = record[..self.end].last_chunk_mut() {
            *times = self.times_used.to_le_bytes();
        }
    }
}

/// The entry that starts at `start`, and where it ends.
fn entry_at(record: &[u8], start: usize) -> Option<(Question, Answer, usize)> {
    let ((question, answer), rest) = postcard::take_from_bytes(&record[start..]).ok()?;
    Some((question, answer, record.len() - rest.len().checked_sub(size_of::<u16>())?))
}

pub struct Journal {
    /// `None` once the run has outgrown the limit.
    record: Option<Vec<u8>>,
    pub(super) position: Position,
    /// The most bytes that the record may hold.
    pub limit: usize,
    /// Whether the record is kept even past the limit, for a run that will ask [`Journal::is_overfull`] in time.
    pub may_overfill: bool,
    /// Whether a run that passes the end of the record must stop rather than reach the host.
    sealed: bool,
}

impl Default for Journal {
    fn default() -> Journal {
        Journal {
            record: Some(Vec::new()),
            position: Position::default(),
            limit: DEFAULT_LIMIT,
            may_overfill: false,
            sealed: false,
        }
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

    /// All the standard input that the run was given, unless it also used a file.
    pub fn input_of_run_without_files(&self) -> Option<Vec<u8>> {
        let (record, mut start, mut input) = (self.record.as_ref()?, 0, Vec::new());
        while let Some((question, answer, end)) = entry_at(record, start) {
            match question {
                Question::Input => {
                    input.extend(answer.bytes.repeat(u16::from_le_bytes(*record[..end].last_chunk()?).into()))
                }
                Question::Open | Question::Rename | Question::Seek | Question::Lookup => return None,
                _ => {}
            }
            start = end;
        }
        Some(input)
    }

    pub fn is_overfull(&self) -> bool {
        self.position.end > self.limit
    }

    /// Where the next recorded answer is.
    fn next_entry(&self) -> Option<usize> {
        let (record, Position { start, end, .. }) = (self.record.as_ref()?, self.position);
        if self.position.has_repeats_left(record) { Some(start) } else { (end < record.len()).then_some(end) }
    }

    /// Whether the next answer will come from the host.
    pub(super) fn is_live(&self) -> bool {
        !self.sealed && self.next_entry().is_none()
    }

    pub(super) fn rewind(&mut self) -> bool {
        (self.position, self.may_overfill) = (Position::default(), false);
        self.record.is_some()
    }

    /// Drops the answers that the current run has not reached, and says how many of them were input.
    pub(super) fn truncate(&mut self) -> usize {
        let Some(record) = &mut self.record else { return 0 };
        let (mut start, mut inputs) = (self.position.end, 0);
        while let Some((question, _, end)) = entry_at(record, start) {
            (start, inputs) = (end, inputs + usize::from(question == Question::Input));
        }
        record.truncate(self.position.end);
        self.position.store_times(record);
        inputs
    }

    /// The recorded answer if there is one, and otherwise the `live` one, which is then recorded.
    pub(super) fn ask(
        &mut self,
        question: Question,
        live: impl FnOnce() -> Result<Answer, Stop>,
    ) -> Result<Answer, Stop> {
        if let Some((record, start)) = self.record.as_ref().zip(self.next_entry()) {
            let (asked, answer, end) = entry_at(record, start).ok_or(Stop::Diverged)?;
            let times_used = if end == self.position.end { self.position.times_used + 1 } else { 1 };
            self.position = Position { start, end, times_used };
            return if asked == question { Ok(answer) } else { Err(Stop::Diverged) };
        }
        if self.sealed {
            return Err(Stop::Diverged);
        }
        let answer = live()?;
        let with_room =
            self.record.take().filter(|record| self.may_overfill || record.len() + answer.bytes.len() <= self.limit);
        self.record = with_room.and_then(|record| self.append(record, question, &answer));
        Ok(answer)
    }

    fn append(&mut self, record: Vec<u8>, question: Question, answer: &Answer) -> Option<Vec<u8>> {
        let Position { start, end, times_used } = self.position;
        let mut record = postcard::to_extend(&(question, answer), record).ok()?;
        // Each piece of input keeps an entry of its own, so that `truncate` can count them.
        let may_repeat = question != Question::Input && (1..u16::MAX).contains(&times_used);
        if may_repeat && record[start..end - size_of::<u16>()] == record[end..] {
            record.truncate(end);
            self.position.times_used += 1;
        } else {
            record.extend([0; size_of::<u16>()]);
            self.position = Position { start: end, end: record.len(), times_used: 1 };
        }
        self.position.store_times(&mut record);
        Some(record)
    }

    pub(super) fn ask_number(
        &mut self,
        question: Question,
        live: impl FnOnce() -> Result<i64, Stop>,
    ) -> Result<i64, Stop> {
        Ok(self.ask(question, || Ok(Answer { number: live()?, bytes: Vec::new() }))?.number)
    }
}
