//! The directives: their names, their kinds, and the simulators that have them.

use crate::dialect::{COMPILERS, EVERY, MARS, SPIM, Syntax};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Segment {
    Text,
    Data,
    KernelText,
    KernelData,
}

impl Segment {
    pub fn is_text(self) -> bool {
        matches!(self, Segment::Text | Segment::KernelText)
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Directive {
    Switch(Segment),
    Section,
    Previous,
    /// Integers of this many bytes each, which align themselves.
    Integers(u8),
    /// Integers of this many bytes each, which go wherever the last item ended.
    Unaligned(u8),
    Reals(u8),
    Strings {
        terminated: bool,
    },
    Space,
    /// Aligns to two to the power of its operand.
    Align,
    Global,
    Weak,
    Local,
    Extern,
    Common,
    LocalCommon,
    /// `.set`, which changes how the GNU assembler treats the instructions after it.
    Mode,
    /// `.file`, which gives a number to a file of C.
    File,
    /// `.loc`, which says what line of C the next instructions come from.
    Line,
    /// `.reloc`, with which a compiler says where an indirect call goes.
    CallTarget,
    /// `.ent`, which starts a function.
    Function,
    /// `.cpload` and its kin, with which gcc sets and saves `$gp`.
    GlobalPointer,
    /// Describes the program to a linker or a debugger, and changes nothing in it.
    Descriptive,
}

#[rustfmt::skip]
static DIRECTIVES: &[(&[&str], u8, Directive)] = &[
    (&[".text"], EVERY, Directive::Switch(Segment::Text)),
    (&[".data"], EVERY, Directive::Switch(Segment::Data)),
    (&[".ktext"], EVERY, Directive::Switch(Segment::KernelText)),
    (&[".kdata"], EVERY, Directive::Switch(Segment::KernelData)),
    (&[".rdata", ".sdata"], SPIM, Directive::Switch(Segment::Data)),
    (&[".bss", ".sbss", ".rodata"], COMPILERS, Directive::Switch(Segment::Data)),
    (&[".section"], COMPILERS, Directive::Section),
    (&[".previous"], COMPILERS, Directive::Previous),
    (&[".byte"], EVERY, Directive::Integers(1)),
    (&[".half"], EVERY, Directive::Integers(2)),
    (&[".word"], EVERY, Directive::Integers(4)),
    (&[".short", ".hword"], COMPILERS, Directive::Integers(2)),
    // A `.gpword` is a label's distance from `$gp`, which compiled code takes to be 0.
    (&[".long", ".int", ".gpword", ".dtprelword"], COMPILERS, Directive::Integers(4)),
    (&[".dword", ".quad"], COMPILERS, Directive::Integers(8)),
    (&[".2byte"], COMPILERS, Directive::Unaligned(2)),
    (&[".4byte"], COMPILERS, Directive::Unaligned(4)),
    (&[".8byte"], COMPILERS, Directive::Unaligned(8)),
    (&[".float"], EVERY, Directive::Reals(4)),
    (&[".double"], EVERY, Directive::Reals(8)),
    (&[".ascii"], EVERY, Directive::Strings { terminated: false }),
    (&[".asciiz"], EVERY, Directive::Strings { terminated: true }),
    (&[".asciz", ".string"], COMPILERS, Directive::Strings { terminated: true }),
    (&[".space"], EVERY, Directive::Space),
    (&[".zero", ".skip"], COMPILERS, Directive::Space),
    (&[".align"], EVERY, Directive::Align),
    (&[".p2align"], COMPILERS, Directive::Align),
    (&[".globl"], EVERY, Directive::Global),
    (&[".global"], COMPILERS, Directive::Global),
    (&[".weak"], COMPILERS, Directive::Weak),
    (&[".local"], COMPILERS, Directive::Local),
    (&[".extern"], MARS | SPIM, Directive::Extern),
    (&[".comm"], SPIM, Directive::Common),
    (&[".lcomm"], SPIM, Directive::LocalCommon),
    (&[".set"], MARS | SPIM, Directive::Mode),
    (&[".file"], SPIM, Directive::File),
    (&[".loc"], SPIM, Directive::Line),
    (&[".ent"], SPIM, Directive::Function),
    (&[".reloc"], COMPILERS, Directive::CallTarget),
    (&[".cpload", ".cprestore", ".cpadd"], COMPILERS, Directive::GlobalPointer),
    (&[".aent", ".end", ".frame", ".mask", ".fmask", ".option", ".verstamp", ".livereg", ".bgnb", ".endb", ".lab", ".alias",
       ".noalias", ".vreg", ".struct", ".asm0"], SPIM, Directive::Descriptive),
    (&[".type", ".size", ".hidden", ".protected", ".internal", ".ident", ".module", ".nan", ".gnu_attribute", ".abicalls",
       ".insn", ".addrsig", ".addrsig_sym", ".uleb128", ".sleb128", ".cfi_startproc", ".cfi_endproc", ".cfi_def_cfa_offset",
       ".cfi_def_cfa_register", ".cfi_def_cfa", ".cfi_offset", ".cfi_restore", ".cfi_remember_state", ".cfi_restore_state",
       ".cfi_sections", ".cfi_register", ".cfi_escape", ".cfi_undefined", ".cfi_same_value", ".cfi_adjust_cfa_offset",
       ".cfi_return_column", ".cfi_personality", ".cfi_lsda"], COMPILERS, Directive::Descriptive),
];

/// The directive with this lower-case name, if the dialect has it.
pub fn find(name: &str, syntax: &Syntax) -> Option<Directive> {
    DIRECTIVES.iter().find(|(names, owners, _)| names.contains(&name) && syntax.accepts(*owners)).map(|row| row.2)
}

/// The set of simulators that have a directive, or `None` if there is no such directive.
pub fn owners(name: &str) -> Option<u8> {
    DIRECTIVES.iter().find(|(names, ..)| name.starts_with('.') && names.contains(&name)).map(|row| row.1)
}

pub fn is_directive(name: &str) -> bool {
    owners(name).is_some()
}

pub fn names(syntax: &Syntax) -> impl Iterator<Item = &'static str> {
    DIRECTIVES.iter().filter(|(_, owners, _)| syntax.accepts(*owners)).flat_map(|(names, ..)| names.iter().copied())
}

impl Directive {
    /// Whether its operands are kept as separate words, because they need not be expressions.
    pub fn takes_words(self) -> bool {
        use Directive::*;
        matches!(self, Section | Mode | File | Line | CallTarget | Function | GlobalPointer | Descriptive)
    }

    /// Whether it lays down a list of values.
    pub fn takes_list(self) -> bool {
        use Directive::*;
        matches!(self, Integers(_) | Unaligned(_) | Reals(_) | Strings { .. })
    }

    pub fn is_data(self) -> bool {
        self.takes_list() || self == Directive::Space
    }

    pub fn needs_operand(self) -> bool {
        !matches!(self, Directive::Switch(_) | Directive::Previous) && !self.takes_words()
    }
}
