//! Translates the whole program in one style: plans its functions, compiles each, and makes their tables.

use mipsc_native::contract::{Entry, Exit, Version};

use super::codegen::{Compiled, Translation};
use super::flow::{self, Callee, Frames, Graph, Plan, Routines, Summaries};
use super::ir::{End, Failure, Function, Inst, Mode, Style, Target};
use super::lift::{self, Scope};
use super::request::{Recovery, Request, Text};
use super::{optimise, parallel};
use crate::error::Error;

/// A check of the step limit may wait for the end of a block, which is never longer than this.
const LATEST_CHECK: usize = 512;
/// Compiler output guesses wrong only where C's behaviour is undefined, so past this many words it is not worth
/// doubling the time to build it for that. The interpreter then finishes the call.
const LARGEST_RECOVERED: usize = 20_000;

pub struct Translator<'a> {
    pub routines: &'a Routines<'a>,
    pub request: &'a Request<'a>,
}

/// Whether a function can leave in such a way that the run goes on at a place where no function starts.
fn may_need_general_code(function: &Function, target: &Target) -> bool {
    let blocks = function.order().blocks;
    let by_end = |&block: &usize| match function.blocks[block].end {
        End::Leave(Exit::Jump, address) => {
            function.bits(address).is_none_or(|address| target.program.index_of(address as u32).is_some())
        }
        End::Leave(..) | End::Return(_) => true,
        _ => false,
    };
    let by_instruction = |value| match function[value].inst {
        Inst::Guard(_, Failure::Leave(Exit::Step | Exit::Failed, _) | Failure::PassOn) => true,
        Inst::Guard(_, Failure::Leave(Exit::Service, _)) => target.faults_resume,
        // The only other guard that leaves is the step limit's, after which the interpreter finishes the run.
        _ => false,
    };
    blocks.iter().any(by_end) || function.insts_of(&blocks).any(by_instruction)
}

impl Translator<'_> {
    pub fn add_version(
        &self,
        target: &Target,
        frames: Option<&Frames>,
        translation: &mut Translation,
    ) -> Result<Version, Error> {
        let Translator { routines, request } = *self;
        let blocks = routines.blocks;
        let mut plan = match request.mode {
            Mode::Debug => Plan::empty(routines, request.region_words),
            _ => Plan::new(routines, frames, request.region_words),
        };
        self.reshape(&mut plan.graphs)?;
        if request.text == Some(Text::Blocks) {
            translation.text += &flow::describe(blocks, &plan.graphs);
            return Ok(Version::default());
        }
        let summaries = Summaries::new(routines, frames, target.style);
        let settings = &blocks.program.settings;
        translation.tables.reserve = self.reserve_for(&plan, 0);
        let mut compiled = self.compile_from(0, &plan, target, &summaries, translation)?;
        let may_leave = compiled.iter().any(|(_, may_leave)| *may_leave);
        let is_worth_it =
            target.style == Style::Exact || blocks.ops.len() <= LARGEST_RECOVERED.min(4 * request.region_words);
        let is_wanted = frames.is_none() && may_leave && is_worth_it;
        // A run in slices leaves and comes back at any block.
        let is_needed = request.goal.recovery == Recovery::Only || settings.is_sliced || request.mode == Mode::Debug;
        let is_deferred = is_wanted && !is_needed && request.goal.recovery == Recovery::Deferred;
        let has_pointers =
            |plan: &Plan| plan.graphs.iter().flat_map(Graph::callees).any(|callee| callee == Callee::Pointer);
        if is_needed || (is_wanted && !is_deferred && request.text.is_none()) {
            plan.add_general_code();
            self.reshape(&mut plan.graphs[compiled.len()..])?;
        }
        // A function with no entries stands in the table wherever no other does.
        let has_pointers = has_pointers(&plan);
        plan.graphs.extend(has_pointers.then(Graph::default));
        compiled.extend(self.compile_from(compiled.len(), &plan, target, &summaries, translation)?);
        let base = translation.offsets.len();
        translation.link(compiled.into_iter().map(|(code, _)| code).collect(), base)?;
        let offsets = &translation.offsets[base..];
        let mut version = self.version_of(&plan, 0, target, offsets);
        if has_pointers {
            let is_callable = |entry: &&Entry| {
                blocks.callable.binary_search(&blocks.program.text[entry.word as usize].address).is_ok()
            };
            version.targets = version.entries.iter().filter(is_callable).copied().collect();
            version.no_target = offsets.last().copied();
        }
        Ok(Version { defers_recovery: is_deferred, ..version })
    }

    /// The entries of a plan's functions from `first` on, given the offset of every function.
    pub fn version_of(&self, plan: &Plan, first: usize, target: &Target, offsets: &[u32]) -> Version {
        let entry = |(block, function): (usize, usize)| Entry {
            word: self.routines.blocks.all[block].words.start as u32,
            offset: offsets[function],
        };
        Version {
            entries: plan.entries_from(first).into_iter().map(entry).collect(),
            has_deep_calls: target.style != Style::Exact,
            is_exact: target.style == Style::Exact,
            ..Version::default()
        }
    }

    /// The budget at which the functions from `first` on have to leave. Between two checks of the step limit, no path
    /// is longer than its function.
    pub fn reserve_for(&self, plan: &Plan, first: usize) -> u64 {
        let largest = plan.graphs[first..].iter().map(|graph| plan.words_of(graph)).max().unwrap_or(0);
        let longest = largest.max(2 * self.request.region_words) + LATEST_CHECK;
        if self.routines.blocks.program.settings.has_budget() { longest as u64 } else { 0 }
    }

    /// Compiles a plan's functions from `first` on, and says of each whether it may need general code to take over.
    pub fn compile_from(
        &self,
        first: usize,
        plan: &Plan,
        target: &Target,
        summaries: &Summaries,
        translation: &Translation,
    ) -> Result<Vec<(Compiled, bool)>, Error> {
        let graphs = &plan.graphs[first..];
        let sizes: Vec<usize> = graphs.iter().map(|graph| plan.words_of(graph)).collect();
        let compile_one = |position: usize| {
            let scope = Scope {
                target,
                blocks: self.routines.blocks,
                summaries,
                frames: plan.frames,
                plan,
                graph: &graphs[position],
                reserve: translation.tables.reserve,
            };
            self.compile(scope, translation)
        };
        parallel::map(&sizes, compile_one).into_iter().collect()
    }

    pub fn reshape(&self, graphs: &mut [Graph]) -> Result<(), Error> {
        for graph in graphs.iter_mut().filter(|graph| !graph.is_general && !graph.entries.is_empty()) {
            self.request.after_graph_step("inlining", graph)?;
            flow::rotate(graph, self.routines);
            self.request.after_graph_step("rotation", graph)?;
            flow::unroll(graph, self.routines.blocks);
            self.request.after_graph_step("unrolling", graph)?;
        }
        Ok(())
    }

    fn compile(&self, scope: Scope, translation: &Translation) -> Result<(Compiled, bool), Error> {
        let Scope { blocks, graph, .. } = scope;
        self.request.check_cancellation()?;
        let own_blocks = graph.nodes.iter().map(|node| &blocks.all[node.block]);
        let mut target = scope
            .target
            .for_words(own_blocks.flat_map(|block| &blocks.program.text[block.words.start..][..block.size()]));
        // A region would have to check `$sp` at each of its entries.
        target.assumed_stack = target.assumed_stack.filter(|_| !graph.is_region());
        let mut function = lift::lift(Scope { target: &target, ..scope });
        self.request.after_pass("lift", &mut function)?;
        optimise::optimise(&mut function, &target, self.request, graph.is_general)?;
        Ok((translation.compile(&function, &target, self.request)?, may_need_general_code(&function, &target)))
    }
}
