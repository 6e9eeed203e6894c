//! The bitmap display for a grader, who has no terminal: screenshots, piped keys, suites, hints and `--speed`.

use std::fs;
use std::io::BufReader;
use std::path::Path;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::support::{ENGINES, Folder, files_under, repository};

const HEADER: &str = "# Unit width 32, unit height 32, display width 64, display height 64, base address $gp\n";
const RED_AND_BLUE: &str = "li $t0, 0xff0000\nsw $t0, ($gp)\nli $t0, 0x0000ff\nsw $t0, 12($gp)\n";
const RED_AND_BLUE_PIXELS: [u8; 12] = [255, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255];

/// The size of a PNG file, as `COLUMNSxROWS`, and its pixels.
fn picture(path: &Path) -> (String, Vec<u8>) {
    let mut reader = png::Decoder::new(BufReader::new(fs::File::open(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    (format!("{}x{}", frame.width, frame.height), pixels)
}

#[test]
fn the_last_frame_is_the_one_that_mars_shows() {
    let sources = files_under(Path::new(&repository("tests/screens")), "s");
    assert_eq!(sources.len(), 6);
    for (source, engine) in sources.iter().flat_map(|source| ENGINES.map(|engine| (source, engine))) {
        let wanted: serde_json::Value =
            serde_json::from_slice(&fs::read(source.with_extension("json")).unwrap()).unwrap();
        let text = |key: &str| wanted[key].as_str().unwrap();
        let display = if wanted["detect"] == true { "auto" } else { text("display") };
        let folder = Folder::with(fs::read(source).unwrap());
        folder
            .run(engine, &format!("p.s --display {display} --screenshot frame.png"), text("keys"))
            .exits(0)
            .prints(text("stdout"));
        let (size, pixels) = picture(&folder.path("frame.png"));
        let digest: String = Sha256::digest(pixels).iter().map(|byte| format!("{byte:02x}")).collect();
        assert!(text("display").starts_with(&format!("{size}@")) && digest == text("sha256"), "{source:?} {engine}");
    }
}

#[test]
fn a_screenshot_is_saved_after_a_fault_or_a_limit() {
    let endings =
        [("lw $t0, 0", "", 70), ("spin: b spin", "--max-steps 99999", 124), ("spin: b spin", "--timeout 1", 124)];
    for ((ending, limit, status), engine) in
        endings.into_iter().flat_map(|ending| ENGINES.map(|engine| (ending, engine)))
    {
        let folder = Folder::with(format!("{HEADER}{RED_AND_BLUE}{ending}\n"));
        folder.run(engine, &format!("p.s --screenshot frame.png {limit}"), "").exits(status).prints("");
        assert_eq!(
            picture(&folder.path("frame.png")),
            ("2x2".to_owned(), RED_AND_BLUE_PIXELS.into()),
            "{ending} {engine}"
        );
    }
}

#[test]
fn a_picture_may_lie_over_the_device_words() {
    // Santa Cruz's lab draws 128 x 128 units from 0xffff0000 to the last word of memory.
    let folder =
        Folder::with("li $t0, 0xffff0000\nli $t1, 0x414243\nfill: sw $t1, ($t0)\naddiu $t0, $t0, 4\nbnez $t0, fill\n");
    for engine in ENGINES {
        folder.run(engine, "p.s --display 128x128@0xffff0000 --screenshot frame.png", "").exits(0).prints("");
        assert_eq!(picture(&folder.path("frame.png")).1, b"ABC".repeat(128 * 128));
    }
}

#[test]
fn a_bad_display_is_refused_and_a_missing_one_is_hinted() {
    let folder =
        Folder::with(format!("li $t1, 0x10008000\n{RED_AND_BLUE}")).and("stated.s", format!("{HEADER}{RED_AND_BLUE}"));
    for display in ["32x32", "0x32@gp", "5000x2@gp", "8x8@0x10008002", "8x8@0x20", "512x512@0xffff0000", "big"] {
        folder.mipsc(&format!("run p.s --display {display}"), "").exits(2).says("display");
    }
    folder.mipsc("run p.s --screenshot frame.png", "").exits(2).says("--display");
    folder.mipsc("run stated.s --screenshot stated.s", "").exits(2).says("is a source file");
    folder.mipsc("run stated.s --screenshot nowhere/frame.png", "").exits(73).says("nowhere/frame.png");
    folder.mipsc("run p.s", "").exits(0).says("--display");
    for quiet in ["p.s --display none", "p.s --display 2x2@gp", "stated.s"] {
        assert_eq!(folder.mipsc(&format!("run {quiet}"), "").exits(0).prints("").err, "");
    }
}

#[test]
fn a_speed_limit_holds_a_program_back() {
    // A million instructions cannot take less than half a second at MARS's two million a second.
    let folder = Folder::with("li $t0, 500000\nspin: addiu $t0, $t0, -1\nbnez $t0, spin\n");
    for engine in ENGINES {
        let (mut command, started) = (folder.prepare(engine, "p.s --speed mars --count").unwrap(), Instant::now());
        crate::support::finish(&mut command, "").exits(0).says("instructions: 100000");
        assert!(started.elapsed() > Duration::from_millis(450), "{engine}");
    }
    folder.mipsc("run p.s --speed 0", "").exits(2);
}

#[test]
fn both_engines_are_interrupted_at_the_same_instructions() {
    for (name, keys) in
        [("tests/screens/echo-interrupts.s", "ab."), ("tests/programs/interrupt-a-register-loop.s", "xyz")]
    {
        Folder::new().mipsc(&format!("verify @/{name}"), keys).exits(0).shows("registers and memory");
    }
}

#[test]
fn a_case_gives_keys_and_expects_a_picture() {
    let paint = "lui $s0, 0xffff\nwait: lw $t0, ($s0)\nbeqz $t0, wait\nlw $t0, 4($s0)\nsw $t0, 12($gp)\n";
    let suite = "version = 1\ndisplay = \"2x2@gp\"\n[[case]]\nname = \"a\"\nkeys = \"a\"\npicture = \"a.png\"\n";
    let folder = Folder::with(paint).and("wrong.s", paint.replace("12(", "8(")).and("suite.toml", suite);
    let mut encoder = png::Encoder::new(fs::File::create(folder.path("a.png")).unwrap(), 2, 2);
    encoder.set_color(png::ColorType::Rgba);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255, 0, 0, b'a', 255])
        .unwrap();
    folder.mipsc("test suite.toml p.s", "").exits(0);
    folder
        .mipsc("test suite.toml wrong.s", "")
        .exits(1)
        .shows("2 units of the picture differ")
        .shows("column 0, row 1 is 0x000061, not 0x000000");
    folder.and("a.png", "not a picture").mipsc("test suite.toml p.s", "").exits(2).says("suite.toml:6");
}

#[test]
fn snake_is_steered_into_the_wall() {
    // Up from row 16 and column 9. The head turns red where it crashes.
    let folder = Folder::new();
    folder.mipsc("run @/asm/snake.s --seed 1 --screenshot frame.png", "w").exits(0).shows("Apples eaten: ");
    let (size, pixels) = picture(&folder.path("frame.png"));
    let unit = |column: usize, row: usize| &pixels[3 * (32 * row + column)..][..3];
    assert_eq!(
        (&size[..], unit(9, 0), unit(9, 1), unit(9, 2)),
        ("32x32", &[0x5a, 0x64, 0x78][..], &[0xf0, 0x48, 0x38][..], &[0x3c, 0xb8, 0x5c][..])
    );
}

#[test]
fn the_debugger_goes_back_through_keys_and_interrupts() {
    let folder = Folder::new().and("keys", "ab.");
    let script = "watch count\ncontinue\ncontinue\ncontinue\nreverse-continue\nreverse-continue\npicture early.png\ndelete\n\
                  continue\npicture late.png\n";
    folder.mipsc("debug --input keys @/tests/screens/echo-interrupts.s", script).exits(0).shows("saved late.png");
    let painted = |name: &str| picture(&folder.path(name)).1.chunks(3).filter(|colour| *colour != [0; 3]).count();
    assert_eq!((painted("early.png"), painted("late.png")), (1, 3));
}
