//! The simulators' command lines. The expected text is what MARS 4.5 and mipsy printed.

use crate::support::{Folder, Ran, finish};

const SAMPLE: &str = ".data\nx: .word 1,2,-3\n.asciiz \"hello\"\n.text\nmain: li $t0,-5\nla $t1,x\nl.s $f2,x\nli $v0,1\nsyscall\nli $v0,10\nsyscall\n";

#[test]
fn mars_shows_counts_registers_and_memory() {
    let mars = |arguments: &str| Folder::with(SAMPLE).mipsc(&format!("mars {arguments}"), "").exits(0);
    mars("p.s nc ic t0 $9 $f2 f3 0x10010000-0x10010014").prints(
        "0\n9\n\n$t0\t0xfffffffb\n$9\t0x10010000\n$f2\t0x00000001\t0x0000000000000001\n$f3\t0x00000000\n\
         Mem[0x10010000]\t0x00000001\t0x00000002\t0xfffffffd\t0x6c6c6568\t\nMem[0x10010010]\t0x0000006f\t0x00000000\t\n",
    );
    mars("NC dec p.s t0 f2 0x10010000-0x10010004")
        .prints("0\n$t0\t-5\n$f2\t1.4E-45\t4.9E-324\nMem[0x10010000]\t1\t2\t\n");
    mars("nc b ascii p.s 0x1001000c-0x10010010").prints("0\n  l  l  e  h\t \\0 \\0 \\0  o\t\n");
    mars("nc me p.s t0").prints("0").says("$t0\t0xfffffffb");
    assert!(mars("p.s").out.ends_with("\n\n0\n"));
}

#[test]
fn mars_dumps_segments() {
    let folder = Folder::with(SAMPLE);
    for (format, start) in [
        ("HexText", "2408fffb\n3c011001\n"),
        ("BinaryText", "00100100000010001111111111111011\n"),
        ("HEX", ":040000002408FFFBD6\n:040004003C011001AA\n"),
    ] {
        folder
            .mipsc(&format!("mars a nc dump .text {format} code dump .data HexText data p.s"), "")
            .exits(0)
            .prints("");
        assert!(folder.read("code").starts_with(start));
        assert_eq!((folder.read("data").lines().count(), folder.read("data").lines().nth(2)), (1024, Some("fffffffd")));
    }
    folder.mipsc("mars a nc mc CompactDataAtZero dump .text Binary code p.s", "").exits(0);
    assert_eq!(std::fs::read(folder.path("code")).unwrap()[..8], [0xfb, 0xff, 0x08, 0x24, 0, 0, 0x09, 0x20]);
}

#[test]
fn mars_has_its_statuses_and_settings() {
    let folder = Folder::with("lw $t0, 0")
        .and("bad.s", "foo")
        .and("spin.s", "a: j a")
        .and("two/a.asm", ".globl main\nbreak\nmain: jal f\nli $v0, 17\nsyscall");
    let folder = folder.and("two/b.asm", ".globl f\nf: jr $ra");
    folder
        .mipsc("mars nc p.s", "")
        .exits(0)
        .shows("line 1: Runtime exception at 0x00400000")
        .shows("Processing terminated due to errors.");
    folder.mipsc("mars nc se3 ae4 p.s", "").exits(3);
    folder.mipsc("mars nc se3 ae4 bad.s", "").exits(4).shows("line 1 column 1");
    folder
        .mipsc("mars nc 100 spin.s", "")
        .exits(0)
        .prints("\nProgram terminated when maximum step limit 100 reached.\n\n");
    folder.mipsc("mars nc sm p se9 two/a.asm pa x y", "").exits(2);
    folder.mipsc("mars nc np ae5 p.s", "").exits(5);
    folder.mipsc("mars nc ad p.s", "").exits(2).says("`ad`");
}

#[test]
#[cfg(unix)]
fn spim_has_a_banner_of_five_lines() {
    let folder =
        Folder::with("main: li $v0, 1\nsyscall\nli $a0, 5000000\nli $v0, 9\nsyscall\nli $v0, 1\nsyscall\njr $ra")
            .and("start.s", "__start: li $a0, 8\njal main\nli $v0, 10\nsyscall");
    folder.shell("mipsc spim -ldata 10000000 -lstack 20000000 -file p.s a b | tail -n +6").prints("35000000");
    folder.shell("mipsc spim -exception_file start.s -file p.s | tail -n +6").prints("8").says("heap");
    folder.shell("ln -s \"$(command -v mipsc)\" spim && ./spim -f p.s").exits(0).shows("\nLoaded: ");
    folder.mipsc("spim -delayed_loads -f p.s", "").exits(2).says("`-delayed_loads`");
}

#[test]
fn mipsy_moves_labels_and_prints_words() {
    let folder = Folder::with("main: li $v0, 3\nagain: beqz $v0, again\njr $ra")
        .and("driver.s", "test_main: li $v0, 4\njr $ra")
        .and("fault.s", "main: lw $t0, ($zero)");
    folder.mipsc("mipsy p.s", "").exits(3);
    folder.mipsc("mipsy --move-label main=test_main p.s driver.s", "").exits(4);
    folder.mipsc("mipsy --hex p.s", "").exits(0).prints("20020003\n10400000\n3e00008\n");
    folder.mipsc("mipsy --hex-pad-zero p.s", "").shows("\n03e00008\n");
    folder.mipsc("mipsy --compile p.s", "").shows("main: \n0x00400000 [0x20020003]    addi   $v0, $zero, 3\n");
    folder.mipsc("mipsy --check driver.s", "").exits(1).says("error: failed to").shows("`main`");
    folder.mipsc("mipsy --check-no-main driver.s", "").exits(0).prints("");
    folder.mipsc("mipsy fault.s", "").exits(1).shows("\nerror: ");
    folder.mipsc("mipsy --frobnicate p.s", "").exits(2).says("--frobnicate");
}

#[test]
fn mipsy_gives_a_named_constant_the_unsigned_form() {
    Folder::with("N = 5\nmain: li $t0, N\naddi $t0, $t0, N\nsll $t0, $t0, 1\njr $ra")
        .mipsc("mipsy --hex p.s", "")
        .prints("34080005\n34010005\n1014020\n84040\n3e00008\n");
}

#[test]
fn mipsy_stops_at_uninitialised_values_until_a_run_is_long() {
    let source = |turns: u32| {
        format!(
            ".data\nx: .space 4\n.text\nmain: li $t1, {turns}\nspin: addi $t1, $t1, -1\nbgtz $t1, spin\nlw $t0, x\naddi $v0, $t0, 3\njr $ra"
        )
    };
    let (short, long) = (Folder::with(source(1_900_000)), Folder::with(source(2_100_000)));
    short.mipsc("mipsy p.s", "").exits(1).shows("$t0 is used, but is uninitialised");
    short.mipsc("mipsy --spim p.s", "").exits(3);
    long.mipsc("mipsy p.s", "").exits(3);
    long.mipsc("mipsy --sanitize p.s", "").exits(1);
    // mipsy says nothing of conventions.
    assert_eq!(Folder::with("main: li $s0, 1\nli $v0, 0\njr $ra").mipsc("mipsy p.s", "").exits(0).err, "");
}

#[test]
fn mars_leaves_the_end_of_a_range_out_of_a_dump() {
    let folder = Folder::with(SAMPLE);
    folder.mipsc("mars nc a dump 0x10010000-0x10010008 HexText d dump 0x400004-0x400008 HexText t p.s", "").prints("");
    assert_eq!([folder.read("d"), folder.read("t")], ["00000001\n00000002\n", "3c011001\n"]);
    folder.mipsc("mars nc a dump 0x10010000-0x10010000 HexText e p.s", "").shows("nothing to dump");
}

#[test]
fn a_file_with_no_command_suggests_run() {
    let folder = Folder::with(SAMPLE);
    folder.mipsc("p.s", "").exits(2).says("`mipsc run p.s`");
    folder.mipsc("--dialect mars p.s", "").exits(2).says("`mipsc run --dialect mars p.s`");
    folder.mipsc("biuld p.s", "").exits(2).says("'build'");
}

const SEVEN: &str = "main: li $a0, 7\nli $v0, 1\nsyscall\nli $v0, 10\nsyscall\n";

/// What is left of SPIM's standard output once a grader has taken out the banner, by how its lines begin.
#[track_caller]
fn after_banner(ran: Ran) -> String {
    let mut lines = ran.out.split_inclusive('\n');
    for start in ["SPIM Version", "Copyright", "All Rights", "See the file", "Loaded: "] {
        assert!(lines.next().is_some_and(|line| line.starts_with(start)), "{ran:?}");
    }
    lines.collect()
}

#[test]
fn spim_takes_the_forms_that_scripts_use() {
    let folder = Folder::with(SEVEN);
    for form in ["load", "-sstack 1000000 -f", "-sktext 100000 -skdata 100000 -lkdata 1000000 -stext 9000 -file"] {
        let ran = folder.mipsc(&format!("spim {form} p.s"), "").shows("mipsc").shows("exceptions.s\n");
        assert_eq!(after_banner(ran), "7");
    }
}

#[test]
fn spim_starts_with_a_stack_of_the_size_given() {
    let folder = Folder::with(SEVEN.replace("li $a0, 7", "li $a0, 7\nsw $a0, -900000($sp)"));
    assert_eq!(after_banner(folder.mipsc("spim -sstack 1000000 -f p.s", "")), "7");
    assert_eq!(after_banner(folder.mipsc("spim -f p.s", "").says("stack overflow")), "");
}

#[test]
fn spim_takes_its_handler_from_the_environment() {
    let start = |digit: u32| format!("__start: li $a0, {digit}\nli $v0, 1\nsyscall\njal main");
    let folder = Folder::with(SEVEN).and("five.s", start(5)).and("six.s", start(6));
    let spim = |options: &[&str]| {
        finish(folder.mipsc_command().env("SPIM_EXCEPTION_HANDLER", "five.s").arg("spim").args(options).arg("p.s"), "")
    };
    assert_eq!(after_banner(spim(&["-f"])), "57");
    assert_eq!(after_banner(spim(&["-exception_file", "six.s", "-f"])), "67");
}

/// The start-up code runs six instructions, of which one reads and one branches. The final `syscall` is not counted.
#[test]
fn spim_keeps_statistics() {
    let source = "main: li $t0, 3\nagain: sw $t0, -4($sp)\nlw $t0, -4($sp)\nlb $t1, -4($sp)\naddi $t0, $t0, -1\n\
                  bgtz $t0, again\nli $v0, 10\nsyscall";
    assert_eq!(
        after_banner(Folder::with(source).mipsc("spim -keepstats -f p.s", "")),
        "Stats -- #instructions : 23\n         #reads : 7  #writes 3  #branches 4  #other 9\n"
    );
}

#[test]
fn spim_lists_undefined_labels_and_runs_anyway() {
    let spim = |source: String| Folder::with(source).mipsc("spim -f p.s", "").exits(0);
    assert_eq!(after_banner(spim(format!("{SEVEN}jal absent"))), "The following symbols are undefined:\nabsent\n\n7");
    spim(SEVEN.replace("li $a0, 7", "jal absent")).says("not defined").says("p.s:1");
}

#[test]
fn basic_instructions_alone_are_enough() {
    let folder = Folder::with(".globl main\nmain: ori $4, $0, 7\nori $2, $0, 1\nsyscall\nori $2, $0, 10\nsyscall")
        .and("li.s", SEVEN);
    for flag in ["-bare", "-nopseudo"] {
        assert_eq!(after_banner(folder.mipsc(&format!("spim {flag} -f p.s"), "")), "7");
        assert_eq!(after_banner(folder.mipsc(&format!("spim {flag} -f li.s"), "").says("pseudo")), "");
    }
    Folder::with("lui $t0, 0x40\nori $t0, $t0, 12\njalr $t0").mipsc("mars nc np p.s", "").prints("\n");
}

/// In SPIM, the heap starts where the static data ends.
#[test]
fn spim_starts_with_data_of_the_size_given() {
    let folder = Folder::with(SEVEN.replace("li $a0, 7", "li $a0, 4\nli $v0, 9\nsyscall\nmove $a0, $v0"));
    assert_eq!(after_banner(folder.mipsc("spim -sdata 1048576 -ldata 2000000 -f p.s", "")), 0x1010_0000.to_string());
}
