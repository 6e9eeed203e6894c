//! The operations of a program's text, decoded a page at a time. A short run of a large program reaches few pages, and
//! the memory for the others is never touched.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::isa::{self, Op};
use crate::program::Program;

/// The words in a page. It is small without optimisation, for the sake of threaded code's use of the stack.
pub(super) const PAGE_WORDS: usize = if cfg!(unoptimised) { 32 } else { 1024 };

pub(super) struct Decoded {
    ops: Box<[MaybeUninit<Op>]>,
    /// For each page, whether its operations have been written.
    is_ready: Vec<bool>,
}

impl Decoded {
    pub fn new(program: &Program) -> Decoded {
        let words = program.text.len();
        Decoded { ops: Box::new_zeroed_slice(words), is_ready: vec![false; words.div_ceil(PAGE_WORDS)] }
    }

    /// The positions of the words in the same page as one.
    pub fn page_of(&self, index: usize) -> Range<usize> {
        let start = index - index % PAGE_WORDS;
        start..self.ops.len().min(start + PAGE_WORDS)
    }

    /// Makes the page of a word ready.
    #[inline(always)]
    pub fn prepare(&mut self, program: &Program, index: usize) {
        if !self.is_ready[index / PAGE_WORDS] {
            self.decode_page(program, index);
        }
    }

    #[cold]
    fn decode_page(&mut self, program: &Program, index: usize) {
        let page = self.page_of(index);
        for (op, word) in self.ops[page.clone()].iter_mut().zip(&program.text[page]) {
            op.write(isa::decode(word.bits, word.address));
        }
        self.is_ready[index / PAGE_WORDS] = true;
    }

    /// The operation of a word, if its page is ready.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&Op> {
        // SAFETY: every operation of a page is written before the page is called ready.
        self.is_ready[index / PAGE_WORDS].then(|| unsafe { self.ops[index].assume_init_ref() })
    }

    pub fn replace(&mut self, program: &Program, index: usize, op: Op) {
        self.prepare(program, index);
        self.ops[index].write(op);
    }
}

impl std::ops::Index<usize> for Decoded {
    type Output = Op;

    #[inline(always)]
    fn index(&self, index: usize) -> &Op {
        self.get(index).expect("the page has been prepared")
    }
}
