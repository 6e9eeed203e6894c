//! Where each guest register is kept within one function: in a host register, or in its home.
//!
//! A register is *live* at a node if some path from there reads it before writing it. It is *carried* into a node
//! that several edges lead to if it is passed there as a value. Any choice of those gives right code. This one
//! carries what is live and is in a host register already, so a register is loaded only where it is first wanted.

use mipsc_core::isa::{Alu, Op, Reg, RegSet, Source};
use mipsc_inspect::blocks::Blocks;
use mipsc_native::contract::ARGUMENTS;

use super::graph::{Callee, Graph, Node, NodeId};
use super::summaries::{CALLEE_SAVED, POSSIBLE_RESULTS, SCRATCH, Summaries, is_library_call};
use crate::translate::analysis::{Direction, Order, solve};
use crate::translate::ir::{Style, Target};

/// Each of these has an entry for each node.
pub struct Registers {
    pub carried: Vec<RegSet>,
    /// The registers that are wanted after the node's call.
    pub live_after_call: Vec<RegSet>,
    /// Those that stay in host registers across that call, although the callee may use their homes.
    pub kept: Vec<RegSet>,
    /// The registers that are live at the node's end.
    pub live_at_end: Vec<RegSet>,
    /// The registers that are wanted after the function's return.
    pub returned: RegSet,
}

struct Analysis<'a> {
    graph: &'a Graph,
    order: &'a Order,
    blocks: &'a Blocks<'a>,
    summaries: &'a Summaries<'a>,
    style: Style,
    evicted: RegSet,
}

fn union(sets: impl Iterator<Item = RegSet>) -> RegSet {
    sets.fold(RegSet::EMPTY, |all, more| all | more)
}

/// The registers that hold constants or `$sp` after some operations, given those that did before.
fn fixed_after(ops: &[Op], before: RegSet) -> RegSet {
    ops.iter().fold(before, |fixed, op| {
        let usage = op.usage();
        let is_simple = matches!(
            op,
            Op::Move { .. } | Op::Alu { op: Alu::Add | Alu::Or, right: Source::Imm(_) | Source::Reg(Reg::ZERO), .. }
        );
        let is_frame_pointer = usage.reads == RegSet::of(&[Reg::SP]) && usage.writes == RegSet::of(&[Reg::FP]);
        if is_simple && ((usage.reads - fixed).is_empty() || is_frame_pointer) {
            fixed | usage.writes
        } else {
            fixed - usage.writes
        }
    })
}

impl Analysis<'_> {
    fn live_after_call(&self, node: &Node, live: &[RegSet]) -> RegSet {
        union(
            node.tail_calls
                .iter()
                .map(|&callee| self.summaries.live_at(callee))
                .chain(node.back.into_iter().chain(node.landing_pad).map(|next| live[next])),
        )
    }

    fn live_at_end(&self, node: &Node, live: &[RegSet], returned: RegSet) -> RegSet {
        let after = self.live_after_call(node, live);
        let calls = node.calls.iter().map(|&callee| self.summaries.of(callee).before(after));
        let tail_calls = node.tail_calls.iter().map(|&callee| self.summaries.live_at(callee));
        let returns = node.returns || node.tail_calls.contains(&Callee::Pointer);
        union(
            node.edges
                .iter()
                .map(|edge| live[edge.1])
                .chain(calls)
                .chain(tail_calls)
                .chain(returns.then_some(returned)),
        )
    }

    fn live(&self, returned: RegSet) -> Vec<RegSet> {
        solve(self.order, Direction::Backward, RegSet::EMPTY, |id, live| {
            let node = &self.graph.nodes[id];
            let usage = self.summaries.usages[node.block];
            usage.reads | (self.live_at_end(node, live, returned) - usage.writes)
        })
    }

    /// A compiler's function gets back what it must preserve from its home, unless that is a constant or a frame's
    /// address, which the passes should go on knowing.
    fn kept(&self) -> Vec<RegSet> {
        let Analysis { graph, order, .. } = *self;
        if self.style != Style::Conventional {
            return vec![RegSet::ALL; graph.nodes.len()];
        }
        let fixed = solve(order, Direction::Forward, RegSet::ALL, |id, fixed| {
            let arriving = order.predecessors[id].iter().map(|&before| {
                if graph.nodes[before].calls.is_empty() { fixed[before] } else { fixed[before] & CALLEE_SAVED }
            });
            let at_start =
                arriving.chain(self.is_entered(id).then_some(RegSet::EMPTY)).fold(RegSet::ALL, |all, more| all & more);
            fixed_after(self.blocks.ops_of(&self.blocks.all[graph.nodes[id].block]), at_start)
        });
        fixed.into_iter().map(|fixed| fixed | RegSet::of(&[Reg::SP])).collect()
    }

    fn is_entered(&self, id: NodeId) -> bool {
        self.graph.entries.binary_search(&id).is_ok() || self.graph.landings.contains(&id)
    }

    /// The registers that a node's calls leave in their homes.
    fn lost(&self, id: NodeId, kept: &[RegSet]) -> RegSet {
        let summaries = self.graph.nodes[id].calls.iter().map(|&callee| self.summaries.of(callee));
        let is_library = is_library_call(self.blocks, &self.blocks.all[self.graph.nodes[id].block]);
        let evicted =
            if is_library || !self.graph.nodes[id].calls.is_empty() { self.evicted - kept[id] } else { RegSet::EMPTY };
        evicted | union(summaries.map(|summary| summary.writes - (summary.preserves & kept[id])))
    }

    /// The registers whose values an instruction or an argument will take, as opposed to those that only have to be
    /// in their homes when control leaves.
    fn demanded(&self, kept: &[RegSet], after_call: &[RegSet]) -> Vec<RegSet> {
        let arguments = RegSet::of(&ARGUMENTS);
        solve(self.order, Direction::Backward, RegSet::EMPTY, |id, demanded| {
            let node = &self.graph.nodes[id];
            let mut after = union(node.edges.iter().map(|edge| demanded[edge.1]));
            if node.calls.is_empty() {
                after = after - self.lost(id, kept);
            }
            after |= union(node.back.map(|back| demanded[back] - self.lost(id, kept)).into_iter());
            for &callee in node.calls.iter().chain(&node.tail_calls) {
                let summary = self.summaries.of(callee);
                // What a call through a pointer seems to take is mostly left over from something else.
                let taken = if callee == Callee::Pointer { RegSet::of(&[Reg::A0]) } else { summary.reads };
                after |= (taken | RegSet::of(&[Reg::SP, Reg::RA])) & arguments;
                if self.style == Style::Optimistic {
                    after |= summary.preserves & after_call[id];
                }
            }
            if node.returns {
                after |= RegSet::of(&[Reg::SP, Reg::V0]);
            }
            let usage = self.blocks.all[node.block].usage;
            usage.reads | (after - usage.writes)
        })
    }

    /// For the header of each loop that makes no calls, the registers that the loop uses.
    fn used_in_loops(&self) -> Vec<RegSet> {
        let loops = self.order.loops();
        let mut used = vec![RegSet::EMPTY; self.graph.nodes.len()];
        let mut covered = None;
        for each in &loops.all {
            let nodes = || loops.body(each).iter().map(|&id| &self.graph.nodes[id]);
            // What an outer loop carries is in host registers for the loops within it as well.
            let is_covered = covered.is_some_and(|outer| loops.contains(outer, each.header));
            if !is_covered && nodes().all(|node| node.calls.is_empty() || node.is_cold) {
                used[each.header] = union(nodes().map(|node| self.blocks.all[node.block].usage.reads));
                covered = Some(each);
            }
        }
        used
    }

    /// For each node, the scratch registers that a call has left undefined on some path to it. Compiler output
    /// seems to want those only because it cannot be told how many arguments a callee takes.
    fn undefined(&self) -> Vec<RegSet> {
        let Analysis { graph, order, .. } = *self;
        if self.style != Style::Conventional {
            return vec![RegSet::EMPTY; graph.nodes.len()];
        }
        let at_end = |id: NodeId, at_start: &[RegSet]| {
            let block = &self.blocks.all[graph.nodes[id].block];
            let clobbers = union(graph.nodes[id].calls.iter().map(|&callee| self.summaries.of(callee).clobbers));
            let of_library = if is_library_call(self.blocks, block) { SCRATCH } else { RegSet::EMPTY };
            (at_start[id] - block.usage.writes) | ((clobbers | of_library) - POSSIBLE_RESULTS - RegSet::of(&[Reg::RA]))
        };
        solve(order, Direction::Forward, RegSet::EMPTY, |id, at_start| {
            union(order.predecessors[id].iter().map(|&before| at_end(before, at_start)))
        })
    }

    fn carried(&self, demanded: &[RegSet], kept: &[RegSet]) -> Vec<RegSet> {
        let Analysis { graph, order, .. } = *self;
        let in_loops = self.used_in_loops();
        let undefined = self.undefined();
        let at_end = |id: NodeId, at_start: &[RegSet]| {
            let usage = self.blocks.all[graph.nodes[id].block].usage;
            let results =
                if graph.nodes[id].calls.is_empty() { RegSet::EMPTY } else { RegSet::of(&[Reg::SP, Reg::V0]) };
            (at_start[id] | usage.reads | usage.writes) - self.lost(id, kept) | results
        };
        solve(order, Direction::Forward, RegSet::ALL, |id, at_start| {
            let entered = self.is_entered(id).then_some(RegSet::of(&ARGUMENTS));
            let arriving: Vec<RegSet> =
                order.predecessors[id].iter().map(|&before| at_end(before, at_start)).chain(entered).collect();
            let is_usual =
                |&register: &Reg| 2 * arriving.iter().filter(|held| held.contains(register)).count() >= arriving.len();
            let held: RegSet =
                if let [only] = arriving[..] { only } else { demanded[id].iter().filter(is_usual).collect() };
            ((held - undefined[id]) | in_loops[id]) & demanded[id]
        })
    }
}

impl Registers {
    pub fn new(graph: &Graph, order: &Order, blocks: &Blocks, summaries: &Summaries, target: &Target) -> Registers {
        let Target { style, evicted, .. } = *target;
        let analysis = Analysis { graph, order, blocks, summaries, style, evicted };
        let count = graph.nodes.len();
        let mut registers = Registers {
            carried: Vec::new(),
            live_after_call: vec![RegSet::ALL; count],
            kept: analysis.kept(),
            live_at_end: vec![RegSet::ALL; count],
            returned: RegSet::ALL,
        };
        if style != Style::Exact {
            registers.returned = union(graph.entries.iter().map(|&id| summaries.returned_by(graph.nodes[id].block)));
            let live = analysis.live(registers.returned);
            for (id, node) in graph.nodes.iter().enumerate() {
                registers.live_after_call[id] = analysis.live_after_call(node, &live);
                registers.live_at_end[id] = analysis.live_at_end(node, &live, registers.returned);
            }
        }
        let demanded = analysis.demanded(&registers.kept, &registers.live_after_call);
        registers.carried = analysis.carried(&demanded, &registers.kept);
        registers
    }
}
