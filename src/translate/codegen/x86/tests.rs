//! These run on what Cranelift really emits, so a new version of it that changes its patterns fails them.

use iced_x86::{Instruction, Mnemonic, Register};
use mipsc_core::machine::Launch;
use mipsc_core::stop::Stop;
use mipsc_native::host;
use mipsc_native::run::{self, Engine};

use super::decode::{Item, Kind, decode};
use crate::translate::{Cpu, Goal, Recovery, Request, translate};

const SUMS: usize = 14;

/// Line `10 + n` adds or subtracts the `n`th value. So many are live that the checks use every register.
fn program(overflowing: usize) -> mipsc_assemble::Assembly {
    let extreme = |number: usize| if number.is_multiple_of(2) { i32::MAX } else { i32::MIN };
    let values: Vec<String> =
        (0..SUMS).map(|number| if number == overflowing { extreme(number) } else { 0 }.to_string()).collect();
    let each = |line: fn(usize, usize) -> String| (0..SUMS).map(|number| line(number, 8 + number)).collect::<String>();
    let source = format!(
        ".data\nvalues: .word {}, 5\n.text\nla $a1, values\nlw $a2, {}($a1)\n\n\n\nb load\nsums: {}{}li $v0, 17\nsyscall\nload: {}b sums",
        values.join(", "),
        4 * SUMS,
        each(|number, register| format!("{} ${register}, $a2, ${register}\n", ["add", "sub"][number % 2])),
        each(|_, register| format!("addu $a0, $a0, ${register}\n")),
        each(|number, register| format!("lw ${register}, {}($a1)\n", 4 * number)),
    );
    assemble(source)
}

fn assemble(source: String) -> mipsc_assemble::Assembly {
    let sources = vec![mipsc_assemble::Source { path: "p.s".into(), bytes: source.into() }];
    crate::load::assemble_sources(sources, &Default::default()).unwrap()
}

fn request() -> Request<'static> {
    Request {
        goal: Goal { keeps_state: false, recovery: Recovery::Deferred },
        verifies: true,
        ..Request::new(Cpu::Baseline)
    }
}

/// The instructions of the first function after the trampoline.
fn first_function(assembly: &mipsc_assemble::Assembly) -> Vec<Item> {
    let translation = translate(assembly, &request()).unwrap();
    let version = translation.tables.optimistic.or(translation.tables.exact).unwrap();
    decode(&translation.code[version.entries[0].offset as usize..], &[]).unwrap()
}

/// How a run stops, and where.
fn run_natively(assembly: &mipsc_assemble::Assembly) -> (Stop, String) {
    let (native, program) = (translate(assembly, &request()).unwrap().load().unwrap(), &assembly.program);
    let host = host::captured(&program.settings, Vec::new());
    let outcome = run::run_unexplained(program, &Launch::default(), host, Engine::Native(&native)).unwrap();
    (outcome.stop, program.locate(outcome.machine.pc))
}

#[test]
fn every_overflow_check_becomes_one_jump() {
    let items = first_function(&program(SUMS));
    let count = |mnemonic| items.iter().filter(|item| item.instruction.mnemonic() == mnemonic).count();
    assert_eq!((count(Mnemonic::Jo), count(Mnemonic::Seto)), (SUMS, 0));
    let jumps = items.iter().filter(|item| matches!(item.kind, Kind::Jump(..))).map(|item| &item.instruction);
    assert!(jumps.clone().any(Instruction::is_jcc_short));
    assert!(jumps.into_iter().all(|jump| jump.ip() / 32 == jump.next_ip() / 32));
}

#[test]
fn each_of_those_jumps_is_taken_for_its_own_overflow_alone() {
    for overflowing in 0..=SUMS {
        let (stop, place) = run_natively(&program(overflowing));
        if overflowing == SUMS {
            assert_eq!(stop, Stop::Exit(5 * SUMS as u8));
        } else {
            assert!(matches!(stop, Stop::Fault(_)));
            assert_eq!(place, format!("p.s:{}", 10 + overflowing));
        }
    }
}

#[test]
fn no_access_goes_through_a_copy_of_the_base() {
    let items = first_function(&program(SUMS));
    let instructions = || items.iter().map(|item| &item.instruction);
    assert!(instructions().filter(|it| it.memory_base() == Register::RBP).count() > SUMS);
    assert!(instructions().all(|it| it.op1_register() != Register::RBP));
}

const CASES: usize = 12;

/// Line 5 fetches a case's number, and the last case sends it to an address that is not mapped.
fn interpreter_loop() -> mipsc_assemble::Assembly {
    let each = |item: fn(usize) -> String| (0..CASES).map(item).collect::<String>();
    assemble(format!(
        ".data\ncode: .byte {}\n.text\nla $s0, code\nnext: lbu $t0, ($s0)\naddiu $s0, $s0, 1\nsll $t0, $t0, 2\n\
         lw $t0, cases($t0)\njr $t0\n{}last: lui $s0, 0x6000\nb next\n.data\ncases: .word {}last",
        each(|number| format!("{number}, ")) + &CASES.to_string(),
        each(|number| format!("case{number}: sb $s0, code+{number}\nb next\n")),
        each(|number| format!("case{number}, ")),
    ))
}

#[test]
fn each_case_dispatches_the_next_and_a_fault_there_keeps_its_line() {
    let assembly = interpreter_loop();
    let code = translate(&assembly, &request()).unwrap().code;
    let jumps_through_register = code.windows(2).filter(|bytes| matches!(bytes, [0xff, 0xe0..=0xe7])).count();
    assert!(jumps_through_register >= CASES, "{jumps_through_register}");
    let (stop, place) = run_natively(&assembly);
    assert!(matches!(stop, Stop::Fault(_)));
    assert_eq!(place, "p.s:5");
}

#[test]
fn a_load_that_becomes_two_conditional_moves_keeps_its_base() {
    for (compared, status) in [("0.0", 11), ("0.5", 7)] {
        let source = format!(
            ".data\nseven: .word 7\nreal: .double {compared}\n.text\nlw $s0, seven\nl.d $f2, real\nc.eq.d $f0, $f2\n\
             bc1t equal\nb done\nequal: li $s0, 11\ndone: move $a0, $s0\nli $v0, 17\nsyscall"
        );
        assert_eq!(run_natively(&assemble(source)).0, Stop::Exit(status));
    }
}

#[test]
fn a_jump_through_a_table_waits_for_no_conditional_move() {
    let code = translate(&interpreter_loop(), &request()).unwrap().code;
    let is_cmovb = |bytes: &[u8]| matches!(bytes, [0x0f, 0x42, 0xc0..=0xff]);
    assert!(!code.windows(3).any(is_cmovb));
}

/// What is left of some instructions, each given by its bytes, once their copies are gone. A trap ends them, which
/// reads no register.
fn without_copies(instructions: &[&[u8]]) -> Vec<(Mnemonic, Register, Register, Register)> {
    let mut items = decode(&[instructions.concat(), vec![0x0f, 0x0b]].concat(), &[]).unwrap();
    let usages = super::copies::propagate(&mut items);
    super::dead_moves::remove(&mut items, usages);
    let kept = items[..instructions.len()].iter().filter(|item| !matches!(item.kind, Kind::Removed));
    kept.map(|Item { instruction: it, .. }| (it.mnemonic(), it.op0_register(), it.op1_register(), it.memory_base()))
        .collect()
}

const SPILL_R13: &[u8] = &[0x4c, 0x89, 0x6c, 0x24, 8];
const RELOAD_RCX: &[u8] = &[0x48, 0x8b, 0x4c, 0x24, 8];
const ADD_ECX_TO_EAX: &[u8] = &[0x01, 0xc8];
const MOVE_EDX_TO_ECX: &[u8] = &[0x89, 0xd1];

#[test]
fn a_reload_gives_way_to_the_register_that_was_spilled_until_that_changes() {
    use {Mnemonic::*, Register::*};
    let (spill, increment) = ((Mov, None, R13, RSP), &[0x49, 0xff, 0xc5][..]);
    assert_eq!(without_copies(&[SPILL_R13, RELOAD_RCX, ADD_ECX_TO_EAX]), [spill, (Add, EAX, R13D, None)]);
    assert_eq!(
        without_copies(&[SPILL_R13, increment, RELOAD_RCX, ADD_ECX_TO_EAX]),
        [spill, (Inc, R13, None, None), (Add, EAX, None, RSP)]
    );
}

#[test]
fn a_move_stays_if_it_widens_an_address_or_gives_a_shift_its_amount() {
    use {Mnemonic::*, Register::*};
    let (load_through_rcx, shift) = (&[0x03, 0x01][..], &[0xd3, 0xe0][..]);
    let kept = (Mov, ECX, EDX, None);
    assert_eq!(without_copies(&[MOVE_EDX_TO_ECX, load_through_rcx]), [kept, (Add, EAX, None, RCX)]);
    assert_eq!(without_copies(&[MOVE_EDX_TO_ECX, shift]), [kept, (Shl, EAX, CL, None)]);
    assert_eq!(without_copies(&[MOVE_EDX_TO_ECX, ADD_ECX_TO_EAX]), [(Add, EAX, EDX, None)]);
}

#[test]
fn a_load_from_guest_memory_stays_although_nothing_reads_it() {
    let load = &[0x8b, 0x8d, 0, 0, 1, 0x10][..];
    assert_eq!(without_copies(&[load, RELOAD_RCX]), [(Mnemonic::Mov, Register::ECX, Register::None, Register::RBP)]);
}
