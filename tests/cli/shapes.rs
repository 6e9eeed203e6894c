//! Programs whose jumps or loops are hard on a compiler. `cargo bench -- scale` times them; this checks what does
//! not depend on the machine.

#[path = "../../benches/speed/shapes.rs"]
mod generated;

use crate::support::Folder;

#[test]
fn the_ir_grows_in_proportion_to_the_program() {
    for (name, program) in generated::SHAPES {
        let [small, large] = [2000, 8000].map(|size| {
            let folder = Folder::with(program(size));
            folder.mipsc("build --emit ir -o ir p.s", "").exits(0);
            folder.read("ir").lines().count()
        });
        assert!(large < 8 * small, "{name}: {small} lines, then {large}");
    }
}

#[test]
fn each_shape_runs_natively_across_regions() {
    for (_, program) in generated::SHAPES {
        let folder = Folder::with(program(14_000));
        folder.mipsc("verify p.s", "3\n").exits(0);
        folder.mipsc("run --native --stats p.s", "3\n").exits(0).says("interpreted: 0\n");
    }
}
