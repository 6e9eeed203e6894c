//! Compiling one region, and gathering the regions into one stretch of code with its tables.

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::TrapCode;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use mipsc_core::program::Program;
use mipsc_native::contract::{Entry, Exit, Line, Style, Tables};
use mipsc_native::dispatch::Native;
use rustc_hash::FxHashMap;
use target_lexicon::Architecture;

use super::origins::GUESS_FAILED;
use super::{emit, listing, x86};
use crate::error::Error;
use crate::translate::flow::{Blocks, Graph, NodeId, Region};
use crate::translate::ir::{End, Failure, Function, Inst, Mode, Target};
use crate::translate::request::{Cpu, Request, Text};

/// Each region starts at a multiple of this.
pub(super) const ALIGNMENT: usize = 64;
/// A check of the step limit may wait for the end of a block, which is never longer than this.
const LATEST_CHECK: u64 = 512;

pub struct Translation {
    pub code: Vec<u8>,
    pub tables: Tables,
    /// The addresses that start routines, in order.
    pub routines: Vec<u32>,
    /// The readable form that was asked for.
    pub text: String,
    pub(super) isa: OwnedTargetIsa,
    pub(super) is_for_debugger: bool,
}

/// One region's code.
pub struct Compiled {
    code: Vec<u8>,
    lines: Vec<Line>,
    restarts: Vec<u32>,
    text: String,
    pub may_need_general_code: bool,
}

pub(super) fn internal(error: impl std::fmt::Debug) -> Error {
    Error::Internal(format!("{error:?}"))
}

fn instruction_set(request: &Request) -> Result<OwnedTargetIsa, Error> {
    let mut flags = settings::builder();
    // Our own passes do what Cranelift's would, and know more about the guest. Running both gives slower code.
    flags.set("opt_level", "none").map_err(internal)?;
    flags.set("enable_verifier", &request.verifies.to_string()).map_err(internal)?;
    flags.set("unwind_info", "false").map_err(internal)?;
    flags.set("is_pic", "true").map_err(internal)?;
    // Code may ask for the frame pointer only with this set. On x86-64 every function has one in any case.
    let is_x86 = request.triple.architecture == Architecture::X86_64;
    flags.set("preserve_frame_pointers", &is_x86.to_string()).map_err(internal)?;
    let mut builder = isa::lookup(request.triple.clone()).map_err(internal)?;
    if request.cpu == Cpu::Native {
        cranelift_native::infer_native_flags(&mut builder).map_err(internal)?;
    }
    builder.finish(settings::Flags::new(flags)).map_err(internal)
}

/// Whether a function can leave in such a way that the program goes on at a place that has no entry.
fn may_need_general_code(function: &Function, target: &Target) -> bool {
    let blocks = function.order().blocks;
    let by_end = |&block: &usize| match function.blocks[block].end {
        End::Leave(Exit::Jump, address) => {
            function.bits(address).is_none_or(|address| target.program.index_of(address as u32).is_some())
        }
        End::Leave(exit, _) => exit == Exit::Step,
        _ => false,
    };
    let by_instruction = |value| match function[value].inst {
        Inst::FarCall { .. } | Inst::Guard(_, Failure::Leave(Exit::Step | Exit::General, _)) => true,
        Inst::Guard(_, Failure::Leave(Exit::Service, _)) => target.program.has_handler(),
        // The only other guard that leaves is the step limit's, after which the interpreter finishes the run.
        _ => false,
    };
    blocks.iter().any(by_end) || function.insts_of(&blocks).any(by_instruction)
}

impl Translation {
    /// A translation with no code yet.
    pub fn new(program: &Program, routines: Vec<u32>, request: &Request) -> Result<Translation, Error> {
        let none = vec![Tables::NO_ENTRY; program.text.len()];
        // Between two checks of the step limit, no path is longer than its region.
        let reserve = if program.settings.has_budget() { request.region_words as u64 + LATEST_CHECK } else { 0 };
        Ok(Translation {
            code: Vec::new(),
            tables: Tables { resume: none.clone(), general: none, reserve, ..Tables::default() },
            routines,
            text: String::new(),
            isa: instruction_set(request)?,
            is_for_debugger: request.mode == Mode::Debug,
        })
    }

    /// The numbers that the regions' entries will have, if the regions are appended next and in order.
    pub fn number_entries(&self, regions: &[Region]) -> FxHashMap<NodeId, u32> {
        regions
            .iter()
            .flat_map(|region| region.entries.iter().copied())
            .zip(self.tables.entries.len() as u32..)
            .collect()
    }

    pub fn compile(&self, function: &Function, target: &Target, request: &Request) -> Result<Compiled, Error> {
        let (clif, origins) = emit::emit(function, target, &*self.isa);
        request.check_cancellation()?;
        let mut text = match request.text {
            Some(Text::Ir) => function.text(Some(target.program)) + "\n",
            Some(Text::Clif) => listing::annotated(&clif, &origins, target.program),
            _ => String::new(),
        };
        let mut context = Context::for_function(clif);
        context.set_disasm(request.text == Some(Text::Assembly));
        let compiled =
            context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| internal(error.inner))?;
        if !compiled.buffer.relocs().is_empty() {
            return Err(internal(compiled.buffer.relocs()));
        }
        text.extend(compiled.vcode.as_deref());
        // x86-64 has one trap for dividing by zero and for overflow, and only optimistic code lets either happen.
        let is_guess = |code| {
            code == GUESS_FAILED
                || (target.is_optimistic
                    && [TrapCode::INTEGER_OVERFLOW, TrapCode::INTEGER_DIVISION_BY_ZERO].contains(&code))
        };
        let mut restarts: Vec<u32> =
            compiled.buffer.traps().iter().filter(|trap| is_guess(trap.code)).map(|trap| trap.offset).collect();
        restarts.sort_unstable();
        let (mut code, mut lines) = (compiled.code_buffer().to_vec(), origins.lines(compiled));
        if self.isa.triple().architecture == Architecture::X86_64 {
            let spans: Vec<_> = compiled.buffer.get_srclocs_sorted().iter().map(|span| span.start..span.end).collect();
            let has_base = x86::has_base_in_frame_pointer(&*self.isa, target.mode);
            let rewritten = x86::improve(&code, &spans, has_base).map_err(Error::Internal)?;
            (restarts, lines) = (rewritten.instructions(&restarts), rewritten.lines(&lines));
            code = rewritten.code;
        }
        let may_need_general_code =
            !restarts.is_empty() || target.is_optimistic || may_need_general_code(function, target);
        Ok(Compiled { code, lines, restarts, text, may_need_general_code })
    }

    pub fn append(&mut self, blocks: &Blocks, graph: &Graph, region: &Region, compiled: &Compiled) {
        self.code.resize(self.code.len().next_multiple_of(ALIGNMENT), 0);
        let (offset, tables) = (self.code.len() as u32, &mut self.tables);
        for (number, node) in region.entries.iter().map(|&id| &graph.nodes[id]).enumerate() {
            let (word, entry) = (blocks.all[node.block].words.start, tables.entries.len() as u32);
            // Optimistic code must never lead into general code, which would miss the registers that it has dropped.
            let may_follow = !graph.is_general || tables.style == Style::Exact;
            if node.is_resumable && may_follow && tables.resume[word] == Tables::NO_ENTRY {
                tables.resume[word] = entry;
            }
            if graph.is_general {
                tables.general[word] = entry;
            }
            tables.entries.push(Entry { offset, number: number as u32 });
        }
        tables.lines.extend(compiled.lines.iter().map(|line| Line { offset: offset + line.offset, ..*line }));
        tables.restarts.extend(compiled.restarts.iter().map(|restart| offset + restart));
        self.code.extend(&compiled.code);
        self.text += &compiled.text;
    }

    /// Makes the code runnable in this process, with the program that it was translated from.
    pub fn load(&self) -> Result<Native, Error> {
        // SAFETY: the code and the tables were made together, by the functions above.
        unsafe { Native::load(&self.code, self.tables.clone()) }
            .map_err(|error| Error::System(format!("cannot make executable memory: {error}")))
    }
}
