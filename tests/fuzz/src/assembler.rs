//! Any bytes give a program that can be loaded, or an error that can be shown.

#![no_main]

use mipsc_core::machine::{Launch, Machine};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    match mipsc_fuzz::assemble(source, source.len() as u8) {
        Ok(program) => {
            let host = mipsc_native::host::captured(&program.settings, Vec::new());
            assert_eq!(Machine::new(&program, &Launch::default(), host).err(), None);
        }
        Err(message) => assert!(message.contains("error")),
    }
});
