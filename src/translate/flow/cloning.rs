//! Which calls get their own copy of the routine that they call. Other compilers call this inlining.
//!
//! In a copy the return has one place to go, so its check folds away, and the routine is optimised
//! with its caller's constants and stack slots.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::Ending;
use super::routines::{Routines, successors};

/// The largest routine to copy, in words and with all that it calls, by the heat of the call.
const LARGEST: [usize; 3] = [32, 160, 320];
/// A routine with one caller is moved rather than copied, so it may be much larger.
const LARGEST_MOVED: usize = 1500;
const LARGEST_RECURSIVE: usize = 120;
/// A call through a pointer may have several targets, most of which never run.
const LARGEST_INDIRECT: usize = 40;
const DEEPEST_CALL: usize = 24;

pub(super) struct Cloning<'a> {
    routines: &'a Routines<'a>,
    /// How sparing to be. Above 0, calls outside loops get no copies, and each further step halves the limits.
    thrift: u32,
    /// The words of a routine with its copies, or `None` if it is too large or makes a call that is not copied.
    whole_sizes: FxHashMap<usize, Option<usize>>,
}

impl<'a> Cloning<'a> {
    pub fn new(routines: &'a Routines<'a>, thrift: u32) -> Cloning<'a> {
        Cloning { routines, thrift, whole_sizes: FxHashMap::default() }
    }

    /// The blocks that a routine reaches without calls, and their size, unless that passes `most`.
    fn body(&self, entry: usize, most: usize) -> Option<(Vec<usize>, usize)> {
        let (mut body, mut seen, mut size) = (vec![entry], FxHashSet::from_iter([entry]), 0);
        for position in 0.. {
            let Some(&id) = body.get(position) else { break };
            let block = &self.routines.blocks.all[id];
            size += block.size() + block.targets.len();
            if size > most || block.is_open {
                return None;
            }
            body.extend(successors(self.routines.blocks, id).filter(|&next| seen.insert(next)));
        }
        Some((body, size))
    }

    fn whole_size(&mut self, entry: usize, depth: usize) -> Option<usize> {
        if let Some(&known) = self.whole_sizes.get(&entry) {
            return known;
        }
        // If the routine turns out to call itself, that call finds this answer.
        self.whole_sizes.insert(entry, None);
        let blocks = self.routines.blocks;
        let (body, mut size) = self.body(entry, LARGEST_MOVED).filter(|_| depth < DEEPEST_CALL)?;
        for site in body {
            for &callee in blocks.all[site].callees() {
                size += self.copy_size(site, blocks.at(callee)?, depth + 1)?;
            }
        }
        self.whole_sizes.insert(entry, Some(size));
        Some(size)
    }

    /// The size of the copy that a call gets of a routine and all that it calls, if it gets one.
    fn copy_size(&mut self, site: usize, callee: usize, depth: usize) -> Option<usize> {
        let routines = self.routines;
        let (heat, block) = (routines.heat_of(site) as usize, &routines.blocks.all[site]);
        let largest = match () {
            () if routines.callers[routines.owner[callee]].len() == 1 && !block.is_open => LARGEST_MOVED,
            () if heat == 0 && self.thrift > 0 => return None,
            () if block.callees().len() > 1 => LARGEST_INDIRECT >> self.thrift.saturating_sub(1),
            () => LARGEST[heat.min(LARGEST.len() - 1)] >> self.thrift.saturating_sub(1),
        };
        self.whole_size(callee, depth).filter(|&size| size <= largest)
    }

    /// Whether the call that ends `site` gets a copy of the routine that starts at `callee`.
    ///
    /// A small routine that calls itself is copied to a depth of one. The early returns of that copy are
    /// direct, and its own calls go back to the original.
    pub fn copies(&mut self, site: usize, callee: usize, is_in_copy: bool) -> bool {
        let routines = self.routines;
        let is_recursive =
            routines.owner[site] == routines.owner[callee] && routines.blocks.all[site].ending != Ending::IndirectCall;
        self.copy_size(site, callee, 0).is_some()
            || (is_recursive && !is_in_copy && self.body(callee, LARGEST_RECURSIVE >> self.thrift).is_some())
    }
}
