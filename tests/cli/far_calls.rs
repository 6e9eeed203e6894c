//! Programs whose calls are not inlined, against a model of what they compute.

use crate::support::{ENGINES, Folder};

const ROUTINES: u32 = 60;

/// Routine `n` calls the next through a table, until `$a0` runs out and the last does `bottom`.
/// On the way back, each mixes its number into `$v0`.
fn ring(depth: u32, padding: usize, bottom: &str) -> Folder {
    let routine = |number: u32| {
        format!(
            "r{number}: blez $a0, bottom\n addiu $sp, $sp, -4\n sw $ra, ($sp)\n addiu $a0, $a0, -1\n\
             lw $t0, table+{}\n jalr $t0\n {} mul $v0, $v0, 3\n addiu $v0, $v0, {number}\n\
             lw $ra, ($sp)\n addiu $sp, $sp, 4\n jr $ra\n",
            (number + 1) % ROUTINES * 4,
            "addiu $s0, $s0, 1\n".repeat(if number == 7 { padding } else { 0 }),
        )
    };
    let table: String = (0..ROUTINES).map(|number| format!(".word r{number}\n")).collect();
    Folder::with(format!(
        "move $s7, $sp\n li $a0, {depth}\n jal r0\n done: move $a0, $v0\n li $v0, 36\n syscall\n li $v0, 10\n syscall\n\
         bottom: li $v0, 5\n {bottom}\n {} .data\n table: {table}",
        (0..ROUTINES).map(routine).collect::<String>()
    ))
}

fn model(depth: u32) -> String {
    (0..depth).rev().fold(5u32, |value, level| value.wrapping_mul(3).wrapping_add(level % ROUTINES)).to_string()
}

#[track_caller]
fn prints_natively(folder: &Folder, output: &str) {
    folder.mipsc("run --native --stats p.s", "").exits(0).prints(output).says("interpreted: 0\n");
    folder.mipsc("verify p.s", "").exits(0);
}

#[test]
fn recursion_may_outgrow_the_hosts_stack() {
    for depth in [100, 3_000_000] {
        prints_natively(&ring(depth, 0, "jr $ra"), &model(depth));
    }
}

#[test]
fn a_routine_may_span_regions() {
    prints_natively(&ring(200, 6000, "jr $ra"), &model(200));
}

#[test]
fn a_long_jump_leaves_every_call() {
    prints_natively(&ring(200, 0, "move $sp, $s7\n la $ra, done\n jr $ra"), "5");
}

#[test]
fn the_stack_may_be_the_programs_own() {
    let source = ring(200, 0, "jr $ra").read("p.s");
    prints_natively(&Folder::with(format!("la $sp, top\n {source} .space 1000\n top:")), &model(200));
}

#[test]
fn a_fault_deep_in_calls_is_located() {
    for engine in ENGINES {
        ring(200, 0, "lw $t0, 0($zero)").run(engine, "p.s", "").exits(70).says("p.s:10\n");
        ring(200, 0, "li $t0, 64\n jalr $t0").run(engine, "p.s", "").exits(70).says("p.s:11\n");
    }
}

#[test]
fn a_step_limit_holds_on_the_way_down_and_back() {
    let folder = ring(2000, 0, "jr $ra");
    for steps in [9_001, 16_003, 20_011, 25_013] {
        folder.mipsc(&format!("verify --max-steps {steps} p.s"), "").exits(0).shows("status 124");
    }
}
