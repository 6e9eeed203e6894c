//! Which calls get their own copy of the routine that they call.
//!
//! In a copy the return has one place to go, so its check folds away, and the routine is optimised
//! with its caller's constants and stack slots.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Ending, Routines};

/// The largest routine to copy, with all that it calls, by the heat of the call.
const LARGEST: [usize; 3] = [32, 160, 320];
/// A routine with one caller is moved rather than copied, so it may be much larger.
const LARGEST_MOVED: usize = 1200;
const LARGEST_RECURSIVE: usize = 120;
const MOST_INDIRECT_COPIES: usize = 6;
const DEEPEST_CALL: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Copy {
    /// The routine and all that it calls.
    Whole,
    /// One level of a routine that calls itself. Its early returns become direct; its own calls
    /// return to the original.
    OneLevel,
}

pub(super) struct Cloning<'a> {
    routines: &'a Routines<'a>,
    /// Sizes are divided by 2 to this power, and cold calls get no copies unless it is 0.
    thrift: u32,
    /// The words of a routine with its copies, or `None` if it is too large or makes a real call.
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
            size += self.routines.blocks.all[id].size() + self.routines.table_of(id).len();
            if size > most {
                return None;
            }
            body.extend(self.routines.successors(id).filter(|&next| seen.insert(next)));
        }
        Some((body, size))
    }

    fn whole_size(&mut self, entry: usize, depth: usize) -> Option<usize> {
        if let Some(&known) = self.whole_sizes.get(&entry) {
            return known;
        }
        // While it is being measured, a call back to it counts as a real one.
        self.whole_sizes.insert(entry, None);
        let routines = self.routines;
        let (body, mut size) = self.body(entry, LARGEST_MOVED).filter(|_| depth < DEEPEST_CALL)?;
        for site in body {
            for &callee in routines.callees(site) {
                size += self.copy_size(site, routines.blocks.at(callee)?, depth + 1)?;
            }
        }
        self.whole_sizes.insert(entry, Some(size));
        Some(size)
    }

    fn copy_size(&mut self, site: usize, callee: usize, depth: usize) -> Option<usize> {
        let routines = self.routines;
        let (heat, owner) = (routines.heat_of(site) as usize, routines.owner[callee]);
        let is_direct = routines.blocks.all[site].ending != Ending::IndirectCall;
        let largest = match () {
            () if !is_direct && routines.callable.len() > MOST_INDIRECT_COPIES => return None,
            () if is_direct && routines.callers[owner].len() == 1 && !routines.is_callable[owner] => LARGEST_MOVED,
            () if heat == 0 && self.thrift > 0 => return None,
            () => LARGEST[heat.min(LARGEST.len() - 1)] >> self.thrift.saturating_sub(1),
        };
        self.whole_size(callee, depth).filter(|&size| size <= largest)
    }

    /// Whether the call that ends `site` gets a copy of the routine that starts at `callee`.
    pub fn decide(&mut self, site: usize, callee: usize, is_in_copy: bool) -> Option<Copy> {
        if self.copy_size(site, callee, 0).is_some() {
            return Some(Copy::Whole);
        }
        let routines = self.routines;
        let is_recursive =
            routines.owner[site] == routines.owner[callee] && routines.blocks.all[site].ending != Ending::IndirectCall;
        (is_recursive && !is_in_copy && self.body(callee, LARGEST_RECURSIVE >> self.thrift).is_some())
            .then_some(Copy::OneLevel)
    }
}
