//! Any word decodes, and its disassembly assembles to a word that means the same.

#![no_main]

use mipsc_core::isa::{self, Op};

const ADDRESS: u32 = 0x40_0000;

libfuzzer_sys::fuzz_target!(|bits: u32| {
    let (op, text) = (isa::decode(bits, ADDRESS), isa::disassemble(bits, ADDRESS));
    assert!(!op.usage().writes.contains(isa::Reg::ZERO));
    // A branch's target is shown as an address, and the manual leaves a field past bit 31 undefined.
    let is_unwritable = matches!(op, Op::Branch { .. } | Op::Invalid(_))
        || matches!(op, Op::Extract { position, mask, .. } if mask.leading_zeros() < position.into());
    if !is_unwritable {
        let program = mipsc_fuzz::assemble(text.as_bytes(), 1).unwrap();
        assert_eq!((program.text.len(), isa::decode(program.text[0].bits, ADDRESS)), (1, op), "{text}");
    }
});
