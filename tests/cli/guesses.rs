//! Programs that break what optimistic code takes for granted, after they have read and printed. Each must give
//! its right output once, and stay native.

use crate::support::{EXIT, Folder};

/// Echoes a number, leaves values that no expected path reads in `$t5` and on the stack, and then does `surprise`.
fn check(surprise: &str, output: &str) {
    let source = format!(
        "main: li $v0, 5\nsyscall\nmove $s0, $v0\nmove $a0, $v0\nli $v0, 1\nsyscall\n\
         addiu $t5, $s0, 100\naddiu $t6, $s0, 200\nsw $t6, -8($sp)\n{}\nli $v0, 1\nsyscall{EXIT}\
         skip: addu $ra, $ra, $s0\njr $ra\n",
        surprise.replace(';', "\n")
    );
    let folder = Folder::with(source);
    folder.run("built", "p.s", "4\n").exits(0).prints(output);
    folder.mipsc("run --native --stats p.s", "4\n").exits(0).prints(output).says("interpreted: 0\n");
    folder.mipsc("verify p.s", "4\n").exits(0);
}

#[test]
fn a_return_to_an_unexpected_place_finds_the_dropped_values() {
    check("li $a0, 0; jal skip; b over; lw $a0, -8($sp); addu $a0, $a0, $t5; over:", "4308");
}

#[test]
fn a_division_by_zero_leaves_hi_and_lo_alone() {
    check("mtlo $t5; addiu $t0, $s0, -4; div $s0, $t0; mflo $a0", "4104");
}

#[test]
fn a_division_may_overflow() {
    check("sll $t0, $s0, 29; addiu $t1, $s0, -5; div $t0, $t1; mflo $a0", "4-2147483648");
}

#[test]
fn a_forged_pointer_may_reach_the_stack() {
    check("sll $t0, $s0, 29; addiu $t0, $t0, -0x100c; lw $a0, ($t0)", "4204");
}

#[test]
fn a_frame_may_be_read_after_its_routine_has_returned() {
    let stores: String = (3..12).map(|slot| format!("sw $t5, {}($sp);", -4 * slot)).collect();
    let filler = format!("fill: {stores} addiu $t5, $t5, -1; bgt $t5, 7, fill; jr $ra");
    check(
        &format!(
            "jal fill; sll $t0, $s0, 2; andi $t0, $t0, 28; subu $t0, $sp, $t0; lw $a0, ($t0); b over; {filler}; over:"
        ),
        "48",
    );
}

#[test]
fn a_jump_table_may_be_changed() {
    let cases = "a: li $a0, 1; b over; b: li $a0, 2; b over; c: li $a0, 3; over:; .data; table: .word a, b, c; .text";
    check(&format!("lw $t0, table+8; sw $t0, table+4; lw $t0, table($s0); jr $t0; {cases}"), "43");
}

#[test]
fn more_input_than_the_journal_holds_may_come_before_the_surprise() {
    let folder = Folder::with(format!(
        ".data\nbuffer: .space 65536\n.text\nmain: li $a0, 0\nla $a1, buffer\nli $a2, 65536\nli $v0, 14\nsyscall\n\
         addu $s0, $s0, $v0\nbgtz $v0, main\nmtlo $s0\ndiv $s0, $v0\nmflo $a0\nli $v0, 1\nsyscall{EXIT}"
    ));
    for engine in ["built", "--native"] {
        folder.run(engine, "p.s", "x".repeat(70_000_000)).exits(0).prints("70000000");
    }
}

#[test]
fn a_mask_that_looks_like_a_device_address_adds_no_checks() {
    let folder = Folder::with(format!(
        "li $v0, 5\nsyscall\nlui $t0, 0xffff\nlw $t1, ($v0)\nand $a0, $t0, $t1\nli $v0, 1\nsyscall{EXIT}"
    ));
    folder.mipsc("build --devices --emit ir -o ir p.s", "").exits(0);
    let ir = folder.read("ir");
    assert!(ir.contains("load.word") && !ir.contains("permitted"), "{ir}");
}

#[test]
fn a_wrong_guess_is_counted_and_fast_code_goes_on() {
    // Each of the five returns skips an instruction, and so comes to the last two of a block, for the interpreter.
    // The loop after them must add no more.
    let folder = Folder::with(format!(
        "main: li $s1, 5\nagain: jal skip\nli $s1, 99\naddiu $s1, $s1, -1\nbgtz $s1, again\n\
         li $s2, 1000\nloop: jal plain\naddiu $s2, $s2, -1\nbgtz $s2, loop\nli $v0, 1\nsyscall{EXIT}\
         skip: lw $t0, four\naddu $ra, $ra, $t0\njr $ra\nplain: addiu $a0, $a0, 2\njr $ra\n.data\nfour: .word 4"
    ));
    folder.mipsc("run --native --stats p.s", "").exits(0).prints("2000").says("interpreted: 10\nwrong guesses: 5\n");
}

#[test]
fn a_global_that_a_recursive_routine_counts_in_is_right_at_each_depth() {
    // fib(10) makes 177 calls, and `peek` reads the count through a pointer at each of the 89 leaves.
    let folder = Folder::with(format!(
        "main: li $a0, 10\njal fib\nlw $a0, calls\nli $v0, 1\nsyscall\nli $a0, ' '\nli $v0, 11\nsyscall\n\
         move $a0, $s7\nli $v0, 1\nsyscall{EXIT}\
         fib: lw $t0, calls\naddiu $t0, $t0, 1\nsw $t0, calls\nbge $a0, 2, both\n\
         peek: lw $t1, place\nlw $t1, ($t1)\naddu $s7, $s7, $t1\njr $ra\n\
         both: addiu $sp, $sp, -8\nsw $ra, ($sp)\nsw $a0, 4($sp)\naddiu $a0, $a0, -1\njal fib\n\
         lw $a0, 4($sp)\naddiu $a0, $a0, -2\njal fib\nlw $ra, ($sp)\naddiu $sp, $sp, 8\njr $ra\n\
         .data\ncalls: .word 0\nplace: .word calls"
    ));
    fn model(n: u32, calls: &mut u32) -> u32 {
        *calls += 1;
        if n < 2 { *calls } else { model(n - 1, calls) + model(n - 2, calls) }
    }
    let output = format!("177 {}", model(10, &mut 0));
    folder.mipsc("run --native --stats p.s", "").exits(0).prints(&output).says("wrong guesses: 0\n");
}
