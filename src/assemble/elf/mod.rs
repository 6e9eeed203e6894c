//! The loader: a statically linked Linux executable to a [`Program`].
//!
//! The segments and the entry are all that a run needs. Sections, symbols, unwind tables and DWARF give hints and
//! names, so a file that has lost any of those, or whose copy of one is damaged, runs all the same.

mod lines;
mod refusal;
mod unwind;

use mipsc_core::dialect::Simulator;
use mipsc_core::order::ByteOrder;
use mipsc_core::program::{Area, Chunk, Contents, Executable, Program, Purpose, Symbol, Variable, Word};
use object::read::elf::{ElfFile32, FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SymbolKind, elf};

pub use refusal::Refusal;

use crate::problem::Problem;
use crate::source::{Source, Sources};
use crate::{Assembly, Hints, Includer, Options, limits, memory_map};
use refusal::DAMAGED;

type File<'a> = ElfFile32<'a, Endianness>;
type Section<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;

/// Linux maps nothing below this.
const LOWEST_ADDRESS: u64 = 1 << 16;
/// How far past the start of the global offset table `$gp` points.
const TABLE_BIAS: u32 = 0x7ff0;
/// Where `$gp`'s value is in the segment that describes the registers.
const GLOBAL_POINTER_OFFSET: usize = 20;

struct Segment<'a> {
    area: Area,
    /// What the file has for its start. The rest is zero.
    bytes: &'a [u8],
    offset: u64,
    flags: u32,
}

pub fn is_executable(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
}

fn hull(areas: impl Iterator<Item = Area>) -> Option<Area> {
    areas.reduce(|all, area| Area::new(all.start.min(area.start), all.end.max(area.end)))
}

/// A section's address and contents, if the file has it as it is.
fn section<'a>(file: &File<'a>, name: &str) -> Option<(u64, Section<'a>)> {
    let found = file.section_by_name(name)?;
    let is_plain = found.elf_section_header().sh_flags(file.endian()) & elf::SHF_COMPRESSED == 0;
    let order = if file.is_little_endian() { gimli::RunTimeEndian::Little } else { gimli::RunTimeEndian::Big };
    Some((found.address(), Section::new(found.data().ok().filter(|_| is_plain)?, order)))
}

fn segments<'a>(file: &File<'a>) -> Result<Vec<Segment<'a>>, Refusal> {
    let endian = file.endian();
    let mut segments: Vec<Segment> = Vec::new();
    for header in
        file.elf_program_headers().iter().filter(|it| it.p_type(endian) == elf::PT_LOAD && it.p_memsz(endian) > 0)
    {
        let start = u64::from(header.p_vaddr(endian));
        let area = Area::new(start, start + u64::from(header.p_memsz(endian)));
        let bytes = header.data(endian, file.data()).map_err(|()| DAMAGED)?;
        if bytes.len() as u64 > area.end - area.start || segments.last().is_some_and(|last| last.area.end > start) {
            return Err(DAMAGED);
        }
        segments.push(Segment { area, bytes, offset: header.p_offset(endian).into(), flags: header.p_flags(endian) });
    }
    Ok(segments)
}

/// The part of a segment that holds instructions. Constants share the segment, and only the sections tell them apart.
fn code_in(file: &File, segment: &Segment) -> Area {
    let is_code = |section: &object::read::elf::ElfSection32<Endianness>| {
        section.elf_section_header().sh_flags(file.endian()) & elf::SHF_EXECINSTR != 0
    };
    let whole = Area::new(segment.area.start, segment.area.start + segment.bytes.len() as u64);
    let areas =
        file.sections().filter(is_code).map(|section| Area::new(section.address(), section.address() + section.size()));
    let inside = areas.filter(|area| whole.start <= area.start && area.end <= whole.end);
    let code = hull(inside).filter(|code| code.contains(file.entry() as u32)).unwrap_or(whole);
    Area::new(code.start.next_multiple_of(4), code.end / 4 * 4)
}

/// The initialised data, which is all that the segments hold apart from the instructions.
fn chunks(segments: &[Segment], code: Area) -> Vec<Chunk> {
    let mut chunks = Vec::new();
    for Segment { area, bytes, .. } in segments {
        let position = |address: u64| (address.saturating_sub(area.start) as usize).min(bytes.len());
        for part in
            [0..position(code.start), position(code.end)..bytes.len()].into_iter().filter(|part| !part.is_empty())
        {
            chunks.push(Chunk { address: area.start as u32 + part.start as u32, bytes: bytes[part].to_vec() });
        }
    }
    chunks
}

/// The symbols in order of address, the variables among them, and the extents of the functions.
fn symbols(file: &File) -> (Vec<Symbol>, Vec<Variable>, Vec<Area>) {
    let is_useful =
        |kind| matches!(kind, SymbolKind::Text | SymbolKind::Data | SymbolKind::Unknown | SymbolKind::Label);
    let defined = file.symbols().filter(|symbol| symbol.section_index().is_some() && is_useful(symbol.kind()));
    let mut named: Vec<_> =
        defined.filter_map(|symbol| Some((symbol.name().ok().filter(|name| !name.is_empty())?, symbol))).collect();
    // Of several names for one address, that with the fewest underscores before it is the one that programs use.
    named.sort_by_key(|(name, symbol)| {
        (symbol.address(), symbol.size() == 0, name.len() - name.trim_start_matches('_').len())
    });
    let sized = |kind| named.iter().map(|(_, symbol)| symbol).filter(move |symbol| symbol.kind() == kind);
    let variable = |address: u64, size: u64| {
        let contents = [Contents::Words, Contents::Bytes, Contents::Halves, Contents::Bytes][size as usize % 4];
        Variable { address: address as u32, size: size as u32, contents, place: 0 }
    };
    (
        named
            .iter()
            .map(|(name, symbol)| Symbol {
                name: mipsc_core::program::printable(name),
                address: symbol.address() as u32,
            })
            .collect(),
        sized(SymbolKind::Data)
            .filter(|symbol| symbol.size() > 0)
            .map(|symbol| variable(symbol.address(), symbol.size()))
            .collect(),
        sized(SymbolKind::Text).map(|symbol| Area::new(symbol.address(), symbol.address() + symbol.size())).collect(),
    )
}

/// The global offset table, and the value of `$gp` that goes with it.
fn offset_table(file: &File, order: ByteOrder) -> Option<(Area, u32)> {
    let registers =
        file.elf_program_headers().iter().find(|header| header.p_type(file.endian()) == elf::PT_MIPS_REGINFO);
    let stated = registers.and_then(|header| {
        header.data(file.endian(), file.data()).ok()?.get(GLOBAL_POINTER_OFFSET..)?.first_chunk().copied()
    });
    let table = section(file, ".got").map(|(start, bytes)| Area::new(start, start + bytes.len() as u64));
    let pointer =
        stated.map(|bytes| order.word(bytes)).or(table.map(|table| (table.start as u32).wrapping_add(TABLE_BIAS)))?;
    let start = u64::from(pointer.checked_sub(TABLE_BIAS)?);
    Some((table.filter(|table| table.start == start).unwrap_or(Area::new(start, start)), pointer))
}

fn read(source: &Source, options: &Options, includer: Includer) -> Result<Assembly, Refusal> {
    let file = refusal::open(&source.bytes)?;
    let order = if file.is_little_endian() { ByteOrder::Little } else { ByteOrder::Big };
    refusal::check_options(options, order)?;
    let entry = file.entry() as u32;
    let segments = segments(&file)?;
    let first = segments.iter().find(|segment| segment.area.contains(entry)).ok_or(DAMAGED)?;
    let code = code_in(&file, first);
    if !code.contains(entry) || !entry.is_multiple_of(4) {
        return Err(DAMAGED);
    } else if (code.end - code.start) as usize / 4 > limits::EXECUTABLE_WORDS {
        return Err(refusal::TOO_LARGE);
    } else if first.flags & elf::PF_W != 0 {
        return Err(refusal::WRITABLE_TEXT);
    }

    let with_writing =
        |bit: u32| segments.iter().filter(move |segment| segment.flags & elf::PF_W == bit).map(|segment| segment.area);
    let data = hull(with_writing(elf::PF_W)).unwrap_or(Area::new(first.area.end, first.area.end));
    let read_only: Vec<Area> = with_writing(0).collect();
    // Permissions go by whole pages.
    let shares_page = |area: &Area| {
        data.start < data.end && area.start < data.end.next_multiple_of(4096) && data.start / 4096 * 4096 < area.end
    };
    let fits = segments[0].area.start >= LOWEST_ADDRESS && !read_only.iter().any(shares_page);
    let layout = fits.then(|| memory_map::around_segments(code, data, read_only, options));
    let mut layout = layout.flatten().ok_or(refusal::NOT_FOR_LINUX)?;
    let table = offset_table(&file, order);
    layout.global_pointer = table.map_or(0, |(_, pointer)| pointer);

    let words =
        first.bytes[(code.start - first.area.start) as usize..(code.end - first.area.start) as usize].as_chunks().0;
    let word = |(&bytes, address)| Word { address, bits: order.word(bytes), place: 0, purpose: Purpose::Written };
    let mut text: Vec<Word> = words.iter().zip((code.start as u32..).step_by(4)).map(word).collect();
    mark_checks(&mut text);
    let mut sources = Sources::default();
    sources.add(source.path.to_string_lossy().into_owned(), String::new(), false);
    let places = lines::place(&file, &mut text, &mut sources, includer);

    let (symbols, variables, mut functions) = symbols(&file);
    let landing_pads = unwind::read(&file, &mut functions);
    functions.sort_by_key(|function| (function.start, function.end));
    let header = file.elf_header();
    let headers = u64::from(header.e_phoff(file.endian()));
    let holder = segments
        .iter()
        .find(|segment| (segment.offset..segment.offset + segment.bytes.len() as u64).contains(&headers));
    let executable = Executable {
        headers: holder.map_or(0, |segment| (segment.area.start + headers - segment.offset) as u32),
        header_count: file.elf_program_headers().len() as u32,
        has_legacy_nans: header.e_flags(file.endian()) & elf::EF_MIPS_NAN2008 == 0,
    };
    let mut program = Program {
        simulator: Simulator::Mars,
        faithful: false,
        is_compiled: true,
        hand_written: Vec::new(),
        executable: Some(executable),
        order,
        could_be_spims: false,
        library: None,
        delay_slots: true,
        layout,
        settings: options.settings.clone(),
        entry,
        text,
        data: chunks(&segments, code),
        files: sources.files.iter().map(|file| file.name.clone()).collect(),
        places: places.into(),
        symbols,
        variables,
        references: Vec::new(),
    };
    program.settings.is_sliced = program.needs_slices();
    Ok(Assembly {
        program,
        hints: Hints { functions, offset_table: table.map(|(area, _)| area), landing_pads, ..Hints::default() },
        is_order_settled: true,
        reason: "it is a Linux executable".to_owned(),
        warnings: Vec::new(),
        undefined: Vec::new(),
        vocabulary: crate::Vocabulary::empty(crate::dialect::Syntax::compiled()),
        sources,
    })
}

/// Linux has a code for the `teq` or the `break` with which a compiler checks a divisor.
fn mark_checks(text: &mut [Word]) {
    for word in text.iter_mut().filter(|word| word.bits & 0xfc00_ffff == 0x0000_01f4 || word.bits == 0x0007_000d) {
        word.purpose = Purpose::DivisorCheck;
    }
}

/// Loads the one of the files that is an executable.
pub fn load(files: &[Source], options: &Options, includer: Includer) -> Result<Assembly, Problem> {
    let source = files.iter().find(|file| is_executable(&file.bytes)).unwrap_or(&files[0]);
    let loaded = if files.len() == 1 { read(source, options, includer) } else { Err(refusal::NOT_ALONE) };
    loaded.map_err(|refusal| Problem::NotLoadable(source.path.to_string_lossy().into_owned(), refusal))
}
