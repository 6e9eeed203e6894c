//! The order in which the lines of each set were last used.

#[derive(Clone, Copy)]
struct Links {
    older: u32,
    newer: u32,
}

/// Each set is a ring of its lines and one more link, which stands between the newest and the oldest.
#[derive(Clone)]
pub(super) struct Recency {
    /// The lines come first, and then each set's own link.
    links: Vec<Links>,
    lines: u32,
}

impl Recency {
    /// At first, a set's lowest line is its oldest.
    pub fn new(sets: u32, ways: u32) -> Recency {
        let lines = sets * ways;
        let of_line = |line: u32| Links {
            older: if line.is_multiple_of(ways) { lines + line / ways } else { line - 1 },
            newer: if (line + 1).is_multiple_of(ways) { lines + line / ways } else { line + 1 },
        };
        let of_set = |set: u32| Links { older: (set + 1) * ways - 1, newer: set * ways };
        Recency { links: (0..lines).map(of_line).chain((0..sets).map(of_set)).collect(), lines }
    }

    pub fn oldest(&self, set: u32) -> u32 {
        self.links[(self.lines + set) as usize].newer
    }

    /// Makes a line the newest of its set.
    #[inline(always)]
    pub fn touch(&mut self, set: u32, line: u32) {
        let links = &mut self.links[..];
        let ring = self.lines + set;
        let Links { older, newer } = links[line as usize];
        if newer != ring {
            links[older as usize].newer = newer;
            links[newer as usize].older = older;
            let newest = std::mem::replace(&mut links[ring as usize].older, line);
            links[newest as usize].newer = line;
            links[line as usize] = Links { older: newest, newer: ring };
        }
    }
}
