//! Tells mipsc's build script where this crate and the core are, so that it can compile them again
//! for executables.

fn main() {
    println!("cargo::metadata=folder={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::metadata=core={}", std::env::var("DEP_MIPSC_CORE_FOLDER").expect("the core's script sets it"));
    println!("cargo::rerun-if-changed=build.rs");
}
