//! Disjoint sets of numbers.

pub struct Sets {
    parents: Vec<usize>,
}

impl Sets {
    pub fn new(count: usize) -> Sets {
        Sets { parents: (0..count).collect() }
    }

    /// The lowest member of a set, which names it.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    pub fn unite(&mut self, first: usize, second: usize) -> usize {
        let (first, second) = (self.find(first), self.find(second));
        self.parents[first.max(second)] = first.min(second);
        first.min(second)
    }
}
