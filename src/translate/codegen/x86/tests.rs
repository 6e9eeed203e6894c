//! These run on what Cranelift really emits, so a new version of it that changes its patterns fails them.

use iced_x86::{Instruction, Mnemonic};
use mipsc_core::machine::Launch;
use mipsc_core::stop::Stop;
use mipsc_native::host;
use mipsc_native::run::{self, Engine};

use super::decode::{Kind, decode};
use crate::translate::{Cpu, Request, translate};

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
    let sources = vec![mipsc_assemble::Source { path: "sums.s".into(), bytes: source.into() }];
    crate::load::assemble_sources(sources, &Default::default()).unwrap()
}

fn request() -> Request<'static> {
    Request { has_fallback: true, ..Request::for_speed(Cpu::Baseline) }
}

#[test]
fn every_overflow_check_becomes_one_jump() {
    let items = decode(&translate(&program(SUMS), &request()).unwrap().code, &[]).unwrap();
    let count = |mnemonic| items.iter().filter(|item| item.instruction.mnemonic() == mnemonic).count();
    assert_eq!((count(Mnemonic::Jo), count(Mnemonic::Seto)), (SUMS, 0));
    let jumps = items.iter().filter(|item| matches!(item.kind, Kind::Jump(..))).map(|item| &item.instruction);
    assert!(jumps.clone().any(Instruction::is_jcc_short));
    assert!(jumps.into_iter().all(|jump| jump.ip() / 32 == jump.next_ip() / 32));
}

#[test]
fn each_of_those_jumps_is_taken_for_its_own_overflow_alone() {
    for overflowing in 0..=SUMS {
        let assembly = program(overflowing);
        let (native, program) = (translate(&assembly, &request()).unwrap().load().unwrap(), &assembly.program);
        let host = host::captured(&program.settings, Vec::new());
        let outcome = run::run_unexplained(program, &Launch::default(), host, Engine::Native(&native)).unwrap();
        if overflowing == SUMS {
            assert_eq!(outcome.stop, Stop::Exit(5 * SUMS as u8));
        } else {
            assert!(matches!(outcome.stop, Stop::Fault(_)));
            assert_eq!(program.locate(outcome.machine.pc), format!("sums.s:{}", 10 + overflowing));
        }
    }
}
