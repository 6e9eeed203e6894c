//! Compiles the runtime, with the standard library, into the one object that mipsc embeds and
//! links into every executable.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    let variable = |name: &str| env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"));
    let source = PathBuf::from(variable("DEP_MIPSC_RUNTIME_SOURCE"));
    let object = PathBuf::from(variable("OUT_DIR")).join("runtime.o");
    println!("cargo::rerun-if-changed={}", source.display());
    let status = Command::new(variable("RUSTC"))
        .args(["--edition=2024", "--crate-name=mipsc_runtime", "--crate-type=staticlib", "--cfg=mipsc_embedded"])
        .args(["-Copt-level=3", "-Cpanic=abort", "-Clto=fat", "-Ccodegen-units=1", "--cap-lints=allow"])
        .arg("--remap-path-prefix")
        .arg(format!("{}=runtime", source.display()))
        .arg("--target")
        .arg(variable("TARGET"))
        .arg(source.join("lib.rs"))
        // Only with `link` does rustc merge the standard library in. The archive itself is not used.
        .arg(format!("--emit=link={},obj={}", object.with_extension("a").display(), object.display()))
        .status();
    assert!(status.is_ok_and(|status| status.success()), "the runtime did not compile");
    // The standard library's debug information would double the time of every link.
    if !Command::new("strip").arg("--strip-debug").arg(&object).status().is_ok_and(|status| status.success()) {
        println!("cargo::warning=`strip` did not run, so executables will be larger and slower to link");
    }
}
