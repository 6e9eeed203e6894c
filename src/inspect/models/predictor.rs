//! A branch history table. A branch's address chooses its entry.

use mipsc_core::program::Program;

use super::shape::PredictorShape;

#[derive(Clone, Copy)]
struct Entry {
    predicts_taken: bool,
    /// The counter, or else how many of the latest outcomes in a row were not predicted.
    count: u8,
}

#[derive(Clone)]
pub struct Predictor {
    pub shape: PredictorShape,
    entries: Vec<Entry>,
    pub branches: u64,
    pub misses: u64,
    pub misses_by_word: Vec<u64>,
}

impl Predictor {
    pub fn new(shape: PredictorShape, program: &Program) -> Predictor {
        let count = if shape.is_counter && shape.starts_taken { (1 << shape.bits) - 1 } else { 0 };
        Predictor {
            shape,
            entries: vec![Entry { predicts_taken: shape.starts_taken, count }; shape.entries as usize],
            branches: 0,
            misses: 0,
            misses_by_word: vec![0; program.text.len()],
        }
    }

    #[inline]
    pub fn learn(&mut self, program: &Program, word: usize, is_taken: bool) {
        let PredictorShape { entries, bits, is_counter, .. } = self.shape;
        let entry = &mut self.entries[(program.text[word].address / 4 % entries) as usize];
        let is_wrong = entry.predicts_taken != is_taken;
        self.branches += 1;
        self.misses += u64::from(is_wrong);
        self.misses_by_word[word] += u64::from(is_wrong);
        if is_counter {
            let greatest = (1 << bits) - 1;
            entry.count = if is_taken { (entry.count + 1).min(greatest) } else { entry.count.saturating_sub(1) };
            entry.predicts_taken = entry.count > greatest / 2;
        } else {
            entry.count = if is_wrong { entry.count + 1 } else { 0 };
            if u32::from(entry.count) == bits {
                *entry = Entry { predicts_taken: is_taken, count: 0 };
            }
        }
    }
}
