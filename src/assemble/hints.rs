//! What the assembler or the loader knows of a program beyond its words, and passes on to the translator.

use mipsc_core::program::{Area, Program};

/// Each list is in order of address.
#[derive(Clone, Default)]
pub struct Hints {
    /// The addresses that source takes as values. Indirect jumps mostly go to these.
    pub taken_addresses: Vec<u32>,
    /// Whether the program is likely to store into its text.
    pub may_write_text: bool,
    /// The functions that compiler output names. One whose end is not known is empty.
    pub functions: Vec<Area>,
    /// An executable's global offset table. It is empty if only its start is known.
    pub offset_table: Option<Area>,
    pub landing_pads: Vec<LandingPad>,
    /// The data that directives such as `.8byte` lay down.
    pub wide_integers: Vec<Area>,
}

/// Where a C++ exception goes when it passes out of the calls in a stretch of code.
#[derive(Clone, Copy)]
pub struct LandingPad {
    pub calls: Area,
    pub address: u32,
}

impl Hints {
    pub fn landing_pad_of(&self, call: u32) -> Option<u32> {
        let before = self.landing_pads.partition_point(|pad| pad.calls.start <= call.into());
        self.landing_pads[..before].last().filter(|pad| pad.calls.contains(call)).map(|pad| pad.address)
    }

    /// Whether the source has an integer of 64 bits that starts at this address.
    pub(crate) fn has_wide_integer_at(&self, address: u32) -> bool {
        let before = self.wide_integers.partition_point(|area| area.start <= address.into());
        let is_element = |area: &Area| area.contains(address) && (area.end - u64::from(address)).is_multiple_of(8);
        self.wide_integers[..before].last().is_some_and(is_element)
    }
}

/// A compiler gives every label but a function's a prefix that no name in C can have.
pub(crate) fn declared_functions(program: &Program) -> Vec<Area> {
    let is_local = |name: &str| name.starts_with(['$', '.']) || name.starts_with(|first: char| first.is_ascii_digit());
    let is_compiled = |&address: &u32| program.index_of(address).is_some_and(|index| program.is_compiler_output(index));
    let named = program.symbols.iter().filter(|symbol| !is_local(&symbol.name));
    let starts = named.map(|symbol| symbol.address).filter(is_compiled);
    let mut functions: Vec<Area> = starts.map(|start| Area::new(start.into(), start.into())).collect();
    functions.dedup();
    functions
}
