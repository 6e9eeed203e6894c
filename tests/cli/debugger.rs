//! `debug`, driven by scripts.

use crate::support::{EXIT, Folder, Ran};

const SUM: &str = "        .data
total:  .word 0
marks:  .word 61, -88, 47
name:   .asciiz \"ann\"
half:   .float 0.5
        .text
main:   li $s0, 0
again:  sll $t0, $s0, 2
        lw $a0, marks($t0)
        jal include
        addi $s0, $s0, 1
        blt $s0, 3, again
        lw $a0, total
        li $v0, 1
        syscall
        li $v0, 10
        syscall
include: lw $t1, total
        add $t1, $t1, $a0
        sw $t1, total
        jr $ra
";

#[track_caller]
fn debug(source: &str, script: &str) -> Ran {
    Folder::with(source).mipsc("debug p.s", script.replace("; ", "\n")).exits(0)
}

/// The lines that hold a value.
fn values(ran: &Ran) -> Vec<&str> {
    ran.out.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| Some(line.rsplit_once(" = ")?.1)).collect()
}

#[test]
#[cfg(unix)]
fn the_tutorial_finds_the_bug() {
    use crate::support::repository;
    let (manual, folder) = (std::fs::read_to_string(repository("docs/debugger.md")).unwrap(), Folder::new());
    let blocks = |kind| manual.split(kind).skip(1).map(|rest| rest.split("```").next().unwrap()).collect::<String>();
    std::os::unix::fs::symlink(repository("asm"), folder.path("asm")).unwrap();
    folder.shell(&blocks("```sh\n")).exits(0);
    let session = blocks("```text\n");
    let (commands, replies): (Vec<&str>, Vec<&str>) = session.lines().partition(|line| line.starts_with("(mipsc) "));
    let ran = folder.mipsc("debug asm/grid.s buggy.s --input moves.txt", commands.join("\n").replace("(mipsc) ", ""));
    replies.join("\n").split('…').fold(&ran.out[..], |rest, part| {
        rest.split_once(part.trim()).unwrap_or_else(|| panic!("no {part} in {rest}")).1
    });
}

#[test]
fn values_are_shown_by_their_types() {
    let script = "p marks; p marks[1]; p name; p half; p/x marks[0]; p marks[2] hex; p *(&marks + 8) == 47 && !total; p/c name[1]";
    assert_eq!(
        values(&debug(SUM, script)),
        ["{61, -88, 47}", "-88", "\"ann\"", "0.5", "0x0000003d", "0x0000002f", "1", "'n'"]
    );
    debug(SUM, "x/2xw marks; p nonsense; p 1 +; p 1/0; p *4; frobnicate; b 999; b total")
        .shows("0x0000003d  0xffffffa8")
        .shows("`nonsense` is not")
        .shows("is missing")
        .shows("division by zero")
        .shows("not in the program's memory")
        .shows("no command")
        .shows("no instruction at or after")
        .shows("use `watch`");
}

#[test]
fn breakpoints_and_steps_go_where_they_should() {
    let ran =
        debug(SUM, "break include if $a0 < 0; run; p $s0; bt; finish; p total; delete; b p.s:10; c; next; p total; c");
    assert_eq!(values(&ran), ["1", "-27", "20"]);
    ran.shows("#0  include at p.s:18\n#1  main at p.s:10\n").shows("\n20\nthe program exited with status 0\n");
    // Line 9 is three basic instructions.
    debug(SUM, "step 3; registers").shows("10 | jal").shows("*$a0   = 61").shows(" $a1   = 0");
    debug(SUM, "stepi 3").shows("9 | lw").shows("next: addu");
    debug(SUM, "break main; run").shows("breakpoint 1: p.s:7");
}

#[test]
fn going_back_finds_writes_and_repeats_no_output() {
    let ran = debug(SUM, "run; watch total; rc; p total; rc; p total; delete; watch $s0; rc; delete; c; back 1000");
    assert_eq!(values(&ran), ["-27", "61"]);
    assert_eq!(ran.out.lines().filter(|line| *line == "20").count(), 1);
    ran.shows("about to change total from -27 to 20\np.s:20").shows("$s0 from 0 to 1").shows("at the start");
}

#[test]
fn a_change_makes_a_new_future_with_the_same_input() {
    let source = format!("main: li $t0, 1\nli $v0, 5\nsyscall\nadd $a0, $v0, $t0\nli $v0, 1\nsyscall{EXIT}");
    let ran = debug(&source, "run; 40; back 7; set $t0 = 2; c; rc; s; p $t0; c; run; 50");
    assert_eq!(values(&ran), ["2", "2"]);
    assert_eq!(ran.out.lines().filter(|line| line.parse::<u8>().is_ok()).collect::<Vec<_>>(), ["41", "42", "51"]);
}

#[test]
fn a_fault_or_a_limit_pauses_with_its_explanation() {
    let source = format!("main: li $t0, 7\nli $t0, 8\nlw $t1, ($t0){EXIT}");
    let ran =
        debug(&source, "run; back; p $t0; c; set $t0 = $sp; c").shows("error: cannot load from address 0x00000008");
    assert_eq!(values(&ran)[0], "7");
    ran.shows("not an address").shows("exited with status 0");
    Folder::with("a: addi $t0, $t0, 1\nb a")
        .mipsc("debug --max-steps 10 p.s", "c\nback 2\np $t0")
        .shows("limit of 10 steps")
        .shows("$t0 = 4");
    Folder::with("a: b a").mipsc("debug --timeout 0.1 p.s", "c\nback").shows("time limit");
}

#[test]
fn the_drop_in_forms_open_the_prompt() {
    Folder::with(SUM).mipsc("mipsy", "load p.s\nbreakpoint insert include\nrun\nprint $a0 int\n").shows("$a0 = 61");
    Folder::with(SUM).mipsc("spim", "load \"p.s\"\nrun\nexit\n").exits(0).shows("SPIM Version").shows("\n20\n");
}

/// The program recurses, grows its heap, reads input and draws random numbers, for long enough to thin the checkpoints out.
#[test]
fn a_random_walk_meets_the_states_of_a_straight_run() {
    let source = ".data\nring: .word 0:8\n.text
main: li $a0, 4096\nli $v0, 9\nsyscall\nmove $s1, $v0\nli $v0, 5\nsyscall\nsw $v0, ($s1)\nli $s2, 20000
turn: li $a0, 0\nli $v0, 41\nsyscall\nmove $s0, $a0\nandi $a0, $a0, 15\njal mix\naddi $s2, $s2, -1\nbgtz $s2, turn\nj main
mix: addi $sp, $sp, -4\nsw $ra, ($sp)\nandi $t0, $s0, 28\nlw $t1, ring($t0)\nlw $t2, ($s1)\naddu $t1, $t1, $t2\nxor $t1, $t1, $s0
sw $t1, ring($t0)\nsw $t1, ($s1)\naddi $a0, $a0, -1\nbltz $a0, out\njal mix\nout: lw $ra, ($sp)\naddi $sp, $sp, 4\njr $ra";
    let folder = Folder::with(source).and("in", (0..999).map(|number| format!("{number}\n")).collect::<String>());
    let states = |script: String| -> Vec<String> {
        let out = folder.mipsc("debug p.s --seed 1 --input in", script).exits(0).out.replace('*', " ");
        out.split("777 = 777\n").skip(1).step_by(2).map(str::to_owned).collect()
    };
    const SHOW: &str = "p 777\nregisters\np ring\nx/1 $s1\nbt\np 777\n";
    let (mut random, mut now, mut moments, mut walk) =
        (fastrand::Rng::with_seed(16), 150_000_000_u64, Vec::new(), "stepi 150000000\n".to_owned());
    for _ in 0..30 {
        let bits = random.u32(1..25);
        let (distance, goes_back) = (random.u64(1..1 << bits).min(now), random.f32() < 0.7);
        now = if goes_back { now - distance } else { now + distance };
        walk += &format!("{} {distance}\n{SHOW}", if goes_back { "backi" } else { "stepi" });
        moments.push(now);
    }
    let mut walked: Vec<(u64, String)> = moments.into_iter().zip(states(walk)).collect();
    walked.sort();
    let straight = walked
        .iter()
        .scan(0, |last, (moment, _)| Some(format!("stepi {}\n{SHOW}", moment - std::mem::replace(last, *moment))));
    assert_eq!(walked.len(), 30);
    assert_eq!(states(straight.collect()), walked.into_iter().map(|(_, state)| state).collect::<Vec<_>>());
}

#[test]
fn a_step_says_what_it_changed_in_both_directions() {
    let script = "break 20; run; display/x total; step; back; undisplay 1; back";
    let ran = debug(SUM, script).shows("  total = 61 (was 0)\np.s:21").shows("  total = 0 (was 61)\np.s:20");
    let ran = ran.shows("1: total = 0x0000003d").shows("  $t1 = 0 (was 61)\np.s:19");
    assert_eq!(ran.out.matches("1: total").count(), 3);
}

#[test]
fn reads_can_be_watched() {
    let ran = debug(SUM, "rwatch marks[1]; run; delete; watch $t1 read; run; reverse-continue");
    ran.shows("p.s:9 read marks+4, which is -88")
        .shows("p.s:19 read $t1, which is 61")
        .shows("this is about to read $t1");
    debug(".data\ns: .asciiz \"ab\"\n.text\nla $a0, s\nli $v0, 4\nsyscall\nnop", "awatch s[1]; run")
        .shows("p.s:6 read s+1");
}

#[test]
fn the_stack_names_what_each_frame_has_saved() {
    let source = format!(
        "main: li $s0, 7\nli $a0, 1\njal f{EXIT}f: beqz $a0, leaf\nsubu $sp, $sp, 12\nsw $ra, 8($sp)\nsw $s0, 4($sp)\n\
         move $s0, $a0\nsw $s0, ($sp)\nli $a0, 0\njal f\nleaf: jr $ra"
    );
    let out = debug(&source, "break leaf; run; stack").out;
    let words: Vec<&str> = out[out.find("#0").unwrap()..].split_whitespace().collect();
    let expected = "#0 f at p.s:14 #1 f at p.s:13 0x7fffeff0 0($sp) $s0 1 0x7fffeff4 4($sp) saved $s0 7 0x7fffeff8 8($sp) saved $ra";
    assert!(words.join(" ").starts_with(expected), "{out}");
}

/// The words are those of the MIPS32 manual.
#[test]
fn an_instruction_is_shown_by_its_fields() {
    let out = debug("main: lw $ra, -20($sp)\nhere: add.d $f4, $f0, $f2", "encoding; encoding here").out;
    let out = out.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(out.contains(
        "0x8fbfffec, in I format opcode rs rt immediate 100011 11101 11111 1111111111101100 0x23 $sp $ra -20"
    ));
    assert!(out.contains("010001 10001 00010 00000 00100 000000 0x11 17 $f2 $f0 $f4 0x00"), "{out}");
}

#[test]
fn expressions_mean_what_they_do_in_the_source() {
    let source = ".eqv count $t0\n.eqv TWICE 2 * SIZE\nSIZE = 3 + 1\n.data\nw: .word 010, 5\n.text\nmain: li count, 4\nsw count, -8($sp)\nnop";
    let script = "step 2; p count == SIZE; p TWICE + 1; p w[0] == 010; p 0xffffffff / 0x10000; p '\\t'; p -8($sp); p w(count); p 0b11";
    assert_eq!(values(&debug(source, script)), ["1", "9", "1", "65535", "9", "4", "5", "3"]);
}

#[test]
fn the_control_registers_can_be_seen_and_set() {
    let source = "main: c.eq.s $f0, $f0\nteq $0, $0\n.ktext 0x80000180\ncfc1 $t0, $31\nnop";
    let ran = debug(source, "step 2; registers; set $fcsr = 1; step; p $t0; p/x $epc");
    ran.shows("code 13: trap")
        .shows("0x00800000 (rounding to nearest, flag 0 set)")
        .shows("$t0 = 1\n")
        .shows("$epc = 0x00400004");
}

#[test]
fn the_library_can_copy_to_a_page_that_nothing_has_written() {
    let source = format!(
        ".data\nfrom: .asciiz \"copied\"\nto: .space 9000\n.text\nmain: la $a0, to+5000\nla $a1, from\njal strcpy\nmove $a0, $v0\nli $v0, 4\nsyscall{EXIT}"
    );
    debug(&source, "run").shows("copied\nthe program exited");
}

#[test]
fn the_sanitizer_follows_a_run_that_has_gone_back() {
    let source = "main: li $t0, 1\nli $t1, 2\nadd $a0, $t0, $t2\nli $v0, 1\nsyscall";
    let ran = Folder::with(source).mipsc("debug --sanitize p.s", "step 2\nback 2\nrun\n");
    let said = format!("{}{}", ran.out, ran.err);
    assert_eq!(said.matches("$t2 is used, but was never given a value").count(), 1, "{said}");
}

#[test]
fn a_pseudo_instruction_that_faulted_starts_again_with_a_mended_register() {
    let source = format!(".data\nv: .word 1, 27\n.text\nmain: li $t0, 1\nlw $a0, v($t0)\nli $v0, 1\nsyscall{EXIT}");
    debug(&source, "run; set $t0 = 4; continue").shows("27\nthe program exited with status 0");
}
