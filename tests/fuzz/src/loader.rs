//! Any file that starts as an executable does gives a program that can be started, or an error that can be shown.

#![no_main]

use mipsc_core::interpret::Interpreter;
use mipsc_core::machine::{Launch, Machine};

libfuzzer_sys::fuzz_target!(|rest: &[u8]| {
    match mipsc_fuzz::assemble(&[b"\x7fELF", rest].concat(), 0) {
        Ok(program) => {
            let host = mipsc_native::host::replaying(&program.settings, Vec::new());
            let mut machine = Machine::new(&program, &Launch::default(), host).expect("what loads can start");
            let _ = Interpreter::new(&machine).run(&mut machine, 1000);
        }
        Err(message) => assert!(message.contains("error")),
    }
});
