//! What each port has to get right. These tests use no shell, so they also drive a mipsc for another platform.

use crate::support::{ENGINES, Folder, build_options, executable, finish};

const DRAW: &str = "li $a0, 0\nli $a1, 1000\nli $v0, 42\nsyscall\nli $v0, 1\nsyscall\n";
/// Opens its first argument for writing, and prints the descriptor.
const OPEN: &str = "lw $a0, ($a1)\nli $a1, 1\nli $v0, 13\nsyscall\nmove $a0, $v0\nli $v0, 1\nsyscall\n";

#[test]
fn an_executable_needs_no_linker() {
    let folder = Folder::new();
    folder.mipsc("build --linker none @/asm/craps.s --seed 1", "").exits(0);
    finish(&mut folder.built("craps"), "1000000\n").exits(0).shows("won: 49\n");

    let folder = Folder::with("li $a0, 7\nli $v0, 1\nsyscall\nlw $t0, 0\n");
    folder.mipsc("build --linker none p.s -o q", "").exits(0);
    std::fs::remove_file(folder.path("p.s")).unwrap();
    finish(&mut folder.built("q"), "").exits(70).prints("7").says("p.s:4");
}

// On macOS a shortened file has a spoilt signature, so the system refuses it first.
#[cfg(not(target_os = "macos"))]
#[test]
fn a_runner_that_lost_its_program_says_so() {
    let folder = Folder::with(DRAW);
    folder.mipsc("build --linker none p.s", "").exits(0);
    let file = std::fs::File::options().write(true).open(folder.path(&executable("p"))).unwrap();
    file.set_len(file.metadata().unwrap().len() - 20).unwrap();
    drop(file);
    finish(&mut folder.built("p"), "").exits(71).says("damaged");
}

#[test]
fn a_linker_that_was_asked_for_must_exist() {
    let folder = Folder::with(DRAW);
    finish(folder.mipsc_command().args(["build", "p.s"]).env("MIPSC_CC", "no-such-cc"), "")
        .exits(69)
        .says("no-such-cc");
    folder.mipsc("build p.s --debug --linker none", "").exits(2).says("needs a linker");
    assert_eq!(folder.names("."), ["p.s"]);
}

#[test]
fn every_byte_passes_unchanged_through_streams_and_files() {
    // Copies its input to a file, and then that file to its output.
    let folder = Folder::with(
        ".data\nname: .asciiz \"copy\"\nbuffer: .space 1024\n.text\n\
         .macro transfer(%service, %descriptor, %size)\nmove $a0, %descriptor\nla $a1, buffer\nmove $a2, %size\n\
         li $v0, %service\nsyscall\nmove $s1, $v0\n.end_macro\n\
         .macro open(%flags)\nla $a0, name\nli $a1, %flags\nli $v0, 13\nsyscall\nmove $s0, $v0\n.end_macro\n\
         li $s2, 1024\nli $s3, 1\ntransfer(14, $zero, $s2)\nopen(1)\ntransfer(15, $s0, $s1)\nli $v0, 16\nsyscall\n\
         open(0)\ntransfer(14, $s0, $s2)\ntransfer(15, $s3, $s1)\n",
    );
    let bytes: Vec<u8> = (0..=255).chain(*b"\r\n\x1a\n\r").collect();
    for engine in ENGINES {
        assert_eq!(folder.run(engine, "p.s", &bytes).exits(0).bytes, bytes);
        assert_eq!(std::fs::read(folder.path("copy")).unwrap(), bytes);
    }
}

#[test]
fn names_and_arguments_may_be_in_any_script() {
    let folder = Folder::new().and("größe.s", OPEN);
    for engine in ENGINES {
        finish(folder.prepare(engine, "größe.s").unwrap().arg("数.txt"), "").exits(0).prints("3");
        std::fs::remove_file(folder.path("数.txt")).unwrap();
    }
}

#[test]
fn files_stay_in_their_folder_however_windows_spells_the_way_out() {
    let folder = Folder::with(OPEN).and("secret", "kept").and("box/sub/x", "");
    let is_windows = executable("") == ".exe";
    let outside = folder.path("secret").to_str().unwrap().replace('/', "\\");
    // Wine shows the whole file system as drive Z.
    let on_drive = if outside.starts_with('\\') { format!("Z:{outside}") } else { outside.clone() };
    let (verbatim, device) = (format!(r"\\?\{on_drive}"), format!(r"\\.\{on_drive}"));
    let escapes = [r"..\secret", r"sub\..\..\secret", &outside, &on_drive, &verbatim, &device, "Z:secret", "C:secret"];
    let specials = ["NUL", "nul.txt", r"sub\CON", "com1", "AUX ", "CONOUT$", "made:stream"];
    for engine in ["built", "--interpret"] {
        let try_to_open =
            |name: &str| finish(folder.prepare(engine, "p.s --files box").unwrap().arg(name), "").exits(0).out;
        // Elsewhere, all of these are plain names of files inside the folder.
        for name in escapes.into_iter().chain(specials).filter(|_| is_windows).chain(["../secret"]) {
            assert_eq!(try_to_open(name), "-1", "{name}");
        }
        assert_eq!(["made", r"sub\made", "sub/../null"].map(try_to_open), ["3"; 3]);
    }
    assert_eq!(folder.read("secret"), "kept");
}

#[test]
fn a_compact_layout_faults_at_its_own_edges() {
    // Text is at 0x3000, in the same 16 KiB as the data below it.
    let folder = Folder::with("li $v0, 5\nsyscall\nsw $v0, ($v0)\nlw $a0, ($v0)\nli $v0, 1\nsyscall\n");
    for engine in ENGINES {
        let run = |address: u32| folder.run(engine, "p.s --dialect mars --memory compact-data", format!("{address}\n"));
        run(0x2ffc).exits(0).prints("12284");
        run(0x3000).exits(70).says("p.s:3");
    }
}

#[test]
fn the_tools_run_natively() {
    let suite = "version = 1\nlimits = { timeout = 2, max_steps = 900000000000000 }\n[[case]]\nname = \"a\"\n";
    let folder = Folder::with(DRAW).and("spin.s", "spin: b spin\n").and("suite.toml", suite);
    let rows = folder.mipsc("sweep p.s --seeds 1..9 --jobs 3 --format csv", "").exits(0).out;
    let fifth = folder.mipsc("run --interpret p.s --seed 5", "").exits(0).out;
    assert!(rows.lines().count() == 10 && rows.contains(&format!("\n5,0,\"{fifth}\",")), "{rows}");
    folder.mipsc("sweep spin.s --seeds 1..3 --jobs 3 --timeout 0.2 --format csv", "").exits(0).shows("3,124,");
    assert_eq!(folder.mipsc("profile p.s --format json", "").exits(0).json()["instructions"], 6);
    assert_eq!(folder.mipsc("bench p.s --linker none --format json", "").exits(0).json()["status"], 0);
    folder.mipsc("test suite.toml p.s", "").exits(0);
    folder.mipsc("test suite.toml p.s spin.s", "").exits(1).shows("time limit");
    folder.mipsc(&format!("build {} spin.s --max-steps 99999", build_options()), "").exits(0);
    finish(&mut folder.built("built"), "").exits(124).says("99999 steps");
}

#[test]
fn verify_starts_the_executable() {
    for linker in ["auto", "none"] {
        let verified = Folder::new().mipsc(&format!("verify --linker {linker} @/asm/craps.s"), "100000\n");
        verified.exits(0).shows("verified").shows("interpreted 0\n");
    }
}
