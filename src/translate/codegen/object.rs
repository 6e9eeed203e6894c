//! The object file: the code, the program's image, and symbols for profilers.

use mipsc_core::program::Program;
use object::write::{Object, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

use super::{ALIGNMENT, Translation, debug, internal};
use crate::error::Error;

/// A stretch of code that all comes from one routine.
pub(super) struct Stretch {
    pub name: String,
    pub start: u64,
    pub end: u64,
}

fn stretches(translation: &Translation, program: &Program) -> Vec<Stretch> {
    let routine = |address: u32| {
        translation.routines[translation.routines.partition_point(|&start| start <= address).saturating_sub(1)]
    };
    let mut stretches: Vec<Stretch> = Vec::new();
    for lines in translation.tables.lines.chunk_by(|first, second| routine(first.address) == routine(second.address)) {
        let start = lines[0].offset.into();
        stretches.last_mut().into_iter().for_each(|earlier| earlier.end = start);
        stretches.push(Stretch {
            name: program.name_of(routine(lines[0].address)),
            start,
            end: translation.code.len() as u64,
        });
    }
    stretches.retain(|stretch| stretch.end > stretch.start);
    stretches
}

pub(super) fn add_symbol(
    object: &mut Object,
    name: &str,
    section: Option<SectionId>,
    kind: SymbolKind,
    scope: SymbolScope,
    range: (u64, u64),
) -> SymbolId {
    let section = section.map_or(SymbolSection::Undefined, SymbolSection::Section);
    object.add_symbol(Symbol {
        name: name.into(),
        value: range.0,
        size: range.1 - range.0,
        kind,
        scope,
        weak: false,
        section,
        flags: SymbolFlags::None,
    })
}

/// The runtime's `main` looks for the symbols `mipsc_code` and `mipsc_image`.
pub fn object_file(translation: &Translation, program: &Program) -> Result<Vec<u8>, Error> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let (text, data) = (object.section_id(StandardSection::Text), object.section_id(StandardSection::ReadOnlyData));
    object.append_section_data(text, &translation.code, ALIGNMENT as u64);
    let image = mipsc_native::image::encode(translation.code.len(), program, &translation.tables);
    object.append_section_data(data, &image, 8);
    let code = add_symbol(&mut object, "mipsc_code", Some(text), SymbolKind::Label, SymbolScope::Linkage, (0, 0));
    add_symbol(&mut object, "mipsc_image", Some(data), SymbolKind::Data, SymbolScope::Linkage, (0, image.len() as u64));
    let stretches = stretches(translation, program);
    for Stretch { name, start, end } in &stretches {
        add_symbol(&mut object, name, Some(text), SymbolKind::Text, SymbolScope::Compilation, (*start, *end));
    }
    debug::describe(&mut object, code, translation, &stretches, program).map_err(internal)?;
    object.add_section(Vec::new(), b".note.GNU-stack".into(), object::SectionKind::Other);
    object.write().map_err(internal)
}
