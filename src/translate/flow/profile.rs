//! What the interpreter has seen of the program's jumps.

use mipsc_inspect::blocks::{Block, Blocks, Ending};
use mipsc_native::tiers::Jumps;
use rustc_hash::FxHashSet;

/// A call through a pointer is compared with at most this many of the targets that it was seen to have.
const MOST_SEEN_CALLEES: usize = 4;

#[derive(Default)]
pub struct Profile {
    jumps: Jumps,
    reached: FxHashSet<u32>,
}

impl Profile {
    pub fn add(&mut self, jumps: Jumps) {
        for (jump, times) in jumps {
            *self.jumps.entry(jump).or_default() += times;
            self.reached.insert(jump.1);
        }
    }

    /// How often a block has gone on to each address, the commonest first.
    fn exits_of(&self, block: &Block) -> Vec<(u32, u32)> {
        let last = block.next.wrapping_sub(4);
        let seen = self.jumps.range((last, 0)..=(last, u32::MAX)).filter(|_| block.ending != Ending::Table);
        let mut exits: Vec<(u32, u32)> = seen.map(|(jump, &times)| (times, jump.1)).collect();
        exits.sort_unstable_by(|first, second| second.cmp(first));
        exits
    }

    pub fn has_reached(&self, address: u32) -> bool {
        self.reached.contains(&address)
    }

    /// Whether the jump that ends a block has been seen more than once.
    pub fn is_hot(&self, block: &Block) -> bool {
        self.exits_of(block).iter().map(|exit| exit.0).sum::<u32>() > 1
    }

    /// Where a branch mostly goes.
    pub fn usual_target(&self, block: &Block) -> Option<u32> {
        match (block.ending, &self.exits_of(block)[..]) {
            (Ending::Branch { .. }, &[(times @ 4.., usual), ref rest @ ..]) => {
                rest.iter().all(|other| times > 2 * other.0).then_some(usual)
            }
            _ => block.usual,
        }
    }

    /// The addresses that a block is expected to call, the likeliest first.
    pub fn callees(&self, blocks: &Blocks, block: &Block) -> Vec<u32> {
        let seen = self.exits_of(block).into_iter().map(|exit| exit.1).filter(|_| block.ending == Ending::IndirectCall);
        let is_callable = |target: &u32| blocks.callable.binary_search(target).is_ok();
        let seen: Vec<u32> = seen.filter(is_callable).take(MOST_SEEN_CALLEES).collect();
        seen.iter().chain(block.callees().iter().filter(|target| !seen.contains(target))).copied().collect()
    }

    /// Has the analyses of the whole program take what has been seen for their guesses.
    pub fn apply(&self, blocks: &mut Blocks) {
        for id in 0..blocks.all.len() {
            blocks.all[id].usual = self.usual_target(&blocks.all[id]);
            if blocks.all[id].ending == Ending::IndirectCall {
                blocks.all[id].targets = self.callees(blocks, &blocks.all[id]).into();
            }
        }
    }
}
