//! The object file, in the target's format: the code, the program's image, and symbols for profilers.

use cranelift_codegen::ir::types;
use cranelift_module::{DataDescription, Linkage, Module};
use cranelift_object::object::write::{Symbol, SymbolSection};
use cranelift_object::object::{SymbolFlags, SymbolKind, SymbolScope};
use cranelift_object::{ObjectBuilder, ObjectModule};
use mipsc_core::program::Program;
use mipsc_native::image;
use object::macho::{MH_CIGAM_64, MH_SUBSECTIONS_VIA_SYMBOLS, MachHeader64};
use object::{BigEndian, LittleEndian};

use super::debug::{self, Stretch};
use super::emit::runtime_signature;
use super::translation::{ALIGNMENT, Translation, internal};
use crate::error::Error;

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

/// The runtime's `main` looks for the symbols `mipsc_code` and `mipsc_image`, and defines `mipsc_registers`.
pub fn object_file(translation: &Translation, program: &Program) -> Result<Vec<u8>, Error> {
    let builder = ObjectBuilder::new(translation.isa.clone(), "program", cranelift_module::default_libcall_names());
    let mut module = ObjectModule::new(builder.map_err(internal)?);
    let code = module
        .declare_function("mipsc_code", Linkage::Hidden, &runtime_signature(types::I64, types::I64))
        .map_err(internal)?;
    module.define_function_bytes(code, ALIGNMENT as u64, &translation.code, &[]).map_err(internal)?;
    let data = module.declare_data("mipsc_image", Linkage::Hidden, false, false).map_err(internal)?;
    let mut contents = DataDescription::new();
    contents.define(image::encode(translation.code.len(), program, &translation.tables).into());
    contents.set_align(8);
    module.define_data(data, &contents).map_err(internal)?;
    let registers = module.declare_data("mipsc_registers", Linkage::Import, true, false).map_err(internal)?;

    // Inlining scatters a routine through the host functions, and each piece gets a symbol.
    let mut product = module.finish();
    let (code, registers) = (product.function_symbol(code), product.data_symbol(registers));
    let (object, stretches) = (&mut product.object, stretches(translation, program));
    // Without a size, the symbol for the whole does not hide those for its parts.
    let whole = object.symbol_mut(code);
    whole.size = 0;
    let (section, first): (SymbolSection, u64) = (whole.section, whole.value);
    for Stretch { name, start, end } in &stretches {
        object.add_symbol(Symbol {
            name: name.as_str().into(),
            value: first + start,
            size: end - start,
            kind: SymbolKind::Text,
            scope: SymbolScope::Compilation,
            weak: false,
            section,
            flags: SymbolFlags::None,
        });
    }
    debug::describe(object, [code, registers], translation, &stretches, program).map_err(internal)?;
    product.emit().map(kept_whole).map_err(internal)
}

/// Cranelift tells a Mach-O linker that it may cut sections apart at their symbols. Nothing names a routine's symbol,
/// so `-dead_strip` would then remove the routine. This takes that permission back.
fn kept_whole(mut object: Vec<u8>) -> Vec<u8> {
    if let Ok((header, _)) = object::from_bytes_mut::<MachHeader64<LittleEndian>>(&mut object)
        && header.magic.get(BigEndian) == MH_CIGAM_64
    {
        header.flags.set(LittleEndian, header.flags.get(LittleEndian) & !MH_SUBSECTIONS_VIA_SYMBOLS);
    }
    object
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol};

    use crate::translate::{Cpu, Request, translate};

    #[test]
    fn a_linker_for_macos_strips_none_of_the_code() {
        let craps = concat!(env!("CARGO_MANIFEST_DIR"), "/asm/craps.s");
        let assembly = crate::load::assemble_files(&[craps.into()], &Default::default()).unwrap();
        let request = Request { triple: &"x86_64-apple-darwin".parse().unwrap(), ..Request::new(Cpu::Baseline) };
        let translation = translate(&assembly, &request).unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("p.o"), super::object_file(&translation, &assembly.program).unwrap())
            .unwrap();
        let Some(linker) = ["ld64.lld", "ld64.lld-14"].into_iter().find_map(|name| which::which(name).ok()) else {
            return eprintln!("skipped: a test needs ld64.lld");
        };
        let arguments = "-arch x86_64 -platform_version macos 11.0 11.0 -dead_strip -undefined dynamic_lookup -e _mipsc_code -o p p.o";
        let status = std::process::Command::new(linker).args(arguments.split(' ')).current_dir(&folder).status();
        assert!(status.unwrap().success());
        let linked = std::fs::read(folder.path().join("p")).unwrap();
        let text = object::File::parse(&linked[..]).unwrap().section_by_name("__text").unwrap().data().unwrap();
        assert!(text == &translation.code[..], "{} bytes became {}", translation.code.len(), text.len());
    }

    #[test]
    fn the_triple_decides_the_format_and_the_code_is_the_same() {
        let sources =
            vec![mipsc_assemble::Source { path: "p.s".into(), bytes: "main: li $v0, 5\nsyscall\nb main".into() }];
        let assembly = crate::load::assemble_sources(sources, &Default::default()).unwrap();
        let code = translate(&assembly, &Request::new(Cpu::Baseline)).unwrap().code;
        for (triple, format, prefix) in [
            ("x86_64-unknown-linux-gnu", BinaryFormat::Elf, ""),
            ("x86_64-pc-windows-gnu", BinaryFormat::Coff, ""),
            ("x86_64-apple-darwin", BinaryFormat::MachO, "_"),
        ] {
            let request = Request { triple: &triple.parse().unwrap(), ..Request::new(Cpu::Baseline) };
            let bytes = super::object_file(&translate(&assembly, &request).unwrap(), &assembly.program).unwrap();
            let file = object::File::parse(&bytes[..]).unwrap();
            let symbol = file.symbol_by_name(&format!("{prefix}mipsc_code")).unwrap();
            let text = file.section_by_index(symbol.section_index().unwrap()).unwrap();
            assert_eq!((file.format(), text.data().unwrap(), text.relocations().count()), (format, &code[..], 0));
        }
    }
}
