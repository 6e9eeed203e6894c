//! DWARF: the MIPS line of each piece of code, and the guest's registers as variables.

use std::collections::HashMap;
use std::error::Error;

use cranelift_object::object::write::{self, Object, StandardSegment, SymbolId};
use cranelift_object::object::{BinaryFormat, RelocationEncoding, RelocationFlags, RelocationKind, SectionKind};
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, Expression, LineProgram, LineString, RelocateWriter, Relocation,
    RelocationTarget, Sections,
};
use gimli::{Encoding, Format, LittleEndian};
use mipsc_core::isa::Reg;
use mipsc_core::program::Program;

use super::translation::Translation;

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };
// The symbols that addresses are given from.
const CODE: usize = 0;
const REGISTERS: usize = 1;

/// A stretch of code that all comes from one routine.
pub(super) struct Stretch {
    pub name: String,
    pub start: u64,
    pub end: u64,
}

#[derive(Clone)]
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

fn code_at(offset: u64) -> Address {
    Address::Symbol { symbol: CODE, addend: offset as i64 }
}

fn text(text: &str) -> AttributeValue {
    AttributeValue::String(text.into())
}

fn line_program(translation: &Translation, program: &Program, folder: &str) -> LineProgram {
    let string =
        |text: &str| LineString::String(if text.is_empty() { ".".into() } else { text.replace('\0', "").into() });
    let mut lines =
        LineProgram::new(ENCODING, Default::default(), string(folder), None, string(&program.files[0]), None);
    let files: Vec<_> =
        program.files.iter().map(|name| lines.add_file(string(name), lines.default_directory(), None)).collect();
    lines.begin_sequence(Some(code_at(0)));
    let mut last = None;
    for line in &translation.tables.lines {
        let place = program.line_of(line.address);
        if place != std::mem::replace(&mut last, place) {
            let (file, number) = place.unwrap_or((0, 0));
            let row = lines.row();
            (row.address_offset, row.file, row.line) = (line.offset.into(), files[file as usize], number.into());
            lines.generate_row();
        }
    }
    lines.end_sequence(translation.code.len() as u64);
    lines
}

/// Each register becomes a global variable, such as `t0` or `f12`; `d12` is the double in `$f12`.
fn add_registers(dwarf: &mut DwarfUnit) {
    let root = dwarf.unit.root();
    let [int, float, double] =
        [("int", gimli::DW_ATE_signed, 4), ("float", gimli::DW_ATE_float, 4), ("double", gimli::DW_ATE_float, 8)].map(
            |(name, encoding, size)| {
                let id = dwarf.unit.add(root, gimli::DW_TAG_base_type);
                let entry = dwarf.unit.get_mut(id);
                entry.set(gimli::DW_AT_name, text(name));
                entry.set(gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
                entry.set(gimli::DW_AT_byte_size, AttributeValue::Data1(size));
                id
            },
        );
    let integers = (0..=Reg::LO.0)
        .map(Reg)
        .map(|register| (register.to_string().trim_start_matches('$').to_lowercase(), register, int));
    let floats = (0..32).map(|number| (format!("f{number}"), Reg::float(number), float));
    let doubles = (0..32).step_by(2).map(|number| (format!("d{number}"), Reg::float(number), double));
    for (name, register, ty) in integers.chain(floats).chain(doubles) {
        let mut location = Expression::new();
        location.op_addr(Address::Symbol { symbol: REGISTERS, addend: 0 });
        location.op_deref();
        location.op_plus_uconst(4 * register.index() as u64);
        let id = dwarf.unit.add(root, gimli::DW_TAG_variable);
        let entry = dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, text(&name));
        entry.set(gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        entry.set(gimli::DW_AT_location, AttributeValue::Exprloc(location));
    }
}

fn unit(translation: &Translation, stretches: &[Stretch], program: &Program) -> DwarfUnit {
    let (mut dwarf, folder) = (DwarfUnit::new(ENCODING), std::env::current_dir().unwrap_or_default());
    dwarf.unit.line_program = line_program(translation, program, &folder.to_string_lossy());
    let root = dwarf.unit.root();
    let entry = dwarf.unit.get_mut(root);
    entry.set(gimli::DW_AT_producer, text(concat!("mipsc ", env!("CARGO_PKG_VERSION"))));
    entry.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_Mips_Assembler));
    entry.set(gimli::DW_AT_name, text(&program.files[0]));
    entry.set(gimli::DW_AT_comp_dir, text(&folder.to_string_lossy()));
    entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(code_at(0)));
    entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(translation.code.len() as u64));
    // Only code for a debugger keeps the registers where it can find them.
    if translation.is_for_debugger {
        add_registers(&mut dwarf);
        for stretch in stretches {
            let id = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
            let entry = dwarf.unit.get_mut(id);
            entry.set(gimli::DW_AT_name, text(&stretch.name));
            entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(code_at(stretch.start)));
            entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(stretch.end - stretch.start));
        }
    }
    dwarf
}

/// Adds the debugging sections, given the symbols for the code and for the pointer to the registers.
pub(super) fn describe(
    object: &mut Object,
    symbols: [SymbolId; 2],
    translation: &Translation,
    stretches: &[Stretch],
    program: &Program,
) -> Result<(), Box<dyn Error>> {
    let mut sections = Sections::new(Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    unit(translation, stretches, program).write(&mut sections)?;
    let format = object.format();
    let mut ids = HashMap::new();
    sections.for_each(|kind, section| {
        if !section.bytes.slice().is_empty() {
            let name = if format == BinaryFormat::MachO { kind.name().replace('.', "__") } else { kind.name().into() };
            let segment = object.segment_name(StandardSegment::Debug).to_vec();
            let id = *ids.entry(kind).or_insert(object.add_section(segment, name.into(), SectionKind::Debug));
            object.append_section_data(id, section.bytes.slice(), 1);
        }
        Ok::<(), Box<dyn Error>>(())
    })?;
    sections.for_each(|kind, section| {
        section.relocations.iter().try_for_each(|relocation| {
            // Each format has its own way for one debugging section to refer to another.
            let (symbol, how) = match (relocation.target, format) {
                (RelocationTarget::Symbol(number), _) => (symbols[number], RelocationKind::Absolute),
                (RelocationTarget::Section(_), BinaryFormat::MachO) => {
                    let (data, size) = (object.section_mut(ids[&kind]).data_mut(), usize::from(relocation.size));
                    data[relocation.offset..][..size].copy_from_slice(&relocation.addend.to_le_bytes()[..size]);
                    return Ok(());
                }
                (RelocationTarget::Section(other), BinaryFormat::Coff) => {
                    (object.section_symbol(ids[&other]), RelocationKind::SectionOffset)
                }
                (RelocationTarget::Section(other), _) => (object.section_symbol(ids[&other]), RelocationKind::Absolute),
            };
            let flags = RelocationFlags::Generic {
                kind: how,
                encoding: RelocationEncoding::Generic,
                size: 8 * relocation.size,
            };
            Ok(object.add_relocation(
                ids[&kind],
                write::Relocation { offset: relocation.offset as u64, symbol, addend: relocation.addend, flags },
            )?)
        })
    })
}
