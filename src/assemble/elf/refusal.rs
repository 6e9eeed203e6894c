//! The files in Linux's format that mipsc cannot run, each with what to do about it.

use mipsc_core::order::ByteOrder;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, elf};

use super::File;
use crate::{Dialect, MemoryLayout, Options, limits};

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Refusal {
    /// It follows the file's name.
    pub what: &'static str,
    pub tip: &'static str,
}

const fn refusal(what: &'static str, tip: &'static str) -> Refusal {
    Refusal { what, tip }
}

const BUILD: &str = "build it with `mipsel-linux-gnu-gcc -static` or `mips-linux-gnu-gcc -static`";
const LINK: &str = "link it with `-static`, and without `-shared` or `-pie`";

pub(super) const DAMAGED: Refusal =
    refusal("is an executable that is damaged or cut short", "copy it again, or build it again");
pub(super) const TOO_LARGE: Refusal = refusal(
    "is past the limit of 256 MiB, of which 16 may be instructions",
    "`strip` removes its debugging information",
);
pub(super) const WRITABLE_TEXT: Refusal =
    refusal("keeps its instructions and its variables in one segment", "link it without `-N`");
pub(super) const NOT_FOR_LINUX: Refusal =
    refusal("has addresses that a Linux program cannot have, as a kernel or firmware does", BUILD);
pub(super) const NOT_ALONE: Refusal =
    refusal("is a whole program, so it cannot be joined to other files", "put the program's own arguments after `--`");

/// Where the class and the machine are, in a header of either class.
const CLASS_OFFSET: usize = 4;
const MACHINE_OFFSET: usize = 18;
/// The flags for code in the two compressed encodings, and the bits that give the release.
const MICROMIPS: u32 = 0x0200_0000;
const MIPS16: u32 = 0x0400_0000;
const RELEASE_6: [u32; 2] = [elf::EF_MIPS_ARCH_32R6, elf::EF_MIPS_ARCH_64R6];

pub(super) fn open(bytes: &[u8]) -> Result<File<'_>, Refusal> {
    if bytes.len() > limits::EXECUTABLE_BYTES {
        return Err(TOO_LARGE);
    }
    let machine = bytes.get(MACHINE_OFFSET..MACHINE_OFFSET + 2).ok_or(DAMAGED)?;
    if ![elf::EM_MIPS.to_le_bytes(), elf::EM_MIPS.to_be_bytes()].iter().any(|mips| mips == machine) {
        return Err(refusal("is for a processor other than MIPS", BUILD));
    }
    let mips64 = refusal("is for MIPS64, and mipsc runs MIPS32", "build it with `-mabi=32 -march=mips32r2`");
    if bytes[CLASS_OFFSET] == elf::ELFCLASS64 {
        return Err(mips64);
    }
    let header = elf::FileHeader32::<Endianness>::parse(bytes).map_err(|_| DAMAGED)?;
    let endian = header.endian().map_err(|_| DAMAGED)?;
    let flags = header.e_flags(endian);
    let segments = header.program_headers(endian, bytes).map_err(|_| DAMAGED)?;
    Err(match header.e_type(endian) {
        elf::ET_REL => refusal(
            "is an object file, which has yet to be linked",
            "link it with `-static`, or give mipsc the assembly from `-S`",
        ),
        _ if flags & elf::EF_MIPS_ABI2 != 0 || ![0, elf::EF_MIPS_ABI_O32].contains(&(flags & elf::EF_MIPS_ABI)) => {
            mips64
        }
        _ if flags & MICROMIPS != 0 => {
            refusal("has microMIPS code, which mipsc does not run", "build it with `-mno-micromips`")
        }
        _ if flags & MIPS16 != 0 => refusal("has MIPS16 code, which mipsc does not run", "build it with `-mno-mips16`"),
        _ if RELEASE_6.contains(&(flags & elf::EF_MIPS_ARCH)) => {
            refusal("is for release 6 of MIPS, which mipsc does not run", "build it with `-march=mips32r2`")
        }
        _ if flags & elf::EF_MIPS_FP64 != 0 || needs_wide_registers(segments, endian, bytes) => refusal(
            "needs 64-bit floating-point registers, which mipsc does not have",
            "build it with `-mfp32` or `-mfpxx`",
        ),
        _ if segments.iter().any(|segment| segment.p_type(endian) == elf::PT_INTERP) => {
            refusal("is dynamically linked, and mipsc has no shared libraries", LINK)
        }
        elf::ET_DYN => refusal("is a shared library or a position-independent executable", LINK),
        elf::ET_EXEC => return File::parse(bytes).map_err(|_| DAMAGED),
        _ => refusal("is not a program", BUILD),
    })
}

/// Whether the segment that describes the convention names one of the two for 64-bit floating-point registers.
fn needs_wide_registers(segments: &[elf::ProgramHeader32<Endianness>], endian: Endianness, bytes: &[u8]) -> bool {
    const FLOAT_CONVENTION_OFFSET: usize = 7;
    let described = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_MIPS_ABIFLAGS);
    described
        .filter_map(|segment| segment.data(endian, bytes).ok()?.get(FLOAT_CONVENTION_OFFSET))
        .any(|convention| matches!(convention, 6 | 7))
}

pub(super) fn check_options(options: &Options, order: ByteOrder) -> Result<(), Refusal> {
    let is_for_source =
        options.entry.is_some() || options.self_modifying || options.devices || options.memory != MemoryLayout::Default;
    Err(match () {
        () if options.dialect != Dialect::Auto => {
            refusal("is an executable, which no simulator's dialect takes", "use `--dialect auto`")
        }
        () if options.order.is_some_and(|named| named != order) => {
            refusal("has the other byte order", "leave out `--endian`: an executable states its own")
        }
        () if options.settings.sanitize => {
            refusal("is an executable, and `--sanitize` needs source", "give mipsc the assembly from `-S`")
        }
        () if is_for_source => refusal(
            "is an executable, which states its own entry and memory",
            "leave out `--entry`, `--memory`, `--devices` and `--self-modifying`",
        ),
        () => return Ok(()),
    })
}
