//! The one edit to Cranelift's machine code, and the only x86-64 that the translator knows.
//!
//! Cranelift checks a signed sum with `add; seto; test; jne`. The middle two become a no-op and
//! the jump reads the overflow flag itself. Nothing moves, so offsets and tables stay right.

/// No-ops as long as `seto` and `test` together, without and with their register prefixes.
const SHORT_NOP: [u8; 5] = [0x0f, 0x1f, 0x44, 0, 0];
const LONG_NOP: [u8; 7] = [0x0f, 0x1f, 0x80, 0, 0, 0, 0];

// The second opcode bytes of the jumps with a 32-bit distance.
const IF_OVERFLOW: u8 = 0x80;
const UNLESS_OVERFLOW: u8 = 0x81;
const IF_ZERO: u8 = 0x84;
const UNLESS_ZERO: u8 = 0x85;

/// Takes the code of one overflow check, and leaves it alone unless it ends in the usual way.
pub fn fuse_overflow_check(check: &mut [u8]) {
    let [before @ .., 0x0f, jump @ (IF_ZERO | UNLESS_ZERO), _, _, _, _] = check else { return };
    let nop: &[u8] = match before {
        [.., 0x0f, 0x90, 0xc0..=0xc3, 0x84, 0xc0..=0xff] => &SHORT_NOP,
        [.., 0x40 | 0x41, 0x0f, 0x90, 0xc0..=0xc7, 0x40 | 0x45, 0x84, 0xc0..=0xff] => &LONG_NOP,
        _ => return,
    };
    let start = before.len() - nop.len();
    before[start..].copy_from_slice(nop);
    *jump = if *jump == IF_ZERO { UNLESS_OVERFLOW } else { IF_OVERFLOW };
}

#[cfg(test)]
mod tests {
    /// The encodings are GNU as's.
    #[test]
    fn only_a_whole_check_is_fused() {
        let fused = |mut code: Vec<u8>| {
            super::fuse_overflow_check(&mut code);
            code
        };
        // add ecx, edi; seto al; test al, al; jne
        assert_eq!(
            fused(vec![0x01, 0xf9, 0x0f, 0x90, 0xc0, 0x84, 0xc0, 0x0f, 0x85, 9, 1, 0, 0]),
            [0x01, 0xf9, 0x0f, 0x1f, 0x44, 0, 0, 0x0f, 0x80, 9, 1, 0, 0]
        );
        // seto r14b; test r14b, r14b; je
        assert_eq!(
            fused(vec![0x41, 0x0f, 0x90, 0xc6, 0x45, 0x84, 0xf6, 0x0f, 0x84, 9, 1, 0, 0]),
            [0x0f, 0x1f, 0x80, 0, 0, 0, 0, 0x0f, 0x81, 9, 1, 0, 0]
        );
        // seto al; mov rdx, rsi; test al, al; jne
        let with_a_move = vec![0x0f, 0x90, 0xc0, 0x48, 0x89, 0xf2, 0x84, 0xc0, 0x0f, 0x85, 9, 1, 0, 0];
        assert_eq!(fused(with_a_move.clone()), with_a_move);
    }
}
