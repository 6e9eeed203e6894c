//! Compiles the runtime, with the standard library, into the one object that mipsc embeds and
//! links into every executable.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Thousands of sections, one for each function, would double the time of every link.
const MERGE_SECTIONS: &str = "SECTIONS {
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data.rel.ro : { *(.data.rel.ro*) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }
    .tdata : { *(.tdata*) }
    .tbss : { *(.tbss*) }
    /DISCARD/ : { *(.eh_frame .gcc_except_table* .debug_*) }
}";

fn succeeds(command: &mut Command) -> bool {
    command.status().is_ok_and(|status| status.success())
}

fn variable(name: &str) -> PathBuf {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}")).into()
}

fn compile(source: &Path, folder: &Path) -> bool {
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["--edition=2024", "--crate-name=mipsc_runtime", "--crate-type=staticlib", "--cfg=mipsc_embedded"]);
    rustc.args(["-Copt-level=3", "-Cpanic=abort", "-Clto=fat", "-Ccodegen-units=1", "--cap-lints=allow"]);
    // Only with `link` does rustc merge the standard library in. The archive itself is not used.
    rustc.arg("--emit=link,obj").arg("--out-dir").arg(folder).arg("--target").arg(variable("TARGET"));
    succeeds(rustc.arg("--remap-path-prefix").arg(format!("{}=runtime", source.display())).arg(source.join("lib.rs")))
}

/// Loading shared libraries and relocating Cranelift's tables would take a third of a short run, so
/// mipsc is linked statically where the archives exist. A package cannot ask rustc for that; instead,
/// a script stands in for each shared library that rustc names.
fn link_for_quick_start(folder: &Path) -> std::io::Result<()> {
    let is_installed = |archive: &str| {
        let found = Command::new("cc").arg(format!("-print-file-name={archive}")).output();
        found.is_ok_and(|found| found.stdout.starts_with(b"/"))
    };
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if ["libc.a", "libm.a", "libgcc_eh.a"].into_iter().all(is_installed) {
        for library in ["libc.so", "libm.so", "libgcc_s.so"] {
            fs::write(folder.join(library), "GROUP(-l:libm.a -l:libc.a -l:libgcc_eh.a -l:libgcc.a)")?;
        }
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
        println!("cargo::rustc-link-arg-bins=-static");
    }
    Ok(())
}

fn main() -> std::io::Result<()> {
    let (source, folder) = (variable("DEP_MIPSC_RUNTIME_SOURCE"), variable("OUT_DIR"));
    println!("cargo::rerun-if-changed={}", source.display());
    link_for_quick_start(&folder)?;
    assert!(compile(&source, &folder), "the runtime did not compile");
    fs::write(folder.join("merge.ld"), MERGE_SECTIONS)?;
    if !succeeds(Command::new("ld").current_dir(&folder).args([
        "-r",
        "-T",
        "merge.ld",
        "mipsc_runtime.o",
        "-o",
        "runtime.o",
    ])) {
        println!("cargo::warning=`ld -r` failed, so executables will be larger and slower to link");
        fs::copy(folder.join("mipsc_runtime.o"), folder.join("runtime.o"))?;
    }
    Ok(())
}
