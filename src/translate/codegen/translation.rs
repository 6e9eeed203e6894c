//! Compiling one function, and linking the functions into one stretch of code with its tables.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self as clif, ExternalName};
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use mipsc_native::contract::{Line, Tables};
use mipsc_native::dispatch::Native;
use target_lexicon::Architecture;

use super::origins::{GUESS_FAILED, Origins};
use super::{calls, emit, listing, x86};
use crate::error::Error;
use crate::translate::ir::{Function, Mode, Target};
use crate::translate::request::{Cpu, Request, Text};

/// Each function starts at a multiple of this.
pub(super) const ALIGNMENT: usize = 64;

/// Where the code keeps the host address of guest address 0.
#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    /// This takes no register from the guest, but needs the x86 pass.
    FramePointer,
    PinnedRegister,
}

pub struct Translation {
    pub code: Vec<u8>,
    pub tables: Tables,
    /// Where each function starts in the code.
    pub offsets: Vec<u32>,
    /// The addresses that start routines, in order.
    pub routines: Vec<u32>,
    /// The readable form that was asked for.
    pub text: String,
    pub(super) isa: OwnedTargetIsa,
    pub(super) is_for_debugger: bool,
    base: Base,
}

/// One function's code.
#[derive(Default)]
pub struct Compiled {
    code: Vec<u8>,
    lines: Vec<Line>,
    restarts: Vec<u32>,
    /// Each direct call: where its distance is to go, and the number of the function that it calls.
    calls: Vec<(u32, usize)>,
    text: String,
}

pub(super) fn internal(error: impl std::fmt::Debug) -> Error {
    Error::Internal(format!("{error:?}"))
}

fn instruction_set(request: &Request, base: Base) -> Result<OwnedTargetIsa, Error> {
    let mut flags = settings::builder();
    // Our own passes do what Cranelift's would, and know more about the guest. Running both gives slower code.
    flags.set("opt_level", "none").map_err(internal)?;
    flags.set("enable_verifier", &request.verifies.to_string()).map_err(internal)?;
    flags.set("unwind_info", "false").map_err(internal)?;
    flags.set("is_pic", "true").map_err(internal)?;
    // Cranelift's tail calls need this.
    flags.set("preserve_frame_pointers", "true").map_err(internal)?;
    flags.set("enable_pinned_reg", &(base == Base::PinnedRegister).to_string()).map_err(internal)?;
    let mut builder = isa::lookup(request.triple.clone()).map_err(internal)?;
    if request.cpu == Cpu::Native {
        cranelift_native::infer_native_flags(&mut builder).map_err(internal)?;
    }
    builder.finish(settings::Flags::new(flags)).map_err(internal)
}

impl Base {
    /// A debugger needs a true frame pointer.
    pub fn best_for(request: &Request) -> Base {
        let is_x86 = request.triple.architecture == Architecture::X86_64;
        if is_x86 && request.mode != Mode::Debug { Base::FramePointer } else { Base::PinnedRegister }
    }
}

impl Translation {
    /// A translation with no code but its trampoline, which is at its start.
    pub fn new(routines: Vec<u32>, request: &Request, base: Base) -> Result<Translation, Error> {
        let isa = instruction_set(request, base)?;
        let trampoline = calls::trampoline(&*isa, base);
        let mut translation = Translation {
            code: Vec::new(),
            tables: Tables::default(),
            offsets: Vec::new(),
            routines,
            text: String::new(),
            isa,
            is_for_debugger: request.mode == Mode::Debug,
            base,
        };
        translation.code = translation.finish(trampoline, None, false)?.code;
        Ok(translation)
    }

    pub fn compile(&self, function: &Function, target: &Target, request: &Request) -> Result<Compiled, Error> {
        let (clif, origins) = emit::emit(function, target, &*self.isa, self.base);
        request.check_cancellation()?;
        let text = match request.text {
            Some(Text::Ir) => function.text(Some(target.program)) + "\n",
            Some(Text::Clif) => listing::annotated(&clif, &origins, target.program),
            _ => String::new(),
        };
        let compiled = self.finish(clif, Some(&origins), request.text == Some(Text::Assembly))?;
        Ok(Compiled { text: text + &compiled.text, ..compiled })
    }

    /// Has Cranelift compile a function, and then improves the code. Only the trampoline has no origins.
    fn finish(&self, clif: clif::Function, origins: Option<&Origins>, shows_assembly: bool) -> Result<Compiled, Error> {
        let mut context = Context::for_function(clif);
        context.set_disasm(shows_assembly);
        context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| internal(error.inner))?;
        let output = context.take_compiled_code().expect("compiling has succeeded");
        let mut compiled = Compiled {
            code: output.code_buffer().to_vec(),
            lines: origins.map(|origins| origins.lines(&output)).unwrap_or_default(),
            restarts: output
                .buffer
                .traps()
                .iter()
                .filter(|trap| trap.code == GUESS_FAILED)
                .map(|trap| trap.offset)
                .collect(),
            calls: Vec::new(),
            text: output.vcode.clone().unwrap_or_default(),
        };
        compiled.restarts.sort_unstable();
        for relocation in output.buffer.relocs() {
            let (Reloc::X86CallPCRel4 | Reloc::Arm64Call, FinalizedRelocTarget::ExternalName(ExternalName::User(name))) =
                (relocation.kind, &relocation.target)
            else {
                return Err(internal(relocation));
            };
            compiled.calls.push((relocation.offset, context.func.params.user_named_funcs()[*name].index as usize));
        }
        if self.base == Base::FramePointer {
            let spans: Vec<_> = output.buffer.get_srclocs_sorted().iter().map(|span| span.start..span.end).collect();
            let rewritten = x86::improve(&compiled.code, &spans, origins.is_none()).map_err(Error::Internal)?;
            compiled.restarts = rewritten.instructions(&compiled.restarts);
            compiled.lines = rewritten.lines(&compiled.lines);
            compiled.calls.iter_mut().for_each(|call| call.0 = rewritten.moved(call.0));
            compiled.code = rewritten.code;
        }
        Ok(compiled)
    }

    /// Adds functions. They call one another by their positions in [`Translation::offsets`], counted from `base`.
    pub fn link(&mut self, functions: Vec<Compiled>, base: usize) -> Result<(), Error> {
        let first = self.offsets.len();
        for function in &functions {
            self.code.resize(self.code.len().next_multiple_of(ALIGNMENT), 0);
            let offset = self.code.len() as u32;
            self.tables.lines.extend(function.lines.iter().map(|line| Line { offset: offset + line.offset, ..*line }));
            self.tables.restarts.extend(function.restarts.iter().map(|restart| offset + restart));
            self.code.extend(&function.code);
            self.text += &function.text;
            self.offsets.push(offset);
        }
        for (position, function) in (first..).zip(&functions) {
            for &(place, callee) in &function.calls {
                self.patch_call(self.offsets[position] + place, self.offsets[base + callee])?;
            }
        }
        Ok(())
    }

    fn patch_call(&mut self, place: u32, callee: u32) -> Result<(), Error> {
        let distance = i64::from(callee) - i64::from(place);
        let bytes: &mut [u8; 4] = self.code[place as usize..].first_chunk_mut().expect("a call lies within the code");
        let bits = match self.isa.triple().architecture {
            Architecture::X86_64 => (distance - 4) as u32,
            _ if distance.unsigned_abs() < 1 << 27 => u32::from_le_bytes(*bytes) | (distance >> 2) as u32 & 0x03ff_ffff,
            _ => return Err(Error::Internal("the program's code is too large for this processor's calls".to_owned())),
        };
        *bytes = bits.to_le_bytes();
        Ok(())
    }

    /// Makes the code runnable in this process, with the program that it was translated from.
    pub fn load(&self) -> Result<Native, Error> {
        // SAFETY: the code and the tables were made together, by the functions above.
        unsafe { Native::load(&self.code, self.tables.clone()) }
            .map_err(|error| Error::System(format!("cannot make executable memory: {error}")))
    }
}
