//! Which calls get their own copy of the routine that they call.
//!
//! In a copy the return has one place to go, so its check folds away, and the routine is optimised
//! with its caller's constants and stack slots.

use mipsc_core::isa::{Op, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::profile::Profile;
use super::routines::Routines;

/// The largest routine to inline, in words and with what is inlined into it, by the heat of the call.
const LARGEST: [usize; 3] = [32, 160, 320];
/// A routine of this size is smaller than a call of it. The C library's stubs are among them.
const TINY: usize = 8;
/// A routine with one caller is moved rather than copied, so it may be much larger.
const LARGEST_MOVED: usize = 1500;
/// A call that the interpreter has been seen to make is worth a copy of this size, however large the program is.
const LARGEST_SEEN: usize = 64;
const LARGEST_RECURSIVE: usize = 120;
/// A call through a pointer may have several targets, most of which never run.
const LARGEST_INDIRECT: usize = 40;
/// The most code of other routines that is copied in place of a jump to it.
const LARGEST_TAIL: usize = 320;
const DEEPEST_CALL: usize = 24;
/// The highest thrift, at which only tiny routines are inlined.
pub(super) const MOST_THRIFT: u32 = 6;
/// From this thrift on, a routine with one caller is treated as any other.
pub(super) const NO_MOVES: u32 = 3;

pub(super) struct Inlining<'a> {
    routines: &'a Routines<'a>,
    /// How sparing to be. Above 0, calls outside loops get no copies, and each further step halves the limits.
    thrift: u32,
    /// What has been seen since the whole program was analysed.
    pub profile: Profile,
    /// The words of a routine with what is inlined into it, or `None` if it is not to be inlined.
    whole_sizes: FxHashMap<usize, Option<usize>>,
}

impl<'a> Inlining<'a> {
    pub fn new(routines: &'a Routines<'a>, thrift: u32) -> Inlining<'a> {
        Inlining { routines, thrift, profile: Profile::default(), whole_sizes: FxHashMap::default() }
    }

    /// The blocks that a routine reaches without calls, and their size, unless that passes `most`. `setjmp`, `longjmp`
    /// and the callers of the first have no body in this sense, as they depend on having host frames of their own.
    fn body(&self, entry: usize, most: usize) -> Option<(Vec<usize>, usize)> {
        let blocks = self.routines.blocks;
        let mut body = vec![entry];
        let mut seen = FxHashSet::from_iter([entry]);
        let mut size = 0;
        for position in 0.. {
            let Some(&id) = body.get(position) else { break };
            let block = &blocks.all[id];
            size += block.size() + block.targets.len();
            let changes_stack = |op: &Op| matches!(*op, Op::Load { dest: Reg::SP, address, .. } if !matches!(address.base, Reg::SP | Reg::FP));
            if size > most
                || self.routines.saves_context(id)
                || blocks.unwinds(block)
                || self.routines.precedes_landing(id)
                || blocks.ops_of(block).iter().any(changes_stack)
            {
                return None;
            }
            body.extend(blocks.successors(id).filter(|&next| seen.insert(next)));
        }
        Some((body, size))
    }

    fn whole_size(&mut self, entry: usize, depth: usize) -> Option<usize> {
        if let Some(&known) = self.whole_sizes.get(&entry) {
            return known;
        }
        // If the routine turns out to be recursive, that call finds this answer.
        self.whole_sizes.insert(entry, None);
        let blocks = self.routines.blocks;
        let (body, mut size) = self.body(entry, LARGEST_MOVED).filter(|_| depth < DEEPEST_CALL)?;
        for site in body {
            // A tail call through a pointer would leave the caller too, and not only the copy.
            if (blocks.all[site].is_open && !blocks.all[site].is_call()) || blocks.all[site].may_stray {
                return None;
            }
            for callee in blocks.callees(site) {
                (callee != entry).then_some(())?;
                size += self.inlined_size(site, callee, depth + 1).unwrap_or(TINY);
            }
        }
        self.whole_sizes.insert(entry, Some(size));
        Some(size)
    }

    fn scaled(&self, limit: usize) -> usize {
        TINY.max(limit >> self.thrift.saturating_sub(1))
    }

    fn inlined_size(&mut self, site: usize, callee: usize, depth: usize) -> Option<usize> {
        let routines = self.routines;
        let heat = routines.heat_of(site) as usize;
        let block = &routines.blocks.all[site];
        let largest = match () {
            () if routines.callers[callee].len() == 1 && !block.is_open && self.thrift < NO_MOVES => LARGEST_MOVED,
            () if self.profile.is_hot(block) => LARGEST_SEEN,
            () if (heat == 0 && self.thrift > 0) || self.thrift == MOST_THRIFT => TINY,
            () if block.callees().len() > 1 => self.scaled(LARGEST_INDIRECT),
            () => self.scaled(LARGEST[heat.min(LARGEST.len() - 1)]),
        };
        self.whole_size(callee, depth).filter(|&size| size <= largest)
    }

    /// Whether the call that ends `site` gets a copy of the routine that starts at `callee`.
    pub fn inlines(&mut self, site: usize, callee: usize) -> bool {
        self.inlined_size(site, callee, 0).is_some()
    }

    /// Whether a routine is small enough to be inlined into itself, which spares its early returns a call.
    pub fn inlines_recursively(&self, entry: usize) -> bool {
        let blocks = self.routines.blocks;
        let is_closed = |(body, _): (Vec<usize>, usize)| body.iter().all(|&id| !blocks.all[id].is_open);
        self.body(entry, LARGEST_RECURSIVE >> self.thrift).is_some_and(is_closed)
    }

    /// Whether a routine has a loop. Its time then goes there rather than on calls, and copies only crowd the loop.
    pub fn has_loop(&self, entry: usize) -> bool {
        let body = self.body(entry, LARGEST_RECURSIVE).unwrap_or_default().0;
        body.into_iter().any(|id| self.routines.loops.depth(id) > 0)
    }

    /// Whether a jump to another routine gets a copy of all that it leads to, rather than being a tail call.
    pub fn inlines_tail(&self, entry: usize) -> bool {
        self.body(entry, self.scaled(LARGEST_TAIL).max(3 * TINY)).is_some()
    }
}
