//! Builds the runtime that mipsc carries, in two forms: an archive for a linker, and the runner, which needs none.
//!
//! Cargo cannot hand one package another's archive. So this script writes a small project around
//! `mipsc-native`, and builds it with a cargo of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Thousands of sections, one for each function, would double the time of every link.
const MERGE_SECTIONS: &str = "SECTIONS {
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data.rel.ro : { *(.data.rel.ro*) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }
    .tdata : { *(.tdata*) }
    .tbss : { *(.tbss*) }
    /DISCARD/ : { *(.eh_frame .gcc_except_table* .debug_* .llvmbc .llvmcmd) }
}";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn run(command: &mut Command) -> io::Result<()> {
    match command.status()? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("{command:?} failed: {status}"))),
    }
}

/// A build of mipsc that is not fully optimised gets a runtime that is quicker to compile.
fn manifest(native: &Path, core: &Path) -> String {
    let is_release = variable("OPT_LEVEL") == "3";
    let speed = if is_release { "lto = true\ncodegen-units = 1" } else { "opt-level = 2\nincremental = true" };
    // Aborting makes smaller code, but a standard library that was built by hand for another target cannot do it.
    let panic = if variable("HOST") == variable("TARGET") { "abort" } else { "unwind" };
    let quoted = |path: &Path| toml::Value::from(path.to_string_lossy().as_ref());
    format!(
        r#"
[package]
name = "mipsc-runtime"
edition = "2024"

[workspace]

[lib]
path = {linked}
crate-type = ["staticlib"]

[[bin]]
name = "runner"
path = {runner}

[dependencies]
mipsc-native.path = {native}

[patch.crates-io]
mipsc-core.path = {core}

[profile.release]
panic = "{panic}"
strip = true
{speed}
"#,
        linked = quoted(&native.join("embedded/linked.rs")),
        runner = quoted(&native.join("embedded/runner.rs")),
        native = quoted(native),
        core = quoted(core),
    )
}

/// Builds the project in `folder`, and gives the folder that holds its products.
fn build_runtime(folder: &Path, is_static: bool) -> io::Result<PathBuf> {
    let [native, core] = ["DEP_MIPSC_NATIVE_FOLDER", "DEP_MIPSC_NATIVE_CORE"].map(|name| PathBuf::from(variable(name)));
    let lock = Path::new(&variable("CARGO_MANIFEST_DIR")).join("Cargo.lock");
    for input in [&native, &core] {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    fs::write(folder.join("Cargo.toml"), manifest(&native, &core))?;
    // With mipsc's own lock file, the runtime gets the same versions of its dependencies.
    fs::write(folder.join("Cargo.lock"), fs::read(lock)?)?;

    let (target, products) = (variable("TARGET"), folder.join("target"));
    let mut cargo = Command::new(variable("CARGO"));
    cargo.current_dir(folder).args(["build", "--release", "--quiet", "--target", &target]);
    // The outer cargo has locked its own folders, and its flags and lints are not meant for the runtime.
    cargo.env("CARGO_TARGET_DIR", &products).env("CARGO_BUILD_BUILD_DIR", &products);
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    let remaps = [(&native, "native"), (&core, "core")];
    let mut flags =
        remaps.map(|(folder, name)| format!("--remap-path-prefix={}=runtime/{name}", folder.display())).to_vec();
    flags.extend(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    flags.extend(is_static.then(|| "-Ctarget-feature=+crt-static".to_owned()));
    // `libsui` adds a load command to the runner, and would write it over the first code if there were no room for it.
    flags.extend((variable("CARGO_CFG_TARGET_OS") == "macos").then(|| "-Clink-arg=-Wl,-headerpad,0x1000".to_owned()));
    run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))?;
    Ok(products.join(target).join("release"))
}

/// Links what `main` needs into one object, and archives that. The result is a fraction of the size
/// of rustc's archive, and far quicker to link.
fn condense(archive: &Path, folder: &Path) -> io::Result<()> {
    fs::write(folder.join("merge.ld"), MERGE_SECTIONS)?;
    let tools = cc::Build::new();
    let mut linker = Command::new(tools.get_compiler().path());
    linker.args(["-r", "-nostdlib", "-Wl,--gc-sections,-u,main,-T,merge.ld", "-o", "runtime.o"]);
    run(linker.arg(archive).current_dir(folder))?;
    // The archiver would add to what an earlier build left, and refuses the empty file of a build for documentation.
    fs::write(folder.join("runtime.a"), "!<arch>\n")?;
    run(tools.get_archiver().args(["rcs", "runtime.a", "runtime.o"]).current_dir(folder))
}

/// Whether the C library can be linked statically. Some Linux distributions leave its archives out.
fn has_static_c_library() -> bool {
    let compiler = cc::Build::new().get_compiler();
    ["libc.a", "libm.a", "libgcc_eh.a"].into_iter().all(|archive| {
        let found = Command::new(compiler.path()).arg(format!("-print-file-name={archive}")).output();
        found.is_ok_and(|found| found.stdout.starts_with(b"/"))
    })
}

/// Loading shared libraries and relocating Cranelift's tables would take a third of a short run, so
/// mipsc is linked statically. A package cannot ask rustc for that; instead, a script stands in for
/// each shared library that rustc names.
fn link_statically(folder: &Path) -> io::Result<()> {
    for library in ["libc.so", "libm.so", "libgcc_s.so"] {
        fs::write(folder.join(library), "GROUP(-l:libm.a -l:libc.a -l:libgcc_eh.a -l:libgcc.a)")?;
    }
    for argument in ["-no-pie", "-static", &format!("-L{}", folder.display())] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let folder = PathBuf::from(variable("OUT_DIR"));
    let (archive, runner) = (folder.join("runtime.a"), folder.join("runner"));
    // Documentation needs no runtime, and docs.rs would not let a second cargo reach the registry.
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    if env::var_os("DOCS_RS").is_some() {
        println!("cargo::rustc-env=MIPSC_RUNNER_IS_STATIC=false");
        return fs::write(archive, []).and_then(|()| fs::write(runner, []));
    }

    let (system, environment) = (variable("CARGO_CFG_TARGET_OS"), variable("CARGO_CFG_TARGET_ENV"));
    let uses_glibc = system == "linux" && environment == "gnu";
    let is_static = if uses_glibc { has_static_c_library() } else { system != "macos" };
    println!("cargo::rustc-env=MIPSC_RUNNER_IS_STATIC={is_static}");
    if uses_glibc && is_static && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        link_statically(&folder)?;
    }
    if system == "windows" {
        // The assembler and Cranelift recurse, and expect the main thread to have the 8 MiB that Unix gives it.
        let stack = if environment == "msvc" { "/STACK:8388608" } else { "-Wl,--stack,8388608" };
        println!("cargo::rustc-link-arg-bins={stack}");
    }

    let products = build_runtime(&folder, is_static)?;
    fs::copy(products.join(if system == "windows" { "runner.exe" } else { "runner" }), runner)?;
    let library = products.join(if environment == "msvc" { "mipsc_runtime.lib" } else { "libmipsc_runtime.a" });
    if system == "linux" { condense(&library, &folder) } else { fs::copy(library, archive).map(|_| ()) }
}
